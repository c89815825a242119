//! Draws the control flow and the region tree of functions, in Graphviz's DOT.
//!
//! Invariant: names appear only in labels, and escaped. A node is known by its numbers.

use mirl_ir::analysis::{Cfg, Dominators, Loops};
use mirl_ir::internal::Body;
use mirl_ir::{Block, Module, Opcode, Symbol, Verifier, VerifyError, VerifyErrors};
use mirl_legal::internal::Regions;

/// A graph in Graphviz's DOT with two drawings of each of `functions`: its control flow, and its region tree.
///
/// # Errors
/// If one of them has no body that verifies.
pub fn draw_cfg(module: &Module, functions: &[Symbol]) -> Result<String, VerifyErrors> {
    let mut verifier = Verifier::new();
    let mut dot = "digraph {\n  node [shape=box, fontname=monospace]\n".to_owned();
    for &function in functions {
        let body = module.stored_body(function);
        let body = body.ok_or_else(|| vec![VerifyError::missing_body(module, function)])?;
        verifier.function(module, function, body)?;
        let drawing = Drawing::new(module, function, body);
        let name = module.name(function);
        for (kind, title, lines) in
            [("flow", "control flow", drawing.flow()), ("tree", "region tree", drawing.tree())]
        {
            let title = quote(&format!("@{}: {title}", name.escape_debug()));
            dot += &format!("  subgraph cluster_{kind}_{function} {{\n    label={title}\n");
            dot.extend(lines.iter().map(|line| format!("    {line}\n")));
            dot += "  }\n";
        }
    }
    Ok(dot + "}\n")
}

struct Drawing<'a> {
    function: Symbol,
    body: &'a Body,
    /// Each block that can be reached, with its label and its text.
    blocks: Vec<(Block, (String, String))>,
    dominators: Dominators,
    loops: Loops,
    regions: Regions,
}

impl<'a> Drawing<'a> {
    fn new(module: &Module, function: Symbol, body: &'a Body) -> Self {
        let (mut cfg, mut dominators, mut loops, mut regions) =
            <(Cfg, Dominators, Loops, Regions)>::default();
        cfg.compute(body);
        dominators.compute(&cfg);
        loops.compute(&cfg, &dominators);
        regions.compute(body, &cfg, &dominators, &loops);
        let blocks = body.blocks().zip(module.display_blocks(function, body));
        let blocks = blocks.filter(|&(block, _)| cfg.is_reachable(block)).collect();
        Self { function, body, blocks, dominators, loops, regions }
    }

    fn flow(&self) -> Vec<String> {
        let (body, mut lines) = (self.body, Vec::new());
        for &(block, (_, ref text)) in &self.blocks {
            lines.push(self.node("flow", block, text));
            let is_two_way = body.opcode(body.terminator(block)) == Opcode::BrIf;
            for (position, edge) in body.edges(block).enumerate() {
                let label = if is_two_way { ["true", "false"][position] } else { "" };
                let label = if body.catch(edge).is_some() { "catch" } else { label };
                lines.push(self.edge("flow", block, body.destination(edge), label));
            }
        }
        lines
    }

    fn tree(&self) -> Vec<String> {
        let (regions, mut lines) = (&self.regions, Vec::new());
        for &(block, (ref label, _)) in &self.blocks {
            let looping = if self.loops.is_header(block) { " (loop)" } else { "" };
            let dispatched = if regions.is_dispatched(block) { " (dispatched)" } else { "" };
            lines.push(self.node("tree", block, &format!("{label}{looping}{dispatched}")));
            if block != self.body.entry() && !regions.is_merge_block(block) {
                lines.push(self.edge("tree", self.dominators.immediate(block), block, "inline"));
            }
            for (label, run) in
                [("follows", regions.merge_blocks(block)), ("after the loop", regions.exits(block))]
            {
                lines.extend(run.iter().map(|next| self.edge("tree", block, next.block, label)));
            }
        }
        lines
    }

    fn node(&self, kind: &str, block: Block, label: &str) -> String {
        format!("{} [label={}]", self.id(kind, block), quote(label))
    }

    fn edge(&self, kind: &str, from: Block, to: Block, label: &str) -> String {
        format!("{} -> {} [label={}]", self.id(kind, from), self.id(kind, to), quote(label))
    }

    fn id(&self, kind: &str, block: Block) -> String {
        format!("{kind}_{}_{block}", self.function)
    }
}

/// Graphviz reads escapes and HTML entities in a label. `\l` ends a line that is set flush left.
fn quote(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", escaped.replace('\n', "\\l"))
}
