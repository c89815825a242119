//! What the decoders of text and of bitcode have in common, as readers of bodies.

use mirl_ir::{BodyReader, BodyView, Symbol};

use crate::error::{Error, Result};
use crate::index::{Clauses, Index, UnprototypedCalls};
use crate::translate::Translator;
use crate::{ReadOptions, bitcode, text};

/// Feeds a translator with the instructions of one body at a time.
pub(crate) trait Decoder<'m> {
    fn translator(&mut self) -> &mut Translator<'m>;

    /// Decodes the `body` of `function`, which the translator has [started](Translator::start), and finishes it.
    fn decode(&mut self, function: Symbol, body: usize) -> Result<BodyView<'_>>;
}

/// One thread's reader of bodies.
pub(crate) struct Reader<'m>(Box<dyn Decoder<'m> + Send + 'm>);

impl<'m> Reader<'m> {
    pub(crate) fn new(file: &'m File<'m>, index: &'m Index) -> Self {
        Self(match file {
            File::Text(file) => Box::new(text::Parser::new(file, index)),
            File::Bitcode(file) => Box::new(bitcode::BodyDecoder::new(file, index)),
        })
    }
}

impl BodyReader for Reader<'_> {
    type Error = Error;

    fn read(&mut self, function: Symbol) -> Result<Option<BodyView<'_>>> {
        let translator = self.0.translator();
        let index = translator.code.index;
        match translator.start(function) {
            Some(body) => self.0.decode(function, body).map(Some),
            None => Ok(index.module.body(function)),
        }
    }
}

/// What a decoder has learnt of a file that the [`Index`] does not say.
pub(crate) enum File<'a> {
    Text(Box<text::File<'a>>),
    Bitcode(Box<bitcode::File<'a>>),
}

impl<'a> File<'a> {
    /// Reads all of a file but its bodies.
    pub(crate) fn read(bytes: &'a [u8], options: ReadOptions) -> Result<(Self, Index)> {
        let (file, mut index) = if bitcode::is_bitcode(bytes) {
            bitcode::File::read(bytes, options)
                .map(|(file, index)| (Self::Bitcode(file.into()), index))?
        } else {
            text::File::read(bytes, options)
                .map(|(file, index)| (Self::Text(file.into()), index))?
        };
        if let Some(calls) = index.unprototyped_calls() {
            let calls = file.watch_calls(&index, calls);
            index.set_prototypes(calls);
        }
        if index.awaits_tables() {
            let clauses = file.survey_clauses(&index);
            index.add_tables(clauses);
        }
        Ok((file, index))
    }

    /// What each function that needs a table catches. A table is a symbol, so it must be known before any body is asked
    /// for. Only bodies that may have a `catchpad` are translated for this. One with a fault still gets its table, so that
    /// whoever reads it later meets that same fault.
    fn survey_clauses(&self, index: &Index) -> Vec<(Symbol, Clauses)> {
        let may_catch = |body| match self {
            Self::Text(file) => file.may_catch(body),
            Self::Bitcode(file) => file.may_catch(body),
        };
        let definitions = index.definitions.iter();
        let catching = definitions.filter(|(_, it)| it.has_personality && may_catch(it.body));
        let mut functions: Vec<Symbol> = catching.map(|(&function, _)| function).collect();
        functions.sort_unstable();
        let mut reader = Reader::new(self, index);
        let clauses = |function| {
            _ = reader.read(function);
            Some((function, reader.0.translator().take_clauses()?))
        };
        functions.into_iter().filter_map(clauses).collect()
    }

    /// A fault in a body is left for whoever reads that body later.
    fn watch_calls(&self, index: &Index, mut calls: UnprototypedCalls) -> UnprototypedCalls {
        let mut functions: Vec<_> = index
            .definitions
            .iter()
            .map(|(&symbol, definition)| (definition.body, symbol))
            .collect();
        functions.sort_unstable();
        let mut reader = Reader::new(self, index);
        for (_, function) in functions {
            if calls.is_complete() {
                break;
            }
            reader.0.translator().unprototyped_calls = Some(calls);
            _ = reader.read(function);
            calls =
                reader.0.translator().unprototyped_calls.take().expect("the translator keeps it");
        }
        calls
    }
}
