; Values that are rebuilt, extended or held on their way from one block to another.

@bytes = global [4 x i8] c"\01\FF\80\07"

; The second test of a chain, and the phis behind it, are in a block of their own.
define i32 @chain(i8 %a, i8 %b, i1 %c) noinline {
entry:
  %sum = add i8 %a, %b
  %wide = sext i8 %sum to i32
  %negative = icmp slt i8 %sum, 0
  %small = icmp ult i8 %b, 100
  %both = select i1 %negative, i1 %small, i1 false
  %any = or i1 %both, %c
  br i1 %any, label %join, label %other
other:
  br label %join
join:
  %r = phi i32 [ %wide, %entry ], [ 1000, %other ]
  ret i32 %r
}

; The result of a tail call is returned by the next block, without a phi.
define i32 @returned_later(i8 %a) noinline {
  %r = tail call i32 @chain(i8 %a, i8 2, i1 true)
  br label %done
done:
  ret i32 %r
}

; The comparison sees the byte as it was before the store, and the extension moves to its load.
define i32 @rebuilt(ptr %p, i32 %index, i1 %go) noinline {
entry:
  %element = getelementptr i8, ptr %p, i32 %index
  %after = getelementptr i8, ptr %element, i32 1
  %first = load i8, ptr %element
  %second = load i8, ptr %after
  %was_negative = icmp slt i8 %first, 0
  store i8 0, ptr %element
  br i1 %go, label %use, label %skip
use:
  store i8 5, ptr %after
  %extended = sext i8 %second to i32
  %r = select i1 %was_negative, i32 %extended, i32 0
  ret i32 %r
skip:
  ret i32 -1
}

; A long division ends the block in the middle, between the definitions and the uses of other values.
define i32 @split(i32 %x, i8 %y) noinline {
  %narrow = add i8 %y, 200
  %pair = insertvalue { i32, i8 } { i32 3, i8 0 }, i8 %narrow, 1
  %wide = zext i32 %x to i300
  %high = shl i300 %wide, 250
  %divisor = shl i300 %wide, 247
  %quotient = udiv i300 %high, %divisor
  %eight = trunc i300 %quotient to i32
  %member = extractvalue { i32, i8 } %pair, 1
  %byte = zext i8 %member to i32
  %r = add i32 %eight, %byte
  ret i32 %r
}

; An aggregate that is edited in a loop starts afresh each time round.
define i32 @edited(i32 %x) noinline {
entry:
  %start = insertvalue [2 x i32] zeroinitializer, i32 %x, 0
  br label %loop
loop:
  %old = phi [2 x i32] [ %start, %entry ], [ %new, %loop ]
  %count = extractvalue [2 x i32] %old, 1
  %next = add i32 %count, 1
  %new = insertvalue [2 x i32] %old, i32 %next, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %done
done:
  %kept = extractvalue [2 x i32] %new, 0
  %before = extractvalue [2 x i32] %old, 1
  %r = add i32 %kept, %before
  ret i32 %r
}

; Three indirect branches: two with the same destinations, and one that shares only some.
@labels = global [3 x ptr] [ptr blockaddress(@computed, %a), ptr blockaddress(@computed, %b), ptr blockaddress(@computed, %c)]

define i32 @computed(i32 %from, i32 %to) noinline {
entry:
  %slot = getelementptr ptr, ptr @labels, i32 %to
  %label = load ptr, ptr %slot
  switch i32 %from, label %third [ i32 0, label %first
                                   i32 1, label %second ]
first:
  indirectbr ptr %label, [label %a, label %b]
second:
  indirectbr ptr %label, [label %b, label %a]
third:
  %only_here = mul i32 %from, 50
  indirectbr ptr %label, [label %b, label %c]
a:
  %ra = phi i32 [ 10, %first ], [ 11, %second ]
  ret i32 %ra
b:
  %rb = phi i32 [ 20, %first ], [ 21, %second ], [ %only_here, %third ]
  ret i32 %rb
c:
  %rc = add i32 %only_here, 1
  ret i32 %rc
}

declare void @exit(i32)

define void @expect(i32 %number, i32 %got, i32 %wanted) noinline {
  %same = icmp eq i32 %got, %wanted
  br i1 %same, label %pass, label %fail
pass:
  ret void
fail:
  call void @exit(i32 %number)
  unreachable
}

define i32 @main() {
  %r1 = call i32 @chain(i8 100, i8 50, i1 false)
  call void @expect(i32 1, i32 %r1, i32 -106)
  %r2 = call i32 @chain(i8 100, i8 120, i1 false)
  call void @expect(i32 2, i32 %r2, i32 1000)
  %r3 = call i32 @chain(i8 -1, i8 2, i1 false)
  call void @expect(i32 3, i32 %r3, i32 1000)
  %r4 = call i32 @chain(i8 -1, i8 2, i1 true)
  call void @expect(i32 4, i32 %r4, i32 1)
  %r5 = call i32 @rebuilt(ptr @bytes, i32 1, i1 true)
  call void @expect(i32 5, i32 %r5, i32 -128)
  %r6 = call i32 @split(i32 77, i8 100)
  call void @expect(i32 6, i32 %r6, i32 52)
  %r7 = call i32 @edited(i32 30)
  call void @expect(i32 7, i32 %r7, i32 34)
  %r8 = call i32 @computed(i32 0, i32 0)
  call void @expect(i32 8, i32 %r8, i32 10)
  %r9 = call i32 @computed(i32 1, i32 0)
  call void @expect(i32 9, i32 %r9, i32 11)
  %r10 = call i32 @computed(i32 0, i32 1)
  call void @expect(i32 10, i32 %r10, i32 20)
  %r11 = call i32 @computed(i32 1, i32 1)
  call void @expect(i32 11, i32 %r11, i32 21)
  %r12 = call i32 @computed(i32 2, i32 1)
  call void @expect(i32 12, i32 %r12, i32 100)
  %r13 = call i32 @computed(i32 2, i32 2)
  call void @expect(i32 13, i32 %r13, i32 101)
  %r14 = call i32 @returned_later(i8 5)
  call void @expect(i32 14, i32 %r14, i32 7)
  ret i32 0
}
