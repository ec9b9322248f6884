//! The same tests under real lit and under wavelit, with a configuration in the style of LLVM's.

use super::*;
use crate::support::{corpus, repository};

const SITE: &str = r#"
import lit.llvm

config.llvm_tools_dir = lit_config.params["tools"]
config.host_triple = config.target_triple = "x86_64-unknown-linux-gnu"
config.test_exec_root = os.path.join(os.path.dirname(__file__), lit_config.params["output"])
lit.llvm.initialize(lit_config, config)
lit_config.load_config(config, os.path.join(os.path.dirname(__file__), "main.py"))
"#;

const MAIN: &str = r#"
import lit.formats
from lit.llvm import llvm_config
from lit.llvm.subst import FindTool, ToolSubst

config.name = "sample"
config.suffixes = [".ll", ".test", ".txt"]
config.excludes = ["Inputs"]
config.test_source_root = lit_config.params["sources"]
config.test_format = lit.formats.ShTest(lit_config.params["shell"] == "bash")
config.available_features.add("amdgpu-registered-target")
llvm_config.with_environment("PATH", config.llvm_tools_dir, append_path=True)
llvm_config.use_default_substitutions()
llvm_config.add_tool_substitutions(["opt", "llvm-dis", ToolSubst("%as", FindTool("llvm-as"))])
"#;

/// Tests that end in every way that a script can.
const SCRIPTS: [&str; 23] = [
    "RUN: echo 'define void @f() { ret void }' | %as | llvm-dis | FileCheck %s\nCHECK: @f",
    "RUN: echo opt -opt opt.x | FileCheck %s\nCHECK: {{^}}/{{.*}}/opt -opt opt.x",
    "RUN: not opt %t.absent 2>&1 | FileCheck -DMESSAGE=%errc_ENOENT %s\nCHECK: [[MESSAGE]]",
    "RUN: %python -c 'print(6 * 7)' | grep 42 | count 1",
    "RUN: false | true",
    "RUN: false; true",
    "RUN: no-such-program\nXFAIL: system-linux && !asserts",
    "RUN: true\nXFAIL: target={{.*}}-linux-{{.*}}",
    "RUN: false\nUNSUPPORTED: absent, \\\nUNSUPPORTED: native",
    "RUN: true\nREQUIRES: *",
    "RUN: true\nXFAIL: a &",
    "RUN: true \\",
    "RUN: true\nEND.\nRUN: false",
    "RUN: echo %T",
    "RUN: echo \"open",
    "RUN: %if absent %{ false %}",
    "DEFINE: %{a} = true\nDEFINE: %{a} = true\nRUN: %{a}",
    "ALLOW_RETRIES: 1\nXFAIL: *\nRUN: echo x >> %t\nRUN: count 2 < %t",
    "RUN: printenv LIT_CURRENT_TESTCASE | FileCheck %s\nCHECK: sample :: ",
    "RUN: echo %{readfile:%t.absent}",
    "RUN: %t.absent/FileCheck %s < %s\nCHECK: absent",
    "RUN: printenv PWD",
    "RUN: rm -f %t; mkfifo %t; echo a | tee %t | FileCheck %s -input-file %t\nCHECK: a",
];

/// Asserts that both give the same codes, and to at least `least` tests.
#[track_caller]
fn compare(sources: &Path, shell: &str, filter: &str, least: usize) {
    let (Some(lit), Some(tools)) = (lit(), llvm_tools()) else { return };
    let scratch = folder_of(&[("lit.site.cfg.py", SITE), ("main.py", MAIN)]);
    let ours = with_lit(command(&scratch, "-Doutput=ours"), &lit);
    let mut theirs = Command::new(lit);
    theirs.arg("-Doutput=theirs").current_dir(scratch.path());
    let [ours, theirs] = [ours, theirs].map(|mut command| {
        command
            .arg(format!("-Dtools={}", tools.display()))
            .arg(format!("-Dsources={}", sources.display()));
        command.args([&format!("-Dshell={shell}"), "--filter", filter, "."]).finish()
    });
    assert!(theirs.results().len() >= least, "{theirs:?}");
    assert_eq!(ours.gives(&theirs.results()).code, theirs.code);
}

#[test]
fn scripts_end_as_under_lit_in_both_shells() {
    let sources = Scratch::new();
    for (index, script) in SCRIPTS.iter().enumerate() {
        sources.write(format!("{index}.test"), format!("{script}\n"));
    }
    compare(sources.path(), "internal", ".", SCRIPTS.len());
    compare(sources.path(), "bash", ".", SCRIPTS.len());
}

#[test]
fn our_suite_for_the_runner_ends_as_under_lit() {
    compare(&repository("suites/runner"), "internal", ".", 5);
}

#[test]
fn a_sample_of_upstreams_tests_ends_as_under_lit() {
    let Some(sources) = corpus("upstream/llvm-22/llvm/test/Transforms") else { return };
    compare(&sources, "internal", "/[a-c][^/]*$", 25);
}
