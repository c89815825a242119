//! Writes the code that fills in the addresses which are known only at run time: those that depend on where
//! modules are loaded, and those of a new thread's thread-locals.

use mirl_object::Reloc;
use wasm_encoder::{MemArg, MemArgTarget};

use super::{Generator, MEMORY};
use crate::layout::Relocator;
use crate::program::{Address, GlobalId, MEMORY_BASE, ObjectFile, SegmentDef, SegmentId, TLS_BASE};

impl Generator<'_> {
    /// Sets the globals that hold addresses within the module. Thread-locals are the main thread's until `__wasm_init_tls`.
    pub(super) fn apply_global_relocs(&mut self) {
        let Relocator { program, indices, .. } = self.relocator;
        if !program.shared_memory && indices.globals.order.contains(&TLS_BASE) {
            self.set_tls_base();
        }
        for (target, index) in indices.got_entries() {
            if let Some(base) = program.base_of(target) {
                self.global_plus(base, self.relocator.address(target));
                self.code.global_set(index);
            }
        }
    }

    /// Makes the main thread's thread-locals this instance's.
    pub(super) fn set_tls_base(&mut self) {
        let Relocator { indices, memory, .. } = self.relocator;
        self.address(memory.tls_base).global_set(indices.globals.index(TLS_BASE));
    }

    pub(super) fn apply_data_relocs(&mut self) {
        let Relocator { program, indices, memory } = self.relocator;
        for &segment in memory.thread_local.iter().chain(&memory.ordinary) {
            self.relocate(segment, 0, |generator| match program.is_pic() {
                true => _ = generator.code.global_get(indices.globals.index(MEMORY_BASE)),
                false => _ = generator.pointer(0),
            });
        }
    }

    /// Fills in the addresses in the block of thread-locals at parameter 0, and the globals that point into it.
    pub(super) fn apply_tls_relocs(&mut self) {
        let Relocator { program, indices, memory } = self.relocator;
        for &segment in &memory.thread_local {
            self.relocate(segment, memory.tls_base, |generator| _ = generator.code.local_get(0));
        }
        for (target, index) in indices.got_entries() {
            if program.is_per_thread(target) {
                self.in_tls_block(self.relocator.address(target));
                self.code.global_set(index);
            }
        }
    }

    /// Stores the values that wait for the loader in one segment. `push_origin` pushes what the address `origin`
    /// of the layout is at run time.
    fn relocate(&mut self, id: SegmentId, origin: u64, push_origin: impl Fn(&mut Self)) {
        let Relocator { program, memory, .. } = self.relocator;
        let SegmentDef { file, segment, .. } = program.segments[id];
        let file = &program.objects[file];
        for reloc in
            segment.relocs().iter().filter(|reloc| program.is_relocated_at_load(file, reloc))
        {
            push_origin(self);
            self.loaded_value(file, reloc);
            let offset = memory.value(Address::InSegment(id, reloc.offset().into())) - origin;
            let site =
                MemArg { offset, align: 0, target: MemArgTarget::Memory(MEMORY), ordering: None };
            match (program.memory64, reloc.kind().encoding().is_wide()) {
                (false, false) => self.code.i32_store(site),
                (false, true) => self.code.i64_extend_i32_u().i64_store(site),
                (true, false) => self.code.i64_store32(site),
                (true, true) => self.code.i64_store(site),
            };
        }
    }

    fn loaded_value(&mut self, file: &ObjectFile<'_>, reloc: &Reloc) {
        let binding = file.binding(reloc);
        if let Some(got) = binding.got.expand() {
            return self.global_plus(got, reloc.addend() as u64);
        }
        let base =
            self.relocator.program.base_of(binding.target).expect("the value waits for the loader");
        self.global_plus(base, self.relocator.value(file, reloc));
    }

    fn global_plus(&mut self, global: GlobalId, value: u64) {
        self.code.global_get(self.relocator.indices.globals.index(global));
        if value != 0 {
            self.add(value);
        }
    }
}
