//! Triples, processors and features: which target's rules apply, and with what wave size.

mod processors;

pub(crate) use processors::Processor;

use crate::releases::Dialect;
use crate::releases::changes;

/// `-mtriple`, `-mcpu` and `-mattr`. Empty where not given.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TargetOptions<'a> {
    /// Replaces the module's own triple.
    pub triple: &'a str,
    /// For functions without a `"target-cpu"`.
    pub cpu: &'a str,
    /// Appended to each function's `"target-features"`.
    pub features: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Architecture {
    Amdgcn,
    R600,
    Nvptx32,
    Nvptx64,
    /// SPIR or SPIR-V, where only sound rules find divergence.
    Spir,
    /// A CPU target, or none.
    Other,
}

/// What matters of a target triple.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Triple {
    pub architecture: Architecture,
    pub is_amdhsa: bool,
    /// The processor that a triple such as `amdgpu9.00--` names.
    processor: Option<Processor>,
}

impl Triple {
    /// `None` for a misspelt GPU architecture, or one that the release does not know.
    pub fn parse(text: &[u8], dialect: Dialect) -> Option<Self> {
        let mut parts = text.split(|&byte| byte == b'-');
        let name = parts.next().unwrap_or_default();
        let mut processor = None;
        let architecture = match name {
            b"amdgcn" => Architecture::Amdgcn,
            b"r600" => Architecture::R600,
            b"nvptx" => Architecture::Nvptx32,
            b"nvptx64" => Architecture::Nvptx64,
            _ if name.starts_with(b"amdgpu")
                && dialect.accepts(changes::AMDGPU_SUBARCH_TRIPLES) =>
            {
                let version = &name[b"amdgpu".len()..];
                if !version.is_empty() {
                    processor = Some(Processor::from_subarchitecture(version)?);
                }
                Architecture::Amdgcn
            }
            _ if name.starts_with(b"spir") => Architecture::Spir,
            _ if is_other_architecture(name) => Architecture::Other,
            _ => return None,
        };
        let is_amdhsa = parts.any(|part| part.starts_with(b"amdhsa"));
        Some(Self { architecture, is_amdhsa, processor })
    }
}

/// Whether this is no architecture at all, or begins like one of LLVM's others.
fn is_other_architecture(name: &[u8]) -> bool {
    const FAMILIES: &str = "aarch64 amd64 arc arm avr bpf csky dxil hexagon i386 i486 i586 i686 \
        lanai loongarch m68k mips msp430 powerpc ppc riscv s390x sparc systemz thumb unknown \
        ve wasm x86 xcore xtensa";
    name.is_empty() || FAMILIES.split(' ').any(|family| name.starts_with(family.as_bytes()))
}

/// The AMDGPU that one function is compiled for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subtarget {
    pub processor: Processor,
    pub wave_size: u32,
    /// A private pointer cast to a flat one includes the lane.
    pub globally_addressable_scratch: bool,
}

impl Subtarget {
    /// `cpu` and `features` are the function's attributes, empty where it has none.
    ///
    /// An unknown processor counts as none, as in LLVM.
    pub fn new(
        triple: Triple,
        cpu: &[u8],
        features: &[u8],
        options: TargetOptions<'_>,
        dialect: Dialect,
    ) -> Self {
        let cpu = if cpu.is_empty() { options.cpu.as_bytes() } else { cpu };
        let processor = Processor::named(cpu, dialect)
            .or(triple.processor)
            .unwrap_or(Processor::generic(triple.is_amdhsa));
        let setting =
            |name: &str| feature(options.features.as_bytes(), name).or(feature(features, name));
        let wave_size = match (setting("wavefrontsize64"), setting("wavefrontsize32")) {
            (Some(true), _) => 64,
            (_, Some(true)) => 32,
            _ => processor.default_wave_size(),
        };
        let globally_addressable_scratch = setting("globally-addressable-scratch")
            .unwrap_or(processor.has_globally_addressable_scratch());
        Self { processor, wave_size, globally_addressable_scratch }
    }

    /// Whether `ds_bpermute` can read any lane of the wave.
    pub fn permutes_whole_wave(self) -> bool {
        self.wave_size <= self.processor.default_wave_size()
    }
}

/// The features that a verdict can depend on.
pub(crate) const DECISIVE_FEATURES: [&str; 3] =
    ["wavefrontsize32", "wavefrontsize64", "globally-addressable-scratch"];

/// The last setting of a feature in a list such as `+a,-b`.
pub(crate) fn feature(list: &[u8], name: &str) -> Option<bool> {
    list.rsplit(|&byte| byte == b',').find_map(|entry| match entry.split_first()? {
        (b'+', rest) if rest == name.as_bytes() => Some(true),
        (b'-', rest) if rest == name.as_bytes() => Some(false),
        _ => None,
    })
}
