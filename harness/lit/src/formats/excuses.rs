//! Failures that say nothing of the test, because it ran without what its suite counts on.
//!
//! These are judged after the script, from its record, so that `not`, `||` and `XFAIL` cannot turn
//! one into a pass.

use wavelit_shell::{CommandRecord, Execution, OwnWords, ScriptRecord, Status};

use crate::config::{self, Tools};
use crate::programs::is_llvm_tool;
use crate::{Outcome, Test, Unsupported};

/// Why a test that ran with the bundled tools cannot be judged by them.
pub(super) fn unsupported(
    test: &Test,
    record: &ScriptRecord,
    outcome: &Outcome,
) -> Option<Unsupported> {
    let is_judged = matches!(outcome, Outcome::Passed | Outcome::Failed(_));
    if !is_judged || test.config.tools == Tools::Real {
        return None;
    }
    let mut commands = record.lines.iter().flat_map(|line| &line.commands);
    let is_llvms = || config::is_llvm_test_folder(&test.suite.source_root);
    let absent = commands.find_map(missing_program);
    let absent = absent.filter(|name| (is_llvm_tool(name) || name.starts_with('%')) && is_llvms());
    absent.map(Unsupported::Absent).or_else(|| {
        let last = last_bundled(record, outcome)?;
        let has_failed_as_meant =
            last.negated && last.code == 0 && last.status != Status::Exited(0);
        let has_warned = last.detail::<OwnWords>().is_some() && is_llvms();
        (has_failed_as_meant || has_warned).then_some(Unsupported::Reworded)
    })
}

fn missing_program(command: &CommandRecord) -> Option<String> {
    match command.status {
        Status::NotStarted => Some(command.program_name()),
        _ => command.missing_in_bash.clone(),
    }
}

/// The bundled tool that ran last, if what failed then was a search for some text.
fn last_bundled<'a>(record: &'a ScriptRecord, outcome: &Outcome) -> Option<&'a CommandRecord> {
    let is_bundled = |command: &&CommandRecord| {
        command.execution == Execution::InProcess
            && Tools::BUNDLED.contains(&command.program_name().as_str())
    };
    let mut commands = record.lines.iter().flat_map(|line| &line.commands);
    let is_search =
        matches!(outcome, Outcome::Failed(it) if it.check.is_some() || it.program == "grep");
    commands.rfind(is_bundled).filter(|_| is_search)
}

/// Why a failed test has no verdict, if it uses a substitution of a configuration that was skipped.
pub(super) fn unresolved(test: &Test, outcome: &Outcome) -> Option<String> {
    let Outcome::Failed(failure) = outcome else { return None };
    let file = test.suite.skipped_config.as_ref()?;
    let (command, source) = (&failure.run_line.as_ref()?.expanded, config::read(file).ok()?);
    let name_at = |(start, _)| {
        let rest: &str = &command[start..];
        let is_part = |c: char| c.is_alphanumeric() || "_-{}".contains(c);
        &rest[..rest[1..].find(|c| !is_part(c)).map_or(rest.len(), |end| end + 1)]
    };
    let is_defined = |name: &&str| {
        name.len() > 2
            && ['"', '\''].iter().any(|quote| source.contains(&format!("{quote}{name}{quote}")))
    };
    let name = command.match_indices('%').map(name_at).find(is_defined)?;
    (!config::is_llvm_test_folder(&test.suite.source_root)).then(|| {
        format!(
            "{name} is defined by {}, which needs its build tree: pass --build DIR, or name the \
             test within that tree",
            file.display()
        )
    })
}

/// Advice for a failed line that has syntax which only a real shell knows.
pub(super) fn shell_hint(culprit: &CommandRecord, line: &[CommandRecord]) -> Option<&'static str> {
    const KEYWORDS: [&str; 10] =
        ["for", "while", "until", "if", "case", "{", "[[", "source", ".", "set"];
    let program = culprit.program_argv().first()?.to_string_lossy();
    let has = |marks: &[&str]| {
        let mut words = line.iter().flat_map(|command| &command.argv);
        words.any(|word| marks.iter().any(|mark| word.to_string_lossy().starts_with(mark)))
    };
    let is_missing = culprit.status == Status::NotStarted;
    if culprit.execution == Execution::Bash {
        None
    } else if is_missing && program.contains('=') {
        Some("lit's shell sets a variable only through `env NAME=VALUE COMMAND` or `export`")
    } else if is_missing && (program.starts_with('(') || KEYWORDS.contains(&&*program)) {
        Some("lit's shell has no loops, tests or subshells: use `bash -c '...'`")
    } else if has(&["$(", "`", "${"]) || (is_missing && program.starts_with('$')) {
        Some("lit's shell expands no `$NAME`, `$(...)` or backquotes: use `bash -c '...'`")
    } else {
        None
    }
}
