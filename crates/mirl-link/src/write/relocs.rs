//! Writes a table of symbols and the relocations into a final module, for tools that rewrite it.
//!
//! Invariant: every site has its final value already. A relocation whose target is gone is left out, and the
//! linker's own functions have none, as with `wasm-ld`. Cost: a hash lookup for each kept symbol and relocation.

use mirl_object::{Reloc, RelocValue, Symbol, SymbolFlags, SymbolKind};
use rustc_hash::FxHashMap;
use wasm_encoder::Encode;

use super::Writer;
use super::lists::{List, flags};
use crate::custom::Joined;
use crate::layout::Layout;
use crate::live::Live;
use crate::program::{Address, FunctionSource, ObjectFile, Target};

const VERSION: u8 = 2;
const SEGMENT_INFO: u8 = 5;
const SYMBOL_TABLE: u8 = 8;
const TLS_SEGMENT: u32 = 2;

/// The kinds of symbols.
const FUNCTION: u8 = 0;
const DATA: u8 = 1;
const GLOBAL: u8 = 2;
const SECTION: u8 = 3;
const TAG: u8 = 4;
const TABLE: u8 = 5;

/// Where sections stand among all those of the module.
#[derive(Clone, Default)]
pub(super) struct Positions {
    /// How many sections have been written.
    pub(super) count: u32,
    pub(super) code: u32,
    pub(super) data: u32,
    /// By joined custom section. None if it is left out.
    pub(super) custom: Vec<Option<u32>>,
}

/// What a symbol of the module stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject<'l> {
    /// Data may have several names at one address, such as an array and the end of the one before it.
    Data(Target, &'l str),
    Item(Target),
    Section(u32),
}

impl<'l> Writer<'l> {
    pub(super) fn relocs(&mut self, live: &Live, joined: &Joined<'_>) {
        let mut table =
            Table { writer: self, live, symbols: List::default(), indices: FxHashMap::default() };
        table.add_definitions();
        let mut sections = vec![
            ("CODE", self.positions.code, table.of_code()),
            ("DATA", self.positions.data, table.of_data()),
        ];
        for ((&(name, _), position), relocs) in
            joined.sections.list.iter().zip(&self.positions.custom).zip(table.of_custom(joined))
        {
            sections.extend(position.map(|position| (name, position, relocs)));
        }
        let mut linking = vec![VERSION];
        table.symbols.write(&mut linking, SYMBOL_TABLE);
        self.segment_info().write(&mut linking, SEGMENT_INFO);
        self.add_custom("linking", &linking);
        for (name, position, relocs) in sections.into_iter().filter(|(.., relocs)| relocs.count > 0)
        {
            let mut bytes = Vec::new();
            position.encode(&mut bytes);
            relocs.append_to(&mut bytes);
            self.add_custom(&format!("reloc.{name}"), &bytes);
        }
    }

    fn segment_info(&self) -> List {
        let (image, greatest) = (&self.layout.image, self.layout.memory.alignment.ilog2());
        List::of(image.runs.iter().enumerate(), |(index, run), out| {
            let is_thread_local = index < image.thread_local_runs;
            let unnamed = if is_thread_local { ".tdata" } else { ".data" };
            run.named_section.map_or(unnamed, |id| self.program.named_sections[id]).encode(out);
            run.address.trailing_zeros().min(greatest).encode(out);
            (if is_thread_local { TLS_SEGMENT } else { 0 }).encode(out);
        })
    }

    /// The run that holds `address` or ends there, and the offset in it.
    fn run_at(&self, address: u64) -> Option<(usize, u64)> {
        let runs = &self.layout.image.runs;
        let index = runs.partition_point(|run| run.address <= address).checked_sub(1)?;
        let offset = address - runs[index].address;
        (offset <= runs[index].bytes.len() as u64).then_some((index, offset))
    }

    /// For each run, where its bytes start in the contents of the data section.
    fn run_starts(&self) -> Vec<u64> {
        let (runs, mut headers, mut data) = (&self.layout.image.runs, Vec::new(), 0);
        runs.len().encode(&mut headers);
        let starts = runs.iter().map(|run| {
            self.run_mode(run.address).encode(&mut headers);
            run.bytes.len().encode(&mut headers);
            let start = headers.len() + data;
            data += run.bytes.len();
            start as u64
        });
        starts.collect()
    }
}

/// The table of symbols, which grows as relocations ask for more.
struct Table<'w, 'l> {
    writer: &'w Writer<'l>,
    live: &'w Live,
    symbols: List,
    indices: FxHashMap<Subject<'l>, u32>,
}

impl<'l> Table<'_, 'l> {
    /// Enters what is kept of the prevailing definitions first, so that each has the name and flags of its own symbol.
    fn add_definitions(&mut self) {
        for file in self.writer.program.objects.values() {
            for (symbol, binding) in file.object.symbols().iter().zip(&file.symbols) {
                if binding.prevails && self.live.contains(binding.target) {
                    self.index(subject(binding.target, symbol), Some(symbol));
                }
            }
        }
    }

    fn of_code(&mut self) -> List {
        let Writer { program, layout, .. } = *self.writer;
        let mut list = List::default();
        for &id in &layout.indices.functions.order {
            if let (FunctionSource::Object(file, function), Some(body)) =
                (program.functions[id].source, layout.code.bodies[id])
            {
                for reloc in function.relocs() {
                    self.add(&mut list, &program.objects[file], reloc, body.start.into());
                }
            }
        }
        list
    }

    fn of_data(&mut self) -> List {
        let Writer { program, layout, .. } = *self.writer;
        let (starts, mut list) = (self.writer.run_starts(), List::default());
        for &id in layout.memory.thread_local.iter().chain(&layout.memory.ordinary) {
            let definition = &program.segments[id];
            if let Some((run, offset)) =
                self.writer.run_at(layout.memory.value(Address::InSegment(id, 0)))
            {
                for reloc in definition.segment.relocs() {
                    self.add(
                        &mut list,
                        &program.objects[definition.file],
                        reloc,
                        starts[run] + offset,
                    );
                }
            }
        }
        list
    }

    /// By joined section. Those that were added to a placement have no relocations left.
    fn of_custom(&mut self, joined: &Joined<'_>) -> Vec<List> {
        let Writer { program, layout, ref positions, .. } = *self.writer;
        let mut lists = Vec::from_iter(joined.sections.list.iter().map(|_| List::default()));
        for (id, places) in &joined.places {
            let file = &program.objects[*id];
            for (part, place) in file.sections.iter().zip(places) {
                let (Some(part), Some(place)) = (part, place) else { continue };
                let (list, start) = (&mut lists[place.section], place.start as u64);
                for reloc in part.relocs() {
                    let own_kind = || file.object.symbols()[reloc.index() as usize].kind();
                    if reloc.kind().value() == RelocValue::SectionOffset {
                        if let SymbolKind::Section(index) = own_kind()
                            && let Some(other) = &places[index as usize]
                            && let Some(position) = positions.custom[other.section]
                        {
                            let index = self.index(Subject::Section(position), None);
                            push(list, reloc, start, index, other.start as i64);
                        }
                    } else if reloc.kind().value() == RelocValue::FunctionOffset {
                        if let SymbolKind::Function(index) = own_kind()
                            && let Some(own) = file.functions[index as usize]
                            && layout.code.bodies[own].is_some()
                        {
                            let index = self.index(Subject::Item(Target::Function(own)), None);
                            push(list, reloc, start, index, 0);
                        }
                    } else if self.live.has_value(file, reloc) {
                        self.add(list, file, reloc, start);
                    }
                }
            }
        }
        lists
    }

    /// Adds a relocation whose owner lies at `start` of its section.
    fn add(&mut self, list: &mut List, file: &ObjectFile<'l>, reloc: &Reloc, start: u64) {
        let value = reloc.kind().value();
        if value == RelocValue::TypeIndex {
            let index = self.writer.layout.indices.types.index(file.types[reloc.index() as usize]);
            return push(list, reloc, start, index, 0);
        }
        let (binding, symbol) =
            (file.binding(reloc), &file.object.symbols()[reloc.index() as usize]);
        let target = match (value, binding.callee(), binding.got.expand()) {
            (RelocValue::FunctionIndex, Some(callee), _) => Target::Function(callee),
            (RelocValue::GlobalIndex, _, Some(got)) => Target::Global(got),
            _ => binding.target,
        };
        // A function that has no index, because it is null or only its address is imported, can have no symbol.
        if self.live.contains(target) || target == Target::Null && symbol.kind().is_data() {
            let index = self.index(subject(target, symbol), None);
            push(list, reloc, start, index, 0);
        }
    }

    /// The index of the symbol for `subject`, which is made from its `definition` if it is new.
    fn index(&mut self, subject: Subject<'l>, definition: Option<&Symbol<'_>>) -> u32 {
        let next = self.symbols.count;
        let index = *self.indices.entry(subject).or_insert(next);
        if index == next {
            self.encode(subject, definition);
        }
        index
    }

    fn encode(&mut self, subject: Subject<'l>, definition: Option<&Symbol<'_>>) {
        let Writer { program, layout: Layout { indices, .. }, .. } = *self.writer;
        let binding = definition.map_or(flags::LOCAL, |symbol| binding_flags(symbol.flags()));
        let (kind, index, name, is_import) = match subject {
            Subject::Data(target, name) => return self.encode_data(target, name, definition),
            Subject::Section(position) => {
                let out = self.symbols.push();
                out.extend([SECTION, flags::LOCAL as u8]);
                return position.encode(out);
            }
            Subject::Item(Target::Function(id)) => {
                let function = &program.functions[id];
                (FUNCTION, indices.functions.index(id), function.name, function.import().is_some())
            }
            Subject::Item(Target::Global(id)) => {
                let global = &program.globals[id];
                (GLOBAL, indices.globals.index(id), global.name, global.import().is_some())
            }
            Subject::Item(Target::Tag(id)) => {
                let tag = &program.tags[id];
                (TAG, indices.tags.index(id), tag.name, tag.import.is_some())
            }
            Subject::Item(Target::Table(id)) => {
                let table = &program.tables[id];
                (TABLE, indices.tables.index(id), table.name, table.import.is_some())
            }
            Subject::Item(Target::Memory(_)) => {
                unreachable!("the tool conventions have no symbol for a memory")
            }
            Subject::Item(Target::Data(_) | Target::Null | Target::Missing) => {
                unreachable!("data has a name")
            }
        };
        let out = self.symbols.push();
        out.push(kind);
        (if is_import { flags::UNDEFINED | flags::EXPLICIT_NAME } else { binding }).encode(out);
        index.encode(out);
        definition.map_or(name, Symbol::name).encode(out);
    }

    fn encode_data(&mut self, target: Target, name: &str, definition: Option<&Symbol<'_>>) {
        let (writer, out) = (self.writer, self.symbols.push());
        out.push(DATA);
        let Target::Data(address) = target else {
            (flags::UNDEFINED | flags::WEAK).encode(out);
            return name.encode(out);
        };
        let value = writer.layout.memory.value(address);
        let place = writer.run_at(value).filter(|_| matches!(address, Address::InSegment(..)));
        let mut bits = definition.map_or(flags::LOCAL, |symbol| binding_flags(symbol.flags()));
        bits |= if place.is_none() { flags::ABSOLUTE } else { 0 };
        bits |= if writer.program.is_thread_local(address) { flags::TLS } else { 0 };
        bits.encode(out);
        name.encode(out);
        let (run, offset) = place.unwrap_or((0, value));
        let size = if let Some(SymbolKind::Data { size, .. }) = definition.map(Symbol::kind) {
            size
        } else {
            0
        };
        [run as u64, offset, size].iter().for_each(|number| number.encode(out));
    }
}

fn subject<'l>(target: Target, symbol: &'l Symbol<'l>) -> Subject<'l> {
    if matches!(target, Target::Data(_) | Target::Null) {
        Subject::Data(target, symbol.name())
    } else {
        Subject::Item(target)
    }
}

fn binding_flags(symbol: SymbolFlags) -> u32 {
    let rows = [
        (SymbolFlags::WEAK, flags::WEAK),
        (SymbolFlags::LOCAL, flags::LOCAL),
        (SymbolFlags::HIDDEN, flags::HIDDEN),
    ];
    rows.into_iter().filter(|&(flag, _)| symbol.contains(flag)).map(|(_, bit)| bit).sum()
}

/// Encodes a relocation whose owner lies at `start` of its section, and whose addend has grown by `shift`.
fn push(list: &mut List, reloc: &Reloc, start: u64, index: u32, shift: i64) {
    let out = list.push();
    out.push(reloc.kind() as u8);
    (start + u64::from(reloc.offset())).encode(out);
    index.encode(out);
    if reloc.kind().value().has_addend() {
        reloc.addend().wrapping_add(shift).encode(out);
    }
}
