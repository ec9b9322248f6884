//! PyPI's lower-case `filecheck` as a tool of the shell. It saves a start of Python for each call.
//!
//! The two are not quite alike (see `wavelit_filecheck::python_clone`), so our matcher answers only
//! with a pass that the clone is sure to share. The installed program gets every other call.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use wavelit_filecheck::{Command, Dialect, Host, python_clone};
use wavelit_process::{Error, Program, Status};
use wavelit_shell::{Claim, Finished, Invocation, Stop, Tool};

use super::filecheck::FileCheck;

pub(super) const NAME: &str = "filecheck";

pub(super) struct PythonFileCheck(pub(super) FileCheck);

impl Tool for PythonFileCheck {
    fn claim(&self, argv: &[OsString]) -> Claim {
        if argv[0] == NAME { Claim::Accept } else { Claim::Spawn }
    }

    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        let command = Command::new(&call.argv[1..]).program(&call.argv[0]).cancel(call.cancel);
        let command = command.dialect(Dialect::of(None)).keep_run(true);
        let mut host = Rehearsal { call, stdin: None, stdout: Vec::new(), stderr: Vec::new() };
        let outcome = command.run(&mut host).map_err(|_| Stop::Cancelled)?;
        let Rehearsal { call, stdin, mut stdout, mut stderr } = host;

        let is_sure = outcome.run.as_ref().is_some_and(python_clone::passes_too);
        let installed = || Program::find(call.argv, &call.resolve(""), call.env).ok();
        let finished = match (!is_sure).then(installed).flatten() {
            None => {
                if let Some(run) = &outcome.run {
                    python_clone::check_regexes(run.checks())
                        .map_err(|error| Stop::Unresolved(error.to_string()))?;
                }
                self.0.conclude(outcome)?
            }
            Some(program) => {
                let stdin = stdin.map_or_else(|| call.read_stdin(), Ok).unwrap_or_default();
                let output = program.run(&stdin, call.cancel, None).map_err(stop)?;
                (stdout, stderr) = (output.stdout, output.stderr);
                match output.status {
                    // Where the two agree, ours can say more about the result.
                    Status::Exited(code)
                        if code == i32::from(outcome.status) && !outcome.refused() =>
                    {
                        self.0.conclude(outcome)?
                    }
                    Status::Exited(code) => Finished::new(code.try_into().unwrap_or(u8::MAX)),
                    status => return Err(Stop::Unresolved(format!("{NAME} {status}"))),
                }
            }
        };
        let _ = call.stdout().write_all(&stdout);
        let _ = call.stderr().write_all(&stderr);
        Ok(finished)
    }
}

fn stop(error: Error) -> Stop {
    match error {
        Error::Cancelled => Stop::Cancelled,
        error => Stop::Unresolved(format!("{NAME}: {error}")),
    }
}

/// Keeps the input and holds back the output, so that the call can be made again.
struct Rehearsal<'a, 'b> {
    call: &'a mut Invocation<'b>,
    stdin: Option<Vec<u8>>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Host for Rehearsal<'_, '_> {
    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.call.read_file(path)
    }

    fn read_stdin(&mut self) -> io::Result<Vec<u8>> {
        Ok(self.stdin.insert(self.call.read_stdin()?).clone())
    }

    fn stdout(&mut self) -> &mut dyn Write {
        &mut self.stdout
    }

    fn stderr(&mut self) -> &mut dyn Write {
        &mut self.stderr
    }
}
