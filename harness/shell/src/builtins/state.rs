//! The builtins that change the shell: its directory, its environment and its children's limits.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use bstr::ByteSlice;
use wavelit_process::Resource;
use wavelit_process::system::{canonicalize, os_string};

use super::Misuse;
use crate::shell::State;
use crate::{Env, Finished, Invocation, Stop, Tool};

pub(super) fn cd(state: &mut State, arguments: &[OsString]) -> Result<String, Misuse> {
    change_directory(state, only_argument("cd", arguments)?);
    Ok(String::new())
}

pub(super) fn pushd(state: &mut State, arguments: &[OsString]) -> Result<String, Misuse> {
    let directory = only_argument("pushd", arguments)?;
    state.pushed_directories.push(state.cwd.clone());
    change_directory(state, directory);
    Ok(String::new())
}

pub(super) fn popd(state: &mut State, arguments: &[OsString]) -> Result<String, Misuse> {
    if !arguments.is_empty() {
        return Err(Misuse::Arguments("popd", "does not support arguments"));
    }
    state.cwd = state.pushed_directories.pop().ok_or(Misuse::EmptyStack)?;
    Ok(String::new())
}

pub(super) fn export(state: &mut State, arguments: &[OsString]) -> Result<String, Misuse> {
    only_argument("export", arguments)?;
    update_env(&mut state.env, arguments);
    Ok(String::new())
}

pub(super) fn umask(state: &mut State, arguments: &[OsString]) -> Result<String, Misuse> {
    let text = only_argument("umask", arguments)?.to_string_lossy();
    let mask = u16::from_str_radix(&text, 8).map_err(|_| Misuse::Mask(text.to_string()))?;
    state.limits.umask = Some(mask & 0o777);
    Ok(String::new())
}

pub(super) fn ulimit(state: &mut State, arguments: &[OsString]) -> Result<String, Misuse> {
    let [option, value] = arguments else {
        return Err(Misuse::Arguments("ulimit", "requires two arguments"));
    };
    let limit = match &*value.to_string_lossy() {
        "unlimited" => None,
        text => Some(text.parse::<u64>().map_err(|_| Misuse::Limit(text.to_owned()))?),
    };
    let (resource, unit) = match option.to_str() {
        Some("-f") => (Resource::FileSize, 1),
        Some("-n") => (Resource::OpenFiles, 1),
        Some("-s") => (Resource::Stack, 1024),
        Some("-v") => (Resource::Memory, 1024),
        _ => return Err(Misuse::Resource(option.clone())),
    };
    state.limits.resources.retain(|(known, _)| *known != resource);
    state.limits.resources.push((resource, limit.map(|limit| limit.saturating_mul(unit))));
    Ok(String::new())
}

/// Applies the `-i`, `-u NAME` and `NAME=VALUE` words that begin `arguments`. Returns their count.
pub(crate) fn update_env(env: &mut Env, arguments: &[OsString]) -> usize {
    let mut unsets_next = false;
    for (index, word) in arguments.iter().enumerate() {
        match word.as_encoded_bytes() {
            b"-u" => unsets_next = true,
            b"-i" => *env = Env::default(),
            _ if std::mem::take(&mut unsets_next) => env.remove(word),
            bytes => match bytes.split_once_str("=") {
                Some((name, value)) => env.set(os_string(name.into()), os_string(value.into())),
                None => return index,
            },
        }
    }
    arguments.len()
}

/// `env` with no command to run.
pub(crate) struct PrintEnv;

impl Tool for PrintEnv {
    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        let mut variables: Vec<_> = call.env.iter().collect();
        variables.sort();
        let written = variables.into_iter().try_for_each(|(name, value)| {
            let line = [name.as_encoded_bytes(), b"=", value.as_encoded_bytes(), b"\n"];
            call.stdout().write_all(&line.concat())
        });
        Ok(Finished::new(written.is_err().into()))
    }
}

fn only_argument<'a>(name: &'static str, arguments: &'a [OsString]) -> Result<&'a OsStr, Misuse> {
    match arguments {
        [only] => Ok(only),
        _ => Err(Misuse::Arguments(name, "supports only one argument")),
    }
}

/// As in lit, this cannot fail, and only a relative path has its links resolved.
fn change_directory(state: &mut State, directory: &OsStr) {
    let joined = state.cwd.join(directory);
    let resolved = Path::new(directory).is_relative().then(|| canonicalize(&joined).ok());
    state.cwd = resolved.flatten().unwrap_or(joined).into();
    state.has_moved = true;
}
