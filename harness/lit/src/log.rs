//! A test's log, in the form that lit prints with `-a` and puts in its reports.

use std::fmt::{self, Write};

use wavelit_shell::{CommandRecord, Outcome as Ended, Status};

use crate::programs::is_llvm_tool;
use crate::{Exit, Outcome, TestResult};

pub(crate) fn render(result: &TestResult) -> String {
    let mut log = String::with_capacity(1024);
    // Writing to a string cannot fail.
    let _ = write_log(&mut log, result);
    // A report keeps the log of every test.
    log.as_str().to_owned()
}

fn write_log(log: &mut String, result: &TestResult) -> fmt::Result {
    if let Some(reported) = &result.reported {
        return writeln!(log, "{}", reported.output.trim_end());
    }
    match (&result.outcome, &result.transcript) {
        (Outcome::Unsupported(reason) | Outcome::Unresolved(reason), _) => {
            writeln!(log, "{reason}")?
        }
        (Outcome::Failed(failure) | Outcome::TimedOut(failure), None) => {
            writeln!(log, "The test {}.\n{}", failure.exit, failure.output.trim_end())?;
        }
        _ => {}
    }
    let Some(transcript) = &result.transcript else { return Ok(()) };
    if let Ended::Exited(code) = transcript.record.outcome {
        writeln!(log, "Exit Code: {code}")?;
    }
    if let Some(Exit::Timeout(limit)) = result.failure().map(|failure| failure.exit) {
        writeln!(log, "Timeout: Reached timeout of {} seconds", limit.as_secs_f64())?;
    }
    log.push_str("\nCommand Output (stdout):\n--\n");
    for (line, run_line) in transcript.lines() {
        match run_line.line {
            0 => log.push_str("# preamble command line"),
            number => write!(log, "# RUN: at line {number}")?,
        }
        // LLVM's configuration substitutes these paths, where our defaults rely on `PATH`.
        let full_path = |name: &str, command: &CommandRecord| {
            let is_due = result.test.suite.is_preset && is_llvm_tool(name);
            Some(is_due.then(|| result.program(name, command))??.display().to_string())
        };
        match run_line.with_programs(line, full_path).as_str() {
            "" => log.push_str(" has no command after substitutions\n"),
            command => writeln!(log, "\n{command}")?,
        }
        line.commands.iter().try_for_each(|command| write_command(log, command))?;
    }
    writeln!(log, "\n--")?;
    result.earlier.iter().try_for_each(|attempt| {
        writeln!(
            log,
            "\nAttempt {} of {} had failed:",
            attempt.attempts, attempt.allowed_attempts
        )?;
        write_log(log, attempt)
    })
}

fn write_command(log: &mut String, command: &CommandRecord) -> fmt::Result {
    log.push_str("# executed command:");
    let is_plain =
        |byte| matches!(byte, b'a'..=b'z' | b'@'..=b'Z' | b'+'..=b':' | b'_' | b'%' | b'=');
    for word in &command.argv {
        match word.to_str().filter(|word| !word.is_empty()) {
            Some(word) if word == "!" || word.bytes().all(is_plain) => log.extend([" ", word]),
            _ => write!(log, " '{}'", word.to_string_lossy().replace('\'', r#"'"'"'"#))?,
        }
    }
    log.push('\n');
    for (name, stream) in [("stdout", &command.stdout), ("stderr", &command.stderr)] {
        let bytes = stream.bytes();
        if !bytes.trim_ascii().is_empty() {
            writeln!(log, "# .---command {name}------------")?;
            String::from_utf8_lossy(&bytes)
                .lines()
                .try_for_each(|line| writeln!(log, "# | {line}"))?;
            log.push_str("# `-----------------------------\n");
        }
    }
    if let Some(note) = command.note {
        writeln!(log, "# note: {note}")?;
    }
    if command.code != 0 && command.status != Status::Stopped {
        if command.stdout.is_empty() && command.stderr.is_empty() {
            log.push_str("# note: command had no output on stdout or stderr\n");
        }
        writeln!(log, "# error: command failed with exit status: {}", command.code)?;
    }
    Ok(())
}
