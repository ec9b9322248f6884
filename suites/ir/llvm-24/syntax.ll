; RUN: opt -S -passes='print<uniformity>' %s | FileCheck %s

; From LLVM 23 on, a decimal rounds to its type, and special values have names.

; CHECK: @rounded = global float 1.000000e-01
@rounded = global float 0.1
; CHECK: @exact = global float f0x3EAAAAAB
@exact = global float 0x3FD5555560000000
; CHECK: @binary = global half 1.200000e+01
@binary = global half 0x1.8p3
; CHECK: @infinite = global double -inf
@infinite = global double 0xFFF0000000000000
; CHECK: @payload = global float +nan(0x5)
@payload = global float f0x7FC00005
; CHECK: @byte = global b8 7
@byte = global b8 7
; CHECK: @pointers = global <2 x ptr> splat (ptr null)
@pointers = global <2 x ptr> zeroinitializer

; CHECK: %flat = addrspacecast nonnull ptr addrspace(5) %private to ptr
define ptr @cast(ptr addrspace(5) %private) {
  %flat = addrspacecast nonnull ptr addrspace(5) %private to ptr
  ret ptr %flat
}

; CHECK: attributes #0 = { denormal_fpenv(float: preservesign) }
declare void @flushes() denormal_fpenv(ieee|ieee, float: preservesign|preservesign)
