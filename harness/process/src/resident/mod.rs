//! Keeps tools resident: each is started once, stopped before `main`, and forked for each command.
//!
//! A server stands in only for commands that would have started just as it did: the same file,
//! name and environment. `binary` and `startup` find the tools whose start depends on more than
//! that. In any doubt a command is spawned, so nothing here can make one fail to start.

mod binary;
#[cfg(false)] // Here only for rustfmt.
mod preload;
mod protocol;
mod server;
mod startup;

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use wavelit_base::lock;

use self::server::{Refusal, Server};
use crate::{Env, Group, Obstacle, Program, Streams};

/// How many servers there are at most. The one that has waited longest makes way.
const SERVER_LIMIT: usize = 64;

/// How many environments are remembered, with or without a server.
const ENTRY_LIMIT: usize = 1024;

/// How often a tool's server may die before the tool is spawned.
const LOSS_LIMIT: usize = 3;

/// After this many commands, a tool is likely to repay a copy of its code in huge pages.
const ENLARGE_AFTER: usize = 24;

/// The memory that all such copies may take in one run.
const ENLARGE_LIMIT: usize = 1 << 30;

/// The servers of one run.
#[derive(Debug)]
pub(crate) struct Servers {
    began: SystemTime,
    /// The one that was used last comes last.
    entries: Mutex<Vec<(Key, Arc<Mutex<Entry>>)>>,
    binaries: Mutex<HashMap<PathBuf, Result<(), Obstacle>>>,
    enlarged: AtomicUsize,
}

/// All of a command that a constructor can see without our noticing.
#[derive(Debug, PartialEq, Eq)]
struct Key {
    path: PathBuf,
    name: OsString,
    /// Those that are per test count only as being there.
    variables: Vec<(OsString, OsString)>,
}

#[derive(Debug, Default)]
struct Entry {
    server: Option<Arc<Server>>,
    obstacle: Option<Obstacle>,
    commands: usize,
    losses: usize,
}

impl Servers {
    pub fn new() -> Self {
        let (entries, binaries, enlarged) = Default::default();
        Self { began: SystemTime::now(), entries, binaries, enlarged }
    }

    /// Runs `program` in a fork. Otherwise it has not run, and there may be a lasting reason.
    pub fn fork(
        &self,
        program: &Program,
        streams: &Streams,
        cancel: &AtomicBool,
    ) -> Result<Group, Option<Obstacle>> {
        if !program.limits.is_empty() || !program.has_own_group {
            return Err(None);
        }
        check_loader_variables(&program.env)?;
        let entry = self.entry(Key::of(program));
        let server = self.server(&mut lock(&entry), program, cancel)?;
        let obstacle = match server.is_stale() {
            true => Obstacle::Changed,
            false => match server.fork(program, streams, cancel) {
                Ok(group) => return Ok(group),
                Err(Refusal::Command) => return Err(None),
                Err(Refusal::Lost) => Obstacle::Dies,
            },
        };
        let mut entry = lock(&entry);
        if entry.server.take_if(|current| Arc::ptr_eq(current, &server)).is_some() {
            entry.losses += 1;
            if obstacle == Obstacle::Changed || entry.losses == LOSS_LIMIT {
                entry.obstacle = Some(obstacle);
            }
        }
        Err(entry.obstacle)
    }

    /// Ends the servers of the programs below `folder`. Returns whether there were any.
    pub fn release(&self, folder: &Path) -> bool {
        let entries = lock(&self.entries);
        let below = entries.iter().filter(|(key, _)| key.path.starts_with(folder));
        let below: Vec<_> = below.map(|(_, entry)| entry.clone()).collect();
        drop(entries);
        below.iter().filter_map(|entry| lock(entry).server.take()).count() > 0
    }

    fn entry(&self, key: Key) -> Arc<Mutex<Entry>> {
        let mut entries = lock(&self.entries);
        let entry = match entries.iter().rposition(|(known, _)| *known == key) {
            Some(index) => entries.remove(index).1,
            None => Arc::default(),
        };
        let _oldest = (entries.len() == ENTRY_LIMIT).then(|| entries.remove(0));
        entries.push((key, entry.clone()));
        entry
    }

    /// Other commands of the tool wait on `entry` while its server starts.
    fn server(
        &self,
        entry: &mut Entry,
        program: &Program,
        cancel: &AtomicBool,
    ) -> Result<Arc<Server>, Option<Obstacle>> {
        entry.commands += 1;
        // Many programs run only once, such as those that tests build.
        if entry.server.is_none() && entry.obstacle.is_none() && entry.commands > 1 {
            match self.check_file(&program.path).and_then(|()| Server::start(program, cancel)) {
                Ok(server) => (entry.server, entry.commands) = (server.map(Arc::new), 1),
                Err(obstacle) => entry.obstacle = Some(obstacle),
            }
            self.make_room();
        }
        let server = entry.server.clone().ok_or(entry.obstacle)?;
        if entry.commands == ENLARGE_AFTER {
            let add = |more| move |used| Some(used + more).filter(|&sum| sum <= ENLARGE_LIMIT);
            let order = Ordering::Relaxed;
            server.enlarge(|bytes| self.enlarged.fetch_update(order, order, add(bytes)).is_ok());
        }
        Ok(server)
    }

    fn check_file(&self, path: &Path) -> Result<(), Obstacle> {
        let file = fs::metadata(path).map_err(|_| Obstacle::Changed)?;
        let written = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        if SystemTime::UNIX_EPOCH + written >= self.began {
            return Err(Obstacle::Changed);
        }
        let mut binaries = lock(&self.binaries);
        *binaries.entry(path.into()).or_insert_with(|| binary::inspect(path).map(drop))
    }

    /// An entry that is locked is in use, and so is not the one to go.
    fn make_room(&self) {
        let entries = lock(&self.entries);
        let idle = entries.iter().rev().filter_map(|(_, entry)| entry.try_lock().ok());
        idle.filter(|entry| entry.server.is_some()).skip(SERVER_LIMIT).for_each(|mut entry| {
            (entry.server, entry.commands) = (None, 0);
        });
    }
}

impl Key {
    fn of(program: &Program) -> Self {
        let variable = |(name, value): (&OsStr, &OsStr)| {
            let is_per_test =
                protocol::PER_TEST.iter().any(|it| it.to_bytes() == name.as_encoded_bytes());
            (name.to_owned(), if is_per_test { OsString::new() } else { value.to_owned() })
        };
        let mut variables: Vec<_> = program.env.iter().map(variable).collect();
        variables.sort_unstable();
        Self { path: program.path.clone(), name: program.argv[0].clone(), variables }
    }
}

/// Whether the program at `path` could be resident, and has a start that is worth saving.
pub(crate) fn would_gain(path: &Path) -> bool {
    binary::inspect(path).is_ok_and(|binary| binary.is_heavy)
}

/// Only a suite's own search path is taken as part of its tools.
fn check_loader_variables(env: &Env) -> Result<(), Obstacle> {
    let is_obstacle = |(name, value): (&OsStr, &OsStr)| match name.as_encoded_bytes() {
        b"LD_LIBRARY_PATH" => env.is_changed(name),
        name => !value.is_empty() && (name.starts_with(b"LD_") || name == b"GLIBC_TUNABLES"),
    };
    if env.iter().any(is_obstacle) { Err(Obstacle::LoaderVariables) } else { Ok(()) }
}
