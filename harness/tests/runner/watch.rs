//! `run --watch`: what is run again after a test, a configuration or a tool changes.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::support::Scratch;

struct Watching(Child, Receiver<String>);

impl Watching {
    fn start(scratch: &Scratch) -> Self {
        let mut command = scratch.wavelit(["run", "--watch", "-j1", "--path", "bin", "tests"]);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (child.stdout.take().unwrap(), mpsc::channel());
        let mut read = BufReader::new(output).lines().map_while(Result::ok);
        std::thread::spawn(move || read.try_for_each(|line| sender.send(line)));
        Self(child, lines)
    }

    /// The verdicts of the next round, in order.
    fn round(&self) -> Vec<String> {
        let lines =
            std::iter::repeat_with(|| self.1.recv_timeout(Duration::from_secs(60)).unwrap());
        let round = lines.take_while(|line| !line.contains("Watching"));
        let verdicts = round.filter(|line| line.starts_with("PASS") || line.starts_with("FAIL"));
        verdicts.map(|line| line.split(" (").next().unwrap().replace(" tests ::", "")).collect()
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[cfg_attr(windows, ignore = "needs Unix's programs")]
#[test]
fn a_saved_test_runs_alone_and_a_rebuilt_tool_runs_the_failures_first() {
    let scratch = Scratch::new();
    let test = |word| format!("RUN: tool | FileCheck %s\nCHECK: {word}\n");
    scratch.write("tests/a.test", test("word"));
    scratch.write("tests/b.test", test("word"));
    super::write_program(&scratch, "bin/tool", "echo old word");
    let watching = Watching::start(&scratch);
    assert_eq!(watching.round().len(), 2);

    let saved = scratch.write("draft", test("new"));
    std::fs::rename(saved, scratch.path().join("tests/b.test")).unwrap();
    assert_eq!(watching.round(), ["FAIL: b.test"]);

    super::write_program(&scratch, "bin/tool", "echo new word");
    assert_eq!(watching.round(), ["PASS: b.test", "PASS: a.test"]);

    let saved = scratch.write("draft", test("word"));
    std::fs::rename(saved, scratch.path().join("tests/c.test")).unwrap();
    assert_eq!(watching.round(), ["PASS: c.test"]);
}
