//! The process that runs the checks, from both sides: inputs go down a pipe, and verdicts come back as lines.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, panic, thread};

use crate::subject::Subject;
use crate::verdict::{Fault, Verdict};
use crate::{Result, checks};

/// Far more than an input of some kilobytes needs, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(20);
const MEMORY_KIB: u32 = 1 << 20;

/// Answers until the pipe closes.
pub(crate) fn serve(mirl: &Path) -> Result {
    static PANIC: Mutex<Option<Fault>> = Mutex::new(None);
    panic::set_hook(Box::new(|info| {
        let place = info.location().map(ToString::to_string).unwrap_or_default();
        let detail = info.payload_as_str().unwrap_or_default().to_owned();
        *PANIC.lock().unwrap() = Some(Fault { kind: format!("panic at {place}"), detail });
    }));
    let mut header = [0; 5];
    while io::stdin().read_exact(&mut header).is_ok() {
        let [subject, length @ ..] = header;
        let subject = Subject::all().nth(subject.into()).ok_or("no such subject")?;
        let mut input = vec![0; u32::from_le_bytes(length) as usize];
        io::stdin().read_exact(&mut input)?;
        let verdict = panic::catch_unwind(|| checks::check(subject, &input, mirl));
        let panicked = |_| Verdict::Fault(PANIC.lock().unwrap().take().expect("the hook ran"));
        println!("{}", verdict.unwrap_or_else(panicked));
    }
    Ok(())
}

/// Has inputs checked, and replaces the process whenever one kills or stalls it.
pub(crate) struct Worker {
    mirl: PathBuf,
    process: Option<Process>,
}

impl Worker {
    pub(crate) fn new(mirl: &Path) -> Self {
        Self { mirl: mirl.to_owned(), process: None }
    }

    pub(crate) fn check(&mut self, subject: Subject, input: &[u8]) -> Result<Verdict> {
        let mut process = self.process.take().map_or_else(|| Process::start(&self.mirl), Ok)?;
        let length = u32::try_from(input.len())?.to_le_bytes();
        process.inputs.write_all(&[&[subject as u8], &length[..], input].concat())?;
        let end = match process.lines.recv_timeout(PATIENCE) {
            Ok(line) if let Some(verdict) = Verdict::parse(&line) => {
                self.process = Some(process);
                return Ok(verdict);
            }
            Ok(last_words) => last_words,
            Err(RecvTimeoutError::Timeout) => "hangs".to_owned(),
            Err(RecvTimeoutError::Disconnected) => "dies without a word".to_owned(),
        };
        Ok(Verdict::Fault(Fault::new(format_args!("{}: {end}", subject.name()))))
    }
}

struct Process {
    child: Child,
    inputs: ChildStdin,
    /// Of both standard output and standard error.
    lines: Receiver<String>,
}

impl Process {
    fn start(mirl: &Path) -> Result<Self> {
        let (reader, writer) = io::pipe()?;
        // The limit is soft, so that an engine can lift it.
        let limited = format!("ulimit -c 0; ulimit -S -v {MEMORY_KIB}; exec \"$@\"");
        let mut command = Command::new("sh");
        command.args(["-c", &limited, "sh"]).args(env::args_os().next()).arg("work").arg(mirl);
        command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
        let mut child = command.spawn()?;
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let lines = BufReader::new(reader).lines().map_while(io::Result::ok);
            lines.filter(|line| !line.is_empty()).try_for_each(|line| sender.send(line))
        });
        Ok(Self { inputs: child.stdin.take().expect("it is piped"), child, lines })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
