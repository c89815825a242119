//! Shares the time among the subjects, goes on past faults, and keeps one shrunk file for each kind.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::Result;
use crate::corpus::Corpus;
use crate::shrink::shrink;
use crate::subject::Subject;
use crate::verdict::{Fault, Verdict};
use crate::worker::Worker;

const TURN: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub(crate) struct Plan {
    /// The `mirl` program, for its engine.
    #[arg(long)]
    mirl: PathBuf,
    /// Where failing inputs are put.
    #[arg(long)]
    findings: PathBuf,
    #[arg(long)]
    seconds: Option<u64>,
    #[arg(long)]
    rounds: Option<u64>,
    #[arg(long)]
    seed: u64,
    #[arg(long)]
    only: Vec<Subject>,
    /// Check the files as they are.
    #[arg(long)]
    replay: bool,
    /// The inputs to start from. Their extensions tell their subjects.
    files: Vec<PathBuf>,
}

/// One subject's part in the campaign.
struct Front {
    subject: Subject,
    corpus: Corpus,
    time: Duration,
    cases: u64,
    accepted: u64,
    faults: u64,
}

pub(crate) fn run(plan: &Plan) -> Result {
    let mut kinds = BTreeSet::new();
    if plan.replay {
        replay(plan, &mut kinds)?;
    } else {
        fuzz(plan, &mut kinds)?;
    }
    if !kinds.is_empty() {
        return Err(format!("kinds of fault: {}", kinds.len()).into());
    }
    println!("no faults");
    Ok(())
}

fn replay(plan: &Plan, kinds: &mut BTreeSet<String>) -> Result {
    let mut worker = Worker::new(&plan.mirl);
    for file in &plan.files {
        let name = file.display();
        let subject = Subject::of_file(file).ok_or(format!("{name} has an unknown extension"))?;
        let input = fs::read(file).map_err(|error| format!("cannot read {name}: {error}"))?;
        let verdict = worker.check(subject, &input)?;
        println!("{name}: {verdict}");
        if let Verdict::Fault(fault) = verdict {
            kinds.insert(fault.kind);
        }
    }
    Ok(())
}

fn fuzz(plan: &Plan, kinds: &mut BTreeSet<String>) -> Result {
    let subjects = Subject::all().filter(|it| plan.only.is_empty() || plan.only.contains(it));
    let mut fronts = subjects.map(|it| Front::new(it, plan)).collect::<Result<Vec<_>>>()?;
    let start = Instant::now();
    while plan.seconds.is_none_or(|seconds| start.elapsed().as_secs() < seconds) {
        let open = fronts.iter_mut().filter(|front| !front.is_done(plan));
        let Some(front) = open.min_by_key(|front| front.time / front.share()) else { break };
        front.take_turn(plan, kinds)?;
    }
    println!("subject  seconds     cases  accepted  faults");
    for Front { subject, time, cases, accepted, faults, .. } in fronts {
        let (name, seconds) = (subject.name(), time.as_secs());
        println!("{name:8} {seconds:7} {cases:9} {accepted:9} {faults:7}");
    }
    Ok(())
}

impl Front {
    fn new(subject: Subject, plan: &Plan) -> Result<Self> {
        let corpus = Corpus::new(subject, &plan.files, plan.seed)?;
        Ok(Self { subject, corpus, time: Duration::ZERO, cases: 0, accepted: 0, faults: 0 })
    }

    /// What goes through the whole compiler gets more of the time.
    fn share(&self) -> u32 {
        if self.subject.is_generated() || matches!(self.subject, Subject::Mirl | Subject::Llvm) {
            4
        } else {
            1
        }
    }

    fn is_done(&self, plan: &Plan) -> bool {
        let cases_in_round = if self.subject.is_generated() { 1 } else { 500 };
        plan.rounds.is_some_and(|rounds| self.cases / cases_in_round >= rounds)
    }

    fn take_turn(&mut self, plan: &Plan, kinds: &mut BTreeSet<String>) -> Result {
        let (mut worker, end) = (Worker::new(&plan.mirl), self.time + TURN);
        while self.time < end && !self.is_done(plan) {
            let start = Instant::now();
            let input = self.corpus.next_input();
            let verdict = worker.check(self.subject, &input)?;
            self.time += start.elapsed();
            self.cases += 1;
            match verdict {
                Verdict::Refused => {}
                Verdict::Accepted => {
                    self.accepted += 1;
                    self.corpus.keep(input);
                }
                Verdict::Fault(fault) => {
                    self.faults += 1;
                    if kinds.insert(fault.kind.clone()) {
                        self.record(plan, &mut worker, input, &fault)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn record(&self, plan: &Plan, worker: &mut Worker, input: Vec<u8>, fault: &Fault) -> Result {
        let small = shrink(input, self.subject.is_text(), |input| {
            let verdict = worker.check(self.subject, input)?;
            Ok(matches!(verdict, Verdict::Fault(found) if found.kind == fault.kind))
        })?;
        let name = format!("{}-{}.{}", plan.seed, self.cases, self.subject.extension());
        let file = plan.findings.join(name);
        fs::write(&file, small)?;
        println!("{}: {}\n    {}", file.display(), fault.kind, fault.detail);
        Ok(())
    }
}
