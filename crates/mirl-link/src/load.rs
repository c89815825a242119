//! Reads the inputs, and takes out of archives the members that something needs.
//!
//! Invariant: a name comes from the first archive that offers it, whether that stands before or after the
//! object that needs it, unless it is defined by then. A weak reference takes no member.
//! An object ranks after the members that it takes, so their constructors run first, as with `wasm-ld`.
//! Cost: one hash lookup for each entry of an index, and each symbol of what is taken.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::fmt;

use mirl_object::internal::{Archive, Member, Object, ObjectError, SymbolFlags};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::LinkError;
use crate::options::Options;
use crate::program::CALL_CTORS_NAME;
use crate::startup::{BUFFERS_OUTPUT, CALL_DTORS, FLUSH};

/// An object or an archive of objects.
#[derive(Clone)]
pub struct Input<'a> {
    name: String,
    bytes: Cow<'a, [u8]>,
    is_whole: bool,
    imports: Vec<String>,
}

impl<'a> Input<'a> {
    /// An input that messages call `name`. Its kind is told from its `bytes`.
    pub fn new(name: impl Into<String>, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { name: name.into(), bytes: bytes.into(), is_whole: false, imports: Vec::new() }
    }

    /// The same input. If it is an archive, every member is linked, and not only those that are needed.
    #[must_use]
    pub fn whole_archive(self) -> Self {
        Self { is_whole: true, ..self }
    }

    /// The same input. The symbols of these `names` may stay undefined in the link that it joins, as
    /// [`Options::allow_undefined`] lets all. A file `libNAME.imports` lists them for `libNAME.a`.
    #[must_use]
    pub fn allow_undefined(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.imports.extend(names.into_iter().map(Into::into));
        self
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
    loader.run()?;
    inputs.iter().try_for_each(|input| loader.add_input(input))?;

    let named = [&options.keep_symbols, &options.exports, &options.optional_exports];
    for name in named.into_iter().flatten().chain(&options.entry) {
        loader.require(name)?;
    }
    // A program that runs its constructors itself also sees to its end.
    if !loader.names.contains_key(CALL_CTORS_NAME) {
        loader.require(CALL_DTORS)?;
        if let Some(State::Defined) = loader.names.get(BUFFERS_OUTPUT) {
            loader.require(FLUSH)?;
        }
    }
    allow_undefined(&mut loader.objects, inputs);
    Ok(loader.objects)
}

/// Marks the symbols that an input lists as the host's.
fn allow_undefined(objects: &mut [Object<'_>], inputs: &[Input<'_>]) {
    let listed: FxHashSet<_> =
        inputs.iter().flat_map(|input| &input.imports).map(String::as_str).collect();
    for symbol in objects.iter_mut().flat_map(|object| &mut object.symbols) {
        if !symbol.kind.is_defined() && listed.contains(&*symbol.name) {
            symbol.flags |= SymbolFlags::MAY_BE_UNDEFINED;
        }
    }
}

#[derive(Default)]
struct Loader<'a> {
    objects: Vec<Object<'a>>,
    archives: Vec<&'a Input<'a>>,
    names: FxHashMap<Cow<'a, str>, State<'a>>,
    /// The stack of a depth-first walk.
    pending: Vec<Step<'a>>,
    /// The archive and offset of each member that is taken.
    taken: FxHashSet<(usize, u64)>,
    next_rank: u32,
}

enum Step<'a> {
    /// Take the member that offers this name, unless it is defined by now.
    Resolve(Cow<'a, str>),
    /// The object at this index has all the members that it can get so far.
    Rank(usize),
}

#[derive(Clone, Copy)]
enum State<'a> {
    Defined,
    Needed,
    /// By a member of the archive at this index.
    Offered(usize, Member<'a>),
}

impl<'a> Loader<'a> {
    fn add_input(&mut self, input: &'a Input<'a>) -> Result<(), LinkError> {
        let fault = |cause| input.fault(cause);
        let Some(archive) = Archive::read(&input.bytes).map_err(fault)? else {
            self.add_object(read(input.name.as_str().into(), &input.bytes)?);
            return self.run();
        };
        let index = self.archives.len();
        self.archives.push(input);
        if input.is_whole {
            return archive.objects().map_err(fault)?.into_iter().try_for_each(|member| {
                self.take(index, member)?;
                self.run()
            });
        }
        let definitions = archive.definitions().map_err(fault)?;
        self.names.reserve(definitions.len());
        definitions
            .into_iter()
            .try_for_each(|(name, member)| self.offer(name, State::Offered(index, member)))
    }

    fn add_object(&mut self, object: Object<'a>) {
        self.pending.push(Step::Rank(self.objects.len()));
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
                self.pending.push(Step::Resolve(entry.key().clone()));
            }
            Entry::Occupied(_) => {}
        }
        self.run()
    }

    fn need(&mut self, name: Cow<'a, str>) {
        if let State::Offered(..) = self.names.entry(name.clone()).or_insert(State::Needed) {
            self.pending.push(Step::Resolve(name));
        }
    }

    fn require(&mut self, name: &'a str) -> Result<(), LinkError> {
        self.need(name.into());
        self.run()
    }

    fn run(&mut self) -> Result<(), LinkError> {
        while let Some(step) = self.pending.pop() {
            match step {
                Step::Resolve(name) => {
                    if let State::Offered(archive, member) = self.names[&name] {
                        self.take(archive, member)?;
                    }
                }
                Step::Rank(index) => {
                    self.objects[index].rank = self.next_rank;
                    self.next_rank += 1;
                }
            }
        }
        Ok(())
    }

    fn take(&mut self, index: usize, member: Member<'a>) -> Result<(), LinkError> {
        let input = self.archives[index];
        if self.taken.insert((index, member.offset)) {
            let object = read(format!("{}({})", input.name, member.name()).into(), member.bytes)?;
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
