//! How a test calls FileCheck, read from its RUN lines without running them.
//!
//! The text is searched, not parsed as a shell would, so that both arms of a `%if` count.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use wavelit_filecheck::Options;
use wavelit_filecheck::triage::lint::Prefixes;
use wavelit_lit::Script;

use crate::triage::session::Session;

/// A call, up to the next operator outside quotes.
static CALL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)filecheck(?:\.exe)?["']?\s((?:"[^"]*"|'[^']*'|[^|;&])*)"#).unwrap()
});
static PREFIX_OPTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"-(check|comment)-prefix(?:es)?[= ]+["']?([-\w,%${}"']+)"#).unwrap()
});

#[derive(Default)]
pub struct Calls {
    pub prefixes: Prefixes,
    /// The distinct ways in which the file itself is read.
    pub options: Vec<Options>,
    /// The names of other check files, each with a prefix that is used in it.
    borrowed: Vec<(String, String)>,
    /// Whether there is any way to get an output.
    pub can_run: bool,
}

impl Calls {
    /// A file that cannot be read or parsed has none; linting it says why.
    pub fn of(session: &Session, index: usize) -> Self {
        let (test, runner) = match session {
            Session::Saved { saved, .. } => {
                return Self { can_run: true, ..Self::with(saved.options.clone()) };
            }
            Session::Suite { tests, runner } => (&tests[index], runner),
        };
        let text = test
            .has_script()
            .then(|| crate::files::read(test.source()).ok())
            .flatten()
            .unwrap_or_default();
        let script = Script::parse(&text).unwrap_or_default();
        if !script.has_commands() {
            return Self::with(Options::default());
        }
        let mut calls = Self { can_run: true, ..Self::default() };
        let (text, own) =
            (String::from_utf8_lossy(&text), test.source().file_name().unwrap_or_default());
        let run_lines = runner.expand(test, &script).unwrap_or_default();
        for run_line in &run_lines {
            calls.add(&run_line.expanded, &own.to_string_lossy(), true);
            if run_line.written.contains("%if") {
                calls.add(&run_line.written, "%s", false);
            }
        }
        if run_lines.is_empty() {
            calls.add(&text.replace("\\\n", " ").replace('\n', "|"), "%s", false);
        }
        // A prefix that only a comment, a macro or a disabled RUN line names is left on purpose.
        for line in
            text.lines().filter(|line| line.contains("-check-prefix") || line.contains("FileCheck"))
        {
            let named: Vec<_> = prefixes_in(line, "check").collect();
            let is_default =
                named.is_empty() && line.contains("| FileCheck") && !line.contains("RUN:");
            let named = named.into_iter().chain(is_default.then_some("CHECK"));
            let starts = named.map(|prefix| prefix.split(['%', '$']).next().unwrap_or_default());
            let unused =
                starts.filter(|start| !start.is_empty() && !calls.prefixes.used.contains(*start));
            calls.prefixes.excused.extend(unused.map(str::to_owned).collect::<Vec<_>>());
        }
        calls
    }

    fn with(options: Options) -> Self {
        let mut calls = Self::default();
        calls.record(&options);
        Self { options: vec![options], ..calls }
    }

    fn record(&mut self, options: &Options) {
        self.prefixes.used.extend(check_prefixes(options));
        self.prefixes.comments.extend(options.comment_prefixes.iter().cloned());
    }

    /// Adds the calls in a command. `own` is how it names the test itself.
    fn add(&mut self, command: &str, own: &str, is_exact: bool) {
        for call in CALL.captures_iter(command) {
            let arguments = &call[1];
            let mut options = Options::default();
            options.check_prefixes = prefixes_in(arguments, "check").map(str::to_owned).collect();
            options.comment_prefixes =
                prefixes_in(arguments, "comment").map(str::to_owned).collect();
            options.match_full_lines = arguments.contains("-match-full-lines");
            options.strict_whitespace = arguments.contains("-strict-whitespace");
            options.ignore_case = arguments.contains("-ignore-case");
            options.allow_unused_prefixes = true;
            self.record(&options);

            let files = arguments
                .split_whitespace()
                .filter_map(|word| word.trim_matches(['"', '\'']).rsplit('/').next());
            if !files.clone().any(|name| name == own) {
                for name in files.filter(|name| name.contains('.')) {
                    self.borrowed
                        .extend(check_prefixes(&options).map(|prefix| (name.to_owned(), prefix)));
                }
            } else if is_exact && !self.options.contains(&options) {
                self.options.push(options);
            }
        }
    }
}

fn check_prefixes(options: &Options) -> impl Iterator<Item = String> {
    let default = options.check_prefixes.is_empty().then(|| "CHECK".to_owned());
    options.check_prefixes.iter().cloned().chain(default)
}

/// The values of `--check-prefix(es)` or of `--comment-prefixes`.
fn prefixes_in<'a>(text: &'a str, kind: &'a str) -> impl Iterator<Item = &'a str> {
    let options = PREFIX_OPTION.captures_iter(text).map(|found| found.extract().1);
    let lists =
        options.filter(move |[found, _]| *found == kind).flat_map(|[_, list]| list.split(','));
    lists
        .map(|prefix| prefix.trim_end_matches("%}").trim_matches(['"', '\'']))
        .filter(|prefix| !prefix.is_empty())
}

/// Counts a prefix as used where another test has this one as its check file.
pub fn lend_prefixes(calls: &mut [Calls], files: &[&Path]) {
    let mut lent = FxHashMap::<String, Vec<String>>::default();
    for (name, prefix) in calls.iter_mut().flat_map(|calls| calls.borrowed.drain(..)) {
        lent.entry(name).or_default().push(prefix);
    }
    for (calls, file) in calls.iter_mut().zip(files) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        calls.prefixes.used.extend(lent.get(&*name).into_iter().flatten().cloned());
    }
}
