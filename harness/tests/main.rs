//! Tests that drive the real `wavelit` binary.

mod analyzer;
mod docs;
mod filecheck;
mod gate;
mod install;
mod ir;
mod mir;
mod runner;
mod shell;
mod support;
mod triage;
