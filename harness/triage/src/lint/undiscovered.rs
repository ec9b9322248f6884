//! Finds the files that discovery passes over: tests with another suffix, and bare check files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use regex::bytes::Regex;
use walkdir::WalkDir;
use wavelit_base::files::read_regular;
use wavelit_base::text::is_utf16;
use wavelit_filecheck::triage::lint::{Finding, Rule};
use wavelit_lit::Test;

static RUN_LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[^\w\n]{0,8}RUN: ").unwrap());
/// Files that talk about tests, and copies that editors and `patch` leave.
const NO_TESTS: [&str; 9] = [".md", ".rst", ".cfg", ".cfg.py", ".in", ".orig", ".rej", ".bak", "~"];
const LARGEST: u64 = 16 << 20;

/// The files that `paths` name and the check files below them, if there are some, and no RUN line.
pub fn only_check_files(paths: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
        let entry = entry.ok()?;
        let text = read_regular(entry.path(), LARGEST).unwrap_or_default();
        let is_named = entry.depth() == 0 && !text.is_empty();
        if text.contains_str("RUN:") || is_utf16(&text) {
            return None;
        } else if is_named || text.contains_str("CHECK") {
            files.push(entry.into_path());
        }
    }
    Some(files).filter(|files| !files.is_empty())
}

/// Looks beside those of `tests` that lie below one of `folders`. A folder with no test at all is
/// left out on purpose, as is a file that a test names or that the configuration excludes. Each
/// file comes with its text.
pub fn undiscovered(tests: &[Arc<Test>], folders: &[PathBuf]) -> Vec<(PathBuf, Finding, Vec<u8>)> {
    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    for test in tests.iter().filter(|test| test.has_script()) {
        let folder =
            test.source().parent().filter(|it| folders.iter().any(|top| it.starts_with(top)));
        folder.into_iter().for_each(|folder| by_folder.entry(folder).or_default().push(test));
    }
    by_folder.into_iter().flat_map(|(folder, tests)| in_folder(folder, &tests)).collect()
}

fn in_folder(folder: &Path, tests: &[&Arc<Test>]) -> Vec<(PathBuf, Finding, Vec<u8>)> {
    let known: BTreeSet<_> = tests.iter().map(|test| test.source()).collect();
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let others: BTreeSet<_> = files.filter(|file| !known.contains(&**file)).collect();
    let finding = |file: PathBuf| {
        let name = file.file_name()?.to_str()?;
        let is_left_out = name.starts_with('.')
            || NO_TESTS.iter().any(|end| name.ends_with(end))
            || tests[0].config().excludes(name);
        let text = read_regular(&file, LARGEST).ok().filter(|_| !is_left_out)?;
        let (line, _) = (1..).zip(text.lines()).find(|(_, line)| RUN_LINE.is_match(line))?;
        let names_it =
            |test: &&Path| read_regular(test, LARGEST).is_ok_and(|it| it.contains_str(name));
        let finding = Finding {
            line,
            rule: Rule::NeverRun,
            message: "it has RUN lines, but not the suffix of a test, so it never runs".to_owned(),
            fix: "rename it, or add its suffix to the configuration".to_owned(),
        };
        (!known.iter().any(names_it)).then_some((file, finding, text))
    };
    others.into_iter().filter_map(finding).collect()
}
