//! `wavelit filecheck`: the library's command, on the process's own files and streams.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use wavelit_filecheck::{Command, Host};

use crate::files;

pub fn main(arguments: &[OsString]) -> anyhow::Result<ExitCode> {
    let invoked_as = env::args_os().next().unwrap_or_default();
    let is_linked = Path::new(&invoked_as).file_stem().is_some_and(|name| name == "FileCheck");
    let outcome = Command::new(arguments)
        .program(if is_linked { &invoked_as } else { OsStr::new("wavelit filecheck") })
        .environment_options(env::var_os("FILECHECK_OPTS").as_deref())
        .colour(wants_colour())
        .keep_run(true)
        .run(&mut Process { stdout: io::stdout(), stderr: io::stderr() })?;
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
