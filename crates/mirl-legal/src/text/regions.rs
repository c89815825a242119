//! The region tree as nested text.

use std::fmt::{self, Formatter};

use mirl_ir::Block;

use crate::{LegalFunction, Scope, Step};

/// Deeper scopes are indented no further, which keeps the text linear in the size of the function.
const MAX_INDENT: usize = 32;

pub(super) fn write(f: &mut Formatter<'_>, function: LegalFunction<'_>) -> fmt::Result {
    // A block's only edge needs no braces.
    let has_choice = |block: Block| function.body().edges(block).len() > 1;
    let (mut depth, mut steps) = (1, function.regions().peekable());
    while let Some(step) = steps.next() {
        let (line, opens) = match step {
            Step::Edge(block, _) | Step::EndEdge(block, _) if !has_choice(block) => continue,
            Step::Edge(_, position) => match steps.next_if(|next| matches!(next, Step::Jump(_))) {
                Some(Step::Jump(scope)) => {
                    steps.next();
                    (format!("edge {position}: {}", jump(scope)), false)
                }
                _ => (format!("edge {position} {{"), true),
            },
            Step::Open(scope) => (format!("{} {{", name(scope)), true),
            Step::Close(_) | Step::EndEdge(..) => {
                depth -= 1;
                ("}".to_owned(), false)
            }
            Step::Block(block) => (block.to_string(), false),
            Step::Jump(scope) => (jump(scope), false),
            Step::SetSelector(block) => (format!("select {block}"), false),
            Step::Case(block) => (format!("case {block}"), false),
        };
        writeln!(f, "{:indent$}{line}", "", indent = 2 * depth.min(MAX_INDENT))?;
        depth += usize::from(opens);
    }
    Ok(())
}

fn name(scope: Scope) -> String {
    match scope {
        Scope::Before(block) => format!("before {block}"),
        Scope::Loop(header) => format!("loop {header}"),
        Scope::BeforeDispatch(first) => format!("before dispatch {first}"),
        Scope::Dispatch(first) => format!("dispatch {first}"),
    }
}

fn jump(scope: Scope) -> String {
    match scope {
        Scope::Before(block) => format!("break to {block}"),
        Scope::Loop(header) => format!("continue {header}"),
        Scope::BeforeDispatch(first) => format!("break to dispatch {first}"),
        Scope::Dispatch(first) => format!("continue dispatch {first}"),
    }
}
