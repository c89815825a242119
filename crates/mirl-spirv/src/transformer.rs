//! Collects what a pass writes, section by section, and joins it into a module.
//!
//! Invariant: an addition goes to the end of its section, so what is kept stays in its order.
//! No method fails: the first fault is remembered, and ends the run.

use rustc_hash::FxHashSet;
use spirv::StorageClass;

use crate::declarations::Declarations;
use crate::instruction::{encode_string, write};
use crate::module::{BOUND, HEADER_WORDS};
use crate::section::Section;
use crate::{Cause, Error, Id, Instruction, Module, Op, grammar};

/// The highest id bound that every consumer must take.
const PORTABLE_BOUND: u32 = 0x3f_ffff;

/// The output of a [`Pass`](crate::Pass).
///
/// [`keep`](Self::keep), [`emit`](Self::emit) and [`value`](Self::value) write in the place of what is
/// being visited, in the order of the calls. The other methods add to the right section from anywhere.
/// Enumerants, such as storage classes, are the specification's numbers.
#[derive(Debug)]
pub struct Transformer<'a> {
    module: &'a Module,
    bound: u32,
    /// The section and the offset of what is being visited.
    section: Section,
    offset: usize,
    written: [Vec<u32>; Section::COUNT],
    added: [Vec<u32>; Section::COUNT],
    declarations: Declarations,
    /// The new variables of the function that is being visited.
    locals: Vec<u32>,
    /// The new variables that entry points must list.
    interface: Vec<Id>,
    fault: Option<Error>,
}

impl<'a> Transformer<'a> {
    /// The input. It does not change during the run.
    pub fn module(&self) -> &'a Module {
        self.module
    }

    /// Writes an instruction as it is.
    pub fn keep(&mut self, instruction: Instruction<'_>) {
        let to = &mut self.written[self.section as usize];
        match self.section {
            Section::Declarations => self.declarations.write(instruction.words(), to),
            _ => to.extend_from_slice(instruction.words()),
        }
    }

    /// Writes an instruction. `words` are all but its first: type and result too, if it has them.
    pub fn emit(&mut self, op: Op, words: &[u32]) {
        self.emit_parts(op, &[words]);
    }

    /// Writes an instruction with a fresh result of type `ty`, and gives that.
    pub fn value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.fresh_id();
        self.emit_parts(op, &[&[ty, id], operands]);
        id
    }

    /// An id that nothing uses yet.
    pub fn fresh_id(&mut self) -> Id {
        // A module that every consumer takes must stay one.
        let is_portable = self.module.bound() <= PORTABLE_BOUND;
        let limit = if is_portable { PORTABLE_BOUND } else { u32::MAX };
        if self.bound == limit {
            self.note(Err(Cause::TooManyIds(limit)));
            return limit;
        }
        let id = self.bound.max(1);
        self.bound = id + 1;
        id
    }

    /// A type, such as `Op::TypeInt` with `[32, 0]`. An equal one is reused, unless the input decorates it.
    pub fn ty(&mut self, op: Op, operands: &[u32]) -> Id {
        self.share(op, None, operands)
    }

    /// A struct, array or pointer type that is shared with nothing, and so may be decorated.
    pub fn distinct_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.fresh_id();
        self.declare(op, None, id, operands);
        id
    }

    /// A constant or an `OpUndef`. An equal one is reused, unless it is a specialisation constant.
    pub fn constant(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        if !matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse) {
            return self.share(op, Some(ty), operands);
        }
        let id = self.fresh_id();
        self.declare(op, Some(ty), id, operands);
        id
    }

    /// An unsigned constant of 32 bits.
    pub fn uint(&mut self, value: u32) -> Id {
        let ty = self.ty(Op::TypeInt, &[32, 0]);
        self.constant(Op::Constant, ty, &[value])
    }

    /// A new global variable that holds a `ty`. Every entry point lists it, if the version demands that.
    pub fn global_variable(&mut self, storage_class: u32, ty: Id, initializer: Option<Id>) -> Id {
        let pointer = self.ty(Op::TypePointer, &[storage_class, ty]);
        let id = self.fresh_id();
        let operands = [&[storage_class], initializer.as_slice()].concat();
        self.declare(Op::Variable, Some(pointer), id, &operands);
        let always_listed = [StorageClass::Input as u32, StorageClass::Output as u32];
        if self.module.version() >= (1, 4) || always_listed.contains(&storage_class) {
            self.interface.push(id);
        }
        id
    }

    /// A new variable that holds a `ty`, at the start of the function that is being visited.
    pub fn local_variable(&mut self, ty: Id, initializer: Option<Id>) -> Id {
        let class = StorageClass::Function as u32;
        let words = [self.ty(Op::TypePointer, &[class, ty]), self.fresh_id(), class];
        let outcome = write(&mut self.locals, Op::Variable, &[&words, initializer.as_slice()]);
        self.note(outcome);
        words[1]
    }

    /// Decorates an id.
    pub fn decorate(&mut self, target: Id, decoration: u32, parameters: &[u32]) {
        self.add(Section::Annotations, Op::Decorate, &[&[target, decoration], parameters]);
    }

    /// Decorates a member of a struct type.
    pub fn decorate_member(&mut self, ty: Id, member: u32, decoration: u32, parameters: &[u32]) {
        self.add(
            Section::Annotations,
            Op::MemberDecorate,
            &[&[ty, member, decoration], parameters],
        );
    }

    /// Names an id, for debuggers and reflection.
    pub fn name(&mut self, target: Id, name: &str) {
        self.add(Section::Names, Op::Name, &[&[target], &encode_string(name)]);
    }

    /// Declares a capability, unless the output does already.
    pub fn capability(&mut self, capability: u32) {
        self.require(Section::Capabilities, Op::Capability, &[capability]);
    }

    /// Declares an extension, unless the output does already.
    pub fn extension(&mut self, name: &str) {
        self.require(Section::Extensions, Op::Extension, &encode_string(name));
    }

    /// The id of an extended instruction set, such as `GLSL.std.450`. It is imported if need be.
    pub fn import(&mut self, name: &str) -> Id {
        let name = encode_string(name);
        let added = Instruction::all(&self.added[Section::Imports as usize], 0);
        let imports = self.module.section(Section::Imports).chain(added);
        let found = imports.filter(|at| at.operands() == name).find_map(Instruction::result);
        found.unwrap_or_else(|| {
            let id = self.fresh_id();
            self.add(Section::Imports, Op::ExtInstImport, &[&[id], &name]);
            id
        })
    }

    fn emit_parts(&mut self, op: Op, parts: &[&[u32]]) {
        let to = &mut self.written[self.section as usize];
        let start = to.len();
        let mut outcome = write(to, op, parts);
        if self.section == Section::Declarations && outcome.is_ok() {
            outcome = self.declarations.note_emitted(self.module, Instruction::at(to, start));
        }
        self.note(outcome);
    }

    fn add(&mut self, section: Section, op: Op, parts: &[&[u32]]) {
        let outcome = write(&mut self.added[section as usize], op, parts);
        self.note(outcome);
    }

    fn require(&mut self, section: Section, op: Op, operands: &[u32]) {
        if !Instruction::all(&self.added[section as usize], 0).any(|at| at.operands() == operands) {
            self.add(section, op, &[operands]);
        }
    }

    fn share(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let key = (op, ty, operands.to_vec());
        let found = self.declarations.shared(self.module).get(&key).copied();
        let id = found.unwrap_or_else(|| self.fresh_id());
        self.declarations.shared(self.module).insert(key, id);
        // One of the input's is declared again, in case the pass drops it or has not reached it.
        if self.declarations.requested.insert(id) || self.section == Section::Declarations {
            self.declare(op, ty, id, operands);
        }
        id
    }

    fn declare(&mut self, op: Op, ty: Option<Id>, id: Id, operands: &[u32]) {
        let section = Section::Declarations as usize;
        let start = self.added[section].len();
        self.add(Section::Declarations, op, &[ty.as_slice(), &[id], operands]);
        if self.section == Section::Declarations {
            self.declarations.write(&self.added[section][start..], &mut self.written[section]);
        }
    }

    fn note(&mut self, outcome: Result<(), Cause>) {
        if let Err(kind) = outcome {
            self.fault.get_or_insert(Error::new(self.offset, kind));
        }
    }
}

/// The steps of a run.
impl<'a> Transformer<'a> {
    pub(crate) fn new(module: &'a Module) -> Self {
        Self {
            module,
            bound: module.bound(),
            section: Section::Functions,
            offset: 0,
            written: Default::default(),
            added: Default::default(),
            declarations: Declarations::default(),
            locals: Vec::new(),
            interface: Vec::new(),
            fault: None,
        }
    }

    /// Lets `visit` write in the place of an instruction, or of the function that it opens.
    pub(crate) fn write_for(
        &mut self,
        section: Section,
        at: Instruction<'_>,
        visit: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        (self.section, self.offset) = (section, at.offset());
        let start = self.written[section as usize].len();
        visit(self)?;
        if !self.locals.is_empty() {
            let words = &mut self.written[section as usize];
            let label = Instruction::all(words, start).find(|at| at.op() == Op::Label);
            let end =
                label.ok_or_else(|| at.refuse("a local variable needs a function body"))?.end();
            words.splice(end..end, self.locals.drain(..));
        }
        self.fault.take().map_or(Ok(()), Err)
    }

    pub(crate) fn finish(mut self) -> Result<Vec<u32>, Error> {
        let mut words =
            Vec::with_capacity(self.written.iter().chain(&self.added).map(Vec::len).sum());
        words.extend_from_slice(&self.module.words()[..HEADER_WORDS]);
        words[BOUND] = self.bound;
        for section in Section::ALL {
            let (written, added) = (&self.written[section as usize], &self.added[section as usize]);
            if section == Section::EntryPoints {
                self.write_entry_points(&mut words)?;
            } else {
                words.extend_from_slice(written);
            }
            match section {
                Section::Capabilities | Section::Extensions => {
                    let present: FxHashSet<_> =
                        Instruction::all(written, 0).map(Instruction::words).collect();
                    let wanted = Instruction::all(added, 0).map(Instruction::words);
                    words.extend(wanted.filter(|it| !present.contains(it)).flatten());
                }
                Section::Declarations => self.declarations.write(added, &mut words),
                _ => words.extend_from_slice(added),
            }
        }
        Ok(words)
    }

    fn write_entry_points(&self, to: &mut Vec<u32>) -> Result<(), Error> {
        for at in Instruction::all(&self.written[Section::EntryPoints as usize], 0) {
            if at.op() != Op::EntryPoint {
                to.extend_from_slice(at.words());
                continue;
            }
            // The pass may have listed some itself, after the model, the function and the name.
            let name_and_list = &at.operands()[2..];
            let list = &name_and_list[grammar::string_words(name_and_list).unwrap_or(0)..];
            let listed: FxHashSet<_> = list.iter().collect();
            let new: Vec<_> =
                self.interface.iter().filter(|id| !listed.contains(id)).copied().collect();
            let offset = to.len();
            write(to, at.op(), &[at.operands(), &new])
                .map_err(|cause| Error::new(offset, cause))?;
        }
        Ok(())
    }
}
