//! Lets a helper that runs as a program say that it has no verdict.
//!
//! Under bash or a test's own script, FileCheck is a process, and can answer a limit only with an
//! exit status, which `not`, `||` and XFAIL would accept. So the shell names a file in the
//! environment, the helper writes its reason there, and the shell looks after each pipeline.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::{env, fs};

use crate::{Env, Outcome};

const VARIABLE: &str = "WAVELIT_NO_VERDICT";

/// Leaves the test that has started this process unresolved, if wavelit is running one.
pub fn withhold_verdict(env: &Env, reason: &str) {
    if let Some(file) = env.get(VARIABLE) {
        // There is nobody to tell of a failure, and the exit status still stands.
        let _ = fs::write(file, reason);
    }
}

/// The file of one shell. It exists only once a helper has written it.
pub(crate) struct Mailbox(PathBuf);

impl Mailbox {
    pub fn new() -> Self {
        let name = format!("wavelit-{:016x}.verdict", RandomState::new().hash_one(0));
        Self(std::path::absolute(env::temp_dir()).unwrap_or_default().join(name))
    }

    /// `env`, with the way here. A test that has emptied it finds no helper, and may look.
    pub fn announced_in(&self, env: &Env) -> Env {
        let mut env = env.clone();
        if env.get("PATH").is_some() {
            env.set(VARIABLE, &self.0);
        }
        env
    }

    pub fn collect(&self) -> Result<(), Outcome> {
        let Ok(reason) = fs::read(&self.0) else { return Ok(()) };
        let _ = fs::remove_file(&self.0);
        Err(Outcome::Unresolved(String::from_utf8_lossy(&reason).into_owned()))
    }
}
