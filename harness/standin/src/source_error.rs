//! The analyzer's errors in the layout that LLVM's tools, and editors, know.

use bstr::ByteSlice;
use wavelit_analyzer::Error;

/// A line longer than this is not worth showing.
const LONGEST_QUOTED_LINE: usize = 1000;

/// `file:line:column`, or only the file.
pub fn place(name: &str, error: &Error) -> String {
    error.position.map_or(name.to_owned(), |at| format!("{name}:{}:{}", at.line, at.column))
}

/// The place and the reason of an error in `source`, then the line at fault with a caret.
pub fn quote_error(name: &str, source: &[u8], error: &Error) -> String {
    format!("{}: error: {error}\n{}", place(name, error), excerpt(source, error))
}

/// The line at fault with a caret under the place, if there is one to show.
pub fn excerpt(source: &[u8], error: &Error) -> String {
    let source = wavelit_base::text::without_mark(source);
    let Some(at) = error.position else { return String::new() };
    let line = source.lines().nth(at.line - 1).filter(|line| line.len() <= LONGEST_QUOTED_LINE);
    line.map_or(String::new(), |line| {
        let before = line[..line.len().min(at.column - 1)].chars();
        let indent: String = before.map(|char| if char == '\t' { char } else { ' ' }).collect();
        format!("{}\n{indent}^\n", line.to_str_lossy())
    })
}
