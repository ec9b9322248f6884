//! What `wavelit analyze` knows about single instructions, beyond LLVM's own rules.

use crate::analyzer::listing::divergent_names;
use crate::support::{Finish, Finished, wavelit};

fn analyze(triple: &str, source: &str) -> Finished {
    wavelit(["analyze", "--format", "llvm", "--triple", triple, "-"]).feed(source).exits(0)
}

/// Values named `differs*` must be divergent, and values named `same*` uniform.
#[track_caller]
fn assert_verdicts(triple: &str, source: &str) {
    let output = analyze(triple, source);
    let divergent = divergent_names(&output.stdout);
    let defined =
        source.lines().filter_map(|line| line.trim().strip_prefix('%')?.split_once(" = "));
    for (name, _) in
        defined.filter(|(name, _)| name.starts_with("differs") || name.starts_with("same"))
    {
        assert_eq!(
            divergent.contains(&name),
            name.starts_with("differs"),
            "%{name} in\n{}",
            output.stdout
        );
    }
}

#[test]
fn intrinsics_that_read_a_lanes_own_state_are_divergent() {
    assert_verdicts(
        "amdgcn-amd-amdhsa",
        "define amdgpu_kernel void @f(i32 %n, ptr addrspace(5) %own, ptr addrspace(1) %shared, ptr addrspace(8) %buffer) {
           %differs.sent = call i32 @llvm.amdgcn.ds.permute(i32 %n, i32 %n)
           %differs.inactive = call i32 @llvm.amdgcn.set.inactive(i32 %n, i32 0)
           %differs.atomic = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.sub.clamp.u32(i32 %n, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
           %differs.private = call <2 x i32> @llvm.masked.load(ptr addrspace(5) %own, <2 x i1> splat (i1 true), <2 x i32> poison)
           %same.global = call <2 x i32> @llvm.masked.load(ptr addrspace(1) %shared, <2 x i1> splat (i1 true), <2 x i32> poison)
           %differs.register = call i32 @llvm.read_volatile_register(metadata !{!\"v3\"})
           %same.register = call i32 @llvm.read_volatile_register(metadata !{!\"m0\"})
           %differs.variadic = va_arg ptr addrspace(5) %own, i32
           %differs.either = call i32 asm \"\", \"=sv\"()
           %same.reduced = call i32 @llvm.amdgcn.wave.reduce.umax(i32 %differs.sent, i32 0)
           ret void
         }",
    );
}

#[test]
fn masking_the_lane_bits_is_only_as_uniform_as_the_mask() {
    assert_verdicts(
        "amdgcn-amd-amdhsa",
        "define amdgpu_kernel void @f(i32 %n) !reqd_work_group_size !{i32 256, i32 1, i32 1} {
           %x = call i32 @llvm.amdgcn.workitem.id.x()
           %own.mask = shl i32 %x, 6
           %differs = and i32 %x, %own.mask
           %shared.mask = shl i32 %n, 6
           %same = and i32 %x, %shared.mask
           %same.wave = and i32 %x, -64
           ret void
         }",
    );
}

#[test]
fn nvptx_arithmetic_and_block_ids_follow_their_operands() {
    assert_verdicts(
        "nvptx64-nvidia-cuda",
        "define ptx_kernel void @f(i32 %n) {
           %same.block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
           %same.least = call i32 @llvm.umin(i32 %n, i32 %same.block)
           %differs.thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           %differs.least = call i32 @llvm.umin(i32 %n, i32 %differs.thread)
           %differs.mask = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
           ret void
         }",
    );
}

#[test]
fn unknown_and_retired_intrinsics_are_divergent_with_a_warning() {
    let source = "declare i32 @llvm.amdgcn.buffer.atomic.add.i32(i32)
        define amdgpu_kernel void @f(i32 %n) {
          %differs.retired = call i32 @llvm.amdgcn.buffer.atomic.add.i32(i32 %n)
          %differs.new = call i32 @llvm.amdgcn.not.yet.invented()
          ret void
        }";
    assert_verdicts("amdgcn--", source);
    analyze("amdgcn--", source)
        .reports("unknown intrinsic 'llvm.amdgcn.buffer.atomic.add.i32'")
        .reports("unknown intrinsic 'llvm.amdgcn.not.yet.invented'");
}
