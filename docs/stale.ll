; RUN: opt -mtriple=amdgcn-- -passes='print<uniformity>' -disable-output %s 2>&1 | FileCheck %s

; This test fails on purpose: three of its directives are stale.

; CHECK-LABEL: for function 'scale':
; CHECK: DIVERGENT: [[LANE:%.*]] = call i32 @llvm.amdgcn.workitem.id.y()
; CHECK-NEXT: DIVERGENT: %offset = mul i32 [[LANE]], 4
define amdgpu_kernel void @scale(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %offset = mul i32 %lane, 4
  store i32 %offset, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: for function 'count_lane':
; CHECK-NOT: DIVERGENT: %old =
define amdgpu_kernel void @count_lanes(ptr addrspace(1) %counter) {
  %old = atomicrmw add ptr addrspace(1) %counter, i32 1 monotonic
  ret void
}
