//! Anonymous pipes can only block, so each gets a thread, and one `select` waits for them all.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::windows::io::OwnedHandle;
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, Select, Sender, TryRecvError, bounded};

use super::Watch;

const CHUNK_SIZE: usize = 64 << 10;

/// One end of a pipe, or a file.
pub type Handle = OwnedHandle;

/// A pipe's ends: the one to read, then the one to write.
pub fn pipe() -> io::Result<(Handle, Handle)> {
    io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))
}

type Chunk = io::Result<Vec<u8>>;

/// The reading end of a pipe. Once it is dropped, the pipe closes at the writer's next write.
pub(crate) struct Reader {
    /// Nothing is read before the first wait, as the next command may be the one to read.
    idle: Cell<Option<(File, Sender<Chunk>)>>,
    chunks: Receiver<Chunk>,
}

impl Reader {
    pub fn new(handle: Handle) -> Self {
        let (sender, chunks) = bounded(1);
        Self { idle: Cell::new(Some((handle.into(), sender))), chunks }
    }

    fn start(&self) -> io::Result<()> {
        let Some((mut file, sender)) = self.idle.take() else { return Ok(()) };
        let forward = move || {
            let mut buffer = vec![0; CHUNK_SIZE];
            loop {
                let chunk = file.read(&mut buffer).map(|count| buffer[..count].to_vec());
                let is_last = !chunk.as_ref().is_ok_and(|bytes| !bytes.is_empty());
                if sender.send(chunk).is_err() || is_last {
                    return;
                }
            }
        };
        thread::Builder::new().spawn(forward).map(drop)
    }

    /// Appends what has arrived to `buffer`.
    pub fn read(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        match self.chunks.try_recv() {
            Ok(chunk) => buffer.write(&chunk?),
            Err(TryRecvError::Empty) => Err(ErrorKind::WouldBlock.into()),
            Err(TryRecvError::Disconnected) => Ok(0),
        }
    }
}

/// Data on its way into a pipe, which is closed after it. The channel closes then too.
pub(crate) struct Feed(Receiver<()>);

impl Feed {
    pub fn new(handle: Handle, data: Vec<u8>) -> io::Result<Self> {
        let (writing, done) = bounded(0);
        thread::Builder::new().spawn(move || {
            // A command is free to exit without reading its input.
            let _ = File::from(handle).write_all(&data);
            drop(writing);
        })?;
        Ok(Self(done))
    }

    /// Its thread does the writing.
    pub fn write(&mut self) {}

    /// Only its thread ever blocks.
    pub fn never_block(&self) -> io::Result<()> {
        Ok(())
    }

    pub fn is_done(&self) -> bool {
        self.0.try_recv() == Err(TryRecvError::Disconnected)
    }
}

/// Things to wait for, each with a key of the caller's.
pub(crate) struct Waiter<'a, K> {
    select: Select<'a>,
    readers: Vec<&'a Reader>,
    keys: Vec<K>,
}

impl<'a, K> Waiter<'a, K> {
    pub fn new() -> Self {
        Self { select: Select::new(), readers: Vec::new(), keys: Vec::new() }
    }

    pub fn readable(&mut self, reader: &'a Reader, key: K) {
        self.readers.push(reader);
        self.add(&reader.chunks, key);
    }

    pub fn writable(&mut self, feed: &'a Feed, key: K) {
        self.add(&feed.0, key);
    }

    pub fn exit(&mut self, watch: &'a Watch, key: K) {
        self.add(&watch.0, key);
    }

    fn add<T>(&mut self, channel: &'a Receiver<T>, key: K) {
        self.select.recv(channel);
        self.keys.push(key);
    }

    /// The keys of all that may be ready, after at most `timeout`.
    pub fn wait(mut self, timeout: Duration) -> io::Result<Vec<K>> {
        self.readers.iter().try_for_each(|reader| reader.start())?;
        Ok(self.select.ready_timeout(timeout).map_or(Vec::new(), |_| self.keys))
    }
}
