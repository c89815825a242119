//! The sections that only describe the program, and what they hold in place of something that is gone.

/// The value for a relocation whose target is gone, if the section only describes the program.
/// Any other section keeps its targets alive.
pub(crate) fn tombstone(section: &str) -> Option<u64> {
    match section {
        // In these lists, all ones would select a new base address.
        ".debug_ranges" | ".debug_loc" => Some(u64::MAX - 1),
        _ if section.starts_with(".debug_") || section.starts_with("llvm.func_attr.") => {
            Some(u64::MAX)
        }
        _ => None,
    }
}
