//! `mirl link`, `mirl obj2yaml` and `mirl yaml2obj`.

use crate::{Folder, assert_has};

pub(crate) const CALLER: &str = "\
mirl 1

import func @answer() -> i32

export func @ask() -> i32 {
entry:
  %it = call @answer()
  ret %it
}
";
pub(crate) const CALLEE: &str = "mirl 1\n\nexport func @answer() -> i32 {\nentry:\n  ret 42\n}\n";

impl Folder {
    /// It also has `caller.mirl`, `caller.o`, `callee.o` and `libcallee.a`.
    pub(crate) fn with_objects() -> Self {
        let folder = Self::new();
        folder.write("caller.mirl", CALLER);
        folder.write("callee.mirl", CALLEE);
        folder.mirl("emit caller.mirl -c").bytes();
        folder.mirl("emit callee.mirl -c").bytes();
        let object = folder.read("callee.o");
        let header = format!("!<arch>\n{:<48}{:<10}`\n", "callee.o/", object.len());
        std::fs::write(folder.0.path().join("libcallee.a"), [header.as_bytes(), &object].concat())
            .unwrap();
        folder
    }
}

#[test]
fn flags_may_be_spelled_as_any_driver_does() {
    let folder = Folder::with_objects();
    let module = folder.mirl("link caller.o callee.o --entry ask -z stack-size=4096 -o -").bytes();
    assert_has(&wasmprinter::print_bytes(&module).unwrap(), &["call $answer", "(export \"ask\""]);

    folder.write("inner words", "'-z' stack-size=0x1000\r\n");
    folder.write("words", "\u{feff}-flavor wasm\n--entry=ask @inner\\ words -O2 \"caller.o\"");
    for line in [
        "link -m wasm32 -L . caller.o -lcallee -e ask -zstack-size=4096 -o -",
        "link --rsp-quoting=posix @words -l :libcallee.a -L. -mwasm32 -gc-sections -o-",
    ] {
        assert_eq!(folder.mirl(line).bytes(), module, "{line}");
    }
}

#[test]
fn identical_functions_keep_their_export_names_through_an_object() {
    let function = |name| {
        format!("export func @{name}() export_name \"{name}.out\" unnamed_address {{\n  ret\n}}\n")
    };
    let folder = Folder::new();
    folder.write("twins.mirl", &format!("mirl 1\n{}{}", function("a"), function("b")));
    folder.mirl("emit twins.mirl -O2 -c").bytes();
    let module = folder.mirl("link twins.o --no-entry -o -").bytes();
    let wat = wasmprinter::print_bytes(&module).unwrap();
    assert_has(&wat, &["(export \"a.out\"", "(export \"b.out\""]);
}

#[test]
fn what_cannot_be_linked_is_named() {
    let folder = Folder::with_objects();
    folder.write("loop", "@loop");
    for (line, code, part) in [
        ("link caller.o --frobnicate", 2, "the flag `--frobnicate` is not supported"),
        ("link caller.o --reproduce=x.tar", 2, "`--reproduce` is refused: mirl writes no archive"),
        ("link caller.o -shared -r", 2, "only one of"),
        ("link caller.o -pie --table-base=4", 2, "--table-base has no meaning with --pie"),
        ("link caller.o --build-id=0x123", 2, "not `0x123`"),
        ("link caller.o -Map ./a.out", 2, "two outputs would go to a.out"),
        ("link callee.o -e answer -Map callee.o", 2, "would overwrite an input"),
        ("link caller.o -z relro", 2, "`-z` takes stack-size=N, not `relro`"),
        ("link caller.o --max-memory=much", 2, "takes a number, not `much`"),
        ("link caller.o --global-base=16", 2, "lies within the stack"),
        ("link caller.o -o", 2, "`-o` needs a value"),
        ("link --no-entry", 2, "no input"),
        ("link @loop", 1, "does one name itself?"),
        ("link caller.o -lnone", 1, "no folder given with -L has libnone.a"),
        ("link caller.o -e ask", 1, "undefined symbol `answer`, which caller.o needs"),
        ("link callee.o --whole-archive libcallee.a", 1, "both callee.o and libcallee.a(callee.o)"),
        ("link caller.mirl", 1, "caller.mirl: this is not a WebAssembly file"),
    ] {
        assert_has(&folder.mirl(line).messages(code), &[part]);
    }
    assert!(!folder.0.path().join("a.out").exists());
}

#[test]
fn a_call_of_the_wrong_type_is_a_warning_unless_that_is_fatal() {
    let folder = Folder::with_objects();
    folder.write("callee.mirl", &CALLEE.replace("i32", "i64"));
    folder.mirl("emit callee.mirl -c").bytes();
    let line = "link caller.o callee.o -e ask";
    assert_has(
        &folder.mirl(&format!("{line} --fatal-warnings")).messages(1),
        &["caller.o calls `answer`"],
    );
    assert!(!folder.0.path().join("a.out").exists());
    assert_has(&folder.mirl(line).messages(0), &["warning: caller.o calls `answer`"]);
    assert!(folder.read("a.out").starts_with(b"\0asm"));
}

#[cfg(unix)]
#[test]
fn under_the_name_wasm_ld_it_is_the_linker() {
    let folder = Folder::with_objects();
    let linker = folder.0.path().join("wasm-ld");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_mirl"), &linker).unwrap();
    let mut command = std::process::Command::new(linker);
    let output =
        command.args(["--no-entry", "callee.o", "-E", "-o", "-"]).current_dir(&folder.0).output();
    assert_eq!(output.unwrap().stdout, folder.mirl("link --no-entry callee.o -E -o -").bytes());
}

#[test]
fn an_object_is_edited_as_text() {
    let folder = Folder::with_objects();
    let text = folder.mirl("obj2yaml callee.o").text();
    assert_eq!(folder.piped(&text, ["yaml2obj", "-"]).bytes(), folder.read("callee.o"));

    folder.write("edited.yaml", &format!("--- !WASM\n{}", text.replace("412A", "41[[VALUE]]")));
    folder.mirl("yaml2obj edited.yaml --docnum=2 -D VALUE=07 -o edited.o").bytes();
    let module = folder.mirl("link edited.o -e answer -o -").bytes();
    assert_has(&wasmprinter::print_bytes(&module).unwrap(), &["i32.const 7"]);
}

#[test]
fn a_fault_in_either_form_is_shown() {
    let folder = Folder::with_objects();
    folder.write("bad.yaml", "--- !WASM\nFileHeader: { Version: 1 }\nSections:\n  - Type: CODES\n");
    assert_has(
        &folder.mirl("yaml2obj bad.yaml").messages(1),
        &["unknown section `CODES`", "bad.yaml:4:11"],
    );
    assert_has(&folder.mirl("yaml2obj callee.o").messages(1), &["this is WebAssembly"]);
    assert_has(&folder.mirl("obj2yaml bad.yaml").messages(1), &["not a WebAssembly file"]);
    assert_has(&folder.mirl("obj2yaml libcallee.a").messages(1), &["an archive"]);
}

#[test]
fn emit_links_further_inputs_and_exports_only_its_own_functions() {
    let folder = Folder::with_objects();
    for inputs in ["callee.o", "libcallee.a", "-L . -lcallee"] {
        let text = folder.mirl(&format!("emit caller.mirl {inputs} --wat")).text();
        assert_has(&text, &["i32.const 42", "(export \"ask\""]);
        assert!(!text.contains("import") && !text.contains("(export \"answer\""), "{text}");
    }
    assert_has(&folder.mirl("emit caller.mirl callee.o -c").messages(2), &["-c links nothing"]);
}

#[test]
fn a_fault_in_a_further_input_is_not_blamed_on_the_source() {
    let folder = Folder::with_objects();
    folder.write("junk.o", "junk");
    let messages = folder.mirl("emit caller.mirl junk.o").messages(1);
    assert_eq!(messages, "error: junk.o: this is not a WebAssembly file\n");
}

#[cfg(feature = "run")]
#[test]
fn the_c_library_brings_a_start_for_main() {
    let folder = Folder::with_objects();
    folder.write("main.mirl", &CALLER.replace("@ask", "@main"));
    folder.write("start.mirl", &CALLER.replace("@ask", "@_start").replace("@answer", "@main"));
    std::fs::copy(folder.0.path().join("libcallee.a"), folder.0.path().join("libc.a")).unwrap();
    folder.mirl("emit start.mirl -c").bytes();
    assert_has(&folder.mirl("run main.mirl -L. -lc").messages(1), &["crt1-command.o"]);

    folder.mirl("emit start.mirl -c -o crt1-command.o").bytes();
    for inputs in ["", "start.o"] {
        assert_eq!(folder.mirl(&format!("run main.mirl {inputs} -L. -lc")).text(), "42\n");
    }
    assert_has(&folder.mirl("run callee.o start.o").messages(2), &["no further inputs"]);
}

#[test]
fn a_list_beside_an_archive_names_its_imports() {
    let folder = Folder::with_objects();
    let line = "link caller.o -L. -lempty -e ask -o -";
    folder.write("libempty.a", "!<arch>\n");
    assert_has(&folder.mirl(line).messages(1), &["undefined symbol `answer`"]);
    folder.write("names", "\u{feff}answer\r\n# The host has these.\r\n");
    let module = folder.mirl(&format!("{line} --allow-undefined-file=names")).bytes();
    assert_has(&wasmprinter::print_bytes(&module).unwrap(), &["(import \"env\" \"answer\""]);
    folder.write("libempty.imports", " answer \n");
    assert_eq!(folder.mirl(line).bytes(), module);
}

#[test]
fn an_import_keeps_its_module_through_an_object() {
    let folder = Folder::new();
    for (attribute, module) in
        [("import_module \"env\"", "env"), ("import_module default", "wasi_snapshot_preview1")]
    {
        folder.write(
            "x.mirl",
            &CALLER
                .replace("-> i32\n", &format!("-> i32 {attribute}\n"))
                .replace("i32 {", "i32 retained {"),
        );
        folder.mirl("emit x.mirl -c --target wasm32-wasip1").bytes();
        let wat = folder.mirl("emit divide.mirl x.o --target wasm32-wasip1 --wat").text();
        assert_has(&wat, &[&format!("(import \"{module}\" \"answer\"")]);
    }
}

#[test]
fn emit_takes_the_flags_of_link() {
    let folder = Folder::with_objects();
    let wat = |module: Vec<u8>| {
        let wat = wasmprinter::print_bytes(module).unwrap();
        let mut lines: Vec<_> = wat.lines().map(|line| line.trim().to_owned()).collect();
        lines.sort();
        lines
    };
    folder.write("names", "answer\n");
    for flags in [
        "-L. -lcallee -z stack-size=4096 --export __heap_base --export=__data_end --export-table",
        "callee.o --import-memory=js,heap --export-memory=out --import-table --max-memory=0x40000",
        "callee.o --import-memory --no-export-memory --initial-memory 262144 --strip-all",
        "callee.o --stack-first --no-stack-first --export __heap_base --export __stack_low",
        "callee.o --no-stack-first --stack-first --global-base 70000 --export __heap_base",
        "--allow-undefined-file names --growable-table --export-table",
    ] {
        let emitted = folder.mirl(&format!("emit caller.mirl {flags} -o -")).bytes();
        let linked = folder.mirl(&format!("link caller.o -e ask {flags} -o -")).bytes();
        assert_eq!(wat(emitted), wat(linked), "{flags}");
    }
    let whole = |flags| folder.mirl(&format!("emit divide.mirl -E --wat {flags}")).text();
    assert_has(&whole("--whole-archive libcallee.a --no-whole-archive"), &["(export \"answer\""]);
    assert!(!whole("--whole-archive --no-whole-archive libcallee.a").contains("answer"));
}

#[test]
fn emit_refuses_flags_of_the_linker_that_cannot_hold() {
    let folder = Folder::with_objects();
    for (flags, code, word) in [
        ("-c --export-table", 2, "`--export-table`"),
        ("-c callee.o", 2, "`callee.o`"),
        ("--max-memory lots", 2, "a number"),
        ("--target wasm32-wasip1 --global-base 70000", 2, "within the stack"),
        ("--export absent", 1, "`absent`"),
        ("--target wasm32-wasip1", 1, "caller.mirl:3"),
    ] {
        assert_has(&folder.mirl(&format!("emit caller.mirl {flags}")).messages(code), &[word]);
    }
    folder.write("wide.mirl", &CALLEE.replace("i32", "i64"));
    folder.mirl("emit wide.mirl -c").bytes();
    let line = "emit caller.mirl wide.o --fatal-warnings";
    assert_has(&folder.mirl(line).messages(1), &["another type", "--fatal-warnings"]);
}

/// `ask` adds a field of a struct that another object defines, a byte of a second memory, and a byte of a passive segment.
#[cfg(feature = "run")]
#[test]
fn objects_with_the_collectors_types_go_through_yaml_link_and_run() {
    use mirl_object::*;

    let field = |storage| FieldType::new(storage, false);
    let pair = CompositeType::Struct([field(StorageType::I16), field(ValType::I32.into())].into());
    let holding = |ty| GlobalType::new(RefType::new(HeapType::Concrete(ty), false).into(), false);
    let (mut user, mut owner) = (Object::new(), Object::new());
    let ty = owner.add_type(pair.clone());
    let init = [ConstOp::I32(1), ConstOp::I32(300), ConstOp::StructNew(ty)];
    let global = SymbolKind::Global(owner.add_global(Global::with_init(holding(ty), init)));
    owner.add_symbol(Symbol::new("pair", global, SymbolFlags::empty()));

    let (bytes, pair) =
        (user.add_type(CompositeType::Array(field(StorageType::I8))), user.add_type(pair));
    let global = user.add_symbol(Symbol::new(
        "pair",
        SymbolKind::UndefinedGlobal(holding(pair)),
        SymbolFlags::empty(),
    ));
    let memory = SymbolKind::Memory(user.add_memory(Limits::new(1, None)));
    let memory = user.add_symbol(Symbol::new("second", memory, SymbolFlags::LOCAL));
    user.add_data_segment(DataSegment::new(
        DataMode::Active { memory, offset: ConstOp::I32(5).into() },
        &[20],
    ));
    let passive = user.add_data_segment(DataSegment::new(DataMode::Passive, &[1]));
    let (mut body, mut relocs) = (Vec::new(), Vec::new());
    for (before, kind, index) in [
        (&[1, 1, 0x63][..], RelocKind::TypeIndexSleb, pair),
        (&[0x23], RelocKind::GlobalIndexLeb, global),
        // `local.tee 0`, `struct.get`.
        (&[0x22, 0, 0xfb, 2], RelocKind::TypeOperandLeb, pair),
        // Field 1, `i32.const 5`, `i32.load8_u`.
        (&[1, 0x41, 5, 0x2d, 0x40], RelocKind::MemargMemoryLeb, memory),
        // Offset 0, `i32.add`, `i32.const 0`, `i32.const 1`, `array.new_data`.
        (&[0, 0x6a, 0x41, 0, 0x41, 1, 0xfb, 9], RelocKind::TypeOperandLeb, bytes),
        (&[], RelocKind::DataIndexLeb, passive),
        // `i32.const 0`, `array.get_u`.
        (&[0x41, 0, 0xfb, 13], RelocKind::TypeOperandLeb, bytes),
    ] {
        body.extend(before);
        let reloc = relocs.push_mut(Reloc::new(kind, body.len() as u32, index, 0));
        body.resize(reloc.end(), 0);
    }
    body.extend([0x6a, 0x0b]);
    let ty = user.add_type(FuncType::new([], [ValType::I32]));
    let ask = SymbolKind::Function(user.add_function(Function::new(ty, body, relocs)));
    let ask = user.add_symbol(Symbol::new("ask", ask, SymbolFlags::LOCAL));
    user.add_export(Export::new("ask", ask));

    let folder = Folder::new();
    for (name, object) in [("user", user), ("owner", owner)] {
        let bytes = object.to_bytes().unwrap();
        std::fs::write(folder.0.path().join(format!("{name}.o")), &bytes).unwrap();
        folder.mirl(&format!("obj2yaml {name}.o -o {name}.yaml")).bytes();
        assert_eq!(folder.mirl(&format!("yaml2obj {name}.yaml -o -")).bytes(), bytes);
    }
    for flag in ["--no-entry", "--standalone"] {
        folder.mirl(&format!("link user.o owner.o {flag} -o x.wasm")).bytes();
        assert_eq!(folder.mirl("run x.wasm --invoke ask").text(), "321\n", "{flag}");
    }
}
