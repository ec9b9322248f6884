//! The low-level types of generic virtual registers.

use crate::support::digits::write_number;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::mir) enum Element {
    /// The register has no type.
    #[default]
    Absent,
    /// `s32`, which agrees with the integer and the float of its size.
    Scalar,
    Integer,
    Float,
    BrainFloat,
    Pointer {
        address_space: u32,
    },
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::mir) struct Type {
    pub element: Element,
    pub element_bits: u32,
    /// Zero unless it is a vector.
    pub lanes: u16,
    pub is_scalable: bool,
}

impl Type {
    pub fn single(element: Element, element_bits: u32) -> Self {
        Self { element, element_bits, lanes: 0, is_scalable: false }
    }

    pub fn is_present(self) -> bool {
        self.element != Element::Absent
    }

    pub fn is_vector(self) -> bool {
        self.lanes != 0
    }

    pub fn is_scalar(self) -> bool {
        self.is_present() && !self.is_vector() && !self.holds_pointers()
    }

    pub fn is_pointer(self) -> bool {
        self.holds_pointers() && !self.is_vector()
    }

    pub fn is_boolean(self) -> bool {
        self.is_scalar() && self.element_bits == 1
    }

    pub fn holds_pointers(self) -> bool {
        self.address_space().is_some()
    }

    pub fn address_space(self) -> Option<u32> {
        match self.element {
            Element::Pointer { address_space } => Some(address_space),
            _ => None,
        }
    }

    pub fn element_type(self) -> Self {
        Self::single(self.element, self.element_bits)
    }

    pub fn has_lanes_of(self, other: Self) -> bool {
        (self.lanes, self.is_scalable) == (other.lanes, other.is_scalable)
    }

    pub fn bits(self) -> u64 {
        u64::from(self.element_bits) * u64::from(self.lanes.max(1))
    }

    pub fn bytes(self) -> u64 {
        self.bits().div_ceil(8)
    }

    pub fn agrees_with(self, other: Self) -> bool {
        let stands_for = |any: Self, typed: Self| {
            any.element == Element::Scalar && typed.element_type().is_scalar()
        };
        self.element_bits == other.element_bits
            && self.has_lanes_of(other)
            && (self.element == other.element || stands_for(self, other) || stands_for(other, self))
    }

    pub fn write(self, out: &mut Vec<u8>) {
        if self.is_vector() {
            out.extend_from_slice(if self.is_scalable { b"<vscale x " } else { b"<" });
            write_number(self.lanes, out);
            out.extend_from_slice(b" x ");
        }
        let (letter, number) = match self.element {
            Element::Absent | Element::Scalar => (b's', self.element_bits),
            Element::Integer => (b'i', self.element_bits),
            Element::Float => (b'f', self.element_bits),
            Element::BrainFloat => {
                out.push(b'b');
                (b'f', self.element_bits)
            }
            Element::Pointer { address_space } => (b'p', address_space),
        };
        out.push(letter);
        write_number(number, out);
        if self.is_vector() {
            out.push(b'>');
        }
    }
}
