; RUN: opt -mtriple=amdgcn-- -passes='print<uniformity>' -disable-output %s 2>&1 | FileCheck %s

; Lanes leave in different iterations, so they can reach one exit on different edges.

; CHECK:      BLOCK out
; CHECK-NEXT: DEFINITIONS
; CHECK-NEXT: DIVERGENT: %way = phi
; CHECK-NEXT: {{^ *}}%same = phi
define amdgpu_ps void @two_ways_out(i1 inreg %give_up, i1 %found) {
start:
  br label %ask
ask:
  br i1 %give_up, label %out, label %look
look:
  br i1 %found, label %out, label %ask
out:
  %way = phi i8 [ 1, %ask ], [ 2, %look ]
  %same = phi i8 [ 3, %ask ], [ 3, %look ]
  ret void
}
