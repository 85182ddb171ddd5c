//! The reader has short cuts for phrases that are spaced as LLVM prints them. With tabs for spaces it takes none, and
//! every offset stays the same, so the two must give the same body or the same error.

use llvm_reader::{Body, Module};

use crate::id_of;

const SOURCE: &str = "\
declare i32 @g(i32, ptr)
define i32 @f(i32 %0, ptr %1, <4 x i32> %2) {
  %4 = load i8, ptr %1, align 1, !tbaa !0
  %5 = zext i8 %4 to i64
  %6 = getelementptr inbounds i16, ptr %1, i64 %5
  %7 = icmp slt i32 %0, -12
  br i1 %7, label %8, label %12
8:
  %9 = phi i32 [ %0, %3 ], [ %10, %8 ]
  %10 = call i32 @g(i32 noundef signext %9, ptr noundef nonnull %6) #0
  %11 = add <4 x i32> %2, %2
  store i16 300, ptr %6, align 2, !tbaa !0
  br i1 true, label %8, label %12
12:
  %13 = select i1 %7, i32 1234567, i32 12345678
  ret i32 %13
}
attributes #0 = { nounwind }
!0 = !{}
";

fn outcome(source: &str) -> Result<String, (u32, String)> {
    let read = || {
        let (module, mut body) = (Module::parse(source, "")?, Body::default());
        module.read_body(id_of(&module, "f"), &mut body)?;
        Ok(format!("{:?}", (body.blocks, body.insts, body.locals, body.pool)))
    };
    read().map_err(|error: llvm_reader::Error| (error.span.start, error.message))
}

#[test]
fn short_cuts_read_what_the_general_rules_do() {
    outcome(SOURCE).unwrap();
    let (start, end) = (SOURCE.find("  %4").unwrap(), SOURCE.find("\n}").unwrap());
    let pieces: Vec<_> = SOURCE[start..end].split_inclusive([' ', '\n']).collect();
    let others =
        ["", "5\n", "5, ", "-0 ", "1.5, ", "007, ", "%0 ", "%2, ", "%99, ", "%1x, ", "i1 ", "i32 ", "i320 "];
    let more =
        ["ptr ", "ptr addrspace(1) ", "ptr* ", "zeroext ", "inreg ", "#1\n", "!dbg ", "; comment\n", "\r\n"];
    for at in 0..pieces.len() {
        for other in others.into_iter().chain(more).chain([pieces[at]]) {
            let (before, after) = (pieces[..at].concat(), pieces[at + 1..].concat());
            let source = [&SOURCE[..start], &before, other, &after, &SOURCE[end..]].concat();
            assert_eq!(outcome(&source), outcome(&source.replace(' ', "\t")), "{source}");
        }
    }
}
