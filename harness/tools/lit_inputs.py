"""Runs each sample suite of lit's own tests under that lit and under wavelit, and lists what differs.

lit_inputs.py WAVELIT llvm/utils/lit
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# These are made to run until a limit that their own test gives them.
ENDLESS = {"max-time", "timeout-hang", "shtest-timeout", "googletest-timeout"}


def results(runner: list[str | Path], suite: Path, report: Path) -> dict[str, str]:
    report.unlink(missing_ok=True)
    command = [*runner, "-j1", "--order=lexical", "-o", report, suite]
    subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    tests = json.loads(report.read_text())["tests"] if report.exists() else []
    return {test["name"]: test["code"] for test in tests}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wavelit", type=Path)
    parser.add_argument("lit", type=Path)
    arguments = parser.parse_args()
    total = different = 0
    with tempfile.TemporaryDirectory() as scratch:
        lit, report = Path(scratch, "llvm/utils/lit"), Path(scratch, "report.json")
        shutil.copytree(arguments.lit, lit, symlinks=True)
        for suite in sorted((lit / "tests/Inputs").iterdir()):
            if not suite.is_dir() or suite.name in ENDLESS:
                continue
            theirs = results([sys.executable, lit / "lit.py"], suite, report)
            ours = results([arguments.wavelit, "run"], suite, report)
            total += len(theirs)
            for name, code in theirs.items():
                if ours.get(name) != code:
                    print(f"{suite.name}: {name}: {code} under lit, {ours.get(name)} here")
                    different += 1
    print(f"{different} of {total} results differ.")


if __name__ == "__main__":
    main()
