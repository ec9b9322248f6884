; Each lane looks for its own id, and records whether it found it.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @search(i32 %length, ptr addrspace(1) %out) {
start:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %test
test:
  %index = phi i32 [ 0, %start ], [ %next, %probe ]
  %more = icmp ult i32 %index, %length
  br i1 %more, label %probe, label %done
probe:
  %next = add i32 %index, 1
  %hit = icmp eq i32 %index, %lane
  br i1 %hit, label %done, label %test
done:
  %found = phi i32 [ 0, %test ], [ 1, %probe ]
  store i32 %found, ptr addrspace(1) %out
  ret void
}
