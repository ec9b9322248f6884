//! Runs a test by its RUN lines: lit's `ShTest` format.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::thread;

use wavelit_process::{find_program, system};
use wavelit_shell::{Dialect, Env, LineRecord, ScriptRecord, Shell};

use super::{Engine, Job, Obstacle, excuses, filecheck, judge};
use crate::config::{Format, Tools};
use crate::schedule::{Control, Keep, TICK};
use crate::script::{self, Paths, Problem};
use crate::version::{BARE_ENV, PROFILE_PER_PROCESS};
use crate::{
    Condition, Config, Outcome, RunLine, Script, ScriptError, Test, TestResult, Transcript,
    Unsupported,
};

/// The folder, within a test's working directory, that holds its `%t`.
const OUTPUT: &str = "Output";
/// The feature of tests that need a real shell.
const SHELL: &str = "shell";

impl Engine {
    pub(super) fn run_script(&self, job: &Job<'_>) -> Result<TestResult, Obstacle> {
        let (test, config) = (job.test, &job.test.config);
        if config.unsupported {
            return Ok(job.unsupported(Unsupported::Configured));
        }
        let mut script = Script::read(job.file)?;
        if test.is_among(&self.options.unsupported_not) {
            script.unsupported.clear();
        }
        if !script.has_commands() && config.preamble.is_empty() {
            return Err(Problem::NoRunLine.of_file().into());
        }
        let says_xfail = script.xfail.iter().any(Condition::is_wildcard)
            || !select(&script.xfail, &config.features, true)?.is_empty();
        let expected_to_fail = self.expects_failure(test, says_xfail);

        // LLVM's own configuration has the feature only where every test runs under bash.
        let wants_bash = test.suite.is_preset
            && script.requires.iter().any(|condition| condition.features().contains(&SHELL));
        let dialect = match config.format {
            Format::Script(dialect) if !wants_bash => dialect,
            _ if wants_bash => Dialect::Bash,
            _ => Dialect::Lit,
        };
        let has_bash = || {
            let places = [
                config.environment.search_path().to_owned(),
                Env::default().search_path().to_owned(),
            ];
            places
                .iter()
                .any(|path| find_program("bash".as_ref(), path, &self.options.cwd).is_some())
        };

        let result = if expected_to_fail && self.options.exclude_xfail {
            job.result(Outcome::Excluded)
        } else if let Some(reason) = why_unsupported(&script, config)? {
            job.unsupported(reason)
        } else if wants_bash && !has_bash() {
            job.unsupported(Unsupported::Requires(vec![SHELL.to_owned()]))
        } else if self.options.no_execute {
            job.result(Outcome::Passed)
        } else {
            let retries = script.allowed_retries.or(config.retries).or(self.options.retries);
            let retries = retries.filter(|_| job.keep < Keep::CheckRuns).unwrap_or(0);
            let run_lines = self.expand_job(job, &script)?;
            let goes_on =
                job.keep > if expected_to_fail { Keep::LaterLines } else { Keep::Verdict };
            self.run_lines(job, run_lines, dialect, retries.saturating_add(1), goes_on)?
        };
        Ok(TestResult { expected_to_fail, ..result })
    }

    /// `file` is what `%s` stands for.
    pub(super) fn expand(
        &self,
        test: &Test,
        script: &Script,
        file: &Path,
    ) -> Result<Vec<RunLine>, ScriptError> {
        let paths = Paths {
            source: file,
            folder: test.source().parent().unwrap_or(file),
            temporary: self.output_folder(test).join(temporary_name(test)),
            version: test.config.version,
        };
        script::expand(script, &test.config, &paths)
    }

    pub(crate) fn remove_temporaries(&self, test: &Test) -> io::Result<()> {
        let name = temporary_name(test);
        for entry in fs::read_dir(self.output_folder(test)).into_iter().flatten() {
            let entry = entry?;
            if entry.file_name().as_encoded_bytes().starts_with(name.as_encoded_bytes()) {
                let is_folder = entry.file_type()?.is_dir();
                (if is_folder { fs::remove_dir_all } else { fs::remove_file })(entry.path())?;
            }
        }
        Ok(())
    }

    /// The folder of the `%t` of `test`.
    pub(crate) fn output_folder(&self, test: &Test) -> PathBuf {
        self.exec_folder(test).join(OUTPUT)
    }

    /// The working directory of `test`.
    pub(super) fn exec_folder(&self, test: &Test) -> PathBuf {
        let root = self.scratch.exec_root(&test.suite);
        if test.folder_in_suite.as_os_str().is_empty() {
            root
        } else {
            root.join(&test.folder_in_suite)
        }
    }

    fn run_lines(
        &self,
        job: &Job<'_>,
        run_lines: Vec<RunLine>,
        dialect: Dialect,
        allowed_attempts: u32,
        goes_on: bool,
    ) -> io::Result<TestResult> {
        let (test, config) = (job.test, &job.test.config);
        let kit = self.toolboxes.get(config);
        // What a tool printed in place of crashing has often gone to a FileCheck that passed.
        let keeps_inputs = job.keep == Keep::CheckRuns
            || run_lines.iter().any(|run_line| run_line.expanded.contains("--crash"));
        let toolbox = if keeps_inputs { &kit.inspecting } else { &kit.running };
        let commands = self.commands(test, &run_lines);

        let (cwd, mut environment) = (self.exec_folder(test), config.environment.clone());
        environment.set("LIT_CURRENT_TESTCASE", test.name());
        let is_in_process =
            kit.release.is_some() && dialect == Dialect::Lit && !self.options.real_helpers;
        let _lock = match is_in_process && commands.iter().all(|command| only_reads(command)) {
            true => None,
            false => self.prepare_folders(job, &commands, &cwd, &mut environment)?,
        };

        let mut earlier = Vec::new();
        let mut result = loop {
            let attempts = earlier.len() as u32 + 1;
            job.control.start_clock(self.timeout(test));
            let shell = Shell::new(toolbox, cwd.clone(), environment.clone(), &job.control.cancel);
            let shell = shell.limits(test.suite.python.inherited().limits);
            let shell = shell.bare_env(config.version.has(BARE_ENV));
            let mut shell = shell.pipefail(config.pipefail).dialect(dialect).launcher(job.launcher);
            let mut record = shell.run_script(&commands);
            let judged = |line: &LineRecord| {
                judge::line_outcome(line, run_lines.get(line.index), job.control)
            };
            let mut outcome = record.lines.last().map_or(Outcome::Passed, judged);
            let is_last = attempts == allowed_attempts || !matches!(outcome, Outcome::Failed(_));
            let mut later = Vec::new();
            if goes_on && is_last {
                let lines = continue_past_checks(&mut shell, &commands, &mut record);
                later.extend(lines.iter().filter(|line| !line.outcome.is_success()).map(judged));
            }
            if later.iter().any(|outcome| matches!(outcome, Outcome::Skipped)) {
                outcome = Outcome::Skipped;
            }
            let excuse = excuses::unsupported(test, &record, &outcome);
            if let Some(excuse) = &excuse {
                outcome = Outcome::Unsupported(excuse.to_string());
            } else if let Some(reason) = excuses::unresolved(test, &outcome) {
                outcome = Outcome::Unresolved(reason);
            }
            let is_refused = matches!(outcome, Outcome::Unsupported(_));
            let result = TestResult {
                attempts,
                allowed_attempts,
                later,
                stand_in: kit.stood_in(&record),
                unsupported: excuse.or(is_refused.then_some(Unsupported::Refused)),
                ..job.result(outcome)
            };
            if is_last || is_refused {
                let transcript = Some(Transcript { run_lines, record });
                break TestResult { earlier, transcript, ..result };
            }
            let transcript = Some(Transcript { run_lines: run_lines.clone(), record });
            earlier.push(TestResult { transcript, ..result });
        };
        if matches!(result.outcome, Outcome::Passed | Outcome::Failed(_))
            && uses_output(&commands)
            && let Some(reason) = full_disk(&cwd.join(OUTPUT))
        {
            result.outcome = Outcome::Unresolved(reason);
        }
        Ok(result)
    }

    fn commands(&self, test: &Test, run_lines: &[RunLine]) -> Vec<String> {
        let commands = run_lines.iter().map(|run_line| run_line.protected.clone());
        if !(self.options.per_test_coverage || test.config.per_test_coverage) {
            return commands.collect();
        }
        let stem = match test.config.version.has(PROFILE_PER_PROCESS) {
            true => format!("{}-%p-%m", test.path_in_suite().replace('/', "_")).into(),
            false => test.source().file_stem().unwrap_or_default().to_owned(),
        };
        let stem = wavelit_shell::protect(&stem);
        let with_profile = |(index, command): (usize, String)| {
            let separator = if command.is_empty() { "" } else { "; " };
            format!("export LLVM_PROFILE_FILE={stem}{index}.profraw{separator}{command}")
        };
        commands.enumerate().map(with_profile).collect()
    }

    /// Makes the folders that `commands` could use. If another run could use the same temporary
    /// files, waits for it, and returns the lock that keeps it out in turn.
    fn prepare_folders(
        &self,
        job: &Job<'_>,
        commands: &[String],
        cwd: &Path,
        environment: &mut Env,
    ) -> io::Result<Option<File>> {
        self.scratch.prepare(environment)?;
        let is_in_sources = job.test.source().parent() == Some(cwd);
        let uses_output = uses_output(commands);
        let folder = if is_in_sources && !uses_output { cwd.to_owned() } else { cwd.join(OUTPUT) };
        fs::create_dir_all(&folder).map_err(|error| {
            let cure = if is_in_sources { "; --exec-root DIR runs tests elsewhere" } else { "" };
            io::Error::other(format!("cannot create {}: {error}{cure}", folder.display()))
        })?;
        let is_contested = uses_output && self.scratch.is_shared(cwd);
        Ok(if is_contested { lock(job.test.source(), job.control) } else { None })
    }
}

/// The last part of a test's `%t`.
fn temporary_name(test: &Test) -> OsString {
    [test.source().file_name().unwrap_or_default(), ".tmp".as_ref()].into_iter().collect()
}

fn uses_output(commands: &[String]) -> bool {
    commands.iter().any(|command| command.contains(OUTPUT))
}

/// Says so if `folder` has no room. A tool may then have failed for that alone, which `not` would
/// accept, or have left a short file, in which every `CHECK-NOT` holds.
fn full_disk(folder: &Path) -> Option<String> {
    // Some file systems that say they are full are not, or not for this user.
    let probe = || tempfile::tempfile_in(folder)?.write_all(&[1; 1 << 16]);
    let error = system::seems_full(folder).then(probe)?.err()?;
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded).then(|| {
        format!("the disk that holds {} is full, so there is no verdict", folder.display())
    })
}

/// The conditions whose value is `wanted`.
fn select(
    conditions: &[Condition],
    features: &BTreeSet<String>,
    wanted: bool,
) -> Result<Vec<String>, ScriptError> {
    let mut selected = Vec::new();
    for condition in conditions {
        if condition.holds(features)? == wanted {
            selected.push(condition.text.clone());
        }
    }
    Ok(selected)
}

fn why_unsupported(script: &Script, config: &Config) -> Result<Option<Unsupported>, ScriptError> {
    let missing = select(&script.requires, &config.features, false)?;
    if !missing.is_empty() {
        return Ok(Some(Unsupported::Requires(missing)));
    }
    let present = select(&script.unsupported, &config.features, true)?;
    if !present.is_empty() {
        return Ok(Some(Unsupported::Excludes(present)));
    }
    let limits = &config.limit_to_features;
    let is_outside = !limits.is_empty()
        && select(&script.requires, &(&config.features - limits), false)?.is_empty();
    Ok(is_outside.then(|| Unsupported::LimitedTo(limits.iter().cloned().collect())))
}

/// Whether `command` is surely a pipeline of bundled tools and FileCheck that writes no file.
/// Making and removing folders would take as long as running such a test.
fn only_reads(command: &str) -> bool {
    command.split('|').all(|stage| {
        let mut words = stage.split_ascii_whitespace();
        let program = words.next().unwrap_or_default();
        let mut is_harmless = program == filecheck::NAME || Tools::BUNDLED.contains(&program);
        while is_harmless && let Some(word) = words.next() {
            is_harmless = match word {
                "2>&1" => true,
                "-o" | "--o" => matches!(words.next(), Some("-" | "/dev/null")),
                _ => !word.starts_with("-o=") && !word.starts_with("--o=") && is_one_word(word),
            };
        }
        is_harmless
    })
}

/// Whether `text` closes its quotes, and has no escape, nor an operator outside them but `<`.
fn is_one_word(text: &str) -> bool {
    let mut quote = None;
    for byte in text.bytes() {
        match (byte, quote) {
            (b'\\', _) | (b'>' | b';' | b'&', None) => return false,
            (b'"' | b'\'', None) => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
    }
    quote.is_none()
}

/// Locks a test's source file, which needs no right to write. Where files cannot be locked,
/// tests go without, as under lit.
fn lock(source: &Path, control: &Control) -> Option<File> {
    let file = File::open(source).ok()?;
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && !control.is_cancelled() {
        thread::sleep(TICK);
    }
    Some(file)
}

/// Runs the rest of a script, for as long as each line that fails does so in FileCheck.
/// Returns the lines that it has added to `record`.
fn continue_past_checks<'a>(
    shell: &mut Shell<'_>,
    commands: &[String],
    record: &'a mut ScriptRecord,
) -> &'a [LineRecord] {
    let first = record.lines.len();
    while let Some(last) = record.lines.last()
        && (last.outcome.is_success() || judge::ended_in_filecheck(last))
        && let Some(command) = commands.get(last.index + 1)
    {
        let mut line = shell.run_line(command);
        line.index = last.index + 1;
        record.lines.push(line);
    }
    &record.lines[first..]
}
