//! Merges a whole source into a module, and closes the result to other objects.

use super::preemption::Losers;
use super::{Additions, DebugAdditions, MergeError, NewBody, Preempted, Renumbering};
use crate::body::{Body, Origin};
use crate::{BodyReader, Declaration, Linkage, Module, ModuleSource, Verifier, Visibility};

impl Module {
    /// Adds all of `source`, as a linker would, so that its functions can be inlined into the module's own.
    ///
    /// A symbol that is not local meets the module's of the same name: a definition takes the place of an import, and a
    /// strong one that of a weak one. A local symbol whose name is needed gets a suffix. The module's own ids stay, and
    /// the result tells what those of `source` have become.
    ///
    /// The module keeps its features and its name, and its target if it states one.
    ///
    /// ```
    /// use mirl_ir::{Linkage, Module};
    ///
    /// let mut module = Module::parse("mirl 1\nimport func @stop()")?;
    /// module.merge(&Module::parse("mirl 1\nexport hidden func @stop() { trap }")?)?;
    /// assert_eq!(module.declaration(module.find("stop").unwrap()).linkage, Linkage::Export);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If `source` cannot be read or is not valid, or the two clash. The module then stays as it was.
    pub fn merge(&mut self, source: &impl ModuleSource) -> Result<Renumbering, MergeError> {
        self.merge_except(source, &Preempted::default())
    }

    /// As [`merge`](Self::merge), but without the definitions of `source` that a linker has decided against.
    ///
    /// Each becomes an import, and its body is not read. A lost comdat takes its constructors with it, and its local
    /// members stay only where something else uses them.
    ///
    /// # Errors
    /// As for `merge`.
    pub fn merge_except(
        &mut self,
        source: &impl ModuleSource,
        preempted: &Preempted,
    ) -> Result<Renumbering, MergeError> {
        let other = source.module();
        other.verify_declarations()?;
        let losers = Losers::new(other, preempted);
        let mut declarations = other.declarations.flattened();
        declarations.added.iter_mut().for_each(|declared| declared.origin = Origin::default());
        let type_names = other.type_names.all().flatten().map(|(&ty, name)| (ty, name.clone()));
        let is_fixed = other.fixed_layout().is_some();
        let mut additions = Additions {
            types: other.types.aggregates.flattened(),
            heap_types: other.types.heap.entries.flattened(),
            type_names: type_names.collect(),
            names: other.names.flattened(),
            declarations,
            changes: Vec::new(),
            bodies: read_bodies(source, &losers)?,
            comdats: other.comdats.flattened(),
            constructors: other.constructors.to_vec(),
            custom_sections: other.custom_sections.to_vec(),
            exports: other.exports.to_vec(),
            is_standalone: false,
            display_name: None,
            target: other.target.clone().filter(|_| self.target.is_none()),
            features: None,
            relocation_model: other.relocation_model,
            layout: (is_fixed || other.target.is_some()).then(|| other.types.layouts.data()),
            fixes_layout: is_fixed,
            debug: DebugAdditions::all_of(&other.debug, &self.debug),
        };
        losers.remove(other, &mut additions);
        self.add(additions)
    }

    /// Makes each hidden definition local, unless `is_needed` says that another object, the linker or a libcall uses
    /// its name. The optimiser then knows all its uses, and drops it or inlines it at its only call.
    pub fn internalise(&mut self, mut is_needed: impl FnMut(&str) -> bool) {
        for symbol in self.symbols() {
            let Declaration { linkage, visibility, .. } = *self.declaration(symbol);
            if linkage.is_external_definition()
                && visibility == Visibility::Hidden
                && !is_needed(self.name(symbol))
            {
                let declaration = self.declaration_mut(symbol);
                (declaration.linkage, declaration.comdat) = (Linkage::Local, None);
            }
        }
    }
}

/// A function that has not been given its body yet can still get it after the merge.
fn read_bodies(source: &impl ModuleSource, losers: &Losers) -> Result<Vec<NewBody>, MergeError> {
    let (module, mut reader, mut verifier) = (source.module(), source.reader(), Verifier::new());
    let mut bodies = Vec::new();
    for function in module.symbols() {
        let Some(definer) = losers.definer(function) else { continue };
        let body = match module.declaration(function).needs_body() {
            true => reader.read(function).map_err(|error| MergeError::Read(error.into()))?,
            false => module.body(function),
        };
        let Some(body) = body else { continue };
        verifier.function(module, function, body)?;
        let mut body = body.storage().clone();
        forget_text(&mut body);
        bodies.push(NewBody { function: definer, body: Some(body.into()), replaces: false });
    }
    Ok(bodies)
}

/// An offset in the source's text would be taken for one in the text of the module.
fn forget_text(body: &mut Body) {
    for value in body.values() {
        if body.origin(value).offset().is_some() {
            body.set_origin(value, Origin::default());
        }
    }
    for site in body.debug_info.iter_mut().flat_map(|info| &mut info.sites) {
        site.text = Origin::default();
    }
}
