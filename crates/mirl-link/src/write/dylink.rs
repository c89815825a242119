//! Writes `dylink.0`, the first section of a module that needs a dynamic loader.

use mirl_object::DYLINK_SECTION;
use mirl_object::internal::{DEFAULT_IMPORT_MODULE, GOT_DATA, GOT_FUNCTION};
use rustc_hash::FxHashSet;
use wasm_encoder::Encode;

use super::Writer;
use super::lists::{List, flags, subsection};
use crate::program::Dynamic;

const MEMORY_INFO: u8 = 1;
const NEEDED: u8 = 2;
const EXPORT_INFO: u8 = 3;
const IMPORT_INFO: u8 = 4;
const RUNTIME_PATH: u8 = 5;

impl Writer<'_> {
    pub(super) fn dylink(&mut self) {
        let Some(dynamic) = &self.program.dynamic else { return };
        let mut bytes = Vec::new();
        subsection(&mut bytes, MEMORY_INFO, &self.memory_info());
        List::of(&dynamic.needed, |name, out| name.encode(out)).write(&mut bytes, NEEDED);
        self.thread_local_exports().write(&mut bytes, EXPORT_INFO);
        self.weak_imports(dynamic).write(&mut bytes, IMPORT_INFO);
        List::of(&self.options.runtime_path, |path, out| path.encode(out))
            .write(&mut bytes, RUNTIME_PATH);
        self.add_custom(DYLINK_SECTION, &bytes);
    }

    /// The size and the logarithm of the alignment that the loader must reserve, in the memory and then in the table.
    fn memory_info(&self) -> Vec<u8> {
        let (memory, slots) = (&self.layout.memory, self.layout.indices.elements.order.len());
        let needs = [memory.data_end, memory.alignment.ilog2().into(), slots as u64, 0];
        let mut bytes = Vec::new();
        for number in if self.program.is_pic() { needs } else { [0; 4] } {
            number.encode(&mut bytes);
        }
        bytes
    }

    /// The exports that count from `__tls_base`, and not from `__memory_base`.
    fn thread_local_exports(&self) -> List {
        let exports = self.exports.iter().filter(|&(_, target)| self.program.is_per_thread(target));
        List::of(exports, |(name, _), out| {
            name.encode(out);
            flags::TLS.encode(out);
        })
    }

    /// As with `wasm-ld`, a symbol is listed once and under `env`, even if only its address is imported.
    fn weak_imports(&self, dynamic: &Dynamic<'_>) -> List {
        let functions = self.live_functions().filter_map(|it| Some((it.name, it.import()?)));
        let globals = self.live_globals().filter_map(|it| Some((it.name, it.import()?)));
        let weak = functions.chain(globals).filter(|(name, _)| dynamic.weak_imports.contains(name));
        let places = weak.map(|(_, import)| match import.module {
            GOT_DATA | GOT_FUNCTION => (DEFAULT_IMPORT_MODULE, import.name),
            module => (module, import.name),
        });
        let mut listed = FxHashSet::default();
        List::of(places.filter(|&place| listed.insert(place)), |(module, name), out| {
            module.encode(out);
            name.encode(out);
            (flags::WEAK | flags::UNDEFINED).encode(out);
        })
    }
}
