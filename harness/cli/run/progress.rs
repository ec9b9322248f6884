//! Shows how far a run has come: as a bar on a terminal, or as an occasional line in a log.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const TEMPLATE: &str = "[{elapsed_precise}] [{wide_bar}] {pos}/{len} {msg}";

const LINE_INTERVAL: Duration = Duration::from_secs(10);

pub(super) enum Progress {
    Hidden,
    /// The bar is made when it is first drawn, which a quick run never gets to.
    Bar(Option<ProgressBar>),
    Lines {
        last: Instant,
    },
}

impl Progress {
    /// `wanted` is what the command line says, if anything.
    pub(super) fn new(wanted: Option<bool>) -> Self {
        match wanted {
            Some(false) => Self::Hidden,
            _ if io::stderr().is_terminal() && io::stdout().is_terminal() => Self::Bar(None),
            Some(true) => Self::Lines { last: Instant::now() },
            None => Self::Hidden,
        }
    }

    pub(super) fn update(&mut self, done: usize, total: usize, failures: usize) {
        let failed = || if failures == 0 { String::new() } else { format!("({failures} failed)") };
        match self {
            Self::Bar(bar) if done < total => {
                let bar = bar.get_or_insert_with(|| {
                    let style =
                        ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
                    ProgressBar::new(total as u64).with_style(style.progress_chars("=> "))
                });
                bar.set_position(done as u64);
                bar.set_message(failed());
            }
            Self::Lines { last } if last.elapsed() >= LINE_INTERVAL => {
                *last = Instant::now();
                let line = format!("Testing: {done} of {total} {}", failed());
                // The results matter, and they go to standard output.
                let _ = writeln!(io::stderr(), "{}", line.trim_end());
            }
            _ => {}
        }
    }

    /// Takes the bar off the screen while `print` runs.
    pub(super) fn make_way<T>(&self, print: impl FnOnce() -> T) -> T {
        match self {
            Self::Bar(Some(bar)) => bar.suspend(print),
            _ => print(),
        }
    }

    pub(super) fn finish(&mut self) {
        if let Self::Bar(Some(bar)) = std::mem::replace(self, Self::Hidden) {
            bar.finish_and_clear();
        }
    }
}
