//! Runs a component for WASI 0.2 as a command.

use wasmtime::component::{Component, Linker, ResourceTable};
use wasmtime::error::Context;
use wasmtime::{Engine, Store};
use wasmtime_wasi::p2::bindings::sync::Command;
use wasmtime_wasi::{I32Exit, WasiCtx, WasiCtxView, WasiView, p2};

struct Host {
    wasi: WasiCtx,
    resources: ResourceTable,
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.resources }
    }
}

pub(super) fn is_component(bytes: &[u8]) -> bool {
    wasmparser::Parser::is_component(bytes)
}

pub(super) fn execute(engine: &Engine, wasi: WasiCtx, bytes: &[u8]) -> wasmtime::Result<()> {
    let component = Component::from_binary(engine, bytes)?;
    let mut linker = Linker::new(engine);
    p2::add_to_linker_sync(&mut linker)?;
    let mut store = Store::new(engine, Host { wasi, resources: ResourceTable::new() });
    let instance = linker.instantiate(&mut store, &component)?;
    let command = Command::new(&mut store, &instance).context("the component is no command")?;
    command.wasi_cli_run().call_run(&mut store)?.map_err(|()| I32Exit(1).into())
}
