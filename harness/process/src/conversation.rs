//! A child that stays, and answers one line after another.

use std::fs::File;
use std::io::Write;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::pump::{Child, Drain, Pump, Use};
use crate::{Error, Group, Handle, Output, Status};

/// A running program, with pipes to its standard input and output. Dropping it ends the program.
pub struct Conversation {
    requests: File,
    /// Lent to a pump for as long as a reply is awaited.
    child: Vec<Child>,
}

impl Conversation {
    pub(crate) fn new(group: Group, requests: Handle, replies: Handle) -> Self {
        let mut child = Child::new(0, group, None);
        child.pipe = Some(Drain::new(replies, Use::Whole));
        Self { requests: requests.into(), child: vec![child] }
    }

    /// Writes to its standard input. If it has ended, the next reply says so.
    pub fn send(&mut self, bytes: &[u8]) {
        let _ = self.requests.write_all(bytes);
    }

    /// The next line that it prints, with its ending.
    ///
    /// After a cancellation or a timeout, the program and all that it started have been ended.
    pub fn receive_line(
        &mut self,
        cancel: &AtomicBool,
        limit: Option<Duration>,
    ) -> Result<Vec<u8>, Error> {
        let mut pump = Pump::new(cancel).within(limit);
        pump.children.append(&mut self.child);
        let line = pump.read_line(0).inspect_err(|_| pump.stop());
        self.child.append(&mut pump.children);
        let status = self.child[0].status.unwrap_or(Status::Stopped);
        let output = Output { status, stdout: Vec::new(), stderr: Vec::new() };
        line.map_err(|halt| Error::halted(halt, limit, output))?.ok_or(Error::Ended(status))
    }
}
