//! Rules about how globals, instructions and records refer to debug information.

use std::sync::atomic::AtomicBool;

use rustc_hash::{FxHashMap, FxHashSet};

use super::debug_nodes::DebugNode;
use super::{Subject, Verdict, at, ensure};
use crate::ir::model::attribute::Kind;
use crate::ir::model::debug_schema::{Kinds, Schema};
use crate::ir::model::instruction::{Instruction, Opcode, Operand, Record, RecordKind};
use crate::ir::model::metadata::{Attachment, Metadata, Node, NodeKind};
use crate::ir::model::module::{GlobalData, GlobalKind, Module};
use crate::support::error::{Fault, Result, poll};
use crate::support::id::{Id, IdVec};

/// Whether debug information has been stripped, which leaves only what other metadata mentions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    AsRead,
    Stripped,
}

pub fn verify_debug_info(module: &Module, stage: Stage, cancel: &AtomicBool) -> Result<()> {
    let is_location =
        |it: &Metadata| it.node().is_some_and(|it| module.debug_node(it).is(Schema::Location));
    for node in module.nodes.data.ids().filter(|_| stage == Stage::AsRead) {
        poll(cancel)?;
        if module.debug_node(node).may_crash_llvm() {
            module.unchecked(
                module.nodes.data[node].offset,
                "debug information that is this broken",
            )?;
        }
    }
    for (node, may_hold_locations) in reachable_nodes(module, stage) {
        poll(cancel)?;
        let is_misplaced =
            !may_hold_locations && module.nodes.operands_of(node).iter().any(is_location);
        let verdict = ensure(!is_misplaced, "this node cannot hold a location");
        at(module.nodes.data[node].offset, verdict.and(module.debug_node(node).verify()))?;
    }
    for (name, entries) in &module.nodes.named {
        let is_unit = |&it: &Node| module.debug_node(it).is(Schema::CompileUnit);
        if let Some(rest) = module.symbols[*name].strip_prefix(b"llvm.dbg.")
            && (rest != b"cu" || !entries.iter().all(is_unit))
        {
            return Err(Fault::invalid(0, "llvm.dbg.* is reserved for llvm.dbg.cu and its units"));
        }
    }
    let mut described = FxHashSet::default();
    for global in module.order.iter().map(|&it| &module.globals[it]) {
        at(global.offset, verify_description(module, global, &mut described))?;
    }
    let mut assignments = FxHashMap::default();
    for subject in module.subjects() {
        let subprogram = module.attached(&subject.function.attachments, "dbg");
        let arguments = FxHashMap::default();
        let mut uses = Uses { subject, subprogram, arguments, assignments: &mut assignments };
        for instruction in &subject.body.instructions {
            poll(cancel)?;
            at(instruction.offset, uses.instruction(instruction))?;
        }
    }
    Ok(())
}

/// The nodes that LLVM verifies, each with whether it may hold locations where it is first met.
pub fn reachable_nodes(module: &Module, stage: Stage) -> Vec<(Node, bool)> {
    let nodes = &module.nodes;
    let (mut found, mut seen) = (Vec::new(), IdVec::filled(false, nodes.data.len()));
    let mut stack = Vec::new();
    let mut visit = |root: Node, may_hold_locations: bool| {
        stack.push(root);
        while let Some(node) = stack.pop().map(|it| nodes.canonical(it)) {
            if !std::mem::replace(&mut seen[node], true) {
                found.push((node, may_hold_locations));
                stack.extend(nodes.operands_of(node).iter().filter_map(|it| it.node()));
            }
        }
    };
    let functions = module.order.iter().map(|&it| &module.globals[it]);
    for function in functions.filter(|it| it.kind == GlobalKind::Function) {
        let in_body = function.body.iter().flat_map(|body| &body.attachments);
        for &Attachment { kind, node } in function.attachments.iter().chain(in_body) {
            match &module.symbols[kind.name] {
                // LLVM strips locations from any depth of a loop's properties.
                b"llvm.loop" if stage == Stage::Stripped => {}
                name => {
                    visit(node, matches!(name, b"dbg" | b"llvm.loop") || function.body.is_none())
                }
            }
        }
        let Some(body) = &function.body else { continue };
        for instruction in &body.instructions {
            let records = body.records_of(instruction).iter();
            let operands = records.flat_map(|it| &body.operands[it.operands.range()][1..]);
            let arguments =
                module.called_intrinsic(instruction, body).map(|_| body.arguments_of(instruction));
            for node in operands.chain(arguments.unwrap_or_default()).filter_map(|it| it.node()) {
                visit(node, nodes.schema(node) == Some(Schema::Location));
            }
        }
    }
    nodes.named.iter().flat_map(|(_, entries)| entries).for_each(|&entry| visit(entry, true));
    found
}

/// The `!dbg` of a variable or a function.
fn verify_description(
    module: &Module,
    global: &GlobalData,
    described: &mut FxHashSet<Node>,
) -> Verdict {
    let attachments =
        global.attachments.iter().filter(|it| module.symbols[it.kind.name] == *b"dbg");
    for (index, node) in attachments.map(|it| module.debug_node(it.node)).enumerate() {
        let fits = match (global.kind, &global.body) {
            (GlobalKind::Function, None) => !node.is_distinct(),
            (GlobalKind::Function, Some(_)) => {
                index == 0
                    && node.is(Schema::Subprogram)
                    && node.is_distinct()
                    && described.insert(node.node)
            }
            _ => node.is(Schema::GlobalVariableExpression) && node.verify().is_ok(),
        };
        ensure(fits, "this !dbg cannot describe this global")?;
    }
    Ok(())
}

/// Checks the instructions of one function.
struct Uses<'a> {
    subject: Subject<'a>,
    subprogram: Option<Node>,
    /// The variable that stands for each argument.
    arguments: FxHashMap<u64, Node>,
    /// For each `!DIAssignID`, the function of an instruction that has it and of a record of it.
    assignments: &'a mut FxHashMap<Node, [Option<u32>; 2]>,
}

impl Uses<'_> {
    fn instruction(&mut self, instruction: &Instruction) -> Verdict {
        let Subject { module, body, .. } = self.subject;
        let attached = |kind| module.attached(body.attachments_of(instruction), kind);
        if let Some(location) = attached("dbg").map(|it| module.debug_node(it)) {
            ensure(location.is(Schema::Location), "an instruction's !dbg must be a location")?;
            self.lies_in_function(location)?;
            ensure(
                !location.has("atomGroup")
                    || location.subprogram().is_some_and(|it| it.has("keyInstructions")),
                "an atom group needs a subprogram with key instructions",
            )?;
        } else if let Some(callee) = self.subprogram.and(module.callee(instruction, body)) {
            let is_inlinable =
                callee.body.is_some() && !callee.qualifiers.linkage().is_interposable();
            ensure(
                !is_inlinable || module.attached(&callee.attachments, "dbg").is_none(),
                "a call that could be inlined needs a location",
            )?;
        }
        let properties = attached("llvm.loop").map_or(&[][..], |it| module.nodes.operands_of(it));
        let properties =
            properties.iter().skip(1).filter_map(|it| Some(module.debug_node(it.node()?)));
        properties
            .filter(|it| it.is(Schema::Location))
            .try_for_each(|it| self.lies_in_function(it))?;
        if let Some(id) =
            attached("DIAssignID").filter(|&it| module.debug_node(it).is(Schema::AssignId))
        {
            let assigns = matches!(instruction.opcode, Opcode::Alloca | Opcode::Store)
                || module.callee(instruction, body).is_some_and(|it| it.has_reserved_name);
            ensure(assigns, "this instruction cannot have a !DIAssignID")?;
            self.link(id, false)?;
        }
        let records = body.records_of(instruction);
        ensure(
            records.is_empty() || instruction.opcode != Opcode::Phi,
            "a phi cannot follow a record",
        )?;
        records.iter().try_for_each(|record| self.record(record))
    }

    /// A location, or the one that it was inlined at, must be in the function's subprogram.
    fn lies_in_function(&self, location: DebugNode<'_>) -> Verdict {
        let found = || Some(location.chain("inlinedAt").last()?.subprogram()?.node);
        ensure(
            self.subprogram.is_none() || found() == self.subprogram,
            "a location lies in another function's subprogram",
        )
    }

    fn link(&mut self, id: Node, is_record: bool) -> Verdict {
        let (function, sides) =
            (self.subject.function.offset, self.assignments.entry(id).or_default());
        sides[usize::from(is_record)].get_or_insert(function);
        ensure(
            sides[usize::from(!is_record)].is_none_or(|other| other == function),
            "an assignment and its record are in different functions",
        )
    }

    fn record(&mut self, record: &Record) -> Verdict {
        const LOCATION: Kinds = Kinds::of(&[Schema::Location]);
        const VARIABLE: Kinds = Kinds::of(&[Schema::LocalVariable]);
        const ASSIGNMENT: Kinds = Kinds::of(&[Schema::AssignId]);
        const VALUE: Kinds = Kinds::VALUE;
        const EXPRESSION: Kinds = Kinds::EXPRESSION;
        let Subject { module, body, .. } = self.subject;
        let operands = &body.operands[record.operands.range()];
        let wanted: &[Kinds] = match record.kind {
            RecordKind::Label => const { &[Kinds::of(&[Schema::Label]), LOCATION] },
            RecordKind::Assign => {
                &[VALUE, VARIABLE, EXPRESSION, ASSIGNMENT, VALUE, EXPRESSION, LOCATION]
            }
            _ => &[VALUE, VARIABLE, EXPRESSION, LOCATION],
        };
        let fits = |(&operand, &kinds): (&Operand, &Kinds)| match operand {
            // A list of values, or an empty node for none, can stand for a value.
            Operand::Metadata(Metadata::Node(node)) if kinds == VALUE => {
                module.nodes.data[node].kind == NodeKind::ArgumentList
                    || module.nodes.operands_of(node).is_empty()
            }
            Operand::Metadata(metadata) => kinds.meets(module.kind_of(metadata)),
            _ => false,
        };
        ensure(
            operands.len() == wanted.len() && operands.iter().zip(wanted).all(fits),
            "an operand of a debug record is of the wrong kind",
        )?;
        let nodes = operands.iter().zip(wanted).filter(|&(_, &kinds)| kinds != VALUE);
        let mut nodes = nodes.filter_map(|(&it, _)| Some(module.debug_node(it.node()?)));
        let (Some(entity), Some(location)) = (nodes.next(), nodes.next_back()) else {
            return Ok(());
        };
        ensure(
            entity
                .subprogram()
                .zip(location.subprogram())
                .is_none_or(|(own, other)| own.node == other.node),
            "a debug record's location is in another subprogram than its subject",
        )?;
        let Some(expression) = nodes.next() else { return Ok(()) };
        nodes.next().map_or(Ok(()), |id| self.link(id.node, true))?;
        if let Some(number) =
            entity.number("arg").filter(|_| self.subprogram.is_some() && !location.has("inlinedAt"))
        {
            let first = *self.arguments.entry(number).or_insert(entity.node);
            ensure(first == entity.node, "two variables describe one argument")?;
        }
        if !entity.has_flag("DIFlagArtificial") {
            expression.fragment_of(entity)?;
        }
        self.described_value(record.kind, operands[0], expression)
    }

    fn described_value(
        &self,
        kind: RecordKind,
        operand: Operand,
        expression: DebugNode<'_>,
    ) -> Verdict {
        let Subject { module, function, body } = self.subject;
        let (ty, has_entry_value) = match operand {
            Operand::Metadata(Metadata::Constant(it)) => {
                (module.constants.type_of(it), module.constants.is_undefined(it))
            }
            Operand::Metadata(Metadata::Local(it)) => (
                body.locals[it].ty,
                module.attributes.parameter_has(function.attributes, it.index(), Kind::SwiftAsync),
            ),
            _ => return ensure(!expression.is_entry_value(), "entry values are only for MIR"),
        };
        ensure(has_entry_value || !expression.is_entry_value(), "entry values are only for MIR")?;
        let is_address = module.types.is_pointer(ty) || module.types.integer_width(ty).is_some();
        ensure(is_address || kind != RecordKind::Declare, "#dbg_declare needs an address")
    }
}
