//! `--format dot`: the control-flow graph for Graphviz, with cycles as nested boxes.

use std::io::{self, Write};

use wavelit_analyzer::Report;

use super::Subject;
use super::text::{cycle_note, one_line, printable};

const DIVERGENT: &str = "#c62828";
const UNIFORM: &str = "#455a64";

/// Longer instructions are cut, or one call would stretch the whole picture.
const WIDEST_LINE: usize = 72;

/// All functions go into one graph, since most output formats hold only one.
pub fn write(subjects: &[Subject<'_>], out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "digraph uniformity {{")?;
    writeln!(out, "graph [fontname=monospace, fontsize=11, labeljust=l];")?;
    writeln!(
        out,
        "node [shape=box, fontname=monospace, fontsize=10, color=\"{UNIFORM}\", style=filled, fillcolor=white];"
    )?;
    writeln!(out, "edge [color=\"{UNIFORM}\"];")?;
    for (number, subject) in subjects.iter().enumerate() {
        function(&format!("f{number}"), &subject.report, out)?;
    }
    writeln!(out, "}}")
}

/// What is still to be written inside a function's or a cycle's box.
#[derive(Clone, Copy)]
enum Part {
    Block(usize),
    Cycle(usize),
    End,
}

fn function(id: &str, report: &Report, out: &mut impl Write) -> io::Result<()> {
    let mut outermost = vec![Part::End];
    let mut inside = vec![vec![Part::End]; report.cycles.len()];
    let cycles =
        report.cycles.iter().enumerate().map(|(index, cycle)| (cycle.parent, Part::Cycle(index)));
    let blocks =
        report.blocks.iter().enumerate().map(|(index, block)| (block.cycle, Part::Block(index)));
    for (holder, part) in cycles.chain(blocks.rev()) {
        holder.map_or(&mut outermost, |cycle| &mut inside[cycle]).push(part);
    }

    writeln!(
        out,
        "subgraph cluster_{id} {{ label=<<b>@{}</b>>; color=white;",
        escape(&printable(&report.name))
    )?;
    while let Some(part) = outermost.pop() {
        match part {
            Part::Block(index) => block(id, report, index, out)?,
            Part::Cycle(index) => {
                open_cycle(id, report, index, out)?;
                outermost.append(&mut inside[index]);
            }
            Part::End => writeln!(out, "}}")?,
        }
    }
    for (from, block) in report.blocks.iter().enumerate() {
        let style = if block.has_divergent_branch {
            format!(" [color=\"{DIVERGENT}\", penwidth=2]")
        } else {
            String::new()
        };
        block
            .successors
            .iter()
            .try_for_each(|to| writeln!(out, "{id}b{from} -> {id}b{to}{style};"))?;
    }
    Ok(())
}

fn open_cycle(id: &str, report: &Report, index: usize, out: &mut impl Write) -> io::Result<()> {
    let cycle = &report.cycles[index];
    let header = cycle.entries[0];
    let label = cycle_note(report, header, &report.blocks[header]).unwrap_or_default();
    let is_divergent = cycle.has_divergent_exit || cycle.is_assumed_divergent;
    let (line, fill) = if is_divergent { (DIVERGENT, "#fff3f0") } else { (UNIFORM, "#f3f6f8") };
    writeln!(
        out,
        "subgraph cluster_{id}c{index} {{ label=\"{label}\"; style=\"rounded,dashed,filled\"; color=\"{line}\"; fontcolor=\"{line}\"; fillcolor=\"{fill}\";"
    )
}

fn block(id: &str, report: &Report, index: usize, out: &mut impl Write) -> io::Result<()> {
    const BREAK: &str = "<br align=\"left\"/>";
    let block = &report.blocks[index];
    write!(out, "{id}b{index} [label=<<b>{}:</b>{BREAK}", escape(&printable(&block.label)))?;
    for item in &report.items[block.items.clone()] {
        let mut text = one_line(item);
        if let Some((cut, _)) = text.char_indices().nth(WIDEST_LINE) {
            text.replace_range(cut.., "...");
        }
        match item.divergence {
            Some(_) => {
                write!(out, "<font color=\"{DIVERGENT}\">* {}</font>{BREAK}", escape(&text))?
            }
            None => write!(out, "  {}{BREAK}", escape(&text))?,
        }
    }
    let border = if block.has_divergent_branch {
        format!(", color=\"{DIVERGENT}\", penwidth=2")
    } else {
        String::new()
    };
    writeln!(out, ">{border}];")
}

/// Graphviz reads these labels as HTML, and gives a backslash a meaning even there.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\\', "\\\\")
}
