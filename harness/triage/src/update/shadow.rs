//! A copy of a file that still finds its neighbours.
//!
//! A script takes `%S` to be the folder of the file that it is given, and a compiler looks for
//! `#include "a.h"` there. So the copy gets a link to each neighbour that its text names. Linking
//! them all would take longer than the test in a folder of thousands.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use bstr::ByteSlice;
use regex::bytes::Regex;
use wavelit_process::system::link;

/// The steps up and the first step down of a path from the file's folder.
static RELATIVE_PATH: LazyLock<Regex> = LazyLock::new(|| {
    let start = r#"%/?[Sp]/|%\{/?S:real\}/|\b(?:include|import|incbin|embed)[ \t]*""#;
    Regex::new(&format!(r#"(?-u)(?:{start})(?:\./)?((?:\.\./)*)([^/\s"';|&<>),]+)"#))
        .expect("it is valid")
});

/// Writes `text` below `folder` as a stand-in for `original`, and returns its path.
pub(super) fn write(folder: &Path, original: &Path, text: &[u8]) -> io::Result<PathBuf> {
    let named =
        RELATIVE_PATH.captures_iter(text).map(|path| (path[1].len() / "../".len(), path.get(2)));
    let named: BTreeSet<_> =
        named.filter_map(|(ups, name)| Some((ups, name?.as_bytes()))).collect();
    // The copy has at least its folder's name, which a tool may print.
    let depth = named.iter().map(|(ups, _)| ups + 2).max().unwrap_or(2);
    let names: Vec<_> = original.ancestors().take(depth).filter_map(Path::file_name).collect();
    let copy: PathBuf = [folder.as_os_str()].into_iter().chain(names.into_iter().rev()).collect();
    fs::create_dir_all(copy.parent().unwrap_or(folder))?;
    fs::write(&copy, text)?;
    fs::set_permissions(&copy, writable(fs::metadata(original)?.permissions(), &copy)?)?;
    for (ups, name) in named {
        let beside = |file: &Path| Some(file.ancestors().nth(ups + 1)?.join(name.to_path().ok()?));
        if let (Some(neighbour), Some(place)) = (beside(original), beside(&copy))
            && neighbour.exists()
            && place.starts_with(folder)
            && !place.exists()
        {
            link(&neighbour, &place)?;
        }
    }
    Ok(copy)
}

/// A test may run itself, so the copy has the original's permissions, if a script can then write it.
fn writable(original: fs::Permissions, copy: &Path) -> io::Result<fs::Permissions> {
    Ok(if original.readonly() { fs::metadata(copy)?.permissions() } else { original })
}
