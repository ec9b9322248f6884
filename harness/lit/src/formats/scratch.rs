//! The run's own temporary folder. It is not made until a test could use it.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use wavelit_process::system;
use wavelit_shell::Env;

use crate::{Options, Suite};

const HELPERS: [&str; 4] = ["FileCheck", "not", "count", "split-file"];

pub(crate) struct Scratch {
    root: PathBuf,
    /// Where suites with no folder of their own run.
    exec_root: PathBuf,
    helper_program: Option<PathBuf>,
    /// Whether tests are to use the caller's own temporary folder, as in lit.
    preserves_tmp: bool,
    created: OnceLock<io::Result<()>>,
}

impl Scratch {
    pub(super) fn new(options: &Options) -> Self {
        let base = options.variable("TEST_TMPDIR").or(options.variable("TMPDIR"));
        let base = base.map_or_else(
            || if cfg!(unix) { "/tmp".into() } else { std::env::temp_dir() },
            PathBuf::from,
        );
        let root = options
            .cwd
            .join(base)
            .join(format!("wavelit-{:012x}", RandomState::new().hash_one(0) >> 16));
        Self {
            exec_root: options.exec_root.clone().unwrap_or_else(|| root.join("run")),
            root,
            helper_program: options.helper_program.clone().filter(|_| !options.real_helpers),
            preserves_tmp: options.environment.get("LIT_PRESERVES_TMP").is_some(),
            created: OnceLock::new(),
        }
    }

    /// The folder that the tests of `suite` run in.
    pub(super) fn exec_root(&self, suite: &Suite) -> PathBuf {
        suite.exec_root.clone().unwrap_or_else(|| self.exec_root.join(suite.index.to_string()))
    }

    /// Whether other runs can see `path`.
    pub(crate) fn is_shared(&self, path: &Path) -> bool {
        !path.starts_with(&self.root)
    }

    /// The folder, which is made on the first call.
    pub(crate) fn root(&self) -> io::Result<&Path> {
        let created = self.created.get_or_init(|| self.create()).as_ref();
        created.map(|()| &*self.root).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot create {}: {error}", self.root.display()))
        })
    }

    /// Makes the folder, and points the variables of a test at it. Returns its path.
    pub(super) fn prepare(&self, environment: &mut Env) -> io::Result<&Path> {
        self.root()?;
        if !self.preserves_tmp {
            for name in ["TMP", "TMPDIR", "TEMP", "TEMPDIR"] {
                environment.set(name, self.root.join("tmp"));
            }
        }
        if self.helper_program.is_some() {
            let mut path = environment.get("PATH").unwrap_or_default().to_owned();
            path.push(if path.is_empty() { "" } else { system::PATH_SEPARATOR });
            path.push(self.root.join("bin"));
            environment.set("PATH", path);
        }
        Ok(&self.root)
    }

    fn create(&self) -> io::Result<()> {
        system::create_private_folder(&self.root)?;
        fs::create_dir(self.root.join("tmp"))?;
        let Some(program) = &self.helper_program else { return Ok(()) };
        let bin = self.root.join("bin");
        fs::create_dir(&bin)?;
        HELPERS.iter().try_for_each(|name| system::link(program, &bin.join(name)))
    }

    /// What cannot be removed is left to whatever cleans the system's temporary folder.
    pub(super) fn remove(&self) {
        if self.created.get().is_some_and(Result::is_ok) && fs::remove_dir_all(&self.root).is_err()
        {
            // A test has taken permissions away.
            let entries = walkdir::WalkDir::new(&self.root).into_iter().flatten();
            for folder in entries.filter(|entry| entry.file_type().is_dir()) {
                let _ = system::unlock_folder(folder.path());
            }
            let _ = fs::remove_dir_all(&self.root);
        }
    }
}
