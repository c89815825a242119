//! Checks one instruction against its opcode's row: flags, operand types and result type.
//!
//! Invariant: the operands are values of the body, and none is `void` but an entity in its place.

use super::VerifyCause;
use super::flow::Walk;
use crate::body::Inst;
use crate::shape::{Class, Shape, Width};
use crate::{CallInfo, Flags, Item, Opcode, TerminatorKind, Type, Value, text, typing};

impl Class {
    fn words(self) -> &'static str {
        match self {
            Self::Int => "an integer",
            Self::Float => "a float",
            Self::Ptr => "a pointer",
            Self::IntOrPtr => "an integer or a pointer",
            Self::Number => "an integer or a float",
            Self::Scalar => "an integer, a float or a pointer",
        }
    }
}

impl Walk<'_> {
    /// Checks `value`, which `next` follows in its block.
    #[inline]
    pub(super) fn instruction(&mut self, value: Value, next: Option<Value>) {
        let inst = self.body.inst(value);
        let (shape, operands) = (inst.opcode.shape(), self.body.operands(value));
        let errors_before = self.report.count();
        self.operands(value, shape, operands);
        self.special_rules(inst, operands);
        if self.report.count() == errors_before {
            match typing::result_type(self.module, self.body, value) {
                Some(ty) if ty == self.body.ty(value) => {}
                Some(ty)
                    if !inst.is_call()
                        && self.module.types().is_subtype(ty, self.body.ty(value)) => {}
                Some(ty) => self.report.wrong_type(value, ty),
                None => self.expect_value_type(value),
            }
        }
        if inst.flags != Flags::empty() {
            self.flags(value, next);
        }
        if inst.align().is_some() && !inst.opcode.takes_alignment() {
            self.report.fail(VerifyCause::UnexpectedAlignment(inst.opcode));
        }
    }

    #[inline]
    fn operands(&mut self, value: Value, shape: Shape, operands: &[Value]) {
        use Shape::*;
        let body = self.body;
        match (shape, operands) {
            (
                Unary(class) | Binary(class) | Ternary(class) | Test(class),
                &[first, ref rest @ ..],
            ) => {
                self.expect_class(first, class);
                rest.iter().for_each(|&other| self.expect(other, body.ty(first)));
            }
            (Load | NextArgument | Store, &[address, ref stored @ ..]) => {
                self.expect(address, Type::PTR);
                self.expect_bytes(*stored.first().unwrap_or(&value));
            }
            (PtrAdd, &[address, offset]) => {
                self.expect_class(address, Class::Ptr);
                self.expect_class(offset, Class::Int);
                self.expect(offset, body.ty(address).with_lane_type(body.ty(offset).lane_type()));
            }
            (Convert(from, to, width), &[operand]) => {
                self.conversion(operand, from, value, to, width)
            }
            (Terminator(kind), _) => self.terminator(value, kind, operands),
            (Consume, _) => {}
            (Call | CallIndirect, _) => self.call(value),
            (Select, &[condition, first, second]) => {
                if body.ty(condition) != body.ty(first).with_lane_type(Type::I1) {
                    self.expect(condition, Type::I1);
                }
                if self.module.types().common_supertype(body.ty(first), body.ty(second)).is_none() {
                    self.report.wrong_type(second, body.ty(first));
                }
            }
            (Declared(..), _) => self.declared(value),
            (Fixed(types, _), _) => {
                operands.iter().zip(types).for_each(|(&operand, &ty)| self.expect(operand, ty));
            }
            _ => self.rare_operands(value, shape, operands),
        }
    }

    #[inline]
    fn terminator(&mut self, value: Value, kind: TerminatorKind, operands: &[Value]) {
        match kind {
            TerminatorKind::Jump | TerminatorKind::Trap | TerminatorKind::Unreachable => {}
            TerminatorKind::Branch => self.expect(operands[0], Type::I1),
            TerminatorKind::Switch => match operands.split_first() {
                Some((&selector, cases)) => self.switch(selector, cases),
                None => self.report.wrong_count("operand", 0, 1),
            },
            TerminatorKind::Invoke => self.call(value),
            TerminatorKind::Throw => self.throw(value, operands),
            TerminatorKind::Table => self.report.fail(VerifyCause::Opcode(self.body.opcode(value))),
            TerminatorKind::Return => {
                let results = self.signature.results.iter().map(|result| result.ty);
                self.expect_list("result", operands, results.len() as u64, results);
            }
        }
    }

    fn rare_operands(&mut self, value: Value, shape: Shape, operands: &[Value]) {
        use Shape::*;
        let body = self.body;
        match (shape, operands) {
            (Scale, &[number, exponent]) => {
                self.expect_class(number, Class::Float);
                self.expect(exponent, body.ty(number).with_lane_type(Type::I32));
            }
            (Exponent, &[number]) => self.expect_class(number, Class::Float),
            (Reduce(class), &[vector]) => {
                self.expect_vector(vector);
                self.expect_class(vector, class);
            }
            (Splat, &[lane]) => {
                self.expect_vector(value);
                self.expect(lane, body.ty(value).lane_type());
            }
            (Shuffle, &[first, second, indices]) => self.shuffle(first, second, indices),
            (Make, _) => match typing::members(self.module, body.ty(value)) {
                Some((count, types)) => self.expect_list("member", operands, count, types),
                None => self.report.wrong_class(value, "a vector, an array or a struct"),
            },
            (Extract | Insert, &[whole, index, ref member @ ..]) => {
                self.member(whole, index, member)
            }
            (Update(class), &[address, operand]) => {
                self.expect(address, Type::PTR);
                self.expect_scalar(operand, class);
            }
            (Exchange, &[address, expected, new]) => {
                self.expect(address, Type::PTR);
                self.expect_scalar(expected, Class::IntOrPtr);
                self.expect(new, body.ty(expected));
            }
            (Wait, &[address, expected, timeout]) => {
                self.expect(address, Type::PTR);
                if !matches!(body.ty(expected), Type::I32 | Type::I64) {
                    self.report.wrong_class(expected, "i32 or i64");
                }
                self.expect(timeout, Type::I64);
            }
            (Copy | Fill, &[destination, source, length]) => {
                self.expect(destination, Type::PTR);
                self.expect(source, if shape == Copy { Type::PTR } else { Type::I8 });
                self.expect_scalar(length, Class::Int);
            }
            (Allocate, &[size]) => self.expect_scalar(size, Class::Int),
            (Query, _) => self.expect_scalar(value, Class::Int),
            (GetGlobal | SetGlobal, _) => self.global(body.inst(value), operands.first()),
            _ => self.report.fail(VerifyCause::Opcode(body.opcode(value))),
        }
    }

    /// The rules that hold for one opcode, and not for all of its shape.
    #[inline]
    fn special_rules(&mut self, inst: &Inst, operands: &[Value]) {
        let body = self.body;
        match inst.opcode {
            Opcode::Bswap if !body.ty(operands[0]).lane_bits().is_multiple_of(8) => {
                self.report.wrong_class(operands[0], "an integer of whole bytes");
            }
            Opcode::UaddHalves | Opcode::SaddHalves | Opcode::DotHalves
                if !body.ty(operands[0]).lane_bits().is_multiple_of(2) =>
            {
                self.report.wrong_class(operands[0], "an integer of even width");
            }
            Opcode::Swizzle if !body.ty(operands[0]).is_vector() => {
                self.report.wrong_class(operands[0], "a vector")
            }
            Opcode::MemoryGrow if body.ty(operands[0]).is_vector() => {
                self.report.wrong_class(operands[0], Class::Int.words());
            }
            Opcode::VaStart if !self.signature.variadic => {
                self.report.fail(VerifyCause::NotVariadic)
            }
            Opcode::LifetimeStart | Opcode::LifetimeEnd
                if body.opcode(operands[0]) != Opcode::SlotAddress =>
            {
                self.report.wrong_kind(operands[0], "the address of a slot");
            }
            _ => {}
        }
    }

    fn flags(&mut self, value: Value, next: Option<Value>) {
        let body = self.body;
        let Inst { opcode, flags, .. } = *body.inst(value);
        if !opcode.allowed_flags().contains(flags) {
            for name in flags.difference(opcode.allowed_flags()).names() {
                self.report.fail(VerifyCause::Flag(opcode, name));
            }
        } else if flags.contains(Flags::ATOMIC) && matches!(opcode, Opcode::Load | Opcode::Store) {
            let accessed = body.operands(value).get(1).copied().unwrap_or(value);
            self.expect_scalar(accessed, Class::Scalar);
        } else if flags.contains(Flags::MUST_TAIL) {
            let returns_results = next.is_some_and(|next| {
                next.index() < body.value_count() && body.returns_results_of(next, value)
            });
            if !returns_results {
                self.report.fail(VerifyCause::MustTail);
            }
        }
    }

    fn conversion(&mut self, operand: Value, from: Class, result: Value, to: Class, width: Width) {
        let (source, target) = (self.body.ty(operand), self.body.ty(result));
        if !(from.contains(source) && to.contains(target)) {
            self.expect_class(operand, from);
            return self.expect_class(result, to);
        }
        let rule = match width {
            Width::SameTotal if source.bits() == target.bits() => return,
            Width::SameTotal => "the total width must stay the same",
            _ if source.with_lane_type(target.lane_type()) != target => "the lanes must match",
            Width::Narrower if target.bits() >= source.bits() => "the result must be narrower",
            Width::Wider if target.bits() <= source.bits() => "the result must be wider",
            _ => return,
        };
        let (from, to) = (source.to_string(), target.to_string());
        self.report.fail(VerifyCause::Conversion { from, to, rule });
    }

    fn call(&mut self, call: Value) {
        let (body, inst) = (self.body, self.body.inst(call));
        let is_direct = inst.direct_callee().is_some();
        let Some(signature) = typing::callee(self.module, body, inst) else {
            return match is_direct {
                true => self.report.wrong_symbol(inst.symbol(), "a function"),
                false => self.report.fail(VerifyCause::Foreign(inst.signature().to_string())),
            };
        };
        let Some(CallInfo { callee, mut args }) = body.call_info(call) else {
            return self.report.wrong_count("operand", 0, signature.params.len() as u64 + 1);
        };
        if !is_direct {
            self.callee(call, callee, signature);
        }
        if signature.variadic {
            let variadic;
            (args, variadic) = args.split_at(args.len().min(signature.params.len()));
            for &arg in variadic {
                self.expect_bytes(arg);
                if self.module.types().holds_roots(body.ty(arg)) {
                    self.report.invalid_type(
                        "a variadic argument, which no collector sees,",
                        body.ty(arg),
                    );
                }
            }
        }
        let params = signature.params.iter().map(|param| param.ty);
        self.expect_list("argument", args, params.len() as u64, params);
        let results = body.results(call);
        if results.len() != signature.results.len() {
            return self.report.wrong_count(
                "result",
                results.len(),
                signature.results.len() as u64,
            );
        }
        results
            .zip(&signature.results)
            .skip(1)
            .for_each(|(result, stated)| self.expect_exactly(result, stated.ty));
    }

    fn shuffle(&mut self, first: Value, second: Value, indices: Value) {
        let body = self.body;
        self.expect_vector(first);
        self.expect(second, body.ty(first));
        let ty = body.ty(indices);
        if body.opcode(indices) != Opcode::Const || !ty.is_vector() || ty.lane_type() != Type::I32 {
            return self.report.wrong_kind(indices, "a constant vector of i32");
        }
        let lanes = 2 * u64::from(body.ty(first).lane_count());
        let mut picks =
            (0..ty.lane_count()).map(|lane| body.constant_field(indices, 32 * lane, 32));
        if let Some(index) = picks.find(|&index| index >= lanes) {
            self.report.fail(VerifyCause::ShuffleIndex { index, lanes });
        }
    }

    fn member(&mut self, whole: Value, index: Value, new_member: &[Value]) {
        let ty = self.body.ty(whole);
        if !ty.is_vector() && !ty.is_aggregate() {
            return self.report.wrong_class(whole, "a vector or an aggregate");
        }
        self.expect_scalar(index, Class::Int);
        match typing::member_type(self.module, self.body, ty, index) {
            Some(member) => new_member.iter().for_each(|&new| self.expect(new, member)),
            None => self.report.fail(VerifyCause::Member(self.module.type_name(ty))),
        }
    }

    fn global(&mut self, inst: &Inst, stored: Option<&Value>) {
        match (self.module.resolved_item(inst.symbol()), stored) {
            (Some(Item::Global(_)), None) => {}
            (Some(Item::Global(global)), Some(&stored)) if global.mutable => {
                self.expect(stored, global.ty);
            }
            (_, None) => self.report.wrong_symbol(inst.symbol(), "a wasm global"),
            (_, Some(_)) => self.report.wrong_symbol(inst.symbol(), "a mutable wasm global"),
        }
    }

    fn switch(&mut self, selector: Value, cases: &[Value]) {
        let (body, ty) = (self.body, self.body.ty(selector));
        self.expect_scalar(selector, Class::Int);
        self.cases.clear();
        for &case in cases {
            if body.opcode(case) != Opcode::Const {
                self.report.wrong_kind(case, "a constant");
            } else if body.ty(case) != ty {
                self.report.wrong_type(case, ty);
            } else {
                self.cases.push((body.constant_word(case, 0), case));
            }
        }
        let upper =
            |case| (1..ty.bits().div_ceil(64)).map(move |word| body.constant_word(case, word));
        let compare = |a: &(u64, Value), b: &(u64, Value)| {
            a.0.cmp(&b.0).then_with(|| upper(a.1).cmp(upper(b.1)))
        };
        self.cases.sort_unstable_by(compare);
        for run in self.cases.chunk_by(|a, b| compare(a, b).is_eq()).filter(|run| run.len() > 1) {
            self.report.fail(VerifyCause::DuplicateCase(text::literal(body, run[0].1)));
        }
    }

    /// Expects a `ty`, or a subtype.
    #[inline]
    pub(super) fn expect(&mut self, value: Value, ty: Type) {
        if !self.module.types().is_subtype(self.body.ty(value), ty) {
            self.report.wrong_type(value, ty);
        }
    }

    #[inline]
    pub(super) fn expect_exactly(&mut self, value: Value, ty: Type) {
        if self.body.ty(value) != ty {
            self.report.wrong_type(value, ty);
        }
    }

    /// Expects `count` values, each of them a `what`, with these types.
    #[inline]
    pub(super) fn expect_list(
        &mut self,
        what: &'static str,
        values: &[Value],
        count: u64,
        types: impl Iterator<Item = Type>,
    ) {
        if values.len() as u64 != count {
            return self.report.wrong_count(what, values.len(), count);
        }
        values.iter().zip(types).for_each(|(&value, ty)| self.expect(value, ty));
    }

    #[inline]
    fn expect_class(&mut self, value: Value, class: Class) {
        if !class.contains(self.body.ty(value)) {
            self.report.wrong_class(value, class.words());
        }
    }

    fn expect_scalar(&mut self, value: Value, class: Class) {
        let ty = self.body.ty(value);
        if !(ty.is_scalar() && class.contains(ty)) {
            self.report.wrong_class(value, class.words());
        }
    }

    /// Expects a value that can lie in memory.
    #[inline]
    fn expect_bytes(&mut self, value: Value) {
        if self.body.ty(value).is_reference() {
            self.report.invalid_type("a value in memory", self.body.ty(value));
        }
    }

    fn expect_vector(&mut self, value: Value) {
        if !self.body.ty(value).is_vector() {
            self.report.wrong_class(value, "a vector");
        }
    }

    #[inline]
    fn expect_value_type(&mut self, value: Value) {
        if !self.module.types().is_value_type(self.body.ty(value)) {
            self.report.invalid_type("the result", self.body.ty(value));
        }
    }
}
