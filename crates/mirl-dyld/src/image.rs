//! The result of linking: relocated bytes, and the addresses at which they must run.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::object::{LAST_PRIORITY, Role};
use crate::target::Target;
use crate::{Access, Error, Linker, Section, SectionId, executable};

/// Relocated sections, in the target's byte order. Later changes to the [`Linker`] leave it alone.
#[derive(Clone, Debug)]
pub struct Image<'data> {
    /// The target, and the first object's `e_flags`. An image of no objects has none.
    pub(crate) header: Option<(Target, u32)>,
    pub(crate) blocks: Vec<Block<'data>>,
    pub(crate) symbols: FxHashMap<&'data str, u64>,
    constructors: Vec<u64>,
    destructors: Vec<u64>,
    /// How many of the destructors, from the first, state no priority.
    pub(crate) plain_destructors: usize,
    /// The address of `__dso_handle`, unless an object or the resolver defines that.
    pub(crate) dso_handle: Option<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Block<'data> {
    pub(crate) section: Section<'data>,
    pub(crate) address: u64,
    pub(crate) bytes: Vec<u8>,
}

/// Sections that can be mapped as one, in order of address.
pub(crate) struct Segment<'a, 'data> {
    pub(crate) access: Access,
    pub(crate) extent: Range<u64>,
    pub(crate) blocks: Vec<&'a Block<'data>>,
}

impl<'data> Image<'data> {
    pub(crate) fn new(
        linker: &Linker<'data>,
        blocks: Vec<Block<'data>>,
        symbols: FxHashMap<&'data str, u64>,
        dso_handle: Option<u64>,
    ) -> Self {
        let constructors = functions(linker, &blocks, |role| match role {
            Role::Constructors { priority } => Some(*priority),
            _ => None,
        });
        let mut destructors = functions(linker, &blocks, |role| match role {
            Role::Destructors { priority } => Some(*priority),
            _ => None,
        });
        destructors.reverse();
        let plain = |role: &Role| {
            matches!(role, Role::Destructors { priority: LAST_PRIORITY }).then_some(0)
        };
        let plain_destructors = functions(linker, &blocks, plain).len();
        let header = linker.members.first().map(|first| (first.object.target, first.object.flags));
        Self { header, blocks, symbols, constructors, destructors, plain_destructors, dso_handle }
    }

    /// The image's sections, each of which has an address.
    pub fn sections(&self) -> impl ExactSizeIterator<Item = &Section<'data>> {
        self.blocks.iter().map(|block| &block.section)
    }

    /// What must be copied to a section's address: its contents, then the stubs that it needed.
    /// The rest of its size must be zeros, which for `.bss` is all of it.
    ///
    /// # Panics
    ///
    /// If the section is not one of this image's.
    pub fn bytes(&self, section: SectionId) -> &[u8] {
        &self.blocks[section.0].bytes
    }

    /// The address of a global, weak or common symbol. That of a Thumb function has bit 0 set.
    pub fn symbol(&self, name: &str) -> Option<u64> {
        self.symbols.get(name).copied()
    }

    /// The functions of `.preinit_array` and `.init_array`, in the order in which to call them.
    pub fn constructors(&self) -> &[u64] {
        &self.constructors
    }

    /// The functions of `.fini_array`, in the order in which to call them.
    pub fn destructors(&self) -> &[u64] {
        &self.destructors
    }

    /// A static ELF executable for Linux. It calls the constructors and `entry` with `(argc, argv, envp)`, then
    /// the destructors, and exits with the entry's result.
    ///
    /// Sections that differ in their access must not share a page.
    pub fn executable(&self, entry: &str) -> Result<Vec<u8>, Error> {
        let address = self.symbol(entry).filter(|&address| self.is_code(address));
        let no_entry = || Error::NoEntry(entry.to_owned());
        let (address, (target, flags)) = address.zip(self.header).ok_or_else(no_entry)?;
        executable::write(self, target, flags, address)
    }

    fn is_code(&self, address: u64) -> bool {
        let mut code = self.blocks.iter().filter(|block| block.section.access == Access::Execute);
        code.any(|block| block.extent().contains(&address))
    }

    /// In order of address. No two share a page.
    pub(crate) fn segments(&self, page_size: u64) -> Result<Vec<Segment<'_, 'data>>, Error> {
        let mut blocks: Vec<_> = self.blocks.iter().filter(|it| !it.extent().is_empty()).collect();
        blocks.sort_by_key(|block| block.address);
        let mut segments: Vec<Segment<'_, '_>> = Vec::new();
        for block in blocks {
            let (access, extent) = (block.section.access, block.extent());
            let page = extent.start - extent.start % page_size;
            match segments.last_mut().filter(|last| page < last.extent.end) {
                Some(last) if last.access == access => {
                    last.extent.end = extent.end;
                    last.blocks.push(block);
                }
                Some(_) => {
                    return Err(block
                        .section
                        .misplaced("shares a page with one of another access"));
                }
                None => segments.push(Segment { access, extent, blocks: vec![block] }),
            }
        }
        Ok(segments)
    }
}

impl Block<'_> {
    /// The addresses that it uses, without the room for stubs that were not needed.
    fn extent(&self) -> Range<u64> {
        let size = if self.section.is_blank { self.section.size } else { self.bytes.len() as u64 };
        self.address..self.address + size
    }
}

/// The addresses in the sections that have a priority, sorted by that.
fn functions(
    linker: &Linker<'_>,
    blocks: &[Block<'_>],
    priority: fn(&Role) -> Option<i32>,
) -> Vec<u64> {
    let Some(Target { machine, endian, .. }) = linker.target() else { return Vec::new() };
    let parts = linker.members.iter().flat_map(|member| &member.object.parts);
    let mut arrays: Vec<_> = parts
        .zip(blocks)
        .filter_map(|(part, block)| Some((priority(&part.role)?, block)))
        .collect();
    arrays.sort_by_key(|&(priority, _)| priority);
    let words =
        arrays.iter().flat_map(|(_, array)| array.bytes.chunks_exact(machine.address.size()));
    // A weak function may be absent.
    words.map(|word| machine.address.load(endian, word)).filter(|&address| address != 0).collect()
}
