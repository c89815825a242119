//! Turns a state machine, which knows nothing of mirl IR, into JavaScript without `goto`.
//!
//! The machine reads a number with minus signs among its digits. States 1 and 2 can each come first and lead to
//! one another, so the graph is irreducible and gets a dispatch.

use mirl_legal::{GraphError, Scope, Step, structure};

/// What a state does, and its edges: each with the condition on which it is taken, and the state that it leads to.
struct State {
    action: &'static str,
    edges: &'static [(&'static str, usize)],
}

const STATES: [State; 4] = [
    State { action: "c = next();", edges: &[("c == '-'", 1), ("true", 2)] },
    State { action: "sign = -sign; c = next();", edges: &[("isDigit(c)", 2), ("true", 3)] },
    State {
        action: "value = 10 * value + Number(c); c = next();",
        edges: &[("c == '-'", 1), ("isDigit(c)", 2), ("true", 3)],
    },
    State { action: "return sign * value;", edges: &[] },
];

fn main() -> Result<(), GraphError> {
    let targets = |state: &State| state.edges.iter().map(|&(_, target)| target).collect();
    let successors: Vec<Vec<usize>> = STATES.iter().map(targets).collect();

    let mut depth = 0;
    for step in structure(&successors)? {
        depth -= usize::from(matches!(step, Step::Close(_) | Step::EndEdge(..)));
        println!("{}{}", "  ".repeat(depth), line(step));
        depth += usize::from(matches!(step, Step::Open(_) | Step::Edge(..)));
    }
    Ok(())
}

fn line(step: Step<usize>) -> String {
    match step {
        Step::Open(scope) if is_loop(scope) => format!("{}: for (;;) {{", label(scope)),
        Step::Open(scope) => format!("{}: {{", label(scope)),
        Step::Jump(scope) if is_loop(scope) => format!("continue {};", label(scope)),
        Step::Jump(scope) => format!("break {};", label(scope)),
        Step::Block(state) => STATES[state].action.to_owned(),
        Step::Edge(state, position) => format!("if ({}) {{", STATES[state].edges[position].0),
        Step::Close(_) | Step::EndEdge(..) => "}".to_owned(),
        Step::SetSelector(state) => format!("selector = {state};"),
        Step::Case(state) => {
            format!("if (selector == {state}) break {};", label(Scope::Before(state)))
        }
    }
}

fn is_loop(scope: Scope<usize>) -> bool {
    matches!(scope, Scope::Loop(_) | Scope::Dispatch(_))
}

fn label(scope: Scope<usize>) -> String {
    match scope {
        Scope::Before(state) => format!("before{state}"),
        Scope::Loop(state) => format!("loop{state}"),
        Scope::BeforeDispatch(state) => format!("beforeDispatch{state}"),
        Scope::Dispatch(state) => format!("dispatch{state}"),
    }
}
