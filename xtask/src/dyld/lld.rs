//! Has lld link the same objects at the same addresses, and compares each section's bytes.

use std::fs;
use std::path::Path;

use mirl_dyld::{Image, Section};
use object::{Object, ObjectSection};

use crate::tool::command;
use crate::{Result, tool};

/// lld merges these into sections of its own making.
const REWRITTEN: [&str; 3] = [".ARM.exidx", ".MIPS.abiflags", ".reginfo"];

/// The image's objects are `main.o` and `library.o`, in `folder`.
pub(super) fn compare(folder: &Path, image: &Image<'_>) -> Result {
    let is_kept = |name: &str| !REWRITTEN.iter().any(|prefix| name.starts_with(prefix));
    let mut sections: Vec<_> =
        image.sections().filter(|it| it.size() > 0 && is_kept(it.name())).collect();
    sections.sort_by_key(|section| section.address());
    fs::write(folder.join("layout.lds"), script(&sections))?;
    let line =
        "ld.lld-22 -O0 --no-relax -z norelro -e main -T layout.lds main.o library.o -o by-lld";
    tool::output(command(line).current_dir(folder))?;

    let file = fs::read(folder.join("by-lld"))?;
    let file = object::File::parse(&*file)?;
    for (index, section) in sections.iter().enumerate() {
        let theirs = file.section_by_name(&format!(".s{index}"));
        let theirs = theirs.map(|it| it.data().map(|bytes| (Some(it.address()), bytes)));
        if theirs.transpose()? != Some((section.address(), image.bytes(section.id()))) {
            let (name, object) = (section.name(), section.object());
            return Err(format!("{name} of {object} differs from .s{index} of lld's").into());
        }
    }
    Ok(())
}

/// Gives each section an output section of its own.
fn script(sections: &[&Section<'_>]) -> String {
    let lines = sections.iter().enumerate().map(|(index, section)| {
        let (address, name) = (section.address().unwrap_or_default(), section.name());
        let object = if matches!(name, "COMMON" | ".got") { "*" } else { section.object() };
        format!("  .s{index} {address:#x} : {{ {object}({name}) }}\n")
    });
    let lines: String = lines.collect();
    let discarded = REWRITTEN.join("* ");
    // For MIPS, lld makes a GOT that nothing uses.
    format!("SECTIONS {{\n{lines}  .got : {{ *(.got) }}\n  /DISCARD/ : {{ *({discarded}) }}\n}}\n")
}
