//! The options that say how suites are configured, shared by every command that runs tests.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, bail};
use wavelit_lit::{Keep, Options, Runner, Test, TestResult, Worker};
use wavelit_process::program_name;
use wavelit_process::system::canonicalize;
use wavelit_shell::Tool;
use wavelit_standin::parse_major;

use super::select::Filters;
use super::verbosity::Verbosity;

/// Counting them reads several files, so it is done once.
static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZeroUsize::get));

#[derive(Clone, clap::Args)]
pub struct SuiteOptions {
    /// The LLVM release that the bundled opt and llc act as [env: WAVELIT_LLVM]
    #[arg(long, value_name = "N", value_parser = parse_major)]
    pub llvm: Option<u32>,

    /// Use the real tools in this folder, not the bundled opt and llc
    #[arg(long, value_name = "DIR")]
    pub tools: Option<PathBuf>,

    #[command(flatten)]
    pub common: CommonOptions,
}

#[derive(Clone, clap::Args)]
pub struct CommonOptions {
    /// How many tests run at once [default: the number of cores]
    #[arg(short = 'j', long = "workers", aliases = ["threads", "jobs"], value_name = "N", env = "LIT_MAX_WORKERS")]
    workers: Option<NonZeroUsize>,

    /// Run tests that are named by their sources as this build tree configures them
    #[arg(long, value_name = "DIR")]
    build: Option<PathBuf>,

    /// Set a parameter for the configuration files
    #[arg(short = 'D', long = "param", value_name = "NAME=VALUE")]
    pub params: Vec<String>,

    /// Put a folder first on the tests' PATH
    #[arg(long = "path", value_name = "DIR")]
    search_path: Vec<PathBuf>,

    /// Pass this variable on to the tests
    #[arg(long, value_name = "NAME")]
    pass_env: Vec<String>,

    /// End a test after this long; 0 is no limit
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,

    /// Spawn the real FileCheck, not, count and split-file instead of the built-in ones
    #[arg(long)]
    real_helpers: bool,

    /// Start each tool once, and fork it for each command (Linux)
    #[arg(long, overrides_with = "no_resident")]
    resident: bool,

    /// Spawn every command, whatever wavelit.toml says
    #[arg(long)]
    pub(super) no_resident: bool,

    /// Run tests and keep their files here, for suites that have no build folder
    #[arg(long, value_name = "DIR")]
    pub exec_root: Option<PathBuf>,

    /// Look for NAME.cfg and the like instead of lit.cfg
    #[arg(long, value_name = "NAME")]
    config_prefix: Option<String>,

    #[command(flatten)]
    pub(super) filters: Filters,
}

/// Tests, sorted by name, and the means to run them.
pub struct Loaded {
    pub tests: Vec<Arc<Test>>,
    pub runner: Runner,
}

impl Loaded {
    /// Runs a test of another load of the same paths with this one's tools, if it is a test here.
    pub fn rerun(&self, worker: &Worker<'_>, test: &Test, keep: Keep) -> Option<TestResult> {
        let index = self.tests.binary_search_by_key(&test.name(), |own| own.name()).ok();
        let by_name =
            index.map(|index| &self.tests[index]).filter(|own| own.source() == test.source());
        let own =
            by_name.or_else(|| self.tests.iter().find(|own| own.source() == test.source()))?;
        Some(worker.with(&self.runner).run(own, keep))
    }
}

impl SuiteOptions {
    pub fn jobs(&self) -> usize {
        self.common.workers.map_or_else(|| *CORES, NonZeroUsize::get)
    }

    /// Finds the tests under `paths`. To find none is an error.
    pub fn load(&self, paths: &[PathBuf]) -> anyhow::Result<Loaded> {
        self.load_with(paths, self.options()?, &Verbosity::default())
    }

    pub(super) fn load_with(
        &self,
        paths: &[PathBuf],
        options: Options,
        verbosity: &Verbosity,
    ) -> anyhow::Result<Loaded> {
        let tests = wavelit_lit::discover(paths, &options, &mut |severity, message| {
            verbosity.remark(severity, message);
        })?;
        if tests.is_empty() {
            bail!("did not discover any tests for the provided paths");
        }
        let runner = Runner::new(options, &tests, |release, _| {
            let tool = crate::standin::acting_as(release);
            anyhow::Ok((Arc::new(tool) as Arc<dyn Tool>, tool.release().major()))
        })?;
        Ok(Loaded { tests, runner })
    }

    pub(super) fn options(&self) -> anyhow::Result<Options> {
        let cwd = env::current_dir().context("cannot tell the current directory")?;
        let (mut options, common) = (Options::new(cwd, env::vars_os().collect()), &self.common);
        options.release = match self.llvm {
            Some(release) => Some(release),
            None => release_from(env::var_os("WAVELIT_LLVM")).context("WAVELIT_LLVM")?,
        };
        options.tools = self.tools.as_deref().map(real_folder).transpose().context("--tools")?;
        let build = common.build.as_deref().map(real_folder).transpose().context("--build")?;
        options.build = build.or_else(|| own_build(&options.cwd));
        let split = |param: &String| {
            let (name, value) = param.split_once('=').unwrap_or((param, ""));
            (name.to_owned(), value.to_owned())
        };
        options.params = common.params.iter().map(split).collect();
        options.path = common.search_path.iter().map(path::absolute).collect::<Result<_, _>>()?;
        options.exec_root = common.exec_root.as_ref().map(path::absolute).transpose()?;
        options.config_prefix = common.config_prefix.clone().unwrap_or(options.config_prefix);
        options.passed_variables = common.pass_env.clone();
        options.timeout = common.timeout;
        options.real_helpers = common.real_helpers;
        options.resident = (common.resident || common.no_resident).then_some(common.resident);
        options.helper_program = env::current_exe().ok();
        options.gtest_shards = Some(*CORES);
        Ok(options)
    }
}

fn real_folder(path: &Path) -> anyhow::Result<PathBuf> {
    let real = canonicalize(path).ok().filter(|real| real.is_dir());
    real.with_context(|| format!("{} is not a folder", path.display()))
}

/// The build tree around the link `llvm-lit`, or else around the current folder. CMake's targets
/// such as `check-llvm-analysis` name source folders, and count on `llvm-lit` to know their build.
fn own_build(cwd: &Path) -> Option<PathBuf> {
    let link =
        Some(cwd.join(env::args_os().next()?)).filter(|link| program_name(link) == "llvm-lit")?;
    let folder = canonicalize(link.parent()?).ok()?;
    let mut folders = folder.ancestors().chain(cwd.ancestors());
    folders.find(|folder| folder.join("CMakeCache.txt").exists()).map(Path::to_owned)
}

fn release_from(setting: Option<OsString>) -> anyhow::Result<Option<u32>> {
    let setting = setting.filter(|text| !text.is_empty());
    Ok(setting.map(|text| parse_major(&text.to_string_lossy())).transpose()?)
}

pub(super) fn parse_seconds(text: &str) -> anyhow::Result<Duration> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.context("expected a number of seconds")
}
