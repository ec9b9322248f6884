; Every instruction but those of funclets, and most other parts of the language, written as LLVM 22 prints them.
target datalayout = "e-p:64:64-p3:32:32-p5:32:32-i64:64-A5"

module asm "nop"

%0 = type { i8 }
%pair = type { i32, %0 }
%handle = type opaque

$shared = comdat any

@text = private unnamed_addr constant [4 x i8] c"a\22\0A\00", align 1
@table = internal addrspace(3) global [2 x %pair] [%pair { i32 1, %0 undef }, %pair zeroinitializer]
@counter = thread_local(localexec) global i128 -170141183460469231731687303715884105728, section "data"
@shared = linkonce_odr global <{ half, fp128 }> <{ half 0xH3C00, fp128 0xL00000000000000003FFF000000000000 }>, comdat
@outside = external global %handle
@end = global ptr getelementptr inbounds (i8, ptr @text, i64 4)
@distance = global i64 sub (i64 ptrtoint (ptr @end to i64), i64 ptrtoint (ptr @text to i64))
@target = global ptr blockaddress(@branches, %last)

@other = hidden alias i8, ptr @text

define i32 @arithmetic(i32 %a, <2 x float> %v) {
  %1 = add nuw nsw i32 %a, -1
  %2 = sub i32 0, %1
  %3 = mul nsw i32 %2, %2
  %4 = udiv exact i32 %3, 4
  %5 = sdiv i32 %4, %a
  %6 = urem i32 %5, 3
  %7 = srem i32 %6, 5
  %8 = shl i32 %7, 1
  %9 = lshr exact i32 %8, 1
  %10 = ashr i32 %9, 2
  %11 = and i32 %10, 255
  %12 = or disjoint i32 %11, 256
  %"the end" = xor i32 %12, poison
  %sum = fadd fast <2 x float> %v, splat (float 1.500000e+00)
  %less = fsub nnan ninf <2 x float> %sum, <float 0x3FE6666660000000, float undef>
  %times = fmul <2 x float> %less, %v
  %ratio = fdiv arcp <2 x float> %times, %v, !fpmath !0
  %rest = frem <2 x float> %ratio, zeroinitializer
  %minus = fneg <2 x float> %rest
  %order = fcmp ult <2 x float> %minus, %v
  %same = icmp samesign eq i32 %a, 7
  %pick = select <2 x i1> %order, <2 x float> %v, <2 x float> %minus
  %lane = extractelement <2 x float> %pick, i64 1
  %both = insertelement <2 x float> poison, float %lane, i32 0
  %wide = shufflevector <2 x float> %both, <2 x float> %v, <3 x i32> <i32 3, i32 poison, i32 0>
  %fixed = freeze i32 %"the end"
  ret i32 %fixed
}

define void @casts(i64 %n) {
  %short = trunc nuw i64 %n to i16
  %long = zext nneg i16 %short to i32
  %signed = sext i16 %short to i64
  %real = uitofp i32 %long to float
  %exact = sitofp i64 %signed to double
  %narrow = fptrunc double %exact to bfloat
  %broad = fpext float %real to x86_fp80
  %whole = fptoui float %real to i8
  %round = fptosi double %exact to i8
  %pointer = inttoptr i64 %n to ptr
  %local = addrspacecast ptr %pointer to ptr addrspace(3)
  %number = ptrtoint ptr addrspace(3) %local to i32
  %address = ptrtoaddr ptr %pointer to i64
  %bits = bitcast i32 %number to <2 x half>
  ret void
}

define void @memory(ptr noalias captures(none) dereferenceable(8) %p, ...) {
  %slot = alloca %pair, i32 2, align 8, addrspace(5)
  %field = getelementptr inbounds nuw %pair, ptr addrspace(5) %slot, i32 1, i32 1, i32 0
  %byte = load volatile i8, ptr addrspace(5) %field, align 1, !range !1
  store atomic i8 %byte, ptr %p syncscope("agent") release, align 1
  fence acquire
  %tried = cmpxchg weak ptr %p, i32 0, i32 1 acq_rel monotonic, align 4
  %old = extractvalue { i32, i1 } %tried, 0
  %built = insertvalue %pair poison, i8 %byte, 1, 0
  %was = atomicrmw umax ptr %p, i32 %old seq_cst, align 4
  %next = va_arg ptr %p, i64
  %asm = call i32 asm sideeffect "mov $0, $1", "=r,r,~{memory}"(i32 %was)
  %got = tail call fastcc noundef i32 @callee(i32 signext %asm) #1 [ "deopt"(i64 %next) ]
  ret void
}

define void @branches(i32 %n, i1 %c) {
first:
  switch i32 %n, label %last [
    i32 1, label %loop
    i32 2, label %jump
  ]

loop:                                             ; preds = %loop, %first
  %i = phi i32 [ 0, %first ], [ %more, %loop ]
  %more = add i32 %i, 1
  br i1 %c, label %loop, label %jump, !prof !2

jump:                                             ; preds = %loop, %first
  callbr void asm "", "!i"()
          to label %away [label %last]

away:                                             ; preds = %jump
  indirectbr ptr blockaddress(@branches, %last), [label %last]

last:                                             ; preds = %away, %jump, %first
  unreachable
}

define void @exceptions() personality ptr @callee {
first:
  invoke void @casts(i64 1)
          to label %done unwind label %landing

landing:                                          ; preds = %first
  %thrown = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [1 x ptr] [ptr @text]
  resume { ptr, i32 } %thrown

done:                                             ; preds = %first
  ret void
}

; Function Attrs: nounwind memory(read, argmem: readwrite)
declare fastcc range(i32 0, 10) i32 @callee(i32 signext) #0

attributes #0 = { nounwind memory(read, argmem: readwrite) "key"="value" }
attributes #1 = { cold }

!0 = !{float 2.500000e+00}
!1 = !{i8 0, i8 2}
!2 = !{!"branch_weights", i32 9, i32 1}
