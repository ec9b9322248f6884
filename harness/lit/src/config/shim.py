"""Loads lit configuration files for wavelit, and describes the results as data.

Each request and each reply is one line of JSON. The first request holds the run's settings.
Containers travel as [TYPE, CONTENTS], so that sets and tuples keep their type.
"""

from __future__ import annotations

import contextlib
import copy
import importlib
import importlib.util
import inspect
import json
import os
import re
import shlex
import shutil
import sys
import traceback
from collections.abc import Iterator, Mapping
from collections.abc import Set as AbstractSet
from pathlib import Path
from typing import Any

# Deeper than any setting that wavelit reads. It also stops at a container that holds itself.
DEEPEST_VALUE = 8

# Before this release, lit took any value as a replacement, such as a number or None.
TEXT_REPLACEMENTS_SINCE = 22

INLINE_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}

NO_LIT = (
    "Python cannot find the lit package: install it (pip install lit), or name the folder that "
    "holds it, such as llvm/utils/lit, in PYTHONPATH"
)


class UnavailableError(Exception):
    """The lit package is missing."""


class FatalError(BaseException):
    """A configuration has given up. Like SystemExit, it passes through `except Exception`."""


def tree_packages(config: Path) -> Iterator[Path]:
    """Where the checkout that a configuration belongs to may keep its own lit."""
    text = config.read_text(errors="replace")
    named = re.findall(r"""config\.llvm_src_root\s*=\s*(?:path\()?r?["']([^"']+)""", text)
    for root in [*(config.parent / name for name in named), *config.parents]:
        yield root / "utils/lit"
        yield root / "llvm/utils/lit"


def installed_packages(path: list[str]) -> Iterator[Path]:
    """Where packagers put a lit that this Python does not import by itself."""
    search = os.pathsep.join([*path, os.environ.get("PATH", "")])
    names = ["lit", "llvm-lit", *(f"lit-{release}" for release in range(40, 13, -1))]
    programs = [shutil.which(name, path=search) for name in names]
    for prefix in (Path(program).resolve().parent.parent for program in programs if program):
        yield prefix / "utils/lit"
        yield prefix / "build/utils/lit"
        yield from prefix.glob("lib/python3*/site-packages")


def import_lit(near: Path, path: list[str]) -> Any:
    """Imports the tree's own lit if it has one, since a configuration suits its own release."""

    def first(folders: Iterator[Path]) -> Path | None:
        return next((each for each in folders if (each / "lit/LitConfig.py").is_file()), None)

    folder = first(tree_packages(near))
    if folder is None:
        spec = importlib.util.find_spec("lit")
        if spec is None or spec.origin is None:
            folder = first(installed_packages(path))
            if folder is None:
                raise UnavailableError(NO_LIT)
    if folder is not None:
        sys.path.insert(0, str(folder))
    for module in ("LitConfig", "Test", "TestingConfig", "formats", "util"):
        importlib.import_module(f"lit.{module}")
    return sys.modules["lit"]


class Session:
    """lit's global state, and the configurations loaded so far."""

    def __init__(self, settings: dict[str, Any], messages: list[tuple[str, str]]) -> None:
        self.lit = import_lit(Path(settings["near"]), settings["path"])
        self.messages = messages
        self.errors: list[str] = []
        self.configs: list[Any] = []
        self.lit_config = self.make_lit_config(settings)
        self.no_execute = self.lit_config.noExecute

    def make_lit_config(self, settings: dict[str, Any]) -> Any:
        base = self.lit.LitConfig.LitConfig
        overrides = {
            "_write_message": self.record,
            # wavelit ends a test's processes itself, so lit's need for psutil does not apply.
            "maxIndividualTestTimeIsSupported": (True, ""),
        }
        known = {
            **settings,
            "params": dict(settings["params"]),
            "progname": "wavelit",
            "diagnostic_level": "note",
            "order": "smart",
            "valgrindArgs": [],
        }
        # The constructor changes between releases. What we do not know is a switch, and off.
        arguments = {
            name: known.get(name, False)
            for name, parameter in inspect.signature(base).parameters.items()
            if name in known or parameter.default is parameter.empty
        }
        return type("LitConfig", (base,), overrides)(**arguments)

    def record(self, kind: str, message: object) -> None:
        if kind == "fatal":
            raise FatalError(self.describe_fatal(str(message)))
        if kind == "error":
            self.errors.append(str(message))
        elif kind in ("note", "warning"):
            self.messages.append((kind, printable(str(message))))

    @staticmethod
    def describe_fatal(message: str) -> str:
        """lit reports a nested failure once for each file that was being loaded; we do it once."""
        error = sys.exc_info()[1]
        if isinstance(error, FatalError):
            return str(error)
        if error is None or not message.startswith("unable to parse config file"):
            return message
        frames = error.__traceback__.tb_next if error.__traceback__ else None
        lines = traceback.format_exception(type(error), error, frames)
        return "Python failed in this configuration; correct the line below\n" + "".join(lines)

    def load(self, path: str, base: int | dict[str, Any] | None) -> dict[str, Any]:
        if isinstance(base, int):
            config = copy.deepcopy(self.configs[base])
        else:
            config = self.lit.TestingConfig.TestingConfig.fromdefaults(self.lit_config)
            for name, value in (base or {}).items():
                setattr(config, name, self.decode(value))
        config.load_from_path(path, self.lit_config)
        self.errors += [f"setting lit_config.{name} is not supported" for name in self.overridden()]
        if self.errors:
            errors, self.errors = self.errors, []
            raise FatalError("\n".join(errors))
        self.configs.append(config)
        return {"config": len(self.configs) - 1, "attributes": self.describe(config)}

    def overridden(self) -> Iterator[str]:
        """The settings of the whole run that a configuration has changed."""
        if self.lit_config.noExecute != self.no_execute:
            yield "noExecute"
        chosen = self.lit_config.bashPath
        search = os.pathsep.join([*self.lit_config.path, os.environ.get("PATH", "")])
        usual = shutil.which("bash", path=search)
        if chosen and Path(chosen).resolve() != Path(usual or "").resolve():
            yield "bashPath"

    def group(self, number: int, source: str, path: str) -> object:
        config, parts = self.configs[number], tuple(path.split("/"))
        root = str(Path(source).parents[len(parts) - 1])
        suite = self.lit.Test.TestSuite(config.name, root, config.test_exec_root or root, config)
        return config.parallelism_group(self.lit.Test.Test(suite, parts, config))

    def describe(self, config: Any) -> dict[str, Any]:
        values = {
            **vars(config),
            "recursiveExpansionLimit": getattr(config, "recursiveExpansionLimit", None),
            "wavelit_parallelism_groups": {
                **getattr(config, "wavelit_parallelism_groups", {}),
                **self.lit_config.parallelism_groups,
            },
            "wavelit_per_test_coverage": getattr(self.lit_config, "per_test_coverage", False),
        }
        # A configuration may have changed the current folder.
        for name in ("test_source_root", "test_exec_root"):
            values[name] = values[name] and Path(values[name]).absolute()
        if not hasattr(config, "wavelit_bundled_tools"):
            values["wavelit_lit_version"] = self.lit.__versioninfo__[0]
        if self.lit.__versioninfo__[0] < TEXT_REPLACEMENTS_SINCE:
            values["substitutions"] = [(name, str(text)) for name, text in config.substitutions]
        for owner in (self.lit_config, config):
            if getattr(owner, "maxIndividualTestTime", 0):
                values["wavelit_timeout"] = owner.maxIndividualTestTime
        return {name: self.encode(value, 0) for name, value in values.items()}

    def encode(self, value: Any, depth: int) -> object:
        if value is None or isinstance(value, (bool, int)):
            return value
        if isinstance(value, (str, os.PathLike)):
            return printable(os.fspath(value))
        if isinstance(value, re.Pattern):
            flags = "".join(letter for letter, flag in INLINE_FLAGS.items() if value.flags & flag)
            return printable(f"(?{flags}){value.pattern}" if flags else str(value.pattern))
        if depth < DEEPEST_VALUE:
            for name, kind in (("list", list), ("tuple", tuple), ("set", AbstractSet)):
                if isinstance(value, kind):
                    return [name, [self.encode(item, depth + 1) for item in list(value)]]
        name, fields = self.fields(value) if depth < DEEPEST_VALUE else ("object", {})
        return [name, {printable(str(key)): self.encode(fields[key], depth + 1) for key in fields}]

    def fields(self, value: Any) -> tuple[str, dict[str, Any]]:
        """Names an object after the class of lit's that it behaves as, or else after its own."""
        if isinstance(value, Mapping):
            return "dict", dict(value)
        if type(value).__name__ == "SubstituteCaptures":
            return "SubstituteCaptures", vars(value)
        for name in ("ShTest", "GoogleTest", "ExecutableTest"):
            if behaves_as(value, getattr(self.lit.formats, name, None)):
                fields = {**vars(value), "python": sys.executable}
                if isinstance(fields.get("run_under"), str):
                    fields["run_under"] = shlex.split(fields["run_under"])
                return name, fields
        return f"{type(value).__module__}.{type(value).__qualname__}", {}

    def decode(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        name, contents = value
        if isinstance(contents, list):
            return {"list": list, "tuple": tuple, "set": set}[name](map(self.decode, contents))
        fields = {key: self.decode(field) for key, field in contents.items()}
        if name == "ShTest":
            script_format = self.lit.formats.ShTest()
            vars(script_format).update(fields)
            return script_format
        return fields


def behaves_as(value: object, known: type | None) -> bool:
    """Whether `value` is of a known format, with nothing overridden."""
    if known is None or not isinstance(value, known):
        return False
    methods = [name for name in dir(known) if not name.startswith("__")]
    return all(
        name not in vars(value) and getattr(type(value), name) == getattr(known, name)
        for name in methods
    )


def printable(text: str) -> str:
    """Replaces the lone surrogates that stand for undecodable bytes, which JSON cannot carry."""
    return text.encode(errors="replace").decode()


def serve() -> None:
    # Configurations print and start programs, so the exchange moves off the standard streams.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.dont_write_bytecode = True
    sys.path[:] = [folder for folder in sys.path if folder]

    session = None
    messages: list[tuple[str, str]] = []
    for line in requests:
        request = json.loads(line)
        reply: dict[str, object] = {"messages": messages}
        try:
            if session is None:
                session = Session(request, messages)
            elif "load" in request:
                reply["value"] = session.load(request["load"], request["base"])
            else:
                reply["value"] = session.group(request["group"], request["source"], request["path"])
        except UnavailableError as error:
            reply["failure"] = {"unavailable": str(error)}
        except FatalError as error:
            reply["failure"] = {"failed": printable(str(error)).rstrip()}
        except SystemExit as error:
            reply["failure"] = {"failed": printable(f"it called sys.exit({error.code!r})")}
        except Exception:  # noqa: BLE001 - a configuration's function can raise anything
            reply["failure"] = {"failed": printable(traceback.format_exc()).rstrip()}
        sys.stdout.flush()
        print(json.dumps(reply), file=replies, flush=True)
        messages.clear()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError):
        serve()
