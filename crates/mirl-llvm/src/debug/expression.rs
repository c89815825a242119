//! The expressions of debug records that mirl can follow: a sum with constants, perhaps read through.

use smallvec::SmallVec;

use super::node::{Field, Node};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Expression {
    /// The offset and size of the bytes that it is about, if not all.
    pub(crate) bytes: Option<(u32, u32)>,
    offset: i64,
    is_read_through: bool,
    is_computed: bool,
    /// Whether it does something else too.
    is_obscure: bool,
}

impl Expression {
    pub(crate) fn of(node: &Node<'_>) -> Self {
        use Field::{Number, Words};
        let (items, mut own) = (node.items().collect::<SmallVec<[_; 8]>>(), Self::default());
        let mut rest = &items[..];
        if let [before @ .., Words(b"DW_OP_LLVM_fragment"), Number(offset), Number(size)] = rest {
            // Bits that are no whole bytes make all the bytes around them unknown.
            let (first, end) = (offset / 8, offset.saturating_add(*size).div_ceil(8));
            own.bytes = first.try_into().ok().zip((end - first).try_into().ok());
            own.is_obscure = own.bytes.is_none() || !(offset | size).is_multiple_of(8);
            rest = before;
        }
        loop {
            let addend;
            (addend, rest) = match rest {
                [Words(b"DW_OP_plus_uconst"), Number(addend), rest @ ..]
                | [
                    Words(b"DW_OP_constu" | b"DW_OP_consts"),
                    Number(addend),
                    Words(b"DW_OP_plus"),
                    rest @ ..,
                ] => (*addend, rest),
                [
                    Words(b"DW_OP_constu" | b"DW_OP_consts"),
                    Number(amount),
                    Words(b"DW_OP_minus"),
                    rest @ ..,
                ] => (amount.wrapping_neg(), rest),
                _ => break,
            };
            own.offset = own.offset.wrapping_add_unsigned(addend);
        }
        match rest {
            [] => {}
            [Words(b"DW_OP_deref")] => own.is_read_through = true,
            [Words(b"DW_OP_stack_value")] => own.is_computed = true,
            // A truncation leaves the bytes that are read as they are.
            [
                Words(b"DW_OP_LLVM_convert"),
                Number(from),
                _,
                Words(b"DW_OP_LLVM_convert"),
                Number(to),
                _,
                Words(b"DW_OP_stack_value"),
            ] if to <= from && to.is_multiple_of(8) => own.is_computed = true,
            _ => own.is_obscure = true,
        }
        own
    }

    /// Applied to a value: what is added, and whether the sum is the variable's address.
    pub(crate) fn on_value(self) -> Option<(i64, bool)> {
        let is_clear =
            !self.is_obscure && (self.offset == 0 || self.is_read_through || self.is_computed);
        is_clear.then_some((self.offset, self.is_read_through))
    }

    /// Applied to an address: what is added, and that the sum is the variable's address.
    pub(crate) fn on_address(self) -> Option<(i64, bool)> {
        (!self.is_obscure && !self.is_read_through && !self.is_computed)
            .then_some((self.offset, true))
    }
}
