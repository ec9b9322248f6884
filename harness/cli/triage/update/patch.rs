//! `update --diff`.

use std::env;
use std::path::Path;

use wavelit_process::system::canonicalize;

use super::review::Review;
use crate::run::palette::visible;

/// Prints the diff of the repairs that are taken. Returns a remark if it applies in another folder.
pub fn print(review: &Review) -> anyhow::Result<Option<String>> {
    let here = canonicalize(env::current_dir()?)?;
    let holds_all = |folder: &&Path| review.taken().all(|file| file.path.starts_with(folder));
    let first = review.taken().next().map_or(&here, |file| &file.path);
    // `git apply` takes no path that leads out of its folder.
    let repository =
        first.ancestors().filter(holds_all).find(|folder| folder.join(".git").exists());
    let common = first.ancestors().skip(1).find(holds_all);
    let base = Some(&*here).filter(holds_all).or(repository).or(common).unwrap_or(&here);
    for file in review.taken() {
        let parts = file.path.strip_prefix(base).unwrap_or(&file.path).iter();
        let name = parts.map(|part| part.as_encoded_bytes()).collect::<Vec<_>>().join(&b'/');
        crate::print(file.patch(&name))?;
    }
    Ok((base != here).then(|| format!("Apply the diff in {}.", visible(&base.to_string_lossy()))))
}
