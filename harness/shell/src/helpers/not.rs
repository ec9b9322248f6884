//! LLVM's `not` program. Within a pipeline the shell does its work around the command itself.

use std::ffi::{OsStr, OsString};

use wavelit_process::{Program, system};

use super::fail;
use crate::{Env, Finished, Invocation, Status, Stop, Tool};

/// What a `not` expects of its command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Not {
    Failure,
    Crash,
}

impl Not {
    /// Reads the words after `not`.
    pub fn parse(arguments: &[OsString]) -> Self {
        if arguments.first().is_some_and(|word| word == "--crash") {
            Self::Crash
        } else {
            Self::Failure
        }
    }

    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::Failure => &["not"],
            Self::Crash => &["not", "--crash"],
        }
    }

    pub fn length(self) -> usize {
        self.words().len()
    }

    /// How `not` ends when its command ends with `inner`.
    pub fn status(self, inner: Status) -> Status {
        match inner {
            Status::Stopped => inner,
            _ => Status::Exited(self.code(inner).into()),
        }
    }

    fn code(self, inner: Status) -> u8 {
        let is_expected = match inner {
            Status::Signaled(_) => self == Self::Crash,
            // LLVM takes these two for a failure to start, and treats that as a crash.
            Status::Exited(126 | 127) if cfg!(unix) => self == Self::Crash,
            // This is how `abort` ends there, but also how some tools fail, so both accept it.
            Status::Exited(3) if cfg!(windows) => true,
            Status::Exited(code) => self == Self::Failure && code != 0,
            _ => false,
        };
        u8::from(!is_expected)
    }
}

/// What `not` writes to standard error after its command.
pub(crate) fn complaint(status: Status) -> Option<String> {
    let cause = match status {
        Status::Signaled(signal) => system::describe_signal(signal),
        Status::Exited(126) if cfg!(unix) => "Program could not be executed".to_owned(),
        Status::Exited(127) if cfg!(unix) => "No such file or directory".to_owned(),
        _ => return None,
    };
    Some(format!("error: {cause}\n"))
}

pub(crate) fn missing_program_message(name: &OsStr) -> String {
    format!("error: unable to find `{}' in PATH: No such file or directory\n", name.display())
}

/// Tells LLVM's tools to spend no time on the report of a crash that is expected.
pub(crate) fn quieten_crash(env: &mut Env) {
    for name in ["LLVM_DISABLE_CRASH_REPORT", "LLVM_DISABLE_SYMBOLIZATION"] {
        if env.get(name).is_none() {
            env.set(name, "1");
        }
    }
}

/// `not` as a process of its own, whose command inherits its streams and its process group.
pub(crate) struct Standalone;

impl Tool for Standalone {
    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        let not = Not::parse(&call.argv[1..]);
        let argv = &call.argv[not.length()..];
        let Some(name) = argv.first() else { return Ok(Finished::new(1)) };
        let mut env = call.env.clone();
        if not == Not::Crash {
            quieten_crash(&mut env);
            system::prevent_core_files();
        }
        let Ok(program) = Program::find(argv, call.cwd, &env) else {
            return fail(call, 1, missing_program_message(name).trim_end());
        };
        let status = program.run_attached().unwrap_or(if cfg!(unix) {
            Status::Exited(126)
        } else {
            Status::NotStarted
        });
        match complaint(status) {
            Some(complaint) => fail(call, not.code(status), complaint.trim_end()),
            None => Ok(Finished::new(not.code(status))),
        }
    }
}
