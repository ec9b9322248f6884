//! Decides how a program comes to life, spawned or forked from a resident tool, and keeps count.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use wavelit_base::lock;

use crate::resident::{self, Servers};
use crate::{Group, Program, Streams};

/// Starts the commands of one test. The default spawns them, and tells nobody.
#[derive(Debug, Default)]
pub struct Launcher {
    pool: Option<Arc<Pool>>,
    may_fork: bool,
    has_forked: AtomicBool,
}

impl Launcher {
    /// A launcher that counts its commands in `pool`, and may use the pool's resident tools.
    pub fn new(pool: &Arc<Pool>, may_fork: bool) -> Self {
        Self { pool: Some(pool.clone()), may_fork, has_forked: AtomicBool::new(false) }
    }

    /// Starts `program` on `streams`.
    pub fn start(
        &self,
        program: &Program,
        streams: Streams,
        cancel: &AtomicBool,
    ) -> io::Result<Group> {
        let Some(pool) = &self.pool else { return program.spawn(streams) };
        let forked = self.may_fork.then(|| pool.servers.fork(program, &streams, cancel));
        let mut usage = lock(&pool.usage);
        let tool = usage.entry(program.path.clone()).or_default();
        if let Some(Ok(group)) = forked {
            tool.forked += 1;
            self.has_forked.store(true, Ordering::Relaxed);
            return Ok(group);
        }
        tool.spawned += 1;
        tool.was_asked |= self.may_fork;
        tool.obstacle = tool.obstacle.or(forked.and_then(|forked| forked.err()?));
        drop(usage);
        program.spawn(streams)
    }

    /// Whether any of its commands was a fork.
    pub fn has_forked(&self) -> bool {
        self.has_forked.load(Ordering::Relaxed)
    }
}

/// The resident tools of one run, shared between its threads. Dropping it ends them.
#[derive(Debug)]
pub struct Pool {
    servers: Servers,
    usage: Mutex<HashMap<PathBuf, Usage>>,
}

impl Default for Pool {
    /// A program that is written from now on is never resident.
    fn default() -> Self {
        Self { servers: Servers::new(), usage: Mutex::default() }
    }
}

impl Pool {
    /// Ends the resident tools below `folder`, whose files cannot be overwritten while they run.
    /// Returns whether there were any.
    pub fn release(&self, folder: &Path) -> bool {
        self.servers.release(folder)
    }

    /// How each program has been started.
    pub fn usage(&self) -> Vec<(PathBuf, Usage)> {
        lock(&self.usage).clone().into_iter().collect()
    }

    /// Whether the program at `path` looks as if being resident would make it faster.
    pub fn would_gain(path: &Path) -> bool {
        resident::would_gain(path)
    }
}

/// How the commands of one program were started.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Usage {
    /// How many were forks of a resident tool.
    pub forked: usize,
    /// How many were not.
    pub spawned: usize,
    /// Whether any of those was allowed to be.
    pub was_asked: bool,
    /// The first lasting reason why one was not.
    pub obstacle: Option<Obstacle>,
}

/// Why a fork of a program could differ from a fresh start, or cannot be had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each has its text")]
pub enum Obstacle {
    #[error("this system cannot keep tools resident")]
    Unavailable,
    #[error("its start cannot be traced here")]
    Untraceable,
    #[error("it is a script")]
    Script,
    #[error("it is linked statically")]
    Static,
    #[error("it is set-id or has capabilities")]
    SetId,
    #[error("it is not a program for this machine's glibc")]
    Foreign,
    #[error("it is built with a sanitizer or for coverage")]
    Instrumented,
    #[error("the loader's variables are set for it")]
    LoaderVariables,
    #[error("it, or a file that it starts from, was written during the run")]
    Changed,
    #[error("it starts a thread or a process before main")]
    StartsThreads,
    #[error("it uses the working folder before main")]
    UsesFolder,
    #[error("it uses its standard streams before main")]
    UsesStreams,
    #[error("it reads its arguments or a test's own variables before main")]
    ReadsCommand,
    #[error("it changes its environment before main")]
    ChangesEnvironment,
    #[error("it keeps a file or shared memory from before main")]
    KeepsOpen,
    #[error("it makes system call {0} before main")]
    MakesCall(i64),
    #[error("it ends before main")]
    EndsEarly,
    #[error("it takes too long to reach main")]
    Slow,
    #[error("its server keeps dying")]
    Dies,
}
