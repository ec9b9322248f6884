//! The analyzer's errors in the layout that LLVM's tools, and editors, know.

use bstr::ByteSlice;
use wavelit_analyzer::Error;

/// A line longer than this is not worth showing.
const LONGEST_QUOTED_LINE: usize = 1000;

/// `file:line:column`, or only the file.
pub fn place(name: &str, error: &Error) -> String {
    error.position.map_or(name.to_owned(), |at| format!("{name}:{}:{}", at.line, at.column))
}

/// The place and the reason, then the line with a caret under the place.
pub fn quoted(name: &str, source: &[u8], error: &Error) -> String {
    let mut text = format!("{}: error: {error}\n", place(name, error));
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    if let Some(at) = error.position
        && let Some(line) = source.lines().nth(at.line - 1)
        && line.len() <= LONGEST_QUOTED_LINE
    {
        let before = &line[..line.len().min(at.column - 1)];
        let indent: String =
            before.chars().map(|char| if char == '\t' { char } else { ' ' }).collect();
        text += &format!("{}\n{indent}^\n", line.to_str_lossy());
    }
    text
}
