//! Runs a test whose format is written in Python, and reads lit's result as one of ours.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Engine, Job, Obstacle, mismatch};
use crate::python::Error;
use crate::{Code, Exit, Failure, Outcome, TestResult, Unsupported};

/// The result as a format written in Python gave it.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Reported {
    /// The name of its code, which may be one of the suite's own: `NOEXE`.
    pub name: String,
    /// That code's heading in the summary.
    pub label: String,
    /// How long the format says that it took.
    pub seconds: Option<f64>,
    /// What the format measured.
    pub metrics: BTreeMap<String, Json>,
    /// The results of its parts, such as microbenchmarks.
    pub micro_results: BTreeMap<String, Reported>,
    /// Its log.
    pub output: String,
    is_failure: bool,
    attempts: Option<u32>,
    allowed_attempts: Option<u32>,
}

impl Reported {
    /// lit's own code of that name. There is none for a suite's own.
    pub(crate) fn code(&self) -> Option<Code> {
        Code::ALL.iter().copied().find(|code| code.name() == self.name)
    }

    fn failure(&self, exit: Option<Exit>) -> Box<Failure> {
        // Most formats end in lit's own runner, whose log gives the status and quotes the output.
        let status = self.output.lines().find_map(|line| line.strip_prefix("Exit Code: "));
        let exit = exit.unwrap_or(match status.and_then(|status| status.parse().ok()) {
            Some(signal @ -64..0) => Exit::Signal(-signal),
            status => Exit::Status(status.unwrap_or(1)),
        });
        let mut failure = Failure::new(exit, "", &self.output);
        failure.mismatches = mismatch::in_messages(&self.output.replace("\n# | ", "\n"), 0);
        failure
    }
}

impl Engine {
    pub(super) fn run_in_python(
        &self,
        job: &Job<'_>,
        number: usize,
    ) -> Result<TestResult, Obstacle> {
        let (test, options) = (job.test, &self.options);
        let mut environment = test.config.environment.clone();
        self.scratch.prepare(&mut environment)?;
        let changed = environment
            .iter()
            .filter(|&(name, value)| test.config.environment.get(name) != Some(value))
            .map(|(name, value)| (name.to_string_lossy(), value.to_string_lossy()));
        let arguments = json!({
            "number": number,
            "exec_root": self.scratch.exec_root(&test.suite).to_string_lossy(),
            "environment": changed.collect::<BTreeMap<_, _>>(),
            "retries": options.retries,
            "marks": {
                "xfail": test.is_among(&options.xfail),
                "xfail_not": test.is_among(&options.xfail_not),
                "unsupported_not": test.is_among(&options.unsupported_not),
                "exclude_xfail": options.exclude_xfail,
            },
        });
        let starting = || job.control.start_clock(self.timeout(test));
        let pool = self.python.as_ref().ok_or(Error::Ended)?;
        match pool.execute(arguments, options, &job.control.cancel, starting) {
            Ok(reported) => Ok(self.judge(job, reported)),
            Err(_) if job.control.is_cancelled() => {
                let timed_out =
                    |limit| Outcome::TimedOut(Failure::new(Exit::Timeout(limit), "", ""));
                let outcome = job.control.expired().map_or(Outcome::Skipped, timed_out);
                Ok(TestResult { attempts: 1, ..job.result(outcome) })
            }
            Err(error) => Err(error.into()),
        }
    }

    fn judge(&self, job: &Job<'_>, reported: Reported) -> TestResult {
        let code = reported.code();
        let code = code.unwrap_or(if reported.is_failure { Code::Fail } else { Code::Pass });
        let words = || reported.output.trim_end().to_owned();
        let (outcome, least_attempts) = match code {
            Code::Excluded => (Outcome::Excluded, 0),
            Code::Skipped => (Outcome::Skipped, 0),
            Code::Unsupported => (Outcome::Unsupported(words()), 0),
            Code::Unresolved => (Outcome::Unresolved(words()), 1),
            Code::Pass | Code::XPass => (Outcome::Passed, 1),
            Code::FlakyPass => (Outcome::Passed, 2),
            Code::Fail | Code::XFail => (Outcome::Failed(reported.failure(None)), 1),
            Code::Timeout => {
                let limit = Exit::Timeout(self.timeout(job.test).unwrap_or_default());
                (Outcome::TimedOut(reported.failure(Some(limit))), 1)
            }
        };
        let attempts = match code {
            Code::FlakyPass | Code::Fail => reported.attempts.unwrap_or(0).max(least_attempts),
            _ => least_attempts,
        };
        TestResult {
            attempts,
            allowed_attempts: reported.allowed_attempts.unwrap_or(1).max(attempts),
            expected_to_fail: matches!(code, Code::XFail | Code::XPass),
            unsupported: (code == Code::Unsupported).then_some(Unsupported::Configured),
            reported: Some(Box::new(reported)),
            ..job.result(outcome)
        }
    }
}
