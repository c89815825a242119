//! All that is known of a module before a body is read: its declarations, and what each index stands for.

use mirl_ir::{Module, Symbol};
use wasmparser::FunctionBody;

use crate::custom::{self, Dropped};
use crate::declare::{Symbols, declare};
use crate::error::Result;
use crate::lines::Lines;
use crate::names::Names;
use crate::sections::Sections;
use crate::types::TypeMap;
use crate::validate::validate;

pub(crate) struct Index<'a> {
    pub(crate) module: Module,
    pub(crate) types: TypeMap,
    pub(crate) symbols: Symbols,
    pub(crate) names: Names<'a>,
    pub(crate) lines: Lines,
    pub(crate) dropped: Vec<Dropped>,
    bodies: Vec<FunctionBody<'a>>,
}

impl<'a> Index<'a> {
    pub(crate) fn new(bytes: &'a [u8], reads_lines: bool) -> Result<Self> {
        let sections = Sections::new(bytes)?;
        let mut module = Module::new();
        module.set_standalone();
        module.set_features(validate(bytes)?);

        let mut dropped = Vec::new();
        let names = Names::new(&sections, &mut dropped);
        let types = TypeMap::new(&mut module, &sections, &names)?;
        let symbols = declare(&mut module, &sections, &types, &names)?;
        let lines = reads_lines.then(|| Lines::new(&mut module, &sections, &symbols));
        custom::carry_over(&mut module, &sections, lines.as_ref(), &mut dropped);
        let lines = lines.and_then(|lines| lines.ok()).unwrap_or_default();
        Ok(Self { module, types, symbols, names, lines, dropped, bodies: sections.bodies })
    }

    /// The index and the code of `function`, if the module defines it. Those functions have consecutive symbols.
    pub(crate) fn body(&self, function: Symbol) -> Option<(u32, &FunctionBody<'a>)> {
        let imports = self.symbols.functions.len() - self.bodies.len();
        let position =
            function.index().checked_sub(self.symbols.functions.get(imports)?.index())?;
        Some(((imports + position) as u32, self.bodies.get(position)?))
    }
}
