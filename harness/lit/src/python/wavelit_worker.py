"""Executes the tests of a format that is written in Python, one at a time.

wavelit starts a process for each worker, in a process group that it can end. On Linux lit's own
workers are forks of the process that loaded the configurations, and formats count on what they
inherit. So the started process only lends its pipes and its group to such a fork, and ends when
that does. Elsewhere it is the worker itself, and gets the tests pickled, as lit's do there.
"""

from __future__ import annotations

import base64
import contextlib
import copy
import json
import os
import pickle
import select
import sys
from typing import Any

from wavelit_channel import Channel, import_lit, printable, remarks

FORKED = b"!"


class Worker:
    def __init__(self, lit_config: Any, tests: list[Any]) -> None:
        self.lit_config = lit_config
        self.tests = tests

    def restore(self, state: dict[str, Any]) -> None:
        """Takes over what `state_of` has saved in another process."""
        sys.path[:] = state["path"]
        os.environ.clear()
        os.environ.update(state["environ"])
        os.chdir(state["cwd"])
        import_lit()
        self.lit_config, self.tests = pickle.loads(base64.b64decode(state["tests"]))

    def execute(
        self,
        number: int,
        exec_root: str,
        environment: dict[str, str],
        retries: int | None,
        marks: dict[str, bool],
    ) -> dict[str, Any]:
        # As under lit, what a format does to a test's configuration does not reach the next test.
        test = copy.deepcopy(self.tests[number], {id(self.lit_config): self.lit_config})
        test.suite.exec_root = exec_root
        test.config.environment.update(environment)
        # wavelit keeps the time. lit's own timer would need psutil.
        test.config.maxIndividualTestTime = self.lit_config._maxIndividualTestTime = 0
        if retries and getattr(test.config, "test_retry_attempts", None) is None:
            test.allowed_retries = retries
        if marks.pop("xfail"):
            test.xfails.append("*")
        vars(test).update({name: True for name, is_set in marks.items() if is_set})
        test.setResult(sys.modules["lit"].worker._execute(test, self.lit_config))
        return describe(test.result)


def describe(result: Any) -> dict[str, Any]:
    output = result.output
    output = output.decode(errors="replace") if isinstance(output, bytes) else str(output or "")
    output += "".join(f"\n{kind}: {message}" for kind, message in remarks)
    micro_results = getattr(result, "microResults", {})
    return {
        "name": result.code.name,
        "label": getattr(result.code, "label", result.code.name),
        "is_failure": bool(result.code.isFailure),
        "output": printable(output),
        "attempts": getattr(result, "attempts", None),
        "allowed_attempts": getattr(result, "max_allowed_attempts", None),
        "seconds": result.elapsed,
        "metrics": {name: data_of(value) for name, value in result.metrics.items()},
        "micro_results": {name: describe(each) for name, each in micro_results.items()},
    }


def data_of(metric: Any) -> object:
    """Python writes NaN and Infinity, which are not JSON."""
    return json.loads(json.dumps(metric.todata(), default=str), parse_constant=str)


def fork_into(offer: dict[str, int], worker: Worker, host: Channel) -> int | None:
    """Forks a worker in place of the process that made `offer`. Returns its id, if that can be."""
    folder = f"/proc/{offer['process']}/fd"
    if sys.platform != "linux" or not os.access(f"{folder}/{offer['lifeline']}", os.W_OK):
        return None
    with contextlib.ExitStack() as opened:
        requests, replies, lifeline = (
            opened.enter_context(open(f"{folder}/{offer[name]}", mode, encoding="utf-8"))
            for name, mode in (("requests", "r"), ("replies", "w"), ("lifeline", "w"))
        )
        sys.stdout.flush()
        process = os.fork()
        if process:
            os.setpgid(process, os.getpgid(offer["process"]))
            os.write(lifeline.fileno(), FORKED)
            return process
        try:
            host.close()
            Channel(requests, replies).serve(worker)
        finally:
            os._exit(0)


def state_of(worker: Worker) -> dict[str, object]:
    """All that a new Python needs to be a worker."""
    pickled = base64.b64encode(pickle.dumps((worker.lit_config, worker.tests))).decode()
    return {"path": sys.path, "environ": dict(os.environ), "cwd": os.getcwd(), "tests": pickled}


def main(channel: Channel) -> None:
    """Offers this process's place. If no fork takes it, the next request is to `restore`."""
    waiting, lifeline = os.pipe()
    pipes = {"requests": channel.requests.fileno(), "replies": channel.replies.fileno()}
    channel.reply({"value": {"process": os.getpid(), "lifeline": lifeline, **pipes}})
    watched = [waiting, pipes["requests"]]
    if sys.platform == "linux" and waiting in select.select(watched, [], [])[0]:
        os.close(lifeline)
        while os.read(waiting, len(FORKED)):
            pass
        return
    channel.serve(Worker(None, []))
