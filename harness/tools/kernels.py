"""Runs `wavelit analyze --check` on the OpenCL kernels of GPUVerify's benchmarks.

    kernels.py WAVELIT FOLDER

FOLDER is a checkout of mc-imperial/GPUVerifyBenchmarks. Only kernels that are proved right count.
Each is checked as it is, and again with a barrier under `if (id & 1)` at its start.
"""

import argparse
import json
import math
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

TARGETS = [["amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib"], ["nvptx64-nvidia-nvcl"]]
ANNOTATIONS = "requires assume assert ensures invariant global_invariant function_wide_invariant"
DEFINES = [f"-D__{name}(...)=((void)0)" for name in ANNOTATIONS.split()]
MOST_THREADS = 4096
ENTRY = re.compile(r"\b_*kernel\s+(?:__attribute__|void)[^;{]*\{")
FAULT = "if (get_local_id(0) & 1) barrier(CLK_LOCAL_MEM_FENCE);"


@dataclass
class Kernel:
    file: Path
    text: str
    size: str
    options: list[str]


def with_headers(file: Path) -> str:
    """Many files only choose one of the kernels in a header."""

    def included(line: re.Match[str]) -> str:
        header = file.parent / line[1]
        return with_headers(header) if header.exists() else line[0]

    return re.sub(r'#include "(.*)"', included, file.read_text("latin-1"))


def read(file: Path) -> Kernel | None:
    text = with_headers(file)
    result, arguments, *_ = [*text.splitlines(), "", ""]
    size = re.search(r"--local_size=\[?([\d,]+)", arguments)
    if result.strip() != "//pass" or not size or size[1].split(",")[0] == "1":
        return None
    if math.prod(map(int, size[1].split(","))) > MOST_THREADS:
        return None
    return Kernel(file, text, size[1], re.findall(r"-D\S+", arguments))


def findings(wavelit: Path, compiler: list[str], kernel: Kernel, text: str) -> int | None:
    """None if clang cannot compile it."""
    with tempfile.TemporaryDirectory() as folder:
        module = f"{folder}/kernel.ll"
        options = [*kernel.options, "-xcl", "-", "-o", module]
        source = text.encode("latin-1")
        if subprocess.run(
            [*compiler, *options], input=source, capture_output=True, check=False
        ).returncode:
            return None
        check = [
            "analyze",
            module,
            "--check",
            "--format=json",
            "--workgroup-size",
            kernel.size,
        ]
        report = subprocess.run([wavelit, *check], stdout=subprocess.PIPE, check=False).stdout
    return len(json.loads(report)["findings"])


def judge(wavelit: Path, compiler: list[str], kernel: Kernel) -> tuple[bool, bool] | None:
    """Whether it has a finding, and whether the added fault gives one more."""
    right = findings(wavelit, compiler, kernel, kernel.text)
    if right is None:
        return None
    broken = findings(wavelit, compiler, kernel, ENTRY.sub(rf"\g<0>{FAULT}", kernel.text))
    return right > 0, (broken or 0) > right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wavelit", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clang", default="clang-22")
    arguments = parser.parse_args()
    kernels = [kernel for kernel in map(read, sorted(arguments.folder.rglob("*.cl"))) if kernel]
    print(
        "| Target | Level | Kernels | With a finding | Added barrier found |\n|---|---|---|---|---|"
    )
    for target in TARGETS:
        for level in ("-O0", "-O2"):
            compiler = [arguments.clang, "-target", *target, level, "-gline-tables-only", "-S"]
            compiler += ["-emit-llvm", "-w", *DEFINES]
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                verdicts = pool.map(partial(judge, arguments.wavelit, compiler), kernels)
                judged = [
                    (it.file, pair) for it, pair in zip(kernels, verdicts, strict=True) if pair
                ]
            flagged, found = (sum(pair[side] for _, pair in judged) for side in (0, 1))
            print(f"| {target[0]} | `{level}` | {len(judged)} | {flagged} | {found} |", flush=True)
            for file, (is_flagged, is_found) in judged:
                if is_flagged or not is_found:
                    print(f"  {'flagged' if is_flagged else 'missed'}: {file}")


if __name__ == "__main__":
    main()
