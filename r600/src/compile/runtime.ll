; The library routines that the code generator calls, which the finisher inlines like any other function.

define float @expf(float %x) {
  %power = fmul float %x, 0x3FF7154760000000 ; log2(e)
  %y = call float @llvm.exp2.f32(float %power)
  ret float %y
}

define float @exp10f(float %x) {
  %power = fmul float %x, 0x400A934F00000000 ; log2(10)
  %y = call float @llvm.exp2.f32(float %power)
  ret float %y
}

define float @logf(float %x) {
  %binary = call float @llvm.log2.f32(float %x)
  %y = fmul float %binary, 0x3FE62E4300000000 ; ln(2)
  ret float %y
}

define float @log10f(float %x) {
  %binary = call float @llvm.log2.f32(float %x)
  %y = fmul float %binary, 0x3FD3441360000000 ; log10(2)
  ret float %y
}

define float @tanf(float %x) {
  %sine = call float @llvm.sin.f32(float %x)
  %cosine = call float @llvm.cos.f32(float %x)
  %y = fdiv float %sine, %cosine
  ret float %y
}

; A negative base has a power only for a whole exponent, and keeps its sign for an odd one.
define float @powf(float %x, float %y) {
  %size = call float @llvm.fabs.f32(float %x)
  %log = call float @llvm.log2.f32(float %size)
  %product = fmul float %log, %y
  %power = call float @llvm.exp2.f32(float %product)
  %is_unit = fcmp oeq float %size, 1.0
  %is_zeroth = fcmp oeq float %y, 0.0
  %is_one = or i1 %is_unit, %is_zeroth
  %magnitude = select i1 %is_one, float 1.0, float %power
  %half = fmul float %y, 0.5
  %whole_half = call float @llvm.floor.f32(float %half)
  %rest = fsub float %half, %whole_half
  %is_odd = fcmp oeq float %rest, 0.5
  %sign = select i1 %is_odd, float %x, float 1.0
  %signed = call float @llvm.copysign.f32(float %magnitude, float %sign)
  %whole = call float @llvm.floor.f32(float %y)
  %is_fraction = fcmp une float %whole, %y
  %is_negative = fcmp olt float %x, 0.0
  %is_finite = fcmp ogt float %x, 0xFFF0000000000000
  %is_ordinary = and i1 %is_negative, %is_finite
  %is_complex = and i1 %is_ordinary, %is_fraction
  %result = select i1 %is_complex, float 0x7FF8000000000000, float %signed
  ret float %result
}

; Takes away the divisor times the largest power of two that fits, which is exact.
define float @fmodf(float %x, float %y) {
entry:
  %start = call float @llvm.fabs.f32(float %x)
  %divisor = call float @llvm.fabs.f32(float %y)
  %is_finite = fcmp olt float %start, 0x7FF0000000000000
  %is_normal = fcmp oge float %divisor, 0x3810000000000000
  %is_defined = and i1 %is_finite, %is_normal
  %first = select i1 %is_defined, float %start, float 0x7FF8000000000000
  %divisor_bits = bitcast float %divisor to i32
  %digits = and i32 %divisor_bits, 8388607
  br label %test
test:
  %rest = phi float [ %first, %entry ], [ %less, %step ]
  %more = fcmp oge float %rest, %divisor
  br i1 %more, label %step, label %done
step:
  %bits = bitcast float %rest to i32
  %exponent = and i32 %bits, 2139095040
  %near = or i32 %exponent, %digits
  %is_over = icmp ugt i32 %near, %bits
  %halved = sub i32 %near, 8388608
  %fitting = select i1 %is_over, i32 %halved, i32 %near
  %multiple = bitcast i32 %fitting to float
  %less = fsub float %rest, %multiple
  br label %test
done:
  %result = call float @llvm.copysign.f32(float %rest, float %x)
  ret float %result
}

; Long division, from the first bit that the quotient can have.
define { i64, i64 } @divide(i64 %x, i64 %d) {
entry:
  %x_zeros = call i64 @llvm.ctlz.i64(i64 %x, i1 false)
  %d_zeros = call i64 @llvm.ctlz.i64(i64 %d, i1 false)
  %wide_gap = sub i64 %d_zeros, %x_zeros
  %gap = trunc i64 %wide_gap to i32
  %steps = call i32 @llvm.smax.i32(i32 %gap, i32 0)
  %wide_steps = zext i32 %steps to i64
  %shift = and i64 %wide_steps, 63
  %aligned = shl i64 %d, %shift
  br label %step
step:
  %left = phi i32 [ %steps, %entry ], [ %fewer, %step ]
  %part = phi i64 [ %aligned, %entry ], [ %half, %step ]
  %rest = phi i64 [ %x, %entry ], [ %remainder, %step ]
  %digits = phi i64 [ 0, %entry ], [ %quotient, %step ]
  %fits = icmp uge i64 %rest, %part
  %taken = select i1 %fits, i64 %part, i64 0
  %remainder = sub i64 %rest, %taken
  %digit = zext i1 %fits to i64
  %doubled = shl i64 %digits, 1
  %quotient = or i64 %doubled, %digit
  %half = lshr i64 %part, 1
  %fewer = sub i32 %left, 1
  %more = icmp ne i32 %left, 0
  br i1 %more, label %step, label %done
done:
  %first = insertvalue { i64, i64 } poison, i64 %quotient, 0
  %both = insertvalue { i64, i64 } %first, i64 %remainder, 1
  ret { i64, i64 } %both
}

define i64 @__udivdi3(i64 %x, i64 %d) {
  %both = call { i64, i64 } @divide(i64 %x, i64 %d)
  %quotient = extractvalue { i64, i64 } %both, 0
  ret i64 %quotient
}

define i64 @__umoddi3(i64 %x, i64 %d) {
  %both = call { i64, i64 } @divide(i64 %x, i64 %d)
  %remainder = extractvalue { i64, i64 } %both, 1
  ret i64 %remainder
}

; `x`, negated if `sign` is negative.
define i64 @times_sign(i64 %x, i64 %sign) {
  %mask = ashr i64 %sign, 63
  %flipped = xor i64 %x, %mask
  %result = sub i64 %flipped, %mask
  ret i64 %result
}

define i64 @__divdi3(i64 %x, i64 %d) {
  %a = call i64 @times_sign(i64 %x, i64 %x)
  %b = call i64 @times_sign(i64 %d, i64 %d)
  %size = call i64 @__udivdi3(i64 %a, i64 %b)
  %sign = xor i64 %x, %d
  %quotient = call i64 @times_sign(i64 %size, i64 %sign)
  ret i64 %quotient
}

define i64 @__moddi3(i64 %x, i64 %d) {
  %a = call i64 @times_sign(i64 %x, i64 %x)
  %b = call i64 @times_sign(i64 %d, i64 %d)
  %size = call i64 @__umoddi3(i64 %a, i64 %b)
  %remainder = call i64 @times_sign(i64 %size, i64 %x)
  ret i64 %remainder
}

; Converts the top 32 significant bits, with the lowest set if any were lost, and scales that.
define float @__floatundisf(i64 %x) {
  %wide_high = lshr i64 %x, 32
  %high = trunc i64 %wide_high to i32
  %zeros = call i32 @llvm.ctlz.i32(i32 %high, i1 false)
  %shift = zext i32 %zeros to i64
  %normal = shl i64 %x, %shift
  %wide_top = lshr i64 %normal, 32
  %top = trunc i64 %wide_top to i32
  %lost = trunc i64 %normal to i32
  %sticky = call i32 @llvm.umin.i32(i32 %lost, i32 1)
  %digits = or i32 %top, %sticky
  %rounded = uitofp i32 %digits to float
  %exponent = sub i32 159, %zeros
  %scale_bits = shl i32 %exponent, 23
  %scale = bitcast i32 %scale_bits to float
  %result = fmul float %rounded, %scale
  ret float %result
}

define float @__floatdisf(i64 %x) {
  %size = call i64 @times_sign(i64 %x, i64 %x)
  %magnitude = call float @__floatundisf(i64 %size)
  %negated = fneg float %magnitude
  %is_negative = icmp slt i64 %x, 0
  %result = select i1 %is_negative, float %negated, float %magnitude
  ret float %result
}

define i64 @__fixunssfdi(float %x) {
  %scaled = fmul float %x, 0x3DF0000000000000 ; 2^-32
  %upper = call float @llvm.trunc.f32(float %scaled)
  %lower = call float @llvm.fmuladd.f32(float %upper, float -4294967296.0, float %x)
  %high = fptoui float %upper to i32
  %low = fptoui float %lower to i32
  %wide_high = zext i32 %high to i64
  %wide_low = zext i32 %low to i64
  %shifted = shl i64 %wide_high, 32
  %result = or i64 %shifted, %wide_low
  ret i64 %result
}

define i64 @__fixsfdi(float %x) {
  %magnitude = call float @llvm.fabs.f32(float %x)
  %size = call i64 @__fixunssfdi(float %magnitude)
  %bits = bitcast float %x to i32
  %sign = sext i32 %bits to i64
  %result = call i64 @times_sign(i64 %size, i64 %sign)
  ret i64 %result
}

; In three steps, each of which is a normal power of two.
define float @ldexpf(float %x, i32 %exponent) {
  %above = call i32 @llvm.smax.i32(i32 %exponent, i32 -300)
  %clamped = call i32 @llvm.smin.i32(i32 %above, i32 300)
  %third = sdiv i32 %clamped, 3
  %two_thirds = shl i32 %third, 1
  %rest = sub i32 %clamped, %two_thirds
  %once = call float @times_power(float %x, i32 %third)
  %twice = call float @times_power(float %once, i32 %third)
  %result = call float @times_power(float %twice, i32 %rest)
  ret float %result
}

define float @times_power(float %x, i32 %exponent) {
  %biased = add i32 %exponent, 127
  %bits = shl i32 %biased, 23
  %power = bitcast i32 %bits to float
  %result = fmul float %x, %power
  ret float %result
}

define float @nearbyintf(float %x) {
  %whole = call float @llvm.rint.f32(float %x)
  ret float %whole
}

define float @roundevenf(float %x) {
  %whole = call float @llvm.rint.f32(float %x)
  ret float %whole
}
