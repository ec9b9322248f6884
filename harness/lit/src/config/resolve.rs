//! Checks a folder's attributes and turns them into a [`Config`].

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use wavelit_process::system::PYTHON;
use wavelit_shell::Dialect;

use super::value::{Attributes, Value};
use super::{Config, Format, GoogleTestFormat, Tools};
use crate::script::Substitution;
use crate::version::{LITERAL_REPLACEMENTS, Version};

pub(super) const TIMEOUT: &str = "maxIndividualTestTime";

/// Attributes of our own, for what lit keeps outside `config` or does not have.
pub(super) const GROUPS: &str = "wavelit_parallelism_groups";
pub(super) const COVERAGE: &str = "wavelit_per_test_coverage";
pub(super) const BUNDLED: &str = "wavelit_bundled_tools";
pub(super) const RESIDENT: &str = "wavelit_resident";
/// The release that the user has chosen.
pub(super) const RELEASE: &str = "wavelit_release";

/// An attribute whose value lit could not work with either.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadAttribute {
    #[error("config.{0} must be {1}")]
    Type(String, &'static str),
    #[error("config.{0} must hold only strings")]
    Items(String),
    #[error("each of config.substitutions must be a pair of strings")]
    Substitution,
}

/// What the root of a suite fixes for all its folders.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    /// Whether it builds on LLVM's defaults instead of on a lit configuration.
    pub(super) is_preset: bool,
    /// The major version of its own lit package.
    pub(super) lit: Option<u32>,
    /// The release that its checkout, its tools or its build tree names.
    pub(super) release: Option<u32>,
}

impl Origin {
    /// The lit that its configuration files were written for.
    pub(super) fn version(self) -> Version {
        Version::or_reference(self.lit)
    }
}

/// A replacement of our own, in which a backslash is no escape under any lit.
pub(super) fn verbatim(text: &str) -> Value {
    if text.contains('\\') {
        Value::object("Verbatim", [("text", text.into())])
    } else {
        text.into()
    }
}

/// Shares substitutions between folders, so that each pattern is compiled at most once.
#[derive(Default)]
pub(super) struct Resolver {
    substitutions: FxHashMap<(String, String, bool), Arc<Substitution>>,
}

impl Resolver {
    pub(super) fn resolve(
        &mut self,
        attributes: &Attributes,
        origin: Origin,
        file: &Path,
    ) -> Result<Config, BadAttribute> {
        let config = Fields(attributes);
        let no_fields = Attributes::new();
        let (class, format) = match config.get("test_format") {
            Value::None => (None, Fields(&no_fields)),
            Value::Object(class, fields) => (Some(&**class), Fields(fields)),
            _ => return Err(BadAttribute::Type("test_format".into(), "a format from lit.formats")),
        };
        let chosen = config.count(RELEASE)?;
        let release = chosen.or(origin.release);
        let mut substitutions = Vec::new();
        for list in [format.items("extra_substitutions")?, config.items("substitutions")?] {
            for pair in list {
                substitutions.push(self.substitution(&pair, origin.version(), file)?);
            }
        }
        // A probe that found nothing may have added None, which no test can ask for.
        let features = config.items("available_features")?;
        let timeout = config.count(TIMEOUT)?.filter(|&seconds| seconds > 0);
        Ok(Config {
            format: format.as_format(class)?,
            suffixes: config.strings("suffixes")?,
            excludes: config.strings("excludes")?,
            standalone_tests: config.flag("standalone_tests"),
            unsupported: config.flag("unsupported"),
            features: features.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            limit_to_features: config.strings("limit_to_features")?,
            environment: config.environment()?.into_iter().collect(),
            substitutions,
            recursion_limit: config.count("recursiveExpansionLimit")?,
            preamble: format.strings("preamble_commands")?,
            pipefail: config.flag("pipefail"),
            resident: config.flag(RESIDENT),
            retries: config.count("test_retry_attempts")?,
            timeout: timeout.map(|seconds| Duration::from_secs(seconds.into())),
            per_test_coverage: config.flag(COVERAGE),
            parallelism_group: group(attributes, config.get("parallelism_group").as_str()),
            version: Version::or_reference(chosen.or(origin.lit).or(release)),
            release,
            tools: if config.flag(BUNDLED) { Tools::Bundled(release) } else { Tools::Real },
        })
    }

    fn substitution(
        &mut self,
        pair: &Value,
        version: Version,
        file: &Path,
    ) -> Result<Arc<Substitution>, BadAttribute> {
        let items = pair.items().filter(|_| pair.as_str().is_none());
        let Some([Value::Str(pattern), replacement]) = items.as_deref() else {
            return Err(BadAttribute::Substitution);
        };
        let is_old = !version.has(LITERAL_REPLACEMENTS);
        let field = |fields, name| Fields(fields).get(name).as_str().map(str::to_owned);
        let (text, captures) = match replacement {
            Value::Str(text) => (Some(text.to_string()), is_old),
            Value::Object(class, fields) => match &**class {
                "SubstituteCaptures" => (field(fields, "substitution"), true),
                "Verbatim" => (field(fields, "text"), false),
                "Printed" if is_old => (field(fields, "text"), true),
                _ => (None, false),
            },
            other => (other.printed().filter(|_| is_old), false),
        };
        let key = (pattern.to_string(), text.ok_or(BadAttribute::Substitution)?, captures);
        let entry =
            self.substitutions.entry(key).or_insert_with_key(|(pattern, text, captures)| {
                Substitution::configured(pattern.clone(), text, *captures, file)
            });
        Ok(entry.clone())
    }
}

/// The parallelism group called `name` with its limit, if it has one.
pub(super) fn group(attributes: &Attributes, name: Option<&str>) -> Option<(String, usize)> {
    let Value::Dict(limits) = attributes.get(GROUPS)? else { return None };
    let limit = Fields(&limits.borrow()).count(name?).ok()??;
    Some((name?.to_owned(), limit.max(1) as usize))
}

#[derive(Clone, Copy)]
struct Fields<'a>(&'a Attributes);

impl<'a> Fields<'a> {
    fn get(self, name: &str) -> &'a Value {
        self.0.get(name).unwrap_or(const { &Value::None })
    }

    fn flag(self, name: &str) -> bool {
        self.get(name).is_true()
    }

    fn count(self, name: &str) -> Result<Option<u32>, BadAttribute> {
        match self.get(name) {
            Value::None => Ok(None),
            Value::Int(value) if *value >= 0 => Ok(Some(u32::try_from(*value).unwrap_or(u32::MAX))),
            _ => Err(BadAttribute::Type(name.into(), "a non-negative integer")),
        }
    }

    fn items(self, name: &str) -> Result<Vec<Value>, BadAttribute> {
        match self.get(name) {
            Value::None => Ok(Vec::new()),
            value => {
                value.items().ok_or_else(|| BadAttribute::Type(name.into(), "a list or a set"))
            }
        }
    }

    fn strings<C: FromIterator<String>>(self, name: &str) -> Result<C, BadAttribute> {
        let strings = self.items(name)?.into_iter().map(|item| item.as_str().map(str::to_owned));
        strings.collect::<Option<C>>().ok_or_else(|| BadAttribute::Items(name.into()))
    }

    fn environment(self) -> Result<Vec<(String, String)>, BadAttribute> {
        let Value::Dict(variables) = self.get("environment") else {
            return Err(BadAttribute::Type("environment".into(), "a dictionary"));
        };
        let variable = |(name, value): (&String, &Value)| match value.as_str() {
            Some(value) => Ok((name.clone(), value.to_owned())),
            None => Err(BadAttribute::Type(format!("environment['{name}']"), "a string")),
        };
        variables.borrow().iter().map(variable).collect()
    }

    fn as_format(self, class: Option<&str>) -> Result<Format, BadAttribute> {
        Ok(match class {
            None => Format::Missing,
            Some("ShTest") if self.flag("execute_external") => Format::Script(Dialect::Bash),
            Some("ShTest") => Format::Script(Dialect::Lit),
            Some("ExecutableTest") => Format::Executable,
            Some("GoogleTest") => Format::GoogleTest(GoogleTestFormat {
                folders: self.strings("test_sub_dirs")?,
                suffixes: self.strings("test_suffixes")?,
                prefixes: self.strings("test_prefixes")?,
                run_under: self.strings("run_under")?,
                python: self.get("python").as_str().unwrap_or(PYTHON).to_owned(),
            }),
            Some(_) => Format::Python,
        })
    }
}
