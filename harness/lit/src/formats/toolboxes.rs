//! The in-process tools that each test gets.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelit_shell::{Claim, Execution, Finished, Invocation, ScriptRecord, Stop, Tool, Toolbox};

use super::filecheck::{self, FileCheck};
use super::python_filecheck::{self, PythonFileCheck};
use crate::config::Tools;
use crate::{Config, Options};

pub(super) struct Toolboxes {
    real_helpers: bool,
    kits: FxHashMap<(Tools, Option<u32>), Kit>,
    /// For a test that the runner was not made with.
    spare: Kit,
}

/// The tools for tests that agree on their release, and on which `opt` and `llc` they get.
pub(super) struct Kit {
    pub(super) running: Toolbox,
    /// The same, with a FileCheck that keeps what it saw even when it passes.
    pub(super) inspecting: Toolbox,
    /// The release that the bundled tools act as, if it has them.
    pub(super) release: Option<u32>,
}

/// The bundled `opt` and `llc`, with the release that they act as.
type StandIn = (Arc<dyn Tool>, u32);

impl Toolboxes {
    pub(super) fn new(options: &Options) -> Self {
        let real_helpers = options.real_helpers;
        Self { real_helpers, kits: FxHashMap::default(), spare: Kit::new(real_helpers, None, None) }
    }

    pub(super) fn has(&self, config: &Config) -> bool {
        self.kits.contains_key(&(config.tools, config.release))
    }

    pub(super) fn add(&mut self, config: &Config, stand_in: Option<StandIn>) {
        let kit = Kit::new(self.real_helpers, config.release, stand_in);
        self.kits.insert((config.tools, config.release), kit);
    }

    pub(super) fn get(&self, config: &Config) -> &Kit {
        self.kits.get(&(config.tools, config.release)).unwrap_or(&self.spare)
    }
}

impl Kit {
    fn new(real_helpers: bool, release: Option<u32>, stand_in: Option<StandIn>) -> Self {
        let [running, inspecting] = [false, true].map(|keeps_runs| {
            let mut toolbox = Toolbox::default();
            if !real_helpers {
                toolbox = Toolbox::with_helpers();
                let dialect = wavelit_filecheck::Dialect::of(release);
                let tool = FileCheck { keeps_runs, dialect };
                toolbox.add(filecheck::NAME, Arc::new(tool));
                toolbox.add(python_filecheck::NAME, Arc::new(PythonFileCheck(tool)));
            }
            if let Some((tool, _)) = &stand_in {
                let tool = Arc::new(ByBareName(tool.clone()));
                for name in Tools::BUNDLED {
                    toolbox.add(name, tool.clone());
                }
            }
            toolbox
        });
        Self { running, inspecting, release: stand_in.map(|(_, release)| release) }
    }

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
