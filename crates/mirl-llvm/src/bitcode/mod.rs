//! Decodes the bitcode of LLVM IR.
//!
//! The module's tables are read at once. A body is a block that names nothing outside itself but entries of those, so
//! it is decoded only when it is asked for, on any thread. Every offset here counts bits.

mod attributes;
mod bits;
mod body;
mod budget;
mod codes;
mod constants;
mod envelope;
mod expand;
mod metadata;
mod nodes;
mod outline;
mod stream;
mod symbols;
mod types;

use std::sync::OnceLock;

use mirl_ir::Module;

use self::attributes::AttributeTable;
pub(crate) use self::body::BodyDecoder;
use self::codes::{block, constant, inst};
use self::constants::Constants;
use self::envelope::Envelope;
pub use self::envelope::is_bitcode;
use self::metadata::{Kinds, MetadataTable};
use self::outline::Outline;
use self::stream::{Block, Container, Entry, Record};
use self::types::TypeTable;
use crate::ReadOptions;
use crate::error::Result;
use crate::index::{Declarer, Index, Target};
use crate::types::Types;

/// Where the body of a defined function is.
#[derive(Clone, Copy, Debug)]
struct FunctionBody {
    block: Block,
    /// The function's number as a value.
    value: u64,
    /// The number of its type.
    ty: u64,
    /// The position of the first node of metadata that is its own.
    first_node: usize,
}

/// The tables of a module, and where its bodies are.
#[derive(Debug)]
pub(crate) struct File<'a> {
    container: Container<'a>,
    types: TypeTable,
    attributes: AttributeTable,
    constants: Constants,
    kinds: Kinds,
    metadata: MetadataTable,
    bodies: Vec<FunctionBody>,
    /// The number of the operand bundle `funclet`.
    funclet_tag: Option<u64>,
    /// The function and the block of each `blockaddress`, sorted. Few files have one, so the search waits until then.
    block_addresses: OnceLock<Vec<(u64, u64)>>,
}

impl<'a> File<'a> {
    /// Reads all of a file but its bodies.
    pub(crate) fn read(bytes: &'a [u8], options: ReadOptions) -> Result<(Self, Index)> {
        let mut container = Container::new(bytes);
        let envelope = Envelope::read(&container)?;
        let outline = Outline::read(&container, &envelope)?;
        outline.blocks(block::INFO).try_for_each(|info| container.read_block_info(info))?;

        let mut module = Module::new();
        let [triple, layout] =
            [&outline.triple, &outline.layout].map(|(at, text)| (*at, &text[..]));
        let mut types = Types::new(Target { triple, layout }.apply(&mut module)?);
        let first = |id| outline.blocks(id).next();
        let table = first(block::TYPES)
            .map(|table| TypeTable::read(&container, table, &envelope.producer, &mut types));
        let table = table.transpose()?.unwrap_or_default();
        let mut file = Self {
            attributes: AttributeTable::read(
                &container,
                [block::ATTRIBUTE_GROUPS, block::ATTRIBUTE_LISTS].map(first),
                &table,
            )?,
            kinds: Kinds::read(&container, outline.blocks(block::METADATA_KINDS))?,
            funclet_tag: first(block::BUNDLE_TAGS)
                .map_or(Ok(None), |it| funclet_tag(&container, it))?,
            container,
            types: table,
            constants: Constants::default(),
            metadata: MetadataTable::default(),
            bodies: Vec::new(),
            block_addresses: OnceLock::new(),
        };

        let mut declarer =
            Declarer::new(module, types, outline.entities.iter().map(|entity| entity.name.into()));
        let globals = file.declare(&outline, &mut declarer)?;
        let mut index = declarer.finish(options.enabled)?;
        index.replaced_symbols().iter().for_each(|&(old, new)| file.constants.replace(old, new));
        for constants in outline.blocks(block::CONSTANTS) {
            file.constants.read(
                &file.container,
                constants,
                &mut Record::default(),
                &file.types,
                &index.types,
            )?;
        }
        let attached =
            file.read_metadata(outline.blocks(block::METADATA), options.debug, &mut index)?;
        file.define_globals(&outline, &globals, &attached, &mut index)?;
        Ok((file, index))
    }

    /// Whether a `body` may have a `catchpad`, or a fault.
    pub(crate) fn may_catch(&self, body: usize) -> bool {
        let (mut stream, mut record) =
            (self.container.enter(self.bodies[body].block), Record::default());
        loop {
            match stream.next(&mut record) {
                Ok(Entry::Record) if record.code == inst::CATCH_PAD => return true,
                Ok(Entry::Record | Entry::Block(_)) => {}
                Ok(Entry::End) => return false,
                Err(_) => return true,
            }
        }
    }

    /// The blocks of one kind that come before the instructions of a `body`.
    fn leading_blocks(&self, body: Block, id: u64) -> Result<Vec<Block>> {
        let (mut stream, mut record, mut blocks) =
            (self.container.enter(body), Record::default(), Vec::new());
        loop {
            match stream.next(&mut record)? {
                Entry::Block(inner) => blocks.extend((inner.id == id).then_some(inner)),
                Entry::Record if record.code == inst::BLOCK_COUNT => {}
                Entry::Record | Entry::End => return Ok(blocks),
            }
        }
    }

    /// The number that stands for the address of a `block` of `function`, if that address is ever taken. As in text,
    /// they count from 1 in the order of the blocks.
    fn block_address(&self, function: u64, block: u64) -> Option<u32> {
        let taken = self.block_addresses.get_or_init(|| self.find_block_addresses());
        let first = taken.partition_point(|&(own, _)| own < function);
        taken[first..].binary_search(&(function, block)).ok().map(|place| place as u32 + 1)
    }

    /// A fault in a body is left for whoever reads that body.
    fn find_block_addresses(&self) -> Vec<(u64, u64)> {
        let own = self
            .bodies
            .iter()
            .filter_map(|body| self.leading_blocks(body.block, block::CONSTANTS).ok());
        let (mut taken, mut record) = (Vec::new(), Record::default());
        for constants in own.flatten() {
            let mut stream = self.container.enter(constants);
            while let Ok(true) = stream.next_record(&mut record) {
                if let (constant::BLOCK_ADDRESS, &[_, function, block]) =
                    (record.code, record.operands())
                {
                    taken.push((function, block));
                }
            }
        }
        taken.extend(self.constants.block_addresses());
        taken.sort_unstable();
        taken.dedup();
        taken
    }
}

/// The position of `funclet` among the names of operand bundles.
fn funclet_tag(container: &Container<'_>, tags: Block) -> Result<Option<u64>> {
    let (mut found, mut numbers) = (None, 0..);
    container.each_record(tags, |record| {
        let is_funclet = record.operands().iter().copied().eq(b"funclet".map(u64::from));
        found = numbers.next().filter(|_| is_funclet).or(found);
        Ok(())
    })?;
    Ok(found)
}
