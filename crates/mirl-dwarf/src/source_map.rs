//! Source maps, version 3. For wasm the whole module is one line, and a column is an offset in its file.

use mirl_ir::debug::{Info, Location};
use mirl_ir::internal::debug_info_fault;

use crate::{Error, Function};

const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Gathers the lines of a final module's functions.
#[derive(Debug)]
pub struct SourceMap<'a> {
    info: &'a Info,
    /// From each offset on: the file, line and column, all from 0, or nothing.
    segments: Vec<(u64, Option<[u32; 3]>)>,
}

impl<'a> SourceMap<'a> {
    /// A map with no functions yet.
    ///
    /// # Errors
    /// If `info` names something that it lacks.
    pub fn new(info: &'a Info) -> Result<Self, Error> {
        debug_info_fault(info)?;
        Ok(Self { info, segments: Vec::new() })
    }

    /// Adds a function whose body starts `start` bytes into the module's file.
    ///
    /// # Errors
    /// If the function's rows are out of order, or it names something that does not exist.
    pub fn add_function(&mut self, start: u32, function: &Function) -> Result<(), Error> {
        function.check(self.info)?;
        let source = |location: &Location| {
            Some([
                self.info.file_of(location).as_bits(),
                location.line.checked_sub(1)?,
                location.column.saturating_sub(1),
            ])
        };
        let prologue = function.prologue(self.info);
        let rows = function.stretches().map(|(row, _)| (row.offset, source(&row.location)));
        let all = [(0, source(&prologue))].into_iter().chain(rows).chain([(function.size, None)]);
        self.segments
            .extend(all.map(|(offset, source)| (u64::from(start) + u64::from(offset), source)));
        Ok(())
    }

    /// The map as JSON.
    pub fn finish(mut self) -> String {
        self.segments.sort_by_key(|&(offset, _)| offset);
        let (mut mappings, mut last) = (String::new(), [0; 4]);
        for same_offset in self.segments.chunk_by(|a, b| a.0 == b.0) {
            let source = same_offset.iter().rev().find_map(|&(_, source)| source);
            let fields = [same_offset[0].0 as i64]
                .into_iter()
                .chain(source.into_iter().flatten().map(i64::from));
            mappings.extend((!mappings.is_empty()).then_some(','));
            for (field, last) in fields.zip(&mut last) {
                push_vlq(&mut mappings, field - std::mem::replace(last, field));
            }
        }
        let sources: Vec<_> = self.info.files.values().collect();
        serde_json::json!({ "version": 3, "sources": sources, "names": [], "mappings": mappings })
            .to_string()
    }
}

/// The sign is the lowest bit. Each digit has five bits, and a sixth that says that more follow.
fn push_vlq(out: &mut String, number: i64) {
    let mut rest = number.unsigned_abs() << 1 | u64::from(number < 0);
    while rest >= 32 {
        out.push(BASE64[32 + rest as usize % 32].into());
        rest /= 32;
    }
    out.push(BASE64[rest as usize].into());
}
