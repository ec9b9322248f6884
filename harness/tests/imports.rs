//! Imports point one way: between crates, and between the analyzer's folders.

use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::{files_below, repository};

/// Each crate, and those that it may use besides what they may. The binary may use all.
const CRATES: &[(&str, &[&str])] = &[
    ("base", &[]),
    ("analyzer", &["base"]),
    ("process", &["base"]),
    ("filecheck", &["base"]),
    ("shell", &["process"]),
    ("lit", &["shell", "filecheck"]),
    ("triage", &["lit"]),
    ("gate", &["triage"]),
    ("standin", &["shell", "analyzer"]),
];

/// The same for the analyzer's folders and files. Those not listed make up its public API.
const LAYERS: &[(&str, &[&str])] = &[
    ("support", &[]),
    ("releases", &["support"]),
    ("gpu", &["releases"]),
    ("graph", &["support"]),
    ("ssa", &["graph"]),
    ("analyses", &["ssa"]),
    ("frontend", &["ssa", "gpu"]),
    ("output", &["analyses", "frontend"]),
    ("ir/model", &["frontend"]),
    ("ir/print", &["ir/model"]),
    ("ir/read", &["ir/print"]),
    ("ir/verify", &["ir/model"]),
    ("ir/upgrade", &["ir/read", "ir/verify"]),
    ("ir/lower", &["ir/print"]),
    ("ir", &["ir/upgrade", "ir/lower"]),
    ("mir/model", &["ir"]),
    ("mir/print", &["mir/model"]),
    ("mir/read", &["mir/model"]),
    ("mir/verify", &["mir/model"]),
    ("mir/lower", &["mir/print"]),
    ("mir", &["mir/read", "mir/verify", "mir/lower"]),
];

fn may_use(table: &[(&str, &[&str])], user: &str, used: &str) -> bool {
    let (_, below) = table.iter().find(|(name, _)| *name == user).expect(user);
    user == used || below.iter().any(|next| may_use(table, next, used))
}

#[test]
fn crates_depend_only_on_those_below_them() {
    let dependency = Regex::new(r"(?m)^wavelit-(\w+)").unwrap();
    let mut folders = vec![repository("analyzer")];
    folders.extend(fs::read_dir(repository("harness")).unwrap().map(|entry| entry.unwrap().path()));
    folders.retain(|folder| folder.join("Cargo.toml").exists());
    assert_eq!(folders.len(), CRATES.len());
    for folder in folders {
        let user = folder.file_name().unwrap().to_str().unwrap();
        for used in
            dependency.captures_iter(&fs::read_to_string(folder.join("Cargo.toml")).unwrap())
        {
            assert!(may_use(CRATES, user, &used[1]), "{user} depends on {}", &used[1]);
        }
    }
}

/// The layer that holds a path such as `ir/model/types/Type`, or else the path's first name.
fn layer_of(path: &str) -> &str {
    let holds = |name: &&str| format!("{path}/").starts_with(&format!("{name}/"));
    let layer = LAYERS.iter().map(|&(name, _)| name).find(holds);
    layer.unwrap_or(path.split('/').next().unwrap())
}

/// The layers that a module names through `crate::` or `super::`, outside comments and unit tests.
fn imported(module: &str, source: &str) -> BTreeSet<String> {
    static IGNORED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"//.*|pub\(in .*?\)|(?s)#\[cfg\(test\)\]\nmod tests \{.*").unwrap()
    });
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(?:crate|super)(?:::\w+)*(?:::\{([^;]*)\})?").unwrap());
    static BRANCH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\w+(?:::\w+)*)(?:::\{[^}]*\})?").unwrap());
    let mut layers = BTreeSet::new();
    for found in PATH.captures_iter(&IGNORED.replace_all(source, "")) {
        let stem = found[0].split("::{").next().unwrap();
        let list = found.get(1).map_or("self", |list| list.as_str());
        for branch in BRANCH.captures_iter(list).filter(|_| found[0].contains("::")) {
            let mut path: Vec<_> = module.split('/').collect();
            for name in stem.split("::").chain(branch.get(1).unwrap().as_str().split("::")) {
                match name {
                    "crate" => path.clear(),
                    "super" => drop(path.pop()),
                    _ => path.push(name),
                }
            }
            layers.insert(layer_of(&path.join("/")).to_owned());
        }
    }
    layers
}

#[test]
fn imports_are_found_however_they_are_written() {
    let source = "use crate::{a::{x, y}, B}; // crate::c\nuse super::super::read::X;\n\
        pub(in crate::mir) fn f() { crate::d::e::g(); super::h() }";
    assert_eq!(
        Vec::from_iter(imported("ir/model/types", source)),
        ["B", "a", "d", "ir/model", "ir/read"]
    );
}

#[test]
fn the_analyzers_layers_import_only_those_below_them() {
    let root = repository("analyzer/src");
    let mut upward = Vec::new();
    for file in files_below(&root) {
        let path = file.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        let module = path.trim_end_matches(".rs").trim_end_matches("/mod");
        let user = layer_of(module);
        if LAYERS.iter().any(|(name, _)| *name == user) && !module.ends_with("/tests") {
            let layers = imported(module, &fs::read_to_string(&file).unwrap()).into_iter();
            let wrong = layers.filter(|used| !may_use(LAYERS, user, used));
            upward.extend(wrong.map(|used| format!("{path} uses {used}")));
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}
