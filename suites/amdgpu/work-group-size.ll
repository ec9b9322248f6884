; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; A required size can make ids, or a whole kernel, uniform.

; CHECK-LABEL: for function 'one_row':
define amdgpu_kernel void @one_row() !reqd_work_group_size !0 {
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %row = call i32 @llvm.amdgcn.workitem.id.y()
  %wave = lshr i32 %lane, 6
; CHECK: DIVERGENT: %half.wave = lshr
  %half.wave = lshr i32 %lane, 5
  ret void
}

; CHECK-LABEL: for function 'one_lane':
; CHECK-NEXT: ALL VALUES UNIFORM
define amdgpu_kernel void @one_lane() !reqd_work_group_size !1 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  ret void
}

!0 = !{i32 256, i32 1, i32 1}
!1 = !{i32 1, i32 1, i32 1}
