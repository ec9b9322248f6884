//! `wavelit.toml`, which configures a suite or adjusts one of its folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::resolve::{BUNDLED, GROUPS, RELEASE, TIMEOUT};
use super::value::{Attributes, Shape, Value};
use super::{defaults, probe};
use crate::{DiscoveryError, text};

pub(super) const FILE_NAME: &str = "wavelit.toml";

/// The newest version of the format, which is also that of a file that states none.
const VERSION: i64 = 1;

const KEYS: [&str; 17] = [
    "version",
    "name",
    "tools",
    "exec-root",
    "llvm",
    "suffixes",
    "excludes",
    "features",
    "unsupported",
    "shell",
    "pipefail",
    "timeout",
    "retries",
    "jobs",
    "path",
    "environment",
    "substitutions",
];

/// One file's settings.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Settings {
    #[serde(skip)]
    pub(super) file: PathBuf,
    pub(super) name: Option<String>,
    pub(super) tools: Option<PathBuf>,
    exec_root: Option<PathBuf>,
    llvm: Option<u32>,
    suffixes: Option<Vec<String>>,
    excludes: Vec<String>,
    features: Vec<String>,
    unsupported: Option<bool>,
    shell: Option<ShellKind>,
    pipefail: Option<bool>,
    timeout: Option<u32>,
    retries: Option<u32>,
    jobs: Option<std::num::NonZeroU32>,
    pub(super) path: Vec<PathBuf>,
    environment: BTreeMap<String, String>,
    /// The spans keep the order of the file.
    substitutions: BTreeMap<Spanned<String>, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ShellKind {
    Internal,
    Bash,
}

impl Settings {
    pub(super) fn read(file: &Path) -> Result<Self, DiscoveryError> {
        let source = text::read_config(file).map_err(|error| DiscoveryError::new(file, error))?;
        let mut settings =
            Self::parse(&source).map_err(|reason| DiscoveryError::new(file, reason))?;
        let folder = file.parent().unwrap_or(file);
        for path in
            settings.path.iter_mut().chain(&mut settings.tools).chain(&mut settings.exec_root)
        {
            *path = folder.join(&*path);
        }
        settings.file = file.to_owned();
        Ok(settings)
    }

    pub(super) fn parse(source: &str) -> Result<Self, String> {
        let locate = |offset: usize, reason: &str| {
            let line = source.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            format!("line {line}: {reason}")
        };
        let describe = |error: toml::de::Error| {
            locate(error.span().map_or(0, |span| span.start), error.message())
        };
        let table: BTreeMap<Spanned<String>, toml::Value> =
            toml::from_str(source).map_err(describe)?;
        // A newer file may well have new keys, so its version is the thing to report.
        if let Some((key, version)) = table.get_key_value("version") {
            let problem = match version.as_integer() {
                Some(1..=VERSION) => None,
                Some(newer @ 1..) => Some(format!(
                    "version {newer} is newer than this wavelit reads ({VERSION}): upgrade wavelit"
                )),
                _ => Some(format!("the version must be {VERSION}")),
            };
            problem.map_or(Ok(()), |reason| Err(locate(key.span().start, &reason)))?;
        }
        if let Some(key) = table.keys().find(|key| !KEYS.contains(&key.as_ref().as_str())) {
            let advice = match text::closest(key.as_ref(), KEYS) {
                Some(known) => format!("did you mean `{known}`?"),
                None => format!("the keys are {}", KEYS.join(", ")),
            };
            return Err(locate(key.span().start, &format!("unknown key `{key}`; {advice}")));
        }
        toml::from_str(source).map_err(describe)
    }

    /// The key that only a suite's own file may have, if this one has any.
    pub(super) fn suite_key(&self) -> Option<&'static str> {
        self.tools.as_ref().map(|_| "tools").or(self.exec_root.as_ref().map(|_| "exec-root"))
    }

    /// Sets what concerns a suite as a whole.
    pub(super) fn apply_to_suite(&self, attributes: &mut Attributes) {
        attributes.extend(self.name.as_deref().map(|name| ("name".into(), name.into())));
        attributes
            .extend(self.exec_root.as_deref().map(|root| ("test_exec_root".into(), root.into())));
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
                self.suffixes.as_ref().map(|list| Value::collect(Shape::Set, strings(list))),
            ),
            ("unsupported", self.unsupported.map(Value::from)),
            (
                "test_format",
                self.shell.map(|shell| defaults::script_format(shell == ShellKind::Bash)),
            ),
            ("pipefail", self.pipefail.map(Value::from)),
            ("test_retry_attempts", self.retries.map(number)),
            (RELEASE, self.llvm.map(number)),
            (TIMEOUT, self.timeout.map(number)),
        ];
        attributes
            .extend(replaced.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
        if let Some(jobs) = self.jobs {
            let group = self.file.to_string_lossy();
            attributes.insert(GROUPS.into(), Value::dict([(&*group, number(jobs.get()))]));
            attributes.insert("parallelism_group".into(), (*group).into());
        }
        for (name, more) in [("excludes", &self.excludes), ("available_features", &self.features)] {
            attributes.get(name).inspect(|set| set.extend(strings(more)));
        }
        if let Some(Value::Dict(environment)) = attributes.get("environment") {
            let variables =
                self.environment.iter().map(|(name, value)| (name.clone(), (&**value).into()));
            environment.borrow_mut().extend(variables);
        }
        for folder in self.path.iter().rev() {
            defaults::prepend_to_path(attributes, folder);
            if probe::holds_real_tools(folder) {
                attributes.insert(BUNDLED.into(), false.into());
            }
        }
        if let Some(Value::Collection(_, inherited)) = attributes.get("substitutions") {
            let mut own: Vec<_> = self.substitutions.iter().collect();
            own.sort_by_key(|(pattern, _)| pattern.span().start);
            let own = own
                .iter()
                .map(|(pattern, text)| Value::pair(pattern.as_ref().as_str(), text.as_str()));
            inherited.borrow_mut().splice(..0, own);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mutation;

    const EVERY_KEY: &str = r#"version = 1
name = "n"
tools = "bin"
exec-root = "out"
llvm = 22
suffixes = [".ll"]
excludes = ["x"]
features = ["f"]
unsupported = false
shell = "bash"
pipefail = true
timeout = 3
retries = 1
jobs = 2
path = ["p"]
environment = { A = "b" }
substitutions = { "%z" = "1", "%a" = "2" }
"#;

    #[test]
    fn every_known_key_is_read() {
        let written: Vec<_> = EVERY_KEY.lines().filter_map(|line| line.split(' ').next()).collect();
        assert_eq!(written, KEYS);
        // A key that the structure lacked would leave its field empty.
        let settings = format!("{:?}", Settings::parse(EVERY_KEY).unwrap());
        assert!(!["None", "[]", "{}"].iter().any(|empty| settings.contains(empty)), "{settings}");
    }

    #[test]
    fn damaged_files_are_refused_with_a_line() {
        for damaged in mutation::damage(EVERY_KEY.as_bytes(), 1000) {
            if let Err(reason) = Settings::parse(&String::from_utf8_lossy(&damaged)) {
                assert!(reason.starts_with("line "), "{reason}");
            }
        }
    }
}
