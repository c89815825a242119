//! What the declarations of a module say about exceptions.

use super::{Declaration, Item, Linkage, Module, ModuleError, Tag};
use crate::body::{Catch, Inst};
use crate::{Flags, Symbol};

impl Module {
    /// Adds a tag with no further attributes.
    pub fn declare_tag(
        &mut self,
        name: &str,
        linkage: Linkage,
        tag: Tag,
    ) -> Result<Symbol, ModuleError> {
        self.declare(name, Declaration::new(tag, linkage))
    }

    /// What `symbol` stands for, if it is a tag of this module.
    pub fn tag(&self, symbol: Symbol) -> Option<&Tag> {
        if let Item::Tag(tag) = &self.get(symbol)?.item { Some(tag) } else { None }
    }

    /// Whether the call, or else its callee, promises to throw nothing that is not forced.
    #[doc(hidden)]
    pub fn promises_not_to_throw(&self, call: &Inst) -> bool {
        let callee = call.direct_callee().and_then(|callee| self.resolved_item(callee));
        call.flags.contains(Flags::NOTHROW)
            || matches!(callee, Some(Item::Function(function)) if function.nothrow)
    }

    /// Whether a handler counts even for a call that [promises not to throw](Self::promises_not_to_throw).
    #[doc(hidden)]
    pub fn is_forced(&self, catch: Catch) -> bool {
        catch.tag().and_then(|tag| self.tag(tag)).is_some_and(|tag| tag.forced)
    }

    /// Whether any tag is forced. It looks at every symbol.
    #[doc(hidden)]
    pub fn has_forced_tags(&self) -> bool {
        self.symbols().any(|symbol| self.is_forced(Catch::Tag(symbol)))
    }

    /// Whether a handler takes a new exception with `tag`, if that is known. The host may give two imports one tag.
    #[doc(hidden)]
    pub fn catches(&self, catch: Catch, tag: Symbol) -> Option<bool> {
        let is_defined = |tag| self.declaration(tag).linkage.is_definition();
        match catch.tag() {
            Some(other) if other != tag => (is_defined(tag) || is_defined(other)).then_some(false),
            Some(_) | None => Some(true),
        }
    }
}
