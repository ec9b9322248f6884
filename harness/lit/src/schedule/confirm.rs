//! Runs a test with resident tools if it may have them, and never lets those decide a failure.

use std::sync::Arc;

use wavelit_process::{Launcher, Pool};

use crate::{Code, Outcome, Test, TestResult};

/// Attached to a result whose test got another verdict, this one, with resident tools.
#[derive(Clone, Copy, Debug)]
pub struct ResidentVerdict(pub Code);

/// Calls `attempt` with a launcher. If it has forked and the test has not simply passed, calls
/// `reset` and tries again with one that spawns, whose verdict stands.
pub(super) fn confirmed(
    test: &Test,
    pool: &Arc<Pool>,
    may_fork: bool,
    attempt: impl Fn(&Launcher) -> TestResult,
    reset: impl FnOnce(),
) -> TestResult {
    let launcher = Launcher::new(pool, may_fork);
    let first = attempt(&launcher);
    let is_settled = first.code() == Code::Pass
        || first.attempts == 0
        || matches!(first.outcome, Outcome::Skipped | Outcome::Unsupported(_));
    if !may_fork || is_settled {
        return first;
    }
    // It may have failed to overwrite a program of the suite's own, because a server holds that.
    let folders = [Some(&test.suite.source_root), test.suite.exec_root.as_ref()];
    let released = folders.into_iter().flatten().filter(|folder| pool.release(folder)).count();
    if !launcher.has_forked() && released == 0 {
        return first;
    }
    reset();
    let mut second = attempt(&Launcher::default());
    if ![first.code(), Code::Skipped].contains(&second.code()) {
        second.attach(ResidentVerdict(first.code()));
    }
    second
}
