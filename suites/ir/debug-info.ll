; RUN: opt -mtriple=amdgcn-- -S -passes='print<uniformity>' %s | FileCheck %s

; Debug intrinsics become records, and the fields of a node print in a fixed order without defaults.

; CHECK: define void @scale(i32 %n) !dbg !3 {
define void @scale(i32 %n) !dbg !10 {
; CHECK-NEXT: #dbg_value(i32 %n, !6, !DIExpression(DW_OP_plus_uconst, 4), !8)
  call void @llvm.dbg.value(metadata i32 %n, metadata !11, metadata !DIExpression(35, 4)), !dbg !12
; CHECK-NEXT: ret void, !dbg !8
  ret void, !dbg !12
}

; CHECK-NOT: declare
declare void @llvm.dbg.value(metadata, metadata, metadata)

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!3}

; CHECK: !3 = distinct !DISubprogram(name: "scale", scope: null, file: !1, line: 2, type: !4, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
; CHECK: !7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
; CHECK: !8 = !DILocation(line: 3, scope: !3)
!1 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "scale.cl", directory: "")
!3 = !{i32 2, !"Debug Info Version", i32 3}
!10 = distinct !DISubprogram(unit: !1, line: 2, name: "scale", file: !2, isOptimized: true, type: !DISubroutineType(types: !{}))
!11 = !DILocalVariable(name: "n", arg: 1, scope: !10, type: !13)
!12 = !DILocation(scope: !10, column: 0, line: 3)
!13 = !DIBasicType(tag: DW_TAG_base_type, encoding: 5, size: 32, name: "int")
