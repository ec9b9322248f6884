//! Explains, lints and repairs lit tests for wavelit.
//!
//! A [`Subject`] is a test that can be tried, as it is or edited, and a [`Trial`] is what each
//! FileCheck saw in one try. [`bisect`], [`lint`] and [`update`] work from those, and return data.
//! What concerns a single check file is in `wavelit_filecheck::triage`.
//!
//! This crate serves the `wavelit` binary, and is not a stable interface.

#![allow(missing_docs)]

pub mod bisect;
pub mod causes;
pub mod isolate;
pub mod lint;
mod outline;
mod saved;
mod subject;
mod trial;
pub mod update;
pub mod words;

pub use saved::Saved;
pub use subject::{FileError, Subject};
pub use trial::{Call, Problem, Trial, Verdict};
