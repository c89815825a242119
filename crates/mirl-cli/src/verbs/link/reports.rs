//! What a link tells of itself: the inputs that it took and why, and where their parts went.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::PathBuf;

use mirl_link::{Item, Linker, Options, Placement};
use mirl_object::SymbolFlags;

use crate::{demangle, terminal};

/// The reports that the flags ask for.
#[derive(Debug, Default)]
pub(super) struct Reports {
    pub(super) map: Option<PathBuf>,
    pub(super) why_extract: Option<PathBuf>,
    pub(super) lists_objects: bool,
    pub(super) lists_dropped: bool,
    pub(super) traced_symbols: Vec<String>,
}

impl Reports {
    /// The lines of `--trace` and `--trace-symbol`.
    pub(super) fn trace(&self, linker: &Linker<'_>) -> String {
        let mut text = String::new();
        for (name, object) in linker.objects() {
            let name = terminal::escape_name(name);
            if self.lists_objects {
                _ = writeln!(text, "{name}");
            }
            for traced in &self.traced_symbols {
                let symbols = object.symbols().iter().filter(|symbol| symbol.name() == traced);
                for symbol in symbols.filter(|symbol| !symbol.flags().contains(SymbolFlags::LOCAL))
                {
                    let relation =
                        if symbol.kind().is_defined() { "definition of" } else { "reference to" };
                    _ = writeln!(text, "{name}: {relation} {}", terminal::escape_name(traced));
                }
            }
        }
        text
    }
}

/// The table of `--why-extract`, with the columns of `wasm-ld`'s.
pub(super) fn extractions(linker: &Linker<'_>, options: &Options) -> String {
    let mut text = "reference\textracted\tsymbol\n".to_owned();
    for extraction in linker.extractions() {
        let [user, member] =
            [extraction.user.unwrap_or("<internal>"), extraction.member].map(terminal::escape_name);
        _ = writeln!(text, "{user}\t{member}\t{}", shown(extraction.symbol, options));
    }
    text
}

/// The functions by their offset in the file, and then the segments by their address.
pub(super) fn map(placement: &Placement<'_>, options: &Options) -> String {
    let mut items =
        Vec::from_iter(placement.items().filter_map(|item| Some((item.place.clone()?, item))));
    items.sort_by_key(|(place, item)| (!item.is_function, place.start));
    let mut text = format!("{:>8} {:>8} {:>8} In\n", "Addr", "Off", "Size");
    for (place, item) in items {
        let start = format!("{:x}", place.start);
        let (address, offset) = if item.is_function { ("-", &*start) } else { (&*start, "-") };
        _ = writeln!(
            text,
            "{address:>8} {offset:>8} {:8x} {}",
            place.end - place.start,
            label(&item, options)
        );
    }
    text
}

/// The lines of `--print-gc-sections`.
pub(super) fn dropped(placement: &Placement<'_>, options: &Options) -> String {
    let items = placement.items().filter(|item| item.place.is_none());
    items.map(|item| format!("removing unused section {}\n", label(&item, options))).collect()
}

fn label(item: &Item<'_>, options: &Options) -> String {
    format!("{}:({})", terminal::escape_name(item.object), shown(item.name, options))
}

fn shown(name: &str, options: &Options) -> String {
    let name = if options.demangler.is_some() { demangle::readable(name) } else { Cow::from(name) };
    terminal::escape_name(&name)
}
