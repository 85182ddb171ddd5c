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

; Intrinsics whose results vary, or that the host may lack.

define void @state(ptr %p, i32 %n) "target-features"="+avx" {
  call void @llvm.x86.sse.sfence()
  call void @llvm.x86.sse2.lfence()
  call void @llvm.x86.sse2.mfence()
  call void @llvm.x86.serialize()
  call void @llvm.x86.avx.vzeroupper()
  call void @llvm.x86.avx.vzeroall()
  call void @llvm.x86.sse2.clflush(ptr %p)
  call void @llvm.x86.clflushopt(ptr %p)
  call void @llvm.x86.clwb(ptr %p)
  call void @llvm.x86.sse.ldmxcsr(ptr %p)
  call void @llvm.x86.sse.stmxcsr(ptr %p)
  call void @llvm.x86.fxsave(ptr %p)
  call void @llvm.x86.fxsave64(ptr %p)
  call void @llvm.x86.xsave(ptr %p, i32 0, i32 %n)
  call void @llvm.x86.xsave64(ptr %p, i32 0, i32 %n)
  call void @llvm.x86.xsavec(ptr %p, i32 0, i32 %n)
  call void @llvm.x86.xsavec64(ptr %p, i32 0, i32 %n)
  call void @llvm.x86.xsaveopt(ptr %p, i32 0, i32 %n)
  call void @llvm.x86.xsaveopt64(ptr %p, i32 0, i32 %n)
  call i64 @llvm.x86.rdtsc()
  call { i64, i32 } @llvm.x86.rdtscp()
  call i64 @llvm.x86.xgetbv(i32 %n)
  call i64 @llvm.x86.rdpmc(i32 %n)
  call { i16, i32 } @llvm.x86.rdrand.16()
  call { i32, i32 } @llvm.x86.rdrand.32()
  call { i64, i32 } @llvm.x86.rdrand.64()
  call { i16, i32 } @llvm.x86.rdseed.16()
  call { i32, i32 } @llvm.x86.rdseed.32()
  call { i64, i32 } @llvm.x86.rdseed.64()
  ret void
}

define <4 x i32> @sha(<4 x i32> %v0, <4 x i32> %b) "target-features"="+sha" {
  %v1 = call <4 x i32> @llvm.x86.sha1msg1(<4 x i32> %v0, <4 x i32> %b)
  %v2 = call <4 x i32> @llvm.x86.sha1msg2(<4 x i32> %v1, <4 x i32> %b)
  %v3 = call <4 x i32> @llvm.x86.sha1nexte(<4 x i32> %v2, <4 x i32> %b)
  %v4 = call <4 x i32> @llvm.x86.sha256msg1(<4 x i32> %v3, <4 x i32> %b)
  %v5 = call <4 x i32> @llvm.x86.sha256msg2(<4 x i32> %v4, <4 x i32> %b)
  %v6 = call <4 x i32> @llvm.x86.sha1rnds4(<4 x i32> %v5, <4 x i32> %b, i8 2)
  %v7 = call <4 x i32> @llvm.x86.sha256rnds2(<4 x i32> %v6, <4 x i32> %b, <4 x i32> %b)
  ret <4 x i32> %v7
}

define <16 x i8> @galois(<16 x i8> %v0, <16 x i8> %b) "target-features"="+gfni" {
  %v1 = call <16 x i8> @llvm.x86.vgf2p8mulb.128(<16 x i8> %v0, <16 x i8> %b)
  %v2 = call <16 x i8> @llvm.x86.vgf2p8affineqb.128(<16 x i8> %v1, <16 x i8> %b, i8 1)
  %v3 = call <16 x i8> @llvm.x86.vgf2p8affineinvqb.128(<16 x i8> %v2, <16 x i8> %b, i8 2)
  ret <16 x i8> %v3
}

define <4 x i32> @dots128(<4 x i32> %v0, <4 x i32> %b) "target-features"="+avx512vl,+avx512vnni" {
  %v1 = call <4 x i32> @llvm.x86.avx512.pternlog.d.128(<4 x i32> %v0, <4 x i32> %b, <4 x i32> %v0, i32 202)
  %v2 = call <4 x i32> @llvm.x86.avx512.vpdpbusd.128(<4 x i32> %v1, <4 x i32> %b, <4 x i32> %v0)
  %v3 = call <4 x i32> @llvm.x86.avx512.vpdpwssd.128(<4 x i32> %v2, <4 x i32> %b, <4 x i32> %v0)
  ret <4 x i32> %v3
}

define <2 x i64> @products128(<2 x i64> %v0, <2 x i64> %b) "target-features"="+avx512vl,+avx512ifma" {
  %v1 = call <2 x i64> @llvm.x86.avx512.vpmadd52l.uq.128(<2 x i64> %v0, <2 x i64> %b, <2 x i64> %v0)
  %v2 = call <2 x i64> @llvm.x86.avx512.vpmadd52h.uq.128(<2 x i64> %v1, <2 x i64> %b, <2 x i64> %v0)
  ret <2 x i64> %v2
}

define <8 x i32> @dots256(<8 x i32> %v0, <8 x i32> %b) "target-features"="+avx512vl,+avx512vnni" {
  %v1 = call <8 x i32> @llvm.x86.avx512.pternlog.d.256(<8 x i32> %v0, <8 x i32> %b, <8 x i32> %v0, i32 202)
  %v2 = call <8 x i32> @llvm.x86.avx512.vpdpbusd.256(<8 x i32> %v1, <8 x i32> %b, <8 x i32> %v0)
  %v3 = call <8 x i32> @llvm.x86.avx512.vpdpwssd.256(<8 x i32> %v2, <8 x i32> %b, <8 x i32> %v0)
  ret <8 x i32> %v3
}

define <4 x i64> @products256(<4 x i64> %v0, <4 x i64> %b) "target-features"="+avx512vl,+avx512ifma" {
  %v1 = call <4 x i64> @llvm.x86.avx512.vpmadd52l.uq.256(<4 x i64> %v0, <4 x i64> %b, <4 x i64> %v0)
  %v2 = call <4 x i64> @llvm.x86.avx512.vpmadd52h.uq.256(<4 x i64> %v1, <4 x i64> %b, <4 x i64> %v0)
  ret <4 x i64> %v2
}

define void @permute_i32(ptr %p, ptr %q) "target-features"="+avx512vl" {
  %a = load <16 x i32>, ptr %p
  %b = call <16 x i32> @llvm.x86.avx512.permvar.si.512(<16 x i32> %a, <16 x i32> %a)
  %c = call <16 x i32> @llvm.x86.avx512.vpermi2var.d.512(<16 x i32> %a, <16 x i32> %b, <16 x i32> %b)
  %d = load <8 x i32>, ptr %q
  %e = call <8 x i32> @llvm.x86.avx512.vpermi2var.d.256(<8 x i32> %d, <8 x i32> %d, <8 x i32> %d)
  store <16 x i32> %c, ptr %p
  store <8 x i32> %e, ptr %q
  ret void
}

define void @permute_i64(ptr %p, ptr %q) "target-features"="+avx512vl" {
  %a = load <8 x i64>, ptr %p
  %b = call <8 x i64> @llvm.x86.avx512.permvar.di.512(<8 x i64> %a, <8 x i64> %a)
  %c = call <8 x i64> @llvm.x86.avx512.vpermi2var.q.512(<8 x i64> %a, <8 x i64> %b, <8 x i64> %b)
  %d = load <4 x i64>, ptr %q
  %e = call <4 x i64> @llvm.x86.avx512.vpermi2var.q.256(<4 x i64> %d, <4 x i64> %d, <4 x i64> %d)
  store <8 x i64> %c, ptr %p
  store <4 x i64> %e, ptr %q
  ret void
}
