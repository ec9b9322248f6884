//! Baselines and result files as people save them, and as accidents leave them.

use super::{FAILS, PASSES, Project};
use crate::support;

fn usual() -> Project {
    Project::recorded(&[("a.test", PASSES), ("b.test", FAILS)])
}

#[test]
fn a_baseline_is_read_however_it_was_saved() {
    let project = usual();
    let (text, entries) = (project.read("known.txt"), project.entries());
    let variants = [
        text.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{text}").into_bytes(),
        text.trim_end().into(),
        [b"# caf\xe9\n\n", text.as_bytes()].concat(),
        format!("wavelit-baseline 2\n{0}\n{1}\n{0}\n", entries[1], entries[0]).into_bytes(),
    ];
    for variant in variants {
        project.0.write("known.txt", variant);
        project.gate("--strict").exits(0).prints("1 known failure.");
    }
    project.0.write("known.txt", [b"# caf\xe9\n", text.as_bytes()].concat());
    project.gate("--update-baseline").exits(0);
    assert_eq!(project.read("known.txt"), format!("# café\n{text}"));
}

#[test]
fn a_damaged_or_newer_baseline_is_refused_with_its_line_and_kept() {
    let project = usual();
    let text = project.read("known.txt");
    let utf16 =
        |mark: &str| format!("{mark}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(Vec<u8>, &str); 10] = [
        (
            text.replace("baseline 2", "baseline 3").into(),
            "known.txt:1: this baseline has version 3",
        ),
        ("suite :: a.test\n".into(), "known.txt:1: not a baseline"),
        (
            text.replace("\tPASS", "\tPAS").into(),
            "known.txt:3: unknown result 'PAS': did you mean PASS?",
        ),
        (text.replace("\tPASS", " PASS").into(), "known.txt:3: expected a test's name, a tab"),
        (text.replace("\tPASS", "\tFAIL").into(), "known.txt:3: FAIL must be followed by how"),
        (text.replace("a.test", "a\\q").into(), "known.txt:3: a backslash must be"),
        (format!("{text}<<<<<<< HEAD\n").into(), "known.txt:8: a merge conflict"),
        (
            format!("{text}suite :: a.test\tXFAIL\n").into(),
            "known.txt:8: 'suite :: a.test' has another result on line 3",
        ),
        (utf16("\u{feff}"), "known.txt:1: the file is UTF-16"),
        (utf16(""), "known.txt:1: the file is UTF-16"),
    ];
    for (bytes, message) in cases {
        let path = project.0.write("known.txt", &bytes);
        for arguments in ["", "--update-baseline"] {
            let finished = project.gate(arguments).exits(2).reports(message);
            assert!(!finished.stdout.contains("PASS:"), "tests ran first");
        }
        assert_eq!(std::fs::read(path).unwrap(), bytes);
    }
}

#[test]
fn a_missing_or_empty_baseline_can_only_be_recorded() {
    let project = Project::new(&[("a.test", PASSES)]);
    project.gate("").exits(2).reports("there is no baseline known.txt");
    project.0.write("known.txt", "");
    project.gate("").exits(2).reports("known.txt:1: the baseline is empty");
    project.gate("--update-baseline").exits(0);
    project.wavelit("run tests --baseline tests").exits(2).reports("cannot read tests");
    project.wavelit("run tests --update-baseline").exits(2).reports("--baseline");

    std::fs::File::create(project.path("known.txt")).unwrap().set_len(2 << 30).unwrap();
    project.gate("").exits(2).reports("larger than the limit of 2 GiB");
}

fn damaged(original: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..=bytes.len());
        let pieces: [&[u8]; 10] = [
            b"\t",
            b"\n",
            b"\\",
            b"\\x",
            b"\xff",
            b"\0",
            b"9999999999999999999",
            b"e300",
            b"-",
            "é".as_bytes(),
        ];
        match random.u8(..8) {
            0 => bytes.truncate(at),
            1 | 2 => drop(bytes.drain(at..bytes.len().min(at + random.usize(..20)))),
            _ => drop(bytes.splice(at..at, random.choice(pieces).unwrap().iter().copied())),
        }
    }
    bytes
}

#[test]
fn damaged_files_never_cause_a_panic() {
    let project = usual();
    project.gate("-o results.json").exits(0);
    let (baseline, results) = (project.read("known.txt"), project.read("results.json"));
    for seed in 0..support::cases(100) {
        let mut random = fastrand::Rng::with_seed(seed);
        project.0.write("bad.txt", damaged(baseline.as_bytes(), &mut random));
        project.0.write("bad.json", damaged(results.as_bytes(), &mut random));
        for arguments in [
            "merge results.json --baseline bad.txt --update-baseline",
            "merge bad.json --baseline known.txt --html a.html --xunit-xml-output a.xml --github",
        ] {
            let finished = project.wavelit(arguments);
            assert!(matches!(finished.code, Some(0..=2)), "seed {seed}: {finished:?}");
        }
    }
}
