//! The YAML form of relocations and of the known custom sections.

use std::borrow::Cow;

use super::error::YamlError;
use super::scalars::{FlagWords, hex};
use super::{Fields, INDEX, Printer, Record, records};
use crate::file::{
    Comdat, Dylink, ExportInfo, Extension, ImportInfo, Imported, Linking, Member, Names, Naming,
    Needs, Producer, Producers, SegmentInfo, SymbolEntry, SymbolTag,
};
use crate::model::{Export, Feature, InitFunction, SegmentFlags};
use crate::reloc::{Reloc, RelocKind};
use crate::symbol::SymbolFlags;

const SYMBOL_FLAGS: FlagWords = FlagWords(&[
    (SymbolFlags::WEAK.bits(), "BINDING_WEAK"),
    (SymbolFlags::LOCAL.bits(), "BINDING_LOCAL"),
    (SymbolFlags::HIDDEN.bits(), "VISIBILITY_HIDDEN"),
    (SymbolEntry::UNDEFINED, "UNDEFINED"),
    (SymbolFlags::EXPORTED.bits(), "EXPORTED"),
    (SymbolEntry::EXPLICIT_NAME, "EXPLICIT_NAME"),
    (SymbolFlags::NO_STRIP.bits(), "NO_STRIP"),
    (SymbolFlags::TLS.bits(), "TLS"),
    (SymbolEntry::ABSOLUTE, "ABSOLUTE"),
    (SymbolFlags::NAMELESS.bits(), "NAMELESS"),
]);

const OBJECT_FLAGS: FlagWords =
    FlagWords(&[(Extension::STANDALONE, "STANDALONE"), (Extension::WASM64, "WASM64")]);

const SEGMENT_FLAGS: FlagWords = FlagWords(&[
    (SegmentFlags::STRINGS.bits(), "STRINGS"),
    (SegmentFlags::TLS.bits(), "TLS"),
    (SegmentFlags::RETAIN.bits(), "RETAIN"),
]);

records! {
    InitFunction { priority: "Priority", symbol: "Symbol" }
    Export<'_> { name: "Name", symbol: "Symbol" }
    Member { kind: "Kind", index: "Index" }
    Naming<'_> { index: "Index", name: "Name" }
    Producer<'_> { name: "Name", version: "Version" }
    Feature<'_> { policy: "Prefix", name: "Name" }
    Needs {
        memory_size: "MemorySize",
        memory_align_log2: "MemoryAlignment",
        table_size: "TableSize",
        table_align_log2: "TableAlignment"
    }
    SegmentInfo<'_> { name: "Name", align_log2: "Alignment"; SEGMENT_FLAGS }
    ExportInfo<'_> { name: "Name"; SYMBOL_FLAGS }
    ImportInfo<'_> { module: "Module", field: "Field"; SYMBOL_FLAGS }
}

impl Record for Reloc {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        let (kind, addend): (RelocKind, _) = (fields.get("Type")?, fields.or_default("Addend")?);
        let addend = if kind.value().has_addend() { addend } else { 0 };
        Ok(Self { kind, index: fields.get(INDEX)?, offset: fields.get("Offset")?, addend })
    }

    fn print(&self, out: &mut Printer) {
        out.put("Type", &self.kind);
        out.put(INDEX, &self.index);
        out.put_with("Offset", hex(self.offset));
        out.put_unless_default("Addend", &self.addend);
    }
}

impl Linking<'_> {
    pub(super) fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        Ok(Self {
            version: fields.get("Version")?,
            symbols: fields.numbered("SymbolTable", 0, SymbolEntry::parse)?,
            segments: fields.numbered("SegmentInfo", 0, SegmentInfo::parse)?,
            init_functions: fields.list("InitFunctions")?,
            comdats: fields.list("Comdats")?,
            extension: Extension::parse(fields)?,
        })
    }

    pub(super) fn print(&self, imported: &Imported<'_, '_>, out: &mut Printer) {
        out.put("Version", &self.version);
        if !self.symbols.is_empty() {
            out.numbered("SymbolTable", 0, &self.symbols, |symbol, out| {
                symbol.print(imported, out)
            });
        }
        if !self.segments.is_empty() {
            out.numbered("SegmentInfo", 0, &self.segments, SegmentInfo::print);
        }
        out.list("InitFunctions", &self.init_functions);
        out.list("Comdats", &self.comdats);
        self.extension.print(out);
    }
}

impl Record for Extension<'_> {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        Ok(Self {
            flags: fields.find("Flags").map_or(Ok(0), |node| OBJECT_FLAGS.parse(node))?,
            element_segments: fields.or_default("ElemSegments")?,
            data_segments: fields.or_default("DataSegments")?,
            symbols: fields.or_default("ConstantSymbols")?,
            exports: fields.list("Exports")?,
            start_functions: fields.or_default("StartFunctions")?,
        })
    }

    fn print(&self, out: &mut Printer) {
        if self.flags != 0 {
            out.put_with("Flags", OBJECT_FLAGS.show(self.flags));
        }
        out.put_unless_default("ElemSegments", &self.element_segments);
        out.put_unless_default("DataSegments", &self.data_segments);
        out.put_unless_default("ConstantSymbols", &self.symbols);
        out.list("Exports", &self.exports);
        out.put_unless_default("StartFunctions", &self.start_functions);
    }
}

impl SymbolEntry<'_> {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        let mut this = Self::new(fields.get("Kind")?, SYMBOL_FLAGS.parse(fields.node("Flags")?)?);
        if this.tag != SymbolTag::Section {
            this.name = Some(fields.get("Name")?).filter(|_| this.has_name()).unwrap_or_default();
        }
        if let Some(key) = this.index_key() {
            this.index = fields.get(key)?;
        }
        if this.tag == SymbolTag::Data && this.is_defined() {
            (this.offset, this.size) = (fields.or_default("Offset")?, fields.get("Size")?);
        }
        Ok(this)
    }

    fn print(&self, imported: &Imported<'_, '_>, out: &mut Printer) {
        out.put("Kind", &self.tag);
        if self.tag != SymbolTag::Section {
            let import = self.tag.space().and_then(|space| imported.get(space, self.index));
            let name: &Cow<'_, str> =
                import.filter(|_| !self.has_name()).map_or(&self.name, |import| &import.field);
            out.put("Name", name);
        }
        out.put_with("Flags", SYMBOL_FLAGS.show(self.flags));
        self.index_key().into_iter().for_each(|key| out.put(key, &self.index));
        if self.tag == SymbolTag::Data && self.is_defined() {
            out.put_unless_default("Offset", &self.offset);
            out.put("Size", &self.size);
        }
    }

    fn index_key(&self) -> Option<&'static str> {
        match self.tag {
            SymbolTag::Function => Some("Function"),
            SymbolTag::Global => Some("Global"),
            SymbolTag::Section => Some("Section"),
            SymbolTag::Tag => Some("Tag"),
            SymbolTag::Table => Some("Table"),
            SymbolTag::Memory => Some("Memory"),
            SymbolTag::Data => {
                (self.flags & (Self::UNDEFINED | Self::ABSOLUTE) == 0).then_some("Segment")
            }
        }
    }
}

impl Record for Comdat<'_> {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        Ok(Self { name: fields.get("Name")?, members: fields.list("Entries")? })
    }

    fn print(&self, out: &mut Printer) {
        out.put("Name", &self.name);
        out.each("Entries", &self.members, Member::print);
    }
}

impl Record for Names<'_> {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        Ok(Self {
            functions: fields.list("FunctionNames")?,
            globals: fields.list("GlobalNames")?,
            segments: fields.list("DataSegmentNames")?,
            others: Vec::new(),
        })
    }

    fn print(&self, out: &mut Printer) {
        out.list("FunctionNames", &self.functions);
        out.list("GlobalNames", &self.globals);
        out.list("DataSegmentNames", &self.segments);
    }
}

impl Record for Producers<'_> {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        Ok(Self {
            languages: fields.list("Languages")?,
            tools: fields.list("Tools")?,
            sdks: fields.list("SDKs")?,
        })
    }

    fn print(&self, out: &mut Printer) {
        out.list("Languages", &self.languages);
        out.list("Tools", &self.tools);
        out.list("SDKs", &self.sdks);
    }
}

impl Record for Dylink<'_> {
    fn parse(fields: &mut Fields<'_>) -> Result<Self, YamlError> {
        Ok(Self {
            needs: Needs::parse(fields)?,
            libraries: fields.get("Needed")?,
            imports: fields.list("ImportInfo")?,
            exports: fields.list("ExportInfo")?,
            runtime_path: fields.or_default("RuntimePath")?,
        })
    }

    fn print(&self, out: &mut Printer) {
        self.needs.print(out);
        out.put("Needed", &self.libraries);
        out.list("ImportInfo", &self.imports);
        out.list("ExportInfo", &self.exports);
        out.put_unless_default("RuntimePath", &self.runtime_path);
    }
}
