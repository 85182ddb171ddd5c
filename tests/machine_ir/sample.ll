; One function with most of what machine IR can hold: a loop, a jump table, a slot, symbols, assembly and an invoke.
@"odd \22name" = external global [4 x i32]
declare i32 @callee(ptr, double)
declare i32 @personality(...)

define i32 @sample(i32 %count, i32 %choice) personality ptr @personality {
entry:
  %local = alloca [4 x i32]
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr i32, ptr %local, i32 %i
  store i32 %i, ptr %place
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %choose
choose:
  switch i32 %choice, label %done [ i32 0, label %load  i32 1, label %asm  i32 2, label %call  i32 3, label %trap
                                    i32 4, label %load  i32 5, label %call  i32 6, label %asm ]
load:
  %loaded = load i32, ptr getelementptr (i32, ptr @"odd \22name", i32 2)
  br label %done
asm:
  %made = call i32 asm sideeffect "nop # $0 = $1\0A", "=r,0"(i32 %count)
  br label %done
call:
  %called = invoke i32 @callee(ptr %local, double 1.25) to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  br label %done
trap:
  unreachable
done:
  %result = phi i32 [ -1, %choose ], [ %loaded, %load ], [ %made, %asm ], [ %called, %call ], [ 7, %pad ]
  ret i32 %result
}
