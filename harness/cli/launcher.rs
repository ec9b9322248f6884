//! Lets Python start this binary, as LLVM's CMake files do with `LLVM_EXTERNAL_LIT`.
//!
//! Python runs any file that has a zip archive in its last 64 KiB. A stripped binary ends in its
//! writable data, so that is where the archive goes.
//!
//! LLVM's CMake files run `python3 $LLVM_EXTERNAL_LIT`, and users point that at `llvm-lit`, so a
//! script beside it is not enough. The layout is the linker's choice: `tests/process/linking.rs`
//! fails if Python cannot start a stripped binary, and `.ci/run` tries the installed one.
//! A code signature and Windows' own sections come after the data, so there `llvm-lit.py` is the way.

use std::sync::Mutex;

/// Replaces Python by the file that it was given, less any `.py`.
#[cfg(unix)]
pub const SCRIPT: &str = r#""""Starts wavelit as llvm-lit. For CMake's LLVM_EXTERNAL_LIT."""

import os
import sys

binary = sys.argv[0][:-3] if sys.argv[0].endswith(".py") else sys.argv[0]
os.environ.setdefault("WAVELIT_PYTHON", sys.executable)
os.execv(binary, [os.path.join(os.path.dirname(binary), "llvm-lit"), *sys.argv[1:]])
"#;

/// Windows cannot replace a process, so Python waits. Ctrl-C reaches both, and is the binary's.
#[cfg(windows)]
pub const SCRIPT: &str = r#""""Starts wavelit as llvm-lit. For CMake's LLVM_EXTERNAL_LIT."""

import os
import signal
import subprocess
import sys

binary = os.path.splitext(sys.argv[0])[0] + ".exe"
name = os.path.join(os.path.dirname(binary), "llvm-lit")
os.environ.setdefault("WAVELIT_PYTHON", sys.executable)
signal.signal(signal.SIGINT, lambda *_: None)
sys.exit(subprocess.call([name, *sys.argv[1:]], executable=binary))
"#;

const NAME: &[u8] = b"__main__.py";

/// The sizes of the three records of an archive with one file, in the order in which they lie.
const ENTRY: usize = 30 + NAME.len() + SCRIPT.len();
const DIRECTORY: usize = 46 + NAME.len();
const END: usize = 22;

/// The mutex is never taken. It only keeps the bytes out of the read-only data.
#[used]
static ARCHIVE: Mutex<[u8; ENTRY + DIRECTORY + END]> = Mutex::new(archive());

/// The script, uncompressed. The fields that Python ignores, such as checksums, are left zero.
const fn archive() -> [u8; ENTRY + DIRECTORY + END] {
    const fn number(value: usize) -> [u8; 2] {
        (value as u16).to_le_bytes()
    }
    let fields: [(usize, &[u8]); 14] = [
        (0, b"PK\x03\x04"),
        (26, &number(NAME.len())),
        (30, NAME),
        (30 + NAME.len(), SCRIPT.as_bytes()),
        (ENTRY, b"PK\x01\x02"),
        (ENTRY + 20, &number(SCRIPT.len())),
        (ENTRY + 24, &number(SCRIPT.len())),
        (ENTRY + 28, &number(NAME.len())),
        (ENTRY + 46, NAME),
        (ENTRY + DIRECTORY, b"PK\x05\x06"),
        (ENTRY + DIRECTORY + 8, &number(1)),
        (ENTRY + DIRECTORY + 10, &number(1)),
        (ENTRY + DIRECTORY + 12, &number(DIRECTORY)),
        (ENTRY + DIRECTORY + 16, &number(ENTRY)),
    ];
    let (mut bytes, mut rest) = ([0; _], fields.as_slice());
    while let [(offset, field), later @ ..] = rest {
        bytes.split_at_mut(*offset).1.split_at_mut(field.len()).0.copy_from_slice(field);
        rest = later;
    }
    bytes
}
