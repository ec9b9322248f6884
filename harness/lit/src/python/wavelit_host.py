"""Loads lit configuration files for wavelit, and finds the tests of formats written in Python.

The process lasts as long as the run, and so does whatever a configuration has started in it.
"""

from __future__ import annotations

import atexit
import copy
import importlib.util
import inspect
import os
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

from wavelit_channel import Channel, import_lit, printable, raise_errors
from wavelit_values import Printed, Values
from wavelit_worker import Worker, fork_into, state_of

# lit would wait for ever for a configuration's thread that is no daemon.
SECONDS_FOR_THREADS = 10

LIMITS = ("RLIMIT_AS", "RLIMIT_FSIZE", "RLIMIT_NOFILE", "RLIMIT_STACK")


class Host:
    """lit's global state, with the configurations and the tests that have been loaded so far."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.configs: list[Any] = []
        self.suites: dict[int, Any] = {}
        self.tests: list[Any] = []
        self.forks: list[int] = []
        self.at_start = process_state()

    def start(self, own: str | None, fallback: str | None, settings: dict[str, Any]) -> int | None:
        """Imports lit, and returns its major version. A configuration suits its tree's own lit."""
        if own is None:
            spec = importlib.util.find_spec("lit")
            if spec is None or spec.origin is None:
                if fallback is None:
                    return None
                own = fallback
        sys.path[:0] = [own] if own else []
        self.lit = import_lit()
        self.values = Values(self.lit)
        self.path = settings["path"]
        self.no_execute = settings["noExecute"]
        self.passed = settings["pass_env"]
        known = {
            **settings,
            "params": dict(settings["params"]),
            "progname": "wavelit",
            "diagnostic_level": "note",
            "order": "smart",
            "isWindows": os.name == "nt",
            "valgrindArgs": [],
        }
        # The constructor changes between releases. What we do not know is a switch, and off.
        arguments = {
            name: known.get(name, False)
            for name, parameter in inspect.signature(
                self.lit.LitConfig.LitConfig
            ).parameters.items()
            if name in known or parameter.default is parameter.empty
        }
        self.lit_config = self.lit.LitConfig.LitConfig(**arguments)
        return int(self.lit.__versioninfo__[0])

    def load(self, path: str | None, base: int | dict[str, Any] | None) -> dict[str, Any]:
        if isinstance(base, int):
            config = copy.deepcopy(self.configs[base])
        else:
            config = self.lit.TestingConfig.TestingConfig.fromdefaults(self.lit_config)
            config.environment.update(
                {key: os.environ[key] for key in self.passed if os.getenv(key)}
            )
            for name, value in (base or {}).items():
                setattr(config, name, self.values.decode(value))
        if path:
            config.load_from_path(path, self.lit_config)
        raise_errors()
        self.configs.append(config)
        now = process_state()
        return {
            "config": len(self.configs) - 1,
            "attributes": self.describe(config),
            "lit": self.lit.__versioninfo__[0],
            "changes": {name: now[name] for name in now if now[name] != self.at_start[name]},
        }

    def describe(self, config: Any) -> dict[str, Any]:
        self.values.is_customised = (
            self.values.lit_is_patched()
            or self.lit_config.noExecute != self.no_execute
            or self.has_own_bash()
        )
        values = {
            **vars(config),
            "recursiveExpansionLimit": getattr(config, "recursiveExpansionLimit", None),
            "maxIndividualTestTime": getattr(config, "maxIndividualTestTime", 0)
            or self.lit_config.maxIndividualTestTime,
            "wavelit_parallelism_groups": {
                **getattr(config, "wavelit_parallelism_groups", {}),
                **self.lit_config.parallelism_groups,
            },
            "wavelit_per_test_coverage": getattr(self.lit_config, "per_test_coverage", False),
            "substitutions": [with_text(each) for each in config.substitutions],
        }
        # A configuration may have changed the current folder.
        for name in ("test_source_root", "test_exec_root"):
            values[name] = values[name] and Path(values[name]).absolute()
        return {name: self.values.encode(value) for name, value in values.items()}

    def has_own_bash(self) -> bool:
        chosen = self.lit_config.bashPath
        usual = shutil.which("bash", path=os.pathsep.join([*self.path, os.getenv("PATH", "")]))
        return bool(chosen) and Path(chosen).resolve() != Path(usual or "").resolve()

    def suite(self, place: dict[str, Any]) -> Any:
        """The first configuration that is asked about stands for a root that Python did not load."""
        if place["suite"] not in self.suites:
            root = self.configs[place["config"] if place["root"] is None else place["root"]]
            suite = self.lit.Test.TestSuite(*place["names"], root)
            suite.test_times = {}
            self.suites[place["suite"]] = suite
        return self.suites[place["suite"]]

    def group(self, place: dict[str, Any]) -> object:
        config = self.configs[place["config"]]
        return group_of(self.lit.Test.Test(self.suite(place), tuple(place["path"]), config))

    def find(self, place: dict[str, Any]) -> list[dict[str, object]]:
        """The tests that a format finds in a folder, or makes of a file that was named."""
        config, suite, path = self.configs[place["config"]], self.suite(place), tuple(place["path"])
        test_format = config.test_format
        if os.path.isdir(suite.getSourcePath(path)):
            found = list(test_format.getTestsInDirectory(suite, path, self.lit_config, config))
        elif getattr(config, "standalone_tests", 0) or not hasattr(test_format, "getTestsForPath"):
            found = [self.lit.Test.Test(suite, path, config)]
        else:
            found = list(test_format.getTestsForPath(suite, path, self.lit_config, config))
        raise_errors()
        self.tests += found
        return [
            {
                "number": number,
                "path": printable("/".join(test.path_in_suite)),
                "source": printable(os.fspath(test.getFilePath())),
                "group": group_of(test),
            }
            for number, test in enumerate(found, len(self.tests) - len(found))
        ]

    def hire(self, offer: dict[str, int]) -> dict[str, object] | None:
        """Forks a worker, or else returns the state for the process that made `offer`."""
        self.forks = [each for each in self.forks if os.waitpid(each, os.WNOHANG)[0] == 0]
        worker = Worker(self.lit_config, self.tests)
        fork = fork_into(offer, worker, self.channel)
        if fork is None:
            return state_of(worker)
        self.forks.append(fork)
        return None


def with_text(substitution: Any) -> Any:
    """Older releases of lit take any value as a replacement, by its text."""
    if not isinstance(substitution, (tuple, list)) or len(substitution) != 2:
        return substitution
    pattern, value = substitution
    if isinstance(value, (str, os.PathLike)) or type(value).__name__ == "SubstituteCaptures":
        return substitution
    return pattern, Printed(value)


def group_of(test: Any) -> str | None:
    group = test.config.parallelism_group
    group = group(test) if callable(group) else group
    return group if isinstance(group, str) else None


def process_state() -> dict[str, object]:
    """What lit's tests inherit from this process, and so from a configuration that changes it."""
    mask = os.umask(0o022)
    os.umask(mask)
    environment = {printable(name): printable(value) for name, value in os.environ.items()}
    state = {"umask": mask, "cwd": printable(os.getcwd()), "environment": environment}
    if sys.platform != "win32":
        import resource

        for name in LIMITS:
            soft = resource.getrlimit(getattr(resource, name))[0]
            state[name] = "unlimited" if soft == resource.RLIM_INFINITY else soft
    return state


def main(channel: Channel) -> None:
    try:
        channel.serve(Host(channel))
    finally:

        def give_up() -> None:
            atexit._run_exitfuncs()
            os._exit(0)

        # Python waits for the threads, and then calls the handlers, this one first.
        timer = threading.Timer(SECONDS_FOR_THREADS, give_up)
        timer.daemon = True
        timer.start()
        atexit.register(timer.cancel)
