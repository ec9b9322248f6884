//! Seeded random calls, whose exit status and standard error must equal those of LLVM's FileCheck.

use std::path::Path;

use bstr::ByteSlice;
use fastrand::Rng;

use super::generate;
use super::oracle::{Call, Oracle};
use crate::support::cases;

const OPTIONS: [&str; 22] = [
    "-v",
    "-vv",
    "-vv",
    "--color",
    "--dump-input=never",
    "--dump-input=always",
    "--dump-input=always",
    "--dump-input-filter=error",
    "--dump-input-filter=annotation",
    "--dump-input-filter=annotation-full",
    "--dump-input-context=0",
    "--dump-input-context=1",
    "--enable-var-scope",
    "--ignore-case",
    "--match-full-lines",
    "--strict-whitespace",
    "--allow-deprecated-dag-overlap",
    "--implicit-check-not=cc",
    "--implicit-check-not=c{{,+}}a",
    "--implicit-check-not=[[X]]c",
    "-DX=a",
    "-D#N=7",
];

/// A check file that uses all of the syntax, to be damaged, and an input that it accepts.
const SAMPLE_CHECKS: &str = "; RUN: tool | FileCheck %s
; CHECK-LABEL: define {{(i32|void)}} @f(
; CHECK-SAME:  i32 [[A:%[a-z0-9_]+]], i32 {{%[[:alpha:]]{1,3}|x}})
; COM: CHECK: not this
; CHECK-NEXT:\t[[S:%.*]] = add [[A]], [[#N:]] ; [[S]] at [[@LINE-3]]
; CHECK-NOT: {{^ *[^]a-z[.space.]]+$}}
; CHECK-DAG: mul [[#%#.4x,H:mul(N,2)+(1-0x1)]]
; CHECK-DAG{LITERAL}: [[x]] {{y}}
; CHECK-COUNT-2: [[#%d, == min(N, -3)]]
; CHECK-EMPTY:
";
const SAMPLE_INPUT: &str = "define i32 @f(i32 %a, i32 %b)\n  %s = add %a, 21 ; %s at 2\n[[x]] {{y}}\nmul 0x002a\n-3 -3\n\n";

#[test]
fn random_patterns() {
    compare(500, |random| tree_call(random, generate::one_directive, 14));
}

#[test]
fn random_directives() {
    compare(700, |random| tree_call(random, generate::many_directives, 90));
}

#[test]
fn random_regex_syntax() {
    const TOKENS: &str = "a a b b 1 , - . * + ? ( ( ) ) | [ [ ] ] ^ $ \\ \\d { } {2} {1,} {0} {2,1} \
        {256} [^ [a-c] [:alpha:] [:no:] [: :] [.a.] [.hyphen.] [=a=] [. [[:<:]]a [[:>:]], }}{{";
    compare(500, |random| {
        let regex = soup(random, TOKENS, 6);
        let checks = match random.bool() {
            true => format!("CHECK: {{{{{regex}}}}}{}\n", soup(random, "a 1 , }", 2)),
            false => format!("CHECK: [[X:{regex}]]\n"),
        };
        let input = soup(random, "a a a b b 1 , - _ { } [ ] ^ d \\ \n", 30);
        Call::new(&["-v", "--dump-input=never"], checks, input + "\n")
    });
}

#[test]
fn random_numeric_blocks() {
    const FORMATS: [&str; 12] =
        ["", "", "", "", "", "%u,", "%d, ", "%x,", "%#X,", "%.3d,", "%#.2x ,", "%.2,"];
    const NOISE: &str = "N H M @LINE @X $G + - * ( ) , : == 1 0x 08 % # . mul( div( f(";
    compare(500, |random| {
        let mut block = random.choice(FORMATS).unwrap().to_owned();
        block += random.choice(["", "", "M:", "N :", "H: =="]).unwrap();
        let depth = random.usize(..4);
        block += &if depth == 0 { String::new() } else { expression(random, depth - 1) };
        if random.u8(..3) == 0 {
            block.insert_str(random.usize(..=block.len()), &soup(random, NOISE, 2));
        }
        let checks = format!("CHECK: [[#%x,H:]]\nCHECK: [[#{block}]]\nCHECK: [[#M+1]]\n");
        let input = soup(random, "0 1 2 3 7 8 a F - 0x , \n", 60);
        let define = format!("-D#D={}", expression(random, 1).replace(['H', 'D'], "N"));
        Call::new(&["-vv", "-D#N=7", &define], checks, format!("1f {input}\n"))
    });
}

#[test]
fn odd_corners() {
    let Some(mut oracle) = Oracle::new() else { return };
    let input = "ab ab\nab\nab\naa x{2, xx 7\n";
    for (option, checks) in [
        ("-v", "CHECK: [[X:^ab]] [[X]]\n"),
        ("-v", "CHECK: [[X:^ab]]{{[[:space:]]}}[[X]]\n"),
        ("-v", "CHECK: [[X:ab$]]{{[[:space:]]}}[[X]]\n"),
        ("-v", "CHECK: [[X:.]]{{(b)?\\1}}\n"),
        ("-v", "CHECK: [[X:(a)\\1]]\n"),
        ("-v", "CHECK: x{{{}}2,\n"),
        ("-v", "CHECK: x{{{}}2{{.?}}}\n"),
        ("-v", "CHECK-LABEL: [[#N:]]\n"),
        ("-DX=", "CHECK: [[X]]\n"),
        ("-DX=ab", "CHECK-DAG: ab\nCHECK-DAG: [[X]]{{.?}}[[X:a]]\n"),
        ("--ignore-case", "CHECK: [[X:AB]] [[X]]\n"),
        ("--implicit-check-not=", "CHECK: x\n"),
        ("--implicit-check-not=ab{{*}}", "CHECK: x\n"),
        ("--implicit-check-not=ab[[X:*]]", "CHECK: x\n"),
        ("--implicit-check-not=[[X]b]]", "CHECK: x\n"),
        ("--implicit-check-not=[[@LINE]]", "CHECK: x\n"),
        ("--check-prefixes=A,AB,B", "AB: ab\nB_NEXT: x\n"),
        ("--check-prefixes=B,A", "text\n"),
    ] {
        let call = Call::new(&[option, "--dump-input=always"], checks, input);
        oracle.compare(&call, || format!("{call:?}"));
    }
    let options = ["-vv", "--dump-input=always", "--implicit-check-not=y"];
    oracle.compare(&Call::new(&options, "CHECK: 7\nCHECK-EMPTY:\n", input), String::new);
    oracle.compare(&Call::new(&options, "CHECK: [[X:.]]\n", "\ra"), String::new);
    oracle.assert_no_difference();
}

#[test]
fn damaged_check_files() {
    let sample = Call::new(&[], SAMPLE_CHECKS, SAMPLE_INPUT);
    assert_eq!(sample.ours(Path::new("FileCheck")).0.status, Some(0));
    compare(700, |random| {
        let mut call = damaged_call(random);
        // LLVM misreads a directive that ends at the last byte of the file.
        call.checks.push(b'\n');
        call
    });
}

#[test]
fn damaged_calls_never_panic_and_always_say_why_they_fail() {
    for seed in 0..cases(20_000) {
        let mut random = Rng::with_seed(seed);
        let mut call = damaged_call(&mut random);
        let mut option = random.choice(OPTIONS).unwrap().as_bytes().to_vec();
        damage(&mut option, &mut random);
        call.arguments.extend(random.bool().then(|| option.to_os_str_lossy().into_owned()));
        let (answer, outcome) = call.ours(Path::new("FileCheck"));
        assert_eq!(outcome.failures().is_empty(), outcome.status == 0, "{call:?}");
        assert!(outcome.status == 0 || !answer.stderr.is_empty(), "{call:?}");
    }
}

fn compare(quick: u64, call: impl Fn(&mut Rng) -> Call) {
    let Some(mut oracle) = Oracle::new() else { return };
    for seed in 0..cases(quick) {
        let call = call(&mut Rng::with_seed(seed));
        oracle.compare(&call, || format!("{call:?}"));
    }
    oracle.assert_no_difference();
    assert!(oracle.statuses[0] > 0 && oracle.statuses[1] > 0);
}

fn tree_call(
    random: &mut Rng,
    directives: fn(&mut Rng) -> Vec<generate::Directive>,
    longest_input: usize,
) -> Call {
    let directives = std::iter::repeat_with(|| directives(random))
        .find(|all| !all.iter().any(generate::Directive::trips_llvm))
        .unwrap();
    let mut input = generate::input(random, longest_input);
    let mut options = options(random);
    if directives.len() == 1 {
        options.extend(["-v", "--dump-input=always"]);
    }
    if random.u8(..4) == 0 {
        input = input.replace("bc", random.choice(["B", "\t ", "\r\n", "\r", "é"]).unwrap());
    }
    Call::new(&options, generate::check_file(&directives), input)
}

fn damaged_call(random: &mut Rng) -> Call {
    let mut call = Call::new(&options(random), SAMPLE_CHECKS, SAMPLE_INPUT);
    for _ in 0..random.usize(1..4) {
        let text = if random.u8(..4) == 0 { &mut call.input } else { &mut call.checks };
        damage(text, random);
    }
    call
}

fn damage(text: &mut Vec<u8>, random: &mut Rng) {
    let start = random.usize(..=text.len());
    let end = text.len().min(start + random.usize(1..6));
    match random.u8(..8) {
        0 => text.truncate(start),
        1..3 => drop(text.drain(start..end)),
        3..5 => {
            let (copy, at) = (text[start..end].to_vec(), random.usize(..=text.len()));
            text.splice(at..at, copy);
        }
        _ => text.insert(start, *random.choice(b"[]{}():#$@-_,\\ \t\r\n\0\xE9x0").unwrap()),
    }
}

fn options(random: &mut Rng) -> Vec<&'static str> {
    (0..random.usize(..6)).map(|_| random.choice(OPTIONS).unwrap()).collect()
}

/// Some of the space-separated `tokens`, joined.
fn soup(random: &mut Rng, tokens: &str, most: usize) -> String {
    let tokens: Vec<_> = tokens.split(' ').collect();
    (0..random.usize(1..=most)).map(|_| *random.choice(&tokens).unwrap()).collect()
}

fn expression(random: &mut Rng, depth: usize) -> String {
    const OPERANDS: &str =
        "N N H D @LINE 0 1 2 -3 0x1f 010 0b11 340282366920938463463374607431768211456";
    if depth == 0 {
        return soup(random, OPERANDS, 1);
    }
    let mut operand = || {
        let depth = random.usize(..depth);
        expression(random, depth)
    };
    let (left, right) = (operand(), operand());
    match random.u8(..4) {
        0 => format!("{left}+{right}"),
        1 => format!("({left} - {right})"),
        _ => format!("{}({left}, {right})", soup(random, "add sub mul div min max", 1)),
    }
}
