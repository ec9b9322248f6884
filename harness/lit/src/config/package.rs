//! Finds the lit package that a suite would run under, without starting Python.
//!
//! The order is the one that the Python process follows: the tree's own package, since a
//! configuration suits its own release; then what Python imports; then one beside a `lit` program.

use std::env::split_paths;
use std::fs;
use std::path::{Path, PathBuf};

use wavelit_process::system;

use super::read;
use crate::Options;

/// Names the interpreter, in place of `python3` on `PATH`.
pub(crate) const INTERPRETER_VARIABLE: &str = "WAVELIT_PYTHON";

/// The numbers under which packagers may install `lit-NN`.
const NUMBERED: std::ops::RangeInclusive<u32> = 14..=40;

pub(crate) fn interpreter(options: &Options) -> &str {
    options.variable(INTERPRETER_VARIABLE).unwrap_or(system::PYTHON)
}

/// The major version of the package for the configuration `file`, whose text is `source`.
pub(super) fn version(file: &Path, source: &str, options: &Options) -> Option<u32> {
    let folder = in_tree(file, source).or_else(|| imported(options)).or_else(|| installed(options));
    let module = read(&folder?.join("lit/__init__.py")).ok()?;
    module.split_once("__versioninfo__ = (")?.1.split_once(',')?.0.parse().ok()
}

/// The package of the checkout that `file` lies in, or that it names as a site configuration.
pub(crate) fn in_tree(file: &Path, source: &str) -> Option<PathBuf> {
    let named = source.lines().find_map(|line| {
        let value = line.trim_start().strip_prefix("config.llvm_src_root")?;
        Some(file.with_file_name("").join(value.split(['"', '\'']).nth(1)?))
    });
    let roots = named.as_deref().into_iter().chain(file.ancestors().skip(1));
    roots.flat_map(|root| [root.join("utils/lit"), root.join("llvm/utils/lit")]).find(holds_lit)
}

/// The usual places of Python's own search. Only Python knows them all.
fn imported(options: &Options) -> Option<PathBuf> {
    let listed = options.variable("PYTHONPATH").into_iter().flat_map(split_paths);
    let of_interpreter = || {
        let name = interpreter(options);
        let found = search_path(options).find_map(|folder| system::executable(&folder.join(name)));
        let program = found.unwrap_or(options.cwd.join(name));
        let prefix = program.parent()?.parent()?;
        // On Windows, an interpreter outside a virtual environment lies in its prefix.
        let mut prefixes = vec![prefix.join("local"), prefix.into(), program.parent()?.into()];
        if !prefix.join("pyvenv.cfg").exists() {
            prefixes
                .splice(..0, options.variable("HOME").map(|home| Path::new(home).join(".local")));
        }
        prefixes.iter().flat_map(|prefix| site_packages(prefix)).find(holds_lit)
    };
    listed.map(|folder| options.cwd.join(folder)).find(holds_lit).or_else(of_interpreter)
}

/// Where packagers put a lit that Python does not import by itself.
pub(crate) fn installed(options: &Options) -> Option<PathBuf> {
    let given = options.path.iter().chain(&options.tools).cloned();
    let folders: Vec<_> = given.chain(search_path(options)).collect();
    let numbered = NUMBERED.rev().map(|number| format!("lit-{number}"));
    ["lit", "llvm-lit"].map(str::to_owned).into_iter().chain(numbered).find_map(|name| {
        let program = folders.iter().map(|folder| folder.join(&name)).find(|it| it.is_file())?;
        let program = system::canonicalize(program).ok()?;
        let prefix = program.parent()?.parent()?;
        let own = [prefix.join("utils/lit"), prefix.join("build/utils/lit")];
        own.into_iter().chain(site_packages(prefix)).find(holds_lit)
    })
}

fn search_path(options: &Options) -> impl Iterator<Item = PathBuf> {
    options.variable("PATH").into_iter().flat_map(split_paths)
}

fn site_packages(prefix: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten();
    let pythons = entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"python3"));
    let pythons = pythons.map(|it| it.path()).chain(cfg!(windows).then(|| prefix.join("Lib")));
    pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name)))
}

#[expect(clippy::ptr_arg, reason = "it is given to `find`")]
fn holds_lit(folder: &PathBuf) -> bool {
    folder.join("lit/LitConfig.py").is_file()
}
