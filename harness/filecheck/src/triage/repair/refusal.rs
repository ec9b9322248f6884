//! Why a directive is left as it is.

use crate::check_file::{DirectiveId, Origin};
use crate::run::CheckRun;
use crate::triage::Excerpt;

/// A directive that cannot be repaired.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub reason: Reason,
    /// Its line in the check file. An `--implicit-check-not` has none.
    pub line: Option<usize>,
    pub directive: Box<Excerpt>,
    /// The line of the new output that is most to the point.
    pub output: Option<Box<Excerpt>>,
    /// The line of the old output that it matched.
    pub before: Option<Box<Excerpt>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reason {
    LineMissing,
    Unclear,
    TooDifferent,
    ExtraLine,
    OutOfOrder,
    Forbidden,
    PatternKept,
    LosesWords,
    CutsToken,
    MatchesElsewhere,
    AcceptsOld,
    Disagreement,
}

impl Reason {
    /// Its name in JSON, a label for one place, and the reason as a sentence.
    pub fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::LineMissing => (
                "line-missing",
                "line missing",
                "a directive's line is gone, and deleting it would check less",
            ),
            Self::Unclear => (
                "unclear-line",
                "unclear line",
                "more than one line of the output could be the one that a directive means",
            ),
            Self::TooDifferent => (
                "too-different",
                "too different",
                "a directive has too little in common with the line in its place",
            ),
            Self::ExtraLine => (
                "extra-line",
                "extra line",
                "lines have come in between, and matching on another line would check less",
            ),
            Self::OutOfOrder => {
                ("out-of-order", "out of order", "only moving directives would make it pass")
            }
            Self::Forbidden => (
                "forbidden-text-present",
                "forbidden text present",
                "a CHECK-NOT matches, and allowing the text would check less",
            ),
            Self::PatternKept => (
                "regex-or-variable",
                "regex or variable",
                "a regex or a variable no longer matches, and regexes and variables are kept",
            ),
            Self::LosesWords => (
                "loses-words",
                "words lost",
                "a line has lost some of a directive's words, and dropping them would check less",
            ),
            Self::CutsToken => (
                "cuts-token",
                "capture changed",
                "a variable would capture more or less than it did",
            ),
            Self::MatchesElsewhere => (
                "matches-elsewhere",
                "matches elsewhere",
                "a directive would match another line than its own",
            ),
            Self::AcceptsOld => (
                "accepts-old-output",
                "accepts the old output",
                "the repaired checks would accept the old output as well",
            ),
            Self::Disagreement => (
                "run-lines-disagree",
                "RUN lines disagree",
                "no one text suits every RUN line that uses a directive",
            ),
        }
    }
}

impl Refusal {
    pub(super) fn new(reason: Reason, run: &CheckRun, id: DirectiveId) -> Self {
        let (directive, source) = (&run.checks[id], run.checks.source_of(id));
        let text = if directive.origin == Origin::File { directive.span() } else { source.whole() };
        let (line, directive) = (directive.line(), Excerpt::new(source, text, []).into());
        Self { reason, line, directive, output: None, before: None }
    }

    /// With a line of the output of `run`.
    pub(super) fn at(self, run: &CheckRun, line: usize) -> Self {
        Self { output: Some(Excerpt::of_line(&run.input, line, []).into()), ..self }
    }
}
