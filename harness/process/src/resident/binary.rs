//! What a program's file says about whether it can be forked.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use elf::abi::{EM_AARCH64, EM_X86_64, PT_INTERP};
use elf::endian::NativeEndian;
use elf::file::Class;
use elf::{ElfStream, ParseError};
use memchr::memmem;

use crate::Obstacle;

const MACHINE: u16 = if cfg!(target_arch = "x86_64") { EM_X86_64 } else { EM_AARCH64 };

/// The ends of names that only a sanitizer's or a profiler's runtime brings.
const INSTRUMENTATION: [&str; 7] = [
    "san_init\0",
    "__sanitizer_set_report_path\0",
    "__ubsan_handle_",
    "__llvm_prf_",
    "__llvm_gcov_init\0",
    "__gcov_master\0",
    "__monstartup\0",
];

/// A program this large, or one that uses the C++ library, has a start worth saving.
const HEAVY_SIZE: u64 = 4 << 20;

/// What is known of a program that can be forked.
pub(super) struct Binary {
    pub is_heavy: bool,
}

/// Without our library, or without the call that it intercepts, a server would run `main`.
pub(super) fn inspect(path: &Path) -> Result<Binary, Obstacle> {
    let file = File::open(path).map_err(|_| Obstacle::Foreign)?;
    let metadata = file.metadata().map_err(|_| Obstacle::Foreign)?;
    let has_capabilities =
        rustix::fs::fgetxattr(&file, "security.capability", &mut [0u8; 0]).is_ok();
    if metadata.mode() & 0o6000 != 0 || has_capabilities {
        return Err(Obstacle::SetId);
    }
    let mut elf = ElfStream::<NativeEndian, _>::open_stream(file)?;
    if (elf.ehdr.class, elf.ehdr.e_machine) != (Class::ELF64, MACHINE) {
        return Err(Obstacle::Foreign);
    }
    if elf.segments().iter().all(|segment| segment.p_type != PT_INTERP) {
        return Err(Obstacle::Static);
    }
    let mut mentions = |section: &str, names: &[&str]| -> Result<bool, ParseError> {
        let Some(&header) = elf.section_header_by_name(section)? else { return Ok(false) };
        let (bytes, _) = elf.section_data(&header)?;
        Ok(names.iter().any(|name| memmem::find(bytes, name.as_bytes()).is_some()))
    };
    if !mentions(".dynstr", &["__libc_start_main\0"])? || !mentions(".dynstr", &["libc.so.6\0"])? {
        return Err(Obstacle::Foreign);
    }
    for section in [".shstrtab", ".dynstr", ".strtab"] {
        if mentions(section, &INSTRUMENTATION)? {
            return Err(Obstacle::Instrumented);
        }
    }
    let is_heavy = metadata.len() >= HEAVY_SIZE || mentions(".dynstr", &["c++.so"])?;
    Ok(Binary { is_heavy })
}

impl From<ParseError> for Obstacle {
    fn from(error: ParseError) -> Self {
        match error {
            ParseError::BadMagic([b'#', b'!', ..]) => Self::Script,
            _ => Self::Foreign,
        }
    }
}
