//! What tests have printed, kept so that memory does not grow with it.
//!
//! Long texts go to one nameless temporary file, which the system removes when the process ends.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use wavelit_base::{files, lock, text};

/// The most bytes of one text that stay in memory.
const HELD: usize = 2 << 10;

static SPOOL: Mutex<Option<File>> = Mutex::new(None);

/// A text of any length.
#[derive(Clone, Debug)]
pub struct Log(Kept);

#[derive(Clone, Debug)]
enum Kept {
    Held(Box<str>),
    Spooled { start: u64, length: usize },
}

impl Log {
    /// Keeps `text`. With no room on the disk, that is its beginning and its end.
    pub fn new(text: &str) -> Self {
        let append = |file: &mut File| {
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(text.as_bytes()).map(|()| Kept::Spooled { start, length: text.len() })
        };
        let spooled = (text.len() > HELD).then(|| with_spool(append).ok()).flatten();
        Self(spooled.unwrap_or_else(|| Kept::Held(text::shorten(text, HELD).into())))
    }

    /// The text, which may have to be read from the disk.
    pub fn text(&self) -> Cow<'_, str> {
        match self.0 {
            Kept::Held(ref text) => Cow::Borrowed(text),
            Kept::Spooled { start, length } => {
                let mut text = String::with_capacity(length);
                let read = with_spool(|file| {
                    file.seek(SeekFrom::Start(start))?;
                    file.take(length as u64).read_to_string(&mut text)
                });
                let lost = |error| format!("[the log was lost: {}]", files::describe(&error));
                Cow::Owned(read.map_or_else(lost, |_| text))
            }
        }
    }
}

impl Default for Log {
    fn default() -> Self {
        Self(Kept::Held(Box::default()))
    }
}

fn with_spool<T>(work: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
    match &mut *lock(&SPOOL) {
        Some(file) => work(file),
        none => work(none.insert(tempfile::tempfile()?)),
    }
}
