//! Compares LLVM triples, which each front end spells in its own way.

/// Whether two triples name one architecture and one kind of host.
pub(super) fn are_alike(a: &str, b: &str) -> bool {
    telling_parts(a).eq(telling_parts(b))
}

/// The parts of a triple that say something about the code.
///
/// Every version of WASI has the same core modules and the same C ABI. Zig adds the number of the version,
/// and the C library.
fn telling_parts(triple: &str) -> impl Iterator<Item = &str> {
    let is_version = |version: &str| {
        let digits = version.strip_prefix('p').unwrap_or(version);
        digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
    };
    triple.split('-').filter_map(move |part| match part {
        "" | "unknown" | "none" | "freestanding" | "musl" => None,
        _ if part.strip_prefix("wasi").is_some_and(is_version) => Some("wasi"),
        _ => Some(part),
    })
}
