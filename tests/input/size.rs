//! Large files and buffers work, or are refused, in little more memory than they take themselves.

use crate::{GCD, KERNEL, Scratch};

#[test]
fn a_file_of_zeros_is_refused_unread() {
    let scratch = Scratch::with("zeros", "");
    // A job has too little memory to read this.
    scratch.prints("truncate -s 1G zeros");
    scratch.refuses("isel compile zeros", &["`zeros`", "starts with a zero byte"]);
    scratch.refuses("isel compile < /dev/zero", &["starts with a zero byte"]);
    scratch.refuses("isel check zeros", &["`zeros`", "larger than 16 MiB"]);
    scratch.refuses("isel run zeros", &["`zeros`", "over the limit of 33554432 bytes"]);
    scratch.refuses("isel run - < zeros", &["starts with a zero byte"]);
}

#[test]
fn zeros_after_good_text_are_refused_with_their_line() {
    let scratch = Scratch::with("in.ll", GCD);
    scratch.prints("truncate -s 200M in.ll");
    scratch.refuses("isel compile -t x86 in.ll", &[&format!("in.ll:{}:1", GCD.lines().count() + 1)]);
}

#[test]
fn a_large_buffer_is_held_once() {
    let scratch = Scratch::with("in.ll", KERNEL);
    scratch.prints("isel compile in.ll -o in.s; truncate -s 600M data");
    for buffer in ["u8[629145600]", "u8[]=@data"] {
        let run = format!("isel run in.s {buffer}");
        assert_eq!(scratch.prints(&format!("{run} | head -c 6; test ${{PIPESTATUS[0]}} = 0")), "7 0 0 ");
        assert_eq!(scratch.prints(&format!("{run} --save 0=- | wc -c")), "629145600\n");
    }
    for buffers in ["u8[1073741825]", "u8[]=@data u8[]=@data", "u8[]=@data --constants u32[150000000]"] {
        scratch.refuses(&format!("isel run in.s {buffers}"), &["at most 1073741824 bytes together"]);
    }
}
