//! Finds and reads the objects and archives of a link.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use mirl::{Module, ModuleSource};
use mirl_link::Input;
use mirl_object::{Archive, Member, Object, is_shared_library};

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
            false => Object::from_bytes(source.bytes).is_ok_and(offers),
        };
        has(module) || files.iter().any(in_file)
    };
    let needs_start = MAINS.into_iter().any(defines) && !defines(START);
    needs_start.then(|| Linkable::read(&find(START_FILE, folders, false)?)).transpose()
}

/// The file that `-l name` means, in the first folder that has one: `libname.so` if `may_be_shared`, else `libname.a`.
/// After a colon it is exactly that name.
pub(crate) fn find(
    name: &str,
    folders: &[PathBuf],
    may_be_shared: bool,
) -> Result<PathBuf, Failure> {
    let extensions = may_be_shared.then_some("so").into_iter().chain(["a"]);
    let files = match name.strip_prefix(':') {
        Some(file) => vec![file.to_owned()],
        None => extensions.map(|extension| format!("lib{name}.{extension}")).collect(),
    };
    let mut paths = folders.iter().flat_map(|folder| files.iter().map(|file| folder.join(file)));
    let missing =
        || Failure::new(format_args!("no folder given with -L has {}", files.join(" or ")));
    paths.find(|path| path.is_file()).ok_or_else(missing)
}

/// How the flags before an input say that it is linked.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mode {
    /// Every member of an archive is linked.
    pub(crate) is_whole: bool,
    /// An object is linked only if it is needed.
    pub(crate) is_in_library: bool,
    /// A shared library is loaded only if it is needed.
    pub(crate) is_as_needed: bool,
    /// Whether shared libraries are allowed. By default that depends on the output.
    pub(crate) is_dynamic: Option<bool>,
}

/// An object, a library or bitcode, with the symbols that it leaves to the host.
pub(crate) struct Linkable {
    source: Source,
    imports: Vec<String>,
    mode: Mode,
}

impl Linkable {
    /// As for `wasm-ld`, a file `NAME.imports` beside an archive lists such symbols.
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let (source, list) = (Source::read(path)?, path.with_extension("imports"));
        let is_archive = matches!(Archive::from_bytes(source.bytes), Ok(Some(_)))
            || matches!(Archive::thin_members(source.bytes), Ok(Some(_)));
        let imports = if is_archive && list.is_file() { read_names(&list)? } else { Vec::new() };
        Ok(Self { source, imports, mode: Mode::default() })
    }

    /// The file at `path`, or the files that it names if it is a thin archive.
    pub(crate) fn read_all(path: &Path, mode: Mode) -> Result<Vec<Self>, Failure> {
        let Self { source, mut imports, .. } = Self::read(path)?;
        let refusal = |cause: &dyn Display| Failure::new(format_args!("{}: {cause}", source.name));
        if is_shared_library(source.bytes) && mode.is_dynamic != Some(true) {
            return Err(refusal(
                &"this is a shared library, but the link is static; `mirl link -Bdynamic` takes it",
            ));
        }
        let Some(members) = Archive::thin_members(source.bytes).map_err(|cause| refusal(&cause))?
        else {
            return Ok(vec![Self { source, imports, mode }]);
        };
        let (mode, mut files) = (Mode { is_in_library: true, ..mode }, Vec::new());
        for member in members {
            let mut file = Source::read(
                &path
                    .parent()
                    .filter(|it| *it != Path::new(""))
                    .unwrap_or(Path::new("."))
                    .join(member),
            )?;
            file.name = format!("{}({member})", source.name);
            if Member::standalone(file.bytes).holds_code() {
                files.push(Self { source: file, imports: std::mem::take(&mut imports), mode });
            }
        }
        Ok(files)
    }

    pub(crate) fn into_input(self) -> Input<'static> {
        let Self { source, imports, mode } = self;
        let is_on_demand =
            if is_shared_library(source.bytes) { mode.is_as_needed } else { mode.is_in_library };
        let input = Input::new(source.name, source.bytes).allow_undefined(imports);
        let input = if is_on_demand { input.on_demand() } else { input };
        if mode.is_whole { input.whole_archive() } else { input }
    }
}

/// The names in a file that has one on each line. A line that starts with `#` is a comment.
pub(crate) fn read_names(path: &Path) -> Result<Vec<String>, Failure> {
    let source = Source::read(path)?;
    let text = source.text()?;
    let lines = mirl_text::lines(text.as_bytes()).map(|line| text[line].trim());
    Ok(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect())
}
