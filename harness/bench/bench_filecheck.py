"""FileCheck beside LLVM's: calls recorded from real tests, and large workloads."""

import re
import shlex
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import Bench, Command, Cost, Row, cost, in_turn, once, seconds, speedup
from workloads import workloads

MOST_MEGABYTES = 300
RUNS = 5
# In seconds. A peer that takes longer runs once.
LONGEST_REPEATED = 2
# Of the sample's tests, every nth is recorded.
RECORD_EVERY = 8
SIMPLE_RUN_LINE = re.compile(r"(?m)RUN: *((?:opt|llc) [^|\\\n]*)\| *FileCheck ([^|\\\n]*)$")


def rows(bench: Bench) -> Iterator[Row]:
    calls = list(record(bench))
    peers = bench.filechecks()
    for name, peer in peers.items():
        yield replayed_calls(bench, calls, name, peer)
    check, text = bench.scratch / "check", bench.scratch / "input"
    for workload in workloads():
        for path, lines in ((check, workload.checks), (text, workload.input)):
            with path.open("w") as file:
                file.writelines(f"{line}\n" for line in lines)
        call = Command([*workload.flags, check], workload.status, text)
        wavelit = called(call, bench.wavelit, "filecheck")
        firsts = {name: once(called(call, peer)) for name, peer in peers.items()}
        name = min(firsts, key=lambda name: firsts[name].seconds)
        if firsts[name].seconds < LONGEST_REPEATED:
            theirs, ours = in_turn(called(call, peers[name]), wavelit, RUNS)
        else:
            theirs, ours = firsts[name], cost(wavelit, RUNS)
        work = f"`{workload.name}` {workload.size}"
        yield speedup(f"{work}, beside {name}", theirs, ours, workload.least)
        if workload.name == "big_fail":
            result, target = f"{ours.megabytes:.0f} MB", f"under {MOST_MEGABYTES} MB"
            yield Row(f"{work}, memory", "", "", result, target, ours.megabytes < MOST_MEGABYTES)


def called(call: Command, *program: str | Path) -> Command:
    """`call` holds only the arguments."""
    return Command([*program, *call.argv], call.status, call.stdin)


def replayed_calls(bench: Bench, calls: list[Command], name: str, peer: Path) -> Row:
    """The mean cost of a call that passes, over calls recorded from LLVM's own tests."""
    pairs = [
        in_turn(called(call, peer), called(call, bench.wavelit, "filecheck"), RUNS)
        for call in calls
    ]
    theirs, ours = (
        Cost(statistics.mean(each.seconds for each in costs), max(each.megabytes for each in costs))
        for costs in zip(*pairs, strict=True)
    )
    return speedup(f"{len(pairs)} replayed calls, mean, beside {name}", theirs, ours, least=3)


def record(bench: Bench) -> Iterator[Command]:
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
        call = Command(shlex.split(options), stdin=output)
        try:
            seconds(called(call, bench.llvm / "FileCheck"))
        except RuntimeError:
            # The test needs a build of LLVM other than the installed one.
            continue
        yield call
