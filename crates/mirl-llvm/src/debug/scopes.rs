//! The nodes that describe functions, blocks and variables.

use mirl_ir::Symbol;
use mirl_ir::debug::{Info, Language};

use super::node::{Field, Node};
use super::{Meaning, Metadata, Reader};
use crate::error::Result;

/// How many namespaces and types a name may show in front.
const MAX_PATH_LENGTH: usize = 32;

impl<'a> Metadata<'a> {
    /// C has no namespaces, whatever a type is declared in.
    pub(super) fn name(&self, node: &Node<'a>, language: Language) -> Result<String> {
        let (mut name, mut scope) = (node.text("name"), node.get("scope"));
        if language == Language::C || name.is_empty() {
            return Ok(name);
        }
        for _ in 0..MAX_PATH_LENGTH {
            let outer = self.node(scope)?;
            if !matches!(outer.kind, b"DINamespace" | b"DICompositeType") {
                break;
            }
            let outer_name = outer.text("name");
            name = if outer_name.is_empty() { name } else { format!("{outer_name}::{name}") };
            scope = outer.get("scope");
        }
        Ok(name)
    }

    /// Describes `symbol` by what is attached to it, unless that is about only a part of a variable.
    pub(crate) fn describe_global(
        &self,
        info: &mut Info,
        symbol: Symbol,
        attached: Field<'a>,
    ) -> Result<()> {
        let pair = self.node(attached)?;
        let (variable, expression) = (self.node(pair.get("var"))?, self.node(pair.get("expr"))?);
        let name = self.name(&variable, info.language)?;
        let is_whole = expression.items().next().is_none();
        if let (Some(ty), Some(file), true) =
            (self.ty(variable.get("type"))?, self.file(&variable), is_whole)
        {
            let scope = if let Meaning::Scope(scope, _) = self.meaning(variable.get("scope")) {
                Some(scope)
            } else {
                None
            };
            info.global(symbol, &name, ty, file, variable.small("line"), scope);
        }
        Ok(())
    }
}

impl<'a> Reader<'_, 'a> {
    pub(super) fn name(&self, node: &Node<'a>) -> Result<String> {
        self.metadata.name(node, self.info.language)
    }

    /// One that has no unit is only declared.
    pub(super) fn function(&mut self, position: usize) -> Result<()> {
        let node = self.metadata.node_at(position)?;
        if let Some(file) = self.metadata.file(&node).filter(|_| node.get("unit") != Field::Absent)
        {
            let name = if node.get("name") == Field::Absent {
                node.text("linkageName")
            } else {
                self.name(&node)?
            };
            let ty = self.metadata.ty(node.get("type"))?;
            self.metadata.meanings.to_mut()[position] =
                Meaning::Scope(self.info.function(&name, file, node.small("line"), ty), None);
        }
        Ok(())
    }

    /// Reads the blocks around this one first. One that lies in no function, or in itself, stays without meaning.
    pub(super) fn block(&mut self, position: usize) -> Result<()> {
        let (mut missing, mut next) = (Vec::new(), Some(position));
        while let Some(block) =
            next.filter(|&block| matches!(self.metadata.meanings[block], Meaning::Nothing))
        {
            let node = self.metadata.node_at(block)?;
            self.metadata.meanings.to_mut()[block] = Meaning::Unusable;
            next = self
                .metadata
                .position(node.get("scope"))
                .filter(|_| node.kind.starts_with(b"DILexicalBlock"));
            missing.push((block, node));
        }
        for (block, node) in
            missing.into_iter().rev().filter(|(_, node)| node.kind.starts_with(b"DILexicalBlock"))
        {
            let Meaning::Scope(outer, _) = self.metadata.meaning(node.get("scope")) else { break };
            let file = self
                .metadata
                .file(&node)
                .filter(|&file| file != self.info.function_info(outer).file);
            let scope = if node.kind == b"DILexicalBlock" { self.info.block(outer) } else { outer };
            self.metadata.meanings.to_mut()[block] = Meaning::Scope(scope, file);
        }
        Ok(())
    }

    /// A debugger lists variables in the order of their making. That is by line and name, since text and bitcode order nodes differently.
    pub(super) fn variables(&mut self, positions: impl Iterator<Item = usize>) -> Result<()> {
        let mut variables = Vec::new();
        for position in positions {
            let node = self.metadata.node_at(position)?;
            if let (Meaning::Scope(scope, _), Some(ty)) =
                (self.metadata.meaning(node.get("scope")), self.metadata.ty(node.get("type"))?)
            {
                variables.push((
                    node.small("line"),
                    node.small("arg"),
                    node.text("name"),
                    ty,
                    scope,
                    position,
                ));
            }
        }
        variables.sort_by(|a, b| {
            (a.0, a.1.wrapping_sub(1), &a.2).cmp(&(b.0, b.1.wrapping_sub(1), &b.2))
        });
        for (line, argument, name, ty, scope, position) in variables {
            self.metadata.meanings.to_mut()[position] =
                Meaning::Variable(match argument.checked_sub(1) {
                    Some(place) => self.info.parameter(place, &name, ty, scope, line),
                    None => self.info.local(&name, ty, scope, line),
                });
        }
        Ok(())
    }
}
