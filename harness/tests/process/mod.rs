//! Starting programs: resident tools, and how the binary itself is linked.

#[cfg(target_os = "linux")]
mod linking;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod resident;
#[cfg(windows)]
mod windows;
