//! Waits for what another process does.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::Pid;

#[track_caller]
pub fn wait_until(is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(60), "it did not happen");
        thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_ends(process: Pid) {
    let status = Path::new("/proc").join(process.as_raw_pid().to_string()).join("status");
    wait_until(|| fs::read_to_string(&status).map_or(true, |status| status.contains("zombie")));
}
