; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; Inline assembly is as uniform as the registers of its outputs.

; CHECK-LABEL: for function 'outputs':
define amdgpu_kernel void @outputs() {
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %scalar = call i32 asm "; $0 $1", "=s,v"(i32 %lane)
; CHECK: DIVERGENT: %vector = call
  %vector = call i32 asm "; $0", "=v"()
; CHECK: DIVERGENT: %both = call
  %both = call { i32, i32 } asm "; $0 $1", "=s,=v"()
  %scalar.part = extractvalue { i32, i32 } %both, 0
; CHECK: DIVERGENT: %vector.part = extractvalue
  %vector.part = extractvalue { i32, i32 } %both, 1
  ret void
}
