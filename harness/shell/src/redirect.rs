//! Applies a command's redirections to its three streams.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use wavelit_base::files::describe;

use crate::parse::Redirect;
use crate::{Dialect, expand};

/// Why a redirection cannot be made.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RedirectError {
    #[error("cannot read '{}': {}", .0.display(), describe(.1))]
    Read(PathBuf, io::Error),
    #[error("cannot write '{}': {}", .0.display(), describe(.1))]
    Write(PathBuf, io::Error),
    #[error("Unsupported: glob in redirect expanded to multiple files")]
    Ambiguous,
    /// It holds the redirection as it was written.
    #[error("Unsupported redirect: {0}")]
    Unsupported(String),
}

/// Where a command reads from.
#[derive(Debug, Default)]
pub(crate) enum Source {
    /// The command before it, or nothing if it is the first.
    #[default]
    Pipe,
    Null,
    File(File),
}

/// Where one of a command's output streams goes.
#[derive(Clone, Debug)]
pub(crate) enum Target {
    /// The next command, or the record's `stdout` if it is the last.
    Pipe,
    /// The record's `stderr`.
    Report,
    Null,
    File(Rc<File>),
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(left), Self::File(right)) => Rc::ptr_eq(left, right),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

/// A command's streams, with their files open.
#[derive(Debug)]
pub(crate) struct Wiring {
    pub stdin: Source,
    pub stdout: Target,
    pub stderr: Target,
    /// The files opened for writing.
    pub written: Vec<PathBuf>,
}

impl Default for Wiring {
    fn default() -> Self {
        Self { stdin: Source::Pipe, stdout: Target::Pipe, stderr: Target::Report, written: vec![] }
    }
}

/// What a redirection does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Read,
    Write { stdout: bool, stderr: bool, append: bool },
    StderrToStdout,
    StdoutToStderr,
    Nothing,
}

/// What a redirection means in a dialect, if it is one that we carry out.
pub(crate) fn action(redirect: &Redirect<'_>, dialect: Dialect) -> Option<Action> {
    let write =
        |stdout, stderr| Action::Write { stdout, stderr, append: redirect.operator == ">>" };
    let is_bash = dialect == Dialect::Bash;
    Some(match (redirect.descriptor, redirect.operator, &*redirect.target.text) {
        (None, "<", _) => Action::Read,
        (None, ">" | ">>", _) => write(true, false),
        (Some(1), ">" | ">>", _) if is_bash => write(true, false),
        (Some(2), ">" | ">>", _) => write(false, true),
        (Some(2), ">&", "1") => Action::StderrToStdout,
        (Some(2), ">&", "2") => Action::Nothing,
        (None | Some(1), ">&", "2") if is_bash => Action::StdoutToStderr,
        // Even `>&2` names a file in lit.
        (None, ">&", _) if !is_bash => write(true, true),
        (None, "&>", _) => write(true, true),
        _ => return None,
    })
}

impl Wiring {
    /// Opens the files in order. On an error, the earlier redirections stay in force.
    pub fn apply(
        &mut self,
        redirects: &[Redirect<'_>],
        cwd: &Path,
        dialect: Dialect,
    ) -> Result<(), RedirectError> {
        for redirect in redirects {
            match action(redirect, dialect).ok_or_else(|| unsupported(redirect))? {
                Action::Read => self.stdin = open_source(&file(redirect, cwd)?)?,
                Action::Write { stdout, stderr, append } => {
                    let target = self.open_target(file(redirect, cwd)?, append)?;
                    if stdout {
                        self.stdout = target.clone();
                    }
                    if stderr {
                        self.stderr = target;
                    }
                }
                Action::StderrToStdout => self.stderr = self.stdout.clone(),
                Action::StdoutToStderr => self.stdout = self.stderr.clone(),
                Action::Nothing => {}
            }
        }
        Ok(())
    }

    fn open_target(&mut self, path: PathBuf, append: bool) -> Result<Target, RedirectError> {
        match path.to_str() {
            Some("/dev/null") => return Ok(Target::Null),
            // These would be the runner's own streams.
            Some("/dev/stdout" | "/dev/stderr") => return Ok(Target::Report),
            _ => {}
        }
        let mut options = OpenOptions::new();
        options.write(true).create(true).append(append).truncate(!append);
        let file =
            options.open(&path).map_err(|error| RedirectError::Write(path.clone(), error))?;
        self.written.push(path);
        Ok(Target::File(Rc::new(file)))
    }
}

fn open_source(path: &Path) -> Result<Source, RedirectError> {
    if matches!(path.to_str(), Some("/dev/null" | "/dev/stdin")) {
        return Ok(Source::Null);
    }
    File::open(path).map(Source::File).map_err(|error| RedirectError::Read(path.into(), error))
}

fn file(redirect: &Redirect<'_>, cwd: &Path) -> Result<PathBuf, RedirectError> {
    let [name] = match redirect.target.is_glob {
        true => {
            expand::glob(&redirect.target, cwd).try_into().map_err(|_| RedirectError::Ambiguous)?
        }
        false => [expand::literal(&redirect.target)],
    };
    Ok(match name.to_str() {
        Some("/dev/tty") if cfg!(windows) => "CON".into(),
        // Windows would put a drive before it.
        Some(device) if device.starts_with("/dev/") => name.into(),
        _ => cwd.join(name),
    })
}

fn unsupported(redirect: &Redirect<'_>) -> RedirectError {
    let descriptor = redirect.descriptor.map(|number| number.to_string()).unwrap_or_default();
    let target = expand::literal(&redirect.target);
    RedirectError::Unsupported(format!("{descriptor}{}{}", redirect.operator, target.display()))
}
