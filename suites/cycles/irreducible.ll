; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; An irreducible cycle is divergent throughout if lanes enter it at different blocks.

; CHECK-LABEL: for function 'entered_apart':
; CHECK-NEXT: CYCLES ASSUMED DIVERGENT:
; CHECK-NEXT: depth=1: entries(pong ping){{$}}
define amdgpu_kernel void @entered_apart(i32 %n, i1 %again) {
start:
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
; CHECK: DIVERGENT: %odd = trunc
  %odd = trunc i32 %lane to i1
; CHECK: DIVERGENT: br i1 %odd
  br i1 %odd, label %ping, label %pong
ping:
; CHECK: DIVERGENT: %a = add
  %a = add i32 %n, 1
  br label %pong
pong:
; CHECK: DIVERGENT: %b = add
  %b = add i32 %n, 2
  br i1 %again, label %ping, label %end
end:
  ret void
}

; CHECK-LABEL: for function 'entered_together':
; CHECK-NOT: CYCLES
define amdgpu_kernel void @entered_together(i32 %n, i1 %again) {
start:
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
; CHECK: DIVERGENT: %odd = trunc
  %odd = trunc i32 %lane to i1
  br i1 %again, label %ping, label %pong
ping:
  %a = add i32 %n, 1
  br label %pong
pong:
  %b = add i32 %n, 2
  br i1 %again, label %ping, label %end
end:
  ret void
}
