//! The one executor: runs a job for each of many tests, and reports them as one stream of events.
//!
//! Each worker pulls tests from a shared queue. The calling thread delivers the events and
//! watches the clock and the interrupt flag. It wakes on a tick rather than for each result,
//! since a test may take less time than a context switch.

mod confirm;
mod control;
mod history;
#[cfg(test)]
mod tests;
mod times;
mod worker;

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};
use std::{io, mem};

use rustc_hash::FxHashMap;
use wavelit_base::lock;
use wavelit_process::{Pool, Usage};

pub use self::confirm::ResidentVerdict;
pub(crate) use self::control::{Control, TICK};
pub use self::history::History;
pub use self::worker::{Keep, Worker};
use crate::formats::Engine;
use crate::{Exit, Failure, Outcome, Runner, Test, TestResult};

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
    /// The run is over, and this is how it has started each program of its RUN lines.
    Launched(Vec<(PathBuf, Usage)>),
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
        self.run_with(tests, schedule, |worker, test| worker.run(test, Keep::Verdict), report)
    }

    /// Runs `test` once with [`Keep::CheckRuns`]. `file` is its script and its `%s`.
    ///
    /// In the transcript, every call of the built-in FileCheck has its `CheckRun` as its detail.
    /// One that did not get as far as matching has FileCheck's `Outcome` instead.
    pub fn inspect(&self, test: &Arc<Test>, file: &Path) -> TestResult {
        let (file, mut only) = (file.to_owned(), None);
        let ran = self.run_with(
            std::slice::from_ref(test),
            &Schedule::new(1),
            move |worker, test| worker.run_file(test, &file, Keep::CheckRuns),
            &mut |event| {
                if let Event::Finished { result, .. } = event {
                    only = Some(*result);
                }
            },
        );
        only.unwrap_or_else(|| {
            let reason = ran.err().map(|error| error.to_string()).unwrap_or_default();
            TestResult::without_running(test.clone(), Outcome::Unresolved(reason))
        })
    }

    /// As [`run`](Self::run), but what a worker does for each test is up to `job`, which can
    /// [`attach`](TestResult::attach) what else it finds to the result that it returns.
    ///
    /// A job owns what it uses, because one that never ends outlives this call.
    pub fn run_with(
        &self,
        tests: &[Arc<Test>],
        schedule: &Schedule,
        job: impl Fn(&Worker<'_>, &Arc<Test>) -> TestResult + Send + Sync + 'static,
        report: &mut dyn FnMut(Event),
    ) -> io::Result<Option<Halt>> {
        let job: Arc<Job> = Arc::new(job);
        let run = Arc::new(Run {
            engine: self.engine.clone(),
            job: Arc::downgrade(&job),
            schedule: schedule.clone(),
            pool: Arc::default(),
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
            for mut result in finished {
                let cases = result.cases.take();
                report(Event::Finished { result: Box::new(result), cases });
            }
            report(Event::Idle);
            if done {
                // The workers, which share the pool, may outlive the run.
                run.pool.release(Path::new(""));
                report(Event::Launched(run.pool.usage()));
                return Ok(halt);
            }
            run.start_workers(lost_workers)?;
        }
    }
}

type Job = dyn Fn(&Worker<'_>, &Arc<Test>) -> TestResult + Send + Sync;

struct Run {
    engine: Arc<Engine>,
    /// Weak, so that what the job owns is dropped when the run ends, not when its threads do.
    job: Weak<Job>,
    schedule: Schedule,
    pool: Arc<Pool>,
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
    finished: Vec<TestResult>,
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
}

impl Run {
    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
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
            });
            drop(state);

            let Some(result) = self.do_job(&test, &control) else { return };

            state = self.state();
            let is_ours = |running: &Running| Arc::ptr_eq(&running.control, &control);
            // If it is gone, it has been given up, and another worker has taken this one's place.
            let Some(index) = state.running.iter().position(is_ours) else { return };
            self.finish(&mut state, index, result);
        }
    }

    /// A bug of ours costs one test, and is never taken for that test's own failure.
    fn do_job(&self, test: &Arc<Test>, control: &Control) -> Option<TestResult> {
        let job = self.job.upgrade()?;
        let worker = Worker { engine: &self.engine, control, pool: &self.pool, origin: self.start };
        Some(panic::catch_unwind(AssertUnwindSafe(|| job(&worker, test))).unwrap_or_else(|_| {
            let reason = "wavelit panicked while running this test".to_owned();
            TestResult::without_running(test.clone(), Outcome::Unresolved(reason))
        }))
    }

    fn finish(&self, state: &mut State, index: usize, result: TestResult) {
        let Running { test, .. } = state.running.swap_remove(index);
        state.failures += usize::from(result.code().is_failure());
        state.finished.push(result);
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
        state.finished.extend(results);
        state.running.iter().for_each(|running| running.control.halt());
        self.group_freed.notify_all();
    }

    /// Returns how many workers had to be given up.
    fn enforce_limits(&self, state: &mut State) -> usize {
        if self.schedule.interrupt.load(Ordering::Relaxed) {
            self.halt(state, Halt::Interrupted);
        } else if self.schedule.max_time.is_some_and(|most| self.start.elapsed() >= most) {
            self.halt(state, Halt::MaxTime);
        }
        state.running.iter().for_each(|running| running.control.check_clock());

        let mut lost = 0;
        while let Some(index) = state.running.iter().position(|running| running.control.is_stuck())
        {
            let Running { test, control, started } = &state.running[index];
            let outcome = match control.expired() {
                Some(limit) => {
                    let note = "An in-process tool did not stop when asked, and was left behind.";
                    Outcome::TimedOut(Failure::new(Exit::Timeout(limit), "", note))
                }
                None => Outcome::Skipped,
            };
            let mut result =
                TestResult { attempts: 1, ..TestResult::without_running(test.clone(), outcome) };
            result.set_times(*started - self.start, started.elapsed());
            self.finish(state, index, result);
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
