; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; From LLVM 23, a barrier's state is always uniform.

; CHECK-LABEL: for function 'state':
; CHECK: DIVERGENT: i32 %id
define void @state(i32 %id) {
  %state = call i32 @llvm.amdgcn.s.get.barrier.state(i32 %id)
  ret void
}

; CHECK-LABEL: for function 'named_state':
; CHECK: DIVERGENT: ptr addrspace(3) %barrier
define void @named_state(ptr addrspace(3) %barrier) {
  %state = call i32 @llvm.amdgcn.s.get.named.barrier.state(ptr addrspace(3) %barrier)
  ret void
}
