//! What a kernel's author asks: `--check`, strides and the source, and the rules behind them.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use super::listing::{divergent_names, functions};
use super::programs::{Observed, PRELUDE, Program};
use crate::support::{Finish, Scratch, cases, llvm_tools, wavelit};

const PROGRAMS_PER_MODULE: u64 = 100;

#[test]
fn no_program_refutes_a_verdict_for_a_wave_or_a_work_group() {
    let (mut partial, mut whole, mut silent) = (0, 0, 0);
    for first in (0..cases(1_000)).step_by(PROGRAMS_PER_MODULE as usize) {
        let programs: Vec<_> = (first..first + PROGRAMS_PER_MODULE).map(Program::random).collect();
        let module = PRELUDE.to_owned() + &programs.iter().map(Program::text).collect::<String>();
        let listing = wavelit(["analyze", "--format=llvm"]).feed(&module).exits(0).stdout;
        let checked = wavelit(["analyze", "--check", "--format=json"]).feed(&module).exits(1);
        let checked: Value = serde_json::from_str(&checked.stdout).unwrap();
        let (listings, lines) = (functions(&listing), Vec::from_iter(module.lines()));
        for (seed, program) in (first..).zip(&programs) {
            let mut seen = Observed::default();
            [0, 1, 7, 64, 1000].into_iter().for_each(|argument| program.run(argument, &mut seen));

            let own = listings.iter().filter(|it| it.contains(&format!("function 'f{seed}.")));
            let marked: BTreeSet<_> = own.flat_map(|listing| divergent_names(listing)).collect();
            let missed = seen.differing.iter().find(|it| !marked.contains(&*format!("v{it}")));
            assert_eq!(missed, None, "called uniform, yet it differs:\n{}", program.text());

            // A call that only some threads make is one finding, however many barriers it has.
            let findings = checked["findings"].as_array().unwrap().iter();
            let own = findings
                .filter(|it| it["symbol"].as_str().unwrap().starts_with(&format!("f{seed}.")));
            let line =
                |finding: &Value| lines[finding["place"]["line"].as_u64().unwrap() as usize - 1];
            let found: BTreeSet<usize> =
                own.map(|it| line(it).rsplit("; ").next().unwrap().parse().unwrap()).collect();
            let kernel = program.text().rsplit("define ").next().unwrap().to_owned();
            let is_missed = |number: &&usize| match kernel.contains(&format!("; {number}\n")) {
                true => !found.contains(number),
                false => found.is_empty(),
            };
            assert_eq!(
                seen.partial_barriers.iter().find(is_missed),
                None,
                "not found:\n{}",
                program.text()
            );
            partial += usize::from(!seen.partial_barriers.is_empty());
            whole += usize::from(seen.partial_barriers.is_empty());
            silent += usize::from(found.is_empty());
        }
    }
    assert!(
        partial * 10 > whole && silent * 2 > whole,
        "{partial} partial, {whole} not, {silent} silent"
    );
}

fn kernel(body: &str) -> String {
    format!(
        "define ptx_kernel void @k(i32 %n, ptr %p) {{\n%x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n{body}\nret void\n}}\n"
    )
}

/// A kernel that does `operation` only where `condition` holds.
fn guarded(condition: &str, operation: &str) -> String {
    kernel(&format!(
        "{condition}\nbr i1 %c, label %then, label %end\nthen:\n{operation}\nbr label %end\nend:"
    ))
}

#[track_caller]
fn assert_finds(source: &str, options: &[&str], rules: &[&str]) {
    let mut check = wavelit(["analyze", "--check", "--format=json"]);
    let output = check.args(options).feed(source).exits(i32::from(!rules.is_empty()));
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    let found =
        report["findings"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap());
    assert_eq!(Vec::from_iter(found), rules, "{source}");
}

const BARRIER: &str = "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)";

#[test]
fn a_barrier_needs_the_group_and_a_shuffle_the_warp() {
    let shuffle = |mask| {
        format!("%s = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 {mask}, i32 %x, i32 1, i32 31)")
    };
    let (first_warp, shape) = ("%c = icmp ult i32 %x, 32", ["--workgroup-size=256"]);
    assert_finds(&guarded(first_warp, BARRIER), &shape, &["divergent-barrier"]);
    assert_finds(&guarded(first_warp, &shuffle(-1)), &shape, &[]);
    assert_finds(&guarded(first_warp, &shuffle(-1)), &[], &["divergent-shuffle"]);
    assert_finds(&guarded("%c = icmp ult i32 %x, 16", &shuffle(0xffff)), &shape, &[]);
    assert_finds(&guarded("%c = icmp ult i32 %n, 32", BARRIER), &[], &[]);
    let load = |kind| format!("%v = load {kind} i32, ptr %p\n%c = icmp eq i32 %v, 0");
    assert_finds(&guarded(&load(""), BARRIER), &[], &[]);
    assert_finds(&guarded(&load("volatile"), BARRIER), &[], &["divergent-barrier"]);
    let output = wavelit(["analyze", "--check"]).feed(guarded(first_warp, &shuffle(-1))).exits(1);
    output.prints("with --workgroup-size 256,1,1 this is right");
}

#[test]
fn findings_go_through_calls_and_start_only_from_kernels() {
    let helper =
        guarded("%c = icmp eq i32 %n, 0", BARRIER).replace("ptx_kernel void @k", "void @helper");
    let calling =
        |argument| helper.clone() + &kernel(&format!("call void @helper(i32 {argument}, ptr %p)"));
    assert_finds(&calling("%n"), &[], &[]);
    assert_finds(&calling("%x"), &[], &["divergent-barrier"]);
    wavelit(["analyze", "--check"]).feed(helper).exits(0).reports("there is no kernel");
}

#[test]
fn a_variable_whose_address_escapes_is_not_trusted() {
    let with = |use_of_it| {
        let read = format!(
            "%a = alloca i32\nstore i32 %n, ptr %a\n{use_of_it}\n%v = load i32, ptr %a\n%c = icmp eq i32 %v, 0"
        );
        guarded(&read, BARRIER) + "declare void @unknown(ptr)"
    };
    assert_finds(&with(""), &[], &[]);
    assert_finds(&with("call void @unknown(ptr %a)"), &[], &["divergent-barrier"]);
    assert_finds(
        &with("%b = trunc i32 %x to i8\nstore i8 %b, ptr %a"),
        &[],
        &["divergent-barrier"],
    );
}

#[test]
fn one_finding_can_be_allowed_and_sarif_has_its_chain() {
    let source = guarded("%c = icmp ult i32 %x, %n", BARRIER);
    assert_finds(&source, &["--allow", "<stdin>:6"], &[]);
    wavelit(["analyze", "--check", "--allow=<stdin>:7"])
        .feed(&source)
        .exits(1)
        .reports("allows no finding");
    let sarif = wavelit(["analyze", "--check", "--format=sarif"]).feed(&source).exits(1).stdout;
    let result = &serde_json::from_str::<Value>(&sarif).unwrap()["runs"][0]["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startLine"], 6);
    let flow = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    let lines = flow.iter().map(|it| &it["location"]["physicalLocation"]["region"]["startLine"]);
    assert_eq!(Vec::from_iter(lines), [2, 3, 4, 6]);
}

#[test]
fn nothing_about_the_target_passes_silently() {
    let source = kernel("");
    let why = |options: &[&str]| wavelit(["analyze", "--why=%x"]).args(options).feed(&source);
    why(&[]).exits(0).prints("is divergent").reports("assuming nvptx64");
    why(&["--triple=amdgcn--"])
        .exits(0)
        .prints("is divergent")
        .reports("another target's intrinsic");
    why(&["--triple=x86_64--"]).exits(2).reports("not for 'x86_64--'");
    why(&["--triple=amdgcn--", "--cpu=gfx90a:xnack+", "--features=+wavefrontsize46"])
        .exits(0)
        .reports("wavefrontsize46");
    wavelit(["analyze", "kernel.cu"]).finish().exits(2).reports("-emit-llvm");
}

const OPENCL: &str = "\
kernel void transpose(global const float *in, global float *out, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < n)
    out[x * n + y] = in[y * n + x] + in[2 * x] + in[n];
}
kernel void early(global int *p, int n) {
  if (get_global_id(0) >= n) return;
  barrier(CLK_GLOBAL_MEM_FENCE);
  // wavelit-allow: divergent-barrier
  barrier(CLK_LOCAL_MEM_FENCE);
}
";

#[test]
fn answers_are_in_the_source_for_each_target_optimised_or_not() {
    let Some(llvm) = llvm_tools() else { return };
    let scratch = Scratch::new();
    scratch.write("k.cl", OPENCL);
    for target in ["amdgcn-amd-amdhsa", "nvptx64-nvidia-nvcl", "spirv64"] {
        for level in ["-O0", "-O2"] {
            let mut clang = Command::new(llvm.join("clang"));
            clang.args(["-target", target, level, "-nogpulib", "-g", "-S", "-emit-llvm", "k.cl"]);
            clang.current_dir(scratch.path()).finish().exits(0);
            let analyze =
                |options: &[&str]| scratch.wavelit(["analyze", "k.ll"]).args(options).finish();
            analyze(&["--check"])
                .exits(1)
                .prints("k.cl:8:3: warning: only part of the work-group may reach this barrier, in early")
                .prints("    7 |   if (get_global_id(0) >= n) return;")
                .prints("1 finding in 1 of 2 kernels.");
            analyze(&["--function=transpose"])
                .exits(0)
                .prints("3  DIVERGENT    if (x < n)")
                .prints(
                    "// store: strided, by an amount known at run time; load: contiguous; \
                 load: strided, 8 bytes apart; load: the same address",
                );
            analyze(&["--why=k.cl:3"]).exits(0).prints("is divergent").prints("(k.cl:2");
        }
    }
}
