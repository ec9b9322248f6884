; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; Two cases that name one block are one path, so they do not join there.

; CHECK-LABEL: for function 'cases':
define amdgpu_kernel void @cases() {
start:
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
; CHECK: DIVERGENT: switch i32 %lane
  switch i32 %lane, label %other [ i32 0, label %shared
                                   i32 1, label %shared ]
shared:
  %one.path = phi i32 [ 5, %start ], [ 5, %start ]
  br label %end
other:
  br label %end
end:
; CHECK: DIVERGENT: %two.paths = phi
  %two.paths = phi i32 [ %one.path, %shared ], [ 6, %other ]
  ret void
}
