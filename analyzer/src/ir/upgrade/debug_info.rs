//! LLVM drops a module's debug information, with a warning, if it is outdated or inconsistent.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Fault, Result};
use crate::ir::body::Body;
use crate::ir::debug_schema::Schema;
use crate::ir::instruction::{Instruction, Operand, Record, RecordKind, Span};
use crate::ir::metadata::{Attachment, Metadata, Node, NodeKind};
use crate::ir::module::Module;

const DEBUG_INFO_VERSION: u64 = 3;

/// A module has either debug records or calls of `llvm.dbg.*`.
pub fn refuse_mixed_forms(module: &Module) -> Result<()> {
    if module.bodies().all(|(_, body)| body.records.is_empty()) {
        return Ok(());
    }
    for (_, body) in module.bodies() {
        let is_old = |it: &&Instruction| {
            module
                .called_global(it, body)
                .is_some_and(|it| module.global_name(it).starts_with(b"llvm.dbg."))
        };
        if let Some(call) = body.instructions.iter().find(is_old) {
            return Err(Fault::invalid(
                call.offset as usize,
                "llvm.dbg intrinsics cannot be mixed with debug records",
            ));
        }
    }
    Ok(())
}

pub fn strip_if_unusable(module: &mut Module, source_name: &str) {
    // Our own analysis only shows locations, and those are useful even so.
    if module.dialect.sound {
        return;
    }
    let version =
        module.flag("Debug Info Version").and_then(|it| module.metadata_number(it)).unwrap_or(0);
    if version != DEBUG_INFO_VERSION {
        if strip_debug_info(module) {
            module.notes += &format!(
                "warning: ignoring debug info with an invalid version ({version}) in {source_name}\n"
            );
        }
    } else if !(Consistency { module, subprograms: FxHashMap::default() }).holds() {
        strip_debug_info(module);
        module.notes += &format!("warning: ignoring invalid debug info in {source_name}\n");
    }
}

/// Checks how functions and instructions refer to debug information, not the nodes' own fields.
struct Consistency<'a> {
    module: &'a Module,
    /// The subprogram that each scope lies in.
    subprograms: FxHashMap<Node, Option<Node>>,
}

impl Consistency<'_> {
    fn holds(mut self) -> bool {
        let (module, nodes) = (self.module, &self.module.nodes);
        let is_unit = |&unit: &Node| nodes.schema(unit) == Some(Schema::CompileUnit);
        let mut described = FxHashSet::default();
        module.named_metadata("llvm.dbg.cu").iter().all(is_unit)
            && module.bodies().all(|(function, body)| {
                let subprogram = module.attached(&module.globals[function].attachments, "dbg");
                let is_own = subprogram.is_none_or(|node| {
                    let flags =
                        module.metadata_text(nodes.field(node, "spFlags")).unwrap_or_default();
                    let is_definition = memchr::memmem::find(flags, b"Definition").is_some();
                    let has_unit = nodes.field(node, "unit").node().as_ref().is_some_and(is_unit);
                    nodes.data[node].distinct && described.insert(node) && has_unit == is_definition
                });
                is_own && body.instructions.iter().all(|it| self.instruction(it, body, subprogram))
            })
    }

    fn instruction(
        &mut self,
        instruction: &Instruction,
        body: &Body,
        subprogram: Option<Node>,
    ) -> bool {
        let module = self.module;
        let is_located = match module.attached(body.attachments_of(instruction), "dbg") {
            Some(location) => self.lies_in(location, subprogram),
            // A call that could be inlined needs a location for the inlined code to refer to.
            None => subprogram.and(module.callee(instruction, body)).is_none_or(|callee| {
                callee.body.is_none()
                    || callee.qualifiers.linkage().is_interposable()
                    || module.attached(&callee.attachments, "dbg").is_none()
            }),
        };
        is_located
            && body
                .records_of(instruction)
                .iter()
                .all(|record| self.record(record, body, subprogram).is_some())
    }

    fn record(&mut self, record: &Record, body: &Body, subprogram: Option<Node>) -> Option<()> {
        let nodes = &self.module.nodes;
        let node = |operand: &Operand| match *operand {
            Operand::Metadata(metadata) => metadata.node(),
            _ => None,
        };
        let (subject, schema, location) = match &body.operands[record.operands.range()] {
            [label, location] if record.kind == RecordKind::Label => {
                (label, Schema::Label, location)
            }
            [_, variable, expression, .., location]
                if nodes.data[node(expression)?].kind == NodeKind::Expression =>
            {
                (variable, Schema::LocalVariable, location)
            }
            _ => return None,
        };
        let (subject, location) = (node(subject)?, node(location)?);
        let agrees = self.subprogram_of(subject) == self.subprogram_of(location);
        (nodes.schema(subject) == Some(schema) && agrees && self.lies_in(location, subprogram))
            .then_some(())
    }

    /// Whether a location, or the one that it was inlined at, is in the function's subprogram.
    fn lies_in(&mut self, location: Node, subprogram: Option<Node>) -> bool {
        let nodes = &self.module.nodes;
        let callers =
            std::iter::successors(Some(location), |&it| nodes.field(it, "inlinedAt").node());
        let outermost =
            callers.take(MAX_CHAIN).last().filter(|&it| nodes.schema(it) == Some(Schema::Location));
        let found = outermost.and_then(|it| self.subprogram_of(it));
        found.is_some() && (subprogram.is_none() || found == subprogram)
    }

    fn subprogram_of(&mut self, node: Node) -> Option<Node> {
        let nodes = &self.module.nodes;
        let scope = nodes.field(node, "scope").node()?;
        *self.subprograms.entry(scope).or_insert_with(|| {
            let scopes = std::iter::successors(Some(scope), |&it| nodes.field(it, "scope").node());
            scopes.take(MAX_CHAIN).find(|&it| nodes.schema(it) == Some(Schema::Subprogram))
        })
    }
}

/// A chain of scopes or of inlined calls that is longer than this is taken for a cycle.
const MAX_CHAIN: usize = 10_000;

/// Says whether there was any.
fn strip_debug_info(module: &mut Module) -> bool {
    let (symbols, named_before) = (&module.symbols, module.nodes.named.len());
    module.nodes.named.retain(|(name, _)| {
        !symbols[*name].starts_with(b"llvm.dbg.") && symbols[*name] != *b"llvm.gcov"
    });
    let mut found = module.nodes.named.len() < named_before;
    for global in module.globals.ids() {
        let attachments = &mut module.globals[global].attachments;
        found |= attachments.extract_if(.., |it| symbols[it.kind.name] == *b"dbg").count() > 0;
    }
    module.edit_bodies(|module, _, body| {
        let old = std::mem::take(&mut body.attachments);
        for instruction in &mut body.instructions {
            let mut is_kept = |it: &&Attachment| match &module.symbols[it.kind.name] {
                b"dbg" => {
                    found = true;
                    false
                }
                b"DIAssignID" | b"heapallocsite" => false,
                b"llvm.loop" => strip_loop_locations(module, it.node),
                _ => true,
            };
            let kept = old[instruction.attachments.range()].iter().filter(&mut is_kept).copied();
            instruction.attachments = Span::append(&mut body.attachments, kept);
            instruction.records = Span::default();
        }
    });
    found
}

/// Says whether the loop has anything to say besides where it is.
fn strip_loop_locations(module: &mut Module, node: Node) -> bool {
    let nodes = &mut module.nodes;
    let is_location =
        |it: &Metadata| it.node().and_then(|it| nodes.schema(it)) == Some(Schema::Location);
    let (locations, rest): (Vec<Metadata>, _) =
        nodes.operands_of(node).iter().copied().partition(is_location);
    if !locations.is_empty() && rest.len() <= 1 {
        return false;
    }
    if !locations.is_empty() {
        nodes.data[node].operands = Span::append(&mut nodes.operands, rest);
    }
    true
}
