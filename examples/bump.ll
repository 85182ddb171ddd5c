; A load, a store and a comparison: the graph in docs/commands.md.

@total = global i32 0
define i32 @bump(ptr %p, i32 %limit) {
  %old = load i32, ptr %p
  store i32 %old, ptr @total
  %low = icmp slt i32 %old, %limit
  %new = select i1 %low, i32 %old, i32 %limit
  ret i32 %new
}
