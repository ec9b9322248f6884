//! LLVM's `split-file`: writes each part of a file, from a line such as `;--- NAME`, to a folder.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use bstr::ByteSlice;
use wavelit_base::files::describe;
use wavelit_process::system::os_string;

use super::fail;
use crate::builtins::read_operand;
use crate::{Finished, Invocation, Stop, Tool};

const USAGE: &str = "\
OVERVIEW: Split input into multiple parts separated by regex '^(.|//)--- ' and extract the part \
specified by '^(.|//)--- <part>'

USAGE: split-file [options] filename directory

OPTIONS:

Generic Options:

  --help             - Display available options

split-file Options:

  --leading-lines    - Preserve line numbers
  --no-leading-lines - Don't preserve line numbers (default)
";

/// What keeps a file from being split, in LLVM's words.
#[derive(Debug, thiserror::Error)]
enum SplitError {
    #[error("split-file: Unknown command line argument '{word}'.  Try: '{program} --help'")]
    UnknownOption { word: String, program: String },
    #[error(
        "split-file: Too many positional arguments specified!\n\
         Can specify at most 2 positional arguments: See: {program} --help"
    )]
    TooManyOperands { program: String },
    #[error("split-file: error: {0} is not specified")]
    NoOperand(&'static str),
    #[error("split-file: error: {}: {}", .0.display(), describe(.1))]
    File(OsString, io::Error),
    #[error("{}:{line}: error: {problem}", file.display())]
    Separator { file: OsString, line: usize, problem: String },
    #[error("{}", .0.iter().map(Self::to_string).collect::<Vec<_>>().join("\n"))]
    Several(Vec<Self>),
}

pub(super) struct SplitFile;

impl Tool for SplitFile {
    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        if call.argv[1..].iter().any(|word| word == "--help" || word == "-h") {
            return Ok(Finished::new(call.stdout().write_all(USAGE.as_bytes()).is_err().into()));
        }
        match Options::parse(call.argv).and_then(|options| options.split(call)) {
            Ok(()) => Ok(Finished::new(0)),
            Err(error) => fail(call, 1, &error.to_string()),
        }
    }
}

struct Options<'a> {
    input: &'a OsStr,
    output: &'a OsStr,
    leading_lines: bool,
}

impl<'a> Options<'a> {
    fn parse(argv: &'a [OsString]) -> Result<Self, SplitError> {
        let program = argv[0].display().to_string();
        let (mut operands, mut leading_lines) = (Vec::new(), false);
        let mut words = argv[1..].iter();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            let (name, value) = text.split_once('=').unwrap_or((&text, "true"));
            match (name, value.to_ascii_lowercase().as_str()) {
                ("--", "true") => operands.extend(words.by_ref()),
                ("--leading-lines", "true" | "1") => leading_lines = true,
                ("--leading-lines", "false" | "0") => leading_lines = false,
                ("--no-leading-lines", "true" | "1" | "false" | "0") => {}
                _ if text.starts_with('-') && text != "-" => {
                    return Err(SplitError::UnknownOption { word: text.into(), program });
                }
                _ => operands.push(word),
            }
        }
        let operand = |index: usize| operands.get(index).filter(|word| !word.is_empty());
        match (operand(0), operand(1)) {
            _ if operands.len() > 2 => Err(SplitError::TooManyOperands { program }),
            (None, _) => Err(SplitError::NoOperand("input filename")),
            (_, None) => Err(SplitError::NoOperand("output directory")),
            (Some(input), Some(output)) => Ok(Self { input, output, leading_lines }),
        }
    }

    fn split(&self, call: &mut Invocation<'_>) -> Result<(), SplitError> {
        let text = read_operand(call, self.input)
            .map_err(|error| SplitError::File(self.input.into(), error))?;
        let folder = call.resolve(self.output);
        make_way(&folder).map_err(|error| SplitError::File(self.output.into(), error))?;
        let newline = line_ending(&text);
        for part in parts(&text, self.input)? {
            let blank_lines = if self.leading_lines { part.line_number } else { 0 };
            let contents = [&newline.repeat(blank_lines), &text[part.start..part.end]].concat();
            // As in LLVM, an absolute name lands inside the folder.
            let path = folder.join(os_string(part.name.trim_start_with(|c| c == '/').to_vec()));
            let write = || {
                fs::create_dir_all(path.parent().unwrap_or(&folder))?;
                fs::write(&path, contents)
            };
            write().map_err(|error| SplitError::File(self.input.into(), error))?;
        }
        Ok(())
    }
}

struct Part<'a> {
    name: &'a [u8],
    /// The line of the separator, from one.
    line_number: usize,
    start: usize,
    end: usize,
}

fn parts<'a>(text: &'a [u8], file: &OsStr) -> Result<Vec<Part<'a>>, SplitError> {
    let (mut parts, mut names, mut errors) = (Vec::<Part<'_>>::new(), HashSet::new(), Vec::new());
    let mut start = 0;
    for (line_number, line) in (1..).zip(text.lines_with_terminator()) {
        let line_start = start;
        start += line.len();
        let line = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line);
        let after_comment = line.strip_prefix(b"//").or(line.get(1..));
        let Some(name) = after_comment.and_then(|rest| rest.strip_prefix(b"--- ")) else {
            continue;
        };
        let problem = if name.is_empty() {
            "empty part name".to_owned()
        } else if name.trim_ascii() != name {
            "part name cannot have leading or trailing space".to_owned()
        } else if !names.insert(name) {
            format!("'{}' occurs more than once", line.as_bstr())
        } else {
            if let Some(previous) = parts.last_mut() {
                previous.end = line_start;
            }
            parts.push(Part { name, line_number, start, end: text.len() });
            continue;
        };
        errors.push(SplitError::Separator { file: file.into(), line: line_number, problem });
    }
    if parts.is_empty() {
        errors.push(SplitError::File(file.into(), io::Error::other("no part separator was found")));
    }
    if errors.is_empty() { Ok(parts) } else { Err(SplitError::Several(errors)) }
}

/// Removes a file that stands where the folder is to be.
fn make_way(folder: &Path) -> io::Result<()> {
    match fs::metadata(folder) {
        Ok(found) if found.is_dir() => Ok(()),
        Ok(found) if found.is_file() => fs::remove_file(folder),
        Ok(_) => Err(io::Error::other("output cannot be a special file")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// The line ending around the first carriage return, if there is one.
fn line_ending(text: &[u8]) -> &'static [u8] {
    match text.find_byte(b'\r') {
        None => b"\n",
        Some(at) if text[at..].starts_with(b"\r\n") => b"\r\n",
        Some(at) if text[..at].ends_with(b"\n") => b"\n\r",
        Some(_) => b"\r",
    }
}
