//! The part of YAML that MIR files use, read as LLVM reads it.
//!
//! LLVM's reader is looser than the standard (`%0` and `$vgpr0` need no quotes, and comments may
//! hold any bytes). Block scalars are not copied: they keep their indentation, so that offsets
//! into them are offsets into the file. Anchors, tags and folded text are refused by name.

use std::borrow::Cow;
use std::sync::atomic::AtomicBool;

use crate::mir::model::document::{Node, Shape};
use crate::support::error::{Fault, Result, poll};

/// How deep collections may nest. MIR needs four levels.
const MAX_DEPTH: usize = 64;

/// Refuses control characters, which LLVM forbids in some places, and a carriage return that ends
/// a line by itself, since all our readers would run past it.
pub(in crate::mir) fn check_characters(source: &[u8]) -> Result<()> {
    let is_odd = |byte: u8| byte.is_ascii_control() && byte != b'\n' && byte != b'\t';
    // With no early exit, this looks at many bytes at once.
    if !source.iter().fold(false, |found, &byte| found | is_odd(byte)) {
        return Ok(());
    }
    for at in (0..source.len()).filter(|&at| is_odd(source[at])) {
        let message = match source[at..] {
            [b'\r'] | [b'\r', b'\n', ..] => continue,
            [b'\r', ..] => "lines end in CR alone: save them with LF or CRLF",
            _ => "control characters are not supported",
        };
        return Err(Fault::unsupported(at, message));
    }
    Ok(())
}

/// Reads a file's documents one by one.
pub(in crate::mir) struct Reader<'a> {
    source: &'a [u8],
    cancel: &'a AtomicBool,
    position: usize,
    line_start: usize,
    nodes: Vec<Node<'a>>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a [u8], cancel: &'a AtomicBool) -> Self {
        Self { source, cancel, position: 0, line_start: 0, nodes: Vec::new() }
    }

    /// The next document that is not empty.
    pub fn next_document(&mut self) -> Result<Option<Vec<Node<'a>>>> {
        self.skip_blanks();
        while self.is_at_marker() {
            self.position += 3;
            self.skip_blanks();
        }
        if self.peek().is_none() {
            return Ok(None);
        }
        self.nodes.reserve(8);
        self.block_node(None, 0)?;
        self.skip_blanks();
        if !self.is_at_end() {
            return Err(Fault::invalid(self.position, "unexpected text after the document"));
        }
        Ok(Some(std::mem::take(&mut self.nodes)))
    }

    fn peek(&self) -> Option<u8> {
        self.source.get(self.position).copied()
    }

    fn column(&self) -> usize {
        self.position - self.line_start
    }

    fn is_blank_at(&self, position: usize) -> bool {
        self.source.get(position).is_none_or(u8::is_ascii_whitespace)
    }

    fn is_at_indicator(&self, indicator: u8) -> bool {
        self.peek() == Some(indicator) && self.is_blank_at(self.position + 1)
    }

    fn is_at_marker(&self) -> bool {
        let rest = &self.source[self.position..];
        self.column() == 0
            && (rest.starts_with(b"---") || rest.starts_with(b"..."))
            && self.is_blank_at(self.position + 3)
    }

    fn is_at_end(&self) -> bool {
        self.peek().is_none() || self.is_at_marker()
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.source[from..]).map_or(self.source.len(), |at| from + at)
    }

    fn skip_spaces(&mut self) {
        while matches!(self.peek(), Some(b' ' | b'\t' | b'\r')) {
            self.position += 1;
        }
    }

    /// Skips spaces, line ends and comments.
    fn skip_blanks(&mut self) {
        loop {
            self.skip_spaces();
            match self.peek() {
                Some(b'#') => self.position = self.line_end(self.position),
                Some(b'\n') => {
                    self.position += 1;
                    self.line_start = self.position;
                }
                _ => return,
            }
        }
    }

    fn push(&mut self, shape: Shape, offset: usize, text: Cow<'a, [u8]>) -> usize {
        let offset = offset as u32;
        self.nodes.push(Node { shape, key: b"", key_offset: offset, text, offset, size: 1 });
        self.nodes.len() - 1
    }

    /// Reads a collection whose entries `fill` adds.
    fn collection(
        &mut self,
        shape: Shape,
        depth: usize,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if depth == MAX_DEPTH {
            let message = format!("YAML nested more than {MAX_DEPTH} deep");
            return Err(Fault::unsupported(self.position, message));
        }
        let index = self.push(shape, self.position, Cow::default());
        fill(self)?;
        self.nodes[index].size = (self.nodes.len() - index) as u32;
        Ok(())
    }

    /// Reads `key:`, and then its value with `read`.
    fn entry(&mut self, in_flow: bool, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        poll(self.cancel)?;
        let key_offset = self.position;
        let key = self.scalar(in_flow)?;
        self.skip_spaces();
        let (Cow::Borrowed(key), Some(b':')) = (key, self.peek()) else {
            return Err(Fault::invalid(key_offset, "could not find expected : for simple key"));
        };
        self.position += 1;
        let index = self.nodes.len();
        read(self)?;
        (self.nodes[index].key, self.nodes[index].key_offset) = (key, key_offset as u32);
        Ok(())
    }

    /// Reads a node inside the collection whose entries start at the column `parent`.
    fn block_node(&mut self, parent: Option<(usize, Shape)>, depth: usize) -> Result<()> {
        let (start, first_line) = (self.position, self.line_start);
        self.skip_blanks();
        let column = self.column();
        let is_item = self.is_at_indicator(b'-');
        let is_outside = parent.is_some_and(|(indent, shape)| {
            column < indent || (column == indent && !(is_item && shape == Shape::Mapping))
        });
        if self.is_at_end() || is_outside {
            self.push(Shape::Empty, start, Cow::default());
            return Ok(());
        }
        match self.peek() {
            Some(b'|') => return self.block_scalar(parent.map_or(0, |(indent, _)| indent)),
            Some(b'[' | b'{') => return self.flow_node(depth),
            _ if is_item => return self.block_collection(Shape::Sequence, depth),
            _ => {}
        }
        let offset = self.position;
        let text = self.scalar(false)?;
        self.skip_spaces();
        let follows_key =
            self.line_start == first_line && matches!(parent, Some((_, Shape::Mapping)));
        if self.is_at_indicator(b':') && !follows_key && offset >= self.line_start {
            self.position = offset;
            return self.block_collection(Shape::Mapping, depth);
        }
        self.push(Shape::Scalar, offset, text);
        Ok(())
    }

    fn block_collection(&mut self, shape: Shape, depth: usize) -> Result<()> {
        let indent = self.column();
        let read = |reader: &mut Self| reader.block_node(Some((indent, shape)), depth + 1);
        self.collection(shape, depth, |reader| {
            loop {
                if shape == Shape::Mapping {
                    reader.entry(false, read)?;
                } else if reader.is_at_indicator(b'-') {
                    reader.position += 1;
                    read(reader)?;
                } else {
                    return Ok(());
                }
                reader.skip_blanks();
                if reader.is_at_end() || reader.column() < indent {
                    return Ok(());
                }
                if reader.column() > indent {
                    let message =
                        "unexpected token: expected a key, an item or the end of the block";
                    return Err(Fault::invalid(reader.position, message));
                }
            }
        })
    }

    fn flow_node(&mut self, depth: usize) -> Result<()> {
        self.skip_blanks();
        let offset = self.position;
        let (shape, close) = match self.peek() {
            Some(b'[') => (Shape::Sequence, b']'),
            Some(b'{') => (Shape::Mapping, b'}'),
            _ => {
                let text = self.scalar(true)?;
                let shape = if self.position == offset { Shape::Empty } else { Shape::Scalar };
                self.push(shape, offset, text);
                return Ok(());
            }
        };
        self.collection(shape, depth, |reader| {
            reader.position += 1;
            reader.skip_blanks();
            while reader.peek() != Some(close) {
                if shape == Shape::Mapping {
                    reader.entry(true, |reader| reader.flow_node(depth + 1))?;
                } else {
                    reader.flow_node(depth + 1)?;
                }
                reader.skip_blanks();
                if reader.peek() == Some(b',') {
                    reader.position += 1;
                    reader.skip_blanks();
                } else if reader.peek() != Some(close) {
                    let message = format!("expected ',' or '{}'", char::from(close));
                    return Err(Fault::invalid(reader.position, message));
                }
            }
            reader.position += 1;
            Ok(())
        })
    }

    fn scalar(&mut self, in_flow: bool) -> Result<Cow<'a, [u8]>> {
        let start = self.position;
        let refuse =
            |what| Err(Fault::unsupported(start, format!("YAML {what} are not supported")));
        match self.peek() {
            Some(quote @ (b'\'' | b'"')) => return self.quoted(quote),
            Some(b'&' | b'*') => return refuse("anchors and aliases"),
            Some(b'!') => return refuse("tags"),
            Some(b'>') => return refuse("folded scalars"),
            Some(b'?') => return refuse("explicit keys"),
            Some(b'%') if self.column() == 0 => return refuse("directives"),
            _ => {}
        }
        let is_flow_mark = |byte: u8| in_flow && matches!(byte, b',' | b'[' | b']' | b'{' | b'}');
        while let Some(byte) = self.peek() {
            let ends = match byte {
                b'\n' => true,
                b':' => self.is_blank_at(self.position + 1),
                b'#' => self.position > start && self.is_blank_at(self.position - 1),
                _ => is_flow_mark(byte),
            };
            if ends {
                break;
            }
            self.position += 1;
        }
        let mut blanks =
            self.source[self.position..].iter().take_while(|b| b.is_ascii_whitespace());
        if blanks.any(|&byte| byte == b'\t') {
            return refuse("tabs in indentation");
        }
        Ok(Cow::Borrowed(self.source[start..self.position].trim_ascii_end()))
    }

    fn quoted(&mut self, quote: u8) -> Result<Cow<'a, [u8]>> {
        let start = self.position;
        let mut text = Cow::<[u8]>::default();
        loop {
            let rest = &self.source[self.position + 1..];
            let escape = if quote == b'"' { b'\\' } else { quote };
            let Some(at) = memchr::memchr3(quote, escape, b'\n', rest) else {
                return Err(Fault::invalid(start, "expected a quote at the end of the scalar"));
            };
            if text.is_empty() {
                text = Cow::Borrowed(&rest[..at]);
            } else {
                text.to_mut().extend_from_slice(&rest[..at]);
            }
            self.position += at + 2;
            match (rest[at], self.peek()) {
                (b'\'', Some(next @ b'\'')) | (b'\\', Some(next @ (b'\\' | b'"'))) => {
                    text.to_mut().push(next);
                }
                (b'\\' | b'\n', _) => {
                    let message = "escapes and line breaks in a quoted scalar are not supported";
                    return Err(Fault::unsupported(start, message));
                }
                _ => return Ok(text),
            }
        }
    }

    fn block_scalar(&mut self, parent_indent: usize) -> Result<()> {
        self.position += 1;
        while matches!(self.peek(), Some(b'+' | b'-' | b'1'..=b'9')) {
            self.position += 1;
        }
        self.skip_spaces();
        if !matches!(self.peek(), None | Some(b'\n' | b'#')) {
            let message = "expected a line break after the block scalar's header";
            return Err(Fault::invalid(self.position, message));
        }
        let start = self.source.len().min(self.line_end(self.position) + 1);
        let (mut line, mut indent) = (start, None);
        while line < self.source.len() {
            let spaces = self.source[line..].iter().take_while(|&&byte| byte == b' ').count();
            match self.source.get(line + spaces) {
                None | Some(b'\n' | b'\r') => {}
                Some(_) if spaces <= parent_indent => break,
                Some(_) if spaces >= *indent.get_or_insert(spaces) => {}
                Some(b'#') => break,
                Some(_) => {
                    let message = "a text line is less indented than the block scalar";
                    return Err(Fault::invalid(line + spaces, message));
                }
            }
            line = self.source.len().min(self.line_end(line + spaces) + 1);
        }
        self.push(Shape::Block, start, Cow::Borrowed(&self.source[start..line]));
        (self.position, self.line_start) = (line, line);
        Ok(())
    }
}
