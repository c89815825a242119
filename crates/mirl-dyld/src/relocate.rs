//! Applies relocations to fresh copies of the sections, writing stubs and the GOT on the way.
//!
//! Invariant: a relocation changes one word of its own section, and a section's stubs stay within the
//! room that was kept for them. Cost: linear; each symbol of an object is looked up once.

use rustc_hash::FxHashMap;

use crate::image::Block;
use crate::linker::{Definition, Member};
use crate::object::{Binding, Object, Part, Place, Relocation, Role};
use crate::target::{Action, Branch, Code, Encoder, Operand, Origin};
use crate::{Error, Image, Linker};

type Resolver<'a> = dyn FnMut(&str) -> Option<u64> + 'a;

/// `addresses` has that of each section.
pub(crate) fn image<'data>(
    linker: &Linker<'data>,
    addresses: &[u64],
    resolver: &mut Resolver<'_>,
) -> Result<Image<'data>, Error> {
    let scope = Scope { linker, addresses };
    let mut blocks = Vec::with_capacity(addresses.len());
    for member in &linker.members {
        let values = scope.values(member, resolver)?;
        let object = &member.object;
        let got = object.got.map_or(0, |got| addresses[member.first_section + got]);
        for (part, id) in object.parts.iter().zip(member.first_section..) {
            let address = addresses[id];
            let out = Encoder::new(object.target, part.contents.to_vec());
            let stubs = FxHashMap::default();
            let bytes =
                Patcher { object, part, values: &values, address, got, out, stubs }.run()?;
            blocks.push(Block { section: linker.sections[id], address, bytes });
        }
    }
    let symbols = linker.globals.iter().map(|(&name, &it)| (name, scope.defined(it).address));
    Ok(Image::new(linker, blocks, symbols.collect(), scope.dso_handle()))
}

/// What a symbol has come to mean.
#[derive(Clone, Copy)]
struct Value {
    address: u64,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// A function, or any symbol of the resolver's. On ARM, its address tells its mode.
    Function,
    Label,
    /// A weak symbol without a definition.
    Absent,
    /// No relocation has used it.
    Unused,
}

struct Scope<'a, 'data> {
    linker: &'a Linker<'data>,
    addresses: &'a [u64],
}

impl Scope<'_, '_> {
    /// The value of each symbol that the member's relocations use.
    fn values(
        &self,
        member: &Member<'_>,
        resolver: &mut Resolver<'_>,
    ) -> Result<Vec<Value>, Error> {
        let object = &member.object;
        let mut values = vec![Value { address: 0, kind: Kind::Unused }; object.symbols.len()];
        for part in &object.parts {
            for relocation in &part.relocations {
                let index = relocation.symbol as usize;
                if values[index].kind == Kind::Unused {
                    let missing = || Error::MissingSymbol { site: object.site(part, relocation) };
                    values[index] = self.value(member, index, resolver).ok_or_else(missing)?;
                    if values[index].address > object.target.last_address() {
                        return Err(misfit(object, part, relocation, values[index]));
                    }
                }
            }
        }
        Ok(values)
    }

    fn value(
        &self,
        member: &Member<'_>,
        index: usize,
        resolver: &mut Resolver<'_>,
    ) -> Option<Value> {
        let symbol = &member.object.symbols[index];
        if symbol.binding == Binding::Local {
            return Some(self.own(member, index));
        }
        if let Some(&definition) = self.linker.globals.get(symbol.name) {
            return Some(self.defined(definition));
        }
        let (address, kind) = match resolver(symbol.name) {
            Some(address) => (address, Kind::Function),
            None if symbol.name == "__dso_handle" => (self.dso_handle()?, Kind::Label),
            None if symbol.binding == Binding::Weak => (0, Kind::Absent),
            None => return None,
        };
        Some(Value { address, kind })
    }

    /// C++ registers the destructor of a global under this address. It only has to lie in the image.
    fn dso_handle(&self) -> Option<u64> {
        let first = self.linker.sections.iter().position(|section| section.size > 0)?;
        Some(self.addresses[first])
    }

    fn defined(&self, definition: Definition) -> Value {
        self.own(&self.linker.members[definition.member], definition.symbol)
    }

    fn own(&self, member: &Member<'_>, index: usize) -> Value {
        let symbol = &member.object.symbols[index];
        let address = match symbol.place {
            Place::Absolute(address) => address,
            Place::InPart { part, offset } => {
                let start = self.addresses[member.first_section + part];
                start.wrapping_add(offset) & member.object.target.last_address()
            }
            Place::Undefined | Place::Unloaded => unreachable!("such a symbol defines nothing"),
        };
        Value { address, kind: if symbol.is_function { Kind::Function } else { Kind::Label } }
    }
}

/// Makes the bytes of one section.
struct Patcher<'a, 'data> {
    object: &'a Object<'data>,
    part: &'a Part<'data>,
    values: &'a [Value],
    address: u64,
    got: u64,
    out: Encoder,
    /// The address of the stub for each destination.
    stubs: FxHashMap<u64, u64>,
}

impl Patcher<'_, '_> {
    fn run(mut self) -> Result<Vec<u8>, Error> {
        if let Role::Got(slots) = &self.part.role {
            for &(symbol, addend) in slots {
                self.out
                    .addresses(&[self.values[symbol as usize].address.wrapping_add_signed(addend)]);
            }
        }
        for relocation in &self.part.relocations {
            let value = self.values[relocation.symbol as usize];
            let applied = self.apply(relocation, value);
            applied.ok_or_else(|| misfit(self.object, self.part, relocation, value))?;
        }
        Ok(self.out.bytes)
    }

    /// Gives nothing if the value does not fit.
    fn apply(&mut self, relocation: &Relocation, value: Value) -> Option<()> {
        let (target, unit) = (self.object.target, relocation.rule.unit()?);
        let word = unit.load(target.endian, &self.part.contents[relocation.offset..]);
        let place = self.address + relocation.offset as u64;
        let word = match &relocation.rule.action {
            Action::Nothing => word,
            Action::Put(operand, origin, field) => {
                let operand = self.operand(*operand, relocation, value);
                (field.insert)(
                    word,
                    target.wrap(operand.wrapping_sub(self.origin(*origin, place))),
                )?
            }
            Action::Aim(branch) => self.aim(branch, word, place, value, relocation.addend)?,
        };
        unit.store(target.endian, &mut self.out.bytes[relocation.offset..], word);
        Some(())
    }

    fn operand(&self, operand: Operand, relocation: &Relocation, value: Value) -> u64 {
        let slot_size = self.object.target.machine.address.size() as u64;
        let base = match operand {
            Operand::Symbol => value.address,
            Operand::Slot | Operand::SlotOfSum => self.got + u64::from(relocation.slot) * slot_size,
            Operand::Got => self.got,
        };
        base.wrapping_add_signed(relocation.addend)
    }

    fn origin(&self, origin: Origin, place: u64) -> u64 {
        match origin {
            Origin::Zero => 0,
            Origin::Place => place,
            Origin::PlacePage => place & !0xfff,
            Origin::Got => self.got,
            Origin::GotPage => self.got & !0xfff,
        }
    }

    fn aim(
        &mut self,
        branch: &Branch,
        word: u64,
        place: u64,
        to: Value,
        addend: i64,
    ) -> Option<u64> {
        let target = self.object.target;
        let sum = to.address.wrapping_add_signed(addend.wrapping_add(branch.bias));
        let destination = match (to.kind, branch.skip) {
            (Kind::Absent, Some(skip)) => place + skip,
            (Kind::Label, _) => sum & target.last_address() | (branch.stated_mode)(word),
            _ => sum & target.last_address(),
        };
        if !(target.machine.is_code_address)(destination) {
            return None;
        }
        let aim = |destination| (branch.aim)(word, place, destination);
        aim(destination).or_else(|| aim(self.stub(destination)? + branch.stub_entry))
    }

    fn stub(&mut self, destination: u64) -> Option<u64> {
        if let Some(&stub) = self.stubs.get(&destination) {
            return Some(stub);
        }
        let start = self.out.bytes.len().max(self.part.stubs_start(self.object.target));
        self.out.bytes.resize(start, 0);
        self.out.code(Code::Stub(destination));
        let stub = self.address + start as u64;
        self.stubs.insert(destination, stub);
        (self.out.bytes.len() as u64 <= self.part.size).then_some(stub)
    }
}

fn misfit(object: &Object<'_>, part: &Part<'_>, relocation: &Relocation, value: Value) -> Error {
    let site = object.site(part, relocation);
    Error::DoesNotFit { site, relocation: relocation.rule.name, address: value.address }
}
