//! Adds debug info to that of a module. Nothing is shared: each added entry goes to the end of its table.

use std::path::Path;

use cranelift_entity::EntityRef;

use super::renumbering::Shift;
use super::{Change, MergeError, Renumbering};
use crate::Symbol;
use crate::debug::info::{GlobalInfo, ScopeInfo, VariableInfo};
use crate::debug::types::TypeInfo;
use crate::debug::{Info, Language, Type};
use crate::table::{IdTable, Layer};

#[derive(Debug)]
pub(in crate::module) struct DebugAdditions {
    /// The language and the directory that the module is to state from now on.
    unit: Option<(Language, String)>,
    files: Layer<String>,
    types: Layer<TypeInfo>,
    /// The inherited structs and unions that have gained members.
    changes: Vec<Change<Type, TypeInfo>>,
    scopes: Layer<ScopeInfo>,
    variables: Layer<VariableInfo>,
    globals: Vec<GlobalInfo>,
    misused: Option<Type>,
    is_of_own_text: bool,
}

impl DebugAdditions {
    /// What `fork` has gained over `parent`.
    pub(in crate::module) fn since(parent: &Info, fork: Info) -> Self {
        let is_restated = fork.language != parent.language || fork.directory != parent.directory;
        let mut types = fork.types.into_top();
        Self {
            unit: is_restated.then_some((fork.language, fork.directory)),
            files: fork.files.into_top(),
            changes: Change::all(&parent.types, &mut types),
            types,
            scopes: fork.scopes.into_top(),
            variables: fork.variables.into_top(),
            globals: fork.globals.into_top().added,
            misused: fork.misused,
            is_of_own_text: fork.is_of_own_text,
        }
    }

    /// All of `other`, for a module that has `own`.
    pub(super) fn all_of(other: &Info, own: &Info) -> Self {
        let takes_unit = own.is_empty()
            && own.language == Language::default()
            && own.directory.is_empty()
            && !other.is_empty();
        let mut files = other.files.flattened();
        if !takes_unit && other.directory != own.directory {
            for path in &mut files.added {
                *path = Path::new(&other.directory).join(&*path).to_string_lossy().into_owned();
            }
        }
        Self {
            unit: takes_unit.then(|| (other.language, other.directory.clone())),
            files,
            types: other.types.flattened(),
            changes: Vec::new(),
            scopes: other.scopes.flattened(),
            variables: other.variables.flattened(),
            globals: other.globals.flattened().added,
            misused: other.misused,
            is_of_own_text: other.is_of_own_text,
        }
    }

    pub(super) fn retain_globals(&mut self, is_kept: impl Fn(Symbol) -> bool) {
        self.globals.retain(|global| is_kept(global.symbol));
    }

    pub(super) fn follow(&self, info: &Info) -> bool {
        self.files.first <= info.files.len()
            && self.types.first <= info.types.len()
            && self.scopes.first <= info.scopes.len()
            && self.variables.first <= info.variables.len()
    }

    /// Gives the added entries their ids in `info`, and checks the changed ones against it.
    pub(super) fn number(&mut self, info: &Info, ids: &mut Renumbering) -> Result<(), MergeError> {
        ids.files = shift(&self.files, &info.files);
        ids.debug_types = shift(&self.types, &info.types);
        ids.scopes = shift(&self.scopes, &info.scopes);
        ids.variables = shift(&self.variables, &info.variables);
        for change in &mut self.changes {
            change.new.map_named(|ty| ids.debug_type(ty));
            if change.conflicts_with(&info.types) {
                return Err(MergeError::Conflict(format!("the debug {}", change.key)));
            }
        }
        Ok(())
    }

    /// Leaves out the global variables whose symbols are not `is_described`.
    pub(super) fn add_to(
        self,
        info: &mut Info,
        ids: &Renumbering,
        is_described: impl Fn(Symbol) -> bool,
    ) {
        if let Some(unit) = self.unit {
            (info.language, info.directory) = unit;
        }
        // Once a front end has stated a variable, all count as stated.
        if !self.variables.added.is_empty() {
            info.is_of_own_text =
                self.is_of_own_text && (info.is_of_own_text || info.variables.is_empty());
        }
        info.misused = info.misused.or(self.misused.map(|ty| ids.debug_type(ty)));
        self.files.added.into_iter().for_each(|path| _ = info.files.push(path));
        self.changes.into_iter().for_each(|Change { key, new, .. }| info.types.set(key, new));
        for mut ty in self.types.added {
            ty.map_named(|named| ids.debug_type(named));
            info.types.push(ty);
        }
        for mut scope in self.scopes.added {
            match &mut scope {
                ScopeInfo::Function(function) => {
                    function.file = ids.debug_file(function.file);
                    function.ty = function.ty.map(|ty| ids.debug_type(ty));
                }
                ScopeInfo::Block { parent, function } => {
                    (*parent, *function) = (ids.debug_scope(*parent), ids.debug_scope(*function));
                }
            }
            info.scopes.push(scope);
        }
        for variable in self.variables.added {
            let (ty, scope) = (ids.debug_type(variable.ty), ids.debug_scope(variable.scope));
            info.variables.push(VariableInfo { ty, scope, ..variable });
        }
        for global in self.globals.into_iter().filter(|global| is_described(global.symbol)) {
            info.globals.push(GlobalInfo {
                symbol: ids.symbol(global.symbol),
                ty: ids.debug_type(global.ty),
                file: ids.debug_file(global.file),
                scope: global.scope.map(|scope| ids.debug_scope(scope)),
                ..global
            });
        }
    }
}

fn shift<K: EntityRef, V>(layer: &Layer<V>, table: &IdTable<K, V>) -> Shift {
    Shift { old: layer.first..layer.first + layer.added.len(), start: table.len() }
}
