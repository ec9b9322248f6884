//! `wavelit.toml`, which configures a suite or adjusts one of its folders.

#[cfg(test)]
mod tests;
mod v1;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml::Spanned;
use wavelit_base::text::closest;

use super::resolve::{self, BUNDLED, GROUPS, RELEASE, RESIDENT, TIMEOUT};
use super::value::{Attributes, Shape, Value};
use super::{DiscoveryError, defaults, probe, read};

pub(super) const FILE_NAME: &str = "wavelit.toml";

/// What is wrong with a line of a `wavelit.toml`.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {mistake}")]
pub(crate) struct Error {
    line: usize,
    mistake: Mistake,
}

#[derive(Debug, thiserror::Error)]
enum Mistake {
    #[error("{}", .0.message())]
    Syntax(Box<toml::de::Error>),
    #[error("version {0} is newer than this wavelit reads ({max}): upgrade wavelit", max = v1::VERSION)]
    Newer(i64),
    #[error("the version must be {}", v1::VERSION)]
    NoVersion,
    #[error("unknown key `{0}`; did you mean `{1}`?")]
    Misspelt(String, &'static str),
    #[error("unknown key `{0}`; the keys are {keys}", keys = v1::KEYS.join(", "))]
    Unknown(String),
}

fn parse(source: &str) -> Result<v1::File, Error> {
    let at = |offset: usize, mistake| {
        let line = source.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        Error { line, mistake }
    };
    let syntax = |error: toml::de::Error| {
        at(error.span().map_or(0, |span| span.start), Mistake::Syntax(error.into()))
    };
    let table: BTreeMap<Spanned<String>, toml::Value> = toml::from_str(source).map_err(syntax)?;
    // A newer file may well have new keys, so its version is the thing to report.
    if let Some((key, version)) = table.get_key_value("version") {
        match version.as_integer() {
            Some(v1::VERSION) => {}
            Some(newer @ 1..) => return Err(at(key.span().start, Mistake::Newer(newer))),
            _ => return Err(at(key.span().start, Mistake::NoVersion)),
        }
    }
    if let Some(key) = table.keys().find(|key| !v1::KEYS.contains(&key.as_ref().as_str())) {
        let mistake = match closest(key.as_ref(), v1::KEYS) {
            Some(known) => Mistake::Misspelt(key.to_string(), known),
            None => Mistake::Unknown(key.to_string()),
        };
        return Err(at(key.span().start, mistake));
    }
    toml::from_str(source).map_err(syntax)
}

/// One file's settings, with its paths made absolute.
#[derive(Debug)]
pub(super) struct Settings {
    pub(super) file: PathBuf,
    keys: v1::File,
}

impl Settings {
    pub(super) fn read(file: &Path) -> Result<Self, DiscoveryError> {
        let source = read(file).map_err(|error| DiscoveryError::new(file, error))?;
        let mut keys = parse(&source).map_err(|error| DiscoveryError::new(file, error))?;
        let folder = file.parent().unwrap_or(file);
        for path in keys.path.iter_mut().chain(&mut keys.tools).chain(&mut keys.exec_root) {
            *path = folder.join(&*path);
        }
        Ok(Self { file: file.to_owned(), keys })
    }

    pub(super) fn names_suite(&self) -> bool {
        self.keys.name.is_some()
    }

    pub(super) fn tools(&self) -> Option<&PathBuf> {
        self.keys.tools.as_ref()
    }

    pub(super) fn path(&self) -> &[PathBuf] {
        &self.keys.path
    }

    /// The key that only a suite's own file may have, if this one has any.
    pub(super) fn suite_key(&self) -> Option<&'static str> {
        self.keys.tools.as_ref().map(|_| "tools").or(self
            .keys
            .exec_root
            .as_ref()
            .map(|_| "exec-root"))
    }

    /// Sets what concerns a suite as a whole.
    pub(super) fn apply_to_suite(&self, attributes: &mut Attributes) {
        attributes.extend(self.keys.name.as_deref().map(|name| ("name".into(), name.into())));
        attributes.extend(
            self.keys.exec_root.as_deref().map(|root| ("test_exec_root".into(), root.into())),
        );
    }

    /// Sets what concerns the file's folder and those below it.
    pub(super) fn apply(&self, attributes: &mut Attributes) {
        fn strings(list: &[String]) -> impl Iterator<Item = &str> {
            list.iter().map(String::as_str)
        }
        let number = |value: u32| Value::Int(value.into());
        let replaced = [
            (
                "suffixes",
                self.keys.suffixes.as_ref().map(|list| Value::collect(Shape::Set, strings(list))),
            ),
            ("unsupported", self.keys.unsupported.map(Value::from)),
            (
                "test_format",
                self.keys.shell.map(|shell| defaults::script_format(shell == v1::Shell::Bash)),
            ),
            ("pipefail", self.keys.pipefail.map(Value::from)),
            (RESIDENT, self.keys.resident.map(Value::from)),
            ("test_retry_attempts", self.keys.retries.map(number)),
            (RELEASE, self.keys.llvm.map(number)),
            (TIMEOUT, self.keys.timeout.map(number)),
        ];
        attributes
            .extend(replaced.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
        if let Some(jobs) = self.keys.jobs {
            let group = self.file.to_string_lossy();
            attributes.insert(GROUPS.into(), Value::dict([(&*group, number(jobs.get()))]));
            attributes.insert("parallelism_group".into(), (*group).into());
        }
        for (name, more) in
            [("excludes", &self.keys.excludes), ("available_features", &self.keys.features)]
        {
            attributes.get(name).inspect(|set| set.extend(strings(more)));
        }
        if let Some(Value::Dict(environment)) = attributes.get("environment") {
            let variables =
                self.keys.environment.iter().map(|(name, value)| (name.clone(), (&**value).into()));
            environment.borrow_mut().extend(variables);
        }
        for folder in self.keys.path.iter().rev() {
            defaults::prepend_to_path(attributes, folder);
            if probe::holds_real_tools(folder) {
                attributes.insert(BUNDLED.into(), false.into());
            }
        }
        if let Some(Value::Collection(_, inherited)) = attributes.get("substitutions") {
            let mut own: Vec<_> = self.keys.substitutions.iter().collect();
            own.sort_by_key(|(pattern, _)| pattern.span().start);
            let own = own.iter().map(|(pattern, text)| {
                Value::pair(pattern.as_ref().as_str(), resolve::verbatim(text))
            });
            inherited.borrow_mut().splice(..0, own);
        }
    }
}
