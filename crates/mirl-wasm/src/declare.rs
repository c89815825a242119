//! Declares a symbol for each function, table, memory, global, tag and segment, in the order of the module.
//!
//! A definition is local, and is called what the name section calls it, or else as its export. An import is called
//! `module.name`, so it is never taken for something that a linker or a C library defines. Where that is not the name
//! section's name, the declaration says so.

use mirl_ir::internal::Origin;
use mirl_ir::{
    ConstExpr, ConstOp, Declaration, Features, Function, Global, HeapType, Import, Item, Limits,
    Linkage, Memory, Module, Segment, Symbol, Table, Tag, Type,
};
use rustc_hash::FxHashMap;
use wasmparser::{
    DataKind, ElementItems, ElementKind, ExternalKind, FromReader, GlobalType, MemoryType, Payload,
    SectionLimited, TableInit, TableType, TagType, TypeRef,
};

use crate::error::{OrInvalid, Result};
use crate::names::Names;
use crate::sections::Sections;
use crate::types::TypeMap;

/// The symbol of each index.
#[derive(Default)]
pub(crate) struct Symbols {
    pub(crate) functions: Vec<Symbol>,
    tables: Vec<Symbol>,
    memories: Vec<Symbol>,
    globals: Vec<Symbol>,
    tags: Vec<Symbol>,
    elements: Vec<Symbol>,
    data: Vec<Symbol>,
}

macro_rules! lookups {
    ($($method:ident $space:ident,)*) => {
        impl Symbols {$(
            pub(crate) fn $method(&self, index: u32) -> Symbol {
                self.$space[index as usize]
            }
        )*}
    };
}

lookups! {
    function functions,
    table tables,
    memory memories,
    global globals,
    tag tags,
    element elements,
    data data,
}

/// An index space.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Space {
    Function,
    Table,
    Memory,
    Global,
    Tag,
    Element,
    Data,
}

impl Space {
    fn of_export(kind: ExternalKind) -> Self {
        match kind {
            ExternalKind::Func | ExternalKind::FuncExact => Self::Function,
            ExternalKind::Table => Self::Table,
            ExternalKind::Memory => Self::Memory,
            ExternalKind::Global => Self::Global,
            ExternalKind::Tag => Self::Tag,
        }
    }

    fn symbols(self, symbols: &mut Symbols) -> &mut Vec<Symbol> {
        match self {
            Self::Function => &mut symbols.functions,
            Self::Table => &mut symbols.tables,
            Self::Memory => &mut symbols.memories,
            Self::Global => &mut symbols.globals,
            Self::Tag => &mut symbols.tags,
            Self::Element => &mut symbols.elements,
            Self::Data => &mut symbols.data,
        }
    }

    /// What the name section calls `index`, and the stem of a name for what it does not.
    fn name<'a>(self, names: &Names<'a>, index: u32) -> (Option<&'a str>, &'static str) {
        let (named, stem) = match self {
            Self::Function => (&names.functions, "func"),
            Self::Table => (&names.tables, "table"),
            Self::Memory => (&names.memories, "memory"),
            Self::Global => (&names.globals, "global"),
            Self::Tag => (&names.tags, "tag"),
            Self::Element => (&names.elements, "elem"),
            Self::Data => (&names.data, "data"),
        };
        (named.get(index).copied(), stem)
    }
}

pub(crate) struct Declarer<'d, 'a> {
    pub(crate) module: &'d mut Module,
    pub(crate) types: &'d TypeMap,
    pub(crate) symbols: Symbols,
    /// How many fields the constants so far have left to their defaults.
    pub(crate) default_fields: u64,
    names: &'d Names<'a>,
    /// The first name under which each index is exported.
    exported: FxHashMap<(Space, u32), &'a str>,
}

pub(crate) fn declare<'a>(
    module: &mut Module,
    sections: &Sections<'a>,
    types: &TypeMap,
    names: &Names<'a>,
) -> Result<Symbols> {
    let mut exported = FxHashMap::default();
    for payload in &sections.declarations {
        let Payload::ExportSection(section) = payload else { continue };
        for export in section.clone() {
            let export = export.or_invalid()?;
            exported.entry((Space::of_export(export.kind), export.index)).or_insert(export.name);
        }
    }
    names.module.into_iter().for_each(|name| module.set_display_name(name));
    let symbols = Symbols::default();
    let mut declarer = Declarer { module, types, symbols, default_fields: 0, names, exported };
    sections.declarations.iter().try_for_each(|payload| declarer.section(payload))?;
    declarer.free_identities();
    Ok(declarer.symbols)
}

impl<'a> Declarer<'_, 'a> {
    fn section(&mut self, payload: &Payload<'a>) -> Result<()> {
        match payload {
            Payload::ImportSection(section) => {
                for import in section.clone().into_imports_with_offsets() {
                    let (offset, import) = import.or_invalid()?;
                    self.import(offset, &import);
                }
            }
            Payload::FunctionSection(section) => {
                self.define(Space::Function, section, |this, ty| Ok(this.function(ty)))?;
            }
            Payload::TableSection(section) => {
                self.define(Space::Table, section, Self::own_table)?
            }
            Payload::MemorySection(section) => {
                self.define(Space::Memory, section, |_, ty| Ok(memory(ty)))?;
            }
            Payload::TagSection(section) => {
                self.define(Space::Tag, section, |this, ty| Ok(this.tag(ty)))?;
            }
            Payload::GlobalSection(section) => {
                self.define(Space::Global, section, Self::own_global)?;
            }
            Payload::ElementSection(section) => {
                self.define(Space::Element, section, Self::elements)?;
            }
            Payload::DataSection(section) => self.define(Space::Data, section, Self::data)?,
            Payload::ExportSection(section) => {
                for export in section.clone() {
                    let export = export.or_invalid()?;
                    let symbols = Space::of_export(export.kind).symbols(&mut self.symbols);
                    self.module.add_export(export.name, symbols[export.index as usize]);
                }
            }
            &Payload::StartSection { func, .. } => {
                let declaration = self.module.declaration_mut(self.symbols.function(func));
                if let Item::Function(function) = &mut declaration.item {
                    function.start = true;
                }
            }
            // The types are known already, and no other section declares anything.
            _ => {}
        }
        Ok(())
    }

    /// Only a host can compare references to functions. If it can get none from a table or from code, the functions in
    /// tables may share their code.
    fn free_identities(&mut self) {
        let is_shown = |&table: &Symbol| self.module.declaration(table).retained;
        let features = self.module.features().unwrap_or_default();
        if features.contains(Features::REFERENCE_TYPES) || self.symbols.tables.iter().any(is_shown)
        {
            return;
        }
        let segments = self.symbols.elements.iter().filter_map(|&own| self.module.segment(own));
        let elements = segments.flat_map(Segment::expressions).flat_map(ConstExpr::symbols);
        for function in Vec::from_iter(elements) {
            let is_function = self.module.signature(function).is_some();
            let declaration = self.module.declaration_mut(function);
            declaration.unnamed_address = is_function && !declaration.retained;
        }
    }

    fn import(&mut self, offset: u64, import: &wasmparser::Import<'_>) {
        let (space, item) = match import.ty {
            TypeRef::Func(ty) | TypeRef::FuncExact(ty) => {
                (Space::Function, self.function(ty).into())
            }
            TypeRef::Table(ty) => (Space::Table, self.table(ty).into()),
            TypeRef::Memory(ty) => (Space::Memory, memory(ty).into()),
            TypeRef::Global(ty) => (Space::Global, self.global(ty).into()),
            TypeRef::Tag(ty) => (Space::Tag, Item::from(self.tag(ty))),
        };
        let mut declaration = Declaration::new(item, Linkage::Import);
        declaration.import = Some(Import::new(import.module, import.name));
        declaration.retained = true;
        self.add(space, offset, Some(format!("{}.{}", import.module, import.name)), declaration);
    }

    fn define<T: FromReader<'a>, I: Into<Item>>(
        &mut self,
        space: Space,
        section: &SectionLimited<'a, T>,
        item: impl Fn(&mut Self, T) -> Result<I>,
    ) -> Result<()> {
        for entry in section.clone().into_iter_with_offsets() {
            let (offset, entry) = entry.or_invalid()?;
            let declaration = Declaration::new(item(self, entry)?, Linkage::Local);
            self.add(space, offset, None, declaration);
        }
        Ok(())
    }

    fn add(&mut self, space: Space, offset: u64, name: Option<String>, mut own: Declaration) {
        let index = space.symbols(&mut self.symbols).len() as u32;
        let (shown, stem) = space.name(self.names, index);
        let exported = || self.exported.get(&(space, index)).copied().filter(|it| !it.is_empty());
        let mut name = name
            .or_else(|| shown.or_else(exported).map(str::to_owned))
            .unwrap_or_else(|| format!("{stem}.{index}"));
        while self.module.find(&name).is_some() {
            name += &format!(".{index}");
        }
        own.display_name = (shown != Some(&name)).then(|| shown.unwrap_or_default().to_owned());
        own.origin = Origin::at(offset as usize);
        let symbol = self.module.declare(&name, own).expect("the name is free");
        space.symbols(&mut self.symbols).push(symbol);
    }

    fn function(&self, ty: u32) -> Function {
        Function::new(self.types.signature(ty).clone())
    }

    fn tag(&self, ty: TagType) -> Tag {
        let signature = self.types.signature(ty.func_type_idx);
        let mut tag = Tag::new(signature.params.iter().map(|param| param.ty));
        tag.heap_type = signature.heap_type;
        tag
    }

    fn table(&self, ty: TableType) -> Table {
        Table::new(
            self.types.reference(ty.element_type),
            limits(ty.initial, ty.maximum, ty.table64),
        )
    }

    fn own_table(&mut self, own: wasmparser::Table<'_>) -> Result<Table> {
        let mut table = self.table(own.ty);
        if let TableInit::Expr(initial) = own.init {
            table.initial = Some(self.constant(&initial)?);
        }
        Ok(table)
    }

    fn global(&self, ty: GlobalType) -> Global {
        let mut global = Global::new(self.types.value(ty.content_type));
        global.mutable = ty.mutable;
        global
    }

    fn own_global(&mut self, own: wasmparser::Global<'_>) -> Result<Global> {
        let (mut global, initial) = (self.global(own.ty), self.constant(&own.init_expr)?);
        match *initial.ops() {
            [ConstOp::Number(ty, [bits, _])] if ty.is_scalar() => global.initial = bits,
            _ => global.expression = Some(initial),
        }
        Ok(global)
    }

    fn elements(&mut self, own: wasmparser::Element<'_>) -> Result<Segment> {
        let (ty, mut elements) = match own.items {
            ElementItems::Functions(indices) => {
                let reference = |index| ConstOp::Function(self.symbols.function(index)).into();
                let elements = indices.into_iter().map(|index| index.map(reference).or_invalid());
                let features = self.module.features().unwrap_or_default();
                let nullable = !features.contains(Features::FUNCTION_REFERENCES);
                (Type::reference(HeapType::Func, nullable), elements.collect::<Result<_>>()?)
            }
            ElementItems::Expressions(ty, expressions) => {
                let ty = self.types.reference(ty);
                let elements = expressions.into_iter().map(|it| self.constant(&it.or_invalid()?));
                (ty, elements.collect::<Result<Vec<ConstExpr>>>()?)
            }
        };
        match own.kind {
            ElementKind::Active { table_index, offset_expr } => {
                let table = self.symbols.table(table_index.unwrap_or(0));
                return Ok(Segment::elements(ty, elements).at(table, self.constant(&offset_expr)?));
            }
            // It is dropped before any code runs, and the linker declares what `ref.func` names.
            ElementKind::Declared => elements.clear(),
            ElementKind::Passive => {}
        }
        Ok(Segment::elements(ty, elements))
    }

    fn data(&mut self, own: wasmparser::Data<'_>) -> Result<Segment> {
        let segment = Segment::bytes(own.data);
        Ok(match own.kind {
            DataKind::Passive => segment,
            DataKind::Active { memory_index, offset_expr } => {
                segment.at(self.symbols.memory(memory_index), self.constant(&offset_expr)?)
            }
        })
    }
}

fn memory(ty: MemoryType) -> Memory {
    let mut memory = Memory::new(limits(ty.initial, ty.maximum, ty.memory64));
    memory.shared = ty.shared;
    memory
}

fn limits(minimum: u64, maximum: Option<u64>, is_64: bool) -> Limits {
    let limits = Limits::new(minimum, maximum);
    if is_64 { limits.index64() } else { limits }
}
