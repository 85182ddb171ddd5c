; Fills memory with a pattern, through an address space that only marks pointers, and multiplies without carries.

@count = global i32 3
@cells = global [4 x i16] zeroinitializer

define i32 @main() {
  %count = load volatile i32, ptr @count
  call void @llvm.experimental.memset.pattern.p0.i16.i32(ptr align 2 @cells, i16 7, i32 %count, i1 false)
  call void @llvm.experimental.memset.pattern.p0.i16.i32(ptr align 2 @cells, i16 9, i32 0, i1 false)
  %marked = addrspacecast ptr @cells to ptr addrspace(1)
  %cells = load volatile <4 x i16>, ptr addrspace(1) %marked, align 2
  %sum = call i16 @llvm.vector.reduce.add.v4i16(<4 x i16> %cells)
  %product = call i16 @llvm.clmul.i16(i16 %sum, i16 -32763)
  %wrong = icmp ne i16 %product, u0x8041
  %status = zext i1 %wrong to i32
  ret i32 %status
}
