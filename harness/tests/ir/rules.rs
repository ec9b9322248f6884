//! Each rule of the verifier, broken alone. `rules.txt` has the modules and explains their form.

use std::process::Command;
use std::sync::atomic::AtomicBool;

use rayon::prelude::*;
use regex::{Captures, Regex};
use wavelit_analyzer::{ErrorKind, Module, Options, Release, Rules};

use crate::support::{Finish, llvm_tools, wavelit};

struct Case {
    label: String,
    source: String,
    outcome: &'static str,
}

fn cases() -> Vec<Case> {
    let choice = Regex::new(r"\{\{( .*? )\}\}").unwrap();
    let mut cases = Vec::new();
    for section in include_str!("rules.txt").split("\n=== ").skip(1) {
        let (heading, text) = section.split_once('\n').unwrap();
        let mut add = |outcome, place: Option<usize>, other: &str| {
            let choose = |found: &Captures<'_>| match Some(found.get_match().start()) == place {
                true => other.trim().to_owned(),
                false => found[1].split("//").next().unwrap().trim().to_owned(),
            };
            let source = choice.replace_all(text, choose).into_owned();
            let line = place.map_or(0, |place| text[..=place].lines().count());
            cases.push(Case { label: format!("{heading}, line {line}:{other}"), source, outcome });
        };
        add("accepted", None, "");
        for found in choice.captures_iter(text) {
            for other in found[1].split("//").skip(1) {
                add(heading.split_once(':').unwrap().0, Some(found.get_match().start()), other);
            }
        }
    }
    assert!(cases.len() > 150, "only {} cases", cases.len());
    cases
}

fn outcome_under(rules: Rules, source: &str) -> &'static str {
    let (mut options, cancel) = (Options::default(), AtomicBool::new(false));
    (options.rules, options.triple) = (rules, "amdgcn--".to_owned());
    match Module::parse(source.as_bytes(), &options, &cancel) {
        Ok(module) => {
            let mut notes = Vec::new();
            module.write_llvm_warnings(&mut notes);
            if notes.is_empty() { "accepted" } else { "stripped" }
        }
        Err(error) => match error.kind {
            ErrorKind::Invalid => "refused",
            ErrorKind::Fatal => "aborted",
            _ => "unsupported",
        },
    }
}

fn assert_all(surprise: impl Fn(&Case) -> Option<&'static str> + Sync) {
    let describe = |case: &Case| Some(format!("{}: {}", case.label, surprise(case)?));
    let surprises: Vec<_> = cases().par_iter().filter_map(describe).collect();
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}

#[test]
fn each_broken_rule_has_its_outcome() {
    let rules = Rules::Llvm(Release::new(22).unwrap());
    assert_all(|case| Some(outcome_under(rules, &case.source)).filter(|&it| it != case.outcome));
}

#[test]
fn our_own_analysis_reads_what_llvm_reads() {
    assert_all(|case| {
        let is_read = !matches!(case.outcome, "refused" | "aborted");
        Some(outcome_under(Rules::Sound, &case.source)).filter(|&it| is_read && it != "accepted")
    });
}

#[test]
fn llvm_has_the_same_outcomes() {
    let Some(tools) = llvm_tools() else { return };
    assert_all(|case| {
        let mut opt = Command::new(tools.join("opt"));
        let opt = opt.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let finished = opt.args(["-mtriple=amdgcn--", "-disable-output"]).feed(&case.source);
        let outcome = match finished.code {
            Some(0) if finished.stderr.contains("ignoring invalid debug info") => "stripped",
            Some(0) if case.outcome == "unsupported" => "unsupported",
            Some(0) => "accepted",
            Some(_) => "refused",
            None => "aborted",
        };
        (outcome != case.outcome).then_some(outcome)
    });
}

#[test]
fn an_unchecked_construct_is_named() {
    wavelit(["opt", "--llvm", "22", "-disable-output", "-passes=print<uniformity>"])
        .feed("define void @f() {\n  call void @llvm.x86.sse2.pause()\n  ret void\n}")
        .exits(2)
        .reports(":2:3: LLVM's rules for the intrinsic 'llvm.x86.sse2.pause' are not checked");
}

#[test]
fn our_own_analysis_prints_funclets_as_they_were_read() {
    const FUNCTION: &str = "\
define void @f() personality ptr @f {
first:
  invoke void @f()
          to label %done unwind label %dispatch

dispatch:                                         ; preds = %first
  %choice = catchswitch within none [label %handler] unwind label %tidy

handler:                                          ; preds = %dispatch
  %caught = catchpad within %choice [ptr null, i32 64]
  catchret from %caught to label %done

tidy:                                             ; preds = %dispatch
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller

done:                                             ; preds = %handler, %first
  ret void
}
";
    let (options, cancel, mut out) = (Options::default(), AtomicBool::new(false), Vec::new());
    Module::parse(FUNCTION.as_bytes(), &options, &cancel).unwrap().write_llvm(&mut out).unwrap();
    let printed = String::from_utf8(out).unwrap();
    assert!(printed.ends_with(FUNCTION), "{printed}");
}

#[test]
fn our_own_analysis_reads_an_intrinsic_in_the_form_of_any_release() {
    let source = |size: &str| {
        let call = format!("call <4 x i1> @llvm.loop.dependence.war.mask(ptr %p, ptr %p, {size})");
        format!("define void @f(ptr %p) {{\n  {call}\n  ret void\n}}")
    };
    assert_eq!(outcome_under(Rules::Llvm(Release::new(22).unwrap()), &source("i64 1")), "accepted");
    assert_eq!(outcome_under(Rules::Llvm(Release::new(24).unwrap()), &source("i64 1")), "refused");
    assert_eq!(outcome_under(Rules::Sound, &source("i64 1")), "accepted");
    assert_eq!(outcome_under(Rules::Sound, &source("ptr null")), "refused");
}
