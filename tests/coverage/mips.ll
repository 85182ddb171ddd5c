; A large global offset table. This is only compiled: tests/programs runs its like.

@outside = external global i32
declare void @far(ptr)

define void @large_table() "target-features"="+xgot" {
  call void @far(ptr @outside)
  tail call void @far(ptr null)
  ret void
}
