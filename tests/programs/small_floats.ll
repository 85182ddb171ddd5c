; Every finite half and bfloat survives a trip through a wider float, and what lies between two neighbours
; rounds to the nearer, or to the even one. main returns 0, or the number of the failing format.

define i1 @half_rounds(i16 %bits) noinline {
  %next = add i16 %bits, 1
  %low = bitcast i16 %bits to half
  %high = bitcast i16 %next to half
  %a = fpext half %low to double
  %b = fpext half %high to double
  %sum = fadd double %a, %b
  %middle = fmul double %sum, 0.5
  %below = call double @nudge(double %middle, i64 -1)
  %above = call double @nudge(double %middle, i64 1)
  %single = fptrunc double %middle to float
  %r0 = fptrunc double %a to half
  %r1 = fptrunc double %below to half
  %r2 = fptrunc float %single to half
  %r3 = fptrunc double %above to half
  %i0 = bitcast half %r0 to i16
  %i1 = bitcast half %r1 to i16
  %i2 = bitcast half %r2 to i16
  %i3 = bitcast half %r3 to i16
  %differ = fcmp one half %low, %high
  %ok = call i1 @judge(i16 %bits, i16 %i0, i16 %i1, i16 %i2, i16 %i3)
  %both = and i1 %ok, %differ
  ret i1 %both
}

define i1 @bfloat_rounds(i16 %bits) noinline {
  %next = add i16 %bits, 1
  %low = bitcast i16 %bits to bfloat
  %high = bitcast i16 %next to bfloat
  %a = fpext bfloat %low to double
  %b = fpext bfloat %high to double
  %sum = fadd double %a, %b
  %middle = fmul double %sum, 0.5
  %below = call double @nudge(double %middle, i64 -1)
  %above = call double @nudge(double %middle, i64 1)
  %single = fptrunc double %middle to float
  %r0 = fptrunc double %a to bfloat
  %r1 = fptrunc double %below to bfloat
  %r2 = fptrunc float %single to bfloat
  %r3 = fptrunc double %above to bfloat
  %i0 = bitcast bfloat %r0 to i16
  %i1 = bitcast bfloat %r1 to i16
  %i2 = bitcast bfloat %r2 to i16
  %i3 = bitcast bfloat %r3 to i16
  %ok = call i1 @judge(i16 %bits, i16 %i0, i16 %i1, i16 %i2, i16 %i3)
  ret i1 %ok
}

define double @nudge(double %x, i64 %by) noinline {
  %bits = bitcast double %x to i64
  %moved = add i64 %bits, %by
  %r = bitcast i64 %moved to double
  ret double %r
}

define i1 @judge(i16 %bits, i16 %same, i16 %below, i16 %middle, i16 %above) noinline {
  %next = add i16 %bits, 1
  %even = and i16 %next, -2
  %c0 = icmp eq i16 %same, %bits
  %c1 = icmp eq i16 %below, %bits
  %c2 = icmp eq i16 %middle, %even
  %c3 = icmp eq i16 %above, %next
  %a = and i1 %c0, %c1
  %b = and i1 %c2, %c3
  %r = and i1 %a, %b
  ret i1 %r
}

; Both signs of each magnitude below %largest.
define i1 @all(ptr %rounds, i16 %largest) noinline {
entry:
  br label %loop
loop:
  %bits = phi i16 [ 0, %entry ], [ %next, %go_on ]
  %negative = or i16 %bits, -32768
  %a = call i1 %rounds(i16 %bits)
  %b = call i1 %rounds(i16 %negative)
  %ok = and i1 %a, %b
  br i1 %ok, label %go_on, label %done
go_on:
  %next = add i16 %bits, 1
  %more = icmp ult i16 %next, %largest
  br i1 %more, label %loop, label %done
done:
  ret i1 %ok
}

define i1 @half_extremes(float %huge, float %nan, i32 %integer) noinline {
  %infinity = fptrunc float %huge to half
  %back = fpext half %infinity to float
  %c0 = fcmp oeq float %back, 0x7FF0000000000000
  %quiet = fptrunc float %nan to half
  %c1 = fcmp uno half %quiet, 0xH0000
  %rounded = sitofp i32 %integer to half
  %doubled = fadd half %rounded, %rounded
  %negated = fneg half %doubled
  %whole = fptosi half %negated to i32
  %c2 = icmp eq i32 %whole, -4104
  %a = and i1 %c0, %c1
  %r = and i1 %a, %c2
  ret i1 %r
}

define i32 @main() {
  %half = call i1 @all(ptr @half_rounds, i16 31743)
  %bfloat = call i1 @all(ptr @bfloat_rounds, i16 32639)
  %extremes = call i1 @half_extremes(float 65520.0, float 0x7FF8000000000000, i32 2051)
  %r3 = select i1 %extremes, i32 0, i32 3
  %r2 = select i1 %bfloat, i32 %r3, i32 2
  %r1 = select i1 %half, i32 %r2, i32 1
  ret i32 %r1
}
