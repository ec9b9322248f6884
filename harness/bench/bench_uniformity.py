"""The main job: LLVM 22's uniformity directory, beside lit with real opt, llc and FileCheck."""

from collections.abc import Iterator

from measure import Bench, Command, Row, in_turn, speedup

MOST_MEGABYTES = 30


def rows(bench: Bench) -> Iterator[Row]:
    tests = bench.corpus / "upstream/llvm-22/llvm/test/Analysis/UniformityAnalysis"
    parameters = [f"-Dtools={bench.llvm}", f"-Dtests={tests}"]
    reference = Command([bench.lit, bench.corpus / "tools/reference", *parameters])
    lit, ours = in_turn(reference, Command([bench.wavelit, "run", tests]), rounds=7, repeats=30)
    yield speedup("60 tests", lit, ours, least=100)
    memory = f"{ours.megabytes:.0f} MB"
    fits = ours.megabytes < MOST_MEGABYTES
    yield Row("60 tests, memory", "", "", memory, f"under {MOST_MEGABYTES} MB", fits)
