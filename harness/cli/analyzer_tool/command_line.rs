//! The part of `opt`'s and `llc`'s command lines that the analyzer can stand in for.
//!
//! Anything else is refused by name: an option that we ignored could be the one under test.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use wavelit_analyzer::{Language, Options, Release, Rules};

/// A command line that is fully understood.
pub struct Job<'a> {
    /// `opt` or `llc`.
    pub program: &'static str,
    pub options: Options,
    /// `None` for standard input.
    pub input: Option<&'a Path>,
    pub printer: Option<Printer>,
    pub module_output: Destination<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Printer {
    /// `print<uniformity>` and its machine twins, on standard error.
    Uniformity,
    /// `-analyze -divergence`, on standard output.
    LegacyDivergence,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination<'a> {
    Nowhere,
    Stdout,
    File(&'a Path),
}

/// The options that a program takes, apart from the target's and `-o`.
struct Grammar {
    with_value: &'static [&'static str],
    switches: &'static [&'static str],
}

const OPT: Grammar = Grammar {
    with_value: &["passes", "p"],
    switches: &[
        "S",
        "disable-output",
        "analyze",
        "divergence",
        "use-gpu-divergence-analysis",
        "enable-new-pm=0",
    ],
};

const LLC: Grammar = Grammar {
    with_value: &["passes", "run-pass", "filetype", "march", "x"],
    switches: &["verify-machineinstrs"],
};

const COMMON: &[&str] = &["mtriple", "mcpu", "mattr", "o"];

/// Reads `argv`, whose first word names the program. An error says what is not supported.
pub fn parse(argv: &[OsString], release: Release) -> Result<Job<'_>, String> {
    let program = argv.first().and_then(|path| Path::new(path).file_name());
    let is_llc = program == Some(OsStr::new("llc"));
    let words = Words::split(argv.get(1..).unwrap_or_default(), if is_llc { &LLC } else { &OPT })?;
    let mut options = Options::default();
    options.rules = Rules::Llvm(release);
    options.source_name =
        words.input.map_or("<stdin>".to_owned(), |path| path.display().to_string());
    options.triple = words.text("mtriple")?.unwrap_or_default().to_owned();
    options.cpu = words.text("mcpu")?.unwrap_or_default().to_owned();
    options.features = words.all("mattr").map(OsStr::to_string_lossy).collect::<Vec<_>>().join(",");
    if is_llc { llc(&words, options) } else { opt(&words, options) }
}

fn opt<'a>(words: &Words<'a>, options: Options) -> Result<Job<'a>, String> {
    let pipeline = words.text("passes")?.or(words.text("p")?);
    let is_legacy = words.has("analyze");
    let printer = match (pipeline, is_legacy, words.has("divergence")) {
        (None, true, true) => Some(Printer::LegacyDivergence),
        (Some(pipeline), false, false) => {
            printer_in(pipeline, "function", "print<uniformity>", "verify")?
        }
        (None, false, false) => None,
        _ => return Err("-analyze and -divergence, except together and without -passes".to_owned()),
    };
    if let Some(switch) = ["use-gpu-divergence-analysis", "enable-new-pm=0"]
        .into_iter()
        .find(|switch| words.has(switch) && !is_legacy)
    {
        return Err(format!("-{switch} without -analyze"));
    }
    let module_output = match words.output().unwrap_or(Destination::Stdout) {
        _ if is_legacy && words.output().is_some() => return Err("-o with -analyze".to_owned()),
        _ if is_legacy || words.has("disable-output") => Destination::Nowhere,
        destination if destination == Destination::Nowhere || words.has("S") => destination,
        _ => return Err("writing bitcode (add -S or -disable-output)".to_owned()),
    };
    Ok(Job { program: "opt", options, input: words.input, printer, module_output })
}

fn llc<'a>(words: &Words<'a>, mut options: Options) -> Result<Job<'a>, String> {
    let printer = match (words.text("run-pass")?, words.text("passes")?) {
        (Some("print-machine-uniformity"), None) => Some(Printer::Uniformity),
        (Some("none"), None) => None,
        (Some(pass), None) => return Err(format!("-run-pass={pass}")),
        (None, Some(pipeline)) => printer_in(
            pipeline,
            "machine-function",
            "print<machine-uniformity>",
            "no-op-machine-function",
        )?,
        (None, None) => return Err("generating code (there is no -run-pass or -passes)".to_owned()),
        (Some(_), Some(_)) => return Err("-run-pass together with -passes".to_owned()),
    };
    options.language = Language::Mir;
    options.ignore_single_lane = words.has("run-pass");
    let is_mir = match words.text("x")? {
        Some(language) => language == "mir",
        None => words.input.and_then(Path::extension).is_some_and(|extension| extension == "mir"),
    };
    if !is_mir {
        return Err("input other than MIR (a .mir file, or -x mir)".to_owned());
    }
    match words.text("march")? {
        Some("amdgcn") if options.triple.is_empty() => options.triple = "amdgcn--".to_owned(),
        Some(architecture) if !options.triple.starts_with(architecture) => {
            return Err(format!("-march={architecture}"));
        }
        _ => {}
    }
    let module_output = match (words.output(), words.text("filetype")?) {
        (_, Some(kind)) if !matches!(kind, "null" | "asm") => {
            return Err(format!("-filetype={kind}"));
        }
        (Some(destination), _) => destination,
        (None, kind) if kind == Some("null") || words.input.is_none() => Destination::Stdout,
        (None, _) => return Err("writing beside the input (add -o)".to_owned()),
    };
    Ok(Job { program: "llc", options, input: words.input, printer, module_output })
}

/// Reads a pipeline that holds only the printer, at most once, and a pass that does nothing here.
fn printer_in(
    pipeline: &str,
    adaptor: &str,
    printer: &str,
    idle: &str,
) -> Result<Option<Printer>, String> {
    let inner =
        pipeline.strip_prefix(adaptor).and_then(|rest| rest.strip_prefix('(')?.strip_suffix(')'));
    let mut found = None;
    for pass in inner.unwrap_or(pipeline).split(',').filter(|&pass| pass != idle) {
        if pass != printer || found.replace(Printer::Uniformity).is_some() {
            return Err(format!("the pass '{pass}' in -passes"));
        }
    }
    Ok(found)
}

/// A command line in LLVM's syntax: one dash or two, and a value joined by `=` or separate.
struct Words<'a> {
    input: Option<&'a Path>,
    options: Vec<(&'a str, &'a OsStr)>,
}

impl<'a> Words<'a> {
    fn split(arguments: &'a [OsString], grammar: &Grammar) -> Result<Self, String> {
        let (mut inputs, mut options) = (Vec::new(), Vec::new());
        let mut rest = arguments.iter();
        while let Some(word) = rest.next() {
            if word == "-" || !word.as_encoded_bytes().starts_with(b"-") {
                inputs.push(word);
                continue;
            }
            let text = word.to_str().ok_or_else(|| word.display().to_string())?;
            let option = text.strip_prefix("--").unwrap_or(&text[1..]);
            let (name, joined) =
                option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            if grammar.switches.contains(&option) {
                options.push((option, OsStr::new("")));
            } else if COMMON.contains(&name) || grammar.with_value.contains(&name) {
                let value = joined.map(OsStr::new).or_else(|| rest.next().map(OsString::as_os_str));
                options.push((name, value.ok_or_else(|| format!("{text} without a value"))?));
            } else {
                return Err(text.to_owned());
            }
        }
        match inputs[..] {
            [_, second, ..] => Err(format!("a second input, '{}'", second.display())),
            _ => {
                Ok(Self { input: inputs.pop().filter(|&word| word != "-").map(Path::new), options })
            }
        }
    }

    fn all(&self, name: &'static str) -> impl Iterator<Item = &'a OsStr> {
        self.options.iter().filter(move |(option, _)| *option == name).map(|&(_, value)| value)
    }

    fn has(&self, name: &'static str) -> bool {
        self.all(name).next().is_some()
    }

    fn text(&self, name: &'static str) -> Result<Option<&'a str>, String> {
        if self.all(name).count() > 1 {
            return Err(format!("-{name} more than once"));
        }
        let text =
            |value: &'a OsStr| value.to_str().ok_or_else(|| format!("-{name}={}", value.display()));
        self.all(name).next().map(text).transpose()
    }

    fn output(&self) -> Option<Destination<'a>> {
        self.all("o").last().map(|path| match path.to_str() {
            Some("-") => Destination::Stdout,
            Some("/dev/null") => Destination::Nowhere,
            _ => Destination::File(Path::new(path)),
        })
    }
}
