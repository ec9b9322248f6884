; RUN: opt -mtriple=amdgcn-- -S -passes='print<uniformity>' %s | FileCheck %s

; An intrinsic's name follows from its types, its attributes are built in, and it needs no
; declaration.

define i32 @uses(i32 %x) {
; CHECK: %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %first = call i32 @llvm.amdgcn.readfirstlane(i32 %x)
; CHECK: %least = call i32 @llvm.umin.i32(i32 %x, i32 %first)
  %least = call i32 @llvm.umin(i32 %x, i32 %first)
  ret i32 %least
}

; CHECK: declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #0
; CHECK: declare i32 @llvm.umin.i32(i32, i32) #1
; CHECK: declare i32 @llvm.amdgcn.readfirstlane.i32(i32) #2
declare i32 @llvm.amdgcn.readfirstlane(i32)
declare i32 @llvm.amdgcn.workitem.id.x() cold

; CHECK: attributes #0 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
