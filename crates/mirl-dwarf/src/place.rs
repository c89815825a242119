//! Where a variable is, and the DWARF expression that says so.

use gimli::write::Expression;

use crate::section::Symbol;

/// Where a debugger finds a number: the value of a variable, or its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// The wasm local with this index.
    Local(u32),
    /// The entry of the operand stack that has this many entries below it.
    Stack(u32),
    /// The wasm global with this symbol.
    Global(u32),
    /// The address of the data with this symbol.
    Data(u32),
    /// The address of data in a module that is position-independent.
    DataAbove {
        /// The symbol of the wasm global that says where the module's data starts.
        base: u32,
        /// The symbol of the data.
        symbol: u32,
    },
    /// The function's [frame base](crate::Function::set_frame_base).
    Frame,
    /// The address that is stored this many bytes above the frame base.
    InFrame(u32),
    /// These bits.
    Constant(u64),
}

/// Where a variable is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    storage: Storage,
    offset: i64,
    is_address: bool,
}

impl Place {
    /// A variable whose value is the number in `storage`.
    pub fn value(storage: Storage) -> Self {
        Self { storage, offset: 0, is_address: false }
    }

    /// A variable whose address is the number in `storage`.
    pub fn memory(storage: Storage) -> Self {
        Self { storage, offset: 0, is_address: true }
    }

    /// The same place, with `offset` added to the number.
    #[must_use]
    pub fn plus(self, offset: i64) -> Self {
        Self { offset: self.offset.wrapping_add(offset), ..self }
    }

    pub(crate) fn append_to(self, out: &mut Expression) {
        let mut offset = self.offset;
        match self.storage {
            Storage::Local(index) => out.op_wasm_local(index),
            Storage::Stack(depth) => out.op_wasm_stack(depth),
            Storage::Global(symbol) => append_global(out, symbol),
            Storage::Data(symbol) => out.op_addr(Symbol::Data(symbol).address(0)),
            Storage::DataAbove { base, symbol } => {
                append_global(out, base);
                out.op_addr(Symbol::Data(symbol).address(0));
                out.op(gimli::DW_OP_plus);
            }
            Storage::Frame => out.op_fbreg(std::mem::take(&mut offset)),
            Storage::InFrame(at) => {
                out.op_fbreg(at.into());
                out.op_deref();
            }
            Storage::Constant(bits) => {
                out.op_constu(bits.wrapping_add_signed(std::mem::take(&mut offset)))
            }
        }
        match offset {
            0 => {}
            1.. => out.op_plus_uconst(offset as u64),
            _ => {
                out.op_constu(offset.unsigned_abs());
                out.op(gimli::DW_OP_minus);
            }
        }
        if !self.is_address {
            out.op(gimli::DW_OP_stack_value);
        }
    }

    pub(crate) fn expression(self) -> Expression {
        let mut expression = Expression::new();
        self.append_to(&mut expression);
        expression
    }
}

/// The form with a fixed width is `DW_OP_WASM_location 3`, which gimli lacks. But 3 is also `DW_OP_addr`, and the
/// section writes an index in the place of that address.
fn append_global(out: &mut Expression, symbol: u32) {
    out.op(gimli::DW_OP_WASM_location);
    out.op_addr(Symbol::Global(symbol).address(0));
}
