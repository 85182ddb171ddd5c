; These are only compiled: tests/programs runs their like.

@outside = external global i32
declare void @far(ptr)

; A large global offset table.
define void @large_table() "target-features"="+xgot" {
  call void @far(ptr @outside)
  tail call void @far(ptr null)
  ret void
}

; Nothing is known of the bits of a condition that comes round a loop.
define void @choose(ptr %p, float %a, float %b, double %x, double %y) {
entry:
  br label %loop
loop:
  %first = phi i1 [ true, %entry ], [ %again, %loop ]
  %single = select i1 %first, float %a, float %b
  %double = select i1 %first, double %x, double %y
  store volatile float %single, ptr %p
  store volatile double %double, ptr %p
  %again = load volatile i1, ptr %p
  br label %loop
}
