; RUN: opt -mtriple=amdgcn-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; Up to LLVM 22, a barrier's state follows its operand.

; CHECK-LABEL: for function 'state':
; CHECK: DIVERGENT: i32 %id
define void @state(i32 %id) {
; CHECK: DIVERGENT: %state = call
  %state = call i32 @llvm.amdgcn.s.get.barrier.state(i32 %id)
  ret void
}

; CHECK-LABEL: for function 'named_state':
; CHECK: DIVERGENT: ptr addrspace(3) %barrier
define void @named_state(ptr addrspace(3) %barrier) {
; CHECK: DIVERGENT: %state = call
  %state = call i32 @llvm.amdgcn.s.get.named.barrier.state(ptr addrspace(3) %barrier)
  ret void
}
