//! Copies instructions within their own body.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use mirl_ir::internal::{Base, Binding, Body, BodyDebugInfo, Inst};
use mirl_ir::{Block, Opcode, Type, Value};
use smallvec::SmallVec;

use crate::loops::is_invariant;
use crate::work::is_movable;

/// No pass looks at a block's bindings before it copies the block. Past so many, a function's variables are given up.
const MAX_COPIED_BINDINGS: usize = 1 << 20;

/// What each value of a block is in the copy in hand. Other values stay themselves.
#[derive(Debug, Default)]
pub(crate) struct Renaming {
    copies: SecondaryMap<Value, PackedOption<Value>>,
    copied_bindings: usize,
}

impl Renaming {
    #[inline]
    pub(crate) fn get(&self, value: Value) -> Value {
        self.copies[value].expand().unwrap_or(value)
    }

    pub(crate) fn set(&mut self, value: Value, copy: Value) {
        self.copies[value] = copy.into();
    }

    pub(crate) fn all(&self, values: &[Value]) -> SmallVec<[Value; 8]> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    pub(crate) fn forget(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            self.copies[value] = None.into();
        }
    }

    /// Appends to `to` a copy of `from` without its terminator.
    pub(crate) fn copy_work(&mut self, body: &mut Body, from: Block, to: Block) {
        self.copied_bindings += body.bindings(from).len();
        if let Some(info) =
            body.debug_info.as_mut().filter(|_| self.copied_bindings > MAX_COPIED_BINDINGS)
        {
            info.bindings.clear();
            info.stack_locations.clear();
        }
        let bindings = body.bindings(from).to_vec();
        let mut later = &bindings[..];
        for position in 0..body.insts(from).len() - 1 {
            let inst = body.insts(from)[position];
            self.bind(body, to, BodyDebugInfo::take_due(&mut later, body.origin(inst)));
            self.copy(body, inst, to);
        }
        self.bind(body, to, later);
    }

    /// Appends to `to` the pure instructions of a loop of one block that need only values with a copy, or from outside.
    pub(crate) fn copy_pure_work(&mut self, body: &mut Body, from: Block, to: Block) {
        for inst in body.insts(from).to_vec() {
            let is_at_hand = |&it: &Value| self.get(it) != it || is_invariant(body, from, it);
            if is_movable(body, inst) && body.operands(inst).iter().all(is_at_hand) {
                self.copy(body, inst, to);
            }
        }
    }

    /// Appends a copy of one instruction, without its edges.
    pub(crate) fn copy(&mut self, body: &mut Body, value: Value, to: Block) {
        let (operands, results) = (self.all(body.operands(value)), body.results(value));
        let inst = body.with_operands(*body.inst(value), &operands);
        follow(body, value);
        let copy = body.append(to, inst, body.ty(value));
        self.set(value, copy);
        for result in results.skip(1) {
            self.set(result, body.add_result(copy, body.ty(result)));
        }
    }

    fn bind(&self, body: &mut Body, block: Block, bindings: &[Binding]) {
        for &Binding { part, location, .. } in bindings {
            let location = location.and_then(|location| match location.base {
                Base::Value(value) => location.based_on(body, self.get(value)),
                _ => Some(location),
            });
            body.debug_info.iter_mut().for_each(|info| info.bind(block, part, location));
        }
    }
}

/// Ends `block` with a jump that stands for `terminator`, or for nothing in the source. Its edge follows.
pub(crate) fn append_jump(body: &mut Body, block: Block, terminator: Option<Value>) {
    body.cursor = Default::default();
    terminator.into_iter().for_each(|terminator| follow(body, terminator));
    body.append(block, Inst::new(Opcode::Br, &[]), Type::VOID);
}

/// Sets the cursor to where `value` was written, with a new site if the body has sites.
pub(crate) fn follow(body: &mut Body, value: Value) {
    let origin = body.origin(value);
    let site = body.debug_info.as_mut().and_then(|info| Some(info.add_site(*info.site(origin)?)));
    body.cursor = site.unwrap_or(origin);
}
