//! Checks a function's document against the description of its keys.

use crate::mir::model::document::{Shape, Value};
use crate::mir::model::schema::{Absence, FUNCTION, Field, Kind, is_excluded, named_register};
use crate::mir::model::tables::RegisterClass;
use crate::releases::Dialect;
use crate::releases::changes::NEWER_THAN_TABLES;
use crate::support::digits::decimal;
use crate::support::error::{Fault, Result};

pub(in crate::mir) fn check(document: Value<'_>, dialect: Dialect) -> Result<()> {
    check_value(document, Kind::Section(FUNCTION), dialect)
}

fn check_value(value: Value<'_>, kind: Kind, dialect: Dialect) -> Result<()> {
    let require = |holds: bool, message: &str| {
        if holds { Ok(()) } else { Err(Fault::invalid(value.offset(), message)) }
    };
    let is_in = |range: std::ops::Range<i128>| value.integer().is_some_and(|n| range.contains(&n));
    match kind {
        Kind::Opaque => Ok(()),
        // No verdict depends on these, and their form differs between releases.
        Kind::Unread(_) if dialect.sound => Ok(()),
        Kind::Unread(kind) => {
            check_value(value, *kind, dialect)?;
            if value.text().is_empty() && value.children().next().is_none() {
                return Ok(());
            }
            let message = format!("the verifier has no rules for {}", value.key().escape_ascii());
            Err(Fault::unsupported(value.key_offset(), message))
        }
        Kind::Section(fields) | Kind::Record(fields) => {
            require(matches!(value.shape(), Shape::Mapping | Shape::Empty), "not a mapping")?;
            check_mapping(value, fields, dialect)
        }
        Kind::List(item) | Kind::Row(item) => {
            require(matches!(value.shape(), Shape::Sequence | Shape::Empty), "not a sequence")?;
            value.children().try_for_each(|child| check_value(child, *item, dialect))
        }
        _ if !matches!(value.shape(), Shape::Scalar | Shape::Block) => {
            require(false, "unexpected scalar")
        }
        Kind::Text => Ok(()),
        Kind::Boolean => require(value.boolean().is_some(), "invalid boolean"),
        Kind::Unsigned(bits) => require(is_in(0..1 << bits), "invalid number"),
        Kind::Signed(bits) => require(is_in(-1 << (bits - 1)..1 << (bits - 1)), "invalid number"),
        Kind::Alignment { may_be_zero } => require(
            decimal(value.text()).is_some_and(|n| n.is_power_of_two() || (may_be_zero && n == 0)),
            "must be a power of two",
        ),
        Kind::OneOf(words) => {
            let is_listed = words.split(' ').any(|word| word.as_bytes() == value.text());
            require(is_listed, "unknown enumerated scalar")
        }
        Kind::RegisterIn(title) => {
            let register = named_register(value);
            require(register.is_some(), "expected a named register")?;
            let class = RegisterClass::titled(title.as_bytes());
            let fits = register.zip(class).is_some_and(|(r, class)| class.contains(r.units));
            require(fits, "incorrect register class for field")
        }
        Kind::RegisterOrNothing if value.text().is_empty() => Ok(()),
        Kind::Register | Kind::RegisterOrNothing => require(
            value.text() == b"$noreg" || named_register(value).is_some(),
            "expected a named register",
        ),
    }
}

fn check_mapping(mapping: Value<'_>, fields: &[Field], dialect: Dialect) -> Result<()> {
    let mut seen = 0u64;
    for child in mapping.children() {
        let key = || child.key().escape_ascii();
        let matches = |field: &Field| field.key.as_bytes() == child.key();
        let is_known = |field: &Field| matches(field) && dialect.accepts(field.releases);
        let mut index = fields.iter().rposition(is_known);
        if dialect.sound {
            // A key may have had another form in an earlier release.
            index =
                fields.iter().position(|it| is_known(it) && is_placeholder(child, it)).or(index);
        }
        let Some(index) = index.filter(|&index| !is_excluded(fields[index].key, mapping)) else {
            let message = format!("unknown key '{}'", key());
            let may_be_new = dialect.has(NEWER_THAN_TABLES) && !fields.iter().any(matches);
            let fault = if may_be_new { Fault::unsupported } else { Fault::invalid };
            return Err(fault(child.key_offset(), message));
        };
        if seen & 1 << index != 0 {
            let message = format!("duplicated mapping key '{}'", key());
            return Err(Fault::invalid(child.key_offset(), message));
        }
        seen |= 1 << index;
        if !is_placeholder(child, &fields[index]) {
            check_value(child, fields[index].kind, dialect)?;
        }
    }
    // Required keys come first. An argument lies either in a register or on the stack.
    let is_placed = |field: &Field| field.key != "reg" || mapping.get("offset").is_given();
    let required = fields.iter().take_while(|f| f.absence == Absence::Refused || !is_placed(f));
    match required.enumerate().find(|(index, _)| seen & 1 << index == 0) {
        Some((_, field)) => {
            Err(Fault::invalid(mapping.offset(), format!("missing required key '{}'", field.key)))
        }
        None => Ok(()),
    }
}

fn is_placeholder(value: Value<'_>, field: &Field) -> bool {
    matches!((field.kind, field.absence), (Kind::RegisterIn(_), Absence::Means(default))
        if default.trim_matches('\'').as_bytes() == value.text())
}
