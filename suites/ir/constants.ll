; RUN: opt -S -passes='print<uniformity>' %s | FileCheck %s

; Constants print in one form, however they were written, and simple expressions fold.

; CHECK: @wrapped = global i8 -1
@wrapped = global i8 255
; CHECK: @hex = global i32 255
@hex = global i32 u0xFF
; CHECK: @truth = global i1 true
@truth = global i1 1
; CHECK: @short = global double 1.000000e-01
@short = global double 0.1
; CHECK: @long = global double 0x3FE6666666666666
@long = global double 0.7
; CHECK: @half = global half 0xH4100
@half = global half 2.5
; CHECK: @zeros = global { i32, ptr } zeroinitializer
@zeros = global { i32, ptr } { i32 0, ptr null }
; CHECK: @same = global <2 x i16> splat (i16 3)
@same = global <2 x i16> <i16 3, i16 3>
; CHECK: @bytes = global [2 x i8] c"h\00"
@bytes = global [2 x i8] [i8 104, i8 0]
; CHECK: @sum = global i32 5
@sum = global i32 add (i32 2, i32 3)
; CHECK: @bits = global float 1.000000e+00
@bits = global float bitcast (i32 1065353216 to float)
; CHECK: @start = global ptr @bytes
@start = global ptr getelementptr ([2 x i8], ptr @bytes, i64 0, i64 0)
