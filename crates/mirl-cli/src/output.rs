//! Writes outputs whole or not at all, and never over an input.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Seek, SeekFrom, Write};
use std::path::{Display, Path, PathBuf};

use mirl_object::Contents;
use tempfile::NamedTempFile;

use crate::failure::Failure;
use crate::file_id::FileId;
use crate::source::{Source, is_standard};
use crate::terminal;

const STDOUT: u32 = 1;
const STDERR: u32 = 2;
/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// Bytes that are to be written to a path.
pub(crate) struct Output<'a> {
    path: &'a Path,
    contents: Contents<'a>,
    is_executable: bool,
    replaceable: Option<&'a Source>,
}

impl<'a> Output<'a> {
    pub(crate) fn new(path: &'a Path, contents: impl Into<Contents<'a>>) -> Self {
        Self { path, contents: contents.into(), is_executable: false, replaceable: None }
    }

    /// Whoever may read the file may also run it.
    pub(crate) fn executable(self) -> Self {
        Self { is_executable: true, ..self }
    }

    /// The output is a new version of `source`, so it may take that file's place.
    pub(crate) fn rewriting(self, source: Option<&'a Source>) -> Self {
        Self { replaceable: source, ..self }
    }

    pub(crate) fn write(self) -> Result<(), Failure> {
        write_together([self])
    }

    /// Does all that can be undone.
    fn prepare(&self) -> Result<Prepared, Failure> {
        let destination = Destination::of(self.path).map_err(|error| self.failure(&error))?;
        let (id, replaceable) = match &destination {
            Destination::Descriptor(number) => (FileId::of_descriptor(*number), None),
            _ => {
                (FileId::of_path(self.path), self.replaceable.and_then(|source| source.id.as_ref()))
            }
        };
        if id.is_some_and(|id| id.is_input() && Some(&id) != replaceable) {
            return Err(Failure::wrong_call(format_args!(
                "writing {} would overwrite an input",
                self.place()
            )));
        }
        let prepared = match destination {
            Destination::Descriptor(STDOUT) => Ok(Prepared::Stdout),
            Destination::Descriptor(STDERR) => Ok(Prepared::Stderr),
            Destination::Descriptor(_) | Destination::Special => {
                File::options().append(true).open(self.path).map(Prepared::Stream)
            }
            Destination::File(path) => self.draft(&path).map(|draft| Prepared::Draft(draft, path)),
        };
        prepared.map_err(|error| self.failure(&error))
    }

    /// A finished file beside `path`, with the permissions of the one that it is to replace.
    fn draft(&self, path: &Path) -> io::Result<NamedTempFile> {
        let mut draft = tempfile::Builder::new()
            .prefix(".mirl")
            .make_in(folder_of(path), |draft| File::create_new(draft))?;
        // What is skipped reads as zeros, and takes no room on most disks.
        for (offset, bytes) in self.contents.spans() {
            draft.seek(SeekFrom::Start(offset))?;
            draft.write_all(bytes)?;
        }
        draft.as_file().set_len(self.contents.size())?;
        let model = fs::metadata(path).or_else(|_| draft.as_file().metadata())?;
        let permissions = model.permissions();
        #[cfg(unix)]
        let permissions = {
            use std::os::unix::fs::PermissionsExt;
            let execute = if self.is_executable { (permissions.mode() & 0o444) >> 2 } else { 0 };
            fs::Permissions::from_mode(permissions.mode() | execute)
        };
        if permissions != draft.as_file().metadata()?.permissions() {
            draft.as_file().set_permissions(permissions)?;
        }
        Ok(draft)
    }

    fn commit(&self, prepared: Prepared) -> Result<(), Failure> {
        let outcome = match prepared {
            Prepared::Stdout => send(io::stdout().lock(), &self.contents),
            Prepared::Stderr => send(io::stderr().lock(), &self.contents),
            Prepared::Stream(file) => send(file, &self.contents),
            Prepared::Draft(draft, path) => draft.persist(path).map(drop).map_err(Into::into),
        };
        outcome.map_err(|error| self.failure(&error))
    }

    fn failure(&self, error: &io::Error) -> Failure {
        Failure::new(format_args!("cannot write {}: {error}", self.place()))
    }

    fn place(&self) -> Display<'_> {
        if is_standard(self.path) { Path::new("to standard output") } else { self.path }.display()
    }
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    Output::new(path, bytes).write()
}

/// Writes outputs that belong together. No file is replaced until every draft and stream is written.
pub(crate) fn write_together<'a>(
    outputs: impl IntoIterator<Item = Output<'a>>,
) -> Result<(), Failure> {
    let prepared = outputs.into_iter().map(|output| Ok((output.prepare()?, output)));
    let mut prepared = prepared.collect::<Result<Vec<_>, Failure>>()?;
    prepared.sort_by_key(|(prepared, _)| matches!(prepared, Prepared::Draft(..)));
    prepared.into_iter().try_for_each(|(prepared, output)| output.commit(prepared))
}

/// What a path leads to.
#[derive(PartialEq)]
enum Destination {
    /// One that the process was started with. What it leads to is appended to, never replaced.
    Descriptor(u32),
    /// A device, a pipe or a folder.
    Special,
    /// A regular file, or the place for one, after any symbolic links.
    File(PathBuf),
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if is_standard(path) {
            return Ok(Self::Descriptor(STDOUT));
        }
        let (mut path, descriptors) = (path.to_owned(), fs::canonicalize("/dev/fd").ok());
        for _ in 0..=MAX_LINKS {
            let folder = folder_of(&path);
            if let Some(number) = path.file_name().and_then(|name| name.to_str()?.parse().ok())
                && descriptors == Some(fs::canonicalize(folder)?)
            {
                return Ok(Self::Descriptor(number));
            }
            match fs::read_link(&path) {
                Ok(target) => path = folder.join(target),
                Err(_) if path.exists() && !path.is_file() => return Ok(Self::Special),
                Err(_) => return Ok(Self::File(path)),
            }
        }
        Err(io::Error::other("its symbolic links form a loop"))
    }
}

enum Prepared {
    Stdout,
    Stderr,
    Stream(File),
    Draft(NamedTempFile, PathBuf),
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether `path` leads to a stream or a device, which has no folder for further files.
pub(crate) fn is_stream(path: &Path) -> bool {
    matches!(Destination::of(path), Ok(Destination::Descriptor(_) | Destination::Special))
        && !path.is_dir()
}

pub(crate) fn is_stdout(path: &Path) -> bool {
    Destination::of(path).is_ok_and(|destination| destination == Destination::Descriptor(STDOUT))
}

/// Binary output would garble a terminal.
pub(crate) fn refuse_terminal(path: &Path, advice: &str) -> Result<(), Failure> {
    if io::stdout().is_terminal() && is_stdout(path) {
        return Err(Failure::wrong_call(format_args!("the output is binary: {advice}")));
    }
    Ok(())
}

pub(crate) fn print(bytes: &[u8]) -> Result<(), Failure> {
    write("-".as_ref(), bytes)
}

/// A reader that has seen enough is no error.
fn send(mut stream: impl Write + IsTerminal, contents: &Contents<'_>) -> io::Result<()> {
    static ZEROS: [u8; 1 << 14] = [0; 1 << 14];
    let is_terminal = stream.is_terminal();
    let written = contents.runs().try_for_each(|(zeros, bytes)| {
        for done in (0..zeros).step_by(ZEROS.len()) {
            stream.write_all(&ZEROS[..(zeros - done).min(ZEROS.len() as u64) as usize])?;
        }
        if is_terminal {
            stream.write_all(terminal::escape(&String::from_utf8_lossy(bytes)).as_bytes())
        } else {
            stream.write_all(bytes)
        }
    });
    match written.and_then(|()| stream.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}
