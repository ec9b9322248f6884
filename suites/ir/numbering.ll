; RUN: opt -mtriple=amdgcn-- -passes='print<uniformity>' -disable-output %s 2>&1 | FileCheck %s

; Values, attribute groups and metadata are renumbered. In the analysis, each function goes on from
; the numbers that the module's globals take.

; CHECK-LABEL: for function 'first':
; CHECK: DIVERGENT: i32 %0
; CHECK: BLOCK 1
; CHECK: %2 = call i32 @helper(i32 %0) #1, !note !1
define void @first(i32 %5) {
  %9 = call i32 @helper(i32 %5) #7, !note !20
  ret void
}

; CHECK-LABEL: for function 'second':
; CHECK: call i32 @helper(i32 1) #1, !note !1
; CHECK: call i32 @helper(i32 2) #0, !note !0
define void @second() {
  call i32 @helper(i32 1) noinline, !note !{!"other"}
  call i32 @helper(i32 2) nounwind, !note !{!"named"}
  ret void
}

declare i32 @helper(i32) #3

attributes #3 = { nounwind }
attributes #7 = { cold }

!list = !{!30}
!20 = !{!"own"}
!30 = !{!"named"}
