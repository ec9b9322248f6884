//! Lines that look like directives, and that FileCheck passes over without a word.
//!
//! Comments talk about prefixes too, so each rule asks for signs that a directive was meant.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::{Finding, Rule};

pub(super) const SUFFIXES: [&str; 6] = ["NEXT", "SAME", "EMPTY", "NOT", "DAG", "LABEL"];
const CONDITIONS: [&str; 3] = ["REQUIRES", "UNSUPPORTED", "XFAIL"];
/// Words that head a remark, or that are lit's.
const REMARKS: &str = "ALLOW_RETRIES BUG CAUTION COM DEFINE DISABLE DISABLED END EXAMPLE EXPECTED FIXME HACK \
    IMPORTANT NB NOTE NOTES REDEFINE REQUIRES RUN SKIP TBD TODO UNSUPPORTED UTC_ARGS UTC-ARGS WARNING XFAIL XUN XXX";
/// Words that are common in comments and rare in a compiler's output.
const PROSE: &str = "a an are be because but by can does doesn't don't has have here instead is it its lines \
    of only should since so than that the there these this uses was we when which will would";

/// The check prefixes that a file's RUN lines name.
#[derive(Clone, Debug, Default)]
pub struct Prefixes {
    /// Those that a call of FileCheck uses, or would in another configuration.
    pub used: BTreeSet<String>,
    /// The starts of those that are put together at run time, or that a disabled RUN line names.
    pub excused: Vec<String>,
    /// The prefixes of comments, beyond `COM` and `RUN`.
    pub comments: BTreeSet<String>,
}

/// The first word of a comment, and the rest of its line.
#[derive(Clone, Copy)]
struct Heading<'a> {
    word: &'a str,
    rest: &'a str,
}

/// The lines with one prefix that no RUN line uses.
#[derive(Default)]
struct Orphans {
    lines: Vec<usize>,
    /// Whether any of them leaves no doubt that it is a directive.
    is_certain: bool,
}

/// Lints a file's text. With no prefix in use, its `CHECK` lines have no FileCheck at all.
pub fn spelling(text: &[u8], prefixes: &Prefixes) -> Vec<Finding> {
    let text = text.to_str_lossy();
    let lines: Vec<_> = text.trim_start_matches('\u{FEFF}').lines().collect();
    let is_live: Vec<_> = lines.iter().map(|line| prefixes.is_read(line)).collect();
    let (mut findings, mut orphans) = (Vec::new(), BTreeMap::<_, Orphans>::new());
    for (index, line) in lines.iter().enumerate().filter(|&(index, _)| !is_live[index]) {
        let is_check =
            |other: usize| is_live.get(other) == Some(&true) && !lines[other].contains("RUN:");
        let among_checks = is_check(index.wrapping_sub(1)) || is_check(index + 1);
        for (heading, in_comment) in headings(line) {
            let mistake = prefixes.mistake(heading, among_checks).filter(|(rule, ..)| {
                *rule != Rule::MisspeltDirective
                    || !is_word_of_its_own(heading, in_comment || among_checks, &text)
            });
            if let Some((rule, message, fix)) = mistake {
                findings.push(Finding { line: index + 1, rule, message, fix });
            } else if let Some((prefix, is_certain)) =
                prefixes.orphan(heading, among_checks && in_comment)
            {
                let orphans = orphans.entry(prefix).or_default();
                orphans.lines.push(index + 1);
                orphans.is_certain |= is_certain;
            } else {
                continue;
            }
            break;
        }
    }
    let orphans = orphans.into_iter().filter(|(_, orphans)| orphans.is_certain);
    findings.extend(orphans.map(|(prefix, orphans)| prefixes.unused(prefix, &orphans.lines)));
    findings
}

/// Whether what looks like a slip is rather a key or label in the test's data, or another prefix.
fn is_word_of_its_own(Heading { word, rest }: Heading, may_be_directive: bool, text: &str) -> bool {
    let is_plain = has_colon(rest) && split_suffix(word).1.is_empty();
    let is_data = word.contains(char::is_lowercase)
        && (!may_be_directive || rest == ":" || !word.to_uppercase().contains("CHECK"));
    is_plain
        && (is_data
            || ["-NEXT:", "-LABEL:"].iter().any(|suffix| text.contains(&format!("{word}{suffix}"))))
}

/// The line's first word and that of a comment at its end, and whether each is in a comment.
fn headings(line: &str) -> impl Iterator<Item = (Heading<'_>, bool)> {
    let text = line.trim_start_matches(|c: char| c.is_whitespace() || ";#/*!@|".contains(c));
    let in_comment = !line[..line.len() - text.len()].trim().is_empty();
    let trailing = ["; ", "// ", "# "]
        .iter()
        .filter(|_| !in_comment)
        .find_map(|leader| text.split_once(leader));
    let texts =
        [Some((text, in_comment)), trailing.map(|(_, comment)| (comment.trim_start(), true))];
    texts.into_iter().flatten().filter_map(|(text, in_comment)| {
        let (word, rest) = text.split_at(text.find(|c| !is_prefix_char(c)).unwrap_or(text.len()));
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            .then_some((Heading { word, rest }, in_comment))
    })
}

fn is_prefix_char(c: char) -> bool {
    u8::try_from(c).is_ok_and(crate::options::is_prefix_byte)
}

/// Splits off a valid suffix, with its hyphen.
fn split_suffix(word: &str) -> (&str, &str) {
    let start = match word.rsplit_once('-') {
        Some((stem, last)) if SUFFIXES.contains(&last) => stem.len(),
        Some((stem, last)) if last.parse::<u32>().is_ok() => {
            stem.strip_suffix("-COUNT").map_or(word.len(), str::len)
        }
        _ => word.len(),
    };
    word.split_at(start)
}

/// What the prefixes of one kind of target share: `GFX` for `GFX11-SDAG`.
fn family(prefix: &str) -> &str {
    prefix.split(['-', '_']).next().unwrap_or_default().trim_end_matches(char::is_numeric)
}

fn has_colon(rest: &str) -> bool {
    let modifier =
        rest.strip_prefix('{').and_then(|rest| rest.trim_start().strip_prefix("LITERAL"));
    rest.starts_with(':') || modifier.is_some_and(|rest| rest.trim_start().starts_with("}:"))
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

fn is_prose(text: &str) -> bool {
    let is_plain = |word: &&str| {
        word.trim_end_matches([',', '.', ':']).chars().all(|c| c.is_alphabetic() || c == '\'')
    };
    let words: Vec<_> = text.split_whitespace().collect();
    let plain = words.iter().copied().filter(is_plain);
    words.len() > 1
        && 2 * plain.clone().count() > words.len()
        && (plain.clone().any(|word| is_listed(PROSE, &word.to_lowercase()))
            || words.len() > 3 && text.ends_with('.'))
}

/// Whether a prefix was spoilt on purpose, as in `XCHECK` or `FIXME-CHECK`.
fn is_disabled(word: &str, used: &BTreeSet<String>) -> bool {
    let upper = word.to_uppercase();
    let is_used_but_for =
        |rest: &str| rest.len() < upper.len() && used.contains(split_suffix(rest).0);
    let stem = split_suffix(&upper).0;
    ["FIXME", "TODO", "DISABLE", "XXX", "XFAIL", "IGNORE", "SKIP", "NO-CHECK"]
        .iter()
        .any(|mark| upper.contains(mark))
        || is_used_but_for(upper.trim_start_matches(['X', '-', '_']))
        || stem.ends_with('X') && used.contains(stem.trim_end_matches(['X', '-', '_']))
        || stem.starts_with("XCHECK")
}

type Mistake = (Rule, String, String);

impl Prefixes {
    /// Whether lit or FileCheck takes the line for a directive or a comment of theirs.
    fn is_read(&self, line: &str) -> bool {
        let ends = memchr::memchr2_iter(b':', b'{', line.as_bytes());
        ends.filter(|&end| has_colon(&line[end..])).any(|end| {
            let word = &line[line[..end].trim_end_matches(is_prefix_char).len()..end];
            let is_comment = word.ends_with("RUN") || word == "COM" || self.comments.contains(word);
            is_comment || self.used.contains(word) || self.used.contains(split_suffix(word).0)
        })
    }

    fn mistake(&self, heading: Heading, among_checks: bool) -> Option<Mistake> {
        let (stem, suffix) = split_suffix(heading.word);
        if heading.word == "RUN" {
            return lost_command(heading.rest);
        } else if self.used.contains(stem) || self.used.contains(heading.word) {
            return without_colon(heading, !suffix.is_empty(), among_checks);
        } else if let Some(mistake) = lost_condition(heading) {
            return Some(mistake);
        } else if !has_colon(heading.rest) {
            return None;
        }
        let longest_first = || self.used.iter().rev();
        let mistake = longest_first()
            .find_map(|prefix| wrong_suffix(prefix, heading.word.strip_prefix(prefix.as_str())?))
            .or_else(|| {
                let meant = longest_first().find(|prefix| is_slip_of(prefix, stem))?;
                (!is_prose(&heading.rest[1..]))
                    .then(|| misspelt(heading.word, &format!("{meant}{suffix}")))
            });
        mistake.filter(|_| !self.is_excused(heading.word))
    }

    fn is_excused(&self, word: &str) -> bool {
        is_disabled(word, &self.used) || self.excused.iter().any(|start| word.starts_with(start))
    }

    /// The prefix of a well-formed directive that nothing reads, and whether it surely is one.
    fn orphan<'a>(
        &self,
        Heading { word, rest }: Heading<'a>,
        among_checks: bool,
    ) -> Option<(&'a str, bool)> {
        let (stem, suffix) = split_suffix(word);
        if !has_colon(rest) || rest.starts_with("::") || !stem.contains(char::is_uppercase) {
            return None;
        }
        let is_capital = !stem.contains(|c: char| c.is_ascii_lowercase())
            && stem.starts_with(char::is_alphabetic);

        let is_related =
            family(stem) == "CHECK" || self.used.iter().any(|used| family(used) == family(stem));
        // The scripts that generate checks give each prefix that they do not need a `{{.*}}`.
        let has_pattern = !matches!(rest[1..].trim(), "" | "{{.*}}") && !is_prose(&rest[1..]);
        let is_likely = is_capital && has_pattern && (is_related || among_checks && stem.len() > 2);
        let is_certain = !suffix.is_empty() && (is_capital || is_related) || is_likely;
        (!is_certain || !is_listed(REMARKS, stem) && !self.is_excused(word))
            .then_some((stem, is_certain))
    }

    fn unused(&self, prefix: &str, lines: &[usize]) -> Finding {
        let count = match lines.len() {
            1 => "this line is".to_owned(),
            count => format!("its {count} lines are"),
        };
        let (rule, message, fix) = if self.used.is_empty() {
            let option =
                if prefix == "CHECK" { String::new() } else { format!(" --check-prefix={prefix}") };
            let message =
                format!("no RUN line calls FileCheck for `{prefix}`, so {count} never checked");
            (Rule::NoFileCheck, message, format!("pipe the output into `FileCheck %s{option}`"))
        } else {
            let message =
                format!("no RUN line uses the prefix `{prefix}`, so {count} never checked");
            (
                Rule::UnusedPrefix,
                message,
                format!("add `{prefix}` to --check-prefixes, or delete its lines"),
            )
        };
        Finding { line: lines[0], rule, message, fix }
    }
}

fn misspelt(written: &str, meant: &str) -> Mistake {
    (
        Rule::MisspeltDirective,
        format!("`{written}:` is not a directive, and is ignored"),
        format!("write `{meant}:`"),
    )
}

/// `RUN :` or `RUN tool %s`.
fn lost_command(rest: &str) -> Option<Mistake> {
    let is_command = rest.trim_start().starts_with(':')
        || rest.starts_with([' ', ';']) && rest.contains("%s") && !is_prose(rest);
    let message = "`RUN` has no colon right after it, so this command never runs";
    is_command.then(|| (Rule::MissingColon, message.to_owned(), "write `RUN:`".to_owned()))
}

/// `REQUIRE: asserts` or `XFAIL *`, which lit passes over.
fn lost_condition(Heading { word, rest }: Heading) -> Option<Mistake> {
    let condition = rest.trim_start().trim_start_matches(':').trim();
    let is_near = |keyword: &&str| {
        word.as_bytes()[0] == keyword.as_bytes()[0] && strsim::osa_distance(word, keyword) <= 1
    };
    let keyword = CONDITIONS.into_iter().find(is_near)?;
    let mut words = condition.split_whitespace();
    let is_condition = words.clone().count() == 1
        || words.any(|word| ["&&", "||"].contains(&word))
        || condition.contains(", ") && !is_prose(condition);
    match (word.ends_with(keyword), has_colon(rest)) {
        (false, true) if is_condition && !word.ends_with('X') => Some(misspelt(word, keyword)),
        (true, false) if is_condition && rest.starts_with(' ') => Some(colon_after(word)),
        _ => None,
    }
}

fn colon_after(word: &str) -> Mistake {
    let message = format!("`{word}` has no colon right after it, so the line is ignored");
    (Rule::MissingColon, message, format!("write `{word}:`"))
}

/// A prefix in use, with a valid suffix or none, and then something other than a colon.
fn without_colon(
    Heading { word, rest }: Heading,
    has_suffix: bool,
    among_checks: bool,
) -> Option<Mistake> {
    if let Some((between, _)) = rest.split_once(':') {
        let suffix = between.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        if !has_suffix && split_suffix(&format!("-{suffix}")).0.is_empty() {
            return Some(misspelt(&format!("{word}{between}"), &format!("{word}-{suffix}")));
        } else if between.starts_with('{') && between.ends_with('}') && !between.starts_with("{{") {
            let message = format!("`{between}` is not a modifier, so the directive is ignored");
            return Some((Rule::BadSuffix, message, format!("write `{word}{{LITERAL}}:`")));
        }
    }
    let (text, is_check) = (rest.trim(), word.contains("CHECK"));
    let is_meant = match rest.chars().next() {
        _ if text.starts_with(':') => (has_suffix || is_check || among_checks) && !is_prose(text),
        None => word.ends_with("-EMPTY"),
        Some(first) if first.is_whitespace() || first == ';' => {
            let is_pattern = !text.is_empty() && !is_prose(text);
            is_pattern
                && (has_suffix
                    || is_check
                    || among_checks && text.contains(|c: char| "%{[,$@=".contains(c)))
        }
        Some(_) => has_suffix && among_checks,
    };
    is_meant.then(|| colon_after(word))
}

/// What follows a prefix in use, if it was meant as a suffix.
fn wrong_suffix(prefix: &str, tail: &str) -> Option<Mistake> {
    let (written, bare) = (format!("{prefix}{tail}"), tail.trim_matches(['-', '_']).to_uppercase());
    let is_slip = |suffix: &&&str| match strsim::osa_distance(suffix, &bare) {
        0 => true,
        1 => {
            tail.starts_with('-')
                && (suffix.len() > 3 || bare.len() >= 3 && bare.chars().all(|c| suffix.contains(c)))
        }
        _ => false,
    };
    if let Some(suffix) = SUFFIXES.iter().find(is_slip) {
        return Some(misspelt(&written, &format!("{prefix}-{suffix}")));
    }
    let is_count = |part: &str| part.trim_end_matches(char::is_numeric) == "COUNT";
    let is_keyword = |part: &str| SUFFIXES.contains(&part) || is_count(part);
    let parts: Vec<_> = bare.split(['-', '_']).collect();
    let is_compound = is_keyword(parts[0])
        && parts.iter().all(|part| is_keyword(part) || part.parse::<u32>().is_ok());
    let fix = match parts.iter().any(|part| is_count(part)) {
        true => format!("write `{prefix}-COUNT-n:`, which takes no other suffix"),
        false => "use one suffix: -NEXT, -SAME, -EMPTY, -NOT, -DAG, -LABEL or -COUNT-n".to_owned(),
    };
    (is_compound && tail.starts_with('-')).then(|| {
        (Rule::BadSuffix, format!("`{tail}` is not a suffix, so `{written}:` is ignored"), fix)
    })
}

/// Whether `written` is `prefix` in another case, or with `CHECK` in it mistyped.
///
/// Other prefixes differ by a letter on purpose, as `SSE` and `SSE2` do.
fn is_slip_of(prefix: &str, written: &str) -> bool {
    let Some((before, after)) = prefix.split_once("CHECK") else {
        return prefix.len() > 3
            && written != prefix
            && written.eq_ignore_ascii_case(prefix)
            && written.contains(char::is_uppercase);
    };
    let word = written.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
    word.is_some_and(|word| {
        let is_variant = word.strip_prefix("CHECK").is_some_and(|extra| extra != "K");
        let is_in_capitals = !word.contains(char::is_lowercase);
        !is_variant
            && strsim::osa_distance(&word.to_uppercase(), "CHECK") <= usize::from(is_in_capitals)
    })
}
