//! Calling conventions.

use crate::support::digits::write_number;

/// A calling convention, as LLVM numbers it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Convention(pub u16);

const NAMES: [(&str, u16); 57] = [
    ("amdgpu_kernel", 91),
    ("amdgpu_ps", 89),
    ("amdgpu_cs", 90),
    ("amdgpu_vs", 87),
    ("amdgpu_gs", 88),
    ("amdgpu_hs", 93),
    ("amdgpu_ls", 95),
    ("amdgpu_es", 96),
    ("amdgpu_gfx", 100),
    ("amdgpu_cs_chain", 104),
    ("amdgpu_cs_chain_preserve", 105),
    ("amdgpu_gfx_whole_wave", 124),
    ("ptx_kernel", 71),
    ("ptx_device", 72),
    ("spir_func", 75),
    ("spir_kernel", 76),
    ("ccc", 0),
    ("fastcc", 8),
    ("coldcc", 9),
    ("ghccc", 10),
    ("anyregcc", 13),
    ("preserve_mostcc", 14),
    ("preserve_allcc", 15),
    ("swiftcc", 16),
    ("cxx_fast_tlscc", 17),
    ("tailcc", 18),
    ("cfguard_checkcc", 19),
    ("swifttailcc", 20),
    ("preserve_nonecc", 21),
    ("x86_stdcallcc", 64),
    ("x86_fastcallcc", 65),
    ("arm_apcscc", 66),
    ("arm_aapcscc", 67),
    ("arm_aapcs_vfpcc", 68),
    ("msp430_intrcc", 69),
    ("x86_thiscallcc", 70),
    ("intel_ocl_bicc", 77),
    ("x86_64_sysvcc", 78),
    ("win64cc", 79),
    ("x86_vectorcallcc", 80),
    ("hhvmcc", 81),
    ("hhvm_ccc", 82),
    ("x86_intrcc", 83),
    ("avr_intrcc", 84),
    ("avr_signalcc", 85),
    ("x86_regcallcc", 92),
    ("aarch64_vector_pcs", 97),
    ("aarch64_sve_vector_pcs", 98),
    ("aarch64_sme_preservemost_from_x0", 102),
    ("aarch64_sme_preservemost_from_x2", 103),
    ("m68k_rtdcc", 106),
    ("graalcc", 107),
    ("riscv_vector_cc", 110),
    ("aarch64_sme_preservemost_from_x1", 111),
    ("cheriot_compartmentcallcc", 125),
    ("cheriot_compartmentcalleecc", 126),
    ("cheriot_librarycallcc", 127),
];

impl Convention {
    pub const C: Self = Self(0);
    pub const FAST: Self = Self(8);
    pub const COLD: Self = Self(9);
    pub const TAIL: Self = Self(18);
    pub const SWIFT_TAIL: Self = Self(20);
    pub const PTX_KERNEL: Self = Self(71);
    pub const PTX_DEVICE: Self = Self(72);
    pub const SPIR_KERNEL: Self = Self(76);
    pub const INTEL_OPENCL: Self = Self(77);
    pub const X86_INTERRUPT: Self = Self(83);
    pub const AMDGPU_VS: Self = Self(87);
    pub const AMDGPU_GS: Self = Self(88);
    pub const AMDGPU_PS: Self = Self(89);
    pub const AMDGPU_CS: Self = Self(90);
    pub const AMDGPU_KERNEL: Self = Self(91);
    pub const AMDGPU_HS: Self = Self(93);
    pub const AMDGPU_LS: Self = Self(95);
    pub const AMDGPU_ES: Self = Self(96);
    pub const AMDGPU_GFX: Self = Self(100);
    pub const AMDGPU_CS_CHAIN: Self = Self(104);
    pub const AMDGPU_CS_CHAIN_PRESERVE: Self = Self(105);
    pub const AMDGPU_GFX_WHOLE_WAVE: Self = Self(124);

    /// `riscv_vls_cc(N)` takes twelve numbers, one for each power of two from 32.
    const RISCV_VECTOR_LENGTHS: std::ops::Range<u16> = 112..124;

    pub fn named(word: &[u8]) -> Option<Self> {
        NAMES.iter().find(|(name, _)| name.as_bytes() == word).map(|&(_, number)| Self(number))
    }

    pub fn for_riscv_vector_length(bits: u32) -> Option<Self> {
        let step = bits.is_power_of_two().then(|| bits.ilog2().checked_sub(5))??;
        Self::RISCV_VECTOR_LENGTHS.clone().nth(step as usize).map(Self)
    }

    pub fn write(self, out: &mut Vec<u8>) {
        if let Some((name, _)) = NAMES.iter().find(|&&(_, number)| number == self.0) {
            out.extend_from_slice(name.as_bytes());
        } else if Self::RISCV_VECTOR_LENGTHS.contains(&self.0) {
            out.extend_from_slice(b"riscv_vls_cc(");
            write_number(32u32 << (self.0 - Self::RISCV_VECTOR_LENGTHS.start), out);
            out.push(b')');
        } else {
            out.extend_from_slice(b"cc");
            write_number(self.0, out);
        }
    }

    pub fn is_amdgpu_kernel(self) -> bool {
        matches!(self, Self::AMDGPU_KERNEL | Self::SPIR_KERNEL)
    }

    /// Whether this is a stage of the graphics pipeline, which excludes compute shaders.
    pub fn is_graphics_stage(self) -> bool {
        [Self::AMDGPU_VS, Self::AMDGPU_LS, Self::AMDGPU_HS, Self::AMDGPU_ES, Self::AMDGPU_GS]
            .contains(&self)
            || self == Self::AMDGPU_PS
    }

    pub fn is_chain(self) -> bool {
        matches!(self, Self::AMDGPU_CS_CHAIN | Self::AMDGPU_CS_CHAIN_PRESERVE)
    }

    pub fn is_shader(self) -> bool {
        self.is_graphics_stage() || self.is_chain() || self == Self::AMDGPU_CS
    }

    pub fn is_callable(self) -> bool {
        !self.is_shader() && !self.is_amdgpu_kernel() && self != Self::AMDGPU_GFX_WHOLE_WAVE
    }
}
