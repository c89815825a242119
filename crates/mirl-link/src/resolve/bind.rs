//! Points each symbol of each object at the definition that prevailed.
//!
//! Invariant: afterwards a symbol's target has the symbol's kind, or is null or missing, and a call
//! through it has the type that the object declared, if need be by reaching a stub that traps.

use mirl_object::{Symbol, SymbolFlags, SymbolKind};
use rustc_hash::FxHashSet;

use super::Resolver;
use super::kind::Kind;
use crate::error::LinkError;
use crate::options::{Options, Unresolved};
use crate::program::{
    Binding, FunctionDef, FunctionId, FunctionSource, Generated, GlobalDef, GlobalSource,
    MEMORY_BASE, ObjectFile, ObjectId, STACK_POINTER, TABLE_BASE, Target,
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
        self.errors.push(LinkError::KindMismatch {
            name: program.demangle(symbol.name()).into(),
            object: file.name.to_owned(),
            kind: Kind::of_symbol(file.object, symbol.kind()).to_string().into(),
            other: program.origin(symbol.name()).to_owned(),
            other_kind: other_kind.to_string().into(),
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
            SymbolKind::FunctionTable => Target::Table,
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
            | SymbolKind::UndefinedTag { .. } => found().unwrap_or(Target::Missing),
        }
    }

    fn suits(&self, file: &ObjectFile<'_>, symbol: &Symbol<'_>, target: Target) -> bool {
        let (program, object) = (&self.program, file.object);
        match (target, symbol.kind()) {
            (Target::Null | Target::Missing, _) => true,
            (Target::Function(_), kind) => kind.is_function(),
            (Target::Data(_), kind) => kind.is_data(),
            (Target::Table, kind) => kind == SymbolKind::FunctionTable,
            (Target::Global(id), SymbolKind::UndefinedGlobal(ty)) => match &program.globals[id] {
                // Versions of LLVM differ on whether `__memory_base` and its like are mutable.
                GlobalDef { source: GlobalSource::Generated(_), ty: own, .. } => {
                    own.value() == ty.value()
                }
                global if matches!(id, STACK_POINTER | MEMORY_BASE | TABLE_BASE) => {
                    global.ty.value() == ty.value()
                }
                global => global.ty == ty,
            },
            (Target::Global(id), SymbolKind::Global(own)) => {
                program.globals[id].ty == object.globals()[own as usize].ty()
            }
            (Target::Tag(id), SymbolKind::UndefinedTag { ty }) => {
                program.tags[id].ty == file.types[ty as usize]
            }
            (Target::Tag(id), SymbolKind::Tag(own)) => {
                program.tags[id].ty == file.types[object.tags()[own as usize] as usize]
            }
            (Target::Global(_) | Target::Tag(_), _) => false,
        }
    }

    fn stub(&mut self, id: ObjectId, symbol: &'o Symbol<'o>, target: Target) -> Option<FunctionId> {
        let file = &self.program.objects[id];
        let ty = file.types[file.object.function_type(symbol)? as usize];
        let stub = match target {
            Target::Null => Generated::NullStub,
            Target::Function(function) if self.program.functions[function].ty != ty => {
                Generated::MismatchStub(id)
            }
            Target::Function(_)
            | Target::Data(_)
            | Target::Global(_)
            | Target::Tag(_)
            | Target::Table
            | Target::Missing => return None,
        };
        Some(self.program.functions.push(FunctionDef {
            name: symbol.name(),
            ty,
            source: FunctionSource::Generated(stub),
        }))
    }
}
