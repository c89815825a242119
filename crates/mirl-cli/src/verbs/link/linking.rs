//! The linker's flags, as the verbs that compile take them.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use mirl::{Module, Options};

use super::flags::{Action, COMMON, Flag};
use super::job::{Job, Named};
use super::lto::BitcodeCompiler;
use crate::arguments::Compilation;
use crate::demangle;
use crate::failure::Failure;
use crate::libraries::{self, Linkable};
use crate::verbs::target;

const INPUTS: &str = "inputs";
/// The flag that alone asks for nothing.
const FOLDER: &str = "library-path";
/// What a flag has for a value if it was given none. No word of a command line can be this.
const NO_VALUE: &str = "\0";

/// The inputs and flags of a link, in their order.
#[derive(Debug)]
pub(crate) struct Linking(Vec<Word>);

#[derive(Debug)]
enum Word {
    Input(PathBuf),
    /// A position in [`COMMON`], and the value.
    Flag(usize, Option<String>),
}

/// The long name of a flag, if it has one.
fn name((names, ..): &Flag) -> &'static str {
    names[names.len() - 1]
}

fn spelling(flag: &Flag) -> String {
    let name = name(flag);
    format!("{}{name}", if name.len() == 1 { "-" } else { "--" })
}

impl Linking {
    #[cfg(feature = "run")]
    pub(crate) fn files(&self) -> impl Iterator<Item = &std::path::Path> {
        self.0.iter().filter_map(|word| match word {
            Word::Input(path) => Some(path.as_path()),
            Word::Flag(..) => None,
        })
    }

    /// The first word that asks something of a link, for a verb that turns out to make none.
    pub(crate) fn first_request(&self) -> Option<String> {
        self.0.iter().find_map(|word| match *word {
            Word::Input(ref path) => Some(path.display().to_string()),
            Word::Flag(flag, _) => (name(&COMMON[flag]) != FOLDER).then(|| spelling(&COMMON[flag])),
        })
    }

    /// Adds the inputs and the flags to `options`, which have their target. Bitcode among them is compiled as `flags` say.
    pub(crate) fn apply(
        &self,
        module: &Module,
        flags: &Compilation,
        options: Options,
    ) -> Result<(Options, Job), Failure> {
        // What a link starts from depends on its inputs, so the words are read twice.
        let mut named = self.job(mirl::LinkOptions::default())?;
        // As with a C compiler, the libraries come last.
        named.inputs.sort_by_key(|(input, _)| matches!(input, Named::Library(_)));
        let mut files = named.read_inputs()?;
        let has_libc = named
            .inputs
            .iter()
            .any(|(input, _)| matches!(input, Named::Library(name) if name == "c"));
        if has_libc && !named.states_entry {
            files.extend(libraries::start_file(module, &files, &named.folders)?);
        }
        let options = files.into_iter().map(Linkable::into_input).fold(options, Options::link_with);

        let mut job = self.job(options.link_options_for(module).map_err(Failure::new)?)?;
        job.place_data().map_err(Failure::wrong_call)?;
        job.read_undefined_list()?;
        job.compiler = BitcodeCompiler {
            features: target::enabled(&flags.machine),
            level: flags.level,
            threads: flags.jobs.map_or(0, usize::from),
            ..BitcodeCompiler::default()
        };
        job.allow_bitcode();
        let settled = job.options.clone();
        Ok((options.link(move |link| link.clone_from(&settled)), job))
    }

    fn job(&self, options: mirl::LinkOptions) -> Result<Job, Failure> {
        let mut job = Job { options, ..Job::default() };
        job.options.demangler = Some(demangle::symbol);
        for word in &self.0 {
            match word {
                Word::Input(path) => job.add(Named::File(path.clone())),
                Word::Flag(flag, value) => {
                    let flag @ (.., action) = &COMMON[*flag];
                    let applied = action.apply(&mut job, &spelling(flag), value.as_deref());
                    applied.map_err(Failure::wrong_call)?;
                }
            }
        }
        Ok(job)
    }
}

fn argument(flag @ &(names, purpose, ref action): &Flag) -> Arg {
    let letter = names.iter().find_map(|name| name.parse::<char>().ok());
    let argument = Arg::new(name(flag))
        .short(letter)
        .long(names.iter().copied().find(|name| name.len() > 1))
        .help(purpose)
        .help_heading("Linking")
        .action(ArgAction::Append);
    match (action, action.required_value()) {
        (_, Some(form)) => argument.value_name(form),
        (Action::Optional(form, _), None) => argument
            .value_name(form)
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value(NO_VALUE),
        // clap keeps the position of each value, but of a switch only the last.
        (_, None) => argument.num_args(0).default_missing_value(NO_VALUE),
    }
}

impl Args for Linking {
    fn augment_args(command: Command) -> Command {
        let inputs = Arg::new(INPUTS)
            .value_name("INPUT")
            .help("Objects, archives and bitcode to link with")
            .value_parser(value_parser!(PathBuf))
            .action(ArgAction::Append);
        command.arg(inputs).args(COMMON.iter().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Linking {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let positions = |id| matches.indices_of(id).into_iter().flatten();
        let files = matches.get_many(INPUTS).into_iter().flatten().cloned().map(Word::Input);
        let mut words: Vec<_> = positions(INPUTS).zip(files).collect();
        for (number, flag) in COMMON.iter().enumerate() {
            let values = matches.get_many::<String>(name(flag)).into_iter().flatten();
            let uses = values.map(|it| Word::Flag(number, (it != NO_VALUE).then(|| it.clone())));
            words.extend(positions(name(flag)).zip(uses));
        }
        words.sort_by_key(|&(position, _)| position);
        Ok(Self(words.into_iter().map(|(_, word)| word).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
