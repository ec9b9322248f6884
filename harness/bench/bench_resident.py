"""Real compilers under lit, under wavelit, and under `wavelit --resident`."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from measure import TOOLS, Bench, Command, Row, seconds, skipped

SAMPLE = 600
# Each folder of llvm/test, with how many times as fast as lit it must be.
FOLDERS = {"Transforms": 2.0, "MC": 3.5, "CodeGen": None}
ROUNDS = 2

# MLIR's own configuration needs a build tree's test tools.
MLIR_CONFIG = """\
import lit.formats
config.name = "MLIR"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.test_source_root = {tests!r}
config.test_exec_root = {site!r}
config.environment["PATH"] = {tools!r} + ":" + config.environment["PATH"]
"""


def candidates(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    files = (file for file in folder.rglob("*") if file.suffix in suffixes)
    return sorted(file for file in files if "Inputs" not in file.parts and file.is_file())


def spread(items: Sequence[Path], count: int) -> list[Path]:
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def listing(bench: Bench, tests: Sequence[Path]) -> str:
    file = bench.scratch / "tests"
    file.write_text("".join(f"{test}\n" for test in tests))
    return f"@{file}"


def passing(bench: Bench, site: Path, names: Sequence[Path]) -> list[Path]:
    """An even sample of the tests that pass with these tools. Finding it warms the caches."""
    tried = listing(bench, [site / name for name in spread(names, SAMPLE * 5 // 4)])
    report = bench.scratch / "results.json"
    run: list[str | Path] = [bench.wavelit, "run", "--resident", "-o", report, tried]
    subprocess.run(run, capture_output=True, check=False)
    results = json.loads(report.read_text())["tests"]
    passed = sorted(test["name"].split(" :: ")[1] for test in results if test["code"] == "PASS")
    return spread([site / name for name in passed], SAMPLE)


def compare(bench: Bench, title: str, tests: Sequence[Path], least: float | None) -> Row:
    """The best of each runner's rounds, taken in turn, beside the faster lit."""
    options = ["--order=lexical", "--skip-test-time-recording", listing(bench, tests)]
    runners: dict[str, list[str | Path]] = {name: [lit] for name, lit in bench.lits().items()}
    runners["spawned"] = [bench.wavelit, "run"]
    runners["resident"] = [bench.wavelit, "run", "--resident"]
    rounds = [
        {name: seconds(Command([*runner, *options])) for name, runner in runners.items()}
        for _ in range(ROUNDS)
    ]
    best = {name: min(times[name] for times in rounds) for name in runners}
    peer = min(bench.lits(), key=lambda name: best[name])
    ratio = best[peer] / best["resident"]
    return Row(
        f"{len(tests)} of {title}, `--resident`",
        f"{peer}: {best[peer]:.2f} s",
        f"{best['resident']:.2f} s",
        f"{ratio:.1f}x (spawned: {best[peer] / best['spawned']:.2f}x)",
        f"{least:g}x" if least else "",
        not least or ratio >= least,
    )


def llvm(bench: Bench, tree: Path) -> Iterator[Row]:
    source, site = tree / "llvm", bench.scratch / "llvm"
    subprocess.check_call([sys.executable, TOOLS / "lit_site.py", source, bench.llvm.parent, site])
    for folder, least in FOLDERS.items():
        files = candidates(source / "test" / folder, [".ll", ".mir", ".s", ".txt", ".test"])
        names = [file.relative_to(source / "test") for file in files]
        yield compare(bench, f"llvm/test/{folder}", passing(bench, site / "test", names), least)


def mlir(bench: Bench, tree: Path) -> Row:
    tests, site = tree / "mlir/test", bench.scratch / "mlir"
    if not (tests.is_dir() and (bench.llvm / "mlir-opt").exists()):
        return skipped("mlir/test", "add mlir/test to the tree, and install mlir-opt")
    site.mkdir()
    config = MLIR_CONFIG.format(tests=str(tests), site=str(site), tools=str(bench.llvm))
    (site / "lit.cfg").write_text(config)

    def is_plain(file: Path) -> bool:
        """Whether it has no local configuration, which would expect the build's settings."""
        is_configured = any((folder / "lit.local.cfg").exists() for folder in file.parents)
        return not is_configured and bool(re.search(rb"RUN: mlir-opt", file.read_bytes()))

    names = [file.relative_to(tests) for file in candidates(tests, [".mlir"]) if is_plain(file)]
    return compare(bench, "mlir/test", passing(bench, site, names), None)


def rows(bench: Bench) -> Iterator[Row]:
    if not bench.tree:
        yield skipped("LLVM's and MLIR's tests, `--resident`", "set LLVM_TREE")
        return
    yield from llvm(bench, bench.tree)
    yield mlir(bench, bench.tree)
