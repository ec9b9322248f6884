//! Tools that misbehave in ways that the bundled ones cannot be made to.

use std::convert::Infallible;
use std::{fs, thread};

use wavelit_shell::{Env, Finished, Invocation, Stop, Tool};

use super::*;
use crate::{Code, Options, discover};

struct Faulty;

impl Tool for Faulty {
    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        match call.argv[1].to_str() {
            Some("hang") => loop {
                thread::park();
            },
            Some("panic") => panic!("a bug"),
            Some("refuse") => Err(Stop::Refused("too hard".to_owned())),
            _ => Ok(Finished::new(0)),
        }
    }
}

/// Runs the scripts in order on one worker, with [`Faulty`] as `opt`.
fn codes(scripts: &[&str]) -> Vec<Code> {
    let folder = tempfile::tempdir().unwrap();
    for (index, script) in scripts.iter().enumerate() {
        let own = folder.path().join(index.to_string());
        fs::create_dir(&own).unwrap();
        fs::write(own.join("a.test"), script).unwrap();
        let seconds = u8::from(script.contains("hang"));
        fs::write(own.join("wavelit.toml"), format!("timeout = {seconds}")).unwrap();
    }
    let options = Options::new(folder.path().into(), Env::default());
    let tests = discover(&[".".into()], &options, &mut |_, _| {}).unwrap();
    let tool = |_, _: &Test| Ok::<(Arc<dyn Tool>, _), Infallible>((Arc::new(Faulty), 22));
    let runner = Runner::new(options, &tests, tool).unwrap();
    let mut codes = Vec::new();
    let halt = runner.run(&tests, &Schedule::new(1), &mut |event| {
        if let Event::Finished { result, .. } = event {
            codes.push(result.code());
        }
    });
    assert_eq!(halt.unwrap(), None);
    codes
}

#[test]
fn a_tool_that_never_returns_costs_one_test() {
    assert_eq!(codes(&["RUN: opt hang\nXFAIL: *", "RUN: opt work"]), [Code::Timeout, Code::Pass]);
}

#[test]
fn a_panic_or_a_refusal_satisfies_neither_not_nor_xfail() {
    let scripts = [
        "RUN: not opt panic",
        "RUN: opt panic\nXFAIL: *",
        "RUN: not opt refuse",
        "RUN: opt refuse\nXFAIL: *",
        "RUN: opt work",
    ];
    let (unresolved, unsupported) = (Code::Unresolved, Code::Unsupported);
    assert_eq!(codes(&scripts), [unresolved, unresolved, unsupported, unsupported, Code::Pass]);
}
