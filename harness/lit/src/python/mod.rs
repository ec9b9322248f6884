//! Real Python, for the configurations that the native evaluator refuses and for test formats
//! that are written in it.
//!
//! One [`Host`] serves a whole discovery, and is started at the first need. A [`Pool`] of workers
//! executes the tests that the host has found. The `.py` files here are their side of the exchange.

mod host;
mod pool;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use wavelit_process::{Conversation, Program};

pub(crate) use self::host::{Host, Inherited, Place};
pub(crate) use self::pool::Pool;
use crate::Options;
use crate::Severity;
use crate::config::package::{self, INTERPRETER_VARIABLE};

const BOOT: &str = include_str!("boot.py");

/// Each imports only from those before it. The last that is sent is the one that runs.
const MODULES: [(&str, &str); 4] = [
    ("wavelit_channel", include_str!("wavelit_channel.py")),
    ("wavelit_worker", include_str!("wavelit_worker.py")),
    ("wavelit_values", include_str!("wavelit_values.py")),
    ("wavelit_host", include_str!("wavelit_host.py")),
];

/// Why Python gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{0}: install Python 3, or name an interpreter in {INTERPRETER_VARIABLE}")]
    NoInterpreter(Arc<wavelit_process::Error>),
    #[error(
        "Python cannot find the lit package: install it (pip install lit), or name the folder \
         that holds it, such as llvm/utils/lit, in PYTHONPATH"
    )]
    NoPackage,
    /// The suite's own code failed, in these words.
    #[error("{0}")]
    Raised(String),
    #[error("Python ended without an answer")]
    Ended,
    #[error("Python was stopped")]
    Stopped,
    #[error("Python's answer cannot be read: {0}")]
    Garbled(Arc<serde_json::Error>),
}

impl Error {
    /// Whether installing something would help.
    pub(crate) fn is_absence(&self) -> bool {
        matches!(self, Self::NoInterpreter(_) | Self::NoPackage)
    }
}

/// Where lit's notes and warnings go.
pub(crate) type Report<'a> = dyn FnMut(Severity, &str) + 'a;

/// What a Python process is started as.
#[derive(Clone, Copy)]
enum Role {
    Host,
    Worker,
}

/// A Python process that answers one line of JSON with another.
struct Process(Conversation);

#[derive(Deserialize)]
struct Reply {
    remarks: Vec<(String, String)>,
    failure: Option<String>,
    #[serde(default)]
    value: Json,
}

impl Process {
    fn start(role: Role, options: &Options) -> Result<Self, Error> {
        let argv = [package::interpreter(options), "-c", BOOT];
        let program = Program::find(&argv, &options.cwd, &options.environment);
        let (program, modules) = match role {
            // As under lit, Ctrl-C reaches it, and what a configuration starts may outlive the run.
            Role::Host => (program.map(Program::in_our_group), &MODULES[..]),
            Role::Worker => (program, &MODULES[..2]),
        };
        let conversation = program.and_then(|program| program.converse());
        let mut process = Self(conversation.map_err(|error| Error::NoInterpreter(error.into()))?);
        process.send(&json!(modules));
        Ok(process)
    }

    fn send(&mut self, message: &Json) {
        self.0.send(format!("{message}\n").as_bytes());
    }

    fn call<T: DeserializeOwned>(
        &mut self,
        method: &str,
        arguments: Json,
        cancel: &AtomicBool,
        report: &mut Report<'_>,
    ) -> Result<T, Error> {
        self.send(&json!([method, arguments]));
        self.receive(cancel, None, report)
    }

    fn receive<T: DeserializeOwned>(
        &mut self,
        cancel: &AtomicBool,
        limit: Option<Duration>,
        report: &mut Report<'_>,
    ) -> Result<T, Error> {
        let line = self.0.receive_line(cancel, limit).map_err(|error| match error {
            wavelit_process::Error::Cancelled => Error::Stopped,
            _ => Error::Ended,
        })?;
        let garbled = |error| Error::Garbled(Arc::new(error));
        let reply: Reply = serde_json::from_slice(&line).map_err(garbled)?;
        for (kind, message) in &reply.remarks {
            match kind.as_str() {
                "note" => report(Severity::Note, message),
                "warning" => report(Severity::Warning, message),
                _ => {}
            }
        }
        match reply.failure {
            Some(words) => Err(Error::Raised(words)),
            None => serde_json::from_value(reply.value).map_err(garbled),
        }
    }
}
