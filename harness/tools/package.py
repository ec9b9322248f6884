"""Packs one built binary as an archive and a wheel, or the sources that must go with them."""

import argparse
import base64
import hashlib
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

from notices import Package, metadata, notices

NOTICES = "THIRD-PARTY-NOTICES.txt"
EXECUTABLE, PLAIN = 0o100755, 0o100644


def output(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.check_output(command, cwd=folder, text=True).strip()


def holds_glibc(binary: Path) -> bool:
    if sys.platform != "linux":
        return False
    return subprocess.run(["ldd", binary], capture_output=True, check=False).returncode != 0


def wheel_platforms(target: str, is_static: bool) -> list[str]:
    machine = target.partition("-")[0]
    if is_static:
        # It needs only a kernel, so it suits every C library.
        return [f"manylinux_2_17_{machine}", f"musllinux_1_1_{machine}"]
    if target.endswith("apple-darwin"):
        return [f"macosx_11_0_{machine.replace('aarch64', 'arm64')}"]
    return [sysconfig.get_platform().replace("-", "_")]


def write_wheel(folder: Path, crate: Package, binary: Path, platforms: list[str]) -> Path:
    """`folder` holds the binary's licence files, and gets the wheel."""
    name, licences = f"wavelit-{crate['version']}", ["LICENSE", NOTICES]
    about = [
        "Metadata-Version: 2.4",
        "Name: wavelit",
        f"Version: {crate['version']}",
        f"Summary: {crate['description']}",
        *(f"License-File: {licence}" for licence in licences),
        "Description-Content-Type: text/markdown",
        "",
        Path("README.md").read_text("utf-8"),
    ]
    wheel = ["Wheel-Version: 1.0", "Generator: wavelit", "Root-Is-Purelib: false"]
    wheel += [f"Tag: py3-none-{platform}" for platform in platforms]
    files = {
        f"{name}.data/scripts/{binary.name}": binary.read_bytes(),
        f"{name}.dist-info/METADATA": "\n".join(about).encode(),
        f"{name}.dist-info/WHEEL": "\n".join([*wheel, ""]).encode(),
        **{f"{name}.dist-info/licenses/{file}": (folder / file).read_bytes() for file in licences},
    }
    record = "".join(f"{path},{digest(data)},{len(data)}\n" for path, data in files.items())
    files[f"{name}.dist-info/RECORD"] = f"{record}{name}.dist-info/RECORD,,\n".encode()

    result = folder.with_name(f"{name}-py3-none-{'.'.join(platforms)}.whl")
    with zipfile.ZipFile(result, "w") as archive:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (EXECUTABLE if "/scripts/" in path else PLAIN) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return result


def digest(data: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


def write_archive(folder: Path) -> Path:
    kind = "zip" if sys.platform == "win32" else "gztar"
    return Path(shutil.make_archive(str(folder), kind, folder.parent, folder.name))


def gather_sources(folder: Path) -> None:
    """What the LGPL asks for: the library as it was linked, and all that is needed to link again."""
    output("git", "checkout-index", "--all", f"--prefix={folder}/")
    (folder / ".cargo").mkdir(exist_ok=True)
    (folder / ".cargo/config.toml").write_text(output("cargo", "vendor", "--locked", folder=folder))
    version = output("dpkg-query", "--show", "--showformat=${Version}", "libc6-dev")
    output("apt-get", "download", f"glibc-source={version}", folder=folder)


def pack(binary: Path | None, scratch: Path) -> list[Path]:
    target = output("rustc", "--print=host-tuple")
    workspace = metadata(target)
    crate = next(each for each in workspace["packages"] if each["name"] == "wavelit")
    sources = f"sources-of-wavelit-{crate['version']}"
    if binary is None:
        gather_sources(scratch / sources)
        return [write_archive(scratch / sources)]

    folder, is_static = scratch / f"wavelit-{crate['version']}-{target}", holds_glibc(binary)
    shutil.copytree("docs", folder / "docs")
    for file in (binary, "README.md", "LICENSE"):
        shutil.copy(file, folder)
    text = notices(workspace, f"{sources}.tar.gz" if is_static else None)
    (folder / NOTICES).write_text(text, "utf-8")
    wheel = write_wheel(folder, crate, binary, wheel_platforms(target, is_static))
    return [write_archive(folder), wheel]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--binary", type=Path, help="a release build for this system")
    what.add_argument("--sources", action="store_true", help="those of a static build on Debian")
    parser.add_argument("--out", type=Path, default=Path("dist"))
    args = parser.parse_args()
    try:
        args.out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=args.out) as scratch:
            for package in pack(args.binary, Path(scratch).absolute()):
                print(package.replace(args.out / package.name))
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
