//! At `-Os`, a function that was read from WebAssembly keeps its code if that is smaller than mirl's.
//!
//! The old code may call functions that were inlined everywhere, or that have another signature now. Those come back as
//! copies, with their old code too, and count towards its size. That keeps the meaning, since what the optimiser has
//! learnt of the module holds for each of its runs, whichever code makes it.
//! Cost: one copy of the input's code. The search for what must come back ends once that outweighs mirl's code.

use cranelift_entity::SecondaryMap;
use mirl_ir::internal::OriginalCode;
use mirl_ir::{Item, Module, Symbol};
use mirl_legal::Context;
use mirl_target_wasm::internal::DetachedFunction;
use mirl_target_wasm::{EncodedFunction, ObjectBuilder};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Error;
use crate::options::{OptLevel, Options};
use crate::source::Source;

/// Which functions keep their code, and what that brings back.
pub(crate) struct Originals<'s> {
    /// The declarations that were compiled, and then those of the copies.
    module: Module,
    is_needed: SecondaryMap<Symbol, bool>,
    codes: FxHashMap<Symbol, OriginalCode<'s>>,
    /// The copy of each function that has come back.
    copies: FxHashMap<Symbol, Symbol>,
}

impl<'s> Originals<'s> {
    /// Compares each function in `builder` with its code in `source`. `None` if none is to keep that.
    pub(crate) fn choose(
        source: &'s dyn Source,
        cx: &Context<'_>,
        builder: &ObjectBuilder<'_>,
        options: &Options,
    ) -> Option<Self> {
        // The old code has no lines, may need a feature that is off now, and has not been through a caller's own passes.
        let has_features = cx.target().features().contains(source.declarations().features()?);
        let is_plain = options.pipeline.is_none() && !options.needs_debug_info();
        if options.level != OptLevel::Size || !has_features || !is_plain {
            return None;
        }
        let mut search = Search {
            source,
            cx,
            is_kept: SecondaryMap::new(),
            codes: FxHashMap::default(),
            restored: FxHashSet::default(),
        };
        cx.definitions().for_each(|symbol| search.is_kept[symbol] = true);
        let (mut kept, mut restored) = (Vec::new(), Vec::new());
        for function in cx.functions() {
            let size = builder.function(function)?.shortened_size();
            search.code(function)?;
            if let Some(needed) = search.needs_of(function, size) {
                search.restored.extend(&needed);
                restored.extend(needed);
                kept.push(function);
            }
        }
        (!kept.is_empty()).then(|| search.finish(&kept, &restored))
    }

    /// The context in which the output is assembled.
    pub(crate) fn context<'m>(&'m self, cx: &Context<'m>) -> Result<Context<'m>, Error> {
        let mut wider = Context::new(&self.module, cx.target())?;
        wider.retain(|symbol| self.is_needed[symbol]);
        Ok(wider)
    }

    /// A builder for that context, with the old code where it was chosen and elsewhere that of `compiled`.
    pub(crate) fn builder<'m>(
        &self,
        cx: &'m Context<'m>,
        compiled: &ObjectBuilder<'_>,
    ) -> Result<ObjectBuilder<'m>, Error> {
        let mut builder = ObjectBuilder::new(cx)?.fold_identical_code(true);
        let renamed = |symbol| self.copies.get(&symbol).copied().unwrap_or(symbol);
        for function in cx.functions() {
            builder.add_function(match self.codes.get(&function) {
                Some(code) => EncodedFunction::from_original(cx, function, code, renamed),
                None => {
                    let code = compiled.function(function).and_then(DetachedFunction::new);
                    code.expect("it has been compiled").attach(cx)
                }
            })?;
        }
        Ok(builder)
    }
}

struct Search<'s, 'c> {
    source: &'s dyn Source,
    cx: &'c Context<'c>,
    /// The definitions that the optimiser has left.
    is_kept: SecondaryMap<Symbol, bool>,
    codes: FxHashMap<Symbol, OriginalCode<'s>>,
    /// What the functions so far have brought back.
    restored: FxHashSet<Symbol>,
}

impl<'s> Search<'s, '_> {
    fn code(&mut self, function: Symbol) -> Option<&OriginalCode<'s>> {
        if !self.codes.contains_key(&function) {
            self.codes.insert(function, self.source.original(function)?);
        }
        self.codes.get(&function)
    }

    /// Whether old code can name `symbol` as it is.
    fn is_intact(&self, symbol: Symbol) -> bool {
        let (old, new) = (self.source.declarations(), self.cx.module());
        !new.declaration(symbol).linkage.is_definition()
            || self.is_kept[symbol] && old.signature(symbol) == new.signature(symbol)
    }

    /// What must come back for the old code of `function`, if all that takes less than `limit` bytes.
    fn needs_of(&mut self, function: Symbol, limit: usize) -> Option<Vec<Symbol>> {
        // With another signature, its callers no longer fit the old code.
        self.is_intact(function).then_some(())?;
        let (mut needed, mut seen) = (Vec::new(), FxHashSet::default());
        let (mut pending, mut size) = (vec![function], 0);
        while let Some(next) = pending.pop() {
            size += self.code(next)?.size();
            if size >= limit {
                return None;
            }
            for symbol in self.codes[&next].symbols() {
                if self.is_intact(symbol) || self.restored.contains(&symbol) || !seen.insert(symbol)
                {
                    continue;
                }
                match &self.cx.module().declaration(symbol).item {
                    Item::Function(_) => pending.push(symbol),
                    Item::Tag(_) => {}
                    item @ Item::Global(_) if item.symbols().next().is_none() => {}
                    // What these hold is gone too.
                    Item::Global(_) | Item::Table(_) | Item::Memory(_) | Item::Segment(_) => {
                        return None;
                    }
                    Item::Data(_) | Item::Alias(_) => return None,
                }
                needed.push(symbol);
            }
        }
        Some(needed)
    }

    fn finish(self, kept: &[Symbol], restored: &[Symbol]) -> Originals<'s> {
        let (old, mut module) = (self.source.declarations(), self.cx.module().clone());
        let (mut is_needed, mut copies) = (self.is_kept, FxHashMap::default());
        let mut codes: FxHashMap<_, _> =
            kept.iter().map(|own| (*own, self.codes[own].clone())).collect();
        for &symbol in restored {
            let Some(signature) = old.signature(symbol) else {
                is_needed[symbol] = true;
                continue;
            };
            let copy = module.declare_anonymous_function(old.name(symbol), signature.clone());
            let shown = old.declaration(symbol).display_name.as_deref().unwrap_or(old.name(symbol));
            module.declaration_mut(copy).display_name = Some(shown.to_owned());
            is_needed[copy] = true;
            copies.insert(symbol, copy);
            codes.insert(copy, self.codes[&symbol].clone());
        }
        Originals { module, is_needed, codes, copies }
    }
}
