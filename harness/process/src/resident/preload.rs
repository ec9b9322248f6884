//! The library that is loaded into a resident tool. `build.rs` compiles it as a crate of its own.
//!
//! It takes the place of `__libc_start_main`, so the tool's constructors run as ever, but
//! [`serve`] is called for its `main`. For each request, that forks, and the child becomes the
//! command and calls the real `main`.
//!
//! All of it is unsafe, and rests on three facts. There is one thread, since wavelit ends a tool
//! that starts another before `main`. Requests come from wavelit alone, which keeps to the limits
//! of the protocol. And the C library is a 64-bit glibc, whose structures are declared below.
//! Nothing here allocates, so a command finds the heap as a fresh start leaves it.
#![no_std]
#![allow(unsafe_op_in_unsafe_fn, static_mut_refs)]

#[allow(dead_code)]
mod protocol;

use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::ptr::null_mut;
use core::{mem, slice};

use protocol::*;

type Strings = *mut *mut c_char;
type Main = unsafe extern "C" fn(c_int, Strings, Strings) -> c_int;
type Start = unsafe extern "C" fn(Main, c_int, Strings, usize, usize, usize, usize) -> c_int;
type Visit = unsafe extern "C" fn(&Object, usize, usize) -> c_int;

unsafe extern "C" {
    static mut environ: Strings;
    fn _exit(status: c_int) -> !;
    fn chdir(path: *const c_char) -> c_int;
    fn close(descriptor: c_int) -> c_int;
    fn dl_iterate_phdr(visit: Visit, data: usize) -> c_int;
    fn dlsym(handle: isize, name: *const c_char) -> Option<Start>;
    fn dup2(old: c_int, new: c_int) -> c_int;
    fn __errno_location() -> *mut c_int;
    fn getpid() -> c_int;
    fn madvise(start: usize, length: usize, advice: c_int) -> c_int;
    fn mincore(start: usize, length: usize, present: *mut u8) -> c_int;
    fn mmap(at: usize, length: usize, rights: c_int, flags: c_int, file: c_int, _: i64) -> usize;
    fn mprotect(start: usize, length: usize, rights: c_int) -> c_int;
    fn mremap(old: usize, length: usize, new_length: usize, flags: c_int, ...) -> usize;
    fn munmap(start: usize, length: usize) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn recvmsg(socket: c_int, message: &mut Message, flags: c_int) -> isize;
    fn send(socket: c_int, bytes: *const u8, length: usize, flags: c_int) -> isize;
    fn setpgid(process: c_int, group: c_int) -> c_int;
    fn setrlimit(resource: c_int, limits: &[u64; 2]) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
    fn write(descriptor: c_int, bytes: *const c_void, length: usize) -> isize;
}

/// `brk`, `clone`, `set_robust_list` and `get_robust_list`.
const CALLS: [c_long; 4] =
    if cfg!(target_arch = "x86_64") { [12, 56, 273, 274] } else { [214, 220, 99, 100] };

/// `struct msghdr`.
#[repr(C)]
struct Message {
    name: [usize; 2],
    /// One `struct iovec`.
    parts: *const [usize; 2],
    part_count: usize,
    rights: *mut Rights,
    rights_length: usize,
    flags: c_int,
}

/// `struct cmsghdr`, and the descriptors after it.
#[repr(C)]
struct Rights {
    header: [usize; 2],
    descriptors: [c_int; 4],
}

/// The start of `struct dl_phdr_info`.
#[repr(C)]
struct Object {
    base: usize,
    name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

/// `Elf64_Phdr`.
#[repr(C)]
struct Segment {
    kind: u32,
    rights: u32,
    offset: usize,
    address: usize,
    unused: [usize; 2],
    length: usize,
    alignment: usize,
}

/// It starts a page, so that none of it lies in the library's file: `/proc` shows arguments only
/// from anonymous memory.
#[repr(C, align(65536))]
struct Request([u64; REQUEST_LIMIT / 8]);

/// More than the words of any auxiliary vector.
const AUXILIARY_LIMIT: usize = 128;

static mut MAIN: Option<Main> = None;
static mut HAS_READ_PER_TEST_VARIABLE: bool = false;
static mut REQUEST: Request = Request([0; _]);
/// What the kernel leaves on a new stack: `argv`, `envp` and the auxiliary vector, in a row.
static mut VECTORS: [*mut c_char; STRING_LIMIT + 2 + AUXILIARY_LIMIT] = [null_mut(); _];

#[panic_handler]
fn give_up(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe { _exit(127) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    main: Main,
    argc: c_int,
    argv: Strings,
    init: usize,
    fini: usize,
    loader_fini: usize,
    stack_end: usize,
) -> c_int {
    const RTLD_NEXT: isize = -1;
    MAIN = Some(main);
    let Some(start) = dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()) else { _exit(127) };
    start(serve, argc, argv, init, fini, loader_fini, stack_end)
}

/// As the C library's, but notes a question whose answer the next test would change.
#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *mut c_char {
    let name = CStr::from_ptr(name);
    if PER_TEST.contains(&name) {
        (&raw mut HAS_READ_PER_TEST_VARIABLE).write_volatile(true);
    }
    let (name, mut entry) = (name.to_bytes(), environ);
    while !name.is_empty() && !entry.is_null() && !(*entry).is_null() {
        let text = *entry;
        if name.iter().chain(b"=").enumerate().all(|(at, &byte)| *text.add(at) as u8 == byte) {
            return text.add(name.len() + 1);
        }
        entry = entry.add(1);
    }
    null_mut()
}

/// A set-id program is never resident, so there is nothing to keep from it.
#[unsafe(no_mangle)]
unsafe extern "C" fn secure_getenv(name: *const c_char) -> *mut c_char {
    getenv(name)
}

unsafe extern "C" fn serve(argc: c_int, argv: Strings, _: Strings) -> c_int {
    const PR_GET_TID_ADDRESS: c_int = 40;
    const EINTR: c_int = 4;
    // `CLONE_PARENT`, `CLONE_CHILD_CLEARTID`, `CLONE_CHILD_SETTID` and `SIGCHLD`.
    const FLAGS: usize = 0x8000 | 0x20_0000 | 0x100_0000 | 17;
    let [_, clone, set_robust_list, get_robust_list] = CALLS;

    let errno = *__errno_location();
    let (mut thread_id, mut locks, mut locks_size) = (0usize, 0usize, 0usize);
    let auxiliary = after_untouched_environment(argv.add(argc as usize + 1));
    let greeting = if HAS_READ_PER_TEST_VARIABLE {
        Greeting::ReadPerTestVariable
    } else if auxiliary.is_null() {
        Greeting::ChangedEnvironment
    } else if dl_iterate_phdr(keeps_pointer, argv as usize) != 0 {
        Greeting::KeptArguments
    } else if prctl(PR_GET_TID_ADDRESS, &raw mut thread_id) != 0
        || syscall(get_robust_list, 0usize, &raw mut locks, &raw mut locks_size) != 0
    {
        Greeting::OldKernel
    } else {
        Greeting::Ready
    };
    if send(0, &(greeting as u8), 1, 0) != 1 || !matches!(greeting, Greeting::Ready) {
        _exit(0)
    }
    loop {
        let mut rights = Rights { header: [0; 2], descriptors: [-1; 4] };
        let part = [REQUEST.0.as_mut_ptr() as usize, REQUEST_LIMIT];
        let mut message = Message {
            name: [0; 2],
            parts: &part,
            part_count: 1,
            rights: &mut rights,
            rights_length: size_of::<Rights>(),
            flags: 0,
        };
        match recvmsg(0, &mut message, 0) {
            1.. => {}
            -1 if *__errno_location() == EINTR => continue,
            // The socket closes however wavelit ends. No destructor is due: `main` never ran.
            _ => _exit(0),
        }
        if REQUEST.0[0] == ENLARGE {
            enlarge(REQUEST.0[1] as usize, REQUEST.0[2] as usize, REQUEST.0[3] as c_int);
            continue;
        }
        // `fork` would make the command our child. This makes it wavelit's, like a spawned one, and
        // does for the C library what `fork` does. The address stands twice because the two
        // architectures want it in different places.
        if syscall(clone, FLAGS, 0usize, 0usize, thread_id, thread_id) == 0 {
            syscall(set_robust_list, locks, locks_size);
            let (argc, argv) = become_command(rights.descriptors, auxiliary);
            *__errno_location() = errno;
            return MAIN.unwrap_unchecked()(argc, argv, environ);
        }
        for descriptor in rights.descriptors {
            close(descriptor);
        }
    }
}

/// The auxiliary vector, which follows `envp`. Null if a variable has been set or removed, after
/// which the strings no longer lie end to end.
unsafe fn after_untouched_environment(envp: Strings) -> Strings {
    let mut entry = envp;
    let mut last = *envp.sub(2);
    while !(*entry).is_null() && *entry == end_of(last) {
        (last, entry) = (*entry, entry.add(1));
    }
    let is_untouched = environ == envp && (*entry).is_null() && !(*entry.add(1)).is_null();
    if is_untouched { entry.add(1) } else { null_mut() }
}

unsafe fn end_of(string: *mut c_char) -> *mut c_char {
    string.add(CStr::from_ptr(string).count_bytes() + 1)
}

/// Whether an object has `argv` in a variable of its own. Constructors are given `argv`, and
/// some runtimes then never look at that of `main`. The C library and the loader only keep it for
/// the constructors of later libraries.
unsafe extern "C" fn keeps_pointer(object: &Object, _: usize, argv: usize) -> c_int {
    const PT_LOAD: u32 = 1;
    const PF_W: u32 = 2;
    let path = CStr::from_ptr(object.name).to_bytes();
    let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
    let is_system = [&b"libc.so"[..], b"libc-", b"ld-"].iter().any(|it| name.starts_with(it));
    let segments = slice::from_raw_parts(object.segments, object.segment_count.into());
    let mut data = segments.iter().filter(|it| it.kind == PT_LOAD && it.rights & PF_W != 0);
    let holds = |segment: &Segment| {
        let start = (object.base + segment.address).next_multiple_of(8);
        let words = (object.base + segment.address + segment.length).saturating_sub(start) / 8;
        slice::from_raw_parts(start as *const usize, words).contains(&argv)
    };
    c_int::from(!is_system && data.any(holds))
}

/// Takes on the request's group, folder, streams, arguments and environment.
unsafe fn become_command(descriptors: [c_int; 4], auxiliary: Strings) -> (c_int, Strings) {
    const RLIMIT_CORE: c_int = 4;
    let (argc, envc) = (REQUEST.0[1] as usize, REQUEST.0[2] as usize);
    let [streams @ .., reply] = descriptors;
    let folder: *mut c_char = REQUEST.0.as_mut_ptr().add(WORDS).cast();
    let is_ready = setpgid(0, 0) == 0
        && (*folder == 0 || chdir(folder) == 0)
        && (REQUEST.0[3] == 0 || setrlimit(RLIMIT_CORE, &[0, 0]) == 0)
        && streams.iter().zip(0..).all(|(&old, new)| dup2(old, new) == new && close(old) == 0);
    let id = if is_ready { getpid() } else { -getpid() };
    if write(reply, (&raw const id).cast(), size_of_val(&id)) < 0 || !is_ready {
        _exit(127)
    }
    close(reply);

    let (argv, mut text) = (VECTORS.as_mut_ptr(), end_of(folder));
    environ = argv.add(argc + 1);
    let mut bounds = [text as u64; 3];
    for (list, count, end) in [(argv, argc, 1), (environ, envc, 2)] {
        for index in 0..count {
            *list.add(index) = text;
            text = end_of(text);
        }
        bounds[end] = text as u64;
    }
    let mut pairs = (0..AUXILIARY_LIMIT - 2).step_by(2);
    let length = pairs.find(|&index| (*auxiliary.add(index)).is_null()).unwrap_or(0);
    environ.add(envc + 1).copy_from(auxiliary, length);
    show_in_proc(bounds);
    (argc as c_int, argv)
}

/// Lets `ps` and `/proc/self` show the command's own arguments and environment, if the kernel does.
unsafe fn show_in_proc([arguments, variables, end]: [u64; 3]) {
    const PR_SET_MM: c_int = 35;
    const PR_SET_MM_MAP: usize = 14;
    /// An `auxv_size` of zero and an `exe_fd` of -1 leave those as they are.
    const UNCHANGED: u64 = 0xFFFF_FFFF << 32;
    let [_, _, _, _, code, code_end, data, data_end, heap, stack, ..] = REQUEST.0;
    let heap_end = syscall(CALLS[0], 0usize) as u64;
    let map = [
        code, code_end, data, data_end, heap, heap_end, stack, arguments, variables, variables,
        end, 0, UNCHANGED,
    ];
    prctl(PR_SET_MM, PR_SET_MM_MAP, map.as_ptr(), mem::size_of_val(&map), 0usize);
}

/// Replaces memory by a copy in huge pages. A fork inherits those whole, while it would take a
/// fault for every few pages of a file. It stops at the first that the kernel does not grant.
unsafe fn enlarge(start: usize, length: usize, rights: c_int) {
    const READ_WRITE: c_int = 3;
    const PRIVATE_ANONYMOUS: c_int = 0x22;
    const MADV_HUGEPAGE: c_int = 14;
    const MREMAP_TO_ADDRESS: c_int = 3;
    const SMALL_PAGE: usize = 4096;
    let room = mmap(0, length + HUGE_PAGE, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0);
    if room == usize::MAX {
        return;
    }
    let (copy, mut done) = (room.next_multiple_of(HUGE_PAGE), 0);
    madvise(copy, length, MADV_HUGEPAGE);
    while done < length {
        // Only in a huge page does touching the first byte bring in the last.
        let (page, mut is_present) = (copy + done, 0);
        (page as *mut u8).write_volatile(0);
        if mincore(page + HUGE_PAGE - SMALL_PAGE, 1, &mut is_present) != 0 || is_present & 1 == 0 {
            break;
        }
        (page as *mut u8).copy_from_nonoverlapping((start + done) as *const u8, HUGE_PAGE);
        done += HUGE_PAGE;
    }
    if done > 0 && mprotect(copy, done, rights) == 0 {
        mremap(copy, done, done, MREMAP_TO_ADDRESS, start);
    }
    munmap(room, length + HUGE_PAGE);
}
