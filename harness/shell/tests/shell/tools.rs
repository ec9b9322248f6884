//! In-process tools: how they are chosen, wired and judged.

use wavelit_shell::{Dialect, Execution, Outcome, Status, Toolbox};

use crate::{Fixture, last_line, output, run, run_in, text};

fn executions(dialect: Dialect, line: &str) -> Vec<Execution> {
    let script = run_in(dialect, &[line]);
    script.lines[0].commands.iter().map(|command| command.execution).collect()
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn nothing_turns_a_refusal_or_a_panic_into_a_verdict() {
    let lines =
        ["@", "not @", "! @", "not not @", "@ || true", "@ ; true", "@ | true", "not @ | sort"];
    for (dialect, lines) in [(Dialect::Lit, &lines[..]), (Dialect::Bash, &lines[3..])] {
        for line in lines {
            let outcome = |tool| run_in(dialect, &[&line.replace('@', tool)]).outcome;
            assert_eq!(outcome("mock refuse"), Outcome::Refused("no such flag".to_owned()));
            assert_eq!(outcome("mock refuse-input"), Outcome::Refused(String::new()));
            let Outcome::Panicked(report) = outcome("mock panic") else { panic!("{line}") };
            assert!(report.contains("on purpose") && report.contains("main.rs"), "{report}");
        }
    }
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_refusal_comes_before_any_effect_of_its_pipeline() {
    let fixture = Fixture::new();
    let script = fixture.shell().run_script(&["touch a > b | mock refuse"]);
    assert_eq!(script.lines[0].culprit().unwrap().argv, ["mock", "refuse"]);
    assert_eq!(fixture.folder.path().read_dir().unwrap().count(), 0);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_tool_can_refuse_what_it_has_read() {
    let script = run("printf odd | mock refuse-input | sort");
    assert_eq!(script.outcome, Outcome::Refused("odd".to_owned()));
    assert_eq!(script.lines[0].culprit().unwrap().argv[0], "mock");
}

#[test]
fn a_crash_does_not_satisfy_not() {
    assert_eq!(run("mock abort").outcome, Outcome::Exited(-6));
    assert_eq!(run("not mock abort").outcome, Outcome::Exited(1));
    assert_eq!(run_in(Dialect::Bash, &["not mock abort"]).outcome, Outcome::Exited(1));
    assert!(matches!(run("not --crash mock abort").outcome, Outcome::Refused(_)));
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn joined_streams_keep_their_order() {
    assert_eq!(output(run("mock both 2>&1 | mock copy")), "123");
    assert_eq!(output(run("mock both &> f && cat f")), "123");
    assert_eq!(output(run("mock both 2>&1 >/dev/null | tr 2 x")), "x");
    let script = run("mock both | mock copy");
    assert_eq!(text(&script.lines[0].commands[0].stderr), "2");
    assert_eq!(output(script), "13");
}

#[test]
fn records_say_what_ran() {
    let script = run("env SHADE=teal not mock 3 | mock 0");
    let [first, second] = &script.lines[0].commands[..] else { panic!("{script:?}") };
    assert_eq!(first.program_argv(), ["mock", "3"]);
    assert_eq!((first.status, first.negated, first.code), (Status::Exited(3), true, 0));
    assert_eq!(*second.detail::<String>().unwrap(), "0");
    assert!(second.detail::<u8>().is_none());
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn the_first_failure_of_the_last_pipeline_is_to_blame() {
    let script = run("mock 1 ; mock 0 | mock 2 | mock 3");
    assert_eq!(script.outcome, Outcome::Exited(3));
    assert_eq!(script.lines[0].culprit().unwrap().argv, ["mock", "2"]);

    let script = Fixture::new().shell().pipefail(false).run_script(&["mock 2 | mock 0"]);
    assert_eq!(script.outcome, Outcome::Exited(0));

    let script = run("echo x > bad && chmod +x bad && mock 0 | ./bad | sort");
    assert_eq!(script.lines[0].culprit().unwrap().argv, ["./bad"]);
}

#[test]
fn a_line_keeps_the_state_of_those_before_it() {
    let fixture = Fixture::new();
    let mut shell = fixture.shell();
    assert_eq!(shell.run_line("export SHADE=teal && false").outcome, Outcome::Exited(1));
    let line = shell.run_line("env SHADE=red mock variable ; mock variable");
    let printed: Vec<_> = line.commands.iter().map(|command| text(&command.stdout)).collect();
    assert_eq!((line.index, printed), (1, vec!["red".to_owned(), "teal".to_owned()]));
}

#[test]
fn a_syntax_error_keeps_every_line_from_running() {
    let script = run_in(Dialect::Lit, &["mock 0", "mock 0 |"]);
    assert_eq!((script.lines.len(), last_line(&script)), (1, 1));
    assert_eq!(
        script.outcome,
        Outcome::Unresolved("shell parser error: no command after '|'".into())
    );
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_tests_own_program_is_not_taken_for_a_tool() {
    let fixture = Fixture::new();
    let folder = fixture.folder.path().display();
    for program in ["./mock".to_owned(), format!("{folder}/count"), format!("{folder}/not")] {
        let make = format!("echo -e '#!/bin/sh\\necho mine' > {program} && chmod +x {program}");
        assert_eq!(output(fixture.shell().run_script(&[make, format!("{program} 1")])), "mine\n");
    }
    let built = fixture.shell().run_line(&format!("{folder}/mock 0"));
    assert_eq!(built.commands[0].execution, Execution::InProcess);
    assert_eq!(run("not /absent/mock 1").outcome, Outcome::Exited(127));
    assert_eq!(run("mock spawn").outcome, Outcome::Exited(127));
}

#[test]
fn a_tool_never_gets_the_runners_own_streams() {
    assert!(matches!(run("mock copy --input=/dev/stdin").outcome, Outcome::Refused(_)));
    assert_eq!(output(run("echo a | cat /dev/stdin")), "a\n");
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn the_plain_toolbox_spawns_the_helpers() {
    let mut fixture = Fixture::new();
    fixture.tools = Toolbox::default();
    for line in ["count 0", "split-file a b", "not --crash false"] {
        let script = fixture.shell().run_script(&[line]);
        let message = text(&script.lines[0].culprit().unwrap().stderr);
        assert_eq!(message, format!("'{}': command not found\n", line.split(' ').next().unwrap()));
    }
    assert_eq!(fixture.shell().run_line("true").commands[0].execution, Execution::Spawned);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn bash_is_started_only_for_what_needs_it() {
    use Execution::{Bash, Builtin, InProcess, Spawned};
    let line = "not mock 1 2>&1 | sort | env A='$b' mock copy | count 0";
    assert_eq!(executions(Dialect::Bash, line), [InProcess, Spawned, InProcess, Builtin]);
    for line in
        ["echo $A", "echo \"`a`\"", "A=1 sort", "cd /", "ls *", "(true)", "! false", "true # a"]
    {
        assert_eq!(executions(Dialect::Bash, line), [Bash], "{line}");
    }
}

#[test]
fn bash_is_not_left_to_miss_a_tool() {
    let script = run_in(Dialect::Bash, &["true", "! mock 0"]);
    assert!(matches!(&script.outcome, Outcome::Refused(why) if why.ends_with("built-in mock")));
    assert_eq!(last_line(&script), 1);
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn bash_names_the_line_that_failed() {
    let script = run_in(Dialect::Bash, &["A=1", "", "echo $A; echo why >&2; exit 7", "true"]);
    assert_eq!((&script.outcome, last_line(&script)), (&Outcome::Exited(7), 2));
    let culprit = script.lines.last().unwrap().culprit().unwrap();
    assert_eq!(text(&culprit.stdout), "1\n");
    assert!(text(&culprit.stderr).contains("\nwhy\n"));

    let script = run_in(Dialect::Bash, &["true", "echo )", "true"]);
    assert_eq!((&script.outcome, last_line(&script)), (&Outcome::Exited(2), 1));
}

#[test]
#[cfg(target_os = "linux")]
fn a_failed_write_fails_the_command() {
    let script = run("mock both > /dev/full");
    assert_eq!(script.outcome, Outcome::Exited(1));
    assert!(text(&script.lines[0].commands[0].stderr).contains("No space left on device"));
}
