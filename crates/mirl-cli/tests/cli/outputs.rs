//! What becomes of the files that a verb writes, and of the text that it shows.

use std::fs;

use crate::{DIVIDE, Folder, assert_has};

const ROW: &str = include_str!("../../../mirl-ir/targets/wasm32.ron");

#[test]
fn no_verb_overwrites_an_input() {
    let folder = Folder::new();
    folder.mirl("emit divide.mirl -c -o a.o").bytes();
    folder.mirl("obj2yaml a.o -o a.yaml").bytes();
    folder.write("row.ron", ROW);
    folder.write("words", "a.o --no-entry");
    folder.write("empty.ll", "target triple = \"wasm32\"\n");
    folder.write("x.map", DIVIDE);
    for (line, input) in [
        ("emit hello.mirl a.o -o a.o", "a.o"),
        ("emit divide.mirl --target row.ron -o row.ron", "row.ron"),
        ("emit x.map --source-map -o x", "x.map"),
        ("link a.o --no-entry -o ./a.o", "a.o"),
        ("link @words -o words", "words"),
        ("cfg divide.mirl -o divide.mirl", "divide.mirl"),
        ("opt divide.mirl --target row.ron -o row.ron", "row.ron"),
        ("fmt empty.ll -o empty.ll", "empty.ll"),
        ("obj2yaml a.o -o a.o", "a.o"),
        ("yaml2obj a.yaml -o a.yaml", "a.yaml"),
    ] {
        let before = folder.read(input);
        assert_has(&folder.mirl(line).messages(2), &["would overwrite an input"]);
        assert_eq!(folder.read(input), before, "{line}");
    }
}

#[test]
fn mirl_text_is_rewritten_in_place() {
    let folder = Folder::new();
    for verb in ["fmt", "opt"] {
        folder.write("x.mirl", &DIVIDE.replace("  ", "\t"));
        let expected = folder.mirl(&format!("{verb} x.mirl")).bytes();
        folder.mirl(&format!("{verb} x.mirl -o x.mirl")).bytes();
        assert_eq!(folder.read("x.mirl"), expected);
    }
}

#[test]
fn a_module_and_its_source_map_are_replaced_together_or_not_at_all() {
    for (kept, blocked) in [("out.map", "out"), ("out", "out.map")] {
        let folder = Folder::new();
        folder.write(kept, "older");
        fs::create_dir(folder.0.path().join(blocked)).unwrap();
        assert_has(&folder.mirl("emit divide.mirl --source-map -o out").messages(1), &[blocked]);
        assert_eq!(folder.read(kept), b"older");
    }
}

#[test]
fn no_verb_shows_a_control_character() {
    const NAME: &str = r#""\u{1b}[2J\u{9b}31m\r\u{7}\u{202e}""#;
    const RAW: &str = "\u{1b}[2J\u{9b}31m\r\u{7}\u{202e}";
    let folder = Folder::new();
    let text = format!(
        "mirl 1\nexport func @{NAME}(%a: i32) -> i32 constant_time [0] {{\n%r = udiv 1, %a\nret %r\n}}\n"
    );
    let open = text.replace(" constant_time [0]", "");
    folder.write("secret.mirl", &text);
    folder
        .write("open.mirl", &format!("{open}export func @f() {{\n%r = call @{NAME}(0)\nret\n}}\n"));
    folder.write("bad.mirl", &format!("{open}oops ; {}\n", RAW.replace('\r', "")));
    folder.mirl("emit open.mirl -c").bytes();
    let mut lines = vec![
        "fmt open.mirl",
        "cfg open.mirl",
        "emit open.mirl --wat",
        "emit open.mirl --size-report -O2 --print-after simplify",
        "obj2yaml open.o",
        "link open.o open.o",
        "ct secret.mirl",
        "ct secret.mirl --json",
        "emit secret.mirl",
        "verify bad.mirl",
    ];
    lines.extend(
        cfg!(feature = "run")
            .then_some(["run open.mirl", "run open.mirl --invoke f"])
            .into_iter()
            .flatten(),
    );
    let outcomes = lines.into_iter().map(|line| folder.mirl(line));
    for outcome in outcomes.chain(
        [&["verify", RAW][..], &["verify", "x", &format!("31m{RAW}")]]
            .map(|words| folder.piped("", words.iter().copied())),
    ) {
        let shown = String::from_utf8(outcome.stdout).unwrap() + &outcome.stderr;
        assert!(shown.contains("31m"), "{shown}");
        assert!(!shown.contains(['\u{1b}', '\u{9b}', '\r', '\u{7}', '\u{202e}']), "{shown:?}");
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use crate::Folder;

    #[test]
    fn a_descriptor_is_appended_to() {
        let folder = Folder::new();
        let text = folder.mirl("fmt divide.mirl").text();
        for place in ["/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/3 3>>"] {
            folder.write("log", "older\n");
            folder.shell(&format!("mirl fmt divide.mirl -o {place} log")).bytes();
            assert_eq!(folder.read("log"), format!("older\n{text}").as_bytes());
        }
        folder.shell("mirl cfg divide.mirl >> divide.mirl").messages(2);
        folder.shell("mirl cfg - -o divide.mirl < divide.mirl").messages(2);
    }

    #[test]
    fn a_symbolic_link_stays_one() {
        let folder = Folder::new();
        let link = folder.0.path().join("link");
        symlink("real", &link).unwrap();
        for input in ["divide.mirl", "hello.mirl"] {
            folder.mirl(&format!("fmt {input} -o link")).bytes();
            assert!(link.is_symlink());
            assert_eq!(folder.read("real"), folder.mirl(&format!("fmt {input}")).bytes());
        }
    }

    #[test]
    fn a_verbose_link_still_writes_an_executable_module() {
        let folder = Folder::new();
        folder.mirl("emit hello.mirl -c").bytes();
        let module = folder.0.path().join("a.out");
        assert!(
            folder.mirl("link hello.o --version").text().starts_with("mirl ") && !module.exists()
        );
        assert!(folder.mirl("link hello.o --allow-undefined -v").text().starts_with("mirl "));
        assert_ne!(module.metadata().unwrap().permissions().mode() & 0o100, 0);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn zeros_take_no_memory() {
        let folder = Folder::new();
        let global = |name| format!("export data @{name} = [i8 1, zeros 1073741824, @{name}]\n");
        folder.write("three.mirl", &format!("mirl 1\n{}", ["a", "b", "c"].map(global).concat()));
        folder.write("one.mirl", &format!("mirl 1\n{}", global("a")));
        assert!(folder.shell("ulimit -v 1000000; mirl emit three.mirl -o -").bytes().len() < 1000);
        folder.shell("ulimit -v 1000000; mirl emit one.mirl -c -o /dev/null").bytes();

        folder
            .write("one.mirl", &format!("mirl 1\n{}", global("a").replace("1073741824", "100000")));
        folder.mirl("emit one.mirl -c").bytes();
        assert_eq!(folder.mirl("emit one.mirl -c -o -").bytes(), folder.read("one.o"));
        let module = |line| folder.mirl(line).bytes();
        assert_eq!(module("link one.o --no-entry -E -o -"), module("emit one.mirl -o -"));
    }

    #[cfg(feature = "run")]
    #[test]
    fn a_program_ends_when_its_pipe_closes() {
        let folder = Folder::new();
        folder.write(
            "yes.mirl",
            "mirl 1\nimport func @fd_write(i32, ptr, i32, ptr) -> i32\ndata @y = \"y\\n\"\n\
             data @list align 4 = [@y, i32 2, i32 0]\nexport func @_start() {\nentry:\nbr again\nagain:\n\
             %error = call @fd_write(1, @list, 1, @list + 8)\nbr again\n}\n",
        );
        // The limit on time ends the program if nothing else does, and then the status is another.
        let outcome =
            folder.shell("ulimit -t 60; { mirl run yes.mirl; kill -l $? >&2; } | head -1");
        assert_eq!((&*outcome.stdout, &*outcome.stderr), (&b"y\n"[..], "PIPE\n"));
    }
}
