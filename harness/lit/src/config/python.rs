//! The Python process that loads the configurations which the native evaluator refuses.
//!
//! It is started at the first need, and then answers one line of JSON with another. `shim.py` is
//! its side of the exchange.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Severity;
use super::subset::Refusal;
use super::value::{self, Attributes};
use crate::Options;

const SHIM: &str = include_str!("shim.py");

/// Names the interpreter, in place of `python3` on `PATH`.
const INTERPRETER_VARIABLE: &str = "WAVELIT_PYTHON";

pub(super) struct Python<'a> {
    options: &'a Options,
    process: Option<Result<Process, Failure>>,
}

/// What a configuration file starts from.
pub(super) enum Base<'a> {
    /// lit's defaults, as for the root of a suite.
    Defaults,
    /// A copy of a configuration that Python has loaded.
    Loaded(usize),
    /// A configuration that was made natively.
    Attributes(&'a Attributes),
}

/// Why Python gave no answer.
#[derive(Clone, Debug, Deserialize, thiserror::Error)]
#[serde(rename_all = "lowercase")]
pub(super) enum Failure {
    /// Python or the lit package is missing.
    #[error("{0}")]
    Unavailable(String),
    /// The configuration itself failed.
    #[error("{0}")]
    Failed(String),
}

impl Failure {
    /// The whole story, given why the native evaluator did not do the job.
    pub(super) fn explain(self, refusal: Option<Refusal>) -> String {
        match (self, refusal) {
            (Self::Unavailable(cause), Some(Refusal { line, what })) => {
                format!("line {line} needs Python for {what}, but {cause}")
            }
            (failure, _) => failure.to_string(),
        }
    }
}

#[derive(Deserialize)]
struct Reply {
    messages: Vec<(Severity, String)>,
    failure: Option<Failure>,
    #[serde(default)]
    value: Json,
}

struct Process {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl<'a> Python<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        Self { options, process: None }
    }

    /// Loads `file`. Returns a number for the result, and its attributes.
    pub(super) fn load(
        &mut self,
        base: Base<'_>,
        file: &Path,
        report: &mut dyn FnMut(Severity, &str),
    ) -> Result<(usize, Attributes), Failure> {
        let base = match base {
            Base::Defaults => Json::Null,
            Base::Loaded(config) => json!(config),
            Base::Attributes(attributes) => value::to_json(attributes),
        };
        let loaded =
            self.ask(file, &json!({ "load": file.to_string_lossy(), "base": base }), report)?;
        let config = loaded["config"].as_u64().unwrap_or_default() as usize;
        Ok((config, value::from_json(&loaded["attributes"])))
    }

    /// Calls the function that a configuration has as its `parallelism_group`.
    pub(super) fn parallelism_group(
        &mut self,
        config: usize,
        source: &Path,
        path_in_suite: &str,
        report: &mut dyn FnMut(Severity, &str),
    ) -> Result<Option<String>, Failure> {
        let request =
            json!({ "group": config, "source": source.to_string_lossy(), "path": path_in_suite });
        Ok(self.ask(source, &request, report)?.as_str().map(str::to_owned))
    }

    fn ask(
        &mut self,
        near: &Path,
        request: &Json,
        report: &mut dyn FnMut(Severity, &str),
    ) -> Result<Json, Failure> {
        let process = self.process.get_or_insert_with(|| Process::start(self.options, near));
        let reply = process.as_mut().map_err(|failure| failure.clone())?.exchange(request)?;
        for (severity, message) in reply.messages {
            report(severity, &message);
        }
        reply.failure.map_or(Ok(reply.value), Err)
    }
}

impl Process {
    /// `near` is a file of the tree whose own lit package is preferred.
    fn start(options: &Options, near: &Path) -> Result<Self, Failure> {
        let interpreter = options.variable(INTERPRETER_VARIABLE).unwrap_or("python3");
        let mut command = Command::new(interpreter);
        command.args(["-c", SHIM]).current_dir(&options.cwd);
        command.env_clear().envs(options.environment.iter());
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = spawned.map_err(|error| {
            Failure::Unavailable(format!(
                "{interpreter} cannot be started ({error}): install Python 3, or name an \
                 interpreter in {INTERPRETER_VARIABLE}"
            ))
        })?;
        let replies = BufReader::new(child.stdout.take().expect("standard output is piped"));
        let mut process = Self { child, replies };
        let path = options.path.iter().chain(&options.tools).map(|folder| folder.to_string_lossy());
        let settings = json!({
            "near": near.to_string_lossy(),
            "path": path.collect::<Vec<_>>(),
            "params": options.params,
            "config_prefix": options.config_prefix,
            "noExecute": options.no_execute,
            "gtest_sharding": options.gtest_shards.is_some(),
        });
        process.exchange(&settings)?.failure.map_or(Ok(process), Err)
    }

    fn exchange(&mut self, request: &Json) -> Result<Reply, Failure> {
        let mut line = String::new();
        let requests = self.child.stdin.as_mut().expect("standard input is piped");
        let sent = requests.write_all(format!("{request}\n").as_bytes());
        let problem = match sent.and_then(|()| self.replies.read_line(&mut line)) {
            Ok(0) | Err(_) => "Python ended without an answer".to_owned(),
            Ok(_) => match serde_json::from_str(&line) {
                Ok(reply) => return Ok(reply),
                Err(error) => format!("Python's answer cannot be read: {error}"),
            },
        };
        Err(Failure::Failed(problem))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The shim has nothing left to do, and a configuration's threads must not hold us up.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
