//! Failures that say nothing of the test, and advice beside those that do.

use super::*;

const VERSION: &str = "set(LLVM_VERSION_MAJOR 22)\n";

fn checkout(test: &str) -> Scratch {
    folder_of(&[
        ("cmake/Modules/LLVMVersion.cmake", VERSION),
        ("llvm/CMakeLists.txt", "project(LLVM)\n"),
        ("llvm/test/a.ll", test),
    ])
}

fn run_without_path(scratch: &Scratch, arguments: &str) -> Finished {
    command(scratch, arguments).env("PATH", "").finish()
}

#[test]
fn an_absent_tool_of_llvm_is_unsupported_only_in_a_bare_checkout() {
    for test in ["; RUN: llvm-mc %s\n", "; RUN: not llvm-mc %s\n", "; XFAIL: *\n; RUN: llvm-mc\n"] {
        let finished = run_without_path(&checkout(test), "-a llvm/test").exits(0);
        finished.gives(&[("a.ll", "UNSUPPORTED")]).prints("llvm-mc");
    }
    let test = "; RUN: llvm-mc %s\n";
    run_without_path(&checkout(test), "--tools cmake llvm/test").exits(1);
    run_without_path(&checkout("; RUN: our-own-tool %s\n"), "llvm/test").exits(1);
    run_without_path(&folder_of(&[("a.ll", test)]), ".").exits(1);
}

#[test]
fn an_error_that_is_worded_differently_is_unsupported() {
    let test = "; RUN: not opt -mtriple=amdgcn -passes='print<uniformity>' -disable-output %s 2>&1 \
                | FileCheck %s\n; CHECK: the words of LLVM\ndefine void @f() {\n  nonsense\n}\n";
    run_without_path(&checkout(test), "llvm/test").exits(0).gives(&[("a.ll", "UNSUPPORTED")]);
}

#[test]
fn so_is_a_warning_but_only_in_llvms_own_tests() {
    let test = "; RUN: opt -disable-output %s 2>&1 | FileCheck %s\n; CHECK: the words of LLVM\n\
                !llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!1}\n!0 = !{}\n\
                !1 = !{i32 2, !\"Debug Info Version\", i32 3}\n";
    run_without_path(&checkout(test), "llvm/test").exits(0).gives(&[("a.ll", "UNSUPPORTED")]);
    run_without_path(&folder_of(&[("a.ll", test)]), ".").exits(1).gives(&[("a.ll", "FAIL")]);
}

#[test]
fn env_needs_a_command_before_lit_20() {
    let scratch = folder_of(&[("a.test", "RUN: env A=1\n")]);
    run(&scratch, "--llvm 19 .").exits(1).prints("'env' requires a subcommand");
    run(&scratch, "--llvm 20 .").exits(0);
}

#[test]
fn syntax_of_a_real_shell_gets_a_hint() {
    for (line, hint) in [
        ("SHADE=teal printenv SHADE", "env NAME=VALUE"),
        ("for i in 1 2", "no loops"),
        ("cat $(pwd)", "expands no"),
    ] {
        run(&folder_of(&[("a.test", &format!("RUN: {line}\n"))]), ".").exits(1).prints(hint);
    }
}
