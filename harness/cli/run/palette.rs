//! Colours, and making paths and other people's text fit to be shown.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
pub use wavelit_base::escape::visible;
pub use wavelit_base::text::count;
use wavelit_lit::Code;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();

/// It honours NO_COLOR and CLICOLOR_FORCE.
static HAS_COLOUR: LazyLock<bool> =
    LazyLock::new(|| AutoStream::choice(&io::stdout()) != ColorChoice::Never);

pub fn style_of(code: Code) -> Style {
    match code {
        Code::Pass | Code::XFail => GOOD,
        _ if code.is_failure() => BAD,
        _ => NOTABLE,
    }
}

/// `text` in `style`, if standard output has colour.
pub fn paint(style: Style, text: impl Display) -> impl Display {
    let style = if *HAS_COLOUR { style } else { Style::new() };
    fmt::from_fn(move |f| write!(f, "{style}{text}{style:#}"))
}

/// Like [`visible`], but where there is colour, a tool's own colours are kept.
pub(super) fn visible_in_colour(text: &str) -> String {
    const START: &str = "\x1b[";
    if !*HAS_COLOUR || !text.contains(START) {
        return visible(text).into_owned();
    }
    let mut pieces = text.split(START);
    let mut shown = visible(pieces.next().unwrap_or_default()).into_owned();
    for piece in pieces {
        let command = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        shown.push_str(&if command.starts_with('m') { START.into() } else { visible(START) });
        shown.push_str(&visible(piece));
    }
    // A colour that a tool leaves on must not reach the margin of the log's next line.
    let ended = |line: &str| match line.contains(START) {
        true => format!("{line}{}", anstyle::Reset),
        false => line.to_owned(),
    };
    shown.split('\n').map(ended).collect::<Vec<_>>().join("\n")
}

static CWD: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());

/// An absolute path from the current directory, if it is below that.
pub fn short_path(path: &Path) -> &Path {
    path.strip_prefix(&*CWD).unwrap_or(path)
}

/// An absolute path from the current directory, going up where needed.
pub fn relative_path(path: &Path) -> PathBuf {
    let mut ancestors = CWD.ancestors().enumerate();
    let (ups, rest) = ancestors
        .find_map(|(ups, base)| Some((ups, path.strip_prefix(base).ok()?)))
        .unwrap_or((0, path));
    PathBuf::from("../".repeat(ups)).join(rest)
}
