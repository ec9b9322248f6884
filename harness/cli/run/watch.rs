//! `--watch`: waits for a saved test or a rebuilt tool, and says which tests are due.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::DLL_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use wavelit_lit::Test;
use wavelit_process::system::canonicalize;

use super::{Driver, Interrupted};

/// An editor's steps in saving one file follow each other within this time.
const SAVING: Duration = Duration::from_millis(10);
/// A tool is taken to be whole once no file of the tools has changed for this long.
const LINKING: Duration = Duration::from_millis(400);
/// How soon Ctrl-C is noticed.
const TICK: Duration = Duration::from_millis(50);

/// What to do next.
pub(super) enum Due {
    Tests(Vec<Arc<Test>>),
    /// Load the suite again, and run the tests that are new, or all if its configuration changed.
    Reload {
        runs_all: bool,
    },
}

pub(super) struct Watcher {
    watcher: RecommendedWatcher,
    changes: Receiver<PathBuf>,
    folders: BTreeSet<PathBuf>,
    /// The programs that tests have started, with links resolved, as they last were.
    tools: BTreeMap<PathBuf, Option<Stamp>>,
    /// The folders of their shared libraries.
    libraries: BTreeSet<PathBuf>,
    /// Tests and tools that changed during a run.
    waiting: BTreeSet<PathBuf>,
}

type Stamp = (u64, SystemTime);

impl Watcher {
    pub(super) fn new() -> anyhow::Result<Self> {
        let (sender, changes) = mpsc::channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let events = event.into_iter().filter(|it| !matches!(it.kind, EventKind::Access(_)));
            events.flat_map(|event| event.paths).for_each(|path| drop(sender.send(path)));
        })?;
        let (folders, tools, libraries, waiting) = Default::default();
        Ok(Self { watcher, changes, folders, tools, libraries, waiting })
    }

    /// Watches the folders of `tests` up to their suites' roots, and the `Inputs` beside them.
    pub(super) fn add_tests(&mut self, tests: &[Arc<Test>]) -> anyhow::Result<()> {
        for test in tests {
            let within = |folder: &&Path| folder.starts_with(&test.suite().source_root);
            for folder in test.source().ancestors().skip(1).take_while(within) {
                if self.add_folder(folder, RecursiveMode::NonRecursive)? {
                    self.add_folder(&folder.join("Inputs"), RecursiveMode::Recursive)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn add_tools(&mut self, programs: BTreeSet<PathBuf>) -> anyhow::Result<()> {
        let is_lasting = |path: &PathBuf| !is_made_by_test(path);
        for tool in programs.iter().filter_map(|it| canonicalize(it).ok()).filter(is_lasting) {
            let folder = tool.parent().unwrap_or(&tool);
            self.add_folder(folder, RecursiveMode::NonRecursive)?;
            self.libraries.extend([folder.to_owned(), folder.with_file_name("lib")]);
            self.add_folder(&folder.with_file_name("lib"), RecursiveMode::NonRecursive)?;
            self.tools.entry(tool).or_insert_with_key(|tool| stamp(tool));
        }
        Ok(())
    }

    /// Returns whether it is new.
    fn add_folder(&mut self, folder: &Path, mode: RecursiveMode) -> anyhow::Result<bool> {
        let is_new = self.folders.insert(folder.to_owned());
        if is_new && folder.is_dir() {
            self.watcher.watch(folder, mode)?;
        }
        Ok(is_new)
    }

    /// Keeps the changes to tests and tools. Any other may be a test's own doing, without end.
    pub(super) fn end_run(&mut self, driver: &Driver) {
        let is_test = |path: &Path| driver.tests().iter().any(|test| test.source() == path);
        let during = self.changes.try_iter().filter(|path| is_test(path) || self.is_tool(path));
        self.waiting = during.collect();
    }

    pub(super) fn wait(&mut self, driver: &Driver) -> Result<Due, Interrupted> {
        loop {
            driver.check_signals()?;
            let mut changed = std::mem::take(&mut self.waiting);
            while let Ok(path) =
                self.changes.recv_timeout(if changed.is_empty() { TICK } else { SAVING })
            {
                changed.insert(path);
                driver.check_signals()?;
            }
            changed.retain(|path| !is_made_by_test(path));
            if changed.iter().any(|path| self.is_tool(path)) {
                self.wait_until_whole(driver)?;
                return Ok(Due::Tests(driver.tests().to_vec()));
            } else if let Some(due) = due_after(&changed, driver) {
                return Ok(due);
            }
        }
    }

    fn is_tool(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_library = name.ends_with(DLL_SUFFIX) || name.contains(&format!("{DLL_SUFFIX}."));
        self.tools.contains_key(path)
            || (is_library && path.parent().is_some_and(|it| self.libraries.contains(it)))
    }

    /// A linker removes its output, or writes it through a map, which no event tells of.
    fn wait_until_whole(&mut self, driver: &Driver) -> Result<(), Interrupted> {
        loop {
            driver.check_signals()?;
            std::thread::sleep(LINKING);
            let mut is_whole = self.changes.try_iter().filter(|it| self.is_tool(it)).count() == 0;
            for (tool, known) in &mut self.tools {
                let now = stamp(tool);
                is_whole &= std::mem::replace(known, now) == now && now.is_some();
            }
            if is_whole {
                return Ok(());
            }
        }
    }
}

/// None unless it can be started.
fn stamp(tool: &Path) -> Option<Stamp> {
    let file = fs::metadata(wavelit_process::system::executable(tool)?).ok()?;
    Some((file.len(), file.modified().ok()?))
}

fn is_made_by_test(path: &Path) -> bool {
    path.iter().any(|name| name == "Output")
}

fn due_after(changed: &BTreeSet<PathBuf>, driver: &Driver) -> Option<Due> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let is_config = |path: &PathBuf| {
        [".cfg", ".cfg.py", "wavelit.toml"].iter().any(|end| name(path).ends_with(end))
    };
    let is_known = |path: &Path| driver.discovered().iter().any(|test| test.source() == path);
    let has_suffix = |path: &Path| {
        let mut tests = driver.discovered().iter();
        tests.any(|test| test.source().extension() == path.extension())
    };
    let is_new_or_gone = |path: &PathBuf| {
        let is_input = name(path).starts_with('.') || path.iter().any(|it| it == "Inputs");
        !is_input && has_suffix(path) && is_known(path) != path.is_file()
    };
    if changed.iter().any(is_config) || changed.iter().any(is_new_or_gone) {
        return Some(Due::Reload { runs_all: changed.iter().any(is_config) });
    }
    let inputs: Vec<_> = changed.iter().filter(|it| it.is_file() && !is_known(it)).collect();
    let uses_input = |test: &Test| {
        let is_near =
            |input: &&&PathBuf| test.source().parent().is_some_and(|it| input.starts_with(it));
        let mut near = inputs.iter().filter(is_near).peekable();
        let text = near.peek().and_then(|_| fs::read(test.source()).ok()).unwrap_or_default();
        near.any(|input| text.contains_str(name(input)))
    };
    let is_due = |test: &&Arc<Test>| changed.contains(test.source()) || uses_input(test);
    let due: Vec<_> = driver.tests().iter().filter(is_due).cloned().collect();
    (!due.is_empty()).then_some(Due::Tests(due))
}
