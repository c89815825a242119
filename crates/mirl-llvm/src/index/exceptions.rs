//! Declares what exceptions and `setjmp` need: the two tags, the functions of the run time, and the tables of types.

use mirl_ir::{
    Data, Declaration, Function, Initializer, Linkage, Signature, Symbol, Tag, Type, Visibility,
};
use rustc_hash::FxHashMap;

use super::Index;
use super::lsda::Clauses;
use crate::translate::ExceptionIntrinsic;

/// The imports that no `longjmp` leaves. Any other call may lead to one.
const NEVER_JUMP: [&str; 7] = [
    "malloc",
    "free",
    "__cxa_allocate_exception",
    "__cxa_begin_catch",
    "_Unwind_CallPersonality",
    "__wasm_setjmp",
    "__wasm_setjmp_test",
];

/// What the bodies of a file refer to, if it is read with the feature `exception-handling`.
#[derive(Debug, Default)]
pub(crate) struct Exceptions {
    /// `__cpp_exception`, which Rust throws too.
    pub(crate) cpp_tag: Option<Symbol>,
    /// `__c_longjmp`.
    pub(crate) longjmp_tag: Option<Symbol>,
    pub(crate) setjmp: Option<Setjmp>,
    /// The table of each function that selects by type. `None` while the bodies are surveyed for those.
    pub(crate) tables: Option<FxHashMap<Symbol, Table>>,
    /// The imports of `longjmp`, each with the symbol that takes its place.
    longjmps: Vec<(Symbol, Symbol)>,
}

/// What a function that calls `setjmp` needs.
#[derive(Debug)]
pub(crate) struct Setjmp {
    /// The imports that stand for it.
    pub(crate) imports: Vec<Symbol>,
    /// `__wasm_setjmp(buffer, label, invocation)`, which fills a `jmp_buf`.
    pub(crate) save: Symbol,
    /// `__wasm_setjmp_test(buffer, invocation)`, which gives the label, or zero for another invocation's buffer.
    pub(crate) test: Symbol,
    pub(crate) tag: Symbol,
    pub(crate) never_jump: Vec<Symbol>,
}

/// A function's table of types, and the way to have the personality routine read it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Table {
    pub(crate) lsda: Symbol,
    /// `__wasm_lpad_context`: a call site's number, the table and the selector, each as wide as a pointer.
    pub(crate) context: Symbol,
    /// `_Unwind_CallPersonality`.
    pub(crate) personality: Symbol,
}

impl Index {
    /// Turns exceptions on, for a file that declares these `intrinsics`.
    pub(super) fn enable_exceptions(&mut self, intrinsics: &[ExceptionIntrinsic]) {
        use ExceptionIntrinsic::{Catch, Lsda, Payload, Selector, Throw};
        let declares = |any: &[_]| intrinsics.iter().any(|declared| any.contains(declared));
        let setjmp = self.declare_setjmp();
        let longjmps = self.imports_named(&["longjmp", "_longjmp"]).into_iter().map(|import| {
            (import, self.import_function("__wasm_longjmp", &[Type::PTR, Type::I32], None))
        });
        let longjmps: Vec<_> = longjmps.collect();
        // With the tag declared, the compiler knows that a `nounwind` call of `longjmp` still throws.
        let has_longjmp = declares(&[Throw, Catch]) || !longjmps.is_empty();
        self.exceptions = Some(Exceptions {
            longjmps,
            cpp_tag: declares(&[Throw, Catch, Payload])
                .then(|| self.define_tag("__cpp_exception", false)),
            longjmp_tag: has_longjmp.then(|| self.define_longjmp_tag()),
            setjmp,
            tables: (!declares(&[Selector, Lsda])).then(FxHashMap::default),
        });
    }

    /// The symbols that a decoder must replace wherever the file names them, each with its replacement.
    pub(crate) fn replaced_symbols(&self) -> &[(Symbol, Symbol)] {
        self.exceptions.as_ref().map_or(&[], |exceptions| &exceptions.longjmps)
    }

    /// Whether [`Self::add_tables`] is still to be called.
    pub(crate) fn awaits_tables(&self) -> bool {
        self.exceptions.as_ref().is_some_and(|exceptions| exceptions.tables.is_none())
    }

    /// Gives each function its table. Equal ones are shared.
    ///
    /// A table is local and in no comdat. So it may be inlined into any function, and goes away with its last user.
    pub(crate) fn add_tables(&mut self, functions: Vec<(Symbol, Clauses)>) {
        let (mut known, mut tables) = (FxHashMap::default(), FxHashMap::default());
        for (function, clauses) in functions {
            let table = known
                .entry(clauses)
                .or_insert_with_key(|clauses| self.add_table(function, clauses));
            tables.insert(function, *table);
        }
        if let Some(exceptions) = &mut self.exceptions {
            exceptions.tables = Some(tables);
        }
    }

    fn add_table(&mut self, function: Symbol, clauses: &Clauses) -> Table {
        let data = Data::constant(clauses.encode(self.types.bits(Type::PTR) / 8), 1);
        let mut table = Declaration::new(data, Linkage::Local);
        (table.unnamed_address, table.origin) = (true, self.module.declaration(function).origin);
        let mut context = Data::new(Initializer::new(), self.types.bits(Type::PTR) / 8);
        context.thread_local = true;
        Table {
            lsda: self.declare_new(format!("{}.lsda", self.module.name(function)), table),
            context: self
                .find_or_declare("__wasm_lpad_context", Declaration::new(context, Linkage::Import)),
            personality: self.import_function(
                "_Unwind_CallPersonality",
                &[Type::PTR],
                Some(Type::I32),
            ),
        }
    }

    /// A `setjmp` that the file defines is a function like any other.
    fn declare_setjmp(&mut self) -> Option<Setjmp> {
        let imports = self.imports_named(&["setjmp", "_setjmp"]);
        (!imports.is_empty()).then(|| Setjmp {
            imports,
            save: self.import_function("__wasm_setjmp", &[Type::PTR, Type::I32, Type::PTR], None),
            test: self.import_function("__wasm_setjmp_test", &[Type::PTR; 2], Some(Type::I32)),
            tag: self.define_longjmp_tag(),
            never_jump: self.imports_named(&NEVER_JUMP),
        })
    }

    fn imports_named(&self, names: &[&str]) -> Vec<Symbol> {
        let is_import = |&symbol: &Symbol| {
            self.module.signature(symbol).is_some()
                && !self.module.declaration(symbol).linkage.is_definition()
        };
        names.iter().filter_map(|name| self.module.find(name)).filter(is_import).collect()
    }

    /// A function of the run time. It throws nothing but a `longjmp`.
    fn import_function(&mut self, name: &str, params: &[Type], result: Option<Type>) -> Symbol {
        let mut function = Function::new(Signature::new(params.iter().copied(), result));
        function.nothrow = true;
        self.find_or_declare(name, Declaration::new(function, Linkage::Import))
    }

    /// It is forced, since C's functions are all `nounwind`.
    fn define_longjmp_tag(&mut self) -> Symbol {
        self.define_tag("__c_longjmp", true)
    }

    /// The definition gives way to a run-time library's, and lets a program link where none has one.
    fn define_tag(&mut self, name: &str, forced: bool) -> Symbol {
        let mut tag = Tag::new([Type::PTR]);
        tag.forced = forced;
        let mut declaration = Declaration::new(tag, Linkage::LinkOnce);
        declaration.visibility = Visibility::Hidden;
        self.find_or_declare(name, declaration)
    }
}
