; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; Lane reads and wave-wide comparisons are uniform whatever their operands.

; CHECK-LABEL: for function 'wave_wide':
define amdgpu_kernel void @wave_wide() {
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
; CHECK: DIVERGENT: %odd = trunc
  %odd = trunc i32 %lane to i1
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %lane)
  %third = call i32 @llvm.amdgcn.readlane.i32(i32 %lane, i32 2)
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %odd)
  %equal = call i64 @llvm.amdgcn.icmp.i64.i32(i32 %lane, i32 4, i32 32)
; CHECK: DIVERGENT: %real = uitofp
  %real = uitofp i32 %lane to float
  %above = call i64 @llvm.amdgcn.fcmp.i64.f32(float %real, float 4.0, i32 2)
  ret void
}
