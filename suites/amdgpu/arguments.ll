; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; The calling convention decides which arguments arrive in scalar registers.

; CHECK-LABEL: for function 'kernel':
; CHECK-NEXT: ALL VALUES UNIFORM
define amdgpu_kernel void @kernel(i32 %plain) {
  ret void
}

; CHECK-LABEL: for function 'shader':
; CHECK: DIVERGENT: i32 %plain
define amdgpu_ps void @shader(i32 inreg %scalar, i32 %plain) {
  ret void
}

; CHECK-LABEL: for function 'callee':
; CHECK: DIVERGENT: i32 %plain
define void @callee(i32 inreg %scalar, i32 %plain) {
  ret void
}
