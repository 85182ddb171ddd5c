; `memset`, `memmove` and `memcpy`, from the address space FROM to the address space TO.

define void @memset.TO.FROM(ptr addrspace(TO) %to, i8 %byte, i32 %size) {
entry:
  br label %test
test:
  %done = phi i32 [ 0, %entry ], [ %next, %step ]
  %more = icmp ult i32 %done, %size
  br i1 %more, label %step, label %end
step:
  %place = getelementptr i8, ptr addrspace(TO) %to, i32 %done
  store i8 %byte, ptr addrspace(TO) %place
  %next = add i32 %done, 1
  br label %test
end:
  ret void
}

define void @memmove.TO.FROM(ptr addrspace(TO) %to, ptr addrspace(FROM) %from, i32 %size) {
entry:
  %to_number = ptrtoint ptr addrspace(TO) %to to i32
  %from_number = ptrtoint ptr addrspace(FROM) %from to i32
  %is_backward = icmp ugt i32 %to_number, %from_number
  %last = sub i32 %size, 1
  %first = select i1 %is_backward, i32 %last, i32 0
  %stride = select i1 %is_backward, i32 -1, i32 1
  br label %test
test:
  %at = phi i32 [ %first, %entry ], [ %next, %step ]
  %more = icmp ult i32 %at, %size
  br i1 %more, label %step, label %end
step:
  %source = getelementptr i8, ptr addrspace(FROM) %from, i32 %at
  %place = getelementptr i8, ptr addrspace(TO) %to, i32 %at
  %byte = load i8, ptr addrspace(FROM) %source
  store i8 %byte, ptr addrspace(TO) %place
  %next = add i32 %at, %stride
  br label %test
end:
  ret void
}

define void @memcpy.TO.FROM(ptr addrspace(TO) %to, ptr addrspace(FROM) %from, i32 %size) {
  call void @memmove.TO.FROM(ptr addrspace(TO) %to, ptr addrspace(FROM) %from, i32 %size)
  ret void
}
