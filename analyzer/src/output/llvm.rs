//! LLVM's own layouts for the analysis. Upstream's tests match them byte for byte.

use super::Analyzed;
use crate::graph::{Block, Cycle, Cycles};
use crate::releases::changes;
use crate::ssa::{Form, Inst};
use crate::support::id::IdVec;

pub fn uniformity(analysis: &Analyzed<'_>, out: &mut Vec<u8>) {
    let Analyzed { lowered, uniformity, dialect, .. } = analysis;
    lowered.syntax.write_header(out);
    if !lowered.can_diverge
        && lowered.function.form == Form::Ir
        && !dialect.sound
        && dialect.has(changes::SINGLE_LANE_NOT_COMPUTED)
    {
        return out.extend(b"  Uniformity analysis not computed (no branch divergence).\n");
    }
    let has_divergence = match dialect.has(changes::ONLY_VALUES_COUNT_AS_DIVERGENCE) {
        true => uniformity.is_divergent.iter().any(|&is_divergent| is_divergent),
        false => uniformity.has_divergence(),
    };
    if has_divergence || dialect.has(changes::UNIFORM_FUNCTIONS_PRINT_BLOCKS) {
        arguments(analysis, out);
        if let Some(shape) = &uniformity.shape {
            cycle_lists(analysis, &shape.cycles, out);
        }
        for each in lowered.function.graph.blocks() {
            block(analysis, each, out);
        }
    }
    if !has_divergence {
        out.extend(b"ALL VALUES UNIFORM\n");
    }
}

fn verdict(is_divergent: bool) -> &'static [u8] {
    if is_divergent { b"  DIVERGENT: " } else { b"             " }
}

fn arguments(Analyzed { lowered, uniformity, .. }: &Analyzed<'_>, out: &mut Vec<u8>) {
    let values = lowered.function.arguments.iter().map(|&(value, _)| value);
    for (index, value) in values.filter(|&value| uniformity.is_divergent[value]).enumerate() {
        if index == 0 {
            out.extend(b"DIVERGENT ARGUMENTS:\n");
        }
        out.extend(verdict(true));
        lowered.syntax.write_definition(value, out);
    }
}

fn cycle_lists(analysis: &Analyzed<'_>, cycles: &Cycles, out: &mut Vec<u8>) {
    let Analyzed { lowered, uniformity, dialect, .. } = analysis;
    let assumed: &[u8] = if dialect.has(changes::MISSPELT_HEADING) {
        b"CYCLES ASSSUMED DIVERGENT:\n"
    } else {
        b"CYCLES ASSUMED DIVERGENT:\n"
    };
    let lists = [
        (assumed, &uniformity.assumed_cycles),
        (b"CYCLES WITH DIVERGENT EXIT:\n", &uniformity.exit_cycles),
    ];
    let mut texts = IdVec::<Cycle, Vec<u8>>::filled(Vec::new(), cycles.len());
    for (heading, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        out.extend(heading);
        for &cycle in list {
            texts[cycle] = cycle_text(analysis, cycles, cycle);
            out.extend(b"  ");
            out.extend(&texts[cycle]);
        }
    }
    if uniformity.temporal_uses.is_empty() || !dialect.has(changes::TEMPORAL_LIST) {
        return;
    }
    out.extend(b"\nTEMPORAL DIVERGENCE LIST:\n");
    let is_hidden =
        |value, user| lowered.syntax.is_hidden_value(value) || lowered.syntax.is_hidden(user);
    for temporal in uniformity.temporal_uses.iter().filter(|it| !is_hidden(it.value, it.user)) {
        out.extend(b"Value         :");
        lowered.syntax.write_definition(temporal.value, out);
        out.extend(b"Used by       :");
        inst(analysis, temporal.user, out);
        out.extend(b"Outside cycle :");
        out.extend(&texts[temporal.cycle]);
        out.push(b'\n');
    }
}

fn cycle_text(Analyzed { lowered, .. }: &Analyzed<'_>, cycles: &Cycles, cycle: Cycle) -> Vec<u8> {
    let entries = &cycles[cycle].entries;
    let mut text = format!("depth={}: entries(", cycles[cycle].depth).into_bytes();
    for &entry in entries {
        lowered.syntax.write_block(entry, &mut text);
        text.push(b' ');
    }
    text.pop();
    text.push(b')');
    let mut sorted_entries = entries.clone();
    sorted_entries.sort_unstable();
    for &member in
        cycles.members(cycle).iter().filter(|member| sorted_entries.binary_search(member).is_err())
    {
        text.push(b' ');
        lowered.syntax.write_block(member, &mut text);
    }
    text.push(b'\n');
    text
}

fn block(analysis: &Analyzed<'_>, block: Block, out: &mut Vec<u8>) {
    let Analyzed { lowered, uniformity, .. } = analysis;
    let (function, syntax) = (&lowered.function, &lowered.syntax);
    out.extend(b"\nBLOCK ");
    syntax.write_block(block, out);
    out.extend(b"\nDEFINITIONS\n");
    let is_listed = |&inst: &Inst| match function.form {
        Form::Ir => !function.is_terminator(inst) && !syntax.is_hidden(inst),
        Form::Mir => syntax.inst_offset(inst).is_some(),
    };
    for &value in function.insts_of(block).filter(is_listed).flat_map(|inst| &function.defs[inst]) {
        out.extend(verdict(uniformity.is_divergent[value]));
        syntax.write_definition(value, out);
    }
    out.extend(b"TERMINATORS\n");
    for terminator in function.terminators_of(block) {
        out.extend(verdict(uniformity.has_divergent_branch[block]));
        inst(analysis, terminator, out);
    }
    out.extend(b"END BLOCK\n");
}

fn inst(Analyzed { lowered, .. }: &Analyzed<'_>, inst: Inst, out: &mut Vec<u8>) {
    lowered.syntax.write_inst(inst, out);
    out.extend(lowered.syntax.inst_line_end());
}

pub fn divergence(analysis: &Analyzed<'_>, out: &mut Vec<u8>) {
    old_listing("'Divergence Analysis'", analysis, out);
}

pub fn legacy_divergence(analysis: &Analyzed<'_>, out: &mut Vec<u8>) {
    old_listing("Printing analysis 'Legacy Divergence Analysis'", analysis, out);
    out.extend(analysis.uniformity.has_divergence().then_some(b'\n'));
}

fn old_listing(
    title: &str,
    Analyzed { lowered, uniformity, .. }: &Analyzed<'_>,
    out: &mut Vec<u8>,
) {
    let (function, syntax) = (&lowered.function, &lowered.syntax);
    let verdict = |is_divergent| if is_divergent { b"DIVERGENT: " } else { b"           " };
    out.extend([title.as_bytes(), b" for function '", syntax.name(), b"':\n"].concat());
    if !uniformity.has_divergence() {
        return;
    }
    for &(argument, _) in &function.arguments {
        out.extend(verdict(uniformity.is_divergent[argument]));
        syntax.write_definition(argument, out);
    }
    for block in function.graph.blocks() {
        out.push(b'\n');
        out.extend(verdict(false));
        let start = out.len();
        syntax.write_block(block, out);
        // This layout shows no slot for an unnamed block.
        if out[start..].iter().all(u8::is_ascii_digit) {
            out.truncate(start);
        }
        out.extend(b":\n");
        for inst in function.insts_of(block).filter(|&inst| !syntax.is_debug_marker(inst)) {
            out.extend(verdict(uniformity.causes[inst].is_some()));
            out.extend(b"    ");
            syntax.write_inst(inst, out);
            out.push(b'\n');
        }
    }
}
