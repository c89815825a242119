//! A metadata node, as both decoders give it: a tuple, or a kind with fields, under the names that LLVM prints.

use smallvec::SmallVec;

use crate::error::Result;
use crate::text::unescape;

/// The metadata of a file. Nodes are decoded when they are asked for.
pub(crate) trait Nodes: Sync {
    /// How many nodes have a position.
    fn count(&self) -> usize;

    /// The position of the node that a [`Field::Reference`] calls `number`.
    fn position(&self, number: u64) -> Option<usize>;

    /// The kind of the node at `position`, which is cheaper than the node.
    fn kind(&self, position: usize) -> &[u8];

    fn node(&self, position: usize) -> Result<Node<'_>>;

    /// The node that a [`Field::Node`] holds.
    fn node_in_place(&self, offset: usize) -> Result<Node<'_>>;
}

/// What a field holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Field<'a> {
    /// It is not there, is `null`, or is of no use to mirl.
    #[default]
    Absent,
    /// `!7`
    Reference(u64),
    /// A node that is written in place, at this offset.
    Node(usize),
    /// The lowest 64 bits.
    Number(u64),
    Text(&'a [u8]),
    /// A string that still has the escapes of LLVM's text.
    Escaped(&'a [u8]),
    /// A keyword, or several with bars between them.
    Words(&'a [u8]),
}

#[derive(Debug, Default)]
pub(crate) struct Node<'a> {
    /// Empty for a tuple.
    pub(crate) kind: &'a [u8],
    /// Those of a tuple or an expression have empty keys.
    pub(crate) fields: SmallVec<[(&'a [u8], Field<'a>); 6]>,
}

/// One of the flags of a node: its name, and its bit.
#[derive(Clone, Copy)]
pub(super) struct Flag(&'static [u8], u64);

impl Flag {
    pub(super) const FORWARD_DECLARATION: Self = Self(b"DIFlagFwdDecl", 1 << 2);
    pub(super) const VIRTUAL: Self = Self(b"DIFlagVirtual", 1 << 5);
    pub(super) const STATIC_MEMBER: Self = Self(b"DIFlagStaticMember", 1 << 12);
    pub(super) const BIT_FIELD: Self = Self(b"DIFlagBitField", 1 << 19);
}

impl<'a> Node<'a> {
    #[inline]
    pub(crate) fn get(&self, key: &str) -> Field<'a> {
        self.fields
            .iter()
            .find(|(own, _)| *own == key.as_bytes())
            .map_or(Field::Absent, |&(_, field)| field)
    }

    pub(super) fn items(&self) -> impl Iterator<Item = Field<'a>> {
        self.fields.iter().map(|&(_, field)| field)
    }

    #[inline]
    pub(super) fn number(&self, key: &str) -> Option<u64> {
        if let Field::Number(number) = self.get(key) { Some(number) } else { None }
    }

    /// A line or a column; zero if there is none.
    #[inline]
    pub(crate) fn small(&self, key: &str) -> u32 {
        self.number(key).and_then(|number| number.try_into().ok()).unwrap_or(0)
    }

    pub(super) fn word(&self, key: &str) -> &'a [u8] {
        if let Field::Words(words) = self.get(key) { words } else { b"" }
    }

    pub(super) fn has_flag(&self, Flag(name, bit): Flag) -> bool {
        self.number("flags").is_some_and(|bits| bits & bit != 0)
            || self.word("flags").split(|&byte| byte == b'|').any(|own| own.trim_ascii() == name)
    }

    /// Bytes that are not UTF-8 become replacement characters.
    pub(super) fn text(&self, key: &str) -> String {
        match self.get(key) {
            Field::Text(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            Field::Escaped(spelling) => String::from_utf8_lossy(&unescape(spelling)).into_owned(),
            _ => String::new(),
        }
    }
}
