; ModuleID = 'docs/total.cl'
source_filename = "docs/total.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

; Function Attrs: convergent norecurse nounwind
define protected amdgpu_kernel void @total(ptr addrspace(1) noundef align 4 captures(none) %0, ptr addrspace(3) noundef align 4 captures(none) %1) local_unnamed_addr #0 !dbg !12 !kernel_arg_addr_space !15 !kernel_arg_access_qual !16 !kernel_arg_type !17 !kernel_arg_base_type !17 !kernel_arg_type_qual !18 {
  %3 = tail call i64 @_Z12get_local_idj(i32 noundef 0) #4, !dbg !19
  %4 = trunc i64 %3 to i32, !dbg !19
  %5 = shl i64 %3, 32, !dbg !22
  %6 = ashr exact i64 %5, 30, !dbg !22
  %7 = getelementptr inbounds i8, ptr addrspace(1) %0, i64 %6, !dbg !22
  %8 = load i32, ptr addrspace(1) %7, align 4, !dbg !22, !tbaa !8, !amdgpu.noclobber !14
  %9 = getelementptr inbounds i32, ptr addrspace(3) %1, i32 %4, !dbg !23
  store i32 %8, ptr addrspace(3) %9, align 4, !dbg !24, !tbaa !8
  %10 = icmp slt i32 %4, 32, !dbg !25
  br i1 %10, label %11, label %16, !dbg !25

11:                                               ; preds = %2
  tail call void @_Z7barrierj(i32 noundef 1) #5, !dbg !26
  %12 = load i32, ptr addrspace(3) %9, align 4, !dbg !27, !tbaa !8
  %13 = getelementptr i8, ptr addrspace(3) %9, i32 128, !dbg !28
  %14 = load i32, ptr addrspace(3) %13, align 4, !dbg !28, !tbaa !8
  %15 = add nsw i32 %14, %12, !dbg !29
  store i32 %15, ptr addrspace(1) %7, align 4, !dbg !30, !tbaa !8
  br label %16, !dbg !31

16:                                               ; preds = %2, %11
  ret void, !dbg !32
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define protected void @__clang_ocl_kern_imp_total(ptr addrspace(1) noundef align 4 captures(none) %0, ptr addrspace(3) noundef align 4 captures(none) %1) local_unnamed_addr #1 !dbg !20 !kernel_arg_addr_space !15 !kernel_arg_access_qual !16 !kernel_arg_type !17 !kernel_arg_base_type !17 !kernel_arg_type_qual !18 {
  %3 = tail call i64 @_Z12get_local_idj(i32 noundef 0) #4, !dbg !33
  %4 = trunc i64 %3 to i32, !dbg !33
  %5 = shl i64 %3, 32, !dbg !34
  %6 = ashr exact i64 %5, 30, !dbg !34
  %7 = getelementptr inbounds i8, ptr addrspace(1) %0, i64 %6, !dbg !34
  %8 = load i32, ptr addrspace(1) %7, align 4, !dbg !34, !tbaa !8
  %9 = getelementptr inbounds i32, ptr addrspace(3) %1, i32 %4, !dbg !35
  store i32 %8, ptr addrspace(3) %9, align 4, !dbg !36, !tbaa !8
  %10 = icmp slt i32 %4, 32, !dbg !37
  br i1 %10, label %11, label %16, !dbg !37

11:                                               ; preds = %2
  tail call void @_Z7barrierj(i32 noundef 1) #5, !dbg !38
  %12 = load i32, ptr addrspace(3) %9, align 4, !dbg !39, !tbaa !8
  %13 = getelementptr i8, ptr addrspace(3) %9, i32 128, !dbg !40
  %14 = load i32, ptr addrspace(3) %13, align 4, !dbg !40, !tbaa !8
  %15 = add nsw i32 %14, %12, !dbg !41
  store i32 %15, ptr addrspace(1) %7, align 4, !dbg !42, !tbaa !8
  br label %16, !dbg !43

16:                                               ; preds = %11, %2
  ret void, !dbg !44
}

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare !dbg !45 hidden i64 @_Z12get_local_idj(i32 noundef) local_unnamed_addr #2

; Function Attrs: convergent nounwind
declare !dbg !46 hidden void @_Z7barrierj(i32 noundef) local_unnamed_addr #3

attributes #0 = { convergent norecurse nounwind "amdgpu-flat-work-group-size"="1,256" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx90a" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-fadd-rtn-insts,+atomic-fmin-fmax-global-f64,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent norecurse nounwind "amdgpu-flat-work-group-size"="1,256" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx90a" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-fadd-rtn-insts,+atomic-fmin-fmax-global-f64,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }
attributes #2 = { convergent mustprogress nofree nounwind willreturn memory(none) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx90a" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-fadd-rtn-insts,+atomic-fmin-fmax-global-f64,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }
attributes #3 = { convergent nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx90a" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-fadd-rtn-insts,+atomic-fmin-fmax-global-f64,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }
attributes #4 = { convergent nounwind willreturn memory(none) }
attributes #5 = { convergent nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}
!opencl.ocl.version = !{!7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "docs/total.cl", directory: ".", checksumkind: CSK_MD5, checksum: "c9ad8faf59d34217044c2f0b32c35da4")
!2 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!3 = !{i32 7, !"Dwarf Version", i32 5}
!4 = !{i32 2, !"Debug Info Version", i32 3}
!5 = !{i32 1, !"wchar_size", i32 4}
!6 = !{i32 8, !"PIC Level", i32 2}
!7 = !{i32 1, i32 2}
!8 = !{!9, !9, i64 0}
!9 = !{!"int", !10, i64 0}
!10 = !{!"omnipotent char", !11, i64 0}
!11 = !{!"Simple C/C++ TBAA"}
!12 = distinct !DISubprogram(name: "total", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!13 = !DISubroutineType(types: !14)
!14 = !{}
!15 = !{i32 1, i32 3}
!16 = !{!"none", !"none"}
!17 = !{!"int*", !"int*"}
!18 = !{!"", !""}
!19 = !DILocation(line: 2, column: 12, scope: !20, inlinedAt: !21)
!20 = distinct !DISubprogram(name: "total", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!21 = distinct !DILocation(line: 1, column: 54, scope: !12)
!22 = !DILocation(line: 3, column: 14, scope: !20, inlinedAt: !21)
!23 = !DILocation(line: 3, column: 3, scope: !20, inlinedAt: !21)
!24 = !DILocation(line: 3, column: 12, scope: !20, inlinedAt: !21)
!25 = !DILocation(line: 4, column: 10, scope: !20, inlinedAt: !21)
!26 = !DILocation(line: 5, column: 5, scope: !20, inlinedAt: !21)
!27 = !DILocation(line: 6, column: 16, scope: !20, inlinedAt: !21)
!28 = !DILocation(line: 6, column: 27, scope: !20, inlinedAt: !21)
!29 = !DILocation(line: 6, column: 25, scope: !20, inlinedAt: !21)
!30 = !DILocation(line: 6, column: 14, scope: !20, inlinedAt: !21)
!31 = !DILocation(line: 7, column: 3, scope: !20, inlinedAt: !21)
!32 = !DILocation(line: 8, column: 1, scope: !12)
!33 = !DILocation(line: 2, column: 12, scope: !20)
!34 = !DILocation(line: 3, column: 14, scope: !20)
!35 = !DILocation(line: 3, column: 3, scope: !20)
!36 = !DILocation(line: 3, column: 12, scope: !20)
!37 = !DILocation(line: 4, column: 10, scope: !20)
!38 = !DILocation(line: 5, column: 5, scope: !20)
!39 = !DILocation(line: 6, column: 16, scope: !20)
!40 = !DILocation(line: 6, column: 27, scope: !20)
!41 = !DILocation(line: 6, column: 25, scope: !20)
!42 = !DILocation(line: 6, column: 14, scope: !20)
!43 = !DILocation(line: 7, column: 3, scope: !20)
!44 = !DILocation(line: 8, column: 1, scope: !20)
!45 = !DISubprogram(name: "get_local_id", scope: !1, file: !1, line: 2, type: !13, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!46 = !DISubprogram(name: "barrier", scope: !1, file: !1, line: 5, type: !13, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
