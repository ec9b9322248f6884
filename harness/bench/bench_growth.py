"""How the time of `wavelit analyze` grows with the depth of loops and the size of a cycle."""

from collections.abc import Iterator

from bench_analyzer import Shape, branch, kernel, phi
from measure import Bench, Command, Row, growth

MASK_EFFECTS = "implicit-def $exec, implicit-def $scc, implicit $exec"


def header(level: int) -> str:
    """A counter that a divergent test compares with the lane."""
    before = f"h{level - 1}" if level else "entry"
    return (
        f"h{level}:\n  %i{level} = phi i32 [ 0, %{before} ], [ %n{level}, %l{level} ]\n"
        f"  %n{level} = add i32 %i{level}, 1\n  %c{level} = icmp ult i32 %n{level}, %lane"
    )


def inward(level: int, count: int) -> str:
    return f"h{level + 1}" if level + 1 < count else f"l{level}"


def outward(level: int) -> str:
    return f"l{level - 1}" if level else "out"


def loops_left_at_the_latch(count: int) -> Iterator[str]:
    yield "  br label %h0"
    for i in range(count):
        yield f"{header(i)}\n  br label %{inward(i, count)}"
    for i in reversed(range(count)):
        yield f"l{i}:\n  %u{i} = add i32 %n{min(i + 1, count - 1)}, 1"
        yield f"  br i1 %c{i}, label %h{i}, label %{outward(i)}"
    yield "out:"


def loops_left_at_the_header(count: int) -> Iterator[str]:
    yield "  br label %h0"
    for i in range(count):
        yield f"{header(i)}\n  br i1 %c{i}, label %{inward(i, count)}, label %{outward(i)}"
    yield from (f"l{i}:\n  br label %h{i}" for i in reversed(range(count)))
    yield "out:"


def loops_left_all_at_once(count: int) -> Iterator[str]:
    yield "  br label %h0"
    for i in range(count):
        yield f"{header(i)}\n  br i1 %c{i}, label %{inward(i, count)}, label %out"
    for i in reversed(range(count)):
        yield f"l{i}:\n  br i1 %c{i}, label %h{i}, label %{outward(i)}"
    inputs = ", ".join(f"[ %n{i}, %h{i} ]" for i in range(count))
    yield f"out:\n  %result = phi i32 {inputs}, [ 0, %l0 ]"


def entered_twice(count: int, others: list[str], test: str = "%lane") -> Iterator[str]:
    """A ring of blocks with two entries. Each block also branches to one of `others`."""
    yield f"  %c = icmp eq i32 {test}, 0\n  br i1 %c, label %b0, label %b{count // 2}"
    sources: dict[str, list[str]] = {"b0": ["entry"], f"b{count // 2}": ["entry"]}
    for i, other in enumerate(others):
        for target in (f"b{(i + 1) % count}", other):
            sources.setdefault(target, []).append(f"b{i}")
    for i, other in enumerate(others):
        label, rest = branch(i, f"b{(i + 1) % count}", other).split("\n", 1)
        yield f"{label}\n{phi(f'p{i}', sources[f'b{i}'])}\n{rest}"
    yield f"out:\n{phi('result', sources['out'])}"


def ring_with_exits(count: int) -> Iterator[str]:
    return entered_twice(count, ["out"] * count)


def ring_with_shortcuts(count: int) -> Iterator[str]:
    return entered_twice(count, ["out", *(f"b{(i + 2) % count}" for i in range(1, count))])


def ring_with_steps_back(count: int) -> Iterator[str]:
    return entered_twice(count, ["out", *(f"b{i - 1}" for i in range(1, count))])


def ring_with_scattered_jumps(count: int) -> Iterator[str]:
    return entered_twice(count, ["out", *(f"b{i * 7 % count}" for i in range(1, count))])


def ring_entered_uniformly(count: int) -> Iterator[str]:
    return entered_twice(count, ["out"] * count, test="%n")


def machine_function(blocks: int) -> str:
    """Selected MIR: a chain of divergent ifs, whose result is live from the first to the last."""
    lines = [
        "bb.0:",
        "  liveins: $vgpr0",
        "  %lane:vgpr_32 = COPY $vgpr0",
        "  %v0:vgpr_32 = COPY %lane",
    ]
    for i in range(blocks // 2):
        before, inside, join = (f"%bb.{2 * i + step}" for step in range(3))
        lines += [
            f"  %c{i}:sreg_64 = V_CMP_EQ_U32_e64 1, %lane, implicit $exec",
            f"  %m{i}:sreg_64 = SI_IF %c{i}, {join}, {MASK_EFFECTS}",
            f"  S_BRANCH {inside}",
            f"{inside[1:]}:",
            f"  %w{i}:vgpr_32 = V_ADD_U32_e32 1, %v{i}, implicit $exec",
            f"{join[1:]}:",
            f"  %v{i + 1}:vgpr_32 = PHI %v{i}, {before}, %w{i}, {inside}",
            f"  SI_END_CF %m{i}, {MASK_EFFECTS}",
        ]
    body = "".join(f"  {line}\n" for line in [*lines, "  S_ENDPGM 0"])
    return f"---\nname: shape\ntracksRegLiveness: true\nbody: |\n{body}...\n"


def machine_growth(bench: Bench) -> Row:
    def analyze(blocks: int) -> Command:
        path = bench.scratch / f"{blocks}.mir"
        path.write_text(machine_function(blocks))
        return Command([bench.wavelit, "analyze", "--cpu=gfx900", path])

    return growth("MIR, 3,000 to 10,000 blocks", analyze(10_000), analyze(3_000), most=5)


LOOPS: list[Shape] = [loops_left_at_the_latch, loops_left_at_the_header, loops_left_all_at_once]
RINGS: list[Shape] = [
    ring_with_exits,
    ring_with_shortcuts,
    ring_with_steps_back,
    ring_with_scattered_jumps,
    ring_entered_uniformly,
]


def rows(bench: Bench) -> Iterator[Row]:
    def analyze(shape: Shape, count: int) -> Command:
        path = bench.scratch / f"{count}.ll"
        path.write_text(kernel("shape", shape(count)))
        return Command([bench.wavelit, "analyze", "--triple=amdgcn-amd-amdhsa", path])

    for shapes, few, many, most in ((LOOPS, 500, 5_000, 15), (RINGS, 500, 2_000, 6)):
        for shape in shapes:
            work = f"{shape.__name__.replace('_', ' ')}, {few:,} to {many:,}"
            yield growth(work, analyze(shape, many), analyze(shape, few), most)
    yield machine_growth(bench)
