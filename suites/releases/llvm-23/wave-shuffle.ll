; RUN: opt -mtriple=amdgpu11.00-amd-amdhsa -passes='print<uniformity>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=DIVERGENT:

; A shuffle is uniform if either the value or the index is.

; CHECK-LABEL: for function 'shuffle':
define amdgpu_kernel void @shuffle(i32 %n) {
; CHECK: DIVERGENT: %lane = call
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %one.value = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %n, i32 %lane)
  %one.index = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %lane, i32 %n)
; CHECK: DIVERGENT: %neither = call
  %neither = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %lane, i32 %lane)
  ret void
}
