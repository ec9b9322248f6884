//! Rules for what RUN lines read and write, from their text as it is written.

use std::sync::LazyLock;

use regex::Regex;
use wavelit_filecheck::triage::lint::{Finding, Rule};
use wavelit_lit::RunLine;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\|\||&&|[|;<]|[\d&]?>[>&]?|(?:"[^"]*"|'[^']*'|\\.|[^\s|;&<>"'])+"#).unwrap()
});
static SUBSTITUTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^%(?:\{[\w:-]+\}|[A-Za-z][\w-]*)").unwrap());

/// The tools that read their standard input if they are given no file, besides those in `-opt`.
const READERS: &str = "FileCheck llc lli llvm-as llvm-dis llvm-mc llvm-mca mlir-translate opt";
/// With one of these in an option, they need no input.
const QUESTIONS: [&str; 7] = ["help", "version", "print-p", "list", "dump", "show-dialects", "-h"];
/// These take a `%` as text of their own.
const FORMATTERS: &str = "awk date echo find git grep printf sed stat tr";
/// These only read the files that they are given.
const VIEWERS: &str = "FileCheck cat cmp diff grep";

/// One command of a pipeline.
#[derive(Default)]
struct Stage<'a> {
    /// Without the `not` and `env` before them.
    words: Vec<&'a str>,
    /// Each operator with its file.
    redirections: Vec<(&'a str, &'a str)>,
    is_piped: bool,
    is_negated: bool,
}

impl<'a> Stage<'a> {
    fn all(written: &'a str) -> Vec<Self> {
        let (mut stages, mut stage) = (Vec::new(), Self::default());
        let mut tokens = TOKEN.find_iter(written).map(|token| token.as_str());
        while let Some(token) = tokens.next() {
            match token {
                "|" | "||" | "&&" | ";" => {
                    let next = Self { is_piped: token == "|", ..Self::default() };
                    stages.push(std::mem::replace(&mut stage, next));
                }
                _ if token.len() <= 3
                    && token.contains(['<', '>'])
                    && !token.contains(['"', '\'']) =>
                {
                    stage.redirections.extend(tokens.next().map(|file| (token, file)));
                }
                "not" | "!" if stage.words.is_empty() => stage.is_negated = true,
                _ if stage.words.is_empty()
                    && (token == "env" || token.contains('=') || token.starts_with('-')) => {}
                _ => stage.words.push(token),
            }
        }
        stages.into_iter().chain([stage]).filter(|stage| !stage.words.is_empty()).collect()
    }

    fn is_one_of(&self, names: &str) -> bool {
        names.split(' ').any(|name| name == self.words[0])
    }

    fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    /// The files that it surely writes.
    fn outputs(&self) -> impl Iterator<Item = &'a str> {
        let is_output = |operator: &str| operator.ends_with('>');
        let redirected = self.redirections.iter().filter(move |it| is_output(it.0)).map(|it| it.1);
        let takes_option = !self.is_one_of("grep find test [ set ps uname");
        let named = self.words.windows(2).filter(move |pair| takes_option && pair[0] == "-o");
        let last = self.words.last().filter(|_| self.is_one_of("cp mv touch mkdir"));
        redirected.chain(named.map(|pair| pair[1])).chain(last.copied())
    }

    /// The words that are no option, and no option's output.
    fn operands(&self) -> impl Iterator<Item = &'a str> {
        self.words.windows(2).filter(|pair| pair[0] != "-o").map(|pair| pair[1])
    }
}

/// What is known of a test beside its RUN lines.
pub struct Context<'a> {
    /// Whether it has more than comments, which a tool is then meant to read.
    pub has_body: bool,
    /// Whether a configuration could define this substitution under other conditions than ours.
    pub may_define: &'a dyn Fn(&str) -> bool,
}

pub fn findings(run_lines: &[RunLine], context: &Context) -> Vec<Finding> {
    // A macro or a condition can make any file, and change the folder.
    let is_plain =
        run_lines.iter().all(|it| !it.written.contains("%{") && !it.written.contains("%if"));
    let (mut findings, mut files) = (Vec::new(), Files::default());
    for RunLine { line, written, expanded, .. } in run_lines.iter().filter(|it| it.line > 0) {
        for stage in Stage::all(written) {
            let mistakes = [
                lacks_input(&stage, context),
                unknown_substitution(&stage, expanded, context),
                files.stray_output(&stage).filter(|_| is_plain),
                files.stale_input(&stage).filter(|_| is_plain),
            ];
            let finding = |(rule, message, fix): Mistake| Finding {
                line: *line,
                rule,
                message,
                fix: fix.into(),
            };
            findings.extend(mistakes.into_iter().flatten().map(finding));
            files.note(&stage);
        }
    }
    findings
}

/// A rule, its message, and the fix.
type Mistake = (Rule, String, &'static str);

fn lacks_input(stage: &Stage, context: &Context) -> Option<Mistake> {
    let program = stage.words[0];
    let has_input = match program {
        "FileCheck" => {
            stage.words.iter().any(|word| word.contains("-input-file") || word.contains("%{"))
        }
        _ => stage.operands().any(|word| match word.strip_prefix('-') {
            Some(option) => option.contains('%') || QUESTIONS.iter().any(|it| word.contains(it)),
            None => word.contains(['%', '.', '/', '@']),
        }),
    };
    let is_fed = stage.is_piped || stage.redirections.iter().any(|it| it.0 == "<");
    let reads = stage.is_one_of(READERS) || program.ends_with("-opt");
    (reads && context.has_body && !has_input && !is_fed && !stage.is_negated).then(|| {
        (
            Rule::NoInput,
            format!("`{program}` is given no input, so it reads an empty one"),
            "add `%s` or a pipe",
        )
    })
}

fn unknown_substitution(stage: &Stage, expanded: &str, context: &Context) -> Option<Mistake> {
    let words = stage.words.iter().filter(|_| !stage.is_one_of(FORMATTERS));
    let words = words.chain(stage.redirections.iter().map(|(_, file)| file));
    let mut names = words.filter_map(|word| Some(SUBSTITUTION.find(word)?.as_str()));
    let is_left = |name: &&str| expanded.split([' ', '<', '>']).any(|word| word.starts_with(name));
    let name = names.find(|name| is_left(name) && !(context.may_define)(name))?;
    let message = format!("`{name}` is no substitution, so the command gets it as it is");
    Some((
        Rule::UnknownSubstitution,
        message,
        "write one that the suite has, such as `%t`, or `%%` for a `%`",
    ))
}

/// What the commands so far may have made.
#[derive(Default)]
struct Files<'a> {
    /// Files that were redirected to.
    written: Vec<&'a str>,
    /// A tool may make any file whose name begins as that of its argument does.
    stems: Vec<&'a str>,
    has_moved: bool,
}

impl<'a> Files<'a> {
    fn note(&mut self, stage: &Stage<'a>) {
        self.has_moved |= stage.is_one_of("cd pushd");
        self.written.extend(stage.redirections.iter().filter_map(|it| temporary(it.1)));
        let stem = |file: &'a str| file.split(['.', '*']).next().unwrap_or(file);
        let named = stage.words.iter().flat_map(|word| word.split(',')).filter_map(temporary);
        self.stems.extend(named.filter(|_| !stage.is_one_of(VIEWERS)).map(stem));
    }

    fn stray_output(&self, stage: &Stage) -> Option<Mistake> {
        let is_stray = |file: &&str| match file.trim_matches(['"', '\'']).as_bytes() {
            [b'%', b's' | b'S' | b'p', ..] => true,
            [b'%' | b'-' | b'$', ..] | [] => false,
            [b'/', ..] => file.starts_with("/tmp/"),
            _ => !self.has_moved && !file.contains('%') && !file.eq_ignore_ascii_case("nul"),
        };
        // Neither of those gets as far as writing.
        let writes = !stage.is_negated && !stage.has("-###");
        let file = stage.outputs().find(is_stray).filter(|_| writes)?;
        let message = format!("it writes `{file}`, which other tests and other runs share");
        Some((Rule::WritesOutside, message, "write below `%t`"))
    }

    fn stale_input(&self, stage: &Stage) -> Option<Mistake> {
        let redirected = stage.redirections.iter().filter(|it| it.0 == "<" || it.0.ends_with(">>"));
        let viewed = stage.operands().filter(|_| stage.is_one_of(VIEWERS) && !stage.is_negated);
        let viewed = viewed.filter(|word| !word.starts_with("-D") && !word.contains('*'));
        let is_made = |file: &&str| {
            let is_after = |stem: &&str| {
                file.strip_prefix(stem).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
            };
            self.written.contains(file) || self.stems.iter().any(is_after)
        };
        let file = redirected
            .map(|it| it.1)
            .chain(viewed)
            .filter_map(temporary)
            .find(|it| !is_made(it))?;
        let message = format!("nothing has made `{file}`, so it holds what an earlier run left");
        Some((Rule::StaleTemporary, message, "make it, or remove it, before this line"))
    }
}

/// The part of a word from its `%t` on.
fn temporary(word: &str) -> Option<&str> {
    let start = word.find("%t").or_else(|| word.find("%/t"))?;
    let rest = word[start..].trim_start_matches(['%', '/']);
    let is_other = rest.starts_with("target") || rest.starts_with("test");
    (!is_other).then(|| word[start..].trim_end_matches(['"', '\'']))
}
