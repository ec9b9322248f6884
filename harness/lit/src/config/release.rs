//! Finds which release of LLVM a checkout, a folder of tools or a build tree holds.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use wavelit_shell::Env;

use super::read;
use crate::process;

/// How long a tool may take to describe itself.
pub(super) const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

/// The major version of the checkout that `folder` is in.
pub(super) fn of_checkout(folder: &Path) -> Option<u32> {
    // Before LLVM 19, the version was set in `llvm/CMakeLists.txt`.
    ["cmake/Modules/LLVMVersion.cmake", "llvm/CMakeLists.txt"].iter().find_map(|file| {
        let source = folder.ancestors().find_map(|root| read(&root.join(file)).ok())?;
        number_after("set(LLVM_VERSION_MAJOR", &source)
    })
}

/// The major version of the build tree or the installation whose top is `root`.
pub(super) fn of_build(root: &Path) -> Option<u32> {
    let header = read(&root.join("include/llvm/Config/llvm-config.h")).ok()?;
    number_after("#define LLVM_VERSION_MAJOR", &header)
}

/// The major version of the tools in `folder`. They are asked only if no header says.
pub(super) fn of_tools(folder: &Path, environment: &Env) -> Option<u32> {
    let ask = |(tool, words): (&str, &str)| {
        let program = folder.join(tool);
        let argv = [program.as_os_str(), OsStr::new("--version")];
        number_after(words, &process::output_of(&argv, folder, environment, PROBE_TIMEOUT).ok()?)
    };
    let tools = [("llvm-config", ""), ("FileCheck", "LLVM version"), ("opt", "LLVM version")];
    folder.parent().and_then(of_build).or_else(|| tools.into_iter().find_map(ask))
}

fn number_after(words: &str, text: &str) -> Option<u32> {
    let rest = text.split_once(words)?.1.trim_start();
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
