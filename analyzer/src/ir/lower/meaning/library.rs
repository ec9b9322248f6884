//! The functions of OpenCL C, and of the device libraries behind CUDA and HIP, by name.
//!
//! The facts are from the OpenCL C specification and its extensions. No attribute can stand in for
//! these lists: `get_local_id` is declared to be as pure as `sqrt`.

use super::calls::PER_WAVE;
use super::{Lowering, Meaning};
use crate::ir::model::instruction::Operand;
use crate::ssa::code::{Collective, Level, Op, Proviso, Query, Term};
use crate::ssa::{InstKind, Seed};

const READS_ID: Seed = Seed::Source("it reads the work-item id");
const OWN_PART: Seed = Seed::Source("each thread gets its own part of the result");
const ONE_RESULT: Seed = Seed::AlwaysUniform("it gives all its threads one result");

/// The starts of names of functions whose result depends on their arguments alone.
const PURE_FAMILIES: &str =
    "__nv_ __ocml_ __spirv_ocl_ as_ convert_ fast_ get_image_ half_ native_ read_image";
const PURE: &str = "abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 \
    atan2pi atanh atanpi bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees \
    distance dot erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hadd \
    hypot ilogb isequal isfinite isgreater isgreaterequal isinf isless islessequal islessgreater \
    isnan isnormal isnotequal isordered isunordered ldexp length lgamma log log10 log1p log2 logb \
    mad mad24 mad_hi mad_sat max maxmag min minmag mix modf mul24 mul_hi nan nextafter normalize \
    popcount pow pown powr radians remainder remquo rhadd rint rootn rotate round rsqrt select \
    shuffle shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step sub_sat tan tanh \
    tanpi tgamma trunc upsample __translate_sampler_initializer";

/// A function's name without Itanium's mangling, if it is in no namespace.
pub(super) fn plain_name(symbol: &[u8]) -> &str {
    let symbol = str::from_utf8(symbol).unwrap_or_default();
    let demangled = symbol.strip_prefix("_Z").and_then(|rest| {
        let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        rest.get(..length.parse().ok()?)
    });
    demangled.unwrap_or(symbol)
}

/// The queries and collectives. A body of one is the library's, and would tell less.
pub(super) fn about_threads(
    lowering: &Lowering,
    name: &str,
    arguments: &[Operand],
) -> Option<Meaning> {
    let terms = || arguments.iter().map(|&argument| lowering.subject.term(argument));
    let query = |query, seed| Meaning::new(InstKind::Pure, seed).with(Op::Query(query), terms());
    let collective = |level, kind, seed| {
        let group = if level == Level::Wave && seed != OWN_PART { PER_WAVE } else { seed };
        Meaning { group, ..Meaning::new(InstKind::Other, seed) }.needing(
            level,
            kind,
            Proviso::Always,
        )
    };
    let in_wave = |wave| Meaning { group: PER_WAVE, ..Meaning::new(InstKind::Other, wave) };
    let scoped = name.strip_prefix("work_group_").map(|rest| (Level::Group, rest));
    let scoped = scoped.or(name.strip_prefix("sub_group_").map(|rest| (Level::Wave, rest)));
    Some(match (name.strip_prefix("__ockl_").unwrap_or(name), arguments.len(), scoped) {
        ("get_local_id", 1, _) => query(Query::ThreadId, READS_ID),
        ("get_global_id", 1, _) => query(Query::GlobalId, READS_ID),
        ("get_group_id", 1, _) => query(Query::GroupId, Seed::FromOperands),
        ("get_local_size", 1, _) => query(Query::GroupSize, Seed::FromOperands),
        ("get_enqueued_local_size", 1, _) => query(Query::EnqueuedSize, Seed::FromOperands),
        ("get_sub_group_local_id" | "lane_u32", 0, _) => query(Query::Lane, READS_ID),
        ("get_local_linear_id" | "get_global_linear_id", 0, _) => {
            Meaning::new(InstKind::Pure, READS_ID)
        }
        ("get_global_size" | "get_global_offset" | "get_num_groups", 1, _)
        | ("get_work_dim" | "get_num_sub_groups" | "get_max_sub_group_size", 0, _) => {
            Meaning::pure()
        }
        ("get_sub_group_id" | "get_sub_group_size", 0, _) => in_wave(Seed::FromOperands),
        ("barrier" | "wait_group_events", 1..=2, _) | ("__syncthreads", 0, _) => {
            collective(Level::Group, Collective::Barrier, Seed::FromOperands)
        }
        ("__spirv_ControlBarrier", 3, _) => {
            const WORKGROUP: Term = Term::Number(2);
            let level = if terms().next()? == WORKGROUP { Level::Group } else { Level::Wave };
            collective(level, Collective::Barrier, Seed::FromOperands)
        }
        ("async_work_group_copy" | "async_work_group_strided_copy", ..) => {
            collective(Level::Group, Collective::Other, Seed::FromOperands)
        }
        ("wgred_add_i32" | "wgred_and_i32" | "wgred_or_i32", 1, _) => {
            collective(Level::Group, Collective::Barrier, ONE_RESULT)
        }
        ("wfany_i32" | "wfall_i32", 1, _) => in_wave(ONE_RESULT),
        (_, _, Some((level, operation))) => match operation.split('_').next()? {
            "barrier" => collective(level, Collective::Barrier, Seed::FromOperands),
            "all" | "any" => collective(level, Collective::Vote, ONE_RESULT),
            "reduce" => collective(level, Collective::Other, ONE_RESULT),
            "scan" => collective(level, Collective::Other, OWN_PART),
            "broadcast" if operation == "broadcast" => {
                collective(level, Collective::Other, lowering.decided_by(arguments, &[1, 2, 3]))
            }
            "broadcast" => in_wave(ONE_RESULT),
            "ballot" if operation == "ballot" => in_wave(ONE_RESULT).with(Op::Ballot, []),
            "shuffle" => {
                let lane = Proviso::BlindLane(terms().next_back()?);
                Meaning::new(InstKind::Other, OWN_PART).needing(level, Collective::Shuffle, lane)
            }
            _ => return None,
        },
        _ => return None,
    })
}

/// The functions, among those that have no body, that compute or load.
pub(super) fn computing(lowering: &Lowering, name: &str, arguments: &[Operand]) -> Option<Meaning> {
    let is_listed = |name: &str| PURE.split(' ').any(|known| known == name);
    let is_pure = is_listed(name)
        || name.strip_suffix('f').is_some_and(is_listed)
        || PURE_FAMILIES.split(' ').any(|start| name.starts_with(start));
    match arguments {
        &[_, pointer, ..] if name.contains("vload") => Some(lowering.reading(pointer)),
        // An image may be written between two reads, so the result is no invariant.
        [_, ..] if is_pure && !name.contains("printf") => {
            Some(Meaning::new(InstKind::Other, Seed::FromOperands))
        }
        _ => None,
    }
}
