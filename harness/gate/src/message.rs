//! Why a program failed, in words that are the same on each run and on each machine.
//!
//! Baselines of format 2 store these words, so a change here makes known failures look new.

use std::sync::LazyLock;

use regex::Regex;
use wavelit_lit::{Failure, Test};

/// How many messages of one command are kept.
const MESSAGE_LIMIT: usize = 1000;

/// How many characters of a message are kept.
const LENGTH_LIMIT: usize = 400;

fn regex(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is fixed")
}

/// A line that gives a reason.
static REASON: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?i-u:(?:error|\bfatal|\bpanic|exception)(?:\[\w+\]| \w+)?:|\bassertion (?u:.)*failed)",
        r"|Assertion failed|Bad machine code|what\(\):|^SUMMARY: |^ *(?:File .* )?Line [0-9]+.*: ",
        r"|^[0-9]+\.\t *Running pass",
    ))
});

/// A frame of LLVM's stack dump that has a name.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^ *#?[0-9]+ +(?:[^ ]+ +)?0x[0-9a-f]+ +(?:in )?([A-Za-z_][A-Za-z0-9_:~]*)")
});

/// The frames that handle a crash, rather than cause it.
const HANDLERS: [&str; 6] = ["llvm::sys::", "SignalHandler", "__", "raise", "abort", "gsignal"];

/// What varies from run to run, each with what stands for it.
static NOISE: LazyLock<[(Regex, &str); 8]> = LazyLock::new(|| {
    [
        (r"\x1b\[[0-9;]*m", ""),
        (r#"(?:[A-Z]:\\|[^ \t'"`(),:=<>\[\]]*/)[^ \t'"`(),:<>\[\]]+"#, "<path>"),
        (r"([>A-Za-z]):[0-9]+(?::[0-9]+)?([^0-9A-Za-z]|$)", "$1$2"),
        (r"([Ll]ine|pid|PID|thread '[^']*') \(?[0-9]+\)?", "$1"),
        (r"0x[0-9a-fA-F]{6,}", "<address>"),
        (r"^(?:==[0-9]+== ?|[0-9]+\.\t)", ""),
        (r"(?:[0-9-]{10}[T ])?[0-9]{2}:[0-9]{2}:[0-9]{2}[0-9.]*", "<time>"),
        (r"(?-u:\b)(?:[0-9]+ ?ms|[0-9]+\.[0-9]+ ?m?s(?:ec|econds)?)(?-u:\b)", "<time>"),
    ]
    .map(|(source, replacement)| (regex(source), replacement))
});

/// The reasons that a failed command gave, each once.
pub(crate) fn reasons(failure: &Failure, test: &Test) -> Vec<String> {
    let suite = test.suite();
    let roots = [Some(&suite.source_root), suite.exec_root.as_ref()].into_iter().flatten();
    let roots: Vec<_> = roots.map(|root| root.to_string_lossy()).collect();
    let mut messages = Vec::new();
    for line in telling_lines(&failure.output, &failure.program, test.is_case()) {
        // A root may have blanks, which would end a path.
        let line = roots.iter().fold(line.to_owned(), |line, root| line.replace(&**root, "/root"));
        let message = steady(line, &failure.program);
        if !message.is_empty() && !messages.contains(&message) {
            messages.push(message);
        }
        if messages.len() == MESSAGE_LIMIT {
            break;
        }
    }
    messages
}

fn telling_lines<'a>(output: &'a str, program: &str, is_case: bool) -> Vec<&'a str> {
    let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    if is_case {
        return lines;
    }
    let is_difference = |line: &str| {
        let is_heading = ["--- ", "+++ ", "***"].iter().any(|start| line.starts_with(start));
        program == "diff" && line.starts_with(['+', '-', '<', '>', '!']) && !is_heading
    };
    let tells = |&index: &usize| {
        let neighbour = |index: Option<usize>| index.and_then(|index| lines.get(index)).copied();
        REASON.is_match(lines[index])
            || is_difference(lines[index])
            || neighbour(Some(index + 1)).is_some_and(|it| it.starts_with("UNREACHABLE executed"))
            || neighbour(index.checked_sub(1)).is_some_and(|it| it.contains(" panicked at "))
    };
    let reasons: Vec<_> = (0..lines.len()).filter(tells).map(|index| lines[index]).collect();
    if !reasons.is_empty() {
        return reasons;
    }
    // Which frames have names depends on the machine, so they are the last resort.
    let mut frames = lines.iter().filter_map(|line| Some(FRAME.captures(line)?.get(1)?.as_str()));
    match frames.find(|name| !HANDLERS.iter().any(|handler| name.starts_with(handler))) {
        Some(name) => vec![name],
        None if lines.contains(&"Stack dump:") => Vec::new(),
        None => lines.last().copied().into_iter().collect(),
    }
}

fn steady(mut line: String, program: &str) -> String {
    line.truncate(line.floor_char_boundary(LENGTH_LIMIT * 10));
    for (noise, replacement) in &*NOISE {
        line = noise.replace_all(&line, *replacement).into_owned();
    }
    // A program calls itself by its path or by its name, as it was started.
    let is_origin =
        |word: &&str| word.strip_suffix(':').is_some_and(|it| it == "<path>" || it == program);
    let words: Vec<_> = line.split_whitespace().skip_while(is_origin).collect();
    words.join(" ").chars().take(LENGTH_LIMIT).collect::<String>().trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(program: &str, output: &str, expected: &[&str]) {
        let lines = telling_lines(output, program, false).into_iter();
        assert_eq!(lines.map(|line| steady(line.into(), program)).collect::<Vec<_>>(), expected);
    }

    const DUMP: &str = "PLEASE submit a bug report to https://example.org/ and include the backtrace.\n\
        Stack dump:\n0.\tProgram arguments: /b/llc /t/a.ll\n";

    const FRAMES: &str = " #0 0x00007f21 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/l.so+0x1)\n \
        #1 0x00007f22 (/lib/libc.so.6+0x3c050)\n #2 0x00007f23 llvm::Value::getName() const (/l.so+0x2)\n";

    #[test]
    fn errors_lose_their_places() {
        let error = "/bin/opt: <stdin>:12:7: error: expected type i32\n  ret %x\n      ^\n";
        check("opt", error, &["<stdin>: error: expected type i32"]);
        check(
            "cc",
            "cc: a.c:3: error: no '/tmp/a-1f.o'\nb/c.c:9:1: error: x",
            &["a.c: error: no '<path>'", "error: x"],
        );
        let verify = "error: diagnostics seen:\n  File /t/a.c Line 3: unused\n";
        check("clang", verify, &["error: diagnostics seen:", "File <path> Line: unused"]);
        check(
            "sh",
            "starting\ngave up at 12:30:01 after 1.5 s\n",
            &["gave up at <time> after <time>"],
        );
        check("diff", "--- /t/a\n+++ /t/b\n@@ -1 +1 @@\n-one\n+two\n same\n", &["-one", "+two"]);
    }

    #[test]
    fn crashes_are_known_by_their_message_their_pass_or_their_top_frame() {
        let assertion = "llc: /src/X.cpp:41: void f(): Assertion `n > 0' failed.\n";
        check("llc", &[assertion, DUMP, FRAMES].concat(), &["void f(): Assertion `n > 0' failed."]);
        let select = "LLVM ERROR: Cannot select: 0x55d0c1a2b3c8: i32 = add\n";
        check("llc", select, &["LLVM ERROR: Cannot select: <address>: i32 = add"]);
        check("llc", "bad kind\nUNREACHABLE executed at /src/X.cpp:9!\n", &["bad kind"]);
        let pass = "1.\tRunning pass 'Sink' on function '@f'\n";
        check("llc", &[DUMP, pass, FRAMES].concat(), &["Running pass 'Sink' on function '@f'"]);
        check("llc", &[DUMP, FRAMES].concat(), &["llvm::Value::getName"]);
        check("llc", DUMP, &[]);
        let report = "==41==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000008\n";
        check("a", report, &["ERROR: AddressSanitizer: SEGV on unknown address <address>"]);
        check(
            "a",
            "thread 'main' (7) panicked at src/a.rs:1:2:\nno way\nnote: run with",
            &["no way"],
        );
    }
}
