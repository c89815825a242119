//! Checks that `mirl cc` behaves as clang does, and runs what it builds.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use crate::context::TestContext;
use crate::{Result, tool};

const FILES: &[(&str, &str)] = &[
    ("local.c", "_Thread_local int local = 1;\n"),
    (
        "main.c",
        "#include <stdio.h>\nint twice(int);\nint main(void) { printf(\"%d\", twice(21)); }\n",
    ),
    ("twice.c", "#include \"factor.h\"\nint twice(int x) { return FACTOR * x; }\n"),
    ("factor.h", "#ifndef FACTOR\n#define FACTOR 2\n#endif\n"),
    ("broken.c", "int broken(void) { return missing; }\n"),
    (
        "assembly.c",
        "int twice(int x) {\n  int unused;\n  __asm__(\"local.get %1\\ni32.const 1\\ni32.shl\\nlocal.set %0\" : \"=r\"(x) : \"r\"(x));\n  return x;\n}\n",
    ),
    (
        "forbidden.c",
        "void gone(void) __attribute__((error(\"it is gone\")));\nvoid caller(void) {\n  gone();\n}\n",
    ),
    ("words", "-c 'twice.c'\n-DFACTOR=1\\ +\\ 1 \"-o\" \"from words.o\""),
    ("catch.cpp", "void f();\nint g() { try { f(); } catch (...) { return 1; } return 0; }\n"),
];

pub(crate) fn run(root: &Path) -> Result {
    fs::remove_dir_all(tool::scratch("cc")?)?;
    let driver = Driver(TestContext::new(root, "cc")?);
    for (name, text) in FILES {
        fs::write(driver.0.scratch.join(name), text)?;
    }
    fs::copy(root.join("tests/c/driver/coroutine.cpp"), driver.0.scratch.join("coroutine.cpp"))?;
    driver.builds_programs()?;
    driver.agrees_with_clang()?;
    driver.fails_cleanly()?;
    driver.leaves_the_rest_to_llvm()?;
    driver.crosses_exceptions()?;
    driver.makes_components()?;
    println!("mirl cc behaves as clang does");
    Ok(())
}

struct Driver(TestContext);

impl Driver {
    fn builds_programs(&self) -> Result {
        for flags in ["-O0 -g", "-Os -fPIC", "-O2 -flto"] {
            self.prints(&format!("cc {flags} main.c twice.c"), "42")?;
            // Any flag that mirl does not know takes the way through clang's list of jobs.
            self.succeed(&format!("cc {flags} -c twice.c"))?;
            self.succeed(&format!("cc {flags} -c twice.c -fno-trigraphs -o listed.o"))?;
            ensure(self.read("twice.o")? == self.read("listed.o")?, "both ways give one object")?;
            let has_dwarf = String::from_utf8_lossy(&self.read("twice.o")?).contains(".debug_line");
            ensure(has_dwarf == flags.contains("-g"), "DWARF comes with -g")?;
        }
        ensure(self.read("twice.o")?.starts_with(b"BC"), "-flto gives bitcode")?;
        self.succeed("cc -fPIC -c main.c")?;
        says(&String::from_utf8_lossy(&self.read("main.o")?), "__memory_base")?;
        self.succeed("cc -shared -fPIC -nostdlib -Wl,--no-entry twice.c -o shared.so")?;
        says(&String::from_utf8_lossy(&self.read("shared.so")?), "dylink.0")?;
        self.succeed("cc -pthread -c local.c")?;
        says(&tool::output(&mut self.mirl("obj2yaml local.o"))?, "TLS")?;
        self.succeed("cc @words")?;
        fs::rename(self.0.scratch.join("from words.o"), self.0.scratch.join("twice.o"))?;
        self.prints("cc main.c twice.o", "22")?;
        let text = File::open(self.0.scratch.join("twice.c"))?;
        tool::output(self.mirl("cc -DFACTOR=3 -x c -c - -o twice.o").stdin(text))?;
        self.prints("cc main.c twice.o", "63")
    }

    fn agrees_with_clang(&self) -> Result {
        let clang = |words: &str| {
            let mut clang = tool::wasi_clang();
            tool::output(clang.args(words.split(' ')).current_dir(&self.0.scratch))
        };
        for words in [
            "-E twice.c",
            "-MM twice.c",
            "-S twice.c -o -",
            "-c -Xclang -emit-llvm twice.c -o -",
            "-dumpmachine",
            "--version",
        ] {
            ensure(tool::output(&mut self.mirl(&format!("cc {words}")))? == clang(words)?, words)?;
        }
        for (words, file) in [
            ("-MD -c twice.c", "twice.d"),
            ("-MMD -MP -c twice.c -o a$#.b.o", "a$#.b.d"),
            ("-MD -MT goal -MF rules -c twice.c", "rules"),
            ("-Wp,-MD,rules -c twice.c -o other.o", "rules"),
        ] {
            clang(words)?;
            let theirs = self.read(file)?;
            fs::remove_file(self.0.scratch.join(file))?;
            self.succeed(&format!("cc {words}"))?;
            ensure(self.read(file)? == theirs, words)?;
        }
        says(&self.succeed("cc -c twice.c -lm")?, "-lm: 'linker' input unused")
    }

    fn fails_cleanly(&self) -> Result {
        for others in ["", "twice.c"] {
            fs::write(self.0.scratch.join("broken.o"), "older")?;
            says(&self.messages(&format!("cc -c broken.c {others}"), 1)?, "broken.c:1:27: error")?;
            ensure(self.read("broken.o").is_err(), "a failure leaves no object")?;
        }
        says(&self.messages("cc -c twice.c -fno-such-flag", 1)?, "unknown argument")?;
        says(&self.messages("cc main.c", 1)?, "twice")?;
        says(&self.messages("cc -c twice.c -o twice.c", 1)?, "overwrite an input")?;
        let messages = self.messages("cc -c forbidden.c", 1)?;
        ["forbidden.c:3:3", "`caller`", "it is gone"]
            .iter()
            .try_for_each(|it| says(&messages, it))?;
        let mut lost = self.mirl("cc -c twice.c");
        let lost = lost.env_clear().env("PATH", &self.0.scratch).output()?;
        says(&String::from_utf8_lossy(&lost.stderr), "install the package clang-22")
    }

    fn leaves_the_rest_to_llvm(&self) -> Result {
        let (passes, object) = ("LLVM's passes run", "LLVM writes the object");
        ensure(!self.succeed("cc -v -c twice.c")?.contains("mirl: "), "plain C needs no LLVM")?;
        for flags in ["-O0", "-O2 -flto"] {
            let line = format!("c++ -v {flags} -std=c++20 -fno-exceptions coroutine.cpp");
            let messages = self.prints_saying(&line, "1 2 3 ")?;
            says(&messages, passes)?;
            ensure(!messages.contains(object), "mirl compiles a lowered coroutine")?;
        }
        says(&self.succeed("cc -v -c assembly.c")?, object)?;
        let warnings = self.succeed("cc -Wall -c assembly.c")?.matches("unused variable").count();
        ensure(warnings == 1, "a warning comes once")?;
        self.prints("cc main.c assembly.o", "42")?;
        says(&self.succeed("cc -v --target=wasm32-unknown-linux -c twice.c")?, object)?;
        self.succeed("cc -S twice.c")?;
        says(&self.prints_saying("cc -v main.c twice.s", "42")?, object)?;
        says(&self.succeed("cc -v --coverage -c twice.c")?, passes)?;
        says(&String::from_utf8_lossy(&self.read("twice.o")?), "llvm_gcda_start_file")?;
        self.succeed(
            "cc -fsanitize=undefined -fsanitize-trap=all -DFACTOR=0x40000000 main.c twice.c",
        )?;
        says(&self.messages("run a.out", 1)?, "unreachable")?;
        self.succeed("c++ -fwasm-exceptions -fstack-usage -c catch.cpp")?;
        says(&wasmprinter::print_bytes(self.read("catch.o")?)?, "try_table")
    }

    fn crosses_exceptions(&self) -> Result {
        let mut cc = self.mirl("cc -O2 -w -fwasm-exceptions -mllvm -wasm-enable-sjlj");
        tool::output(cc.args(tool::files(&self.0.root, "tests/c/exceptions/*.c*")?))?;
        self.succeed("run a.out").map(drop)
    }

    fn makes_components(&self) -> Result {
        let make = |flags: &str, source: &Path| -> Result {
            tool::output(self.mirl(&format!("cc --target=wasm32-wasip2 {flags}")).arg(source))?;
            ensure(wasmparser::Parser::is_component(&self.read("a.out")?), "it is a component")
        };
        for flags in ["-O0", "-O2 -flto"] {
            make(flags, &self.0.root.join("tests/c/driver/component.c"))?;
            let printed = tool::output(&mut self.mirl("run a.out --dir . --env NAME=two -- one"))?;
            says(&printed, "one two #ifndef")?;
        }
        says(&tool::output_with_code(&mut self.mirl("run a.out -- one"), 1)?, "one (null) none")?;
        make("-mexec-model=reactor", "twice.c".as_ref())?;
        says(&self.messages("run a.out", 1)?, "no command")
    }

    fn mirl(&self, line: &str) -> Command {
        let mut mirl = Command::new(&self.0.mirl);
        mirl.args(line.split_whitespace()).current_dir(&self.0.scratch);
        mirl
    }

    /// The messages of a call that must end with `code`.
    fn messages(&self, line: &str, code: i32) -> Result<String> {
        let output = self.mirl(line).output()?;
        let messages = String::from_utf8(output.stderr)?;
        if output.status.code() != Some(code) {
            return Err(format!("`mirl {line}` ended with {}\n{messages}", output.status).into());
        }
        Ok(messages)
    }

    fn succeed(&self, line: &str) -> Result<String> {
        self.messages(line, 0)
    }

    /// Checks that `line` quietly builds a program that prints `expected`.
    fn prints(&self, line: &str, expected: &str) -> Result {
        let messages = self.prints_saying(line, expected)?;
        ensure(messages.is_empty(), &format!("`mirl {line}` does not say:\n{messages}"))
    }

    fn prints_saying(&self, line: &str, expected: &str) -> Result<String> {
        let messages = self.succeed(line)?;
        let printed = tool::output(&mut self.mirl("run a.out"))?;
        ensure(printed == expected, &format!("`mirl {line}` gives {expected}, not {printed}"))?;
        Ok(messages)
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        Ok(fs::read(self.0.scratch.join(name))?)
    }
}

fn ensure(holds: bool, claim: &str) -> Result {
    if holds { Ok(()) } else { Err(format!("this does not hold: {claim}").into()) }
}

fn says(text: &str, part: &str) -> Result {
    ensure(text.contains(part), &format!("`{part}` is in:\n{text}"))
}
