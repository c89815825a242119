//! The name section. A fault in it makes no module invalid, so a damaged one counts as none.

use wasmparser::{IndirectNameMap, Name, NameMap, NameSectionReader};

use crate::custom::Dropped;
use crate::sections::Sections;

/// What the section says of some indices, by rising index.
pub(crate) struct ByIndex<T>(Vec<(u32, T)>);

/// The names of one index space.
pub(crate) type Named<'a> = ByIndex<&'a str>;

impl<T> Default for ByIndex<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ByIndex<T> {
    pub(crate) fn all(&self) -> &[(u32, T)] {
        &self.0
    }

    pub(crate) fn get(&self, index: u32) -> Option<&T> {
        let position = self.0.binary_search_by_key(&index, |&(index, _)| index).ok()?;
        Some(&self.0[position].1)
    }
}

#[derive(Default)]
pub(crate) struct Names<'a> {
    pub(crate) module: Option<&'a str>,
    pub(crate) functions: Named<'a>,
    pub(crate) tables: Named<'a>,
    pub(crate) memories: Named<'a>,
    pub(crate) globals: Named<'a>,
    pub(crate) tags: Named<'a>,
    pub(crate) elements: Named<'a>,
    pub(crate) data: Named<'a>,
    pub(crate) types: Named<'a>,
    pub(crate) locals: ByIndex<Named<'a>>,
    pub(crate) fields: ByIndex<Named<'a>>,
}

impl<'a> Names<'a> {
    pub(crate) fn new(sections: &Sections<'a>, dropped: &mut Vec<Dropped>) -> Self {
        let Some(section) = sections.find("name") else { return Self::default() };
        Self::read(NameSectionReader::new(section.data_reader()), dropped).unwrap_or_else(|error| {
            dropped.push(Dropped::Malformed { section: "name", cause: error.to_string() });
            Self::default()
        })
    }

    fn read(
        section: NameSectionReader<'a>,
        dropped: &mut Vec<Dropped>,
    ) -> wasmparser::Result<Self> {
        let mut names = Self::default();
        for subsection in section {
            match subsection? {
                Name::Module { name, .. } => names.module = Some(name),
                Name::Function(map) => names.functions = direct(map)?,
                Name::Table(map) => names.tables = direct(map)?,
                Name::Memory(map) => names.memories = direct(map)?,
                Name::Global(map) => names.globals = direct(map)?,
                Name::Tag(map) => names.tags = direct(map)?,
                Name::Element(map) => names.elements = direct(map)?,
                Name::Data(map) => names.data = direct(map)?,
                Name::Type(map) => names.types = direct(map)?,
                Name::Local(map) => names.locals = indirect(map)?,
                Name::Field(map) => names.fields = indirect(map)?,
                Name::Label(_) => dropped.push(Dropped::Names("the names of labels")),
                Name::Parameter(_) | Name::TagParameter(_) => {
                    dropped.push(Dropped::Names("the names of the parameters of types or tags"));
                }
                Name::Unknown { .. } => dropped.push(Dropped::Names("a part of an unknown kind")),
            }
        }
        Ok(names)
    }
}

/// The reader checks that indices rise. An empty name is none.
fn direct(map: NameMap<'_>) -> wasmparser::Result<Named<'_>> {
    let mut names: Vec<_> =
        map.map(|naming| naming.map(|it| (it.index, it.name))).collect::<Result<_, _>>()?;
    names.retain(|(_, name)| !name.is_empty());
    Ok(ByIndex(names))
}

fn indirect(map: IndirectNameMap<'_>) -> wasmparser::Result<ByIndex<Named<'_>>> {
    let inner = map.map(|naming| naming.and_then(|it| Ok((it.index, direct(it.names)?))));
    inner.collect::<Result<_, _>>().map(ByIndex)
}
