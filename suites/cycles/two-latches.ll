; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; Lanes that come round on different edges make the header a join.

; CHECK-LABEL: for function 'continues':
define amdgpu_kernel void @continues(i1 %more) {
start:
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
; CHECK: DIVERGENT: %odd = trunc
  %odd = trunc i32 %lane to i1
  br label %loop
loop:
; CHECK: DIVERGENT: %last = phi
  %last = phi i32 [ 0, %start ], [ 1, %body ], [ 2, %rest ]
  br i1 %more, label %body, label %end
body:
; CHECK: DIVERGENT: br i1 %odd
  br i1 %odd, label %loop, label %rest
rest:
  br label %loop
end:
  ret void
}
