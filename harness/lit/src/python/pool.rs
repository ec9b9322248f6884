//! The Python workers, each in a process group of its own, so that a timeout can end one test.
//!
//! A worker is hired when a test finds none idle, and is kept for as long as it answers.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use wavelit_base::lock;

use super::{Error, Host, Process, Role};
use crate::Options;

/// The workers of one host.
pub(crate) struct Pool {
    host: Arc<Host>,
    idle: Mutex<Vec<Process>>,
}

impl Pool {
    pub(crate) fn new(host: Arc<Host>) -> Self {
        Self { host, idle: Mutex::default() }
    }

    /// Has a worker execute a test. `starting` is called once there is one.
    pub(crate) fn execute<T: DeserializeOwned>(
        &self,
        arguments: Json,
        options: &Options,
        cancel: &AtomicBool,
        starting: impl FnOnce(),
    ) -> Result<T, Error> {
        let idle = lock(&self.idle).pop();
        let mut worker = idle.map_or_else(|| self.hire(options, cancel), Ok)?;
        starting();
        let result = worker.call("execute", arguments, cancel, &mut |_, _| {})?;
        lock(&self.idle).push(worker);
        Ok(result)
    }

    fn hire(&self, options: &Options, cancel: &AtomicBool) -> Result<Process, Error> {
        let (mut worker, quiet) = (Process::start(Role::Worker, options)?, &mut |_, _: &str| {});
        let offer: Json = worker.receive(cancel, None, quiet)?;
        let state: Option<Json> = self.host.call("hire", json!({ "offer": offer }), quiet)?;
        if let Some(state) = state {
            worker.call::<()>("restore", json!({ "state": state }), cancel, quiet)?;
        }
        Ok(worker)
    }

    /// Ends the workers, and then the host.
    pub(crate) fn finish(&self) {
        lock(&self.idle).clear();
        self.host.finish();
    }
}
