//! Checks a folder's attributes and turns them into a [`Config`].

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use wavelit_shell::Dialect;

use super::value::{Attributes, Value};
use super::{Config, Format, GoogleTestFormat, Tools};
use crate::script::Substitution;

/// Attributes of our own, for what lit keeps outside `config` or does not have.
pub(super) const TIMEOUT: &str = "wavelit_timeout";
pub(super) const GROUPS: &str = "wavelit_parallelism_groups";
pub(super) const COVERAGE: &str = "wavelit_per_test_coverage";
pub(super) const BUNDLED: &str = "wavelit_bundled_tools";
pub(super) const RELEASE: &str = "wavelit_release";
/// The major version of the lit package that evaluated a configuration.
pub(super) const LIT_VERSION: &str = "wavelit_lit_version";

/// The release that removed `%T` and stopped reading escapes in replacements.
const LITERAL_REPLACEMENTS_SINCE: u32 = 22;

/// Shares substitutions between folders, so that each pattern is compiled at most once.
#[derive(Default)]
pub(super) struct Resolver {
    substitutions: FxHashMap<(String, String, bool), Arc<Substitution>>,
}

impl Resolver {
    pub(super) fn resolve(
        &mut self,
        attributes: &Attributes,
        file: &Path,
    ) -> Result<Config, String> {
        let config = Fields(attributes);
        let no_fields = Attributes::new();
        let (class, format) = match config.get("test_format") {
            Value::None => (None, Fields(&no_fields)),
            Value::Object(class, fields) => (Some(&**class), Fields(fields)),
            _ => return Err("config.test_format must be a format from lit.formats".to_owned()),
        };
        let is_old = |version: Option<u32>| version.is_some_and(|v| v < LITERAL_REPLACEMENTS_SINCE);
        let (release, lit_version) = (config.count(RELEASE)?, config.count(LIT_VERSION)?);
        let mut substitutions = Vec::new();
        for list in [format.items("extra_substitutions")?, config.items("substitutions")?] {
            for pair in list {
                substitutions.push(self.substitution(&pair, is_old(lit_version), file)?);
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
            retries: config.count("test_retry_attempts")?,
            timeout: timeout.map(|seconds| Duration::from_secs(seconds.into())),
            per_test_coverage: config.flag(COVERAGE),
            parallelism_group: group(attributes, config.get("parallelism_group").as_str()),
            has_temporary_folder: is_old(release.or(lit_version)),
            tools: if config.flag(BUNDLED) { Tools::Bundled(release) } else { Tools::Real },
        })
    }

    fn substitution(
        &mut self,
        pair: &Value,
        captures: bool,
        file: &Path,
    ) -> Result<Arc<Substitution>, String> {
        let malformed = || "each of config.substitutions must be a pair of strings".to_owned();
        let key = match pair.items().as_deref() {
            Some([Value::Str(pattern), Value::Str(text)]) if pair.as_str().is_none() => {
                (pattern.to_string(), text.to_string(), captures)
            }
            Some([Value::Str(pattern), Value::Object(class, fields)])
                if &**class == "SubstituteCaptures" =>
            {
                let template = Fields(fields).get("substitution").as_str().ok_or_else(malformed)?;
                (pattern.to_string(), template.to_owned(), true)
            }
            _ => return Err(malformed()),
        };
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

    fn count(self, name: &str) -> Result<Option<u32>, String> {
        match self.get(name) {
            Value::None => Ok(None),
            Value::Int(value) if *value >= 0 => Ok(Some(u32::try_from(*value).unwrap_or(u32::MAX))),
            _ => Err(format!("config.{name} must be a non-negative integer")),
        }
    }

    fn items(self, name: &str) -> Result<Vec<Value>, String> {
        match self.get(name) {
            Value::None => Ok(Vec::new()),
            value => value.items().ok_or_else(|| format!("config.{name} must be a list or a set")),
        }
    }

    fn strings<C: FromIterator<String>>(self, name: &str) -> Result<C, String> {
        let strings = self.items(name)?.into_iter().map(|item| item.as_str().map(str::to_owned));
        strings
            .collect::<Option<C>>()
            .ok_or_else(|| format!("config.{name} must hold only strings"))
    }

    fn environment(self) -> Result<Vec<(String, String)>, String> {
        let Value::Dict(variables) = self.get("environment") else {
            return Err("config.environment must be a dictionary".to_owned());
        };
        let variable = |(name, value): (&String, &Value)| match value.as_str() {
            Some(value) => Ok((name.clone(), value.to_owned())),
            None => Err(format!("config.environment['{name}'] must be a string")),
        };
        variables.borrow().iter().map(variable).collect()
    }

    fn as_format(self, class: Option<&str>) -> Result<Format, String> {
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
                python: self.get("python").as_str().unwrap_or("python3").to_owned(),
            }),
            Some(class) => Format::Unusable(
                format!(
                    "the test format {class} is written in Python, and wavelit runs only ShTest, \
                     GoogleTest and ExecutableTest: run these tests with lit itself"
                )
                .into(),
            ),
        })
    }
}
