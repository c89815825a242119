//! Gives every symbol its address, and fills memory with the module's data.

use mirl_ir::{Difference, Initializer, Item, Linkage, Piece, Symbol};

use super::Interpreter;
use crate::memory::MAX_BYTES;
use crate::{Bits, Error};

impl Interpreter<'_> {
    pub(super) fn load_image(&mut self) -> Result<(), Error> {
        let module = self.module;
        let mut aggregates = module.types().iter().map(|(ty, _)| ty);
        if let Some(ty) = aggregates.find(|&ty| self.evaluator.layouts.of(ty).size > MAX_BYTES) {
            return Err(Error::TooLarge(ty.to_string()));
        }
        self.symbols =
            module.symbols().map(|symbol| self.place(symbol)).collect::<Result<_, _>>()?;
        for (index, symbol) in module.symbols().enumerate() {
            if let Item::Alias(alias) = &module.declaration(symbol).item {
                self.symbols[index] = self.address(alias.of, alias.offset as i64).low_u64();
            }
        }
        for (index, symbol) in module.symbols().enumerate() {
            if let Item::Data(data) = &module.declaration(symbol).item {
                self.initialize(self.symbols[index], &data.initializer);
            }
        }
        Ok(())
    }

    /// The address of a function or of data.
    fn place(&mut self, symbol: Symbol) -> Result<u64, Error> {
        let declaration = self.module.declaration(symbol);
        let name = || self.module.name(symbol).to_owned();
        match (&declaration.item, declaration.linkage) {
            (_, Linkage::WeakImport) => Ok(0),
            // A tag has no address, and one that is imported differs from all others.
            (Item::Tag(_), _) => Ok(0),
            (Item::Function(_), _) => {
                self.table.push(symbol);
                Ok(self.table.len() as u64)
            }
            (_, Linkage::Import) => Err(Error::Import(name())),
            (Item::Data(data), _) => {
                let size = data.initializer.size(self.target.pointer_bits() / 8);
                self.memory.reserve(size, data.align).ok_or_else(|| Error::TooLarge(name()))
            }
            (Item::Global(_) | Item::Table(_) | Item::Memory(_) | Item::Segment(_), _) => Ok(0),
            // An alias is placed once all else is.
            (Item::Alias(_), _) => Ok(0),
        }
    }

    fn initialize(&mut self, mut address: u64, initializer: &Initializer) {
        for piece in initializer.pieces() {
            let size = piece.size(self.target.pointer_bits() / 8);
            let contents = match *piece {
                Piece::Bytes(ref bytes) => Bits::from_bytes(bytes),
                Piece::Zeros(_) => Bits::default(),
                Piece::Scalar(_, bits) => Bits(bits.into()),
                Piece::Address(symbol, offset) => self.address(symbol, offset),
                Piece::Difference(Difference { of, from, offset, .. }) => {
                    let [of, from] = [of, from].map(|symbol| self.address(symbol, 0).low_u64());
                    Bits::wrap(of.wrapping_sub(from).wrapping_add_signed(offset), size * 8)
                }
            };
            self.memory.store(address, size * 8, &contents).expect("the room was reserved");
            address += size;
        }
    }
}
