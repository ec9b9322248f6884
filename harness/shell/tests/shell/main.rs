//! Tests of the shell through its public API, with mock tools.
//!
//! Its agreement with lit and bash is tested through the binary, in `harness/tests/shell`.

mod mutation;
#[cfg(unix)]
mod paths;
#[cfg(unix)]
mod processes;
mod tools;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wavelit_shell::{
    Captured, Claim, Dialect, Env, Finished, Invocation, ScriptRecord, Shell, Stop, Tool, Toolbox,
};

/// `mock ACTION` does what its argument says.
struct Mock;

impl Tool for Mock {
    fn claim(&self, argv: &[std::ffi::OsString]) -> Claim {
        match argv[1].to_str() {
            Some("spawn") => Claim::Spawn,
            Some("refuse") => Claim::Refuse("no such flag".to_owned()),
            _ => Claim::Accept,
        }
    }

    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        let action = call.argv[1].to_str().unwrap();
        match action {
            "panic" => panic!("on purpose"),
            "abort" => return Ok(Finished::aborted()),
            "refuse-input" => {
                let input = call.read_stdin().unwrap();
                return Err(Stop::Refused(String::from_utf8(input).unwrap()));
            }
            "hang" => {
                while !call.cancel.load(Ordering::Relaxed) {
                    std::thread::sleep(std::time::Duration::from_millis(1));
                }
                return Err(Stop::Cancelled);
            }
            "both" => {
                write!(call.stdout(), "1").unwrap();
                write!(call.stderr(), "2").unwrap();
                write!(call.stdout(), "3").unwrap();
            }
            "copy" => {
                let input = call.read_stdin().unwrap_or_default();
                let _ = call.stdout().write_all(&input);
            }
            "flood" => while call.stdout().write_all(&[b'x'; 1 << 16]).is_ok() {},
            "variable" => {
                let value = call.env.get("SHADE").unwrap_or_default();
                call.stdout().write_all(value.as_encoded_bytes()).unwrap();
            }
            _ => {}
        }
        Ok(Finished::new(action.parse().unwrap_or(0)).with_detail(action.to_owned()))
    }
}

/// A folder and all else that a shell borrows.
struct Fixture {
    folder: tempfile::TempDir,
    tools: Toolbox,
    cancel: AtomicBool,
}

impl Fixture {
    fn new() -> Self {
        let mut tools = Toolbox::with_helpers();
        tools.add("mock", Arc::new(Mock));
        Self { folder: tempfile::tempdir().unwrap(), tools, cancel: AtomicBool::new(false) }
    }

    fn shell(&self) -> Shell<'_> {
        let env = Env::from_iter([("PATH", "/usr/bin:/bin")]);
        Shell::new(&self.tools, self.folder.path().to_owned(), env, &self.cancel)
    }
}

fn run(line: &str) -> ScriptRecord {
    run_in(Dialect::Lit, &[line])
}

fn run_in(dialect: Dialect, lines: &[&str]) -> ScriptRecord {
    Fixture::new().shell().dialect(dialect).run_script(lines)
}

/// The index of the line at which a script stopped.
fn last_line(script: &ScriptRecord) -> usize {
    script.lines.last().unwrap().index
}

fn text(captured: &Captured) -> String {
    String::from_utf8_lossy(&captured.bytes()).into_owned()
}

/// What the last command of a script that must succeed printed.
#[track_caller]
fn output(script: ScriptRecord) -> String {
    assert!(script.outcome.is_success(), "{script:#?}");
    text(&script.lines.last().unwrap().commands.last().unwrap().stdout)
}
