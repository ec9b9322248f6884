//! Reads FileCheck's command line by LLVM's rules: one dash or two, and values joined or separate.

use bstr::ByteSlice;

use crate::dialect::Dialect;
use crate::options::{Options, Verbosity};
use crate::render::{DumpFilter, DumpSettings};

const DEFAULT_CONTEXT: usize = 5;
/// A known option this many edits away is suggested for an unknown one.
const MOST_EDITS: usize = 3;
const LABEL_WIDTH: &str = "dump-input-label-width";
/// Wider labels are of no use, and each line of the dump is padded to them.
const WIDEST_LABELS: usize = 1000;

/// When the input is dumped. Of several, the last in this order wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DumpMode {
    Never,
    Fail,
    Always,
    Help,
}

#[derive(Debug, Default)]
pub(super) struct Arguments {
    pub options: Options,
    pub check_file: Option<Vec<u8>>,
    pub input_file: Option<Vec<u8>>,
    pub allow_empty: bool,
    pub colour: Option<bool>,
    pub help: bool,
    pub version: bool,
    verbose: bool,
    very_verbose: bool,
    dump_mode: Option<DumpMode>,
    dump_filter: Option<DumpFilter>,
    dump_context: Option<usize>,
    dump_label_width: usize,
}

enum Setter {
    /// Takes a value only after `=`.
    Flag(fn(&mut Arguments, bool)),
    Text(fn(&mut Arguments, &[u8])),
    /// Fails with the reason that the value is not allowed.
    Checked(fn(&mut Arguments, &str) -> Result<(), String>),
}

use Setter::{Checked, Flag, Text};

const OPTIONS: &[(&str, Setter)] = &[
    ("check-prefix", Text(add_check_prefix)),
    ("check-prefixes", Text(|all, value| all.options.check_prefixes.extend(list(value)))),
    ("comment-prefixes", Text(|all, value| all.options.comment_prefixes.extend(list(value)))),
    ("implicit-check-not", Text(|all, value| all.options.implicit_check_not.push(value.into()))),
    ("input-file", Text(|all, value| all.input_file = Some(value.into()))),
    ("allow-empty", Flag(|all, on| all.allow_empty = on)),
    ("allow-unused-prefixes", Flag(|all, on| all.options.allow_unused_prefixes = on)),
    ("allow-deprecated-dag-overlap", Flag(|all, on| all.options.allow_deprecated_dag_overlap = on)),
    ("enable-var-scope", Flag(|all, on| all.options.enable_var_scope = on)),
    ("ignore-case", Flag(|all, on| all.options.ignore_case = on)),
    ("match-full-lines", Flag(|all, on| all.options.match_full_lines = on)),
    ("strict-whitespace", Flag(|all, on| all.options.strict_whitespace = on)),
    ("color", Flag(|all, on| all.colour = Some(on))),
    ("v", Flag(|all, on| all.verbose = on)),
    ("vv", Flag(|all, on| all.very_verbose = on)),
    ("dump-input", Checked(set_dump_mode)),
    ("dump-input-filter", Checked(set_dump_filter)),
    ("dump-input-context", Checked(set_dump_context)),
    (LABEL_WIDTH, Checked(set_dump_label_width)),
    ("h", Flag(|all, on| all.help = on)),
    ("help", Flag(|all, on| all.help = on)),
    ("help-hidden", Flag(|all, on| all.help = on)),
    ("help-list", Flag(|all, on| all.help = on)),
    ("help-list-hidden", Flag(|all, on| all.help = on)),
    ("version", Flag(|all, on| all.version = on)),
];

impl Arguments {
    /// Fails with a message for each mistake. `program` is the command as it was typed.
    pub fn parse(words: &[Vec<u8>], program: &str, dialect: Dialect) -> Result<Self, Vec<String>> {
        let (mut all, files, mut errors) = Self::read(words, program, dialect);
        if files.len() > 1 {
            errors.push(format!(
                "Too many positional arguments specified!\n\
                 Can specify at most 1 positional arguments: See: {program} --help"
            ));
        }
        all.check_file = files.first().filter(|name| !name.is_empty()).map(|name| name.to_vec());
        all.options.verbosity = match (all.very_verbose, all.verbose) {
            (true, _) => Verbosity::Everything,
            (false, true) => Verbosity::Matches,
            (false, false) => Verbosity::Errors,
        };
        if errors.is_empty() || all.help || all.version { Ok(all) } else { Err(errors) }
    }

    /// The options that are valid, the other words, and a message for each mistake.
    pub fn read<'a>(
        words: &'a [Vec<u8>],
        program: &str,
        dialect: Dialect,
    ) -> (Self, Vec<&'a [u8]>, Vec<String>) {
        let (mut all, mut errors) = (Self::default(), Vec::new());
        all.options.dialect = dialect;
        let (mut words, mut files) = (words.iter().map(Vec::as_slice), Vec::new());
        while let Some(word) = words.next() {
            match word {
                b"--" => files.extend(&mut words),
                [b'-', _, ..] => {
                    errors
                        .extend(all.option(word, &mut words, program).err().into_iter().flatten());
                }
                _ => files.push(word),
            }
        }
        (all, files, errors)
    }

    pub fn dump_mode(&self) -> DumpMode {
        self.dump_mode.unwrap_or(DumpMode::Fail)
    }

    pub fn dump_settings(&self) -> DumpSettings {
        let usual = match self.dump_mode() {
            DumpMode::Always => DumpFilter::All,
            _ => DumpFilter::Error,
        };
        let context = self.dump_context.unwrap_or(DEFAULT_CONTEXT);
        DumpSettings {
            filter: self.dump_filter.unwrap_or(usual),
            context,
            label_width: self.dump_label_width,
        }
    }

    pub fn input_path(&self) -> &[u8] {
        self.input_file.as_deref().unwrap_or(b"-")
    }

    /// A line for each `-D` that is not `NAME=VALUE`.
    pub fn malformed_defines(&self) -> Vec<String> {
        let describe = |define: &Vec<u8>| {
            let missing = match define.find_byte(b'=') {
                None => "equal sign",
                Some(0) => "variable name",
                Some(_) => return None,
            };
            Some(format!("Missing {missing} in command-line definition '-D{}'", define.as_bstr()))
        };
        self.options.defines.iter().filter_map(describe).collect()
    }

    fn option<'a>(
        &mut self,
        word: &'a [u8],
        rest: &mut impl Iterator<Item = &'a [u8]>,
        program: &str,
    ) -> Result<(), Vec<String>> {
        let mut body = word.strip_prefix(b"--").unwrap_or(&word[1..]);
        loop {
            let (name, value) = match body.split_once_str("=") {
                Some((name, value)) => (name, Some(value)),
                None => (body, None),
            };
            let mut known = known_options(self.options.dialect);
            if let Some((name, setter)) = known.find(|known| known.0.as_bytes() == name) {
                return self.set(setter, value, rest).map_err(|reason| misused(name, &reason));
            }
            match body {
                b"D" => return Err(misused("D", "requires a value!")),
                [b'D', define @ ..] => {
                    self.options.defines.push(define.into());
                    return Ok(());
                }
                // Options of one letter can share a dash, so `-vvv` is `-v` three times.
                [b'v', others @ ..] if matches!(others, [b'v' | b'D', ..] | b"h") => {
                    self.verbose = true;
                    body = others.trim_start_with(|letter| letter == 'v');
                    if body.is_empty() {
                        return Ok(());
                    }
                }
                _ => return Err(unknown(word, name, value, program, self.options.dialect)),
            }
        }
    }

    fn set<'a>(
        &mut self,
        setter: &Setter,
        value: Option<&'a [u8]>,
        rest: &mut impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), String> {
        let mut required = || value.or_else(|| rest.next()).ok_or("requires a value!");
        match setter {
            Flag(set) => set(self, boolean(value.unwrap_or_default())?),
            Text(set) => set(self, required()?),
            Checked(set) => set(self, &required()?.to_str_lossy())?,
        }
        Ok(())
    }
}

fn known_options(dialect: Dialect) -> impl Iterator<Item = &'static (&'static str, Setter)> {
    OPTIONS.iter().filter(move |known| known.0 != LABEL_WIDTH || dialect.brackets_searches())
}

fn misused(name: &str, reason: &str) -> Vec<String> {
    vec![format!("for the {} option: {reason}", with_dashes(name))]
}

fn unknown(
    word: &[u8],
    name: &[u8],
    value: Option<&[u8]>,
    program: &str,
    dialect: Dialect,
) -> Vec<String> {
    let (word, name) = (word.as_bstr(), name.to_str_lossy());
    let mut lines =
        vec![format!("Unknown command line argument '{word}'.  Try: '{program} --help'")];
    let distances =
        known_options(dialect).map(|known| (strsim::levenshtein(&name, known.0), known.0));
    if let Some((edits, known)) = distances.min()
        && edits <= MOST_EDITS
        && edits < known.len()
    {
        let value = value.map(|value| format!("={}", value.as_bstr())).unwrap_or_default();
        lines.push(format!("Did you mean '{}{value}'?", with_dashes(known)));
    }
    lines
}

fn with_dashes(name: &str) -> String {
    format!("{}{name}", if name.len() == 1 { "-" } else { "--" })
}

fn lossy(value: &[u8]) -> String {
    value.to_str_lossy().into_owned()
}

fn list(value: &[u8]) -> impl Iterator<Item = String> {
    value.split(|&byte| byte == b',').map(lossy)
}

fn boolean(value: &[u8]) -> Result<bool, String> {
    match value {
        b"" | b"1" | b"true" | b"True" | b"TRUE" => Ok(true),
        b"0" | b"false" | b"False" | b"FALSE" => Ok(false),
        _ => {
            Err(format!("'{}' is invalid value for boolean argument! Try 0 or 1", value.as_bstr()))
        }
    }
}

fn add_check_prefix(all: &mut Arguments, value: &[u8]) {
    match all.options.dialect.splits_check_prefix() {
        true => all.options.check_prefixes.extend(list(value)),
        false => all.options.check_prefixes.push(lossy(value)),
    }
}

fn set_dump_mode(all: &mut Arguments, value: &str) -> Result<(), String> {
    let mode = match value {
        "never" => DumpMode::Never,
        "fail" => DumpMode::Fail,
        "always" => DumpMode::Always,
        "help" => DumpMode::Help,
        _ => return Err(no_such_choice(value)),
    };
    all.dump_mode = all.dump_mode.max(Some(mode));
    Ok(())
}

fn set_dump_filter(all: &mut Arguments, value: &str) -> Result<(), String> {
    let filter = match value {
        "error" => DumpFilter::Error,
        "annotation" => DumpFilter::Annotation,
        "annotation-full" => DumpFilter::AnnotationFull,
        "all" => DumpFilter::All,
        _ => return Err(no_such_choice(value)),
    };
    all.dump_filter = all.dump_filter.max(Some(filter));
    Ok(())
}

fn no_such_choice(value: &str) -> String {
    format!("Cannot find option named '{value}'!")
}

fn set_dump_context(all: &mut Arguments, value: &str) -> Result<(), String> {
    all.dump_context = all.dump_context.max(Some(unsigned(value)?));
    Ok(())
}

fn set_dump_label_width(all: &mut Arguments, value: &str) -> Result<(), String> {
    all.dump_label_width = unsigned(value)?;
    match all.dump_label_width {
        ..=WIDEST_LABELS => Ok(()),
        _ => Err(format!("at most {WIDEST_LABELS} is supported")),
    }
}

fn unsigned(value: &str) -> Result<usize, String> {
    let (radix, prefix) = crate::numeric::radix_prefix(value.as_bytes());
    let number = u32::from_str_radix(&value[prefix..], radix).ok().filter(|_| !value.contains('+'));
    Ok(number.ok_or_else(|| format!("'{value}' value invalid for uint argument!"))? as usize)
}
