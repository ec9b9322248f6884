//! The names that not every release knows: keywords, keys of MIR documents, and processors.
//!
//! A name that is not listed here is known to all of them. Intrinsics, opcodes and registers are
//! too many for this, and have tables in `data/`.

use super::{Releases, between, since, until};

const ALL: Releases = Releases::ALL;

/// The releases that know a keyword of IR.
#[rustfmt::skip]
pub fn ir_keyword(word: &[u8]) -> Releases {
    match word {
        b"allocalign" | b"allockind" | b"allocptr" | b"fmax" | b"fmin" | b"fn_ret_thunk_extern"
        | b"no_sanitize_address" | b"no_sanitize_hwaddress" | b"nosanitize_bounds"
        | b"presplitcoroutine" | b"sanitize_address_dyninit" => since(15),
        b"DIAssignID" | b"aarch64_sme_preservemost_from_x0" | b"aarch64_sme_preservemost_from_x2"
        | b"memory" | b"skipprofile" | b"udec_wrap" | b"uinc_wrap" => since(16),
        b"amdgpu_cs_chain" | b"amdgpu_cs_chain_preserve" | b"nofpclass" => since(17),
        b"code_model" | b"coro_only_destroy_when_complete" | b"dead_on_unwind" | b"disjoint"
        | b"graalcc" | b"m68k_rtdcc" | b"nneg" | b"optdebug" | b"splat" | b"writable" => since(18),
        b"aarch64_sme_preservemost_from_x1" | b"dbg_assign" | b"dbg_declare" | b"dbg_label"
        | b"dbg_value" | b"hybrid_patchable" | b"initializes" | b"nusw" | b"preserve_nonecc"
        | b"ptrauth" | b"range" | b"riscv_vector_cc" | b"sanitize_numerical_stability" => since(19),
        b"captures" | b"coro_elide_safe" | b"nodivergencesource" | b"noext" | b"samesign"
        | b"sanitize_realtime" | b"sanitize_realtime_blocking" | b"sanitize_type" | b"usub_cond"
        | b"usub_sat" => since(20),
        b"DIFixedPointType" | b"DISubrangeType" | b"dead_on_return" | b"errnomem" | b"fmaximum"
        | b"fminimum" | b"riscv_vls_cc" => since(21),
        b"amdgpu_gfx_whole_wave" | b"cheriot_compartmentcallcc" | b"cheriot_compartmentcalleecc"
        | b"cheriot_librarycallcc" | b"dbg_declare_value" | b"nocreateundeforpoison" | b"ptrtoaddr"
        | b"sanitize_alloc_token" | b"target_mem0" | b"target_mem1" => since(22),
        b"denormal_fpenv" | b"elementwise" | b"flatten" | b"fmaximumnum" | b"fminimumnum" | b"noipa"
        | b"nooutline" | b"prefalign" | b"target_mem" => since(23),
        b"uselistorder_bb" => until(22),
        _ => ALL,
    }
}

/// The releases in which an instruction can also be a constant expression, for those that went.
pub fn retired_expression(opcode: &[u8]) -> Option<Releases> {
    Some(match opcode {
        b"extractvalue" | b"insertvalue" | b"udiv" | b"sdiv" | b"urem" | b"srem" | b"fadd"
        | b"fsub" | b"fmul" | b"fdiv" | b"frem" => until(14),
        b"fneg" => until(15),
        b"select" => until(16),
        b"and" | b"or" | b"lshr" | b"ashr" | b"zext" | b"sext" | b"fptrunc" | b"fpext"
        | b"fptoui" | b"fptosi" | b"uitofp" | b"sitofp" => until(17),
        b"icmp" | b"fcmp" | b"shl" => until(18),
        b"mul" => until(20),
        _ => return None,
    })
}

/// The releases that rewrite calls of an intrinsic that they lack, by its name after `llvm.`.
///
/// Earlier ones keep the call. Only intrinsics that were missing before that are listed.
pub fn upgrade(name: &str) -> Releases {
    const PREFIXES: [(&str, Releases); 4] = [
        ("amdgcn.atomic.cond.sub", since(22)),
        ("amdgcn.atomic.csub", since(22)),
        ("amdgcn.wmma.", since(22)),
        ("amdgcn.swmmac.", since(22)),
    ];
    PREFIXES.iter().find(|(prefix, _)| name.starts_with(prefix)).map_or(ALL, |row| row.1)
}

/// The releases whose `opt` or `llc` has a pass or an option.
pub fn tool_word(word: &str) -> Releases {
    match word {
        "analyze" => until(14),
        "print<divergence>" | "amdgpu-use-legacy-divergence-analysis" | "opaque-pointers" => {
            until(16)
        }
        "print<uniformity>" | "print-machine-uniformity" => since(16),
        "no-op-machine-function" => since(19),
        "print<machine-uniformity>" => since(21),
        _ => ALL,
    }
}

/// The releases that know a keyword of MIR.
pub fn mir_keyword(word: &[u8]) -> Releases {
    match word {
        b"unpredictable" => since(17),
        b"noconvergent" => since(18),
        b"nneg" => since(19),
        b"disjoint" => since(19),
        b"nusw" => since(19),
        b"samesign" => since(20),
        b"inbounds" => since(22),
        b"deactivation-symbol" => since(22),
        b"mmra" => since(23),
        b"lr-split" => since(23),
        b"llvm_register_pair" => since(23),
        b"llvm_vector_offset" => since(23),
        b"llvm_vector_register_mask" => since(23),
        b"llvm_vector_registers" => since(23),
        b"\"amdgpu-thread-private\"" => since(23),
        b"nonnull" => since(24),
        _ => ALL,
    }
}

const MIR_KEYS: &[(&str, Releases)] = &[
    ("noPhis", since(20)),
    ("isSSA", since(20)),
    ("noVRegs", since(20)),
    ("hasFakeUses", since(20)),
    ("hasEHCatchret", until(20)),
    ("hasEHContTarget", since(21)),
    ("isOutlined", since(17)),
    ("entry_values", since(17)),
    ("calledGlobals", since(20)),
    ("prefetch-targets", since(23)),
    ("flags", since(20)),
    ("split-from", since(23)),
    ("assigned-phys", since(23)),
    ("framePointerPolicy", since(23)),
    ("isCalleeSavedInfoValid", since(19)),
    ("isChainFunction", since(18)),
    ("noSignedZerosFPMath", until(22)),
    ("numWaveDispatchSGPRs", since(22)),
    ("numWaveDispatchVGPRs", since(22)),
    ("psInputAddr", since(17)),
    ("psInputEnable", since(17)),
    ("maxMemoryClusterDWords", since(20)),
    ("spillPhysVGPRs", since(20)),
    ("sgprForEXECCopy", since(17)),
    ("longBranchReservedReg", since(17)),
    ("hasInitWholeWave", since(20)),
    ("dynamicVGPRBlockSize", since(21)),
    ("scratchReservedForDynamicVGPRs", since(21)),
    ("numKernargPreloadSGPRs", since(22)),
    ("isWholeWaveFunction", since(22)),
    ("minNumAGPRs", since(23)),
    ("firstKernArgPreloadReg", since(22)),
];

/// The releases that know a key of a machine function's document, in whichever section.
pub const fn mir_key(key: &str) -> Releases {
    let mut rest = MIR_KEYS;
    while let [(name, releases), others @ ..] = rest {
        if name.eq_ignore_ascii_case(key) {
            return *releases;
        }
        rest = others;
    }
    ALL
}

/// AMDGPU's processors, by the part of their names after `gfx`.
pub const PROCESSORS: &[(&str, Releases)] = &[
    (
        "600 601 602 700 701 702 703 704 705 801 802 803 805 810 900 902 904 906 908 909 90a 90c \
         1010 1011 1012 1013 1030 1031 1032 1033 1034 1035",
        ALL,
    ),
    ("1036 1100 1101 1102 1103", since(15)),
    ("940", between(15, 20)),
    ("941", between(17, 20)),
    ("942 1150 1151", since(17)),
    ("1200 1201", since(18)),
    ("1152 9-generic 10-1-generic 10-3-generic 11-generic 12-generic", since(19)),
    ("950 1153 9-4-generic", since(20)),
    ("1250", since(21)),
    ("1251", since(22)),
    ("1154 1170 1171 1172 1310 11-7-generic 12-5-generic 13-generic", since(23)),
];
