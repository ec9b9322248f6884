"""Regenerates analyzer/data/mir from installed releases of LLVM.

    machine.py PREFIX... --source FOLDER

Name where each of releases 16 to 23 is installed, with its headers and libLLVM; `c++` builds
machine_probe.cpp against each. The source is release 22's `llvm` folder, which alone has the names
of operands. docs/mir.md describes the tables.
"""

import argparse
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
DATA = HERE.parent / "data" / "mir"

# The order of the per-release columns. The first release is the one described in most detail.
RELEASES = (22, 23, 21, 20, 19, 18, 17, 16)
# One processor for each column of operand classes: wave64, wave32, and both with aligned tuples.
MODES = ("gfx900", "gfx1030", "gfx90a", "gfx1250")

# The letters of analyzer/src/mir/model/tables/opcodes.rs.
PROPERTIES = {
    "isPreISelOpcode": "g",
    "isTargetIndependent": "x",
    "isVariadic": "v",
    "variadicOpsAreDefs": "d",
    "isTerminator": "t",
    "isBarrier": "e",
    "isBranch": "b",
    "isIndirectBranch": "i",
    "isReturn": "r",
    "isCall": "c",
    "mayLoad": "l",
    "mayStore": "s",
    "isConvergent": "n",
    "isMetaInstruction": "m",
    "hasExtraSrcRegAllocReq": "u",
    "hasExtraDefRegAllocReq": "w",
}
# Bits of AMDGPU's own instruction flags, which no installed header names.
TARGET_FLAGS = {
    "S": (0,),  # scalar ALU
    "M": (19,),  # scalar memory
    "P": (3, 4),  # scalar ALU with two sources
    "K": (5,),  # scalar ALU with a 16-bit constant
    "W": (14,),  # SDWA
    "G": (37,),  # gathers four texels
    "T": (22,),  # the sampling encoding of gfx12
    "V": (1,),  # vector ALU
    "E": (10,),  # VOP3 encoding
    "B": (17, 18),  # buffer access
    "I": (20, 21, 22),  # image access
    "F": (24,),  # flat, global or scratch access
    "A": (57, 58),  # atomic
    "N": (61,),  # never uniform
}
# The flags that lay elsewhere in an older release.
MOVED_FLAGS = {major: {"I": (20,), "T": (), "F": (22,)} for major in (16, 17)}
# The room that the place of each root takes in the first row of the tree of names.
ROOT_WIDTH = 6
# The encodings that instruction selection emits.
SELECTED_ENCODINGS = r"S_.*_ci|V_MOV_B32_dpp8_gfx1\d"
# These many opcodes are described for the first release only.
SHARED_OPCODES = ("IMAGE_", "V_DUAL_")
# The kind and the format of each of the first release's own operand types, which start at 13.
TARGET_OPERANDS = """
    sw sd si sw sd sb sh sB sH sS sw sn sw sw ci cw cd cb ch cw cd cw cB cH bw kn kn kn cw cw cd
    iW u- u-
"""
FIRST_TARGET_OPERAND = 13
# The operands that the verifier knows by name, and other names for the same.
OPERAND_NAMES = """
    vdst sdst src0 src1 src2 src0_modifiers src1_modifiers src2_modifiers imm simm16 sel omod
    clamp dst_unused dpp_ctrl vdata data1 vaddr vaddr0 saddr srsrc rsrc soffset offset gds cpol
    dmask dim tfe d16 r128 a16
"""
SYNONYMS = {
    **dict.fromkeys(("src0_sel", "src1_sel", "dst_sel"), "sel"),
    **dict.fromkeys(("src0X", "src0Y"), "src0"),
    **dict.fromkeys(("vsrc1X", "vsrc1Y"), "src1"),
    "data0": "vdata",
    "lwe": "tfe",
}

# Where each register file starts, in 16-bit units. Other registers follow them.
FILES = {"vgpr": 0, "agpr": 2048, "sgpr": 2560, "ttmp": 2816}
FIRST_SPECIAL = 2880
# LLVM prints this many registers of a mask.
MASK_PRINTED = 33

Record = list[str]
Span = tuple[int, int]


@dataclass
class Release:
    major: int
    llc: Path
    records: dict[str, list[Record]]


def output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def processors(llc: Path) -> list[str]:
    command = [str(llc), "-mtriple=amdgcn--", "-mcpu=help"]
    listing = subprocess.run(command, input="", capture_output=True, text=True, check=False)
    return re.findall(r"(?m)^  (gfx[0-9a-f]+) +- Select", listing.stderr)


def probe(prefix: Path) -> Release:
    settings = (prefix / "include/llvm/Config/llvm-config.h").read_text()
    major = int(re.findall(r"LLVM_VERSION_MAJOR (\d+)", settings)[0])
    llc, libraries = prefix / "bin/llc", prefix.resolve() / "lib"
    known = processors(llc)
    # No processor before gfx1250 has both a wave of 32 and aligned tuples.
    modes = [mode if mode in known else MODES[1] for mode in MODES]
    records = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "probe"
        flags = ["-w", "-std=c++17", "-fno-rtti", f"-I{prefix}/include", f"-L{libraries}"]
        flags += [f"-Wl,-rpath,{libraries}", f"-lLLVM-{major}"]
        output("c++", HERE / "machine_probe.cpp", *flags, "-o", program)
        for line in output(program, *modes, "--", *known).splitlines():
            kind, *fields = line.split()
            records[kind].append(fields)
    return Release(major, llc, records)


def write(name: str, rows: Iterable[str]) -> None:
    """Tables are searched in place, so rows are sorted as the reader compares keys."""
    ordered = sorted(rows, key=lambda row: row.split(" ")[0].lower())
    (DATA / f"{name}.txt").write_text("".join(f"{row}\n" for row in ordered))


class Shared:
    """Rows that many others refer to, each kept once and known by its place in the file."""

    DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"

    def __init__(self, size: int = 0) -> None:
        self.places: dict[str, str] = {}
        self.size = size

    def place(self, row: str) -> str:
        if row not in self.places:
            number, digits = self.size, ""
            while number or not digits:
                number, digit = divmod(number, len(self.DIGITS))
                digits = self.DIGITS[digit] + digits
            self.places[row] = digits
            self.size += len(row) + 1
        return self.places[row]

    def write(self, name: str, heading: str = "") -> None:
        (DATA / f"{name}.txt").write_text(heading + "".join(f"{row}\n" for row in self.places))


def operand_fields(record: Record) -> list[list[str]]:
    return [field.split(":")[1:] for field in record if field.startswith("operand:")]


def operand_roles(release: Release, source: Path) -> dict[str, list[str]]:
    """The name, kind and format of each operand of each opcode."""
    target = source / "lib/Target/AMDGPU"
    paths = [f"-I{source / 'include'}", f"-I{target}", f"{target}/AMDGPU.td"]
    text = output(release.llc.with_name("llvm-tblgen"), "-gen-instr-info", *paths)

    def braces(after: str) -> str:
        return text.partition(after)[2].partition("};")[0]

    names = [SYNONYMS.get(name, name) for name in re.findall(r"(\w+) =", braces("class OpName"))]
    layouts = [row.split(",") for row in re.findall(r"\{(-?\d.*)\}", braces("t OperandMap["))]
    choices = re.findall(r"\d+", braces("InstructionIndex[] ="))
    known, roles = set(OPERAND_NAMES.split()), {}
    for record, choice in zip(release.records["opcode"], choices, strict=True):
        layout = zip(layouts[int(choice)], names, strict=False)
        named = {index.strip(): name for index, name in layout if name in known}
        roles[record[0]] = [
            f"{named.get(str(index), '-')} {' '.join(kind_and_format(field, True))}"
            for index, field in enumerate(operand_fields(record))
        ]
    return roles


def kind_and_format(field: list[str], is_first_release: bool) -> str:
    number = int(field[0])
    if 6 <= number <= 11:
        return f"{number - 6}-"
    if number < FIRST_TARGET_OPERAND:
        return {1: "i-", 2: "r-", 4: "p-"}.get(number, "u-")
    if is_first_release:
        return TARGET_OPERANDS.split()[number - FIRST_TARGET_OPERAND]
    return "u-" if field[3] == "-" else "s-"


def operand_rows(record: Record, roles: list[str]) -> Iterable[str]:
    """An older release's opcode borrows its roles, unless its operands have changed."""
    fields = operand_fields(record)
    for index, field in enumerate(fields):
        _, tied, early_clobber, *classes = field
        name, kind, form = "-", *kind_and_format(field, False)
        if len(roles) == len(fields):
            name, *newest = roles[index].split()
            kind, form = newest if int(field[0]) >= FIRST_TARGET_OPERAND else (kind, form)
        constraints = [tied if tied != "-1" else "-", "e" if early_clobber != "-1" else "-"]
        classes = classes if len(set(classes)) > 1 else classes[:1]
        yield " ".join([name, kind, form, *constraints, *classes])


def signature_row(record: Record, explicit: Iterable[str], major: int) -> str:
    _, defs, target_flags, properties, *fields = record
    letters = [PROPERTIES[name] for name in properties.split(",") if name in PROPERTIES]
    for letter, bits in (TARGET_FLAGS | MOVED_FLAGS.get(major, {})).items():
        if any(int(target_flags) >> bit & 1 for bit in bits):
            letters.append(letter)
    implicit = [
        field.lower().replace("def:", "=").replace("use:", "")
        for field in fields
        if not field.startswith("operand:")
    ]
    return " ".join([defs, "".join(letters) or "-", ",".join(implicit) or "-", *explicit])


def is_kept(record: Record, detailed: bool) -> bool:
    """Leaves out one processor's encodings of an opcode, which compilers seldom put in MIR."""
    name, properties = record[0], record[3]
    if name.startswith(SHARED_OPCODES):
        return detailed
    is_encoding = "isPseudo" not in properties and re.search(r"_(si|ci|vi)(_|$)|_gfx", name)
    return not is_encoding or bool(re.fullmatch(SELECTED_ENCODINGS, name))


def add_names(names: list[tuple[list[str], str]], nodes: Shared) -> str:
    """Adds a tree of names, cut at each `_`. Equal subtrees become one row."""
    branches = defaultdict(list)
    entries = []
    for words, signature in names:
        if words:
            branches[words[0]].append((words[1:], signature))
        else:
            entries.append(f"={signature}")
    for word, rest in sorted(branches.items()):
        is_last = len(rest) == 1 and not rest[0][0]
        entries.append(f"{word}={rest[0][1]}" if is_last else f"{word}:{add_names(rest, nodes)}")
    return nodes.place(" ".join(entries))


def write_opcodes(releases: list[Release], source: Path) -> None:
    roles = operand_roles(releases[0], source)
    operands, signatures, nodes = Shared(), Shared(), Shared(ROOT_WIDTH * len(releases))
    roots = []
    for release in releases:
        names = []
        for record in release.records["opcode"]:
            if is_kept(record, release is releases[0]):
                explicit = map(operands.place, operand_rows(record, roles.get(record[0], [])))
                row = signature_row(record, explicit, release.major)
                names.append((record[0].split("_"), signatures.place(row)))
        roots.append(add_names(names, nodes).zfill(ROOT_WIDTH - 1))
    nodes.write("opcodes", " ".join(roots) + "\n")
    signatures.write("signatures")
    operands.write("operands")


def tuple_span(name: str) -> Span | None:
    """Where `vgpr4_vgpr5` or `sgpr3_hi16` lies, or None for a register with a name of its own."""
    found = re.fullmatch(r"([vas]gpr|ttmp)(\d+)((?:_\1\d+)*)(_lo16|_hi16)?", name.lower())
    if not found:
        return None
    file, first, rest, half = found.groups()
    start = FILES[file] + 2 * int(first)
    return (start + (half == "_hi16"), 1) if half else (start, 2 + 2 * rest.count("_"))


def subregister_spans(release: Release) -> dict[str, Span]:
    """Leaves out inferred lists of halves, and indices with gaps."""
    return {
        name: (int(offset) // 16, int(bits) // 16)
        for name, _, offset, bits in release.records["subregister"]
        if "16_" not in re.sub(r"sub\d+", "", name) and int(offset) < 1024
    }


def lay_out_registers(release: Release) -> dict[str, Span]:
    """Gives each register a range of 16-bit units, so that overlap and nesting are arithmetic."""
    indices = {
        name: (int(offset) // 16, int(bits) // 16)
        for name, _, offset, bits in release.records["subregister"]
    }
    parts = {
        name: [(part.split(":")[0], indices[part.split(":")[1]]) for part in fields]
        for name, *fields in release.records["register"]
    }
    sizes = {
        member: int(bits) // 16
        for _, _, bits, _, _, *members in release.records["class"]
        for member in members
    }
    spans = {name: span for name in parts if (span := tuple_span(name))}
    free = FIRST_SPECIAL
    for name in sorted(parts, key=lambda name: (-len(parts[name]), name)):
        if name in spans:
            continue
        ends = [offset + length for _, (offset, length) in parts[name]]
        spans[name] = (free, max(1, sizes.get(name, 1), *ends))
        for part, (offset, length) in parts[name]:
            spans.setdefault(part, (free + offset, length))
        free += spans[name][1] + spans[name][1] % 2
    return spans


def runs(spans: Iterable[Span]) -> str:
    """Writes a set of registers as runs of `length:first:last:step`."""
    found: list[list[int]] = []
    for length, start in sorted((length, start) for start, length in spans):
        run = found[-1] if found else None
        if run and run[0] == length and (run[1] == run[2] or start - run[2] == run[3]):
            run[2:] = [start, start - run[2]]
        else:
            found.append([length, start, start, 1])
    return " ".join(":".join(map(str, run)) for run in found)


def write_registers(release: Release, spans: dict[str, Span]) -> None:
    reserved = set.intersection(*(set(names) for _, *names in release.records["reserved"]))
    special = [
        f"{name.lower()} {start} {length} {'r' if name in reserved else '-'}"
        for name, (start, length) in spans.items()
        if not tuple_span(name)
    ]
    tuples = [span for name, span in spans.items() if tuple_span(name)]
    lengths = {length for _, length in tuples}
    by_length = [f"@{n} {runs(span for span in tuples if span[1] == n)}" for n in lengths]
    write("registers", [*by_length, *special])
    kept = subregister_spans(release)
    indices = [" ".join(record) for record in release.records["subregister"] if record[0] in kept]
    numbers = [f"#{row.split()[1]} {row.split()[0]}" for row in indices]
    write("subregisters", [*numbers, *indices])


def write_classes(releases: list[Release], spans: dict[str, Span]) -> None:
    majors: dict[str, list[str]] = defaultdict(list)
    allocating: dict[str, list[str]] = defaultdict(list)
    facts: dict[str, tuple[str, str]] = {}
    numbers, indices = [], subregister_spans(releases[0])
    for release in releases:
        for name, number, bits, allocatable, parts, *members in release.records["class"]:
            is_inferred = "_with_" in name or "_and_" in name
            if is_inferred and release is not releases[0] and name not in facts:
                continue
            numbers.append(f"{release.major}#{number} {name}")
            majors[name].append(str(release.major))
            allocating[name] += [str(release.major)] * int(allocatable)
            members_text = runs(spans[member] for member in members if member in spans)
            parts_text = runs(indices[part] for part in parts.split(",") if part in indices)
            facts.setdefault(name, (bits, f"{members_text}|{parts_text}"))
    rows = [
        f"{name} {','.join(majors[name])} {bits} {','.join(allocating[name]) or '-'} {contents}"
        for name, (bits, contents) in facts.items()
    ]
    write("classes", [*numbers, *rows])


def write_masks(releases: list[Release], spans: dict[str, Span]) -> None:
    rows = []
    for release in releases:
        for name, *members in release.records["mask"]:
            kept = runs({spans[m] for m in members if m in spans and spans[m][1] == 1})
            text = "".join(f" ${member.lower()}" for member in members[:MASK_PRINTED])
            if len(members) > MASK_PRINTED:
                text += f" and {len(members) - MASK_PRINTED} more..."
            rows.append(f"{name.lower()}@{release.major} {kept}|<regmask{text}>")
    write("masks", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description="Regenerates analyzer/data/mir.")
    parser.add_argument("prefixes", type=Path, nargs=len(RELEASES), metavar="PREFIX")
    parser.add_argument("--source", type=Path, metavar="FOLDER", required=True)
    arguments = parser.parse_args()
    found = {release.major: release for release in map(probe, arguments.prefixes)}
    if set(found) != set(RELEASES):
        parser.error(f"expected releases {RELEASES}, found {tuple(found)}")
    releases = [found[major] for major in RELEASES]
    spans = lay_out_registers(releases[0])
    write_opcodes(releases, arguments.source)
    write_registers(releases[0], spans)
    write_classes(releases, spans)
    write_masks(releases, spans)


if __name__ == "__main__":
    main()
