//! What a function's attributes and metadata say of the GPU that runs it, and of its work-group.

use super::convention::Convention;
use super::module::{Global, Module};
use crate::frontend::Context;
use crate::gpu::{Architecture, Subtarget};
use crate::releases::changes;
use crate::ssa::code::Launch;
use crate::support::digits::parse_number;

impl Module {
    pub(in crate::ir) fn is_kernel(&self, function: Global) -> bool {
        let convention = self.convention(function);
        if self.triple.architecture == Architecture::Amdgcn
            || self.triple.architecture == Architecture::Spir
        {
            return convention.is_amdgpu_kernel();
        }
        // Only a release that does not upgrade this annotation still has it.
        let annotated = self.named_metadata("nvvm.annotations").iter().find_map(|&node| {
            let (subject, pairs) = self.nodes.operands_of(node).split_first()?;
            (self.constants.global(subject.constant()?)? == function).then_some(())?;
            let is_key = |pair: &&[_]| self.metadata_text(pair[0]) == Some(b"kernel");
            self.metadata_number(pairs.chunks_exact(2).find(is_key)?[1])
        });
        // Older releases of clang marked OpenCL's kernels for NVPTX in this way.
        let is_opencl = self.dialect.sound && convention == Convention::SPIR_KERNEL;
        annotated.map_or(convention == Convention::PTX_KERNEL || is_opencl, |it| it == 1)
    }

    pub(in crate::ir) fn launch(&self, function: Global, context: Context<'_>) -> Launch {
        let listed = |key| {
            let mut numbers = self.string_attribute(function, key)?.split(|&byte| byte == b',');
            let mut next =
                || numbers.next().map_or(Some(1), |it| parse_number::<u32>(it.trim_ascii()));
            Some([next()?, next()?, next()?].map(u64::from))
        };
        let threads = |[x, y, z]: [u64; 3]| x.saturating_mul(y).saturating_mul(z);
        let is_modest = |threads: &u64| (1..=Launch::MOST_THREADS).contains(threads);
        let stated = self.required_sizes(function).or_else(|| listed("nvvm.reqntid"));
        let given = context.workgroup_size.filter(|_| stated.is_none() && self.is_kernel(function));
        let sizes = stated.or(given.map(|sizes| sizes.map(u64::from)));
        let most = self.flat_size_bounds(function).flatten().map(|(_, most)| most);
        let architecture = self.triple.architecture;
        let is_cuda = matches!(architecture, Architecture::Nvptx32 | Architecture::Nvptx64);
        let promise = self.string_attribute(function, "uniform-work-group-size");
        let body = self.globals[function].body.as_deref();
        let mut intrinsics = body.into_iter().flat_map(|body| {
            body.instructions.iter().filter_map(|it| self.called_intrinsic(it, body))
        });
        Launch {
            sizes: sizes
                .filter(|&it| is_modest(&threads(it)))
                .map(|sizes| sizes.map(|it| it as u32)),
            is_full: is_cuda || promise.map_or(given.is_some(), |promise| promise != b"false"),
            most_threads: most
                .or(listed("nvvm.maxntid").map(threads))
                .filter(is_modest)
                .map(|it| it as u32),
            wave_size: match architecture {
                Architecture::Amdgcn => Some(self.subtarget(function, context).wave_size),
                _ => is_cuda.then_some(32),
            },
            is_whole_wave: self.convention(function) == Convention::AMDGPU_GFX_WHOLE_WAVE
                || intrinsics.any(wakes_lanes),
        }
    }

    pub fn subtarget(&self, function: Global, context: Context<'_>) -> Subtarget {
        let attribute = |key| self.string_attribute(function, key).unwrap_or_default();
        Subtarget::new(
            self.triple,
            attribute("target-cpu"),
            attribute("target-features"),
            context.target,
            context.dialect,
        )
    }

    /// Whether a work-group of this function has a single work-item, and no other lane is woken.
    pub fn runs_in_one_lane(&self, function: Global, context: Context<'_>) -> bool {
        let dialect = context.dialect;
        let has_one_item = match self.required_sizes(function) {
            Some(sizes) => sizes == [1; 3],
            None => self.flat_size_bounds(function) == Some(Some((1, 1))),
        };
        let may_wake_others = || {
            dialect.has(changes::SINGLE_LANE_NEEDS_NO_WWM)
                && self.string_attribute(function, "amdgpu-no-wwm").is_none()
                && (!dialect.sound || self.declares_whole_wave_mode())
        };
        has_one_item && dialect.has(changes::SINGLE_LANE_IS_UNIFORM) && !may_wake_others()
    }

    fn declares_whole_wave_mode(&self) -> bool {
        let mut intrinsics = self.globals.iter().filter_map(|global| global.intrinsic);
        intrinsics.any(|intrinsic| wakes_lanes(intrinsic.name()))
    }

    /// Whether LLVM gives up on the function, because it needs the bounds and cannot read them.
    pub(in crate::ir) fn has_malformed_size_bounds(&self, function: Global) -> bool {
        self.dialect.has(changes::SINGLE_LANE_IS_UNIFORM)
            && self.required_sizes(function).is_none()
            && self.flat_size_bounds(function) == Some(None)
    }

    /// `None` without the attribute, and `Some(None)` if it is malformed.
    pub(crate) fn flat_size_bounds(&self, function: Global) -> Option<Option<(u64, u64)>> {
        let text = self.string_attribute(function, "amdgpu-flat-work-group-size")?;
        let bound = |text: &[u8]| {
            match text.trim_ascii() {
                [b'0', b'x', digits @ ..] => {
                    u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
                }
                digits => parse_number(digits),
            }
            .map(u64::from)
        };
        Some(
            memchr::memchr(b',', text)
                .and_then(|comma| bound(&text[..comma]).zip(bound(&text[comma + 1..]))),
        )
    }

    pub(in crate::ir) fn required_sizes(&self, function: Global) -> Option<[u64; 3]> {
        let node = self.attached(&self.globals[function].attachments, "reqd_work_group_size")?;
        let &[x, y, z] = self.nodes.operands_of(node) else { return None };
        Some([self.metadata_number(x)?, self.metadata_number(y)?, self.metadata_number(z)?])
    }
}

fn wakes_lanes(intrinsic: &str) -> bool {
    ["wwm", "wqm", "whole.wave"].iter().any(|part| intrinsic.contains(part))
}
