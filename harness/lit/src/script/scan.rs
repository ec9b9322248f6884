//! Finds lit's keywords in a file of any encoding.

use std::fmt;

use memchr::{memchr, memchr_iter, memmem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    Run,
    XFail,
    Requires,
    Unsupported,
    AllowRetries,
    Redefine,
    Define,
    End,
}

/// A keyword and the rest of its line.
pub(super) struct Found<'a> {
    pub(super) keyword: Keyword,
    pub(super) line: usize,
    pub(super) text: &'a [u8],
}

impl Keyword {
    /// `REDEFINE:` comes before `DEFINE:`, which it ends with.
    const WITH_COLON: [Self; 7] = [
        Self::Run,
        Self::XFail,
        Self::Requires,
        Self::Unsupported,
        Self::AllowRetries,
        Self::Redefine,
        Self::Define,
    ];

    fn spelling(self) -> &'static str {
        match self {
            Self::Run => "RUN:",
            Self::XFail => "XFAIL:",
            Self::Requires => "REQUIRES:",
            Self::Unsupported => "UNSUPPORTED:",
            Self::AllowRetries => "ALLOW_RETRIES:",
            Self::Redefine => "REDEFINE:",
            Self::Define => "DEFINE:",
            Self::End => "END.",
        }
    }

    fn ending(text: &[u8]) -> Option<Self> {
        Self::WITH_COLON.into_iter().find(|keyword| text.ends_with(keyword.spelling().as_bytes()))
    }
}

impl fmt::Display for Keyword {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.spelling())
    }
}

/// The first keyword of each line that has one.
pub(super) fn keywords(contents: &[u8]) -> impl Iterator<Item = Found<'_>> {
    // Most colons follow a CHECK prefix or a label, and the letter before them rules them out.
    let may_end_keyword = |&colon: &usize| colon > 0 && b"NLSDE".contains(&contents[colon - 1]);
    let colons = memchr_iter(b':', contents).filter(may_end_keyword);
    let mut ends: Vec<(usize, Keyword)> = colons
        .filter_map(|colon| Some((colon + 1, Keyword::ending(&contents[..=colon])?)))
        .collect();
    let end = Keyword::End.spelling();
    ends.extend(memmem::find_iter(contents, end).map(|start| (start + end.len(), Keyword::End)));
    ends.sort_by_key(|&(position, _)| position);

    let (mut line, mut line_end) = (1, 0);
    ends.into_iter().filter_map(move |(start, keyword)| {
        line += memchr_iter(b'\n', contents.get(line_end..start).filter(|gap| !gap.is_empty())?)
            .count();
        line_end =
            memchr(b'\n', &contents[start..]).map_or(contents.len(), |length| start + length);
        Some(Found { keyword, line, text: &contents[start..line_end] })
    })
}
