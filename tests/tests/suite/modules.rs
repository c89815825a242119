//! What holds for a module or an object as a whole.

use mirl::{LinkInput, OptLevel, Options, OutputKind, Target};
use mirl_tests::{Case, LEVELS, Runner, Val, validate};

/// Functions that need helpers, imports and call types, each of which is numbered when it is first met.
fn many_functions() -> Case {
    let function = |index: usize| {
        let (ty, next) = (format!("i{}", 65 + index * 7), (index + 1) % 60);
        format!(
            "import func @host{index}(i32)\nexport func @f{index}(%a: {ty}, %b: {ty}, %g: ptr) {{\nentry:\n\
             %q = udiv %a, %b\ncall_indirect %g(%q, @f{next}) : ({ty}, ptr)\ncall @host{next}({index})\nret\n}}\n"
        )
    };
    Case::parse(&format!("mirl 1\n{}", (0..60).map(function).collect::<String>()))
}

#[test]
fn the_output_is_the_same_bytes_on_any_number_of_threads() {
    let case = many_functions();
    for output in [OutputKind::Module, OutputKind::Object] {
        let [one, two, seven] =
            [1, 2, 7].map(|threads| case.compile(Options::new().output(output).threads(threads)));
        assert!(one == two && one == seven);
    }
}

#[test]
fn an_object_has_relocations_and_states_its_features() {
    let case = many_functions();
    let object = mirl::compile(case.module(), &Options::new().output(OutputKind::Object)).unwrap();
    validate(object.bytes(), &case.target()).unwrap();
    let wat = wasmprinter::print_bytes(object.bytes()).unwrap();
    for part in
        ["\"linking\"", "\"reloc.CODE\"", "\"target_features\"", "sign-ext", "__linear_memory"]
    {
        assert!(wat.contains(part), "{part}");
    }
}

#[test]
fn a_missing_library_routine_is_an_error_that_names_it() {
    for (ty, opcode, routine) in
        [("f64", "frem", "`fmod`"), ("f128", "fadd", "`__addtf3`"), ("f32", "pow", "`powf`")]
    {
        let case = Case::parse(&format!(
            "mirl 1\nexport func @f(%a: {ty}) -> {ty} {{\nentry:\n%r = {opcode} %a, %a\nret %r\n}}\n"
        ));
        let message = mirl::compile(case.module(), &Options::new()).unwrap_err().to_string();
        assert!(message.contains(routine), "{message}");
        case.compile(Options::new().output(OutputKind::Object));
    }
}

#[test]
fn a_library_routine_may_be_declared_as_an_import() {
    let text = "mirl 1\nimport func @fmod(f64, f64) -> f64\nexport func @f(%a: f64) -> f64 {\nentry:\n%r = frem %a, 4\nret %r\n}\n";
    let mut runner =
        Runner::with_imports(&Case::parse(text).compile(Options::new()), |linker, _| {
            linker.func_wrap("env", "fmod", |a: f64, b: f64| a % b).unwrap();
        });
    assert_eq!(runner.call("f", &[Val::from(9.5)]).unwrap()[0].f64(), Some(1.5));
}

#[test]
fn a_private_function_does_not_stand_in_for_a_libcall() {
    let case = Case::parse(
        "mirl 1\nfunc @fmod(%a: f64, %b: f64) -> f64 inline never {\nret %a\n}\n\
         export func @f(%a: f64) -> f64 {\n%own = call @fmod(%a, 4)\n%r = frem %own, 4\nret %r\n}\n",
    );
    let library =
        Case::parse("mirl 1\nexport hidden func @fmod(%a: f64, %b: f64) -> f64 {\nret 1.5\n}\n");
    let object = library.compile(Options::new().output(OutputKind::Object));
    for level in LEVELS {
        let library = LinkInput::new("library.o", object.clone());
        let wasm = case.compile(Options::new().level(level).link_with(library));
        assert_eq!(Runner::new(&wasm).call("f", &[Val::from(9.5)]).unwrap()[0].f64(), Some(1.5));
    }
}

#[test]
fn only_a_definition_that_a_libcall_may_need_outlives_its_uses() {
    let names = ["__platform_unused", "fadd", "sqrt", "__addtf3", "powf"];
    let functions = names.map(|name| format!("shared func @{name}() {{\nret\n}}\n"));
    let case = Case::parse(&format!("mirl 1\n{}func @sin() {{\nret\n}}\n", functions.concat()));
    let object = case.compile(Options::new().level(OptLevel::Size).output(OutputKind::Object));
    let wat = wasmprinter::print_bytes(object).unwrap();
    let kept: Vec<_> = names.into_iter().chain(["sin"]).filter(|name| wat.contains(name)).collect();
    assert_eq!(kept, ["__addtf3", "powf"]);
}

#[test]
fn a_routine_that_is_defined_with_another_type_is_an_error() {
    let text = "mirl 1\nexport func @fmod(%a: f64) -> f64 {\nentry:\n%r = frem %a, 4\nret %r\n}\n";
    let message =
        mirl::compile(Case::parse(text).module(), &Options::new()).unwrap_err().to_string();
    assert!(message.starts_with("`fmod` is declared with another type"), "{message}");
}

#[test]
fn zeroed_globals_take_no_bytes_and_imports_come_from_the_rows_module() {
    let case = Case::parse(
        "mirl 1\ndata @heap = [zeros 100_000_000]\nimport func @proc_exit(ptr)\n\
         import func @named() import_module \"host\" import_name \"other\"\n\
         export func @f() {\nentry:\ncall @proc_exit(@heap)\ncall @named()\nret\n}\n",
    );
    for (row, module) in [("wasm32", "env"), ("wasm32-wasip1", "wasi_snapshot_preview1")] {
        let wasm = case.compile(Options::new().target(Target::named(row).unwrap()));
        let wat = wasmprinter::print_bytes(&wasm).unwrap();
        assert!(
            wasm.len() < 300 && wat.contains(&format!("(import \"{module}\" \"proc_exit\"")),
            "{wat}"
        );
        assert!(
            wat.contains("(import \"host\" \"other\"") && wat.contains("(export \"memory\""),
            "{wat}"
        );
    }
}

#[test]
fn every_invalid_function_is_reported() {
    let case = Case::parse(
        "mirl 1\nfunc @a() -> i32 {\nentry:\nret i64 1\n}\nfunc @b() {\nentry:\nret i8 1\n}\n",
    );
    let Err(mirl::Error::Invalid(errors)) = mirl::compile(case.module(), &Options::new()) else {
        panic!("it is invalid")
    };
    assert_eq!(errors.iter().map(mirl::VerifyError::name).collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn identical_functions_are_merged_unless_their_addresses_could_be_compared() {
    let function = |name| {
        format!(
            "func @{name}(%x: i32) -> i32 inline never {{\nentry:\n%r = mul %x, 77\nret %r\n}}\n"
        )
    };
    let case = Case::parse(&format!(
        "; run: f(1) = 5929\n; run: are_same() = 0\nmirl 1\n{}\
         export func @f(%x: i32) -> i32 {{\nentry:\n%y = call @first(%x)\n%z = call @called(%y)\nret %z\n}}\n\
         export func @are_same() -> i1 {{\nentry:\n%same = icmp.eq @first, @compared\nret %same\n}}\n",
        ["first", "called", "compared"].map(function).concat()
    ));
    let wasm = case.compile(Options::new().level(OptLevel::Speed));
    case.assert_behaviour(&wasm);
    assert_eq!(case.checked_wat(&wasm).matches("i32.const 77").count(), 2);
}

#[test]
fn the_library_compares_quads_with_a_result_as_wide_as_a_pointer() {
    let case = Case::parse(
        "mirl 1\nexport func @f(%a: f128, %b: f128) -> i1 {\nentry:\n%r = fcmp.une %a, %b\nret %r\n}\n",
    );
    let options =
        Options::new().output(OutputKind::Object).target(Target::named("wasm64").unwrap());
    let wat = wasmprinter::print_bytes(case.compile(options)).unwrap();
    assert!(wat.contains("(param i64 i64 i64 i64) (result i64)"), "{wat}");
}

#[test]
fn an_object_refuses_two_export_names_for_one_function() {
    let text = "mirl 1\nfunc @a() export_name \"x\" {\n  ret\n}\nalias @b export_name \"y\" = @a\n";
    let module = mirl::Module::parse(text).unwrap();
    assert!(mirl::compile(&module, &mirl::Options::new()).is_ok());
    let error = mirl::compile(&module, &mirl::Options::new().output(mirl::OutputKind::Object));
    assert!(error.unwrap_err().to_string().starts_with("`b` gives its function a second"));
}
