"""Times whole processes side by side, and describes the result as a row of a table."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

TOOLS = Path(__file__).absolute().parents[1] / "tools"


@dataclass(frozen=True)
class Bench:
    """Where a benchmark finds its tools and inputs, and where it may write."""

    wavelit: Path
    llvm: Path
    lit: Path
    corpus: Path
    scratch: Path
    # A whole checkout of LLVM 22, if one was given.
    tree: Path | None
    # The newest lit and FileCheck, if they are installed.
    newest_lit: Path | None
    newest_filecheck: Path | None

    def lits(self) -> dict[str, Path]:
        return peers("lit", self.lit, self.newest_lit)

    def filechecks(self) -> dict[str, Path]:
        return peers("FileCheck", self.llvm / "FileCheck", self.newest_filecheck)


def peers(name: str, reference: Path, newest: Path | None) -> dict[str, Path]:
    return {f"{name} 22": reference} | ({f"{name} 23": newest} if newest else {})


@dataclass(frozen=True)
class Command:
    """A process to time. Any other exit status than `status` stops the benchmark."""

    argv: Sequence[str | Path]
    status: int = 0
    stdin: Path | None = None


@dataclass(frozen=True)
class Cost:
    """The median wall time of a command, and its peak resident memory."""

    seconds: float
    megabytes: float

    def __str__(self) -> str:
        took = f"{self.seconds * 1000:.1f} ms" if self.seconds < 1 else f"{self.seconds:.2f} s"
        return f"{took}, {self.megabytes:.0f} MB"


@dataclass(frozen=True)
class Row:
    """One comparison: what ran, both costs, the ratio, and whether the target holds."""

    work: str
    peer: str
    ours: str
    result: str
    target: str
    met: bool


def skipped(work: str, cure: str) -> Row:
    """A row that lacks its input. It misses no target."""
    return Row(work, "", "", f"SKIPPED: {cure}", "", True)


def seconds(command: Command, prefix: Sequence[str | Path] = ()) -> float:
    """Runs a command once, with its output discarded."""
    with (command.stdin or Path("/dev/null")).open("rb") as stdin:
        start = time.perf_counter()
        status = subprocess.call(
            [*prefix, *command.argv],
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        elapsed = time.perf_counter() - start
    if status != command.status:
        raise RuntimeError(f"exit status {status}, not {command.status}: {command.argv}")
    return elapsed


def once(command: Command) -> Cost:
    """The cost of a single run: for a command that takes many seconds, or to warm the caches."""
    with tempfile.NamedTemporaryFile("r") as report:
        # A child of Python would inherit Python's own peak, so GNU time stands in between.
        first = seconds(command, ["/usr/bin/time", "--format=%M", "--output", report.name])
        kilobytes = int(report.read().split()[-1])
    return Cost(first, kilobytes / 1024)


def cost(command: Command, runs: int) -> Cost:
    """Measures memory in a first run, then times `runs` more."""
    megabytes = once(command).megabytes
    return Cost(statistics.median(seconds(command) for _ in range(runs)), megabytes)


def in_turn(slow: Command, quick: Command, rounds: int, repeats: int = 1) -> tuple[Cost, Cost]:
    """Alternates two commands, so that a change in the machine's speed hits both.

    Each round runs the first once and the second `repeats` times.
    """
    slow_megabytes, quick_megabytes = once(slow).megabytes, once(quick).megabytes
    slow_times, quick_times = [], []
    for _ in range(rounds):
        slow_times.append(seconds(slow))
        quick_times += [seconds(quick) for _ in range(repeats)]
    return (
        Cost(statistics.median(slow_times), slow_megabytes),
        Cost(statistics.median(quick_times), quick_megabytes),
    )


def growth(work: str, large: Command, small: Command, most: float, rounds: int = 9) -> Row:
    """A row for a command whose time may grow at most `most` times with its input."""
    many, few = in_turn(large, small, rounds)
    ratio = many.seconds / few.seconds
    return Row(work, "", str(many), f"grows {ratio:.1f}x", f"{most:g}x", ratio <= most)


def speedup(work: str, peer: Cost, ours: Cost, least: float) -> Row:
    """A row for a command that must be at least `least` times as fast as its peer."""
    ratio = peer.seconds / ours.seconds
    return Row(work, str(peer), str(ours), f"{ratio:.1f}x", f"{least:g}x", ratio >= least)
