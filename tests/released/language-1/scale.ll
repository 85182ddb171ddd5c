target triple = "r600"

define amdgpu_kernel void @scale(ptr addrspace(1) %values, float %by) {
  %index = call i32 @llvm.r600.read.tidig.x()
  %at = getelementptr float, ptr addrspace(1) %values, i32 %index
  %old = load float, ptr addrspace(1) %at
  %new = fmul float %old, %by
  store float %new, ptr addrspace(1) %at
  ret void
}

declare i32 @llvm.r600.read.tidig.x()
