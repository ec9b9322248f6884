//! What `wavelit analyze` finds in machine IR that LLVM does not.

use super::function;
use crate::support::{Finish, Finished, repository, wavelit};

fn analyze(instructions: &str) -> Finished {
    let mut command = wavelit(["analyze", "--triple", "amdgcn--", "--format", "llvm", "-"]);
    command.feed(function(instructions))
}

/// Asserts that exactly the registers named `bad...` are divergent.
#[track_caller]
fn check(instructions: &str) -> Finished {
    let output = analyze(instructions).exits(0);
    let defined =
        instructions.lines().filter_map(|line| line.trim().strip_prefix('%')?.split(':').next());
    for name in defined {
        assert_eq!(
            output.stdout.contains(&format!("DIVERGENT: %{name}: ")),
            name.starts_with("bad"),
            "%{name} in\n{}",
            output.stdout
        );
    }
    output
}

#[test]
fn a_lane_mask_is_uniform_but_its_bits_are_not() {
    check(
        "%mask:sreg_64_xexec = S_MOV_B64 5
         %one:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
         %bad_select:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %mask, implicit $exec
         $vcc = COPY %mask
         %bad_carry:vgpr_32 = V_ADDC_U32_e32 0, %one, implicit-def $vcc, implicit $vcc, implicit $exec
         %bad_flag:_(s1) = COPY $vcc
         %bad_bit:vreg_1 = COPY %mask",
    );
}

#[test]
fn per_lane_state_is_divergent_and_plain_arithmetic_is_not() {
    check(
        "%one:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
         %two:vgpr_32 = V_ADD_U32_e32 %one, %one, implicit $exec
         %bad_shift:vgpr_32 = V_MOV_B32_dpp %one, %two, 273, 15, 15, 0, implicit $exec
         %bad_permute:vgpr_32 = DS_PERMUTE_B32 %one, %two, 0, implicit $exec
         %bad_scratch:vgpr_32 = SCRATCH_LOAD_DWORD %one, 0, 0, implicit $exec, implicit $flat_scr :: (load (s32), addrspace 1)
         %first:sreg_32_xm0 = V_READFIRSTLANE_B32 %bad_shift, implicit $exec",
    );
}

#[test]
fn divergence_passes_through_physical_registers() {
    check(
        "%bad_id:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.x)
         %zero:_(s32) = G_CONSTANT i32 0
         $sgpr4 = COPY %bad_id
         $sgpr5 = COPY %zero
         %bad_pair:_(s64) = COPY $sgpr4_sgpr5
         %high:_(s32) = COPY $sgpr5
         bb.1:
         %bad_later:_(s32) = COPY $sgpr4
         %untouched:_(s32) = COPY $sgpr9",
    );
}

#[test]
fn a_copy_to_a_scalar_register_does_not_hide_divergence() {
    check(
        "%bad_id:vgpr_32 = COPY $vgpr0
         %bad_copy:sreg_32 = COPY %bad_id
         %bad_sum:sreg_32 = S_ADD_I32 %bad_copy, 1, implicit-def $scc
         %bad_choice:sreg_32 = S_CSELECT_B32 1, 2, implicit $scc
         %seven:sreg_32 = S_MOV_B32 7",
    );
}

#[test]
fn a_phi_after_masked_control_flow_is_divergent() {
    check(
        "%one:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
         $exec = S_MOV_B64 5
         S_CBRANCH_EXECZ %bb.2, implicit $exec
         bb.1:
         %two:vgpr_32 = V_MOV_B32_e32 2, implicit $exec
         bb.2:
         %bad_either:vgpr_32 = PHI %one, %bb.0, %two, %bb.1",
    );
}

#[test]
fn unknown_opcodes_and_intrinsics_are_divergent_with_a_warning() {
    check(
        "%bad_opcode:vgpr_32 = V_FROM_THE_FUTURE 1, implicit $exec
         %bad_intrinsic:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.from.the.future)",
    )
    .reports("unknown opcode V_FROM_THE_FUTURE")
    .reports("unknown intrinsic(@llvm.amdgcn.from.the.future)");
}

#[test]
fn a_later_release_s_opcodes_and_flags_are_known() {
    let file = repository("suites/mir/llvm-24/new-opcodes.mir");
    let output = wavelit(["analyze", "--format", "llvm"]).arg(file).finish().exits(0);
    assert!(output.stdout.contains("    %flat: %flat:_(p0) = nonnull G_ADDRSPACE_CAST"));
    assert!(output.stdout.contains("DIVERGENT: %old:"));
    assert_eq!(output.stderr, "");
}

#[test]
fn a_function_outside_ssa_form_is_refused() {
    let output = analyze("%x:sreg_32 = S_MOV_B32 0\n%x:sreg_32 = S_MOV_B32 1");
    assert_ne!(output.code, Some(0));
    output.reports("the function f is not in SSA form: %x is written more than once");
}
