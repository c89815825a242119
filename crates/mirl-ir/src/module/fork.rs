//! Building apart from a module: a fork of it takes the additions, and a patch brings them back.
//!
//! Cost: a fork shares the module's tables, so making one takes constant time. A patch holds only what was added.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::merge::{Additions, Change, DebugAdditions, NewBody};
use crate::builder::spare::Spare;
use crate::{MergeError, Module, Renumbering, Symbol};

/// A private copy of a module, which costs next to nothing. It is used as any other [`Module`], on any thread.
///
/// ```
/// use mirl_ir::{FunctionBuilder, Linkage, Module, Patch, Signature, Symbol, VerifyErrors};
///
/// fn build(module: &Module, function: Symbol) -> Result<Patch, VerifyErrors> {
///     let mut fork = module.fork();
///     let mut builder = FunctionBuilder::new(&mut fork, function);
///     builder.ret(&[]);
///     builder.finish()?;
///     Ok(fork.finish())
/// }
///
/// let mut module = Module::new();
/// let first = module.declare_function("first", Linkage::Export, Signature::default())?;
/// let second = module.declare_function("second", Linkage::Export, Signature::default())?;
/// let patches = std::thread::scope(|threads| {
///     let other = threads.spawn(|| build(&module, second));
///     [build(&module, first), other.join().unwrap()]
/// });
/// for patch in patches {
///     module.apply(patch?)?;
/// }
/// module.verify()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Fork<'a> {
    /// While it is borrowed it cannot change, so its tables are never copied on a fork's account.
    parent: &'a Module,
    module: Module,
}

/// All that was done to a [`Fork`], until it is [applied](Module::apply) to the module.
#[derive(Debug)]
#[must_use = "a patch does nothing until it is applied"]
pub struct Patch {
    parent: Arc<()>,
    additions: Box<Additions>,
}

impl Module {
    /// Starts to add to the module apart from it.
    pub fn fork(&self) -> Fork<'_> {
        let module = Self {
            types: self.types.fork(),
            type_names: self.type_names.fork(FxHashMap::default()),
            layout_is_fixed: self.layout_is_fixed.clone(),
            names: self.names.fork(),
            declarations: self.declarations.fork(),
            bodies: self.bodies.fork(),
            comdats: self.comdats.fork(),
            constructors: self.constructors.clone(),
            custom_sections: self.custom_sections.clone(),
            exports: self.exports.clone(),
            is_standalone: self.is_standalone,
            display_name: self.display_name.clone(),
            target: self.target.clone(),
            features: self.features,
            relocation_model: self.relocation_model,
            debug: self.debug.fork(),
            notes: self.notes.clone(),
            identity: Arc::default(),
            enclosing_tag: self.enclosing_tag,
            spare: Spare::default(),
        };
        Fork { parent: self, module }
    }

    /// Does to the module what was done to a fork of it. The result depends only on the order of the patches.
    ///
    /// What the fork declared meets what has been added meanwhile as in a [merge](Self::merge). Its ids may change on
    /// the way, and the result tells to what. Those that it inherited never do.
    ///
    /// # Errors
    /// If the patch clashes with what has been added meanwhile. The module then stays as it was.
    pub fn apply(&mut self, patch: Patch) -> Result<Renumbering, MergeError> {
        if !Arc::ptr_eq(&patch.parent, &self.identity) || !patch.additions.follow(self) {
            return Err(MergeError::ForeignPatch);
        }
        self.add(*patch.additions)
    }
}

impl Fork<'_> {
    /// Gives what has been added and changed, and lets go of the module.
    pub fn finish(self) -> Patch {
        let Self { parent, module } = self;
        let layout = module.fixed_layout();
        let mut declarations = module.declarations.into_top();
        let bodies = module.bodies.into_top();
        let bodies = bodies.changed.into_iter().chain((bodies.first..).zip(bodies.added));
        let bodies = bodies.filter_map(|(index, body)| {
            let function = Symbol::from_bits(index as u32);
            let replaces = parent.stored_body(function).is_some();
            (body.is_some() || replaces).then_some(NewBody { function, body, replaces })
        });
        let (types, heap_types) = module.types.into_own();
        let additions = Additions {
            types,
            heap_types,
            type_names: module.type_names.into_top().into_iter().collect(),
            names: module.names.into_top(),
            changes: Change::all(&parent.declarations, &mut declarations),
            declarations,
            bodies: bodies.collect(),
            comdats: module.comdats.into_top(),
            constructors: added(&parent.constructors, &module.constructors),
            custom_sections: added(&parent.custom_sections, &module.custom_sections),
            exports: added(&parent.exports, &module.exports),
            is_standalone: module.is_standalone,
            display_name: module
                .display_name
                .filter(|name| parent.display_name.as_ref() != Some(name)),
            target: module.target.filter(|target| parent.target.as_ref() != Some(target)),
            features: module.features.filter(|&features| parent.features != Some(features)),
            relocation_model: module.relocation_model,
            layout,
            fixes_layout: layout.is_some(),
            debug: DebugAdditions::since(&parent.debug, module.debug),
        };
        Patch { parent: parent.identity.clone(), additions: additions.into() }
    }
}

/// What a list that only grows has gained.
fn added<T: Clone>(before: &[T], now: &[T]) -> Vec<T> {
    now.get(before.len()..).unwrap_or_default().to_vec()
}

impl Deref for Fork<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.module
    }
}

impl DerefMut for Fork<'_> {
    fn deref_mut(&mut self) -> &mut Module {
        &mut self.module
    }
}
