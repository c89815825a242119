//! The constants of globals, which stand outside any function.

use mirl_ir::{Type, Value};

use super::Parser;
use crate::error::Result;
use crate::index::{Image, Resolved};
use crate::text::Cursor;
use crate::translate::Names;
use crate::types::Ty;

impl<'m> Parser<'m> {
    pub(in crate::text) fn start_constant(&mut self, cursor: Cursor<'m>) {
        self.cursor = cursor;
        self.out.code.types.forget_own();
    }

    /// A constant of at most 64 bits.
    pub(in crate::text) fn resolved(&mut self, ty: Type) -> Result<Resolved> {
        let value = self.lone_constant(ty)?;
        Resolved::of(&self.out.code, value)
    }

    /// Appends exactly the size of `ty`. Each level takes a member of the type above, which bounds the depth.
    pub(in crate::text) fn write(&mut self, image: &mut Image, ty: Ty) -> Result<()> {
        let start = image.length();
        match (ty, self.cursor.peek()) {
            (Ty::Leaf(ty), b'0'..=b'9' | b'-') if ty.is_int() && ty.bits() <= 64 => {
                image.number(self.cursor.integer()?, ty.bits());
            }
            (Ty::Leaf(ty), _) => {
                let value = self.lone_constant(ty)?;
                image.value(&self.out.code, value)?;
            }
            (_, b'c') => image.bytes(&self.byte_string(ty)?),
            (_, b'[' | b'{' | b'<') => {
                let mut members = self.open_members(ty)?;
                while let Some(member) = self.next_member(&mut members)? {
                    image.pad_to(start + member.offset);
                    self.write(image, member.ty)?;
                    self.next_integers(&mut members, |bits, width| image.number(bits, width))?;
                }
            }
            _ => _ = self.blank_aggregate()?,
        }
        image.pad_to(start + self.out.code.types.layout(ty).size);
        Ok(())
    }

    /// A constant that is alone in the body.
    fn lone_constant(&mut self, ty: Type) -> Result<Value> {
        self.out.clear();
        self.out.code.mark(self.cursor.offset());
        self.locals.reset(self.cursor);
        self.nesting = 0;
        let value = self.constant(ty)?;
        self.out.values.settle(&mut self.out.code.body).map_err(|at| self.locals.undefined(at))?;
        Ok(value)
    }
}
