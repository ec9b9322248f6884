//! Runs the tests that are programs: lit's `ExecutableTest` and `GoogleTest` formats.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::sync::atomic::{AtomicUsize, Ordering};

use wavelit_base::files;
use wavelit_shell::{Env, Shell, Toolbox};

use super::googletest::{self, Report};
use super::{Engine, Job, Obstacle, judge};
use crate::config::Format;
use crate::python::Inherited;
use crate::test::Kind;
use crate::{Code, Exit, Failure, Outcome, TestResult, Unsupported, process};

impl Engine {
    pub(super) fn run_executable(&self, job: &Job<'_>) -> TestResult {
        if job.test.config.unsupported {
            return job.unsupported(Unsupported::Configured);
        }
        let inherited = job.test.suite.python.inherited().environment;
        let environment = inherited.unwrap_or_else(|| self.options.environment.clone());
        self.run_program(job, &[job.test.source().into()], environment)
    }

    pub(super) fn run_googletest(&self, job: &Job<'_>) -> Result<TestResult, Obstacle> {
        static REPORTS: AtomicUsize = AtomicUsize::new(0);

        let (test, mut environment) = (job.test, job.test.config.environment.clone());
        let Format::GoogleTest(format) = &test.config.format else {
            unreachable!("only that format makes such tests");
        };
        let name = format!("gtest-{}.json", REPORTS.fetch_add(1, Ordering::Relaxed));
        let report_file = self.scratch.prepare(&mut environment)?.join(name);
        environment.set("GTEST_OUTPUT", format!("json:{}", report_file.display()));
        environment.set("GTEST_SHUFFLE", u8::from(self.options.gtest_shuffle).to_string());
        let mut argv = googletest::command(format, test.source());
        match &test.kind {
            &Kind::GoogleTest { shard: Some((index, count)), .. } => {
                for (name, ours) in [("GTEST_SHARD_INDEX", index), ("GTEST_TOTAL_SHARDS", count)] {
                    environment.set(
                        name,
                        self.options.variable(name).map_or(ours.to_string(), str::to_owned),
                    );
                }
            }
            Kind::GoogleTestCase(name) => argv.push(format!("--gtest_filter={name}").into()),
            _ => {}
        }

        argv.extend(test.case_filter.get().map(|cases| format!("--gtest_filter={cases}").into()));
        let mut result = self.run_program(job, &argv, environment);
        let report = files::read_regular(&report_file, files::INPUT_LIMIT);
        let report = report.and_then(|json| Ok(serde_json::from_slice::<Report>(&json)?));
        let _ = fs::remove_file(&report_file);
        match (report, &result.outcome) {
            (Ok(report), _) if !matches!(test.kind, Kind::GoogleTestCase(_)) => {
                return Ok(self.with_cases(result, &report));
            }
            (Err(error), Outcome::Passed) if error.kind() != ErrorKind::NotFound => {
                return Err(Obstacle::Report(error));
            }
            // It may have exited before it ran anything.
            (Err(_), Outcome::Passed) if !self.options.no_execute => {
                let output = "It wrote no JSON report, so its cases may not have run.";
                result.outcome = Outcome::Failed(Failure::new(Exit::Status(0), "", output));
            }
            _ => {}
        }
        Ok(result)
    }

    fn with_cases(&self, shard: TestResult, report: &Report) -> TestResult {
        let mut cases = report.results(&shard.test);
        for case in &mut cases {
            let inherited = shard.expected_to_fail && case.failure().is_some();
            case.expected_to_fail = self.expects_failure(&case.test, inherited);
        }
        // A sanitizer can fail the program after all of its cases have passed.
        if shard.code().is_failure() && cases.iter().all(|case| case.failure().is_none()) {
            cases.push(shard.clone());
        }
        let codes = || cases.iter().map(TestResult::code);
        let is_expected = codes().any(|it| it == Code::XFail) && !codes().any(Code::is_failure);
        let expected_to_fail = shard.expected_to_fail || is_expected;
        TestResult { cases: Some(cases), expected_to_fail, ..shard }
    }

    fn run_program(&self, job: &Job<'_>, argv: &[OsString], environment: Env) -> TestResult {
        let mut outcome = Outcome::Passed;
        if !self.options.no_execute {
            job.control.start_clock(self.timeout(job.test));
            let toolbox = Toolbox::default();
            let Inherited { cwd, limits, .. } = job.test.suite.python.inherited();
            let cwd = cwd.unwrap_or_else(|| self.options.cwd.clone());
            let mut shell =
                Shell::new(&toolbox, cwd, environment, &job.control.cancel).limits(limits);
            let line = shell.run_line(&(process::command_line(argv) + " 2>&1"));
            outcome = judge::line_outcome(&line, None, job.control);
        }
        TestResult {
            attempts: 1,
            expected_to_fail: self.expects_failure(job.test, false),
            ..job.result(outcome)
        }
    }
}
