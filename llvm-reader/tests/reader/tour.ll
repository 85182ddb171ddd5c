; One of nearly everything that the reader knows.
source_filename = "tour.c"
target datalayout = "e-p:64:64-p1:32:32-i64:64-f80:128-S128"
target triple = "arch-vendor-os"

module asm "first"
module asm "second \22line\22"

%outer = type { i8, %inner, [3 x i16] }
%inner = type <{ i8, i64 }>
%hidden = type opaque
$group = comdat any
$alone = comdat nodeduplicate

@table = internal unnamed_addr constant [2 x ptr] [ptr blockaddress(@jumps, %left), ptr @later], section ".rodata.x", align 16
@text = private constant [4 x i8] c"a\00\\\FF"
@later = weak_odr hidden thread_local(initialexec) global %outer zeroinitializer, comdat($group), !dbg !20
@alone = global i32 trunc (i64 sub (i64 ptrtoint (ptr @text to i64), i64 ptrtoint (ptr @table to i64)) to i32), comdat
@far = external addrspace(1) global %hidden
@0 = global <2 x float> <float 1.5, float poison>
@other = alias i8, getelementptr inbounds (i8, ptr @text, i64 2)
@chosen = ifunc void (i32), ptr @resolver

declare signext i8 @callee(i16 zeroext, ptr byval(%outer) align 8, ...) #0
declare i32 @personality(...)

define ptr @resolver() {
  ret ptr null
}

define internal fastcc i32 @compute(i32 %a, float %f, <4 x i32> %v, ptr %p) #1 align 32 !dbg !10 {
entry:
  %sum = add nuw nsw i32 %a, -1, !dbg !11
    #dbg_value(i32 %sum, !12, !DIExpression(DW_OP_plus_uconst, 4), !11)
  %neg = fneg fast float %f
  %less = fcmp nnan olt float %neg, 0x3FF8000000000000
  %same = icmp samesign ult i32 %sum, 7
  %pick = select i1 %less, i32 %a, i32 %sum
  %wide = zext nneg i32 %pick to i64
  %cold = freeze i64 %wide
  %lane = extractelement <4 x i32> %v, i64 %cold
  %more = insertelement <4 x i32> %v, i32 %lane, i32 0
  %mix = shufflevector <4 x i32> %more, <4 x i32> splat (i32 3), <2 x i32> <i32 7, i32 poison>
  %pair = insertvalue { i32, [2 x i1] } undef, i1 %same, 1, 0
  %bit = extractvalue { i32, [2 x i1] } %pair, 1, 1, !unknown !0
  %slot = alloca %outer, i32 %a, align 4
  %field = getelementptr inbounds %outer, ptr %slot, i64 1, i32 2, i32 %a
  %old = load volatile i16, ptr %field, !range !1
  store atomic i32 1, ptr %p syncscope("singlethread") release, align 4
  %swap = cmpxchg weak ptr %p, i32 %a, i32 0 acq_rel monotonic, !pcsections !3
  %was = atomicrmw umax ptr %p, i32 %a seq_cst, align 8
  fence acquire
  %arg = va_arg ptr %p, double
  %got = tail call i8 (i16, ptr, ...) @callee(i16 %old, ptr %slot, double inreg %arg) cold [ "tag"(i32 %a) ]
  %asm = call i32 asm sideeffect "op $0", "=r,r"(i32 %was)
  %max = call i32 @llvm.smax.i32(i32 %asm, i32 0)
  switch i32 %max, label %done [
    i32 5, label %loop
    i32 -2, label %loop
  ], !prof !2
loop:                                             ; preds = %entry, %entry, %loop }
  %i = phi i32 [ %next, %loop ], [ 0, %entry ], [ 0, %entry ]
  %next = add i32 %i, %sum
  br i1 %bit, label %loop, label %done
done:
  ret i32 %a
}

define void @jumps(ptr %to) personality ptr @personality {
  indirectbr ptr %to, [label %left, label %right]
left:
  %1 = invoke i32 %to(ptr blockaddress(@jumps, %right)) to label %2 unwind label %pad
2:
  callbr void asm "", "r,!i"(i32 %1) to label %right [label %left]
pad:
  %3 = landingpad { ptr, i32 } cleanup catch ptr null filter [1 x ptr] [ptr @text]
  resume { ptr, i32 } %3
right:
  unreachable
}

attributes #0 = { nounwind memory(read) }
attributes #1 = { uwtable(sync) vscale_range(1,16) alignstack=16 "frame-pointer"="all" "split-stack" }

!llvm.module.flags = !{!5, !6}
!llvm.dbg.cu = !{!13}

!0 = !{}
!1 = !{i16 -2, i16 5}
!2 = !{!"branch_weights", !"expected", i32 1, i32 -1, i32 3}
!3 = !{!"first", !4, !"second"}
!4 = !{i32 9}
!5 = !{i32 8, !"PIC Level", i32 2}
!6 = !{i32 2, !"Debug Info Version", i32 3}
!10 = distinct !DISubprogram(name: "compute", file: !14, type: !DISubroutineType(types: !0), flags: DIFlagPrototyped | DIFlagArtificial, unit: !13, retainedNodes: !{!12})
!11 = !DILocation(line: 3, column: 9, scope: !10)
!12 = !DILocalVariable(name: "sum", scope: !10)
!13 = distinct !DICompileUnit(language: DW_LANG_C11, file: !14)
!14 = !DIFile(filename: "tour.c", directory: "/")
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "later", type: !DIBasicType(name: "int", size: 32))
