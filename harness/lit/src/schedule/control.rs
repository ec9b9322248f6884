//! How a running test is stopped: by a flag that its commands poll.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use wavelit_base::lock;

/// How often time limits are checked.
pub(crate) const TICK: Duration = Duration::from_millis(20);

/// How long a cancelled test may take to stop before its worker is given up.
const GRACE: Duration = Duration::from_secs(2);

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
    /// Whether the whole run is ending. A timeout ends only the test.
    is_halted: bool,
    cancelled_at: Option<Instant>,
}

impl Control {
    /// Starts the time limit afresh, as each attempt does.
    pub(crate) fn start_clock(&self, limit: Option<Duration>) {
        self.clock().attempt = limit.map(|limit| (Instant::now(), limit));
    }

    /// Lets follow-up work go on after a test has ended, even by its timeout.
    pub(super) fn stop_clock(&self) {
        let mut clock = self.clock();
        if !clock.is_halted {
            *clock = Clock::default();
            self.cancel.store(false, Ordering::Relaxed);
        }
    }

    /// Cancels the test if its time is up.
    pub(super) fn check_clock(&self) {
        let mut clock = self.clock();
        if let Some((_, limit)) = clock.attempt.filter(|(start, limit)| start.elapsed() >= *limit)
            && !self.is_cancelled()
        {
            clock.expired = Some(limit);
            self.cancel(&mut clock);
        }
    }

    pub(super) fn halt(&self) {
        let mut clock = self.clock();
        clock.is_halted = true;
        self.cancel(&mut clock);
    }

    fn cancel(&self, clock: &mut Clock) {
        clock.cancelled_at.get_or_insert_with(Instant::now);
        self.cancel.store(true, Ordering::Relaxed);
    }

    /// Whether the test has had its time to stop.
    pub(super) fn is_stuck(&self) -> bool {
        self.clock().cancelled_at.is_some_and(|time| time.elapsed() > GRACE)
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }

    /// The time limit, if that is why the test was cancelled.
    pub(crate) fn expired(&self) -> Option<Duration> {
        self.clock().expired
    }

    fn clock(&self) -> MutexGuard<'_, Clock> {
        lock(&self.clock)
    }
}
