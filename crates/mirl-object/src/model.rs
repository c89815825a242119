//! The definitions of a relocatable object.
//!
//! Invariant: every index in the model points into one of [`Object`]'s own lists. Wasm's index
//! spaces, which put imports first, exist only in the writer and the linker.

use std::borrow::Cow;

use bitflags::bitflags;
use wasm_encoder::{ConstExpr, FuncType, ValType};

use crate::binary::Binary;
use crate::coded::coded;
use crate::contents::Contents;
use crate::file::Constant;
use crate::reloc::Reloc;
use crate::symbol::{Symbol, SymbolFlags, SymbolKind};

/// The bytes in a page of linear memory.
pub const PAGE_SIZE: u64 = 1 << 16;
/// The table slot of the first function. Slot 0 stays empty, so that a call of null traps.
pub const FIRST_SLOT: u32 = 1;

/// A relocatable object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object<'a> {
    /// What the linker's errors call this object. It is not written.
    pub name: Cow<'a, str>,
    /// Whether addresses and table slots have 64 bits.
    pub memory64: bool,
    /// Whether threads share the memory. The binary form tells this through `features` alone.
    pub shared_memory: bool,
    /// Whether the final module exports the definitions that are neither local nor hidden. It is not written.
    pub exports_visible: bool,
    /// Whether it came out of an archive on demand. Then its constructors and retained segments stay only
    /// if another of its definitions does. It is not written.
    pub is_lazy: bool,
    /// Where its constructors and the pieces of its sections stand among those of a link, the lowest
    /// first. Objects of one rank keep the order of the input. It is not written.
    pub rank: u32,
    /// Function types. They need not be distinct.
    pub types: Vec<FuncType>,
    /// Symbols, in any order. Several may name one definition.
    pub symbols: Vec<Symbol<'a>>,
    /// Defined functions.
    pub functions: Vec<Function<'a>>,
    /// Defined wasm globals.
    pub globals: Vec<Global>,
    /// Defined tags of exceptions, each an index into `types`.
    pub tags: Vec<u32>,
    /// Data. The linker keeps or drops a segment as a whole, so each variable should have its own.
    pub segments: Vec<Segment<'a>>,
    /// Constructors.
    pub init_functions: Vec<InitFunction>,
    /// The names of groups of definitions of which a link keeps only the first object's copy.
    pub comdats: Vec<Cow<'a, str>>,
    /// The contents of the `target_features` section.
    pub features: Vec<Feature<'a>>,
    /// Custom sections. The linker joins those of one name.
    pub custom_sections: Vec<CustomSection<'a>>,
}

impl<'a> Object<'a> {
    /// Appends custom sections, and a symbol for each. So their holes name the `n`th of them by the
    /// index `symbols.len() + n`.
    pub fn add_sections(&mut self, sections: Vec<CustomSection<'a>>) {
        for section in sections {
            let kind = SymbolKind::Section(self.custom_sections.len() as u32);
            self.symbols.push(Symbol::new("", kind, SymbolFlags::LOCAL));
            self.custom_sections.push(section);
        }
    }

    /// The index of the type that a symbol is defined or declared with, if it is a function.
    pub fn function_type(&self, symbol: &Symbol<'_>) -> Option<u32> {
        match symbol.kind {
            SymbolKind::Function(index) => Some(self.functions[index as usize].ty),
            SymbolKind::UndefinedFunction { ty } => Some(ty),
            _ => None,
        }
    }

    /// What a symbol names. Past the last, what it would name after [`add_sections`](Self::add_sections).
    pub fn symbol_kind(&self, index: u32) -> SymbolKind {
        match (index as usize).checked_sub(self.symbols.len()) {
            None => self.symbols[index as usize].kind,
            Some(added) => SymbolKind::Section((self.custom_sections.len() + added) as u32),
        }
    }
}

/// A defined function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function<'a> {
    /// An index into [`Object::types`].
    pub ty: u32,
    /// The locals and the code with its last `end`, without a size in front.
    pub body: Cow<'a, [u8]>,
    /// The holes in `body`, by rising offset.
    pub relocs: Vec<Reloc>,
    /// An index into [`Object::comdats`].
    pub comdat: Option<u32>,
}

/// The type of a wasm global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlobalType {
    /// The type of its value.
    pub value: ValType,
    /// Whether `global.set` may change it.
    pub mutable: bool,
}

impl From<GlobalType> for wasm_encoder::GlobalType {
    fn from(ty: GlobalType) -> Self {
        Self { val_type: ty.value, mutable: ty.mutable, shared: false }
    }
}

/// A defined wasm global.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Global {
    /// Its type.
    pub ty: GlobalType,
    /// Its first value, in as many low bits as the type has. A reference starts as null.
    pub bits: u128,
}

impl Global {
    /// The global that starts as `constant`, if that has its type.
    pub(crate) fn new(ty: GlobalType, constant: Constant) -> Option<Self> {
        let bits = match constant {
            Constant::I32(value) => value.cast_unsigned().into(),
            Constant::I64(value) => value.cast_unsigned().into(),
            Constant::F32(bits) => bits.into(),
            Constant::F64(bits) => bits.into(),
            Constant::V128(bits) => bits,
            Constant::Null(_) | Constant::Global(_) | Constant::Function(_) => 0,
        };
        Some(Self { ty, bits }).filter(|global| global.constant() == constant)
    }

    pub(crate) fn constant(&self) -> Constant {
        match self.ty.value {
            ValType::I32 => Constant::I32(self.bits as i32),
            ValType::I64 => Constant::I64(self.bits as i64),
            ValType::F32 => Constant::F32(self.bits as u32),
            ValType::F64 => Constant::F64(self.bits as u64),
            ValType::V128 => Constant::V128(self.bits),
            ValType::Ref(_) => Constant::Null(self.ty.value),
        }
    }

    /// The expression that gives the first value.
    pub fn initializer(&self) -> ConstExpr {
        let mut bytes = Vec::new();
        self.constant().write(&mut bytes);
        ConstExpr::raw(bytes)
    }
}

/// A piece of linear memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Segment<'a> {
    /// `wasm-ld` groups by its prefix: `.rodata.`, `.data.`, `.bss.`, `.tdata.` or `.tbss.`.
    pub name: Cow<'a, str>,
    /// The logarithm of its alignment, below 32.
    pub align_log2: u8,
    /// How the linker may treat it.
    pub flags: SegmentFlags,
    /// What it holds when the program starts.
    pub contents: Contents<'a>,
    /// The holes in `contents`, by rising offset.
    pub relocs: Vec<Reloc>,
    /// An index into [`Object::comdats`].
    pub comdat: Option<u32>,
}

bitflags! {
    /// How the linker may treat a segment. The bits are those of the binary form.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SegmentFlags: u32 {
        /// It holds only strings that end in a zero byte, which may be merged with equal ones.
        const STRINGS = 1;
        /// Each thread has a copy.
        const TLS = 2;
        /// It stays even if nothing refers to it.
        const RETAIN = 4;
    }
}

/// A function without parameters that runs before the program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InitFunction {
    /// The lowest runs first; equal ones run in the order given.
    pub priority: u32,
    /// An index into [`Object::symbols`].
    pub symbol: u32,
}

/// A statement about one feature of wasm.
#[derive(Clone, Debug, PartialEq)]
pub struct Feature<'a> {
    /// What is stated.
    pub policy: FeaturePolicy,
    /// LLVM's name for the feature, such as `sign-ext`.
    pub name: Cow<'a, str>,
}

coded! {
    /// What an object states about a feature.
    pub enum FeaturePolicy: "prefix of a feature" {
        /// This object may use it.
        Used = b'+' "USED",
        /// No object of the link may use it. `shared-mem` stands for a shared memory.
        Disallowed = b'-' "DISALLOWED",
    }
}

/// A section that means nothing to an engine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CustomSection<'a> {
    /// Its name.
    pub name: Cow<'a, str>,
    /// What follows the name.
    pub bytes: Cow<'a, [u8]>,
    /// The holes in `bytes`, by rising offset.
    pub relocs: Vec<Reloc>,
    /// An index into [`Object::comdats`].
    pub comdat: Option<u32>,
}
