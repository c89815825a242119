//! The readers in front of the compiler. What they accept is printed, compiled and validated.

use mirl::{Compiled, Error, Features, Item, Module, OptLevel, Options, OutputKind, Target};
use mirl_interp::internal::{STACK_BYTES, generate, validate};

use super::{Checked, Verdict, dwarf, ensure, fault, refused};

pub(super) fn mirl_text(text: &str) -> Checked {
    let mut module = Module::parse(text).map_err(refused)?;
    if module.debug().is_empty() {
        module.describe_by_text("input.mirl", text);
    }
    any_module(&module)
}

pub(super) fn llvm_ir(bytes: &[u8]) -> Checked {
    // This one reads each body only when it is compiled.
    let plain = mirl_llvm::read(bytes).map_err(refused)?;
    // A final module leaves zeros out, so bulky data costs it nothing.
    let options = Options::new().threads(1);
    _ = mirl::compile_source(&plain, &options).map_err(refused);
    let described = mirl_llvm::ReadOptions::new()
        .debug(true)
        .read(bytes)
        .and_then(|module| module.into_module());
    any_module(&described.map_err(refused)?)
}

pub(super) fn row(text: &str) -> Checked {
    let target = Target::from_ron(text).map_err(refused)?;
    let module = generate(text.len() as u64, &target).module;
    compile(&module, &target, OptLevel::None)
}

fn any_module(module: &Module) -> Checked {
    module.verify().map_err(|errors| refused(Error::Invalid(errors)))?;
    let reread = Module::parse(&module.to_string()).map_err(fault("printed text is refused"))?;
    reread.verify().map_err(Error::Invalid).map_err(fault("printed text is invalid"))?;
    let target = module.stated_target("wasm32").map_err(refused)?;
    if module.symbols().any(|symbol| is_bulky(&module.declaration(symbol).item)) {
        return Ok(());
    }
    let other_width = if target.pointer_bits() == 32 { "wasm64" } else { "wasm32" };
    let builds = [
        (target.clone(), OptLevel::None),
        (target.clone(), OptLevel::Speed),
        (target.with_features(Features::empty()), OptLevel::Size),
        (
            Target::named(other_width).map_err(refused)?.with_features(Features::all()),
            OptLevel::Speed,
        ),
    ];
    let compiled = builds.map(|(target, level)| compile(module, &target, level));
    // A refusal of one build must not hide a fault of another.
    let stops = compiled.into_iter().filter_map(Result::err);
    stops.max_by_key(|verdict| *verdict != Verdict::Refused).map_or(Ok(()), Err)
}

/// An object holds all its data, even zeros, so data below the limit on size rightly takes that much memory.
fn is_bulky(item: &Item) -> bool {
    matches!(item, Item::Data(data) if (1 << 24..1 << 31).contains(&data.initializer.size(4)))
}

fn compile(module: &Module, target: &Target, level: OptLevel) -> Checked {
    object(module, target, level)?;
    final_module(module, target, level).map(drop)
}

/// The object is linked so that all its functions stay, and whatever it lacks is imported.
pub(super) fn object(module: &Module, target: &Target, level: OptLevel) -> Checked {
    let options = options(target, level).output(OutputKind::Object).debug(true);
    let object = mirl::compile(module, &options).map_err(refused)?;
    mirl_object::File::from_bytes(object.bytes()).map_err(fault("our object is refused"))?;
    let mut options = mirl_link::Options::default();
    (options.allow_undefined, options.keep_unreached) = (true, true);
    let input = mirl_link::Input::new("object", object.bytes());
    // A name or a size can be fit for an object, and not for a module.
    let Ok(linked) = mirl_link::link(&[input], &options) else { return Ok(()) };
    // A variable that is imported here would come from another object.
    let target = target.clone().with_features(target.features() | Features::MUTABLE_GLOBALS);
    validate(&linked.bytes, &target).map_err(fault("invalid object"))?;
    dwarf::read_all(&linked.bytes).map_err(fault("unreadable DWARF of an object"))
}

pub(super) fn final_module(module: &Module, target: &Target, level: OptLevel) -> Checked<Compiled> {
    let compiled = mirl::compile(module, &options(target, level)).map_err(refused)?;
    validate(compiled.bytes(), target).map_err(fault("invalid module"))?;
    let options = options(target, level).debug(true).source_map("map");
    let described = mirl::compile(module, &options).map_err(fault("refused with debug info"))?;
    ensure(code(described.bytes()) == code(compiled.bytes()), "debug info changes the code")?;
    dwarf::read_all(described.bytes()).map_err(fault("unreadable DWARF of a module"))?;
    Ok(compiled)
}

fn options(target: &Target, level: OptLevel) -> Options {
    let options = Options::new().target(target.clone()).level(level).threads(1).verify_each(true);
    options.link(|link| link.stack_size = STACK_BYTES)
}

fn code(wasm: &[u8]) -> Vec<&[u8]> {
    let payloads = wasmparser::Parser::new(0).parse_all(wasm).map_while(Result::ok);
    let body = |payload| match payload {
        wasmparser::Payload::CodeSectionEntry(body) => Some(body.as_bytes()),
        _ => None,
    };
    payloads.filter_map(body).collect()
}
