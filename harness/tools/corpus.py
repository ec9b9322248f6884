"""Fetches the upstream tests that wavelit's tests and benchmarks read, as corpus.txt lists them.

Each tree is a sparse, shallow checkout, so only the listed files are downloaded.
"""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Tree:
    """Some paths of one revision of a repository, and the folder that they go into."""

    name: str
    repository: str
    revision: str
    paths: list[str] = field(default_factory=list)


def read_list(text: str) -> Iterator[Tree]:
    for section in text.split("\n[")[1:]:
        heading, *lines = section.splitlines()
        name, repository, revision = heading.removesuffix("]").split()
        tree = Tree(name, repository, revision)
        folder = ""
        for line in filter(None, lines):
            if line.startswith(" "):
                tree.paths += [folder + name for name in line.split()]
            elif line.endswith(":"):
                folder = line.removesuffix(":") + "/"
            else:
                tree.paths.append(line)
        yield tree


def fetch(tree: Tree, url: str, folder: Path) -> None:
    """Renamed only when whole, so that an interrupted checkout is not taken for a finished one."""
    partial = folder.with_name(folder.name + ".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)

    def git(*arguments: str, stdin: str = "") -> None:
        subprocess.run(["git", "-C", partial, *arguments], input=stdin, text=True, check=True)

    git("init", "--quiet")
    git("remote", "add", "origin", url)
    git("fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", tree.revision)
    patterns = "".join(f"/{path}\n" for path in tree.paths)
    git("sparse-checkout", "set", "--no-cone", "--stdin", stdin=patterns)
    git("-c", "core.autocrlf=false", "checkout", "--quiet", "FETCH_HEAD")
    if missing := [path for path in tree.paths if not (partial / path).exists()]:
        raise FileNotFoundError(f"{tree.revision} of {url} lacks {', '.join(missing)}")
    shutil.rmtree(partial / ".git")
    partial.rename(folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the trees go into its folder `upstream`")
    parser.add_argument("names", nargs="*", help="the trees to fetch; all by default")
    parser.add_argument("--host", default="https://github.com", help="where repositories are")
    parser.add_argument("--list", type=Path, default=Path(__file__).with_suffix(".txt"))
    args = parser.parse_args()
    trees = {tree.name: tree for tree in read_list(args.list.read_text())}
    if unknown := set(args.names) - set(trees):
        parser.error(f"no such tree: {', '.join(sorted(unknown))}")
    for name in args.names or trees:
        folder = args.corpus / "upstream" / name
        if folder.exists():
            continue
        print(f"Fetching {name} from {trees[name].revision}", flush=True)
        try:
            fetch(trees[name], f"{args.host}/{trees[name].repository}", folder)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"error: cannot fetch {name}: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
