//! LLVM's types, with the layout that WebAssembly's data layout gives them.
//!
//! Only scalars and vectors reach mirl's IR. An aggregate is a layout, and a list of such *leaves*.
//! Each layout is computed once, when its type is read. Aggregates are never compared, so they are not
//! interned: those of the declarations are shared between threads, and those of a body end with it.

use std::sync::Arc;

use mirl_ir::internal::{round_up, signed};
use mirl_ir::{Extension, HeapType, Param, Signature, Type};
use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::limits::{MAX_LEAVES, MAX_NESTING, MAX_TYPE_BYTES, MAX_VECTOR_BITS};

/// The alignment of `i128` and all wider integers.
const MAX_INTEGER_ALIGN: u32 = 16;

/// All that differs between the data layouts of WebAssembly.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DataLayout {
    pub(crate) pointer_int: Type,
    pub(crate) fp128_align: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    /// A scalar, a vector or `void`.
    Leaf(Type),
    /// A position in [`Types`].
    Aggregate(u32),
}

impl Ty {
    pub(crate) const VOID: Self = Self::Leaf(Type::VOID);
}

/// The integer of so many `bits`, which a type at `at` asks for.
pub(crate) fn integer(bits: u64, at: usize) -> Result<Type> {
    let too_wide = || Error::limit(at, "the width of an integer", Type::MAX_INT_BITS);
    u32::try_from(bits).ok().and_then(Type::int).ok_or_else(too_wide)
}

/// The vector of so many `lanes`, which a type at `at` asks for.
pub(crate) fn vector(lane: Type, lanes: u64, at: usize) -> Result<Type> {
    match u32::try_from(lanes).ok().and_then(|lanes| lane.by(lanes)) {
        _ if lane.is_reference() => Err(Error::unsupported(at, "a vector of references")),
        Some(ty) if ty.constant_bits() <= MAX_VECTOR_BITS => Ok(ty),
        Some(_) => Err(Error::limit(at, "the width of a vector", MAX_VECTOR_BITS)),
        None if lanes == 0 => Err(Error::invalid(at, "a vector must have a lane")),
        None => Err(Error::limit(at, "the number of lanes", Type::MAX_LANES)),
    }
}

/// The address space of WebAssembly's globals and tables.
pub(crate) const VARIABLE_SPACE: u64 = 1;
const EXTERNREF_SPACE: u64 = 10;
const FUNCREF_SPACE: u64 = 20;

/// The type of a pointer into [`VARIABLE_SPACE`] while a body is read. No other value has it, and none outlasts the
/// translation: such a pointer only names the global or the table of an access.
pub(crate) const VARIABLE: Type = HeapType::None.nullable();

/// The type of a pointer at `at` into an address space.
pub(crate) fn pointer(space: u64, at: usize) -> Result<Type> {
    match space {
        VARIABLE_SPACE => Ok(VARIABLE),
        EXTERNREF_SPACE => Ok(Type::EXTERNREF),
        FUNCREF_SPACE => Ok(Type::FUNCREF),
        _ => admit_address_space(space, at).map(|()| Type::PTR),
    }
}

/// The type of what a call at `at` calls in an address space.
pub(crate) fn callee(space: u64, at: usize) -> Result<Type> {
    if space == FUNCREF_SPACE {
        Ok(Type::FUNCREF)
    } else {
        admit_address_space(space, at).map(|()| Type::PTR)
    }
}

/// Refuses a slot or a function at `at` that is not in the default address space.
pub(crate) fn admit_address_space(space: u64, at: usize) -> Result<()> {
    match space {
        0 => Ok(()),
        _ => Err(Error::unsupported(at, format_args!("this use of `addrspace({space})`"))),
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    /// The distance between the elements of an array.
    pub(crate) size: u64,
    pub(crate) align: u32,
    pub(crate) leaves: u64,
    depth: u32,
    /// Whether it is an array, or a struct with one in it.
    pub(crate) has_array: bool,
    /// The length of the longest such array of `i8`, up to 65,535.
    pub(crate) longest_string: u16,
}

/// A field or an element, and its place in its aggregate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub(crate) ty: Ty,
    pub(crate) offset: u64,
    pub(crate) first_leaf: u64,
}

/// A scalar or a vector, and its place in the outermost aggregate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leaf {
    pub(crate) ty: Type,
    pub(crate) offset: u64,
}

pub(crate) type Leaves = SmallVec<[Leaf; 4]>;

/// What a type is made of.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Parts<'t> {
    Leaf(Type),
    Array { element: Ty, count: u64 },
    Struct(&'t [Member]),
}

#[derive(Clone, Copy, Debug)]
enum Stored {
    Array { element: Ty, count: u64 },
    Struct { first_field: usize, count: usize },
}

#[derive(Clone, Debug, Default)]
struct Table {
    aggregates: Vec<(Layout, Stored)>,
    fields: Vec<Member>,
}

/// The aggregates that one thread knows.
#[derive(Clone, Debug)]
pub(crate) struct Types {
    pointer_int: Type,
    fp128_align: u32,
    shared: Arc<Table>,
    /// Numbered on from the end of `shared`.
    own: Table,
}

/// Adding types.
impl Types {
    pub(crate) fn new(DataLayout { pointer_int, fp128_align }: DataLayout) -> Self {
        Self { pointer_int, fp128_align, shared: Arc::default(), own: Table::default() }
    }

    /// Makes the types so far common to all clones. This happens once.
    pub(crate) fn share(&mut self) {
        debug_assert!(self.shared.aggregates.is_empty());
        self.shared = Arc::new(std::mem::take(&mut self.own));
    }

    /// Forgets the types that were added since [`Self::share`].
    pub(crate) fn forget_own(&mut self) {
        self.own.aggregates.clear();
        self.own.fields.clear();
    }

    pub(crate) fn add_array(&mut self, element: Ty, count: u64, at: usize) -> Result<Ty> {
        let inner = self.layout(element);
        let layout = Layout {
            size: inner.size.saturating_mul(count),
            align: inner.align,
            leaves: inner.leaves.saturating_mul(count),
            depth: inner.depth + 1,
            has_array: true,
            longest_string: if element == Ty::Leaf(Type::I8) {
                count.try_into().unwrap_or(u16::MAX)
            } else {
                0
            },
        };
        self.add(layout, Stored::Array { element, count }, at)
    }

    pub(crate) fn add_struct(&mut self, fields: &[Ty], packed: bool, at: usize) -> Result<Ty> {
        let stored = Stored::Struct { first_field: self.own.fields.len(), count: fields.len() };
        let mut whole =
            Layout { size: 0, align: 1, leaves: 0, depth: 1, has_array: false, longest_string: 0 };
        for &ty in fields {
            let field = self.layout(ty);
            let align = if packed { 1 } else { field.align };
            let offset = round_up(whole.size, align.into());
            self.own.fields.push(Member { ty, offset, first_leaf: whole.leaves });
            whole = Layout {
                size: offset.saturating_add(field.size),
                align: whole.align.max(align),
                leaves: whole.leaves.saturating_add(field.leaves),
                depth: whole.depth.max(field.depth + 1),
                has_array: whole.has_array || field.has_array,
                longest_string: whole.longest_string.max(field.longest_string),
            };
        }
        self.add(Layout { size: round_up(whole.size, whole.align.into()), ..whole }, stored, at)
    }

    fn add(&mut self, layout: Layout, stored: Stored, at: usize) -> Result<Ty> {
        if layout.size > MAX_TYPE_BYTES {
            return Err(Error::limit(at, "the size of a type", MAX_TYPE_BYTES));
        }
        if layout.depth > MAX_NESTING {
            return Err(Error::limit(at, "the nesting of a type", MAX_NESTING));
        }
        let position = self.shared.aggregates.len() + self.own.aggregates.len();
        self.own.aggregates.push((layout, stored));
        let too_many = |_| Error::limit(at, "the number of types", u32::MAX);
        u32::try_from(position).map(Ty::Aggregate).map_err(too_many)
    }
}

/// Asking about types.
impl Types {
    /// The integer that is as wide as a pointer.
    #[inline]
    pub(crate) fn pointer_int(&self) -> Type {
        self.pointer_int
    }

    /// `bits` as an unsigned address.
    #[inline]
    pub(crate) fn wrap_address(&self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.pointer_int.bits())
    }

    /// `bits` as a signed distance between addresses.
    #[inline]
    pub(crate) fn wrap_offset(&self, bits: u64) -> i64 {
        signed(bits, self.pointer_int.bits())
    }

    /// The width of a scalar or a vector, pointers included. The data layout gives a reference one byte.
    #[inline]
    pub(crate) fn bits(&self, ty: Type) -> u32 {
        if ty.is_reference() {
            return 8;
        }
        let lane = if ty.lane_type() == Type::PTR { self.pointer_int } else { ty };
        lane.lane_bits() * ty.lane_count()
    }

    #[inline]
    fn locate(&self, position: u32) -> (&Table, usize) {
        match (position as usize).checked_sub(self.shared.aggregates.len()) {
            Some(own) => (&self.own, own),
            None => (&self.shared, position as usize),
        }
    }

    #[inline]
    pub(crate) fn layout(&self, ty: Ty) -> Layout {
        match ty {
            Ty::Leaf(ty) => {
                let bytes = self.bits(ty).div_ceil(8);
                let natural = bytes.next_power_of_two();
                let align = match ty {
                    Type::F128 => self.fp128_align,
                    _ if ty.is_vector() => natural,
                    _ => natural.min(MAX_INTEGER_ALIGN),
                };
                let size = (bytes + align - 1) & !(align - 1);
                Layout {
                    size: size.into(),
                    align,
                    leaves: (ty != Type::VOID).into(),
                    depth: 0,
                    has_array: false,
                    longest_string: 0,
                }
            }
            Ty::Aggregate(position) => {
                let (table, position) = self.locate(position);
                table.aggregates[position].0
            }
        }
    }

    #[inline]
    pub(crate) fn parts(&self, ty: Ty) -> Parts<'_> {
        let (table, position) = match ty {
            Ty::Leaf(ty) => return Parts::Leaf(ty),
            Ty::Aggregate(position) => self.locate(position),
        };
        match table.aggregates[position].1 {
            Stored::Array { element, count } => Parts::Array { element, count },
            Stored::Struct { first_field, count } => {
                Parts::Struct(&table.fields[first_field..][..count])
            }
        }
    }

    /// The field or element at `index`, if there is one.
    pub(crate) fn member(&self, ty: Ty, index: u64) -> Option<Member> {
        match self.parts(ty) {
            Parts::Leaf(_) => None,
            Parts::Struct(fields) => fields.get(usize::try_from(index).ok()?).copied(),
            Parts::Array { element, count } => (index < count).then(|| {
                let Layout { size, leaves, .. } = self.layout(element);
                Member { ty: element, offset: size * index, first_leaf: leaves * index }
            }),
        }
    }

    /// The leaves of a value of type `ty`, in order.
    pub(crate) fn leaves(&self, ty: Ty, at: usize) -> Result<Leaves> {
        if self.layout(ty).leaves > MAX_LEAVES {
            return Err(Error::limit(at, "the number of scalars in one value", MAX_LEAVES));
        }
        let mut leaves = Leaves::new();
        self.collect_leaves(ty, 0, &mut leaves);
        Ok(leaves)
    }

    fn collect_leaves(&self, ty: Ty, offset: u64, leaves: &mut Leaves) {
        match ty {
            _ if self.layout(ty).leaves == 0 => {}
            Ty::Leaf(ty) => leaves.push(Leaf { ty, offset }),
            Ty::Aggregate(_) => {
                for member in (0..).map_while(|index| self.member(ty, index)) {
                    self.collect_leaves(member.ty, offset + member.offset, leaves);
                }
            }
        }
    }
}

/// Flattening the type of a function, as llc does.
impl Types {
    /// Whether a result of type `ty` is written through a hidden first parameter.
    #[inline]
    pub(crate) fn returns_in_memory(&self, ty: Ty) -> bool {
        matches!(ty, Ty::Aggregate(_)) && self.layout(ty).leaves > 1
    }

    /// Makes `signature` that of a function with this result and no stated parameters.
    #[inline]
    pub(crate) fn start_signature(
        &self,
        signature: &mut Signature,
        result: Ty,
        extension: Extension,
        at: usize,
    ) -> Result<()> {
        signature.params.clear();
        signature.results.clear();
        signature.variadic = false;
        if self.returns_in_memory(result) {
            signature.params.push(Type::PTR.into());
            return Ok(());
        }
        self.push_params(&mut signature.results, result, extension, at)
    }

    /// Adds one parameter per leaf of `ty`.
    #[inline(always)]
    pub(crate) fn push_params(
        &self,
        params: &mut Vec<Param>,
        ty: Ty,
        extension: Extension,
        at: usize,
    ) -> Result<()> {
        match ty {
            Ty::VOID => {}
            Ty::Leaf(ty) if ty.is_int() => params.push(Param::new(ty, extension)),
            Ty::Leaf(VARIABLE) => admit_address_space(VARIABLE_SPACE, at)?,
            Ty::Leaf(ty) => params.push(ty.into()),
            Ty::Aggregate(_) => self.push_leaves(params, ty, at)?,
        }
        Ok(())
    }

    fn push_leaves(&self, params: &mut Vec<Param>, ty: Ty, at: usize) -> Result<()> {
        params.extend(self.leaves(ty, at)?.iter().map(|leaf| Param::from(leaf.ty)));
        Ok(())
    }
}
