"""Times wavelit beside LLVM's own tools, in one run, and prints Markdown tables."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from measure import Bench

# Each `bench_NAME.py` beside this file has a function `rows(bench) -> Iterator[Row]`.
GROUPS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))


def newest(venv: Path | None) -> tuple[Path | None, Path | None]:
    """lit, and the FileCheck binary itself: the one in `bin` is a Python script that starts it."""
    if not venv:
        return None, None
    binaries = venv.absolute().glob("lib/*/site-packages/llvm_testing_tools/binaries/FileCheck")
    return venv.absolute() / "bin/lit", next(binaries, None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wavelit", type=Path, required=True, help="a release build")
    parser.add_argument("--llvm", type=Path, required=True, help="LLVM 22's bin folder")
    parser.add_argument("--lit", type=Path, required=True, help="LLVM 22's lit")
    parser.add_argument("--corpus", type=Path, required=True, help="holds upstream/")
    parser.add_argument("--tree", type=Path, help="a whole checkout of LLVM 22")
    parser.add_argument("--peers", type=Path, help="a venv with lit and llvm-testing-tools")
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; all by default")
    args = parser.parse_args()
    if unknown := set(args.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")

    wavelit, llvm, lit, corpus = map(
        Path.absolute, (args.wavelit, args.llvm, args.lit, args.corpus)
    )
    tree = args.tree and args.tree.absolute()
    missed = 0
    for group in args.groups or GROUPS:
        print(f"\n## {group}\n\n| Work | Peer | wavelit | Result | Target |\n|---|---|---|---|---|")
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(wavelit, llvm, lit, corpus, Path(scratch), tree, *newest(args.peers))
            for row in importlib.import_module(f"bench_{group}").rows(bench):
                target = row.target if row.met else f"{row.target} (MISSED)"
                cells = (row.work, row.peer, row.ours, row.result, target)
                print(f"| {' | '.join(cells)} |", flush=True)
                missed += not row.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
