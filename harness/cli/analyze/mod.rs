//! `wavelit analyze`: sound verdicts on GPU code, and the reasons for them.

mod check;
mod dot;
mod input;
mod json;
mod listing;
mod sources;
mod text;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, bail};
use wavelit_analyzer::{
    Analysis, Difference, Error, ErrorKind, Module, Options, Release, Report, Rules,
};

use self::check::Diagnostic;
use self::input::Input;
use self::sources::{Sources, demangled};

/// How far back a finding is compared with those that it may repeat.
const MOST_COMPARED: usize = 64;

/// Show which values and branches of GPU code differ between lanes, and why
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelit analyze kernel.ll
  wavelit analyze kernel.ll --check --workgroup-size 256,1,1
  wavelit analyze kernel.ll --function reduce --why %sum
  wavelit analyze kernel.ll --why kernel.cu:12
  wavelit analyze kernel.ll --against-llvm 22
  wavelit analyze kernel.mir --cpu gfx900 --format dot | dot -Tsvg > kernel.svg

With --check it exits with 1 on findings.")]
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
    /// The size of the work-groups of kernels that state none
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_sizes)]
    workgroup_size: Option<[u32; 3]>,
    /// Report barriers, shuffles and votes that only some of their threads may reach
    #[arg(long, conflicts_with_all = ["why", "against_llvm"])]
    check: bool,
    /// Leave out the finding at this place; may be repeated
    #[arg(long, value_name = "FILE:LINE", requires = "check")]
    allow: Vec<String>,
    /// Only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// Print the shortest chain from a source of divergence to this value, to this block's branch, or to FILE:LINE
    #[arg(long, value_name = "VALUE", conflicts_with = "against_llvm")]
    why: Option<String>,
    /// List the values on which this LLVM release says otherwise, and the rule responsible
    #[arg(long, value_name = "N", value_parser = wavelit_standin::parse_release)]
    against_llvm: Option<Release>,
    /// Layout of the output
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Each function annotated: its source if it has debug information, or else its IR
    Text,
    /// Each function's IR or MIR annotated
    Ir,
    /// The layout of LLVM's `print<uniformity>`
    Llvm,
    /// Every verdict with its reason
    Json,
    /// The control-flow graph, for Graphviz
    Dot,
    /// The findings of --check, for code scanning
    Sarif,
}

fn parse_sizes(text: &str) -> anyhow::Result<[u32; 3]> {
    const MOST_THREADS: u64 = 4096;
    let sizes = text.split(',').map(|size| size.trim().parse().ok().filter(|&size| size > 0));
    let mut sizes = sizes.collect::<Option<Vec<u32>>>().context("expected numbers above zero")?;
    sizes.resize(sizes.len().max(3), 1);
    let threads = sizes.iter().fold(1, |all: u64, &size| all.saturating_mul(size.into()));
    anyhow::ensure!(threads <= MOST_THREADS, "a work-group has at most {MOST_THREADS} threads");
    sizes.try_into().ok().context("expected at most three sizes")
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
    diagnostics: Vec<Diagnostic>,
    kernels: usize,
    sources: Sources,
}

pub fn main(args: &Args) -> anyhow::Result<ExitCode> {
    let asks = args.why.is_some() || args.against_llvm.is_some();
    match args.format {
        Format::Llvm | Format::Dot if asks => {
            bail!("--why and --against-llvm need --format text or json")
        }
        Format::Llvm | Format::Dot | Format::Ir if args.check => {
            bail!("--check needs --format text, json or sarif")
        }
        Format::Sarif if !args.check => bail!("--format sarif needs --check"),
        _ => {}
    }
    let standard_input = [PathBuf::from("-")];
    let paths = if args.files.is_empty() { &standard_input } else { &args.files[..] };
    let inputs = paths.iter().map(|path| input::read(path)).collect::<anyhow::Result<Vec<_>>>()?;
    let mut results = Results::default();
    for input in &inputs {
        if let Err((rules, error)) = results.add(input, args) {
            let message = wavelit_standin::quote_error(&input.name, &input.text, &error);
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
    results.leave_out_allowed(args);
    for warning in &results.warnings {
        writeln!(io::stderr(), "{}", text::printable(warning))?;
    }
    let mut out = Vec::new();
    match args.format {
        Format::Text if args.check => {
            check::write_text(&results.diagnostics, results.kernels, &mut out)?
        }
        Format::Json if args.check => {
            writeln!(out, "{:#}", check::json(&results.diagnostics, results.kernels))?
        }
        Format::Sarif => writeln!(out, "{:#}", check::sarif(&results.diagnostics))?,
        Format::Text => text::write(&results.subjects, Some(&results.sources), &mut out)?,
        Format::Ir => text::write(&results.subjects, None, &mut out)?,
        Format::Json => json::write(&results.subjects, &mut out)?,
        Format::Dot => dot::write(&results.subjects, &mut out)?,
        Format::Llvm => out = results.llvm_text,
    }
    if matches!(args.format, Format::Text | Format::Ir) {
        anstream::stdout().write_all(&out)?;
    } else {
        crate::print(out)?;
    }
    Ok(ExitCode::from(u8::from(!results.diagnostics.is_empty())))
}

impl<'a> Results<'a> {
    /// An error comes with the rules under which it arose.
    fn add(&mut self, input: &'a Input, args: &Args) -> Result<(), (Rules, Error)> {
        let (file, cancel) = (input.name.as_str(), AtomicBool::new(false));
        let sound = |error| (Rules::Sound, error);
        let mut options = Options::default();
        options.language = input.language;
        (options.source_name, options.workgroup_size) = (file.to_owned(), args.workgroup_size);
        (options.triple, options.cpu, options.features) =
            (args.triple.clone(), args.cpu.clone(), args.features.clone());
        let module = Module::parse(&input.text, &options, &cancel).map_err(sound)?;
        self.warnings.extend(module.target_note().map(|note| {
            let advice = if note.contains("feature") { "" } else { " (see --triple)" };
            format!("{file}: warning: {note}{advice}")
        }));
        if module.analyze().len() == 0 {
            self.warnings.push(format!("{file}: warning: no function has a body"));
        }

        if args.check {
            return self.add_findings(file, &module, args).map_err(sound);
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
            if args.wants(&name) {
                let llvm_report =
                    llvm_analysis.map(|analysis| analysis.report()).transpose().map_err(as_llvm)?;
                self.add_function(file, &analysis, llvm_report, args).map_err(sound)?;
            }
            self.function_names.push(name);
        }
        Ok(())
    }

    fn add_findings(&mut self, file: &str, module: &Module<'_>, args: &Args) -> Result<(), Error> {
        let checked = module.check()?;
        for (at, warning) in checked.warnings {
            self.warnings.push(format!("{file}:{}:{}: warning: {warning}", at.line, at.column));
        }
        if checked.kernels.is_empty() {
            self.warnings
                .push(format!("{file}: warning: there is no kernel, so nothing is checked"));
        }
        self.kernels += checked.kernels.iter().filter(|kernel| args.wants(kernel)).count();
        self.function_names.extend(checked.kernels);
        let start = self.diagnostics.len();
        for finding in checked.findings.into_iter().filter(|it| args.wants(&it.kernel)) {
            let diagnostic = Diagnostic::new(finding, file, &self.sources);
            let mut recent = self.diagnostics[start..].iter().rev().take(MOST_COMPARED);
            if !recent.any(|earlier| earlier.repeats(&diagnostic)) {
                self.diagnostics.push(diagnostic);
            }
        }
        Ok(())
    }

    fn leave_out_allowed(&mut self, args: &Args) {
        let is_unused = |place: &&String| !self.diagnostics.iter().any(|it| it.is_at(place));
        let unused = args.allow.iter().filter(is_unused);
        self.warnings.extend(
            unused.map(|place| format!("wavelit: warning: --allow {place} allows no finding")),
        );
        self.diagnostics.retain(|it| {
            !it.is_allowed_in_source() && !args.allow.iter().any(|place| it.is_at(place))
        });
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
            (Some(name), _) => Answer::Why(items_named(file, &report, name)),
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
            .find(|name| !known.iter().any(|known| is_named(known, name)))
        {
            let nearest = known.iter().min_by_key(|known| strsim::levenshtein(known, missing));
            let hint = nearest.map_or(String::new(), |name| format!("; the nearest is '{name}'"));
            bail!(
                "no {} '{missing}' has a body here{hint}",
                if args.check { "kernel" } else { "function" }
            );
        }
        match &args.why {
            Some(name) if self.subjects.is_empty() => {
                bail!(
                    "there is no value or block named '{name}', and no instruction on such a line"
                )
            }
            _ => Ok(()),
        }
    }
}

impl Args {
    fn wants(&self, symbol: &str) -> bool {
        self.functions.is_empty()
            || self.functions.iter().any(|it| is_named(symbol, without_sigil(it)))
    }
}

fn is_named(symbol: &str, name: &str) -> bool {
    symbol == name || demangled(symbol) == name
}

/// The branches of a line, those that are divergent if any is, or else the last thing that it computes.
fn items_on_line(file: &str, report: &Report, place: &str) -> Vec<usize> {
    let is_there = |&index: &usize| {
        let item = &report.items[index];
        let mut locations = item.debug_location.iter().chain(&item.inlined_at);
        locations.any(|at| sources::is_at(place, &at.file, at.line))
            || sources::is_at(place, file, item.position.line as u32)
    };
    let is_divergent = |&index: &usize| report.items[index].divergence.is_some();
    let branching = report.blocks.iter().filter(|block| block.successors.len() > 1);
    let branches: Vec<_> =
        branching.filter_map(|it| it.items.clone().last()).filter(is_there).collect();
    let divergent: Vec<_> = branches.iter().copied().filter(is_divergent).collect();
    let all = || (0..report.items.len()).filter(is_there);
    let others = all().rfind(is_divergent).or_else(|| all().next_back()).into_iter().collect();
    [divergent, branches, others]
        .into_iter()
        .find(|items: &Vec<_>| !items.is_empty())
        .unwrap_or_default()
}

/// The definitions of a value, the divergent or last terminator of a block, or the items of a line.
fn items_named(file: &str, report: &Report, name: &str) -> Vec<usize> {
    if name.rsplit_once(':').is_some_and(|(_, line)| line.parse::<u32>().is_ok()) {
        return items_on_line(file, report, name);
    }
    let is_wanted = |other: &str| without_sigil(other) == without_sigil(name);
    let defines_it =
        |&item: &usize| report.items[item].results.iter().any(|value| is_wanted(&value.name));
    let definitions: Vec<_> = (0..report.items.len()).filter(defines_it).collect();
    if !definitions.is_empty() {
        return definitions;
    }
    let blocks = report.blocks.iter().filter(|block| {
        // MIR's `bb.1.name (%ir-block.name)` goes by its number alone, or with its name.
        let label = block.label.split(' ').next().unwrap_or_default();
        let number = label.strip_prefix("bb.").and_then(|rest| rest.split('.').next());
        is_wanted(&block.label)
            || is_wanted(label)
            || number.is_some_and(|it| is_wanted(&format!("bb.{it}")))
    });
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
