"""The analyzer beside opt: one large module, and the shapes on which LLVM is quadratic."""

from collections.abc import Callable, Iterator
from pathlib import Path

from measure import Bench, Command, Row, in_turn, once, speedup

PRINT = ["-mtriple=amdgcn-amd-amdhsa", "-passes=print<uniformity>", "-disable-output"]
FEW, MANY = 4_000, 40_000
MOST_GROWTH = 15

Shape = Callable[[int], Iterator[str]]


def branch(index: int, taken: str, otherwise: str) -> str:
    """A block that ends in a divergent branch."""
    return (
        f"b{index}:\n  %c{index} = icmp ult i32 %lane, {index}\n"
        f"  br i1 %c{index}, label %{taken}, label %{otherwise}"
    )


def phi(name: str, blocks: list[str]) -> str:
    inputs = ", ".join(f"[ {value}, %{block} ]" for value, block in enumerate(blocks))
    return f"  %{name} = phi i32 {inputs}"


def nested_ifs(count: int) -> Iterator[str]:
    yield "  br label %b0"
    yield from (branch(i, f"b{i + 1}", f"j{i}") for i in range(count))
    yield f"b{count}:\n  br label %j{count}\nj{count}:"
    for i in reversed(range(count)):
        yield f"  br label %j{i}\nj{i}:\n{phi(f'p{i}', [f'b{i}', f'j{i + 1}'])}"


def early_outs(count: int) -> Iterator[str]:
    yield "  br label %b0"
    yield from (branch(i, "out", f"b{i + 1}") for i in range(count))
    yield f"b{count}:\n  br label %out\nout:"
    yield phi("result", [f"b{i}" for i in range(count + 1)])


def loop(count: int, exit_of: Callable[[int], str]) -> Iterator[str]:
    yield f"  br label %head\nhead:\n  %i = phi i32 [ 0, %entry ], [ %next, %b{count} ]"
    yield "  %next = add i32 %i, 1\n  br label %b0"
    yield from (branch(i, exit_of(i), f"b{i + 1}") for i in range(count))
    yield f"b{count}:\n  br label %head"


def breaks(count: int) -> Iterator[str]:
    yield from loop(count, lambda _: "out")
    yield f"out:\n{phi('result', [f'b{i}' for i in range(count)])}"


def breaks_with_own_blocks(count: int) -> Iterator[str]:
    yield from loop(count, lambda i: f"x{i}")
    yield from (f"x{i}:\n  br label %out" for i in range(count))
    yield f"out:\n{phi('result', [f'x{i}' for i in range(count)])}"


def kernel(name: str, body: Iterator[str]) -> str:
    start = "entry:\n  %lane = call i32 @llvm.amdgcn.workitem.id.x()"
    signature = f"define amdgpu_kernel void @{name}(ptr addrspace(1) %data, i32 %n) {{"
    return "\n".join([signature, start, *body, "  ret void\n}\n"])


def reduction(count: int) -> Iterator[str]:
    """Ordinary code: a loop of loads, arithmetic and guarded stores."""
    yield f"  br label %s0\ns0:\n  %i = phi i32 [ 0, %entry ], [ %next, %s{count} ]"
    yield "  %a0 = uitofp i32 %i to float"
    for i in range(count):
        yield f"""  %o{i} = add nuw nsw i32 {"%lane" if i % 2 else "%i"}, {i}
  %p{i} = getelementptr inbounds float, ptr addrspace(1) %data, i32 %o{i}
  %v{i} = load float, ptr addrspace(1) %p{i}, align 4
  %f{i} = call float @llvm.fmuladd.f32(float %v{i}, float 2.500000e-01, float %a{i})
  %c{i} = fcmp ogt float %v{i}, 0.000000e+00
  br i1 %c{i}, label %t{i}, label %s{i + 1}
t{i}:
  store float %f{i}, ptr addrspace(1) %p{i}, align 4
  br label %s{i + 1}
s{i + 1}:
  %a{i + 1} = phi float [ %a{i}, %s{i} ], [ %f{i}, %t{i} ]"""
    yield "  %next = add i32 %i, 1\n  %more = icmp ult i32 %next, %n"
    yield "  br i1 %more, label %s0, label %done\ndone:"


def rows(bench: Bench) -> Iterator[Row]:
    def write(text: str) -> Path:
        path = bench.scratch / f"{len(text)}.ll"
        path.write_text(text)
        return path

    def opt(module: Path) -> Command:
        return Command([bench.llvm / "opt", *PRINT, module])

    def wavelit(module: Path) -> Command:
        return Command([bench.wavelit, "opt", "--llvm", "22", *PRINT, module])

    text = "".join(kernel(f"k{index}", reduction(8)) for index in range(1000))
    module = write(text)
    theirs, ours = in_turn(opt(module), wavelit(module), rounds=5, repeats=4)
    work = f"1,000 kernels, {len(text.splitlines()):,} lines"
    yield speedup(work, theirs, ours, least=10)
    share = ours.megabytes / theirs.megabytes
    yield Row(f"{work}, memory", "", "", f"{share:.2f} of opt's", "less", share < 1)

    shapes: list[Shape] = [nested_ifs, early_outs, breaks, breaks_with_own_blocks]
    for shape in shapes:
        name = shape.__name__.replace("_", " ")
        small, large = (write(kernel("shape", shape(count))) for count in (FEW, MANY))
        many, few = in_turn(wavelit(large), wavelit(small), rounds=25, repeats=2)
        yield speedup(f"{name}, {FEW:,} branches", once(opt(small)), few, least=10)
        time, memory = many.seconds / few.seconds, many.megabytes / few.megabytes
        growth = f"grows {time:.1f}x in time, {memory:.1f}x in memory"
        met = max(time, memory) <= MOST_GROWTH
        yield Row(f"{name}, {MANY:,} branches", "", str(many), growth, f"{MOST_GROWTH}x", met)
