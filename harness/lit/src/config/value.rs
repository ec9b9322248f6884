//! The Python values that a configuration's attributes hold.
//!
//! Every source of settings (LLVM's defaults, `wavelit.toml`, the native evaluator and real
//! Python) edits the same attributes, so any of them can build on any other.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use serde_json::{Value as Json, json};

/// The attributes of lit's `config` object.
pub(super) type Attributes = BTreeMap<String, Value>;

/// As in Python, a clone of a container is another name for it.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    None,
    Bool(bool),
    Int(i64),
    Str(Rc<str>),
    Collection(Shape, Rc<RefCell<Vec<Value>>>),
    Dict(Rc<RefCell<Attributes>>),
    /// An instance of one of lit's classes, by name, with its fields.
    Object(Rc<str>, Rc<Attributes>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    List,
    Tuple,
    Set,
}

impl Shape {
    fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Tuple => "tuple",
            Self::Set => "set",
        }
    }
}

impl Value {
    pub(super) fn collect<T: Into<Self>>(shape: Shape, items: impl IntoIterator<Item = T>) -> Self {
        let collection = Self::Collection(shape, Rc::default());
        collection.extend(items);
        collection
    }

    pub(super) fn dict<K: Into<String>, V: Into<Self>>(
        entries: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        Self::Dict(Rc::new(RefCell::new(attributes(entries))))
    }

    pub(super) fn object<'a>(
        class: &str,
        fields: impl IntoIterator<Item = (&'a str, Self)>,
    ) -> Self {
        Self::Object(class.into(), Rc::new(attributes(fields)))
    }

    pub(super) fn pair(first: impl Into<Self>, second: impl Into<Self>) -> Self {
        Self::collect(Shape::Tuple, [first.into(), second.into()])
    }

    /// Adds to a collection. A set takes each value once.
    pub(super) fn extend<T: Into<Self>>(&self, more: impl IntoIterator<Item = T>) {
        let Self::Collection(shape, items) = self else { return };
        for item in more.into_iter().map(Into::into) {
            if *shape != Shape::Set || !items.borrow().contains(&item) {
                items.borrow_mut().push(item);
            }
        }
    }

    /// What a `for` loop would go through.
    pub(super) fn items(&self) -> Option<Vec<Self>> {
        match self {
            Self::Collection(_, items) => Some(items.borrow().clone()),
            Self::Dict(entries) => {
                Some(entries.borrow().keys().map(|key| (&**key).into()).collect())
            }
            Self::Str(text) => Some(text.chars().map(|c| c.to_string().into()).collect()),
            _ => None,
        }
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        match self {
            Self::Str(text) => Some(text),
            _ => None,
        }
    }

    /// What Python's `str` makes of a number, a truth value or `None`.
    pub(super) fn printed(&self) -> Option<String> {
        match self {
            Self::None => Some("None".to_owned()),
            Self::Bool(value) => Some(if *value { "True" } else { "False" }.to_owned()),
            Self::Int(value) => Some(value.to_string()),
            _ => None,
        }
    }

    pub(super) fn is_true(&self) -> bool {
        match self {
            Self::None => false,
            Self::Bool(value) => *value,
            Self::Int(value) => *value != 0,
            Self::Str(text) => !text.is_empty(),
            Self::Collection(_, items) => !items.borrow().is_empty(),
            Self::Dict(entries) => !entries.borrow().is_empty(),
            Self::Object(..) => true,
        }
    }

    /// Whether it is, or holds, something that can be changed in place.
    pub(super) fn is_mutable(&self) -> bool {
        match self {
            Self::Collection(Shape::Tuple, items) => items.borrow().iter().any(Self::is_mutable),
            Self::Collection(..) | Self::Dict(_) => true,
            _ => false,
        }
    }

    pub(super) fn deep_copy(&self) -> Self {
        match self {
            Self::Collection(shape, items) if self.is_mutable() => {
                let copies = items.borrow().iter().map(Self::deep_copy).collect();
                Self::Collection(*shape, Rc::new(RefCell::new(copies)))
            }
            Self::Dict(entries) => Self::Dict(Rc::new(RefCell::new(deep_copy(&entries.borrow())))),
            _ => self.clone(),
        }
    }

    /// The form that the Python shim reads: containers are tagged with their type.
    pub(super) fn to_json(&self) -> Json {
        match self {
            Self::None => Json::Null,
            Self::Bool(value) => json!(value),
            Self::Int(value) => json!(value),
            Self::Str(text) => json!(**text),
            Self::Collection(shape, items) => {
                json!([shape.name(), items.borrow().iter().map(Self::to_json).collect::<Json>()])
            }
            Self::Dict(entries) => json!(["dict", to_json(&entries.borrow())]),
            Self::Object(class, fields) => json!([**class, to_json(fields)]),
        }
    }

    fn from_json(json: &Json) -> Option<Self> {
        Some(match json {
            Json::Null => Self::None,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(number) => Self::Int(number.as_i64()?),
            Json::String(text) => text.as_str().into(),
            _ => match (json.get(0)?.as_str()?, json.get(1)?) {
                (tag, Json::Array(items)) => {
                    let shapes = [Shape::List, Shape::Tuple, Shape::Set];
                    let shape = shapes.into_iter().find(|shape| shape.name() == tag)?;
                    let items = items.iter().map(Self::from_json).collect::<Option<_>>()?;
                    Self::Collection(shape, Rc::new(RefCell::new(items)))
                }
                ("dict", entries) => Self::dict(from_json(entries)),
                (class, fields) => Self::Object(class.into(), Rc::new(from_json(fields))),
            },
        })
    }
}

pub(super) fn attributes<K: Into<String>, V: Into<Value>>(
    entries: impl IntoIterator<Item = (K, V)>,
) -> Attributes {
    entries.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}

pub(super) fn deep_copy(attributes: &Attributes) -> Attributes {
    attributes.iter().map(|(name, value)| (name.clone(), value.deep_copy())).collect()
}

pub(super) fn to_json(attributes: &Attributes) -> Json {
    attributes.iter().map(|(name, value)| (name.as_str(), value.to_json())).collect()
}

pub(super) fn from_json(json: &Json) -> Attributes {
    let entries = json.as_object().into_iter().flatten();
    entries.filter_map(|(name, value)| Some((name.clone(), Value::from_json(value)?))).collect()
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Str(text.into())
    }
}

impl From<&Path> for Value {
    fn from(path: &Path) -> Self {
        Self::Str(path.to_string_lossy().into())
    }
}
