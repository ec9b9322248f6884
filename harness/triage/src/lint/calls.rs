//! How a test calls FileCheck, read from its RUN lines without running them.
//!
//! The text is searched, not parsed as a shell would, so that both arms of a `%if` count.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use wavelit_base::files::{INPUT_LIMIT, read_file};
use wavelit_filecheck::Options;
use wavelit_filecheck::triage::CommandLine;
use wavelit_filecheck::triage::lint::Prefixes;
use wavelit_lit::{RunLine, Runner, Script, Test};

use crate::Saved;

/// A call, up to the next operator outside quotes.
static CALL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)filecheck(?:\.exe)?["']?\s((?:"[^"]*"|'[^']*'|[^|;&])*)"#).unwrap()
});

#[derive(Default)]
pub struct Calls {
    pub prefixes: Prefixes,
    /// The distinct ways in which the file itself is read.
    pub options: Vec<Options>,
    /// The names of other check files, each with a prefix that is used in it.
    borrowed: Vec<(String, String)>,
    pub run_lines: Vec<RunLine>,
    /// Whether there is any way to get an output.
    pub can_run: bool,
}

impl Calls {
    pub fn of_saved(file: &Path, saved: &Saved) -> Self {
        let mut calls = Self { can_run: true, ..Self::with(saved.options.clone()) };
        let revised = Self::of_check_file(&read_file(file, INPUT_LIMIT).unwrap_or_default());
        if revised.options.len() > 1 {
            calls.prefixes.used.extend(revised.prefixes.used);
        }
        calls
    }

    /// A file with no RUN line has the prefix `CHECK`, and as in rustc's tests, one for each of its
    /// `//@ revisions:` and any that its `filecheck-flags:` name.
    pub fn of_check_file(text: &[u8]) -> Self {
        let (mut calls, text) = (Self::with(Options::default()), String::from_utf8_lossy(text));
        for header in text.lines().filter_map(|line| line.trim_start().strip_prefix("//@")) {
            if let Some((_, flags)) = header.split_once("filecheck-flags:") {
                calls.prefixes.used.extend(CommandLine::read(flags).options.check_prefixes);
            }
            let revisions = header.trim_start().strip_prefix("revisions:").unwrap_or_default();
            for revision in revisions.split_whitespace() {
                let mut options = Options::default();
                options.check_prefixes = vec!["CHECK".to_owned(), revision.to_owned()];
                options.allow_unused_prefixes = true;
                calls.record(&options);
                calls.options.push(options);
            }
        }
        calls
    }

    /// A file that cannot be read or parsed has none; linting it says why.
    pub fn of(test: &Test, runner: &Runner) -> Self {
        let read = || read_file(test.source(), INPUT_LIMIT).ok();
        let text = test.has_script().then(read).flatten().unwrap_or_default();
        let script = Script::parse(&text).unwrap_or_default();
        if !script.has_commands() {
            return Self::of_check_file(&text);
        }
        let mut calls = Self { can_run: true, ..Self::default() };
        let (text, own) =
            (String::from_utf8_lossy(&text), test.source().file_name().unwrap_or_default());
        let run_lines = runner.expand(test, &script).unwrap_or_default();
        let path = wavelit_shell::reveal(&wavelit_shell::protect(test.source())).into_owned();
        for run_line in &run_lines {
            calls.add(&run_line.expanded.replace(&path, "%s"), &own.to_string_lossy(), true);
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
            let from = line.find("-check-prefix").unwrap_or(line.len());
            let named = CommandLine::read(&line[from..]).options.check_prefixes;
            let is_default =
                named.is_empty() && line.contains("| FileCheck") && !line.contains("RUN:");
            let named = named.iter().map(String::as_str).chain(is_default.then_some("CHECK"));
            let starts = named.map(|prefix| prefix.split(['%', '$']).next().unwrap_or_default());
            let unused =
                starts.filter(|start| !start.is_empty() && !calls.prefixes.used.contains(*start));
            calls.prefixes.excused.extend(unused.map(str::to_owned).collect::<Vec<_>>());
        }
        Self { run_lines, ..calls }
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
            let CommandLine { mut options, files, .. } =
                CommandLine::read(&call[1].replace("%}", " "));
            options.allow_unused_prefixes = true;
            self.record(&options);

            let files = files.iter().filter_map(|file| file.rsplit('/').next());
            if !files.clone().any(|name| name == own || name == "%s") {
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
