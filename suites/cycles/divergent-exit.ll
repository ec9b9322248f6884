; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; The counter is uniform inside the loop, but lanes leave with different counts.

; CHECK-LABEL: for function 'count':
; CHECK-NEXT: CYCLES WITH DIVERGENT EXIT:
; CHECK-NEXT: depth=1: entries(loop){{$}}
; CHECK: TEMPORAL DIVERGENCE LIST:
; CHECK-NEXT: Value : %next = add i32 %count, 1
; CHECK-NEXT: Used by : %total = mul i32 %next, 2
; CHECK-NEXT: Outside cycle :depth=1: entries(loop)
define amdgpu_kernel void @count() {
start:
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %count = phi i32 [ 0, %start ], [ %next, %loop ]
  %next = add i32 %count, 1
; CHECK: DIVERGENT: %more = icmp
  %more = icmp ult i32 %next, %lane
; CHECK: DIVERGENT: br i1 %more
  br i1 %more, label %loop, label %end
end:
; CHECK: DIVERGENT: %total = mul
  %total = mul i32 %next, 2
  ret void
}
