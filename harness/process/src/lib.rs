//! Starts, drains and ends programs. No other crate calls the operating system's own interfaces.
//!
//! A [`Program`] says what to run. [`Program::run`] and [`Program::converse`] serve a single one.
//! For a pipeline, a [`Launcher`] starts each as a [`Group`], and a [`pump::Pump`] keeps their
//! pipes moving. A launcher may fork a command from a resident tool of its [`Pool`].
//!
//! The `unix` and `windows` modules offer the same items, which the rest is written against.
//! This crate serves the `wavelit` binary, and offers only what that needs.

mod capture;
mod conversation;
mod env;
mod launcher;
mod program;
pub mod pump;
#[cfg_attr(resident, path = "resident/mod.rs")]
#[cfg_attr(not(resident), path = "resident/absent.rs")]
mod resident;
mod signals;

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod os;

pub use capture::{CAPTURE_LIMIT, Captured, PIPE_LIMIT};
pub use conversation::Conversation;
pub use env::Env;
pub use launcher::{Launcher, Obstacle, Pool, Usage};
pub use os::{Group, Handle, pipe, system};
pub use program::{
    Error, Limits, Output, Program, Resource, Status, Streams, find_program, program_name,
};
pub use signals::Signals;
