//! A saved input, against which check files are matched in place of running RUN lines.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use wavelit_filecheck::triage::{Cause, Excerpt, Fault, diagnose_malformed};
use wavelit_filecheck::{CheckFile, CheckRun, Options};

use crate::{Call, Problem, Trial, Verdict};

/// An input, and how to check it.
pub struct Saved {
    pub name: PathBuf,
    pub input: Vec<u8>,
    pub options: Options,
    pub allow_empty: bool,
}

impl Saved {
    /// Matches the directives in `text`, which stands for `file`, against the input.
    pub(crate) fn check(&self, file: &Path, text: Vec<u8>) -> Trial {
        let unchecked = |faults: Vec<Fault>| {
            let problems = faults.into_iter().map(|fault| Problem::new(file, None, fault));
            Trial { obstacles: problems.collect(), ..Trial::not_run(Verdict::Failed) }
        };
        let checks = match CheckFile::parse(file, text, self.options.clone()) {
            Ok(checks) => checks,
            Err(error) => return unchecked(diagnose_malformed(&error, &self.input)),
        };
        if self.input.is_empty() && !self.allow_empty {
            let note = Some(format!("{} is empty", self.name.display()));
            return unchecked(vec![Fault {
                note,
                ..Fault::new(None, Cause::NotChecked, Excerpt::default())
            }]);
        }
        match CheckRun::new(checks, &self.name, self.input.clone(), &AtomicBool::new(false)) {
            Err(error) => Trial::not_run(Verdict::Broken(error.to_string())),
            Ok(run) => {
                let verdict = if run.passed() { Verdict::Passed } else { Verdict::Failed };
                let call = Call { file: file.to_owned(), run_line: None, run };
                Trial { calls: vec![call], ..Trial::not_run(verdict) }
            }
        }
    }
}
