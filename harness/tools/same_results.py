"""Runs a seeded sample of llvm/test under several runners, and lists the results that differ.

    same_results.py llvm-project/llvm /usr/lib/llvm-22 10000 'wavelit run' 'wavelit run --resident'

The tests use the tree's own configuration, with the installed tools. The sample has some of every
top-level folder. The first runner is the reference.
"""

import argparse
import json
import random
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

LARGEST_TEST = 8192
LEAST_OF_A_FOLDER = 20


def sample(runner: list[str], sources: Path, site: Path, count: int) -> list[str]:
    listing = subprocess.run(
        [*runner, "--show-tests", site], capture_output=True, text=True, check=False
    )
    lines = listing.stdout.splitlines()
    names = sorted(line.split(" :: ")[1] for line in lines if line.startswith("  LLVM :: "))
    names = [name for name in names if (sources / name).stat().st_size <= LARGEST_TEST]
    random.Random(0).shuffle(names)
    places: defaultdict[str, int] = defaultdict(int)

    def is_spare(name: str) -> bool:
        folder = name.partition("/")[0]
        places[folder] += 1
        return places[folder] > LEAST_OF_A_FOLDER

    return sorted(names, key=is_spare)[:count]


def results(runner: list[str], listing: Path) -> dict[str, str]:
    report = listing.with_name("report.json")
    options = ["-s", "--test-output=off", "--timeout=60", "-o", str(report), f"@{listing}"]
    with listing.with_name("log").open("w+") as log:
        subprocess.run([*runner, *options], stdout=log, check=False)
        log.seek(0)
        # The summary names any test that failed resident and passed when it was confirmed.
        print("".join(log.read().partition("\nTesting Time")[1:]).partition("Common causes")[0])
    return {test["name"]: test["code"] for test in json.loads(report.read_text())["tests"]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("count", type=int)
    parser.add_argument("runners", type=shlex.split, nargs="+")
    arguments = parser.parse_args()
    source, (first, *others) = arguments.source.absolute(), arguments.runners
    with tempfile.TemporaryDirectory() as scratch:
        make_site = Path(__file__).with_name("lit_site.py")
        subprocess.check_call([sys.executable, make_site, source, arguments.prefix, scratch])
        site, listing = Path(scratch, "test"), Path(scratch, "tests")
        names = sample(first, source / "test", site, arguments.count)
        listing.write_text("".join(f"{site / name}\n" for name in names))
        expected, different = results(first, listing), 0
        for runner in others:
            found = results(runner, listing)
            for name in (name for name, code in expected.items() if found.get(name) != code):
                print(f"{name}: {expected[name]}, but {found.get(name)} under {shlex.join(runner)}")
                different += 1
    folders = len({name.partition("/")[0] for name in names})
    print(f"{different} differ, of {dict(Counter(expected.values()))} in {folders} folders.")
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())
