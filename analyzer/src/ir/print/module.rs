//! Whole modules, as `opt -S` writes them.

use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashSet;

use super::Printer;
use crate::graph::{Block, Graph};
use crate::ir::model::attribute::Attribute;
use crate::ir::model::body::Body;
use crate::ir::model::constant::ConstData;
use crate::ir::model::intrinsic::Intrinsic;
use crate::ir::model::module::{
    Clause, ClauseValue, Global, GlobalData, GlobalKind, Linkage, Module,
};
use crate::ir::model::text::{Spelling, write_name, write_quoted};
use crate::releases::changes;
use crate::support::digits::write_number;
use crate::support::error::{ErrorKind, Fault, Result, poll};
use crate::support::id::Id;

/// Where the comment that lists a block's predecessors starts.
const PREDECESSORS_COLUMN: usize = 50;

/// Writes the module as `opt -S` does.
pub fn write_module(module: &Module, out: &mut Vec<u8>, cancel: &AtomicBool) -> Result<()> {
    let Some(layout) = &module.header.layout else {
        let message = "cannot print a module for this triple without its `target datalayout`";
        return Err(Fault::new(ErrorKind::Unsupported, None, message));
    };
    let mut printer =
        Printer { numbering: Some(module.all_functions()), ..Printer::new(module, out) };
    printer.header(layout);
    printer.structure_definitions();
    printer.comdats();
    let [variables, aliases, ifuncs, functions] = module.globals_by_kind();
    for globals in [variables, aliases, ifuncs] {
        printer.section(globals, Printer::data_definition);
    }
    for function in functions {
        poll(cancel)?;
        printer.put("\n").function(function);
    }
    printer.attribute_groups();
    printer.metadata_definitions();
    Ok(())
}

impl Printer<'_> {
    /// A blank line and a line for each item, if there are any.
    fn section<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl for<'p> FnMut(&'p mut Self, T) -> &'p mut Self,
    ) {
        for (index, item) in items.into_iter().enumerate() {
            write(self.put_if(index == 0, "\n"), item).put("\n");
        }
    }

    fn header(&mut self, layout: &[u8]) {
        let module = self.module;
        let header = &module.header;
        if !header.id.is_empty() && !header.id.contains(&b'\n') {
            self.put("; ModuleID = '").bytes(&header.id).put("'\n");
        }
        let source_name = header.source_name.map_or(&header.id[..], |name| &module.symbols[name]);
        let settings = [
            ("source_filename", source_name),
            ("target datalayout", layout),
            ("target triple", &header.triple),
        ];
        for (name, value) in settings.into_iter().filter(|(_, value)| !value.is_empty()) {
            write_quoted(value, self.put(name).put(" = ").out);
            self.put("\n");
        }
        let is_grouped = module.dialect.has(changes::GROUPED_MODULE_ASM);
        self.put_if(!header.assembly.is_empty(), "\n");
        for (properties, text) in &header.assembly {
            if is_grouped {
                let has_properties = !properties.is_empty();
                self.put("module asm").put_if(has_properties, "(").bytes(properties);
                self.put_if(has_properties, ")").put("\n");
            }
            for line in text.strip_suffix(b"\n").unwrap_or(text).split(|&byte| byte == b'\n') {
                write_quoted(line, self.put(if is_grouped { "    " } else { "module asm " }).out);
                self.put("\n");
            }
        }
    }

    fn structure_definitions(&mut self) {
        let structures = self.module.structures();
        self.section(structures.unnamed.order.iter().chain(&structures.named), |this, &ty| {
            match this.ty(ty).put(" = type ").module.types.fields(ty) {
                Some(fields) => this.fields(fields),
                None => this.put("opaque"),
            }
        });
    }

    fn comdats(&mut self) {
        let module = self.module;
        let [variables, _, _, functions] = module.globals_by_kind();
        let mut seen = FxHashSet::default();
        for global in functions.chain(variables) {
            if let Some(ClauseValue::Text(name)) = module.globals[global].clause(Clause::Comdat)
                && let Some(&selection) = module.comdats.get(&name)
                && seen.insert(name)
            {
                self.put("\n")
                    .spelling(b'$', Spelling::Named(name))
                    .put(" = comdat ")
                    .keyword(selection)
                    .put("\n");
            }
        }
    }

    fn qualifiers(&mut self, global: &GlobalData) -> &mut Self {
        let qualifiers = global.qualifiers;
        let linkage = qualifiers.linkage();
        let is_external_variable = global.is_declaration() && global.kind != GlobalKind::Function;
        self.prefix((linkage != Linkage::External || is_external_variable).then_some(linkage));
        let is_implied =
            linkage.is_local() || qualifiers.visibility.is_some() && linkage != Linkage::ExternWeak;
        self.put_if(qualifiers.is_dso_local && !is_implied, "dso_local ");
        self.prefix(qualifiers.visibility).prefix(qualifiers.storage);
        match qualifiers.thread_local {
            None => self,
            Some(None) => self.put("thread_local "),
            Some(Some(model)) => self.put("thread_local(").keyword(model).put(") "),
        }
    }

    /// A variable, an alias or an ifunc.
    fn data_definition(&mut self, global: Global) -> &mut Self {
        let module = self.module;
        let data = &module.globals[global];
        self.global(global).put(" = ").qualifiers(data).prefix(data.qualifiers.unnamed_address);
        match data.kind {
            GlobalKind::Variable { is_constant, is_externally_initialized, initializer } => {
                if let Some(space @ 1..) =
                    module.types.address_space(module.constants.type_of(data.address))
                {
                    self.address_space(space).put(" ");
                }
                self.put_if(is_externally_initialized, "externally_initialized ");
                self.put(if is_constant { "constant " } else { "global " }).ty(data.value_type);
                if let Some(initializer) = initializer {
                    self.put(" ").constant(initializer);
                }
            }
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                let is_alias = matches!(data.kind, GlobalKind::Alias(_));
                self.put(if is_alias { "alias " } else { "ifunc " }).ty(data.value_type).put(", ");
                match module.constants[target] {
                    ConstData::Expression(_) => self.constant(target),
                    _ => self.typed_constant(target),
                };
            }
            GlobalKind::Function | GlobalKind::Missing => {}
        }
        self.clauses(data, ", ")
            .attachments(&data.attachments, ", ")
            .group(data.attributes.function)
    }

    fn clauses(&mut self, global: &GlobalData, separator: &str) -> &mut Self {
        for &(clause, value) in &global.clauses {
            self.put(separator).keyword(clause);
            match (clause, value) {
                (Clause::Comdat, ClauseValue::Text(name))
                    if global.spelling.name() == Some(name) =>
                {
                    &mut *self
                }
                (Clause::Comdat, ClauseValue::Text(name)) => {
                    self.put("(").spelling(b'$', Spelling::Named(name)).put(")")
                }
                (Clause::PreferredAlign, ClauseValue::Number(bytes)) => {
                    self.put("(").number(bytes).put(")")
                }
                (_, ClauseValue::Text(text)) => self.put(" ").quoted(text),
                (_, ClauseValue::Number(number)) => self.put(" ").number(number),
                (_, ClauseValue::Constant(constant)) => self.put(" ").typed_constant(constant),
                (_, ClauseValue::None) => &mut *self,
            };
        }
        self
    }

    fn function(&mut self, function: Global) {
        let module = self.module;
        let data = &module.globals[function];
        let attributes = module.attributes.sets[data.attributes.function].iter();
        let mut keywords = attributes.filter(|it| matches!(it, Attribute::Keyword(..))).peekable();
        if keywords.peek().is_some() {
            self.put("; Function Attrs:");
            keywords
                .fold(&mut *self, |this, &attribute| this.put(" ").attribute(attribute, false))
                .put("\n");
        }
        let is_unknown = data.has_reserved_name
            && module.dialect.has(changes::COMMENTS_ON_UNKNOWN_INTRINSICS)
            && data.intrinsic.is_none()
            && !Intrinsic::is_of_other_target(module.global_name(function))
            && Intrinsic::find(module.global_name(function), module.dialect).is_none();
        self.put_if(is_unknown, "; Unknown intrinsic\n");
        self.body = data.body.as_deref();
        let Some(body) = self.body else {
            self.put("declare")
                .attachments(&data.attachments, " ")
                .function_header(function)
                .put("\n");
            return;
        };
        self.put("define").function_header(function).attachments(&data.attachments, " ").put(" {");
        let graph = Graph::with_latest_predecessor_first(body.successors());
        for block in body.blocks.ids() {
            self.block_label(block, body, &graph.predecessors[block]).put("\n");
            for instruction in body.instructions_of(block) {
                for record in body.records_of(instruction) {
                    self.record(record, body).put("\n");
                }
                self.instruction(instruction, body).put("\n");
            }
        }
        self.put("}\n");
    }

    fn function_header(&mut self, function: Global) -> &mut Self {
        let module = self.module;
        let data = &module.globals[function];
        let Some(signature) = module.signature_of(function) else { return self };
        // Qualifiers end in a space, and what follows them starts with one.
        self.put(" ").qualifiers(data).out.pop();
        self.convention(data.convention).attributes(data.attributes.result);
        self.put(" ").ty(signature.result).put(" ").global(function).put("(");
        let parameters = &module.types.lists[signature.parameters];
        self.list(parameters.iter().enumerate(), |this, (index, &ty)| {
            this.ty(ty).attributes(module.attributes.parameter(data.attributes, index));
            if data.body.is_some() { this.put(" ").local(Id::new(index)) } else { this }
        });
        self.ellipsis(signature.variadic, parameters.len()).put(")");
        if let Some(unnamed_address) = data.qualifiers.unnamed_address {
            self.put(" ").keyword(unnamed_address);
        }
        self.program_space(module.constants.type_of(data.address));
        self.group(data.attributes.function).clauses(data, " ")
    }

    fn block_label(&mut self, block: Block, body: &Body, predecessors: &[Block]) -> &mut Self {
        let (is_entry, start) = (block.index() == 0, self.out.len() + 1);
        match body.locals[body.blocks[block].label].printed {
            Spelling::Numbered(_) if is_entry => return self,
            Spelling::Numbered(number) => write_number(number, self.put("\n").out),
            Spelling::Named(name) => write_name(&self.module.symbols[name], self.put("\n").out),
        }
        self.put(":");
        if is_entry {
            return self;
        }
        self.out.resize((start + PREDECESSORS_COLUMN).max(self.out.len() + 1), b' ');
        self.put(if predecessors.is_empty() { "; No predecessors!" } else { "; preds = " });
        self.list(predecessors, |this, &predecessor| this.local(body.blocks[predecessor].label))
    }

    fn attribute_groups(&mut self) {
        let module = self.module;
        let groups = module
            .numbering()
            .groups
            .order
            .iter()
            .chain(&module.all_functions().groups(module).order);
        self.section(groups.zip(0u32..), |this, (&set, number)| {
            this.put("attributes #").number(number).put(" = {");
            let attributes = module.attributes.sets[set].iter();
            attributes
                .fold(this, |this, &attribute| this.put(" ").attribute(attribute, true))
                .put(" }")
        });
    }

    fn metadata_definitions(&mut self) {
        let module = self.module;
        self.section(&module.nodes.named, |this, (name, nodes)| {
            this.metadata_name(*name)
                .put(" = !{")
                .list(nodes.iter().copied(), Self::node_reference)
                .put("}")
        });
        let nodes =
            module.global_nodes().order.iter().chain(&module.all_functions().nodes(module).order);
        self.section(nodes.zip(0u32..), |this, (&node, number)| {
            this.put("!").number(number).put(" = ").node(node)
        });
    }
}
