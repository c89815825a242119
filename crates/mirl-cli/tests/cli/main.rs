//! The `mirl` program, as a user calls it.

mod bitcode;
mod cc;
mod ct;
mod dyld;
mod emit;
#[cfg(feature = "run")]
mod exceptions;
mod inputs;
mod inspect;
mod link;
mod link_flags;
mod opt;
mod outputs;
#[cfg(feature = "run")]
mod run;
mod seeing;
mod spirv;
mod stored;
mod wasm;

use std::fs;
use std::io::{Seek, Write};
use std::process::Command;

const HELLO: &str = include_str!("../../../../examples/hello.mirl");
const DIVIDE: &str = "\
mirl 1

export func @divide(%a: i32, %b: i32) -> (i32, i32) {
entry:
  %quotient = sdiv %a, %b
  %remainder = srem %a, %b
  ret %quotient, %remainder
}
";

/// A temporary folder in which `mirl` runs. It starts with `hello.mirl` and `divide.mirl`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("hello.mirl", HELLO);
        folder.write("divide.mirl", DIVIDE);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Runs `mirl` with the words of `line`.
    fn mirl(&self, line: &str) -> Outcome {
        self.piped("", line.split_whitespace())
    }

    fn piped<'a>(&self, input: &str, args: impl IntoIterator<Item = &'a str>) -> Outcome {
        self.outcome(input, Command::new(env!("CARGO_BIN_EXE_mirl")).args(args))
    }

    /// Runs a script of the shell, in which `mirl` is the program.
    #[cfg(unix)]
    fn shell(&self, script: &str) -> Outcome {
        let script = format!("mirl() {{ \"$0\" \"$@\"; }}; {script}");
        self.outcome("", Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_mirl")]))
    }

    fn outcome(&self, input: &str, command: &mut Command) -> Outcome {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).unwrap();
        command.current_dir(&self.0).stdin(stdin).env_remove("CLICOLOR_FORCE");
        let output = command.output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Outcome { code: output.status.code(), stdout: output.stdout, stderr }
    }
}

struct Outcome {
    code: Option<i32>,
    stdout: Vec<u8>,
    stderr: String,
}

impl Outcome {
    /// The output of a quiet success.
    #[track_caller]
    fn bytes(self) -> Vec<u8> {
        assert_eq!((self.code, self.stderr.as_str()), (Some(0), ""));
        self.stdout
    }

    #[track_caller]
    fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    /// The messages of a call that ends with `code` and has no output.
    #[track_caller]
    fn messages(self, code: i32) -> String {
        assert_eq!((self.code, self.stdout.len()), (Some(code), 0), "{}", self.stderr);
        self.stderr
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
