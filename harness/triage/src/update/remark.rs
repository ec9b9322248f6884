//! What there is to say against a repair: a refusal, a doubt or a warning.

use std::path::{Path, PathBuf};

use wavelit_filecheck::triage::repair::{self, Doubt, Refusal, Unsure};
use wavelit_filecheck::triage::{Cause, Excerpt};

use crate::Problem;

#[derive(Clone, Debug)]
pub struct Remark {
    pub reason: Reason,
    pub file: PathBuf,
    pub line: Option<usize>,
    /// What is particular to this place.
    pub detail: Option<String>,
    pub quotes: Box<Quotes>,
    /// The change of wording that would settle a doubt, if other tests had it too.
    pub(super) change: Option<Box<str>>,
}

#[derive(Clone, Debug, Default)]
pub struct Quotes {
    pub directive: Option<Excerpt>,
    /// The line of the old output that it matched.
    pub before: Option<Excerpt>,
    pub output: Option<Excerpt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reason {
    Directive(repair::Reason),
    Unsure(Unsure),
    CannotRun,
    CannotWrite,
    CommandFailed,
    Mistaken,
    NoScript,
    BadHeader,
    ScriptFailed,
    LosesChecks,
    LosesNot,
    Bypassed,
    NotCheckedIn,
    NoOutput,
    StillFails,
    LocalText,
    NewDirective,
    SkippedLine,
    SharedFile,
    Conflict,
}

impl Reason {
    /// A name that stays the same from release to release.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// A few words for one place.
    pub fn label(self) -> &'static str {
        self.words().1
    }

    pub fn sentence(self) -> &'static str {
        self.words().2
    }

    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Directive(reason) => reason.words(),
            Self::Unsure(doubt) => doubt.words(),
            Self::CannotRun => ("cannot-run", "cannot run", "the test cannot be read or run"),
            Self::CannotWrite => ("cannot-write", "cannot write", "a file cannot be replaced"),
            Self::CommandFailed => (
                "command-failed",
                "command failed",
                "a command fails, so there is no output to take the text from",
            ),
            Self::Mistaken => (
                "not-checked",
                "nothing could be checked",
                "FileCheck has no input, or the test is mistaken and not stale",
            ),
            Self::NoScript => (
                "no-script",
                "generated",
                "the script that generates the checks was not found: give its folder with --scripts DIR",
            ),
            Self::BadHeader => (
                "bad-header",
                "header not followed",
                "the header asks for a program that is not one of LLVM's scripts or the test's tools",
            ),
            Self::ScriptFailed => {
                ("script-failed", "script failed", "the script did not regenerate the checks")
            }
            Self::LosesChecks => (
                "loses-checks",
                "checks dropped",
                "the script leaves functions unchecked, as it does when RUN lines that share a prefix disagree",
            ),
            Self::LosesNot => (
                "loses-not",
                "CHECK-NOT dropped",
                "the script drops a CHECK-NOT that was added by hand",
            ),
            Self::Bypassed => (
                "generator-bypassed",
                "generated",
                "the checks are generated, but a saved input is no use to the script",
            ),
            Self::NotCheckedIn => (
                "not-checked-in",
                "no file to rewrite",
                "it is unclear which checked-in file holds what the test expects, and nothing else",
            ),
            Self::NoOutput => (
                "no-output",
                "output gone",
                "the output is empty, and expecting nothing would check less",
            ),
            Self::StillFails => (
                "still-fails",
                "still fails",
                "with its checks repaired, the test still fails when it is run again",
            ),
            Self::LocalText => (
                "local-text",
                "text of this machine",
                "the new text belongs to this run or this machine",
            ),
            Self::NewDirective => (
                "reads-as-directive",
                "reads as a directive",
                "the new text would be read as a directive of lit, FileCheck or split-file",
            ),
            Self::SkippedLine => (
                "skipped-run-line",
                "not run here",
                "a RUN line that %if skips here uses what is rewritten",
            ),
            Self::SharedFile => {
                ("shared-file", "shared", "a test that was not repaired with it uses the same file")
            }
            Self::Conflict => {
                ("tests-disagree", "tests disagree", "two tests need different text in one file")
            }
        }
    }
}

impl Remark {
    pub fn new(reason: Reason, file: &Path) -> Self {
        let quotes = Box::default();
        Self { reason, file: file.to_owned(), line: None, detail: None, quotes, change: None }
    }

    pub fn with(self, detail: impl ToString) -> Self {
        Self { detail: Some(detail.to_string()), ..self }
    }

    pub(super) fn at(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(super) fn of_refusal(refusal: Refusal, file: &Path) -> Self {
        let Refusal { reason, line, directive, output, before } = refusal;
        let quotes = Quotes {
            directive: Some(*directive),
            before: before.map(|it| *it),
            output: output.map(|it| *it),
        };
        Self { line, quotes: quotes.into(), ..Self::new(Reason::Directive(reason), file) }
    }

    pub(super) fn of_doubt(doubt: Doubt, file: &Path) -> Self {
        let Doubt { kind, line, directive, output, change } = doubt;
        let quotes = Box::new(Quotes { directive: Some(directive), before: None, output });
        Self {
            line,
            quotes,
            change: change.map(Box::from),
            ..Self::new(Reason::Unsure(kind), file)
        }
    }

    /// A failure that is not a directive's failure to match.
    pub(super) fn of_obstacle(Problem { file, fault, .. }: &Problem) -> Self {
        let is_command = fault.cause == Cause::CommandFailed;
        let reason = if is_command { Reason::CommandFailed } else { Reason::Mistaken };
        let directive =
            Some(fault.directive.clone()).filter(|it| !it.text.is_empty() && !is_command);
        let quotes =
            Box::new(Quotes { directive, before: None, output: fault.output.first().cloned() });
        Self { line: fault.line, detail: fault.note.clone(), quotes, ..Self::new(reason, file) }
    }
}
