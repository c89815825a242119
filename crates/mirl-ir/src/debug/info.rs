//! The debug info of a module that lie outside its bodies.
//!
//! Invariant, once verified: every id is in range, and a block comes after the scope around it.

use super::types::TypeInfo;
use super::{File, Location, Scope, SourcePosition, Type, Variable};
use crate::Symbol;
use crate::table::{IdTable, Position};

/// The language whose syntax a debugger should use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Language {
    /// C, which also suits most languages that debuggers do not know.
    #[default]
    C,
    /// C++.
    Cpp,
    /// Rust.
    Rust,
}

/// The files, types, scopes and variables of a module's source.
///
/// No method fails. An id from another module is an error when the module is verified.
#[derive(Clone, Debug, Default)]
pub struct Info {
    #[doc(hidden)]
    pub language: Language,
    #[doc(hidden)]
    pub directory: String,
    #[doc(hidden)]
    pub files: IdTable<File, String>,
    #[doc(hidden)]
    pub types: IdTable<Type, TypeInfo>,
    #[doc(hidden)]
    pub scopes: IdTable<Scope, ScopeInfo>,
    #[doc(hidden)]
    pub variables: IdTable<Variable, VariableInfo>,
    #[doc(hidden)]
    pub globals: IdTable<Position, GlobalInfo>,
    /// Whether the variables were made up from the names in the module's text. They are then no uses.
    #[doc(hidden)]
    pub is_of_own_text: bool,
    /// A type that was given to a method which needs another kind.
    pub(crate) misused: Option<Type>,
}

/// A function or a block.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the methods of `Info` that make them are documented")]
pub enum ScopeInfo {
    Function(Box<FunctionInfo>),
    Block { parent: Scope, function: Scope },
}

/// A function of the source.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the method of `Info` that makes it is documented")]
pub struct FunctionInfo {
    pub name: String,
    pub file: File,
    pub line: u32,
    pub ty: Option<Type>,
}

/// A parameter or a local variable.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the methods of `Info` that make it are documented")]
pub struct VariableInfo {
    pub name: String,
    pub ty: Type,
    pub scope: Scope,
    pub line: u32,
    pub position: Option<u32>,
}

/// A variable that a symbol stands for.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the method of `Info` that makes it is documented")]
pub struct GlobalInfo {
    pub symbol: Symbol,
    pub name: String,
    pub ty: Type,
    pub file: File,
    pub line: u32,
    pub scope: Option<Scope>,
}

impl Info {
    /// Debug info that describes nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn fork(&self) -> Self {
        Self {
            language: self.language,
            directory: self.directory.clone(),
            files: self.files.fork(),
            types: self.types.fork(),
            scopes: self.scopes.fork(),
            variables: self.variables.fork(),
            globals: self.globals.fork(),
            is_of_own_text: self.is_of_own_text,
            misused: self.misused,
        }
    }

    /// The file, line and column of `location`, if it is a line of a file of this module.
    pub fn source_position(&self, location: &Location) -> Option<SourcePosition> {
        let function =
            self.scopes.is_valid(location.scope).then(|| self.function_of(location.scope));
        let ScopeInfo::Function(function) = self.scopes.get(function?)? else { return None };
        let path = self.files.get(location.file.unwrap_or(function.file))?.clone();
        let Location { line, column, .. } = *location;
        (line > 0).then_some(SourcePosition { path, line, column })
    }

    /// Whether no file has been added, and so nothing can be described.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Whether a function of the source has this name. One that is inlined everywhere has no symbol.
    pub fn has_function(&self, name: &str) -> bool {
        let is_named =
            |scope: &ScopeInfo| matches!(scope, ScopeInfo::Function(own) if own.name == name);
        self.scopes.values().any(is_named)
    }

    /// States the language of the source.
    pub fn set_language(&mut self, language: Language) {
        self.language = language;
    }

    /// States the directory from which relative paths start.
    pub fn set_directory(&mut self, directory: &str) {
        directory.clone_into(&mut self.directory);
    }

    /// Adds a file. The first one names the whole unit.
    pub fn file(&mut self, path: &str) -> File {
        self.files.push(path.to_owned())
    }

    /// Adds a function, with its [type](Self::function_type) if that is known. It describes each body whose
    /// locations lie in it.
    pub fn function(&mut self, name: &str, file: File, line: u32, ty: Option<Type>) -> Scope {
        self.scopes.push(ScopeInfo::Function(Box::new(FunctionInfo {
            name: name.to_owned(),
            file,
            line,
            ty,
        })))
    }

    /// Adds a block, whose variables are seen only from the locations in it.
    pub fn block(&mut self, parent: Scope) -> Scope {
        let function = if self.scopes.is_valid(parent) { self.function_of(parent) } else { parent };
        self.scopes.push(ScopeInfo::Block { parent, function })
    }

    /// Adds a local variable that is declared on `line`.
    pub fn local(&mut self, name: &str, ty: Type, scope: Scope, line: u32) -> Variable {
        self.variables.push(VariableInfo { name: name.to_owned(), ty, scope, line, position: None })
    }

    /// Adds the parameter of `function` that stands at `position`, counted from 0.
    pub fn parameter(
        &mut self,
        position: u32,
        name: &str,
        ty: Type,
        function: Scope,
        line: u32,
    ) -> Variable {
        let parameter = self.local(name, ty, function, line);
        self.variables[parameter].position = Some(position);
        parameter
    }

    /// Describes data or a wasm global. With a scope, it is seen only from that scope's function.
    pub fn global(
        &mut self,
        symbol: Symbol,
        name: &str,
        ty: Type,
        file: File,
        line: u32,
        scope: Option<Scope>,
    ) {
        self.globals.push(GlobalInfo { symbol, name: name.to_owned(), ty, file, line, scope });
    }
}

#[doc(hidden)]
impl Info {
    #[inline]
    pub fn function_of(&self, scope: Scope) -> Scope {
        match self.scopes[scope] {
            ScopeInfo::Function(_) => scope,
            ScopeInfo::Block { function, .. } => function,
        }
    }

    /// The function around `scope`.
    #[inline]
    pub fn function_info(&self, scope: Scope) -> &FunctionInfo {
        match &self.scopes[self.function_of(scope)] {
            ScopeInfo::Function(function) => function,
            ScopeInfo::Block { .. } => unreachable!("a verified block lies in a function"),
        }
    }

    #[inline]
    pub fn file_of(&self, location: &Location) -> File {
        location.file.unwrap_or_else(|| self.function_info(location.scope).file)
    }
}
