; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; From LLVM 24, a cycle lists its own blocks before those of its children.

; CHECK-LABEL: for function 'nest':
; CHECK-NEXT: CYCLES WITH DIVERGENT EXIT:
; CHECK-NEXT: depth=1: entries(outer) body latch inner{{$}}
define amdgpu_kernel void @nest(i1 %again) {
start:
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
; CHECK: DIVERGENT: %odd = trunc
  %odd = trunc i32 %lane to i1
  br label %outer
outer:
  br label %body
body:
  br label %inner
inner:
  br i1 %again, label %inner, label %latch
latch:
; CHECK: DIVERGENT: br i1 %odd
  br i1 %odd, label %outer, label %end
end:
  ret void
}
