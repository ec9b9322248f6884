; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; A divergent branch that nothing reaches causes no join.

; CHECK-LABEL: for function 'dead':
define amdgpu_kernel void @dead() {
start:
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %end
orphan:
; CHECK: DIVERGENT: %odd = trunc
  %odd = trunc i32 %lane to i1
; CHECK: DIVERGENT: br i1 %odd
  br i1 %odd, label %side, label %end
side:
  br label %end
end:
  %value = phi i32 [ 1, %start ], [ 2, %orphan ], [ 3, %side ]
  ret void
}
