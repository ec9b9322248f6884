"""The runner's own cost: beside the compiler that it waits for, and beside lit on trivial tests."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import TOOLS, Bench, Command, Row, cost, in_turn, once, speedup

MOST_OVERHEAD = 1.10
FOLDERS, TESTS_PER_FOLDER = 200, 100
MOST_MEGABYTES = 100

TRIVIAL_CONFIG = """\
import lit.formats
config.name = "trivial"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest()
config.test_exec_root = {output!r}
"""


def opt_arguments(run_line: str) -> list[str] | None:
    """The arguments of the opt that a RUN line starts with, reading the same file."""
    lexer = shlex.shlex(re.sub(r"\d?>&\d", "", run_line), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    words = iter(lexer)
    if Path(next(words, "")).name != "opt":
        return None
    arguments: list[str] = []
    for word in words:
        if word in ("|", "&&", "||", ";"):
            break
        if word in (">", ">>"):
            next(words)
            if arguments[-1] == "2":
                arguments.pop()
        elif word != "<" and (word != "-" or arguments[-1:] == ["-o"]):
            arguments.append(word)
    return arguments


def waiting_on_opt(bench: Bench) -> Iterator[Row]:
    tests = bench.corpus / "upstream/llvm-22/llvm/test/Transforms"
    jobs = str(len(os.sched_getaffinity(0)))
    run: list[str | Path] = [bench.wavelit, "run", "-j", jobs, "--tools", bench.llvm, tests]
    run.append("--skip-test-time-recording")
    log = subprocess.check_output([*run, "-a", "--exec-root", bench.scratch / "kept"], text=True)

    # xargs starts the commands with no shell between. An opt further down a pipeline is left out,
    # which counts against wavelit.
    run_lines = re.findall(r"^# RUN: at line \d+\n(.*)", log, re.MULTILINE)
    calls = [shlex.join(found) for line in run_lines if (found := opt_arguments(line))]
    listing = bench.scratch / "opt-arguments"
    listing.write_text("\n".join(calls) + "\n")
    xargs = Command(["xargs", "-P", jobs, "-L1", bench.llvm / "opt"], stdin=listing)
    alone, ours = in_turn(xargs, Command(run), rounds=5)
    settings = [f"-Dtests={tests}", f"-Dtools={bench.llvm}"]
    lit = cost(Command([bench.lit, "-j", jobs, TOOLS / "reference", *settings]), 1)

    ratio = ours.seconds / alone.seconds
    work = f"Transforms with the real opt, beside its {len(calls)} opt commands alone"
    result = f"{ratio:.2f} times as long (lit: {lit.seconds / alone.seconds:.2f})"
    yield Row(work, str(alone), str(ours), result, f"{MOST_OVERHEAD:.2f}", ratio <= MOST_OVERHEAD)


def trivial(bench: Bench) -> Iterator[Row]:
    suite = bench.scratch / "trivial"
    for folder in (suite / f"d{index}" for index in range(FOLDERS)):
        folder.mkdir(parents=True, exist_ok=True)
        for index in range(TESTS_PER_FOLDER):
            (folder / f"t{index}.test").write_text("# RUN: true\n")
    config = TRIVIAL_CONFIG.format(output=str(bench.scratch / "output"))
    (suite / "lit.cfg").write_text(config)

    lit = once(Command([bench.lit, suite]))
    ours = cost(Command([bench.wavelit, "run", suite]), runs=5)
    work = f"{FOLDERS * TESTS_PER_FOLDER:,} tests of `RUN: true`"
    yield speedup(work, lit, ours, least=20)
    met = ours.megabytes < MOST_MEGABYTES
    yield Row(f"{work}, memory", "", "", f"{ours.megabytes:.0f} MB", f"{MOST_MEGABYTES} MB", met)


def rows(bench: Bench) -> Iterator[Row]:
    yield from waiting_on_opt(bench)
    yield from trivial(bench)
