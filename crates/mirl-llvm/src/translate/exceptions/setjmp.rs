//! Lowers `setjmp`, in the convention of wasi-libc and LLVM.
//!
//! Each call of `setjmp` in a function has a *label*. `__wasm_setjmp` writes that into the `jmp_buf`, with an address that
//! stands for this invocation of the function. `longjmp` throws `__c_longjmp`, with the address of the buffer's address
//! and of its value. Each call that can follow a `setjmp` has a handler for that tag. The handler asks `__wasm_setjmp_test`
//! for the label, and goes on after that `setjmp`, or else throws again.
//!
//! That handler comes before those of C++, since a `longjmp` runs no destructor. Cost: linear, and a repair of SSA form.

use mirl_ir::internal::{Body, Inst, Origin};
use mirl_ir::{Block, Catch, Flags, Opcode, SlotRole, StackSlot, Symbol, Type, Value};

use super::split::Splitter;
use super::ssa;
use crate::error::{Error, Result};
use crate::index::Setjmp;

/// Where a `setjmp` returns to.
struct Return {
    block: Block,
    /// The top of the stack at the call, if the function moves that.
    stack: Option<Value>,
}

struct Lowering<'a> {
    runtime: &'a Setjmp,
    /// An address in the frame.
    invocation: Value,
    /// The block that takes every `longjmp`, and the argument of a handler that leads there.
    dispatch: Block,
    payload: Value,
    moves_stack: bool,
    /// By label, from 1 on.
    returns: Vec<Return>,
}

/// `pointer_int` is the integer that is as wide as a pointer.
pub(super) fn lower(body: &mut Body, runtime: &Setjmp, pointer_int: Type) -> Result<()> {
    let first_call = |block| {
        let mut insts = body.insts(block).iter().copied();
        Some((block, insts.find(|&inst| calls_one_of(body, inst, &runtime.imports))?))
    };
    let calls: Vec<(Block, Value)> = body.blocks().filter_map(first_call).collect();
    let Some(origin) = calls.first().map(|&(_, call)| body.origin(call)) else { return Ok(()) };
    let follows_setjmp = blocks_after(body, calls.iter().map(|&(block, _)| block));

    body.cursor = origin;
    let slot = StackSlot::new(Type::I32, 1, None, SlotRole::Plain);
    let slot = body.slots.push(slot);
    let mut lowering = Lowering {
        runtime,
        invocation: body.slot_address(slot, 0),
        dispatch: body.add_block(),
        payload: body.payload(0, Type::PTR),
        moves_stack: body.values().any(|value| body.opcode(value) == Opcode::StackAlloc),
        returns: Vec::new(),
    };
    for (block, follows_setjmp) in body.blocks().zip(follows_setjmp) {
        lowering.rewrite(body, block, follows_setjmp)?;
    }
    lowering.write_dispatch(body, origin, pointer_int);
    ssa::repair(body, &[]);
    Ok(())
}

fn calls_one_of(body: &Body, inst: Value, functions: &[Symbol]) -> bool {
    body.inst(inst).direct_callee().is_some_and(|callee| functions.contains(&callee))
}

/// For each block, whether it can be entered after one of `starts`.
fn blocks_after(body: &Body, starts: impl Iterator<Item = Block>) -> Vec<bool> {
    let (mut is_after, mut pending) = (vec![false; body.block_count()], Vec::from_iter(starts));
    while let Some(block) = pending.pop() {
        for to in body.edges(block).map(|edge| body.destination(edge)) {
            if !std::mem::replace(&mut is_after[to.as_bits() as usize], true) {
                pending.push(to);
            }
        }
    }
    is_after
}

impl Lowering<'_> {
    fn rewrite(&mut self, body: &mut Body, block: Block, mut follows_setjmp: bool) -> Result<()> {
        let (mut splitter, insts) = Splitter::new(body, block);
        for inst in insts {
            let (body, opcode) = (&*splitter.body, splitter.body.opcode(inst));
            if matches!(opcode, Opcode::LifetimeStart | Opcode::LifetimeEnd) {
                // A `longjmp` may lead back into a scope that has ended, and past the start of its slots.
            } else if calls_one_of(body, inst, &self.runtime.imports) {
                self.save(&mut splitter, inst)?;
                follows_setjmp = true;
            } else if !follows_setjmp || !self.may_jump(body, inst) {
                splitter.place(inst);
            } else if opcode.terminator_kind().is_some() {
                splitter.place(inst);
                self.add_first_handler(splitter.body, splitter.block);
            } else {
                let ended = splitter.invoke(inst);
                self.add_first_handler(splitter.body, ended);
            }
        }
        splitter.finish();
        Ok(())
    }

    /// Whether a `longjmp` may come out of `value`, into this frame.
    fn may_jump(&self, body: &Body, value: Value) -> bool {
        let inst = body.inst(value);
        if !inst.is_call() {
            return inst.opcode == Opcode::Throw && inst.symbol() == self.runtime.tag;
        }
        !inst.flags.contains(Flags::MUST_TAIL)
            && !calls_one_of(body, value, &self.runtime.never_jump)
    }

    /// Ends the piece with what `call` of `setjmp` does at first. The value `call` becomes the parameter of the next one.
    fn save(&mut self, splitter: &mut Splitter<'_>, call: Value) -> Result<()> {
        let body = &mut *splitter.body;
        let (&[buffer], Type::I32) = (body.operands(call), body.ty(call)) else {
            let at = body.text_origin(body.origin(call)).offset().unwrap_or(0);
            return Err(Error::unsupported(at, "a `setjmp` of another type than C's"));
        };
        body.cursor = body.origin(call);
        let [label, zero] =
            [self.returns.len() + 1, 0].map(|it| body.constant(Type::I32, it as u64));
        let save = body.list(Opcode::Call, [buffer, label, self.invocation]);
        splitter.append(save.with_symbol(self.runtime.save), Type::VOID);
        let stack =
            self.moves_stack.then(|| splitter.append(Inst::new(Opcode::StackSave, &[]), Type::PTR));
        splitter.append(Inst::new(Opcode::Br, &[]), Type::VOID);
        let (ended, block) = (splitter.cut(), splitter.block);
        splitter.body.add_edge(ended, block, &[zero]);
        splitter.body.attach_param(block, call);
        self.returns.push(Return { block, stack });
        Ok(())
    }

    fn add_first_handler(&self, body: &mut Body, block: Block) {
        let edges = body.edges(block);
        let (returning, handlers): (Vec<_>, Vec<_>) =
            edges.partition(|&edge| body.catch(edge).is_none());
        body.clear_edges(block);
        let add_again = |body: &mut Body, old| {
            let args = body.args(old).to_vec();
            let new = body.add_edge(block, body.destination(old), &args);
            body.catch(old).into_iter().for_each(|catch| body.set_catch(new, catch));
        };
        returning.into_iter().for_each(|edge| add_again(body, edge));
        body.add_handler(block, Catch::Tag(self.runtime.tag), self.dispatch, &[self.payload]);
        handlers.into_iter().for_each(|edge| add_again(body, edge));
    }

    fn write_dispatch(&self, body: &mut Body, origin: Origin, pointer_int: Type) {
        body.cursor = origin;
        let (dispatch, foreign) = (self.dispatch, body.add_block());
        let thrown = body.add_param(dispatch, Type::PTR);
        let throw = body.list(Opcode::Throw, [thrown]);
        body.append(foreign, throw.with_symbol(self.runtime.tag), Type::VOID);

        let buffer = body.append(dispatch, Inst::new(Opcode::Load, &[thrown]), Type::PTR);
        let test = body.list(Opcode::Call, [buffer, self.invocation]);
        let label = body.append(dispatch, test.with_symbol(self.runtime.test), Type::I32);
        let offset = body.constant(pointer_int, (pointer_int.bits() / 8).into());
        let field = Inst::new(Opcode::PtrAdd, &[thrown, offset]).with_flags(Flags::NOWRAP);
        let field = body.append(dispatch, field, Type::PTR);
        let value = body.append(dispatch, Inst::new(Opcode::Load, &[field]), Type::I32);

        let labels = 1..=self.returns.len() as u64;
        let cases: Vec<Value> = labels.map(|label| body.constant(Type::I32, label)).collect();
        let switch = body.list(Opcode::Switch, [label].into_iter().chain(cases));
        body.append(dispatch, switch, Type::VOID);
        let entries: Vec<Block> = self.returns.iter().map(|it| it.entry(body)).collect();
        body.add_edge(dispatch, foreign, &[]);
        entries.into_iter().for_each(|entry| _ = body.add_edge(dispatch, entry, &[value]));
    }
}

impl Return {
    /// The block that takes the value of a `longjmp`. It frees what has been allocated since the `setjmp`.
    fn entry(&self, body: &mut Body) -> Block {
        let Some(stack) = self.stack else { return self.block };
        let entry = body.add_block();
        let value = body.add_param(entry, Type::I32);
        body.append(entry, Inst::new(Opcode::StackRestore, &[stack]), Type::VOID);
        body.append(entry, Inst::new(Opcode::Br, &[]), Type::VOID);
        body.add_edge(entry, self.block, &[value]);
        entry
    }
}
