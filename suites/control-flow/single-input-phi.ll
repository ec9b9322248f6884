; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; A phi with one real input stays uniform at a divergent join.

; CHECK-LABEL: for function 'inputs':
define amdgpu_kernel void @inputs(i32 %n) {
start:
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
; CHECK: DIVERGENT: %odd = trunc
  %odd = trunc i32 %lane to i1
; CHECK: DIVERGENT: br i1 %odd
  br i1 %odd, label %left, label %end
left:
  br label %end
end:
  %same = phi i32 [ %n, %left ], [ %n, %start ]
  %partial = phi i32 [ %n, %left ], [ poison, %start ]
; CHECK: DIVERGENT: %two = phi
  %two = phi i32 [ %n, %left ], [ 0, %start ]
  ret void
}
