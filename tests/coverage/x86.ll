; What only attributes and address spaces ask for. These are only compiled: tests/programs runs their like.

@huge = internal global [4 x i32] zeroinitializer, code_model "large"
declare void @eager(ptr) nonlazybind

define void @without_stubs() {
  call void @eager(ptr @huge)
  tail call void @eager(ptr null)
  ret void
}

define void @by_thunk() fn_ret_thunk_extern { ret void }

define void @hardened(ptr %callee, ptr %place) "target-features"="+harden-sls-ret,+harden-sls-ijmp" {
  store ptr blockaddress(@hardened, %leave), ptr %place
  store volatile ptr blockaddress(@hardened, %forward), ptr %place
  %to = load volatile ptr, ptr %place
  indirectbr ptr %to, [label %leave, label %forward]
leave:
  ret void
forward:
  tail call void %callee()
  ret void
}

define void @segment_gs(ptr addrspace(256) %p, ptr %out) {
  %i8.0 = load volatile i8, ptr addrspace(256) %p
  store volatile i8 %i8.0, ptr addrspace(256) %p
  %i16.0 = load volatile i16, ptr addrspace(256) %p
  store volatile i16 %i16.0, ptr addrspace(256) %p
  %i32.0 = load volatile i32, ptr addrspace(256) %p
  store volatile i32 %i32.0, ptr addrspace(256) %p
  %i64.0 = load volatile i64, ptr addrspace(256) %p
  store volatile i64 %i64.0, ptr addrspace(256) %p
  %float.0 = load volatile float, ptr addrspace(256) %p
  store volatile float %float.0, ptr addrspace(256) %p
  %double.0 = load volatile double, ptr addrspace(256) %p
  store volatile double %double.0, ptr addrspace(256) %p
  %i8.1 = load volatile i8, ptr addrspace(256) %p
  %i8.2 = sext i8 %i8.1 to i32
  store volatile i32 %i8.2, ptr %out
  %i16.1 = load volatile i16, ptr addrspace(256) %p
  %i16.2 = sext i16 %i16.1 to i32
  store volatile i32 %i16.2, ptr %out
  ret void
}

define void @segment_fs(ptr addrspace(257) %p, ptr %out) {
  %i8.0 = load volatile i8, ptr addrspace(257) %p
  store volatile i8 %i8.0, ptr addrspace(257) %p
  %i16.0 = load volatile i16, ptr addrspace(257) %p
  store volatile i16 %i16.0, ptr addrspace(257) %p
  %i32.0 = load volatile i32, ptr addrspace(257) %p
  store volatile i32 %i32.0, ptr addrspace(257) %p
  %i64.0 = load volatile i64, ptr addrspace(257) %p
  store volatile i64 %i64.0, ptr addrspace(257) %p
  %float.0 = load volatile float, ptr addrspace(257) %p
  store volatile float %float.0, ptr addrspace(257) %p
  %double.0 = load volatile double, ptr addrspace(257) %p
  store volatile double %double.0, ptr addrspace(257) %p
  %i8.1 = load volatile i8, ptr addrspace(257) %p
  %i8.2 = sext i8 %i8.1 to i32
  store volatile i32 %i8.2, ptr %out
  %i16.1 = load volatile i16, ptr addrspace(257) %p
  %i16.2 = sext i16 %i16.1 to i32
  store volatile i32 %i16.2, ptr %out
  ret void
}

define void @jump_through_memory(ptr %place) {
  store volatile ptr blockaddress(@jump_through_memory, %end), ptr %place
  call void asm sideeffect "", "~{memory}"()
  %to = load ptr, ptr %place
  indirectbr ptr %to, [label %end]
end:
  ret void
}
