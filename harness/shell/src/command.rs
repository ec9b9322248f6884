//! Works out what a command's words ask for: its `env` and `not` prefixes, and what runs the rest.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use wavelit_process::system::{self, os_string};
use wavelit_process::{find_program, program_name};

use crate::builtins::{self, StateBuiltin};
use crate::helpers::not::{self, Not};
use crate::record::code_of;
use crate::{Claim, Dialect, Env, Execution, Shell, Status, Tool, helpers};

/// Why lit's shell rejects a command, in its words.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PlanError {
    /// `program` is its place among the arguments.
    #[error("'{}': command not found", name.display())]
    NotFound { name: OsString, program: usize },
    #[error("Error: '{0}' requires a subcommand")]
    NoSubcommand(String),
    #[error("Error: '!' cannot be combined with 'not --crash'")]
    NegatedCrash,
    /// The prefix, and the builtin after it.
    #[error("Error: '{0}' cannot call '{1}'")]
    Prefixed(&'static str, String),
    #[error("Unsupported: '{0}' cannot be part of a pipeline")]
    Piped(String),
}

/// What runs a command.
pub(crate) enum Runner<'a> {
    /// A builtin that works on the shell's own state, and stands alone.
    State(StateBuiltin),
    Tool(&'a dyn Tool, Execution),
    /// Lit's own `echo`, which has rules for redirections.
    Echo,
    /// The file to spawn.
    Program(PathBuf),
    /// There is no such program. A `not` or bash turns that into an ordinary failure.
    Missing,
    Refused(String),
}

/// Where a command stands in its pipeline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Alone,
    First,
    Middle,
    Last,
}

impl Place {
    pub fn of(index: usize, count: usize) -> Self {
        match (index == 0, index + 1 == count) {
            (true, true) => Self::Alone,
            (true, false) => Self::First,
            (false, false) => Self::Middle,
            (false, true) => Self::Last,
        }
    }
}

/// A command, ready to run.
pub(crate) struct Plan<'a> {
    /// Where the program's name is among the words.
    pub program: usize,
    /// The environment, if a prefix changed it.
    pub env: Option<Env>,
    pub negation: Negation,
    /// Words to spawn before the program: the real `not`, when ours is switched off.
    pub wrapper: Vec<OsString>,
    pub runner: Runner<'a>,
}

/// The `not` and `!` words before a program.
#[derive(Default)]
pub(crate) struct Negation {
    /// How many of them lit's shell handles itself. They are the outermost.
    inversions: usize,
    has_bang: bool,
    /// Those that act as LLVM's `not` program, outermost first.
    pub programs: Vec<Not>,
}

impl Negation {
    pub fn is_empty(&self) -> bool {
        self.inversions == 0 && self.programs.is_empty()
    }

    /// The exit code that a pipeline sees when the program ends with `status`.
    pub fn apply(&self, status: Status, dialect: Dialect) -> i32 {
        let status = self.programs.iter().rfold(status, |inner, not| not.status(inner));
        let code = code_of(status, dialect);
        match self.inversions {
            _ if matches!(status, Status::NotStarted | Status::Stopped) => code,
            0 => code,
            // A lone `not` is not satisfied by a crash. In lit, any other combination is.
            1 if !self.has_bang => i32::from(code <= 0),
            count => i32::from((code == 0) == (count % 2 == 1)),
        }
    }
}

/// Plans a command.
pub(crate) fn plan<'a>(
    shell: &Shell<'a>,
    argv: &[OsString],
    place: Place,
) -> Result<Plan<'a>, PlanError> {
    let (negation, wrapper) = Default::default();
    let plan = Plan { program: 0, env: None, negation, wrapper, runner: Runner::Missing };
    let mut planner = Planner { shell, argv, place, plan };
    if shell.dialect == Dialect::Lit
        && let Some(runner) = planner.lit_prefixes()?
    {
        return Ok(Plan { runner, ..planner.plan });
    }
    planner.program_prefixes();
    let runner = planner.tool_or_program();
    if matches!(runner, Runner::Missing)
        && shell.dialect == Dialect::Lit
        && planner.plan.negation.programs.is_empty()
    {
        let Plan { wrapper, program, .. } = planner.plan;
        let name = wrapper.first().unwrap_or(&argv[program]).clone();
        let program = if wrapper.is_empty() { program } else { 0 };
        return Err(PlanError::NotFound { name, program });
    }
    Ok(Plan { runner, ..planner.plan })
}

struct Planner<'a, 'b> {
    shell: &'b Shell<'a>,
    argv: &'b [OsString],
    place: Place,
    plan: Plan<'a>,
}

impl<'a, 'b> Planner<'a, 'b> {
    fn rest(&self) -> &'b [OsString] {
        &self.argv[self.plan.program..]
    }

    fn env(&self) -> &Env {
        self.plan.env.as_ref().unwrap_or(&self.shell.state.env)
    }

    fn env_mut(&mut self) -> &mut Env {
        self.plan.env.get_or_insert_with(|| self.shell.state.env.clone())
    }

    /// Takes the prefixes that lit's shell reads itself. Returns the builtin after them, if any.
    fn lit_prefixes(&mut self) -> Result<Option<Runner<'a>>, PlanError> {
        let mut nots = Vec::new();
        loop {
            let rest = self.rest();
            let length = match rest[0].to_str() {
                Some("env") => 1 + builtins::update_env(self.env_mut(), &rest[1..]),
                Some(name @ ("not" | "!")) => {
                    let not = if name == "!" { Not::Failure } else { Not::parse(&rest[1..]) };
                    if not.length() == rest.len() {
                        return Err(PlanError::NoSubcommand(name.into()));
                    }
                    self.plan.negation.has_bang |= name == "!";
                    nots.push(not);
                    not.length()
                }
                _ => break,
            };
            if length == rest.len() && !self.shell.has_bare_env {
                return Err(PlanError::NoSubcommand("env".into()));
            } else if length == rest.len() {
                self.plan.negation.inversions = nots.len();
                return Ok(Some(Runner::Tool(&builtins::PrintEnv, Execution::Builtin)));
            }
            self.plan.program += length;
        }
        let expects_crash = nots.contains(&Not::Crash);
        let runner = self.builtin(expects_crash)?;
        if !expects_crash {
            self.plan.negation.inversions = nots.len();
        } else if self.plan.negation.has_bang {
            return Err(PlanError::NegatedCrash);
        } else if self.shell.tools.helpers || runner.is_some() {
            nots.into_iter().for_each(|not| self.push_not_program(not));
        } else {
            self.plan.wrapper = nots.iter().flat_map(|not| not.words()).map(Into::into).collect();
        }
        Ok(runner)
    }

    fn builtin(&self, expects_crash: bool) -> Result<Option<Runner<'a>>, PlanError> {
        let Some(name) = self.rest()[0].to_str() else { return Ok(None) };
        let is_alone = self.place == Place::Alone;
        let runner = match name {
            "cat" if self.may_be_endless() => return Ok(None),
            "cat" => return Ok(Some(Runner::Tool(&builtins::Cat, Execution::Builtin))),
            "diff" => return Ok(Some(Runner::Tool(&builtins::Diff, Execution::Builtin))),
            "echo" if !is_alone => return Ok(None),
            "echo" | "@echo" => Runner::Echo,
            _ => match builtins::state_builtin(name) {
                Some(builtin) => Runner::State(builtin),
                None => return Ok(None),
            },
        };
        if self.plan.env.is_some() {
            Err(PlanError::Prefixed("env", name.into()))
        } else if expects_crash {
            Err(PlanError::Prefixed("not --crash", name.into()))
        } else if !is_alone {
            Err(PlanError::Piped(name.into()))
        } else {
            Ok(Some(runner))
        }
    }

    /// Whether a `cat` may have no end to its input, while the next command needs only the start.
    /// Ours would wait for all of it.
    fn may_be_endless(&self) -> bool {
        let is_device = |word: &OsString| word.as_encoded_bytes().starts_with(b"/dev/");
        let is_endless = match (self.place, &self.rest()[1..]) {
            (Place::Middle, []) => true,
            (Place::First | Place::Middle, operands) => operands.iter().any(is_device),
            _ => false,
        };
        is_endless && self.find_program("cat".as_ref()).is_some()
    }

    /// Takes the `not` and `env` programs, whose work the shell can do without spawning them.
    fn program_prefixes(&mut self) {
        while self.shell.tools.helpers {
            let rest = self.rest();
            let length = match self.helper_name() {
                Some("not") => {
                    let not = Not::parse(&rest[1..]);
                    if not.length() == rest.len() {
                        return;
                    }
                    self.push_not_program(not);
                    not.length()
                }
                Some("env") => {
                    let assignments = rest[1..].iter().map_while(|word| assignment(word));
                    let length = 1 + assignments.clone().count();
                    // The real program gets the options, and its own way of failing.
                    if rest.get(length).is_none_or(|next| !self.runs_in_process(next)) {
                        return;
                    }
                    assignments.for_each(|(name, value)| self.env_mut().set(name, value));
                    length
                }
                _ => return,
            };
            self.plan.program += length;
        }
    }

    fn push_not_program(&mut self, not: Not) {
        if not == Not::Crash {
            not::quieten_crash(self.env_mut());
        }
        self.plan.negation.programs.push(not);
    }

    fn runs_in_process(&self, program: &OsStr) -> bool {
        let name = tool_name(program);
        name.is_some_and(|name| name == "not" || self.shell.tools.find(name).is_some())
    }

    /// The program's name, if it is the one that `PATH` offers and not a test's own namesake.
    fn helper_name(&self) -> Option<&'b str> {
        let program = self.rest()[0].as_os_str();
        let name = tool_name(program)?;
        let is_usual = !Path::new(program).is_absolute() || {
            let folder = Path::new(program).parent()?;
            matches!(name.to_str()?, "not" | "count" | "split-file")
                && std::env::split_paths(self.search_path()).any(|known| known == folder)
        };
        name.to_str().filter(|_| is_usual)
    }

    fn tool_or_program(&self) -> Runner<'a> {
        let argv = self.rest();
        if let Some(wrapper) = self.plan.wrapper.first() {
            return self.find_program(wrapper).map_or(Runner::Missing, Runner::Program);
        }
        let program = || self.find_program(&argv[0]).map(Runner::Program);
        let tools = self.shell.tools;
        let added = tool_name(&argv[0]).and_then(|name| tools.find(name));
        // A path that leads to no program fails under lit, whatever its last part is.
        if Path::new(&argv[0]).is_absolute() && system::executable(argv[0].as_ref()).is_none() {
            return program().unwrap_or(Runner::Missing);
        }
        let helper = || helpers::find(self.helper_name().filter(|_| tools.helpers)?);
        let (tool, execution) = match (added, added.is_none().then(helper).flatten()) {
            (Some(tool), _) => (tool, Execution::InProcess),
            (_, Some(helper)) => (helper, Execution::Builtin),
            _ => return program().unwrap_or(Runner::Missing),
        };
        let refuse = |why| Runner::Refused(format!("the built-in {} {why}", argv[0].display()));
        match tool.claim(argv) {
            Claim::Refuse(reason) => Runner::Refused(reason),
            Claim::Spawn => program().unwrap_or(Runner::Missing),
            _ if added.is_some() && self.plan.negation.programs.contains(&Not::Crash) => {
                refuse("cannot stand in for a program under 'not --crash'")
            }
            _ if argv[1..].iter().any(|word| names_own_stream(word)) => {
                program().unwrap_or_else(|| refuse("has no /dev/stdin, /dev/stdout or /dev/fd"))
            }
            _ if added.is_none() && !self.shell.state.limits.is_empty() => {
                program().unwrap_or_else(|| refuse("cannot obey umask or ulimit"))
            }
            _ => Runner::Tool(tool, execution),
        }
    }

    /// After `env -i`, lit falls back on the shell's own `PATH`.
    fn search_path(&self) -> &OsStr {
        if self.env().get("PATH").is_some() { self.env() } else { &self.shell.state.env }
            .search_path()
    }

    fn find_program(&self, name: &OsStr) -> Option<PathBuf> {
        find_program(name, self.search_path(), &self.shell.state.cwd)
    }
}

/// Splits `NAME=VALUE`.
fn assignment(word: &OsStr) -> Option<(OsString, OsString)> {
    let (name, value) = word.as_encoded_bytes().split_once_str("=")?;
    let is_name = name.first().is_some_and(|first| *first != b'-');
    is_name.then(|| (os_string(name.to_vec()), os_string(value.to_vec())))
}

/// The name by which a tool may stand in for a program. `./opt` is a test's own file.
fn tool_name(program: &OsStr) -> Option<&OsStr> {
    let path = Path::new(program);
    let name = path.file_name().filter(|name| path.is_absolute() || *name == program)?;
    // On Windows, lit spells the tools that it finds in lower case.
    let is_lowered = cfg!(windows) && name == "filecheck.exe";
    Some(if is_lowered { "FileCheck".as_ref() } else { program_name(name) })
}

/// Whether a word names a stream that, for a tool in this process, would be the runner's own.
pub(crate) fn names_own_stream(word: &OsStr) -> bool {
    let word = word.as_encoded_bytes();
    let path = word.rsplit_once_str("=").map_or(word, |(_, value)| value);
    let prefixes: [&[u8]; 3] = [b"/dev/std", b"/dev/fd/", b"/proc/self/"];
    prefixes.iter().any(|prefix| path.starts_with(prefix))
}
