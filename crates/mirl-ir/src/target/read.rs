//! Reads a row from RON and checks it. An error names the field that it is about.

use mirl_text::LineIndex;
use ron::Deserializer;
use ron::error::SpannedError;

use super::TargetError;
use super::row::Row;

pub(super) fn row(text: &str) -> Result<Row, TargetError> {
    // RON ends a comment only at a line feed.
    let body = &mirl_text::normalise(text);
    let syntax = |field: String, error: SpannedError| TargetError::Syntax {
        offset: LineIndex::new(text.as_bytes()).offset(error.span.start.line, error.span.start.col),
        cause: format!("{field}{}", error.code),
    };
    let mut input = Deserializer::from_str(body).map_err(|error| syntax(String::new(), error))?;
    let row = serde_path_to_error::deserialize(&mut input)
        .map_err(|error| syntax(prefix(error.path()), input.span_error(error.into_inner())))?;
    input.end().map_err(|error| syntax(String::new(), input.span_error(error)))?;
    check(&row)?;
    Ok(row)
}

/// What stands before a message about the field at `path`.
fn prefix(path: &serde_path_to_error::Path) -> String {
    let fields = path.iter().filter_map(|segment| match segment {
        serde_path_to_error::Segment::Map { key } => Some(key.as_str()),
        _ => None,
    });
    match fields.collect::<Vec<_>>().join(".") {
        path if path.is_empty() => path,
        path => format!("`{path}`: "),
    }
}

fn check(Row { layout, host, .. }: &Row) -> Result<(), TargetError> {
    let require = |holds: bool, field, expected| {
        if holds { Ok(()) } else { Err(TargetError::Field { field, expected }) }
    };
    let is_alignment = |bytes: u32| bytes.is_power_of_two() && (8..=4096).contains(&bytes);
    require(matches!(layout.pointer_bits, 32 | 64), "layout.pointer_bits", "32 or 64")?;
    require(
        is_alignment(layout.max_scalar_align),
        "layout.max_scalar_align",
        "a power of two from 8 to 4096",
    )?;
    require(
        layout.max_float_align.is_none_or(is_alignment),
        "layout.max_float_align",
        "a power of two from 8 to 4096",
    )?;
    require(
        is_alignment(layout.stack_align),
        "layout.stack_align",
        "a power of two from 8 to 4096",
    )?;
    let Some(host) = host else { return Ok(()) };
    let is_aligned = |bytes: u64| bytes > 0 && bytes.is_multiple_of(layout.stack_align.into());
    require(
        is_aligned(host.image_base),
        "host.image_base",
        "a positive multiple of `layout.stack_align`",
    )?;
    require(
        is_aligned(host.stack_size),
        "host.stack_size",
        "a positive multiple of `layout.stack_align`",
    )?;
    require(
        host.stack_size <= host.image_base,
        "host.stack_size",
        "at most `host.image_base`, as it lies below it",
    )
}
