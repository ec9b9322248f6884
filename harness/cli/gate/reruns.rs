//! Failures that run again before they count: with the old tools, and under `--retries`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelit_gate::{Entry, Judge, Record, has_run};
use wavelit_lit::{Event, Halt, Outcome, Runner, Schedule, Test, TestResult};
use wavelit_process::system::executable;

use super::Examiner;
use super::examiner::Programs;
use crate::run::{Loaded, say};

/// A failure that waits for its reruns.
pub(super) struct Held {
    pub result: TestResult,
    pub record: Record,
}

impl Held {
    /// The record has what the test printed, on the disk, so the result drops it.
    pub fn new(mut result: TestResult, record: Record) -> Self {
        (result.transcript, result.earlier, result.later) = Default::default();
        if let Outcome::Failed(failure) | Outcome::TimedOut(failure) = &mut result.outcome {
            (failure.output, failure.check) = Default::default();
        }
        Self { result, record }
    }
}

/// What it takes to run tests again.
pub(super) struct Reruns<'a> {
    pub examiner: &'a Examiner,
    pub runner: &'a Runner,
    pub schedule: &'a Schedule,
    pub halt: &'a mut Option<Halt>,
}

impl Reruns<'_> {
    /// Notes in each record what its test does with the tools of `old`.
    pub fn compare(&mut self, failures: &mut [Held], old: &Loaded) -> anyhow::Result<()> {
        // A test that is a program is the new build's, whatever the tools are.
        let scripts = old.tests.iter().filter(|test| test.has_script());
        let by_name: FxHashMap<_, _> = scripts.map(|test| (identity(test), test)).collect();
        let twin = |held: &Held| by_name.get(&identity(&held.result.test)).copied();
        let tests: Vec<_> = failures.iter().filter_map(twin).cloned().collect();
        let examiner = Examiner { notes_programs: true, explains: false, ..self.examiner.clone() };
        let mut outcomes = self.run(&old.runner, examiner, &tests)?;

        let mut intruder = None;
        for held in failures {
            let outcome = twin(held).and_then(|test| outcomes.remove(&Arc::as_ptr(test)));
            let Some(Held { result, record }) = outcome else { continue };
            let mut programs = result.attached::<Programs>().into_iter().flat_map(|it| &it.0);
            match programs.find(|program| self.is_new(program, &old.runner)) {
                Some(program) => intruder = Some(program.clone()),
                None => held.record.before = Some(Box::new(Entry::of(&record).into())),
            }
        }
        if let Some(program) = intruder {
            let program = program.display();
            let problem = format!(
                "under --before, tests still ran {program}, which is not one of the old tools, \
                 so their failures count as new"
            );
            say("warning", &problem);
        }
        Ok(())
    }

    /// Whether a program that ran for the old tools is not theirs. A suite may name its own, and a
    /// regression would then be its own excuse.
    fn is_new(&self, program: &Path, old: &Runner) -> bool {
        let is_in = |folder: &PathBuf| program.starts_with(folder);
        let (name, new) = (program.file_name().unwrap_or_default(), self.runner.options());
        match &old.options().tools {
            Some(folder) if program.parent() == Some(folder) => false,
            Some(folder) if executable(&folder.join(name)).is_some() => true,
            None if program.file_stem().is_some_and(|it| it == "opt" || it == "llc") => true,
            _ => new.tools.iter().chain(&new.build).any(is_in) && !is_built_by_a_test(program),
        }
    }

    /// Reruns the failures that `judge` objects to, until it does not or `retries` are used up.
    pub fn retry(
        &mut self,
        failures: &mut [Held],
        judge: &Judge,
        retries: u32,
    ) -> anyhow::Result<()> {
        for _ in 0..retries {
            let open = failures.iter_mut().filter(|held| judge.objects_to(&held.record));
            let open: Vec<_> = open.collect();
            let tests: Vec<_> = open.iter().map(|held| held.result.test.clone()).collect();
            let mut outcomes = self.run(self.runner, self.examiner.clone(), &tests)?;
            if outcomes.is_empty() {
                break;
            }
            for held in open {
                let Some(mut again) = outcomes.remove(&Arc::as_ptr(&held.result.test)) else {
                    continue;
                };
                again.record.before = held.record.before.clone();
                let clears = !judge.objects_to(&again.record);
                let attempts = held.result.attempts + again.result.attempts;
                held.record.add_retry(again.record, clears);
                if clears {
                    held.result = again.result;
                }
                (held.result.attempts, held.result.allowed_attempts) = (attempts, attempts);
            }
        }
        Ok(())
    }

    /// The outcomes of those of `tests` that run to their end. None do once the run is halted.
    fn run(
        &mut self,
        runner: &Runner,
        examiner: Examiner,
        tests: &[Arc<Test>],
    ) -> anyhow::Result<FxHashMap<*const Test, Held>> {
        let mut outcomes = FxHashMap::default();
        if self.halt.is_some() || tests.is_empty() {
            return Ok(outcomes);
        }
        let mut keep = |event| {
            if let Event::Finished { mut result, .. } = event
                && has_run(result.code())
                && let Some(record) = self.examiner.record_of(&mut result)
            {
                outcomes.insert(Arc::as_ptr(&result.test), Held::new(*result, record));
            }
        };
        let halt = runner.run_with(
            tests,
            self.schedule,
            move |worker, test| examiner.run_clean(worker, test),
            &mut keep,
        );
        *self.halt = halt?;
        Ok(outcomes)
    }
}

/// What is the same for a test in two loads of the same paths.
fn identity(test: &Test) -> (String, PathBuf) {
    (test.name().to_owned(), test.source().to_owned())
}

fn is_built_by_a_test(program: &Path) -> bool {
    program.iter().any(|folder| folder == "Output")
}
