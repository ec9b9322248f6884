//! Runs the tests that are programs: lit's `ExecutableTest` and `GoogleTest` formats.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::sync::atomic::{AtomicUsize, Ordering};

use wavelit_shell::{Env, Shell, Toolbox};

use super::{Engine, Executed, Job, judge};
use crate::config::Format;
use crate::googletest::{self, Report};
use crate::test::Kind;
use crate::{Exit, Failure, Outcome, TestResult, process, text};

impl Engine {
    pub(super) fn run_executable(&self, job: &Job<'_>) -> TestResult {
        if job.test.config.unsupported {
            return job.result(Outcome::Unsupported("Test is unsupported".to_owned()));
        }
        self.run_program(job, &[job.test.source().into()], self.options.environment.clone())
    }

    pub(super) fn run_googletest(&self, job: &Job<'_>) -> Result<Executed, String> {
        static REPORTS: AtomicUsize = AtomicUsize::new(0);

        let (test, mut environment) = (job.test, job.test.config.environment.clone());
        let Format::GoogleTest(format) = &test.config.format else {
            return Err("not a GoogleTest".to_owned());
        };
        let name = format!("gtest-{}.json", REPORTS.fetch_add(1, Ordering::Relaxed));
        let report_file = self.scratch.prepare(&mut environment)?.join(name);
        environment.set("GTEST_OUTPUT", format!("json:{}", report_file.display()));
        environment.set("GTEST_SHUFFLE", u8::from(self.options.gtest_shuffle).to_string());
        let mut argv = googletest::command(format, test.source());
        match &test.kind {
            &Kind::GoogleTest { shard: Some((index, count)) } => {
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

        let mut result = self.run_program(job, &argv, environment);
        let report = text::read(&report_file, text::TEST_SIZE_LIMIT);
        let report = report.and_then(|json| Ok(serde_json::from_slice::<Report>(&json)?));
        let _ = fs::remove_file(&report_file);
        match (report, &result.outcome) {
            (Ok(report), _) if !matches!(test.kind, Kind::GoogleTestCase(_)) => {
                return Ok(self.with_cases(result, &report));
            }
            (Err(error), Outcome::Passed) if error.kind() != ErrorKind::NotFound => {
                return Err(format!("the program's JSON report cannot be read: {error}"));
            }
            // It may have exited before it ran anything.
            (Err(_), Outcome::Passed) if !self.options.no_execute => {
                let output = "It wrote no JSON report, so its cases may not have run.";
                result.outcome = Outcome::Failed(Failure::new(Exit::Status(0), "", output));
            }
            _ => {}
        }
        Ok(result.into())
    }

    fn with_cases(&self, shard: TestResult, report: &Report) -> Executed {
        let mut cases = report.results(&shard.test);
        for case in &mut cases {
            let inherited = shard.expected_to_fail && case.failure().is_some();
            case.expected_to_fail = self.expects_failure(&case.test, inherited);
        }
        // A sanitizer can fail the program after all of its cases have passed.
        if shard.code().is_failure() && cases.iter().all(|case| case.failure().is_none()) {
            cases.push(shard.clone());
        }
        Executed { result: shard, cases: Some(cases) }
    }

    fn run_program(&self, job: &Job<'_>, argv: &[OsString], environment: Env) -> TestResult {
        let mut outcome = Outcome::Passed;
        if !self.options.no_execute {
            job.control.start_clock(self.timeout(job.test));
            let toolbox = Toolbox::default();
            let mut shell =
                Shell::new(&toolbox, self.options.cwd.clone(), environment, &job.control.cancel);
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
