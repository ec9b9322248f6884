//! The gate's part of each test's job: what to keep of its run, and its record.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use wavelit_gate::{Record, Recorder};
use wavelit_lit::{Keep, Test, TestResult, Worker};
use wavelit_triage::causes;

/// Makes records on the workers, which have the time and can drop a tool's output at once.
#[derive(Clone)]
pub struct Examiner {
    /// How much of a test's run the gate needs.
    pub keep: Keep,
    /// Whether a failure gets its causes, as a `Vec<Change>`.
    pub explains: bool,
    /// None if nothing needs the results, as in most runs on a developer's machine.
    pub(super) recorder: Option<Arc<Recorder>>,
    pub(super) notes_programs: bool,
}

/// The programs that a test started.
pub(super) struct Programs(pub BTreeSet<PathBuf>);

impl Examiner {
    /// Attaches to a result what [`Gate::take`](super::Gate::take) needs of it.
    pub fn examine(&self, worker: &Worker<'_>, mut result: TestResult) -> TestResult {
        if self.explains && result.code().is_failure() {
            result.attach(causes::of_result(&result));
        }
        if let Some(recorder) = &self.recorder {
            result.attach(recorder.record(&result, worker.cancel()));
        }
        if self.notes_programs {
            result.attach(Programs(result.programs()));
        }
        result
    }

    /// Runs a test with none of the files that an earlier run of it has left.
    pub(super) fn run_clean(&self, worker: &Worker<'_>, test: &Arc<Test>) -> TestResult {
        match worker.remove_temporaries(test) {
            Ok(()) => self.examine(worker, worker.run(test, self.keep)),
            // It would prove nothing.
            Err(_) => TestResult::without_running(test.clone(), wavelit_lit::Outcome::Skipped),
        }
    }

    /// The record of any result. One that no job returned has no directives to match.
    pub(super) fn record_of(&self, result: &mut TestResult) -> Option<Record> {
        let make = |recorder: &Arc<Recorder>| recorder.record(result, &AtomicBool::new(false));
        match result.attached::<Record>() {
            Some(_) => result.detach(),
            None => self.recorder.as_ref().map(make),
        }
    }
}
