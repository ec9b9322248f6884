//! Why a source could not be analyzed, and where in it.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::source::{LineIndex, Position};

/// A source that could not be analyzed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// Whose fault it is.
    pub kind: ErrorKind,
    /// The reason, in one line.
    pub message: String,
    /// The place in the source, unless the options are at fault.
    pub position: Option<Position>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// LLVM rejects the input too.
    Invalid,
    /// LLVM rejects the input too, and aborts: in its machine verifier, or on broken IR that has
    /// debug information.
    Fatal,
    /// LLVM may well accept the input, so this says nothing about it.
    Unsupported,
    /// The cancellation flag was set.
    Cancelled,
}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

/// An [`Error`] whose place is still a byte offset. Boxed, so that a parser's results stay small.
#[derive(Debug)]
pub(crate) struct Fault(Box<FaultData>);

#[derive(Debug)]
struct FaultData {
    kind: ErrorKind,
    message: String,
    offset: Option<usize>,
}

impl Fault {
    #[cold]
    pub fn new(kind: ErrorKind, offset: Option<usize>, message: impl Into<String>) -> Self {
        Self(Box::new(FaultData { kind, message: message.into(), offset }))
    }

    pub fn invalid(offset: usize, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, Some(offset), message)
    }

    pub fn bad_machine_code(offset: usize, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Fatal, Some(offset), message)
    }

    pub fn unsupported(offset: usize, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, Some(offset), message)
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Moves the place, for text that was cut out of a larger source.
    pub fn map_offset(mut self, map: impl FnOnce(usize) -> usize) -> Self {
        self.0.offset = self.0.offset.map(map);
        self
    }

    pub fn locate(self, source: &[u8]) -> Error {
        let FaultData { kind, message, offset } = *self.0;
        let position = offset.map(|offset| LineIndex::new(source).position(offset));
        Error { kind, message, position }
    }
}

/// Fails once `cancel` is set. Every loop over a source's parts calls this.
#[inline]
pub(crate) fn poll(cancel: &AtomicBool) -> Result<()> {
    if cancel.load(Ordering::Relaxed) {
        return Err(Fault::new(ErrorKind::Cancelled, None, "cancelled"));
    }
    Ok(())
}
