; RUN: opt -mtriple=amdgcn-amd-amdhsa -enable-new-pm=0 -analyze -divergence \
; RUN:   -use-gpu-divergence-analysis %s | FileCheck %s --implicit-check-not=DIVERGENT:

; Under the old printer too, wave-wide comparisons are always uniform.

; CHECK-LABEL: for function 'compare':
define amdgpu_kernel void @compare() {
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
; CHECK: DIVERGENT: %real = uitofp
  %real = uitofp i32 %lane to float
; CHECK-NEXT: {{^ +}}%equal = call i64 @llvm.amdgcn.icmp
  %equal = call i64 @llvm.amdgcn.icmp.i64.i32(i32 %lane, i32 4, i32 32)
; CHECK-NEXT: {{^ +}}%above = call i64 @llvm.amdgcn.fcmp
  %above = call i64 @llvm.amdgcn.fcmp.i64.f32(float %real, float 4.0, i32 2)
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i64 @llvm.amdgcn.icmp.i64.i32(i32, i32, i32)
declare i64 @llvm.amdgcn.fcmp.i64.f32(float, float, i32)
