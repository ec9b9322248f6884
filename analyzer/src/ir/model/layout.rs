//! Data layouts: the sizes and alignments that fill in a missing `align`, and default address spaces.

use std::cell::RefCell;

use super::types::{Fields, TargetKind, Type, TypeData, Types};
use crate::gpu::Architecture;
use crate::ir::model::MAX_NESTING;
use crate::releases::Dialect;
use crate::releases::changes;
use crate::support::digits::parse_number;
use crate::support::id::Id;

/// A parsed `target datalayout`.
pub struct DataLayout {
    pub program_space: u32,
    pub stack_space: u32,
    pub global_space: u32,
    /// Later entries win.
    entries: Vec<Entry>,
    aggregate: Alignments,
    /// Only sized types are remembered, since an opaque structure may yet get fields.
    extents: RefCell<Vec<Option<Extent>>>,
}

/// One of `i`, `f` and `v` with a width, or `p` with an address space.
#[derive(Clone, Copy)]
struct Entry {
    letter: u8,
    key: u32,
    bits: u32,
    /// The width of a pointer's offsets.
    index_bits: u32,
    alignments: Alignments,
}

/// In bytes.
#[derive(Clone, Copy)]
pub struct Alignments {
    pub required: u64,
    pub preferred: u64,
}

/// How much room a sized type takes.
#[derive(Clone, Copy)]
pub struct Extent {
    pub bits: u64,
    pub alignments: Alignments,
    pub scalable: bool,
    /// It holds a type that cannot be on the stack.
    pub global_only: bool,
}

impl Extent {
    pub fn stored_bytes(self) -> u64 {
        self.bits.div_ceil(8)
    }

    pub fn allocated_bytes(self) -> u64 {
        round_up(self.stored_bytes(), self.alignments.required)
    }
}

fn round_up(bytes: u64, alignment: u64) -> u64 {
    bytes.checked_next_multiple_of(alignment).unwrap_or(bytes)
}

const fn entry(letter: u8, key: u32, bits: u32, required: u64, preferred: u64) -> Entry {
    Entry { letter, key, bits, index_bits: bits, alignments: Alignments { required, preferred } }
}

const DEFAULT_ENTRIES: [Entry; 11] = [
    entry(b'i', 8, 8, 1, 1),
    entry(b'i', 16, 16, 2, 2),
    entry(b'i', 32, 32, 4, 4),
    entry(b'i', 64, 64, 4, 8),
    entry(b'f', 16, 16, 2, 2),
    entry(b'f', 32, 32, 4, 4),
    entry(b'f', 64, 64, 8, 8),
    entry(b'f', 128, 128, 16, 16),
    entry(b'v', 64, 64, 8, 8),
    entry(b'v', 128, 128, 16, 16),
    entry(b'p', 0, 64, 8, 8),
];

/// The layout that a GPU triple implies.
pub fn implied_layout(architecture: Architecture, dialect: Dialect) -> Option<String> {
    const AMDGPU_COMMON: &str = "-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256\
        -v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1";
    const AMDGCN_POINTERS: &str = "-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32";
    let part = |releases, text| if dialect.has(releases) { text } else { "" };
    let mangling = part(changes::LAYOUT_NAMES_MANGLING, "-m:e");
    let nvptx = |pointers, tensor_pointers| {
        let tensor_pointers = part(changes::LAYOUT_HAS_TENSOR_MEMORY, tensor_pointers);
        let wide = part(changes::LAYOUT_ALIGNS_I256, "-i256:256");
        ["e", pointers, tensor_pointers, "-i64:64-i128:128", wide, "-v16:16-v32:32-n16:32:64"]
            .concat()
    };
    Some(match architecture {
        Architecture::Amdgcn => {
            let [buffers, non_integral] = dialect.choose(&changes::BUFFER_POINTERS);
            ["e", mangling, AMDGCN_POINTERS, buffers, AMDGPU_COMMON, non_integral].concat()
        }
        Architecture::R600 => ["e", mangling, "-p:32:32", AMDGPU_COMMON].concat(),
        Architecture::Nvptx32 => nvptx("-p:32:32", "-p6:32:32-p7:32:32"),
        Architecture::Nvptx64 => nvptx("", "-p6:32:32"),
        Architecture::Spir | Architecture::Other => return None,
    })
}

impl Default for DataLayout {
    fn default() -> Self {
        Self {
            program_space: 0,
            stack_space: 0,
            global_space: 0,
            entries: DEFAULT_ENTRIES.to_vec(),
            aggregate: Alignments { required: 1, preferred: 8 },
            extents: RefCell::default(),
        }
    }
}

impl DataLayout {
    /// On failure, gives the malformed part.
    pub fn parse(text: &[u8], dialect: Dialect) -> Result<Self, &[u8]> {
        let mut layout = Self::default();
        if !text.is_empty() {
            layout.entries.reserve(24);
            for part in text.split(|&byte| byte == b'-') {
                layout
                    .add(part, dialect)
                    .filter(|()| has_valid_name(part, text, dialect))
                    .ok_or(part)?;
            }
        }
        Ok(layout)
    }

    fn add(&mut self, part: &[u8], dialect: Dialect) -> Option<()> {
        let (&letter, rest) = part.split_first()?;
        let mut fields = rest.split(|&byte| byte == b':');
        let small = |digits: &[u8]| parse_number::<u32>(digits).filter(|&number| number < 1 << 24);
        let positive = |digits: &[u8]| small(digits).filter(|&number| number > 0);
        match letter {
            b'e' | b'E' => return rest.is_empty().then_some(()),
            b'm' => return matches!(rest, [b':', mode] if b"elomxwa".contains(mode)).then_some(()),
            b'n' => {
                let numbers = rest.strip_prefix(b"i:").unwrap_or(rest);
                return numbers.split(|&byte| byte == b':').try_for_each(|n| positive(n).map(drop));
            }
            b'S' => return alignment(rest).map(drop),
            b'F' => {
                return alignment(rest.strip_prefix(b"i").or(rest.strip_prefix(b"n"))?).map(drop);
            }
            b's' => return Some(()),
            b'P' => self.program_space = small(fields.next()?)?,
            b'A' => self.stack_space = small(fields.next()?)?,
            b'G' => self.global_space = small(fields.next()?)?,
            b'a' => {
                fields.next().filter(|size| matches!(size, [] | [b'0']))?;
                let required = fields.next().map(|bits| if bits == b"0" { b"8" } else { bits });
                self.aggregate = alignments(required?, fields.next())?;
            }
            b'v' if rest == b"e" && dialect.accepts(changes::ELEMENT_ALIGNED_VECTORS) => {
                return Some(());
            }
            b'i' | b'f' | b'v' => {
                let bits = positive(fields.next()?)?;
                let alignments = alignments(fields.next()?, fields.next())?;
                (letter != b'i' || bits != 8 || alignments.required == 1).then_some(())?;
                self.entries.push(Entry { letter, key: bits, bits, index_bits: bits, alignments });
            }
            b'p' => {
                let (flags, key) = pointer_space(fields.next()?)?;
                let is_allowed = |flag: &u8| match flag {
                    b'u' | b'e' => key != 0 && dialect.accepts(changes::UNSTABLE_POINTERS),
                    _ => dialect.accepts(changes::NULL_POINTER_VALUES),
                };
                flags.iter().all(is_allowed).then_some(())?;
                let bits = positive(fields.next()?)?;
                let alignments = alignments(fields.next()?, fields.next())?;
                let index_bits =
                    fields.next().map_or(Some(bits), positive).filter(|&it| it <= bits)?;
                self.entries.push(Entry { letter, key, bits, index_bits, alignments });
            }
            _ => return None,
        }
        fields.next().is_none().then_some(())
    }

    fn find(&self, letter: u8, key: u64) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.letter == letter && u64::from(entry.key) == key)
    }

    fn pointer(&self, space: u32) -> Entry {
        let found = self.find(b'p', space.into()).or(self.find(b'p', 0));
        found.copied().unwrap_or(DEFAULT_ENTRIES[DEFAULT_ENTRIES.len() - 1])
    }

    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.pointer(space).bits
    }

    pub fn index_bits(&self, space: u32) -> u32 {
        self.pointer(space).index_bits
    }

    /// `None` for a type without a size.
    pub fn extent(&self, ty: Type, types: &Types) -> Option<Extent> {
        self.nested_extent(ty, types, 0)
    }

    fn nested_extent(&self, ty: Type, types: &Types, depth: usize) -> Option<Extent> {
        if let Some(&Some(known)) = self.extents.borrow().get(ty.index()) {
            return Some(known);
        }
        let extent = (depth <= MAX_NESTING).then(|| self.measure(ty, types, depth + 1))??;
        let mut extents = self.extents.borrow_mut();
        extents.resize(types.len(), None);
        extents[ty.index()] = Some(extent);
        Some(extent)
    }

    fn measure(&self, ty: Type, types: &Types, depth: usize) -> Option<Extent> {
        let fixed =
            |bits, alignments| Extent { bits, alignments, scalable: false, global_only: false };
        Some(match types[ty] {
            TypeData::Integer(bits) | TypeData::Byte(bits) => {
                fixed(bits.into(), self.integer_alignments(bits)?)
            }
            TypeData::Float(kind) => self.listed_or_natural(b'f', kind.bits().into()),
            TypeData::Amx => fixed(8192, Alignments { required: 64, preferred: 64 }),
            TypeData::Pointer(space) => {
                fixed(self.pointer(space).bits.into(), self.pointer(space).alignments)
            }
            TypeData::Target { kind: TargetKind::NamedBarrier, .. } => {
                Extent { global_only: true, ..self.listed_or_natural(b'v', 128) }
            }
            TypeData::Target { .. } => self.nested_extent(Type::POINTER, types, depth)?,
            TypeData::Vector(vector) => {
                let element = self.nested_extent(vector.element, types, depth)?;
                let bits = element.bits * u64::from(vector.lanes.count);
                Extent { scalable: vector.lanes.scalable, ..self.listed_or_natural(b'v', bits) }
            }
            TypeData::Array { element, length } => {
                let element = self.nested_extent(element, types, depth)?;
                let bits = element.allocated_bytes().wrapping_mul(length).wrapping_mul(8);
                Extent { bits, ..element }
            }
            _ => self.measure_fields(types.fields(ty)?, types, depth)?,
        })
    }

    /// Where a field begins in its structure, in bytes.
    pub fn field_offset(&self, fields: Fields, index: usize, types: &Types) -> Option<u64> {
        let (mut start, mut end) = (0, 0);
        for &field in types.lists[fields.types].get(..=index)? {
            let extent = self.extent(field, types).filter(|extent| !extent.scalable)?;
            start = round_up(end, if fields.packed { 1 } else { extent.alignments.required });
            end = start.wrapping_add(extent.allocated_bytes());
        }
        Some(start)
    }

    fn measure_fields(&self, fields: Fields, types: &Types, depth: usize) -> Option<Extent> {
        let (mut bytes, mut alignment, mut scalable, mut global_only) = (0u64, 1, false, false);
        let field_types = &types.lists[fields.types];
        for &field in field_types {
            let extent = self.nested_extent(field, types, depth)?;
            let required = if fields.packed { 1 } else { extent.alignments.required };
            bytes = round_up(bytes, required).wrapping_add(extent.allocated_bytes());
            alignment = alignment.max(required);
            scalable |= extent.scalable;
            global_only |= extent.global_only;
        }
        let is_like_first =
            |&field: &Type| field == field_types[0] && types.vector(field).is_some();
        if scalable && !field_types.iter().all(is_like_first) {
            return None;
        }
        let required = if fields.packed { 1 } else { alignment.max(self.aggregate.required) };
        let alignments =
            Alignments { required, preferred: alignment.max(self.aggregate.preferred) };
        Some(Extent {
            bits: round_up(bytes, alignment).wrapping_mul(8),
            alignments,
            scalable,
            global_only,
        })
    }

    /// Those of the next listed width, or of the largest.
    fn integer_alignments(&self, bits: u32) -> Option<Alignments> {
        let widths =
            self.entries.iter().filter(|entry| entry.letter == b'i').map(|entry| entry.key);
        let width = widths.clone().filter(|&width| width >= bits).min().or(widths.max())?;
        self.find(b'i', width.into()).map(|entry| entry.alignments)
    }

    fn listed_or_natural(&self, letter: u8, bits: u64) -> Extent {
        let natural = bits.div_ceil(8).next_power_of_two();
        let natural = Alignments { required: natural, preferred: natural };
        let alignments = self.find(letter, bits).map_or(natural, |entry| entry.alignments);
        Extent { bits, alignments, scalable: false, global_only: false }
    }
}

/// The address space that a layout gives a name, as in `p2(global):32:32`.
pub fn named_space(layout: &[u8], name: &[u8]) -> Option<u32> {
    let wanted = [b"(", name, b")"].concat();
    let mut fields = layout.split(|byte| b"-:".contains(byte));
    pointer_space(fields.find(|field| field.ends_with(&wanted))?.strip_prefix(b"p")?)
        .map(|(_, space)| space)
}

/// A name may not be one of those that the layout gives a meaning, or be given twice.
fn has_valid_name(part: &[u8], layout: &[u8], dialect: Dialect) -> bool {
    let Some(open) = part.iter().position(|&byte| byte == b'(') else { return true };
    let field = part[open..].split(|&byte| byte == b':').next().unwrap_or_default();
    dialect.accepts(changes::NAMED_ADDRESS_SPACES)
        && field.ends_with(b")")
        && !matches!(field, b"()" | b"(A)" | b"(G)" | b"(P)")
        && memchr::memmem::find_iter(layout, field).nth(1).is_none()
}

/// The flags and the address space in a field such as `u7(name)`.
fn pointer_space(field: &[u8]) -> Option<(&[u8], u32)> {
    let unnamed = field.split(|&byte| byte == b'(').next()?;
    let (flags, digits) =
        unnamed.split_at(unnamed.iter().take_while(|it| b"uezo".contains(it)).count());
    let space = if digits.is_empty() { 0 } else { parse_number(digits)? };
    (space < 1 << 24).then_some((flags, space))
}

fn alignment(bits: &[u8]) -> Option<u64> {
    let bits: u16 = parse_number(bits)?;
    (bits >= 8 && bits.is_power_of_two()).then_some(u64::from(bits / 8))
}

fn alignments(required: &[u8], preferred: Option<&[u8]>) -> Option<Alignments> {
    let required = alignment(required)?;
    let preferred = preferred.map_or(Some(required), alignment)?;
    (preferred >= required).then_some(Alignments { required, preferred })
}
