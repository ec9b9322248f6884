//! The keys that declare what a body may refer to: registers, stack objects and the like.

use super::lexer::{Kind, Lexer, Token};
use super::{Parser, fit};
use crate::ir;
use crate::mir::model::document::Value;
use crate::mir::model::function::{Home, Span};
use crate::mir::model::schema;
use crate::mir::model::tables::RegisterClass;
use crate::support::digits::decimal;
use crate::support::error::{Fault, Result, poll};

impl<'a> Parser<'a, '_> {
    pub(super) fn header(&mut self, header: Value<'_>) -> Result<()> {
        for entry in header.get("registers").children() {
            poll(self.context.cancel)?;
            self.declare_register(entry)?;
        }
        for entry in header.get("liveins").children() {
            self.mention_register(entry.get("virtual-reg"))?;
        }
        self.declare_objects(Kind::FixedStack, header.get("fixedStack"))?;
        self.declare_objects(Kind::Stack, header.get("stack"))?;
        self.declare_objects(Kind::PoolConstant, header.get("constants"))?;
        self.declare_objects(Kind::JumpTable, header.get("jumpTable").get("entries"))?;
        check_scavenging_slot(header)?;
        self.machine_metadata(header.get("machineMetadataNodes"))?;
        for table in header.get("jumpTable").get("entries").children() {
            for block in table.get("blocks").children() {
                self.within(block, Self::block_mention)?;
            }
        }
        match header.get("callSites").children().next() {
            Some(site) if !self.context.dialect.sound => {
                Err(Fault::invalid(site.offset(), "call site info provided but not used"))
            }
            _ => Ok(()),
        }
    }

    /// Reads all of a key's value as the body is read. Nothing that it emits is kept.
    fn within<T>(
        &mut self,
        value: Value<'_>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let is_quoted = matches!(self.source.get(value.offset()), Some(b'\'' | b'"'));
        let start = value.offset() + usize::from(is_quoted);
        let end = start + value.text().len();
        if self.source.get(start..end) != Some(value.text()) {
            return Err(Fault::unsupported(start, "escapes are not supported in this value"));
        }
        let body = std::mem::replace(&mut self.lexer, Lexer::new(&self.source[..end], start));
        let emitted = self.body.texts.len();
        self.advance()?;
        let result = read(self)?;
        self.take(Kind::End, "end of string")?;
        self.lexer = body;
        self.body.texts.truncate(emitted);
        Ok(result)
    }

    /// Reads the function's own nodes, such as `!9 = distinct !{!9, !7, !"Dst"}`.
    fn machine_metadata(&mut self, nodes: Value<'_>) -> Result<()> {
        let mut mentions = Vec::new();
        for node in nodes.children() {
            let (id, _) = self.within(node, |parser| parser.machine_node(&mut mentions))?;
            if !self.names.machine_metadata.insert(id) {
                return Err(Fault::invalid(node.offset(), "Metadata id is already used"));
            }
        }
        let is_defined =
            |id| self.names.machine_metadata.contains(&id) || self.module.metadata(id).is_some();
        match mentions.into_iter().find(|&(id, _)| !is_defined(id)) {
            Some((id, at)) => Err(Fault::invalid(at, format!("use of undefined metadata '!{id}'"))),
            None => Ok(()),
        }
    }

    fn machine_node(&mut self, mentions: &mut Vec<(u32, usize)>) -> Result<(u32, usize)> {
        let id_of = |token: Token<'_>| match decimal(token.text) {
            None => Err(Fault::invalid(token.offset, "expected metadata id after '!'")),
            number => Ok((fit(number, token.offset)?, token.offset)),
        };
        let id = id_of(self.take(Kind::Metadata, "a metadata node")?)?;
        self.expect(b'=')?;
        self.eat_word("distinct")?;
        if !self.take(Kind::Metadata, "a metadata node")?.text.is_empty() {
            return Err(self.fault("expected '{' here"));
        }
        self.expect(b'{')?;
        let mut has_more = !self.is_at(b'}');
        while has_more {
            let token = self.take(Kind::Metadata, "'!' here")?;
            if token.text.is_empty() && self.token.kind == Kind::String {
                self.advance()?;
            } else {
                mentions.push(id_of(token)?);
            }
            has_more = self.eat(b',')?;
        }
        self.expect(b'}').map(|()| id)
    }

    fn declare_register(&mut self, entry: Value<'_>) -> Result<()> {
        let (id, class) = (entry.get("id"), entry.get("class"));
        let (number, spelling) = self.digits_in(id, b"")?;
        let register = self.virtual_register(spelling, id.offset());
        if self.body.registers[register].home != Home::Undeclared {
            let message = format!("redefinition of virtual register '%{number}'");
            return Err(Fault::invalid(id.offset(), message));
        }
        let Some(home) = self.home(class.text(), class.offset())? else {
            let name = class.text().escape_ascii();
            let message = format!("use of undefined register class or register bank '{name}'");
            return Err(Fault::invalid(class.offset(), message));
        };
        self.body.registers[register].home = home;
        self.body.declared.push((number, register));

        let preferred = entry.get("preferred-register");
        if !preferred.text().is_empty() && !matches!(home, Home::Class(_)) {
            let message = "preferred register can only be set for normal vregs";
            return Err(Fault::invalid(class.offset(), message));
        }
        if schema::named_register(preferred).is_none() {
            self.mention_register(preferred)?;
        }
        Ok(())
    }

    /// Gives a register such as `'%3'` its number, if the value is not empty.
    fn mention_register(&mut self, value: Value<'_>) -> Result<()> {
        if !value.text().is_empty() {
            let (number, spelling) = self.digits_in(value, b"%")?;
            let register = self.virtual_register(spelling, value.offset());
            self.body.declared.push((number, register));
        }
        Ok(())
    }

    /// The number that follows `prefix` in a scalar, and its digits in the source.
    fn digits_in(&self, value: Value<'_>, prefix: &[u8]) -> Result<(u32, &'a [u8])> {
        let digits = value.text().strip_prefix(prefix).filter(|digits| decimal(digits).is_some());
        let rest = &self.source[value.offset()..];
        let found = digits.and_then(|digits| {
            let start = rest.iter().position(u8::is_ascii_digit)?;
            rest.get(start..start + digits.len())
        });
        let found =
            found.ok_or_else(|| Fault::invalid(value.offset(), "expected a virtual register"))?;
        Ok((fit(decimal(found), value.offset())?, found))
    }

    fn declare_objects(&mut self, kind: Kind, list: Value<'_>) -> Result<()> {
        let count = list.children().count();
        for (index, entry) in list.children().enumerate() {
            let id = entry.get("id");
            let number = fit(id.integer().and_then(|id| id.try_into().ok()), id.offset())?;
            if kind == Kind::PoolConstant {
                self.pool_constant(entry)?;
            } else if kind != Kind::JumpTable {
                self.debug_variable(entry)?;
            }
            let name =
                if kind == Kind::Stack { self.stack_object(entry)? } else { Span::default() };
            // Fixed objects are numbered down from the frame's start.
            let printed = if kind == Kind::FixedStack { count - 1 - index } else { index };
            if self.names.objects.insert((kind, number), (printed, name)).is_some() {
                let (noun, prefix) = object_words(kind);
                let message = format!("redefinition of {noun} '{prefix}{number}'");
                return Err(Fault::invalid(id.offset(), message));
            }
        }
        Ok(())
    }

    fn pool_constant(&mut self, entry: Value<'_>) -> Result<()> {
        if entry.get("isTargetSpecific").is_true() || !entry.get("value").is_given() {
            let message = "a constant pool entry needs a value, and cannot be target-specific";
            return Err(Fault::invalid(entry.offset(), message));
        }
        let value = entry.get("value");
        let parsed = ir::read_constant(self.module, value.text(), self.context);
        let (_, len) = parsed.map_err(|fault| fault.map_offset(|_| value.offset()))?;
        match value.text()[len..].trim_ascii() {
            b"" => Ok(()),
            _ => Err(Fault::invalid(value.offset(), "expected end of string")),
        }
    }

    /// Checks the variable of the source program that a stack object holds, if there is one.
    fn debug_variable(&mut self, entry: Value<'_>) -> Result<()> {
        let parts = [
            (entry.get("debug-info-variable"), "DILocalVariable"),
            (entry.get("debug-info-expression"), "DIExpression"),
            (entry.get("debug-info-location"), "DILocation"),
        ];
        if parts.iter().all(|(value, _)| value.text().is_empty()) {
            return Ok(());
        }
        for (value, keyword) in parts {
            if value.text().is_empty() {
                let message = format!("a stack object's debug information without a {keyword}");
                return Err(Fault::unsupported(entry.offset(), message));
            }
            let node = self.within(value, Self::module_metadata)?;
            if self.module.metadata_keyword(node) != keyword {
                let message = format!("expected a reference to a '{keyword}' metadata node");
                return Err(Fault::invalid(value.offset(), message));
            }
        }
        Ok(())
    }

    /// Checks an entry of `stack`, and returns its name.
    fn stack_object(&mut self, entry: Value<'_>) -> Result<Span> {
        if !entry.get("size").is_given() && entry.get("type").text() != b"variable-sized" {
            return Err(Fault::invalid(entry.offset(), "missing required key 'size'"));
        }
        let name = entry.get("name");
        let local = || self.module.local(self.global, ir::Reference::Named(name.text()));
        if !name.text().is_empty() && !local().is_some_and(|local| local.is_alloca) {
            let message = format!(
                "alloca instruction named '{}' isn't defined in the function '{}'",
                name.text().escape_ascii(),
                self.module.global_name(self.global).escape_ascii(),
            );
            return Err(Fault::invalid(name.offset(), message));
        }
        let start = self.body.texts.len();
        self.emit(name.text());
        Ok(Span::new(start, self.body.texts.len()))
    }

    /// Checks that the header or the body gave every virtual register a usable home.
    pub(super) fn check_registers(&self, header: Value<'_>) -> Result<()> {
        let is_allocatable = |class: &RegisterClass| {
            self.context.dialect.sound || class.is_allocatable_in(self.column)
        };
        for register in self.body.registers.iter() {
            let problem = match register.home {
                Home::Undeclared => "Cannot determine class/bank of".to_owned(),
                Home::Class(class) if !is_allocatable(class) => {
                    format!("Cannot use non-allocatable class '{}' for", class.title)
                }
                _ => continue,
            };
            let name = register.spelling.escape_ascii();
            let function = header.get("name").text().escape_ascii();
            let message = format!("{problem} virtual register {name} in function '{function}'");
            return Err(Fault::invalid(register.offset, message));
        }
        Ok(())
    }
}

/// Checks that `scavengeFI` gives the place of an object in its list.
fn check_scavenging_slot(header: Value<'_>) -> Result<()> {
    let slot = header.get("machineFunctionInfo").get("scavengeFI");
    let is_in = |(prefix, list): (&str, &str)| {
        let index = slot.text().strip_prefix(prefix.as_bytes()).and_then(decimal);
        index.is_some_and(|index| index < header.get(list).children().count() as u64)
    };
    if !slot.is_given()
        || [("%stack.", "stack"), ("%fixed-stack.", "fixedStack")].into_iter().any(is_in)
    {
        return Ok(());
    }
    Err(Fault::invalid(slot.offset(), "invalid frame index"))
}

/// What messages call a kind of object, and how operands refer to one.
pub(super) fn object_words(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Stack => ("stack object", "%stack."),
        Kind::FixedStack => ("fixed stack object", "%fixed-stack."),
        Kind::PoolConstant => ("constant", "%const."),
        _ => ("jump table", "%jump-table."),
    }
}
