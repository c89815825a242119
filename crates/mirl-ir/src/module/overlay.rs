//! Changes what a source declares, and still reads its bodies one at a time.

use crate::body::Body;
use crate::debug::own_source::TextLocator;
use crate::{BodyReader, BodyView, Module, ModuleSource, Symbol};

/// A [`ModuleSource`] with its own copy of another's declarations, which can be changed. A body that the copy
/// holds takes the place of the source's; all others stay unread until they are asked for.
#[derive(Debug)]
pub struct Overlay<'a, S> {
    source: &'a S,
    module: Module,
    locator: Option<TextLocator<'a>>,
}

impl<'a, S: ModuleSource> Overlay<'a, S> {
    /// An overlay that changes nothing yet.
    pub fn new(source: &'a S) -> Self {
        Self { source, module: source.module().clone(), locator: None }
    }

    /// The declarations, to be changed.
    pub fn module_mut(&mut self) -> &mut Module {
        &mut self.module
    }

    /// Reads the body of `function` into the declarations, where it can be [edited](Module::edit_body).
    pub fn load(&mut self, function: Symbol) -> Result<(), S::Error> {
        let body = self.reader().read(function)?.map(BodyView::to_body);
        body.into_iter().for_each(|body| self.module.set_body(function, body));
        Ok(())
    }

    /// Does what [`Module::describe_by_text`] does. A body that is read later gets lines, but no variables.
    pub fn describe_by_text(&mut self, path: &str, text: &'a str) {
        self.locator = self.module.describe_bodies(path, text).or(self.locator.take());
    }
}

impl<S: ModuleSource> ModuleSource for Overlay<'_, S> {
    type Error = S::Error;

    fn module(&self) -> &Module {
        &self.module
    }

    fn reader(&self) -> impl BodyReader<Error = S::Error> + Send {
        let (module, locator) = (&self.module, self.locator.as_ref());
        Reader { module, locator, inner: self.source.reader(), located: Body::default() }
    }
}

struct Reader<'a, R> {
    module: &'a Module,
    locator: Option<&'a TextLocator<'a>>,
    inner: R,
    located: Body,
}

impl<R: BodyReader> BodyReader for Reader<'_, R> {
    type Error = R::Error;

    fn read(&mut self, function: Symbol) -> Result<Option<BodyView<'_>>, R::Error> {
        if let Some(held) = self.module.body(function) {
            return Ok(Some(held));
        }
        let read = self.inner.read(function)?;
        let Some((body, locator)) = read.zip(self.locator) else { return Ok(read) };
        self.located = body.storage().clone();
        locator.locate(function, &mut self.located);
        Ok(Some((&self.located).into()))
    }
}
