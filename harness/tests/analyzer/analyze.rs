//! `wavelit analyze`, as a user runs it.

use std::process::Command;

use serde_json::Value;

use super::listing::divergent_names;
use crate::support::{
    Finish, Finished, Scratch, files_below, llvm_tools, program, repository, wavelit,
};

/// Runs in the folder of inputs on which LLVM goes wrong.
fn analyze(arguments: &str) -> Finished {
    wavelit(["analyze"])
        .args(arguments.split(' '))
        .current_dir(repository("harness/tests/analyzer/cases"))
        .finish()
}

fn json(arguments: &str) -> Value {
    serde_json::from_str(&analyze(&format!("{arguments} --format json")).exits(0).stdout).unwrap()
}

/// A module whose one kernel has this body, after a definition of `%lane`.
fn kernel(body: &str) -> String {
    format!(
        "target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @k(i32 %n) {{\n\
         %lane = call i32 @llvm.amdgcn.workitem.id.x()\n{body}\nret void\n}}\n"
    )
}

#[test]
fn every_value_that_llvm_wrongly_calls_uniform_is_divergent() {
    let mut checked = 0;
    for case in files_below(&repository("harness/tests/analyzer/cases")) {
        let report = json(&format!("{} --cpu gfx900", case.file_name().unwrap().display()));
        let items = report["functions"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|function| function["items"].as_array().unwrap());
        for value in items.flat_map(|item| item["results"].as_array().unwrap()) {
            let name = value["name"].as_str().unwrap();
            if name.starts_with("%bad") || name.starts_with("%ok") {
                assert_eq!(
                    value["divergent"],
                    name.starts_with("%bad"),
                    "{name} in {}",
                    case.display()
                );
                checked += 1;
            }
        }
    }
    assert_eq!(checked, 13);
}

#[test]
fn a_phi_of_one_value_and_poison_is_uniform() {
    assert_eq!(
        divergent_names(&analyze("undef-phi.ll --format llvm").exits(0).stdout),
        ["lane", "low"]
    );
}

#[test]
fn a_loop_invariant_stays_uniform_after_a_divergent_exit() {
    let output = analyze("lcssa-overtaint.ll --against-llvm 22").exits(0);
    output
        .prints("%over.invariant in @leave is uniform")
        .prints("every iteration gives the same value");
}

#[test]
fn against_llvm_names_the_rule_responsible() {
    for (case, value, rule) in [
        ("exit-phi-constants.ll", "%bad.status", "hole A"),
        ("exit-into-sibling-loop.ll", "%bad.offset", "hole B"),
        ("divergent-header-continue.ll", "%bad.count", "hole C"),
        ("override-in-assumed-cycle.ll", "%bad.use", "hole D"),
        ("terminator-results.ll", "%bad.inv", "hole E"),
        ("phi-keeps-old-value.ll", "%bad.kept", "hole F"),
        ("nodivergencesource.ll", "%bad.doubled", "nodivergencesource"),
    ] {
        let report = json(&format!("{case} --against-llvm 22"));
        let mut differences = report["functions"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|function| function["differences"].as_array().unwrap());
        let difference = differences
            .find(|difference| difference["item"]["results"][0]["name"] == value)
            .expect(case);
        assert_eq!(difference["llvm_divergent"], false);
        assert!(
            difference["rule"].as_str().unwrap().contains(rule),
            "{case}: {}",
            difference["rule"]
        );
    }
}

#[test]
fn release_24_has_repaired_hole_a() {
    analyze("exit-phi-constants.ll --against-llvm 23").exits(0).prints("hole A");
    analyze("exit-phi-constants.ll --against-llvm 24").exits(0).prints("LLVM 24 agrees");
}

#[test]
fn against_llvm_lists_both_directions_and_says_when_there_are_none() {
    analyze("wrongly-divergent-intrinsics.ll --against-llvm 22")
        .exits(0)
        .prints("%over.state in @same is uniform; LLVM 22 says divergent");
    analyze("undef-phi.ll --against-llvm 22")
        .exits(0)
        .prints("LLVM 22 agrees on every value and branch.");
    analyze("undef-phi.ll --against-llvm 13").exits(2).reports("knows LLVM 14 to 24");
}

#[test]
fn why_gives_each_step_with_its_kind_and_line() {
    let report = json("exit-into-sibling-loop.ll --why bad.offset");
    let chain = report["functions"][0]["why"][0]["chain"].as_array().unwrap();
    let steps: Vec<_> = chain
        .iter()
        .map(|step| (step["line"].as_u64().unwrap(), step["reason"]["kind"].as_str().unwrap()))
        .collect();
    assert_eq!(steps, [(6, "source"), (13, "operand"), (14, "operand"), (28, "cycle-exit")]);

    analyze("exit-phi-constants.ll --why %bad.status")
        .exits(0)
        .prints("exit-phi-constants.ll:17")
        .prints("join: ");
    analyze("override-in-assumed-cycle.ll --why %a").exits(0).prints("irreducible-cycle: ");
    analyze("exit-phi-constants.ll --why probe")
        .exits(0)
        .prints("the branch in @search is divergent");
    analyze("exit-phi-constants.ll --why %k").exits(0).prints("%k in @search is uniform");
}

#[test]
fn why_takes_the_shortest_chain() {
    let module = kernel(
        "%a = add i32 %lane, 1\n%b = add i32 %a, 1\n%c = add i32 %b, 1\n%d = add i32 %lane, 2\n%sum = add i32 %c, %d",
    );
    let output = wavelit(["analyze", "--why", "%sum"])
        .feed(module)
        .exits(0)
        .prints("2. <stdin>:7  %d =")
        .prints("3. <stdin>:8  %sum =");
    assert!(!output.stdout.contains("4. "));
}

#[test]
fn why_shows_the_source_language_line() {
    let module = kernel("%sum = add i32 %lane, %n, !dbg !4").replace("%n) {", "%n) !dbg !3 {")
        + r#"!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "sum.cl", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "k", file: !1, line: 40, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 42, column: 7, scope: !3)
!5 = !DISubroutineType(types: !{})
"#;
    wavelit(["analyze", "--why", "sum"]).feed(module).exits(0).prints("<stdin>:4 (sum.cl:42)");
}

#[test]
fn a_misspelt_name_is_an_error() {
    analyze("undef-phi.ll --why %nothing").exits(2).reports("no value or block named '%nothing'");
    analyze("undef-phi.ll --function mabye").exits(2).reports("the nearest is 'maybe'");
}

#[test]
fn text_counts_what_is_divergent_in_the_chosen_function() {
    let output = analyze("divergent-header-continue.ll --function split_header").exits(0);
    assert!(!output.stdout.contains("skip_then_break") && !output.stdout.contains('\x1b'));
    output
        .prints("3 of 6 values and 1 of 2 branches are divergent")
        .prints("head:  ; loop, with a divergent exit");
}

#[test]
fn an_unknown_intrinsic_is_divergent_with_a_warning() {
    let module = kernel("%new = call i32 @llvm.amdgcn.not.invented.yet(i32 %n)")
        + "declare i32 @llvm.amdgcn.not.invented.yet(i32)";
    let output = wavelit(["analyze", "--format=llvm"])
        .feed(module)
        .exits(0)
        .reports("<stdin>:4:1: warning: ");
    assert_eq!(divergent_names(&output.stdout), ["lane", "new"]);
}

#[test]
fn a_target_without_rules_is_never_silently_uniform() {
    let module = "define void @f(i32 %x) {\nret void\n}";
    wavelit(["analyze"])
        .feed(module)
        .exits(0)
        .reports("assuming amdgcn")
        .prints("DIVERGENT   i32 %x");
    wavelit(["analyze", "--triple=x86_64--"]).feed(module).exits(0).reports("not a GPU target");
    wavelit(["analyze", "--triple=r600--"])
        .feed(module)
        .exits(2)
        .reports("AMDGCN, NVPTX and OpenCL's SPIR only");
    wavelit(["analyze", "--cpu=gfx90"])
        .feed(module)
        .exits(2)
        .reports("'gfx90' is not a known AMDGPU processor");
}

#[test]
fn mir_is_recognised_on_standard_input() {
    let mir = std::fs::read(repository("harness/tests/analyzer/cases/selected-mir.mir")).unwrap();
    wavelit(["analyze", "--cpu=gfx900", "--why=bad_select", "-"])
        .feed(mir)
        .exits(0)
        .prints("%bad_select in @selected is divergent");
}

#[test]
fn bad_input_gets_a_place_and_no_half_of_a_document() {
    let output =
        wavelit(["analyze", "--format=json"]).feed(kernel("%sum = add i32 %lane, %typo")).exits(2);
    assert_eq!(output.reports("<stdin>:4:23: error: ").stdout, "");
    wavelit(["analyze"]).feed(b"\xFF\xFEd\0e\0f\0").exits(2).reports("UTF-16");
    wavelit(["analyze"]).finish().exits(0).reports("no function has a body");
    analyze("absent.ll").exits(2).reports("cannot read absent.ll");
}

#[test]
fn bitcode_goes_through_llvm_dis() {
    wavelit(["analyze"])
        .env("PATH", "")
        .feed(b"BC\xC0\xDE")
        .exits(2)
        .reports("put llvm-dis on PATH");
    let Some(llvm) = llvm_tools() else { return };
    let scratch = Scratch::new();
    let bitcode = scratch.path().join("kernel.bc");
    Command::new(llvm.join("llvm-as")).arg("-o").arg(&bitcode).feed(kernel("")).exits(0);
    wavelit(["analyze"]).arg(bitcode).env("PATH", llvm).finish().exits(0).prints("1 of 2 values");
}

#[test]
fn graphviz_draws_the_graph_and_names_stay_text() {
    let name = r#""<b>&\22\5CN\1B""#;
    let module = kernel(&format!(
        "br label %{name}\n{name}:\n%c = icmp eq i32 %lane, 0\nbr i1 %c, label %{name}, label %end\nend:"
    ));
    assert!(!wavelit(["analyze"]).feed(&module).exits(0).stdout.contains('\x1b'));
    let graph = wavelit(["analyze", "--format=dot"])
        .feed(module)
        .exits(0)
        .prints("loop, with a divergent exit");
    let Some(dot) = program("dot") else { return };
    let picture = Command::new(dot).arg("-Tsvg").feed(graph.stdout).exits(0);
    assert_eq!(picture.stderr, "");
    picture.prints(r"&lt;b&gt;&amp;&quot;\N\u{1b}:");
}

#[test]
fn no_graph_is_too_deep_for_the_stack() {
    let count = 100_000;
    let downwards = (0..count)
        .map(|level| format!("d{level}:\nbr i1 %c, label %d{}, label %u{level}\n", level + 1));
    let upwards = (0..count).rev().map(|level| format!("br label %u{level}\nu{level}:\n"));
    let ifs = format!(
        "%c = trunc i32 %lane to i1\nbr label %d0\n{}d{count}:\n{}",
        downwards.collect::<String>(),
        upwards.collect::<String>()
    );
    wavelit(["analyze", "--why=d99999"]).feed(kernel(&ifs)).exits(0).prints("is divergent");

    let inwards = (0..count).map(|level| format!("br label %h{level}\nh{level}:\n"));
    let outwards = (0..count)
        .rev()
        .map(|level| format!("br i1 %c, label %h{level}, label %x{level}\nx{level}:\n"));
    let loops = format!("%c = trunc i32 %n to i1\n{}", inwards.chain(outwards).collect::<String>());
    wavelit(["analyze", "--format=dot"]).feed(kernel(&loops)).exits(0).prints("cluster_f0c99999");
}
