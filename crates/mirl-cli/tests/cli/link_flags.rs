//! The flags of `mirl link` that build systems and other compilers pass.

use crate::link::{CALLEE, CALLER};
use crate::{Folder, assert_has};

impl Folder {
    fn object(&self, name: &str, text: &str, flags: &str) {
        self.write(&format!("{name}.mirl"), text);
        self.mirl(&format!("emit {name}.mirl -c {flags}")).bytes();
    }

    /// The text of the module that `mirl link` makes with the words of `line`.
    fn linked_text(&self, line: &str) -> String {
        let module = self.mirl(&format!("link {line} -o -")).bytes();
        wasmprinter::print_bytes(module).unwrap()
    }
}

#[test]
fn the_command_lines_of_other_compilers_are_taken() {
    let folder = Folder::with_objects();
    let rustc = "-flavor wasm --export ask -z stack-size=1048576 --stack-first --allow-undefined --no-demangle --no-entry \
        --gc-sections -O3 --strip-debug";
    let zig = "link --error-limit=0 -O3 --export-memory -s --stack-first --export=ask --export-dynamic --no-entry \
        -z stack-size=1048576 --build-id=none --allow-undefined -whole-archive -no-whole-archive";
    folder.write("js.so", "#STUB\nemscripten_get_now: \nemscripten_log: malloc,free");
    folder.write("undefined.txt", "runtime.ticks\n");
    let emcc = "link js.so --strip-debug -u__cxa_atexit --export=ask --export=__wasm_call_ctors \
        --export-if-defined=__start_em_asm --export-if-defined=__stop_em_asm --extra-features=extended-const \
        -mllvm -combiner-global-alias-analysis=false -mllvm -disable-lsr --color-diagnostics=always";
    let program = "--export-table -z stack-size=65536 --no-growable-memory --initial-heap=16777216 --no-entry \
        --no-stack-first --table-base=1 --global-base=1024 -mllvm -enable-emscripten-sjlj";
    let dynamic = "-Bdynamic --unresolved-symbols=import-dynamic";
    let emcc_static = &format!("{emcc} -Bstatic {program}");
    let emcc_main = &format!(
        "{emcc} {dynamic} --export-dynamic --growable-table --export=__stack_pointer {program} --whole-archive"
    );
    let emcc_side = &format!(
        "{emcc} {dynamic} --import-undefined --import-memory -shared --no-export-dynamic --stack-first \
        -mllvm -wasm-enable-sjlj -mllvm -wasm-use-legacy-eh=0 -mllvm -wasm-enable-eh -mllvm -exception-model=wasm"
    );
    let tinygo = "link --allow-undefined-file=undefined.txt --stack-first --no-demangle -L . -e ask --strip-debug \
        --compress-relocations -mllvm -mcpu=generic -mllvm -mattr=+mutable-globals,+sign-ext,-bulk-memory --lto-O2 \
        --thinlto-cache-dir=cache -mllvm --rotation-max-header-size=0";
    let meson = "link -e ask --as-needed --no-undefined --allow-shlib-undefined -O1 -rpath-link . --start-group --end-group";
    for line in [rustc, zig, emcc_static, emcc_main, emcc_side, tinygo, meson] {
        let module = folder.mirl(&format!("{line} caller.o libcallee.a -o -")).bytes();
        assert_has(
            &wasmprinter::print_bytes(module).unwrap(),
            &["i32.const 42", "(export \"ask\""],
        );
    }
    assert_has(&folder.mirl("link --version").text(), &["LLD"]);
}

#[test]
fn a_shared_library_is_made_and_found() {
    let folder = Folder::with_objects();
    folder.mirl("link -shared callee.o -soname answers -o libcallee.so").bytes();
    let wat = folder.linked_text("-pie caller.o -e ask -L. -lcallee -rpath lib");
    assert_has(
        &wat,
        &["(needed \"libcallee.so\")", "(runtime-path \"lib\")", "(import \"env\" \"answer\""],
    );
    assert_has(
        &folder.linked_text("-pie caller.o -e ask -L. -Bstatic -lcallee"),
        &["i32.const 42"],
    );
    assert_has(&folder.linked_text("caller.o -e ask -L. -lcallee"), &["i32.const 42"]);
    assert_has(
        &folder.mirl("link caller.o libcallee.so").messages(1),
        &["the link is static", "-Bdynamic"],
    );
    assert_has(&folder.mirl("link -shared caller.o").messages(1), &["undefined symbol `answer`"]);
    assert_has(
        &wasmprinter::print_bytes(folder.read("libcallee.so")).unwrap(),
        &["(module $answers"],
    );
}

#[test]
fn objects_can_be_linked_on_demand() {
    let folder = Folder::with_objects();
    folder.object("unused", &CALLEE.replace("answer", "unused"), "");
    let header = |name: &str, size: usize| format!("{name:<48}{size:<10}`\n");
    let names = "../callee.o/\n../unused.o/\n";
    let members =
        header("/0", folder.read("callee.o").len()) + &header("/13", folder.read("unused.o").len());
    std::fs::create_dir(folder.0.path().join("lib")).unwrap();
    folder
        .write("lib/libthin.a", &format!("!<thin>\n{}{names}{members}", header("//", names.len())));
    for inputs in ["--start-lib callee.o unused.o --end-lib", "-Llib -lthin"] {
        let wat = folder.linked_text(&format!("{inputs} caller.o -e ask -E"));
        assert!(wat.contains("i32.const 42") && !wat.contains("unused"), "{wat}");
    }
    assert_has(
        &folder.linked_text("--whole-archive lib/libthin.a --no-entry -E"),
        &["(export \"unused\""],
    );
    assert_has(
        &folder.mirl("link caller.o lib/libthin.a -e ask -o unused.o").messages(2),
        &["overwrite an input"],
    );
}

#[test]
fn a_stub_library_leaves_names_to_the_host() {
    let folder = Folder::with_objects();
    folder.object("helper", &CALLEE.replace("answer", "helper"), "");
    folder.write("host.so", "#STUB\n# Comment\nanswer: helper\nunused: nothing\n");
    let wat = folder.linked_text("host.so caller.o --start-lib helper.o --end-lib -e ask");
    assert_has(&wat, &["(import \"env\" \"answer\"", "(export \"helper\""]);
    assert_has(
        &folder.mirl("link host.so caller.o -e ask").messages(1),
        &["undefined symbol `helper`"],
    );
}

#[test]
fn a_symbol_can_be_wrapped_or_defined_twice() {
    let folder = Folder::with_objects();
    folder.object(
        "wrapper",
        &CALLER.replace("@answer", "@__real_answer").replace("@ask", "@__wrap_answer"),
        "",
    );
    let wat = folder.linked_text("caller.o wrapper.o libcallee.a -e ask --wrap=answer");
    assert_has(&wat, &["call $__wrap_answer", "call $answer", "i32.const 42"]);

    folder.object("second", &CALLEE.replace("42", "43"), "");
    assert_has(
        &folder.linked_text("second.o callee.o -e answer --allow-multiple-definition"),
        &["i32.const 43"],
    );
}

#[test]
fn undefined_symbols_follow_the_policy() {
    let folder = Folder::with_objects();
    assert_has(
        &folder.linked_text("caller.o -e ask --unresolved-symbols=ignore-all"),
        &["unreachable"],
    );
    assert_has(
        &folder.linked_text("caller.o -e ask --import-undefined"),
        &["(import \"env\" \"answer\""],
    );
    assert_has(
        &folder.linked_text("caller.o -e ask --unresolved-symbols=import-dynamic"),
        &["dylink.0", "(import"],
    );
    let warning = folder.mirl("link caller.o -e ask --warn-unresolved-symbols").messages(0);
    assert_eq!(warning, "warning: undefined symbol `answer`, which caller.o needs in `ask`\n");

    let line = "link caller.o --export ask --export other";
    assert_has(
        &folder.mirl(line).messages(1),
        &["`_start`", "`other`", "error: undefined symbol `answer`"],
    );
    assert_has(&folder.mirl(&format!("{line} --error-limit=1")).messages(1), &["and 2 more"]);
}

#[test]
fn the_memory_the_table_and_the_features_are_as_asked() {
    let folder = Folder::with_objects();
    let wat = folder.linked_text("callee.o -e answer --initial-heap=65537 --no-growable-memory --table-base 9 --export-table");
    assert_has(&wat, &["(memory (;0;) 3 3)", "(table (;0;) 9 9 funcref)"]);

    folder.object("wide", CALLEE, "--feature +simd128");
    assert_has(
        &folder.mirl("link wide.o -e answer --features=").messages(1),
        &["wide.o uses the feature"],
    );
    let wat = folder
        .linked_text("wide.o -e answer --features=one --extra-features=two --no-check-features");
    assert!(wat.contains("one") && wat.contains("two") && !wat.contains("simd128"), "{wat}");
}

#[test]
fn a_link_explains_itself() {
    let folder = Folder::with_objects();
    folder.object("unused", &CALLEE.replace("answer", "unused"), "");
    let printed = folder.mirl("link caller.o unused.o libcallee.a -e ask -t -yanswer --print-gc-sections --why-extract=- -Map map").text();
    let lines = [
        "caller.o\ncaller.o: reference to answer\n",
        "libcallee.a(callee.o): definition of answer\n",
        "caller.o\tlibcallee.a(callee.o)\tanswer\n",
        "removing unused section unused.o:(unused)\n",
    ];
    assert_has(&printed, &lines);

    let map = String::from_utf8(folder.read("map")).unwrap();
    let row = Vec::from_iter(
        map.lines().find(|line| line.ends_with("(answer)")).unwrap().split_whitespace(),
    );
    let [offset, size] = [row[1], row[2]].map(|digits| usize::from_str_radix(digits, 16).unwrap());
    assert_eq!(folder.read("a.out")[offset..][..size], [0, 0x41, 42, 0x0b]);
}

#[test]
fn dwarf_can_go_to_a_file_with_the_same_build_id() {
    let folder = Folder::new();
    folder.object("callee", CALLEE, "-g");
    std::fs::create_dir(folder.0.path().join("out")).unwrap();
    let whole = folder.mirl("link callee.o -e answer --build-id -o -").bytes();
    folder
        .mirl("link callee.o -e answer --build-id --separate-dwarf a#.wasm -o out/a.wasm")
        .bytes();
    assert_eq!(folder.read("a#.wasm"), whole);
    let module = folder.read("out/a.wasm");
    let [has_dwarf, lacks_dwarf] =
        [&whole, &module].map(|it| String::from_utf8_lossy(it).into_owned());
    assert!(has_dwarf.contains(".debug_info") && !lacks_dwarf.contains(".debug_info"));
    assert_has(&lacks_dwarf, &["external_debug_info\x0c../a%23.wasm", "build_id\x10"]);
    assert!(module.ends_with(&whole[whole.len() - 16..]));
    assert!(
        folder
            .mirl("link callee.o -e answer --build-id=0xaB01 -o -")
            .bytes()
            .ends_with(b"build_id\x02\xab\x01")
    );
}

#[test]
fn producers_are_merged() {
    let folder = Folder::with_objects();
    for (name, version) in [("caller", "1"), ("callee", "2")] {
        let fields =
            format!("\x09producers\x01\x0cprocessed-by\x02\x04tool\x01{version}\x06{name}\x00");
        let object = folder.read(&format!("{name}.o"));
        // The section goes before `target_features`, whose header has five bytes for its size.
        let end = object
            .windows(16)
            .position(|it| it == b"\x0ftarget_features")
            .map_or(object.len(), |at| at - 6);
        let bytes =
            [&object[..end], &[0, fields.len() as u8], fields.as_bytes(), &object[end..]].concat();
        std::fs::write(folder.0.path().join(format!("{name}.o")), bytes).unwrap();
    }
    folder.mirl("link -r caller.o callee.o -o both.o").bytes();
    let wat = folder.linked_text("both.o -e ask");
    assert_has(&wat, &["\"tool\" \"1\"", "\"caller\"", "\"callee\""]);
    assert!(
        !wat.contains("\"tool\" \"2\"") && !folder.linked_text("both.o -e ask -s").contains("tool")
    );
}

#[test]
fn names_are_demangled() {
    let folder = Folder::new();
    let text =
        CALLER.replace("@answer", "@_ZN4deep6answerEPKc").replace("@ask", "@_RNvCs1234_5crate3ask");
    folder.object("names", &text, "");
    let line = "names.o --no-entry -E";
    assert_has(
        &folder.mirl(&format!("link {line}")).messages(1),
        &["`deep::answer(char const*)`", "in `crate::ask`"],
    );
    let wat = folder.linked_text(&format!("{line} --allow-undefined"));
    assert_has(
        &wat,
        &["\"_ZN4deep6answerEPKc\"", "deep::answer(char const*)", "(func $crate::ask"],
    );
    assert!(!folder.linked_text(&format!("{line} --allow-undefined --no-demangle")).contains("::"));
    assert_has(&folder.mirl("emit names.mirl --size-report").messages(0), &["crate::ask"]);
}

#[cfg(feature = "run")]
#[test]
fn a_backtrace_is_demangled() {
    let folder = Folder::new();
    folder.write("trap.mirl", "mirl 1\nexport func @_Zor1AS_() {\n  unreachable\n}\n");
    folder.mirl("emit trap.mirl --no-demangle").bytes();
    assert_has(&folder.mirl("run trap.wasm --invoke _Zor1AS_").stderr, &["in operator|(A, A)"]);
}
