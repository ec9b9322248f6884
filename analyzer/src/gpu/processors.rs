//! AMDGPU processors, by name and by the version in a triple.

use crate::releases::Dialect;
use crate::releases::vocabulary::PROCESSORS;

/// An AMDGPU processor, as its version: gfx90a is 9, 0, 10.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Processor {
    pub major: u8,
    pub minor: u8,
    pub stepping: u8,
}

/// Product names, with the version that each stands for.
const PRODUCTS: &[(&str, &str)] = &[
    ("tahiti", "600"),
    ("pitcairn verde", "601"),
    ("hainan oland", "602"),
    ("kaveri", "700"),
    ("hawaii", "701"),
    ("kabini mullins", "703"),
    ("bonaire", "704"),
    ("carrizo", "801"),
    ("iceland tonga", "802"),
    ("fiji polaris10 polaris11", "803"),
    ("tongapro", "805"),
    ("stoney", "810"),
];

/// Versions in a triple that stand for a whole family.
const FAMILIES: &str = "6 7 8 9 9.4 9.5 10 10.1 10.3 11 11.7 12 12.5 13";

impl Processor {
    /// What LLVM compiles for when no processor is named.
    pub fn generic(is_amdhsa: bool) -> Self {
        Self { major: if is_amdhsa { 7 } else { 6 }, minor: 0, stepping: 0 }
    }

    pub fn named(name: &[u8], dialect: Dialect) -> Option<Self> {
        let name = str::from_utf8(name).ok()?;
        // A target id has features after the processor: `gfx90a:xnack+`.
        let name = name.split_once(':').filter(|_| dialect.sound).map_or(name, |(name, _)| name);
        if let Some(version) = name.strip_prefix("gfx") {
            let (_, releases) = PROCESSORS.iter().find(|(list, _)| has_word(list, version))?;
            return Self::from_version(version).filter(|_| dialect.accepts(*releases));
        }
        match name {
            "" => None,
            "generic" | "generic-hsa" => Some(Self::generic(name == "generic-hsa")),
            _ => Self::from_version(PRODUCTS.iter().find(|(list, _)| has_word(list, name))?.1),
        }
    }

    /// Reads the `9.0a` of `amdgpu9.0a`.
    pub fn from_subarchitecture(version: &[u8]) -> Option<Self> {
        let version = str::from_utf8(version).ok()?;
        if has_word(FAMILIES, version) {
            return Self::from_version(&format!("{}-generic", version.replace('.', "-")));
        }
        let (major, rest) = version.split_once('.').filter(|(_, rest)| rest.len() == 2)?;
        let version = [major, rest].concat();
        Self::from_version(&version)
            .filter(|_| PROCESSORS.iter().any(|(list, _)| has_word(list, &version)))
    }

    /// Reads `90a`, `1030` or `10-3-generic`.
    fn from_version(version: &str) -> Option<Self> {
        let (major, minor, stepping) = match version.strip_suffix("-generic") {
            Some(family) => family
                .split_once('-')
                .map_or((family, "0", "0"), |(major, minor)| (major, minor, "0")),
            None => {
                let (major, rest) = version.split_at_checked(version.len().checked_sub(2)?)?;
                (major, rest.get(..1)?, rest.get(1..)?)
            }
        };
        Some(Self {
            major: major.parse().ok()?,
            minor: minor.parse().ok()?,
            stepping: u8::from_str_radix(stepping, 16).ok()?,
        })
    }

    pub fn default_wave_size(self) -> u32 {
        if self.major >= 10 { 32 } else { 64 }
    }

    pub fn has_globally_addressable_scratch(self) -> bool {
        (self.major, self.minor) >= (12, 5)
    }
}

fn has_word(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}
