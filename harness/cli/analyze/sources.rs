//! The user's own source files and names, which debug information and symbols lead back to.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use bstr::ByteSlice;
use cpp_demangle::{DemangleOptions, Symbol};
use rustc_hash::FxHashMap;
use wavelit_analyzer::DebugLocation;
use wavelit_base::files::{INPUT_LIMIT, read_regular};
use wavelit_base::text::without_mark;

use super::text::printable;

/// clang 21 and later put an OpenCL kernel's body in a function with this before its name.
pub const TWIN: &str = "__clang_ocl_kern_imp_";

/// Each file is read once.
#[derive(Default)]
pub struct Sources(RefCell<FxHashMap<(String, String), Lines>>);

type Lines = Rc<[String]>;

impl Sources {
    /// The lines of a location's file, fit to be shown. None if it is neither where it was
    /// compiled nor beside `input`.
    pub fn lines(&self, at: &DebugLocation, input: &str) -> Rc<[String]> {
        let read = || {
            let name = Path::new(&at.file).file_name().unwrap_or_default();
            let places =
                [Path::new(&at.directory).join(&at.file), Path::new(input).with_file_name(name)];
            let text = places.iter().find_map(|path| read_regular(path, INPUT_LIMIT).ok());
            let line =
                |line: &[u8]| printable(&line.to_str_lossy().replace('\t', " ")).into_owned();
            without_mark(&text.unwrap_or_default()).lines().map(line).collect()
        };
        let key = (at.directory.clone(), at.file.clone());
        self.0.borrow_mut().entry(key).or_insert_with(read).clone()
    }
}

/// Of an instruction's locations, innermost first, the first in the file of the outermost.
pub fn users_own<'a>(
    mut locations: impl DoubleEndedIterator<Item = &'a DebugLocation> + Clone,
) -> Option<&'a DebugLocation> {
    let outermost = locations.clone().next_back()?;
    locations.find(|location| location.file == outermost.file)
}

/// A function's name as its author wrote it, without its parameters.
pub fn demangled(symbol: &str) -> String {
    let symbol = symbol.strip_prefix(TWIN).unwrap_or(symbol);
    let rust = rustc_demangle::try_demangle(symbol)
        .ok()
        .filter(|_| symbol.starts_with("_R") || symbol.contains("17h"));
    let options = DemangleOptions::new().no_params().no_return_type();
    let cpp = || {
        Symbol::new(symbol)
            .ok()
            .filter(|_| symbol.starts_with("_Z"))?
            .demangle_with_options(&options)
            .ok()
    };
    rust.map(|name| format!("{name:#}")).or_else(cpp).unwrap_or_else(|| symbol.to_owned())
}

/// Whether `FILE:LINE` names a location. The file may be given by the end of its path.
pub fn is_at(wanted: &str, file: &str, line: u32) -> bool {
    wanted.rsplit_once(':').is_some_and(|(name, number)| {
        number.parse() == Ok(line)
            && (Path::new(file).ends_with(name) || Path::new(name).ends_with(file))
    })
}
