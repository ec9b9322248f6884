"""The main job: LLVM 22's uniformity directory, beside lit with real opt, llc and FileCheck."""

from collections.abc import Iterator

from measure import Bench, Command, Row, cost, speedup

MOST_MEGABYTES = 30


def rows(bench: Bench) -> Iterator[Row]:
    tests = bench.corpus / "upstream/llvm-22/llvm/test/Analysis/UniformityAnalysis"
    parameters = [f"-Dtools={bench.llvm}", f"-Dtests={tests}"]
    lit = cost(Command([bench.lit, bench.corpus / "tools/reference", *parameters]), runs=5)
    ours = cost(Command([bench.wavelit, "run", tests]), runs=200)
    yield speedup("60 tests", lit, ours, least=100)
    memory = f"{ours.megabytes:.0f} MB"
    fits = ours.megabytes < MOST_MEGABYTES
    yield Row("60 tests, memory", "", "", memory, f"under {MOST_MEGABYTES} MB", fits)
