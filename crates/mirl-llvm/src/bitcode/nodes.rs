//! Decodes a record of metadata as a node, with those of its fields that mirl reads.

use mirl_ir::internal::signed as sign_extended;

use super::File;
use super::bits::signed;
use super::codes::{entry, metadata};
use super::constants::{Constant, Kind};
use super::metadata::Item;
use super::stream::Operands;
use crate::debug::{Field, Node, Nodes};
use crate::error::Result;
use crate::types::Ty;

/// How a field is stored.
#[derive(Clone, Copy)]
enum Form {
    Number,
    /// One more than the number of an item, or zero.
    Item,
    /// The number of an item.
    PresentItem,
    /// An item, which stands for an integer if it is one.
    Amount,
    /// A number; or since LLVM 21, where this bit of the first operand is set, an amount.
    Size(u64),
    /// A number that stands for the word that this gives.
    Word(fn(u64) -> &'static str),
}

/// The name of a field, its position among the operands, and its form.
type Layout = &'static [(&'static str, usize, Form)];

/// The kind and the fields of the nodes whose records have `code`.
#[rustfmt::skip]
fn layout(code: u64) -> (&'static str, Layout) {
    use Form::{Amount, Item, Number, PresentItem, Size, Word};
    match code {
        metadata::LOCATION => ("DILocation", &[
            ("line", 1, Number), ("column", 2, Number), ("scope", 3, PresentItem), ("inlinedAt", 4, Item),
        ]),
        metadata::COMPILE_UNIT => ("DICompileUnit", &[("language", 1, Word(language)), ("file", 2, Item)]),
        metadata::FILE => ("DIFile", &[("filename", 1, Item), ("directory", 2, Item)]),
        metadata::NAMESPACE => ("DINamespace", &[("scope", 1, Item), ("name", 2, Item)]),
        metadata::SUBPROGRAM => ("DISubprogram", &[
            ("scope", 1, Item), ("name", 2, Item), ("linkageName", 3, Item), ("file", 4, Item), ("line", 5, Number),
            ("type", 6, Item), ("unit", 12, Item),
        ]),
        metadata::LEXICAL_BLOCK => ("DILexicalBlock", &[("scope", 1, Item), ("file", 2, Item)]),
        metadata::LEXICAL_BLOCK_FILE => ("DILexicalBlockFile", &[("scope", 1, Item), ("file", 2, Item)]),
        metadata::LOCAL_VARIABLE => ("DILocalVariable", &[
            ("scope", 1, Item), ("name", 2, Item), ("line", 4, Number), ("type", 5, Item), ("arg", 6, Number),
        ]),
        metadata::GLOBAL_VARIABLE => ("DIGlobalVariable", &[
            ("scope", 1, Item), ("name", 2, Item), ("file", 4, Item), ("line", 5, Number), ("type", 6, Item),
        ]),
        metadata::GLOBAL_VARIABLE_EXPRESSION => ("DIGlobalVariableExpression", &[("var", 1, Item), ("expr", 2, Item)]),
        metadata::BASIC_TYPE => ("DIBasicType", &[
            ("tag", 1, Word(tag)), ("name", 2, Item), ("size", 3, Size(2)), ("encoding", 5, Word(encoding)),
        ]),
        metadata::DERIVED_TYPE => ("DIDerivedType", &[
            ("tag", 1, Word(tag)), ("name", 2, Item), ("scope", 5, Item), ("baseType", 6, Item), ("size", 7, Size(2)),
            ("offset", 9, Size(2)), ("flags", 10, Number),
        ]),
        metadata::COMPOSITE_TYPE => ("DICompositeType", &[
            ("tag", 1, Word(tag)), ("name", 2, Item), ("scope", 5, Item), ("baseType", 6, Item), ("size", 7, Size(4)),
            ("flags", 10, Number), ("elements", 11, Item), ("discriminator", 16, Item),
        ]),
        metadata::SUBROUTINE_TYPE => ("DISubroutineType", &[("types", 2, Item)]),
        metadata::SUBRANGE => ("DISubrange", &[("count", 1, Amount)]),
        metadata::ENUMERATOR => ("DIEnumerator", &[("name", 2, Item)]),
        _ => ("", &[]),
    }
}

impl Nodes for File<'_> {
    fn count(&self) -> usize {
        self.metadata.items.len()
    }

    /// A reference holds the position itself.
    fn position(&self, number: u64) -> Option<usize> {
        entry(&self.metadata.items, number).map(|_| number as usize)
    }

    fn kind(&self, position: usize) -> &[u8] {
        match self.metadata.items[position] {
            Item::Node { code, .. } => layout(code.into()).0.as_bytes(),
            Item::String(_) => b"",
        }
    }

    fn node(&self, position: usize) -> Result<Node<'_>> {
        let Some((record, first_own)) = self.metadata.record(&self.container, position as u64)?
        else {
            return Ok(Node::default());
        };
        let ((kind, fields), mut operands) = (layout(record.code), record.reader());
        let mut node = Node { kind: kind.as_bytes(), ..Node::default() };
        for &(key, place, form) in fields {
            let Some(&stored) = record.operands().get(place) else { continue };
            let field = match form {
                Form::Size(bit) if record.operands()[0] & bit != 0 => {
                    self.amount(self.item(stored, first_own))?
                }
                Form::Number | Form::Size(_) => Field::Number(stored),
                Form::Item => self.item(stored, first_own),
                Form::PresentItem => self.item(stored.wrapping_add(1), first_own),
                Form::Amount => self.amount(self.item(stored, first_own))?,
                Form::Word(word) => Field::Words(word(stored).as_bytes()),
            };
            node.fields.push((key.as_bytes(), field));
        }
        match record.code {
            metadata::TUPLE | metadata::DISTINCT_TUPLE => {
                node.fields.extend(
                    operands.rest.iter().map(|&stored| (&b""[..], self.item(stored, first_own))),
                );
            }
            metadata::EXPRESSION => {
                operands.next()?;
                add_operations(&mut node, operands.rest);
            }
            metadata::ENUMERATOR => {
                node.fields.push((b"value", Field::Number(enumerator_value(operands)?)))
            }
            _ => {}
        }
        Ok(node)
    }

    /// Bitcode has none.
    fn node_in_place(&self, _: usize) -> Result<Node<'_>> {
        Ok(Node::default())
    }
}

impl File<'_> {
    /// The field for one more than the number of an item, in a function whose own start at `first_own`.
    pub(super) fn item(&self, stored: u64, first_own: usize) -> Field<'_> {
        let Some(number) = stored.checked_sub(1) else { return Field::Absent };
        let position = self.metadata.position(number, first_own);
        match entry(&self.metadata.items, position) {
            Some(Item::String(bytes)) => {
                Field::Text(&self.container.bytes[bytes.start as usize..bytes.end as usize])
            }
            Some(Item::Node { .. }) => Field::Reference(position),
            None => Field::Absent,
        }
    }

    /// The number of the value that `field` wraps, if it wraps one.
    pub(super) fn wrapped_value(&self, field: Field<'_>) -> Result<Option<u64>> {
        let Field::Reference(position) = field else { return Ok(None) };
        let record = self
            .metadata
            .record(&self.container, position)?
            .filter(|(record, _)| record.code == metadata::VALUE);
        Ok(record.and_then(|(record, _)| record.operands().get(1).copied()))
    }

    fn amount<'f>(&self, field: Field<'f>) -> Result<Field<'f>> {
        Ok(match self.wrapped_value(field)?.and_then(|id| self.constants.get(id)) {
            Some(&Constant { ty: Ty::Leaf(_), kind: Kind::Bits(bits) }) => Field::Number(bits),
            _ => field,
        })
    }
}

/// The lowest 64 bits of the value, which is stored without the extension of its sign.
fn enumerator_value(mut operands: Operands<'_>) -> Result<u64> {
    const IS_UNSIGNED: u64 = 2;
    const STATES_WIDTH: u64 = 4;
    let [flags, width_or_value, _] = operands.array()?;
    if flags & STATES_WIDTH == 0 {
        return Ok(signed(width_or_value));
    }
    let bits = signed(operands.next_or_zero());
    Ok(if flags & IS_UNSIGNED == 0 {
        sign_extended(bits, width_or_value.clamp(1, 64) as u32) as u64
    } else {
        bits
    })
}

/// Adds the operations of an expression as words, each followed by its arguments as numbers.
fn add_operations(node: &mut Node<'_>, mut elements: &[u64]) {
    while let Some(&code) = elements.split_off_first() {
        let (word, count) = operation(code);
        let arguments;
        (arguments, elements) = elements.split_at(count.min(elements.len()));
        node.fields.push((b"", Field::Words(word.as_bytes())));
        node.fields.extend(arguments.iter().map(|&number| (&b""[..], Field::Number(number))));
    }
}

/// The name of an operation if mirl follows it, and how many arguments it has.
fn operation(code: u64) -> (&'static str, usize) {
    match code {
        0x06 => ("DW_OP_deref", 0),
        0x10 => ("DW_OP_constu", 1),
        0x11 => ("DW_OP_consts", 1),
        0x1c => ("DW_OP_minus", 0),
        0x22 => ("DW_OP_plus", 0),
        0x23 => ("DW_OP_plus_uconst", 1),
        0x9f => ("DW_OP_stack_value", 0),
        0x1000 => ("DW_OP_LLVM_fragment", 2),
        0x1001 => ("DW_OP_LLVM_convert", 2),
        // `bregN`, `regx`, `deref_size`, and LLVM's `tag_offset`, `entry_value` and `arg`.
        0x70..=0x90 | 0x94 | 0x1002 | 0x1003 | 0x1005 => ("", 1),
        // `bregx`, and LLVM's two `extract_bits`.
        0x92 | 0x1006 | 0x1007 => ("", 2),
        _ => ("", 0),
    }
}

fn tag(number: u64) -> &'static str {
    match number {
        0x01 => "DW_TAG_array_type",
        0x04 => "DW_TAG_enumeration_type",
        0x0d => "DW_TAG_member",
        0x0f => "DW_TAG_pointer_type",
        0x10 => "DW_TAG_reference_type",
        0x16 => "DW_TAG_typedef",
        0x17 => "DW_TAG_union_type",
        0x1c => "DW_TAG_inheritance",
        0x26 => "DW_TAG_const_type",
        0x33 => "DW_TAG_variant_part",
        0x34 => "DW_TAG_variable",
        0x35 => "DW_TAG_volatile_type",
        0x37 => "DW_TAG_restrict_type",
        0x3b => "DW_TAG_unspecified_type",
        0x42 => "DW_TAG_rvalue_reference_type",
        0x43 => "DW_TAG_template_alias",
        0x47 => "DW_TAG_atomic_type",
        0x4b => "DW_TAG_immutable_type",
        _ => "",
    }
}

fn encoding(number: u64) -> &'static str {
    match number {
        0x02 => "DW_ATE_boolean",
        0x03 => "DW_ATE_complex_float",
        0x04 => "DW_ATE_float",
        0x05 => "DW_ATE_signed",
        0x06 => "DW_ATE_signed_char",
        0x08 => "DW_ATE_unsigned_char",
        0x10 => "DW_ATE_UTF",
        _ => "",
    }
}

/// The versions of C++ are not told apart. With its top bit set, the number is one of DWARF 6's names.
fn language(number: u64) -> &'static str {
    const NAMED: u64 = 1 << 63;
    match (number & NAMED != 0, number & !NAMED) {
        (false, 0x04 | 0x19 | 0x1a | 0x21 | 0x2a | 0x2b) | (true, 0x04) => "DW_LANG_C_plus_plus",
        (false, 0x1c) | (true, 0x16) => "DW_LANG_Rust",
        _ => "",
    }
}
