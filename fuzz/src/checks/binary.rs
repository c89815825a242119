//! The readers of objects and shaders. What they accept is written again, linked or rewritten.

use std::num::NonZeroU32;

use mirl_link::{ExportScope, Input};
use mirl_object::{File, YamlOptions};
use mirl_spirv::Pass;
use mirl_spirv::passes::{ClampIndices, CountBlocks, LimitLoops, StripDebug};

use super::{Checked, ensure, fault, refused};

pub(super) fn yaml(text: &str) -> Checked {
    object(&File::from_yaml(text, &YamlOptions::new()).map_err(refused)?.to_bytes())
}

pub(super) fn object(bytes: &[u8]) -> Checked {
    let linked = link(bytes);
    let file = File::from_bytes(bytes).map_err(refused)?;
    File::from_bytes(&file.to_bytes()).map_err(fault("a rewritten object is refused"))?;
    if let Ok(text) = file.to_yaml() {
        File::from_yaml(&text, &YamlOptions::new()).map_err(fault("our YAML is refused"))?;
    }
    linked
}

/// A linker copies code unread, so damaged code makes an invalid module: the output is not validated.
pub(super) fn link(bytes: &[u8]) -> Checked {
    let mut options = mirl_link::Options::default();
    options.allow_undefined = true;
    options.export_scope = ExportScope::All;
    options.keep_symbols = vec!["main".to_owned(), "__main_void".to_owned()];
    let input = Input::new("input", bytes);
    let by_need = mirl_link::link(std::slice::from_ref(&input), &options).map_err(refused);
    options.keep_unreached = true;
    mirl_link::link(&[input.whole_archive()], &options).map_err(refused).and(by_need).map(drop)
}

pub(super) fn elf(bytes: &[u8]) -> Checked {
    let mut linker = mirl_dyld::Linker::new();
    linker.add(mirl_dyld::Object::from_bytes("input", bytes).map_err(refused)?).map_err(refused)?;
    linker.lay_out(0x40_0000).map_err(refused)?;
    // Far symbols need stubs.
    let images = [0x50_0000, 0x7000_0000].map(|address| {
        linker.resolve(|_| Some(address)).and_then(|it| it.executable("main")).map_err(refused)
    });
    let [near, far] = images;
    near.or(far).map(drop)
}

pub(super) fn spirv(bytes: &[u8]) -> Checked {
    let module = mirl_spirv::Module::from_bytes(bytes).map_err(refused)?;
    ensure(module.to_bytes() == bytes, "a shader changes with no pass")?;
    let passes: [&mut dyn Pass; 4] = [
        &mut CountBlocks::new(7),
        &mut ClampIndices::new(),
        &mut LimitLoops::new(NonZeroU32::MAX),
        &mut StripDebug::new(),
    ];
    let rewritten = passes.map(|pass| module.transform(pass).map(drop).map_err(refused));
    rewritten.into_iter().collect()
}
