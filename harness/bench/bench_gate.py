"""What the gate and every report add to a run of 20,000 trivial tests."""

from collections.abc import Iterator
from pathlib import Path

from measure import Bench, Command, Row, in_turn, seconds

TESTS = 20_000
# One test in this many is a known failure.
FAILING = 100
ROUNDS = 21
MOST_SECONDS = 0.1
MOST_FRACTION = 0.1


def write_suite(folder: Path) -> None:
    for index in range(TESTS):
        expected = "other" if index % FAILING == 0 else "word"
        test = folder / f"{index // 200}" / f"{index}.test"
        test.parent.mkdir(parents=True, exist_ok=True)
        test.write_text(f"RUN: echo word | FileCheck %s\nCHECK: {expected}\n")
    (folder / "wavelit.toml").write_text('version = 1\nname = "trivial"\n')


def rows(bench: Bench) -> Iterator[Row]:
    out = bench.scratch
    write_suite(out / "suite")
    run: list[str | Path] = [bench.wavelit, "run", "--skip-test-time-recording", out / "suite"]
    gated: list[str | Path] = [*run, "--baseline", out / "baseline"]
    seconds(Command([*gated, "--update-baseline"]))
    gated += ["-o", out / "results.json", "--xunit-xml-output", out / "results.xml"]
    gated += ["--html", out / "results.html", "--github"]

    without, including = in_turn(Command(run, status=1), Command(gated), ROUNDS)
    added = including.seconds - without.seconds
    yield Row(
        f"{TESTS:,} tests with a baseline and all four reports, beside the same run with none",
        str(without),
        str(including),
        f"{added * 1000:+.0f} ms, {added / without.seconds:+.0%}",
        f"under {MOST_SECONDS * 1000:.0f} ms or {MOST_FRACTION:.0%}",
        added < max(MOST_SECONDS, MOST_FRACTION * without.seconds),
    )
