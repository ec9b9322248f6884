//! What every part of the analyzer uses: ids, numbers, places in a source, and errors.

pub(crate) mod digits;
pub(crate) mod error;
pub(crate) mod id;
pub(crate) mod source;
