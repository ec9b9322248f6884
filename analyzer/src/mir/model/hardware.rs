//! What a function's processor can do, and how many registers the function may use on it.

use std::ops::RangeInclusive;

use super::tables::Bank;
use crate::frontend::Context;
use crate::gpu::{Processor, Subtarget, feature};
use crate::ir;
use crate::releases::changes;
use crate::support::digits::decimal;

/// The features that a verifier's rule depends on, in the order of [`FEATURES`].
#[derive(Clone, Copy)]
pub(in crate::mir) enum Feature {
    InversePi,
    Vop3Literals,
    FlatOffsets,
    Gds,
    Sdwa,
    SdwaScalars,
    UnpackedHalves,
    PackedAddressInR128,
    PackedAddress,
    PackedGradients,
    WideDpp,
    Agprs,
    UnifiedRegisters,
    Gfx1250,
    SingleUnitGroups,
}

/// Each feature's name in `-mattr`, and the versions that have it, written in hexadecimal.
const FEATURES: [(&str, &[RangeInclusive<u16>]); 15] = [
    ("inv-2pi-inline-imm", &[0x800..=u16::MAX]),
    ("vop3-literal", &[0x1000..=u16::MAX]),
    ("flat-inst-offsets", &[0x900..=u16::MAX]),
    ("gds", &[0..=0x909, 0x90c..=0x90c, 0x1000..=0x11ff]),
    ("sdwa", &[0x800..=0x10ff]),
    ("sdwa-scalar", &[0x900..=0x10ff]),
    ("unpacked-d16-vmem", &[0x800..=0x80f]),
    ("r128-a16", &[0x900..=0x9ff]),
    ("a16", &[0x1000..=u16::MAX]),
    ("g16", &[0x1000..=u16::MAX]),
    ("dpp-64bit", &[0x90a..=0x90a, 0x940..=0x9ff, 0x1251..=0x1251]),
    ("mai-insts", &[0x908..=0x908, 0x90a..=0x90a, 0x940..=0x9ff]),
    ("gfx90a-insts", &[0x90a..=0x90a, 0x940..=0x9ff]),
    ("gfx1250-insts", &[0x1250..=0x12ff]),
    ("cumode", &[]),
];

/// The versions with half as many VGPRs again.
const LARGER_FILES: [u16; 5] = [0x1100, 0x1101, 0x1151, 0x1200, 0x1201];
/// The versions on which a function always takes 96 SGPRs.
const FIXED_SGPRS: [u16; 2] = [0x802, 0x805];
const LARGEST_GROUP: u64 = 1024;

#[derive(Clone, Copy)]
pub(in crate::mir) struct Hardware {
    pub generation: u8,
    version: u16,
    wave_size: u64,
    features: u16,
}

impl Hardware {
    pub fn new(
        subtarget: Subtarget,
        module: &ir::Module,
        function: ir::Global,
        context: Context<'_>,
    ) -> Self {
        let attribute = |key| module.string_attribute(function, key);
        let Processor { major, minor, stepping } = subtarget.processor;
        let version = u16::from_be_bytes([(major / 10) << 4 | (major % 10), minor << 4 | stepping]);
        let lists =
            [context.target.features.as_bytes(), attribute("target-features").unwrap_or_default()];
        let mut features = FEATURES.iter().rev().fold(0, |bits, (name, versions)| {
            let mut lists = lists.iter().filter(|list| !list.is_empty());
            let setting = lists.find_map(|list| feature(list, name));
            bits << 1 | u16::from(setting.unwrap_or(versions.iter().any(|v| v.contains(&version))))
        });
        // The stand-in for no processor has the version of the oldest, but not its features.
        let name = attribute("target-cpu").unwrap_or(context.target.cpu.as_bytes());
        let is_named =
            || !name.starts_with(b"generic") && Processor::named(name, context.dialect).is_some();
        if major < 8 && !is_named() && !context.dialect.has(changes::AMDGPU_SUBARCH_TRIPLES) {
            features &= !(1 << Feature::Gds as u16);
        }
        Self { generation: major, version, wave_size: subtarget.wave_size.into(), features }
    }

    pub fn has(self, feature: Feature) -> bool {
        self.features >> feature as u16 & 1 != 0
    }

    /// Whether register tuples must start at an even register.
    pub fn aligns_tuples(self) -> bool {
        self.has(Feature::UnifiedRegisters) || self.has(Feature::Gfx1250)
    }

    /// The most waves that fit in one execution unit.
    pub fn occupancy(self) -> u64 {
        match self.version {
            _ if self.has(Feature::UnifiedRegisters) => 8,
            ..0x1000 => 10,
            0x1000..0x1030 => 20,
            _ => 16,
        }
    }

    /// Whether a VGPR is set aside, because one AGPR cannot be copied straight to another.
    pub fn needs_copy_register(self) -> bool {
        self.has(Feature::Agprs) && !self.has(Feature::UnifiedRegisters)
    }

    /// A wave's share of the vector registers, when so many must fit in one execution unit.
    fn vector_share(self, waves: u64) -> u64 {
        let (total, granule, addressable) = match self.version {
            _ if self.has(Feature::UnifiedRegisters) => (512, 8, 512),
            _ if self.has(Feature::Gfx1250) => (512, 8, 1024),
            version if LARGER_FILES.contains(&version) => (768, 12, 256),
            ..0x1000 => (256, 4, 256),
            0x1000..0x1030 => (512, 4, 256),
            _ => (512, 8, 256),
        };
        let scale = if self.generation >= 10 { 64 / self.wave_size } else { 1 };
        (total / waves / granule * granule * scale).min(addressable)
    }
}

/// How many registers of a file a function may allocate. It is a range where that depends on more
/// than we model, such as the function's use of shared memory.
pub(in crate::mir) fn allocatable(
    bank: Bank,
    hardware: Hardware,
    module: &ir::Module,
    function: ir::Global,
) -> RangeInclusive<u64> {
    let attribute = |key| {
        let text = module.string_attribute(function, key).unwrap_or_default();
        let mut numbers = text.split(|&byte| byte == b',').map(|n| decimal(n.trim_ascii()));
        (numbers.next().flatten(), numbers.next().flatten())
    };
    let group = match module.flat_size_bounds(function).flatten() {
        Some((least @ 1.., most @ ..=LARGEST_GROUP)) if least <= most => least..=most,
        _ if module.convention(function).is_graphics_stage() => 1..=hardware.wave_size,
        _ => 1..=LARGEST_GROUP,
    };
    let has_pairs = hardware.generation >= 10
        && hardware.has(Feature::SingleUnitGroups)
        && !hardware.has(Feature::Gfx1250);
    let needed = group.end().div_ceil(hardware.wave_size).div_ceil(if has_pairs { 2 } else { 4 });
    let (wanted, most) = attribute("amdgpu-waves-per-eu");
    let most = most.unwrap_or(hardware.occupancy());
    let waves = wanted.filter(|w| (needed..=most).contains(w) && most <= hardware.occupancy());
    let waves = waves.unwrap_or(needed);
    let shares_memory = attribute("amdgpu-lds-size").0.is_some_and(|bytes| bytes != 0);
    let is_exact = !shares_memory && *group.start() <= hardware.wave_size;
    let fewest_waves = match (is_exact, shares_memory) {
        (true, _) => waves,
        (_, true) => 1,
        _ => needed,
    };
    let is_request_exact = is_exact && most == hardware.occupancy();
    let request = |key| attribute(key).0.unwrap_or(u64::MAX);
    let or_none = |request| if is_request_exact { request } else { u64::MAX };
    if bank == Bank::Sgpr {
        let request = request("amdgpu-num-sgpr");
        // A request below the function's own inputs is raised or dropped.
        let loosest = if request < 32 { u64::MAX } else { or_none(request) };
        return scalars(hardware, waves, request, true)
            ..=scalars(hardware, fewest_waves, loosest, false);
    }
    let (request, agprs) = (request("amdgpu-num-vgpr"), attribute("amdgpu-agpr-alloc"));
    let dynamic = attribute("amdgpu-dynamic-vgpr-block-size").0.filter(|&size| size != 0);
    let ceiling = dynamic.map_or(u64::MAX, |size| size.saturating_mul(8));
    vectors(bank, hardware, waves, request.min(ceiling), agprs)
        ..=vectors(bank, hardware, fewest_waves, or_none(request).min(ceiling), agprs)
}

/// With `is_worst`, as many SGPRs are set aside as ever are: for traps, scratch and replays.
fn scalars(hardware: Hardware, waves: u64, request: u64, is_worst: bool) -> u64 {
    let (for_traps, set_aside) = if is_worst { (16, 6) } else { (0, 2) };
    let (share, set_aside, addressable) = match hardware.generation {
        _ if FIXED_SGPRS.contains(&hardware.version) => return 96 - set_aside,
        ..8 => (((512 / waves - for_traps) / 8 * 8).min(104), set_aside.min(4), 104),
        8 | 9 => (((800 / waves - for_traps) / 16 * 16).min(112), set_aside, 102),
        _ => (108, 2, 106),
    };
    share.min(request).saturating_sub(set_aside).min(addressable)
}

/// Where VGPRs and AGPRs share one file, they split it evenly unless `agprs` gives other bounds.
fn vectors(
    bank: Bank,
    hardware: Hardware,
    waves: u64,
    request: u64,
    agprs: (Option<u64>, Option<u64>),
) -> u64 {
    let share = hardware.vector_share(waves);
    if !hardware.has(Feature::UnifiedRegisters) {
        let exists = bank == Bank::Vgpr || hardware.has(Feature::Agprs);
        return if exists { share.min(request) } else { 0 };
    }
    let share = share.min(request.saturating_mul(2));
    let (least, most) = match agprs {
        (Some(least), most) => (least.min(256).next_multiple_of(4), most.unwrap_or(share)),
        _ => (share / 2, share / 2),
    };
    let vgprs = share.saturating_sub(least).min(256);
    if bank == Bank::Vgpr { vgprs } else { (share - vgprs).min(most.max(least)) }
}
