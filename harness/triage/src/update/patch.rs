//! A rewrite as the hunks of a unified diff. Lines are bytes, and end only at `\n`, as for git.

use std::time::{Duration, Instant};

use bstr::ByteSlice;
use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline, group_diff_ops};

use super::Rewrite;

/// After this long the diff of one file settles for being right and not short.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Hunk<'a> {
    /// `@@ -1,3 +1,4 @@`.
    pub heading: String,
    /// Each line with its sign, and with its line end if it has one.
    pub lines: Vec<(u8, &'a [u8])>,
}

impl Rewrite {
    /// The hunks, with so many lines of context.
    pub fn hunks(&self, context: usize) -> Vec<Hunk<'_>> {
        let [old, new] =
            [&self.old, &self.new].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
        let deadline = Some(Instant::now() + PATIENCE);
        let operations = capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline);
        let hunk = |group: Vec<similar::DiffOp>| {
            let changes = group.iter().flat_map(|operation| operation.iter_changes(&old, &new));
            let sign = |tag| match tag {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            };
            let lines: Vec<_> =
                changes.map(|change| (sign(change.tag()), change.value())).collect();
            let range =
                |start: usize, other: u8| match lines.iter().filter(|line| line.0 != other).count()
                {
                    0 => format!("{start},0"),
                    1 => format!("{}", start + 1),
                    length => format!("{},{length}", start + 1),
                };
            let (old, new) = (group[0].old_range().start, group[0].new_range().start);
            Hunk { heading: format!("@@ -{} +{} @@", range(old, b'+'), range(new, b'-')), lines }
        };
        group_diff_ops(operations, context).into_iter().map(hunk).collect()
    }

    /// A diff that `git apply` and `patch -p1` take, for the file at the relative path `name`.
    pub fn patch(&self, name: &[u8]) -> Vec<u8> {
        const CONTEXT: usize = 3;
        let mut patch =
            [&b"--- "[..], &quoted("a/", name), b"\n+++ ", &quoted("b/", name), b"\n"].concat();
        for Hunk { heading, lines } in self.hunks(CONTEXT) {
            patch.extend(heading.bytes().chain([b'\n']));
            for (sign, line) in lines {
                patch.extend([sign].iter().chain(line));
                if !line.ends_with(b"\n") {
                    patch.extend(b"\n\\ No newline at end of file\n");
                }
            }
        }
        patch
    }
}

/// A file's name as git writes it.
fn quoted(side: &str, name: &[u8]) -> Vec<u8> {
    let is_special = |byte: &u8| byte.is_ascii_control() || b"\"\\".contains(byte);
    if !name.iter().any(is_special) {
        return [side.as_bytes(), name, if name.contains(&b' ') { b"\t" } else { b"" }].concat();
    }
    let escaped = |byte: &u8| {
        if is_special(byte) { format!("\\{byte:03o}").into_bytes() } else { vec![*byte] }
    };
    [b"\"", side.as_bytes(), &name.iter().flat_map(escaped).collect::<Vec<_>>(), b"\""].concat()
}
