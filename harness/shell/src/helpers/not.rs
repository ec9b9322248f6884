//! LLVM's `not` program. Within a pipeline the shell does its work around the command itself.

use std::ffi::{OsStr, OsString};
use std::process::Command;

use super::fail;
use crate::command::find_program;
use crate::{Env, Finished, Invocation, Status, Stop, Tool, platform};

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
            // LLVM takes these two for a failure to start, and treats that as a crash.
            Status::Signaled(_) | Status::Exited(126 | 127) => self == Self::Crash,
            Status::Exited(code) => self == Self::Failure && code != 0,
            Status::NotStarted | Status::Stopped => false,
        };
        u8::from(!is_expected)
    }
}

/// What `not` writes to standard error after its command.
pub(crate) fn complaint(status: Status) -> Option<String> {
    let cause = match status {
        Status::Signaled(signal) => platform::describe_signal(signal),
        Status::Exited(126) => "Program could not be executed".to_owned(),
        Status::Exited(127) => "No such file or directory".to_owned(),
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
        let Some((name, arguments)) = call.argv[not.length()..].split_first() else {
            return Ok(Finished::new(1));
        };
        let search_path = call.env.get("PATH").unwrap_or(platform::DEFAULT_PATH.as_ref());
        let Some(path) = find_program(name, search_path, call.cwd) else {
            return fail(call, 1, missing_program_message(name).trim_end());
        };
        let mut env = call.env.clone();
        if not == Not::Crash {
            quieten_crash(&mut env);
            platform::prevent_core_files();
        }
        let mut command = Command::new(path);
        platform::set_name(&mut command, name);
        let status = command.args(arguments).envs(env.iter()).status();
        let status = status.map_or(Status::Exited(126), platform::status_of);
        match complaint(status) {
            Some(complaint) => fail(call, not.code(status), complaint.trim_end()),
            None => Ok(Finished::new(not.code(status))),
        }
    }
}
