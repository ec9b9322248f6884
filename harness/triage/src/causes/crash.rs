//! What a tool's last words have in common from run to run, and from test to test.

use std::sync::LazyLock;

use regex::Regex;

/// A message is cut after this many bytes.
const LONGEST: usize = 160;
/// How many frames name a crash that has no message.
const FRAMES: usize = 3;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// The lines that say why a tool stopped, the most telling first. Each captures its message.
static MESSAGES: LazyLock<[Regex; 7]> = LazyLock::new(|| {
    [
        r"(Assertion .*failed.*)",
        r"(?m)^(.*\n?UNREACHABLE executed)",
        r"SUMMARY: (\w+Sanitizer: .*)",
        r"(\*\*\* Bad machine code: .*) \*\*\*",
        r"(LLVM ERROR: .*)",
        r"panicked at .*\n(.*)",
        r"(?i)\berror: (.*)",
    ]
    .map(regex)
});
/// A frame as LLVM prints it with a symbolizer and without, and as the sanitizers do.
static FRAME: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)^ *#?\d+ +(?:\S+ +)?0x[0-9a-f]+ (?:in )?([A-Za-z_(].*)"));
/// The frames of reporting a crash, which every crash has.
static REPORTING: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^(\(/|_|llvm::sys::|llvm::report_fatal|llvm::llvm_unreachable|llvm::CrashRecovery)|SignalHandler|^(abort|raise|gsignal|pthread_kill)\b",
    )
});
static PASS: LazyLock<Regex> = LazyLock::new(|| regex(r#"Running pass ['"]([^'"<(]+)"#));
/// What differs between runs or tests, and what stands in for it.
static NOISE: LazyLock<[(Regex, &str); 6]> = LazyLock::new(|| {
    [
        (r"(\b0x[0-9a-fA-F]+|\bt\d+)\b[:,]?", ""),
        (r"[^\s'`\x22(=]*/[^\s/]+/[^\s'`\x22)]*|<stdin>[:\d]*", "FILE"),
        (r"in function:? \S+", "in function X"),
        (r"[%$@][\w.]+", "X"),
        (r"\b\d+\b", "N"),
        (r"\s+", " "),
    ]
    .map(|(pattern, hole)| (regex(pattern), hole))
});

/// A failed tool's output in one line, without addresses, paths, names or numbers.
///
/// That is its message, or else its top frames, the pass that it was in, or its first line.
pub fn crash_message(output: &str) -> String {
    let message = MESSAGES.iter().find_map(|it| Some(it.captures(output)?.get(1)?.as_str()));
    let pass = || PASS.captures_iter(output).last().map(|it| format!("in pass {}", it[1].trim()));
    let mut text = (message.map(str::to_owned).or_else(|| top_frames(output)).or_else(pass))
        .unwrap_or_else(|| output.trim_start().lines().next().unwrap_or_default().to_owned());
    for (noise, hole) in &*NOISE {
        text = noise.replace_all(&text, *hole).into_owned();
    }
    let text = text.trim();
    text[..text.floor_char_boundary(LONGEST)].to_owned()
}

/// The line of `output` at which its message starts, from zero.
pub(crate) fn message_line(output: &str) -> Option<usize> {
    let found = MESSAGES.iter().find_map(|it| it.find(output))?;
    Some(output[..found.start()].matches('\n').count())
}

fn top_frames(output: &str) -> Option<String> {
    let frames = FRAME.captures_iter(output).filter_map(|frame| Some(frame.get(1)?.as_str()));
    let name = |frame: &str| {
        let frame = frame.replace("(anonymous namespace)::", "");
        frame
            .split(['(', '<'])
            .next()
            .and_then(|it| it.split(" /").next())
            .map(|it| it.trim().to_owned())
    };
    let names: Vec<_> =
        frames.filter(|it| !REPORTING.is_match(it)).filter_map(name).take(FRAMES).collect();
    (!names.is_empty()).then(|| format!("in {}", names.join(" < ")))
}
