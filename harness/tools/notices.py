"""The notices of all that is linked into the binary, from the lock file and the toolchain."""

import html
import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Package = dict[str, Any]

NOTICE_FILE = re.compile(r"(?i)(licen[cs]e|copying|copyright|notice|unlicense)")
GLIBC_TERMS = [Path("/usr/share/doc/libc6/copyright"), Path("/usr/share/common-licenses/LGPL-2.1")]

LLVM = """\
The tables of intrinsics, opcodes and registers are read from the LLVM project, by its contributors,
under Apache-2.0 WITH LLVM-exception. The file LICENSE has that text.
"""

GLIBC = """\
This binary is linked statically with the GNU C Library, which is covered by the GNU Lesser General
Public License, version 2.1 or later. You may change that library, link wavelit with your version,
and reverse engineer the result to debug it. The sources of both are in {sources},
which is offered at the same place as this package. To link again, install your library, unpack
that archive, and run `cargo build --release --offline` in it.

GCC's runtime library is linked in too, under the GCC Runtime Library Exception.
"""


def metadata(target: str) -> Package:
    command = ["cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", target]
    found: Package = json.loads(subprocess.check_output(command))
    return found


def linked(workspace: Package) -> list[Package]:
    """Other people's crates in the binary. Macros and build scripts leave no code of their own."""
    packages = {package["id"]: package for package in workspace["packages"]}
    nodes = {node["id"]: node for node in workspace["resolve"]["nodes"]}
    waiting, seen = [workspace["resolve"]["root"]], set()
    while waiting:
        crate = waiting.pop()
        is_macro = any("proc-macro" in each["kind"] for each in packages[crate]["targets"])
        if crate not in seen and not is_macro:
            seen.add(crate)
            for dependency in nodes[crate]["deps"]:
                if any(use["kind"] is None for use in dependency["dep_kinds"]):
                    waiting.append(dependency["pkg"])
    return [packages[crate] for crate in sorted(seen) if packages[crate]["source"]]


def texts_of(crate: Package) -> list[str]:
    files = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
    files = [file for file in files if NOTICE_FILE.match(file.name) and file.is_file()]
    texts = [file.read_text("utf-8") for file in files if file.suffix != ".rs"]
    credit = ", ".join(crate["authors"]) or crate["repository"]
    return texts or [f"By {credit}. The crate names its licence, and carries no text.\n"]


def standard_library() -> str:
    root = Path(subprocess.check_output(["rustc", "--print=sysroot"], text=True).strip())
    page = (root / "share/doc/rust/COPYRIGHT-library.html").read_text("utf-8")
    text = html.unescape(re.sub(r"(?s)<head>.*?</head>|<[^>]*>", "", page))
    return re.sub(r"\n\s*\n", "\n\n", text)


def sections(workspace: Package, glibc_sources: str | None) -> Iterator[tuple[str, str]]:
    yield "LLVM", LLVM
    users = defaultdict(list)
    for crate in linked(workspace):
        for text in texts_of(crate):
            users[text].append(f"{crate['name']} {crate['version']} ({crate['license']})")
    for text, crates in users.items():
        yield "\n".join(crates), text
    yield "Rust's standard library", standard_library()
    if glibc_sources:
        terms = [file.read_text("utf-8") for file in GLIBC_TERMS]
        yield "The GNU C Library", "\n".join([GLIBC.format(sources=glibc_sources), *terms])


def notices(workspace: Package, glibc_sources: str | None) -> str:
    """`glibc_sources` names the archive of sources, for a binary that holds glibc."""
    rule = "=" * 80
    parts = sections(workspace, glibc_sources)
    return "\n".join(f"{rule}\n{title}\n{rule}\n\n{text}" for title, text in parts)
