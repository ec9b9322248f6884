//! Stands in for resident tools on the systems that cannot have them.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use crate::{Group, Obstacle, Program, Streams};

#[derive(Debug)]
pub(crate) struct Servers;

impl Servers {
    pub fn new() -> Self {
        Self
    }

    pub fn fork(
        &self,
        _: &Program,
        _: &Streams,
        _: &AtomicBool,
    ) -> Result<Group, Option<Obstacle>> {
        Err(Some(Obstacle::Unavailable))
    }

    pub fn release(&self, _: &Path) -> bool {
        false
    }
}

pub(crate) fn would_gain(_: &Path) -> bool {
    false
}
