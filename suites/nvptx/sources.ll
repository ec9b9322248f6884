; RUN: opt -mtriple=nvptx64-nvidia-cuda -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; On NVPTX every call is a source, and so are the arguments of all but kernels.

; CHECK-LABEL: for function 'kernel':
define ptx_kernel void @kernel(ptr %generic, ptr addrspace(1) %global) {
; CHECK: DIVERGENT: %block = call
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
; CHECK: DIVERGENT: %from.generic = load
  %from.generic = load i32, ptr %generic
  %from.global = load i32, ptr addrspace(1) %global
; CHECK: DIVERGENT: %old = atomicrmw
  %old = atomicrmw add ptr addrspace(1) %global, i32 1 monotonic
  ret void
}

; CHECK-LABEL: for function 'device':
; CHECK: DIVERGENT: i32 %x
define void @device(i32 %x) {
  ret void
}
