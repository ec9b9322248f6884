//! Runs many tests at once, and reports them as one stream of events.
//!
//! Each worker pulls tests from a shared queue. The calling thread delivers the events and
//! watches the clock and the interrupt flag. It wakes on a tick rather than for each result,
//! since a test may take less time than a context switch.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{io, mem};

use rustc_hash::FxHashMap;

use crate::control::{Control, TICK};
use crate::execute::{Engine, Executed};
use crate::{Exit, Failure, Outcome, Runner, Test, TestResult};

/// How long a cancelled test may take to stop before its worker is given up.
const GRACE: Duration = Duration::from_secs(2);

/// In-process tools parse nested input by recursion, and bound its depth for this much stack.
pub const STACK_SIZE: usize = 16 << 20;

/// How many tests run at once, and when to stop early.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Schedule {
    /// The number of workers.
    pub jobs: usize,
    /// Stop after this many failures.
    pub max_failures: Option<usize>,
    /// Stop after this long.
    pub max_time: Option<Duration>,
    /// Stop when this is set, by a signal handler for example.
    pub interrupt: Arc<AtomicBool>,
}

impl Schedule {
    /// With this many workers and no limits.
    pub fn new(jobs: usize) -> Self {
        Self { jobs, max_failures: None, max_time: None, interrupt: Arc::default() }
    }
}

/// Something that reporters are told.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// A scheduled test has ended, or will never start. Each gets exactly one of these.
    Finished {
        /// Its result.
        result: Box<TestResult>,
        /// For a GoogleTest program, the results that replace it in summaries and reports.
        cases: Option<Vec<TestResult>>,
    },
    /// Nothing more has happened for now: the moment to flush and redraw.
    Idle,
}

/// Why a run stopped early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Halt {
    /// [`Schedule::interrupt`] was set.
    Interrupted,
    /// [`Schedule::max_failures`] was reached.
    MaxFailures,
    /// [`Schedule::max_time`] was reached.
    MaxTime,
}

impl Runner {
    /// Runs `tests`, starting them in order, and calls `report` on this thread for each event.
    pub fn run(
        &self,
        tests: &[Arc<Test>],
        schedule: &Schedule,
        report: &mut dyn FnMut(Event),
    ) -> io::Result<Option<Halt>> {
        let run = Arc::new(Run {
            engine: self.engine.clone(),
            schedule: schedule.clone(),
            start: Instant::now(),
            state: Mutex::new(State { queue: tests.iter().cloned().collect(), ..State::default() }),
            all_done: Condvar::new(),
            group_freed: Condvar::new(),
        });
        run.start_workers(schedule.jobs.min(tests.len()))?;
        loop {
            let waited = run.all_done.wait_timeout_while(run.state(), TICK, |state| !state.done());
            let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
            let lost_workers = run.enforce_limits(&mut state);
            let (finished, done, halt) = (mem::take(&mut state.finished), state.done(), state.halt);
            drop(state);
            for Executed { result, cases } in finished {
                report(Event::Finished { result: Box::new(result), cases });
            }
            report(Event::Idle);
            if done {
                return Ok(halt);
            }
            run.start_workers(lost_workers)?;
        }
    }
}

struct Run {
    engine: Arc<Engine>,
    schedule: Schedule,
    start: Instant,
    state: Mutex<State>,
    all_done: Condvar,
    group_freed: Condvar,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Arc<Test>>,
    /// The parallelism groups that have a limit, by name.
    groups: FxHashMap<String, Group>,
    running: Vec<Running>,
    finished: Vec<Executed>,
    failures: usize,
    halt: Option<Halt>,
}

#[derive(Default)]
struct Group {
    running: usize,
    /// Tests that reached the head of the queue while the group was full.
    waiting: VecDeque<Arc<Test>>,
}

struct Running {
    test: Arc<Test>,
    started: Instant,
    control: Arc<Control>,
    cancelled_at: Option<Instant>,
}

impl Run {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The pool is never joined, so a worker that hangs cannot hold up the run.
    fn start_workers(self: &Arc<Self>, count: usize) -> io::Result<()> {
        if count > 0 {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_SIZE);
            let run = self.clone();
            let failed = |error| io::Error::other(format!("cannot start the workers: {error}"));
            pool.build().map_err(failed)?.spawn_broadcast(move |_| run.work());
        }
        Ok(())
    }

    fn work(&self) {
        let mut state = self.state();
        loop {
            let Some(test) = state.take_next() else {
                if !state.has_waiting() {
                    return;
                }
                state = self.group_freed.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            let control = Arc::new(Control::default());
            state.running.push(Running {
                test: test.clone(),
                started: Instant::now(),
                control: control.clone(),
                cancelled_at: None,
            });
            drop(state);

            let executed = self.engine.execute(&test, &control);

            state = self.state();
            let is_ours = |running: &Running| Arc::ptr_eq(&running.control, &control);
            // If it is gone, it has been given up, and another worker has taken this one's place.
            let Some(index) = state.running.iter().position(is_ours) else { return };
            self.finish(&mut state, index, executed);
        }
    }

    fn finish(&self, state: &mut State, index: usize, mut executed: Executed) {
        let Running { test, started, .. } = state.running.swap_remove(index);
        executed.set_times(started - self.start, started.elapsed());
        state.failures += usize::from(executed.result.code().is_failure());
        state.finished.push(executed);
        if let Some((name, _)) = &test.config.parallelism_group {
            state.release(name);
            self.group_freed.notify_all();
        }
        if self.schedule.max_failures.is_some_and(|most| state.failures >= most) {
            self.halt(state, Halt::MaxFailures);
        }
        if state.done() {
            self.all_done.notify_one();
        }
    }

    /// Skips every test that has not started, and cancels the rest.
    fn halt(&self, state: &mut State, reason: Halt) {
        if state.halt.is_some() || (state.done() && reason != Halt::Interrupted) {
            return;
        }
        state.halt = Some(reason);
        let waiting = state.groups.values_mut().flat_map(|group| group.waiting.drain(..));
        let skipped = waiting.chain(state.queue.drain(..));
        let results = skipped.map(|test| TestResult::without_running(test, Outcome::Skipped));
        state.finished.extend(results.map(Executed::from));
        state.running.iter().for_each(|running| running.control.stop());
        self.group_freed.notify_all();
    }

    /// Returns how many workers had to be given up.
    fn enforce_limits(&self, state: &mut State) -> usize {
        if self.schedule.interrupt.load(Ordering::Relaxed) {
            self.halt(state, Halt::Interrupted);
        } else if self.schedule.max_time.is_some_and(|most| self.start.elapsed() >= most) {
            self.halt(state, Halt::MaxTime);
        }
        state.running.iter_mut().for_each(Running::watch);

        let mut lost = 0;
        while let Some(index) = state.running.iter().position(Running::is_stuck) {
            let Running { test, control, .. } = &state.running[index];
            let outcome = match control.expired() {
                Some(limit) => {
                    let note = "An in-process tool did not stop when asked, and was left behind.";
                    Outcome::TimedOut(Failure::new(Exit::Timeout(limit), "", note))
                }
                None => Outcome::Skipped,
            };
            let result =
                TestResult { attempts: 1, ..TestResult::without_running(test.clone(), outcome) };
            self.finish(state, index, result.into());
            lost += 1;
        }
        lost
    }
}

impl State {
    fn done(&self) -> bool {
        self.queue.is_empty() && self.running.is_empty()
    }

    fn has_waiting(&self) -> bool {
        self.groups.values().any(|group| !group.waiting.is_empty())
    }

    /// The first test whose group has room. A full group holds up no test outside it.
    fn take_next(&mut self) -> Option<Arc<Test>> {
        while let Some(test) = self.queue.pop_front() {
            let Some((name, limit)) = &test.config.parallelism_group else { return Some(test) };
            let group = self.groups.entry(name.clone()).or_default();
            if group.running < *limit {
                group.running += 1;
                return Some(test);
            }
            group.waiting.push_back(test);
        }
        None
    }

    fn release(&mut self, name: &str) {
        let Some(group) = self.groups.get_mut(name) else { return };
        group.running -= 1;
        if let Some(next) = group.waiting.pop_front() {
            self.queue.push_front(next);
        }
    }
}

impl Running {
    fn watch(&mut self) {
        self.control.check_clock();
        if self.control.is_cancelled() {
            self.cancelled_at.get_or_insert_with(Instant::now);
        }
    }

    fn is_stuck(&self) -> bool {
        self.cancelled_at.is_some_and(|time| time.elapsed() > GRACE)
    }
}
