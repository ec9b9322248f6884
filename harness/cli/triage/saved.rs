//! The options that give check files a saved input, in place of RUN lines.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use wavelit_filecheck::Options;
use wavelit_triage::Saved;

use crate::files;

#[derive(Args)]
#[command(next_help_heading = "A saved input (FileCheck's options; -D defines a variable)")]
pub struct SavedOptions {
    /// Check this file, or - for standard input, and run no RUN line
    #[arg(long, visible_alias = "input", value_name = "FILE")]
    pub input_file: Option<PathBuf>,

    /// The prefixes of directives [default: CHECK]
    #[arg(
        long,
        visible_alias = "check-prefixes",
        value_name = "PREFIX",
        value_delimiter = ',',
        requires = "input_file"
    )]
    check_prefix: Vec<String>,

    /// The prefixes of comments [default: COM,RUN]
    #[arg(long, value_name = "PREFIX", value_delimiter = ',', requires = "input_file")]
    comment_prefixes: Vec<String>,

    /// Forbid a pattern wherever no directive matches it
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true, requires = "input_file")]
    implicit_check_not: Vec<OsString>,

    /// Make patterns cover whole lines
    #[arg(long, requires = "input_file")]
    match_full_lines: bool,

    /// Let the number of blanks count
    #[arg(long, requires = "input_file")]
    strict_whitespace: bool,

    /// Treat upper and lower case alike
    #[arg(long, requires = "input_file")]
    ignore_case: bool,

    /// Forget variables without a $ at each label
    #[arg(long, requires = "input_file")]
    enable_var_scope: bool,

    /// Accept an empty input
    #[arg(long, requires = "input_file")]
    allow_empty: bool,

    /// Accept a prefix that no directive has
    #[arg(long, requires = "input_file")]
    allow_unused_prefixes: bool,

    /// Let the matches of CHECK-DAGs overlap
    #[arg(long, requires = "input_file")]
    allow_deprecated_dag_overlap: bool,
}

/// Gives FileCheck's options a second dash where they have one, as they do in many RUN lines.
pub fn accept_single_dashes(argv: &mut [OsString]) {
    let command = SavedOptions::augment_args(clap::Command::new(""));
    let names = command.get_arguments().flat_map(|option| option.get_long_and_visible_aliases());
    let names: Vec<_> = names.flatten().collect();
    for word in argv.iter_mut().take_while(|word| *word != "--") {
        let name = word.to_str().and_then(|word| word.strip_prefix('-')?.split('=').next());
        if name.is_some_and(|name| names.contains(&name)) {
            *word = format!("-{}", word.display()).into();
        }
    }
}

impl SavedOptions {
    pub fn is_given(&self) -> bool {
        self.input_file.is_some()
    }

    /// Reads the input, if one is named.
    pub fn read(&self, defines: &[String]) -> anyhow::Result<Option<Saved>> {
        let Some(name) = self.input_file.clone() else { return Ok(None) };
        let input = if name == Path::new("-") { files::read_stdin() } else { files::read(&name) };
        let input = input.with_context(|| format!("cannot read {}", name.display()))?;

        let mut options = Options::default();
        options.check_prefixes = self.check_prefix.clone();
        options.comment_prefixes = self.comment_prefixes.clone();
        let forbidden = self.implicit_check_not.iter();
        options.implicit_check_not = forbidden.map(|text| text.as_encoded_bytes().into()).collect();
        options.defines = defines.iter().map(|define| define.as_bytes().into()).collect();
        options.match_full_lines = self.match_full_lines;
        options.strict_whitespace = self.strict_whitespace;
        options.ignore_case = self.ignore_case;
        options.enable_var_scope = self.enable_var_scope;
        options.allow_unused_prefixes = self.allow_unused_prefixes;
        options.allow_deprecated_dag_overlap = self.allow_deprecated_dag_overlap;
        Ok(Some(Saved { name, input, options, allow_empty: self.allow_empty }))
    }
}
