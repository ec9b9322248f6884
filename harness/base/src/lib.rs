//! Text, files and errors, as every part of wavelit handles them.
//!
//! Whatever two crates would otherwise each write for themselves stands here once. This crate
//! serves the `wavelit` binary, and depends on no other part of it.

pub mod escape;
pub mod files;
pub mod text;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even if a holder has panicked, since a panic must cost one test, not the run.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
