//! Lets a test run with edited copies in place of some of its files, which stay as they are.

use std::path::Path;

use wavelit_shell::{protect, reveal};

use super::{Engine, Job};
use crate::{RunLine, Script, ScriptError};

impl Engine {
    /// The commands of a job. Only whole paths are replaced, so `%s.expected` is still found.
    pub(super) fn expand_job(
        &self,
        job: &Job<'_>,
        script: &Script,
    ) -> Result<Vec<RunLine>, ScriptError> {
        if job.stand_ins.is_empty() {
            return self.expand(job.test, script, job.file);
        }
        let mut run_lines = self.expand(job.test, script, job.test.source())?;
        let cwd = self.exec_folder(job.test);
        for RunLine { protected, expanded, .. } in &mut run_lines {
            for (original, copy) in job.stand_ins {
                for spelling in [original.as_path()].into_iter().chain(original.strip_prefix(&cwd))
                {
                    *protected = replace_path(protected, spelling, copy);
                }
            }
            *expanded = reveal(protected).into_owned();
        }
        Ok(run_lines)
    }
}

fn replace_path(command: &str, path: &Path, other: &Path) -> String {
    let is_edge =
        |next: Option<char>| next.is_none_or(|c| c.is_whitespace() || "\"'=<>|;&,()".contains(c));
    let (mut replaced, mut position) = (String::new(), 0);
    for (start, found) in command.match_indices(&*protect(path)) {
        let end = start + found.len();
        if is_edge(command[..start].chars().next_back()) && is_edge(command[end..].chars().next()) {
            replaced.extend([&command[position..start], &protect(other)]);
            position = end;
        }
    }
    replaced + &command[position..]
}
