//! What wavelit and a resident tool say to each other. Both are compiled with this file.
//!
//! The tool's standard input is a socket that keeps messages apart. It sends one byte, a
//! [`Greeting`], and from then on only reads. A request is [`WORDS`] native 64-bit words, the first
//! of which says what it is, and then text.

use core::ffi::CStr;

/// The words that begin a request.
pub const WORDS: usize = 12;

/// Runs a command. The words are this, the number of arguments, the number of variables, whether to
/// forgo a core file, and then the [`LAYOUT`]. The text is the folder, the arguments and the
/// variables, each ending in a zero byte.
///
/// Four descriptors come with it: the three streams, and a pipe. The new process writes its id to
/// that, negated if it gives up before `main`.
pub const RUN: u64 = 0;

/// Moves read-only memory to huge pages. The words are this, its start, its length, and its rights.
pub const ENLARGE: u64 = 1;

/// The fields of `/proc/PID/stat` that `PR_SET_MM_MAP` wants to be told again, in its order:
/// the code's bounds, the data's, and the starts of the heap and the stack.
pub const LAYOUT: [usize; 6] = [26, 27, 45, 46, 47, 28];

/// The most bytes in a request, which is less than a socket takes by default.
pub const REQUEST_LIMIT: usize = 128 << 10;

/// The most arguments and variables in a request.
pub const STRING_LIMIT: usize = 4096;

/// The size of a huge page.
pub const HUGE_PAGE: usize = 2 << 20;

/// The variables that differ from test to test, and so are left out when servers are told apart.
pub const PER_TEST: [&CStr; 3] = [c"LIT_CURRENT_TESTCASE", c"PWD", c"WAVELIT_NO_VERDICT"];

/// What a tool says on reaching `main`. Unless it is ready, it then exits.
#[derive(Clone, Copy)]
pub enum Greeting {
    Ready,
    ReadPerTestVariable,
    ChangedEnvironment,
    KeptArguments,
    OldKernel,
}
