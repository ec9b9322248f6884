//! Rules for variables that do not hold what their author meant.

use bstr::ByteSlice;

use super::{Finding, Rule, Votes};
use crate::check_file::{CheckFile, DirectiveId, DirectiveKind};
use crate::run::CheckRun;
use crate::variables::VariableId;

const SIGILS: &[u8] = b"%@";

/// The directives after `id` that use `variable`, before another defines it.
fn users(
    checks: &CheckFile,
    id: DirectiveId,
    variable: VariableId,
) -> impl Iterator<Item = DirectiveId> {
    let pieces = |id| checks.pattern(id).pieces.iter();
    let defines = move |id| pieces(id).any(|it| it.definition().is_some_and(|it| it.0 == variable));
    let later = (id.0 + 1..checks.end_of_input().0).map(DirectiveId);
    let within = later.take_while(move |&id| !defines(id));
    within.filter(move |&id| pieces(id).flat_map(|it| it.uses()).any(|used| used == variable))
}

/// A `CHECK-NOT` that holds has matched nothing, so it has captured nothing either.
pub(super) fn unbound(checks: &CheckFile, id: DirectiveId) -> Option<Finding> {
    let pieces = checks.pattern(id).pieces.iter().filter(|_| checks[id].kind == DirectiveKind::Not);
    let (variable, user) = pieces
        .filter_map(|piece| piece.definition())
        .find_map(|(variable, _)| Some((variable, users(checks, id, variable).next()?)))?;
    let (name, user) = (&checks.variables[variable.index()].name, checks[user].line);
    Some(Finding {
        line: checks[id].line,
        rule: Rule::UnboundCapture,
        message: format!("a CHECK-NOT never captures, so line {user} does not get this `{name}`"),
        fix: format!("define `{name}` in a directive that matches"),
    })
}

/// Finds a capture for one value's name that has taken several, in all the runs of one check file.
pub fn greedy_captures(runs: &[&CheckRun]) -> Vec<Finding> {
    let mut votes = Votes::default();
    for CheckRun { checks, input, report } in runs {
        for step in report.steps.iter().filter(|step| !step.bindings.is_empty()) {
            let (id, line) = (step.directive, checks[step.directive].line);
            let finding = report.bindings_of(step).iter().find_map(|binding| {
                let (text, before) = (&input[binding.span], &input.text()[..binding.span.start]);
                let is_name =
                    text.first().into_iter().chain(before.last()).any(|it| SIGILS.contains(it));
                let (_, rest) = text.trim_ascii().split_once_str(" ")?;
                let mut users = users(checks, id, binding.variable).peekable();
                // A use that matches has found the same long text, which was then meant.
                let is_harmful = users.peek().is_some()
                    && users.all(|user| checks[user].kind == DirectiveKind::Not);
                let name = &checks.variables[binding.variable.index()].name;
                (is_name && is_harmful && !rest.contains(&b'"')).then(|| Finding {
                    line,
                    rule: Rule::GreedyCapture,
                    message: format!(
                        "`{name}` captures `{}`, so the CHECK-NOT that uses it cannot match",
                        text.as_bstr()
                    ),
                    fix: "end the capture at a blank or a comma, as `[^ ,]+` does".to_owned(),
                })
            });
            votes.cast(line, finding);
        }
    }
    votes.unanimous().collect()
}
