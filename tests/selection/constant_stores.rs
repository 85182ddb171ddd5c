//! Stores of constants to neighbouring bytes.

use crate::{check, function};

/// Stores 1 and 2 to the halves of a word, with something between.
fn halves(align: u32, between: &str) -> String {
    let body = format!(
        "%high = getelementptr i8, ptr %p, i32 2; store i16 1, ptr %p, align {align}; {between}; store i16 2, ptr %high, align 2"
    );
    function("void", "ptr %p, ptr %q, i8 %x", &body)
}

#[test]
fn neighbours_become_one_store() {
    check("x86", &halves(2, ""), &["movl $131073, 0(%rdi)"], &["movw"]);
}

#[test]
fn the_whole_must_be_aligned_where_the_target_needs_that() {
    check("mips", &halves(4, ""), &["sw"], &["sh"]);
    check("mips", &halves(2, ""), &["sh", "sh"], &["sw", "swl"]);
}

#[test]
fn no_store_passes_an_access_that_may_touch_it() {
    for between in ["store i8 %x, ptr %q", "store i8 %x, ptr %p", "%v = load volatile i8, ptr %q"] {
        check("x86", &halves(2, between), &["movw $1", "movw $2"], &[]);
    }
    let beside = "%far = getelementptr i8, ptr %p, i32 4; store i8 %x, ptr %far";
    check("x86", &halves(2, beside), &["movb", "movl $131073"], &["movw"]);
}

#[test]
fn volatile_stores_stay_as_they_are() {
    check("x86", &halves(2, "").replace("store", "store volatile"), &["movw $1", "movw $2"], &[]);
}
