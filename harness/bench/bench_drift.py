"""Explaining, gating and repairing a real change: LLVM 19's tests with LLVM 22's tools."""

import difflib
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from drift import Drift
from measure import Bench, Command, Row, in_turn, seconds, skipped

# Changes that LLVM made between the two releases, by the text that each brings.
CHANGES = ["splat (", "inbounds nuw", "captures(none)"]


def costs(drift: Drift) -> Iterator[Row]:
    bench = drift.bench
    run: list[str | Path] = [bench.wavelit, "run", drift.folder, "--tools", bench.llvm]
    run.append("--order=lexical")
    gated: list[str | Path] = [*run, "-q", "--baseline", bench.scratch / "baseline"]
    seconds(Command([*gated, "--update-baseline"]))
    for work, command, most in (
        ("`run` with its causes, beside `run -q`", Command([*run, "-s"], 1), 0.25),
        ("`run` gated by its own baseline, and green, beside no gate", Command(gated), 0.4),
    ):
        plain, ours = in_turn(Command([*run, "-q"], 1), command, rounds=2)
        added = ours.seconds / plain.seconds - 1
        yield Row(work, str(plain), str(ours), f"{added:+.0%}", f"+{most:.0%}", added <= most)


def grouping(failures: list[Any], text: str) -> Row:
    """How much of one change its three largest causes hold, and how little else."""

    def has_change(failure: Any) -> bool:
        shown = "".join(line["text"] for line in failure["output"][:1])
        return text in shown and text not in failure["directive"]

    changed = [failure for failure in failures if has_change(failure)]
    counts = Counter(failure["group"] for failure in changed)
    largest = {group for group, _ in counts.most_common(3)}
    members = [failure for failure in failures if failure["group"] in largest]
    right = sum(map(has_change, members))
    held, purity = right / len(changed), right / len(members)
    work = f"three causes of the {len(changed):,} lines that gain `{text}`"
    result = f"hold {held:.0%}, are {purity:.0%} that"
    return Row(work, "", "", result, "70%, 80%", held >= 0.7 and purity >= 0.8)


def blame(drift: Drift, regenerated: Drift, tests: set[str], failures: list[Any]) -> Row:
    def untouched(test: str) -> set[int]:
        matcher = difflib.SequenceMatcher(None, drift.lines(test), regenerated.lines(test), False)
        blocks = matcher.get_matching_blocks()
        return {start + 1 + offset for start, _, size in blocks for offset in range(size)}

    kept = {test: untouched(test) for test in tests}
    named = {(failure["file"], failure["line"]) for failure in failures if failure["file"] in kept}
    share = sum(line in kept[test] for test, line in named) / len(named)
    work = f"of {len(named):,} lines named wrong, those that LLVM's scripts keep"
    return Row(work, "", "", f"{share:.1%}", "under 5%", share < 0.05)


def repaired(report: Any) -> list[str]:
    return [test["file"] for test in report["tests"] if test["result"] == "repaired"]


def generated(drift: Drift, tests: list[str], failures: list[Any]) -> Iterator[Row]:
    bench = drift.bench
    if not bench.tree:
        yield skipped("`update` beside LLVM's scripts", "set LLVM_TREE")
        return
    scripts, bare = bench.tree / "llvm/utils", Drift.copy(bench, "bare")
    theirs = bare.regenerate(tests, scripts)
    passing = bare.passing(tests)
    yield blame(drift, bare, passing, failures)

    start = time.perf_counter()
    report = drift.json("update", *tests, "--scripts", scripts)
    ours = time.perf_counter() - start
    reasons = {test["file"]: [it["reason"] for it in test["reasons"]] for test in report["tests"]}
    left = passing - set(repaired(report))
    unchecked = sum(reasons[test] == ["loses-checks"] * len(reasons[test]) for test in left)
    yield Row(
        f"`update`, {len(tests)} generated tests",
        f"{len(passing)} pass",
        f"{len(repaired(report))} repaired",
        f"{len(left)} refused, {unchecked} for lost checks",
        "all that keep their checks",
        unchecked == len(left),
    )
    work, ratio = "the same, beside the scripts one after another", ours / theirs
    result = f"{ratio:.2f} times as long"
    yield Row(work, f"{theirs:.1f} s", f"{ours:.1f} s", result, "1.25", ratio <= 1.25)


def written_by_hand(drift: Drift, tests: list[str]) -> Row:
    work = f"`update --before` LLVM 19, {len(tests)} other tests"
    old = drift.bench.llvm.parents[1] / "llvm-19/bin"
    if not old.is_dir():
        return skipped(work, "install llvm-19 and llvm-19-tools")
    alone = len(repaired(drift.json("update", *tests)))
    done = repaired(drift.json("update", *tests, "--before", old, "--write"))
    both = len(drift.passing(done, old))
    result = f"{len(done)} repaired ({alone} without it); {both} still pass with 19"
    return Row(work, "", "", result, "30; none", len(done) >= 30 and not both)


def rows(bench: Bench) -> Iterator[Row]:
    drift = Drift.copy(bench, "drift")
    yield from costs(drift)
    report = drift.json("bisect", ".")
    failed = [test["file"] for test in report["tests"] if test["result"] == "failed"]
    length = drift.wavelit("bisect", *failed).count("\n")
    yield Row(f"`bisect`, {len(failed)} failures", "", "", f"{length} lines", "60", length <= 60)
    yield from (grouping(report["failures"], text) for text in CHANGES)
    yield from generated(drift, list(filter(drift.generator, failed)), report["failures"])
    yield written_by_hand(drift, [test for test in failed if not drift.generator(test)])
