//! Recognises a checkout of LLVM that has not been built.

use std::path::Path;

/// Whether `folder` is where LLVM keeps its tests.
pub(crate) fn is_llvm_test_folder(folder: &Path) -> bool {
    folder.ends_with("llvm/test")
}

/// Whether a `lit.cfg.py` counts on a site configuration to have set up `lit.llvm` for it.
pub(super) fn needs_site_config(source: &str) -> bool {
    let imports =
        |line: &str| line.starts_with("from lit.llvm import") && line.contains("llvm_config");
    source.lines().any(imports)
        && !source.contains(".initialize(")
        && !source.contains("load_config(")
}

/// Whether CMake would make a site configuration from a template beside `config`.
pub(super) fn has_site_template(config: &Path) -> bool {
    ["lit.site.cfg.py.in", "lit.site.cfg.in"]
        .iter()
        .any(|name| config.with_file_name(name).exists())
}

/// The top-level statements of a `lit.cfg.py` that say which files are its tests.
pub(super) fn naming_statements(source: &str) -> impl Iterator<Item = &str> {
    ["\nconfig.name = ", "\nconfig.suffixes = ", "\nconfig.excludes = "].into_iter().filter_map(
        |start| {
            let statement = &source[source.find(start)? + 1..];
            let is_list = statement[start.len() - 1..].starts_with('[');
            statement.get(..=statement.find(if is_list { ']' } else { '\n' })?)
        },
    )
}
