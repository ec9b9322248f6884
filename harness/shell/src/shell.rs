//! The shell of one test: its state, and how lines follow one another.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wavelit_process::{Group, Launcher, Limits};

use crate::parse::{Condition, Line, parse};
use crate::verdict::Mailbox;
use crate::{Env, LineRecord, Outcome, ScriptRecord, Toolbox, bash, pipeline};

/// Whose rules a script follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// Those of lit's internal shell.
    #[default]
    Lit,
    /// Bash's. A script that needs nothing of bash itself still runs here, with in-process tools.
    Bash,
}

/// Runs the lines of one test. Dropping it ends every process that they left behind.
pub struct Shell<'a> {
    pub(crate) tools: &'a Toolbox,
    pub(crate) cancel: &'a AtomicBool,
    pub(crate) launcher: Option<&'a Launcher>,
    pub(crate) dialect: Dialect,
    pub(crate) pipefail: bool,
    pub(crate) has_bare_env: bool,
    pub(crate) state: State,
    /// The process group of every command so far.
    pub(crate) groups: Vec<Group>,
    /// Made when the first program starts.
    pub(crate) mailbox: OnceCell<Mailbox>,
    lines_run: usize,
}

/// What one line can change for the next.
pub(crate) struct State {
    pub cwd: Arc<Path>,
    /// Whether `cwd` is the script's own choice, and so may not exist.
    pub has_moved: bool,
    pub pushed_directories: Vec<Arc<Path>>,
    pub env: Env,
    pub limits: Limits,
}

impl<'a> Shell<'a> {
    /// A shell with lit's defaults. Setting `cancel` ends what it runs, from any thread.
    pub fn new(tools: &'a Toolbox, cwd: PathBuf, env: Env, cancel: &'a AtomicBool) -> Self {
        let (pushed_directories, limits) = Default::default();
        let state = State { cwd: cwd.into(), has_moved: false, pushed_directories, env, limits };
        let (launcher, dialect, groups, mailbox, lines_run) = Default::default();
        let (pipefail, has_bare_env) = (true, true);
        Self {
            tools,
            cancel,
            launcher,
            dialect,
            pipefail,
            has_bare_env,
            state,
            groups,
            mailbox,
            lines_run,
        }
    }

    /// What starts the programs that the lines name. Without one, each is spawned.
    pub fn launcher(self, launcher: &'a Launcher) -> Self {
        Self { launcher: Some(launcher), ..self }
    }

    /// The limits that its programs start under.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.state.limits = limits;
        self
    }

    /// Whether a pipeline fails when any of its commands does, or only when the last does.
    pub fn pipefail(self, pipefail: bool) -> Self {
        Self { pipefail, ..self }
    }

    /// Whether `env` with no command prints the variables, or is an error.
    pub fn bare_env(self, has_bare_env: bool) -> Self {
        Self { has_bare_env, ..self }
    }

    /// Whose rules the lines follow.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        if dialect == Dialect::Bash {
            self.state.env.set("PWD", &*self.state.cwd);
        }
        Self { dialect, ..self }
    }

    /// Runs lines until one does not succeed. Nothing runs if any has a syntax error.
    pub fn run_script(&mut self, lines: &[impl AsRef<str>]) -> ScriptRecord {
        self.run_lines(&lines.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    }

    /// Runs one more line, whatever became of those before it.
    ///
    /// A line that needs bash gets one of its own, so what it sets does not reach the next.
    pub fn run_line(&mut self, line: &str) -> LineRecord {
        let index = self.lines_run;
        self.lines_run += 1;
        let record = self.run_lines(&[line]).lines.pop().expect("one line was run");
        LineRecord { index, ..record }
    }

    fn run_lines(&mut self, texts: &[&str]) -> ScriptRecord {
        let parsed = texts.iter().enumerate().map(|(index, text)| {
            parse(text).map_err(|problem| {
                let problem =
                    format!("shell parser error: {}", crate::reveal(&problem.to_string()));
                LineRecord::new(index, Outcome::Unresolved(problem))
            })
        });
        let lines = match (self.dialect, parsed.collect::<Result<Vec<_>, _>>()) {
            (Dialect::Lit, Ok(lines)) => self.run_parsed(&lines),
            (Dialect::Lit, Err(record)) => vec![record],
            (Dialect::Bash, Ok(lines)) if bash::is_needless(&lines, &self.state.env) => {
                self.run_parsed(&lines)
            }
            (Dialect::Bash, _) => bash::run(self, texts),
        };
        let outcome = lines.last().map_or(Outcome::Exited(0), |line| line.outcome.clone());
        ScriptRecord { lines, outcome }
    }

    fn run_parsed(&mut self, lines: &[Line<'_>]) -> Vec<LineRecord> {
        let mut records = Vec::with_capacity(lines.len());
        for (index, line) in lines.iter().enumerate() {
            let mut record = LineRecord::new(index, Outcome::Exited(0));
            record.outcome =
                self.run_pipelines(line, &mut record).map_or_else(|end| end, Outcome::Exited);
            let goes_on = record.outcome.is_success();
            records.push(record);
            if !goes_on {
                break;
            }
        }
        records
    }

    fn run_pipelines(&mut self, line: &Line<'_>, record: &mut LineRecord) -> Result<i32, Outcome> {
        let mut code = 0;
        for pipeline in &line.pipelines {
            let runs = match pipeline.condition {
                Condition::Always => true,
                Condition::AfterSuccess => code == 0,
                Condition::AfterFailure => code != 0,
            };
            if runs {
                record.last_pipeline = record.commands.len();
                if self.cancel.load(Ordering::Relaxed) {
                    return Err(Outcome::Cancelled);
                }
                code = pipeline::run(self, &pipeline.commands, &mut record.commands)?;
            }
        }
        Ok(code)
    }
}
