//! The opcode table: one row per instruction.
//!
//! A row gives the name in the text form, the typing rule, the [`Stage`] at which the opcode may stand, the names
//! of its operands where those of its shape will not do, its properties, and the flags that it takes.

use super::TerminatorKind::{self, *};
use super::{Properties, Row, Stage};
use crate::shape::{Class::*, Gives::*, Shape::*, Width::*};
use crate::{Flags, Type};

macro_rules! opcodes {
    ($(
        $(#[doc = $doc:literal])+
        $opcode:ident $name:literal $shape:expr, $stage:ident $(($($operand:ident),+))?
        [$($property:ident)*] $(takes $($flag:ident)+)?;
    )*) => {
        /// What an instruction does. Operations on scalars also work on vectors, lane by lane.
        ///
        /// Later versions add opcodes. The enum is exhaustive even so, for a back end should not compile
        /// until it knows them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Opcode {
            $($(#[doc = $doc])+ $opcode,)*
        }

        pub(super) const ALL: &[Opcode] = &[$(Opcode::$opcode),*];
        pub(super) static ROWS: [Row; ALL.len()] = [$(Row {
            name: $name,
            summary: concat!($($doc),+),
            shape: $shape,
            stage: Stage::$stage,
            operand_names: &[$($(stringify!($operand)),+)?],
            flags: Flags::empty()$($(.union(Flags::$flag))+)?,
        }),*];
        // The columns that every pass reads, kept dense.
        pub(super) static ARITIES: [Option<u8>; ALL.len()] = [$($shape.arity()),*];
        pub(super) static TERMINATOR_KINDS: [Option<TerminatorKind>; ALL.len()] =
            [$(if let Terminator(kind) = $shape { Some(kind) } else { None }),*];
        pub(super) static PROPERTIES: [Properties; ALL.len()] =
            [$(Properties::of_shape($shape)$(.union(Properties::$property))*),*];

        impl Opcode {
            /// The opcode that the text form calls `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$opcode),)*
                    _ => None,
                }
            }
        }
    };
}

opcodes! {
    /// The stated bits. A reference that is a constant is null.
    Const "const" Floating, Both [LITERAL];
    /// An arbitrary value, which may differ at each use.
    Any "any" Floating, Both [LITERAL];
    /// The address of a symbol, plus a constant. That of a function is an opaque table slot or, with the type of a
    /// reference, a reference to it.
    Address "address" Floating, Both [LITERAL NAMES_SYMBOL];
    /// The table, memory or segment that an instruction works on; for a memory, with an offset. It is no value, and
    /// stands only where an opcode asks for it.
    Entity "entity" Floating, Both [LITERAL NAMES_SYMBOL];
    /// The address of a stack slot, plus a constant.
    SlotAddress "slot" Floating, Both [LITERAL];
    /// The lowest address of the function's frame. Made only by the legaliser.
    FrameBase "frame.base" Floating, Legal [LITERAL];
    /// A parameter of a block.
    Param "param" Floating, Both [];
    /// A result of an instruction other than its first.
    Result "result" Floating, Both [];
    /// A value of the payload of a caught exception. It stands only on the edge of a handler.
    Payload "payload" Floating, Both [];
    /// The reference to a caught exception. It stands only on the edge of a handler.
    Exception "exception" Floating, Both [];

    /// Addition, wrapping on overflow.
    Add "add" Binary(Int), Both [COMMUTES] takes NOWRAP;
    /// Subtraction, wrapping on overflow.
    Sub "sub" Binary(Int), Both [];
    /// Multiplication, wrapping on overflow.
    Mul "mul" Binary(Int), Both [COMMUTES] takes NOWRAP;
    /// Unsigned division. Traps on a zero divisor.
    Udiv "udiv" Binary(Int), Both [MAY_TRAP] takes UNCHECKED;
    /// Signed division, rounding toward zero. Traps on a zero divisor, and on MIN by -1.
    Sdiv "sdiv" Binary(Int), Both [MAY_TRAP] takes UNCHECKED;
    /// Unsigned remainder. Traps on a zero divisor.
    Urem "urem" Binary(Int), Both [MAY_TRAP] takes UNCHECKED;
    /// Signed remainder, with the sign of the dividend. Traps where `sdiv` does.
    Srem "srem" Binary(Int), Both [MAY_TRAP] takes UNCHECKED;
    /// As `srem`, but MIN by -1 gives zero, as it does in WebAssembly.
    SremWrapping "srem.wrapping" Binary(Int), Source [MAY_TRAP];
    /// Bitwise and.
    And "and" Binary(Int), Both [COMMUTES];
    /// Bitwise or.
    Or "or" Binary(Int), Both [COMMUTES];
    /// Bitwise exclusive or.
    Xor "xor" Binary(Int), Both [COMMUTES];
    /// Shift left, by the amount modulo the width.
    Shl "shl" Binary(Int), Both (value, amount) [] takes UNCHECKED NOWRAP;
    /// Shift right, filling with zeros, by the amount modulo the width.
    Lshr "lshr" Binary(Int), Both (value, amount) [] takes UNCHECKED;
    /// Shift right, filling with the sign, by the amount modulo the width.
    Ashr "ashr" Binary(Int), Both (value, amount) [] takes UNCHECKED;
    /// Rotation to the left.
    Rotl "rotl" Binary(Int), Both (value, amount) [];
    /// Rotation to the right.
    Rotr "rotr" Binary(Int), Both (value, amount) [];
    /// The upper half of `a:b` shifted left, by the amount modulo the width.
    Fshl "fshl" Ternary(Int), Source (high, low, amount) [];
    /// The lower half of `a:b` shifted right, by the amount modulo the width.
    Fshr "fshr" Ternary(Int), Source (high, low, amount) [];
    /// The number of leading zeros; the width for zero.
    Clz "clz" Unary(Int), Both [];
    /// The number of trailing zeros; the width for zero.
    Ctz "ctz" Unary(Int), Both [];
    /// The number of ones.
    Popcnt "popcnt" Unary(Int), Both [];
    /// The bytes in reverse order. The width is a multiple of 8.
    Bswap "bswap" Unary(Int), Source [];
    /// The bits in reverse order.
    Bitrev "bitrev" Unary(Int), Source [];
    /// The absolute value; MIN stays MIN.
    Abs "abs" Unary(Int), Source [];
    /// The unsigned minimum.
    Umin "umin" Binary(Int), Source [COMMUTES];
    /// The unsigned maximum.
    Umax "umax" Binary(Int), Source [COMMUTES];
    /// The signed minimum.
    Smin "smin" Binary(Int), Source [COMMUTES];
    /// The signed maximum.
    Smax "smax" Binary(Int), Source [COMMUTES];
    /// Unsigned addition, clamped to the type's range.
    UaddSat "uadd.sat" Binary(Int), Source [COMMUTES];
    /// Signed addition, clamped to the type's range.
    SaddSat "sadd.sat" Binary(Int), Source [COMMUTES];
    /// Unsigned subtraction, clamped to the type's range.
    UsubSat "usub.sat" Binary(Int), Source [];
    /// Signed subtraction, clamped to the type's range.
    SsubSat "ssub.sat" Binary(Int), Source [];
    /// The unsigned average, rounded up.
    Uavg "uavg" Binary(Int), Source [COMMUTES];
    /// The product of signed fractions that have all bits but the sign after the point: rounded to
    /// nearest with ties upward, and clamped.
    SmulFixed "smul.fixed" Binary(Int), Source [COMMUTES];
    /// The sum of the operand's two halves, read as unsigned. The width is even.
    UaddHalves "uadd.halves" Unary(Int), Source [];
    /// The sum of the operand's two halves, read as signed. The width is even.
    SaddHalves "sadd.halves" Unary(Int), Source [];
    /// The product of the signed lower halves plus that of the upper ones, wrapping. The width is even.
    DotHalves "dot.halves" Binary(Int), Source [COMMUTES];
    /// The bits of the first operand where the third has ones, and elsewhere those of the second.
    Bitselect "bitselect" Ternary(Int), Source (if_one, if_zero, mask) [];
    /// Whether unsigned addition overflows.
    UaddOverflow "uadd.overflow" Test(Int), Source [COMMUTES];
    /// Whether signed addition overflows.
    SaddOverflow "sadd.overflow" Test(Int), Source [COMMUTES];
    /// Whether unsigned subtraction overflows.
    UsubOverflow "usub.overflow" Test(Int), Source [];
    /// Whether signed subtraction overflows.
    SsubOverflow "ssub.overflow" Test(Int), Source [];
    /// Whether unsigned multiplication overflows.
    UmulOverflow "umul.overflow" Test(Int), Source [COMMUTES];
    /// Whether signed multiplication overflows.
    SmulOverflow "smul.overflow" Test(Int), Source [COMMUTES];

    /// Equal.
    Eq "icmp.eq" Test(IntOrPtr), Both [COMMUTES];
    /// Not equal.
    Ne "icmp.ne" Test(IntOrPtr), Both [COMMUTES];
    /// Unsigned less than.
    Ult "icmp.ult" Test(IntOrPtr), Both [];
    /// Unsigned less or equal.
    Ule "icmp.ule" Test(IntOrPtr), Both [];
    /// Unsigned greater than.
    Ugt "icmp.ugt" Test(IntOrPtr), Both [];
    /// Unsigned greater or equal.
    Uge "icmp.uge" Test(IntOrPtr), Both [];
    /// Signed less than.
    Slt "icmp.slt" Test(IntOrPtr), Both [];
    /// Signed less or equal.
    Sle "icmp.sle" Test(IntOrPtr), Both [];
    /// Signed greater than.
    Sgt "icmp.sgt" Test(IntOrPtr), Both [];
    /// Signed greater or equal.
    Sge "icmp.sge" Test(IntOrPtr), Both [];

    /// Addition. Like all float arithmetic it rounds to nearest, ties to even.
    Fadd "fadd" Binary(Float), Both [COMMUTES];
    /// Subtraction.
    Fsub "fsub" Binary(Float), Both [];
    /// Multiplication.
    Fmul "fmul" Binary(Float), Both [COMMUTES];
    /// Division.
    Fdiv "fdiv" Binary(Float), Both [];
    /// `a * b + c`, rounded once. Calls the library's `fma`.
    Fma "fma" Ternary(Float), Source [COMMUTES];
    /// Flips the sign bit.
    Fneg "fneg" Unary(Float), Both [];
    /// Clears the sign bit.
    Fabs "fabs" Unary(Float), Both [];
    /// The first operand with the sign bit of the second.
    Copysign "copysign" Binary(Float), Both [];
    /// The square root.
    Sqrt "sqrt" Unary(Float), Both [];
    /// Rounds up to an integer.
    Ceil "ceil" Unary(Float), Both [];
    /// Rounds down to an integer.
    Floor "floor" Unary(Float), Both [];
    /// Rounds toward zero to an integer.
    Ftrunc "ftrunc" Unary(Float), Both [];
    /// Rounds to the nearest integer, ties to even.
    Nearest "nearest" Unary(Float), Both [];
    /// The minimum, with -0 below +0. A NaN if either operand is one.
    Fmin "fmin" Binary(Float), Both [COMMUTES];
    /// The maximum, with -0 below +0. A NaN if either operand is one.
    Fmax "fmax" Binary(Float), Both [COMMUTES];
    /// As `fmin`, but the other operand if just one is a NaN.
    FminNum "fmin.num" Binary(Float), Source [COMMUTES];
    /// As `fmax`, but the other operand if just one is a NaN.
    FmaxNum "fmax.num" Binary(Float), Source [COMMUTES];

    /// The library's `fmod`.
    Frem "frem" Binary(Float), Source [];
    /// The library's `round`: ties go away from zero.
    Round "round" Unary(Float), Source [];
    /// The library's `sin`.
    Sin "sin" Unary(Float), Source [];
    /// The library's `cos`.
    Cos "cos" Unary(Float), Source [];
    /// The library's `tan`.
    Tan "tan" Unary(Float), Source [];
    /// The library's `asin`.
    Asin "asin" Unary(Float), Source [];
    /// The library's `acos`.
    Acos "acos" Unary(Float), Source [];
    /// The library's `atan`.
    Atan "atan" Unary(Float), Source [];
    /// The library's `sinh`.
    Sinh "sinh" Unary(Float), Source [];
    /// The library's `cosh`.
    Cosh "cosh" Unary(Float), Source [];
    /// The library's `tanh`.
    Tanh "tanh" Unary(Float), Source [];
    /// The library's `exp`.
    Exp "exp" Unary(Float), Source [];
    /// The library's `exp2`.
    Exp2 "exp2" Unary(Float), Source [];
    /// The library's `exp10`.
    Exp10 "exp10" Unary(Float), Source [];
    /// The library's `log`.
    Log "log" Unary(Float), Source [];
    /// The library's `log2`.
    Log2 "log2" Unary(Float), Source [];
    /// The library's `log10`.
    Log10 "log10" Unary(Float), Source [];
    /// The library's `atan2`.
    Atan2 "atan2" Binary(Float), Source [];
    /// The library's `pow`.
    Pow "pow" Binary(Float), Source [];
    /// A power with an integer exponent, by repeated squaring.
    Powi "powi" Scale, Source [];
    /// The library's `ldexp`.
    Ldexp "ldexp" Scale, Source [];
    /// The fraction that the library's `frexp` gives.
    FrexpFraction "frexp.fraction" Unary(Float), Source [];
    /// The exponent that the library's `frexp` gives.
    FrexpExponent "frexp.exponent" Exponent, Source [];

    /// Equal; false for a NaN.
    Foeq "fcmp.oeq" Test(Float), Both [COMMUTES];
    /// Not equal; false for a NaN.
    Fone "fcmp.one" Test(Float), Source [COMMUTES];
    /// Less than; false for a NaN.
    Folt "fcmp.olt" Test(Float), Both [];
    /// Less or equal; false for a NaN.
    Fole "fcmp.ole" Test(Float), Both [];
    /// Greater than; false for a NaN.
    Fogt "fcmp.ogt" Test(Float), Both [];
    /// Greater or equal; false for a NaN.
    Foge "fcmp.oge" Test(Float), Both [];
    /// Neither operand is a NaN.
    Ford "fcmp.ord" Test(Float), Source [COMMUTES];
    /// Equal; true for a NaN.
    Fueq "fcmp.ueq" Test(Float), Source [COMMUTES];
    /// Not equal; true for a NaN.
    Fune "fcmp.une" Test(Float), Both [COMMUTES];
    /// Less than; true for a NaN.
    Fult "fcmp.ult" Test(Float), Source [];
    /// Less or equal; true for a NaN.
    Fule "fcmp.ule" Test(Float), Source [];
    /// Greater than; true for a NaN.
    Fugt "fcmp.ugt" Test(Float), Source [];
    /// Greater or equal; true for a NaN.
    Fuge "fcmp.uge" Test(Float), Source [];
    /// An operand is a NaN.
    Funo "fcmp.uno" Test(Float), Source [COMMUTES];

    /// Drops upper bits.
    Trunc "trunc" Convert(Int, Int, Narrower), Both [];
    /// A signed integer as the nearest narrower signed one.
    TruncSsat "trunc.ssat" Convert(Int, Int, Narrower), Source [];
    /// A signed integer as the nearest narrower unsigned one.
    TruncUsat "trunc.usat" Convert(Int, Int, Narrower), Source [];
    /// Widens with zeros.
    Zext "zext" Convert(Int, Int, Wider), Both [];
    /// Widens with copies of the sign.
    Sext "sext" Convert(Int, Int, Wider), Both [];
    /// Rounds to a narrower float.
    Fptrunc "fptrunc" Convert(Float, Float, Narrower), Both [];
    /// The same number as a wider float.
    Fpext "fpext" Convert(Float, Float, Wider), Both [];
    /// To an unsigned integer, toward zero. Traps on a NaN, or if the result does not fit.
    Fptoui "fptoui" Convert(Float, Int, Free), Both [MAY_TRAP] takes UNCHECKED;
    /// To a signed integer, toward zero. Traps on a NaN, or if the result does not fit.
    Fptosi "fptosi" Convert(Float, Int, Free), Both [MAY_TRAP] takes UNCHECKED;
    /// To an unsigned integer, clamped; zero for a NaN.
    FptouiSat "fptoui.sat" Convert(Float, Int, Free), Both [];
    /// To a signed integer, clamped; zero for a NaN.
    FptosiSat "fptosi.sat" Convert(Float, Int, Free), Both [];
    /// The float nearest to an unsigned integer.
    Uitofp "uitofp" Convert(Int, Float, Free), Both [];
    /// The float nearest to a signed integer.
    Sitofp "sitofp" Convert(Int, Float, Free), Both [];
    /// The same bits as another type. Lane 0 is the lowest.
    Bitcast "bitcast" Convert(Number, Number, SameTotal), Both [];
    /// An address as an integer, truncated or widened with zeros.
    PtrToInt "ptrtoint" Convert(Ptr, Int, Free), Source [];
    /// An integer as an address, truncated or widened with zeros.
    IntToPtr "inttoptr" Convert(Int, Ptr, Free), Source [];

    /// Adds bytes to an address. The offset is first truncated or sign-extended to a pointer's
    /// width.
    PtrAdd "ptr.add" PtrAdd, Source [] takes NOWRAP INBOUNDS;
    /// The second operand if the first is true, else the third.
    Select "select" Select, Source [];
    /// A vector, array or struct of the given members.
    Make "make" Make, Source [];
    /// A member. A lane out of range is arbitrary.
    Extract "extract" Extract, Source [];
    /// A copy with one member replaced. With a lane out of range the result is arbitrary.
    Insert "insert" Insert, Source [];
    /// A vector with the operand in every lane.
    Splat "splat" Splat, Source [];
    /// Picks lanes from two vectors by constant indices; those of the second follow those of the
    /// first.
    Shuffle "shuffle" Shuffle, Source [];
    /// Picks lanes of the first vector by the unsigned indices in the second. One out of range picks zero.
    Swizzle "swizzle" Binary(Int), Source (vector, indices) [];
    /// The sum of all lanes.
    ReduceAdd "reduce.add" Reduce(Int), Source [];
    /// The product of all lanes.
    ReduceMul "reduce.mul" Reduce(Int), Source [];
    /// The bitwise and of all lanes.
    ReduceAnd "reduce.and" Reduce(Int), Source [];
    /// The bitwise or of all lanes.
    ReduceOr "reduce.or" Reduce(Int), Source [];
    /// The exclusive or of all lanes.
    ReduceXor "reduce.xor" Reduce(Int), Source [];
    /// The least lane, unsigned.
    ReduceUmin "reduce.umin" Reduce(Int), Source [];
    /// The greatest lane, unsigned.
    ReduceUmax "reduce.umax" Reduce(Int), Source [];
    /// The least lane, signed.
    ReduceSmin "reduce.smin" Reduce(Int), Source [];
    /// The greatest lane, signed.
    ReduceSmax "reduce.smax" Reduce(Int), Source [];

    /// Reads memory. Bytes that were never written are arbitrary.
    Load "load" Load, Both [READS] takes VOLATILE ATOMIC;
    /// Writes memory. Bits that only fill up the last byte become zeros.
    Store "store" Store, Both [WRITES] takes VOLATILE ATOMIC;
    /// Copies between ranges that are the same or disjoint. Never traps at length 0.
    MemCopy "mem.copy" Copy, Source [READS WRITES] takes VOLATILE;
    /// Copies between ranges that may overlap. Never traps at length 0.
    MemMove "mem.move" Copy, Both [READS WRITES] takes VOLATILE;
    /// Sets each byte of a range. Never traps at length 0.
    MemFill "mem.fill" Fill, Both [WRITES] takes VOLATILE;
    /// The size of memory, in pages.
    MemorySize "memory.size" Query, Both [READS];
    /// Adds pages to memory, and gives its old size in pages, or -1.
    MemoryGrow "memory.grow" Unary(Int), Both (pages) [READS WRITES];
    /// Reads a wasm global.
    GlobalGet "var.get" GetGlobal, Both [READS];
    /// Writes a wasm global.
    GlobalSet "var.set" SetGlobal, Both [WRITES];

    /// Stores, and gives the old value. All atomics are sequentially consistent.
    AtomicSwap "atomic.swap" Update(Scalar), Both [READS WRITES];
    /// Applies `add` to memory, and gives the old value.
    AtomicAdd "atomic.add" Update(Int), Both [READS WRITES];
    /// Applies `sub` to memory, and gives the old value.
    AtomicSub "atomic.sub" Update(Int), Both [READS WRITES];
    /// Applies `and` to memory, and gives the old value.
    AtomicAnd "atomic.and" Update(Int), Both [READS WRITES];
    /// Applies `or` to memory, and gives the old value.
    AtomicOr "atomic.or" Update(Int), Both [READS WRITES];
    /// Applies `xor` to memory, and gives the old value.
    AtomicXor "atomic.xor" Update(Int), Both [READS WRITES];
    /// Applies `umin` to memory, and gives the old value.
    AtomicUmin "atomic.umin" Update(Int), Source [READS WRITES];
    /// Applies `umax` to memory, and gives the old value.
    AtomicUmax "atomic.umax" Update(Int), Source [READS WRITES];
    /// Applies `smin` to memory, and gives the old value.
    AtomicSmin "atomic.smin" Update(Int), Source [READS WRITES];
    /// Applies `smax` to memory, and gives the old value.
    AtomicSmax "atomic.smax" Update(Int), Source [READS WRITES];
    /// Applies `fadd` to memory, and gives the old value.
    AtomicFadd "atomic.fadd" Update(Float), Source [READS WRITES];
    /// Applies `fsub` to memory, and gives the old value.
    AtomicFsub "atomic.fsub" Update(Float), Source [READS WRITES];
    /// Applies `fmin.num` to memory, and gives the old value.
    AtomicFminNum "atomic.fmin.num" Update(Float), Source [READS WRITES];
    /// Applies `fmax.num` to memory, and gives the old value.
    AtomicFmaxNum "atomic.fmax.num" Update(Float), Source [READS WRITES];
    /// Stores the complement of `and`, and gives the old value.
    AtomicNand "atomic.nand" Update(Int), Source [READS WRITES];
    /// Stores the new value if memory holds the expected one, and gives the old value.
    AtomicCas "atomic.cas" Exchange, Both [READS WRITES];
    /// Sleeps while memory holds the value, for at most the nanoseconds given unless they are
    /// negative. Gives 0 if woken, 1 if the value differs, 2 on time-out.
    AtomicWait "atomic.wait" Wait, Both [READS WRITES];
    /// Wakes up to so many waiters, and gives their number.
    AtomicNotify "atomic.notify" Fixed(&[Type::PTR, Type::I32], Type::I32), Both (address, count) [READS WRITES];
    /// Orders the accesses before it and after it, for all threads.
    Fence "fence" Fixed(&[], Type::VOID), Both [READS WRITES];

    /// Whether a reference or a root is null.
    RefIsNull "ref.is_null" Declared(Some(1), Derived), Both (reference) [];
    /// Whether two `eqref`s, or two roots, are the same.
    RefEq "ref.eq" Declared(Some(2), Derived), Both (a, b) [COMMUTES];
    /// Whether a reference has the type that the instruction names.
    RefTest "ref.test" Declared(Some(1), Derived), Both (reference) [];
    /// The same reference as another type of its hierarchy. Traps unless it has that type.
    RefCast "ref.cast" Declared(Some(1), Converted), Both (reference) [MAY_TRAP] takes UNCHECKED;
    /// An `externref` as an `anyref`, or the reverse. Null stays null, and the way back gives the same reference.
    RefConvert "ref.convert" Declared(Some(1), Converted), Both (reference) [];
    /// The lower 31 bits of an `i32`, as a reference.
    RefI31 "ref.i31" Declared(Some(1), Derived), Both (value) [];
    /// The bits of an `i31ref` as an `i32`, widened with their sign. Traps on null.
    I31GetS "i31.get_s" Declared(Some(1), Derived), Both (reference) [MAY_TRAP] takes UNCHECKED;
    /// The bits of an `i31ref` as an `i32`, widened with a zero. Traps on null.
    I31GetU "i31.get_u" Declared(Some(1), Derived), Both (reference) [MAY_TRAP] takes UNCHECKED;
    /// A new struct on the engine's heap.
    StructNew "struct.new" Declared(None, Allocated), Both (fields) [READS ALLOCATES];
    /// Reads the field that the instruction names. Traps on null.
    StructGet "struct.get" Declared(Some(1), Derived), Both (object) [READS MAY_TRAP] takes UNCHECKED;
    /// Writes the mutable field that the instruction names. Traps on null.
    StructSet "struct.set" Declared(Some(2), Nothing), Both (object, value) [WRITES MAY_TRAP] takes UNCHECKED;
    /// A new array with one value in each element.
    ArrayNew "array.new" Declared(Some(2), Allocated), Both (value, length) [READS ALLOCATES];
    /// A new array of these elements.
    ArrayNewFixed "array.new_fixed" Declared(None, Allocated), Both (elements) [READS ALLOCATES];
    /// A new array with elements from a segment. Traps if they pass its end.
    ArrayNewSegment "array.new_segment" Declared(Some(3), Allocated), Both (segment, offset, length) [READS ALLOCATES MAY_TRAP];
    /// The length of an array. Traps on null.
    ArrayLen "array.len" Declared(Some(1), Derived), Both (array) [MAY_TRAP] takes UNCHECKED;
    /// Reads an element. Traps on null, and past the end.
    ArrayGet "array.get" Declared(Some(2), Derived), Both (array, index) [READS MAY_TRAP] takes UNCHECKED;
    /// Writes a mutable element. Traps on null, and past the end.
    ArraySet "array.set" Declared(Some(3), Nothing), Both (array, index, value) [WRITES MAY_TRAP] takes UNCHECKED;
    /// Sets a range of elements. Like each instruction on a range below, it traps before it writes if a range passes its end.
    ArrayFill "array.fill" Declared(None, Nothing), Both (array, index, value, length) [WRITES MAY_TRAP];
    /// Copies between ranges of arrays, which may overlap.
    ArrayCopy "array.copy" Declared(None, Nothing), Both (destination, to, source, from, length) [READS WRITES MAY_TRAP];
    /// Copies from a segment into an array.
    ArrayInit "array.init" Declared(None, Nothing), Both (segment, array, to, from, length) [READS WRITES MAY_TRAP];

    /// Reads an entry of a table. Traps past the end.
    TableGet "table.get" Declared(Some(2), Derived), Both (table, index) [READS MAY_TRAP] takes UNCHECKED;
    /// Writes an entry of a table. Traps past the end.
    TableSet "table.set" Declared(Some(3), Nothing), Both (table, index, value) [WRITES MAY_TRAP];
    /// The number of entries in a table.
    TableSize "table.size" Declared(Some(1), Derived), Both (table) [READS];
    /// Adds entries that hold one value, and gives the old size, or -1.
    TableGrow "table.grow" Declared(Some(3), Derived), Both (table, value, count) [READS WRITES];
    /// Sets a range of entries.
    TableFill "table.fill" Declared(None, Nothing), Both (table, index, value, length) [WRITES MAY_TRAP];
    /// Copies between ranges of tables, which may overlap.
    TableCopy "table.copy" Declared(None, Nothing), Both (destination, source, to, from, length) [READS WRITES MAY_TRAP];
    /// Copies from a segment into a table.
    TableInit "table.init" Declared(None, Nothing), Both (table, segment, to, from, length) [READS WRITES MAY_TRAP];
    /// Makes a segment empty.
    SegmentDrop "segment.drop" Declared(Some(1), Nothing), Both (segment) [WRITES];

    /// Reads a declared memory at an address plus the memory operand's offset. The sum does not wrap. Traps past the end.
    /// An alignment is only a hint.
    MemoryLoad "memory.load" Declared(Some(2), Stated), Source (memory, address) [READS MAY_TRAP] takes ATOMIC;
    /// Writes a declared memory at such a place. Traps past the end.
    MemoryStore "memory.store" Declared(Some(3), Nothing), Source (memory, address, value) [WRITES MAY_TRAP] takes ATOMIC;
    /// Does at such a place what the `atomic` opcode does that the instruction names. Traps past the end, and unless the
    /// place is naturally aligned.
    MemoryAtomic "memory.atomic" Declared(None, Derived), Both (memory, address, operands) [READS WRITES MAY_TRAP];
    /// The size of a declared memory, in pages.
    MemorySizeOf "memory.size_of" Declared(Some(1), Derived), Both (memory) [READS];
    /// Adds pages to a declared memory, and gives its old size in pages, or -1.
    MemoryGrowBy "memory.grow_by" Declared(Some(2), Derived), Both (memory, pages) [READS WRITES];
    /// Sets a range of a declared memory to the lowest byte of an `i32`.
    MemoryFill "memory.fill" Declared(None, Nothing), Both (memory, address, byte, length) [WRITES MAY_TRAP];
    /// Copies between ranges of declared memories, which may overlap.
    MemoryCopy "memory.copy" Declared(None, Nothing), Both (destination, source, to, from, length) [READS WRITES MAY_TRAP];
    /// Copies from a segment into a declared memory.
    MemoryInit "memory.init" Declared(None, Nothing), Both (memory, segment, to, from, length) [READS WRITES MAY_TRAP];
    /// The instruction of relaxed SIMD that this one names. One engine always gives the same result.
    Relaxed "relaxed" Declared(None, Derived), Both (operands) [];

    /// Where the object of a root is now. The address holds until the next call that may collect.
    RootToPtr "roottoptr" Fixed(&[Type::ROOT], Type::PTR), Source (root) [READS];
    /// The root for the object that is now at an address.
    PtrToRoot "ptrtoroot" Fixed(&[Type::PTR], Type::ROOT), Source (address) [READS];

    /// The slot at this address comes into use, with arbitrary contents.
    LifetimeStart "lifetime.start" Fixed(&[Type::PTR], Type::VOID), Source (slot) [WRITES];
    /// The slot at this address goes out of use.
    LifetimeEnd "lifetime.end" Fixed(&[Type::PTR], Type::VOID), Source (slot) [WRITES];
    /// Takes bytes from the stack until the function returns. Traps if the stack would pass address zero.
    StackAlloc "stack.alloc" Allocate, Source [READS WRITES];
    /// The present top of the stack.
    StackSave "stack.save" Fixed(&[], Type::PTR), Both [READS];
    /// Gives back what was taken since a `stack.save`.
    StackRestore "stack.restore" Fixed(&[Type::PTR], Type::VOID), Both (saved) [WRITES];
    /// The address of the first variadic argument.
    VaStart "va.start" Fixed(&[], Type::PTR), Source [];
    /// Reads a variadic argument. The operand points to the argument's address, which moves on.
    VaArg "va.arg" NextArgument, Source [READS WRITES];

    /// Its operand. If that is arbitrary, the result is one value, which all its uses agree on.
    Freeze "freeze" Unary(Scalar), Source [];
    /// Whether the compiler has found the operand to be a constant, inlining included. It may always say no.
    IsConstant "is_constant" Fixed(&[Type::I64], Type::I1), Source (value) [];
    /// At most how many bytes lie from an address to the end of its slot or global. All ones if that is not known.
    ObjectSizeMax "object_size.max" Fixed(&[Type::PTR], Type::I64), Source (address) [];
    /// At least how many bytes lie from an address to the end of its slot or global. Zero if that is not known.
    ObjectSizeMin "object_size.min" Fixed(&[Type::PTR], Type::I64), Source (address) [];
    /// Its operand, but nothing may be assumed about the result.
    Opaque "opaque" Unary(Scalar), Both [READS WRITES];
    /// Its operand, which is no longer secret. Nothing is folded through it.
    Declassify "declassify" Unary(Scalar), Both [READS WRITES];
    /// Nothing, but it counts as using its operands and as touching any memory.
    Barrier "barrier" Consume, Source [READS WRITES];
    /// Traps if the operand is true.
    TrapIf "trap_if" Fixed(&[Type::I1], Type::VOID), Both (condition) [MAY_TRAP];
    /// Calls a function.
    Call "call" Call, Both [READS WRITES] takes TAIL MUST_TAIL NOTHROW;
    /// Calls through an address, a reference or an entry of a table. Traps unless a function of the call's machine type is
    /// there.
    CallIndirect "call_indirect" CallIndirect, Both [READS WRITES] takes TAIL MUST_TAIL NOTHROW;

    /// Goes to a block.
    Br "br" Terminator(Jump), Both [];
    /// Goes to the first block if the operand is true, else to the second.
    BrIf "br_if" Terminator(Branch), Both [];
    /// Goes to the block of the matching case, or to the default.
    Switch "switch" Terminator(Switch), Source [];
    /// Returns from the function.
    Ret "ret" Terminator(Return), Both [];
    /// Traps.
    Trap "trap" Terminator(Trap), Both [];
    /// A promise that control never gets here.
    Unreachable "unreachable" Terminator(Unreachable), Both [];
    /// Calls a function. Goes to the first block if that returns, and to the first handler that matches if it throws.
    Invoke "invoke" Terminator(Invoke), Both [READS WRITES NAMES_SYMBOL] takes NOTHROW;
    /// As `invoke`, through an address, a reference or an entry of a table.
    InvokeIndirect "invoke_indirect" Terminator(Invoke), Both (arguments, callee) [READS WRITES] takes NOTHROW;
    /// Throws a new exception with a tag: to the first handler that matches, or else out of the function.
    Throw "throw" Terminator(Throw), Both [NAMES_SYMBOL];
    /// Throws a caught exception again. Traps on null.
    ThrowRef "throw_ref" Terminator(Throw), Both (exception) [];

    /// Reads fewer bytes than its type has, and widens them with zeros.
    LoadPart "load.part" Lowered(Some(1)), Legal (address) [READS] takes VOLATILE ATOMIC;
    /// Writes the lower bytes of a value.
    StorePart "store.part" Lowered(Some(2)), Legal (address, value) [WRITES] takes VOLATILE ATOMIC;
    /// Widens the lower bytes of a value with their sign.
    SextPart "sext.part" Lowered(Some(1)), Legal (value) [];
    /// An instruction on 128-bit vectors, which its immediate names.
    Vector "simd" Lowered(None), Legal (operands) [];
    /// Picks bytes from two 128-bit vectors. Its immediate is the constant that holds their indices.
    ByteShuffle "shuffle.bytes" Lowered(Some(2)), Legal (a, b) [];
    /// Whether an integer is zero.
    IsZero "is_zero" Lowered(Some(1)), Legal (value) [];
    /// The first operand unless the third, an `i32`, is zero; else the second.
    MachineSelect "select.machine" Lowered(Some(3)), Legal (if_true, if_false, condition) [];
    /// A new struct with zero or null in each field.
    StructNewDefault "struct.new_default" Lowered(Some(0)), Legal [READS ALLOCATES];
    /// A new array with zero or null in each element.
    ArrayNewDefault "array.new_default" Lowered(Some(1)), Legal (length) [READS ALLOCATES];
    /// The lower and the upper half of the sum of two integers of 128 bits, each given as its lower and its upper half.
    Add128 "add128" Lowered(None), Legal (halves) [];
    /// As `add128`, for the difference.
    Sub128 "sub128" Lowered(None), Legal (halves) [];
    /// The lower and the upper half of the product of two signed `i64`s.
    MulWideS "mul_wide_s" Lowered(Some(2)), Legal (a, b) [];
    /// The lower and the upper half of the product of two unsigned `i64`s.
    MulWideU "mul_wide_u" Lowered(Some(2)), Legal (a, b) [];
    /// Sets the top of the stack, which the function puts back itself before it returns.
    StackMove "stack.move" Lowered(Some(1)), Legal (top) [WRITES];
    /// The address of this thread's thread-locals.
    ThreadBase "thread.base" Lowered(Some(0)), Legal [];
    /// Where the loader has put the module's data.
    MemoryBase "memory.base" Lowered(Some(0)), Legal [];
    /// The first of the table slots that the loader has given the module.
    TableBase "table.base" Lowered(Some(0)), Legal [];
    /// Calls a library function or a built helper, which the module need not declare.
    CallLibcall "call.libcall" Lowered(None), Legal (arguments) [READS WRITES CALLS];
    /// Goes to the edge that a table holds for the operand, or to the first edge if that is out of
    /// range.
    BrTable "br_table" Terminator(Table), Legal [];
}
