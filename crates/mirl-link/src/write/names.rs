//! Writes the `name` section.
//!
//! Invariant: a name that an object gives comes before that of a symbol, and the first object's before a later one's.

use std::borrow::Cow;

use mirl_object::internal::{NameKind, NameList};
use mirl_object::{NAME_SECTION, Named, SymbolFlags};
use rustc_hash::FxHashSet;

use super::Writer;
use crate::live::Live;
use crate::program::{
    FunctionDef, FunctionSource, Generated, OWN_MEMORY, OWN_TABLE, ObjectFile, Program, Target,
};

impl<'l> Writer<'l> {
    pub(super) fn names(&mut self, live: &Live) {
        if !self.options.keeps_section(NAME_SECTION) {
            return;
        }
        let (program, indices, mut list) =
            (self.program, &self.layout.indices, NameList::default());
        self.options.module_name.iter().for_each(|name| list.add(NameKind::Module, 0, name));
        program.objects.values().for_each(|file| self.add_given_names(&mut list, file, live));

        let nameless = nameless(program);
        let mut add_space = |kind, space: &mut dyn Iterator<Item = Target>| {
            for (index, target) in (0..).zip(space) {
                let name = shown_name(program, target);
                if !name.is_empty() && !nameless.contains(&target) {
                    list.add(kind, index, name);
                }
            }
        };
        add_space(
            NameKind::Function,
            &mut indices.functions.order.iter().copied().map(Target::Function),
        );
        add_space(NameKind::Table, &mut indices.tables.order.iter().copied().map(Target::Table));
        add_space(
            NameKind::Memory,
            &mut indices.memories.order.iter().copied().map(Target::Memory),
        );
        add_space(NameKind::Global, &mut indices.globals.order.iter().copied().map(Target::Global));
        add_space(NameKind::Tag, &mut indices.tags.order.iter().copied().map(Target::Tag));
        for (index, run) in (0..).zip(&self.layout.image.runs) {
            if let Some(id) = run.named_section {
                list.add(NameKind::DataSegment, index, program.named_sections[id]);
            }
        }
        let bytes = list.into_bytes();
        if !bytes.is_empty() {
            self.add_custom(NAME_SECTION, &bytes);
        }
    }

    /// Adds the names that an object gives to what is kept of it.
    fn add_given_names(&self, list: &mut NameList<'l>, file: &ObjectFile<'l>, live: &Live) {
        let indices = &self.layout.indices;
        let of_symbol = |symbol: u32| {
            let target =
                own_target(self.program, file, symbol as usize).filter(|&it| live.contains(it))?;
            Some((name_kind(target)?, indices.of(target)?))
        };
        let of_type = |ty: u32| {
            let id = file.types[ty as usize];
            indices.types.contains(id).then(|| indices.types.index(id))
        };
        for (named, name) in file.object.names() {
            let place = match named {
                Named::Module => Some((NameKind::Module, 0, 0)),
                Named::Symbol(symbol) => of_symbol(symbol).map(|(kind, index)| (kind, index, 0)),
                Named::Local { symbol, local } => {
                    of_symbol(symbol).map(|(_, index)| (NameKind::Local, index, local))
                }
                Named::Type(ty) => of_type(ty).map(|index| (NameKind::Type, index, 0)),
                Named::Field { ty, field } => {
                    of_type(ty).map(|index| (NameKind::Field, index, field))
                }
                Named::ElementSegment(index) => {
                    let id = file.element_segment(index);
                    live.element_segments
                        .contains(id)
                        .then(|| (NameKind::ElementSegment, indices.element_segment(id), 0))
                }
                Named::DataSegment(index) => {
                    let id = file.data_segment(index);
                    live.data_segments
                        .contains(id)
                        .then(|| (NameKind::DataSegment, indices.data_segment(id), 0))
                }
            };
            if let Some((kind, index, member)) = place {
                list.add_member(kind, index, member, name);
            }
        }
    }
}

/// What the symbol at `index` defines or imports. None if another object's definition stands for it.
fn own_target(program: &Program<'_>, file: &ObjectFile<'_>, index: usize) -> Option<Target> {
    let binding = file.symbols[index];
    let is_linkers =
        matches!(binding.target, Target::Table(OWN_TABLE) | Target::Memory(OWN_MEMORY));
    (binding.prevails || is_linkers || program.import(binding.target).is_some())
        .then_some(binding.target)
}

/// The items that go by the name of a symbol which is not to be shown.
fn nameless(program: &Program<'_>) -> FxHashSet<Target> {
    let mut targets = FxHashSet::default();
    for file in program.objects.values() {
        for (index, symbol) in file.object.symbols().iter().enumerate() {
            if symbol.flags().contains(SymbolFlags::NAMELESS) {
                targets.extend(
                    own_target(program, file, index)
                        .filter(|&it| symbol_name(program, it) == symbol.name()),
                );
            }
        }
    }
    targets
}

/// The name of the first symbol of a definition or an import.
fn symbol_name<'l>(program: &Program<'l>, target: Target) -> &'l str {
    match target {
        Target::Function(id) => program.functions[id].name,
        Target::Global(id) => program.globals[id].name,
        Target::Tag(id) => program.tags[id].name,
        Target::Table(id) => program.tables[id].name,
        Target::Memory(id) => program.memories[id].name,
        Target::Data(_) | Target::Null | Target::Missing => "",
    }
}

/// What the section calls an item that no object has named. It is empty for the linker's own table and memory.
fn shown_name<'l>(program: &Program<'l>, target: Target) -> Cow<'l, str> {
    match target {
        Target::Function(id) => function_name(program, &program.functions[id]),
        Target::Table(OWN_TABLE) | Target::Memory(OWN_MEMORY) => "".into(),
        Target::Table(_) | Target::Memory(_) | Target::Global(_) => {
            program.demangle(symbol_name(program, target))
        }
        Target::Tag(_) | Target::Data(_) | Target::Null | Target::Missing => {
            symbol_name(program, target).into()
        }
    }
}

fn name_kind(target: Target) -> Option<NameKind> {
    match target {
        Target::Function(_) => Some(NameKind::Function),
        Target::Global(_) => Some(NameKind::Global),
        Target::Tag(_) => Some(NameKind::Tag),
        Target::Table(_) => Some(NameKind::Table),
        Target::Memory(_) => Some(NameKind::Memory),
        Target::Data(_) | Target::Null | Target::Missing => None,
    }
}

/// The name of a stub tells in a stack trace why it trapped.
fn function_name<'l>(program: &Program<'_>, function: &FunctionDef<'l>) -> Cow<'l, str> {
    let name = program.demangle(function.name);
    match function.source {
        FunctionSource::Generated(Generated::NullStub) => format!("undefined_weak:{name}").into(),
        FunctionSource::Generated(Generated::MismatchStub(_)) => {
            format!("signature_mismatch:{name}").into()
        }
        FunctionSource::Generated(Generated::Wrapper { .. }) => {
            format!("{name}.command_export").into()
        }
        FunctionSource::Object(..) | FunctionSource::Import(_) | FunctionSource::Generated(_) => {
            name
        }
    }
}
