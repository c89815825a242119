//! Reads the inputs, and takes out of archives the members that something needs.
//!
//! Invariant: a name comes from the first archive that defines it, whether that stands before or after the
//! object that needs it, unless it is defined by then. A weak reference takes no member.
//! An object ranks after the members that it takes, so their constructors run first, as with `wasm-ld`.
//! Modules of IR are taken by the same rules, and the objects that they become follow all others.
//! Cost: one hash lookup for each entry of an index, and each symbol of what is taken.

mod stub;
mod wrap;

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use mirl_object::{Archive, Member, Object, SharedLibrary, Symbol, SymbolFlags};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::LinkError;
use crate::input::{Input, Source};
use crate::lto::{IrCompilation, IrSymbols, LinkTimeCompiler, Resolutions};
use crate::options::{Options, OutputKind, Unresolved};
use crate::prevail::Winners;
use crate::program::{CALL_CTORS_NAME, Role};
use crate::startup::{BUFFERS_OUTPUT, CALL_DTORS, FLUSH};

/// The objects of a link.
#[derive(Default)]
pub(crate) struct Loaded<'a> {
    pub(crate) objects: Vec<LoadedObject<'a>>,
    pub(crate) libraries: Vec<LoadedLibrary<'a>>,
    /// By input: its index in `objects`, or none if it is not an object that is always linked.
    pub(crate) object_of_input: Vec<Option<usize>>,
    /// The names that some input lets stay undefined.
    pub(crate) allowed_undefined: FxHashSet<&'a str>,
    /// The comdats of which IR has the copy that is kept.
    pub(crate) comdats_of_ir: Vec<String>,
    /// The symbols that the host needs of the module, by the entries of stub libraries that are used.
    pub(crate) needed_by_stubs: Vec<String>,
    /// The name of each member that is taken on demand, and the symbol that it is taken for.
    pub(crate) extracted: Vec<(String, Cow<'a, str>)>,
}

impl Loaded<'_> {
    /// Whether the module has only what its objects state.
    pub(crate) fn is_standalone(&self, options: &Options) -> bool {
        options.standalone || self.objects.iter().any(|loaded| loaded.object().is_standalone())
    }

    /// Whether the module needs a dynamic loader.
    pub(crate) fn needs_loader(&self, options: &Options) -> bool {
        options.output.is_position_independent()
            || options.unresolved == Unresolved::ImportDynamic
            || !self.libraries.is_empty()
    }
}

pub(crate) struct LoadedLibrary<'a> {
    /// What messages call the library.
    pub(crate) name: &'a str,
    pub(crate) library: SharedLibrary<'a>,
    pub(crate) is_on_demand: bool,
}

impl<'a> LoadedLibrary<'a> {
    /// The name by which a loader looks for the library.
    pub(crate) fn file_name(&self) -> &'a str {
        self.name.rsplit(std::path::is_separator).next().unwrap_or(self.name)
    }
}

pub(crate) struct LoadedObject<'a> {
    /// What messages call the object.
    pub(crate) name: Cow<'a, str>,
    stored: Stored<'a>,
    pub(crate) role: Role,
}

/// A `Cow` would do, but that it is invariant in the object's lifetime.
enum Stored<'a> {
    InInput(&'a Object<'a>),
    Read(Box<Object<'a>>),
}

impl<'a> LoadedObject<'a> {
    pub(crate) fn object(&self) -> &Object<'a> {
        match &self.stored {
            Stored::InInput(object) => object,
            Stored::Read(object) => object,
        }
    }
}

pub(crate) fn load<'a>(
    inputs: &[&'a Input<'a>],
    options: &'a Options,
) -> Result<Loaded<'a>, LinkError> {
    let may_have_archives = inputs.iter().any(|input| matches!(input.source, Source::Bytes(_)));
    let compiler = options.compiler.as_deref();
    let compilation = compiler.map(|it| it.start(options.keeps_section(".debug_info")));
    let mut loader =
        Loader { tracks_names: may_have_archives, compiler, compilation, ..Loader::default() };
    loader.wrapped.extend(options.wrapped.iter().map(String::as_str));
    loader.loaded.allowed_undefined.extend(options.allowed_undefined.iter().map(String::as_str));
    inputs.iter().try_for_each(|input| loader.add_input(input))?;

    named_by(options).try_for_each(|name| loader.require(name))?;
    // A program that runs its constructors itself also sees to its end.
    if options.output == OutputKind::Static
        && !loader.loaded.is_standalone(options)
        && !loader.names.contains_key(CALL_CTORS_NAME)
    {
        loader.require(CALL_DTORS)?;
        if let Some(State::Defined) = loader.names.get(BUFFERS_OUTPUT) {
            loader.require(FLUSH)?;
        }
    }
    loader.use_stubs()?;
    if !loader.ir.is_empty() {
        loader.compile_ir(options)?;
    }
    Ok(loader.loaded)
}

/// The symbols that the options ask for.
fn named_by(options: &Options) -> impl Iterator<Item = &str> {
    let lists = [&options.keep_symbols, &options.exports, &options.optional_exports];
    lists.into_iter().flatten().chain(&options.entry).map(String::as_str)
}

#[derive(Default)]
struct Loader<'a> {
    loaded: Loaded<'a>,
    archives: Vec<&'a Input<'a>>,
    /// Only an archive needs `names` to have the symbols of objects.
    tracks_names: bool,
    names: FxHashMap<Cow<'a, str>, State<'a>>,
    /// The stack of a depth-first walk.
    pending: Vec<Step<'a>>,
    /// The archive and offset of each member that is taken.
    taken: FxHashSet<(usize, u64)>,
    wrapped: FxHashSet<&'a str>,
    /// What each entry of the stub libraries needs.
    stubs: FxHashMap<&'a str, &'a str>,
    /// The names that were undefined when first needed, and that the stub libraries have not been asked for.
    undefined: Vec<Cow<'a, str>>,
    next_rank: u32,
    compiler: Option<&'a dyn LinkTimeCompiler>,
    compilation: Option<Box<dyn IrCompilation<'a> + 'a>>,
    ir: Vec<LoadedIr>,
}

struct LoadedIr {
    symbols: IrSymbols,
    /// How many objects were loaded before it.
    position: usize,
    exports_visible: bool,
}

enum Step<'a> {
    /// Take the member that defines this name, unless it is defined by now.
    Resolve(Cow<'a, str>),
    /// The object at this index has all the members that it can get so far.
    Rank(usize),
}

#[derive(Clone, Copy)]
enum State<'a> {
    Defined,
    Undefined,
    /// Defined by a member of the archive at this index, which is not taken yet.
    Lazy(usize, Member<'a>),
}

impl<'a> Loader<'a> {
    fn add_input(&mut self, input: &'a Input<'a>) -> Result<(), LinkError> {
        self.loaded.allowed_undefined.extend(input.allowed_undefined.iter().map(String::as_str));
        let malformed = |cause| LinkError::malformed(&input.name, &cause);
        let stored = match &input.source {
            Source::Object(object) => Stored::InInput(object),
            Source::Bytes(bytes) => match Archive::from_bytes(bytes).map_err(malformed)? {
                Some(archive) => return self.add_archive(input, archive),
                None if let Some(library) =
                    SharedLibrary::from_bytes(bytes).map_err(malformed)? =>
                {
                    self.add_library(input, library);
                    return Ok(());
                }
                None if let Some(stubs) = stub::read(&input.name, bytes)? => {
                    self.loaded.object_of_input.push(None);
                    stubs.for_each(|(name, needs)| _ = self.stubs.entry(name).or_insert(needs));
                    return Ok(());
                }
                None if input.is_on_demand && !input.is_whole => {
                    let index = self.start_archive(input);
                    return self.add_member(index, Member::standalone(bytes), None);
                }
                None if self.is_ir(bytes) => {
                    self.loaded.object_of_input.push(None);
                    self.add_ir(&input.name, bytes, input.exports_visible)?;
                    return self.run();
                }
                None => read(&input.name, bytes)?,
            },
        };
        self.loaded.object_of_input.push(Some(self.loaded.objects.len()));
        let role = Role { exports_visible: input.exports_visible, ..Role::default() };
        self.add_object(LoadedObject { name: input.name.as_str().into(), stored, role });
        self.run()
    }

    fn add_archive(&mut self, input: &'a Input<'a>, archive: Archive<'a>) -> Result<(), LinkError> {
        let malformed = |cause| LinkError::malformed(&input.name, &cause);
        let index = self.start_archive(input);
        if input.is_whole {
            for member in archive.objects().map_err(malformed)? {
                self.take(index, member, None)?;
                self.run()?;
            }
        } else {
            let members = archive.indexed_objects().map_err(malformed)?;
            self.names.reserve(members.iter().flat_map(|(_, listed)| listed).map(Vec::len).sum());
            for (member, listed) in members {
                self.add_member(index, member, listed)?;
            }
        }
        Ok(())
    }

    fn start_archive(&mut self, input: &'a Input<'a>) -> usize {
        self.loaded.object_of_input.push(None);
        self.archives.push(input);
        self.archives.len() - 1
    }

    /// Offers the definitions of a member, which the index of its archive may have `listed`.
    fn add_member(
        &mut self,
        archive: usize,
        member: Member<'a>,
        listed: Option<Vec<Cow<'a, str>>>,
    ) -> Result<(), LinkError> {
        let input = self.archives[archive];
        let names = match listed {
            Some(names) => names,
            None if self.is_ir(member.bytes()) => {
                self.ir_definitions(&member_name(input, member), member.bytes())?
            }
            None => member
                .definitions()
                .map_err(|cause| LinkError::malformed(&input.name, &cause))?
                .collect(),
        };
        names.into_iter().try_for_each(|name| self.add_lazy(name, State::Lazy(archive, member)))
    }

    /// A shared library keeps later archives from defining its names.
    fn add_library(&mut self, input: &'a Input<'a>, library: SharedLibrary<'a>) {
        self.loaded.object_of_input.push(None);
        for (name, _) in library.symbols() {
            if let state @ State::Undefined =
                self.names.entry(name.clone()).or_insert(State::Undefined)
            {
                *state = State::Defined;
            }
        }
        self.loaded.libraries.push(LoadedLibrary {
            name: &input.name,
            library,
            is_on_demand: input.is_on_demand,
        });
    }

    /// Leaves to the host each undefined name that a stub library lists, and takes what that needs in turn.
    fn use_stubs(&mut self) -> Result<(), LinkError> {
        while let Some(name) = self.undefined.pop() {
            if let Some((&name, &needs)) = self.stubs.get_key_value(&*name)
                && let State::Undefined = self.names[name]
            {
                self.loaded.allowed_undefined.insert(name);
                for needed in stub::needs(needs) {
                    self.require(needed)?;
                    // The host's own symbols need no export.
                    if !self.stubs.contains_key(needed)
                        || !matches!(self.names[needed], State::Undefined)
                    {
                        self.loaded.needed_by_stubs.push(needed.to_owned());
                    }
                }
            }
        }
        Ok(())
    }

    fn add_object(&mut self, mut loaded: LoadedObject<'a>) {
        if let Some(redirected) = wrap::redirect(loaded.object(), &self.wrapped) {
            loaded.stored = Stored::Read(redirected.into());
        }
        self.pending.push(Step::Rank(self.loaded.objects.len()));
        if self.tracks_names {
            for symbol in loaded.object().symbols().iter().rev() {
                if symbol.is_external_definition() {
                    self.names.insert(symbol.to_name(), State::Defined);
                } else if is_strong(symbol) {
                    self.need(symbol.to_name());
                }
            }
        }
        self.loaded.objects.push(loaded);
    }

    fn add_lazy(&mut self, name: Cow<'a, str>, lazy: State<'a>) -> Result<(), LinkError> {
        match self.names.entry(name) {
            Entry::Vacant(entry) => _ = entry.insert(lazy),
            Entry::Occupied(mut entry) if matches!(entry.get(), State::Undefined) => {
                entry.insert(lazy);
                self.pending.push(Step::Resolve(entry.key().clone()));
            }
            Entry::Occupied(_) => {}
        }
        self.run()
    }

    fn need(&mut self, name: Cow<'a, str>) {
        match self.names.entry(name) {
            Entry::Vacant(entry) => {
                self.undefined.push(entry.key().clone());
                entry.insert(State::Undefined);
            }
            Entry::Occupied(entry) if matches!(entry.get(), State::Lazy(..)) => {
                self.pending.push(Step::Resolve(entry.key().clone()));
            }
            Entry::Occupied(_) => {}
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
                    if let State::Lazy(archive, member) = self.names[&name] {
                        self.take(archive, member, Some(name))?;
                    }
                }
                Step::Rank(index) => {
                    self.loaded.objects[index].role.rank = self.next_rank;
                    self.next_rank += 1;
                }
            }
        }
        Ok(())
    }

    /// Loads a member, for the sake of a `symbol` unless its whole archive is linked.
    fn take(
        &mut self,
        archive: usize,
        member: Member<'a>,
        symbol: Option<Cow<'a, str>>,
    ) -> Result<(), LinkError> {
        let input = self.archives[archive];
        if self.taken.insert((archive, member.offset())) {
            let name = member_name(input, member);
            self.loaded.extracted.extend(symbol.map(|symbol| (name.clone(), symbol)));
            if self.is_ir(member.bytes()) {
                return self.add_ir(&name, member.bytes(), input.exports_visible);
            }
            let stored = read(&name, member.bytes())?;
            let role = Role {
                exports_visible: input.exports_visible,
                is_lazy: !input.is_whole,
                ..Role::default()
            };
            self.add_object(LoadedObject { name: name.into(), stored, role });
        }
        Ok(())
    }
}

/// Inputs that are IR.
impl<'a> Loader<'a> {
    fn is_ir(&self, bytes: &[u8]) -> bool {
        self.compiler.is_some_and(|compiler| compiler.accepts(bytes))
    }

    /// What a member defines that the link may never take.
    fn ir_definitions(&self, name: &str, bytes: &[u8]) -> Result<Vec<Cow<'a, str>>, LinkError> {
        let compiler = self.compiler.expect("only a compiler accepts IR");
        let symbols = compiler.start(false).add(name, bytes).map_err(LinkError::compile)?;
        Ok(symbols.defined.into_iter().map(|definition| definition.name.into()).collect())
    }

    fn add_ir(
        &mut self,
        name: &str,
        bytes: &'a [u8],
        exports_visible: bool,
    ) -> Result<(), LinkError> {
        let compilation = self.compilation.as_mut().expect("only a compiler accepts IR");
        let mut symbols = compilation.add(name, bytes).map_err(LinkError::compile)?;
        for definition in &symbols.defined {
            self.names.insert(definition.name.clone().into(), State::Defined);
        }
        symbols.undefined.drain(..).rev().for_each(|name| self.need(name.into()));
        self.ir.push(LoadedIr { symbols, position: self.loaded.objects.len(), exports_visible });
        Ok(())
    }

    /// Compiling can add libcalls, and the members that those take may be IR, or may use or replace a definition of IR.
    /// So it is repeated until it takes no such member, which is almost always at once.
    fn compile_ir(&mut self, options: &Options) -> Result<(), LinkError> {
        // Each of these can only grow.
        let progress = |loader: &Self, resolutions: &Resolutions<'_>| {
            (loader.ir.len(), resolutions.used.len(), resolutions.winners.lost.len())
        };
        loop {
            let resolutions = self.resolutions(options);
            let before = progress(self, &resolutions);
            let compilation = self.compilation.as_ref().expect("only a compiler accepts IR");
            let objects = compilation.compile(&resolutions).map_err(LinkError::compile)?;
            for (_, object) in &objects {
                let redirected = wrap::redirect(object, &self.wrapped);
                for symbol in redirected.as_ref().unwrap_or(object).symbols() {
                    if !symbol.is_external_definition() && is_strong(symbol) {
                        self.need(symbol.to_name());
                    }
                }
            }
            self.run()?;
            self.use_stubs()?;

            let resolutions = self.resolutions(options);
            if progress(self, &resolutions) == before {
                // Otherwise what has prevailed is strong, and a weak definition is the compiler's own.
                let has_prevailed =
                    options.output != OutputKind::Static || !self.wrapped.is_empty();
                let role = Role {
                    exports_visible: resolutions.exports_visible,
                    has_prevailed,
                    ..Role::default()
                };
                self.loaded.comdats_of_ir =
                    resolutions.winners.comdats_of_ir().map(str::to_owned).collect();
                return objects.into_iter().try_for_each(|(name, object)| {
                    let stored = Stored::Read(object.into());
                    self.add_object(LoadedObject { name: name.into(), stored, role });
                    self.run()
                });
            }
        }
    }

    fn resolutions<'r>(&'r self, options: &'r Options) -> Resolutions<'r> {
        let objects = self.loaded.objects.iter().map(LoadedObject::object);
        let (mut winners, mut waiting) =
            (Winners::default(), objects.clone().enumerate().peekable());
        for (number, ir) in self.ir.iter().enumerate() {
            while let Some((index, object)) = waiting.next_if(|&(index, _)| index < ir.position) {
                winners.add_object(index, object);
            }
            winners.add_ir(number, &ir.symbols);
        }
        waiting.for_each(|(index, object)| winners.add_object(index, object));

        let definitions = self.ir.iter().flat_map(|ir| &ir.symbols.defined);
        let defined: FxHashSet<&str> = definitions.map(|it| it.name.as_str()).collect();
        let symbols = objects.flat_map(|object| object.symbols());
        let external =
            symbols.filter(|symbol| !symbol.flags().contains(SymbolFlags::LOCAL)).map(Symbol::name);
        let named = external.chain(named_by(options)).chain([CALL_DTORS, FLUSH, BUFFERS_OUTPUT]);
        let named = named.chain(self.loaded.needed_by_stubs.iter().map(String::as_str));
        let mut used: FxHashSet<_> = named.filter(|name| defined.contains(name)).collect();
        for &name in &self.wrapped {
            used.extend(
                [name, &[wrap::WRAP, name].concat()]
                    .into_iter()
                    .filter_map(|name| defined.get(name).copied()),
            );
        }
        let exports_visible = self.ir.iter().any(|ir| ir.exports_visible);
        Resolutions {
            winners,
            used,
            options,
            exports_visible,
            has_loader: self.loaded.needs_loader(options),
        }
    }
}

fn is_strong(symbol: &Symbol<'_>) -> bool {
    !symbol.flags().intersects(SymbolFlags::LOCAL | SymbolFlags::WEAK)
}

fn member_name(archive: &Input<'_>, member: Member<'_>) -> String {
    match member.name() {
        name if name.is_empty() => archive.name.clone(),
        name => format!("{}({name})", archive.name),
    }
}

fn read<'a>(name: &str, bytes: &'a [u8]) -> Result<Stored<'a>, LinkError> {
    let object = Object::from_bytes(bytes).map_err(|cause| LinkError::malformed(name, &cause))?;
    Ok(Stored::Read(Box::new(object)))
}
