#!/usr/bin/env python3
"""Regenerates the IR front end's tables in analyzer/data/ir from LLVM's own definitions.

    intrinsics.py 22 "$(llvm-config-22 --prefix)"        # an installed LLVM, with its headers
    intrinsics.py 24 llvm-project/llvm --tblgen PROGRAM  # a source tree that was never built

The base release gets a whole table and the DWARF names. Any other gets only what differs from its
neighbour on the base's side, so regenerate outwards from the base.
analyzer/src/ir/model/intrinsic describes the format.
"""

import argparse
import hashlib
import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

BASE_RELEASE = 22
FIRST_WITH_UNIFORMITY = 16
DATA = Path(__file__).resolve().parent.parent / "data" / "ir"
TARGETS = {"", "amdgcn", "nvvm", "r600", "spv"}
REMOVED = "x"

Record = dict[str, Any]
Table = dict[str, str]

FUNCTION_ATTRIBUTES = {
    "IntrCold": "cold",
    "IntrConvergent": "convergent",
    "IntrNoCallback": "nocallback",
    "IntrNoCreateUndefOrPoison": "nocreateundeforpoison",
    "IntrNoDuplicate": "noduplicate",
    "IntrNoFree": "nofree",
    "IntrNoMerge": "nomerge",
    "IntrNoReturn": "noreturn",
    "IntrNoSync": "nosync",
    "IntrSpeculatable": "speculatable",
    "IntrStrictFP": "strictfp",
    "IntrWillReturn": "willreturn",
}
PARAMETER_ATTRIBUTES = {
    "Align": "align {Align}",
    "Dereferenceable": "dereferenceable({Bytes})",
    "ImmArg": "immarg",
    "NoAlias": "noalias",
    "NoCapture": "nocapture",
    "NonNull": "nonnull",
    "NoUndef": "noundef",
    "Range": "range({Lower}, {Upper})",
    "ReadNone": "readnone",
    "ReadOnly": "readonly",
    "Returned": "returned",
    "WriteOnly": "writeonly",
}
# Every release reads the oldest spelling of an attribute, so tables that use it differ less.
MEMORY_ATTRIBUTES = {
    "IntrArgMemOnly": "argmemonly",
    "IntrInaccessibleMemOnly": "inaccessiblememonly",
    "IntrInaccessibleMemOrArgMemOnly": "inaccessiblemem_or_argmemonly",
    "IntrReadMem": "readonly",
    "IntrWriteMem": "writeonly",
}
OVERLOADS = {
    "Any": "any",
    "fAny": "anyfloat",
    "iAny": "anyint",
    "iPTRAny": "anyscalarptr",
    "pAny": "anyscalarptr",
    "vAny": "anyvector",
}
DEPENDENT_TYPES = {
    "LLVMHalfElementsVectorType": "part",
    "LLVMMatchType": "same",
    "LLVMPointerToElt": "p0*element",
    "LLVMOneNthElementsVectorType": "part",
    "LLVMScalarOrSameVectorWidth": "width",
    "LLVMVectorElementType": "element",
    "LLVMVectorOfAnyPointersToElt": "pointers",
}
SPECIAL_TYPES = {"isVoid": "...", "MetadataVT": "metadata", "OtherVT": "{}"}
DWARF_FAMILIES = ["APPLE_ENUM_KIND", "ATE", "CC", "LANG", "LNAME", "OP", "TAG", "VIRTUALITY"]


class Records:
    """What TableGen makes of LLVM's intrinsic definitions."""

    def __init__(self, tblgen: Path, llvm: Path) -> None:
        text = 'include "llvm/IR/Intrinsics.td"\n'
        classes = llvm / "lib/Target/AMDGPU/AMDGPUSearchableTables.td"
        if classes.exists():
            text += f'include "llvm/TableGen/SearchableTable.td"\ninclude "{classes}"\n'
        command = [str(tblgen), "--dump-json", "-I", str(llvm / "include")]
        done = subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True)
        self.records: dict[str, Record] = json.loads(done.stdout)

    def of_class(self, name: str) -> list[Record]:
        return [self.records[member] for member in self.records["!instanceof"].get(name, [])]

    def follow(self, reference: Record) -> Record:
        return self.records[reference["def"]]


def name_of(intrinsic: Record) -> str:
    name: str = intrinsic["LLVMName"] or intrinsic["!name"].replace("_", ".")
    return name.split(".", 1)[1]


def type_term(records: Records, record: Record) -> str:
    kind: str = record["!superclasses"][-1]
    # Before release 17, a type has fields in place of this encoding.
    code: list[int] = record.get("Sig", [])
    value_type: str = record["VT"]["def"]
    if kind == "LLVMAnyPointerToElt":
        return "anyscalarptr"
    if value_type in OVERLOADS or "LLVMAnyType" in record["!superclasses"]:
        if len(code) < 3:
            return OVERLOADS[value_type]
        shape, element = divmod(code[2], 16)
        return "any" + ["", "vector", "scalar"][shape] + ["", "int", "float", "ptr"][element]
    if "AddrSpace" in record and "ElTy" in record:
        return f"p{record['AddrSpace']}*{type_term(records, records.follow(record['ElTy']))}"
    if kind == "LLVMQualPointerType":
        return f"p{code[1] if len(code) > 1 else 0}"
    if kind == "LLVMType":
        return SPECIAL_TYPES.get(value_type, value_type)
    term = f"{DEPENDENT_TYPES[kind]}:{record.get('OverloadIndex', record.get('Number'))}"
    if kind == "LLVMHalfElementsVectorType":
        return f"{term}:2"
    if kind == "LLVMOneNthElementsVectorType":
        return f"{term}:{code[2]}"
    if kind == "LLVMScalarOrSameVectorWidth" and not code:
        return f"{term}:{record['ElTy']['def']}"
    if kind == "LLVMScalarOrSameVectorWidth":
        element_type = next(t for t in records.of_class("LLVMType") if t["Sig"] == code[2:])
        return f"{term}:{type_term(records, element_type)}"
    return term


def memory_attributes(names: set[str]) -> list[str]:
    if "IntrNoMem" in names:
        return [] if "IntrHasSideEffects" in names else ["readnone"]
    return [word for name, word in MEMORY_ATTRIBUTES.items() if name in names]


def function_attributes(records: Records, intrinsic: Record) -> str:
    names = {reference["def"] for reference in intrinsic["IntrProperties"]}
    if not intrinsic["DisableDefaultAttributes"]:
        names |= {p["!name"] for p in records.of_class("IntrinsicProperty") if p["IsDefault"]}
    if "IntrNoReturn" in names:
        names.discard("IntrWillReturn")
    words = [word for name, word in FUNCTION_ATTRIBUTES.items() if name in names]
    words += [] if "Throws" in names else ["nounwind"]
    return " ".join([*sorted(words), *memory_attributes(names)])


def argument_comment(records: Records, info: Record) -> str:
    parts = [records.follow(reference) for reference in info["Properties"]]
    name = "".join(part.get("Name", "") for part in parts)
    printer = "".join(part.get("FuncName", "") for part in parts).removeprefix("print")
    return f"{info['ArgNo'] - 1}:{name}:{printer}"


def shape_of(records: Records, intrinsic: Record) -> str:
    """Signature, argument comments, then attributes of the function, result and parameters."""
    results, parameters = (
        [type_term(records, records.follow(reference)) for reference in intrinsic[field]]
        for field in ("RetTypes", "ParamTypes")
    )
    comments = []
    attributes: dict[int, list[str]] = defaultdict(list)
    for item in map(records.follow, intrinsic["IntrProperties"]):
        kind = item["!superclasses"][-1]
        if kind == "ArgInfo":
            comments.append(argument_comment(records, item))
        elif kind != "IntrinsicProperty":
            attributes[item["ArgNo"]].append(PARAMETER_ATTRIBUTES[kind].format_map(item))
    columns = [" ".join([*results, "<-", *parameters]), " ".join(comments)]
    columns.append(function_attributes(records, intrinsic))
    columns += [" ".join(attributes[index]) for index in range(max(attributes, default=-1) + 1)]
    return "\t".join(columns)


def declared_classes(records: Records) -> Table:
    """The uniformity classes that a source tree declares."""
    return {
        name_of(records.follow(entry["Intr"])): letter
        for name, letter in (("SourceOfDivergence", "s"), ("AlwaysUniform", "u"))
        for entry in records.of_class(name)
    }


def probed_classes(opt: Path, names: list[str], release: int) -> Table:
    """Calls each intrinsic on a uniform and on a divergent value, with the verifier off."""
    lines = [f"declare i7 @llvm.{name}(i7)" for name in names]
    lines.append("define amdgpu_gs void @probe(i7 inreg %uniform, i7 %divergent) {")
    for value in ("uniform", "divergent"):
        lines += [f"%{value}.{name} = call i7 @llvm.{name}(i7 %{value})" for name in names]
    lines.append("ret void }")
    analysis = "uniformity" if release >= FIRST_WITH_UNIFORMITY else "divergence"
    command = [str(opt), "-mtriple=amdgcn--", f"-passes=print<{analysis}>"]
    command += ["-disable-verify", "-disable-output"]
    done = subprocess.run(
        command, input="\n".join(lines), capture_output=True, text=True, check=True
    )
    marked = set(re.findall(r"DIVERGENT: +%(\w+)\.(\S+) =", done.stderr))
    sources = {name: "s" for name in names if ("uniform", name) in marked}
    return sources | {name: "u" for name in names if ("divergent", name) not in marked}


def intrinsic_table(records: Records, llvm: Path, release: int) -> Table:
    intrinsics = {
        name_of(intrinsic): intrinsic
        for intrinsic in records.of_class("Intrinsic")
        if intrinsic["TargetPrefix"] in TARGETS
    }
    amdgpu_names = [name for name in intrinsics if name.startswith(("amdgcn.", "r600."))]
    classes = declared_classes(records) or probed_classes(llvm / "bin/opt", amdgpu_names, release)
    table: Table = {}
    for name, intrinsic in intrinsics.items():
        shape = shape_of(records, intrinsic)
        key = "#" + hashlib.sha256(shape.encode()).hexdigest()[:6]
        if table.setdefault(key, shape) != shape:
            raise SystemExit(f"two shapes share the key {key}: make keys longer")
        table[name] = f"{classes.get(name, '-')}\t{key}"
    return table


def dwarf_table(llvm: Path) -> Table:
    folder = llvm / "include/llvm/BinaryFormat"
    pattern = rf"^HANDLE_DW_({'|'.join(DWARF_FAMILIES)})\((\w+),\s*(\w+)"
    found = re.findall(pattern, (folder / "Dwarf.def").read_text(), re.MULTILINE)
    table = {f"DW_{family}_{name}": str(int(code, 0)) for family, code, name in found}
    pattern = r"^\s*(DW_(?:OP_LLVM|MACINFO)_\w+) = (0x[0-9a-f]+)"
    found = re.findall(pattern, (folder / "Dwarf.h").read_text(), re.MULTILINE)
    return table | {name: str(int(code, 0)) for name, code in found}


def read_table(path: Path) -> Table:
    rows = (line.partition("\t") for line in path.read_text().splitlines())
    return {key: rest for key, _, rest in rows}


def write_table(path: Path, table: Table) -> None:
    path.write_text("".join(f"{key}\t{table[key]}\n" for key in sorted(table)))


def difference(table: Table, base: Table) -> Table:
    removed = {key: REMOVED for key in base if key not in table and not key.startswith("#")}
    return removed | {key: row for key, row in table.items() if base.get(key) != row}


def neighbour(release: int) -> int:
    return release + (1 if release < BASE_RELEASE else -1)


def whole_table(release: int) -> Table:
    own = read_table(DATA / f"intrinsics-{release}.tsv")
    merged = own if release == BASE_RELEASE else whole_table(neighbour(release)) | own
    return {key: row for key, row in merged.items() if row != REMOVED}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("release", type=int, help="LLVM's major version")
    parser.add_argument("llvm", type=Path, help="an installation's prefix, or a tree's llvm folder")
    parser.add_argument("--tblgen", type=Path, help="default: bin/llvm-tblgen of the installation")
    arguments = parser.parse_args()
    llvm = arguments.llvm.resolve()
    records = Records(arguments.tblgen or llvm / "bin/llvm-tblgen", llvm)
    table = intrinsic_table(records, llvm, arguments.release)
    if arguments.release == BASE_RELEASE:
        write_table(DATA / "dwarf.tsv", dwarf_table(llvm))
    else:
        table = difference(table, whole_table(neighbour(arguments.release)))
    write_table(DATA / f"intrinsics-{arguments.release}.tsv", table)


if __name__ == "__main__":
    main()
