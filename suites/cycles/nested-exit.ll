; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; A break out of two loops parts lanes over the iterations of the outer one.

; CHECK-LABEL: for function 'break_both':
; CHECK-NEXT: CYCLES WITH DIVERGENT EXIT:
; CHECK-NEXT: depth=1: entries(outer) latch inner step{{$}}
define amdgpu_kernel void @break_both(i1 %again) {
start:
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %outer
outer:
  %row = phi i32 [ 0, %start ], [ %next, %latch ]
  br label %inner
inner:
; CHECK: DIVERGENT: %found = icmp
  %found = icmp eq i32 %row, %lane
; CHECK: DIVERGENT: br i1 %found
  br i1 %found, label %end, label %step
step:
  br i1 %again, label %inner, label %latch
latch:
  %next = add i32 %row, 1
  br label %outer
end:
; CHECK: DIVERGENT: %result = add
  %result = add i32 %row, 100
  ret void
}
