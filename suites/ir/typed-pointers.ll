; RUN: opt -mtriple=amdgcn-- -passes='print<uniformity>' -disable-output %s 2>&1 | FileCheck %s

; Pointers from older files lose their pointee, and casts between them vanish.

@flag = addrspace(1) global i32 0

; CHECK: DIVERGENT: ptr addrspace(1) %in
define void @old(float addrspace(1)* %in, void (i8*)* inreg %callback) {
; CHECK: DIVERGENT: %x = load float, ptr addrspace(1) %in, align 4
  %x = load float, float addrspace(1)* %in
; CHECK: store float %x, ptr addrspace(1) @flag, align 4
  store float %x, float addrspace(1)* bitcast (i32 addrspace(1)* @flag to float addrspace(1)*)
; CHECK: call void %callback(ptr null)
  call void %callback(i8* null)
  ret void
}
