//! Lit's `diff`: which files and lines are compared. Every failure has exit status 1.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use regex::bytes::Regex;
use wavelit_process::system::canonicalize;

use super::hunks::{self, Side, Style};
use super::options::{Arguments, OptionError};
use super::{python_error, read_operand};
use crate::helpers::fail;
use crate::{Finished, Invocation, Stop, Tool};

/// Far deeper than real trees. Only a loop of links comes near it.
const DEPTH_LIMIT: usize = 256;

/// What keeps `diff` from comparing, in lit's words.
#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error("Unsupported: 'diff': {0}")]
    Option(#[from] OptionError),
    #[error("Error: invalid '-U' argument: {0}")]
    Context(String),
    #[error("Error: invalid '-I' argument: {0}")]
    Pattern(#[from] regex::Error),
    #[error("Error: missing or extra operand")]
    Operands,
    #[error("Error: cannot recursively compare '-'")]
    RecursiveStream,
    #[error("Error: 'diff' command failed, {}", python_error(.1, .0))]
    File(PathBuf, io::Error),
}

pub(crate) struct Diff;

/// The detail of a `diff` that has found its standard input to differ from a file: that input.
pub struct StdinOfDiff(pub Vec<u8>);

impl Tool for Diff {
    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        let (mut report, mut stdin) = (Vec::new(), None);
        let result = Options::parse(&call.argv[1..]).and_then(|(options, operands)| {
            let paths = operands.map(|operand| match operand.to_str() {
                Some("-" | "/dev/stdin") => operand,
                _ if operand.is_absolute() => operand,
                _ => canonicalize(call.resolve(&operand)).unwrap_or_else(|_| call.resolve(operand)),
            });
            Comparison { options, call, report: &mut report, stdin: &mut stdin }.run(paths)
        });
        // The shell remembers a failed write.
        let _ = call.stdout().write_all(&report);
        match result {
            Ok(()) if let Some(stdin) = stdin => {
                Ok(Finished::new((!report.is_empty()).into()).with_detail(StdinOfDiff(stdin)))
            }
            Ok(()) => Ok(Finished::new((!report.is_empty()).into())),
            Err(trouble) => fail(call, 1, &trouble.to_string()),
        }
    }
}

struct Options {
    style: Style,
    context: usize,
    is_recursive: bool,
    strips_carriage_returns: bool,
    /// What replaces each run of white space, under `-w` or `-b`.
    space: Option<&'static str>,
    ignored_lines: Option<Regex>,
}

impl Options {
    fn parse(words: &[OsString]) -> Result<(Self, [PathBuf; 2]), Trouble> {
        let arguments = Arguments::parse(words, "wbuI:U:r", Some("strip-trailing-cr"))?;
        let context = arguments
            .value("U")
            .map_or(Ok(3), |value| value.parse().map_err(|_| Trouble::Context(value.into())))?;
        let ignored_lines = arguments.value("I").map(|pattern| {
            // Python's `$` also matches before a final newline.
            Regex::new(&format!(r"\A(?m:{pattern})"))
        });
        let [left, right] = arguments.operands[..] else {
            return Err(Trouble::Operands);
        };
        let options = Self {
            style: if arguments.has("u") || arguments.has("U") {
                Style::Unified
            } else {
                Style::Context
            },
            context,
            is_recursive: arguments.has("r"),
            strips_carriage_returns: arguments.has("strip-trailing-cr"),
            space: arguments.has("w").then_some("").or(arguments.has("b").then_some(" ")),
            ignored_lines: ignored_lines.transpose()?,
        };
        Ok((options, [left.into(), right.into()]))
    }

    fn lines<'a>(&self, text: &'a [u8]) -> Vec<Cow<'a, [u8]>> {
        let is_ignored =
            |line: &[u8]| self.ignored_lines.as_ref().is_some_and(|it| it.is_match(line));
        let lines = text.lines_with_terminator().filter(|line| !is_ignored(line));
        let normalize = |line: &'a [u8]| match (self.space, line.strip_suffix(b"\r\n")) {
            (Some(space), _) => {
                let line = line.to_str_lossy();
                Cow::Owned((line.split_whitespace().collect::<Vec<_>>().join(space) + "\n").into())
            }
            (_, Some(line)) if self.strips_carriage_returns => Cow::Owned([line, b"\n"].concat()),
            _ => Cow::Borrowed(line),
        };
        lines.map(normalize).collect()
    }
}

struct Comparison<'a, 'b> {
    options: Options,
    call: &'a mut Invocation<'b>,
    /// Empty for as long as there is no difference.
    report: &'a mut Vec<u8>,
    stdin: &'a mut Option<Vec<u8>>,
}

impl Comparison<'_, '_> {
    fn run(&mut self, paths: [PathBuf; 2]) -> Result<(), Trouble> {
        let paths = paths.each_ref().map(PathBuf::as_path);
        if !self.options.is_recursive {
            self.files(paths)
        } else if paths.contains(&Path::new("-")) {
            Err(Trouble::RecursiveStream)
        } else {
            self.folders(paths, 0)
        }
    }

    fn files(&mut self, paths: [&Path; 2]) -> Result<(), Trouble> {
        let mut read = |path: &Path| {
            read_operand(self.call, path.as_os_str())
                .map_err(|error| Trouble::File(path.into(), error))
        };
        let texts = [read(paths[0])?, read(paths[1])?];
        if texts[0] == texts[1] {
            return Ok(());
        }
        let piped = paths.iter().position(|path| matches!(path.to_str(), Some("-" | "/dev/stdin")));
        *self.stdin = piped.map(|side| texts[side].clone());
        // Lit compares what is not UTF-8 exactly, and always shows it in the unified style.
        let is_text = texts.iter().all(|text| text.is_utf8());
        let sides = [0, 1].map(|side| Side {
            name: paths[side],
            lines: if is_text {
                self.options.lines(&texts[side])
            } else {
                texts[side].lines_with_terminator().map(Cow::Borrowed).collect()
            },
        });
        let style = if is_text { self.options.style } else { Style::Unified };
        hunks::write(self.report, &sides, style, self.options.context);
        Ok(())
    }

    fn folders(&mut self, folders: [&Path; 2], depth: usize) -> Result<(), Trouble> {
        if depth > DEPTH_LIMIT {
            return Err(Trouble::File(
                folders[0].into(),
                io::Error::other("folders nested too deeply"),
            ));
        }
        let names = [entries(folders[0])?, entries(folders[1])?];
        for name in names[0].union(&names[1]) {
            if let Some(side) = (0..2).find(|side| !names[1 - side].contains(name)) {
                self.say(format!("Only in {}: {}", folders[side].display(), name.display()));
                continue;
            }
            let paths = folders.map(|folder| folder.join(name));
            let paths = paths.each_ref().map(PathBuf::as_path);
            match paths.map(Path::is_dir) {
                [true, true] => self.folders(paths, depth + 1)?,
                [false, false] => self.files(paths)?,
                _ => {
                    let [left, right] =
                        paths.map(|path| format!("{} is a {}", path.display(), kind(path)));
                    self.say(format!("File {left} while file {right}"));
                }
            }
        }
        Ok(())
    }

    fn say(&mut self, line: String) {
        self.report.extend(line.bytes().chain([b'\n']));
    }
}

fn entries(folder: &Path) -> Result<BTreeSet<OsString>, Trouble> {
    let list =
        || -> io::Result<_> { fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect() };
    list().map_err(|error| Trouble::File(folder.into(), error))
}

fn kind(path: &Path) -> &'static str {
    match path.metadata() {
        Ok(found) if found.is_dir() => "directory",
        Ok(found) if found.len() == 0 => "regular empty file",
        _ => "regular file",
    }
}
