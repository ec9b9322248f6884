//! Loads the configuration of a suite's root, and of each folder below it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use serde_json::json;
use wavelit_process::system::canonicalize;

use super::build::Sites;
use super::probe::{self, Toolchain};
use super::resolve::{self, Origin, RELEASE, Resolver};
use super::toml::{self, Settings};
use super::value::{self, Attributes, Value};
use super::{Config, Fault, Format, Severity, defaults, package, read, release, subset, tree};
use crate::python::{self, Host};
use crate::{DiscoveryError, Options};

/// The name of a suite that nothing names. It is fixed, so that a checkout can move.
const PLAIN_SUITE_NAME: &str = "tests";

/// The configuration files of one folder.
#[derive(Debug, Default)]
pub(crate) struct Files {
    site: Option<PathBuf>,
    pub(crate) suite: Option<PathBuf>,
    local: Option<PathBuf>,
    toml: Option<Rc<Settings>>,
}

impl Files {
    /// Whether a suite has its root here.
    pub(crate) fn start_suite(&self) -> bool {
        self.site.is_some() || self.suite.is_some() || self.name_suite()
    }

    /// Whether a `wavelit.toml` here gives a suite its name.
    pub(crate) fn name_suite(&self) -> bool {
        self.toml.as_ref().is_some_and(|toml| toml.names_suite())
    }

    pub(crate) fn has_toml(&self) -> bool {
        self.toml.is_some()
    }

    /// Whether they adjust this folder and those below it.
    pub(crate) fn adjust_folder(&self) -> bool {
        self.local.is_some() || self.toml.is_some()
    }
}

/// A folder's configuration, in the form that its subfolders build on.
pub(crate) struct Layer {
    pub(crate) config: Arc<Config>,
    attributes: Attributes,
    /// Its number in the Python process, which may hold more than the attributes can.
    pub(crate) python: Option<usize>,
    origin: Origin,
}

/// A suite's configuration.
pub(crate) struct Root {
    pub(crate) name: String,
    pub(crate) source_root: PathBuf,
    pub(crate) exec_root: Option<PathBuf>,
    pub(crate) layer: Rc<Layer>,
}

pub(crate) struct Loader<'a> {
    options: &'a Options,
    pub(crate) report: &'a mut python::Report<'a>,
    pub(crate) python: Arc<Host>,
    resolver: Resolver,
    toolchains: FxHashMap<Option<PathBuf>, Rc<Toolchain>>,
    /// By folder of tools.
    releases: FxHashMap<PathBuf, Option<u32>>,
    /// Those of the build tree, once they are needed.
    sites: Option<Sites>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(options: &'a Options, report: &'a mut python::Report<'a>) -> Self {
        let (python, resolver, toolchains, releases, sites) = Default::default();
        Self { options, report, python, resolver, toolchains, releases, sites }
    }

    pub(crate) fn report(&mut self, severity: Severity, message: String) {
        (self.report)(severity, &message);
    }

    /// Finds the configuration files of `folder`, given a way to tell which names it holds.
    pub(crate) fn files(
        &self,
        folder: &Path,
        holds: impl Fn(&OsStr) -> bool,
    ) -> Result<Files, DiscoveryError> {
        let find = |kind: &str| {
            let name = [&self.options.config_prefix, kind, ".cfg.py"].concat();
            let names = [name.as_str(), name.trim_end_matches(".py")].map(OsStr::new);
            names.into_iter().find(|name| holds(name)).map(|name| folder.join(name))
        };
        let toml =
            holds(toml::FILE_NAME.as_ref()).then(|| Settings::read(&folder.join(toml::FILE_NAME)));
        let toml = toml.transpose()?.map(Rc::new);
        Ok(Files { site: find(".site"), suite: find(""), local: find(".local"), toml })
    }

    /// The folder of the build tree that configures the suite in the real path `folder`, if any.
    pub(crate) fn site(
        &mut self,
        folder: &Path,
        files: &Files,
    ) -> Result<Option<PathBuf>, DiscoveryError> {
        let (Some(build), None, Some(file)) = (&self.options.build, &files.site, &files.suite)
        else {
            return Ok(None);
        };
        match self.sites.get_or_insert_with(|| Sites::find(build)).of(folder)[..] {
            [] => Ok(None),
            [site] => Ok(Some(site.to_owned())),
            ref sites => {
                let sites = sites.iter().map(|&site| site.to_owned()).collect();
                Err(DiscoveryError::new(file, Fault::BuiltTwice(sites)))
            }
        }
    }

    /// Loads the suite whose root is the real path `folder`. `above` holds the files of the
    /// folders above it, outermost first, as far as they belong to no other suite.
    pub(crate) fn root(
        &mut self,
        folder: &Path,
        files: &Files,
        above: &[Rc<Files>],
    ) -> Result<Root, DiscoveryError> {
        let Some(file) = files.site.as_ref().or(files.suite.as_ref()) else {
            return self.preset_root(folder, files, above, "");
        };
        let source = read(file).map_err(|error| DiscoveryError::new(file, error))?;
        let is_unbuilt = files.site.is_none();
        if is_unbuilt && tree::needs_site_config(&source) {
            return self.preset_root(folder, files, above, &source);
        }
        let origin =
            Origin { lit: package::version(file, &source, self.options), ..Origin::default() };
        let base = self.layer(defaults::lit(self.options), None, origin, file)?;
        match self.evaluate(&base, file, true) {
            Ok(Layer { attributes, python, origin, .. }) => {
                let release = self.named_release(folder, &attributes);
                let layer = self.layer(attributes, python, Origin { release, ..origin }, file)?;
                Ok(self.finish_root(folder, layer))
            }
            Err(_) if is_unbuilt && tree::has_site_template(file) => {
                let note = "cannot be loaded without a build tree, so LLVM's defaults apply";
                self.report(Severity::Note, format!("{} {note}", file.display()));
                self.preset_root(folder, files, above, &source)
            }
            Err(error) => Err(error),
        }
    }

    /// A suite on LLVM's defaults. `source` is the text of the `lit.cfg.py` that they replace.
    fn preset_root(
        &mut self,
        folder: &Path,
        files: &Files,
        above: &[Rc<Files>],
        source: &str,
    ) -> Result<Root, DiscoveryError> {
        let outer: Vec<_> = above.iter().filter_map(|files| files.toml.as_deref()).collect();
        let all = || outer.iter().copied().chain(files.toml.as_deref());
        // Whoever puts LLVM on the tests' path means its tools to be tested, not ours.
        let mut path = self.options.path.iter().chain(all().flat_map(|toml| toml.path()));
        let tools = (self.options.tools.as_ref())
            .or_else(|| all().rev().find_map(|toml| toml.tools()))
            .or_else(|| path.find(|folder| probe::holds_real_tools(folder)))
            .cloned();
        if let (Some(build), None, Some(file)) = (&self.options.build, &tools, &files.suite) {
            return Err(DiscoveryError::new(file, Fault::NotBuilt(build.clone())));
        }
        let toolchain = self.toolchain(tools)?;
        let mut attributes = defaults::llvm(self.options, &toolchain, folder);
        let name = if tree::is_llvm_test_folder(folder) { "LLVM" } else { PLAIN_SUITE_NAME };
        attributes.insert("name".into(), name.into());
        let lit = release::of_checkout(folder);
        let release = lit.or_else(|| self.release_of_tools(toolchain.folder.as_ref()?));
        let origin = Origin { is_preset: true, lit, release };
        for statement in tree::naming_statements(source) {
            // One that is more than a literal leaves the default in place.
            let _ = subset::evaluate(
                statement,
                folder,
                &mut attributes,
                self.options,
                origin.version(),
            );
        }
        outer.iter().for_each(|toml| toml.apply(&mut attributes));
        all().for_each(|toml| toml.apply_to_suite(&mut attributes));
        let layer = self.layer(attributes, None, origin, folder)?;
        Ok(self.finish_root(folder, layer))
    }

    /// The release of the suite that a lit configuration in `folder` has given these attributes.
    fn named_release(&mut self, folder: &Path, attributes: &Attributes) -> Option<u32> {
        let path = |name: &str| {
            let text = attributes.get(name)?.as_str().filter(|text| !text.is_empty())?;
            Some(self.options.cwd.join(text))
        };
        let (sources, tools) = (path("test_source_root"), path("llvm_tools_dir"));
        release::of_checkout(sources.as_deref().unwrap_or(folder))
            .or_else(|| self.release_of_tools(self.options.tools.as_ref().or(tools.as_ref())?))
            .or_else(|| release::of_build(self.options.build.as_deref().or(folder.parent())?))
    }

    fn release_of_tools(&mut self, folder: &Path) -> Option<u32> {
        let ask = || release::of_tools(folder, &self.options.environment);
        *self.releases.entry(folder.to_owned()).or_insert_with(ask)
    }

    fn finish_root(&self, folder: &Path, layer: Layer) -> Root {
        let text = |name: &str| {
            layer.attributes.get(name).and_then(Value::as_str).filter(|text| !text.is_empty())
        };
        let real = |path: &Path| {
            let path = self.options.cwd.join(path);
            if path == folder { path } else { canonicalize(&path).unwrap_or(path) }
        };
        let exec_root =
            text("test_exec_root").map(Path::new).or((!layer.is_preset()).then_some(folder));
        let source_root = real(text("test_source_root").map_or(folder, Path::new));
        let is_kept = |root: &PathBuf| *root != source_root || self.options.exec_root.is_none();
        Root {
            name: text("name").unwrap_or_default().to_owned(),
            exec_root: exec_root.map(real).filter(is_kept),
            source_root,
            layer: Rc::new(layer),
        }
    }

    fn toolchain(&mut self, folder: Option<PathBuf>) -> Result<Rc<Toolchain>, DiscoveryError> {
        if let Some(known) = self.toolchains.get(&folder) {
            return Ok(known.clone());
        }
        let toolchain = Rc::new(match &folder {
            None => Toolchain::bundled(),
            Some(folder) if !folder.is_dir() => {
                return Err(DiscoveryError::new(folder, Fault::NoTools));
            }
            Some(folder) => {
                Toolchain::probe(folder, &self.options.environment).unwrap_or_else(|guess| {
                    let problem =
                        "has no llvm-config or llc that lists its targets; all are assumed";
                    self.report(Severity::Warning, format!("{} {problem}", folder.display()));
                    *guess
                })
            }
        });
        self.toolchains.insert(folder, toolchain.clone());
        Ok(toolchain)
    }

    /// The configuration of a folder with `files`, whose parent has `parent`.
    pub(crate) fn folder(
        &mut self,
        parent: &Rc<Layer>,
        files: &Files,
        is_root: bool,
    ) -> Result<Rc<Layer>, DiscoveryError> {
        let mut layer = parent.clone();
        if let Format::Unusable(_) = parent.config.format
            && parent.is_preset()
        {
            return Ok(layer);
        }
        if let Some(file) = &files.local {
            layer = Rc::new(match self.evaluate(parent, file, false) {
                // The rest of a checkout can still run, and these tests say why they cannot.
                Err(error) if parent.is_preset() => return Ok(Rc::new(parent.unusable(error))),
                evaluated => evaluated?,
            });
        }
        if let Some(toml) = &files.toml {
            if let Some(key) = toml.suite_key().filter(|_| !(is_root && parent.is_preset())) {
                return Err(DiscoveryError::new(&toml.file, Fault::MisplacedKey(key)));
            }
            let mut attributes = value::deep_copy(&layer.attributes);
            toml.apply(&mut attributes);
            layer = Rc::new(self.layer(attributes, None, layer.origin, &toml.file)?);
        }
        Ok(layer)
    }

    /// Runs one of lit's configuration files on a copy of `base`.
    fn evaluate(
        &mut self,
        base: &Layer,
        file: &Path,
        is_root: bool,
    ) -> Result<Layer, DiscoveryError> {
        let mut refusal = None;
        if base.python.is_none() {
            let source = read(file).map_err(|error| DiscoveryError::new(file, error))?;
            let (mut attributes, version) =
                (value::deep_copy(&base.attributes), base.origin.version());
            match subset::evaluate(&source, file, &mut attributes, self.options, version) {
                Ok(()) => {
                    self.report(Severity::Debug, format!("evaluated {} natively", file.display()));
                    return self.layer(attributes, None, base.origin, file);
                }
                Err(reason) => refusal = Some(reason),
            }
        }
        self.report(Severity::Debug, format!("loading {} in Python", file.display()));
        let from = match base.python {
            Some(config) => json!(config),
            None if is_root => json!(null),
            None => value::to_json(&base.attributes),
        };
        self.python.start(file, self.options);
        let loaded = self.python.load(Some(file), from, self.report);
        let loaded = loaded.map_err(|error| match refusal.filter(|_| error.is_absence()) {
            Some(refusal) => DiscoveryError::new(file, Fault::NeedsPython(refusal, error)),
            None => DiscoveryError::new(file, error),
        })?;
        let lit = if base.is_preset() { base.origin.lit } else { Some(loaded.lit) };
        let attributes = value::from_json(&loaded.attributes);
        self.layer(attributes, Some(loaded.config), Origin { lit, ..base.origin }, file)
    }

    fn layer(
        &mut self,
        mut attributes: Attributes,
        mut python: Option<usize>,
        origin: Origin,
        file: &Path,
    ) -> Result<Layer, DiscoveryError> {
        if let Some(release) = self.options.release {
            attributes.insert(RELEASE.into(), Value::Int(release.into()));
        }
        let config = self.resolver.resolve(&attributes, origin, file);
        let config = Arc::new(config.map_err(|error| DiscoveryError::new(file, error))?);
        // Python must see what a `wavelit.toml` has changed.
        if python.is_none()
            && (matches!(config.format, Format::Python) || chooses_groups(&attributes))
        {
            let loaded = self.python.load(None, value::to_json(&attributes), self.report);
            python = Some(loaded.map_err(|error| DiscoveryError::new(file, error))?.config);
        }
        Ok(Layer { config, attributes, python, origin })
    }
}

fn chooses_groups(attributes: &Attributes) -> bool {
    matches!(attributes.get("parallelism_group"), Some(Value::Object(..)))
}

impl Layer {
    /// Whether it builds on LLVM's defaults instead of on a lit configuration.
    pub(crate) fn is_preset(&self) -> bool {
        self.origin.is_preset
    }

    /// Whether a Python function chooses each test's parallelism group.
    pub(crate) fn chooses_groups(&self) -> bool {
        chooses_groups(&self.attributes)
    }

    /// The configuration of a test in the parallelism group `name`.
    pub(crate) fn config_in_group(&self, name: Option<&str>) -> Arc<Config> {
        match resolve::group(&self.attributes, name) {
            same if same == self.config.parallelism_group => self.config.clone(),
            parallelism_group => {
                Arc::new(Config { parallelism_group, ..Config::clone(&self.config) })
            }
        }
    }

    fn unusable(&self, error: DiscoveryError) -> Self {
        let config = Config { format: Format::Unusable(error), ..Config::clone(&self.config) };
        Self { config: config.into(), attributes: Attributes::new(), python: None, ..*self }
    }
}
