//! Takes values out of a mapping by their keys.
//!
//! Invariant: a key that nothing asks for is an error, so a misspelt one is never ignored.

use super::error::{Fault, YamlError};
use super::tree::Node;
use super::{INDEX, Record, Scalar};

pub(super) struct Fields<'t> {
    node: Node<'t>,
    /// A bit for each key that was asked for. No mapping has nearly as many known keys as this has bits.
    used: u32,
}

impl<'t> Fields<'t> {
    /// Lets `parse` take what it knows out of the mapping `node`.
    pub(super) fn of<T>(
        node: Node<'t>,
        parse: impl FnOnce(&mut Self) -> Result<T, YamlError>,
    ) -> Result<T, YamlError> {
        if !node.is_mapping() {
            return Err(node.error(Fault::Expected("a mapping")));
        }
        let mut fields = Self { node, used: 0 };
        let value = parse(&mut fields)?;
        let Some((key, _)) = node.pairs().nth(fields.used.trailing_ones() as usize) else {
            return Ok(value);
        };
        let word = key.text()?;
        let is_twice = node.pairs().filter(|(other, _)| other.scalar() == Some(word)).count() > 1;
        Err(key
            .error(if is_twice { Fault::DuplicateKey } else { Fault::UnknownKey }(word.to_owned())))
    }

    pub(super) fn find(&mut self, key: &str) -> Option<Node<'t>> {
        let mut pairs = (0..u32::BITS).zip(self.node.pairs());
        let (position, (_, value)) = pairs.find(|(_, (own, _))| own.scalar() == Some(key))?;
        self.used |= 1 << position;
        Some(value)
    }

    pub(super) fn node(&mut self, key: &'static str) -> Result<Node<'t>, YamlError> {
        self.find(key).ok_or_else(|| self.node.error(Fault::MissingKey(key)))
    }

    pub(super) fn get<T: Scalar>(&mut self, key: &'static str) -> Result<T, YamlError> {
        T::parse(self.node(key)?)
    }

    pub(super) fn optional<T: Scalar>(&mut self, key: &str) -> Result<Option<T>, YamlError> {
        self.find(key).map(T::parse).transpose()
    }

    pub(super) fn or_default<T: Scalar + Default>(&mut self, key: &str) -> Result<T, YamlError> {
        Ok(self.optional(key)?.unwrap_or_default())
    }

    pub(super) fn record<T: Record>(&mut self, key: &'static str) -> Result<T, YamlError> {
        Self::of(self.node(key)?, T::parse)
    }

    /// A list of mappings, which is empty if the key is absent.
    pub(super) fn each<T>(
        &mut self,
        key: &str,
        mut parse: impl FnMut(&mut Self) -> Result<T, YamlError>,
    ) -> Result<Vec<T>, YamlError> {
        let Some(list) = self.find(key) else { return Ok(Vec::new()) };
        list.items()?.map(|item| Self::of(item, &mut parse)).collect()
    }

    pub(super) fn list<T: Record>(&mut self, key: &str) -> Result<Vec<T>, YamlError> {
        self.each(key, T::parse)
    }

    /// A list whose items state their indices, which must count up from `first`.
    pub(super) fn numbered<T>(
        &mut self,
        key: &str,
        first: u32,
        parse: fn(&mut Self) -> Result<T, YamlError>,
    ) -> Result<Vec<T>, YamlError> {
        let mut expected = first;
        self.each(key, |item| {
            let node = item.node(INDEX)?;
            let found = u32::parse(node)?;
            if found != expected {
                return Err(node.error(Fault::Index { found, expected }));
            }
            expected += 1;
            parse(item)
        })
    }
}
