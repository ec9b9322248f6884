//! A child and its job object.

use std::io;
use std::os::windows::io::{AsHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard};
use std::thread;

use crossbeam_channel::{Receiver, bounded};
use wavelit_base::lock;
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED};

use super::raw;
use crate::{Program, Status};

/// A child and all that it started. Dropping it ends them, and so does the end of this process.
#[derive(Debug)]
pub struct Group {
    child: Mutex<Child>,
    job: Option<OwnedHandle>,
    ended: Receiver<()>,
}

/// A channel that closes when a child ends.
pub(crate) struct Watch(pub(super) Receiver<()>);

impl Group {
    pub(crate) fn spawn(command: &mut Command, program: &Program) -> io::Result<Self> {
        let job = program.has_own_group.then(raw::new_job).transpose()?;
        if job.is_some() {
            // It must be in the job before it can start anything, and Ctrl-C is ours to act on.
            command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP);
        }
        let (running, ended) = bounded(0);
        let group = Self { child: Mutex::new(command.spawn()?), job, ended };
        let process = group.child().as_handle().try_clone_to_owned()?;
        if let Some(job) = &group.job {
            raw::resume_in(job, &process)?;
        }
        thread::Builder::new().spawn(move || {
            raw::wait_for(&process);
            drop(running);
        })?;
        Ok(group)
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        lock(&self.child)
    }

    /// How the child ended, if it has.
    pub(crate) fn status(&self) -> io::Result<Option<Status>> {
        Ok(self.child().try_wait()?.map(super::status_of))
    }

    pub(crate) fn watch(&self) -> Watch {
        Watch(self.ended.clone())
    }

    /// There is no gentler way. The jobs of a nested runner end with it.
    pub(crate) fn terminate(&self) {
        self.kill();
    }

    pub(crate) fn kill(&self) {
        self.job.iter().for_each(raw::end_job);
        // This fails only if the child is gone already.
        let _ = self.child().kill();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        // Until it has ended, its files cannot be removed.
        let _ = self.child().wait();
    }
}
