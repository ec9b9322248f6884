//! The operators, methods and functions that the evaluator knows.

use std::env::consts::OS;
use std::path::{MAIN_SEPARATOR_STR, Path, is_separator};

use wavelit_process::system;

use super::{Evaluated, Unknown};
use crate::Options;
use crate::config::defaults;
use crate::config::value::{Attributes, Shape, Value};
use crate::version::{BASH_MUST_BE_FORCED, Version};

/// Larger strings and collections are left to Python, so that no file can exhaust our memory.
const SIZE_LIMIT: usize = 1 << 16;

/// Modules, and names in them, whose import cannot fail and changes nothing.
const IMPORTS: &str = "glob lit lit.formats lit.formats.ShTest lit.llvm.subst.ToolSubst lit.util os \
    os.path platform re shlex shutil subprocess sys tempfile";

/// The class of `os.environ` and `lit_config.params`.
const READ_ONLY: &str = "read-only dictionary";

#[derive(Default)]
pub(super) struct Arguments<'a> {
    pub(super) positional: Vec<Value>,
    pub(super) named: Vec<(&'a str, Value)>,
}

pub(super) fn import(module: &str) -> Evaluated<()> {
    let is_known = IMPORTS.split(' ').any(|known| known == module);
    if is_known { Ok(()) } else { Err(Unknown(format!("`import {module}`"))) }
}

/// Passes what may go into a container: scalars, and flat tuples. Values then cannot be cyclic
/// or deep.
pub(super) fn storable(value: Value) -> Evaluated<Value> {
    let is_scalar = |value: &Value| {
        matches!(value, Value::None | Value::Bool(_) | Value::Int(_) | Value::Str(_))
    };
    match &value {
        Value::Collection(Shape::Tuple, items) if items.borrow().iter().all(is_scalar) => Ok(value),
        _ if is_scalar(&value) => Ok(value),
        _ => Err("nested containers".into()),
    }
}

fn bounded(value: Value) -> Evaluated<Value> {
    let size = match &value {
        Value::Str(text) => text.len(),
        Value::Collection(_, items) => items.borrow().len(),
        _ => 0,
    };
    if size > SIZE_LIMIT { Err("a value this large".into()) } else { Ok(value) }
}

/// The items of a list or tuple. A set's or a dictionary's order here is not Python's.
pub(super) fn ordered_items(value: &Value) -> Evaluated<Vec<Value>> {
    match value {
        Value::Collection(Shape::List | Shape::Tuple, items) => Ok(items.borrow().clone()),
        _ => Err("going through anything but a list".into()),
    }
}

/// The items of `value`, for a collection of this shape.
fn items_for(shape: Shape, value: &Value) -> Evaluated<Vec<Value>> {
    match value.items() {
        Some(items) if shape == Shape::Set => Ok(items),
        _ => ordered_items(value),
    }
}

pub(super) fn get_item(owner: &Value, key: &Value) -> Evaluated<Value> {
    let item = match (readable(owner), key) {
        (Value::Dict(entries), Value::Str(key)) => entries.borrow().get(&**key).cloned(),
        (_, Value::Int(index)) => ordered_items(owner)?.into_iter().nth(*index as usize),
        _ => None,
    };
    item.ok_or_else(|| "this subscript".into())
}

pub(super) fn set_item(owner: &Value, key: &Value, value: Value) -> Evaluated<()> {
    let (Value::Dict(entries), Value::Str(key)) = (owner, key) else {
        return Err("this subscript".into());
    };
    entries.borrow_mut().insert(key.to_string(), storable(value)?);
    Ok(())
}

fn equals(left: &Value, right: &Value) -> Evaluated<bool> {
    match (left, right) {
        (Value::Bool(flag), Value::Int(number)) | (Value::Int(number), Value::Bool(flag)) => {
            Ok(i64::from(*flag) == *number)
        }
        (Value::Collection(..) | Value::Dict(_) | Value::Object(..), _)
            if *right != Value::None =>
        {
            Err("this comparison".into())
        }
        _ => Ok(left == right),
    }
}

pub(super) fn binary(left: &Value, operator: &str, right: &Value) -> Evaluated<Value> {
    use Value::{Bool, Collection, Int, Str};
    bounded(match (left, operator, &readable(right)) {
        (_, "==", _) => equals(left, right)?.into(),
        (_, "is", Value::None | Bool(_)) => (left == right).into(),
        (Str(part), "in", Str(text)) => text.contains(&**part).into(),
        (Str(key), "in", Value::Dict(entries)) => entries.borrow().contains_key(&**key).into(),
        (Str(_), "in", Collection(_, items)) => items.borrow().contains(left).into(),
        (Str(left), "+", Str(right)) => [&**left, &**right].concat().into(),
        (Int(left), "+", Int(right)) => {
            Int(left.checked_add(*right).ok_or("a number this large")?)
        }
        (Bool(left), "|", Bool(right)) => Bool(left | right),
        (Str(template), "%", Collection(Shape::Tuple, values)) => {
            interpolate(template, "%s", &values.borrow())?
        }
        (Str(template), "%", _) => interpolate(template, "%s", std::slice::from_ref(right))?,
        (Collection(shape, left), _, Collection(other, right))
            if shape == other && operator == joiner(*shape) =>
        {
            Value::collect(*shape, left.borrow().iter().chain(&*right.borrow()).cloned())
        }
        _ => return Err(Unknown(format!("this use of `{operator}`"))),
    })
}

fn joiner(shape: Shape) -> &'static str {
    if shape == Shape::Set { "|" } else { "+" }
}

/// `+=` and `|=`, which change a list or a set in place.
pub(super) fn update(left: Value, operator: &str, right: &Value) -> Evaluated<Value> {
    match (&left, operator, right) {
        (Value::Collection(shape @ Shape::List, _), "+", _)
        | (Value::Collection(shape @ Shape::Set, _), "|", Value::Collection(Shape::Set, _)) => {
            left.extend(items_for(*shape, right)?);
            bounded(left)
        }
        _ => binary(&left, operator, right),
    }
}

/// Fills each `hole` (`%s` or `{}`) with a string.
fn interpolate(template: &str, hole: &str, values: &[Value]) -> Evaluated<Value> {
    let pieces: Vec<_> = template.split(hole).collect();
    let is_special = |c| c != 's' && hole.contains(c);
    let values: Option<Vec<_>> = values.iter().map(Value::as_str).chain([Some("")]).collect();
    let values = values
        .filter(|values| values.len() == pieces.len() && !pieces.concat().contains(is_special));
    let filled =
        pieces.iter().zip(values.ok_or("this format")?).flat_map(|(piece, value)| [piece, value]);
    Ok(filled.collect::<String>().into())
}

pub(super) fn method(receiver: &Value, name: &str, arguments: &Arguments<'_>) -> Evaluated<Value> {
    let result = match receiver {
        _ if !arguments.named.is_empty() => None,
        Value::Str(text) => string_method(text, name, &arguments.positional),
        Value::Dict(_) => dict_method(receiver, name, &arguments.positional),
        Value::Object(..) if name == "get" => {
            dict_method(&readable(receiver), name, &arguments.positional)
        }
        _ => collection_method(receiver, name, &arguments.positional).map(|()| Value::None),
    };
    bounded(receiver.clone())?;
    bounded(result.ok_or_else(|| Unknown(format!("this call of `.{name}`")))?)
}

fn string_method(text: &str, name: &str, arguments: &[Value]) -> Option<Value> {
    Some(match (name, arguments) {
        ("split", []) => Value::collect(Shape::List, text.split_whitespace()),
        ("split", [Value::Str(separator)]) if !separator.is_empty() => {
            Value::collect(Shape::List, text.split(&**separator))
        }
        ("lower", []) => text.to_lowercase().into(),
        ("upper", []) => text.to_uppercase().into(),
        ("strip", []) => text.trim().into(),
        ("format", _) => interpolate(text, "{}", arguments).ok()?,
        ("join", [items]) => {
            let items = ordered_items(items).ok()?;
            let parts: Vec<_> = items.iter().map(Value::as_str).collect::<Option<_>>()?;
            let size: usize = parts.iter().map(|part| part.len() + text.len()).sum();
            (size <= SIZE_LIMIT).then(|| parts.join(text))?.into()
        }
        ("startswith" | "endswith", [choices]) => {
            let choices = match choices {
                Value::Collection(Shape::Tuple, items) => items.borrow().clone(),
                _ => vec![choices.clone()],
            };
            let choices: Vec<_> = choices.iter().map(Value::as_str).collect::<Option<_>>()?;
            let fits = |choice: &&str| {
                if name == "endswith" { text.ends_with(choice) } else { text.starts_with(choice) }
            };
            choices.iter().any(fits).into()
        }
        _ => return None,
    })
}

fn dict_method(dict: &Value, name: &str, arguments: &[Value]) -> Option<Value> {
    let Value::Dict(entries) = dict else { return None };
    match (name, arguments) {
        ("get", [Value::Str(key), default @ ..]) if default.len() <= 1 => {
            Some(entries.borrow().get(&**key).or(default.first()).cloned().unwrap_or(Value::None))
        }
        ("pop", [Value::Str(key), default @ ..]) if default.len() <= 1 => {
            entries.borrow_mut().remove(&**key).or_else(|| default.first().cloned())
        }
        _ => None,
    }
}

fn collection_method(receiver: &Value, name: &str, arguments: &[Value]) -> Option<()> {
    let Value::Collection(shape, items) = receiver else { return None };
    match (*shape, name, arguments) {
        (Shape::List, "append", [item]) | (Shape::Set, "add", [item]) => {
            receiver.extend([storable(item.clone()).ok()?])
        }
        (Shape::List, "extend", [more]) | (Shape::Set, "update", [more]) => {
            receiver.extend(items_for(*shape, more).ok()?)
        }
        (Shape::List, "insert", [Value::Int(index), item]) => {
            let (index, item) =
                (items.borrow().len().min(*index as usize), storable(item.clone()).ok()?);
            items.borrow_mut().insert(index, item);
        }
        (Shape::List | Shape::Set, "remove", [item @ Value::Str(_)]) => {
            let index = items.borrow().iter().position(|known| known == item)?;
            items.borrow_mut().remove(index);
        }
        (Shape::Set, "discard", [item @ Value::Str(_)]) => {
            items.borrow_mut().retain(|known| known != item)
        }
        _ => return None,
    }
    Some(())
}

/// `getattr(config, ...)` and `hasattr(config, ...)`.
pub(super) fn reflect(
    function: &str,
    attributes: &Attributes,
    arguments: &Arguments<'_>,
) -> Evaluated<Value> {
    let result = match (function, arguments.positional.as_slice()) {
        _ if !arguments.named.is_empty() => None,
        // Python's object has these, although our attributes may not.
        (_, [Value::Str(name), ..])
            if ["root", "parent", "recursiveExpansionLimit"].contains(&&**name) =>
        {
            None
        }
        ("hasattr", [Value::Str(name)]) => Some(attributes.contains_key(&**name).into()),
        ("getattr", [Value::Str(name), default]) => {
            Some(attributes.get(&**name).unwrap_or(default).clone())
        }
        _ => None,
    };
    result.ok_or_else(|| Unknown(format!("this call of `{function}`")))
}

pub(super) fn constant(name: &str, options: &Options) -> Option<Value> {
    Some(match name {
        "os.pathsep" | "os.path.pathsep" => system::PATH_SEPARATOR.into(),
        "os.sep" | "os.path.sep" => MAIN_SEPARATOR_STR.into(),
        "sys.platform" => platform()?.0.into(),
        _ => return lookup_table(name, options),
    })
}

/// What `sys.platform` and `platform.system()` call this system.
fn platform() -> Option<(&'static str, &'static str)> {
    match OS {
        "linux" => Some(("linux", "Linux")),
        "macos" => Some(("darwin", "Darwin")),
        "windows" => Some(("win32", "Windows")),
        _ => None,
    }
}

/// A dictionary outside `config`. It is an object here, so that a change to it is refused.
fn lookup_table(name: &str, options: &Options) -> Option<Value> {
    let entries: Vec<(&str, &str)> = match name {
        "lit_config.params" => {
            options.params.iter().map(|(name, value)| (&**name, &**value)).collect()
        }
        // Python ignores the case of names there, and is left to do so.
        "os.environ" if cfg!(unix) => {
            let variables = options.environment.iter();
            variables.filter_map(|(name, value)| name.to_str().zip(value.to_str())).collect()
        }
        _ => return None,
    };
    Some(Value::object(READ_ONLY, entries.into_iter().map(|(name, value)| (name, value.into()))))
}

/// A dictionary with the entries of a read-only one, or else `value` itself.
fn readable(value: &Value) -> Value {
    match value {
        Value::Object(class, entries) if &**class == READ_ONLY => {
            Value::dict(Attributes::clone(entries))
        }
        _ => value.clone(),
    }
}

pub(super) fn function(
    name: &str,
    arguments: &Arguments<'_>,
    options: &Options,
    version: Version,
) -> Evaluated<Value> {
    let shape = if name.ends_with("set") {
        Shape::Set
    } else if name == "list" {
        Shape::List
    } else {
        Shape::Tuple
    };
    let result = match (name, arguments.positional.as_slice(), arguments.named.as_slice()) {
        ("lit.formats.ShTest", [] | [_], _) => return script_format(arguments, version),
        // Until it is resolved, a tool's substitution is only its pattern.
        ("lit.llvm.subst.ToolSubst", [Value::Str(tool)], [] | [("unresolved", _)])
            if tool.chars().all(char::is_alphanumeric) =>
        {
            Some(Value::object("ToolSubst", [("regex", defaults::tool_pattern(tool).into())]))
        }
        (_, _, [_, ..]) => None,
        ("set" | "frozenset" | "list" | "tuple", [], _) => Some(Value::collect::<Value>(shape, [])),
        ("set" | "frozenset" | "list" | "tuple", [items], _) => {
            Some(Value::collect(shape, items_for(shape, items)?))
        }
        ("platform.system", [], _) => platform().map(|names| names.1.into()),
        ("os.getenv", given, _) => lookup_table("os.environ", options)
            .and_then(|table| dict_method(&readable(&table), "get", given)),
        (_, given, _) => {
            let paths: Option<Vec<_>> = given.iter().map(Value::as_str).collect();
            name.strip_prefix("os.path.")
                .zip(paths)
                .and_then(|(name, paths)| path_function(name, &paths, options))
        }
    };
    bounded(result.ok_or_else(|| Unknown(format!("`{name}`")))?)
}

/// `ShTest(...)`. Every version takes `force_execute_external`, so that one file can serve all.
fn script_format(arguments: &Arguments<'_>, version: Version) -> Evaluated<Value> {
    let (mut external, mut forced) = (arguments.positional.first(), None);
    for (name, value) in &arguments.named {
        match *name {
            "execute_external" if external.is_none() => external = Some(value),
            "force_execute_external" => forced = Some(value),
            _ => return Err(Unknown(format!("ShTest's `{name}`"))),
        }
    }
    let [external, forced] = [external, forced].map(|flag| flag.is_some_and(Value::is_true));
    if external && !forced && version.has(BASH_MUST_BE_FORCED) {
        return Err("an external shell without `force_execute_external`".into());
    }
    Ok(defaults::script_format(external))
}

fn path_function(name: &str, paths: &[&str], options: &Options) -> Option<Value> {
    let absolute = |path: &str| options.cwd.join(path);
    Some(match (name, paths) {
        ("join", [first, rest @ ..]) => {
            (*rest.iter().fold(Path::new(first).to_owned(), |path, part| path.join(part))).into()
        }
        ("basename", [path]) => path.rsplit(is_separator).next()?.into(),
        ("dirname", [path]) => {
            let head = &path[..path.rfind(is_separator).map_or(0, |slash| slash + 1)];
            Some(head.trim_end_matches(is_separator))
                .filter(|_| Path::new(head).parent().is_some())
                .unwrap_or(head)
                .into()
        }
        ("abspath", [path]) => (*crate::discover::normalize(&absolute(path))).into(),
        ("realpath", [path]) => (*system::real_path(&absolute(path)).ok()?).into(),
        ("exists" | "isfile" | "isdir", [""]) => false.into(),
        ("exists", [path]) => absolute(path).exists().into(),
        ("isfile", [path]) => absolute(path).is_file().into(),
        ("isdir", [path]) => absolute(path).is_dir().into(),
        _ => return None,
    })
}
