#!/usr/bin/env python3
"""Compares `wavelit opt` and `wavelit llc` with real releases of LLVM on GPU tests.

    agreement.py WAVELIT --tools 19=/usr/lib/llvm-19/bin --tools 22=... FOLDER...

Takes a seeded sample of the .ll and .mir files below the folders, and prints a Markdown table.
Each release's own `llc` also compiles some of the IR, so that there is MIR which it can read.
`--details` names every file on which the two differ, with the first line that does.
"""

import argparse
import hashlib
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

LARGEST_FILE = 30_000
FIRST_WITH_UNIFORMITY = 16
# Release 23 is run through llvm_driver.cpp, which generates no code.
LAST_WITH_CODE_GENERATOR = 22
REFUSED = 2
STOPS = [("1", "irtranslator"), ("1", "regbankselect"), ("0", "finalize-isel")]
COLUMNS = ["LLVM accepts", "Same analysis", "Same module", "Unsupported", "We reject"]
COLUMNS += ["LLVM rejects", "We accept"]
# What LLVM's code generator says of processors and features, which we never print.
WARNING = re.compile(r"(?m)^.*(\(ignoring |requested for a processor).*\n")
# The lists that LLVM prints in the order of pointer hashes.
UNORDERED = [
    (re.compile(r"(?m)^((?:DIVERGENT ARGUMENTS|CYCLES .*):\n)((?:  .*\n)+)"), "\n"),
    (re.compile(r"(?m)^(TEMPORAL DIVERGENCE LIST:\n)((?:Value (?:.+\n)+\n)+)"), "\n\n"),
]


@dataclass
class Run:
    status: int
    module: str
    analysis: str


def run(command: list[str], cache: Path | None = None) -> Run:
    stored = cache / hashlib.sha256(repr(command).encode()).hexdigest() if cache else None
    if stored and stored.exists():
        return Run(**json.loads(stored.read_text()))
    environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    done = subprocess.run(command, capture_output=True, env=environment, check=False)
    result = Run(done.returncode, done.stdout.decode("latin-1"), done.stderr.decode("latin-1"))
    if stored:
        stored.write_text(json.dumps(vars(result)))
    return result


def comparable(analysis: str) -> str:
    text = WARNING.sub("", analysis)
    for pattern, end in UNORDERED:

        def in_order(found: re.Match[str], end: str = end) -> str:
            return found[1] + "".join(entry + end for entry in sorted(found[2].split(end)[:-1]))

        text = pattern.sub(in_order, text)
    return text


def first_difference(theirs: str, ours: str) -> str:
    pairs = itertools.zip_longest(theirs.split("\n"), ours.split("\n"))
    return next(f"{real!r}, ours {own!r}" for real, own in pairs if real != own)


def first_error(result: Run) -> str:
    lines = WARNING.sub("", result.analysis).splitlines()
    return next(
        (line for line in lines if re.search("error|Bad machine", line)), "".join(lines[:2])
    )


def target_options(file: Path) -> list[str]:
    """The triple and the processor of the first RUN line, or those that the folder implies."""
    text = file.read_text(encoding="latin-1")
    line = next((line for line in text.splitlines() if "RUN:" in line), "").split("|")[0]
    options = dict(re.findall(r"-(mtriple|mcpu|march)=([\w.-]+)", line))
    architecture = options.pop("march", "nvptx64" if "NVPTX" in file.parts else "amdgcn")
    if "target triple" not in text:
        options.setdefault("mtriple", f"{architecture}--")
    return [f"-{name}={value}" for name, value in options.items()]


def command_for(file: Path, options: list[str], release: int) -> list[str]:
    if file.suffix == ".mir":
        return ["llc", *options, "-run-pass=print-machine-uniformity", "-o", "-", str(file)]
    analysis = "uniformity" if release >= FIRST_WITH_UNIFORMITY else "divergence"
    return ["opt", *options, "-S", f"-passes=print<{analysis}>", str(file)]


def judge(theirs: Run, ours: Run) -> tuple[list[str], str]:
    """The columns that a file counts in, and what differs."""
    if theirs.status != 0:
        if ours.status != 0:
            return ["LLVM rejects"], ""
        return ["LLVM rejects", "We accept"], f"accepted: {first_error(theirs)}"
    if ours.status != 0:
        column = "Unsupported" if ours.status == REFUSED else "We reject"
        return ["LLVM accepts", column], f"{column.lower()}: {first_error(ours)}"
    analyses = [comparable(result.analysis) for result in (theirs, ours)]
    if "<0x" in theirs.analysis:
        # LLVM prints the address of metadata that the IR does not reach.
        analyses = [re.sub(r"<0x\w+>|!\d+", "!", text) for text in analyses]
    if analyses[0] != analyses[1]:
        return ["LLVM accepts"], f"analysis: {first_difference(*analyses)}"
    if theirs.module != ours.module:
        difference = first_difference(theirs.module, ours.module)
        return ["LLVM accepts", "Same analysis"], f"module: {difference}"
    return ["LLVM accepts", "Same analysis", "Same module"], ""


@dataclass
class Comparison:
    wavelit: Path
    release: int
    tools: Path
    cache: Path

    def compile(self, files: list[Path]) -> Iterator[tuple[Path, list[str]]]:
        """MIR that this release writes."""
        for file, (selector, stop) in zip(files, itertools.cycle(STOPS)):
            options = target_options(file)
            command = [str(self.tools / "llc"), *options, f"-global-isel={selector}"]
            written = run([*command, f"-stop-after={stop}", "-o", "-", str(file)], self.cache)
            if written.status == 0 and "amdgcn" in written.module:
                path = self.cache / f"{self.release}-{stop}-{file.stem}.mir"
                path.write_text(written.module, encoding="latin-1")
                yield path, options

    def compare(self, case: tuple[Path, list[str]]) -> tuple[list[str], str]:
        tool, *arguments = command_for(*case, self.release)
        theirs = run([str(self.tools / tool), *arguments], self.cache)
        return judge(theirs, run([str(self.wavelit), tool, f"--llvm={self.release}", *arguments]))


def sample(folders: list[Path], suffix: str, count: int) -> list[Path]:
    files = sorted(file for folder in folders for file in folder.rglob(f"*{suffix}"))
    files = [file for file in files if file.stat().st_size <= LARGEST_FILE]
    random.Random(0).shuffle(files)
    return files[:count]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("wavelit", type=Path)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--tools", action="append", required=True, metavar="N=BIN")
    parser.add_argument("--ir", type=int, default=300, help="how many .ll files")
    parser.add_argument("--mir", type=int, default=100, help="how many .mir files")
    parser.add_argument("--compiled", type=int, default=45, help="how many files llc compiles")
    parser.add_argument("--cache", type=Path, help="keep LLVM's answers here between runs")
    parser.add_argument("--details", action="store_true")
    arguments = parser.parse_args()
    ir = sample(arguments.folders, ".ll", arguments.ir)
    mir = sample(arguments.folders, ".mir", arguments.mir)
    sources = [
        file for file in sample(arguments.folders, ".ll", sys.maxsize) if "AMDGPU" in file.parts
    ]
    print(f"| Release | Form | {' | '.join(COLUMNS)} |\n{'|---' * (2 + len(COLUMNS))}|")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        cache = arguments.cache or Path(scratch)
        cache.mkdir(parents=True, exist_ok=True)
        for number, tools in (entry.split("=", 1) for entry in arguments.tools):
            comparison = Comparison(arguments.wavelit, int(number), Path(tools), cache)
            forms = {"IR": [(file, target_options(file)) for file in ir]}
            if comparison.release >= FIRST_WITH_UNIFORMITY:
                forms["MIR"] = [(file, target_options(file)) for file in mir]
                if comparison.release <= LAST_WITH_CODE_GENERATOR:
                    forms["MIR"] += comparison.compile(sources[: arguments.compiled])
            for form, cases in forms.items():
                results = list(pool.map(comparison.compare, cases))
                counts = Counter(column for columns, _ in results for column in columns)
                if cases:
                    cells = " | ".join(str(counts[column]) for column in COLUMNS)
                    print(f"| {number} | {form} | {cells} |", flush=True)
                for (file, _), (_, difference) in zip(cases, results, strict=True):
                    if difference and arguments.details:
                        print(f"{number} {file}: {difference}", file=sys.stderr)


if __name__ == "__main__":
    main()
