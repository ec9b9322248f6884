//! The rule that a repair never weakens a test. A [`Repair`] is made here and nowhere else.
//!
//! 1. The repaired test passes on a fresh run, and holds no text of one run or machine.
//! 2. Each directive still checks the line that it checked before, as changed.
//! 3. It checks no less of that line.
//! 4. Nothing else changes its meaning.
//!
//! FileCheck's own [`verify`](wavelit_filecheck::triage::repair::Proposal::verify) sees to the
//! second and third for each call. What the fourth asks of other tests waits for `settle`.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use wavelit_filecheck::triage::check_text;
use wavelit_lit::RunLine;

use super::directives::Claim;
use super::draft::{Draft, commands as commands_of};
use super::expected::is_comparison;
use super::generated::Generator;
use super::written::{self, Directive, count_directives, prefix_sets};
use super::{Reason, Remark, Repair, Settings, coverage, local};
use crate::{Subject, Trial, Verdict};

/// lit reads these anywhere in a line. `DEFINE:` stands for `REDEFINE:` too.
const KEYWORDS: [&str; 7] =
    ["RUN:", "XFAIL:", "REQUIRES:", "UNSUPPORTED:", "ALLOW_RETRIES:", "DEFINE:", "END."];

/// Admits a draft that wavelit has edited itself. `trial` is the run that the claims are about.
pub(super) fn admit(
    draft: Draft,
    claims: &[Claim],
    trial: &Trial,
    settings: &Settings,
) -> Result<Repair, Remark> {
    let (mut doubts, mut proven) = (Vec::new(), Vec::new());
    for claim in claims {
        let file = &claim.call.file;
        adds_no_directive(claim, &draft)?;
        claim
            .proposal
            .verify(&claim.edited)
            .map_err(|it| claim.locate(Remark::of_refusal(it, file)))?;
        let own = claim.proposal.doubts.iter().cloned();
        doubts.extend(own.map(|doubt| claim.locate(Remark::of_doubt(doubt, file))));
        proven.extend_from_slice(&claim.proposal.proven);
    }
    adds_no_keyword(&draft)?;
    doubts.extend(skipped_line(&draft, claims, trial));
    Ok(Repair { doubts, proven, ..confirmed(draft, settings)? })
}

/// Admits a draft that a script has written.
pub(super) fn admit_generated(
    draft: Draft,
    generator: &Generator,
    settings: &Settings,
) -> Result<Repair, Remark> {
    let (file, test) = (draft.subject.file(), draft.test());
    let is_by_line = generator.name == "update_mc_test_checks.py";
    let losses = coverage::losses(&test.old.to_str_lossy(), &test.new.to_str_lossy(), is_by_line);
    if !losses.functions.is_empty() {
        return Err(Remark::new(Reason::LosesChecks, file).with(losses.functions.join("\n")));
    } else if written::commands(&test.old) != written::commands(&test.new) {
        return Err(
            Remark::new(Reason::NewDirective, file).with("the script changes the RUN lines")
        );
    }
    let warnings =
        losses.has_fewer_nots.then(|| Remark::new(Reason::LosesNot, file)).into_iter().collect();
    Ok(Repair { script: Some(generator.name.clone()), warnings, ..confirmed(draft, settings)? })
}

/// The first point of the rule.
fn confirmed(mut draft: Draft, settings: &Settings) -> Result<Repair, Remark> {
    let mut local_text = settings.local_text.clone();
    if let Subject::Test { worker, .. } = draft.subject
        && let Ok(folder) = worker.folder()
    {
        // The name of the run's own folder is random, and the same in a second run.
        let root = folder.path().parent().and_then(|root| root.file_name()).unwrap_or_default();
        local_text.extend(root.to_string_lossy().rsplit('-').next().map(str::to_owned));
    }
    for rewrite in draft.changed() {
        if let Some((_, text)) = local::first_gained(rewrite, &local_text) {
            return Err(Remark::new(Reason::LocalText, &rewrite.path).with(text));
        }
    }
    let (trial, file) = (draft.run()?, draft.subject.file());
    let files: Vec<_> = draft.changed().cloned().collect();
    if trial.verdict != Verdict::Passed || files.is_empty() {
        let failed = trial.failed_calls().next().and_then(|call| call.run_line);
        let failed = failed.or(trial.obstacles.first().and_then(|problem| problem.fault.line));
        let detail = match trial.verdict {
            Verdict::Passed => Some("it fails in one run and passes in the next".to_owned()),
            Verdict::Broken(why) | Verdict::Unsupported(why) => Some(why),
            _ => None,
        };
        return Err(Remark { line: failed, detail, ..Remark::new(Reason::StillFails, file) });
    }
    let (doubts, warnings, proven) = Default::default();
    Ok(Repair { script: None, files, doubts, warnings, proven })
}

/// New text within a directive is a directive of its own to a FileCheck with other prefixes.
fn adds_no_directive(claim: &Claim, draft: &Draft) -> Result<(), Remark> {
    let text = check_text(&claim.call.run).to_str_lossy();
    let commands = written::commands(draft.test_text());
    let mut prefixes: BTreeSet<_> =
        commands.iter().flat_map(|it| prefix_sets(it)).flatten().collect();
    let is_prefix = |word: &&str| !word.bytes().any(|byte| byte.is_ascii_lowercase());
    prefixes.extend(
        text.lines().filter_map(|line| Some(Directive::of(line)?.prefix)).filter(is_prefix),
    );
    for edit in &claim.proposal.edits {
        let old = &check_text(&claim.call.run)[edit.range.clone()];
        // Of a whole new line, only the pattern is output.
        let patterns = edit.text.lines().map(|line| match old.is_empty() {
            true => line.split_once_str(":").map_or(line, |(_, pattern)| pattern),
            false => line,
        });
        let new = patterns.collect::<Vec<_>>().join(&b'\n');
        let is_gained =
            |prefix: &&&str| count_directives(&new, prefix) > count_directives(old, prefix);
        if let Some(prefix) = prefixes.iter().find(is_gained) {
            let remark = Remark::new(Reason::NewDirective, &claim.call.file).at(edit.line);
            return Err(claim.locate(remark.with(format!("{prefix}:"))));
        }
    }
    Ok(())
}

fn adds_no_keyword(draft: &Draft) -> Result<(), Remark> {
    let (old, new) = (&draft.test().old, &draft.test().new);
    let refusal =
        |text: &str| Err(Remark::new(Reason::NewDirective, draft.subject.file()).with(text));
    let differs = |keyword: &&str| old.find_iter(keyword).count() != new.find_iter(keyword).count();
    match KEYWORDS.into_iter().find(differs) {
        Some(keyword) => refusal(keyword),
        None if !written::parts(old)
            .map(|part| part.0)
            .eq(written::parts(new).map(|part| part.0)) =>
        {
            refusal("the parts of split-file would change")
        }
        None => Ok(()),
    }
}

/// The first RUN line that `%if` keeps from running in full, and that uses what is rewritten.
fn skipped_line(draft: &Draft, claims: &[Claim], trial: &Trial) -> Option<Remark> {
    let edits = claims.iter().flat_map(|claim| &claim.proposal.edits);
    let edited: BTreeSet<_> = edits.map(|edit| edit.prefix.as_str()).collect();
    let commands = written::commands(draft.test_text());
    let definitions = commands.iter().filter(|command| command.trim_start().starts_with("%{"));
    let definitions = definitions.cloned().collect::<Vec<_>>().join(" | ");
    let has_expected_file = commands_of(trial).any(is_comparison);

    let is_concerned = |run_line: &&RunLine| {
        let uses_definition =
            run_line.written.split("%{").skip(1).any(|rest| rest.starts_with(char::is_alphabetic));
        let text =
            format!("{} | {}", run_line.written, if uses_definition { &definitions } else { "" });
        let is_partial =
            is_cut_by_condition(run_line) || (uses_definition && definitions.contains("%if "));
        let compares = has_expected_file
            && text.split_whitespace().any(|word| word == "diff" || word == "cmp");
        is_partial
            && (compares || prefix_sets(&text).flatten().any(|prefix| edited.contains(prefix)))
    };
    let run_line = trial.transcript.as_ref()?.run_lines.iter().find(is_concerned)?;
    Some(Remark::new(Reason::SkippedLine, draft.subject.file()).at(run_line.line))
}

/// Whether a RUN line has an arm that is not taken here.
fn is_cut_by_condition(RunLine { written, expanded, .. }: &RunLine) -> bool {
    let arms = written.split("%if ").enumerate().filter_map(|(index, text)| match index {
        0 => Some(text),
        _ => Some(text.split_once("%{")?.1),
    });
    let text = arms.collect::<Vec<_>>().join(" ");
    let is_left_out = |word: &str| text.matches(word).count() > expanded.matches(word).count();
    let mut words = text.split_whitespace().filter(|word| !word.contains('%'));
    written.contains("%if ")
        && (written.contains("%else") || expanded.is_empty() || words.any(is_left_out))
}
