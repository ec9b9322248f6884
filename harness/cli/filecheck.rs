//! `wavelit filecheck`: the library's command, on the process's own files and streams.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, Write};
use std::panic;
use std::path::Path;
use std::process::ExitCode;

use wavelit_filecheck::{Command, Dialect, FailureKind, Host, python_clone};

use crate::files;

/// The name of PyPI's clone. The binary answers to it, but `wavelit link` does not hide that tool.
pub const LOWER_CASE: &str = "filecheck";

pub fn main(arguments: &[OsString]) -> anyhow::Result<ExitCode> {
    let invoked_as = env::args_os().next().unwrap_or_default();
    let name = Path::new(&invoked_as).file_stem().unwrap_or_default();
    let is_linked = name.eq_ignore_ascii_case("FileCheck");
    // Under its link's name, it may be running for a test whose shell would take any status.
    let withhold_verdict = move |reason: &str| {
        if is_linked {
            wavelit_shell::withhold_verdict(&env::vars_os().collect(), reason);
        }
    };
    let report_panic = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        withhold_verdict(&format!("FileCheck {info}"));
        report_panic(info);
    }));
    let release = env::var("WAVELIT_LLVM").ok().and_then(|release| release.parse().ok());
    let outcome = Command::new(arguments)
        .program(if is_linked { &invoked_as } else { OsStr::new("wavelit filecheck") })
        .environment_options(env::var_os("FILECHECK_OPTS").as_deref())
        .dialect(Dialect::of(release))
        .colour(wants_colour())
        .keep_run(true)
        .run(&mut Process { stdout: io::stdout(), stderr: io::stderr() })?;
    if outcome.refused() {
        let refusal = outcome.failures().into_iter().find(|it| it.kind == FailureKind::Limit);
        withhold_verdict(&refusal.map(|failure| failure.message).unwrap_or_default());
    }
    if let Some(run) = outcome.run.as_ref().filter(|_| name == LOWER_CASE) {
        python_clone::check_regexes(run.checks())
            .inspect_err(|error| withhold_verdict(&error.to_string()))?;
    }
    let status = outcome.status;
    // Exiting frees a large run faster than dropping it does.
    std::mem::forget(outcome);
    Ok(ExitCode::from(status))
}

fn wants_colour() -> bool {
    io::stderr().is_terminal()
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_some_and(|name| name != "dumb")
}

struct Process {
    stdout: io::Stdout,
    stderr: io::Stderr,
}

impl Host for Process {
    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        files::read(path)
    }

    fn read_stdin(&mut self) -> io::Result<Vec<u8>> {
        files::read_stdin()
    }

    fn stdout(&mut self) -> &mut dyn Write {
        &mut self.stdout
    }

    fn stderr(&mut self) -> &mut dyn Write {
        &mut self.stderr
    }
}
