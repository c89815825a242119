//! The same functions through Cranelift, as fast as that goes: for this machine, with no optimiser and no verifier,
//! each block sealed as soon as it can be, and one set of buffers. Nothing is linked.

use std::hint::black_box;

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Value};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable, Flags};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

pub(crate) struct Cranelift {
    isa: OwnedTargetIsa,
    context: Context,
    builder: FunctionBuilderContext,
}

impl Cranelift {
    pub(crate) fn new() -> Self {
        let mut flags = settings::builder();
        for (name, value) in [("opt_level", "none"), ("enable_verifier", "false")] {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        let machine = cranelift_native::builder().expect("Cranelift supports this machine");
        let isa = machine.finish(Flags::new(flags)).expect("the settings suit this machine");
        Self { isa, context: Context::new(), builder: FunctionBuilderContext::new() }
    }

    /// Builds and compiles the function with this `index`.
    pub(crate) fn compile(&mut self, index: usize, loops: usize) {
        self.context.clear();
        let signature = &mut self.context.func.signature;
        signature.call_conv = self.isa.default_call_conv();
        signature.params.extend([I64, I64].map(AbiParam::new));
        signature.returns.push(AbiParam::new(I32));

        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder);
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        builder.seal_block(entry);
        let params = [0, 1].map(|position| builder.block_params(entry)[position]);
        let seed = builder.ins().iconst(I32, index as i64);
        let hash = (0..loops).fold(seed, |hash, _| add_loop(&mut builder, params, hash));
        builder.ins().return_(&[hash]);
        builder.finalize(self.isa.frontend_config());

        let code = self.context.compile(&*self.isa, &mut ControlPlane::default());
        black_box(code.expect("the function compiles").code_buffer());
    }
}

/// What [`add_loop`](crate::workload::add_loop) makes. The index is as wide as an address, so nothing is extended.
fn add_loop(builder: &mut FunctionBuilder<'_>, [items, count]: [Value; 2], seed: Value) -> Value {
    let [zero, one, four] = [0, 1, 4].map(|number| builder.ins().iconst(I64, number));
    let factor = builder.ins().iconst(I32, 31);
    let [test, body, overwrite, next, exit] = [(); 5].map(|()| builder.create_block());
    let [index, hash] = [I64, I32].map(|ty| builder.declare_var(ty));
    builder.def_var(index, zero);
    builder.def_var(hash, seed);
    builder.ins().jump(test, &[]);

    builder.switch_to_block(test);
    let (position, so_far) = (builder.use_var(index), builder.use_var(hash));
    let goes_on = builder.ins().icmp(IntCC::UnsignedLessThan, position, count);
    builder.ins().brif(goes_on, body, &[], exit, &[]);
    builder.seal_block(body);
    builder.seal_block(exit);

    builder.switch_to_block(body);
    let offset = builder.ins().imul(position, four);
    let address = builder.ins().iadd(items, offset);
    let item = builder.ins().load(I32, MemFlagsData::trusted(), address, 0);
    let scaled = builder.ins().imul(so_far, factor);
    let mixed = builder.ins().bxor(scaled, item);
    builder.def_var(hash, mixed);
    let is_larger = builder.ins().icmp(IntCC::UnsignedGreaterThan, item, mixed);
    builder.ins().brif(is_larger, overwrite, &[], next, &[]);
    builder.seal_block(overwrite);

    builder.switch_to_block(overwrite);
    let difference = builder.ins().isub(item, mixed);
    builder.ins().store(MemFlagsData::trusted(), difference, address, 0);
    builder.ins().jump(next, &[]);
    builder.seal_block(next);

    builder.switch_to_block(next);
    let following = builder.ins().iadd(position, one);
    builder.def_var(index, following);
    builder.ins().jump(test, &[]);
    builder.seal_block(test);

    builder.switch_to_block(exit);
    so_far
}
