"""What `bisect` takes on 10,000 directives, with the output saved so that no tool is timed."""

from collections.abc import Iterator
from pathlib import Path

from measure import Bench, Command, Row, cost, growth

DIRECTIVES = 10_000
MOST_SECONDS = 1.0


def write(
    folder: Path, per_label: int, suffix: str, stale_every: int, count: int = DIRECTIVES
) -> tuple[Path, Path]:
    """Checks in the style of update_test_checks, and an output in which some lines changed."""
    checks: list[str] = []
    output: list[str] = []
    for index in range(count):
        step, is_stale = index % per_label, index % stale_every == stale_every // 2
        if step == 0:
            checks.append(f"; CHECK-LABEL: define i32 @function{index}(")
            output.append(f"define {'i64' if is_stale else 'i32'} @function{index}(i32 %v0) {{")
            continue
        operand = f"[[V{step - 1}]]" if step > 1 else "%v0"
        checks.append(f"; CHECK{suffix}: [[V{step}:%.*]] = add i32 {operand}, {index}")
        output.append(f"  %v{step} = {'sub' if is_stale else 'add'} i32 %v{step - 1}, {index}")
    files = folder / f"checks-{count}.txt", folder / f"output-{count}.txt"
    for file, lines in zip(files, (checks, output), strict=True):
        file.write_text("\n".join(lines) + "\n")
    return files


def wrong_dags(bench: Bench) -> Row:
    def bisect(count: int) -> Command:
        checks, output = write(bench.scratch, count, "-DAG", 1, count)
        return Command([bench.wavelit, "bisect", checks, "--input-file", output], 1)

    work = "bisect, 500 to 5,000 wrong CHECK-DAGs"
    return growth(work, bisect(5_000), bisect(500), most=15, rounds=5)


def rows(bench: Bench) -> Iterator[Row]:
    for work, per_label, suffix, stale_every in (
        ("500 functions, 3 wrong lines", 20, "-NEXT", 3_333),
        ("500 functions, 1,429 wrong lines", 20, "-NEXT", 7),
        ("one CHECK-NEXT chain, 3 wrong lines", DIRECTIVES, "-NEXT", 3_333),
        ("one run of plain CHECKs, 100 wrong lines", DIRECTIVES, "", 100),
        ("one CHECK-DAG group, 3 wrong lines", DIRECTIVES, "-DAG", 3_333),
    ):
        checks, output = write(bench.scratch, per_label, suffix, stale_every)
        ours = cost(Command([bench.wavelit, "bisect", checks, "--input-file", output], 1), runs=5)
        target, met = f"under {MOST_SECONDS:g} s", ours.seconds < MOST_SECONDS
        yield Row(f"bisect, {work}", "", str(ours), f"{ours.seconds:.2f} s", target, met)
    yield wrong_dags(bench)
