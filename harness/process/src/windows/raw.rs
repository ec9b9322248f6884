//! The Windows calls that the standard library has no safe form of.
#![expect(unsafe_code, reason = "see above")]

use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::{io, ptr};

use windows_sys::Win32::Foundation::{HANDLE, NTSTATUS};
use windows_sys::Win32::Storage::FileSystem::GetDiskFreeSpaceExW;
use windows_sys::Win32::System::JobObjects as job;
use windows_sys::Win32::System::Threading::{INFINITE, WaitForSingleObject};

// The documented way to resume a process is to search a list of the whole system's threads.
#[link(name = "ntdll")]
unsafe extern "system" {
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

/// A job whose processes end with its last handle, and show no dialog when they crash.
pub(super) fn new_job() -> io::Result<OwnedHandle> {
    // SAFETY: both arguments may be null.
    let handle = unsafe { job::CreateJobObjectW(ptr::null(), ptr::null()) };
    checked(!handle.is_null())?;
    // SAFETY: the handle is new, and nothing else owns it.
    let owned = unsafe { OwnedHandle::from_raw_handle(handle) };
    let mut limits = job::JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        job::JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | job::JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    let (class, size) = (job::JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the pointer and the size are those of the type that the class names.
    let set =
        unsafe { job::SetInformationJobObject(handle, class, (&raw const limits).cast(), size) };
    checked(set != 0).map(|()| owned)
}

/// Puts a process that was started suspended into `job`, and lets it run.
pub(super) fn resume_in(job: &OwnedHandle, process: &OwnedHandle) -> io::Result<()> {
    let (job, process) = (job.as_raw_handle(), process.as_raw_handle());
    // SAFETY: both handles are open.
    checked(unsafe { job::AssignProcessToJobObject(job, process) } != 0)?;
    // SAFETY: the handle is open.
    match unsafe { NtResumeProcess(process) } {
        0.. => Ok(()),
        status => Err(io::Error::other(format!("it cannot be resumed (status {status:#x})"))),
    }
}

pub(super) fn end_job(job: &OwnedHandle) {
    // SAFETY: the handle is open.
    unsafe { job::TerminateJobObject(job.as_raw_handle(), 1) };
}

pub(super) fn wait_for(process: &OwnedHandle) {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(process.as_raw_handle(), INFINITE) };
}

/// The bytes that this user may still write to the volume of `folder`.
pub(super) fn free_space(folder: &Path) -> io::Result<u64> {
    let name: Vec<_> = folder.as_os_str().encode_wide().chain([0]).collect();
    let mut free = 0;
    // SAFETY: the name ends in a zero, and the other answers may be declined with null.
    let asked =
        unsafe { GetDiskFreeSpaceExW(name.as_ptr(), &mut free, ptr::null_mut(), ptr::null_mut()) };
    checked(asked != 0).map(|()| free)
}

fn checked(has_succeeded: bool) -> io::Result<()> {
    if has_succeeded { Ok(()) } else { Err(io::Error::last_os_error()) }
}
