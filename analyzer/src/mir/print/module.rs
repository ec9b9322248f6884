//! A whole file as `llc -o` writes it: the IR module, then each function's keys and body.

use super::document::write_document;
use super::{Layout, Printer, Put};
use crate::frontend::Context;
use crate::graph::Block;
use crate::ir;
use crate::mir::model::function::Function;
use crate::releases::changes;
use crate::support::digits::write_number;
use crate::support::error::{Result, poll};
use crate::support::id::Id;

/// A branch that is certain has this weight.
const CERTAIN: u64 = 1 << 31;

pub(in crate::mir) fn write_module(
    module: &ir::Module,
    functions: &[Function<'_>],
    context: Context<'_>,
    out: &mut Vec<u8>,
) -> Result<()> {
    let dialect = context.dialect;
    let mut text = Vec::with_capacity(1024);
    ir::write_module(module, &mut text, context.cancel)?;
    let instructions: usize = functions.iter().map(|f| f.body.instructions.len()).sum();
    out.reserve(2 * text.len() + 3000 * functions.len() + 64 * instructions);
    out.put("--- |\n");
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', &text) {
        out.put("  ");
        out.put(&text[start..=end]);
        start = end + 1;
    }
    out.put(if dialect.has(changes::BLANK_LINE_ENDS_DOCUMENTS) { "\n...\n" } else { "...\n" });
    for function in functions {
        poll(context.cancel)?;
        write_document(Printer { function, module, dialect, layout: Layout::InFile }, out);
    }
    Ok(())
}

/// Writes the value of the `body` key, without its last line end.
pub(super) fn write_body(printer: Printer<'_>, out: &mut Vec<u8>) {
    let body = &printer.function.body;
    out.put(" |");
    for block in body.blocks.ids() {
        out.put(if block.index() == 0 { "\n  " } else { "\n  \n  " });
        write_label(printer, block, out);
        let before_lists = out.len();
        write_successors(printer, block, out);
        write_live_ins(printer, block, out);
        let instructions = body.instructions_of(block);
        let keeps_gap = printer.dialect.has(changes::BLANK_LINE_ENDS_DOCUMENTS);
        if out.len() != before_lists && (keeps_gap || !instructions.is_empty()) {
            out.put("\n  ");
        }
        for (index, instruction) in instructions.iter().enumerate() {
            out.put(if instruction.is_bundled { "\n      " } else { "\n    " });
            printer.instruction(instruction, out);
            match (
                instruction.is_bundled,
                instructions.get(index + 1).is_some_and(|i| i.is_bundled),
            ) {
                (false, true) => out.put(" {"),
                (true, false) => out.put("\n    }"),
                _ => {}
            }
        }
    }
    if printer.dialect.has(changes::BLANK_LINE_ENDS_DOCUMENTS) {
        out.push(b'\n');
    }
}

fn write_label(printer: Printer<'_>, block: Block, out: &mut Vec<u8>) {
    let body = &printer.function.body;
    printer.block(block, out);
    let attributes = body.text(body.blocks[block].attributes);
    if !attributes.is_empty() {
        let is_open = out.pop_if(|last| *last == b')').is_some();
        out.put(if is_open { ", " } else { " (" });
        out.put(attributes);
        out.push(b')');
    }
    out.push(b':');
}

fn write_successors(printer: Printer<'_>, block: Block, out: &mut Vec<u8>) {
    let Function { body, graph, .. } = printer.function;
    let successors = &graph.successors[block];
    if successors.is_empty() && body.implied_successors(block).next().is_none() {
        return;
    }
    let listed = &body.successors[body.blocks[block].successors.range()];
    let total: u64 = listed.iter().map(|&(_, weight)| u64::from(weight)).sum();
    let count = successors.len() as u64;
    out.put("\n    successors:");
    for (index, successor) in successors.iter().enumerate() {
        let weight = match listed.get(index) {
            None => CERTAIN / count,
            Some(_) if total == 0 => (CERTAIN + count / 2) / count,
            Some(&(_, weight)) => (u64::from(weight) * CERTAIN + total / 2) / total,
        };
        out.put(if index == 0 { " %bb." } else { ", %bb." });
        write_number(successor.index() as u64, out);
        out.put("(0x");
        write_hexadecimal(weight, 8, b"0123456789abcdef", out);
        out.push(b')');
    }
}

fn write_live_ins(printer: Printer<'_>, block: Block, out: &mut Vec<u8>) {
    let body = &printer.function.body;
    let live_ins = &body.live_ins[body.blocks[block].live_ins.range()];
    for (index, &(register, lanes)) in live_ins.iter().enumerate() {
        out.put(if index == 0 { "\n    liveins: $" } else { ", $" });
        out.put(&*register.name);
        if lanes != u64::MAX {
            out.put(":0x");
            write_hexadecimal(lanes, 16, b"0123456789ABCDEF", out);
        }
    }
}

fn write_hexadecimal(number: u64, width: u32, digits: &[u8; 16], out: &mut Vec<u8>) {
    out.extend((0..width).rev().map(|place| digits[(number >> (4 * place) & 15) as usize]));
}
