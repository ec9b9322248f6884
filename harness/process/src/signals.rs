//! Names the signals, and turns those that ask for a stop into a flag, so that a run can end its
//! tools first.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::os;

// Linux and macOS agree on these numbers, and on Windows they stand for exceptions.
pub(crate) const SIGILL: i32 = 4;
pub(crate) const SIGTRAP: i32 = 5;
/// The signal of `abort`.
pub const SIGABRT: i32 = 6;
pub(crate) const SIGFPE: i32 = 8;
pub(crate) const SIGSEGV: i32 = 11;

/// The C library's name for a signal.
pub fn describe_signal(signal: i32) -> String {
    let name = match signal {
        1 => "Hangup",
        2 => "Interrupt",
        3 => "Quit",
        SIGILL => "Illegal instruction",
        SIGTRAP => "Trace/breakpoint trap",
        SIGABRT => "Aborted",
        SIGFPE => "Floating point exception",
        9 => "Killed",
        SIGSEGV => "Segmentation fault",
        13 => "Broken pipe",
        14 => "Alarm clock",
        15 => "Terminated",
        #[cfg(unix)]
        signal_hook::consts::SIGBUS => "Bus error",
        #[cfg(unix)]
        signal_hook::consts::SIGXFSZ => "File size limit exceeded",
        #[cfg(unix)]
        signal_hook::consts::SIGSYS => "Bad system call",
        _ => return format!("Signal {signal}"),
    };
    name.to_owned()
}

/// Remembers the signal that has asked this process to stop.
#[derive(Clone, Debug)]
pub struct Signals(Arc<AtomicUsize>);

impl Signals {
    /// From here on, those signals set `interrupt`, and no longer end the process.
    pub fn catch(interrupt: &Arc<AtomicBool>) -> io::Result<Self> {
        let caught = Arc::new(AtomicUsize::new(0));
        for signal in os::stop_signals() {
            signal_hook::flag::register_usize(signal, caught.clone(), signal as usize)?;
            signal_hook::flag::register(signal, interrupt.clone())?;
        }
        Ok(Self(caught))
    }

    /// The number of the signal, if one has arrived.
    pub fn caught(&self) -> Option<u8> {
        Some(self.0.load(Ordering::Relaxed) as u8).filter(|&signal| signal != 0)
    }
}
