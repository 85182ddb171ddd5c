//! Which allocas share a stack slot.

use crate::instructions;

/// Whether `%a` and `%b` get one address. In `body`, `+a` starts a lifetime and uses the object, and `-a` ends it.
fn share(attributes: &str, b_type: &str, body: &str) -> bool {
    let line = |text: &str| match text.split_at(1) {
        ("+", name) => {
            format!(
                "call void @llvm.lifetime.start.p0(ptr %{name})\nstore volatile i8 {}, ptr %{name}\n",
                name.as_bytes()[0]
            )
        }
        ("-", name) => format!("call void @llvm.lifetime.end.p0(ptr %{name})\n"),
        _ => format!("{text}\n"),
    };
    let ir = format!(
        "declare void @g()\ndeclare i32 @twice() returns_twice\n\
         define void @f(i1 %c) {attributes} personality ptr @g {{\n\
         %a = alloca [64 x i8]\n%b = alloca {b_type}\n{}ret void\n}}",
        body.split("; ").map(line).collect::<String>()
    );
    let lines = instructions("x86", &ir);
    let [a, b] = [b'a', b'b'].map(|byte| {
        let store = format!("movb ${byte}, ");
        lines.iter().find_map(|line| line.strip_prefix(&store)).expect("each object is stored to")
    });
    a == b
}

#[test]
fn only_disjoint_lifetimes_share() {
    for (body, expected) in [
        ("+a; -a; +b; -b", true),
        ("+b; -b; +a", true),
        ("+a; +b; -b; -a", false),
        ("+b; +a; -a; -b", false),
        ("+a; -a; +b; +a; -a; -b", false),
        ("br i1 %c, label %x, label %y; x:; +a; br label %z; y:; +b; br label %z; z:", true),
        ("+a; br i1 %c, label %x, label %y; x:; -a; br label %y; y:; +b", false),
        ("br label %x; x:; +a; -a; +b; -b; br i1 %c, label %x, label %y; y:", true),
        ("br label %x; x:; +a; -a; +b; br i1 %c, label %x, label %y; y:; -b", false),
        ("store volatile i8 97, ptr %a; -a; +b; -b", false),
    ] {
        assert_eq!(share("", "[32 x i8]", body), expected, "{body}");
    }
}

#[test]
fn a_lifetime_goes_on_into_a_landing_pad() {
    let call = "+a; invoke void @g() to label %done unwind label %pad; pad:; landingpad { ptr, i32 } cleanup";
    assert!(!share("", "i8", &format!("{call}; +b; -b; -a; ret void; done:; -a")));
    assert!(share("", "i8", &format!("{call}; -a; +b; -b; ret void; done:; -a")));
}

#[test]
fn nothing_is_shared_where_the_markers_cannot_be_trusted() {
    assert!(!share("", "i8", "+a; call i32 @twice(); -a; +b; -b"));
    assert!(!share("", "i8", "+a; call i32 @llvm.eh.sjlj.setjmp(ptr %a); -a; +b; -b"));
    let either = "%p = select i1 %c, ptr %a, ptr %b; call void @llvm.lifetime.start.p0(i64 1, ptr %p)";
    assert!(!share("", "i8", &format!("+a; -a; {either}; +b; -b")));
    assert!(!share("noinline optnone", "i8", "+a; -a; +b; -b"));
}

#[test]
fn a_protected_frame_keeps_scalars_out_of_the_slots_of_arrays() {
    assert!(share("", "i64", "+a; -a; +b; -b"));
    assert!(!share("sspstrong", "i64", "+a; -a; +b; -b"));
    assert!(share("sspstrong", "[8 x i8]", "+a; -a; +b; -b"));
}

#[test]
fn a_protected_array_ends_where_the_guard_starts() {
    let lines = instructions(
        "x86",
        "define void @f() sspstrong {\n%a = alloca [13 x i8]\n%last = getelementptr i8, ptr %a, i64 12\n\
         store volatile i8 1, ptr %last\nret void\n}",
    );
    let offset_of_store = |start: &str| -> i64 {
        let line = lines.iter().find(|line| line.starts_with(start) && line.ends_with("(%rsp)")).unwrap();
        line.rsplit_once(' ').unwrap().1.trim_end_matches("(%rsp)").parse().unwrap()
    };
    assert_eq!(offset_of_store("movb $1, ") + 1, offset_of_store("movq %"));
}
