//! The commands in the README and the docs do what they say.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{BINARY, Finish, Finished, Scratch, corpus, files_below, program, repository};

fn pages() -> Vec<PathBuf> {
    let docs = files_below(&repository("docs")).into_iter();
    docs.filter(|page| page.extension().is_some_and(|suffix| suffix == "md"))
        .chain([repository("README.md")])
        .collect()
}

fn code_blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Runs a line in a copy of the project's data, with the binary under test as `wavelit`.
fn shell(scratch: &Scratch, line: &str) -> Finished {
    let script = format!("wavelit() {{ \"$0\" \"$@\"; }}\n{line}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, BINARY]).current_dir(scratch.path());
    shell.env("XDG_CACHE_HOME", scratch.path()).env_remove("WAVELIT_LLVM").finish()
}

fn project_data() -> Scratch {
    let scratch = Scratch::new();
    for folder in ["docs", "suites"] {
        scratch.copy(&repository(folder), folder);
    }
    scratch
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn transcripts_show_what_the_commands_print() {
    let scratch = project_data();
    let mut checked = 0;
    for page in ["README.md", "docs/analyzer.md", "docs/kernels.md", "docs/triage.md"] {
        let page = fs::read_to_string(repository(page)).unwrap();
        for block in code_blocks(&page, "console") {
            for exchange in format!("\n{}", block.trim_end()).split("\n$ ").skip(1) {
                let (command, expected) = exchange.split_once('\n').unwrap();
                assert_eq!(shell(&scratch, command).stdout.trim_end(), expected, "{command}");
                checked += 1;
            }
        }
    }
    assert!(checked >= 4);
}

/// `.ci/run` runs the README's `cargo install` and `make test`, which a test cannot.
#[cfg(unix)]
#[test]
fn the_readmes_commands_work() {
    let (Some(tree), Some(make)) = (corpus("upstream/llvm-22"), program("make")) else { return };
    let scratch = project_data();
    std::os::unix::fs::symlink(tree, scratch.path().join("llvm-project")).unwrap();
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    let ci = fs::read_to_string(repository(".ci/run")).unwrap();
    for line in code_blocks(&readme, "sh").flat_map(str::lines) {
        let command = line.split(" #").next().unwrap().trim();
        match command.split_once(' ') {
            Some(("wavelit", _)) => drop(shell(&scratch, command).exits(0)),
            Some(("make", target)) => drop(
                Command::new(&make)
                    .args(["--dry-run", target])
                    .current_dir(repository(""))
                    .finish()
                    .exits(0),
            ),
            _ => assert!(ci.contains(command), "nothing runs `{command}`"),
        }
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            let slug = |heading: &str| {
                heading
                    .trim_start_matches('#')
                    .trim()
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(['`', ',', '.', '\''], "")
            };
            let has_anchor = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(anchor.is_empty() || has_anchor(), "{}: {link}", page.display());
        }
    }
}
