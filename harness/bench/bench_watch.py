"""The time from saving a uniformity test under `--watch` to its verdict."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator

from measure import Bench, Row

SAVES = 20
MOST_SECONDS = 0.1
# Longer than the runner takes to go back to waiting.
PAUSE = 0.2


def rows(bench: Bench) -> Iterator[Row]:
    folder = bench.scratch / "tests"
    source = bench.corpus / "upstream/llvm-22/llvm/test/Analysis/UniformityAnalysis"
    shutil.copytree(source, folder, copy_function=shutil.copyfile)
    test = folder / "AMDGPU/intrinsics.ll"
    text, times = test.read_bytes(), []
    argv = [str(bench.wavelit), "run", "--watch", "--llvm=22", str(folder)]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as watcher:
        lines = iter(watcher.stdout or [])
        try:
            next(line for line in lines if b"Total Discovered" in line)
            for _ in range(SAVES):
                time.sleep(PAUSE)
                start = time.perf_counter()
                test.write_bytes(text)
                next(line for line in lines if line.startswith(b"PASS"))
                times.append(time.perf_counter() - start)
        finally:
            watcher.terminate()
    took = statistics.median(times)
    work, target = "from saving a test to its verdict", f"under {MOST_SECONDS * 1000:.0f} ms"
    yield Row(work, "", "", f"{took * 1000:.0f} ms", target, took < MOST_SECONDS)
