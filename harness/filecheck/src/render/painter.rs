//! Buffered output with LLVM's colours, and its `file:line:column: error:` message.

use std::io::{self, Write};

use memchr::{memchr2, memrchr2};

use crate::source::{Source, Span};

const FLUSH_AT: usize = 64 << 10;
const TAB_STOP: usize = 8;

/// An ANSI escape sequence, spelt as LLVM spells it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Style(&'static str);

impl Style {
    pub const RESET: Self = Self("\x1b[0m");
    pub const BOLD: Self = Self("\x1b[1m");
    pub const BLACK: Self = Self("\x1b[0;1;30m");
    pub const GREY: Self = Self("\x1b[0;1;90m");
    pub const RED: Self = Self("\x1b[0;1;31m");
    pub const GREEN: Self = Self("\x1b[0;1;32m");
    pub const BLUE: Self = Self("\x1b[0;1;34m");
    pub const MAGENTA: Self = Self("\x1b[0;1;35m");
    pub const CYAN: Self = Self("\x1b[0;1;36m");
    pub const ON_CYAN: Self = Self("\x1b[0;1;46m");
}

#[derive(Clone, Copy)]
pub(super) enum Severity {
    Error,
    Remark,
    Note,
}

/// Collects output, and passes it on in large writes and when dropped.
pub(crate) struct Painter<'a> {
    output: &'a mut dyn Write,
    buffer: Vec<u8>,
    colour: bool,
    /// The first write error, after which nothing more is written.
    status: io::Result<()>,
}

impl<'a> Painter<'a> {
    pub fn new(output: &'a mut dyn Write, colour: bool) -> Self {
        Self { output, buffer: Vec::new(), colour, status: Ok(()) }
    }

    pub fn text(&mut self, text: impl AsRef<[u8]>) {
        self.buffer.extend_from_slice(text.as_ref());
        if self.buffer.len() >= FLUSH_AT {
            self.flush();
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush();
        std::mem::replace(&mut self.status, Ok(()))
    }

    pub(super) fn has_colour(&self) -> bool {
        self.colour
    }

    pub(super) fn fill(&mut self, byte: u8, count: usize) {
        self.buffer.resize(self.buffer.len() + count, byte);
    }

    pub(super) fn style(&mut self, style: Style) {
        if self.colour {
            self.text(style.0);
        }
    }

    pub(super) fn styled(&mut self, style: Style, text: impl AsRef<[u8]>) {
        self.style(style);
        self.text(text);
        self.style(Style::RESET);
    }

    /// Prints a message, the line that it is about, and marks under `span`.
    pub(super) fn message(
        &mut self,
        source: &Source,
        span: Span,
        severity: Severity,
        message: impl AsRef<[u8]>,
    ) {
        let text = source.text();
        let start = memrchr2(b'\n', b'\r', &text[..span.start]).map_or(0, |found| found + 1);
        let end = memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |found| start + found);
        let (line, column) = (&text[start..end], span.start - start);

        self.style(Style::BOLD);
        self.text(source.name().as_os_str().as_encoded_bytes());
        self.text(format!(":{}:{}: ", source.line_number(span.start), column + 1));
        self.style(Style::RESET);
        match severity {
            Severity::Error => self.styled(Style::RED, "error: "),
            Severity::Remark => self.styled(Style::BLUE, "remark: "),
            Severity::Note => self.styled(Style::BLACK, "note: "),
        }
        self.styled(Style::BOLD, [message.as_ref(), b"\n"].concat());
        self.aligned_with(line, line, |_| b' ');

        // The width of other characters is not known, so marks could be misplaced.
        if line.is_ascii() {
            let mut marks = vec![b' '; column];
            marks.push(b'^');
            marks.resize(marks.len().max(span.end.min(end) - start), b'~');
            self.style(Style::GREEN);
            self.aligned_with(line, &marks, |mark| mark);
            self.style(Style::RESET);
        }
    }

    /// Prints `text` and a newline, widening it with `filler` wherever `line` has a tab.
    fn aligned_with(&mut self, line: &[u8], text: &[u8], filler: impl Fn(u8) -> u8) {
        let (mut done, mut column) = (0, 0);
        for tab in memchr::memchr_iter(b'\t', line).take_while(|&tab| tab < text.len()) {
            self.text(&text[done..tab]);
            column += tab - done;
            let width = TAB_STOP - column % TAB_STOP;
            self.fill(filler(text[tab]), width);
            (done, column) = (tab + 1, column + width);
        }
        self.text(&text[done..]);
        self.text("\n");
    }

    fn flush(&mut self) {
        if self.status.is_ok() && !self.buffer.is_empty() {
            self.status = self.output.write_all(&self.buffer);
        }
        self.buffer.clear();
    }
}

impl Drop for Painter<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
