//! What an object defines: functions, globals, data segments and custom sections.

use std::borrow::Cow;

use crate::constant::{ConstExpr, ConstOp};
use crate::contents::Contents;
use crate::flags::flags;
use crate::reloc::{REF_FUNC, Reloc, RelocKind};
use crate::types::{GlobalType, ValType};

/// Gives a definition the methods for its fields `relocs` and `comdat`.
macro_rules! relocs_and_comdat {
    () => {
        /// The relocations. In a sound object they rise in offset and do not overlap.
        pub fn relocs(&self) -> &[Reloc] {
            &self.relocs
        }

        /// The relocations, to replace some of them.
        pub fn relocs_mut(&mut self) -> &mut [Reloc] {
            &mut self.relocs
        }

        /// Appends a relocation, whose site must follow those of the others.
        pub fn add_reloc(&mut self, reloc: Reloc) {
            self.relocs.push(reloc);
        }

        /// The index of the comdat that the definition belongs to.
        pub fn comdat(&self) -> Option<u32> {
            self.comdat
        }

        /// Puts the definition in the comdat of that index, or in none.
        pub fn set_comdat(&mut self, comdat: Option<u32>) {
            self.comdat = comdat;
        }
    };
}

/// A defined function.
#[derive(Clone, Debug, PartialEq)]
pub struct Function<'a> {
    pub(crate) ty: u32,
    pub(crate) body: Cow<'a, [u8]>,
    pub(crate) relocs: Vec<Reloc>,
    pub(crate) comdat: Option<u32>,
}

impl<'a> Function<'a> {
    /// A function with the type of index `ty`, and with `relocs` in its [`body`](Self::body).
    pub fn new(ty: u32, body: impl Into<Cow<'a, [u8]>>, relocs: Vec<Reloc>) -> Self {
        Self { ty, body: body.into(), relocs, comdat: None }
    }

    /// The index of the function's type.
    pub fn ty(&self) -> u32 {
        self.ty
    }

    /// The locals and the code with its last `end`, without a size in front.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// Replaces the body and its relocations.
    pub fn set_body(&mut self, body: impl Into<Cow<'a, [u8]>>, relocs: Vec<Reloc>) {
        (self.body, self.relocs) = (body.into(), relocs);
    }

    /// Whether `reloc`, which is one of this function's, is the operand of `ref.func` and not that of a call.
    #[inline]
    #[doc(hidden)]
    pub fn is_ref_func(&self, reloc: &Reloc) -> bool {
        reloc.kind == RelocKind::FunctionIndexLeb
            && self.body.get((reloc.offset as usize).wrapping_sub(1)) == Some(&REF_FUNC)
    }

    relocs_and_comdat!();
}

/// A defined wasm global.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub(crate) ty: GlobalType,
    pub(crate) init: ConstExpr,
    pub(crate) address: Option<Reloc>,
}

impl Global {
    /// A global that starts with as many of the low `bits` as its type has. A reference starts as null.
    pub fn new(ty: GlobalType, bits: u128) -> Self {
        let constant = match ty.value {
            ValType::I32 => ConstOp::I32(bits as i32),
            ValType::I64 => ConstOp::I64(bits as i64),
            ValType::F32 => ConstOp::F32(bits as u32),
            ValType::F64 => ConstOp::F64(bits as u64),
            ValType::V128 => ConstOp::V128(bits.to_le_bytes()),
            ValType::Ref(ty) => ConstOp::Null(ty.heap()),
        };
        Self::with_init(ty, constant)
    }

    /// A global that starts as the value of `init`. A linker puts it after the globals that `init` reads.
    pub fn with_init(ty: GlobalType, init: impl Into<ConstExpr>) -> Self {
        Self { ty, init: init.into(), address: None }
    }

    /// A global that starts as the address or the table slot that `reloc` would put in data. The relocation is as wide
    /// as `ty`, and has the offset 0. The binary form cannot say this, so such an object can only be linked in memory.
    pub fn at_address(ty: GlobalType, reloc: Reloc) -> Self {
        Self { address: Some(reloc), ..Self::new(ty, 0) }
    }

    /// The relocation that gives the global its first value, if one does.
    pub fn address(&self) -> Option<&Reloc> {
        self.address.as_ref()
    }

    /// The global's type.
    pub fn ty(&self) -> GlobalType {
        self.ty
    }

    /// The global's first value, unless that is an [address](Self::address).
    pub fn init(&self) -> &ConstExpr {
        &self.init
    }
}

/// A range of the default memory. A linker places it, and keeps or drops it as a whole, so each variable should have its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Segment<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) align_log2: u8,
    pub(crate) flags: SegmentFlags,
    pub(crate) contents: Contents<'a>,
    pub(crate) relocs: Vec<Reloc>,
    pub(crate) comdat: Option<u32>,
}

impl<'a> Segment<'a> {
    /// A segment with `relocs` in its `contents`. It has no flags, and is aligned to one byte.
    pub fn new(
        name: impl Into<Cow<'a, str>>,
        contents: impl Into<Contents<'a>>,
        relocs: Vec<Reloc>,
    ) -> Self {
        let (name, contents) = (name.into(), contents.into());
        Self { name, align_log2: 0, flags: SegmentFlags::empty(), contents, relocs, comdat: None }
    }

    /// The name. `wasm-ld` groups segments by its prefix: `.rodata.`, `.data.`, `.bss.`, `.tdata.` or `.tbss.`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Renames the segment.
    pub fn set_name(&mut self, name: impl Into<Cow<'a, str>>) {
        self.name = name.into();
    }

    /// The logarithm of the segment's alignment.
    pub fn align_log2(&self) -> u8 {
        self.align_log2
    }

    /// Aligns the segment to `1 << align_log2` bytes. The logarithm must be below 32.
    pub fn set_align_log2(&mut self, align_log2: u8) {
        self.align_log2 = align_log2;
    }

    /// How a linker may treat the segment.
    pub fn flags(&self) -> SegmentFlags {
        self.flags
    }

    /// Replaces the flags.
    pub fn set_flags(&mut self, flags: SegmentFlags) {
        self.flags = flags;
    }

    /// What the segment holds when the program starts.
    pub fn contents(&self) -> &Contents<'a> {
        &self.contents
    }

    /// The contents, to extend or patch them.
    pub fn contents_mut(&mut self) -> &mut Contents<'a> {
        &mut self.contents
    }

    /// Replaces the contents and their relocations.
    pub fn set_contents(&mut self, contents: impl Into<Contents<'a>>, relocs: Vec<Reloc>) {
        (self.contents, self.relocs) = (contents.into(), relocs);
    }

    relocs_and_comdat!();
}

flags! {
    /// How a linker may treat a segment.
    pub struct SegmentFlags {
        /// The segment holds only strings that end in a zero byte, which may be merged with equal ones.
        const STRINGS = 1;
        /// Each thread has a copy of the segment.
        const TLS = 2;
        /// The segment stays even if nothing refers to it.
        const RETAIN = 4;
    }
}

/// A section that means nothing to an engine. A linker joins those of one name.
#[derive(Clone, Debug, PartialEq)]
pub struct CustomSection<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) bytes: Cow<'a, [u8]>,
    pub(crate) relocs: Vec<Reloc>,
    pub(crate) comdat: Option<u32>,
}

impl<'a> CustomSection<'a> {
    /// A section with `relocs` in its `bytes`.
    pub fn new(
        name: impl Into<Cow<'a, str>>,
        bytes: impl Into<Cow<'a, [u8]>>,
        relocs: Vec<Reloc>,
    ) -> Self {
        Self { name: name.into(), bytes: bytes.into(), relocs, comdat: None }
    }

    /// The section's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Renames the section.
    pub fn set_name(&mut self, name: impl Into<Cow<'a, str>>) {
        self.name = name.into();
    }

    /// What follows the name in the section.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Replaces the bytes and their relocations.
    pub fn set_bytes(&mut self, bytes: impl Into<Cow<'a, [u8]>>, relocs: Vec<Reloc>) {
        (self.bytes, self.relocs) = (bytes.into(), relocs);
    }

    relocs_and_comdat!();
}
