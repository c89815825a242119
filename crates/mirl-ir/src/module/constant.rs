//! Typed constants, which the module lays out as the first contents of data.
//!
//! Invariant: a constant is flat. An aggregate copies the contents of its members, so nothing recurses.

#![deny(clippy::wildcard_enum_match_arm)]

use crate::aggregate::FieldKind;
use crate::{Aggregate, Data, Field, Initializer, Module, Symbol, Type, TypeKind};

/// A value that is known before the program runs. [`Module::constant_data`] makes data of it.
///
/// ```
/// use mirl_ir::{Aggregate, Constant, Data, Module, Record, Type};
///
/// let mut module = Module::new();
/// let slice = module.types_mut().intern(Aggregate::Struct(Record::new([Type::I8, Type::PTR])))?;
/// let text = module.declare_anonymous_data(Data::constant("hello".as_bytes(), 1));
/// let members = [Constant::int(Type::I8, 5), Constant::address(text, 0)];
/// let data = module.constant_data(&module.make_constant(slice, &members)?)?;
/// assert_eq!((data.initializer.size(4), data.align), (8, 4));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant(Contents);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Contents {
    Zero(Type),
    /// Cut to the type's width, or widened with its sign.
    Int(Type, i128),
    Bits(Type, u128),
    Address(Symbol, i64),
    Bytes(Vec<u8>),
    /// An aggregate or a vector, with its padding. A flexible array makes it longer than its type.
    LaidOut(Type, Initializer),
}

/// Why a constant does not fit its type.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ConstantError {
    #[error("{ty} is not {expected}")]
    #[non_exhaustive]
    Kind { ty: String, expected: &'static str },
    #[error("a constant of {ty} takes {expected} members, found {found}")]
    #[non_exhaustive]
    Count { ty: String, expected: u64, found: usize },
    #[error("member {index} of {ty} is {found}, expected {expected}")]
    #[non_exhaustive]
    Member { ty: String, index: u64, found: String, expected: String },
    #[error("{ty} has no member {index}")]
    #[non_exhaustive]
    NoMember { ty: String, index: u64 },
}

impl Constant {
    /// Any type with all its bytes zero.
    pub fn zero(ty: Type) -> Self {
        Self(Contents::Zero(ty))
    }

    /// An integer or a pointer: `number`, cut to the type's width or widened with its sign.
    pub fn int(ty: Type, number: i128) -> Self {
        Self(Contents::Int(ty, number))
    }

    /// An `f32`.
    pub fn f32(number: f32) -> Self {
        Self::bits(Type::F32, number.to_bits().into())
    }

    /// An `f64`.
    pub fn f64(number: f64) -> Self {
        Self::bits(Type::F64, number.to_bits().into())
    }

    /// Any scalar, from its bits, cut to fit or widened with zeros.
    pub fn bits(ty: Type, bits: u128) -> Self {
        Self(Contents::Bits(ty, bits))
    }

    /// The address of a function, or that `offset` bytes after the start of data. As a member it also fits a root.
    pub fn address(symbol: Symbol, offset: i64) -> Self {
        Self(Contents::Address(symbol, offset))
    }

    /// An array of `i8`. Zeros fill up a longer array, and a flexible one takes any number.
    pub fn bytes(bytes: &[u8]) -> Self {
        Self(Contents::Bytes(bytes.to_vec()))
    }

    /// Bytes fit several types, and have none of their own.
    fn ty(&self) -> Option<Type> {
        match self.0 {
            Contents::Zero(ty)
            | Contents::Int(ty, _)
            | Contents::Bits(ty, _)
            | Contents::LaidOut(ty, _) => Some(ty),
            Contents::Address(..) => Some(Type::PTR),
            Contents::Bytes(_) => None,
        }
    }

    /// The bit at `index` of a number.
    fn bit(&self, index: u32) -> bool {
        match self.0 {
            Contents::Int(_, number) => number >> index.min(127) & 1 == 1,
            Contents::Bits(_, bits) => bits.checked_shr(index).is_some_and(|rest| rest & 1 == 1),
            Contents::Zero(_)
            | Contents::Address(..)
            | Contents::Bytes(_)
            | Contents::LaidOut(..) => false,
        }
    }
}

/// Typed constants. They are laid out as [`layouts`](Module::layouts) says, with zeros for padding.
impl Module {
    /// A struct, an array or a vector. As for `make`, an unnamed bit-field takes no member. A flexible array takes
    /// all that are left over, or [bytes](Constant::bytes).
    pub fn make_constant(&self, ty: Type, members: &[Constant]) -> Result<Constant, ConstantError> {
        let mut writer = Writer::new(self, ty);
        match (ty.kind(), self.types.get(ty)) {
            (_, Some(Aggregate::Struct(record))) => writer.fields(&record.fields, members)?,
            (_, Some(&Aggregate::Array(element, length))) => {
                writer.check_count(length, members)?;
                writer.elements(0, 0, element, members)?;
            }
            (TypeKind::Vector { lane, lanes }, None) => {
                writer.check_count(lanes.into(), members)?;
                for (index, member) in (0..).zip(members) {
                    writer.member(
                        index,
                        index * u64::from(self.layouts().bits(lane)),
                        lane,
                        member,
                    )?;
                }
            }
            _ => return Err(self.wrong_kind(ty, "a struct, an array or a vector")),
        }
        Ok(Constant(Contents::LaidOut(ty, writer.finish())))
    }

    /// A union that holds `member` in its field at `index`.
    pub fn make_union_constant(
        &self,
        ty: Type,
        index: u32,
        member: &Constant,
    ) -> Result<Constant, ConstantError> {
        let Some(Aggregate::Union(_)) = self.types.get(ty) else {
            return Err(self.wrong_kind(ty, "a union"));
        };
        let (index, mut writer) = (index.into(), Writer::new(self, ty));
        let missing = || ConstantError::NoMember { ty: self.type_name(ty), index };
        writer.member(index, 0, self.types.member_type(ty, index).ok_or_else(missing)?, member)?;
        Ok(Constant(Contents::LaidOut(ty, writer.finish())))
    }

    /// Data that holds `constant`, has its type's alignment and is never written.
    pub fn constant_data(&self, constant: &Constant) -> Result<Data, ConstantError> {
        let ty = match &constant.0 {
            Contents::Bytes(bytes) => return Ok(Data::constant(&bytes[..], 1)),
            Contents::LaidOut(ty, contents) if self.types.is_storable(*ty) => {
                return Ok(Data::constant(contents.clone(), self.layout(*ty).align));
            }
            Contents::Zero(ty)
            | Contents::Int(ty, _)
            | Contents::Bits(ty, _)
            | Contents::LaidOut(ty, _) => *ty,
            Contents::Address(..) => Type::PTR,
        };
        if !self.types.is_storable(ty) {
            return Err(self.wrong_kind(ty, "the type of a value of this module"));
        }
        let mut writer = Writer::new(self, ty);
        writer.member(0, 0, ty, constant)?;
        Ok(Data::constant(writer.finish(), self.layout(ty).align))
    }

    /// Data that starts as `constant`, has its type's alignment and may be written.
    pub fn mutable_data(&self, constant: &Constant) -> Result<Data, ConstantError> {
        self.constant_data(constant).map(|data| Data { constant: false, ..data })
    }

    fn wrong_kind(&self, ty: Type, expected: &'static str) -> ConstantError {
        ConstantError::Kind { ty: self.type_name(ty), expected }
    }
}

/// Writes the members of one constant, by rising offset.
struct Writer<'a> {
    module: &'a Module,
    ty: Type,
    contents: Initializer,
    /// The size of `contents`.
    written: u64,
    /// The bytes that follow, while bit-fields may still share the last of them.
    packed: Vec<u8>,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, ty: Type) -> Self {
        Self { module, ty, contents: Initializer::new(), written: 0, packed: Vec::new() }
    }

    fn check_count(&self, expected: u64, members: &[Constant]) -> Result<(), ConstantError> {
        if members.len() as u64 == expected {
            return Ok(());
        }
        let ty = self.module.type_name(self.ty);
        Err(ConstantError::Count { ty, expected, found: members.len() })
    }

    fn fields(&mut self, fields: &[Field], members: &[Constant]) -> Result<(), ConstantError> {
        let (layouts, ty) = (self.module.layouts(), self.ty);
        let offset = |index| layouts.member_bit_offset(ty, index).expect("it has the field");
        let fixed = (0..).zip(fields).filter_map(|(index, own)| Some((index, own.value_type()?)));
        let count = fixed.clone().count();
        let flexible = fields.last().filter(|last| last.kind() == FieldKind::Flexible);
        let given = if flexible.is_some() { count.min(members.len()) } else { members.len() };
        let (members, rest) = members.split_at(given);
        self.check_count(count as u64, members)?;
        for ((index, ty), member) in fixed.zip(members) {
            self.member(index, offset(index), ty, member)?;
        }
        let Some(element) = flexible.map(|field| field.declared_type()) else { return Ok(()) };
        let index = fields.len() as u64 - 1;
        match rest {
            [Constant(Contents::Bytes(bytes))] if element == Type::I8 => {
                self.skip_to(offset(index) / 8);
                self.bytes(bytes);
                Ok(())
            }
            _ => self.elements(index, offset(index), element, rest),
        }
    }

    /// Writes an array that starts at the bit `start`, and whose first element is the member `first`.
    fn elements(
        &mut self,
        first: u64,
        start: u64,
        element: Type,
        members: &[Constant],
    ) -> Result<(), ConstantError> {
        let stride = self.module.layout(element).size.saturating_mul(8);
        (0..).zip(members).try_for_each(|(position, member)| {
            let offset = start.saturating_add(stride.saturating_mul(position));
            self.member(first + position, offset, element, member)
        })
    }

    /// Writes `member`, which should be of type `ty`, from the bit `offset` on.
    fn member(
        &mut self,
        index: u64,
        offset: u64,
        ty: Type,
        member: &Constant,
    ) -> Result<(), ConstantError> {
        self.check_member(index, ty, member)?;
        let pointer_bytes = self.module.layouts().bits(Type::PTR) / 8;
        let mut piece = Initializer::new();
        let is_one_piece =
            offset.is_multiple_of(8) && ty.bits().is_multiple_of(8) && ty.bits() <= 128;
        match &member.0 {
            Contents::Zero(_) => return Ok(()),
            &Contents::Int(_, number) if is_one_piece => {
                let unused = 128 - self.module.layouts().bits(ty);
                _ = piece.scalar(ty, (number as u128) << unused >> unused)
            }
            &Contents::Bits(_, bits) if is_one_piece => _ = piece.scalar(ty, bits),
            Contents::Int(..) | Contents::Bits(..) => {
                self.pack(offset, ty.bits(), member);
                return Ok(());
            }
            &Contents::Address(symbol, offset) => _ = piece.address(symbol, offset),
            Contents::Bytes(bytes) => _ = piece.bytes(bytes),
            Contents::LaidOut(_, contents) => piece.append(contents),
        }
        self.skip_to(offset / 8);
        self.contents.append(&piece);
        self.written = self.written.saturating_add(piece.size(pointer_bytes));
        Ok(())
    }

    fn check_member(&self, index: u64, ty: Type, member: &Constant) -> Result<(), ConstantError> {
        let module = self.module;
        let pointer_bytes = module.layouts().bits(Type::PTR) / 8;
        let found = match (&member.0, module.types.get(ty)) {
            (Contents::Bytes(bytes), Some(&Aggregate::Array(Type::I8, length)))
                if bytes.len() as u64 <= length =>
            {
                return Ok(());
            }
            (Contents::Bytes(bytes), _) => format!("[{} x i8]", bytes.len()),
            (Contents::Address(..), _) if ty == Type::ROOT => return Ok(()),
            _ if member.ty() != Some(ty) => module.type_name(member.ty().unwrap_or_default()),
            (Contents::Int(..), _) if !ty.is_int() && ty != Type::PTR => "an integer".to_owned(),
            (Contents::Bits(..), _) if !ty.is_scalar() => "a scalar".to_owned(),
            (Contents::LaidOut(_, contents), _)
                if contents.size(pointer_bytes) > module.layout(ty).size =>
            {
                "made longer by its flexible array".to_owned()
            }
            _ => return Ok(()),
        };
        let (ty, expected) = (module.type_name(self.ty), module.type_name(ty));
        Err(ConstantError::Member { ty, index, found, expected })
    }

    /// Writes the lowest `width` bits of `number` from the bit `offset` on.
    fn pack(&mut self, offset: u64, width: u32, number: &Constant) {
        if offset / 8 >= self.written.saturating_add(self.packed.len() as u64) {
            self.skip_to(offset / 8);
        }
        let start = offset.saturating_sub(self.written.saturating_mul(8)) as usize;
        self.packed.resize((start + width as usize).div_ceil(8), 0);
        for index in (0..width).filter(|&index| number.bit(index)) {
            let position = start + index as usize;
            self.packed[position / 8] |= 1 << (position % 8);
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.contents.bytes(bytes);
            self.written = self.written.saturating_add(bytes.len() as u64);
        }
    }

    /// Ends any run of bit-fields, and adds zeros up to the byte `offset`.
    fn skip_to(&mut self, offset: u64) {
        let packed = std::mem::take(&mut self.packed);
        self.bytes(&packed);
        if offset > self.written {
            self.contents.zeros(offset - self.written);
            self.written = offset;
        }
    }

    fn finish(mut self) -> Initializer {
        self.skip_to(self.module.layout(self.ty).size);
        self.contents
    }
}
