//! `wavelit analyze`: sound verdicts on GPU code, and the reasons for them.

mod dot;
mod input;
mod json;
mod text;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;

use anyhow::bail;
use wavelit_analyzer::{
    Analysis, Difference, Error, ErrorKind, Module, Options, Release, Report, Rules,
};

use self::input::Input;
use crate::{analyzer_tool, source_error};

/// Show which values and branches of GPU code differ between lanes, and why
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelit analyze kernel.ll
  wavelit analyze kernel.ll --function reduce --why %sum
  wavelit analyze kernel.ll --against-llvm 22
  wavelit analyze kernel.mir --cpu gfx900 --format dot | dot -Tsvg > kernel.svg")]
pub struct Args {
    /// LLVM IR, AMDGPU MIR or bitcode; `-` or none reads standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Target triple, in place of the file's own
    #[arg(long, default_value = "", hide_default_value = true)]
    triple: String,
    /// Processor for functions that name none, such as gfx90a
    #[arg(long, default_value = "", hide_default_value = true)]
    cpu: String,
    /// Target features, such as +wavefrontsize64
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    features: String,
    /// Only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// Print the shortest chain from a source of divergence to this value, or to this block's branch
    #[arg(long, value_name = "VALUE", conflicts_with = "against_llvm")]
    why: Option<String>,
    /// List the values on which this LLVM release says otherwise, and the rule responsible
    #[arg(long, value_name = "N", value_parser = analyzer_tool::parse_release)]
    against_llvm: Option<Release>,
    /// Layout of the output
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Each function annotated, with counts
    Text,
    /// The layout of LLVM's `print<uniformity>`
    Llvm,
    /// Every verdict with its reason
    Json,
    /// The control-flow graph, for Graphviz
    Dot,
}

/// One analyzed function, with the answer to the question that was asked about it.
struct Subject<'a> {
    file: &'a str,
    report: Report,
    answer: Answer,
}

enum Answer {
    Everything,
    /// The items that `--why` names.
    Why(Vec<usize>),
    Against(Release, Vec<Difference>),
}

/// Everything is computed first, so that a bad file leaves no half of a document behind.
#[derive(Default)]
struct Results<'a> {
    subjects: Vec<Subject<'a>>,
    llvm_text: Vec<u8>,
    warnings: Vec<String>,
    function_names: Vec<String>,
}

pub fn main(args: &Args) -> anyhow::Result<ExitCode> {
    if matches!(args.format, Format::Llvm | Format::Dot)
        && (args.why.is_some() || args.against_llvm.is_some())
    {
        bail!("--why and --against-llvm need --format text or json");
    }
    let standard_input = [PathBuf::from("-")];
    let paths = if args.files.is_empty() { &standard_input } else { &args.files[..] };
    let inputs = paths.iter().map(|path| input::read(path)).collect::<anyhow::Result<Vec<_>>>()?;
    let mut results = Results::default();
    for input in &inputs {
        if let Err((rules, error)) = results.add(input, args) {
            let message = source_error::quoted(&input.name, &input.text, &error);
            if let Rules::Llvm(release) = rules {
                let obstacle = match error.kind {
                    ErrorKind::Unsupported => "is not imitated for",
                    _ => "cannot read",
                };
                bail!(
                    "LLVM {release} {obstacle} this file, so there is nothing to compare\n{}",
                    message.trim_end()
                );
            }
            io::stderr().write_all(message.as_bytes())?;
            return Ok(ExitCode::from(crate::EXIT_ERROR));
        }
    }
    results.check_names(args)?;
    for warning in &results.warnings {
        writeln!(io::stderr(), "{}", text::printable(warning))?;
    }
    let mut out = Vec::new();
    match args.format {
        Format::Text => text::write(&results.subjects, &mut out)?,
        Format::Json => json::write(&results.subjects, &mut out)?,
        Format::Dot => dot::write(&results.subjects, &mut out)?,
        Format::Llvm => out = results.llvm_text,
    }
    if args.format == Format::Text {
        anstream::stdout().write_all(&out)?;
    } else {
        crate::print(out)?;
    }
    Ok(ExitCode::SUCCESS)
}

impl<'a> Results<'a> {
    /// An error comes with the rules under which it arose.
    fn add(&mut self, input: &'a Input, args: &Args) -> Result<(), (Rules, Error)> {
        let (file, cancel) = (input.name.as_str(), AtomicBool::new(false));
        let sound = |error| (Rules::Sound, error);
        let mut options = Options::default();
        options.language = input.language;
        options.source_name = file.to_owned();
        (options.triple, options.cpu, options.features) =
            (args.triple.clone(), args.cpu.clone(), args.features.clone());
        let module = Module::parse(&input.text, &options, &cancel).map_err(sound)?;
        self.warnings.extend(
            module.target_note().map(|note| format!("{file}: warning: {note} (see --triple)")),
        );
        if module.analyze().len() == 0 {
            self.warnings.push(format!("{file}: warning: no function has a body"));
        }

        let mut llvm_options = options.clone();
        llvm_options.rules = args.against_llvm.map_or(Rules::Sound, Rules::Llvm);
        llvm_options.triple = module.triple_option().to_owned();
        let as_llvm = |error| (llvm_options.rules, error);
        let llvm_module = args
            .against_llvm
            .map(|_| Module::parse(&input.text, &llvm_options, &cancel))
            .transpose()
            .map_err(as_llvm)?;
        let mut llvm_analyses = llvm_module.iter().flat_map(Module::analyze);

        for analysis in module.analyze() {
            let analysis = analysis.map_err(sound)?;
            let llvm_analysis = llvm_analyses.next().transpose().map_err(as_llvm)?;
            let name = String::from_utf8_lossy(analysis.name()).into_owned();
            if args.functions.is_empty()
                || args.functions.iter().any(|wanted| without_sigil(wanted) == name)
            {
                let llvm_report =
                    llvm_analysis.map(|analysis| analysis.report()).transpose().map_err(as_llvm)?;
                self.add_function(file, &analysis, llvm_report, args).map_err(sound)?;
            }
            self.function_names.push(name);
        }
        Ok(())
    }

    fn add_function(
        &mut self,
        file: &'a str,
        analysis: &Analysis<'_>,
        llvm_report: Option<Report>,
        args: &Args,
    ) -> Result<(), Error> {
        for (at, warning) in analysis.warnings() {
            self.warnings.push(format!("{file}:{}:{}: warning: {warning}", at.line, at.column));
        }
        if args.format == Format::Llvm {
            analysis.write_llvm(&mut self.llvm_text);
            return Ok(());
        }
        let report = analysis.report()?;
        let answer = match (&args.why, args.against_llvm.zip(llvm_report)) {
            (Some(name), _) => Answer::Why(items_named(&report, name)),
            (None, Some((release, theirs))) => {
                Answer::Against(release, report.differences_from(&theirs))
            }
            (None, None) => Answer::Everything,
        };
        if !matches!(&answer, Answer::Why(items) if items.is_empty()) {
            self.subjects.push(Subject { file, report, answer });
        }
        Ok(())
    }

    /// A misspelt name must not read as "nothing is divergent".
    fn check_names(&self, args: &Args) -> anyhow::Result<()> {
        let known = &self.function_names;
        if let Some(missing) = args
            .functions
            .iter()
            .map(|name| without_sigil(name))
            .find(|name| !known.iter().any(|known| known == name))
        {
            let nearest = known.iter().min_by_key(|known| strsim::levenshtein(known, missing));
            let hint = nearest.map_or(String::new(), |name| format!("; the nearest is '{name}'"));
            bail!("no function '{missing}' has a body here{hint}");
        }
        match &args.why {
            Some(name) if self.subjects.is_empty() => {
                bail!("there is no value or block named '{name}'")
            }
            _ => Ok(()),
        }
    }
}

/// The definitions of a value, or else the divergent or last terminator of a block.
fn items_named(report: &Report, name: &str) -> Vec<usize> {
    let is_wanted = |other: &str| without_sigil(other) == without_sigil(name);
    let defines_it =
        |&item: &usize| report.items[item].results.iter().any(|value| is_wanted(&value.name));
    let definitions: Vec<_> = (0..report.items.len()).filter(defines_it).collect();
    if !definitions.is_empty() {
        return definitions;
    }
    let blocks = report.blocks.iter().filter(|block| is_wanted(&block.label));
    let is_divergent_branch = |&item: &usize| {
        report.items[item].kind == wavelit_analyzer::ItemKind::Terminator
            && report.items[item].divergence.is_some()
    };
    blocks
        .filter_map(|block| {
            block.items.clone().find(is_divergent_branch).or(block.items.clone().last())
        })
        .collect()
}

fn without_sigil(name: &str) -> &str {
    name.strip_prefix(['%', '@']).unwrap_or(name).trim_matches('"')
}
