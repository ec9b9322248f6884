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
            let start = memchr::memrchr(b'\n', &bytes[..middle]).map_or(0, |newline| newline + 1);
            let line = &bytes[start..];
            let shared = key.iter().zip(line).take_while(|(wanted, found)| wanted == found).count();
            // A tab sorts before every character of a key.
            match key.get(shared).unwrap_or(&b'\t').cmp(line.get(shared)?) {
                Ordering::Less => high = start,
                Ordering::Greater => low = (middle + 1).max(start + shared),
                Ordering::Equal => {
                    let row = self.0[start..start + memchr::memchr(b'\n', line)?].split_once('\t');
                    return row.filter(|(found, _)| found.len() == key.len());
                }
            }
        }
        None
    }

    pub fn rows(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.0.lines().filter_map(|line| line.split_once('\t'))
    }
}
