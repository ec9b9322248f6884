//! Scripts for bash: which of them can do without it, and running the rest under it.
//!
//! A script runs here only if all of it is simple commands, whose words and redirections both
//! shells read alike. In any doubt the whole script goes to bash, since its lines share state.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use bstr::ByteSlice;
use wavelit_process::pump::{Child, Drain, Pump, Use};
use wavelit_process::{find_program, pipe};

use crate::command::names_own_stream;
use crate::expand::READFILE;
use crate::parse::{Command, Line};
use crate::protect::reveal_to_bash;
use crate::record::{code_of, system_failure};
use crate::{
    CommandRecord, Dialect, Env, Execution, LineRecord, Outcome, Shell, Status, redirect, reveal,
};

/// Bash's keywords and builtins, less `echo`, `true` and `false`.
const RESERVED: &str = "! . : ]] alias bg bind break builtin caller case cd command compgen \
    complete compopt continue coproc declare dirs disown do done elif else enable esac eval exec \
    exit export fc fg fi for function getopts hash help history if in jobs kill let local logout \
    mapfile popd printf pushd pwd read readarray readonly return select set shift shopt source \
    suspend test then time times trap type typeset ulimit umask unalias unset until wait while";

/// Variables that change how bash runs a script.
const SETTINGS: [&str; 5] = ["BASH_ENV", "BASHOPTS", "BASH_FUNC_", "POSIXLY_CORRECT", "SHELLOPTS"];

/// What bash writes to standard error, with an index, as it comes to each line.
const MARKER: &str = "\x1fline ";

/// Whether bash would do just what this shell does with these lines.
pub(crate) fn is_needless(lines: &[Line<'_>], env: &Env) -> bool {
    let is_setting = |name: &[u8]| SETTINGS.iter().any(|known| name.starts_with(known.as_bytes()));
    let mut commands = lines.iter().flat_map(|line| &line.pipelines).flat_map(|p| &p.commands);
    lines.iter().all(|line| line.same_in_bash)
        && commands.all(is_simple)
        && !env.iter().any(|(name, _)| is_setting(name.as_encoded_bytes()))
}

fn is_simple(command: &Command<'_>) -> bool {
    let name = &*command.words[0].text;
    let mut arguments = command.words[1..].iter().map(|word| &*word.text);
    let is_builtin = match name {
        // The escapes of bash's `echo -e` are its own, and it has no `--help`.
        "echo" => arguments.find(|word| *word != "-n").is_none_or(|word| word.starts_with('-')),
        "true" | "false" => arguments.next().is_some(),
        _ => {
            name.contains('=') || name.starts_with('%') || RESERVED.split(' ').any(|it| it == name)
        }
    };
    !is_builtin
        && !command.words.iter().any(|word| word.text.contains(READFILE))
        && command.redirects.iter().all(|redirect| {
            let target = &*redirect.target.text;
            redirect::action(redirect, Dialect::Bash).is_some()
                && !names_own_stream(target.as_ref())
                && (target == "/dev/null" || !target.starts_with("/dev/"))
        })
}

impl Shell<'_> {
    /// Bash, or as in lit `/bin/sh` if there is none.
    pub(crate) fn bash(&self) -> PathBuf {
        let find = |env: &Env| find_program("bash".as_ref(), env.search_path(), &self.state.cwd);
        find(&self.state.env).or_else(|| find(&Env::default())).unwrap_or_else(|| "/bin/sh".into())
    }
}

/// Runs all the lines in one bash.
pub(crate) fn run(shell: &mut Shell<'_>, lines: &[&str]) -> Vec<LineRecord> {
    if let Some(refusal) = refuse_absent_tools(shell, lines) {
        return vec![refusal];
    }
    let mut pump = Pump::new(shell.cancel);
    let script = match start(shell, lines, &mut pump) {
        Ok(script) => script,
        Err(error) => return vec![LineRecord::new(0, system_failure(error))],
    };
    let waited = pump.finish().inspect_err(|_| pump.stop());
    drop(script);
    let child = pump.children.remove(0);
    let waited = waited.map_err(Outcome::from).and(shell.adopt(vec![child.group]));
    let status = child.status.unwrap_or(Status::Stopped);
    let code = code_of(status, Dialect::Lit);
    let [stdout, stderr] = [child.pipe, child.report].map(|drain| drain.map(|it| it.captured));

    let mut records = Vec::new();
    for (index, text) in split_by_line(&stderr.unwrap_or_default().bytes(), lines.len()) {
        let argv = vec!["bash".into(), "-c".into(), OsString::from(&*reveal(lines[index].trim()))];
        let mut command = CommandRecord::new(argv, &shell.state.cwd, Execution::Bash);
        (command.status, command.code) = (Status::Exited(0), 0);
        command.stderr.push(text);
        command.missing_in_bash = missing_program(text);
        records.push(LineRecord {
            commands: vec![command],
            ..LineRecord::new(index, Outcome::Exited(0))
        });
    }
    if let Some(LineRecord { commands, outcome, .. }) = records.last_mut() {
        *outcome = waited.err().unwrap_or(Outcome::Exited(code));
        (commands[0].status, commands[0].code) = (status, code);
        commands[0].stdout = stdout.unwrap_or_default();
        commands[0].note = child.left_orphan.then_some(crate::pipeline::ORPHAN_NOTE);
    }
    records
}

/// Only its message says what bash did not find: the status is that of a pipeline's last command.
fn missing_program(stderr: &[u8]) -> Option<String> {
    stderr.to_str_lossy().lines().find_map(|line| {
        let (_, complaint) = line.split_once(".sh: line ")?.1.split_once(": ")?;
        let endings = [": command not found", ": No such file or directory"];
        let path = endings.iter().find_map(|ending| complaint.strip_suffix(ending))?;
        path.rsplit('/').next().map(str::to_owned)
    })
}

/// Bash cannot reach an in-process tool. Its "command not found" must not pass for the tool's
/// own failure, which `!` or XFAIL would accept.
fn refuse_absent_tools(shell: &Shell<'_>, lines: &[&str]) -> Option<LineRecord> {
    let path = shell.state.env.search_path();
    let is_absent = |word: &&str| {
        shell.tools.find(word.as_ref()).is_some()
            && find_program(word.as_ref(), path, &shell.state.cwd).is_none()
    };
    lines.iter().enumerate().find_map(|(index, line)| {
        let mut words = line.split(|c: char| c.is_whitespace() || "|&;()`".contains(c));
        let name = words.find(is_absent)?;
        let reason = format!("this test needs bash itself, which cannot run the built-in {name}");
        Some(LineRecord::new(index, Outcome::Refused(reason)))
    })
}

/// Starts bash on a script file, which must outlive it.
fn start(shell: &Shell<'_>, lines: &[&str], pump: &mut Pump<'_>) -> io::Result<tempfile::TempPath> {
    let mut file = tempfile::Builder::new().prefix("wavelit-").suffix(".sh").tempfile()?;
    file.write_all(script(lines, shell.pipefail).as_bytes())?;
    let script = file.into_temp_path();
    let (bash, stdin) = (shell.bash(), pipe()?.0);
    let ((stdout, stdout_end), (stderr, stderr_end)) = (pipe()?, pipe()?);
    let argv = [&bash.clone().into(), &script.as_os_str().to_owned()];
    let streams = [stdin, stdout_end, stderr_end].map(Some);
    let mut child =
        Child::new(0, shell.spawn(&bash, &argv, &shell.state.env, streams, false)?, None);
    child.pipe = Some(Drain::new(stdout, Use::Report));
    child.report = Some(Drain::new(stderr, Use::Report));
    pump.children.push(child);
    Ok(script)
}

/// The lines are grouped and traced as lit has them, since a test can see both.
fn script(lines: &[&str], pipefail: bool) -> String {
    let groups = lines.iter().enumerate().map(|(index, line)| {
        let marker = format!("{{ set +x; }} 2>/dev/null && echo '{MARKER}{index}' >&2");
        match reveal_to_bash(&with_files_read(line.trim())) {
            line if line.is_empty() => format!("{{ {marker}; }}"),
            line => format!("{{ {marker} && {{ set -x; }} 2>/dev/null && {{ {line}; }}; }}"),
        }
    });
    let options = if pipefail { "set -o pipefail; " } else { "" };
    format!("{options}{}\n", groups.collect::<Vec<_>>().join(" &&\n"))
}

/// Rewrites `%{readfile:PATH}` as lit does. A missing file would not fail a command substitution,
/// so each is also tested for.
fn with_files_read(line: &str) -> String {
    let (mut command, mut tests, mut rest) = (String::new(), String::new(), line);
    while let Some((before, after)) = rest.split_once(READFILE)
        && let Some((name, after)) = after.split_once('}')
    {
        let name = name.replace('\'', r"'\''");
        command += &format!("{before}$(cat '{name}')");
        tests += &format!(" && test -e '{name}'");
        rest = after;
    }
    command + rest + &tests
}

/// Each line that bash came to, with what was written to standard error while it ran.
fn split_by_line(stderr: &[u8], line_count: usize) -> Vec<(usize, &[u8])> {
    let mut pieces = stderr.split_str(MARKER);
    let preamble = pieces.next().unwrap_or_default();
    let lines = pieces.filter_map(|piece| {
        let (index, text) = piece.split_once_str("\n")?;
        Some((index.to_str().ok()?.parse().ok().filter(|index| *index < line_count)?, text))
    });
    let mut lines: Vec<_> = lines.collect();
    if lines.is_empty() && line_count > 0 {
        // Bash found a syntax error. Each line of its script is one of ours.
        let number = preamble
            .split_str(": line ")
            .nth(1)
            .and_then(|rest| rest.split_once_str(":")?.0.to_str().ok()?.parse::<usize>().ok());
        lines.push((number.unwrap_or(1).clamp(1, line_count) - 1, preamble));
    }
    lines
}
