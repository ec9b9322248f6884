use std::path::Path;

use super::{crash_message, of_edit, of_texts};

#[track_caller]
fn check(old: &str, new: &str, expected: &[&str]) {
    let titles: Vec<_> = of_edit(old, new).iter().map(ToString::to_string).collect();
    assert_eq!(titles, expected);
}

#[test]
fn numbers_names_types_and_repeats_are_holes() {
    let splat = ["`<T N, ...>` is now `splat (T N)`"];
    check("ret <2 x i8> <i8 3, i8 3>", "ret <2 x i8> splat (i8 3)", &splat);
    check(
        "[[R:%.*]] = fmul <3 x float> [[X]], <float -1.0e+00, float -1.0e+00, float -1.0e+00>",
        "%r = fmul <3 x float> %x, splat (float -1.0e+00)",
        &splat,
    );
    check("f(<2 x i1> <i1 true, i1 true>, i8 0)", "f(<2 x i1> splat (i1 true), i8 0)", &splat);
    check("v_mov v[0:1], s2", "v_mov v[2:3], s4", &["another value or register is used"]);
    check(
        "load i8, ptr %p, align 1",
        "load i8, ptr %p, align 8",
        &["the number after `align` changed"],
    );
    check("[[A:%.*]] = add i8 [[B]], 1", "[[C:%.*]] = add i8 [[D]], 1", &[]);
}

#[test]
fn a_line_with_two_changes_has_two_shapes() {
    let both = ["`nuw` inserted after `add`", "`undef` is now `poison`"];
    check("%a = add i8 %b, undef", "%a = add nuw i8 %b, poison", &both);
}

#[test]
fn a_word_that_is_renamed_and_sorted_elsewhere_is_one_change() {
    let renamed = ["`nocapture` is now `captures(none)`"];
    check("@f(ptr nocapture %p)", "@f(ptr captures(none) %p)", &renamed);
    check("@f(ptr nocapture readonly %p)", "@f(ptr readonly captures(none) %p)", &renamed);
}

#[test]
fn whole_lines_are_known_by_their_first_words() {
    check("", "s_wait_alu 0xfffe", &["a line with `s_wait_alu` is new"]);
    check("%a, %b = call i8 @llvm.abs.i8(i8 %x)", "", &["a line with `call @llvm.abs` is gone"]);
}

#[test]
fn no_text_is_too_odd() {
    let pieces = [
        "(", ")", "<", ">", "[[", "]]", "{{", "}}", "[", "\"", "é", "\\", ",", " ", "-", "a", "1",
        "\n", "A-LABEL:", "@llvm.",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut line =
        || (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
    for _ in 0..3000 {
        let (old, new): (String, String) = (line(), line());
        assert!(of_edit(&old, &old).is_empty(), "{old}");
        for change in of_texts(Path::new("t"), &old, &new) {
            for side in [change.old, change.new] {
                assert!(side.marks.iter().all(|mark| side.text.get(mark.clone()).is_some()));
            }
        }
    }
}

#[test]
fn renumbered_variables_are_no_change_but_swapped_ones_are() {
    let test = |body: &[&str]| {
        let checks = body.iter().map(|line| format!("; CHECK-NEXT: {line}\n"));
        format!("; CHECK-LABEL: @f(\n{};\n  ret void\n", checks.collect::<String>())
    };
    let old = test(&["[[T1:%.*]] = load i8", "[[T2:%.*]] = ctpop i8", "sub i8 [[T1]], [[T2]]"]);
    let changes = |last: &str| {
        let new = test(&[
            "[[T1:%.*]] = alloca i8",
            "[[T2:%.*]] = load i8",
            "[[T3:%.*]] = ctpop i8",
            last,
        ]);
        let changes = of_texts(Path::new("t"), &old, &new);
        changes.iter().map(|it| format!("{}: {}", it.line, it.shape)).collect::<Vec<_>>()
    };
    let gained = "1: a line with `alloca` is new";
    assert_eq!(changes("sub i8 [[T2]], [[T3]]"), [gained]);
    assert_eq!(changes("sub i8 [[T3]], [[T2]]"), [gained, "4: another value or register is used"]);
}

#[test]
fn crashes_are_known_without_addresses_or_paths() {
    let select =
        "LLVM ERROR: Cannot select: 0x55d0c8a0: i32 = X86ISD::PDEP 0x55d0c7, 0x55d0c7\nStack dump:";
    assert_eq!(crash_message(select), "LLVM ERROR: Cannot select: i32 = X86ISD::PDEP");
    let parse = "opt: /src/a/b.ll:12:7: error: use of undefined value '%x.1'";
    assert_eq!(crash_message(parse), "use of undefined value 'X'");
    let frames = "Stack dump:\n0.\tProgram arguments: opt /a/b/c.ll\n \
        #0 0x00007f1 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/lib/libLLVM.so+0x4d)\n \
        #1 0x00007f2 (/lib/libc.so.6+0x3c050)\n \
        #2 0x00007f3 llvm::Value::getName() const /src/Value.cpp:3:1\n \
        #3 0x00007f4 (anonymous namespace)::Sink::run(llvm::Function&) (/lib/libLLVM.so+0x99)\n";
    assert_eq!(crash_message(frames), "in llvm::Value::getName < Sink::run");
}
