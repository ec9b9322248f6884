//! Finds the checks that regenerating a test has silently dropped.
//!
//! When two RUN lines with one prefix disagree about a function, the scripts write no checks for it
//! and the test passes. Checks may well move from one prefix to another, so what is compared is,
//! for the prefixes of each RUN line, which functions they check.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::written::{Directive, commands, prefix_sets};

/// What a script writes for a prefix that it has no use for.
const FILLER: &str = "{{.*}}";
/// How many names are given for one RUN line.
const MOST_NAMED: usize = 6;

static FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^\s*define\b[^@\n]*@"?([^"(\s]+)|^name:\s+['"]?([^'"\s]+)"#)
        .expect("it is valid")
});

/// One version of a test.
struct Checks<'a> {
    /// Each directive, with the last line of code before it.
    directives: Vec<(Directive<'a>, &'a str)>,
}

impl<'a> Checks<'a> {
    fn new(text: &'a str, prefixes: &BTreeSet<&str>) -> Self {
        let (mut directives, mut code) = (Vec::new(), "");
        for line in text.lines().map(str::trim) {
            match Directive::of(line).filter(|directive| prefixes.contains(directive.prefix)) {
                Some(directive) if directive.pattern == FILLER => {}
                Some(directive) => directives.push((directive, code)),
                None if line.is_empty()
                    || ["//", "#", ";"].iter().any(|it| line.starts_with(it)) => {}
                None => code = line,
            }
        }
        Self { directives }
    }

    /// The things that these prefixes check, each with whether that goes beyond its label.
    fn subjects(&self, prefixes: &[&str], is_by_line: bool) -> BTreeSet<(&'a str, bool)> {
        let (mut subjects, mut label) = (BTreeSet::new(), "");
        for (directive, code) in self.directives.iter().filter(|it| prefixes.contains(&it.0.prefix))
        {
            let is_label = directive.suffix == "-LABEL";
            if is_label {
                label = function_name(directive.pattern);
            }
            subjects.insert((if is_by_line { code } else { label }, !is_label));
        }
        subjects
    }

    fn count_nots(&self) -> usize {
        self.directives.iter().filter(|(directive, _)| directive.suffix == "-NOT").count()
    }
}

/// What a script has dropped from a test.
pub(super) struct Losses {
    /// For each RUN line that checks fewer functions, its prefixes and their names.
    pub functions: Vec<String>,
    pub has_fewer_nots: bool,
}

/// `is_by_line` is for the tests that have checks after each instruction, and no functions.
pub(super) fn losses(old: &str, new: &str, is_by_line: bool) -> Losses {
    let commands = commands(old.as_bytes());
    let sets: BTreeSet<_> = commands.iter().flat_map(|command| prefix_sets(command)).collect();
    let prefixes = sets.iter().flatten().copied().collect();
    let (before, after) = (Checks::new(old, &prefixes), Checks::new(new, &prefixes));

    // A label that was added by hand need not be a function's.
    let defined = FUNCTION.captures_iter(old).filter_map(|it| it.get(1).or(it.get(2)));
    let mut functions: BTreeSet<_> = defined.map(|name| name.as_str()).collect();
    let labels = before
        .directives
        .iter()
        .filter(|(it, _)| it.suffix == "-LABEL" && it.pattern.contains('@'));
    functions.extend(labels.map(|(label, _)| function_name(label.pattern)));

    let describe = |set: &Vec<&str>| {
        let (had, has) = (before.subjects(set, is_by_line), after.subjects(set, is_by_line));
        let is_lost = |&&(name, is_beyond_label): &&(&str, bool)| {
            (is_by_line || functions.contains(name)) && !has.contains(&(name, is_beyond_label))
        };
        let mut lost: Vec<_> = had.iter().filter(is_lost).map(|(name, _)| *name).collect();
        lost.dedup();
        if lost.is_empty() && has.is_empty() && !had.is_empty() {
            lost.push("everything");
        }
        let more = lost.len().checked_sub(MOST_NAMED).filter(|&more| more > 0);
        let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
        lost.truncate(MOST_NAMED);
        (!lost.is_empty())
            .then(|| format!("{} no longer checks {}{more}", set.join(","), lost.join(", ")))
    };
    Losses {
        functions: sets.iter().filter_map(describe).collect(),
        has_fewer_nots: after.count_nots() < before.count_nots(),
    }
}

/// The function in a label of any of the scripts: `define void @f(`, `f:`, `name: f` or `'f'`.
fn function_name(label: &str) -> &str {
    let is_outside = |c: char| !c.is_alphanumeric() && !"_.$-".contains(c);
    let mut symbols = label
        .split('@')
        .skip(1)
        .filter_map(|rest| rest.trim_start_matches('"').split(is_outside).next());
    let name = symbols.find(|name| !name.is_empty());
    name.or_else(|| label.split(is_outside).rfind(|word| word.contains(char::is_alphanumeric)))
        .unwrap_or(label)
}
