//! Variables: their names, settled while parsing, and their values, which change while matching.

use std::sync::Arc;

use bstr::ByteSlice;
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use crate::cursor::{Cursor, ErrorClass, Parsed};
use crate::numeric::Format;
use crate::source::Span;

/// A string or numeric variable of one check file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VariableId(u32);

impl VariableId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: Box<str>,
    /// Only numeric variables have one.
    pub format: Option<Format>,
    /// The line that first names the variable, if it does so in a definition. For a string
    /// variable, 0 once anything defines it.
    defined_on: Option<usize>,
}

/// The variables that have been named so far. Strings and numbers are looked up apart.
#[derive(Default)]
pub(crate) struct Names<'a> {
    pub variables: Vec<Variable>,
    strings: FxHashMap<&'a [u8], VariableId>,
    numbers: FxHashMap<&'a [u8], VariableId>,
}

impl<'a> Names<'a> {
    pub fn use_string(&mut self, name: &'a [u8]) -> VariableId {
        *self.strings.entry(name).or_insert_with(|| add(&mut self.variables, name, None, None))
    }

    pub fn define_string(&mut self, name: Cursor<'a>, class: ErrorClass) -> Parsed<VariableId> {
        if self.numbers.contains_key(name.rest()) {
            return Err(class.at(name.offset(), already_exists("numeric", name)));
        }
        let id = self.use_string(name.rest());
        self.variables[id.index()].defined_on = Some(0);
        Ok(id)
    }

    pub fn use_number(&mut self, name: Cursor<'a>, line: Option<usize>) -> Parsed<VariableId> {
        let id = self.number(name.rest(), Format::default(), None);
        if line.is_some() && self.variables[id.index()].defined_on == line {
            let message = format!(
                "numeric variable '{}' defined earlier in the same CHECK directive",
                name.rest().as_bstr()
            );
            return Err(ErrorClass::Expression.at(name.offset(), message));
        }
        Ok(id)
    }

    /// Fails if a string variable has the name.
    pub fn reserve_for_number(&self, name: Cursor<'a>) -> Parsed<()> {
        match self.strings.get(name.rest()) {
            Some(id) if self.variables[id.index()].defined_on.is_some() => {
                Err(ErrorClass::Expression.at(name.offset(), already_exists("string", name)))
            }
            _ => Ok(()),
        }
    }

    /// The numeric variable of that name. `format` and `line` apply only if it is new.
    pub fn number(&mut self, name: &'a [u8], format: Format, line: Option<usize>) -> VariableId {
        let variables = &mut self.variables;
        *self.numbers.entry(name).or_insert_with(|| add(variables, name, Some(format), line))
    }

    pub fn format_of(&self, id: VariableId) -> Option<Format> {
        self.variables[id.index()].format
    }
}

fn add(
    variables: &mut Vec<Variable>,
    name: &[u8],
    format: Option<Format>,
    defined_on: Option<usize>,
) -> VariableId {
    variables.push(Variable { name: name.to_str_lossy().into(), format, defined_on });
    VariableId(variables.len() as u32 - 1)
}

fn already_exists(kind: &str, name: Cursor) -> String {
    format!("{kind} variable with name '{}' already exists", name.rest().as_bstr())
}

/// Whether a name, with or without a `$` or `@`, comes next.
pub(crate) fn at_name(cursor: &Cursor) -> bool {
    let ([b'$' | b'@', rest @ ..] | rest) = cursor.rest();
    rest.first().is_some_and(|&byte| byte.is_ascii_alphabetic() || byte == b'_')
}

/// Reads a variable's name, with the `$` of a global or the `@` of a pseudo variable.
pub(crate) fn parse_name<'a>(cursor: &mut Cursor<'a>) -> Parsed<Cursor<'a>> {
    let (skip, message) = match cursor.rest() {
        [_, rest @ ..] if at_name(cursor) => {
            let is_name_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
            return Ok(cursor.take(1 + rest.iter().take_while(is_name_byte).count()));
        }
        b"" => (0, "empty variable name"),
        b"$" => (1, "empty global variable name"),
        b"@" => (1, "empty pseudo variable name"),
        _ => (0, "invalid variable name"),
    };
    Err(ErrorClass::Expression.at(cursor.offset() + skip, message))
}

/// What a variable holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    /// A string that was captured from the input.
    Captured(Span),
    /// A string that was given with `-D`.
    Given(Arc<[u8]>),
    Number(Arc<BigInt>),
}

/// A variable that a match defined, and the text it captured.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub variable: VariableId,
    pub span: Span,
    /// The value of a numeric variable.
    pub number: Option<Arc<BigInt>>,
}

/// The value of each variable at some point in a run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values {
    values: Vec<Option<Value>>,
    /// The variables that have a value, so that a new scope need not visit the others.
    defined: Vec<VariableId>,
}

impl Values {
    pub fn get(&self, variable: VariableId) -> Option<&Value> {
        self.values.get(variable.index())?.as_ref()
    }

    pub fn string<'a>(&'a self, variable: VariableId, input: &'a [u8]) -> Option<&'a [u8]> {
        match self.get(variable)? {
            Value::Captured(span) => Some(&input[span.range()]),
            Value::Given(text) => Some(text),
            Value::Number(_) => None,
        }
    }

    pub fn number(&self, variable: VariableId) -> Option<&BigInt> {
        match self.get(variable)? {
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn set(&mut self, variable: VariableId, value: Value) {
        if self.values.len() <= variable.index() {
            self.values.resize(variable.index() + 1, None);
        }
        if self.values[variable.index()].replace(value).is_none() {
            self.defined.push(variable);
        }
    }

    /// Leaves a variable without a value.
    pub fn take(&mut self, variable: VariableId) -> Option<Value> {
        self.values.get_mut(variable.index())?.take()
    }

    pub fn bind(&mut self, bindings: &[Binding]) {
        for Binding { variable, span, number } in bindings {
            self.set(*variable, number.clone().map_or(Value::Captured(*span), Value::Number));
        }
    }

    /// Forgets the variables whose names lack a `$`.
    pub fn forget_locals(&mut self, variables: &[Variable]) {
        self.defined.retain(|id| {
            let is_global = variables[id.index()].name.starts_with('$');
            if !is_global {
                self.values[id.index()] = None;
            }
            is_global
        });
    }
}
