//! What the host of a module expects of it.

use mirl_object::internal::PAGE_SIZE;

/// The choices of a link that the objects do not make.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Where undefined functions and globals come from, unless they name a module. The default is `env`.
    pub import_module: String,
    /// Where data starts. The stack grows down from there. It is raised as far as `stack_size` needs,
    /// and to a multiple of 16. The default is one page.
    pub image_base: u64,
    /// The least number of bytes for the stack. The default is one page.
    pub stack_size: u64,
    /// The function that starts the program. It is exported, and it is an error if no object defines it.
    pub entry: Option<String>,
    /// More symbols to export. They may be the linker's own, such as `__heap_base`.
    pub exports: Vec<String>,
    /// The most bytes that the memory may grow to, rounded down to whole pages.
    /// A shared memory must have a maximum, which is by default 4 GiB, or 16 GiB for wasm64.
    pub max_memory: Option<u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            import_module: "env".to_owned(),
            image_base: PAGE_SIZE,
            stack_size: PAGE_SIZE,
            entry: None,
            exports: Vec::new(),
            max_memory: None,
        }
    }
}
