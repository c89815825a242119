//! Finds and reads the objects and archives of a link.

use std::path::PathBuf;

use mirl::Module;
use mirl_link::Input;
use mirl_object::internal::Object;

use crate::arguments::Linking;
use crate::failure::Failure;
use crate::source::Source;

/// What clang calls a C program's `main`.
const MAINS: [&str; 3] = ["main", "__main_void", "__main_argc_argv"];
const START: &str = "_start";
/// The object of wasi-libc whose `_start` calls `main`.
const START_FILE: &str = ":crt1-command.o";

/// What a module is linked with. As with a C compiler, `-lc` brings a `_start` if only that is missing.
pub(crate) fn for_module(module: &Module, flags: &Linking) -> Result<Vec<Input<'static>>, Failure> {
    let mut sources =
        flags.inputs.iter().map(|path| Source::read(path)).collect::<Result<Vec<_>, _>>()?;
    let defines = |name: &str| {
        let offers = |object: Object<'_>| {
            object.symbols.iter().any(|symbol| symbol.is_offered() && symbol.name == name)
        };
        module.find(name).is_some_and(|symbol| module.declaration(symbol).linkage.is_definition())
            || sources.iter().any(|source| Object::read(&source.bytes).is_ok_and(offers))
    };
    let needs_start = flags.libraries.iter().any(|name| name == "c")
        && MAINS.into_iter().any(defines)
        && !defines(START);
    for name in flags.libraries.iter().map(String::as_str).chain(needs_start.then_some(START_FILE))
    {
        sources.push(Source::read(&find(name, &flags.folders)?)?);
    }
    Ok(sources.into_iter().map(input).collect())
}

/// The file that `-l name` means: `libname.a`, or after a colon exactly that name, in the first folder that has it.
pub(crate) fn find(name: &str, folders: &[PathBuf]) -> Result<PathBuf, Failure> {
    let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), str::to_owned);
    let found = folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file());
    found.ok_or_else(|| Failure::new(format_args!("no folder given with -L has {file}")))
}

/// The bytes stay until the process ends.
pub(crate) fn input(source: Source) -> Input<'static> {
    let source: &Source = Box::leak(source.into());
    Input::new(&source.name, &*source.bytes)
}
