; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; The join lies past a uniform branch and a whole loop, before the post-dominator.

; CHECK-LABEL: for function 'far':
define amdgpu_kernel void @far(i1 %again, i1 %skip) {
start:
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
; CHECK: DIVERGENT: %odd = trunc
  %odd = trunc i32 %lane to i1
; CHECK: DIVERGENT: br i1 %odd
  br i1 %odd, label %spin, label %short
spin:
  %turns = phi i32 [ 0, %start ], [ 1, %spin ]
  br i1 %again, label %spin, label %meet
short:
  br i1 %skip, label %end, label %meet
meet:
; CHECK: DIVERGENT: %first = phi
  %first = phi i32 [ %turns, %spin ], [ 7, %short ]
  br label %end
end:
; CHECK: DIVERGENT: %second = phi
  %second = phi i32 [ 8, %meet ], [ 9, %short ]
  ret void
}
