//! Image instructions: their data and their address must be as wide as the other operands imply.

use crate::mir::model::hardware::Feature;
use crate::mir::model::tables::Property;
use crate::mir::verify::site::{Rule, Site};

/// For each value of `dim`, how many coordinates an image has, and how many of them have gradients.
const DIMENSIONS: [(u64, u64); 8] =
    [(1, 1), (2, 2), (3, 3), (3, 2), (2, 1), (3, 2), (3, 2), (4, 2)];

pub(super) const RULES: &[Rule] = &[
    ("an access to an image needs a memory operand", |it| {
        !it.memory().is_empty() || !(it.is(Property::Loads) || it.is(Property::Stores))
    }),
    ("the result is too narrow for the channels and the status", |it| {
        it.named("dmask").is_none()
            || it.is(Property::Stores)
            || it.index_of("vdata").is_none_or(|data| result_words(it) <= words(it, data))
    }),
    ("'dim' names no kind of image", |it| dimension(it).is_some()),
    ("the address is not as wide as 'dim' and the opcode imply", |it| {
        let dimension = it.named("dim").and(dimension(it));
        dimension.is_none_or(|dimension| address_holds(it, address_words(it, dimension)))
    }),
];

fn dimension(site: &Site<'_>) -> Option<(u64, u64)> {
    DIMENSIONS.get(usize::from(site.value("dim") as u8)).copied()
}

/// An address is one tuple, or separate registers of which the last may be a tuple.
fn address_holds(site: &Site<'_>, needed: u64) -> bool {
    let resource = site.index_of("srsrc").or(site.index_of("rsrc"));
    let Some((first, end)) = site.index_of("vaddr0").zip(resource) else { return true };
    let most_separate = match site.generation() {
        ..=10 => u64::MAX,
        _ if site.processor_has(Feature::Gfx1250) => u64::MAX,
        12.. if site.is(Property::Samples) => 4,
        _ => 5,
    };
    match (end - first) as u64 {
        1 => words(site, first) == if needed > 12 { 16 } else { needed },
        count if needed > most_separate => count - 1 + words(site, end - 1) == needed,
        count => count == needed,
    }
}

fn words(site: &Site<'_>, index: usize) -> u64 {
    let part = site.operands[index].subregister().map(|part| part.units.bits());
    let class = site.class_for(site.opcode.operands[index]);
    part.or(class.map(|class| class.bits)).unwrap_or(0) / 32
}

fn result_words(site: &Site<'_>) -> u64 {
    let is_gather = site.is(Property::Gathers);
    let channels = if is_gather { 4 } else { site.value("dmask").count_ones().into() };
    let is_packed = site.value("d16") != 0 && !site.processor_has(Feature::UnpackedHalves);
    let mut flags = site.described().filter(|(_, rule)| rule.name == "tfe");
    let has_status = flags.any(|(flag, _)| flag.as_immediate() != Some(0));
    u64::div_ceil(channels, if is_packed { 2 } else { 1 }) + u64::from(has_status)
}

/// The letters in the opcode's name say what the address holds besides coordinates.
fn address_words(site: &Site<'_>, (coordinates, axes): (u64, u64)) -> u64 {
    let count = |letters: &[&str]| {
        site.name.split('_').filter(|word| letters.contains(word)).count() as u64
    };
    let is_packed = match site.processor_has(Feature::PackedAddressInR128) {
        true => site.value("r128") != 0,
        false => site.processor_has(Feature::PackedAddress) && site.value("a16") != 0,
    };
    let components = match count(&["RESINFO"]) {
        0 => coordinates + count(&["L", "CL", "MIP"]),
        _ => 1,
    };
    let packs_gradients =
        count(&["G16"]) != 0 || (is_packed && !site.processor_has(Feature::PackedGradients));
    let gradients = if packs_gradients { axes.next_multiple_of(2) } else { 2 * axes };
    count(&["O", "B", "C"])
        + count(&["D", "CD"]) * gradients
        + components.div_ceil(if is_packed { 2 } else { 1 })
}
