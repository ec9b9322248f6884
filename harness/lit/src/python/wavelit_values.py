"""A configuration's attributes as JSON, and back.

Containers travel as [TYPE, CONTENTS], so that sets and tuples keep their type. An object that
wavelit cannot act on stays here, and travels as a number.
"""

from __future__ import annotations

import copy
import os
import re
import shlex
import sys
from collections.abc import Mapping
from collections.abc import Set as AbstractSet
from typing import Any

from wavelit_channel import printable

# Deeper than any setting that wavelit reads. It also stops at a container that holds itself.
DEEPEST_VALUE = 8

INLINE_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}

NATIVE_FORMATS = ("ShTest", "GoogleTest", "ExecutableTest")

KEPT = "wavelit_kept"


class Verbatim(str):
    """A replacement of wavelit's own, in which a backslash is no escape under any lit."""

    __slots__ = ()


class Printed(str):
    """The text of a replacement that is some other kind of value."""

    __slots__ = ()


class Values:
    def __init__(self, lit: Any) -> None:
        self.lit = lit
        self.kept: list[object] = []
        formats = [getattr(lit.formats, name, None) for name in NATIVE_FORMATS]
        classes = [each for known in formats if known for each in known.__mro__]
        self.originals = [
            (owner, name, member)
            for owner in (lit.TestRunner, lit.Test.Test, *classes)
            for name, member in vars(owner).items()
            if callable(member)
        ]
        # Whether lit's own formats are no longer what wavelit's are.
        self.is_customised = False

    def lit_is_patched(self) -> bool:
        return any(vars(owner).get(name) is not member for owner, name, member in self.originals)

    def encode(self, value: Any, depth: int = 0) -> object:
        if value is None or isinstance(value, (bool, int)):
            return value
        if isinstance(value, (Verbatim, Printed)):
            return [type(value).__name__, {"text": printable(value)}]
        if isinstance(value, (str, os.PathLike)):
            return printable(os.fsdecode(value))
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
        self.kept.append(value)
        kept = {KEPT: len(self.kept) - 1}
        if type(value).__name__ == "SubstituteCaptures":
            return "SubstituteCaptures", {**vars(value), **kept}
        for name in () if self.is_customised else NATIVE_FORMATS:
            if behaves_as(value, getattr(self.lit.formats, name, None)):
                fields = {key: getattr(value, key) for key in dir(value) if key[0] != "_"}
                fields = {key: field for key, field in fields.items() if not callable(field)}
                if isinstance(fields.get("run_under"), str):
                    fields["run_under"] = shlex.split(fields["run_under"])
                return name, {**fields, **kept, "python": sys.executable}
        return f"{type(value).__module__}.{type(value).__qualname__}", kept

    def decode(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        name, contents = value
        if isinstance(contents, list):
            return {"list": list, "tuple": tuple, "set": set}[name](map(self.decode, contents))
        if KEPT in contents:
            return copy.deepcopy(self.kept[contents[KEPT]])
        fields = {key: self.decode(field) for key, field in contents.items()}
        if name == "ShTest":
            script_format = self.lit.formats.ShTest()
            vars(script_format).update(fields)
            return script_format
        marked = {"Verbatim": Verbatim, "Printed": Printed}.get(name)
        return marked(fields["text"]) if marked else fields


def behaves_as(value: object, known: type | None) -> bool:
    """Whether `value` is of a known format, with nothing but its settings changed."""
    if known is None or not isinstance(value, known):
        return False
    methods = [name for name in dir(known) if not name.startswith("__")]
    return all(
        name not in vars(value) and getattr(type(value), name) == getattr(known, name)
        for name in methods
    )
