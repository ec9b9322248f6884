; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; A divergent branch that joins within the loop leaves its exit uniform.

; CHECK-LABEL: for function 'guarded':
; CHECK-NOT: CYCLES
define amdgpu_kernel void @guarded(i32 %n) {
start:
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
; CHECK: DIVERGENT: %odd = trunc
  %odd = trunc i32 %lane to i1
  br label %loop
loop:
  %count = phi i32 [ 0, %start ], [ %next, %latch ]
; CHECK: DIVERGENT: br i1 %odd
  br i1 %odd, label %work, label %latch
work:
  br label %latch
latch:
  %next = add i32 %count, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  %total = mul i32 %next, 2
  ret void
}
