; Each marked function and instruction gets an entry: its address, a function's length, and the constants.
; The marked division becomes several instructions, all of them listed; the `xor` that it reads is not.

@__start_functions = external global i32
@__start_divisions = external global i32
@__stop_divisions = external global i32

define i32 @marked(i32 %x) !pcsections !0 {
  %mixed = xor i32 %x, 6
  %quotient = sdiv i32 %mixed, 7, !pcsections !2
  ret i32 %quotient
}

define internal i32 @offset_in_marked(ptr %entry) {
  %distance = load i32, ptr %entry
  %address = getelementptr i8, ptr %entry, i32 %distance
  %here = ptrtoint ptr %address to i32
  %start = ptrtoint ptr @marked to i32
  %offset = sub i32 %here, %start
  ret i32 %offset
}

define i32 @main() {
  %start = call i32 @offset_in_marked(ptr @__start_functions)
  %length = load i32, ptr getelementptr (i32, ptr @__start_functions, i32 1)
  %constant = load i32, ptr getelementptr (i32, ptr @__start_functions, i32 2)
  %first = call i32 @offset_in_marked(ptr @__start_divisions)
  %last = call i32 @offset_in_marked(ptr getelementptr (i32, ptr @__stop_divisions, i32 -1))
  %a = icmp eq i32 %start, 0
  %b = icmp eq i32 %constant, 42
  %c = icmp ugt i32 %first, 0
  %d = icmp ugt i32 %last, %first
  %e = icmp ult i32 %last, %length
  %ab = and i1 %a, %b
  %cd = and i1 %c, %d
  %abcd = and i1 %ab, %cd
  %right = and i1 %abcd, %e
  %status = select i1 %right, i32 0, i32 1
  ret i32 %status
}

!0 = !{!"functions", !1}
!1 = !{i32 42}
!2 = !{!"divisions"}
