; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; A phi is divergent where the arms of a divergent branch meet, and only there.

; CHECK-LABEL: for function 'two_diamonds':
define amdgpu_kernel void @two_diamonds(i1 %same) {
start:
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
; CHECK: DIVERGENT: %odd = trunc
  %odd = trunc i32 %lane to i1
; CHECK: DIVERGENT: br i1 %odd
  br i1 %odd, label %left, label %middle
left:
  br label %middle
middle:
; CHECK: DIVERGENT: %parted = phi
  %parted = phi i32 [ 1, %left ], [ 2, %start ]
  br i1 %same, label %right, label %end
right:
  br label %end
end:
  %together = phi i32 [ 3, %right ], [ 4, %middle ]
  ret void
}
