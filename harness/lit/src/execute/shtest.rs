//! Runs a test by its RUN lines: lit's `ShTest` format.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::thread;

use wavelit_shell::{Dialect, Env, ScriptRecord, Shell};

use super::{Engine, Job, filecheck, judge};
use crate::config::{Format, Tools};
use crate::control::{Control, TICK};
use crate::script::{self, Paths};
use crate::{
    Condition, Config, Outcome, RunLine, Script, ScriptError, Test, TestResult, Transcript,
    platform,
};

/// The folder, within a test's working directory, that holds its `%t`.
const OUTPUT: &str = "Output";

impl Engine {
    pub(super) fn run_script(&self, job: &Job<'_>) -> Result<TestResult, ScriptError> {
        let (test, config) = (job.test, &job.test.config);
        if config.unsupported {
            return Ok(job.result(Outcome::Unsupported("Test is unsupported".to_owned())));
        }
        let file = job.inspected.unwrap_or(test.source());
        let mut script = Script::read(file)?;
        if test.is_among(&self.options.unsupported_not) {
            script.unsupported.clear();
        }
        if !script.has_commands() && config.preamble.is_empty() {
            return Err(ScriptError::whole("Test has no 'RUN:' line"));
        }
        let says_xfail = script.xfail.iter().any(Condition::is_wildcard)
            || !select(&script.xfail, &config.features, true)?.is_empty();
        let expected_to_fail = self.expects_failure(test, says_xfail);

        let result = if expected_to_fail && self.options.exclude_xfail {
            job.result(Outcome::Excluded)
        } else if let Some(reason) = why_unsupported(&script, config)? {
            job.result(Outcome::Unsupported(reason))
        } else if self.options.no_execute {
            job.result(Outcome::Passed)
        } else {
            let retries = script.allowed_retries.or(config.retries).or(self.options.retries);
            let retries = retries.filter(|_| job.inspected.is_none()).unwrap_or(0);
            let run_lines = self.expand(test, &script, file)?;
            self.run_lines(job, run_lines, retries.saturating_add(1)).map_err(ScriptError::whole)?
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
        let mut name = test.source().file_name().unwrap_or_default().to_owned();
        name.push(".tmp");
        let paths = Paths {
            source: file,
            folder: test.source().parent().unwrap_or(file),
            temporary: self.exec_folder(test).join(OUTPUT).join(name),
            has_temporary_folder: test.config.has_temporary_folder,
        };
        script::expand(script, &test.config, &paths)
    }

    /// The working directory of `test`.
    fn exec_folder(&self, test: &Test) -> PathBuf {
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
        allowed_attempts: u32,
    ) -> Result<TestResult, String> {
        let (test, config) = (job.test, &job.test.config);
        let dialect =
            if let Format::Script(dialect) = config.format { dialect } else { Dialect::Lit };
        let kit = self.toolboxes.get(config.tools);
        let toolbox = if job.inspected.is_some() { &kit.inspecting } else { &kit.running };
        let commands = self.commands(test, &run_lines);

        let (cwd, mut environment) = (self.exec_folder(test), config.environment.clone());
        environment.set("LIT_CURRENT_TESTCASE", test.name());
        let is_in_process =
            kit.release.is_some() && dialect == Dialect::Lit && !self.options.real_helpers;
        let _lock = match is_in_process && commands.iter().all(|command| only_reads(command)) {
            true => None,
            false => self.prepare_folders(job, &commands, &cwd, &mut environment)?,
        };

        let mut attempts = 0;
        let (mut outcome, record) = loop {
            attempts += 1;
            job.control.start_clock(self.timeout(test));
            let shell = Shell::new(toolbox, cwd.clone(), environment.clone(), &job.control.cancel);
            let mut shell = shell.pipefail(config.pipefail).dialect(dialect);
            let mut record = shell.run_script(&commands);
            let outcome = judge::outcome(&record, &run_lines, job.control);
            if job.inspected.is_some() {
                continue_past_checks(&mut shell, &commands, &mut record);
            }
            if !matches!(outcome, Outcome::Failed(_)) || attempts == allowed_attempts {
                break (outcome, record);
            }
        };
        if matches!(outcome, Outcome::Passed | Outcome::Failed(_)) && uses_output(&commands) {
            outcome = full_disk(&cwd.join(OUTPUT)).map_or(outcome, Outcome::Unresolved);
        }
        let stand_in = kit.stood_in(&record);
        let transcript = Some(Transcript { run_lines, record });
        Ok(TestResult { attempts, allowed_attempts, stand_in, transcript, ..job.result(outcome) })
    }

    fn commands(&self, test: &Test, run_lines: &[RunLine]) -> Vec<String> {
        let commands = run_lines.iter().map(|run_line| run_line.protected.clone());
        if !(self.options.per_test_coverage || test.config.per_test_coverage) {
            return commands.collect();
        }
        let stem = wavelit_shell::protect(test.source().file_stem().unwrap_or_default());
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
    ) -> Result<Option<File>, String> {
        self.scratch.prepare(environment)?;
        let is_in_sources = job.test.source().parent() == Some(cwd);
        let uses_output = uses_output(commands);
        let folder = if is_in_sources && !uses_output { cwd.to_owned() } else { cwd.join(OUTPUT) };
        fs::create_dir_all(&folder).map_err(|error| {
            let cure = if is_in_sources { "; --exec-root DIR runs tests elsewhere" } else { "" };
            format!("cannot create {}: {error}{cure}", folder.display())
        })?;
        let is_contested = uses_output && self.scratch.is_shared(cwd);
        Ok(if is_contested { lock(job.test.source(), job.control) } else { None })
    }
}

fn uses_output(commands: &[String]) -> bool {
    commands.iter().any(|command| command.contains(OUTPUT))
}

/// Says so if `folder` has no room. A tool may then have failed for that alone, which `not` would
/// accept, or have left a short file, in which every `CHECK-NOT` holds.
fn full_disk(folder: &Path) -> Option<String> {
    // Some file systems that say they are full are not, or not for this user.
    let probe = || tempfile::tempfile_in(folder)?.write_all(&[1; 1 << 16]);
    let error = platform::seems_full(folder).then(probe)?.err()?;
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded).then(|| {
        format!("the disk that holds {} is full, so there is no verdict", folder.display())
    })
}

/// The conditions whose value is `wanted`.
fn select<'a>(
    conditions: &'a [Condition],
    features: &BTreeSet<String>,
    wanted: bool,
) -> Result<Vec<&'a str>, ScriptError> {
    let mut selected = Vec::new();
    for condition in conditions {
        if condition.holds(features)? == wanted {
            selected.push(condition.text.as_str());
        }
    }
    Ok(selected)
}

fn why_unsupported(script: &Script, config: &Config) -> Result<Option<String>, ScriptError> {
    let explain =
        |problem: &str, list: &[&str]| Ok(Some(format!("Test {problem}: {}", list.join(", "))));
    let missing = select(&script.requires, &config.features, false)?;
    if !missing.is_empty() {
        return explain("requires the following unavailable features", &missing);
    }
    let present = select(&script.unsupported, &config.features, true)?;
    if !present.is_empty() {
        return explain("does not support the following features and/or targets", &present);
    }
    let limits = &config.limit_to_features;
    if !limits.is_empty()
        && select(&script.requires, &(&config.features - limits), false)?.is_empty()
    {
        let limits: Vec<_> = limits.iter().map(String::as_str).collect();
        return explain("does not require any of the features in limit_to_features", &limits);
    }
    Ok(None)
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
fn continue_past_checks(shell: &mut Shell<'_>, commands: &[String], record: &mut ScriptRecord) {
    while let Some(last) = record.lines.last()
        && (last.outcome.is_success() || judge::ended_in_filecheck(last))
        && let Some(command) = commands.get(last.index + 1)
    {
        let mut line = shell.run_line(command);
        line.index = last.index + 1;
        record.lines.push(line);
    }
}
