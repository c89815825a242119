//! Where the inputs of one subject come from: sound files, and mutants of them that were accepted.

use std::fs;
use std::path::PathBuf;

use fastrand::Rng;
use mirl::{Features, Target};
use mirl_interp::internal::{Theme, generate};

use crate::subject::Subject;
use crate::{Result, mutate};

/// Larger files make too few cases a second.
const MAX_BYTES: usize = 48 << 10;
const MAX_MUTANTS: usize = 500;

pub(crate) struct Corpus {
    subject: Subject,
    random: Rng,
    sound: Vec<Vec<u8>>,
    mutants: Vec<Vec<u8>>,
}

impl Corpus {
    pub(crate) fn new(subject: Subject, files: &[PathBuf], seed: u64) -> Result<Self> {
        let own = files.iter().filter(|file| Subject::of_file(file) == Some(subject));
        let mut sound = own.map(fs::read).collect::<std::io::Result<Vec<_>>>()?;
        sound.retain(|input| input.len() <= MAX_BYTES);
        if sound.is_empty() && !subject.is_generated() {
            return Err(format!("there is no .{} file to start from", subject.extension()).into());
        }
        Ok(Self { subject, random: Rng::with_seed(seed), sound, mutants: Vec::new() })
    }

    pub(crate) fn next_input(&mut self) -> Vec<u8> {
        let random = &mut self.random;
        match self.subject {
            Subject::Program => return program(random).into(),
            Subject::Smith => return (0..1024 << random.u32(..5)).map(|_| random.u8(..)).collect(),
            _ => {}
        }
        let parents =
            if random.bool() && !self.mutants.is_empty() { &self.mutants } else { &self.sound };
        let mut input = parents[random.usize(..parents.len())].clone();
        let mutate = match self.subject {
            Subject::Bitcode if random.u8(..4) > 0 => mutate::bits,
            subject if subject.is_text() => mutate::text,
            _ => mutate::binary,
        };
        for _ in 0..[1, 1, 1, 2, 2, 4][random.usize(..6)] {
            let donor = &self.sound[random.usize(..self.sound.len())];
            mutate(random, &mut input, donor);
        }
        input
    }

    /// Lets an input be damaged further.
    pub(crate) fn keep(&mut self, input: Vec<u8>) {
        if self.mutants.len() == MAX_MUTANTS {
            self.mutants.swap_remove(self.random.usize(..MAX_MUTANTS));
        }
        if input.len() <= MAX_BYTES {
            self.mutants.push(input);
        }
    }
}

/// The text of a random program, which states a random target.
fn program(random: &mut Rng) -> String {
    let row = random.choice(Target::built_in().collect::<Vec<_>>()).expect("there are rows");
    let features = [row.features(), Features::empty(), Features::all()][random.usize(..3)];
    let more = if random.bool() { Features::EXCEPTION_HANDLING } else { Features::empty() };
    let (target, seed) = (row.with_features(features | more), random.u64(..));
    let (target, mut module) = match Theme::ALL.get(random.usize(..2 * Theme::ALL.len())) {
        Some(theme) => {
            let row = Target::named(if random.bool() { "wasm32" } else { "wasm64" });
            let target = theme.target(row.expect("it is built in"));
            (target.clone(), theme.generate(seed, &target))
        }
        None => (target.clone(), generate(seed, &target).module),
    };
    module.set_target(target.name());
    module.set_features(target.features());
    module.to_string()
}
