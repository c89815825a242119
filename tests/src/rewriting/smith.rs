//! Random modules from `wasm-smith`, which end and whose results the specification fixes.

use arbitrary::{Arbitrary, Unstructured};
use wasm_smith::{Config, Module};

/// How many calls and turns of loops all exports together may take.
const FUEL: u32 = 2000;
const MAX_MEMORY_BYTES: u64 = 4 << 16;

/// The module that `entropy` decides, unless there is too little of it.
pub fn generate(entropy: &[u8]) -> Option<Vec<u8>> {
    let mut entropy = Unstructured::new(entropy);
    let config = config(&mut entropy).ok()?;
    let mut module = Module::new(config, &mut entropy).ok()?;
    module.ensure_termination(FUEL).ok()?;
    Some(module.to_bytes())
}

/// A random choice of proposals and instructions. The declarations are few, so that most of the entropy goes into code.
fn config(entropy: &mut Unstructured<'_>) -> arbitrary::Result<Config> {
    let chosen = Config::arbitrary(entropy)?;
    let has_references = chosen.reference_types_enabled;
    Ok(Config {
        allowed_instructions: match entropy.ratio(1, 4)? {
            true => chosen.allowed_instructions,
            false => wasm_smith::InstructionKinds::all(),
        },
        allow_floats: entropy.ratio(3, 4)?,
        canonicalize_nans: true,
        // Else most calls trap early.
        disallow_traps: entropy.ratio(2, 3)?,
        export_everything: entropy.ratio(3, 4)?,
        min_types: 2,
        max_types: 12,
        min_funcs: 2,
        max_funcs: 8,
        min_exports: 2,
        max_exports: 20,
        max_imports: entropy.int_in_range(0..=4)?,
        max_globals: 8,
        max_tags: 3,
        max_data_segments: 3,
        max_element_segments: 3,
        max_elements: 8,
        max_instructions: 400,
        max_memories: entropy.int_in_range(1..=2)?,
        max_memory32_bytes: MAX_MEMORY_BYTES,
        max_memory64_bytes: MAX_MEMORY_BYTES.into(),
        max_tables: if has_references { 3 } else { 1 },
        max_table_elements: 64,
        const_expr_fuel: 8,
        limit_arrays_in_const_exprs: true,
        // These are no part of WebAssembly 3.0.
        acquire_release_atomics_enabled: false,
        compact_imports_enabled: false,
        custom_descriptors_enabled: false,
        custom_page_sizes_enabled: false,
        multibyte_array_access_enabled: false,
        shared_everything_threads_enabled: false,
        wide_arithmetic_enabled: entropy.arbitrary()?,
        ..chosen
    })
}
