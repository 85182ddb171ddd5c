//! A signal that ends the command leaves no temporary file, and none of its programs running.

use crate::{Scratch, TOY};

/// Stands for a compiler or a solver that has a temporary file and a child of its own, and never finishes.
const TOOL: &str = "#!/bin/sh
    case $* in *-smt2*) ;; *) mktemp ;; esac
    sleep 600 &
    echo $$ $! > pids
    kill -$SIGNAL $PPID
    wait";

/// A process that has ended may stay on as a zombie. One that goes on keeps this waiting until the job's cap.
const AWAIT_TOOL: &str =
    "for pid in $(cat pids); do while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.1; done; done";

#[test]
fn the_compiler_and_the_solver_end_with_the_command() {
    let scratch = Scratch::with("toy.isel", TOY);
    scratch.write("tool", TOOL);
    scratch.prints("chmod +x tool");
    for command in ["test toy.isel --cc ./tool", "verify toy.isel --solver ./tool"] {
        for (signal, status) in [("HUP", "129\n"), ("INT", "130\n"), ("QUIT", "131\n"), ("TERM", "143\n")] {
            let isel = format!("SIGNAL={signal} TMPDIR=$PWD env --default-signal isel {command}");
            assert_eq!(scratch.prints(&format!("ulimit -c 0; {isel}; echo $?; {AWAIT_TOOL}")), status);
            assert_eq!(scratch.listing(), ["pids", "tool", "toy.isel"], "{command}, {signal}");
        }
    }
}

#[test]
fn a_signal_that_is_ignored_stays_ignored() {
    let scratch = Scratch::with("toy.isel", TOY);
    scratch.write("cc", "kill -HUP $PPID; sleep 1; echo still running >&2; exit 1");
    scratch.refuses("nohup isel test toy.isel --cc 'sh cc'", &["still running"]);
}
