//! Decides which custom sections outlive a change of the code.

use std::collections::BTreeSet;
use std::fmt;

use mirl_ir::Module;

use crate::lines::Lines;
use crate::sections::Sections;

/// Something in the custom sections of a module that its IR does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dropped {
    /// This section points into the code, as branch hints and a source map do.
    Section(String),
    /// These sections of DWARF, which was not [asked for](crate::ReadOptions::debug).
    Dwarf(Vec<String>),
    /// All that these sections of DWARF hold besides line tables.
    DwarfBesidesLines(Vec<String>),
    /// These subsections of the name section, such as that of labels.
    Names(&'static str),
    /// A section that cannot be read.
    #[non_exhaustive]
    Malformed {
        /// Its name.
        section: &'static str,
        /// What is wrong with it.
        cause: String,
    },
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Section(name) => {
                write!(f, "the section `{name}` points into the old code, and is dropped")
            }
            Self::Dwarf(names) => {
                write!(
                    f,
                    "DWARF points into the old code, and is dropped: `{}`",
                    names.join("`, `")
                )
            }
            Self::DwarfBesidesLines(names) => write!(
                f,
                "DWARF keeps its line tables, and all else is dropped from `{}`",
                names.join("`, `")
            ),
            Self::Names(what) => write!(f, "the section `name` loses {what}"),
            Self::Malformed { section, cause } => {
                write!(f, "the section `{section}` is damaged, and is dropped: {cause}")
            }
        }
    }
}

fn points_into_code(name: &str) -> bool {
    matches!(name, "sourceMappingURL" | "external_debug_info")
        || name.starts_with("metadata.code.")
        || name.starts_with("reloc.")
}

/// Gives `module` the sections that stay as they are, and notes the others. `lines` is what came of reading DWARF.
pub(crate) fn carry_over(
    module: &mut Module,
    sections: &Sections<'_>,
    lines: Option<&gimli::Result<Lines>>,
    dropped: &mut Vec<Dropped>,
) {
    let (mut dwarf, mut stale) = (BTreeSet::new(), BTreeSet::new());
    for section in &sections.custom {
        match section.name() {
            "name" => {}
            name if name.starts_with(".debug_") => _ = dwarf.insert(name.to_owned()),
            name if points_into_code(name) => _ = stale.insert(name.to_owned()),
            name => module.add_custom_section(name, section.data().to_vec()),
        }
    }
    dropped.extend(stale.into_iter().map(Dropped::Section));
    let dwarf = Vec::from_iter(dwarf);
    match lines {
        _ if dwarf.is_empty() => {}
        None => dropped.push(Dropped::Dwarf(dwarf)),
        Some(Ok(_)) => dropped.push(Dropped::DwarfBesidesLines(dwarf)),
        Some(Err(error)) => dropped.extend([
            Dropped::Malformed { section: ".debug_line", cause: error.to_string() },
            Dropped::Dwarf(dwarf),
        ]),
    }
}
