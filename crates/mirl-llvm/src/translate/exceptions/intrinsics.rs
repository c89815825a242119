//! The intrinsics that throw, and those by which a `catchpad` learns what it has caught.

use mirl_ir::internal::Inst;
use mirl_ir::{Catch, Flags, Opcode, Symbol, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Pad, PadKind};
use crate::error::Result;
use crate::index::{Clauses, Table, TypeInfo};
use crate::translate::Translator;
use crate::types::Ty;

/// LLVM's numbers for its two tags.
const CPP_EXCEPTION: u64 = 0;
const C_LONGJMP: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ExceptionIntrinsic {
    Throw,
    Rethrow,
    /// `get.exception`: the address of what C++ or Rust has thrown.
    Payload,
    /// `get.ehselector`: which of the pad's types matches.
    Selector,
    /// `typeid.for`: the selector of a type.
    TypeId,
    // LLVM's own lowering writes the last three in place of `Payload` and `Selector`.
    Catch,
    CallSite,
    Lsda,
}

impl ExceptionIntrinsic {
    const ALL: [Self; 8] = [
        Self::Throw,
        Self::Rethrow,
        Self::Payload,
        Self::Selector,
        Self::TypeId,
        Self::Catch,
        Self::CallSite,
        Self::Lsda,
    ];

    /// The one whose name is `stem`, after `llvm.`.
    pub(crate) fn named(stem: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|intrinsic| intrinsic.name().strip_prefix("llvm.") == Some(stem))
    }

    /// Whether its first argument is a token.
    pub(crate) fn takes_token(self) -> bool {
        matches!(self, Self::Payload | Self::Selector | Self::CallSite)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Throw => "llvm.wasm.throw",
            Self::Rethrow => "llvm.wasm.rethrow",
            Self::Payload => "llvm.wasm.get.exception",
            Self::Selector => "llvm.wasm.get.ehselector",
            Self::TypeId => "llvm.eh.typeid.for",
            Self::Catch => "llvm.wasm.catch",
            Self::CallSite => "llvm.wasm.landingpad.index",
            Self::Lsda => "llvm.wasm.lsda",
        }
    }
}

/// Numbers a function's types and call sites as they come. So the survey that makes its table, and each later reading
/// of the body, find the same numbers.
#[derive(Debug, Default)]
pub(super) struct Selectors {
    clauses: Clauses,
    of_type: FxHashMap<TypeInfo, u32>,
    sites: FxHashMap<Vec<TypeInfo>, u32>,
    needs_table: bool,
}

impl Selectors {
    pub(super) fn into_clauses(self) -> Option<Clauses> {
        self.needs_table.then_some(self.clauses)
    }

    fn selector(&mut self, ty: TypeInfo) -> u32 {
        *self.of_type.entry(ty).or_insert_with(|| {
            self.clauses.types.push(ty);
            self.clauses.types.len() as u32
        })
    }

    fn add_site(&mut self, types: &[TypeInfo]) -> u32 {
        let selectors = types.iter().map(|&ty| self.selector(ty)).collect();
        self.clauses.sites.push(selectors);
        self.clauses.sites.len() as u32 - 1
    }

    /// Pads with the same types share a call site.
    fn shared_site(&mut self, types: &[TypeInfo]) -> u32 {
        self.sites.get(types).copied().unwrap_or_else(|| {
            let site = self.add_site(types);
            self.sites.insert(types.to_vec(), site);
            site
        })
    }
}

impl Translator<'_> {
    /// Replaces the arguments of a call on the stack with its result. The token of a `Rethrow`'s bundle is its argument.
    pub(in crate::translate) fn exception_intrinsic(
        &mut self,
        intrinsic: ExceptionIntrinsic,
        result: Ty,
    ) -> Result<()> {
        use ExceptionIntrinsic::*;
        let args: SmallVec<[Value; 2]> = self.code.stack.drain(..).collect();
        if intrinsic != TypeId {
            self.require_exceptions(intrinsic.name())?;
        }
        let value = match (intrinsic, &args[..], result) {
            (Throw, &[tag, payload], Ty::VOID) => {
                let tag = self.tag(intrinsic, self.code.body.as_constant(tag))?;
                let throw = self.code.body.list(Opcode::Throw, [payload]);
                self.code.emit(throw.with_symbol(tag), Type::VOID);
                self.note_throw();
                return Ok(());
            }
            (Rethrow, &[token], Ty::VOID) => {
                self.rethrow(token);
                self.note_throw();
                return Ok(());
            }
            (Rethrow, [], _) => {
                return Err(self.code.invalid("a rethrow must name its pad in a `funclet` bundle"));
            }
            (CallSite, &[token, number], Ty::VOID) => return self.number_site(token, number),
            (Payload, &[token], Ty::Leaf(Type::PTR)) => {
                let (pad, tag) = (self.pad_of(token)?, self.tag(intrinsic, Some(CPP_EXCEPTION))?);
                self.funclets().pads[pad].take(tag)
            }
            (Catch, &[tag], Ty::Leaf(Type::PTR)) => {
                let (pad, tag) =
                    (self.current_pad()?, self.tag(intrinsic, self.code.body.as_constant(tag))?);
                self.funclets().pads[pad].take(tag)
            }
            (Selector, &[token], Ty::Leaf(Type::I32)) => self.select_by_type(token)?,
            // Only a `landingpad` asks, and none is ever reached.
            (TypeId, _, Ty::Leaf(Type::I32)) if self.code.index.exceptions.is_none() => {
                self.code.body.constant(Type::I32, 0)
            }
            (TypeId, &[ty], Ty::Leaf(Type::I32)) => {
                let ty = self.type_info(ty)?;
                let selector = self.funclets().selectors.selector(ty);
                self.code.body.constant(Type::I32, selector.into())
            }
            (Lsda, [], Ty::Leaf(Type::PTR)) => match self.table(intrinsic)? {
                Some(table) => self.code.body.address(table.lsda, 0),
                None => self.code.body.any(Type::PTR),
            },
            _ => return Err(self.code.unsupported("a call of this intrinsic with these types")),
        };
        self.code.stack.push(value);
        Ok(())
    }

    fn note_throw(&mut self) {
        let block = self.block;
        let throwing = &mut self.funclets().throwing;
        throwing.extend((throwing.last() != Some(&block)).then_some(block));
    }

    /// The tag that LLVM gives this `number`.
    fn tag(&self, user: ExceptionIntrinsic, number: Option<u64>) -> Result<Symbol> {
        let exceptions = self.code.index.exceptions.as_ref();
        let tag = match number {
            Some(CPP_EXCEPTION) => exceptions.and_then(|exceptions| exceptions.cpp_tag),
            Some(C_LONGJMP) => exceptions.and_then(|exceptions| exceptions.longjmp_tag),
            _ => return Err(self.code.invalid("the number of a tag must be 0 or 1")),
        };
        tag.ok_or_else(|| self.undeclared(user))
    }

    /// The function's table. `None` while the bodies are surveyed.
    fn table(&mut self, user: ExceptionIntrinsic) -> Result<Option<Table>> {
        self.funclets().selectors.needs_table = true;
        let tables = self.code.index.exceptions.as_ref().and_then(|it| it.tables.as_ref());
        let own = |tables: &FxHashMap<_, Table>| tables.get(&self.function).copied();
        tables.map(|tables| own(tables).ok_or_else(|| self.undeclared(user))).transpose()
    }

    fn undeclared(&self, intrinsic: ExceptionIntrinsic) -> crate::Error {
        let name = intrinsic.name();
        self.code.unsupported(&format!("`{name}` without its declaration or a personality"))
    }

    /// The number of the `catchpad` that `token` stands for.
    fn pad_of(&mut self, token: Value) -> Result<usize> {
        let number = self.code.body.as_constant(token).and_then(|it| usize::try_from(it).ok());
        let pads = &self.funclets().pads;
        let is_catch = |&pad: &usize| pads.get(pad).is_some_and(|pad| pad.kind == PadKind::Catch);
        let pad = number.filter(is_catch);
        pad.ok_or_else(|| self.code.invalid("this must follow the `catchpad` that it names"))
    }

    /// The number of the `catchpad` that starts the current block.
    fn current_pad(&mut self) -> Result<usize> {
        let (block, pads) = (self.block, &self.funclets().pads);
        let last = pads.last().filter(|pad| pad.block == block && pad.kind == PadKind::Catch);
        let pad = last.map(|_| pads.len() - 1);
        pad.ok_or_else(|| self.code.invalid("this must stand in the block of a `catchpad`"))
    }

    fn number_site(&mut self, token: Value, number: Value) -> Result<()> {
        let (pad, number) = (self.pad_of(token)?, self.code.body.as_constant(number));
        let funclets = self.funclets();
        let (pad, next) = (&mut funclets.pads[pad], funclets.selectors.clauses.sites.len());
        if pad.site.is_some() || number != Some(next as u64) {
            return Err(self.code.unsupported("numbering landing pads out of their order"));
        }
        pad.site = Some(funclets.selectors.add_site(&pad.types));
        Ok(())
    }

    /// Calls the personality routine, which also leaves in the exception the address that `__cxa_begin_catch` gives.
    fn select_by_type(&mut self, token: Value) -> Result<Value> {
        let pad = self.pad_of(token)?;
        let funclets = self.funclets();
        let Pad { types, site, payload, .. } = &mut funclets.pads[pad];
        if let [] | [None] = types[..] {
            return Ok(self.code.body.constant(Type::I32, 0));
        }
        let (site, payload) =
            (*site.get_or_insert_with(|| funclets.selectors.shared_site(types)), *payload);
        let Some(table) = self.table(ExceptionIntrinsic::Selector)? else {
            return Ok(self.code.body.any(Type::I32));
        };
        let code = &mut self.code;
        let width = i64::from(code.types.bits(Type::PTR) / 8);
        let [site_field, lsda_field, selector_field] =
            [0, 1, 2].map(|field| code.body.address(table.context, field * width));
        let (site, lsda) =
            (code.body.constant(Type::I32, site.into()), code.body.address(table.lsda, 0));
        code.effect(Opcode::Store, &[site_field, site]);
        code.effect(Opcode::Store, &[lsda_field, lsda]);
        let call = code.body.list(Opcode::Call, [payload]).with_symbol(table.personality);
        code.emit(call.with_flags(Flags::NOTHROW), Type::I32);
        Ok(code.emit(Inst::new(Opcode::Load, &[selector_field]), Type::I32))
    }
}

impl Pad {
    /// Has the pad take only exceptions with `tag`, and gives their payload.
    fn take(&mut self, tag: Symbol) -> Value {
        self.catch = Catch::Tag(tag);
        self.payload
    }
}
