//! Tests that drive the real `wavelit` binary.

// Where the tests that need Unix are left out, so are the uses of their helpers.
#![cfg_attr(not(unix), allow(unused_imports, dead_code))]

mod analyzer;
mod docs;
mod filecheck;
mod gate;
mod imports;
mod install;
mod ir;
mod mir;
mod process;
mod runner;
#[cfg(unix)]
mod shell;
mod support;
mod triage;
#[cfg(unix)]
mod waiting;
