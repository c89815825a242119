//! The machine's instructions on 128-bit vectors.
//!
//! In legal IR every such vector has one type, and the instruction says how it reads the lanes: an opcode
//! `simd` has one of these as its immediate, and the bytes of a lane as `part_bytes`.

use mirl_ir::Opcode;
use mirl_ir::internal::Inst;

macro_rules! extras {
    ($($(#[$doc:meta])* $name:ident $text:literal,)*) => {
        /// A vector instruction that stands for no one opcode. One that widens states the lanes of its result.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Extra {
            $($(#[$doc])* $name,)*
        }

        const EXTRAS: &[Extra] = &[$(Extra::$name),*];

        impl Extra {
            fn name(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }
        }
    };
}

extras! {
    /// The complement.
    Not "not",
    /// The first operand without the bits of the second.
    AndNot "andnot",
    /// Zero minus each lane.
    Negate "neg",
    /// `b < a ? b : a`.
    PseudoMin "pmin",
    /// `a < b ? b : a`.
    PseudoMax "pmax",
    /// Widens the lower lanes with zeros.
    ZextLow "zext.low",
    /// Widens the upper lanes with zeros.
    ZextHigh "zext.high",
    /// Widens the lower lanes with their sign.
    SextLow "sext.low",
    /// Widens the upper lanes with their sign.
    SextHigh "sext.high",
    /// The product of two `ZextLow`.
    UmulLow "umul.low",
    /// The product of two `ZextHigh`.
    UmulHigh "umul.high",
    /// The product of two `SextLow`.
    SmulLow "smul.low",
    /// The product of two `SextHigh`.
    SmulHigh "smul.high",
    /// Whether any bit is set.
    AnyTrue "any_true",
    /// Whether no lane is zero.
    AllTrue "all_true",
    /// The sign bit of each lane.
    Bitmask "bitmask",
}

/// What a `simd` instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simd {
    /// An opcode, for the lanes that the machine has it for. A shift takes one `i32` for all lanes, a comparison gives
    /// lanes of all ones or all zeros, and a conversion states its float lanes, or else those of its result.
    Plain(Opcode),
    /// An instruction of its own.
    Extra(Extra),
    /// A scalar in every lane.
    Splat,
    /// The scalar in this lane, with zeros above a narrow one.
    Extract(u8),
    /// The vector with a scalar in this lane.
    Replace(u8),
}

impl Simd {
    /// The operation's name in the text form.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain(opcode) => opcode.name(),
            Self::Extra(extra) => extra.name(),
            Self::Splat => "splat",
            Self::Extract(_) => "extract",
            Self::Replace(_) => "replace",
        }
    }

    /// Whether the machine has `opcode` for lanes of so many bytes.
    pub(crate) fn exists(opcode: Opcode, lane_bytes: u8) -> bool {
        use Opcode::*;
        match opcode {
            Add | Sub | And | Or | Xor | Bitselect | Shl | Lshr | Ashr | Abs | Eq | Ne | Slt
            | Sle | Sgt | Sge => true,
            Mul => matches!(lane_bytes, 2 | 4 | 8),
            Popcnt | Swizzle => lane_bytes == 1,
            Umin | Umax | Smin | Smax | Ult | Ule | Ugt | Uge => matches!(lane_bytes, 1 | 2 | 4),
            UaddSat | SaddSat | UsubSat | SsubSat | Uavg | TruncSsat | TruncUsat => {
                matches!(lane_bytes, 1 | 2)
            }
            SmulFixed => lane_bytes == 2,
            UaddHalves | SaddHalves => matches!(lane_bytes, 2 | 4),
            DotHalves | Fptrunc => lane_bytes == 4,
            Fadd | Fsub | Fmul | Fdiv | Fneg | Fabs | Sqrt | Ceil | Floor | Ftrunc | Nearest
            | Fmin | Fmax | Foeq | Fune | Folt | Fole | Fogt | Foge | FptouiSat | FptosiSat
            | Uitofp | Sitofp => matches!(lane_bytes, 4 | 8),
            Fpext => lane_bytes == 8,
            _ => false,
        }
    }

    pub(crate) fn to_immediate(self) -> u32 {
        let (kind, detail) = match self {
            Self::Plain(opcode) => (0, opcode as u8),
            Self::Extra(extra) => (1, extra as u8),
            Self::Splat => (2, 0),
            Self::Extract(lane) => (3, lane),
            Self::Replace(lane) => (4, lane),
        };
        u32::from_le_bytes([kind, detail, 0, 0])
    }

    /// What an instruction does, if its opcode is `simd`.
    #[doc(hidden)]
    pub fn of(inst: &Inst) -> Option<Self> {
        let [kind, detail, ..] = inst.immediate().to_le_bytes();
        Some(match kind {
            _ if inst.opcode != Opcode::Vector => return None,
            0 => Self::Plain(Opcode::all().nth(detail.into())?),
            1 => Self::Extra(*EXTRAS.get(usize::from(detail))?),
            2 => Self::Splat,
            3 => Self::Extract(detail),
            4 => Self::Replace(detail),
            _ => return None,
        })
    }
}

impl From<Opcode> for Simd {
    fn from(opcode: Opcode) -> Self {
        Self::Plain(opcode)
    }
}

impl From<Extra> for Simd {
    fn from(extra: Extra) -> Self {
        Self::Extra(extra)
    }
}
