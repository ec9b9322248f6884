//! A function's YAML document, as a flat array of nodes in preorder that borrow from the source.
//!
//! Scalars stay text until asked for, and then mean what they mean to LLVM's YAML reader.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::mir) enum Shape {
    Empty,
    Scalar,
    /// The lines after a `|`.
    Block,
    Sequence,
    Mapping,
}

/// A node, followed in its document by all that it contains.
#[derive(Debug)]
pub(in crate::mir) struct Node<'a> {
    pub shape: Shape,
    pub key: &'a [u8],
    pub key_offset: u32,
    pub text: Cow<'a, [u8]>,
    pub offset: u32,
    /// How many nodes its subtree has.
    pub size: u32,
}

/// A subtree. The default one is empty.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::mir) struct Value<'a>(&'a [Node<'a>]);

impl<'a> Value<'a> {
    pub fn root(document: &'a [Node<'a>]) -> Self {
        Self(document)
    }

    pub fn is_given(self) -> bool {
        !self.0.is_empty()
    }

    pub fn shape(self) -> Shape {
        self.0.first().map_or(Shape::Empty, |node| node.shape)
    }

    pub fn key(self) -> &'a [u8] {
        self.0.first().map_or(b"", |node| node.key)
    }

    pub fn key_offset(self) -> usize {
        self.0.first().map_or(0, |node| node.key_offset as usize)
    }

    pub fn text(self) -> &'a [u8] {
        self.0.first().map_or(b"", |node| &node.text)
    }

    pub fn offset(self) -> usize {
        self.0.first().map_or(0, |node| node.offset as usize)
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let mut rest = self.0.get(1..).unwrap_or_default();
        std::iter::from_fn(move || rest.split_off(..rest.first()?.size as usize).map(Self))
    }

    /// The value of a key, which is empty if the key is not there.
    pub fn get(self, key: &str) -> Self {
        self.children().find(|child| child.key() == key.as_bytes()).unwrap_or_default()
    }

    pub fn boolean(self) -> Option<bool> {
        match self.text() {
            b"true" | b"True" | b"TRUE" | b"y" | b"Y" | b"yes" | b"Yes" | b"YES" | b"on"
            | b"On" | b"ON" => Some(true),
            b"false" | b"False" | b"FALSE" | b"n" | b"N" | b"no" | b"No" | b"NO" | b"off"
            | b"Off" | b"OFF" => Some(false),
            _ => None,
        }
    }

    pub fn is_true(self) -> bool {
        self.boolean() == Some(true)
    }

    pub fn integer(self) -> Option<i128> {
        let text = str::from_utf8(self.text()).ok()?;
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let (radix, digits) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &text[2..]),
            [b'0', ..] => (8, text),
            _ => (10, text),
        };
        let size = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
        Some(sign * i128::from(size))
    }
}
