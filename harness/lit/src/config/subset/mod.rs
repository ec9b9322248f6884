//! Evaluates short lit configuration files without Python.
//!
//! It knows assignments, conditions, loops, and the few functions and methods that such files
//! use. Whatever it does not know it refuses, and so it does whatever would be an error in Python.
//! It changes nothing but the attributes it is given, so Python can start over after a refusal.

mod lex;
mod library;
mod parse;
#[cfg(test)]
mod tests;

use std::path::Path;

use rustc_hash::FxHashMap;

use self::parse::{Expression, Statement, StatementKind};
use super::value::{Attributes, Shape, Value};
use crate::Options;
use crate::version::Version;

/// How many expressions are evaluated before the file is left to Python.
const STEP_LIMIT: usize = 100_000;

/// Something that only Python can evaluate.
#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub(super) line: usize,
    pub(super) what: String,
}

/// Runs `source`, the text of `file`, with `attributes` as its `config`.
pub(super) fn evaluate(
    source: &str,
    file: &Path,
    attributes: &mut Attributes,
    options: &Options,
    version: Version,
) -> Result<(), Refusal> {
    let statements = parse::file(&lex::lines(source)?)?;
    let external = |name: &'static str| (name, Operand::External(name.to_owned()));
    let predefined =
        ["os", "sys", "lit_config", "set", "frozenset", "list", "tuple", "getattr", "hasattr"];
    let mut variables: FxHashMap<_, _> = predefined.map(external).into_iter().collect();
    variables.extend([("config", Operand::Config), ("__file__", Operand::Value(file.into()))]);
    let mut interpreter =
        Interpreter { attributes, options, version, variables, line: 1, steps: 0 };
    let done = interpreter.block(&statements).and_then(|()| interpreter.finish());
    done.map_err(|Unknown(what)| Refusal { line: interpreter.line, what })
}

/// What stopped the evaluation, in words that can follow "needs Python for".
struct Unknown(String);

impl From<&str> for Unknown {
    fn from(what: &str) -> Self {
        Self(what.to_owned())
    }
}

type Evaluated<T> = Result<T, Unknown>;

/// What an expression stands for.
#[derive(Clone)]
enum Operand {
    Value(Value),
    /// `config`. In lit, `config.root` is the same object.
    Config,
    /// A module or function, by its dotted name. Only known ones can be called.
    External(String),
}

struct Interpreter<'a> {
    attributes: &'a mut Attributes,
    options: &'a Options,
    version: Version,
    variables: FxHashMap<&'a str, Operand>,
    line: usize,
    steps: usize,
}

impl<'a> Interpreter<'a> {
    fn block(&mut self, statements: &[Statement<'a>]) -> Evaluated<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement<'a>) -> Evaluated<()> {
        self.line = statement.line;
        match &statement.kind {
            StatementKind::Import(imports) => {
                for (name, meaning, module) in imports {
                    library::import(module)?;
                    self.variables.insert(name, Operand::External(meaning.clone()));
                }
            }
            StatementKind::Define(name) => {
                self.variables.insert(name, Operand::External(format!("def {name}")));
            }
            StatementKind::Assign(Expression::Name(name), value) => {
                let operand = self.operand(value)?;
                self.variables.insert(name, operand);
            }
            StatementKind::Assign(target, value) => {
                let value = self.value(value)?;
                self.assign(target, value)?;
            }
            StatementKind::Update(target, operator, value) => {
                let updated = library::update(self.value(target)?, operator, &self.value(value)?)?;
                self.assign(target, updated)?;
            }
            StatementKind::Evaluate(expression) => drop(self.value(expression)?),
            StatementKind::If(branches) => {
                for (condition, block) in branches {
                    if self.value(condition)?.is_true() {
                        return self.block(block);
                    }
                }
            }
            StatementKind::For(name, items, block) => {
                for item in library::ordered_items(&self.value(items)?)? {
                    self.variables.insert(name, Operand::Value(item));
                    self.block(block)?;
                }
            }
        }
        Ok(())
    }

    /// What lit does after each file.
    fn finish(&mut self) -> Evaluated<()> {
        for (name, shape) in
            [("suffixes", Shape::Set), ("excludes", Shape::Set), ("substitutions", Shape::List)]
        {
            let items = self.attributes.get(name).and_then(Value::items);
            let items = items.ok_or_else(|| Unknown(format!("this config.{name}")))?;
            self.attributes.insert(name.to_owned(), Value::collect(shape, items));
        }
        Ok(())
    }

    fn assign(&mut self, target: &Expression<'a>, value: Value) -> Evaluated<()> {
        match target {
            Expression::Name(name) => drop(self.variables.insert(name, Operand::Value(value))),
            Expression::Attribute(owner, name) => match self.operand(owner)? {
                // Python keeps these elsewhere, or gives them a meaning of its own.
                Operand::Config if !["root", "parent"].contains(name) => {
                    self.attributes.insert((*name).to_owned(), value);
                }
                _ => return Err(Unknown(format!("the assignment to `{name}`"))),
            },
            Expression::Index(owner, key) => {
                library::set_item(&self.value(owner)?, &self.value(key)?, value)?
            }
            _ => return Err("this assignment".into()),
        }
        Ok(())
    }

    fn value(&mut self, expression: &Expression<'a>) -> Evaluated<Value> {
        match self.operand(expression)? {
            Operand::Value(value) => Ok(value),
            Operand::Config => Err("this use of `config`".into()),
            Operand::External(name) => Err(Unknown(format!("`{name}`"))),
        }
    }

    fn operand(&mut self, expression: &Expression<'a>) -> Evaluated<Operand> {
        self.steps += 1;
        if self.steps > STEP_LIMIT {
            return Err("this much work".into());
        }
        Ok(Operand::Value(match expression {
            Expression::Name(name) => {
                return self
                    .variables
                    .get(name)
                    .cloned()
                    .ok_or_else(|| Unknown(format!("`{name}`")));
            }
            Expression::Attribute(owner, name) => return self.attribute(owner, name),
            Expression::Constant(value) => value.clone(),
            Expression::Collection(shape, items) => {
                let items = items.iter().map(|item| self.value(item).and_then(library::storable));
                Value::collect(*shape, items.collect::<Evaluated<Vec<_>>>()?)
            }
            Expression::Dict(entries) => {
                let dict = Value::dict::<String, Value>([]);
                for (key, value) in entries {
                    library::set_item(&dict, &self.value(key)?, self.value(value)?)?;
                }
                dict
            }
            Expression::Index(owner, key) => {
                library::get_item(&self.value(owner)?, &self.value(key)?)?
            }
            Expression::Call(callee, arguments) => self.call(callee, arguments)?,
            Expression::Not(operand) => (!self.value(operand)?.is_true()).into(),
            Expression::Binary(left, operator, right) => match (self.value(left)?, *operator) {
                (left, "and" | "or") if left.is_true() == (*operator == "or") => left,
                (_, "and" | "or") => self.value(right)?,
                (left, _) => library::binary(&left, operator, &self.value(right)?)?,
            },
            Expression::Choice(parts) => {
                let [condition, then, otherwise] = &**parts;
                let chosen = if self.value(condition)?.is_true() { then } else { otherwise };
                self.value(chosen)?
            }
        }))
    }

    fn attribute(&mut self, owner: &Expression<'a>, name: &str) -> Evaluated<Operand> {
        let value = match self.operand(owner)? {
            Operand::Config if name == "root" => return Ok(Operand::Config),
            Operand::Config => self
                .attributes
                .get(name)
                .cloned()
                .ok_or_else(|| Unknown(format!("`config.{name}`"))),
            Operand::External(owner) => {
                let dotted = format!("{owner}.{name}");
                let constant = library::constant(&dotted, self.options);
                return Ok(constant.map_or(Operand::External(dotted), Operand::Value));
            }
            Operand::Value(Value::Object(class, fields))
                if (&*class, name) == ("ToolSubst", "regex") =>
            {
                Ok(fields[name].clone())
            }
            Operand::Value(_) => Err(Unknown(format!("`.{name}`"))),
        };
        value.map(Operand::Value)
    }

    fn call(
        &mut self,
        callee: &Expression<'a>,
        arguments: &[(Option<&'a str>, Expression<'a>)],
    ) -> Evaluated<Value> {
        let (receiver, name) = match callee {
            Expression::Attribute(owner, name) => (self.operand(owner)?, Some(*name)),
            _ => (self.operand(callee)?, None),
        };
        if let (Operand::External(function), None, [(None, owner), rest @ ..]) =
            (&receiver, name, arguments)
            && function.ends_with("attr")
            && let Operand::Config = self.operand(owner)?
        {
            let rest = self.arguments(rest)?;
            return library::reflect(function, self.attributes, &rest);
        }
        let arguments = self.arguments(arguments)?;
        match (receiver, name) {
            (Operand::Value(value), Some(method)) => library::method(&value, method, &arguments),
            (Operand::External(owner), Some(name)) => library::function(
                &format!("{owner}.{name}"),
                &arguments,
                self.options,
                self.version,
            ),
            (Operand::External(function), None) => {
                library::function(&function, &arguments, self.options, self.version)
            }
            _ => Err("this call".into()),
        }
    }

    fn arguments(
        &mut self,
        arguments: &[(Option<&'a str>, Expression<'a>)],
    ) -> Evaluated<library::Arguments<'a>> {
        let mut evaluated = library::Arguments::default();
        for (keyword, argument) in arguments {
            match (keyword, self.value(argument)?) {
                (Some(keyword), value) => evaluated.named.push((keyword, value)),
                (None, value) => evaluated.positional.push(value),
            }
        }
        Ok(evaluated)
    }
}
