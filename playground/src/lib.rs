//! The compiler behind the playground's page, on mirl's public API.
//!
//! A [`Session`] compiles one input as `mirl emit` does, and then answers each [`Query`] about it. `exports` offers
//! that to JavaScript, and `web/src/compiler/protocol.ts` has the same types in TypeScript.

mod build;
mod diagnostic;
#[cfg(target_family = "wasm")]
pub mod exports;
mod front_ends;
mod graph;
mod input;
mod interface;
mod ir;
mod listing;
mod report;
mod wat;

use serde::{Deserialize, Serialize};

use crate::build::Build;
pub use crate::build::Settings;
pub use crate::front_ends::FrontEnds;
use crate::input::Input;
use crate::report::Report;

/// What the page wants to show.
#[derive(Debug, Deserialize)]
#[serde(tag = "view", rename_all = "lowercase")]
pub enum Query {
    /// The diagnostics, the verdict, the sizes, the imports and the exports.
    Report,
    /// The output as text, with the line of the input that each part comes from.
    Wat,
    /// The IR after a step.
    Ir {
        /// `input`, `optimised`, or a name that `--print-after` takes.
        step: String,
    },
    /// The control flow and the region tree of a function, in DOT.
    Graph {
        /// If the module defines no function of this name, another is chosen.
        function: String,
        /// Whether the optimiser runs first.
        optimised: bool,
    },
}

/// An input, and what came of compiling it.
pub struct Session {
    input: Input,
    build: Build,
}

impl Session {
    /// Compiles, and does no more, so the time of this call is the compiler's.
    pub fn new(bytes: Vec<u8>, settings: &Settings, front_ends: FrontEnds) -> Self {
        let input = Input { language: settings.language, bytes, front_ends };
        Self { build: Build::new(&input, settings), input }
    }

    /// The module or the object, unless the input was refused.
    pub fn output(&self) -> Option<&[u8]> {
        self.build.compiled.as_ref().map(mirl::Compiled::bytes)
    }

    /// The answer as JSON. If there is none, that is an object with the reason under `failure`.
    pub fn answer(&self, query: &Query) -> String {
        let Self { input, build } = self;
        match query {
            Query::Report => json(Report::new(input, build)),
            Query::Wat => json(wat::print(input, build)),
            Query::Ir { step } => json(ir::after(input, build, step)),
            Query::Graph { function, optimised } => {
                json(graph::draw(input, build, function, *optimised))
            }
        }
    }
}

/// A view, or the reason why there is none.
type Answer<T> = Result<T, Box<dyn std::error::Error>>;

fn json(answer: Answer<impl Serialize>) -> String {
    #[derive(Serialize)]
    struct Failure {
        failure: String,
    }
    let json = match answer {
        Ok(view) => serde_json::to_string(&view),
        Err(error) => serde_json::to_string(&Failure { failure: error.to_string() }),
    };
    json.expect("every key is a string")
}
