//! Moves data to and from a pipeline's children, and waits for them, on the calling thread.
//!
//! One loop serves every pipe at once, so no child can block on output that nobody reads.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::os::{Feed, Reader, Waiter, Watch};
use crate::{Captured, Group, Handle, PIPE_LIMIT, Status};

/// How soon the cancellation flag is noticed.
const CANCEL_INTERVAL: Duration = Duration::from_millis(20);

/// How long a stray process may keep a command's output open once all the commands have ended.
const ORPHAN_GRACE: Duration = Duration::from_secs(1);

/// How long children get to act on SIGTERM before SIGKILL.
const TERMINATION_GRACE: Duration = Duration::from_millis(100);

/// How much is read from a command whose reader has left, before it is taken to be endless.
const UNREAD_LIMIT: u64 = 64 << 20;

const READ_SIZE: usize = 64 << 10;

/// Why a [`Pump`] gave up waiting.
#[derive(Debug)]
pub enum Halt {
    /// The cancellation flag was set.
    Cancelled,
    /// Its time was up.
    TimedOut,
    /// What was to be kept whole reached [`PIPE_LIMIT`].
    Overflow,
    /// The system denied a read or a wait.
    System(io::Error),
}

/// What happens to the data in a pipe that a child writes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// It is kept for the report.
    Report,
    /// It is kept whole, such as for an in-process tool.
    Whole,
    /// The next child reads it. Lit never lets a writer meet a closed pipe, so neither do we.
    NextChild,
    /// Its reader has left. It is kept for the report, and cut off if it does not end.
    Unread,
}

/// The reading end of a pipe.
pub struct Drain {
    reader: Option<Reader>,
    usage: Use,
    pub(crate) whole: Vec<u8>,
    /// What has been kept for the report.
    pub captured: Captured,
    /// Whether it was closed on a writer that would not end.
    pub was_cut_off: bool,
}

impl Drain {
    /// Nothing is read until it belongs to a child of a [`Pump`].
    pub fn new(handle: Handle, usage: Use) -> Self {
        let (whole, captured) = Default::default();
        Self { reader: Some(Reader::new(handle)), usage, whole, captured, was_cut_off: false }
    }

    fn read(&mut self, scratch: &mut Vec<u8>) -> Result<(), Halt> {
        let Some(reader) = &mut self.reader else { return Ok(()) };
        let buffer = if self.usage == Use::Whole { &mut self.whole } else { &mut *scratch };
        buffer.reserve(READ_SIZE);
        match reader.read(buffer) {
            Ok(0) => self.reader = None,
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => {
                return Err(Halt::System(error));
            }
            _ => {}
        }
        self.captured.push(scratch);
        scratch.clear();
        if self.usage == Use::Unread && self.captured.total() > UNREAD_LIMIT {
            self.cut_off();
        }
        if self.whole.len() as u64 >= PIPE_LIMIT {
            return Err(Halt::Overflow);
        }
        Ok(())
    }

    fn cut_off(&mut self) {
        self.was_cut_off |= self.reader.take().is_some();
    }

    fn abandon(&mut self) {
        self.usage = Use::Unread;
        self.captured.push(&std::mem::take(&mut self.whole));
    }
}

/// A child's standard error, held open for what a wrapper such as `not` says once it has ended.
pub struct Epilogue {
    /// Where the text goes.
    pub stderr: Handle,
    /// What to say, given how the child ended.
    pub text: fn(Status) -> Option<String>,
}

/// A running or finished command of the pipeline.
pub struct Child {
    /// The command's position in the pipeline.
    pub stage: usize,
    /// Its processes.
    pub group: Group,
    watch: Watch,
    epilogue: Option<Epilogue>,
    /// How it ended, once it has.
    pub status: Option<Status>,
    /// The pipe to the next command, or to the report for the last.
    pub pipe: Option<Drain>,
    /// The pipe for its standard error.
    pub report: Option<Drain>,
    /// Whether a process that it left behind held a pipe open, and was ended for that.
    pub left_orphan: bool,
}

impl Child {
    /// A child that has no pipes yet.
    pub fn new(stage: usize, group: Group, epilogue: Option<Epilogue>) -> Self {
        let (watch, status, pipe, report) = (group.watch(), None, None, None);
        Self { stage, group, watch, epilogue, status, pipe, report, left_orphan: false }
    }

    fn has_open_output(&self) -> bool {
        self.pipe.iter().chain(&self.report).any(|drain| drain.reader.is_some())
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
pub struct Pump<'a> {
    /// The children to serve.
    pub children: Vec<Child>,
    feeds: Vec<Feed>,
    /// The named pipe or device that a tool is reading.
    stream: Option<Drain>,
    scratch: Vec<u8>,
    cancel: &'a AtomicBool,
    deadline: Option<Instant>,
}

impl<'a> Pump<'a> {
    /// Setting `cancel` halts any wait, from any thread.
    pub fn new(cancel: &'a AtomicBool) -> Self {
        let (children, feeds, scratch) = Default::default();
        Self { children, feeds, stream: None, scratch, cancel, deadline: None }
    }

    pub(crate) fn within(self, limit: Option<Duration>) -> Self {
        Self { deadline: limit.and_then(|limit| Instant::now().checked_add(limit)), ..self }
    }

    /// Sends `data` into a pipe that has no other writer, and then closes it.
    pub fn feed(&mut self, handle: Handle, data: Vec<u8>) -> io::Result<()> {
        if !data.is_empty() {
            self.feeds.push_mut(Feed::new(handle, data)?).never_block()?;
        }
        Ok(())
    }

    /// The next line from the child at `stage`, or `None` if it ends without one.
    pub(crate) fn read_line(&mut self, stage: usize) -> Result<Option<Vec<u8>>, Halt> {
        let (mut searched, mut is_finished) = (0, false);
        while let Some(Drain { whole, .. }) = self.pipe_of(stage) {
            match whole[searched..].iter().position(|&byte| byte == b'\n') {
                Some(end) => return Ok(Some(whole.drain(..=searched + end).collect())),
                None if is_finished => break,
                None => searched = whole.len(),
            }
            is_finished = self.children.iter().all(|child| child.status.is_some());
            if is_finished { self.finish()? } else { self.turn()? }
        }
        Ok(None)
    }

    /// All that the child at `stage` sends to the next command.
    ///
    /// This waits for stray processes too, as a real reader would: what they write is input.
    pub fn read_output(&mut self, stage: usize) -> Result<Vec<u8>, Halt> {
        while let Some(pipe) = self.pipe_of(stage) {
            if pipe.reader.is_none() {
                return Ok(std::mem::take(&mut pipe.whole));
            }
            self.turn()?;
        }
        Ok(Vec::new())
    }

    /// All that comes from a named pipe or a device.
    pub fn read_stream(&mut self, handle: Handle) -> Result<Vec<u8>, Halt> {
        self.stream = Some(Drain::new(handle, Use::Whole));
        let mut turned = Ok(());
        while turned.is_ok() && self.stream.as_ref().is_some_and(|drain| drain.reader.is_some()) {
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
    pub fn finish(&mut self) -> Result<(), Halt> {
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

    fn turn(&mut self) -> Result<(), Halt> {
        if self.cancel.load(Ordering::Relaxed) {
            return Err(Halt::Cancelled);
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Halt::TimedOut);
        }
        self.transfer()
    }

    /// Waits briefly for something to happen, and deals with it.
    fn transfer(&mut self) -> Result<(), Halt> {
        for event in self.wait().map_err(Halt::System)? {
            let drain = match event {
                Event::Pipe(child) => &mut self.children[child].pipe,
                Event::Report(child) => &mut self.children[child].report,
                Event::Stream => &mut self.stream,
                Event::Feed(feed) => {
                    self.feeds[feed].write();
                    continue;
                }
                Event::Exit(child) => {
                    self.check_on(child).map_err(Halt::System)?;
                    continue;
                }
            };
            drain.as_mut().map_or(Ok(()), |drain| drain.read(&mut self.scratch))?;
        }
        self.feeds.retain(|feed| !feed.is_done());
        Ok(())
    }

    fn wait(&self) -> io::Result<Vec<Event>> {
        let mut waiter = Waiter::new();
        for (index, child) in self.children.iter().enumerate() {
            if child.status.is_none() {
                waiter.exit(&child.watch, Event::Exit(index));
            }
            for (drain, event) in
                [(&child.pipe, Event::Pipe(index)), (&child.report, Event::Report(index))]
            {
                if let Some(Drain { reader: Some(reader), usage, .. }) = drain
                    && *usage != Use::NextChild
                {
                    waiter.readable(reader, event);
                }
            }
        }
        if let Some(Drain { reader: Some(reader), .. }) = &self.stream {
            waiter.readable(reader, Event::Stream);
        }
        for (index, feed) in self.feeds.iter().enumerate() {
            waiter.writable(feed, Event::Feed(index));
        }
        waiter.wait(CANCEL_INTERVAL)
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
            self.feeds.push(Feed::new(epilogue.stderr, text.into_bytes())?);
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
