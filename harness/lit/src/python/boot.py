"""Starts wavelit's Python side, whose modules arrive as the first line of standard input.

They do not fit on every system's command line, and wavelit writes no file for them.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
import types

if __name__ == "__main__":
    # Configurations and tests print and start programs, so the exchange leaves those streams.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.dont_write_bytecode = True
    sys.path[:] = [folder for folder in sys.path if folder]
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError):
        for name, source in json.loads(requests.readline()):
            module = sys.modules[name] = types.ModuleType(name)
            exec(compile(source, f"<{name}>", "exec"), vars(module))  # noqa: S102 - our own modules
        module.main(sys.modules["wavelit_channel"].Channel(requests, replies))
