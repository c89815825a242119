//! What the decoders of text and of bitcode have in common, as readers of bodies.

use mirl_ir::{BodyReader, BodyView, Symbol};

use crate::error::{Error, Result};
use crate::index::{Index, UnprototypedCalls};
use crate::translate::Translator;
use crate::{bitcode, text};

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
    pub(crate) fn read(bytes: &'a [u8], reads_debug: bool) -> Result<(Self, Index)> {
        let (file, mut index) = if bitcode::is_bitcode(bytes) {
            bitcode::File::read(bytes, reads_debug)
                .map(|(file, index)| (Self::Bitcode(file.into()), index))?
        } else {
            text::File::read(bytes, reads_debug)
                .map(|(file, index)| (Self::Text(file.into()), index))?
        };
        if let Some(calls) = index.unprototyped_calls() {
            let calls = file.watch_calls(&index, calls);
            index.set_prototypes(calls);
        }
        Ok((file, index))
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
