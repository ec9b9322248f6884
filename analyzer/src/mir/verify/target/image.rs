//! Image instructions: their data and their address must be as wide as the other operands imply.

use super::{Check, Selected, require};
use crate::mir::hardware::Feature;
use crate::mir::tables::Property;

/// For each value of `dim`, how many coordinates an image has, and how many of them have gradients.
const DIMENSIONS: [(u64, u64); 8] =
    [(1, 1), (2, 2), (3, 3), (3, 2), (2, 1), (3, 2), (3, 2), (4, 2)];

impl Selected<'_> {
    pub(super) fn image(&self) -> Check {
        if self.named("dmask").is_some() && !self.opcode.is(Property::Stores) {
            require(
                self.index_of("vdata").is_none_or(|data| self.result_words() <= self.words(data)),
                "Image instruction returns too many registers for dst register class",
            )?;
        }
        if self.named("dim").is_none() {
            return Ok(());
        }
        let dimension = DIMENSIONS.get(usize::from(self.value("dim") as u8));
        let needed = self.address_words(*dimension.ok_or("dim is out of range")?);
        let resource = self.index_of("srsrc").or(self.index_of("rsrc"));
        let Some((first, end)) = self.index_of("vaddr0").zip(resource) else { return Ok(()) };
        let most_separate = match self.hardware.generation {
            ..=10 => u64::MAX,
            _ if self.hardware.has(Feature::Gfx1250) => u64::MAX,
            12.. if self.opcode.is(Property::Samples) => 4,
            _ => 5,
        };
        let fits = match (end - first) as u64 {
            1 => self.words(first) == if needed > 12 { 16 } else { needed },
            // The last register holds whatever the others have no room for.
            count if needed > most_separate => count - 1 + self.words(end - 1) == needed,
            count => count == needed,
        };
        require(fits, "bad vaddr size")
    }

    fn words(&self, index: usize) -> u64 {
        let part = self.operands[index].subregister().map(|part| part.units.bits());
        let class = self.verifier.class_for(self.opcode.operands[index]);
        part.or(class.map(|class| class.bits)).unwrap_or(0) / 32
    }

    fn result_words(&self) -> u64 {
        let is_gather = self.opcode.is(Property::Gathers);
        let channels = if is_gather { 4 } else { self.value("dmask").count_ones().into() };
        let is_packed = self.value("d16") != 0 && !self.hardware.has(Feature::UnpackedHalves);
        let mut flags = self.explicit().filter(|(_, rule)| rule.name == "tfe");
        let has_status = flags.any(|(flag, _)| flag.as_immediate() != Some(0));
        u64::div_ceil(channels, if is_packed { 2 } else { 1 }) + u64::from(has_status)
    }

    /// The letters in the opcode's name say what the address holds besides coordinates.
    fn address_words(&self, (coordinates, axes): (u64, u64)) -> u64 {
        let count = |letters: &[&str]| {
            self.name.split('_').filter(|word| letters.contains(word)).count() as u64
        };
        let is_packed = match self.hardware.has(Feature::PackedAddressInR128) {
            true => self.value("r128") != 0,
            false => self.hardware.has(Feature::PackedAddress) && self.value("a16") != 0,
        };
        let components = match count(&["RESINFO"]) {
            0 => coordinates + count(&["L", "CL", "MIP"]),
            _ => 1,
        };
        let packs_gradients =
            count(&["G16"]) != 0 || (is_packed && !self.hardware.has(Feature::PackedGradients));
        let gradients = if packs_gradients { axes.next_multiple_of(2) } else { 2 * axes };
        count(&["O", "B", "C"])
            + count(&["D", "CD"]) * gradients
            + components.div_ceil(if is_packed { 2 } else { 1 })
    }
}
