; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; A uniform function prints its blocks, and one in a single lane is not analyzed.

; CHECK-LABEL: for function 'uniform':
; CHECK: BLOCK 0
; CHECK: END BLOCK
; CHECK-NEXT: ALL VALUES UNIFORM
define amdgpu_kernel void @uniform() {
  ret void
}

; CHECK-LABEL: for function 'one_lane':
; CHECK-NEXT: Uniformity analysis not computed (no branch divergence).
define amdgpu_kernel void @one_lane() "amdgpu-flat-work-group-size"="1,1" "amdgpu-no-wwm" {
  ret void
}
