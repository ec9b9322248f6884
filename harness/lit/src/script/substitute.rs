//! Turns a script's RUN lines into commands.
//!
//! Each line goes through `%if`, then the test's definitions, newest first, then the
//! configuration's substitutions in order, and last the built-in ones.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use wavelit_shell::{protect, reveal};

use super::{Keyword, Paths, Problem, RunLine, Script, ScriptError, conditional};
use crate::config::Config;
use crate::pattern::{Pattern, Replacement};

/// Stands for `%%` until the end. No RUN line holds it.
const ESCAPED_PERCENT: &str = "\0";

/// A pattern and the text that replaces it.
#[derive(Debug)]
pub(crate) struct Substitution {
    pub(crate) pattern: Pattern,
    pub(crate) replacement: String,
    /// Whether the replacement may refer to the pattern's groups.
    has_captures: bool,
}

impl Substitution {
    pub(crate) fn new(pattern: String, replacement: String, has_captures: bool) -> Arc<Self> {
        let has_captures = has_captures && replacement.contains('\\');
        Arc::new(Self { pattern: Pattern::new(pattern), replacement, has_captures })
    }

    /// From the configuration in `file`, which may have left its paths unquoted.
    pub(crate) fn configured(
        pattern: String,
        replacement: &str,
        has_captures: bool,
        file: &Path,
    ) -> Arc<Self> {
        Self::new(pattern, protect_paths(replacement, file), has_captures)
    }

    fn apply(&self, line: &str) -> Result<Option<String>, Problem> {
        let replacement = match self.has_captures {
            true => Replacement::Template(&self.replacement),
            false => Replacement::Text(&self.replacement),
        };
        Ok(self.pattern.replace(line, replacement)?)
    }
}

/// Keeps whole a replacement that names an existing file, or else the folders above `file` in it.
fn protect_paths(replacement: &str, file: &Path) -> String {
    let whole = Path::new(replacement.strip_prefix("| ").unwrap_or(replacement));
    let mut text = replacement.to_owned();
    for path in [whole].into_iter().chain(file.ancestors()).filter(|path| path.is_absolute()) {
        if let (Cow::Owned(word), Some(written)) = (protect(path), path.to_str())
            && text.contains(written)
            && path.exists()
        {
            text = text.replace(written, &word);
        }
    }
    text
}

/// The configuration's preamble and the script's RUN lines, with everything substituted.
pub(crate) fn expand(
    script: &Script,
    config: &Config,
    paths: &Paths<'_>,
) -> Result<Vec<RunLine>, ScriptError> {
    let mut expander = Expander { substitutions: Cow::from(&config.substitutions), config, paths };
    let mut run_lines = Vec::new();
    for command in &config.preamble {
        run_lines.push(expander.run_line(command, 0).map_err(Problem::of_file)?);
    }
    for step in &script.steps {
        let done =
            match step.keyword {
                Keyword::Run => (expander.run_line(&step.text, step.line))
                    .map(|run_line| run_lines.push(run_line)),
                keyword => (step.definition())
                    .and_then(|(name, value)| expander.define(keyword, name, value)),
            };
        done.map_err(|problem| problem.at(step.line))?;
    }
    Ok(run_lines)
}

struct Expander<'a> {
    substitutions: Cow<'a, [Arc<Substitution>]>,
    config: &'a Config,
    paths: &'a Paths<'a>,
}

impl Expander<'_> {
    fn run_line(&self, text: &str, line: usize) -> Result<RunLine, Problem> {
        let written = text.trim();
        // A configuration may count on the blank that lit has before every command.
        let command = self.to_fixed_point([" ", written].concat())?;
        let protected = self.paths.substitute(command.trim())?.replace(ESCAPED_PERCENT, "%");
        let expanded = reveal(&protected).into_owned();
        Ok(RunLine { line, written: written.to_owned(), expanded, protected })
    }

    fn to_fixed_point(&self, line: String) -> Result<String, Problem> {
        let Some(limit) = self.config.recursion_limit else { return self.once(line) };
        let mut current = escape_percents(line);
        for _ in 0..=limit {
            let next = self.once(current.clone())?;
            if next == current {
                return Ok(next);
            }
            current = next;
        }
        Err(Problem::Recursion(limit))
    }

    fn once(&self, line: String) -> Result<String, Problem> {
        let mut line = conditional::resolve(escape_percents(line), &self.config.features)?;
        for substitution in self.substitutions.iter() {
            if let Some(replaced) = substitution.apply(&line)? {
                line = escape_percents(replaced);
            }
        }
        line.truncate(line.trim_end().len());
        Ok(line)
    }

    fn define(&mut self, keyword: Keyword, name: &str, value: &str) -> Result<(), Problem> {
        let substitution = Substitution::new(name.to_owned(), value.to_owned(), false);
        let is_built_in = self.paths.value(&name[1..]).is_some();
        let substitutions = self.substitutions.to_mut();
        let patterns = substitutions.iter().map(|known| known.pattern.source()).enumerate();
        let existing: Vec<_> = patterns.filter(|(_, pattern)| pattern.contains(name)).collect();
        let clash = match (keyword, existing.as_slice()) {
            (Keyword::Define, []) if !is_built_in => {
                substitutions.insert(0, substitution);
                return Ok(());
            }
            (Keyword::Define, _) => "is already defined; use REDEFINE: to change it",
            (_, []) if is_built_in => {
                substitutions.push(substitution);
                return Ok(());
            }
            (_, []) => "is not defined yet; use DEFINE: first",
            (_, &[(index, pattern)]) if pattern == name => {
                substitutions[index] = substitution;
                return Ok(());
            }
            (_, [_]) => "is only a part of an existing pattern",
            _ => "is in more than one existing pattern",
        };
        let existing = existing.iter().map(|&(_, pattern)| pattern.to_owned()).collect();
        Err(Problem::Definition { keyword, name: name.to_owned(), clash, existing })
    }
}

fn escape_percents(line: String) -> String {
    if line.contains("%%") { line.replace("%%", ESCAPED_PERCENT) } else { line }
}
