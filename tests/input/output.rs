//! A full disk, a closed pipe or an interrupt leaves nothing half written, and odd destinations work.

use crate::{GCD, Scratch, TOY};

const COMPILE: &str = "isel compile -t x86 in.ll";

/// Every command that prints without an outside tool.
const PRINTING: [&str; 8] = [
    COMPILE,
    "isel graph -t x86 in.ll",
    "isel explain -t x86 in.ll",
    "isel explain E0001",
    "isel coverage -t x86 in.ll",
    "isel check toy.isel",
    "isel targets",
    "isel completions bash",
];

fn scratch() -> Scratch {
    let scratch = Scratch::with("in.ll", GCD);
    scratch.write("toy.isel", TOY);
    scratch
}

#[test]
fn a_full_disk_is_an_error_and_a_closed_pipe_is_not() {
    let scratch = scratch();
    for command in PRINTING {
        scratch.refuses(&format!("{command} > /dev/full"), &["can't write the output"]);
        scratch.prints(&format!("exec 3> >(true); wait $!; {command} >&3"));
    }
    scratch.refuses("isel compile -t x86 toy.isel 2> /dev/full", &[]);
}

#[test]
fn a_write_that_fails_midway_leaves_what_was_there() {
    let scratch = scratch();
    scratch.write("old", "old");
    for command in ["compile -t x86 in.ll -o old", "graph -t x86 in.ll -o new", "new fresh"] {
        scratch.refuses(&format!("prlimit --fsize=100 isel {command}"), &["can't write", "too large"]);
    }
    assert_eq!(scratch.listing(), ["in.ll", "old", "toy.isel"]);
    assert_eq!(scratch.read("old"), "old");
}

#[test]
fn an_interrupt_leaves_what_was_there() {
    let scratch = scratch();
    scratch.write("old", "old");
    // Opening a pipe to write waits for its reader, so the command is running by then.
    let stop = "mkfifo pipe; isel compile -t x86 pipe -o old & exec 3> pipe; cat in.ll >&3; kill $!; wait $!";
    assert_eq!(scratch.prints(&format!("{stop}; echo $?; rm pipe")), "143\n");
    assert_eq!(scratch.read("old"), "old");
    assert_eq!(scratch.listing(), ["in.ll", "old", "toy.isel"]);
}

#[test]
fn streams_are_written_in_place() {
    let scratch = scratch();
    let assembly = scratch.prints(COMPILE);
    assert_eq!(scratch.prints(&format!("{COMPILE} -o /dev/null; test -c /dev/null")), "");
    assert_eq!(scratch.prints(&format!("mkfifo pipe; {COMPILE} -o pipe & cat pipe; test -p pipe")), assembly);
    scratch.prints(&format!("{{ echo before; {COMPILE} -o /dev/stdout; echo after; }} > log"));
    assert_eq!(scratch.read("log"), format!("before\n{assembly}after\n"));
    scratch.prints(&format!("echo before > log; {COMPILE} -o /dev/fd/3 3>> log"));
    assert_eq!(scratch.read("log"), format!("before\n{assembly}"));
}

#[test]
fn a_link_is_followed_even_to_a_file_that_is_yet_to_be_made() {
    let scratch = scratch();
    scratch.prints(&format!(
        "mkdir sub; ln -s ../real sub/link; umask 027; {COMPILE} -o sub/link; test -L sub/link"
    ));
    assert_eq!(scratch.read("real"), scratch.prints(COMPILE));
    assert_eq!(scratch.prints("stat -c %a real"), "640\n");
}

#[test]
fn what_can_t_be_written_is_named() {
    let scratch = scratch();
    scratch.prints("ln -s loop loop; mkdir folder; echo old > locked; chmod 444 locked");
    for (path, why) in [
        ("loop", "Too many levels of symbolic links"),
        ("folder", "Is a directory"),
        ("locked", "it is read-only"),
        ("no/such", "its folder doesn't exist"),
    ] {
        scratch.refuses(&format!("{COMPILE} -o {path}"), &[&format!("can't write `{path}`: {why}")]);
    }
    assert_eq!(scratch.read("locked"), "old\n");
}
