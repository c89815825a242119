//! The opcode table: one row per instruction, with its name, its typing rule, its properties and the
//! flags that it takes. Everything else asks this table and keeps no list of its own.
//! The hidden rows are those that no front end can name: values in no block, and what the legaliser makes.

use bitflags::bitflags;

use crate::shape::{Class::*, Shape, Shape::*, Width::*};
use crate::{Flags, Type};

bitflags! {
    /// What code motion and folding need to know about an opcode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Properties: u8 {
        /// The first two operands can change places.
        const COMMUTES = 1;
        /// It traps on some operands, unless it is `unchecked`.
        const MAY_TRAP = 1 << 1;
        /// Its result depends on memory or other state.
        const READS = 1 << 2;
        /// It changes memory or other state.
        const WRITES = 1 << 3;
        /// It ends a block.
        const TERMINATES = 1 << 4;
    }
}

struct Row {
    name: &'static str,
    summary: &'static str,
    shape: Shape,
    flags: Flags,
}

macro_rules! opcodes {
    ($(
        $(#[doc = $doc:literal])+ $(#[doc($hidden:ident)])?
        $opcode:ident $name:literal $shape:expr, [$($property:ident)*] $(takes $($flag:ident)+)?;
    )*) => {
        /// What an instruction does. Operations on scalars also work on vectors, lane by lane.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Opcode {
            $($(#[doc = $doc])+ $(#[doc($hidden)])? $opcode,)*
        }

        const ALL: &[Opcode] = &[$(Opcode::$opcode),*];
        static ROWS: [Row; ALL.len()] = [$(Row {
            name: $name,
            summary: concat!($($doc),+),
            shape: $shape,
            flags: Flags::empty()$($(.union(Flags::$flag))+)?,
        }),*];
        // The two columns that every pass reads, kept dense.
        static ARITIES: [Option<u8>; ALL.len()] = [$($shape.arity()),*];
        static PROPERTIES: [Properties; ALL.len()] = [$(Properties::empty()$(.union(Properties::$property))*),*];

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
    /// The stated bits.
    #[doc(hidden)]
    Const "const" Floating, [];
    /// An arbitrary value, which may differ at each use.
    #[doc(hidden)]
    Any "any" Floating, [];
    /// The address of a symbol, plus a constant. That of a function is an opaque table slot.
    #[doc(hidden)]
    Address "address" Floating, [];
    /// The address of a stack slot, plus a constant.
    #[doc(hidden)]
    SlotAddress "slot" Floating, [];
    /// The lowest address of the function's frame. Made only by the legaliser.
    #[doc(hidden)]
    FrameBase "frame.base" Floating, [];
    /// A parameter of a block.
    #[doc(hidden)]
    Param "param" Floating, [];
    /// A result of a call other than its first.
    #[doc(hidden)]
    Result "result" Floating, [];

    /// Addition, wrapping on overflow.
    Add "add" Binary(Int), [COMMUTES] takes NOWRAP;
    /// Subtraction, wrapping on overflow.
    Sub "sub" Binary(Int), [];
    /// Multiplication, wrapping on overflow.
    Mul "mul" Binary(Int), [COMMUTES] takes NOWRAP;
    /// Unsigned division. Traps on a zero divisor.
    Udiv "udiv" Binary(Int), [MAY_TRAP] takes UNCHECKED;
    /// Signed division, rounding toward zero. Traps on a zero divisor, and on MIN by -1.
    Sdiv "sdiv" Binary(Int), [MAY_TRAP] takes UNCHECKED;
    /// Unsigned remainder. Traps on a zero divisor.
    Urem "urem" Binary(Int), [MAY_TRAP] takes UNCHECKED;
    /// Signed remainder, with the sign of the dividend. Traps where `sdiv` does.
    Srem "srem" Binary(Int), [MAY_TRAP] takes UNCHECKED;
    /// Bitwise and.
    And "and" Binary(Int), [COMMUTES];
    /// Bitwise or.
    Or "or" Binary(Int), [COMMUTES];
    /// Bitwise exclusive or.
    Xor "xor" Binary(Int), [COMMUTES];
    /// Shift left, by the amount modulo the width.
    Shl "shl" Binary(Int), [] takes UNCHECKED NOWRAP;
    /// Shift right, filling with zeros, by the amount modulo the width.
    Lshr "lshr" Binary(Int), [] takes UNCHECKED;
    /// Shift right, filling with the sign, by the amount modulo the width.
    Ashr "ashr" Binary(Int), [] takes UNCHECKED;
    /// Rotation to the left.
    Rotl "rotl" Binary(Int), [];
    /// Rotation to the right.
    Rotr "rotr" Binary(Int), [];
    /// The upper half of `a:b` shifted left, by the amount modulo the width.
    Fshl "fshl" Ternary(Int), [];
    /// The lower half of `a:b` shifted right, by the amount modulo the width.
    Fshr "fshr" Ternary(Int), [];
    /// The number of leading zeros; the width for zero.
    Clz "clz" Unary(Int), [];
    /// The number of trailing zeros; the width for zero.
    Ctz "ctz" Unary(Int), [];
    /// The number of ones.
    Popcnt "popcnt" Unary(Int), [];
    /// The bytes in reverse order. The width is a multiple of 8.
    Bswap "bswap" Unary(Int), [];
    /// The bits in reverse order.
    Bitrev "bitrev" Unary(Int), [];
    /// The absolute value; MIN stays MIN.
    Abs "abs" Unary(Int), [];
    /// The unsigned minimum.
    Umin "umin" Binary(Int), [COMMUTES];
    /// The unsigned maximum.
    Umax "umax" Binary(Int), [COMMUTES];
    /// The signed minimum.
    Smin "smin" Binary(Int), [COMMUTES];
    /// The signed maximum.
    Smax "smax" Binary(Int), [COMMUTES];
    /// Unsigned addition, clamped to the type's range.
    UaddSat "uadd.sat" Binary(Int), [COMMUTES];
    /// Signed addition, clamped to the type's range.
    SaddSat "sadd.sat" Binary(Int), [COMMUTES];
    /// Unsigned subtraction, clamped to the type's range.
    UsubSat "usub.sat" Binary(Int), [];
    /// Signed subtraction, clamped to the type's range.
    SsubSat "ssub.sat" Binary(Int), [];
    /// The unsigned average, rounded up.
    Uavg "uavg" Binary(Int), [COMMUTES];
    /// The product of signed fractions that have all bits but the sign after the point: rounded to
    /// nearest with ties upward, and clamped.
    SmulFixed "smul.fixed" Binary(Int), [COMMUTES];
    /// The sum of the operand's two halves, read as unsigned. The width is even.
    UaddHalves "uadd.halves" Unary(Int), [];
    /// The sum of the operand's two halves, read as signed. The width is even.
    SaddHalves "sadd.halves" Unary(Int), [];
    /// The product of the signed lower halves plus that of the upper ones, wrapping. The width is even.
    DotHalves "dot.halves" Binary(Int), [COMMUTES];
    /// The bits of the first operand where the third has ones, and elsewhere those of the second.
    Bitselect "bitselect" Ternary(Int), [];
    /// Whether unsigned addition overflows.
    UaddOverflow "uadd.overflow" Test(Int), [COMMUTES];
    /// Whether signed addition overflows.
    SaddOverflow "sadd.overflow" Test(Int), [COMMUTES];
    /// Whether unsigned subtraction overflows.
    UsubOverflow "usub.overflow" Test(Int), [];
    /// Whether signed subtraction overflows.
    SsubOverflow "ssub.overflow" Test(Int), [];
    /// Whether unsigned multiplication overflows.
    UmulOverflow "umul.overflow" Test(Int), [COMMUTES];
    /// Whether signed multiplication overflows.
    SmulOverflow "smul.overflow" Test(Int), [COMMUTES];

    /// Equal.
    Eq "icmp.eq" Test(IntOrPtr), [COMMUTES];
    /// Not equal.
    Ne "icmp.ne" Test(IntOrPtr), [COMMUTES];
    /// Unsigned less than.
    Ult "icmp.ult" Test(IntOrPtr), [];
    /// Unsigned less or equal.
    Ule "icmp.ule" Test(IntOrPtr), [];
    /// Unsigned greater than.
    Ugt "icmp.ugt" Test(IntOrPtr), [];
    /// Unsigned greater or equal.
    Uge "icmp.uge" Test(IntOrPtr), [];
    /// Signed less than.
    Slt "icmp.slt" Test(IntOrPtr), [];
    /// Signed less or equal.
    Sle "icmp.sle" Test(IntOrPtr), [];
    /// Signed greater than.
    Sgt "icmp.sgt" Test(IntOrPtr), [];
    /// Signed greater or equal.
    Sge "icmp.sge" Test(IntOrPtr), [];

    /// Addition. Like all float arithmetic it rounds to nearest, ties to even.
    Fadd "fadd" Binary(Float), [COMMUTES];
    /// Subtraction.
    Fsub "fsub" Binary(Float), [];
    /// Multiplication.
    Fmul "fmul" Binary(Float), [COMMUTES];
    /// Division.
    Fdiv "fdiv" Binary(Float), [];
    /// `a * b + c`, rounded once. Calls the library's `fma`.
    Fma "fma" Ternary(Float), [COMMUTES];
    /// Flips the sign bit.
    Fneg "fneg" Unary(Float), [];
    /// Clears the sign bit.
    Fabs "fabs" Unary(Float), [];
    /// The first operand with the sign bit of the second.
    Copysign "copysign" Binary(Float), [];
    /// The square root.
    Sqrt "sqrt" Unary(Float), [];
    /// Rounds up to an integer.
    Ceil "ceil" Unary(Float), [];
    /// Rounds down to an integer.
    Floor "floor" Unary(Float), [];
    /// Rounds toward zero to an integer.
    Ftrunc "ftrunc" Unary(Float), [];
    /// Rounds to the nearest integer, ties to even.
    Nearest "nearest" Unary(Float), [];
    /// The minimum, with -0 below +0. A NaN if either operand is one.
    Fmin "fmin" Binary(Float), [COMMUTES];
    /// The maximum, with -0 below +0. A NaN if either operand is one.
    Fmax "fmax" Binary(Float), [COMMUTES];
    /// As `fmin`, but the other operand if just one is a NaN.
    FminNum "fmin.num" Binary(Float), [COMMUTES];
    /// As `fmax`, but the other operand if just one is a NaN.
    FmaxNum "fmax.num" Binary(Float), [COMMUTES];

    /// The library's `fmod`.
    Frem "frem" Binary(Float), [];
    /// The library's `round`: ties go away from zero.
    Round "round" Unary(Float), [];
    /// The library's `sin`.
    Sin "sin" Unary(Float), [];
    /// The library's `cos`.
    Cos "cos" Unary(Float), [];
    /// The library's `tan`.
    Tan "tan" Unary(Float), [];
    /// The library's `asin`.
    Asin "asin" Unary(Float), [];
    /// The library's `acos`.
    Acos "acos" Unary(Float), [];
    /// The library's `atan`.
    Atan "atan" Unary(Float), [];
    /// The library's `sinh`.
    Sinh "sinh" Unary(Float), [];
    /// The library's `cosh`.
    Cosh "cosh" Unary(Float), [];
    /// The library's `tanh`.
    Tanh "tanh" Unary(Float), [];
    /// The library's `exp`.
    Exp "exp" Unary(Float), [];
    /// The library's `exp2`.
    Exp2 "exp2" Unary(Float), [];
    /// The library's `exp10`.
    Exp10 "exp10" Unary(Float), [];
    /// The library's `log`.
    Log "log" Unary(Float), [];
    /// The library's `log2`.
    Log2 "log2" Unary(Float), [];
    /// The library's `log10`.
    Log10 "log10" Unary(Float), [];
    /// The library's `atan2`.
    Atan2 "atan2" Binary(Float), [];
    /// The library's `pow`.
    Pow "pow" Binary(Float), [];
    /// A power with an integer exponent, by repeated squaring.
    Powi "powi" Scale, [];
    /// The library's `ldexp`.
    Ldexp "ldexp" Scale, [];
    /// The fraction that the library's `frexp` gives.
    FrexpFraction "frexp.fraction" Unary(Float), [];
    /// The exponent that the library's `frexp` gives.
    FrexpExponent "frexp.exponent" Exponent, [];

    /// Equal; false for a NaN.
    Foeq "fcmp.oeq" Test(Float), [COMMUTES];
    /// Not equal; false for a NaN.
    Fone "fcmp.one" Test(Float), [COMMUTES];
    /// Less than; false for a NaN.
    Folt "fcmp.olt" Test(Float), [];
    /// Less or equal; false for a NaN.
    Fole "fcmp.ole" Test(Float), [];
    /// Greater than; false for a NaN.
    Fogt "fcmp.ogt" Test(Float), [];
    /// Greater or equal; false for a NaN.
    Foge "fcmp.oge" Test(Float), [];
    /// Neither operand is a NaN.
    Ford "fcmp.ord" Test(Float), [COMMUTES];
    /// Equal; true for a NaN.
    Fueq "fcmp.ueq" Test(Float), [COMMUTES];
    /// Not equal; true for a NaN.
    Fune "fcmp.une" Test(Float), [COMMUTES];
    /// Less than; true for a NaN.
    Fult "fcmp.ult" Test(Float), [];
    /// Less or equal; true for a NaN.
    Fule "fcmp.ule" Test(Float), [];
    /// Greater than; true for a NaN.
    Fugt "fcmp.ugt" Test(Float), [];
    /// Greater or equal; true for a NaN.
    Fuge "fcmp.uge" Test(Float), [];
    /// An operand is a NaN.
    Funo "fcmp.uno" Test(Float), [COMMUTES];

    /// Drops upper bits.
    Trunc "trunc" Convert(Int, Int, Narrower), [];
    /// A signed integer as the nearest narrower signed one.
    TruncSsat "trunc.ssat" Convert(Int, Int, Narrower), [];
    /// A signed integer as the nearest narrower unsigned one.
    TruncUsat "trunc.usat" Convert(Int, Int, Narrower), [];
    /// Widens with zeros.
    Zext "zext" Convert(Int, Int, Wider), [];
    /// Widens with copies of the sign.
    Sext "sext" Convert(Int, Int, Wider), [];
    /// Rounds to a narrower float.
    Fptrunc "fptrunc" Convert(Float, Float, Narrower), [];
    /// The same number as a wider float.
    Fpext "fpext" Convert(Float, Float, Wider), [];
    /// To an unsigned integer, toward zero. Traps on a NaN, or if the result does not fit.
    Fptoui "fptoui" Convert(Float, Int, Free), [MAY_TRAP] takes UNCHECKED;
    /// To a signed integer, toward zero. Traps on a NaN, or if the result does not fit.
    Fptosi "fptosi" Convert(Float, Int, Free), [MAY_TRAP] takes UNCHECKED;
    /// To an unsigned integer, clamped; zero for a NaN.
    FptouiSat "fptoui.sat" Convert(Float, Int, Free), [];
    /// To a signed integer, clamped; zero for a NaN.
    FptosiSat "fptosi.sat" Convert(Float, Int, Free), [];
    /// The float nearest to an unsigned integer.
    Uitofp "uitofp" Convert(Int, Float, Free), [];
    /// The float nearest to a signed integer.
    Sitofp "sitofp" Convert(Int, Float, Free), [];
    /// The same bits as another type. Lane 0 is the lowest.
    Bitcast "bitcast" Convert(Number, Number, SameTotal), [];
    /// An address as an integer, truncated or widened with zeros.
    PtrToInt "ptrtoint" Convert(Ptr, Int, Free), [];
    /// An integer as an address, truncated or widened with zeros.
    IntToPtr "inttoptr" Convert(Int, Ptr, Free), [];

    /// Adds bytes to an address. The offset is first truncated or sign-extended to a pointer's
    /// width.
    PtrAdd "ptr.add" PtrAdd, [] takes NOWRAP;
    /// The second operand if the first is true, else the third.
    Select "select" Select, [];
    /// A vector, array or struct of the given members.
    Make "make" Make, [];
    /// A member. A lane out of range is arbitrary.
    Extract "extract" Extract, [];
    /// A copy with one member replaced. With a lane out of range the result is arbitrary.
    Insert "insert" Insert, [];
    /// A vector with the operand in every lane.
    Splat "splat" Splat, [];
    /// Picks lanes from two vectors by constant indices; those of the second follow those of the
    /// first.
    Shuffle "shuffle" Shuffle, [];
    /// Picks lanes of the first vector by the unsigned indices in the second. One out of range picks zero.
    Swizzle "swizzle" Binary(Int), [];
    /// The sum of all lanes.
    ReduceAdd "reduce.add" Reduce(Int), [];
    /// The product of all lanes.
    ReduceMul "reduce.mul" Reduce(Int), [];
    /// The bitwise and of all lanes.
    ReduceAnd "reduce.and" Reduce(Int), [];
    /// The bitwise or of all lanes.
    ReduceOr "reduce.or" Reduce(Int), [];
    /// The exclusive or of all lanes.
    ReduceXor "reduce.xor" Reduce(Int), [];
    /// The least lane, unsigned.
    ReduceUmin "reduce.umin" Reduce(Int), [];
    /// The greatest lane, unsigned.
    ReduceUmax "reduce.umax" Reduce(Int), [];
    /// The least lane, signed.
    ReduceSmin "reduce.smin" Reduce(Int), [];
    /// The greatest lane, signed.
    ReduceSmax "reduce.smax" Reduce(Int), [];

    /// Reads memory. Bytes that were never written are arbitrary.
    Load "load" Load, [READS] takes VOLATILE ATOMIC;
    /// Writes memory. Bits that only fill up the last byte become zeros.
    Store "store" Store, [WRITES] takes VOLATILE ATOMIC;
    /// Copies between ranges that are the same or disjoint. Never traps at length 0.
    MemCopy "mem.copy" Copy, [READS WRITES] takes VOLATILE;
    /// Copies between ranges that may overlap. Never traps at length 0.
    MemMove "mem.move" Copy, [READS WRITES] takes VOLATILE;
    /// Sets each byte of a range. Never traps at length 0.
    MemFill "mem.fill" Fill, [WRITES] takes VOLATILE;
    /// The size of memory, in pages.
    MemorySize "memory.size" Query, [READS];
    /// Adds pages to memory, and gives its old size in pages, or -1.
    MemoryGrow "memory.grow" Unary(Int), [READS WRITES];
    /// Reads a variable of the module.
    VariableGet "var.get" GetVariable, [READS];
    /// Writes a variable of the module.
    VariableSet "var.set" SetVariable, [WRITES];

    /// Stores, and gives the old value. All atomics are sequentially consistent.
    AtomicSwap "atomic.swap" Update(Scalar), [READS WRITES];
    /// Applies `add` to memory, and gives the old value.
    AtomicAdd "atomic.add" Update(Int), [READS WRITES];
    /// Applies `sub` to memory, and gives the old value.
    AtomicSub "atomic.sub" Update(Int), [READS WRITES];
    /// Applies `and` to memory, and gives the old value.
    AtomicAnd "atomic.and" Update(Int), [READS WRITES];
    /// Applies `or` to memory, and gives the old value.
    AtomicOr "atomic.or" Update(Int), [READS WRITES];
    /// Applies `xor` to memory, and gives the old value.
    AtomicXor "atomic.xor" Update(Int), [READS WRITES];
    /// Applies `umin` to memory, and gives the old value.
    AtomicUmin "atomic.umin" Update(Int), [READS WRITES];
    /// Applies `umax` to memory, and gives the old value.
    AtomicUmax "atomic.umax" Update(Int), [READS WRITES];
    /// Applies `smin` to memory, and gives the old value.
    AtomicSmin "atomic.smin" Update(Int), [READS WRITES];
    /// Applies `smax` to memory, and gives the old value.
    AtomicSmax "atomic.smax" Update(Int), [READS WRITES];
    /// Applies `fadd` to memory, and gives the old value.
    AtomicFadd "atomic.fadd" Update(Float), [READS WRITES];
    /// Applies `fsub` to memory, and gives the old value.
    AtomicFsub "atomic.fsub" Update(Float), [READS WRITES];
    /// Applies `fmin.num` to memory, and gives the old value.
    AtomicFminNum "atomic.fmin.num" Update(Float), [READS WRITES];
    /// Applies `fmax.num` to memory, and gives the old value.
    AtomicFmaxNum "atomic.fmax.num" Update(Float), [READS WRITES];
    /// Stores the complement of `and`, and gives the old value.
    AtomicNand "atomic.nand" Update(Int), [READS WRITES];
    /// Stores the new value if memory holds the expected one, and gives the old value.
    AtomicCas "atomic.cas" Exchange, [READS WRITES];
    /// Sleeps while memory holds the value, for at most the nanoseconds given unless they are
    /// negative. Gives 0 if woken, 1 if the value differs, 2 on time-out.
    AtomicWait "atomic.wait" Wait, [READS WRITES];
    /// Wakes up to so many waiters, and gives their number.
    AtomicNotify "atomic.notify" Fixed(&[Type::PTR, Type::I32], Type::I32), [READS WRITES];
    /// Orders the accesses before it and after it, for all threads.
    Fence "fence" Fixed(&[], Type::VOID), [READS WRITES];

    /// The slot at this address comes into use, with arbitrary contents.
    LifetimeStart "lifetime.start" Fixed(&[Type::PTR], Type::VOID), [WRITES];
    /// The slot at this address goes out of use.
    LifetimeEnd "lifetime.end" Fixed(&[Type::PTR], Type::VOID), [WRITES];
    /// Takes bytes from the stack until the function returns. Traps if the stack would pass address zero.
    StackAlloc "stack.alloc" Allocate, [READS WRITES];
    /// The present top of the stack.
    StackSave "stack.save" Fixed(&[], Type::PTR), [READS];
    /// Gives back what was taken since a `stack.save`.
    StackRestore "stack.restore" Fixed(&[Type::PTR], Type::VOID), [WRITES];
    /// The address of the first variadic argument.
    VaStart "va.start" Fixed(&[], Type::PTR), [];
    /// Reads a variadic argument. The operand points to the argument's address, which moves on.
    VaArg "va.arg" NextArgument, [READS WRITES];

    /// Its operand. If that is arbitrary, the result is one value, which all its uses agree on.
    Freeze "freeze" Unary(Scalar), [];
    /// Whether the compiler has found the operand to be a constant, inlining included. It may always say no.
    IsConstant "is_constant" Fixed(&[Type::I64], Type::I1), [];
    /// At most how many bytes lie from an address to the end of its slot or global. All ones if that is not known.
    ObjectSizeMax "object_size.max" Fixed(&[Type::PTR], Type::I64), [];
    /// At least how many bytes lie from an address to the end of its slot or global. Zero if that is not known.
    ObjectSizeMin "object_size.min" Fixed(&[Type::PTR], Type::I64), [];
    /// Its operand, but nothing may be assumed about the result.
    Opaque "opaque" Unary(Scalar), [READS WRITES];
    /// Its operand, which is no longer secret. Nothing is folded through it.
    Declassify "declassify" Unary(Scalar), [READS WRITES];
    /// Nothing, but it counts as using its operands and as touching any memory.
    Barrier "barrier" Consume, [READS WRITES];
    /// Traps if the operand is true.
    TrapIf "trap_if" Fixed(&[Type::I1], Type::VOID), [MAY_TRAP];
    /// Calls a function.
    Call "call" Call, [READS WRITES] takes TAIL MUST_TAIL;
    /// Calls through an address. Traps unless the function there has the call's machine type.
    CallIndirect "call_indirect" CallIndirect, [READS WRITES] takes TAIL MUST_TAIL;

    /// Goes to a block.
    Br "br" Jump, [TERMINATES];
    /// Goes to the first block if the operand is true, else to the second.
    BrIf "br_if" Branch, [TERMINATES];
    /// Goes to the block of the matching case, or to the default.
    Switch "switch" Switch, [TERMINATES];
    /// Returns from the function.
    Ret "ret" Return, [TERMINATES];
    /// Traps.
    Trap "trap" Stop, [TERMINATES];
    /// A promise that control never gets here.
    Unreachable "unreachable" Stop, [TERMINATES];

    /// Reads fewer bytes than its type has, and widens them with zeros.
    #[doc(hidden)]
    LoadPart "load.part" Lowered(Some(1)), [READS] takes VOLATILE ATOMIC;
    /// Writes the lower bytes of a value.
    #[doc(hidden)]
    StorePart "store.part" Lowered(Some(2)), [WRITES] takes VOLATILE ATOMIC;
    /// Widens the lower bytes of a value with their sign.
    #[doc(hidden)]
    SextPart "sext.part" Lowered(Some(1)), [];
    /// An instruction on 128-bit vectors, which its immediate names.
    #[doc(hidden)]
    Vector "simd" Lowered(None), [];
    /// Picks bytes from two 128-bit vectors. Its immediate is the constant that holds their indices.
    #[doc(hidden)]
    ByteShuffle "shuffle.bytes" Lowered(Some(2)), [];
    /// Whether an integer is zero.
    #[doc(hidden)]
    IsZero "is_zero" Lowered(Some(1)), [];
    /// The address of this thread's thread-locals.
    #[doc(hidden)]
    ThreadBase "thread.base" Lowered(Some(0)), [];
    /// Calls a helper or library routine that the module need not declare.
    #[doc(hidden)]
    CallRoutine "call.routine" Lowered(None), [READS WRITES];
    /// Goes to the edge that a table holds for the operand, or to the first edge if that is out of
    /// range.
    #[doc(hidden)]
    BrTable "br_table" Lowered(Some(1)), [TERMINATES];
}

impl Opcode {
    /// The opcode's name in the text form.
    pub fn name(self) -> &'static str {
        ROWS[self as usize].name
    }

    /// The flags that an instruction with this opcode may carry.
    #[inline]
    pub fn allowed_flags(self) -> Flags {
        ROWS[self as usize].flags
    }
}

#[doc(hidden)]
impl Opcode {
    pub fn all() -> impl Iterator<Item = Self> {
        ALL.iter().copied()
    }

    pub fn summary(self) -> &'static str {
        ROWS[self as usize].summary.trim_start()
    }

    #[inline]
    pub fn shape(self) -> Shape {
        ROWS[self as usize].shape
    }

    /// How many operands there are; `None` for a list.
    #[inline]
    pub fn arity(self) -> Option<u8> {
        ARITIES[self as usize]
    }

    /// Whether the opcode has any of `properties`.
    #[inline]
    pub fn is(self, properties: Properties) -> bool {
        PROPERTIES[self as usize].intersects(properties)
    }

    /// Whether values of this opcode stand in no block.
    #[inline]
    pub fn is_floating(self) -> bool {
        self <= Self::Result
    }

    /// Whether values of this opcode are constants or addresses, which are spelled out at each use.
    #[inline]
    pub fn is_literal(self) -> bool {
        self < Self::Param
    }

    /// If the opcode asks what the compiler knows, the answer for when it knows nothing.
    #[inline]
    pub fn default_answer(self) -> Option<u64> {
        match self {
            Self::IsConstant | Self::ObjectSizeMin => Some(0),
            Self::ObjectSizeMax => Some(u64::MAX),
            _ => None,
        }
    }

    /// The opcode that gives the same result with the first two operands exchanged.
    #[inline]
    pub fn swapped(self) -> Option<Self> {
        use Opcode::*;
        const MIRRORS: [(Opcode, Opcode); 8] = [
            (Ult, Ugt),
            (Ule, Uge),
            (Slt, Sgt),
            (Sle, Sge),
            (Folt, Fogt),
            (Fole, Foge),
            (Fult, Fugt),
            (Fule, Fuge),
        ];
        if self.is(Properties::COMMUTES) { Some(self) } else { self.partner(&MIRRORS) }
    }

    /// The comparison that gives the opposite answer.
    #[inline]
    pub fn negated(self) -> Option<Self> {
        use Opcode::*;
        const OPPOSITES: [(Opcode, Opcode); 12] = [
            (Eq, Ne),
            (Ult, Uge),
            (Ule, Ugt),
            (Slt, Sge),
            (Sle, Sgt),
            (Foeq, Fune),
            (Fone, Fueq),
            (Folt, Fuge),
            (Fole, Fugt),
            (Fogt, Fule),
            (Foge, Fult),
            (Ford, Funo),
        ];
        self.partner(&OPPOSITES)
    }

    #[inline]
    fn partner(self, pairs: &[(Self, Self)]) -> Option<Self> {
        pairs.iter().find_map(|&(a, b)| if a == self { Some(b) } else { (b == self).then_some(a) })
    }
}

impl std::fmt::Display for Opcode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcuts_agree_with_the_rows() {
        for opcode in Opcode::all() {
            assert_eq!(opcode.is_floating(), opcode.shape() == Floating, "{opcode}");
            assert_eq!(Opcode::from_name(opcode.name()), Some(opcode));
        }
    }
}
