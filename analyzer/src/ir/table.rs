//! Tab-separated text, sorted by its first column and searched in place, so that it costs nothing
//! until it is used. `analyzer/tables/intrinsics.py` writes the tables.

use std::cmp::Ordering;

/// Lines of `key<TAB>rest`.
#[derive(Clone, Copy)]
pub struct Table(pub &'static str);

impl Table {
    /// The key as the table holds it, and the rest of its line.
    pub fn find(self, key: &[u8]) -> Option<(&'static str, &'static str)> {
        let bytes = self.0.as_bytes();
        let (mut low, mut high) = (0, bytes.len());
        while low < high {
            let middle = low.midpoint(high);
            let start = memchr::memrchr(b'\n', &bytes[low..middle]).map_or(low, |at| low + at + 1);
            let tab = start + memchr::memchr(b'\t', &bytes[start..])?;
            let end = || Some(tab + memchr::memchr(b'\n', &bytes[tab..])?);
            match key.cmp(&bytes[start..tab]) {
                Ordering::Less => high = start,
                Ordering::Greater => low = end()? + 1,
                Ordering::Equal => return Some((&self.0[start..tab], &self.0[tab + 1..end()?])),
            }
        }
        None
    }

    pub fn rows(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.0.lines().filter_map(|line| line.split_once('\t'))
    }
}
