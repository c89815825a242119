//! The tree of a function's blocks and inlined calls, found from the locations of its code.
//!
//! Invariant: a scope's code includes that of all scopes in it. Cost: the rows times their depth.

use std::ops::Range;

use gimli::write::{AttributeValue, RangeList, UnitEntryId};
use mirl_ir::debug::{Info, InlinedCall, Location, Scope};
use mirl_ir::internal::{ScopeInfo, TypeInfo};
use rustc_hash::FxHashMap;

use super::variables::Places;
use super::{Unit, code_range};
use crate::section::Symbol;
use crate::{Function, Place};

/// The code of a deeper scope counts as that of the one around it. gimli and debuggers recurse over entries.
const MAX_DEPTH: u32 = 200;

/// A scope in the function's own code, or in one inlined call.
pub(super) type Instance = (Scope, Option<InlinedCall>);

struct Node {
    instance: Instance,
    parent: Option<usize>,
    depth: u32,
    code: Vec<Range<u32>>,
}

/// A parent comes before its children.
struct Tree {
    nodes: Vec<Node>,
    known: FxHashMap<Instance, usize>,
}

impl Tree {
    fn new(info: &Info, function: &Function) -> Self {
        let root = (function.scope, None);
        let nodes = vec![Node {
            instance: root,
            parent: None,
            depth: 0,
            code: std::iter::once(0..function.size).collect(),
        }];
        let mut tree = Self { nodes, known: [(root, 0)].into_iter().collect() };
        for (row, end) in function.stretches() {
            let mut index =
                tree.node(info, function, (row.location.scope, row.location.inlined_at));
            while let Node { parent: Some(parent), code, .. } = &mut tree.nodes[index] {
                match code.last_mut() {
                    Some(last) if last.end == row.offset => last.end = end,
                    _ => code.push(row.offset..end),
                }
                index = *parent;
            }
        }
        tree
    }

    fn node(&mut self, info: &Info, function: &Function, mut instance: Instance) -> usize {
        let mut missing = Vec::new();
        while !self.known.contains_key(&instance) {
            missing.push(instance);
            instance = match (&info.scopes[instance.0], instance.1) {
                (&ScopeInfo::Block { parent, .. }, call) => (parent, call),
                (ScopeInfo::Function(_), call) => {
                    let call = function.calls[call.expect("the function's own scope is the root")];
                    (call.scope, call.inlined_at)
                }
            };
        }
        missing.into_iter().rev().fold(self.known[&instance], |parent, instance| {
            let depth = self.nodes[parent].depth + 1;
            let index = if depth > MAX_DEPTH { parent } else { self.nodes.len() };
            self.nodes.extend((index != parent).then(|| Node {
                instance,
                parent: Some(parent),
                depth,
                code: Vec::new(),
            }));
            self.known.insert(instance, index);
            index
        })
    }
}

impl Unit<'_> {
    pub(super) fn add_scopes(&mut self, symbol: u32, function: &Function) {
        let (tree, places) = (Tree::new(self.info, function), Places::new(symbol, function));
        let mut entries = Vec::with_capacity(tree.nodes.len());
        for Node { instance, parent, code, .. } in &tree.nodes {
            let (&(scope, call), owner) = (instance, parent.map(|parent| entries[parent]));
            let entry = match (owner, &self.info.scopes[scope], call) {
                // A block without variables tells a debugger nothing.
                (Some(owner), ScopeInfo::Block { .. }, _) if self.variables[scope].is_empty() => {
                    entries.push(owner);
                    continue;
                }
                (_, ScopeInfo::Block { .. }, _) => {
                    self.add_entry(owner, gimli::DW_TAG_lexical_block, "")
                }
                (_, ScopeInfo::Function(_), Some(call)) => {
                    self.add_inlined(owner, scope, &function.calls[call])
                }
                (_, ScopeInfo::Function(_), None) => self.add_own(function),
            };
            self.set_code(entry, symbol, code);
            self.add_variables(entry, *instance, code[0].start..code[code.len() - 1].end, &places);
            entries.push(entry);
        }
    }

    fn add_own(&mut self, function: &Function) -> UnitEntryId {
        let entry = self.add_subprogram(function.scope);
        self.subprograms[function.scope] = Some(entry);
        if let Some(base) = function.frame_base {
            self.set(
                entry,
                gimli::DW_AT_frame_base,
                AttributeValue::Exprloc(Place::value(base).expression()),
            );
        }
        entry
    }

    fn add_inlined(
        &mut self,
        owner: Option<UnitEntryId>,
        callee: Scope,
        call: &Location,
    ) -> UnitEntryId {
        let origin = self.origins[callee].unwrap_or_else(|| {
            let origin = self.add_subprogram(callee);
            self.set(origin, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            *self.origins[callee].insert(origin)
        });
        let (entry, file) = (
            self.add_entry(owner, gimli::DW_TAG_inlined_subroutine, ""),
            self.file(self.info.file_of(call)),
        );
        self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        self.set(entry, gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
        self.set_number(entry, gimli::DW_AT_call_line, call.line);
        self.set_number(entry, gimli::DW_AT_call_column, call.column);
        entry
    }

    fn add_subprogram(&mut self, scope: Scope) -> UnitEntryId {
        let (info, function) = (self.info, self.info.function_info(scope));
        let entry = self.add_entry(None, gimli::DW_TAG_subprogram, &function.name);
        self.set_declaration(entry, function.file, function.line);
        if let Some(&TypeInfo::Function { result, .. }) = function.ty.map(|ty| &info.types[ty]) {
            self.set_signature(entry, result);
        }
        entry
    }

    fn set_code(&mut self, entry: UnitEntryId, symbol: u32, code: &[Range<u32>]) {
        if let [only] = code {
            self.set(
                entry,
                gimli::DW_AT_low_pc,
                AttributeValue::Address(Symbol::Function(symbol).address(only.start)),
            );
            return self.set_number(entry, gimli::DW_AT_high_pc, only.end - only.start);
        }
        let ranges =
            RangeList(code.iter().map(|range| code_range(symbol, range.clone())).collect());
        let ranges = self.dwarf.unit.ranges.add(ranges);
        self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    }
}
