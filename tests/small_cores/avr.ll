target triple = "avr"

; CHECK-LABEL: long_sum:
; CHECK: add r18, r10
; CHECK-NEXT: adc r19, r11
; CHECK-NEXT: adc r20, r12
; CHECK-NEXT: adc r21, r13
; CHECK-NEXT: adc r22, r14
; CHECK-NEXT: adc r23, r15
; CHECK-NEXT: adc r24, r16
; CHECK-NEXT: adc r25, r17
; CHECK-NEXT: ret
define i64 @long_sum(i64 %a, i64 %b) nounwind {
  %sum = add i64 %a, %b
  ret i64 %sum
}

; CHECK-LABEL: widen:
; CHECK-NEXT: mov r25, r1
; CHECK-NEXT: ret
define i16 @widen(i8 %a) nounwind "frame-pointer"="all" {
  %wide = zext i8 %a to i16
  ret i16 %wide
}

; CHECK-LABEL: narrow:
; CHECK-NEXT: inc r24
; CHECK-NEXT: ret
define i8 @narrow(i16 %a) nounwind {
  %low = trunc i16 %a to i8
  %next = add i8 %low, 1
  ret i8 %next
}

; CHECK-LABEL: set_pin:
; CHECK-NEXT: sbi 5, 3
; CHECK-NEXT: ret
define void @set_pin() nounwind {
  %old = load volatile i8, ptr inttoptr (i16 37 to ptr)
  %new = or i8 %old, 8
  store volatile i8 %new, ptr inttoptr (i16 37 to ptr)
  ret void
}

; CHECK-LABEL: __vector_1:
; CHECK-NEXT: sei
; CHECK-NEXT: push r1
; CHECK: reti
define avr_intrcc void @__vector_1() nounwind {
  ret void
}

; CHECK-LABEL: __vector_2:
; CHECK-NOT: push
; CHECK: reti
define void @__vector_2() naked nounwind "signal" {
  call void asm sideeffect "reti", ""()
  unreachable
}
