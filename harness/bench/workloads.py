"""Large check files and their inputs, each of which strains one part of FileCheck."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

LINES_IN_100_MB = 1_850_000


@dataclass(frozen=True)
class Workload:
    """A call of FileCheck, and how many times as fast as its peer we must be."""

    name: str
    size: int
    checks: Iterable[str]
    input: Iterable[str]
    flags: Sequence[str] = ()
    status: int = 0
    least: float = 1


def line(index: int) -> str:
    return f"  %v{index} = add nsw i32 %a{index}, {index % 977} ; line {index} end"


def body(size: int, *last: str) -> Iterator[str]:
    yield from map(line, range(size))
    yield from last


def chain(size: int, *last: str) -> Iterator[str]:
    yield from (("CHECK-NEXT:" if index else "CHECK:") + line(index) for index in range(size))
    yield from last


def generated(size: int, per_function: int = 50) -> tuple[list[str], list[str]]:
    """Checks as update_test_checks.py writes them, and their input."""
    checks, text = [], []
    for function in range(size // per_function):
        checks.append(f"CHECK-LABEL: @f{function}(")
        checks.append("CHECK-NEXT: [[T0:%.*]] = load i32, ptr [[P:%.*]], align 4")
        text += [f"define i32 @f{function}(ptr %p) {{", "  %t0 = load i32, ptr %p, align 4"]
        for i in range(1, per_function):
            checks.append(f"CHECK-NEXT: [[T{i}:%.*]] = add nsw i32 [[T{i - 1}]], {i}")
            text.append(f"  %t{i} = add nsw i32 %t{i - 1}, {i}")
    return checks, text


def large_inputs(n: int = LINES_IN_100_MB) -> Iterator[Workload]:
    multiply = ["CHECK: {{%.*}} = mul i32"]
    yield Workload("big_regex_first", n, multiply, body(n, "%r = mul i32"), least=10)
    yield Workload("big_literal", n, ["CHECK: the end"], body(n, "the end"))
    yield Workload("big_regex", n, ["CHECK: ret {{i[0-9]+}} 0"], body(n, "ret i32 0"))
    absent = ["CHECK: absent text"]
    yield Workload("big_fail", n, absent, body(n), status=1)
    yield Workload("big_fail_nodump", n, absent, body(n), ["--dump-input=never"], status=1)


def many_directives(n: int = 100_000) -> Iterator[Workload]:
    yield Workload("utc", n, *generated(n), least=10)
    yield Workload("utc_onefn", n, *generated(n, n))
    yield Workload("next_literal", n, chain(n), body(n), least=1.5)
    yield Workload("next_fail_last", n, chain(n, "CHECK-NEXT: nope"), body(n), status=1)
    yield Workload("count", n, [f"CHECK-COUNT-{n}: add {{{{nsw|nuw}}}}"], body(n))
    yield Workload("numeric", n, (f"CHECK: %v[[#N{i}:]] = add" for i in range(n)), body(n))
    n //= 10
    yield Workload("utc_verbose", n, *generated(n), ["-v", "--dump-input=always"])
    forbidden = [f"--implicit-check-not=bad{i}{{{{.*}}}}x" for i in range(10)]
    sparse = ("CHECK:" + line(10 * i) for i in range(n))
    yield Workload("implicit", n, sparse, body(10 * n), forbidden)
    n //= 10
    checks = (f"CHECK-LABEL: @f{i}(\nCHECK: ret i64 0" for i in range(n))
    text = ("\n".join([f"define @f{i}()", *body(10, "ret i32 0")]) for i in range(n))
    yield Workload("all_labels_fail", n, checks, text, status=1)


def groups(many: int = 30_000, few: int = 1_000) -> Iterator[Workload]:
    checks = ["CHECK-DAG:" + line(i) for i in range(many)]
    yield Workload("dag_inorder", many, checks, body(many))
    shuffled = random.Random(1).sample(checks, many)
    yield Workload("dag_shuffled", many, shuffled, body(many), least=10)
    captures = (f"CHECK-DAG: [[V{i}:%v[0-9]+]] = add nsw i32 %a{i}," for i in range(few))
    yield Workload("dag_regex", few, captures, body(few), least=10)
    yield Workload("dag_same", few, ["CHECK-DAG: add {{nsw|nuw}}"] * few, body(few))
    forbidden = (f"CHECK-NOT: {{{{%.*}}}} = mul{i} " for i in range(few // 2))
    yield Workload("not_regex", few // 2, forbidden, body(5 * few))


def hard_patterns() -> Iterator[Workload]:
    operand = "i32 %x, "
    check = "CHECK: call" + "{{.*}}," * 8 + "{{.*}})"
    yield Workload("dotstar", 10_000, [check], [f"call({operand * 10_000})"])
    check = "CHECK: call([[A:.*]], first [[B:.*]], second [[C:.*]])"
    call = f"call(a, first b, second {operand * 1_000}z)"
    yield Workload("dotstar_capture", 1_000, [check], [call])
    check = "CHECK: [[R:%[a-z0-9]+]] = add nsw i32 [[R]],"
    yield Workload("backref", 10_000, [check], body(10_000, "%z = add nsw i32 %z, 1"))
    check = "CHECK: [[R:r[0-9]+]],{{.*}},{{.*}}, [[R]] end"
    registers = "".join(f"r{i}, " for i in range(200))
    yield Workload("backref_wide", 200, [check], [f"op {registers}r196 end"])


def workloads() -> Iterator[Workload]:
    for kind in (many_directives, large_inputs, groups, hard_patterns):
        yield from kind()
