//! Wraps a final module as a component for WASI 0.2.

use wasi_preview1_component_adapter_provider as adapters;
use wit_component::ComponentEncoder;

/// How a host uses a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ComponentKind {
    /// The host runs the component once. The module's `_start` becomes the export `wasi:cli/run`.
    Command,
    /// The host calls the exports that the module's `component-type` sections describe.
    Reactor,
}

/// Why a module does not become a component, such as an import that no interface describes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the module cannot become a component: {0}")]
pub struct ComponentError(String);

/// Makes a component of a final `module`. It needs the cargo feature `component`.
///
/// Imports from WASI preview 1 go through Wasmtime's adapter. Any others must be described by the module's
/// `component-type` sections, as those of `wit-bindgen` and of wasi-libc for WASI 0.2 are.
///
/// Unless the module exports `cabi_realloc`, the adapter grows the memory for its own use before the module's code
/// runs. The module's allocator must not take those pages for its own.
///
/// # Errors
/// If the module is invalid, or its imports and exports do not fit its interfaces.
pub fn make_component(module: &[u8], kind: ComponentKind) -> Result<Vec<u8>, ComponentError> {
    let adapter = match kind {
        ComponentKind::Command => adapters::WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER,
        ComponentKind::Reactor => adapters::WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
    };
    let encode = || {
        let encoder = ComponentEncoder::default().validate(true).module(module)?;
        encoder.adapter(adapters::WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, adapter)?.encode()
    };
    encode().map_err(|error| ComponentError(format!("{error:#}")))
}
