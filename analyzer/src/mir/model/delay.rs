//! The operand of `S_DELAY_ALU`, spelt as in `.id0_VALU_DEP_1_skip_NEXT_id1_SALU_CYCLE_2`.

use crate::support::digits::Put;
use crate::support::digits::write_signed;

/// Each kind of dependency, with the code before its first.
const DEPENDENCIES: [(&str, i64); 3] = [("SALU_CYCLE_", 8), ("TRANS32_DEP_", 4), ("VALU_DEP_", 0)];

/// Reads the text after the dot.
pub(in crate::mir) fn from_mnemonic(text: &str) -> Option<i64> {
    let number = |digits: &str| digits.parse::<u16>().ok().map(i64::from);
    let dependency = |text: &str| match text {
        "NONE" => Some(0),
        _ => DEPENDENCIES
            .iter()
            .find_map(|(name, base)| Some(base + number(text.strip_prefix(name)?)?)),
    };
    let text = text.strip_prefix("id0_")?;
    let Some((first, rest)) = text.split_once("_skip_") else { return dependency(text) };
    let (skip, second) = rest.split_once("_id1_")?;
    let skip = match skip {
        "SAME" => 0,
        "NEXT" => 1,
        _ => number(skip.strip_prefix("SKIP_")?)? + 1,
    };
    Some(dependency(first)? | skip << 4 | dependency(second)? << 7)
}

pub(in crate::mir) fn write(delay: i64, out: &mut Vec<u8>) {
    let (skip, second) = (delay >> 4 & 7, delay >> 7 & 15);
    out.put(".id0_");
    write_dependency(delay & 15, out);
    match skip {
        0 if second == 0 => return,
        0 => out.put("_skip_SAME"),
        1 => out.put("_skip_NEXT"),
        _ => {
            out.put("_skip_SKIP_");
            write_signed(skip - 1, out);
        }
    }
    out.put("_id1_");
    write_dependency(second, out);
}

fn write_dependency(code: i64, out: &mut Vec<u8>) {
    let (name, base) = match code {
        0 => return out.put("NONE"),
        8.. => DEPENDENCIES[0],
        5.. => DEPENDENCIES[1],
        _ => DEPENDENCIES[2],
    };
    out.put(name);
    write_signed(code - base, out);
}
