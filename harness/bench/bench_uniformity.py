"""The main job: LLVM 22's uniformity directory, beside lit with real opt, llc and FileCheck."""

from collections.abc import Iterator

from measure import TOOLS, Bench, Command, Row, in_turn, speedup

MOST_MEGABYTES = 30


def rows(bench: Bench) -> Iterator[Row]:
    tests = bench.corpus / "upstream/llvm-22/llvm/test/Analysis/UniformityAnalysis"
    parameters = [f"-Dtools={bench.llvm}", f"-Dtests={tests}"]
    run = Command([bench.wavelit, "run", tests])
    for name, lit in bench.lits().items():
        reference = Command([lit, TOOLS / "reference", *parameters])
        theirs, ours = in_turn(reference, run, rounds=5, repeats=30)
        yield speedup(f"60 tests, beside {name}", theirs, ours, least=250)
    memory = f"{ours.megabytes:.0f} MB"
    fits = ours.megabytes < MOST_MEGABYTES
    yield Row("60 tests, memory", "", "", memory, f"under {MOST_MEGABYTES} MB", fits)
