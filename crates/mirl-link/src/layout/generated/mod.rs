//! Writes the bodies of the linker's own functions.
//!
//! Invariant: only those for a shared or an imported memory use an instruction beyond wasm 1.0.

mod dynamic;

use wasm_encoder::{BlockType, InstructionSink, MemArg, MemArgTarget};

use super::image::{Image, Run};
use super::relocate::Relocator;
use crate::program::{CALL_CTORS, Epilogue, FunctionId, Generated, Guard, MEMORY_BASE, TLS_BASE};

const NO_LOCALS: u8 = 0;
const MEMORY: u32 = 0;
const FLAG_ACCESS: MemArg =
    MemArg { offset: 0, align: 2, target: MemArgTarget::Memory(MEMORY), ordering: None };

/// The states of a shared memory, as its flag holds them.
const EMPTY: i32 = 0;
const FILLING: i32 = 1;
const FILLED: i32 = 2;
const CONSTRUCTED: i32 = 3;

pub(super) struct Generator<'l> {
    relocator: Relocator<'l>,
    image: &'l Image,
    code: InstructionSink<'l>,
}

impl<'l> Generator<'l> {
    pub(super) fn write(
        relocator: Relocator<'l>,
        image: &'l Image,
        function: Generated,
        body: &'l mut Vec<u8>,
    ) {
        body.push(NO_LOCALS);
        let mut generator = Self { relocator, image, code: InstructionSink::new(body) };
        match function {
            Generated::NullStub | Generated::MismatchStub(_) => _ = generator.code.unreachable(),
            Generated::CallCtors => generator.call_ctors(),
            Generated::CallCtorsOnce(guard) => generator.call_ctors_once(guard),
            Generated::Wrapper { before, export, after } => {
                generator.wrapper(before, export, after)
            }
            Generated::ApplyDataRelocs => generator.apply_data_relocs(),
            Generated::ApplyGlobalRelocs { then } => {
                generator.apply_global_relocs();
                generator.call_if(then);
            }
            Generated::Start { first } => {
                generator.call_if(first);
                relocator.program.start_functions.iter().for_each(|&it| generator.call(it));
            }
            Generated::InitTls => generator.init_tls(),
            Generated::InitMemory { then_ctors } if relocator.program.shared_memory => {
                generator.init_shared_memory(then_ctors)
            }
            Generated::InitMemory { then_ctors } => {
                generator.clear_gaps();
                generator.call_if(then_ctors.then_some(CALL_CTORS));
            }
        }
        generator.code.end();
    }

    fn call_ctors(&mut self) {
        let program = self.relocator.program;
        for &constructor in &program.constructors {
            self.call(constructor);
            for _ in program.signature(program.functions[constructor].ty).results() {
                self.code.drop();
            }
        }
    }

    /// The guard is set first, as a constructor may call the host, and the host an export.
    fn call_ctors_once(&mut self, guard: Guard) {
        match guard {
            Guard::Global(global) => {
                let index = self.relocator.indices.globals.index(global);
                self.code.global_get(index).br_if(0).i32_const(1).global_set(index);
            }
            Guard::MemoryFlag => {
                self.pointer(self.relocator.memory.init_flag).i32_const(CONSTRUCTED);
                self.code.i32_atomic_rmw_xchg(FLAG_ACCESS).i32_const(CONSTRUCTED).i32_eq().br_if(0);
            }
        }
        self.call(CALL_CTORS);
    }

    fn wrapper(&mut self, before: Option<FunctionId>, export: FunctionId, after: Option<Epilogue>) {
        let program = self.relocator.program;
        self.call_if(before);
        for parameter in 0..program.signature(program.functions[export].ty).params().len() {
            self.code.local_get(parameter as u32);
        }
        self.call(export);
        match after {
            Some(Epilogue::Destructors(dtors)) => self.call(dtors),
            Some(Epilogue::Flush(flush)) => {
                self.pointer(0);
                self.call(flush);
                self.code.drop();
            }
            None => {}
        }
    }

    /// Makes the block at parameter 0, whatever it held, this thread's thread-locals.
    fn init_tls(&mut self) {
        let Relocator { indices, memory, .. } = self.relocator;
        self.code.local_get(0).global_set(indices.globals.index(TLS_BASE));
        self.code.local_get(0).i32_const(0);
        self.pointer(memory.tls_size).memory_fill(MEMORY);
        for (index, run) in (0..).zip(&self.image.runs[..self.image.thread_local_runs]) {
            self.in_tls_block(run.address);
            self.copy(index, run);
        }
        self.apply_tls_relocs();
    }

    /// Pushes the address that a thread-local has in the block at parameter 0, given that in the main thread's.
    fn in_tls_block(&mut self, address: u64) {
        self.code.local_get(0);
        self.add(address - self.relocator.memory.tls_base);
    }

    /// The first instance to get here fills the memory, and any other waits until it is filled.
    ///
    /// Emscripten reads this function to learn where passive segments go, and knows neither `if` nor a comparison.
    fn init_shared_memory(&mut self, then_ctors: bool) {
        let flag = self.relocator.memory.init_flag;
        let [fill, wait, done] = [0, 1, 2];
        self.code.block(BlockType::Empty).block(BlockType::Empty).block(BlockType::Empty);
        self.address(flag).i32_const(EMPTY).i32_const(FILLING).i32_atomic_rmw_cmpxchg(FLAG_ACCESS);
        // A browser's main thread may not wait at all, so it must not try once the memory is filled.
        self.code.br_table([fill, wait], done).end();
        self.fill_memory();
        // Only now, because a constructor may start a thread and wait for it.
        self.call_if(then_ctors.then_some(CALL_CTORS));
        self.code.br(done - 1).end();
        self.address(flag).i32_const(FILLING).i64_const(-1).memory_atomic_wait32(FLAG_ACCESS);
        self.code.drop().end();
        for index in self.image.thread_local_runs..self.image.runs.len() {
            self.code.data_drop(index as u32);
        }
    }

    fn clear_gaps(&mut self) {
        for gap in &self.image.gaps {
            self.pointer(gap.start).i32_const(0);
            self.pointer(gap.end - gap.start).memory_fill(MEMORY);
        }
    }

    fn fill_memory(&mut self) {
        self.clear_gaps();
        // As with `wasm-ld`, the other instances start with null, which tells their runtime to allocate a block.
        if self.relocator.program.is_pic() {
            self.set_tls_base();
        }
        for (index, run) in (0..).zip(&self.image.runs) {
            self.address(run.address);
            self.copy(index, run);
        }
        let flag = self.relocator.memory.init_flag;
        self.address(flag).i32_const(FILLED).i32_atomic_store(FLAG_ACCESS);
        self.address(flag).i32_const(-1).memory_atomic_notify(FLAG_ACCESS).drop();
    }

    /// Copies a whole run to the address on the operand stack.
    fn copy(&mut self, index: u32, run: &Run) {
        self.code.i32_const(0).i32_const(run.bytes.len() as i32).memory_init(MEMORY, index);
    }

    fn call(&mut self, function: FunctionId) {
        self.code.call(self.relocator.indices.functions.index(function));
    }

    fn call_if(&mut self, function: Option<FunctionId>) {
        function.into_iter().for_each(|function| self.call(function));
    }

    /// Pushes the address that a place in the module's data has at run time.
    fn address(&mut self, address: u64) -> &mut InstructionSink<'l> {
        if !self.relocator.program.is_pic() {
            return self.pointer(address);
        }
        self.code.global_get(self.relocator.indices.globals.index(MEMORY_BASE));
        self.add(address)
    }

    /// Adds a constant to the pointer on the operand stack.
    fn add(&mut self, value: u64) -> &mut InstructionSink<'l> {
        self.pointer(value);
        if self.relocator.program.memory64 { self.code.i64_add() } else { self.code.i32_add() }
    }

    fn pointer(&mut self, value: u64) -> &mut InstructionSink<'l> {
        if self.relocator.program.memory64 {
            self.code.i64_const(value as i64)
        } else {
            self.code.i32_const(value as i32)
        }
    }
}
