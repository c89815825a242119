//! What a link takes: objects and archives, each with the choices that concern it alone.

use std::borrow::Cow;
use std::fmt;

use mirl_object::Object;

/// An object, an archive of objects, a shared library, or a stub library.
#[derive(Clone)]
pub struct Input<'a> {
    pub(crate) name: String,
    pub(crate) source: Source<'a>,
    pub(crate) is_whole: bool,
    pub(crate) is_on_demand: bool,
    pub(crate) exports_visible: bool,
    pub(crate) allowed_undefined: Vec<String>,
}

#[derive(Clone)]
pub(crate) enum Source<'a> {
    Bytes(Cow<'a, [u8]>),
    Object(Box<Object<'a>>),
}

impl<'a> Input<'a> {
    /// An input that messages call `name`. Its kind is told from its `bytes`.
    pub fn new(name: impl Into<String>, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self::from_source(name.into(), Source::Bytes(bytes.into()))
    }

    /// An object in memory, which messages call `name`. It is checked, but neither written nor copied.
    pub fn from_object(name: impl Into<String>, object: Object<'a>) -> Self {
        Self::from_source(name.into(), Source::Object(Box::new(object)))
    }

    fn from_source(name: String, source: Source<'a>) -> Self {
        Self {
            name,
            source,
            is_whole: false,
            is_on_demand: false,
            exports_visible: false,
            allowed_undefined: Vec::new(),
        }
    }

    /// The same input. If it is an archive, every member is linked, and not only those that are needed.
    #[must_use]
    pub fn whole_archive(self) -> Self {
        Self { is_whole: true, ..self }
    }

    /// The same input, which is linked only if something needs one of its symbols, as a member of an archive is.
    /// That applies to the bytes of an object and to a shared library.
    #[must_use]
    pub fn on_demand(self) -> Self {
        Self { is_on_demand: true, ..self }
    }

    /// The same input. The module exports its definitions that are neither local nor hidden, whatever the
    /// [scope of exports](crate::Options::export_scope). Thread-locals of a shared memory are left out.
    #[must_use]
    pub fn export_visible(self) -> Self {
        Self { exports_visible: true, ..self }
    }

    /// The same input. The symbols of these `names` may stay undefined in the link that it joins, as
    /// [`Options::allow_undefined`](crate::Options::allow_undefined) lets all. A file `libNAME.imports`
    /// lists them for `libNAME.a`.
    #[must_use]
    pub fn allow_undefined(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allowed_undefined.extend(names.into_iter().map(Into::into));
        self
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("name", &self.name).finish_non_exhaustive()
    }
}
