//! Reads the inputs, and takes out of archives the members that something needs.
//!
//! Invariant: a name comes from the first archive that offers it, whether that stands before or after the
//! object that needs it, unless it is defined by then. A weak reference takes no member.
//! Cost: one hash lookup for each entry of an index, and each symbol of what is taken.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::fmt;

use mirl_object::internal::{Archive, MemberRef, Object, ObjectError, SymbolFlags};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::LinkError;
use crate::options::Options;
use crate::program::{CALL_CTORS_NAME, CALL_DTORS_NAME};

/// An object or an archive of objects.
#[derive(Clone)]
pub struct Input<'a> {
    name: String,
    bytes: Cow<'a, [u8]>,
    is_whole: bool,
}

impl<'a> Input<'a> {
    /// An input that messages call `name`. Its kind is told from its `bytes`.
    pub fn new(name: impl Into<String>, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { name: name.into(), bytes: bytes.into(), is_whole: false }
    }

    /// The same input. If it is an archive, every member is linked, and not only those that are needed.
    #[must_use]
    pub fn whole_archive(self) -> Self {
        Self { is_whole: true, ..self }
    }

    fn fault(&self, cause: ObjectError) -> LinkError {
        LinkError::malformed(self.name.clone(), &cause)
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("name", &self.name).finish_non_exhaustive()
    }
}

/// The objects of a link, starting with `first` if there is one.
pub fn load<'a>(
    first: Option<Object<'a>>,
    inputs: &'a [Input<'a>],
    options: &'a Options,
) -> Result<Vec<Object<'a>>, LinkError> {
    if inputs.is_empty() {
        return Ok(first.into_iter().collect());
    }
    let mut loader = Loader::default();
    first.into_iter().for_each(|object| loader.add_object(object));
    inputs.iter().try_for_each(|input| loader.add_input(input))?;

    let named = [&options.exports, &options.optional_exports, &options.keep_symbols];
    for name in options.entry.iter().chain(named.into_iter().flatten()) {
        loader.require(name)?;
    }
    // A program that does not run its constructors does not run its destructors either.
    if !loader.names.contains_key(CALL_CTORS_NAME) {
        loader.require(CALL_DTORS_NAME)?;
    }
    Ok(loader.objects)
}

#[derive(Default)]
struct Loader<'a> {
    objects: Vec<Object<'a>>,
    archives: Vec<(&'a Input<'a>, Archive<'a>)>,
    names: FxHashMap<Cow<'a, str>, State<'a>>,
    /// The names that are needed and on offer, the next one last.
    pending: Vec<Cow<'a, str>>,
    /// The archive and offset of each member that is taken.
    taken: FxHashSet<(usize, u64)>,
}

#[derive(Clone, Copy)]
enum State<'a> {
    Defined,
    Needed,
    /// By a member of the archive at this index.
    Offered(usize, MemberRef<'a>),
}

impl<'a> Loader<'a> {
    fn add_input(&mut self, input: &'a Input<'a>) -> Result<(), LinkError> {
        let fault = |cause| input.fault(cause);
        let Some(archive) = Archive::read(&input.bytes).map_err(fault)? else {
            self.add_object(read(input.name.as_str().into(), &input.bytes)?);
            return self.take_pending();
        };
        let index = self.archives.len();
        self.archives.push((input, archive));
        if input.is_whole {
            archive
                .objects()
                .map_err(fault)?
                .into_iter()
                .try_for_each(|member| self.take(index, member))?;
            return self.take_pending();
        }
        let definitions = archive.definitions().map_err(fault)?;
        self.names.reserve(definitions.len());
        definitions
            .into_iter()
            .try_for_each(|(name, member)| self.offer(name, State::Offered(index, member)))
    }

    fn add_object(&mut self, object: Object<'a>) {
        for symbol in object.symbols.iter().rev() {
            if symbol.is_offered() {
                self.names.insert(symbol.name.clone(), State::Defined);
            } else if !symbol.flags.intersects(SymbolFlags::LOCAL | SymbolFlags::WEAK) {
                self.need(symbol.name.clone());
            }
        }
        self.objects.push(object);
    }

    fn offer(&mut self, name: Cow<'a, str>, offer: State<'a>) -> Result<(), LinkError> {
        match self.names.entry(name) {
            Entry::Vacant(entry) => _ = entry.insert(offer),
            Entry::Occupied(mut entry) if matches!(entry.get(), State::Needed) => {
                entry.insert(offer);
                self.pending.push(entry.key().clone());
            }
            Entry::Occupied(_) => {}
        }
        self.take_pending()
    }

    fn need(&mut self, name: Cow<'a, str>) {
        if let State::Offered(..) = self.names.entry(name.clone()).or_insert(State::Needed) {
            self.pending.push(name);
        }
    }

    fn require(&mut self, name: &'a str) -> Result<(), LinkError> {
        self.need(name.into());
        self.take_pending()
    }

    fn take_pending(&mut self) -> Result<(), LinkError> {
        while let Some(name) = self.pending.pop() {
            if let State::Offered(archive, member) = self.names[&name] {
                self.take(archive, member)?;
            }
        }
        Ok(())
    }

    fn take(&mut self, index: usize, member: MemberRef<'a>) -> Result<(), LinkError> {
        let (input, archive) = self.archives[index];
        let member = archive.member(member).map_err(|cause| input.fault(cause))?;
        if self.taken.insert((index, member.offset)) {
            let object = read(format!("{}({})", input.name, member.name).into(), member.bytes)?;
            self.add_object(Object { is_lazy: !input.is_whole, ..object });
        }
        Ok(())
    }
}

fn read<'a>(name: Cow<'a, str>, bytes: &'a [u8]) -> Result<Object<'a>, LinkError> {
    match Object::read(bytes) {
        Ok(object) => Ok(Object { name, ..object }),
        Err(cause) => Err(LinkError::malformed(name.into(), &cause)),
    }
}
