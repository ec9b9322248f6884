//! Pipes that are read and written without blocking, and one `poll` to wait for them all.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::RwLock;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::{Errno, retry_on_intr};

use super::Watch;

/// How often a child is checked on where the system cannot announce its end.
const EXIT_INTERVAL: Duration = Duration::from_millis(1);

/// macOS has no `pipe2`, so for a moment a new pipe would be inherited by another thread's child,
/// which would then hold it open. There, this keeps the two apart.
static INHERITANCE: RwLock<()> = RwLock::new(());

/// One end of a pipe, or a file.
pub type Handle = OwnedFd;

/// A pipe's ends: the one to read, then the one to write.
pub fn pipe() -> io::Result<(Handle, Handle)> {
    let _guard = cfg!(target_vendor = "apple").then(|| INHERITANCE.write());
    io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))
}

pub(super) fn without_new_pipes<T>(spawn: impl FnOnce() -> T) -> T {
    let _guard = cfg!(target_vendor = "apple").then(|| INHERITANCE.read());
    spawn()
}

/// The reading end of a pipe.
pub(crate) struct Reader(Handle);

impl Reader {
    pub fn new(handle: Handle) -> Self {
        Self(handle)
    }

    /// Reads into the spare capacity of `buffer`, once a [`Waiter`] has found it ready.
    pub fn read(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        Ok(retry_on_intr(|| rustix::io::read(&self.0, rustix::buffer::spare_capacity(buffer)))?)
    }
}

/// Data on its way into a pipe, which is closed after it.
pub(crate) struct Feed {
    handle: Handle,
    data: Vec<u8>,
    written: usize,
}

impl Feed {
    pub fn new(handle: Handle, data: Vec<u8>) -> io::Result<Self> {
        Ok(Self { handle, data, written: 0 })
    }

    /// Writes what the pipe has room for, once a [`Waiter`] has found it ready.
    pub fn write(&mut self) {
        match retry_on_intr(|| rustix::io::write(&self.handle, &self.data[self.written..])) {
            Ok(count) => self.written += count,
            Err(Errno::AGAIN) => {}
            // A command is free to exit without reading its input.
            Err(_) => self.written = self.data.len(),
        }
    }

    /// For a pipe that no other process writes to, since they would share the setting.
    pub fn never_block(&self) -> io::Result<()> {
        Ok(rustix::io::ioctl_fionbio(&self.handle, true)?)
    }

    pub fn is_done(&self) -> bool {
        self.written == self.data.len()
    }
}

/// Things to wait for, each with a key of the caller's.
pub(crate) struct Waiter<'a, K> {
    handles: Vec<PollFd<'a>>,
    keys: Vec<K>,
    unannounced: Vec<K>,
}

impl<'a, K> Waiter<'a, K> {
    pub fn new() -> Self {
        Self { handles: Vec::new(), keys: Vec::new(), unannounced: Vec::new() }
    }

    pub fn readable(&mut self, reader: &'a Reader, key: K) {
        self.add(reader.0.as_fd(), PollFlags::IN, key);
    }

    pub fn writable(&mut self, feed: &'a Feed, key: K) {
        self.add(feed.handle.as_fd(), PollFlags::OUT, key);
    }

    pub fn exit(&mut self, watch: &'a Watch, key: K) {
        match &watch.0 {
            Some(handle) => self.add(handle.as_fd(), PollFlags::IN, key),
            None => self.unannounced.push(key),
        }
    }

    fn add(&mut self, handle: BorrowedFd<'a>, flags: PollFlags, key: K) {
        self.handles.push(PollFd::from_borrowed_fd(handle, flags));
        self.keys.push(key);
    }

    /// The keys of all that may be ready, after at most `timeout`.
    pub fn wait(mut self, timeout: Duration) -> io::Result<Vec<K>> {
        let timeout = if self.unannounced.is_empty() { timeout } else { EXIT_INTERVAL };
        let timeout = Timespec::try_from(timeout).map_err(io::Error::other)?;
        match rustix::event::poll(&mut self.handles, Some(&timeout)) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let pairs = self.handles.iter().zip(self.keys);
        let ready = pairs.filter(|(handle, _)| !handle.revents().is_empty()).map(|(_, key)| key);
        Ok(ready.chain(self.unannounced).collect())
    }
}
