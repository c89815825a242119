//! Modules that parse but break a rule. Each error stands in a comment beside its line.

use mirl_ir::{
    Catch, Comdat, Data, Declaration, Global, Initializer, Linkage, Module, Signature, Symbol,
    Type, VerifyCause,
};

const MARK: &str = " ; error: ";

#[test]
fn each_error_is_found_on_its_line() {
    insta::glob!("invalid/*.mirl", |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let mut lines: Vec<String> =
            text.lines().map(|line| line.split(MARK).next().unwrap().into()).collect();
        for error in Module::parse(&text).unwrap().verify().unwrap_err() {
            let line = text[..error.offset().unwrap()].matches('\n').count();
            lines[line] += &format!("{MARK}{}", error.cause());
        }
        lines.iter().zip(text.lines()).for_each(|(found, expected)| assert_eq!(found, expected));
    });
}

#[test]
fn an_error_names_its_place_in_the_words_of_the_text() {
    let text = "mirl 1\nfunc @f(%x: f32) {\nstart:\n%y = clz %x\nret %y\n}";
    let errors = Module::parse(text).unwrap().verify().unwrap_err();
    assert_eq!(
        errors.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "in @f, block `start`, `%y = clz`: %x has type f32, expected an integer",
            "in @f, block `start`, instruction 2 (`ret`): expected 0 results, found 1",
        ]
    );
}

#[test]
fn declarations_that_no_text_can_hold() {
    let (mut module, stray) = (Module::new(), Symbol::from_bits(99));
    let mut contents = Initializer::new();
    contents.address(stray, 0).scalar(Type::I8.by(2).unwrap(), 0);
    let mut data = Declaration::new(Data::new(contents, 3), Linkage::Local);
    data.comdat = Some(Comdat::from_bits(0));
    module.declare("data", data).unwrap();
    let mut variable = Global::new(Type::I32);
    variable.initial = 1 << 32;
    module.declare("variable", Declaration::new(variable, Linkage::Local)).unwrap();
    module.declare_function("function", Linkage::Import, Signature::new([Type::VOID], [])).unwrap();
    module.add_constructor(stray, 0);
    let errors: String =
        module.verify().unwrap_err().iter().map(|error| format!("{error}\n")).collect();
    insta::assert_snapshot!(errors);
}

#[test]
fn a_handler_stands_only_after_a_call_or_a_throw() {
    let text = "mirl 1\nfunc @f() {\nentry:\nbr next\nnext:\ninvoke @f(), next [all: next]\n}";
    let mut module = Module::parse(text).unwrap();
    let function = module.find("f").unwrap();
    let correct = module.stored_body(function).unwrap().clone();
    for block in correct.blocks() {
        let mut body = correct.clone();
        body.set_catch(body.edge(block, 0), Catch::All);
        module.set_body(function, body);
        assert_eq!(module.verify().unwrap_err()[0].cause(), &VerifyCause::HandlerPlace);
    }
}
