//! How a running test is stopped: by a flag that its commands poll.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// How often time limits are checked.
pub(crate) const TICK: Duration = Duration::from_millis(20);

/// What a running test and the thread that watches it tell each other.
#[derive(Default)]
pub(crate) struct Control {
    pub(crate) cancel: AtomicBool,
    clock: Mutex<Clock>,
}

#[derive(Default)]
struct Clock {
    /// When the current attempt started, and how long it may take.
    attempt: Option<(Instant, Duration)>,
    expired: Option<Duration>,
}

impl Control {
    /// Runs `work` on this thread, with another to watch the clock if there is a `limit`.
    pub(crate) fn watching<T>(limit: Option<Duration>, work: impl FnOnce(&Self) -> T) -> T {
        let control = &Self::default();
        control.start_clock(limit);
        let (working, finished) = mpsc::channel::<()>();
        thread::scope(|scope| {
            if limit.is_some() {
                scope.spawn(move || {
                    while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                        control.check_clock();
                    }
                });
            }
            let _working = working;
            work(control)
        })
    }

    /// Starts the time limit afresh, as each attempt does.
    pub(crate) fn start_clock(&self, limit: Option<Duration>) {
        self.clock().attempt = limit.map(|limit| (Instant::now(), limit));
    }

    /// Cancels the test if its time is up.
    pub(crate) fn check_clock(&self) {
        let mut clock = self.clock();
        if let Some((_, limit)) = clock.attempt.filter(|(start, limit)| start.elapsed() >= *limit)
            && !self.is_cancelled()
        {
            clock.expired = Some(limit);
            self.stop();
        }
    }

    pub(crate) fn stop(&self) {
        self.cancel.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }

    /// The time limit, if that is why the test was cancelled.
    pub(crate) fn expired(&self) -> Option<Duration> {
        self.clock().expired
    }

    fn clock(&self) -> MutexGuard<'_, Clock> {
        self.clock.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
