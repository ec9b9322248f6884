//! What each release knows about its generic and GPU intrinsics.
//!
//! A table has a line `name, class, #shape` for each intrinsic, and for each shape a line
//! `#shape, signature, argument comments, function attributes, result attributes, parameter
//! attributes...`. Release 22's is whole. Each other lists how it differs from its neighbour on
//! that side, with `x` for a removal. Attributes have their oldest spelling, which all can read.

mod signature;

use super::table::Table;
use crate::releases::Dialect;
use crate::releases::changes;

macro_rules! tables {
    ($($release:literal)*) => {
        [$(Table(include_str!(concat!("../../../../data/ir/intrinsics-", $release, ".tsv")))),*]
    };
}

const BASE: Table = tables!(22)[0];
/// In the order of [`changes::INTRINSIC_TABLES`].
static DIFFERENCES: [Table; 10] = tables!(14 15 16 17 18 19 20 21 24 23);
const REMOVED: &str = "x";

/// Targets whose intrinsics are not in the tables.
const OTHER_TARGETS: &str =
    "aarch64 arm avr bpf dx hexagon loongarch mips ppc riscv s390 ve wasm x86 xcore";

/// An intrinsic with all its overloads.
#[derive(Clone, Copy, Debug)]
pub struct Intrinsic {
    name: &'static str,
    class: Class,
    shape: &'static str,
}

/// What AMDGPU's own table says of an intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Default,
    Source,
    AlwaysUniform,
}

fn find_row(key: &[u8], dialect: Dialect) -> Option<(&'static str, &'static str)> {
    let tables = changes::INTRINSIC_TABLES.iter().zip(&DIFFERENCES);
    let changed = tables.filter(|(users, _)| dialect.has(**users)).find_map(|(_, it)| it.find(key));
    changed.or_else(|| BASE.find(key)).filter(|&(_, row)| row != REMOVED)
}

impl Intrinsic {
    /// Looks up a full name. An overloaded intrinsic may have any suffixes.
    pub fn find(full_name: &[u8], dialect: Dialect) -> Option<Self> {
        /// No intrinsic's own name is nearly this long, so longer prefixes need no look-up.
        const LONGEST_NAME: usize = 200;
        let name = full_name.strip_prefix(b"llvm.")?;
        let dots = memchr::memrchr_iter(b'.', &name[..name.len().min(LONGEST_NAME)]);
        let mut prefixes = std::iter::once(name.len()).chain(dots).map(|end| &name[..end]);
        let found = prefixes.find_map(|prefix| Self::named(prefix, dialect))?;
        (found.name.len() == name.len() || found.is_overloaded()).then_some(found)
    }

    /// Looks up a name without `llvm.` and without suffixes.
    pub fn named(name: &[u8], dialect: Dialect) -> Option<Self> {
        let (name, row) = find_row(name, dialect)?;
        let (class, key) = row.split_once('\t').filter(|_| !name.starts_with('#'))?;
        let class = match class {
            "s" => Class::Source,
            "u" => Class::AlwaysUniform,
            _ => Class::Default,
        };
        Some(Self { name, class, shape: find_row(key.as_bytes(), dialect)?.1 })
    }

    /// Whether a full name belongs to a target that the tables leave out.
    pub fn is_of_other_target(full_name: &[u8]) -> bool {
        let target = full_name.split(|&byte| byte == b'.').nth(1);
        OTHER_TARGETS.split(' ').any(|other| Some(other.as_bytes()) == target)
    }

    /// The name without `llvm.` and without suffixes.
    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn class(self) -> Class {
        self.class
    }

    fn column(self, index: usize) -> &'static str {
        let mut tabs = memchr::memchr_iter(b'\t', self.shape.as_bytes());
        let start = index.checked_sub(1).map_or(Some(0), |before| Some(tabs.nth(before)? + 1));
        start.map_or("", |start| &self.shape[start..tabs.next().unwrap_or(self.shape.len())])
    }

    fn is_overloaded(self) -> bool {
        self.column(0).split_ascii_whitespace().any(|term| term.starts_with("any"))
    }

    /// The name and the printer of each argument that LLVM comments on, with its index.
    pub fn argument_comments(self) -> impl Iterator<Item = (usize, &'static str, &'static str)> {
        self.column(1).split_ascii_whitespace().filter_map(|entry| {
            let mut parts = entry.split(':');
            Some((parts.next()?.parse().ok()?, parts.next()?, parts.next()?))
        })
    }

    /// The attributes of the function, the result and each parameter, as IR with untyped ranges.
    pub fn attribute_texts(self) -> impl Iterator<Item = &'static str> {
        self.shape.split('\t').skip(2)
    }

    pub fn is_convergent(self) -> bool {
        self.column(2).contains("convergent")
    }

    pub fn is_speculatable(self) -> bool {
        self.column(2).contains("speculatable")
    }

    pub fn accesses_memory(self) -> bool {
        !self.column(2).contains("readnone")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Release;

    #[test]
    fn every_name_of_every_release_is_found_with_its_shape() {
        let majors = (14..=21).chain([24, 23, 22]);
        for (major, table) in majors.zip(DIFFERENCES.into_iter().chain([BASE])) {
            let dialect = Dialect { release: Release::new(major).unwrap(), sound: false };
            for (name, row) in table.rows().filter(|(name, _)| !name.starts_with('#')) {
                let found = Intrinsic::named(name.as_bytes(), dialect).map(Intrinsic::name);
                assert_eq!(found, (row != REMOVED).then_some(name));
            }
        }
    }

    #[test]
    fn only_overloaded_intrinsics_take_suffixes() {
        let dialect = Dialect { release: Release::NEWEST, sound: false };
        let find = |name: &str| Intrinsic::find(name.as_bytes(), dialect).map(Intrinsic::name);
        assert_eq!(find("llvm.memcpy.inline.p0.p0.i64"), Some("memcpy.inline"));
        assert_eq!(find("llvm.amdgcn.workitem.id.x"), Some("amdgcn.workitem.id.x"));
        assert_eq!(find("llvm.amdgcn.workitem.id.x.i32"), None);
    }
}
