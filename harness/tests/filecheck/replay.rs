//! Records the FileCheck calls of LLVM's own tests, and replays each whole and damaged.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::{BString, ByteSlice};
use fastrand::Rng;

use super::oracle::{CHECK_FILE, Call, Oracle};
use crate::support::{Scratch, cases, corpus, files_below, llvm_tools};

/// Of a test's RUN lines, no more than this many are recorded.
const CALLS_PER_TEST: usize = 2;

/// `WAVELIT_TEST_TREE` names another folder to draw tests from, such as a whole `llvm/test`.
#[test]
fn real_calls_get_llvms_status_and_messages() {
    let (Some(tools), Some(mut oracle)) = (llvm_tools(), Oracle::new()) else { return };
    let mut tests = match std::env::var_os("WAVELIT_TEST_TREE") {
        Some(tree) => files_below(Path::new(&tree)),
        None => {
            let Some(tree) = corpus("upstream/llvm-22/llvm/test") else { return };
            ["Transforms", "CodeGen"].map(|folder| files_below(&tree.join(folder))).concat()
        }
    };
    let mut random = Rng::with_seed(1);
    random.shuffle(&mut tests);

    let recorded = tests.iter().map(|test| (test, record(test, &tools)));
    let recorded = recorded.filter(|(_, calls)| !calls.is_empty());
    let mut count = 0;
    for (test, calls) in recorded.take(cases(100) as usize) {
        count += 1;
        for call in calls {
            for (damage, call) in variants(call, &mut random) {
                oracle.compare(&call, || {
                    format!("{} {:?}: {damage}", test.display(), call.arguments)
                });
            }
        }
    }
    println!("{count} tests, {oracle}");
    oracle.assert_no_difference();
    assert!(oracle.statuses[0] > count && oracle.statuses[1] > count);
}

/// Runs the test's pipelines of LLVM tools that end in FileCheck, up to that last command.
fn record(test: &Path, tools: &Path) -> Vec<Call> {
    let checks = fs::read(test).unwrap();
    let text = checks.to_str_lossy().into_owned();
    let calls = run_lines(&text).into_iter().filter_map(|line| {
        let (producer, options) = line.rsplit_once('|')?;
        let options = options.trim().strip_prefix("FileCheck ")?;
        let plain = !line.replace("%s", "").replace("2>&1", "").contains(['%', '&', ';', '`', '>']);
        (plain && producer.split('|').all(|stage| is_llvm_tool(stage, tools))).then_some(())?;

        // A copy keeps tools that write beside their input out of the tree.
        let scratch = Scratch::new();
        let copy = scratch.write(Path::new(CHECK_FILE).with_extension(test.extension()?), &checks);
        let producer = producer.replace("%s", copy.file_name()?.to_str()?);
        let input = shell(&producer, tools, &scratch);
        let words = shell(
            &format!("printf '%s\\0' {}", options.replace("%s", CHECK_FILE)),
            tools,
            &scratch,
        );
        let words = words.strip_suffix(b"\0")?.split_str("\0");
        let arguments = words.map(|word| OsString::from(word.to_os_str_lossy())).collect();
        (!input.is_empty()).then(|| Call { arguments, checks: checks.clone().into(), input })
    });
    calls.take(CALLS_PER_TEST).collect()
}

fn run_lines(text: &str) -> Vec<String> {
    let commands = text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1.trim()));
    let joined = commands.collect::<Vec<_>>().join("\n").replace("\\\n", " ");
    joined.lines().map(str::to_owned).collect()
}

/// Whether a pipeline's stage is a tool that only turns its input into text.
fn is_llvm_tool(stage: &str, tools: &Path) -> bool {
    const TOOLS: &str = "opt llc llvm-as llvm-dis llvm-mc llvm-mca llvm-objdump llvm-readobj \
                         llvm-readelf llvm-dwarfdump llvm-tblgen llvm-nm yaml2obj obj2yaml";
    let program = stage.split_whitespace().find(|word| *word != "not").unwrap_or_default();
    TOOLS.split(' ').any(|tool| tool == program) && tools.join(program).exists()
}

fn shell(line: &str, tools: &Path, scratch: &Scratch) -> BString {
    let mut command = Command::new("/bin/sh");
    // Some tests take minutes to compile.
    command.args(["-c", &format!("ulimit -t 10; {line}")]).current_dir(scratch.path());
    command.env("PATH", PathBuf::from(tools)).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    command.stdin(Stdio::null()).stderr(Stdio::null()).output().unwrap().stdout.into()
}

/// The call itself, and with one line of its input or of its checks dropped, swapped or changed.
fn variants(call: Call, random: &mut Rng) -> Vec<(String, Call)> {
    let mut variants = Vec::new();
    for damage in [Damage::Drop, Damage::Swap, Damage::Change] {
        let (line, input) = damage.apply(&call.input, |_| true, random);
        variants.push((format!("{damage:?} input line {line}"), Call { input, ..call.clone() }));
    }
    let damage = random.choice([Damage::Drop, Damage::Swap, Damage::Change]).unwrap();
    let is_check = |line: &[u8]| {
        let word = line.split_str(":").next().unwrap_or_default().rsplit_str(" ").next();
        word.is_some_and(|word| word.len() > 1 && word[0].is_ascii_uppercase() && word != b"RUN")
    };
    let (line, checks) = damage.apply(&call.checks, is_check, random);
    variants.push((format!("{damage:?} check line {line}"), Call { checks, ..call.clone() }));
    variants.push(("whole".to_owned(), call));
    variants
}

#[derive(Clone, Copy, Debug)]
enum Damage {
    Drop,
    Swap,
    Change,
}

impl Damage {
    /// Returns the number of the line that was picked, and the new text.
    fn apply(self, text: &[u8], eligible: fn(&[u8]) -> bool, random: &mut Rng) -> (usize, BString) {
        let mut lines: Vec<_> = text.lines_with_terminator().map(<[u8]>::to_vec).collect();
        let candidates: Vec<_> = (0..lines.len()).filter(|&at| eligible(&lines[at])).collect();
        let index = random.choice(candidates).unwrap_or(0);
        match self {
            Self::Drop => lines[index].clear(),
            Self::Swap => lines[index.saturating_sub(1)..=index].reverse(),
            Self::Change => {
                let byte = random.usize(..lines[index].len());
                lines[index][byte] = *random.choice(b"x7 %,]").unwrap();
            }
        }
        (index + 1, lines.concat().into())
    }
}
