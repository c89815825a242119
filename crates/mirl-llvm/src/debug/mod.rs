//! Reads LLVM's debug metadata as mirl's debug info. Nothing here runs unless they are asked for.
//!
//! Files, types, scopes and variables are read once, kind by kind. Locations, which are most of the nodes,
//! are read by the body that names them. What mirl cannot describe is left out, and is no error.

mod expression;
mod node;
mod scopes;
mod types;

use std::borrow::Cow;

use mirl_ir::debug::{File, Info, Language, Scope, Type, Variable};

pub(crate) use self::expression::Expression;
pub(crate) use self::node::{Field, Node, Nodes};
use crate::error::Result;

/// What a node has become.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Meaning {
    #[default]
    Nothing,
    /// It has been looked at, and will not become anything.
    Unusable,
    File(File),
    Type(Type),
    /// With the file, if that is not the function's.
    Scope(Scope, Option<File>),
    Variable(Variable),
}

/// The nodes of a file, and what each has become.
#[derive(Clone)]
pub(crate) struct Metadata<'a> {
    nodes: &'a dyn Nodes,
    meanings: Cow<'a, [Meaning]>,
}

/// Fills the tables of a module.
struct Reader<'r, 'a> {
    metadata: &'r mut Metadata<'a>,
    info: &'r mut Info,
}

impl<'a> Metadata<'a> {
    pub(crate) fn new(nodes: &'a dyn Nodes, meanings: &'a [Meaning]) -> Self {
        Self { nodes, meanings: meanings.into() }
    }

    /// Fills `info`, and gives the meaning of each node.
    pub(crate) fn read(nodes: &'a dyn Nodes, info: &mut Info) -> Result<Vec<Meaning>> {
        let mut metadata = Self { nodes, meanings: vec![Meaning::Nothing; nodes.count()].into() };
        let kinds = (0..nodes.count()).map(|position| (position, nodes.kind(position)));
        let described: Vec<_> = kinds
            .filter(|(_, kind)| !matches!(*kind, b"" | b"DILocation" | b"DIAssignID"))
            .collect();
        let of_kind = |wanted: &'static [&[u8]]| {
            described
                .iter()
                .filter(move |(_, kind)| wanted.contains(kind))
                .map(|&(position, _)| position)
        };
        let Some(unit) = of_kind(&[b"DICompileUnit"]).next() else { return Ok(Vec::new()) };

        let mut reader = Reader { metadata: &mut metadata, info };
        reader.unit(unit)?;
        of_kind(&[b"DIFile"]).try_for_each(|file| reader.file(file))?;
        reader.types(of_kind(&[
            b"DIBasicType",
            b"DIDerivedType",
            b"DICompositeType",
            b"DISubroutineType",
        ]))?;
        of_kind(&[b"DISubprogram"]).try_for_each(|function| reader.function(function))?;
        of_kind(&[b"DILexicalBlock", b"DILexicalBlockFile"])
            .try_for_each(|block| reader.block(block))?;
        reader.variables(of_kind(&[b"DILocalVariable"]))?;
        Ok(metadata.meanings.into_owned())
    }

    /// Where among the nodes the one is that `field` names.
    #[inline]
    pub(crate) fn position(&self, field: Field<'_>) -> Option<usize> {
        let Field::Reference(number) = field else { return None };
        self.nodes.position(number)
    }

    #[inline]
    pub(crate) fn meaning(&self, field: Field<'_>) -> Meaning {
        self.position(field).map_or(Meaning::Nothing, |position| self.meanings[position])
    }

    /// The node that `field` names or holds. If there is none, it is a node of no kind with no fields.
    #[inline]
    pub(crate) fn node(&self, field: Field<'a>) -> Result<Node<'a>> {
        match (field, self.position(field)) {
            (Field::Node(offset), _) => self.nodes.node_in_place(offset),
            (_, Some(position)) => self.node_at(position),
            _ => Ok(Node::default()),
        }
    }

    fn node_at(&self, position: usize) -> Result<Node<'a>> {
        self.nodes.node(position)
    }

    fn file(&self, node: &Node<'a>) -> Option<File> {
        if let Meaning::File(file) = self.meaning(node.get("file")) { Some(file) } else { None }
    }
}

impl Reader<'_, '_> {
    /// Units that `llvm-link` has joined become one, which is named after the first.
    fn unit(&mut self, position: usize) -> Result<()> {
        let unit = self.metadata.node_at(position)?;
        let language = [unit.word("language"), unit.word("sourceLanguageName")].concat();
        let language = match String::from_utf8_lossy(&language) {
            name if name.contains("_Rust") => Language::Rust,
            name if name.contains("_C_plus_plus") => Language::Cpp,
            _ => Language::C,
        };

        self.info.set_language(language);
        self.info.set_directory(&self.metadata.node(unit.get("file"))?.text("directory"));
        self.metadata.position(unit.get("file")).map_or(Ok(()), |file| self.file(file))
    }

    fn file(&mut self, position: usize) -> Result<()> {
        if let Meaning::Nothing = self.metadata.meanings[position] {
            let node = self.metadata.node_at(position)?;
            let (name, directory) = (node.text("filename"), node.text("directory"));
            let is_absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
            let stands_alone =
                is_absolute || directory.is_empty() || directory == self.info.directory;
            let path = if stands_alone { name } else { format!("{directory}/{name}") };
            self.metadata.meanings.to_mut()[position] = Meaning::File(self.info.file(&path));
        }
        Ok(())
    }
}
