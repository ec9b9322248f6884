//! Checks the target options, and keeps sound rules from running where they have nothing to say.

use crate::gpu::{Architecture, DECISIVE_FEATURES, Processor, TargetOptions, Triple};
use crate::options::{Language, Options};
use crate::releases::Dialect;
use crate::support::error::{ErrorKind, Fault, Result};
use crate::support::source;

const AMDGPU: &str = "amdgcn-amd-amdhsa";
/// For a source that names no target, which LLVM would call all uniform: text that gives one away.
const SIGNS: [(&str, &str); 4] = [
    ("@llvm.amdgcn.", AMDGPU),
    ("@llvm.nvvm.", "nvptx64-nvidia-cuda"),
    (" ptx_kernel ", "nvptx64-nvidia-cuda"),
    (" spir_kernel ", "spir64-unknown-unknown"),
];

/// The options to read a source with, and what the user should know of them.
pub(crate) fn choose_target<'a>(
    source: &[u8],
    options: &'a Options,
    dialect: Dialect,
) -> Result<(TargetOptions<'a>, Option<String>)> {
    let refuse = |kind, message| Err(Fault::new(kind, None, message));
    let mut target =
        TargetOptions { triple: &options.triple, cpu: &options.cpu, features: &options.features };
    let (mut name, mut note) = (target.triple.as_bytes(), None);
    if name.is_empty() && (dialect.sound || !target.cpu.is_empty()) {
        name = source::declared_triple(source).unwrap_or_default();
    }
    let sign = || {
        SIGNS.into_iter().find(|(text, _)| memchr::memmem::find(source, text.as_bytes()).is_some())
    };
    if name.is_empty() && dialect.sound {
        // MIR is only read for AMDGPU, so there it is no guess.
        let is_guess = options.language == Language::Ir;
        target.triple = sign().filter(|_| is_guess).map_or(AMDGPU, |(_, triple)| triple);
        name = target.triple.as_bytes();
        note = is_guess.then(|| format!("no target triple, so assuming {}", target.triple));
    }
    let shown = String::from_utf8_lossy(name);
    let Some(triple) = Triple::parse(name, dialect) else {
        return refuse(ErrorKind::Invalid, format!("unrecognized architecture in '{shown}'"));
    };
    let is_known =
        target.cpu.is_empty() || Processor::named(target.cpu.as_bytes(), dialect).is_some();
    match triple.architecture {
        Architecture::Amdgcn if !is_known => {
            let message = format!("'{}' is not a known AMDGPU processor", target.cpu);
            return refuse(ErrorKind::Unsupported, message);
        }
        _ if !dialect.sound => return Ok((target, note)),
        Architecture::Other if !shown.starts_with("dxil") && sign().is_none() => {
            note = Some(format!("'{shown}' is not a GPU target, so every value is uniform"));
        }
        // Shaders get their ids through intrinsics and variables that we have no rules for.
        Architecture::Spir if !shown.contains("vulkan") => {}
        Architecture::R600 | Architecture::Spir | Architecture::Other => {
            let message = format!(
                "there are rules for AMDGCN, NVPTX and OpenCL's SPIR only, not for '{shown}'"
            );
            return refuse(ErrorKind::Unsupported, message);
        }
        _ => {}
    }
    let mut settings = target.features.split(',').filter(|setting| !setting.is_empty());
    let is_decisive =
        |it: &str| it.strip_prefix(['+', '-']).is_some_and(|it| DECISIVE_FEATURES.contains(&it));
    let idle = settings.find(|setting| !is_decisive(setting)).map(|setting| {
        format!(
            "the feature '{setting}' is ignored: only + or - with {} counts",
            DECISIVE_FEATURES.join(", ")
        )
    });
    Ok((target, note.into_iter().chain(idle).reduce(|first, second| format!("{first}; {second}"))))
}
