//! The type of a value, in 32 bits.
//!
//! Invariant: equal types have equal bits. Scalars and vectors spell themselves out, so threads make
//! them without a lock; only aggregates and defined heap types are looked up, in their module's [`Types`](crate::Types).

use std::fmt;

use crate::HeapType;

/// The type of a value: an integer, a float, a pointer, a vector of those, an aggregate, a reference or a root.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Type(u32);

/// What a [`Type`] is. Match it whole, so that a new kind of type fails to compile where it needs a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// The type of an instruction that gives no value.
    Void,
    /// An integer of so many bits.
    Int(u32),
    /// A float of so many bits: 16, 32, 64 or 128.
    Float(u32),
    /// An address.
    Ptr,
    /// Several scalars of one type.
    Vector {
        /// The type of each lane.
        lane: Type,
        /// The number of lanes.
        lanes: u32,
    },
    /// A struct, a union or an array, which the module's [`Types`](crate::Types) describe.
    Aggregate,
    /// A reference to something that the engine holds. It has no bytes, so it never lies in memory.
    Reference {
        /// What it refers to.
        heap: HeapType,
        /// Whether it may be null.
        nullable: bool,
    },
    /// A pointer that a language's own collector must find, and may change.
    Root,
}

const KIND_MASK: u32 = 0b111;
const VOID: u32 = 0;
const INT: u32 = 1;
const FLOAT: u32 = 2;
const PTR: u32 = 3;
const AGGREGATE: u32 = 4;
const REFERENCE: u32 = 5;
const ROOT: u32 = 6;
const NULLABLE: u32 = 1 << 3;
const HEAP_SHIFT: u32 = 4;
const BITS_SHIFT: u32 = 3;
const LANES_SHIFT: u32 = 17;
const SCALAR_MASK: u32 = (1 << LANES_SHIFT) - 1;

impl Type {
    /// The width of the widest integer.
    pub const MAX_INT_BITS: u32 = 4096;
    /// The most lanes in a vector.
    pub const MAX_LANES: u32 = 4096;

    /// The type of an instruction that gives no value.
    pub const VOID: Self = Self(VOID);
    /// A truth value.
    pub const I1: Self = Self::scalar(INT, 1);
    /// An 8-bit integer.
    pub const I8: Self = Self::scalar(INT, 8);
    /// A 16-bit integer.
    pub const I16: Self = Self::scalar(INT, 16);
    /// A 32-bit integer.
    pub const I32: Self = Self::scalar(INT, 32);
    /// A 64-bit integer.
    pub const I64: Self = Self::scalar(INT, 64);
    /// A 128-bit integer.
    pub const I128: Self = Self::scalar(INT, 128);
    /// IEEE 754 binary16.
    pub const F16: Self = Self::scalar(FLOAT, 16);
    /// IEEE 754 binary32.
    pub const F32: Self = Self::scalar(FLOAT, 32);
    /// IEEE 754 binary64.
    pub const F64: Self = Self::scalar(FLOAT, 64);
    /// IEEE 754 binary128.
    pub const F128: Self = Self::scalar(FLOAT, 128);
    /// The address of data or of a function, as wide as the target says.
    pub const PTR: Self = Self::scalar(PTR, 0);
    /// A reference to a caught exception, which `throw_ref` throws again.
    pub const EXN: Self = HeapType::Exn.nullable();
    /// A reference to anything of the host's, or null.
    pub const EXTERNREF: Self = HeapType::Extern.nullable();
    /// A reference to any function, or null.
    pub const FUNCREF: Self = HeapType::Func.nullable();
    /// A reference to any struct, array or `i31`, or null.
    pub const ANYREF: Self = HeapType::Any.nullable();
    /// A pointer into the heap of a language's own collector. It is as wide as a pointer, and follows its object
    /// when that moves.
    pub const ROOT: Self = Self(ROOT);

    /// The type of references to `heap`.
    #[inline]
    pub const fn reference(heap: HeapType, nullable: bool) -> Self {
        Self(REFERENCE | if nullable { NULLABLE } else { 0 } | heap.number() << HEAP_SHIFT)
    }

    const fn scalar(kind: u32, bits: u32) -> Self {
        Self(kind | bits << BITS_SHIFT)
    }

    /// The integer of `bits` bits, from 1 to [`Self::MAX_INT_BITS`].
    #[inline]
    pub const fn int(bits: u32) -> Option<Self> {
        if bits >= 1 && bits <= Self::MAX_INT_BITS { Some(Self::scalar(INT, bits)) } else { None }
    }

    /// The integer of `bits` bits, up to twice the usual limit: the legaliser works with whole products.
    #[doc(hidden)]
    #[inline]
    pub const fn working_int(bits: u32) -> Self {
        assert!(bits >= 1 && bits <= 2 * Self::MAX_INT_BITS);
        Self::scalar(INT, bits)
    }

    /// The vector of `lanes` scalars of this type, from 1 to [`Self::MAX_LANES`].
    #[inline]
    pub const fn by(self, lanes: u32) -> Option<Self> {
        if self.is_scalar() && lanes >= 1 && lanes <= Self::MAX_LANES {
            Some(Self(self.0 | lanes << LANES_SHIFT))
        } else {
            None
        }
    }

    /// What kind of type this is.
    #[inline]
    pub const fn kind(self) -> TypeKind {
        match self.0 & KIND_MASK {
            AGGREGATE => TypeKind::Aggregate,
            REFERENCE => TypeKind::Reference {
                heap: HeapType::from_number(self.0 >> HEAP_SHIFT),
                nullable: self.0 & NULLABLE != 0,
            },
            _ if self.0 > SCALAR_MASK => {
                TypeKind::Vector { lane: Self(self.0 & SCALAR_MASK), lanes: self.0 >> LANES_SHIFT }
            }
            INT => TypeKind::Int(self.0 >> BITS_SHIFT),
            FLOAT => TypeKind::Float(self.0 >> BITS_SHIFT),
            PTR => TypeKind::Ptr,
            VOID => TypeKind::Void,
            ROOT => TypeKind::Root,
            _ => panic!("no constructor makes a type with this tag"),
        }
    }

    /// Whether this is a scalar integer.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.0 & (KIND_MASK | !SCALAR_MASK) == INT
    }

    /// Whether this is a scalar float.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.0 & (KIND_MASK | !SCALAR_MASK) == FLOAT
    }

    /// Whether this is one integer, float or pointer.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        matches!(self.0 & (KIND_MASK | !SCALAR_MASK), INT | FLOAT | PTR)
    }

    /// Whether this is a vector.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 > SCALAR_MASK && self.is_spelled_out()
    }

    /// Whether this is one of the six vectors that WebAssembly computes with.
    pub(crate) const fn is_v128(self) -> bool {
        self.is_vector()
            && self.bits() == 128
            && matches!(
                self.lane_type(),
                Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::F32 | Self::F64
            )
    }

    /// Whether this is a struct, a union or an array.
    #[inline]
    pub const fn is_aggregate(self) -> bool {
        self.0 & KIND_MASK == AGGREGATE
    }

    /// Whether this is a reference.
    #[inline]
    pub const fn is_reference(self) -> bool {
        self.0 & KIND_MASK == REFERENCE
    }

    /// Whether this is a reference that may be null.
    #[inline]
    pub const fn is_nullable(self) -> bool {
        self.0 & (KIND_MASK | NULLABLE) == REFERENCE | NULLABLE
    }

    /// What a reference refers to.
    #[inline]
    pub const fn heap_type(self) -> Option<HeapType> {
        if self.is_reference() { Some(HeapType::from_number(self.0 >> HEAP_SHIFT)) } else { None }
    }

    /// The same reference, with or without null. Any other type stays as it is.
    #[inline]
    #[must_use]
    pub const fn with_null(self, nullable: bool) -> Self {
        match self.heap_type() {
            Some(heap) => Self::reference(heap, nullable),
            None => self,
        }
    }

    /// Whether there is a constant of this type: zero bits, or null. Only aggregates and references without null have none.
    #[inline]
    pub const fn has_zero(self) -> bool {
        self.is_nullable() || self.0 == ROOT || self.is_spelled_out() && self.0 != VOID
    }

    /// Whether the upper bits hold a width and lanes.
    #[inline]
    const fn is_spelled_out(self) -> bool {
        self.0 & KIND_MASK < AGGREGATE
    }

    /// The type of a vector's lanes; any other type is its own lane.
    #[inline]
    pub const fn lane_type(self) -> Self {
        if self.is_spelled_out() { Self(self.0 & SCALAR_MASK) } else { self }
    }

    /// How many lanes a vector has; any other type has one.
    #[inline]
    pub const fn lane_count(self) -> u32 {
        if self.is_vector() { self.0 >> LANES_SHIFT } else { 1 }
    }

    /// The width of an integer or float, or of a lane of them. Zero for any other type.
    #[inline]
    pub const fn lane_bits(self) -> u32 {
        if self.is_spelled_out() { (self.0 & SCALAR_MASK) >> BITS_SHIFT } else { 0 }
    }

    /// The width of all lanes together. Zero unless they are integers or floats.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.lane_bits() * self.lane_count()
    }

    /// The scalar `lane` if this is a scalar, or a vector of it with as many lanes as this one.
    #[inline]
    pub const fn with_lane_type(self, lane: Self) -> Self {
        if self.is_vector() && lane.is_scalar() {
            Self(lane.0 | self.0 & !SCALAR_MASK)
        } else {
            lane
        }
    }

    /// The type as the immediate of an instruction.
    #[inline]
    pub(crate) const fn to_immediate(self) -> u32 {
        self.0
    }

    /// The type that an immediate names; `void` unless that is a reference.
    #[inline]
    pub(crate) const fn from_immediate(bits: u32) -> Self {
        if Self(bits).is_reference() { Self(bits) } else { Self::VOID }
    }

    pub(crate) const MAX_AGGREGATES: usize = 1 << (32 - BITS_SHIFT);

    pub(crate) const fn aggregate(index: usize) -> Self {
        Self(AGGREGATE | (index as u32) << BITS_SHIFT)
    }

    /// An aggregate's position in its module's table.
    #[doc(hidden)]
    #[inline]
    pub const fn aggregate_index(self) -> Option<usize> {
        if self.is_aggregate() { Some((self.0 >> BITS_SHIFT) as usize) } else { None }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            TypeKind::Void => f.write_str("void"),
            TypeKind::Int(bits) => write!(f, "i{bits}"),
            TypeKind::Float(bits) => write!(f, "f{bits}"),
            TypeKind::Ptr => f.write_str("ptr"),
            TypeKind::Root => f.write_str("root"),
            TypeKind::Reference { heap, nullable } => {
                f.write_str(&crate::heap::spell_reference(heap, nullable, |id| format!("${id}")))
            }
            TypeKind::Vector { lane, lanes } => write!(f, "<{lanes} x {lane}>"),
            TypeKind::Aggregate => write!(f, "$t{}", self.0 >> BITS_SHIFT),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::Type;

    #[test]
    fn the_widest_types_keep_their_parts() {
        let lane = Type::int(Type::MAX_INT_BITS).unwrap();
        let vector = lane.by(Type::MAX_LANES).unwrap();
        assert_eq!((vector.lane_type(), vector.lane_count()), (lane, Type::MAX_LANES));
        assert_eq!(vector.with_lane_type(Type::I1).to_string(), "<4096 x i1>");
        assert!(lane.is_int() && !vector.is_int() && !vector.is_scalar());
    }

    #[test]
    fn a_late_aggregate_is_not_mistaken_for_a_vector() {
        let ty = Type::aggregate(1 << 20);
        assert!(ty.is_aggregate() && !ty.is_vector() && !ty.is_scalar());
        assert_eq!(ty.aggregate_index(), Some(1 << 20));
    }

    #[test]
    fn types_out_of_range_do_not_exist() {
        assert_eq!([Type::int(0), Type::int(4097), Type::I8.by(0), Type::VOID.by(2)], [None; 4]);
    }
}
