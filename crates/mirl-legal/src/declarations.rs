//! Refuses the declarations that a row does not allow.

#![deny(clippy::wildcard_enum_match_arm)]

use mirl_abi::Passing;
use mirl_ir::{
    ConstExpr, ConstOp, Convention, Data, Features, Global, Item, Segment, Signature, Symbol, Tag,
    Threading, Type,
};

use crate::{Context, Unsupported};

impl Context<'_> {
    /// Whether `symbol` is the only table or the only memory of the final module, so that its index is known to be zero.
    #[inline]
    #[doc(hidden)]
    pub fn is_sole(&self, symbol: Symbol) -> bool {
        self.traits.memories == 1 && self.module.memory(symbol).is_some()
            || self.traits.tables == 1 && self.module.table(symbol).is_some()
    }

    /// The traits count `item` and those before it, so a second table or memory is refused where it stands.
    pub(crate) fn check_item(&self, item: &Item) -> Result<(), Unsupported> {
        match item {
            Item::Function(function) => return self.check_signature(&function.signature),
            Item::Data(_) if self.module.is_standalone() => {
                return Err(Unsupported::NoMemory("data"));
            }
            Item::Data(_) => return self.check_threads(item),
            Item::Global(Global { address: Some(_), .. }) if self.module.is_standalone() => {
                return Err(Unsupported::NoMemory("an address"));
            }
            Item::Global(global) => self.check_threads(item).and(self.check_type(global.ty))?,
            Item::Tag(tag) => return self.check_tag(tag),
            Item::Alias(_) => return Ok(()),
            Item::Table(table) => {
                if self.traits.tables > 1 || table.element != Type::FUNCREF {
                    self.require(Features::REFERENCE_TYPES, "a table")?;
                    self.check_type(table.element)?;
                }
                if table.initial.is_some() {
                    self.require(Features::FUNCTION_REFERENCES, "the initial value of a table")?;
                }
            }
            Item::Memory(memory) => {
                if self.traits.memories > 1 {
                    self.require(Features::MULTIMEMORY, "a second memory")?;
                }
                if memory.shared {
                    self.require(Features::ATOMICS, "a shared memory")?;
                }
            }
            Item::Segment(segment) => self.check_segment(segment)?,
        }
        item.expressions().flat_map(ConstExpr::ops).try_for_each(|&op| self.check_constant(op))
    }

    /// Refuses a reference or a vector that the row cannot name.
    pub(crate) fn check_type(&self, ty: Type) -> Result<(), Unsupported> {
        let missing = self.heap.of(ty).difference(self.target.features());
        // The feature that builds on the others is the one to ask for.
        let feature = if missing.contains(Features::GC) { Features::GC } else { missing };
        match feature.names().next() {
            Some(feature) => {
                Err(Unsupported::TypeFeature { ty: self.module.type_name(ty), feature })
            }
            None => Ok(()),
        }
    }

    #[inline]
    pub(crate) fn check_signature(&self, signature: &Signature) -> Result<(), Unsupported> {
        let stated = signature.heap_type.map(|heap| heap.reference());
        let mut references = signature.types().filter(|ty| ty.is_reference()).chain(stated);
        references.try_for_each(|ty| self.check_type(ty))?;
        let returns_reference = signature.results.iter().any(|result| result.ty.is_reference());
        match returns_reference && self.abi.returns_in_memory(signature) {
            true => Err(Unsupported::ReferenceInMemory),
            false => Ok(()),
        }
    }

    fn check_tag(&self, tag: &Tag) -> Result<(), Unsupported> {
        self.require(Features::EXCEPTION_HANDLING, "the tag of an exception")?;
        let is_large = |&ty: &Type| self.abi.passing(Convention::Fast, ty) == Passing::ByReference;
        if tag.payload.iter().any(is_large) {
            return Err(Unsupported::LargePayload);
        }
        self.check_signature(&tag.signature())
    }

    /// WebAssembly 1.0 has active segments of bytes and of functions.
    fn check_segment(&self, segment: &Segment) -> Result<(), Unsupported> {
        let has_references = self.target.features().contains(Features::REFERENCE_TYPES);
        let is_function = |own: &ConstExpr| matches!(own.ops(), [ConstOp::Function(_)]);
        if segment.placement.is_none() {
            self.require(Features::BULK_MEMORY, "a passive segment")?;
        } else if !has_references && !segment.expressions().iter().all(is_function) {
            self.require(Features::BULK_MEMORY, "an element that is no function")?;
        }
        let is_plain = |ty: &Type| ty.with_null(true) == Type::FUNCREF;
        segment.element_type().filter(|ty| !is_plain(ty)).map_or(Ok(()), |ty| self.check_type(ty))
    }

    fn check_constant(&self, op: ConstOp) -> Result<(), Unsupported> {
        match op {
            ConstOp::Number(..) | ConstOp::Function(_) => Ok(()),
            ConstOp::Null(heap) if heap.nullable() == Type::FUNCREF => Ok(()),
            ConstOp::Null(heap) => self.check_type(heap.nullable()),
            ConstOp::Global(global) if self.module.declaration(global).linkage.is_definition() => {
                self.require(Features::GC, "a constant that reads a global of its own module")
            }
            ConstOp::Global(_) => Ok(()),
            ConstOp::Arithmetic(_) => {
                self.require(Features::EXTENDED_CONST, "arithmetic in a constant")
            }
            ConstOp::I31 | ConstOp::Convert => {
                self.require(Features::GC, "a reference to an object")
            }
            ConstOp::Struct(heap) | ConstOp::Array(heap) | ConstOp::FixedArray(heap, _) => {
                self.check_type(heap.reference())
            }
        }
    }

    fn check_threads(&self, item: &Item) -> Result<(), Unsupported> {
        let is_thread_local = matches!(item, Item::Data(Data { thread_local: true, .. }));
        match self.target.threading() {
            Threading::Single => Ok(()),
            Threading::Unstated if is_thread_local => Err(Unsupported::ThreadsUnstated),
            Threading::Threaded { thread_locals: false } if is_thread_local => {
                Err(Unsupported::NoThreadLocalModel)
            }
            Threading::Unstated | Threading::Threaded { .. } => {
                item.symbols().find(|&held| self.is_thread_local(held)).map_or(Ok(()), |held| {
                    Err(Unsupported::ThreadLocalInInitializer(self.module.name(held).to_owned()))
                })
            }
        }
    }
}
