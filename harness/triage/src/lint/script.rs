//! Rules for the lines that lit reads.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use wavelit_filecheck::triage::lint::{Finding, Rule};
use wavelit_lit::{Condition, Config, Script};

use crate::words::lines;

/// Features that LLVM's and lit's configurations can offer, whether or not this machine has them.
const WELL_KNOWN: &str = "abi-breaking-checks asserts backtrace curl debug_frame default_triple diasdk \
    examples expensive_checks have_tflite host-byteorder-big-endian host-byteorder-little-endian httplib \
    libxml2 llvm-64-bits llvm-driver llvm-dylib native non-root-user object-emission plugins reverse_iteration \
    shell static-libs system-aix system-cygwin system-darwin system-freebsd system-linux system-netbsd \
    system-openbsd system-solaris system-windows system-zos thread_support x86_64-apple x86_64-linux \
    asan hwasan msan tsan ubsan zlib zstd";
/// The targets that `NAME-registered-target` can name.
const TARGETS: &str = "aarch64 amdgpu arc arm avr bpf csky directx hexagon lanai loongarch m68k mips msp430 \
    nvptx powerpc riscv sparc spirv systemz ve webassembly x86 xcore xtensa";
const SYSTEMS: [&str; 5] =
    ["system-aix", "system-darwin", "system-freebsd", "system-linux", "system-windows"];
/// Among shorter names, one letter is a real difference.
const SHORTEST_FEATURE: usize = 4;

pub fn findings(script: &Script, text: &[u8], config: &Config) -> Vec<Finding> {
    let mut findings: Vec<_> = lost_commands(script, text).into_iter().collect();
    findings.extend(never_supported(script));
    if script.conditions().next().is_some() {
        let targets =
            TARGETS.split_whitespace().map(|target| format!("{target}-registered-target"));
        let listed = config.features().chain(WELL_KNOWN.split_whitespace()).map(str::to_owned);
        let known: Vec<_> = listed.chain(targets).collect();
        findings
            .extend(script.conditions().flat_map(|condition| misspelt_features(condition, &known)));
    }
    findings
}

/// An `END.` on a line of its own, before test data that holds RUN lines, is no accident.
fn lost_commands(script: &Script, text: &[u8]) -> Option<Finding> {
    let (end, lost) = (script.end?, &script.run_lines_after_end);
    let starts_data =
        text.lines().take(*lost.first()?).skip(end).any(|line| line.contains_str("--- "));
    let is_alone =
        text.lines().nth(end - 1)?.iter().filter(|byte| byte.is_ascii_alphanumeric()).eq(b"END");
    (!is_alone || !starts_data).then(|| Finding {
        line: lost[0],
        rule: Rule::RunAfterEnd,
        message: format!(
            "lit stops reading at the `END.` on line {end}, and never runs {}",
            lines(lost.iter().copied())
        ),
        fix: format!("reword line {end}, or move the RUN lines above it"),
    })
}

/// Tries every set of the features that a test names. One system has only one `system-` feature.
fn never_supported(script: &Script) -> Option<Finding> {
    const MOST_FEATURES: usize = 10;
    let conditions = || script.requires.iter().chain(&script.unsupported);
    let names = BTreeSet::from_iter(conditions().flat_map(Condition::features));
    // A test is switched off on purpose with a condition that names nothing.
    let is_plain = |it: &Condition| !it.features().is_empty() && !it.text.contains("{{");
    if names.len() > MOST_FEATURES || !conditions().all(is_plain) {
        return None;
    }
    let runs = |choice: usize| {
        let chosen = names.iter().enumerate().filter(|(index, _)| choice >> index & 1 == 1);
        let features: BTreeSet<_> = chosen.map(|(_, &name)| name.to_owned()).collect();
        let holds = |condition: &Condition| condition.holds(&features).ok();
        features.iter().filter(|name| SYSTEMS.contains(&name.as_str())).count() <= 1
            && script.requires.iter().all(|it| holds(it) != Some(false))
            && script.unsupported.iter().all(|it| holds(it) != Some(true))
    };
    let line = conditions().map(|condition| condition.line).max()?;
    (!(0..1 << names.len()).any(runs)).then(|| Finding {
        line,
        rule: Rule::NeverSupported,
        message: "no machine meets all of the REQUIRES and none of the UNSUPPORTED".to_owned(),
        fix: "a comma in REQUIRES means `and`: write `||` where either will do".to_owned(),
    })
}

fn misspelt_features(condition: &Condition, known: &[String]) -> Vec<Finding> {
    let finding = |feature: &str| {
        let digits = |name: &str| name.replace(|c: char| !c.is_ascii_digit(), "");
        let is_slip = |real: &&String| {
            digits(real) == digits(feature)
                && strsim::osa_distance(&real.to_lowercase(), &feature.to_lowercase()) <= 1
        };
        let is_suspect = feature.len() >= SHORTEST_FEATURE
            && !feature.contains(['{', '='])
            && !known.iter().any(|real| real == feature);
        let meant = is_suspect.then(|| known.iter().find(is_slip))??;
        Some(Finding {
            line: condition.line,
            rule: Rule::MisspeltFeature,
            message: format!("no configuration has the feature `{feature}`, so it is always false"),
            fix: format!("write `{meant}`"),
        })
    };
    condition.features().into_iter().filter_map(finding).collect()
}
