//! A module: a table of declarations, and bodies that can each be compiled alone.

mod const_expr;
mod constant;
mod entities;
mod exceptions;
mod fork;
mod initializer;
mod interface;
mod items;
mod layout;
mod merge;
mod names;
pub(crate) mod original;
mod overlay;
mod secrets;
mod source;
mod type_names;

use std::sync::{Arc, OnceLock};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

pub use self::const_expr::{ConstExpr, ConstOp};
pub use self::constant::{Constant, ConstantError};
pub use self::entities::{Limits, Memory, Segment, SegmentContents, Table};
pub use self::fork::{Fork, Patch};
pub use self::initializer::{Difference, Initializer, Piece};
pub use self::interface::Export;
pub use self::items::{
    Alias, Data, Declaration, Function, Global, Import, Inlining, Item, Linkage, Resolution, Tag,
    Visibility,
};
pub use self::merge::{MergeError, Preempted, Renumbering};
use self::names::NameTable;
pub use self::overlay::Overlay;
pub use self::secrets::Secrets;
pub use self::source::{BodyReader, ModuleSource};
use crate::body::{Body, BodyView, FunctionBody};
use crate::builder::spare::Spare;
use crate::builder::tag;
use crate::layout::DataLayout;
use crate::notes::Notes;
use crate::table::{IdTable, Layers};
use crate::{
    Comdat, Features, RelocationModel, Signature, Symbol, Target, TargetError, Type, Types, debug,
};

/// Functions and data that are compiled together.
///
/// Methods that take a [`Symbol`] or a [`Comdat`] may panic on one from another module.
#[derive(Clone, Debug, Default)]
pub struct Module {
    types: Types,
    type_names: Layers<FxHashMap<Type, String>>,
    /// Set once a size or an offset has been given out.
    layout_is_fixed: OnceLock<()>,
    names: NameTable,
    declarations: IdTable<Symbol, Declaration>,
    /// As long as `declarations`.
    bodies: IdTable<Symbol, Option<Arc<Body>>>,
    comdats: NameTable,
    constructors: Arc<Vec<Constructor>>,
    custom_sections: Arc<Vec<CustomSection>>,
    exports: Arc<Vec<Export>>,
    is_standalone: bool,
    display_name: Option<String>,
    target: Option<String>,
    features: Option<Features>,
    relocation_model: RelocationModel,
    debug: debug::Info,
    notes: Arc<Notes>,
    /// Tells the patches of this module, and of its clones, from all others.
    identity: Arc<()>,
    /// That of the builder which last lent the module out, and so may be open around the next one.
    pub(crate) enclosing_tag: Option<tag::Tag>,
    pub(crate) spare: Spare,
}

/// A function that runs before the program does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Constructor {
    /// A function without parameters and results.
    pub function: Symbol,
    /// Lower priorities run first.
    pub priority: u32,
}

/// Bytes that go into the output under a name, unread.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CustomSection {
    /// The section's name.
    pub name: String,
    /// The section's contents.
    pub bytes: Vec<u8>,
}

/// Why something cannot be added to a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModuleError {
    /// The name is taken.
    #[error("the symbol `{0}` is already declared")]
    Duplicate(String),
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        Self::default()
    }

    /// The module's aggregates and heap types.
    #[inline]
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// The module's aggregate types, to add to.
    pub fn types_mut(&mut self) -> &mut Types {
        &mut self.types
    }

    /// What the module states about its source.
    pub fn debug(&self) -> &debug::Info {
        &self.debug
    }

    /// The module's debug info, to add to.
    pub fn debug_mut(&mut self) -> &mut debug::Info {
        &mut self.debug
    }

    /// Adds a symbol.
    pub fn declare(&mut self, name: &str, declaration: Declaration) -> Result<Symbol, ModuleError> {
        self.names.insert(name).map_err(|_| ModuleError::Duplicate(name.to_owned()))?;
        self.bodies.push(None);
        Ok(self.declarations.push(declaration))
    }

    /// Adds a function with no further attributes.
    pub fn declare_function(
        &mut self,
        name: &str,
        linkage: Linkage,
        signature: Signature,
    ) -> Result<Symbol, ModuleError> {
        self.declare(name, Declaration::new(Function::new(signature), linkage))
    }

    /// Adds data with no further attributes.
    pub fn declare_data(
        &mut self,
        name: &str,
        linkage: Linkage,
        data: Data,
    ) -> Result<Symbol, ModuleError> {
        self.declare(name, Declaration::new(data, linkage))
    }

    /// Adds local data under a name of the module's choosing, such as a literal. Its address may be that of equal data.
    pub fn declare_anonymous_data(&mut self, data: Data) -> Symbol {
        let declaration = Declaration::new(data, Linkage::Local);
        self.declare_numbered("anonymous", Declaration { unnamed_address: true, ..declaration })
    }

    /// Adds a local function, such as a lambda, whose name is `stem` and a number of the module's choosing.
    pub fn declare_anonymous_function(&mut self, stem: &str, signature: Signature) -> Symbol {
        self.declare_numbered(stem, Declaration::new(Function::new(signature), Linkage::Local))
    }

    fn declare_numbered(&mut self, stem: &str, declaration: Declaration) -> Symbol {
        let name = self.names.unused(stem, self.declarations.len());
        self.declare(&name, declaration).expect("the name is unused")
    }

    /// The symbol called `name`.
    #[inline]
    pub fn find(&self, name: impl AsRef<[u8]>) -> Option<Symbol> {
        self.names.find(name.as_ref()).map(Symbol::from_bits)
    }

    /// Every symbol, in the order of declaration.
    pub fn symbols(&self) -> impl DoubleEndedIterator<Item = Symbol> + ExactSizeIterator + use<> {
        self.declarations.keys()
    }

    /// The name of `symbol`.
    pub fn name(&self, symbol: Symbol) -> &str {
        self.names.get(symbol.as_bits())
    }

    /// What `symbol` stands for.
    #[inline]
    pub fn declaration(&self, symbol: Symbol) -> &Declaration {
        &self.declarations[symbol]
    }

    /// What `symbol` stands for, to be changed.
    pub fn declaration_mut(&mut self, symbol: Symbol) -> &mut Declaration {
        &mut self.declarations[symbol]
    }

    /// The signature of `symbol`, if it is a function of this module or an alias of one.
    #[inline]
    pub fn signature(&self, symbol: Symbol) -> Option<&Signature> {
        if let Item::Function(function) = self.resolved_item(symbol)? {
            Some(&function.signature)
        } else {
            None
        }
    }

    /// The body of `function`, if it has been given one.
    pub fn body(&self, function: Symbol) -> Option<BodyView<'_>> {
        self.stored_body(function).map(BodyView::from)
    }

    /// Gives `function` a body, in place of any that it had.
    pub fn set_body(&mut self, function: Symbol, body: impl Into<FunctionBody>) {
        self.bodies.set(function, Some(Arc::new(body.into().into_storage())));
    }

    /// The comdat called `name`, made if it is new.
    pub fn comdat(&mut self, name: &str) -> Comdat {
        Comdat::from_bits(self.comdats.insert(name).unwrap_or_else(|known| known))
    }

    /// The name of `comdat`.
    pub fn comdat_name(&self, comdat: Comdat) -> &str {
        self.comdats.get(comdat.as_bits())
    }

    /// Has `function`, which takes and gives nothing, run before the program. Lower priorities run first.
    pub fn add_constructor(&mut self, function: Symbol, priority: u32) {
        Arc::make_mut(&mut self.constructors).push(Constructor { function, priority });
    }

    /// Has the output carry a custom section.
    pub fn add_custom_section(&mut self, name: &str, bytes: Vec<u8>) {
        Arc::make_mut(&mut self.custom_sections)
            .push(CustomSection { name: name.to_owned(), bytes });
    }

    /// The name or triple of the target that the module was written for, if it says.
    pub fn target(&self) -> Option<&str> {
        self.target.as_deref()
    }

    /// States the target that is used when the caller names none. It also decides the [layout](Self::layouts) of
    /// types, unless that has been asked for already.
    pub fn set_target(&mut self, name: &str) {
        if let (None, Ok(target)) = (self.fixed_layout(), Target::named(name)) {
            self.types.set_data_layout(DataLayout::of(&target));
        }
        self.target = Some(name.to_owned());
    }

    /// The features that the module was written for, if it says.
    pub fn features(&self) -> Option<Features> {
        self.features
    }

    /// The target, the features and the relocation model that the module states, with the row `fallback` if it names none.
    pub fn stated_target(&self, fallback: &str) -> Result<Target, TargetError> {
        let target = Target::named(self.target().unwrap_or(fallback))?;
        let target = target.with_relocation_model(self.relocation_model);
        Ok(match self.features {
            Some(features) => target.with_features(features),
            None => target,
        })
    }

    /// States the features that take the place of the target's own.
    pub fn set_features(&mut self, features: Features) {
        self.features = Some(features);
    }

    /// The relocation model that an object of the module has, unless the caller names another.
    pub fn relocation_model(&self) -> RelocationModel {
        self.relocation_model
    }

    /// States the [relocation model](Self::relocation_model) of the module's objects.
    pub fn set_relocation_model(&mut self, model: RelocationModel) {
        self.relocation_model = model;
    }
}

impl Module {
    /// The declaration of `symbol`, if it is of this module.
    #[inline]
    pub(crate) fn get(&self, symbol: Symbol) -> Option<&Declaration> {
        self.declarations.get(symbol)
    }

    pub(crate) fn body_mut(&mut self, function: Symbol) -> Option<&mut Body> {
        self.bodies.get_mut(function)?.as_mut().map(Arc::make_mut)
    }

    pub(crate) fn notes(&self) -> &Notes {
        &self.notes
    }

    pub(crate) fn notes_mut(&mut self) -> &mut Notes {
        Arc::make_mut(&mut self.notes)
    }
}

/// What a pass or a back end asks.
impl Module {
    /// What `symbol` stands for, looking through an alias. `None` if it is not of this module.
    #[inline]
    pub fn resolved_item(&self, symbol: Symbol) -> Option<&Item> {
        let item = &self.declarations.get(symbol)?.item;
        let Item::Alias(alias) = item else { return Some(item) };
        self.declarations.get(alias.of).map(|declaration| &declaration.item)
    }

    #[doc(hidden)]
    pub fn stored_body(&self, function: Symbol) -> Option<&Body> {
        self.bodies.get(function)?.as_deref()
    }

    /// The functions that the module defines, in the order of declaration.
    pub fn defined_functions(&self) -> impl Iterator<Item = Symbol> {
        let is_defined = |found: &Declaration| {
            matches!(found.item, Item::Function(_)) && found.linkage.is_definition()
        };
        self.declarations
            .iter()
            .filter(move |(_, found)| is_defined(found))
            .map(|(symbol, _)| symbol)
    }

    /// Whether a tail call of `function` in its own body may become a jump to the start of that body.
    #[doc(hidden)]
    pub fn can_restart(&self, function: Symbol) -> bool {
        self.declaration(function).resolution().is_known()
            && self.signature(function).is_some_and(|signature| !signature.variadic)
    }

    /// The imports that have a body here, to be inlined.
    #[doc(hidden)]
    pub fn inline_only_functions(&self) -> impl Iterator<Item = Symbol> {
        let is_inline_only =
            |found: &Declaration| found.needs_body() && !found.linkage.is_definition();
        self.symbols().filter(move |&symbol| is_inline_only(self.declaration(symbol)))
    }

    /// Each function that is constant-time and defined here, with its secrets.
    pub fn constant_time_functions(&self) -> impl Iterator<Item = (Symbol, &Secrets)> {
        self.declarations.iter().filter_map(|(symbol, declaration)| {
            let Item::Function(function) = &declaration.item else { return None };
            Some((symbol, function.constant_time.as_ref()?))
                .filter(|_| declaration.linkage.is_definition())
        })
    }

    /// Every comdat.
    pub fn comdats(&self) -> impl ExactSizeIterator<Item = Comdat> + use<> {
        (0..self.comdats.len()).map(Comdat::new)
    }

    /// The constructors, in the order in which they were added.
    pub fn constructors(&self) -> &[Constructor] {
        &self.constructors
    }

    /// The custom sections, in the order in which they were added.
    pub fn custom_sections(&self) -> &[CustomSection] {
        &self.custom_sections
    }
}
