//! Suites that need no Python: LLVM's defaults, `wavelit.toml`, `--tools` and short lit files.

use super::*;

const PRINT: &str = "; RUN: opt -mtriple=amdgcn-- -passes='print<uniformity>' -disable-output %s\n";

fn without_python(scratch: &Scratch, arguments: &str) -> Finished {
    command(scratch, arguments).env("PATH", "").finish()
}

#[test]
fn a_plain_folder_gets_llvms_defaults() {
    let names = ["a.ll", "sub/b.mir", "Inputs/c.ll", "Output/d.ll", ".e.ll", "README.txt", "f.md"];
    let scratch = folder_of(&names.map(|name| (name, "RUN: true")));
    run(&scratch, ". a.ll").gives(&[("a.ll", "PASS"), ("sub/b.mir", "PASS")]).prints("Tests: 2\n");
}

#[test]
fn local_files_apply_below_them_even_to_a_single_test() {
    let scratch = folder_of(&[
        (
            "X86/lit.local.cfg",
            "if not 'X86' in config.root.targets:\n    config.unsupported = True\n",
        ),
        ("X86/deep/a.ll", "RUN: false"),
        (
            "GPU/lit.local.cfg",
            "config.unsupported = 'NVPTX' not in config.root.targets\nconfig.suffixes.add('.ptx')",
        ),
        ("GPU/b.ptx", "RUN: true"),
        ("c.ptx", "RUN: false"),
    ]);
    without_python(&scratch, ".").gives(&[("X86/deep/a.ll", "UNSUPPORTED"), ("GPU/b.ptx", "PASS")]);
    without_python(&scratch, "X86/deep/a.ll").gives(&[("deep/a.ll", "UNSUPPORTED")]);
}

#[cfg_attr(windows, ignore = "expects Unix's paths")]
#[test]
fn a_local_file_that_cannot_be_evaluated_is_named_and_fails_the_run() {
    let hard = "config.suffixes = ['.x']\nimport psutil\n";
    let scratch = folder_of(&[
        ("a.ll", "RUN: true"),
        ("seen/lit.local.cfg", hard),
        ("seen/b.ll", "RUN: true"),
        ("unseen/lit.local.cfg", hard),
        ("unseen/c.x", "RUN: false"),
    ]);
    without_python(&scratch, ".")
        .exits(1)
        .gives(&[("a.ll", "PASS"), ("seen/b.ll", "UNRESOLVED"), ("unseen/", "UNRESOLVED")])
        .prints("seen/lit.local.cfg: line 2 needs Python for `import psutil`")
        .prints("install Python 3");
    without_python(&scratch, "seen").exits(2).reports("lit.local.cfg: line 2 needs Python");
}

#[test]
fn an_unbuilt_checkout_runs_as_its_own_release() {
    let config = "from lit.llvm import llvm_config\nconfig.name = \"LLVM\"\nconfig.suffixes = [\n  '.ll',\n  '.new',\n]\nboom()\n";
    let scratch = folder_of(&[
        (
            "cmake/Modules/LLVMVersion.cmake",
            "if(NOT DEFINED X)\n  set(LLVM_VERSION_MAJOR 21)\nendif()\n",
        ),
        ("llvm/test/lit.cfg.py", config),
        ("llvm/test/A/a.ll", PRINT),
        ("llvm/test/A/old.new", "RUN: echo %T"),
    ]);
    let with = |flags: &str, variable| {
        command(&scratch, &format!("{flags} llvm/test/A"))
            .env("PATH", "")
            .env("WAVELIT_LLVM", variable)
            .finish()
    };
    with("-j1", "")
        .exits(0)
        .prints("PASS: LLVM :: A/old.new")
        .prints("stood in for opt and llc, as LLVM 21 in 1 test.");
    scratch.write("wavelit.toml", "llvm = 22");
    with("-j1", "").prints("as LLVM 22").prints("%T is no longer supported");
    with("-j1", "23").prints("as LLVM 23");
    with("--llvm 24", "23").prints("as LLVM 24");
    with("-j1", "new").exits(2).reports("WAVELIT_LLVM").reports("not 'new'");
    scratch.write("wavelit.toml", "llvm = 25");
    with("-j1", "").prints("as LLVM 24").reports("acts as 24 for 25");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn wavelit_toml_configures_a_suite_and_adjusts_its_folders() {
    let root = r#"version = 1
name = "mine"
llvm = 22
suffixes = [".t"]
excludes = ["skipped"]
features = ["fast"]
path = ["bin"]
[environment]
WHO = "world"
[substitutions]
"%outer" = "%inner"
"%inner" = "greet"
"#;
    let scratch = folder_of(&[
        ("wavelit.toml", root),
        ("a.t", "REQUIRES: fast\nRUN: %outer | FileCheck %s\nCHECK: hello world"),
        ("b.t", PRINT),
        ("skipped/c.t", "RUN: false"),
        ("old/wavelit.toml", "llvm = 21\npipefail = false"),
        ("old/d.t", PRINT),
        ("old/e.t", "RUN: false | true"),
        ("bash/wavelit.toml", "shell = 'bash'"),
        ("bash/f.t", "RUN: for x in $WHO; do echo $x; done | FileCheck %s\nCHECK: {{^}}world"),
        ("off/wavelit.toml", "unsupported = true"),
        ("off/g.t", "RUN: false"),
    ]);
    write_program(&scratch, "bin/greet", "echo hello $WHO");
    run(&scratch, "-s .")
        .exits(0)
        .prints("Unsupported: 1")
        .prints("Passed     : 5")
        .prints("as LLVM 21 in 1 test, as LLVM 22 in 1 test.");
    run(&scratch, "old/e.t").exits(0).prints("PASS: mine :: old/e.t");
}

#[test]
fn mistakes_in_wavelit_toml_are_located() {
    for (text, message) in [
        (
            "\nsufixes = ['.ll']",
            "wavelit.toml: line 2: unknown key `sufixes`; did you mean `suffixes`?",
        ),
        ("zzz = 1", "the keys are version, name"),
        ("novelty = 1\nversion = 2", "line 2: version 2 is newer than this wavelit reads"),
        ("llvm = 'new'", "line 1: invalid type"),
        ("name = ", "line 1: "),
        ("tools = 'absent'", "no such folder of tools"),
    ] {
        run(&folder_of(&[("wavelit.toml", text), ("a.ll", "RUN: true")]), ".")
            .exits(2)
            .reports(message);
    }
    let scratch =
        folder_of(&[("wavelit.toml", ""), ("sub/wavelit.toml", "tools = '.'"), ("sub/a.ll", "")]);
    run(&scratch, ".").exits(2).reports("`tools` belongs in the root folder");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn real_tools_are_probed_and_never_replaced() {
    let scratch = folder_of(&[
        (
            "t/a.ll",
            "REQUIRES: asserts, x86-registered-target, target=x86_64-mock\nRUN: opt | FileCheck %s\nCHECK: real",
        ),
        ("t/GPU/lit.local.cfg", "config.unsupported = 'AMDGPU' not in config.root.targets"),
        ("t/GPU/b.ll", PRINT),
    ]);
    write_program(&scratch, "bin/opt", "echo real");
    let version =
        "with assertions.\n  Default target: x86_64-mock\n  Registered Targets:\n    x86-64 - X86";
    write_program(&scratch, "bin/llc", &format!("echo '{version}'"));
    let expected = [("a.ll", "PASS"), ("GPU/b.ll", "UNSUPPORTED")];
    run(&scratch, "--tools bin t").gives(&expected).omits("bundled");
    run(&scratch, "--path bin t").gives(&expected).omits("bundled");

    write_program(
        &scratch,
        "bin/llvm-config",
        r"printf 'AMDGPU\nx86_64-mock\nOFF\nRelease\n/lib\n/include\n'",
    );
    run(&scratch, "--tools bin t").gives(&[("a.ll", "UNSUPPORTED"), ("GPU/b.ll", "PASS")]);
    write_program(&scratch, "mute/opt", "exit 1");
    run(&scratch, "--tools mute t/GPU").exits(1).reports("all are assumed");
    run(&scratch, "--tools absent t").exits(2).reports("absent is not a folder");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn in_a_checkout_a_real_tool_can_be_given_filecheck_and_python_to_start() {
    let test = "RUN: reduce FileCheck %python";
    let scratch =
        folder_of(&[("llvm/test/a.ll", test), ("bin/FileCheck", ""), ("python/python3", "")]);
    write_program(&scratch, "bin/reduce", r#"[ -f "$1" ] && [ -f "$2" ]"#);
    let mut command = command(&scratch, "--tools bin llvm/test");
    command.env("PATH", scratch.path().join("python")).finish().gives(&[("a.ll", "PASS")]);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn an_unbuilt_clang_tree_gets_its_names_for_the_compiler() {
    let config =
        "from lit.llvm import llvm_config\nconfig.name = 'Clang'\nconfig.suffixes = ['.cl']\n";
    let test =
        "RUN: %clang_cc1 | FileCheck %s\nCHECK: -cc1 -internal-isystem -print-file-name=include";
    let scratch = folder_of(&[("clang/test/lit.cfg.py", config), ("clang/test/a.cl", test)]);
    write_program(&scratch, "bin/clang", "echo \"$@\"");
    run(&scratch, "--tools bin clang/test").prints("PASS: Clang :: a.cl");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_lit_configuration_or_a_full_path_means_the_real_opt() {
    let scratch = folder_of(&[("lit/lit.cfg", LIT_CFG), ("lit/a.test", PRINT)]);
    without_python(&scratch, "lit").exits(1).prints("opt could not be started").omits("bundled");
    let opt = write_program(&scratch, "bin/opt", "exit 7");
    scratch.write("plain/a.test", format!("RUN: {}", opt.display()));
    run(&scratch, "plain").exits(1).prints("opt exited with status 7").omits("bundled");
}

#[test]
fn a_build_folder_finds_its_sources_and_holds_the_output() {
    let site = format!(
        "{LIT_CFG}config.test_source_root = os.path.join(os.path.dirname(__file__), '../src')\nconfig.name = lit_config.params['name']"
    );
    let scratch = folder_of(&[
        ("build/lit.site.cfg.py", &site),
        ("src/sub/a.test", "RUN: echo a > %t"),
        ("src/nested/lit.cfg", LIT_CFG),
        ("src/nested/b.test", "RUN: true"),
    ]);
    without_python(&scratch, "-Dname=built build/sub/a.test")
        .exits(0)
        .prints("PASS: built :: sub/a.test");
    assert!(scratch.path().join("build/sub/Output/a.test.tmp").exists());
    assert!(scratch.path().join("build/.lit_test_times.txt").exists());
    without_python(&scratch, "--show-suites --show-tests --param name=built build")
        .prints("  built - 1 tests\n")
        .prints("-- Available Tests --\n  built :: sub/a.test\n  suite :: b.test\n");
}
