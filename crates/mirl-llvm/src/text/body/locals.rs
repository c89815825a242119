//! What each `%name` of a function stands for. Numbered names index a vector, and only spelled ones are hashed.

use mirl_ir::{Block, Value};
use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::name::Name;
use crate::text::Cursor;
use crate::translate::{Held, Label, Local, Names, Translator};

/// The ids of mentions from this one on are positions in a list. Those below are the names themselves.
const FIRST_LISTED: u32 = 1 << 31;

#[derive(Clone, Copy, Debug)]
enum Entry {
    Value(Local),
    Label(Block),
}

const UNSEEN: Entry = Entry::Value(Local::Unseen);

#[derive(Debug, Default)]
pub(super) struct Locals<'a> {
    body: Cursor<'a>,
    numbered: Vec<Entry>,
    /// Numbers may leave gaps. From this one on they are hashed, so that a large one costs no memory.
    dense_limit: usize,
    hashed: FxHashMap<Name<'a>, Entry>,
    /// The name of the next value or block that states none.
    next_number: u64,
    listed: Vec<Name<'a>>,
}

impl<'a> Locals<'a> {
    /// Starts the text of a `body`.
    pub(super) fn reset(&mut self, body: Cursor<'a>) {
        (self.body, self.dense_limit, self.next_number) = (body, body.rest().len(), 0);
        self.numbered.clear();
        self.listed.clear();
        self.hashed.clear();
        // Clearing costs the capacity, which one large function must not leave to many small ones.
        self.hashed.shrink_to(self.dense_limit.max(4096));
    }

    #[inline(always)]
    fn entry(&mut self, name: Name<'a>) -> &mut Entry {
        match name {
            Name::Number(number) if number < self.numbered.len() as u64 => {
                &mut self.numbered[number as usize]
            }
            _ => self.new_or_hashed_entry(name),
        }
    }

    #[inline(never)]
    fn new_or_hashed_entry(&mut self, name: Name<'a>) -> &mut Entry {
        match name {
            Name::Number(number) if number < self.dense_limit as u64 => {
                let length = (number as usize + 64).min(self.dense_limit);
                self.numbered.resize(length, UNSEEN);
                &mut self.numbered[number as usize]
            }
            _ => self.hashed.entry(name).or_insert(UNSEEN),
        }
    }

    /// What is known of the value that is called `name` at `at`.
    #[inline(always)]
    pub(super) fn value(&mut self, name: Name<'a>, at: usize) -> Result<&mut Local> {
        match self.entry(name) {
            Entry::Value(local) => Ok(local),
            Entry::Label(_) => Err(Error::invalid(at, "a label is used as a value")),
        }
    }

    /// An id for `name`, by which the translator can ask for it at the end of the body.
    #[inline(always)]
    pub(super) fn mention(&mut self, name: Name<'a>) -> u32 {
        match name {
            Name::Number(number) if number < FIRST_LISTED.into() => number as u32,
            _ => {
                self.listed.push(name);
                FIRST_LISTED.saturating_add(self.listed.len() as u32 - 1)
            }
        }
    }

    #[inline]
    fn mentioned(&self, id: u32) -> (Name<'a>, Entry) {
        if let Some(&entry) = self.numbered.get(id as usize).filter(|_| id < FIRST_LISTED) {
            return (Name::Number(id.into()), entry);
        }
        let name = id
            .checked_sub(FIRST_LISTED)
            .map_or(Name::Number(id.into()), |place| self.listed[place as usize]);
        (name, self.hashed.get(&name).copied().unwrap_or(UNSEEN))
    }

    #[inline]
    fn name_or_next(&mut self, name: Option<Name<'a>>) -> Name<'a> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            self.next_number = number.saturating_add(1);
        }
        name
    }

    #[inline(always)]
    pub(super) fn define(
        &mut self,
        name: Option<Name<'a>>,
        held: Held,
        out: &mut Translator<'_>,
    ) -> Result<()> {
        let (name, code) = (self.name_or_next(name), &mut out.code);
        match std::mem::replace(self.entry(name), Entry::Value(held.into())) {
            Entry::Value(Local::Unseen) => Ok(()),
            Entry::Value(Local::Awaited(placeholders)) => {
                out.values.fulfil(placeholders, held, &mut code.body, code.at)
            }
            _ => Err(Error::redefined(code.at, '%', name)),
        }
    }

    pub(super) fn define_label(
        &mut self,
        name: Option<Name<'a>>,
        block: Block,
        at: usize,
    ) -> Result<()> {
        let name = self.name_or_next(name);
        match std::mem::replace(self.entry(name), Entry::Label(block)) {
            Entry::Value(Local::Unseen) => Ok(()),
            Entry::Value(Local::Awaited(_)) => {
                Err(Error::invalid(at, "a label is used as a value"))
            }
            _ => Err(Error::redefined(at, '%', name)),
        }
    }
}

/// The short way, for names that are small numbers.
impl Locals<'_> {
    /// The scalar or vector that is defined under `number`.
    #[inline(always)]
    pub(super) fn numbered_value(&self, number: u32) -> Option<Value> {
        let &Entry::Value(Local::One(value)) = self.numbered.get(number as usize)? else {
            return None;
        };
        Some(value)
    }

    /// Whether there is room for `number`, and nothing has used or defined it.
    #[inline(always)]
    pub(super) fn is_new(&self, number: u32) -> bool {
        matches!(self.numbered.get(number as usize), Some(Entry::Value(Local::Unseen)))
    }

    #[inline(always)]
    pub(super) fn define_new(&mut self, number: u32, value: Value) {
        self.numbered[number as usize] = Entry::Value(Local::One(value));
        self.next_number = u64::from(number) + 1;
    }
}

impl Names for Locals<'_> {
    #[inline]
    fn block(&self, label: Label) -> Result<Block> {
        match self.mentioned(label.id) {
            (_, Entry::Label(block)) => Ok(block),
            (name, Entry::Value(Local::Unseen)) => Err(Error::undefined(label.at, '%', name)),
            (_, Entry::Value(_)) => Err(Error::invalid(label.at, "a value is used as a label")),
        }
    }

    fn local(&self, id: u32) -> Local {
        match self.mentioned(id).1 {
            Entry::Value(local) => local,
            Entry::Label(_) => Local::Unseen,
        }
    }

    fn undefined(&self, at: usize) -> Error {
        let name = self.body.moved_to(at).name(b'%');
        name.map_or_else(|error| error, |name| Error::undefined(at, '%', name))
    }
}
