//! Moves data to and from a pipeline's children, and waits for them, on the calling thread.
//!
//! One `poll` loop serves every pipe at once, so no child can block on output that nobody reads.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::platform::{self, Group, Handle, Waiter};
use crate::read::{PIPE_LIMIT, too_large};
use crate::{Captured, Outcome, Status};

/// How soon the cancellation flag is noticed.
const CANCEL_INTERVAL: Duration = Duration::from_millis(20);

/// How often a child is checked on where the system cannot announce its end.
const EXIT_INTERVAL: Duration = Duration::from_millis(1);

/// How long a stray process may keep a command's output open once all the commands have ended.
const ORPHAN_GRACE: Duration = Duration::from_secs(1);

/// How long children get to act on SIGTERM before SIGKILL.
const TERMINATION_GRACE: Duration = Duration::from_millis(100);

/// How much is read from a command whose reader has left, before it is taken to be endless.
const UNREAD_LIMIT: u64 = 64 << 20;

const READ_SIZE: usize = 64 << 10;

/// What happens to the data in a pipe that a child writes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    /// It is kept for the report.
    Report,
    /// It is kept whole, for an in-process tool.
    ToolInput,
    /// The next child reads it. Lit never lets a writer meet a closed pipe, so neither do we.
    NextChild,
    /// Its reader has left. It is kept for the report, and cut off if it does not end.
    Unread,
}

/// The reading end of a pipe.
#[derive(Debug)]
pub(crate) struct Drain {
    handle: Option<Handle>,
    usage: Use,
    whole: Vec<u8>,
    pub captured: Captured,
    pub was_cut_off: bool,
}

impl Drain {
    pub fn new(handle: Handle, usage: Use) -> Self {
        let (whole, captured) = Default::default();
        Self { handle: Some(handle), usage, whole, captured, was_cut_off: false }
    }

    fn read(&mut self, scratch: &mut Vec<u8>) -> Result<(), Outcome> {
        let Some(handle) = &self.handle else { return Ok(()) };
        let buffer = if self.usage == Use::ToolInput { &mut self.whole } else { &mut *scratch };
        buffer.reserve(READ_SIZE);
        match platform::read(handle, buffer) {
            Ok(0) => self.handle = None,
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => {
                return Err(system_failure(error));
            }
            _ => {}
        }
        self.captured.push(scratch);
        scratch.clear();
        if self.usage == Use::Unread && self.captured.total() > UNREAD_LIMIT {
            self.cut_off();
        }
        if self.whole.len() as u64 >= PIPE_LIMIT {
            return Err(overflow());
        }
        Ok(())
    }

    fn cut_off(&mut self) {
        self.was_cut_off |= self.handle.take().is_some();
    }

    fn abandon(&mut self) {
        self.usage = Use::Unread;
        self.captured.push(&std::mem::take(&mut self.whole));
    }
}

/// Data on its way into a pipe, which is closed after it.
struct Feed {
    handle: Handle,
    data: Vec<u8>,
    written: usize,
}

impl Feed {
    fn write(&mut self) {
        match platform::write(&self.handle, &self.data[self.written..]) {
            Ok(count) => self.written += count,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            // A command is free to exit without reading its input.
            Err(_) => self.written = self.data.len(),
        }
    }
}

/// A child's standard error, held open for what a wrapper such as `not` says once it has ended.
pub(crate) struct Epilogue {
    pub stderr: Handle,
    pub text: fn(Status) -> Option<String>,
}

/// A running or finished command of the pipeline.
pub(crate) struct Child {
    /// The command's position in the pipeline.
    pub stage: usize,
    pub group: Group,
    exit_handle: Option<Handle>,
    epilogue: Option<Epilogue>,
    pub status: Option<Status>,
    /// The pipe to the next command, or to the report for the last.
    pub pipe: Option<Drain>,
    pub report: Option<Drain>,
    pub left_orphan: bool,
}

impl Child {
    pub fn new(stage: usize, group: Group, epilogue: Option<Epilogue>) -> Self {
        let exit_handle = group.exit_handle();
        let (status, pipe, report) = (None, None, None);
        Self { stage, group, exit_handle, epilogue, status, pipe, report, left_orphan: false }
    }

    fn has_open_output(&self) -> bool {
        self.pipe.iter().chain(&self.report).any(|drain| drain.handle.is_some())
    }
}

enum Event {
    Exit(usize),
    Pipe(usize),
    Report(usize),
    Feed(usize),
    Stream,
}

/// The children of one pipeline, with the pipes that this process holds.
pub(crate) struct Pump<'a> {
    pub children: Vec<Child>,
    feeds: Vec<Feed>,
    /// The named pipe or device that a tool is reading.
    stream: Option<Drain>,
    scratch: Vec<u8>,
    cancel: &'a AtomicBool,
}

impl<'a> Pump<'a> {
    pub fn new(cancel: &'a AtomicBool) -> Self {
        Self { children: Vec::new(), feeds: Vec::new(), stream: None, scratch: Vec::new(), cancel }
    }

    /// Sends `data` into a pipe, without blocking if `handle` does not.
    pub fn feed(&mut self, handle: Handle, data: Vec<u8>) {
        if !data.is_empty() {
            self.feeds.push(Feed { handle, data, written: 0 });
        }
    }

    /// All that the child at `stage` sends to the next command.
    ///
    /// This waits for stray processes too, as a real reader would: what they write is input.
    pub fn read_output(&mut self, stage: usize) -> Result<Vec<u8>, Outcome> {
        while let Some(pipe) = self.pipe_of(stage) {
            if pipe.handle.is_none() {
                return Ok(std::mem::take(&mut pipe.whole));
            }
            self.turn()?;
        }
        Ok(Vec::new())
    }

    /// All that comes from a named pipe or a device.
    pub fn read_stream(&mut self, handle: Handle) -> Result<Vec<u8>, Outcome> {
        self.stream = Some(Drain::new(handle, Use::ToolInput));
        let mut turned = Ok(());
        while turned.is_ok() && self.stream.as_ref().is_some_and(|drain| drain.handle.is_some()) {
            turned = self.turn();
        }
        let whole = self.stream.take().map(|drain| drain.whole);
        turned.map(|()| whole.unwrap_or_default())
    }

    /// Notes that nothing will read what the child at `stage` still sends.
    pub fn abandon_output(&mut self, stage: usize) {
        if let Some(pipe) = self.pipe_of(stage) {
            pipe.abandon();
        }
    }

    /// Waits for every child to end and for its output to close.
    pub fn finish(&mut self) -> Result<(), Outcome> {
        while self.children.iter().any(|child| child.status.is_none()) {
            self.turn()?;
        }
        let mut deadline = None;
        while self.children.iter().any(Child::has_open_output) {
            let now = Instant::now();
            if now >= *deadline.get_or_insert(now + ORPHAN_GRACE) {
                for child in self.children.iter_mut().filter(|child| child.has_open_output()) {
                    child.left_orphan = true;
                    child.group.kill();
                }
                break;
            }
            self.turn()?;
        }
        Ok(())
    }

    /// Ends every child, keeping what it has written. Their statuses stay unknown.
    pub fn stop(&mut self) {
        if self.children.is_empty() {
            return;
        }
        let statuses: Vec<_> = self.children.iter().map(|child| child.status).collect();
        for child in &mut self.children {
            child.epilogue = None;
            child.group.terminate();
        }
        let deadline = Instant::now() + TERMINATION_GRACE;
        let is_live = |child: &Child| child.status.is_none() || child.has_open_output();
        while self.children.iter().any(is_live) {
            if self.transfer().is_err() || Instant::now() >= deadline {
                break;
            }
        }
        for (child, status) in self.children.iter_mut().zip(statuses) {
            child.group.kill();
            child.status = status;
        }
    }

    fn pipe_of(&mut self, stage: usize) -> Option<&mut Drain> {
        self.children.iter_mut().find(|child| child.stage == stage)?.pipe.as_mut()
    }

    fn turn(&mut self) -> Result<(), Outcome> {
        if self.cancel.load(Ordering::Relaxed) {
            return Err(Outcome::Cancelled);
        }
        self.transfer()
    }

    /// Waits briefly for something to happen, and deals with it.
    fn transfer(&mut self) -> Result<(), Outcome> {
        for event in self.wait().map_err(system_failure)? {
            let drain = match event {
                Event::Pipe(child) => &mut self.children[child].pipe,
                Event::Report(child) => &mut self.children[child].report,
                Event::Stream => &mut self.stream,
                Event::Feed(feed) => {
                    self.feeds[feed].write();
                    continue;
                }
                Event::Exit(child) => {
                    self.check_on(child).map_err(system_failure)?;
                    continue;
                }
            };
            drain.as_mut().map_or(Ok(()), |drain| drain.read(&mut self.scratch))?;
        }
        self.feeds.retain(|feed| feed.written < feed.data.len());
        Ok(())
    }

    fn wait(&self) -> io::Result<Vec<Event>> {
        let (mut waiter, mut unannounced) = (Waiter::new(), Vec::new());
        for (index, child) in self.children.iter().enumerate() {
            match &child.exit_handle {
                _ if child.status.is_some() => {}
                Some(handle) => waiter.readable(handle, Event::Exit(index)),
                None => unannounced.push(Event::Exit(index)),
            }
            for (drain, event) in
                [(&child.pipe, Event::Pipe(index)), (&child.report, Event::Report(index))]
            {
                if let Some(Drain { handle: Some(handle), usage, .. }) = drain
                    && *usage != Use::NextChild
                {
                    waiter.readable(handle, event);
                }
            }
        }
        if let Some(Drain { handle: Some(handle), .. }) = &self.stream {
            waiter.readable(handle, Event::Stream);
        }
        for (index, feed) in self.feeds.iter().enumerate() {
            waiter.writable(&feed.handle, Event::Feed(index));
        }
        let timeout = if unannounced.is_empty() { CANCEL_INTERVAL } else { EXIT_INTERVAL };
        let mut events = waiter.wait(timeout)?;
        events.append(&mut unannounced);
        Ok(events)
    }

    fn check_on(&mut self, index: usize) -> io::Result<()> {
        let child = &mut self.children[index];
        let Some(status) = child.group.status()? else { return Ok(()) };
        child.status = Some(status);
        let (stage, epilogue) = (child.stage, child.epilogue.take());
        let was_cut_off = child.pipe.as_ref().is_some_and(|pipe| pipe.was_cut_off);
        if let Some(epilogue) = epilogue
            && let Some(text) = (epilogue.text)(status)
        {
            self.feed(epilogue.stderr, text.into_bytes());
        }
        if let Some(input) = stage.checked_sub(1).and_then(|previous| self.pipe_of(previous)) {
            input.abandon();
            if was_cut_off {
                input.cut_off();
            }
        }
        Ok(())
    }
}

/// The outcome when too much streams into a tool, or out of one.
pub(crate) fn overflow() -> Outcome {
    Outcome::Unresolved(format!(
        "an in-process tool's input or output is {}",
        too_large(PIPE_LIMIT)
    ))
}

/// The outcome when the system denies the shell a pipe, a wait or the like.
pub(crate) fn system_failure(error: io::Error) -> Outcome {
    Outcome::Unresolved(format!("the shell cannot go on: {}", platform::describe(&error)))
}
