; RUN: opt -mtriple=amdgcn-- -S -passes='print<uniformity>' %s | FileCheck %s

; A missing alignment comes from the data layout that the triple implies.

define void @accesses(ptr %p) {
; CHECK: alloca { i8 }, align 8, addrspace(5)
  %slot = alloca { i8 }, addrspace(5)
; CHECK: load <3 x i32>, ptr %p, align 16
  %vector = load <3 x i32>, ptr %p
; CHECK: load ptr addrspace(3), ptr %p, align 4
  %local = load ptr addrspace(3), ptr %p
; CHECK: store i128 0, ptr %p, align 8
  store i128 0, ptr %p
; CHECK: atomicrmw xchg ptr %p, i128 0 monotonic, align 16
  %old = atomicrmw xchg ptr %p, i128 0 monotonic
  ret void
}
