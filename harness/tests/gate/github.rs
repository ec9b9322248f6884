//! Annotations and the job summary.

use super::{FAILS, PASSES, Project, UNSUPPORTED, hostile_test};
use crate::support::Finish;

/// Runs as under GitHub Actions, and returns the commands that GitHub would obey.
fn commands(project: &Project, arguments: &str, status: i32) -> Vec<String> {
    let mut command = project.command(arguments);
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", project.path("summary.md"));
    let stdout = command.finish().exits(status).stdout;
    let (mut commands, mut resumption) = (Vec::new(), None);
    for line in stdout.lines().map(str::trim_start).filter(|line| line.starts_with("::")) {
        match (&resumption, line.strip_prefix("::stop-commands::")) {
            (Some(awaited), _) if line == awaited => resumption = None,
            (Some(_), _) => {}
            (None, Some(token)) => resumption = Some(format!("::{token}::")),
            (None, None) => commands.push(line.to_owned()),
        }
    }
    assert_eq!(resumption, None, "commands were left switched off");
    commands
}

#[test]
fn regressions_are_annotated_on_their_lines() {
    let project = Project::recorded(&[("known.test", FAILS), ("off.test", PASSES)]);
    project.write("check.test", FAILS);
    project.write("exit.test", "RUN: true\nRUN: false\n");
    project.write("off.test", UNSUPPORTED);
    project.0.write("summary.md", "Earlier text.\n");
    let commands = commands(&project, "run tests --baseline known.txt", 1);
    let expected = [
        "::error file=tests/check.test,line=3,title=FAIL%3A suite %3A%3A check.test::CHECK-NEXT: three",
        "::error file=tests/exit.test,line=2,title=FAIL%3A suite %3A%3A exit.test::false: exit 1",
        "::error file=known.txt,line=6,title=UNSUPPORTED%3A suite %3A%3A off.test::now UNSUPPORTED",
    ];
    assert_eq!(commands.len(), 3, "{commands:#?}");
    assert!(
        commands.iter().zip(expected).all(|(found, start)| found.starts_with(start)),
        "{commands:#?}"
    );

    let summary = project.read("summary.md");
    assert!(summary.starts_with("Earlier text.\n## Gate failed: 3 regressions\n"), "{summary}");
    for part in [
        "| Failed | 3 |",
        "### New failures (2)",
        "tests/check.test:3: CHECK-NEXT: three",
        "### Known failures (1)",
    ] {
        assert!(summary.contains(part), "{summary}");
    }
}

#[test]
fn paths_start_at_the_workspace() {
    let project = Project::new(&[("a.test", FAILS)]);
    let mut command = project.command("run . --github");
    command.current_dir(project.path("tests")).env("GITHUB_WORKSPACE", project.path(""));
    command.finish().exits(1).prints("::error file=tests/a.test,line=3,");
}

#[cfg_attr(windows, ignore = "needs Unix's file names")]
#[test]
fn a_test_cannot_issue_commands_or_markup() {
    let project = Project::new(&[("a,b\n::warning::forged.test", &hostile_test())]);
    let [annotation] = &commands(&project, "run tests -a", 1)[..] else { panic!() };
    assert!(
        annotation.starts_with("::error file=tests/a%2Cb%0A%3A%3Awarning%3A%3Aforged.test,line=2,")
    );
    assert!(
        annotation.contains("`100%25`") && !annotation.contains(['\x1b', '\0']),
        "{annotation}"
    );

    let summary = project.read("summary.md");
    let text = ["<code>", "</code>", "<pre>", "</pre>"]
        .iter()
        .fold(summary.clone(), |text, tag| text.replacen(tag, "", 1));
    assert!(!text.contains(['<', '`', '*']) && text.contains("&lt;img src"), "{summary}");

    assert_eq!(commands(&project, "run tests -a --no-github", 1), [""; 0]);
    assert_eq!(project.read("summary.md"), summary);
}

#[test]
fn nothing_is_annotated_elsewhere() {
    let finished = Project::new(&[("a.test", FAILS)]).wavelit("run tests").exits(1);
    assert!(!finished.stdout.lines().any(|line| line.starts_with("::")));
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn ten_errors_go_to_the_ten_commonest_causes_and_the_rest_to_the_summary() {
    let project = Project::new(&[]);
    let test = |word: char| format!("RUN: sh -c 'echo error: no {word}{word}; exit 1'\n");
    ('a'..='l').for_each(|word| project.write(&format!("{word}.test"), &test(word)));
    (0..60).for_each(|index| project.write(&format!("z{index}.test"), &test('z')));
    let commands = commands(&project, "run tests", 1);
    assert_eq!(commands.len(), 10, "{commands:#?}");
    assert!(commands[0].contains("The same cause in 59 more tests"), "{commands:#?}");
    assert!(commands[1..].iter().all(|command| !command.contains("no zz")), "{commands:#?}");
    assert_eq!(project.read("summary.md").matches("- <code>").count(), 72);
}

#[test]
fn a_file_outside_the_workspace_is_only_named() {
    let project = Project::recorded(&[("a.test", PASSES), ("b.test", PASSES)]);
    project.write("a.test", UNSUPPORTED);
    project.write("b.test", FAILS);
    std::fs::rename(project.path("known.txt"), project.0.write("ci/known.txt", "")).unwrap();
    let mut command = project.command("run tests --github --baseline ci/known.txt");
    let finished = command.env("GITHUB_WORKSPACE", project.path("ci")).finish().exits(1);
    finished
        .prints("::error file=known.txt,line=3,")
        .prints("::error title=FAIL")
        .prints("b.test:3: ");
}
