; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; Flat and private loads may read a lane's own memory. Atomics return each lane its own result.

; CHECK-LABEL: for function 'accesses':
define amdgpu_kernel void @accesses(ptr %flat, ptr addrspace(1) %global, ptr addrspace(5) %private) {
; CHECK: DIVERGENT: %from.flat = load
  %from.flat = load i32, ptr %flat
  %from.global = load i32, ptr addrspace(1) %global
; CHECK: DIVERGENT: %from.private = load
  %from.private = load i32, ptr addrspace(5) %private
; CHECK: DIVERGENT: %old = atomicrmw
  %old = atomicrmw add ptr addrspace(1) %global, i32 1 monotonic
; CHECK: DIVERGENT: %swap = cmpxchg
  %swap = cmpxchg ptr addrspace(1) %global, i32 0, i32 1 monotonic monotonic
  ret void
}
