"""The exchange with wavelit: one line of JSON asks, and one answers.

A request is [METHOD, ARGUMENTS]. A reply has the method's value or its failure, and the remarks
that lit made meanwhile.
"""

from __future__ import annotations

import importlib
import json
import sys
import traceback
from typing import IO, Any

remarks: list[tuple[str, str]] = []


class FatalError(BaseException):
    """A configuration has given up. Like SystemExit, it passes through `except Exception`."""


class Channel:
    def __init__(self, requests: IO[str], replies: IO[str]) -> None:
        self.requests = requests
        self.replies = replies

    def serve(self, server: object) -> None:
        """Calls the methods of `server` until wavelit has no more to ask."""
        for line in self.requests:
            method, arguments = json.loads(line)
            if method == "exit":
                return
            try:
                self.reply({"value": getattr(server, method)(**arguments)})
            except FatalError as error:
                self.reply({"failure": printable(str(error)).rstrip()})
            except SystemExit as error:
                self.reply({"failure": printable(f"it called sys.exit({error.code!r})")})
            except Exception:  # noqa: BLE001 - a configuration's function can raise anything
                self.reply({"failure": printable(traceback.format_exc()).rstrip()})

    def reply(self, answer: dict[str, object]) -> None:
        sys.stdout.flush()
        print(json.dumps({**answer, "remarks": remarks}), file=self.replies, flush=True)
        remarks.clear()

    def close(self) -> None:
        self.requests.close()
        self.replies.close()


def import_lit() -> Any:
    """Imports lit, and has it make its remarks to wavelit."""
    for module in ("LitConfig", "Test", "TestRunner", "TestingConfig", "formats", "util", "worker"):
        importlib.import_module(f"lit.{module}")
    lit = sys.modules["lit"]
    lit.LitConfig.LitConfig._write_message = record
    # wavelit ends a test's processes itself, so lit's need for psutil does not apply.
    lit.LitConfig.LitConfig.maxIndividualTestTimeIsSupported = (True, "")
    return lit


def record(_lit_config: object, kind: str, message: object) -> None:
    if kind == "fatal":
        raise FatalError(describe_fatal(str(message)))
    if kind != "debug":
        remarks.append((kind, printable(str(message))))


def raise_errors() -> None:
    """After an error lit goes on loading, but runs no test."""
    errors = [message for kind, message in remarks if kind == "error"]
    if errors:
        raise FatalError("\n".join(errors))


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


def printable(text: str) -> str:
    """Replaces the lone surrogates that stand for undecodable bytes, which JSON cannot carry."""
    return text.encode(errors="replace").decode()
