//! Finds and reads the objects and archives of a link.

use std::path::{Path, PathBuf};

use mirl::{Module, ModuleSource};
use mirl_link::Input;
use mirl_object::{Archive, Object};

use crate::failure::Failure;
use crate::source::Source;

/// What clang calls a C program's `main`.
const MAINS: [&str; 3] = ["main", "__main_void", "__main_argc_argv"];
const START: &str = "_start";
/// The object of wasi-libc whose `_start` calls `main`.
const START_FILE: &str = ":crt1-command.o";

/// As with a C compiler, `-lc` brings a `_start` if only that is missing from the module and the `files`.
pub(crate) fn start_file(
    module: &Module,
    files: &[Linkable],
    folders: &[PathBuf],
) -> Result<Option<Linkable>, Failure> {
    let defines = |name: &str| {
        let offers = |object: Object<'_>| {
            object
                .symbols()
                .iter()
                .any(|symbol| symbol.is_external_definition() && symbol.name() == name)
        };
        let has = |module: &Module| {
            module
                .find(name)
                .is_some_and(|symbol| module.declaration(symbol).linkage.is_definition())
        };
        let in_file = |Linkable { source, .. }: &Linkable| match source.is_bitcode() {
            true => mirl_llvm::read(source.bytes).is_ok_and(|ir| has(ir.module())),
            false => Object::read(source.bytes).is_ok_and(offers),
        };
        has(module) || files.iter().any(in_file)
    };
    let needs_start = MAINS.into_iter().any(defines) && !defines(START);
    needs_start.then(|| Linkable::read(&find(START_FILE, folders)?)).transpose()
}

/// The file that `-l name` means: `libname.a`, or after a colon exactly that name, in the first folder that has it.
pub(crate) fn find(name: &str, folders: &[PathBuf]) -> Result<PathBuf, Failure> {
    let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), str::to_owned);
    let found = folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file());
    found.ok_or_else(|| Failure::new(format_args!("no folder given with -L has {file}")))
}

/// An object, an archive or bitcode, with the symbols that it leaves to the host.
pub(crate) struct Linkable {
    source: Source,
    imports: Vec<String>,
    is_whole: bool,
}

impl Linkable {
    /// As for `wasm-ld`, a file `NAME.imports` beside an archive lists such symbols.
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let (source, list) = (Source::read(path)?, path.with_extension("imports"));
        let is_archive = matches!(Archive::read(source.bytes), Ok(Some(_)));
        let imports = if is_archive && list.is_file() { read_names(&list)? } else { Vec::new() };
        Ok(Self { source, imports, is_whole: false })
    }

    /// The same file. Of an archive that `is_whole`, every member is linked.
    pub(crate) fn whole(self, is_whole: bool) -> Self {
        Self { is_whole, ..self }
    }

    pub(crate) fn into_input(self) -> Input<'static> {
        let input = Input::new(self.source.name, self.source.bytes).allow_undefined(self.imports);
        if self.is_whole { input.whole_archive() } else { input }
    }
}

/// The names in a file that has one on each line. A line that starts with `#` is a comment.
pub(crate) fn read_names(path: &Path) -> Result<Vec<String>, Failure> {
    let source = Source::read(path)?;
    let text = source.text()?;
    let lines = mirl_text::lines(text.as_bytes()).map(|line| text[line].trim());
    Ok(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect())
}
