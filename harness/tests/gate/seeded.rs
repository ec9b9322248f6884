//! Real known failures, LLVM 19's tests under LLVM 22: one more broken line of output is always
//! caught, and a harmless edit of the test never is.

use std::fs;
use std::path::Path;
use std::process::Command;

use regex::Regex;

use super::Project;
use crate::support::{self, Finish, Finished};

const TESTS: u64 = 30;
const ROUNDS: usize = 10;

/// A test with one RUN line, which fails, and what `opt` prints for it.
struct Known {
    text: String,
    /// From `opt` up to the pipe.
    command: String,
    output: String,
    /// Each word whose loss leaves a directive with no match, and the index of its line.
    guarded: Vec<(usize, String)>,
}

/// The smallest such tests, since a debug build matches slowly.
fn known_failures(tools: &Path, tree: &Path) -> Vec<Known> {
    let run_line = Regex::new(r"RUN: (opt [^|\\\n]*)\| FileCheck %s *\n").unwrap();
    let mut files = support::files_below(tree);
    files.sort_by_cached_key(|file| file.metadata().unwrap().len());
    let known = |file: &std::path::PathBuf| {
        let text = fs::read_to_string(file).ok()?;
        let command = run_line.captures(&text)?[1].to_owned();
        let is_plain = text.matches("RUN:").count() == 1 && text.matches("CHECK").count() >= 10;
        let has_conditions = ["REQUIRES:", "XFAIL:", "@LINE", "%t", "%S"]
            .iter()
            .any(|it| command.contains(it) || (!it.starts_with('%') && text.contains(it)));
        // These are the commonest changes between the releases. Looking saves running most tests.
        let drifts = ["getelementptr inbounds", "nocapture", "<i32 ", "<i8 "]
            .iter()
            .any(|it| text.contains(it));
        if !is_plain || has_conditions || !drifts {
            return None;
        }
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("{}/{}", tools.display(), command.replace("%s", "\"$0\"")));
        let opt = shell.arg(file).finish();
        let check =
            support::wavelit(["filecheck", "--dump-input=never"]).arg(file).feed(&opt.stdout);
        let guarded = (opt.code == Some(0) && check.code == Some(1))
            .then(|| guarded_words(&text, &opt.stdout));
        Some(Known {
            guarded: guarded.filter(|it| !it.is_empty())?,
            text,
            command,
            output: opt.stdout,
        })
    };
    files.iter().filter_map(known).take(support::cases(TESTS) as usize).collect()
}

/// By a rule that shares nothing with the gate's: a directive matches a line that has its literal
/// parts in order. Those that match one line alone are of use.
fn guarded_words(test: &str, output: &str) -> Vec<(usize, String)> {
    let directive = Regex::new(r"CHECK(?:-NEXT|-DAG|-SAME|-LABEL)?: *(.*)").unwrap();
    let hole = Regex::new(r"\[\[.*?\]\]+|\{\{.*?\}\}+").unwrap();
    let variable = Regex::new(r"\[\[[^:\]]*\]\]").unwrap();
    let single_blanks = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let lines: Vec<_> = output.lines().map(single_blanks).collect();
    let mut guarded = Vec::new();
    for found in directive.captures_iter(test) {
        let pattern = single_blanks(&found[1]);
        let parts: Vec<_> = hole.split(&pattern).collect();
        let matches = |line: &str| {
            parts.iter().try_fold(line, |rest, part| Some(rest.split_once(part)?.1)).is_some()
        };
        let words = parts.iter().flat_map(|part| part.split(|it: char| !it.is_alphanumeric()));
        let matching: Vec<_> = (0..lines.len()).filter(|&index| matches(&lines[index])).collect();
        if let ([index], Some(word)) = (&matching[..], words.max_by_key(|word| word.len())) {
            // The holes must hold as well, which FileCheck itself can say.
            let alone = variable.replace_all(&pattern, "{{.*}}");
            let checks = wavelit_filecheck::CheckFile::parse(
                "",
                format!("CHECK: {alone}"),
                Default::default(),
            );
            let cancel = Default::default();
            let run = checks.ok().and_then(|it| {
                wavelit_filecheck::CheckRun::new(it, "", &*lines[*index], &cancel).ok()
            });
            if word.len() > 1 && run.is_some_and(|run| run.passed()) {
                guarded.push((*index, word.to_owned()));
            }
        }
    }
    guarded
}

fn setting() -> Option<(std::path::PathBuf, Vec<Known>)> {
    let (tools, tree) = (support::llvm_tools()?, support::corpus("upstream/llvm-19-drift")?);
    let known = known_failures(&tools, &tree);
    assert!(known.len() as u64 >= TESTS, "only {} tests serve", known.len());
    Some((tools, known))
}

#[track_caller]
fn expect(finished: &Finished, conclusion: &str, project: Project) -> Project {
    if !finished.stdout.contains(conclusion) {
        let verdicts = finished.stdout.split_once("Total Discovered").unwrap_or_default().1;
        panic!("no {conclusion:?} in {}:\n{verdicts}", project.0.keep().display());
    }
    project
}

#[test]
fn regressions_are_caught_and_harmless_edits_are_not() {
    let Some((tools, known)) = setting() else { return };
    let mut random = fastrand::Rng::with_seed(1);

    let mut project = Project::new(&[]);
    for (index, test) in known.iter().enumerate() {
        project.write(&format!("{index}.ll"), &test.text.replace(&test.command, "cat %s.out "));
        project.write(&format!("{index}.ll.out"), &test.output);
    }
    project.gate("-q --update-baseline").exits(0);
    for _ in 0..ROUNDS {
        for (index, test) in known.iter().enumerate() {
            let (line, word) = random.choice(&test.guarded).unwrap();
            let mut lines: Vec<_> = test.output.lines().map(|line| format!("{line}\n")).collect();
            lines[*line] =
                if random.bool() { lines[*line].replace(word, "?") } else { String::new() };
            project.write(&format!("{index}.ll.out"), &lines.concat());
        }
        let finished = project.gate("-q");
        project = expect(&finished, &format!("Gate failed: {} regressions.", known.len()), project);
    }

    let mut project = Project::new(&[]);
    let gate = format!("-q --tools {}", tools.display());
    known
        .iter()
        .enumerate()
        .for_each(|(index, it)| project.write(&format!("{index}.ll"), &it.text));
    project.gate(&format!("{gate} --update-baseline")).exits(0);
    for _ in 0..ROUNDS {
        for (index, test) in known.iter().enumerate() {
            project.write(&format!("{index}.ll"), &harmless_edit(&test.text, &mut random));
        }
        let finished = project.gate(&format!("{gate} --strict"));
        project =
            expect(&finished, &format!("no regressions, {} known failures.", known.len()), project);
    }
}

fn harmless_edit(text: &str, random: &mut fastrand::Rng) -> String {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    for _ in 0..random.usize(1..4) {
        let anywhere = random.usize(..=lines.len());
        match random.u8(..7) {
            0 => lines.insert(anywhere, "\n\n".to_owned()),
            1 => lines.insert(anywhere, "; COM: CHECK-NEXT: ret void".to_owned()),
            2 => lines.insert(anywhere, "; RUN: true".to_owned()),
            3 => lines.insert(anywhere, "; OTHER-LABEL: define\n; OTHER-NEXT: ret".to_owned()),
            4 => {
                let run =
                    lines.remove(lines.iter().position(|it| it.contains("RUN: opt")).unwrap());
                lines.insert(anywhere.min(lines.len()), run);
            }
            5 => lines.iter_mut().for_each(|line| *line = line.replace("-NEXT: ", "-NEXT:\t  ")),
            _ => lines.push(format!("%unrelated{} = type {{ i8 }}", lines.len())),
        }
    }
    lines.join(if random.bool() { "\n" } else { "\r\n" }) + "\n"
}
