//! Repairs a failing test for today's output, or says why that would hide something.
//!
//! A test is repaired whole or not at all, in a `draft` that leaves its files alone. `generated`
//! has LLVM's script write the draft, `expected` and `directives` edit it themselves, and `rule`
//! admits or refuses it. [`settle`] then judges what depends on other tests.

mod coverage;
mod directives;
mod draft;
mod expected;
mod generated;
mod local;
mod merge;
mod patch;
mod remark;
mod rule;
mod settle;
mod shadow;
mod written;

use std::path::PathBuf;

use wavelit_filecheck::triage::Cause;

use self::draft::Draft;
use self::generated::Generator;
pub use self::patch::Hunk;
pub use self::remark::{Reason, Remark};
pub use self::settle::settle;
use crate::{Subject, Trial, Verdict};

/// What the tests of one update have in common.
pub struct Settings {
    /// The folder of LLVM's scripts. Without it they are sought from each test.
    pub scripts: Option<PathBuf>,
    /// The build tree that was named, whose sources may have the scripts.
    pub build: Option<PathBuf>,
    /// Text that belongs to this machine, such as its name and the home folder.
    pub local_text: Vec<String>,
}

pub enum Outcome {
    /// It passes, or fails as expected.
    Current,
    Unsupported,
    Repaired(Repair),
    Refused(Remark),
}

/// New contents with which a test has passed.
pub struct Repair {
    /// The script that has written them, if one has.
    pub script: Option<String>,
    pub files: Vec<Rewrite>,
    /// Why it may be wrong all the same. A repair with doubts is a guess.
    pub doubts: Vec<Remark>,
    /// What a reviewer should know of it.
    pub warnings: Vec<Remark>,
    /// The changes of wording for which it has evidence.
    proven: Vec<String>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Rewrite {
    /// With links resolved.
    pub path: PathBuf,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

/// Works out and proves a test's repair, and writes nothing. `before` tries it with the old tools.
pub fn update(
    subject: Subject,
    settings: &Settings,
    before: &dyn Fn() -> Option<Trial>,
) -> Outcome {
    let trial = subject.run();
    let repair = match &trial.verdict {
        Verdict::Passed | Verdict::ExpectedFailure => return Outcome::Current,
        Verdict::Unsupported(_) => return Outcome::Unsupported,
        Verdict::Broken(why) => Err(Remark::new(Reason::CannotRun, subject.file()).with(why)),
        Verdict::Failed => repair(subject, trial, settings, before),
    };
    repair.map_or_else(Outcome::Refused, Outcome::Repaired)
}

fn repair(
    subject: Subject,
    mut trial: Trial,
    settings: &Settings,
    before: &dyn Fn() -> Option<Trial>,
) -> Result<Repair, Remark> {
    let mut draft = Draft::new(subject)?;
    let generator = Generator::of(subject.file(), draft.test_text())?;
    if let (Some(generator), Subject::Test { test, worker }) = (&generator, subject) {
        // A script can mend whatever FileCheck complains of, but not a tool that fails.
        if let Some(problem) =
            trial.obstacles.iter().find(|it| it.fault.cause == Cause::CommandFailed)
        {
            return Err(Remark::of_obstacle(problem));
        }
        let text = generator.run(test, worker, &trial, draft.test_text(), settings)?;
        draft.replace_test(text);
        return rule::admit_generated(draft, generator, settings);
    }

    // A `diff` ends its test, so the RUN lines after it are seen only once it has been mended.
    while expected::rewrite(&mut draft, &trial)? {
        trial = draft.run()?;
    }
    if let Some(problem) = trial.obstacles.first() {
        return Err(draft.at_home(Remark::of_obstacle(problem)));
    }
    let before = trial.failed_calls().next().and_then(|_| before());
    let old_runs = directives::old_runs(&trial, before.as_ref());
    let proposals = directives::rewrite(&mut draft, &trial, &old_runs).map_err(|remark| {
        match before.as_ref().is_some_and(|before| before.verdict != Verdict::Passed) {
            true => remark.with("the test does not pass with the old tools either"),
            false => remark,
        }
    })?;
    let mut repair = rule::admit(draft, &proposals, &trial, settings)?;
    let bypassed =
        |generator: Generator| Remark::new(Reason::Bypassed, subject.file()).with(generator.name);
    repair.warnings.extend(generator.map(bypassed));
    Ok(repair)
}
