//! mirl and LLVM read each other's YAML of the C library's objects, and make the same bytes of it.

use std::fs;
use std::path::Path;
use std::process::Command;

use mirl_object::Archive;

use crate::context::TestContext;
use crate::tool::LIBRARY_FOLDER;
use crate::{Result, tool};

/// Checks every `step`th member.
pub(super) fn check(cx: &TestContext, step: usize) -> Result {
    let bytes = fs::read(tool::installed(Path::new(LIBRARY_FOLDER).join("libc.a"), "wasi-libc")?)?;
    let archive = Archive::from_bytes(&bytes)?.ok_or("libc.a is no archive")?;
    let members = archive.objects()?.into_iter().step_by(step);
    let count = members.len();
    let convert = |mut command: Command, input: &[u8]| -> Result<Vec<u8>> {
        let [from, to] = ["from", "to"].map(|name| cx.scratch.join(name));
        fs::write(&from, input)?;
        tool::output(command.arg(from).arg("-o").arg(&to))?;
        Ok(fs::read(to)?)
    };
    for member in members {
        let their_text = convert(Command::new("obj2yaml-22"), member.bytes())?;
        let expected = convert(Command::new("yaml2obj-22"), &their_text)?;
        if convert(cx.mirl("yaml2obj"), &their_text)? != expected {
            return Err(format!("{}: mirl makes other bytes of LLVM's text", member.name()).into());
        }
        let our_text = convert(cx.mirl("obj2yaml"), member.bytes())?;
        if convert(Command::new("yaml2obj-22"), &our_text)? != expected {
            return Err(format!("{}: LLVM makes other bytes of mirl's text", member.name()).into());
        }
    }
    println!("{count} objects give the same bytes in both directions");
    Ok(())
}
