//! The shell that runs wavelit's RUN lines.
//!
//! It follows lit's internal shell, but runs the [`Tool`]s of a [`Toolbox`] inside this process.
//! A pipeline made only of such tools costs no thread, pipe or system call.
//!
//! This crate serves the `wavelit` binary, and offers only what that needs.
//!
//! ```
//! use std::sync::atomic::AtomicBool;
//! use wavelit_shell::{Env, Outcome, Shell, Toolbox};
//!
//! let (tools, cancel) = (Toolbox::with_helpers(), AtomicBool::new(false));
//! let mut shell = Shell::new(&tools, ".".into(), Env::default(), &cancel);
//! let script = shell.run_script(&["echo one | count 1", "echo two | count 2"]);
//! assert_eq!(script.outcome, Outcome::Exited(1));
//! assert_eq!(script.lines.len(), 2);
//! ```

mod bash;
mod builtins;
mod command;
mod expand;
mod helpers;
mod lex;
mod parse;
mod pipeline;
mod protect;
mod record;
mod redirect;
mod shell;
mod standalone;
mod streams;
mod tool;
mod verdict;

pub use builtins::StdinOfDiff;
pub use protect::{protect, reveal};
pub use record::{CommandRecord, Execution, LineRecord, Outcome, ScriptRecord};
pub use shell::{Dialect, Shell};
pub use standalone::{run_helper, run_standalone};
pub use tool::{Claim, Finished, Invocation, OwnWords, Stop, Tool, Toolbox};
pub use verdict::withhold_verdict;
pub use wavelit_base::files::{INPUT_LIMIT, read_file, read_within};
pub use wavelit_process::{CAPTURE_LIMIT, Captured, Env, Status};
