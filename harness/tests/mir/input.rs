//! Files that are broken, odd or huge.

use std::fmt::Write;
use std::fs;

use fastrand::Rng;

use super::{function, llc, mir_files};
use crate::support::{Finish, cases, repository, wavelit};

/// `expected` is `line:column: reason`.
#[track_caller]
fn assert_rejected(source: String, expected: &str) {
    let (place, reason) = expected.split_once(' ').unwrap();
    llc("22", source).exits(1).reports(&format!("<stdin>:{place}")).reports(reason);
}

#[test]
fn syntax_errors_have_a_place_and_a_reason() {
    for (instruction, expected) in [
        ("%0:vgpr_33 = IMPLICIT_DEF", "6:8: expected '_', register class, or register bank name"),
        ("%0:vgpr_32 = COPY $vgpr1_vgpr3", "6:23: unknown register name 'vgpr1_vgpr3'"),
        ("%0:sreg_64 = COPY $sgpr1_sgpr2", "6:23: unknown register name 'sgpr1_sgpr2'"),
        ("%0:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.nope)", "6:39: unknown intrinsic name"),
        ("%0:_ = G_IMPLICIT_DEF", "6:10: generic virtual registers must have a type"),
        ("%0:_(i32) = G_IMPLICIT_DEF", "6:10: expected sN, pA"),
        ("S_BRANCH %bb.4", "6:14: use of undefined machine basic block #4"),
        ("S_ENDPGM 0, implicit %7", "6:26: Cannot determine class/bank of virtual register 7"),
        ("S_NOP %stack.0", "6:11: use of undefined stack object '%stack.0'"),
        ("S_NOP @nobody", "6:11: use of undefined global value '@nobody'"),
        ("S_NOP 0 0", "6:13: expected ',' before the next machine operand"),
    ] {
        assert_rejected(function(instruction), expected);
    }
}

#[test]
fn documents_are_checked_key_by_key() {
    for (document, expected) in [
        ("name: f\ntracksLiveness: true", "3:1: unknown key 'tracksLiveness'"),
        ("name: f\nselected: maybe", "3:11: invalid boolean"),
        ("name: f\nname: g", "3:1: duplicated mapping key 'name'"),
        ("name: f\nmachineFunctionInfo:\n  scavengeFI: '%stack.0'", "4:15: invalid frame index"),
        ("selected: true", "2:1: missing required key 'name'"),
        ("name: f\nregisters:\n  - { id: 0 class: _ }", "4:18: expected ',' or '}'"),
        ("name: f\n---\nname: f", "4:7: redefinition of machine function 'f'"),
    ] {
        assert_rejected(format!("---\n{document}\n"), expected);
    }
}

#[test]
fn the_verifier_rejects_what_llvm_rejects() {
    const WORD: &str = "%w:_(s32) = G_IMPLICIT_DEF";
    for (instructions, expected) in [
        ("%0:_(s64) = G_ADD %w, %w", "G_ADD: operand 1 must have the type of operand 0"),
        ("%0:_(s32) = G_ADD %w", "G_ADD: operands are missing"),
        ("%0:_(s64) = G_CONSTANT i32 1", "an integer of the result's width"),
        (
            "%0:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.readfirstlane), %w",
            "opcode G_INTRINSIC_CONVERGENT (",
        ),
        ("%0:sreg_32 = V_MOV_B32_e32 0, implicit $exec", "not of the class needed"),
        ("%0:vgpr_32 = V_MOV_B32_e32 0, 0, implicit $exec", "one operand too many"),
        ("%0:_(s32) = COPY $vgpr0", "$vgpr0 holds no value here"),
        ("%0:_(s32) = COPY %1:_(s32)", "nothing writes this register"),
        ("%0:_(s32) = COPY killed %w\n%1:_(s32) = COPY %w", "read after it is killed"),
        ("BUNDLE {\n}", "a bundle has no members"),
        ("S_ENDPGM 0\nS_NOP 0", "S_NOP: only terminators may follow a terminator"),
        ("S_CBRANCH_EXECZ %bb.0, implicit $exec", "the last block needs a jump"),
        ("G_BR %bb.2\nbb.1:\n%0:_(s32) = COPY %w\nbb.2:\n%1:_(s32) = COPY %0", "on every path"),
    ] {
        let output = llc("22", function(&format!("{WORD}\n{instructions}")));
        assert_ne!(output.code, Some(0), "{instructions}");
        output.reports("Bad machine code").reports(expected);
    }
}

#[test]
fn what_we_cannot_read_is_refused_by_name() {
    llc("22", "---\nname: &anchor f\n").reports("YAML anchors and aliases are not supported");
    llc("22", function("S_NOP_gfx10 0")).reports("the opcode S_NOP_gfx10 is not in our tables");
    llc("22", "# RUN: x\r---\rname: f\r").exits(2).reports("lines end in CR alone");
    llc("22", "---\nname: f\x0c\n").exits(2).reports("control characters are not supported");
    llc("22", "---\nname: f\n\t\n").exits(2).reports("YAML tabs in indentation");
    let nested = format!("---\nname: {}", "[".repeat(100_000));
    llc("22", nested).reports("YAML nested more than 64 deep");
}

#[test]
fn line_ends_and_comments_change_nothing() {
    let plain = fs::read_to_string(repository("suites/mir/printing.mir")).unwrap();
    let expected = llc("22", &plain).exits(0).reports("DIVERGENT");
    let latin1 = plain
        .replace("  bb.7.start:\n", "  bb.7.start: ; caf\u{1}\n")
        .replace("---\n", "--- # \u{1}\n");
    let latin1: Vec<u8> = latin1.bytes().map(|byte| if byte == 1 { 0xe9 } else { byte }).collect();
    let unterminated = plain.strip_suffix("\n...\n").unwrap();
    for variant in [plain.replace('\n', "\r\n").into_bytes(), latin1, unterminated.into()] {
        let output = llc("22", variant).exits(0);
        assert_eq!((&output.stdout, &output.stderr), (&expected.stdout, &expected.stderr));
    }
}

#[test]
fn a_chain_of_100_000_blocks_is_read() {
    let mut instructions =
        "%0:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.x)\n".to_owned();
    for block in 1..100_000 {
        let previous = block - 1;
        writeln!(instructions, "bb.{block}:\n%{block}:_(s32) = G_ADD %0, %{previous}").unwrap();
    }
    llc("22", function(&instructions)).exits(0).reports("DIVERGENT: %99999:");
}

#[test]
fn damaged_files_cause_no_panic() {
    let files = mir_files(&repository("suites/mir"));
    let texts: Vec<_> = files.iter().map(|file| fs::read(file).unwrap()).collect();
    for seed in 0..cases(500) {
        let mut rng = Rng::with_seed(seed);
        let mut text = rng.choice(&texts).unwrap().clone();
        let first_document = text.windows(4).position(|bytes| bytes == b"\n---").unwrap();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(first_document.min(text.len() - 1)..text.len());
            let other = rng.choice(&texts).unwrap();
            let from = rng.usize(other.len() / 2..other.len());
            let end = text.len().min(at + rng.usize(..12));
            match rng.u8(..8) {
                0 => text.truncate(at + 1),
                1 => text[at] = rng.u8(..),
                2 | 3 => drop(text.drain(at..end)),
                _ => {
                    drop(text.splice(at..end, other[from..].iter().copied().take(rng.usize(..30))))
                }
            }
        }
        let output = match rng.choice(["16", "22", "24", "sound"]).unwrap() {
            "sound" => wavelit(["analyze", "--triple", "amdgcn--", "-"]).feed(&text),
            release => llc(release, &text),
        };
        let is_orderly =
            matches!(output.code, Some(0..=2)) || output.stderr.contains("Bad machine code");
        let text = String::from_utf8_lossy(&text);
        assert!(
            is_orderly && !output.stderr.contains("panicked"),
            "{output:?} for seed {seed}:\n{text}"
        );
    }
}
