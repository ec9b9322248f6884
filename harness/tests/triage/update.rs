//! What `update` rewrites, what it keeps, and what it refuses.

use std::fs;

use super::on_saved;
use crate::support::{Finish, Scratch};

#[track_caller]
fn repairs(checks: &str, input: &str, expected: &str) {
    let scratch = Scratch::new();
    on_saved(&scratch, "update", checks, input, &["--write"]).exits(0);
    assert_eq!(fs::read_to_string(scratch.path().join("check.txt")).unwrap(), expected);
}

#[track_caller]
fn refuses(checks: &str, input: &str, reason: &str) {
    let scratch = Scratch::new();
    on_saved(&scratch, "update", checks, input, &["--write"]).exits(1).prints(reason);
    assert_eq!(fs::read_to_string(scratch.path().join("check.txt")).unwrap(), checks);
}

#[test]
fn keeps_comments_regexes_variables_spacing_and_line_ends() {
    let test = |flags: &str, constant: &str| {
        format!(
            "\u{FEFF}; why\r\n;  CHECK:\t[[A:%.*]]  = add {flags}i32   %x, {{{{[0-9]+}}}}  \r\n\
             ; CHECK-NEXT:    mul   i32 [[A]],\t{constant}"
        )
    };
    repairs(&test("", "3"), "%a = add nsw i32 %x, 17\nmul i32 %a, 4\n", &test("nsw ", "4"));
}

#[test]
fn new_text_is_never_read_as_a_pattern() {
    let expected = "CHECK: void function() {{\\[\\[}}cold]] override;\n";
    repairs("CHECK: void function() override;\n", "void function() [[cold]] override;\n", expected);
}

#[test]
fn a_pattern_that_loses_its_end_is_pinned_by_what_follows() {
    repairs("CHECK: store i32 10\n", "store i32 1, ptr %p\n", "CHECK: store i32 1,\n");
    repairs(
        "CHECK: load i32, ptr %source, align 4\n",
        "load i32, ptr %source\n",
        "CHECK: load i32, ptr %source{{$}}\n",
    );
}

#[test]
fn never_writes_the_home_folder() {
    let scratch = Scratch::new();
    scratch.write("check.txt", "CHECK: reading the settings from nowhere today\n");
    scratch.write("input.txt", "reading the settings from /nobody today\n");
    let update = |home| {
        let mut command = scratch.wavelit(["update", "check.txt", "--input-file", "input.txt"]);
        command.env("HOME", home).env("USERPROFILE", home).finish()
    };
    update("/nobody").exits(1).prints("belongs to this run or this machine");
    update("/somebody").prints("+ CHECK: reading the settings from /nobody today");
}

#[test]
fn never_deletes_or_weakens() {
    refuses("CHECK: first\nCHECK: vanished\n", "first\n", "deleting it would check less");
    refuses(
        "CHECK: DIVERGENT: %sum = add i32\n",
        "%sum = add i32\n",
        "dropping them would check less",
    );
    refuses(
        "CHECK: call {{.*}} fast @function(i32\n",
        "call void @function(i32\n",
        "dropping them",
    );
    refuses("CHECK: a\nCHECK-NOT: spill\n", "a\nspill\n", "allowing the text would check less");
    refuses(
        "CHECK: push\nCHECK-NEXT: pop\n",
        "push\nnop\npop\n",
        "on another line would check less",
    );
    refuses(
        "CHECK: move r{{[0-9]+}}, source\n",
        "move rax, source\n",
        "a regex or a variable no longer matches",
    );
    refuses("CHECK: def [[X:.]]\nCHECK: use of [[X]]\n", "def 1\nuse of 2\n", "variables are kept");
}

#[test]
fn a_regression_is_not_hidden_behind_a_neighbouring_line() {
    let input = "%x = add i32 %tid, 1\nDIVERGENT: %y = add i32 %tid, 1\n";
    refuses("CHECK: DIVERGENT: %x = add i32 %tid, 1\n", input, "cannot be repaired");
    refuses("CHECK: result is 1\n", "result is 2\nresult is 3\n", "more than one line");
}

#[test]
fn a_test_is_repaired_whole_or_not_at_all() {
    refuses("CHECK: cost is 1\nCHECK: vanished\n", "cost is 2\n", "check.txt:2");
}

#[cfg(unix)]
#[test]
fn shows_a_diff_and_writes_only_when_asked() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let scratch = Scratch::new();
    let test = |cost: u8| format!("RUN: echo cost is 2 | FileCheck %s\nCHECK: cost is {cost}\n");
    let file = scratch.write("real/a.test", test(1));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, scratch.path().join("a.test")).unwrap();

    let shown = scratch.wavelit(["update", "a.test"]).finish().exits(0);
    shown.prints("@@ -2 +2 @@\n-CHECK: cost is 1\n+CHECK: cost is 2\n").prints("add --write");
    assert_eq!(fs::read_to_string(&file).unwrap(), test(1));
    scratch.wavelit(["update", "a.test", "--write"]).finish().exits(0).prints("1 test repaired");
    assert_eq!(fs::read_to_string(&file).unwrap(), test(2));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn every_run_line_must_pass_with_the_edit() {
    let scratch = Scratch::new();
    for (second, reason) in [
        ("echo cost is  1 | FileCheck %s", "no one text suits every RUN line"),
        ("echo cost is 3 | FileCheck %s", "no one text suits every RUN line"),
        ("echo cost is 2 | not FileCheck %s", "still fails when it is run again"),
        ("grep -c 'is [1]' %s", "still fails when it is run again"),
    ] {
        let test = format!("RUN: echo cost is 2 | FileCheck %s\nRUN: {second}\nCHECK: cost is 1\n");
        let file = scratch.write("a.test", &test);

        scratch.wavelit(["update", "a.test", "--write"]).finish().exits(1).prints(reason);
        assert_eq!(fs::read_to_string(file).unwrap(), test);
    }
}

#[track_caller]
fn follows(checks: &str, [old, new]: [&str; 2], expected: &str) {
    let scratch = Scratch::new();
    scratch.write("old.txt", old);
    let run = on_saved(&scratch, "update", checks, new, &["--write", "--before", "old.txt"]);
    let run = run.exits(i32::from(checks == expected));
    let written = fs::read_to_string(scratch.path().join("check.txt")).unwrap();
    assert_eq!(written, expected, "{}", run.stdout);
}

#[test]
fn the_old_output_tells_a_changed_line_from_a_lost_one() {
    let (checks, old) =
        ("CHECK: store i32 1, ptr %a\n", "store i32 1, ptr %a\nstore i32 1, ptr %b\n");
    let changed = old.replacen("i32 1", "i32 7", 1);
    follows(checks, [old, &changed], "CHECK: store i32 7, ptr %a\n");
    follows(checks, [old, "store i32 1, ptr %b\n"], checks);
}

#[test]
fn the_old_output_shows_inserted_lines_and_renumbered_values() {
    follows(
        "; CHECK: push [[R:r.]]\n; CHECK-NEXT: pop [[R]]\n",
        ["push r1\npop r1\n", "push r1\nnop\npop r1\n"],
        "; CHECK: push [[R:r.]]\n; CHECK-NEXT: nop\n; CHECK-NEXT: pop [[R]]\n",
    );
    follows(
        "CHECK: %2 = add i32 %1, {{[0-9]+}}\nCHECK: ret i32 %2\n",
        [
            "%1 = load i32, ptr %p\n%2 = add i32 %1, 5\nret i32 %2\n",
            "%1 = freeze ptr %q\n%2 = load i32, ptr %p\n%3 = add i32 %2, 5\nret i32 %3\n",
        ],
        "CHECK: %3 = add i32 %2, {{[0-9]+}}\nCHECK: ret i32 %3\n",
    );
}
