//! Decodes the text of LLVM IR.
//!
//! The file is first cut into entities, and those are then read kind by kind, each kind after all that it can refer to.
//! A body is found by its braces, and is parsed only when it is asked for.

mod attributes;
mod block_addresses;
mod body;
mod cursor;
mod functions;
mod globals;
mod linkage;
mod literals;
mod metadata;
mod named_types;
mod outline;
mod printed;
mod references;
mod signatures;
mod types;

use std::sync::OnceLock;

use mirl_ir::{Module, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use self::block_addresses::BlockAddresses;
pub(crate) use self::body::Parser;
use self::cursor::Cursor;
pub(crate) use self::literals::unescape;
use self::metadata::NumberedNodes;
use self::outline::Outline;
use crate::ReadOptions;
use crate::error::Result;
use crate::index::{Declarer, Global, Index, Target};
use crate::name::Name;
use crate::types::{Ty, Types};

/// Where the text of a defined function is.
#[derive(Clone, Copy, Debug)]
struct FunctionBody<'a> {
    name: Name<'a>,
    /// At the `(` of the parameters.
    params: Cursor<'a>,
    /// At the `{` of the body. Its text ends with the `}`.
    text: Cursor<'a>,
}

/// What the names of a text stand for, and where its bodies are.
#[derive(Debug)]
pub(crate) struct File<'a> {
    text: &'a [u8],
    type_names: FxHashMap<Name<'a>, Ty>,
    globals: FxHashMap<Name<'a>, Global>,
    bodies: Vec<FunctionBody<'a>>,
    /// The groups of attributes that say `nounwind`. Empty if nothing can throw.
    nounwind_groups: FxHashSet<Name<'a>>,
    /// None, unless debug info is wanted.
    nodes: NumberedNodes<'a>,
    /// Few files take the address of a label, so the search waits until one does.
    block_addresses: OnceLock<BlockAddresses>,
}

impl<'a> File<'a> {
    /// Reads all of `text` but its bodies.
    pub(crate) fn read(text: &'a [u8], options: ReadOptions) -> Result<(Self, Index)> {
        let mut outline = Outline::new(text, options.debug)?;
        let mut module = Module::new();
        let mut types = Types::new(target(&outline.targets)?.apply(&mut module)?);
        references::check(text, &outline)?;
        metadata::apply_module_flags(&outline, &mut module)?;
        metadata::add_custom_sections(&outline, &mut module)?;
        let mut file = Self {
            text,
            type_names: named_types::read(&outline.types, &mut types)?,
            globals: FxHashMap::default(),
            bodies: Vec::new(),
            nounwind_groups: FxHashSet::default(),
            nodes: NumberedNodes::new(text, outline.nodes.take().unwrap_or_default()),
            block_addresses: OnceLock::new(),
        };
        file.globals.reserve(outline.globals.len() + outline.functions.len());
        let names = outline.globals.iter().map(|global| global.name);
        let names = names.chain(outline.functions.iter().map(|function| function.name));
        let spelled = names.filter_map(|name| {
            if let Name::Text(spelling) = name { Some(unescape(spelling)) } else { None }
        });
        let mut declarer = Declarer::new(module, types, spelled);
        let globals = file.declare_globals(&outline.globals, &mut declarer)?;
        file.declare_functions(&outline, &mut declarer)?;
        let mut index = declarer.finish(options.enabled)?;
        if index.exceptions.is_none() {
            file.nounwind_groups.clear();
        }
        index.replaced_symbols().iter().for_each(|&(old, new)| file.replace_symbol(old, new));
        index.describe(&file.nodes)?;
        file.define_globals(&globals, &mut index)?;
        Ok((file, index))
    }

    fn replace_symbol(&mut self, old: Symbol, new: Symbol) {
        let globals = self.globals.values_mut();
        let named = globals.filter(|global| matches!(global, Global::Symbol(it) if *it == old));
        named.for_each(|global| *global = Global::Symbol(new));
    }

    /// Whether a `body` may have a `catchpad`.
    pub(crate) fn may_catch(&self, body: usize) -> bool {
        memchr::memmem::find(self.bodies[body].text.rest(), b"catchpad").is_some()
    }

    /// The number that stands for the address of `label` in `function`, if that address is ever taken.
    fn block_address(&self, function: Name<'_>, label: Name<'_>) -> Option<u32> {
        self.block_addresses
            .get_or_init(|| BlockAddresses::new(self.text, &self.bodies))
            .get(function, label)
    }
}

/// Reads the `target` lines.
fn target<'a>(lines: &[Cursor<'a>]) -> Result<Target<'a>> {
    let mut target = Target::default();
    for mut cursor in lines.iter().copied() {
        let stated = if cursor.eat_keyword("triple") {
            &mut target.triple
        } else {
            cursor.expect_keyword("datalayout")?;
            &mut target.layout
        };
        cursor.expect(b'=')?;
        *stated = (cursor.offset(), cursor.string()?);
        cursor.expect_end()?;
    }
    Ok(target)
}

/// Calls `take` with the bytes that `name` stands for.
fn unescaped<T>(name: Name<'_>, take: impl FnOnce(Name<'_>) -> T) -> T {
    match name {
        Name::Text(spelling) => take(Name::Text(&unescape(spelling))),
        Name::Number(_) => take(name),
    }
}
