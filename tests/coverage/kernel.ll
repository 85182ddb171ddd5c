; What no case for R600 can hold: variables, calls, and values that outlive their block.

@shared = internal addrspace(3) global [4 x i32] poison
@table = internal addrspace(4) constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]

define internal void @put(ptr addrspace(1) %out, float %x) {
  store float %x, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @main(ptr addrspace(1) %out, i32 %i) {
  store i32 %i, ptr addrspace(3) @shared
  store i32 %i, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @shared, i32 8)
  %first = load volatile i32, ptr addrspace(4) @table
  %sum = add i32 %first, %i
  %real = bitcast i32 %sum to float
  call void @put(ptr addrspace(1) %out, float %real)
  call void @put(ptr addrspace(1) %out, float 3.0)
  ret void
}
