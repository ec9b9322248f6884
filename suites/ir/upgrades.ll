; RUN: opt -mtriple=amdgcn-- -S -passes='print<uniformity>' %s | FileCheck %s

; Outdated intrinsics are rewritten. One that becomes an instruction loses its name.

define i32 @old(ptr addrspace(1) %p, i32 %x) {
; CHECK: %1 = atomicrmw volatile uinc_wrap ptr addrspace(1) %p, i32 %x syncscope("agent") monotonic, align 4, !amdgpu.no.fine.grained.memory !0
  %before = call i32 @llvm.amdgcn.atomic.inc.i32.p1(ptr addrspace(1) %p, i32 %x, i32 2, i32 0, i1 true)
; CHECK-NEXT: %zeros = call i32 @llvm.ctlz.i32(i32 %1, i1 false)
  %zeros = call i32 @llvm.ctlz.i32(i32 %before)
; CHECK-NEXT: %2 = call i32 @llvm.fshr.i32(i32 %zeros, i32 %x, i32 8)
  %1 = call i32 @llvm.amdgcn.alignbit(i32 %zeros, i32 %x, i32 8)
; CHECK-NEXT: call void @llvm.memset.p1.i32(ptr addrspace(1) align 4 %p, i8 0, i32 %2, i1 false)
  call void @llvm.memset.p1.i32(ptr addrspace(1) %p, i8 0, i32 %1, i32 4, i1 false)
  ret i32 %1
}

; CHECK-NOT: llvm.amdgcn.
declare i32 @llvm.amdgcn.atomic.inc.i32.p1(ptr addrspace(1), i32, i32, i32, i1)
declare i32 @llvm.amdgcn.alignbit(i32, i32, i32)
declare i32 @llvm.ctlz.i32(i32)
declare void @llvm.memset.p1.i32(ptr addrspace(1), i8, i32, i32, i1)
