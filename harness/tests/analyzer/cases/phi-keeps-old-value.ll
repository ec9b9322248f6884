; Each lane keeps the clock of the last iteration in which it took %update.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @latest(i32 %n) {
start:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %bad.kept = phi i32 [ poison, %start ], [ %clock, %update ], [ %bad.kept, %body ]
  %clock = call i32 @llvm.amdgcn.s.getreg(i32 29)
  %stop = icmp ugt i32 %clock, %n
  br i1 %stop, label %done, label %body
body:
  %mine = icmp ult i32 %clock, %lane
  br i1 %mine, label %update, label %loop
update:
  br label %loop
done:
  ret void
}
