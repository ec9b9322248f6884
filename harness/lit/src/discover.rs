//! Finds the tests that paths name.
//!
//! A path belongs to the nearest suite above it, as in lit. Where there is none, the suite is made
//! up from LLVM's defaults. The path then names a place in that suite's source tree, so a folder
//! of a build tree finds the sources.

use std::ffi::{OsStr, OsString};
use std::fs::FileType;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;
use wavelit_process::system::canonicalize;

use crate::config::{self, Fault, Files, Format, Layer, Loader, Root};
use crate::formats::googletest;
use crate::test::Kind;
use crate::{Config, DiscoveryError, Options, Severity, Suite, Test, python};

const NEVER_SEARCHED: [&str; 3] = ["Output", ".svn", ".git"];

/// Finds the tests under `paths`, each once, sorted by name. Remarks go to `report`.
pub fn discover(
    paths: &[PathBuf],
    options: &Options,
    report: &mut dyn FnMut(Severity, &str),
) -> Result<Vec<Arc<Test>>, DiscoveryError> {
    let mut finder = Finder {
        options,
        loader: Loader::new(options, report),
        files: FxHashMap::default(),
        suites: FxHashMap::default(),
        layers: FxHashMap::default(),
        entered: Vec::new(),
        programs: FxHashSet::default(),
        tests: Vec::new(),
    };
    let absolute: Vec<_> = paths.iter().map(|path| normalize(&options.cwd.join(path))).collect();
    let roots =
        absolute.iter().map(|path| finder.find_root(path)).collect::<Result<Vec<_>, _>>()?;
    // Plain folders share one root, so that their tests have distinct names.
    let plain = absolute.iter().zip(&roots).filter(|(_, root)| root.is_none());
    let plain_root = plain.map(|(path, _)| nearest_folder(path)).reduce(common_ancestor);
    for ((given, path), root) in paths.iter().zip(&absolute).zip(&roots) {
        finder.add_path(given, path, root.or(plain_root).unwrap_or(path))?;
    }

    let mut tests = finder.tests;
    tests.sort_by(|a, b| a.name().cmp(b.name()).then_with(|| a.suite.index.cmp(&b.suite.index)));
    tests.dedup_by(|a, b| a.name() == b.name() && a.source() == b.source());
    let unusable = |test: &Arc<Test>| match &test.kind {
        Kind::Unusable(reason) => Some(reason.clone()),
        _ => None,
    };
    match tests.iter().map(unusable).reduce(|first, next| next.and(first)) {
        Some(Some(reason)) => Err(reason),
        _ => Ok(tests),
    }
}

/// Resolves `.` and `..` in an absolute path, without looking at the disk.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in dunce::simplified(path).components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

fn nearest_folder(path: &Path) -> &Path {
    path.ancestors().find(|ancestor| ancestor.is_dir()).unwrap_or(path)
}

fn common_ancestor<'a>(first: &'a Path, second: &'a Path) -> &'a Path {
    first.ancestors().find(|ancestor| second.starts_with(ancestor)).unwrap_or(first)
}

/// A folder in a suite's source tree.
#[derive(Clone)]
struct Place {
    suite: Arc<Suite>,
    /// The configuration that the folder inherits, or once it is entered, its own.
    layer: Rc<Layer>,
    /// The number of the suite's configuration, if Python has loaded it.
    root: Option<usize>,
    folder: PathBuf,
    in_suite: Arc<Path>,
    /// The start of the names of the tests in it: empty, or ending in a slash.
    prefix: String,
}

impl Place {
    fn child(&self, name: &OsStr) -> Self {
        let prefix = [&self.prefix, &*name.to_string_lossy(), "/"].concat();
        Self {
            suite: self.suite.clone(),
            layer: self.layer.clone(),
            root: self.root,
            folder: self.folder.join(name),
            in_suite: self.in_suite.join(name).into(),
            prefix,
        }
    }

    /// This folder, or the file `name` in it, as Python is told of it.
    fn for_python(&self, name: Option<&OsStr>, options: &Options) -> python::Place {
        let (suite, text) = (&self.suite, |name: &OsStr| name.to_string_lossy().into_owned());
        let kept = options.exec_root.as_ref().map(|root| root.join(suite.index.to_string()));
        let exec_root = suite.exec_root.as_ref().or(kept.as_ref()).unwrap_or(&suite.source_root);
        python::Place {
            suite: suite.index,
            names: [suite.name.as_ref(), suite.source_root.as_ref(), exec_root.as_ref()].map(text),
            root: self.root,
            config: self.layer.python.unwrap_or_default(),
            path: self.in_suite.iter().chain(name).map(text).collect(),
        }
    }

    fn test(&self, config: &Arc<Config>, path: &str, source: PathBuf, kind: Kind) -> Arc<Test> {
        Test::new(
            &self.suite,
            config,
            self.in_suite.clone(),
            &[&self.prefix, path].concat(),
            source,
            kind,
        )
    }
}

struct Finder<'a> {
    options: &'a Options,
    loader: Loader<'a>,
    files: FxHashMap<PathBuf, Rc<Files>>,
    /// By the folder of the root configuration.
    suites: FxHashMap<PathBuf, Place>,
    /// By suite and folder.
    layers: FxHashMap<(usize, PathBuf), Rc<Layer>>,
    /// The suites and real folders that the search is inside. To meet one again is to be in a loop.
    entered: Vec<(usize, PathBuf)>,
    /// The GoogleTest programs that have been asked for their cases.
    programs: FxHashSet<PathBuf>,
    tests: Vec<Arc<Test>>,
}

impl Finder<'_> {
    /// The root of the suite that `path` is in, unless it is in a plain folder.
    fn find_root<'p>(&mut self, path: &'p Path) -> Result<Option<&'p Path>, DiscoveryError> {
        let mut outermost = None;
        for folder in nearest_folder(path).ancestors() {
            let files = self.files(folder, None)?;
            if files.start_suite() || config::is_llvm_test_folder(folder) {
                return Ok(Some(folder));
            } else if files.adjust_folder() {
                outermost = Some(folder);
            }
        }
        Ok(outermost)
    }

    fn files(
        &mut self,
        folder: &Path,
        listing: Option<&Listing>,
    ) -> Result<Rc<Files>, DiscoveryError> {
        if let Some(files) = self.files.get(folder) {
            return Ok(files.clone());
        }
        let files = Rc::new(self.loader.files(folder, |name| match listing {
            Some(listing) => listing.iter().any(|(listed, _)| listed == name),
            None => folder.join(name).symlink_metadata().is_ok(),
        })?);
        self.files.insert(folder.to_owned(), files.clone());
        Ok(files)
    }

    /// The top of the source tree of the suite that is configured in `folder`.
    fn suite(&mut self, folder: &Path) -> Result<Place, DiscoveryError> {
        if let Some(place) = self.suites.get(folder) {
            return Ok(place.clone());
        }
        let real = canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
        let files = self.files(folder, None)?;
        let configured = self.loader.site(&real, &files)?.unwrap_or(real);
        if configured != folder {
            let place = self.suite(&configured)?;
            self.suites.insert(folder.to_owned(), place.clone());
            return Ok(place);
        }
        // A wavelit.toml at the top of a checkout applies to the checkout's tests.
        let mut above = Vec::new();
        for ancestor in folder.ancestors().skip(1).take_while(|_| !files.name_suite()) {
            match self.files(ancestor, None)? {
                files if files.start_suite() => break,
                files => above.insert(0, files),
            }
        }
        let Root { name, source_root, exec_root, layer } =
            self.loader.root(folder, &files, &above)?;
        let suite = Arc::new(Suite {
            name,
            source_root: source_root.clone(),
            exec_root,
            is_configured: files.start_suite()
                || files.has_toml()
                || config::is_llvm_test_folder(folder),
            config: layer.config.clone(),
            is_preset: layer.is_preset(),
            skipped_config: files.suite.clone().filter(|_| layer.is_preset()),
            index: self.suites.len(),
            python: self.loader.python.clone(),
        });
        let place = Place {
            suite,
            root: layer.python,
            layer,
            folder: source_root,
            in_suite: Path::new("").into(),
            prefix: String::new(),
        };
        self.suites.insert(folder.to_owned(), place.clone());
        Ok(place)
    }

    /// Applies the configuration files of the place's own folder.
    fn enter(
        &mut self,
        mut place: Place,
        listing: Option<&Listing>,
    ) -> Result<Place, DiscoveryError> {
        let files = self.files(&place.folder, listing)?;
        if files.adjust_folder() {
            let key = (place.suite.index, place.folder.clone());
            place.layer = match self.layers.get(&key) {
                Some(layer) => layer.clone(),
                None => self.loader.folder(&place.layer, &files, place.prefix.is_empty())?,
            };
            self.layers.insert(key, place.layer.clone());
        }
        Ok(place)
    }

    fn add_path(&mut self, given: &Path, path: &Path, root: &Path) -> Result<(), DiscoveryError> {
        let before = self.tests.len();
        let mut place = self.suite(root)?;
        let relative = path.strip_prefix(root).unwrap_or(Path::new(""));
        let metadata = place.folder.join(relative).metadata();
        let metadata = metadata.map_err(|reason| DiscoveryError::new(given, reason))?;
        let mut names = relative.iter();
        let file = if metadata.is_dir() { None } else { names.next_back() };
        for name in names {
            place = self.enter(place, None)?.child(name);
        }
        let mut advice = String::new();
        if let Some(name) = file {
            let place = self.enter(place, None)?;
            self.add_file(&place, name, true)?;
            advice =
                format!(" (the suffixes of tests there are {:?})", place.layer.config.suffixes);
        } else {
            self.search_from(place)?;
        }
        if self.tests.len() == before {
            self.warn(format!("input '{}' contained no tests{advice}", given.display()));
        }
        Ok(())
    }

    fn search_from(&mut self, place: Place) -> Result<(), DiscoveryError> {
        let (real, listing) = (place.folder.clone(), list(&place.folder));
        self.search(place, real, listing)
    }

    /// Adds the tests in and below a folder. `real` is its path without the links that led there.
    fn search(
        &mut self,
        place: Place,
        real: PathBuf,
        listing: io::Result<Listing>,
    ) -> Result<(), DiscoveryError> {
        let key = (place.suite.index, real);
        if self.entered.contains(&key) {
            self.warn(format!(
                "{} leads back to a folder above it, and is skipped",
                place.folder.display()
            ));
            return Ok(());
        }
        let listing = match listing {
            Ok(listing) => listing,
            Err(error) => {
                self.add_unusable_folder(
                    &place,
                    DiscoveryError::new(&place.folder, Fault::Folder(error)),
                );
                return Ok(());
            }
        };
        let inherited_format_is_usable = !matches!(place.layer.config.format, Format::Unusable(_));
        let place = self.enter(place, Some(&listing))?;
        let (config, before) = (place.layer.config.clone(), self.tests.len());
        if config.standalone_tests {
            if !config.suffixes.is_empty() || !config.excludes.is_empty() {
                self.warn("standalone_tests is set, but so are suffixes or excludes".to_owned());
            }
            return Ok(());
        }

        self.add_programs(&place);
        if let Format::Python = config.format {
            self.add_from_python(&place, None)?;
        }
        self.entered.push(key.clone());
        for (name, kind) in &listing {
            let path = || place.folder.join(name);
            let is_excluded = config
                .excludes
                .iter()
                .map(String::as_str)
                .chain(NEVER_SEARCHED)
                .any(|it| it == name);
            if !(kind.is_dir() || (kind.is_symlink() && path().is_dir())) {
                self.add_file(&place, name, false)?;
            } else if !is_excluded {
                let target = kind.is_symlink().then(|| canonicalize(path()).ok()).flatten();
                self.search_subfolder(
                    place.child(name),
                    target.unwrap_or_else(|| key.1.join(name)),
                )?;
            }
        }
        self.entered.pop();

        // Its configuration may be what would have shown us its tests.
        if let Format::Unusable(reason) = &config.format
            && self.tests.len() == before
            && (inherited_format_is_usable || self.entered.is_empty() || place.prefix.is_empty())
        {
            self.add_unusable_folder(&place, reason.clone());
        }
        Ok(())
    }

    /// A subfolder may be a suite of its own, configured in the build tree or beside its tests.
    fn search_subfolder(&mut self, place: Place, real: PathBuf) -> Result<(), DiscoveryError> {
        let built = place.suite.exec_root.as_ref().map(|root| root.join(&place.in_suite));
        let built = built.filter(|folder| *folder != place.folder && folder.is_dir());
        if let Some(folder) = built
            && self.files(&folder, None)?.start_suite()
        {
            return self.search_suite(&folder);
        }
        let listing = list(&place.folder);
        let is_checkout = place.layer.is_preset() && config::is_llvm_test_folder(&place.folder);
        if self.files(&place.folder, listing.as_ref().ok())?.start_suite() || is_checkout {
            return self.search_suite(&place.folder);
        }
        self.search(place, real, listing)
    }

    fn search_suite(&mut self, folder: &Path) -> Result<(), DiscoveryError> {
        let place = self.suite(folder)?;
        // A build tree inside the sources leads back to the suite that is being searched.
        if self.entered.iter().any(|(suite, _)| *suite == place.suite.index) {
            return Ok(());
        }
        let (before, name) = (self.tests.len(), place.suite.name.clone());
        self.search_from(place)?;
        if self.tests.len() == before {
            self.warn(format!("test suite '{name}' contained no tests"));
        }
        Ok(())
    }

    fn add_file(
        &mut self,
        place: &Place,
        name: &OsStr,
        is_named: bool,
    ) -> Result<(), DiscoveryError> {
        let (config, text) = (&place.layer.config, name.to_string_lossy());
        let is_test = !text.starts_with('.')
            && config.suffixes.iter().any(|suffix| text.ends_with(suffix))
            && !config.excludes.iter().any(|excluded| *excluded == text);
        let kind = match &config.format {
            Format::Missing if is_named => {
                Kind::Unusable(DiscoveryError::new(&place.folder.join(name), Fault::NoFormat))
            }
            Format::Python if is_named => return self.add_from_python(place, Some(name)),
            Format::GoogleTest(_) if is_named => {
                Kind::GoogleTest { shard: None, cases: Arc::default() }
            }
            _ if !(is_test || (is_named && config.standalone_tests)) => return Ok(()),
            Format::Script(_) => Kind::Script,
            Format::Executable => Kind::Executable,
            Format::Unusable(reason) => Kind::Unusable(reason.clone()),
            Format::Missing | Format::GoogleTest(_) | Format::Python => return Ok(()),
        };
        let source = place.folder.join(name);
        let mut config = config.clone();
        if place.layer.chooses_groups() {
            let file = place.for_python(Some(name), self.options);
            let group = self.loader.python.group(&file, self.loader.report);
            let group = group.map_err(|error| DiscoveryError::new(&source, error))?;
            config = place.layer.config_in_group(group.as_deref());
        }
        self.tests.push(place.test(&config, &text, source, kind));
        Ok(())
    }

    /// Adds what a format written in Python finds in a folder, or makes of the file `name` in it.
    fn add_from_python(
        &mut self,
        place: &Place,
        name: Option<&OsStr>,
    ) -> Result<(), DiscoveryError> {
        let found =
            self.loader.python.find(&place.for_python(name, self.options), self.loader.report);
        for test in found.map_err(|error| DiscoveryError::new(&place.folder, error))? {
            let config = place.layer.config_in_group(test.group.as_deref());
            let (folder, kind) = (place.in_suite.clone(), Kind::Python(test.number));
            self.tests.push(Test::new(
                &place.suite,
                &config,
                folder,
                &test.path,
                test.source,
                kind,
            ));
        }
        Ok(())
    }

    fn add_programs(&mut self, place: &Place) {
        let config = &place.layer.config;
        let Format::GoogleTest(format) = &config.format else { return };
        for (path, program) in googletest::programs(format, &place.folder) {
            if !self.programs.insert(normalize(&program)) {
                self.warn(format!(
                    "{} is skipped: it has been found once already",
                    program.display()
                ));
                continue;
            }
            for (suffix, kind) in googletest::shards(format, &program, config, self.options) {
                self.tests.push(place.test(
                    config,
                    &(path.clone() + &suffix),
                    program.clone(),
                    kind,
                ));
            }
        }
    }

    /// Makes a folder that cannot be searched count as one unresolved test.
    fn add_unusable_folder(&mut self, place: &Place, reason: DiscoveryError) {
        let name = if place.prefix.is_empty() { "." } else { "" };
        self.tests.push(place.test(
            &place.layer.config,
            name,
            place.folder.clone(),
            Kind::Unusable(reason),
        ));
    }

    fn warn(&mut self, message: String) {
        self.loader.report(Severity::Warning, message);
    }
}

type Listing = Vec<(OsString, FileType)>;

/// One level at a time, since a folder's own configuration says which of its subfolders to enter.
fn list(folder: &Path) -> io::Result<Listing> {
    let entries = WalkDir::new(folder).min_depth(1).max_depth(1).into_iter();
    let entries = entries.map(|entry| match entry {
        Ok(entry) => Ok((entry.file_name().to_owned(), entry.file_type())),
        Err(error) => Err(error.into_io_error().unwrap_or(io::ErrorKind::Other.into())),
    });
    let mut listing = entries.collect::<io::Result<Listing>>()?;
    listing.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(listing)
}
