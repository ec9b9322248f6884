//! The part of `opt`'s and `llc`'s command lines that the analyzer can stand in for.
//!
//! Anything else is refused by name: an option that we ignored could be the one under test.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use wavelit_analyzer::{Language, Options, Pass, Release, Rules};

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
    /// `print<uniformity>`, its machine twins and `print<divergence>`, on standard error.
    Analysis,
    /// `-analyze -divergence`, on standard output.
    LegacyDivergence,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination<'a> {
    Nowhere,
    Stdout,
    File(&'a Path),
}

/// The part of a command line that is refused.
#[derive(Debug, thiserror::Error)]
pub enum Unsupported {
    #[error("{}", .0.display())]
    Option(OsString),
    #[error("-{}={}", .0, .1.display())]
    Value(&'static str, OsString),
    #[error("{0} without a value")]
    NoValue(String),
    #[error("-{0} more than once")]
    Repeated(&'static str),
    #[error("-{0} without -{1}")]
    Without(&'static str, &'static str),
    #[error("-{0} together with -{1}")]
    Together(&'static str, &'static str),
    #[error("the pass '{0}' in -passes")]
    Pass(String),
    #[error("'{0}' as LLVM {1}, which lacks it")]
    NotInRelease(String, Release),
    #[error("a second input, '{}'", .0.display())]
    SecondInput(OsString),
    #[error("-analyze and -divergence, except together and without -passes")]
    LegacyMixture,
    #[error("writing bitcode (add -S or -disable-output)")]
    Bitcode,
    #[error("generating code (there is no -run-pass or -passes)")]
    CodeGeneration,
    #[error("input other than MIR (a .mir file, or -x mir)")]
    NotMir,
    #[error("writing beside the input (add -o)")]
    ImpliedOutput,
}

impl Unsupported {
    /// Why the test does not run.
    pub fn reason(self) -> String {
        format!("the bundled analyzer does not support {self}")
    }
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
        "amdgpu-use-legacy-divergence-analysis",
        "opaque-pointers",
        "opaque-pointers=0",
        "opaque-pointers=1",
    ],
};

const LLC: Grammar = Grammar {
    with_value: &["passes", "run-pass", "filetype", "march", "x"],
    switches: &["verify-machineinstrs"],
};

const COMMON: &[&str] = &["mtriple", "mcpu", "mattr", "o"];

/// Reads `argv`, whose first word names the program.
pub fn parse(argv: &[OsString], release: Release) -> Result<Job<'_>, Unsupported> {
    let program = argv.first().and_then(|path| Path::new(path).file_name());
    let is_llc = program == Some(OsStr::new("llc"));
    let words = Words::split(argv.get(1..).unwrap_or_default(), if is_llc { &LLC } else { &OPT })?;
    // `-analyze` is taken under every release, with that release's verdicts.
    if let Some(name) = words.names().find(|&name| name != "analyze" && !release.knows(name)) {
        return Err(Unsupported::NotInRelease(name.to_owned(), release));
    }
    let mut options = Options::default();
    options.rules = Rules::Llvm(release);
    options.source_name =
        words.input.map_or("<stdin>".to_owned(), |path| path.display().to_string());
    options.triple = words.text("mtriple")?.unwrap_or_default().to_owned();
    options.cpu = words.text("mcpu")?.unwrap_or_default().to_owned();
    options.features = words.all("mattr").map(OsStr::to_string_lossy).collect::<Vec<_>>().join(",");
    if is_llc { llc(&words, options) } else { opt(&words, options, release) }
}

fn opt<'a>(
    words: &Words<'a>,
    mut options: Options,
    release: Release,
) -> Result<Job<'a>, Unsupported> {
    let pipeline = words.text("passes")?.or(words.text("p")?);
    let is_legacy = words.has("analyze");
    let printer = match (pipeline, is_legacy, words.has("divergence")) {
        (None, true, true) => {
            options.pass = if release.knows("analyze") { legacy_pass(words) } else { options.pass };
            Some(Printer::LegacyDivergence)
        }
        (Some(pipeline), false, false) if pipeline.contains("print<divergence>") => {
            options.pass = Pass::Divergence;
            printer_in(pipeline, "function", "print<divergence>", "verify")?
        }
        (Some(pipeline), false, false) => {
            printer_in(pipeline, "function", "print<uniformity>", "verify")?
        }
        (None, false, false) => None,
        _ => return Err(Unsupported::LegacyMixture),
    };
    if let Some(switch) = ["use-gpu-divergence-analysis", "enable-new-pm=0"]
        .into_iter()
        .find(|switch| words.has(switch) && !is_legacy)
    {
        return Err(Unsupported::Without(switch, "analyze"));
    }
    let is_opaque = words.has("opaque-pointers") || words.has("opaque-pointers=1");
    options.typed_pointers = match (words.has("opaque-pointers=0"), is_opaque) {
        (true, true) => return Err(Unsupported::Repeated("opaque-pointers")),
        (is_typed, _) => (is_typed || is_opaque).then_some(is_typed),
    };
    let module_output = match words.output().unwrap_or(Destination::Stdout) {
        _ if is_legacy && words.output().is_some() => {
            return Err(Unsupported::Together("o", "analyze"));
        }
        _ if is_legacy || words.has("disable-output") => Destination::Nowhere,
        destination if destination == Destination::Nowhere || words.has("S") => destination,
        _ => return Err(Unsupported::Bitcode),
    };
    Ok(Job { program: "opt", options, input: words.input, printer, module_output })
}

fn legacy_pass(words: &Words<'_>) -> Pass {
    if words.has("use-gpu-divergence-analysis") {
        Pass::LegacyOnLoops
    } else if words.has("amdgpu-use-legacy-divergence-analysis") {
        Pass::LegacyOnPostDominators
    } else {
        Pass::Legacy
    }
}

fn llc<'a>(words: &Words<'a>, mut options: Options) -> Result<Job<'a>, Unsupported> {
    let printer = match (words.text("run-pass")?, words.text("passes")?) {
        (Some("print-machine-uniformity"), None) => Some(Printer::Analysis),
        (Some("none"), None) => None,
        (Some(pass), None) => return Err(Unsupported::Value("run-pass", pass.into())),
        (None, Some(pipeline)) => printer_in(
            pipeline,
            "machine-function",
            "print<machine-uniformity>",
            "no-op-machine-function",
        )?,
        (None, None) => return Err(Unsupported::CodeGeneration),
        (Some(_), Some(_)) => return Err(Unsupported::Together("run-pass", "passes")),
    };
    options.language = Language::Mir;
    options.ignore_single_lane = words.has("run-pass");
    let is_mir = match words.text("x")? {
        Some(language) => language == "mir",
        None => words.input.and_then(Path::extension).is_some_and(|extension| extension == "mir"),
    };
    if !is_mir {
        return Err(Unsupported::NotMir);
    }
    match words.text("march")? {
        Some("amdgcn") if options.triple.is_empty() => options.triple = "amdgcn--".to_owned(),
        Some(architecture) if !options.triple.starts_with(architecture) => {
            return Err(Unsupported::Value("march", architecture.into()));
        }
        _ => {}
    }
    let module_output = match (words.output(), words.text("filetype")?) {
        (_, Some(kind)) if !matches!(kind, "null" | "asm") => {
            return Err(Unsupported::Value("filetype", kind.into()));
        }
        (Some(destination), _) => destination,
        (None, kind) if kind == Some("null") || words.input.is_none() => Destination::Stdout,
        (None, _) => return Err(Unsupported::ImpliedOutput),
    };
    Ok(Job { program: "llc", options, input: words.input, printer, module_output })
}

/// Reads a pipeline that holds only the printer, at most once, and a pass that does nothing here.
fn printer_in(
    pipeline: &str,
    adaptor: &str,
    printer: &str,
    idle: &str,
) -> Result<Option<Printer>, Unsupported> {
    let inner =
        pipeline.strip_prefix(adaptor).and_then(|rest| rest.strip_prefix('(')?.strip_suffix(')'));
    let mut found = None;
    for pass in inner.unwrap_or(pipeline).split(',').filter(|&pass| pass != idle) {
        if pass != printer || found.replace(Printer::Analysis).is_some() {
            return Err(Unsupported::Pass(pass.to_owned()));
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
    fn split(arguments: &'a [OsString], grammar: &Grammar) -> Result<Self, Unsupported> {
        let (mut inputs, mut options) = (Vec::new(), Vec::new());
        let mut rest = arguments.iter();
        while let Some(word) = rest.next() {
            if word == "-" || !word.as_encoded_bytes().starts_with(b"-") {
                inputs.push(word);
                continue;
            }
            let text = word.to_str().ok_or_else(|| Unsupported::Option(word.clone()))?;
            let option = text.strip_prefix("--").unwrap_or(&text[1..]);
            let (name, joined) =
                option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            if grammar.switches.contains(&option) {
                options.push((option, OsStr::new("")));
            } else if COMMON.contains(&name) || grammar.with_value.contains(&name) {
                let value = joined.map(OsStr::new).or_else(|| rest.next().map(OsString::as_os_str));
                options.push((name, value.ok_or_else(|| Unsupported::NoValue(text.to_owned()))?));
            } else {
                return Err(Unsupported::Option(word.clone()));
            }
        }
        match inputs[..] {
            [_, second, ..] => Err(Unsupported::SecondInput(second.clone())),
            _ => {
                Ok(Self { input: inputs.pop().filter(|&word| word != "-").map(Path::new), options })
            }
        }
    }

    /// The names of the options, and of the passes that they ask for.
    fn names(&self) -> impl Iterator<Item = &'a str> {
        self.options.iter().flat_map(|&(option, value)| {
            let passes = value.to_str().filter(|_| matches!(option, "passes" | "p" | "run-pass"));
            option.split('=').take(1).chain(passes.unwrap_or_default().split([',', '(', ')']))
        })
    }

    fn all(&self, name: &'static str) -> impl Iterator<Item = &'a OsStr> {
        self.options.iter().filter(move |(option, _)| *option == name).map(|&(_, value)| value)
    }

    fn has(&self, name: &'static str) -> bool {
        self.all(name).next().is_some()
    }

    fn text(&self, name: &'static str) -> Result<Option<&'a str>, Unsupported> {
        if self.all(name).count() > 1 {
            return Err(Unsupported::Repeated(name));
        }
        let text = |value: &'a OsStr| {
            value.to_str().ok_or_else(|| Unsupported::Value(name, value.to_owned()))
        };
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
