//! Points each symbol of each object at the definition that prevailed.
//!
//! Invariant: afterwards a symbol's target has the symbol's kind, or is null or missing, and a call
//! through it has the type that the object declared or a subtype of that, if need be by reaching a stub that traps.

use mirl_object::{Symbol, SymbolFlags, SymbolKind};
use rustc_hash::FxHashSet;

use super::Resolver;
use super::kind::Kind;
use crate::error::LinkError;
use crate::options::{Options, Unresolved};
use crate::program::{
    Binding, FunctionDef, FunctionId, FunctionSource, Generated, GlobalDef, GlobalSource,
    MEMORY_BASE, OWN_MEMORY, OWN_TABLE, ObjectFile, ObjectId, STACK_POINTER, TABLE_BASE, Target,
};

impl<'o> Resolver<'o> {
    pub(super) fn bind_symbols(&mut self, allowed_undefined: &FxHashSet<&str>, options: &Options) {
        let allows_undefined =
            |name: &str| options.allow_undefined || allowed_undefined.contains(name);
        let is_lenient = options.unresolved != Unresolved::Error;
        for file in self.program.objects.keys() {
            let object = self.program.objects[file].object;
            for (index, symbol) in object.symbols().iter().enumerate() {
                let own = self.program.objects[file].symbols[index].target;
                let is_local = symbol.flags().contains(SymbolFlags::LOCAL);
                let got = self.got.get(symbol.name()).copied().filter(|_| !is_local);
                let may_be_null = is_lenient || got.is_some();
                let target = self.target(symbol, own, may_be_null, allows_undefined);
                let is_imported_data =
                    got.is_some() && matches!(target, Target::Null | Target::Missing);
                if !self.suits(&self.program.objects[file], symbol, target)
                    || is_imported_data && !symbol.kind().is_data()
                {
                    self.report_mismatch(file, symbol, Kind::of_target(&self.program, target));
                }
                let replacement = got.and_then(|_| self.replacements.get(symbol.name()).copied());
                self.program.objects[file].symbols[index] = Binding {
                    target,
                    stub: self.stub(file, symbol, target).or(replacement),
                    got: got.into(),
                    is_unresolved: !is_local && self.unresolved.contains(symbol.name()),
                    prevails: target == own && own != Target::Missing,
                };
            }
        }
    }

    /// Records that an object's `symbol` is not of the kind that its name has in the link.
    pub(super) fn report_mismatch(
        &mut self,
        file: ObjectId,
        symbol: &Symbol<'_>,
        other_kind: Kind,
    ) {
        let (program, file) = (&self.program, &self.program.objects[file]);
        let kind = Kind::of_symbol(file, symbol);
        self.errors.push(LinkError::KindMismatch {
            name: program.demangle(symbol.name()).into(),
            object: file.name.into(),
            other: program.origin(symbol.name()).into(),
            kinds: [kind.describe(program), other_kind.describe(program)].into(),
            legend: program.legend(kind.type_id().into_iter().chain(other_kind.type_id())),
        });
    }

    /// What `symbol` means, given the target `own` that its object defines for it.
    fn target(
        &self,
        symbol: &Symbol<'_>,
        own: Target,
        may_be_null: bool,
        allows_undefined: impl Fn(&str) -> bool,
    ) -> Target {
        let name = symbol.name();
        let may_be_null = may_be_null || symbol.flags().contains(SymbolFlags::WEAK);
        let found = || self.program.find(name);
        let null_if = |may_be_null| if may_be_null { Target::Null } else { Target::Missing };
        match symbol.kind() {
            SymbolKind::FunctionTable | SymbolKind::DefaultMemory if self.program.is_standalone => {
                Target::Missing
            }
            SymbolKind::FunctionTable => Target::Table(OWN_TABLE),
            SymbolKind::DefaultMemory => Target::Memory(OWN_MEMORY),
            SymbolKind::Section(_) => Target::Missing,
            _ if symbol.flags().contains(SymbolFlags::LOCAL) => own,
            SymbolKind::UndefinedFunction { .. } => found().unwrap_or(null_if(may_be_null)),
            SymbolKind::UndefinedData => {
                found().unwrap_or_else(|| null_if(may_be_null || allows_undefined(name)))
            }
            SymbolKind::Function(_)
            | SymbolKind::Data { .. }
            | SymbolKind::Global(_)
            | SymbolKind::UndefinedGlobal(_)
            | SymbolKind::Tag(_)
            | SymbolKind::Table(_)
            | SymbolKind::UndefinedTable(_)
            | SymbolKind::Memory(_)
            | SymbolKind::UndefinedMemory(_)
            | SymbolKind::UndefinedTag { .. } => found().unwrap_or(Target::Missing),
        }
    }

    /// Whether `target` may stand for `symbol`, by the rules that WebAssembly has for an import.
    fn suits(&self, file: &ObjectFile<'_>, symbol: &Symbol<'_>, target: Target) -> bool {
        let (program, object) = (&self.program, file.object);
        match target {
            Target::Null | Target::Missing => true,
            Target::Function(_) => symbol.kind().is_function(),
            Target::Data(_) => symbol.kind().is_data(),
            Target::Global(id) => object.global_type(symbol).is_some_and(|ty| {
                let (GlobalDef { ty: own, source, .. }, ty) =
                    (&program.globals[id], file.with_type_ids(&ty));
                // Versions of LLVM differ on whether `__memory_base` and its like are mutable.
                if matches!(source, GlobalSource::Generated(_))
                    || matches!(id, STACK_POINTER | MEMORY_BASE | TABLE_BASE)
                {
                    own.value() == ty.value()
                } else if own.is_mutable() || ty.is_mutable() {
                    *own == ty
                } else {
                    program.types.is_subtype(own.value(), ty.value())
                }
            }),
            Target::Tag(id) => object
                .tag_type(symbol)
                .is_some_and(|ty| program.tags[id].ty == file.types[ty as usize]),
            Target::Table(OWN_TABLE) if symbol.kind() == SymbolKind::FunctionTable => true,
            Target::Table(id) => object.table_type(symbol).is_some_and(|ty| {
                let (own, ty) = (program.tables[id].ty, file.with_type_ids(&ty));
                own.element() == ty.element() && own.limits().matches(ty.limits())
            }),
            Target::Memory(OWN_MEMORY) => true,
            Target::Memory(id) => {
                object.memory_type(symbol).is_some_and(|it| program.memories[id].limits.matches(it))
            }
        }
    }

    fn stub(&mut self, id: ObjectId, symbol: &'o Symbol<'o>, target: Target) -> Option<FunctionId> {
        let file = &self.program.objects[id];
        let ty = file.types[file.object.function_type(symbol)? as usize];
        let stub = match target {
            Target::Null => Generated::NullStub,
            Target::Function(function)
                if !self
                    .program
                    .types
                    .is_below(self.program.functions[function].ty.as_u32(), ty.as_u32()) =>
            {
                Generated::MismatchStub(id)
            }
            Target::Function(_)
            | Target::Data(_)
            | Target::Global(_)
            | Target::Tag(_)
            | Target::Table(_)
            | Target::Memory(_)
            | Target::Missing => return None,
        };
        Some(self.program.functions.push(FunctionDef {
            name: symbol.name(),
            ty,
            source: FunctionSource::Generated(stub),
        }))
    }
}
