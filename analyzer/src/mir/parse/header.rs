//! The keys that declare what a body may refer to: registers, stack objects and the like.

use super::{Parser, fit};
use crate::changes;
use crate::error::{Fault, Result, poll};
use crate::ir;
use crate::mir::function::{Home, Span};
use crate::mir::lexer::{Kind, decimal};
use crate::mir::schema;
use crate::mir::tables::RegisterClass;
use crate::mir::yaml::Value;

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
        for node in header.get("machineMetadataNodes").children() {
            let id = node.text().strip_prefix(b"!").and_then(|text| {
                decimal(text.split(|byte| !byte.is_ascii_digit()).next()?)?.try_into().ok()
            });
            let id = id.ok_or_else(|| Fault::invalid(node.offset(), "expected a metadata node"))?;
            self.names.machine_metadata.insert(id);
        }
        Ok(())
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
        let (dialect, (newer, releases)) = (self.context.dialect, changes::ALLOCATABLE_CLASS);
        let is_allocatable = |class: &RegisterClass| {
            class.is_allocatable || dialect.sound || (class.title == newer && dialect.has(releases))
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
