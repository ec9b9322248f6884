//! The analyzer standing in for `opt` and `llc`: their command lines, and what is refused.

use crate::support::{Finish, Finished, Scratch, wavelit};

const UNIFORM: &str = "define amdgpu_kernel void @k() {\n  ret void\n}\n";
const PRINT: &str = "-mtriple=amdgcn-- -passes=print<uniformity>";

fn tool(command: &str, input: &str) -> Finished {
    wavelit(command.split(' ')).feed(input)
}

fn run_test(name: &str, text: &str) -> Finished {
    let scratch = Scratch::new();
    scratch.write(name, text);
    scratch.wavelit(["run", "-a", name]).finish()
}

#[test]
fn the_release_comes_from_the_flag_then_the_environment_then_is_the_newest() {
    let print = |flag: &[&str], variable| {
        wavelit(["opt", "-disable-output"])
            .args(PRINT.split(' '))
            .args(flag)
            .env("WAVELIT_LLVM", variable)
            .feed(UNIFORM)
    };
    let brief = "UniformityInfo for function 'k':\nALL VALUES UNIFORM\n";
    assert_eq!(print(&[], "22").exits(0).stderr, brief);
    assert_eq!(print(&["--llvm", "22"], "24").exits(0).stderr, brief);
    assert_eq!(print(&["--llvm=21"], "").exits(0).stderr, brief);
    print(&[], "").exits(0).reports("END BLOCK\nALL VALUES UNIFORM\n");
    print(&[], "nineteen").exits(2).reports("expected the major version of LLVM");
    let nearest = print(&[], "99").exits(0).reports("END BLOCK\nALL VALUES UNIFORM\n");
    nearest.reports("warning: the bundled analyzer knows LLVM 14 to 24, and acts as 24 for 99");
}

#[test]
fn options_take_one_dash_or_two_and_a_joined_or_separate_value() {
    let command = "opt --mtriple amdgcn-- -mcpu=gfx900 -p function(print<uniformity>) -S -o - -";
    tool(command, UNIFORM)
        .exits(0)
        .reports("for function 'k'")
        .prints("define amdgpu_kernel void @k()");
}

#[test]
fn the_module_can_go_to_a_file() {
    let scratch = Scratch::new();
    scratch.wavelit(["opt", "-S", "-o", "out.ll"]).feed(UNIFORM).exits(0);
    assert!(std::fs::read_to_string(scratch.path().join("out.ll")).unwrap().contains("ret void"));
}

#[test]
fn whatever_is_not_understood_is_refused_by_name() {
    for (command, named) in [
        ("opt -S -passes=instcombine", "'instcombine'"),
        ("opt -S -passes=print<uniformity>,sroa", "'sroa'"),
        ("opt -S -O2", "-O2"),
        ("opt -S -mcpu", "-mcpu without a value"),
        ("opt -S a.ll b.ll", "a second input"),
        ("opt -passes=print<uniformity>", "bitcode"),
        ("opt -analyze", "-analyze"),
        ("opt -S -mtriple=amdgcn-- -mcpu=pentium", "'pentium'"),
        ("llc -o - a.mir", "generating code"),
        ("llc -run-pass=si-fold-operands -o - a.mir", "-run-pass=si-fold-operands"),
        ("llc -run-pass=print-machine-uniformity -o - a.ll", "other than MIR"),
        ("llc -run-pass=print-machine-uniformity a.mir", "add -o"),
    ] {
        tool(command, UNIFORM).exits(2).reports(named);
    }
}

#[test]
fn a_triple_is_known_only_to_the_releases_that_have_it() {
    tool("opt --llvm=23 -S -mtriple=amdgpu9.0a--", UNIFORM).exits(0);
    tool("opt --llvm=23 -S -mtriple=amdgpu9.77--", UNIFORM)
        .exits(1)
        .reports("unrecognized architecture");
    tool("opt --llvm=22 -S -mtriple=amdgpu9.0a--", UNIFORM)
        .exits(1)
        .reports("unrecognized architecture");
}

#[test]
fn malformed_input_gets_its_line_and_a_caret() {
    let output = tool("opt -S", "define void @f() {\n\t%x = frobnicate i32 1\n}").exits(1);
    output.reports("opt: <stdin>:2:7: error: ").reports("\n\t%x = frobnicate i32 1\n\t     ^\n");
}

#[test]
fn a_refusal_satisfies_neither_not_nor_xfail() {
    for script in ["; RUN: not opt -S -O3 %s\n", "; XFAIL: *\n; RUN: opt -S -O3 %s\n"] {
        run_test("refused.ll", script).prints("UNSUPPORTED: ").prints("-O3");
    }
}

#[test]
fn bad_machine_code_is_a_crash_as_in_llvm() {
    let script = "# RUN: not llc -mtriple=amdgcn-- -run-pass=print-machine-uniformity -o - %s\n\
        ---\nname: f\nbody: |\n  bb.0:\n    %0:_(s32) = G_IMPLICIT_DEF\n    %1:_(s64) = G_ADD %0, %0\n    S_ENDPGM 0\n...\n";
    run_test("crash.mir", script).exits(1).prints("FAIL: ");
}
