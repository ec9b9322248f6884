"""FileCheck beside LLVM's: calls recorded from real tests, and the corpus's large workloads."""

import re
import shlex
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import Bench, Command, Cost, Row, cost, in_turn, once, seconds, speedup

LINES_IN_100_MB = 1_850_000
MOST_MEGABYTES = 300
RUNS = 5
# In seconds. A peer that takes longer runs once.
LONGEST_REPEATED = 2
# Of the sample's tests, every nth is recorded.
RECORD_EVERY = 8
SIMPLE_RUN_LINE = re.compile(r"(?m)RUN: *((?:opt|llc) [^|\\\n]*)\| *FileCheck ([^|\\\n]*)$")


@dataclass(frozen=True)
class Workload:
    """A workload of `tools/filecheck-workloads`, and how many times as fast we must be."""

    name: str
    size: int
    least: float = 1
    status: int = 0


WORKLOADS = [
    Workload("utc", 100_000, least=10),
    Workload("big_regex_first", LINES_IN_100_MB, least=10),
    Workload("dag_regex", 1_000, least=10),
    Workload("dag_shuffled", 30_000, least=10),
    Workload("next_literal", 100_000, least=1.5),
    Workload("big_fail", LINES_IN_100_MB, status=1),
    Workload("big_fail_nodump", LINES_IN_100_MB, status=1),
    Workload("big_literal", LINES_IN_100_MB),
    Workload("big_regex", LINES_IN_100_MB),
    Workload("next_fail_last", 100_000, status=1),
    Workload("utc_onefn", 100_000),
    Workload("utc_verbose", 10_000),
    Workload("dag_inorder", 30_000),
    Workload("dag_same", 1_000),
    Workload("not_regex", 500),
    Workload("implicit", 10_000),
    Workload("dotstar", 10_000),
    Workload("dotstar_capture", 1_000),
    Workload("backref", 10_000),
    Workload("backref_wide", 200),
    Workload("count", 100_000),
    Workload("numeric", 100_000),
    Workload("all_labels_fail", 1_000, status=1),
]


def rows(bench: Bench) -> Iterator[Row]:
    yield replayed_calls(bench)
    generator = [sys.executable, str(bench.corpus / "tools/filecheck-workloads")]
    for workload in WORKLOADS:
        sizes = [workload.name, str(workload.size), str(bench.scratch)]
        flags = subprocess.check_output([*generator, *sizes], text=True).split()
        arguments = [*flags, str(bench.scratch / "check")]
        llvm, wavelit = both(bench, arguments, bench.scratch / "input", workload.status)
        peer = once(llvm)
        if peer.seconds < LONGEST_REPEATED:
            peer, ours = in_turn(llvm, wavelit, RUNS)
        else:
            ours = cost(wavelit, RUNS)
        work = f"`{workload.name}` {workload.size}"
        yield speedup(work, peer, ours, workload.least)
        if workload.name == "big_fail":
            result, target = f"{ours.megabytes:.0f} MB", f"under {MOST_MEGABYTES} MB"
            met = ours.megabytes < MOST_MEGABYTES
            yield Row(f"{work}, memory", str(peer), str(ours), result, target, met)


def both(bench: Bench, arguments: list[str], stdin: Path, status: int) -> tuple[Command, Command]:
    """The same call of LLVM's FileCheck and of ours."""
    return (
        Command([bench.llvm / "FileCheck", *arguments], status, stdin),
        Command([bench.wavelit, "filecheck", *arguments], status, stdin),
    )


def replayed_calls(bench: Bench) -> Row:
    """The mean cost of a call that passes, over calls recorded from LLVM's own tests."""
    pairs = [in_turn(llvm, wavelit, RUNS) for llvm, wavelit in record(bench)]
    peer, ours = (
        Cost(statistics.mean(each.seconds for each in costs), max(each.megabytes for each in costs))
        for costs in zip(*pairs, strict=True)
    )
    return speedup(f"{len(pairs)} replayed calls, mean", peer, ours, least=3)


def record(bench: Bench) -> Iterator[tuple[Command, Command]]:
    tree = bench.corpus / "upstream/llvm-22/llvm/test"
    tests = sorted([*tree.glob("Transforms/**/*.ll"), *tree.glob("CodeGen/**/*.ll")])
    for index, test in enumerate(tests[::RECORD_EVERY]):
        line = SIMPLE_RUN_LINE.search(test.read_text(errors="replace"))
        if not line or re.search("%[^s]|[>&]", line[0]):
            continue
        # A copy keeps tools that write beside their input out of the corpus.
        copy, output = bench.scratch / f"{index}.ll", bench.scratch / f"{index}.out"
        copy.write_bytes(test.read_bytes())
        producer, options = (part.replace("%s", shlex.quote(str(copy))) for part in line.groups())
        shell = f"{shlex.quote(str(bench.llvm))}/{producer}"
        produced = subprocess.run(shell, shell=True, capture_output=True, check=False)
        output.write_bytes(produced.stdout)
        llvm, wavelit = both(bench, shlex.split(options), output, status=0)
        try:
            seconds(llvm)
        except RuntimeError:
            # The test needs a build of LLVM other than the installed one.
            continue
        yield llvm, wavelit
