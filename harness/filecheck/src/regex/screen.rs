//! Rules out starting positions for a pattern with back-references, in linear time.
//!
//! The exact search takes polynomial time on each line. Most lines would not match even if each
//! back-reference matched anything, and that is quick to find out.

use super::machine::{Machine, Subject};
use super::program::Program;
use crate::limits::Stop;

/// Serves one search, and is asked about ascending positions.
pub(crate) struct Screen {
    program: Program,
    machine: Machine,
    /// Positions before this lie in text that has already passed.
    admitted: usize,
}

impl Screen {
    pub fn new(exact: &Program) -> Self {
        let (program, mut machine) = (exact.relaxed(), Machine::default());
        machine.begin(&program);
        Self { program, machine, admitted: 0 }
    }

    /// Returns false only if no match starts at `start`.
    pub fn admits(&mut self, subject: &Subject, start: usize) -> Result<bool, Stop> {
        if start < self.admitted {
            return Ok(true);
        }
        let subject = Subject { program: &self.program, ..*subject };
        let Some(end) = self.machine.match_at(&subject, start)? else { return Ok(false) };
        self.admitted = end;
        self.machine.begin(&self.program);
        Ok(true)
    }
}
