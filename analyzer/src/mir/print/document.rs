//! A function's keys, laid out as LLVM's YAML writer lays them out, with every default filled in.

use rustc_hash::FxHashMap;

use super::module::write_body;
use super::{Printer, Put};
use crate::mir::model::document::Value;
use crate::mir::model::function::Virtual;
use crate::mir::model::hardware;
use crate::mir::model::schema::{self, Absence, Derived, Field, Kind};
use crate::mir::model::tables::{Bank, Cache, Role};
use crate::support::digits::{decimal, write_number, write_signed};
use crate::support::id::Id;

/// A line of braces or brackets is broken once it is longer than this.
const WRAP_COLUMN: usize = 70;
/// Values line up after keys up to this long.
const KEY_WIDTH: usize = 16;

pub(super) fn write_document(printer: Printer<'_>, out: &mut Vec<u8>) {
    let declared = printer.function.body.declared.iter().copied().collect();
    out.put("---\n");
    let mut writer = Writer { printer, declared, position: 0, out };
    writer.document();
    out.put("...\n");
}

struct Writer<'a, 'o> {
    printer: Printer<'a>,
    declared: FxHashMap<u32, Virtual>,
    /// The place in its list of the item that is being written.
    position: usize,
    out: &'o mut Vec<u8>,
}

impl Writer<'_, '_> {
    fn is_printed(&self, field: &Field, value: Value<'_>) -> bool {
        let has_text = match (field.absence, field.kind) {
            _ if matches!(field.derived, Some(Derived::Arguments)) => {
                self.is_callable() || value.children().next().is_some()
            }
            (Absence::Unprinted, Kind::Opaque) => true,
            (Absence::Unprinted, Kind::Unread(_)) => false,
            (Absence::Unprinted, Kind::List(_)) => value.children().next().is_some(),
            (Absence::Unprinted, _) => value.is_given(),
            _ => true,
        };
        has_text && self.printer.dialect.has(field.releases)
    }

    fn is_callable(&self) -> bool {
        self.printer.module.convention(self.printer.function.global).is_callable()
    }

    /// The last VGPR that the function may use, where one is set aside for copies.
    fn copy_register(&self) -> Option<u64> {
        let Printer { function, module, .. } = self.printer;
        let limit =
            || hardware::allocatable(Bank::Vgpr, function.hardware, module, function.global);
        function.hardware.needs_copy_register().then(|| limit().end().saturating_sub(1))
    }

    fn spaces(&mut self, count: usize) {
        self.out.extend(std::iter::repeat_n(b' ', count));
    }

    fn column(&self) -> usize {
        self.out.len() - memchr::memrchr(b'\n', self.out).map_or(0, |newline| newline + 1)
    }

    /// Most keys are left out, and print the same for many functions: that text is kept.
    fn document(&mut self) {
        static DEFAULTS: Cache<Vec<u8>> = Cache::new();
        let header = self.printer.function.header();
        let occupancy = self.printer.function.hardware.occupancy() as u8;
        let copy_register = self.copy_register().unwrap_or(0) as u8;
        let (release, is_callable) = (self.printer.dialect.release.major(), self.is_callable());
        let given = header.children().filter_map(|value| schema::position(value.key()));
        let given = given.fold(0u64, |set, index| set | 1 << index);
        let has_stack = self.printer.function.stack_objects().next().is_some();
        let is_own = |index: usize| {
            has_stack || given >> index & 1 != 0 || schema::FUNCTION[index].derived.is_some()
        };
        let mut start = 0;
        for end in (0..schema::FUNCTION.len()).filter(|&index| is_own(index)) {
            if start < end {
                let (run, written) = (&schema::FUNCTION[start..end], self.out.len());
                let [start, end, release] = [start as u8, end as u8, release as u8];
                let key = [start, end, release, occupancy, copy_register, is_callable.into()];
                let text = DEFAULTS.get(&key, || {
                    self.section(run, Value::default(), 0, false);
                    Some(self.out.split_off(written))
                });
                self.out.put(text.map_or(&[][..], Vec::as_slice));
            }
            self.section(&schema::FUNCTION[end..=end], header, 0, false);
            start = end + 1;
        }
    }

    /// Writes one key a line. After a list's dash, the first line has been begun.
    fn section(&mut self, fields: &[Field], mapping: Value<'_>, indent: usize, mut is_begun: bool) {
        for field in fields {
            let value = mapping.get(field.key);
            if !self.is_printed(field, value) {
                continue;
            }
            if !std::mem::take(&mut is_begun) && indent != 0 {
                self.spaces(indent);
            }
            match (field.derived, field.kind) {
                (Some(Derived::Arguments), Kind::Section(fields)) if !self.is_callable() => {
                    self.open(field);
                    let given = fields.iter().filter(|field| value.get(field.key).is_given());
                    self.section(&given.copied().collect::<Vec<_>>(), value, indent + 2, false);
                }
                (_, Kind::Section(fields)) => {
                    self.open(field);
                    self.section(fields, value, indent + 2, false);
                }
                (Some(Derived::Registers), _) if self.has_numbered_registers() => {
                    self.open(field);
                    self.registers(value);
                }
                (_, Kind::List(item))
                    if value.children().next().is_some() && !matches!(item, Kind::Opaque) =>
                {
                    self.open(field);
                    self.list(*item, value, indent + 2, field.derived.is_some());
                }
                _ => {
                    self.out.put(field.key);
                    self.out.push(b':');
                    self.spaces(KEY_WIDTH.saturating_sub(field.key.len()).max(1));
                    self.inline(field, value);
                    self.out.push(b'\n');
                }
            }
        }
    }

    /// Writes a key whose value follows on the next lines.
    fn open(&mut self, field: &Field) {
        self.out.put(field.key);
        self.out.put(":\n");
    }

    fn list(&mut self, kind: Kind, list: Value<'_>, indent: usize, is_reversed: bool) {
        let mut items: Vec<_> = list.children().collect();
        if is_reversed {
            items.reverse();
        }
        for (position, item) in items.into_iter().enumerate() {
            self.position = position;
            self.spaces(indent);
            self.out.put("- ");
            if let Kind::Section(fields) = kind {
                self.section(fields, item, indent + 2, true);
            } else {
                self.given(kind, item);
                self.out.push(b'\n');
            }
        }
    }

    fn has_numbered_registers(&self) -> bool {
        self.printer.function.body.registers.iter().any(|register| !register.is_named())
    }

    /// Lists every numbered virtual register, whether or not the document did.
    fn registers(&mut self, list: Value<'_>) {
        let registers = &self.printer.function.body.registers;
        // Those that the document lists were numbered first, unless one prefers a later one.
        let entry_of = |entry: Value<'_>| {
            self.declared.get(&decimal(entry.get("id").text())?.try_into().ok()?).copied()
        };
        let entries: FxHashMap<_, _> =
            list.children().filter_map(|entry| Some((entry_of(entry)?, entry))).collect();
        let has_flags = self.printer.dialect.has(schema::VIRTUAL_REGISTER[3].releases);
        for register in registers.ids().filter(|&id| !registers[id].is_named()) {
            let entry = entries.get(&register).copied().unwrap_or_default();
            let line = self.out.len();
            self.out.put("  - { id: ");
            write_number(register.index() as u64, self.out);
            self.out.put(", class: ");
            self.out.put(registers[register].home.name());
            for field in &schema::VIRTUAL_REGISTER[2..if has_flags { 4 } else { 3 }] {
                self.comma(self.out.len() - line, 4);
                self.out.put(field.key);
                self.out.put(": ");
                match field.absence {
                    Absence::Means(default) if !entry.is_given() => self.out.put(default),
                    _ => self.inline(field, entry.get(field.key)),
                }
            }
            self.out.put(" }\n");
        }
    }

    /// Separates the entries of a collection that opened at the column `start`.
    fn comma(&mut self, column: usize, start: usize) {
        self.out.put(", ");
        if column + 2 > WRAP_COLUMN {
            self.out.push(b'\n');
            self.spaces(start + 2);
        }
    }

    /// Writes a value that starts on its key's line.
    fn inline(&mut self, field: &Field, value: Value<'_>) {
        if field.derived.is_some_and(|derived| self.derived(derived, value)) {
            return;
        }
        let is_default = matches!(field.kind, Kind::List(_) | Kind::Unread(_)) || !value.is_given();
        match field.absence {
            Absence::Means(default) if is_default => self.out.put(default),
            _ => self.given(field.kind, value),
        }
    }

    fn given(&mut self, kind: Kind, value: Value<'_>) {
        let number = || value.integer().unwrap_or_default();
        match kind {
            Kind::Boolean => self.boolean(value.is_true()),
            Kind::Unsigned(_) => write_number(number() as u64, self.out),
            Kind::Signed(_) => write_signed(number() as i64, self.out),
            Kind::Alignment { .. } => write_number((number() as u64).max(1), self.out),
            Kind::Record(fields) => self.record(fields, value),
            Kind::Row(item) => {
                let start = self.column();
                self.out.put("[ ");
                for (index, child) in value.children().enumerate() {
                    if index != 0 {
                        self.comma(self.column(), start);
                    }
                    self.given(*item, child);
                }
                self.out.put(" ]");
            }
            _ => write_scalar(value.text(), self.out),
        }
    }

    fn record(&mut self, fields: &[Field], mapping: Value<'_>) {
        let (start, opened) = (self.column(), self.out.len() + 2);
        self.out.put("{ ");
        for field in fields {
            let value = mapping.get(field.key);
            if self.is_printed(field, value) && !schema::is_excluded(field.key, mapping) {
                if self.out.len() != opened {
                    self.comma(self.column(), start);
                }
                self.out.put(field.key);
                self.out.put(": ");
                self.inline(field, value);
            }
        }
        self.out.put(" }");
    }

    fn boolean(&mut self, value: bool) {
        self.out.put(if value { "true" } else { "false" });
    }

    /// Writes a derived value, unless the document's own or the default will do.
    fn derived(&mut self, derived: Derived, value: Value<'_>) -> bool {
        let function = self.printer.function;
        let body = &function.body;
        let mut instructions = body.instructions.iter();
        match derived {
            Derived::Name => {
                write_scalar(self.printer.module.global_name(function.global), self.out)
            }
            Derived::Body => write_body(self.printer, self.out),
            Derived::Position => write_number(self.position as u64, self.out),
            Derived::RegisterReference => {
                let number = value.text().strip_prefix(b"%").and_then(decimal);
                let found = number.and_then(|number| self.declared.get(&number.try_into().ok()?));
                let Some(&register) = found else { return false };
                self.out.push(b'\'');
                self.printer.virtual_register(register, self.out);
                self.out.push(b'\'');
            }
            Derived::MaxAlignment => write_number(function.frame_alignment() as u64, self.out),
            Derived::Occupancy if value.integer().unwrap_or(0) == 0 => {
                write_number(function.hardware.occupancy(), self.out);
            }
            Derived::CopyRegister if value.text().is_empty() => {
                let Some(number) = self.copy_register() else { return false };
                self.out.put("'$vgpr");
                write_number(number, self.out);
                self.out.push(b'\'');
            }
            _ if value.is_given() => return false,
            Derived::NoPhis => self.boolean(instructions.all(|i| i.opcode.role != Role::Phi)),
            Derived::IsSsa => self.boolean(body.register_outside_ssa().is_none()),
            Derived::NoVirtualRegisters => self.boolean(body.registers.len() == 0),
            Derived::HasFakeUses => self.boolean(instructions.any(|i| i.name == "FAKE_USE")),
            Derived::Registers
            | Derived::Reversed
            | Derived::Occupancy
            | Derived::CopyRegister
            | Derived::Arguments => {
                return false;
            }
        }
        true
    }
}

fn write_scalar(text: &[u8], out: &mut Vec<u8>) {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-^., ".contains(byte);
    let is_special = matches!(text, b"" | b"true" | b"false" | b"null") || decimal(text).is_some();
    if text.iter().all(is_plain) && !is_special {
        return out.put(text);
    }
    out.push(b'\'');
    for &byte in text {
        out.extend(std::iter::repeat_n(byte, if byte == b'\'' { 2 } else { 1 }));
    }
    out.push(b'\'');
}
