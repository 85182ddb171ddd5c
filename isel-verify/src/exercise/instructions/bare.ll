; Runs the requests that `bare.rs` has put in the image, and prints each reply as a line of hexadecimal digits.
; The description under test compiles it, so it uses as few operations as it can: digits come from tables.

@isel_requests = external dso_local constant i8, align 16
@isel_digits = external dso_local constant [512 x i8]
@isel_slots = external dso_local global i8, align 16

declare dso_local void @__write_byte(WORD)
declare dso_local void @_exit(WORD)

define internal void @digit(ptr %table, i8 %byte) nounwind {
  %index = zext i8 %byte to WORD
  %place = getelementptr i8, ptr %table, WORD %index
  %digit = load i8, ptr %place
  %code = zext i8 %digit to WORD
  call void @__write_byte(WORD %code)
  ret void
}

; A request is where a routine's address lies, the end of its slots and the address of the next request, and then its image.
define dso_local void @__start_program() nounwind {
start:
  br label %next

next:
  %request = phi ptr [ @isel_requests, %start ], [ %following, %answered ]
  %entry = load ptr, ptr %request
  %is_last = icmp eq ptr %entry, null
  br i1 %is_last, label %done, label %read

read:
  %end_field = getelementptr ptr, ptr %request, WORD 1
  %end = load ptr, ptr %end_field
  %next_field = getelementptr ptr, ptr %request, WORD 2
  %following = load ptr, ptr %next_field
  %image = getelementptr ptr, ptr %request, WORD 3
  br label %copy

copy:
  %from = phi ptr [ %image, %read ], [ %from_next, %copy ]
  %to = phi ptr [ @isel_slots, %read ], [ %to_next, %copy ]
  %byte = load i8, ptr %from
  store i8 %byte, ptr %to
  %from_next = getelementptr i8, ptr %from, WORD 1
  %to_next = getelementptr i8, ptr %to, WORD 1
  %is_copied = icmp eq ptr %to_next, %end
  br i1 %is_copied, label %run, label %copy

run:
  %routine = load ptr, ptr %entry
  call void %routine(ptr @isel_slots)
  call void @__write_byte(WORD 10)
  call void @__write_byte(WORD 61)
  br label %print

print:
  %at = phi ptr [ @isel_slots, %run ], [ %at_next, %print ]
  %result = load i8, ptr %at
  call void @digit(ptr @isel_digits, i8 %result)
  call void @digit(ptr getelementptr (i8, ptr @isel_digits, WORD 256), i8 %result)
  %at_next = getelementptr i8, ptr %at, WORD 1
  %is_printed = icmp eq ptr %at_next, %end
  br i1 %is_printed, label %answered, label %print

answered:
  call void @__write_byte(WORD 10)
  br label %next

done:
  call void @_exit(WORD 0)
  unreachable
}
