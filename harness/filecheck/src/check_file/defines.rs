//! Variables that are given on the command line with `-D`.

use std::sync::Arc;

use bstr::ByteSlice;

use crate::cursor::{Cursor, ErrorClass, Parsed};
use crate::numeric::{Syntax, ValueError, parse_block};
use crate::source::{Source, Span};
use crate::variables::{Names, Value, Values, parse_name};

/// The text that errors in definitions point into, and where each definition lies in it.
pub(super) fn listing(defines: &[Vec<u8>]) -> (Source, Vec<Span>) {
    let (mut text, mut spans) = (Vec::new(), Vec::new());
    for (define, number) in defines.iter().zip(1..) {
        text.extend(format!("Global define #{number}: ").bytes());
        let mut start = text.len();
        text.extend(define);
        let mut end = text.len();
        if define.starts_with(b"#") && define.contains(&b'=') {
            text.extend(b" (parsed as: [[");
            start = text.len();
            text.extend(define.replacen("=", ":", 1));
            end = text.len();
            text.extend(b"]])");
        }
        text.push(b'\n');
        spans.push(Span::new(start, end));
    }
    (Source::verbatim("Global defines", text), spans)
}

/// The values that a run starts with, or the errors in all definitions.
pub(super) fn parse<'a>(
    listing: &'a Source,
    spans: &[Span],
    names: &mut Names<'a>,
) -> Parsed<Values> {
    let (mut values, mut errors) = (Values::default(), Vec::new());
    for &span in spans {
        let mut cursor = Cursor::new(listing.text(), span);
        let defined = match cursor.eat("#") {
            true => define_number(cursor, names, &mut values),
            false => define_string(cursor, names, &mut values),
        };
        errors.extend(defined.err().into_iter().flatten());
    }
    if errors.is_empty() { Ok(values) } else { Err(errors) }
}

fn define_number<'a>(cursor: Cursor<'a>, names: &mut Names<'a>, values: &mut Values) -> Parsed<()> {
    let block = parse_block(cursor, Syntax::Full, None, names)?;
    let Some((variable, expression)) = block.defines.zip(block.expression) else {
        let message = "numeric definition needs a name and a value";
        return Err(ErrorClass::Expression.at(cursor.offset(), message));
    };
    let describe = |error| match error {
        ValueError::Undefined(name) => {
            let message = [b"undefined variable: ", cursor.slice(name)].concat();
            ErrorClass::Evaluation.at(name.start, message)
        }
        ValueError::Overflow => ErrorClass::Evaluation.at(cursor.offset(), "overflow error"),
        ValueError::Limit(limit) => limit.at(cursor.offset()),
    };
    match expression.evaluate(values) {
        Ok(number) => values.set(variable, Value::Number(Arc::new(number))),
        Err(errors) => return Err(errors.into_iter().flat_map(describe).collect()),
    }
    Ok(())
}

fn define_string<'a>(
    mut cursor: Cursor<'a>,
    names: &mut Names<'a>,
    values: &mut Values,
) -> Parsed<()> {
    let Some(written) = cursor.take_through(b'=') else {
        let message = "missing equal sign in global definition";
        return Err(ErrorClass::Expression.at(cursor.offset(), message));
    };
    let mut after_name = written;
    let name = parse_name(&mut after_name)?;
    if name.starts_with("@") || !after_name.is_empty() {
        let message = [b"invalid name in string variable definition '", written.rest(), b"'"];
        return Err(ErrorClass::Expression.at(written.offset(), message.concat()));
    }
    let variable = names.define_string(name, ErrorClass::Expression)?;
    // As in LLVM, the first value of a string counts, and the last of a number.
    if values.get(variable).is_none() {
        values.set(variable, Value::Given(cursor.rest().into()));
    }
    Ok(())
}
