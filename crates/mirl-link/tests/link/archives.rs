//! Objects and archives in their binary form: which members are taken, and what damage does.

use fastrand::Rng;
use mirl_link::{Input, LinkError, Options, link};
use mirl_object::SymbolFlags;

use crate::support::*;

fn member(name: &str, bytes: &[u8]) -> Vec<u8> {
    let header = format!(
        "{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
        format!("{name}/"),
        0,
        0,
        0,
        644,
        bytes.len()
    );
    [header.as_bytes(), bytes, &b"\n"[..bytes.len() % 2]].concat()
}

/// An archive in GNU's format, which starts with a member that is no object.
fn archive(objects: &[TestObject], has_index: bool) -> Vec<u8> {
    archive_listing(objects, has_index.then_some(|_: &str| true))
}

/// Its index has the symbols that `is_listed` picks. `native` is that of the first member.
fn archive_listing(objects: &[TestObject], is_listed: Option<impl Fn(&str) -> bool>) -> Vec<u8> {
    let (mut members, mut names, mut offsets) =
        (member("notes", b"text"), b"native\0".to_vec(), vec![0]);
    let has_index = is_listed.is_some();
    for object in objects {
        let defined = object.symbols().iter().filter(|symbol| symbol.is_external_definition());
        for symbol in
            defined.filter(|symbol| is_listed.as_ref().is_some_and(|picks| picks(symbol.name())))
        {
            names.extend(symbol.name().bytes().chain([0]));
            offsets.push(members.len());
        }
        members.extend(member(object.name, &object.to_bytes().unwrap()));
    }
    let index = |start: usize| {
        let numbers =
            [offsets.len()].into_iter().chain(offsets.iter().map(|offset| start + offset));
        let numbers: Vec<_> = numbers.flat_map(|number| (number as u32).to_be_bytes()).collect();
        [b"!<arch>\n".to_vec(), member("", &[numbers, names.clone()].concat())].concat()
    };
    [if has_index { index(index(0).len()) } else { b"!<arch>\n".to_vec() }, members].concat()
}

/// An object that defines `function`, which calls the `callees`.
fn calling(name: &'static str, function: &str, callees: &[(&str, SymbolFlags)]) -> TestObject {
    let mut object = object(name);
    let calls: Vec<_> =
        callees.iter().map(|&(name, flags)| call(object.declare(name, flags, VOID))).collect();
    object.function(function, VISIBLE, VOID, &calls);
    object
}

fn file(object: &TestObject) -> Input<'static> {
    Input::new(object.name, object.to_bytes().unwrap())
}

fn command() -> Options {
    let mut options = Options::default();
    options.entry = Some("_start".into());
    options
}

/// The names of the functions that the command has, sorted.
fn functions(inputs: &[Input<'_>]) -> Vec<String> {
    let text = wasmprinter::print_bytes(link(inputs, &command()).unwrap().bytes).unwrap();
    let names = text.lines().filter_map(|line| line.strip_prefix("  (func $")?.split(' ').next());
    let mut names: Vec<_> = names.map(str::to_owned).collect();
    names.sort();
    names
}

#[test]
fn only_needed_members_are_taken_wherever_the_archive_stands() {
    let main = file(&calling("main.o", "_start", &[("first", VISIBLE), ("maybe", WEAK)]));
    let members = [
        calling("second.o", "second", &[]),
        calling("first.o", "first", &[("second", VISIBLE)]),
        calling("again.o", "first", &[("missing", VISIBLE)]),
        calling("maybe.o", "maybe", &[]),
    ];
    for has_index in [true, false] {
        let library = Input::new("lib.a", archive(&members, has_index));
        for inputs in [[main.clone(), library.clone()], [library.clone(), main.clone()]] {
            assert_eq!(functions(&inputs), ["_start", "first", "second", "undefined_weak:maybe"]);
        }
        let error = link(&[library.whole_archive()], &command()).unwrap_err();
        assert_eq!(
            error.to_string(),
            "symbol `first` is defined in both lib.a(first.o) and lib.a(again.o)"
        );
    }
}

#[test]
fn an_undefined_function_is_an_error_unless_it_may_be_imported() {
    let mut member = calling("start.o", "_start", &[("missing", VISIBLE)]);
    let inputs = [Input::new("lib.a", archive(std::slice::from_ref(&member), true))];
    let mut options = command();
    assert_eq!(
        link(&inputs, &options).unwrap_err().to_string(),
        "undefined symbol `missing`, which lib.a(start.o) needs in `_start`"
    );

    member.symbols_mut()[0].set_import_module(Some("host".into()));
    let text = |inputs: &[Input<'_>], options: &Options| {
        wasmprinter::print_bytes(link(inputs, options).unwrap().bytes).unwrap()
    };
    assert!(text(&[file(&member)], &options).contains(r#"(import "host" "missing""#));
    options.allow_undefined = true;
    assert!(text(&inputs, &options).contains(r#"(import "env" "missing""#));
}

#[test]
fn a_members_constructor_runs_only_if_the_member_is_reached() {
    let mut main = calling("main.o", "_start", &[("used", VISIBLE)]);
    main.declare("unused", VISIBLE, VOID);
    let members = ["used", "unused"].map(|name| {
        let mut member = calling(name, name, &[]);
        member.constructor(&format!("before_{name}"), 1, &[]);
        member
    });
    let inputs = [file(&main), Input::new("lib.a", archive(&members, true))];
    assert_eq!(
        functions(&inputs),
        [
            "__wasm_call_ctors",
            "__wasm_call_ctors_once",
            "_start",
            "_start.command_export",
            "before_used",
            "used"
        ]
    );
}

#[test]
fn an_index_of_only_native_members_hides_nothing() {
    let main = file(&calling("main.o", "_start", &[("native", VISIBLE)]));
    let library = archive_listing(&[calling("wasm.o", "native", &[])], Some(|_: &str| false));
    assert_eq!(functions(&[main, Input::new("lib.a", library)]), ["_start", "native"]);
}

#[test]
fn the_names_that_an_input_lists_are_imported_from_env() {
    let main = file(&calling("main.o", "_start", &[("clock", VISIBLE)]));
    let mut options = command();
    options.import_module = "other".into();
    let linked = link(&[main.clone().allow_undefined(["clock"])], &options).unwrap();
    assert!(wasmprinter::print_bytes(linked.bytes).unwrap().contains(r#"(import "env" "clock""#));
    assert!(link(&[main.allow_undefined(["other"])], &options).is_err());
}

#[test]
fn an_object_is_constructed_after_the_members_that_it_takes() {
    let constructed = |name, callees: &[_]| {
        let mut object = calling(name, name, callees);
        object.constructor(&format!("init_{name}"), 1, &[]);
        object
    };
    let main = file(&constructed("_start", &[("user", VISIBLE)]));
    let (user, base) = (constructed("user", &[("base", VISIBLE)]), constructed("base", &[]));
    let order = |inputs: &[Input<'_>]| {
        let text = wasmprinter::print_bytes(link(inputs, &command()).unwrap().bytes).unwrap();
        text.lines()
            .filter_map(|line| line.strip_prefix("    call $init_"))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let library =
        |members: [&TestObject; 2]| Input::new("lib.a", archive(&members.map(Clone::clone), true));
    assert_eq!(order(&[main.clone(), library([&base, &user])]), "_start base user");
    assert_eq!(order(&[main.clone(), library([&user, &base])]), "_start user base");
    assert_eq!(order(&[library([&user, &base]), main]), "base user _start");
}

#[test]
fn a_command_runs_the_destructors_unless_it_runs_the_constructors_itself() {
    let library =
        Input::new("lib.a", archive(&[calling("exit.o", "__wasm_call_dtors", &[])], true));
    let inputs = [file(&calling("main.o", "_start", &[])), library.clone()];
    let text = wasmprinter::print_bytes(link(&inputs, &command()).unwrap().bytes).unwrap();
    assert!(text.contains("call $_start\n    call $__wasm_call_dtors"), "{text}");
    let inputs = [file(&calling("main.o", "_start", &[("__wasm_call_ctors", VISIBLE)])), library];
    assert_eq!(functions(&inputs), ["__wasm_call_ctors", "_start"]);
}

#[test]
fn an_input_of_the_wrong_kind_is_named() {
    let module = link(&[], &Options::default()).unwrap().bytes;
    let cases: [(&[u8], _); 4] = [
        (b"int main;", "x: this is not a WebAssembly file"),
        (b"BC\xc0\xde", "x: this is LLVM bitcode"),
        (b"!<thin>\n", "x: a thin archive cannot be linked"),
        (&module, "x: this is a final module"),
    ];
    for (bytes, start) in cases {
        let message = link(&[Input::new("x", bytes)], &command()).unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}

fn link_bytes(bytes: &[u8]) -> Result<(), LinkError> {
    link(&[Input::new("x", bytes)], &command()).map(drop)
}

#[test]
fn a_damaged_archive_or_object_never_panics() {
    let members = [calling("other.o", "other", &[]), rich()];
    let mut alone = rich();
    alone.symbols_mut()[0].set_import_module(Some("host".into()));
    for bytes in [archive(&members, true), archive(&members, false), alone.to_bytes().unwrap()] {
        link_bytes(&bytes).unwrap();
        let survivors = (0..bytes.len()).filter(|&length| link_bytes(&bytes[..length]).is_ok());
        // Only a cut between the object's last sections, or of the archive's padding, can go unnoticed.
        assert!(survivors.count() <= 3);

        let mut refused = 0;
        for seed in 0..4000 {
            let (mut altered, mut rng) = (bytes.clone(), Rng::with_seed(seed));
            for _ in 0..rng.u8(1..3) {
                let bound = if rng.bool() { u8::MAX } else { 26 };
                altered[rng.usize(..bytes.len())] = rng.u8(..=bound);
            }
            refused += usize::from(link_bytes(&altered).is_err());
        }
        assert!(refused > 1000, "{refused}");
    }
}
