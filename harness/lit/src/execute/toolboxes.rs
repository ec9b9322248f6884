//! The in-process tools that each test gets.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelit_shell::{Claim, Execution, Finished, Invocation, ScriptRecord, Stop, Tool, Toolbox};

use super::filecheck::{self, FileCheck};
use crate::Options;
use crate::config::Tools;

pub(super) struct Toolboxes {
    real: Kit,
    bundled: FxHashMap<Tools, Kit>,
}

/// The tools for tests that agree on which `opt` and `llc` they get.
#[derive(Clone)]
pub(super) struct Kit {
    pub(super) running: Toolbox,
    /// The same, with a FileCheck that keeps what it saw even when it passes.
    pub(super) inspecting: Toolbox,
    pub(super) release: Option<u32>,
}

impl Toolboxes {
    pub(super) fn new(options: &Options) -> Self {
        let [running, inspecting] = [false, true].map(|keeps_runs| {
            if options.real_helpers {
                return Toolbox::default();
            }
            let mut toolbox = Toolbox::with_helpers();
            toolbox.add(filecheck::NAME, Arc::new(FileCheck { keeps_runs }));
            toolbox
        });
        Self { real: Kit { running, inspecting, release: None }, bundled: FxHashMap::default() }
    }

    pub(super) fn has(&self, tools: Tools) -> bool {
        self.bundled.contains_key(&tools)
    }

    pub(super) fn add_bundled(&mut self, tools: Tools, tool: Arc<dyn Tool>, release: u32) {
        let (mut kit, tool) = (self.real.clone(), Arc::new(ByBareName(tool)));
        for name in Tools::BUNDLED {
            kit.running.add(name, tool.clone());
            kit.inspecting.add(name, tool.clone());
        }
        self.bundled.insert(tools, Kit { release: Some(release), ..kit });
    }

    pub(super) fn get(&self, tools: Tools) -> &Kit {
        self.bundled.get(&tools).unwrap_or(&self.real)
    }
}

impl Kit {
    /// The release as which a bundled tool ran in this script, if one did.
    pub(super) fn stood_in(&self, record: &ScriptRecord) -> Option<u32> {
        let release = self.release?;
        let commands = record.lines.iter().flat_map(|line| &line.commands);
        let in_process = commands.filter(|command| command.execution == Execution::InProcess);
        let mut programs = in_process.filter_map(|command| command.program_argv().first());
        programs.any(|program| Tools::BUNDLED.iter().any(|name| program == name)).then_some(release)
    }
}

/// A test that gives the path of an `opt` means that one, not ours.
struct ByBareName(Arc<dyn Tool>);

impl Tool for ByBareName {
    fn claim(&self, argv: &[OsString]) -> Claim {
        if Path::new(&argv[0]).is_absolute() { Claim::Spawn } else { self.0.claim(argv) }
    }

    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        self.0.run(call)
    }
}
