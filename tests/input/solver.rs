//! `isel verify` believes only a solver that works, and verifies the rules that it is asked about.

use crate::{Scratch, TOY};

const RULE: &str = "combine shared_bits: (sub<i32> (or $x, $y), (xor $x, $y)) => (and $x, $y);";

/// Answers the first script as z3 does, and runs `then` at the end of each later one.
fn with_solver(then: &str) -> Scratch {
    let scratch = Scratch::with("toy.isel", format!("{TOY}\n{RULE}"));
    let solver = format!(
        "#!/bin/sh
        await() {{ grep -q -m1 '^(echo' || exit; }}
        finish() {{ echo 'end of the answer'; }}
        await; printf 'sat\\n#xab\\nunsat\\n'; finish
        while await; do {then}; done"
    );
    scratch.write("solver", solver);
    scratch.prints("chmod +x solver");
    scratch
}

const VERIFY: &str = "isel verify toy.isel --only shared_bits --time-limit 1 --solver ./solver";

#[test]
fn a_solver_that_crashes_or_talks_nonsense_is_an_error() {
    for (then, complaint) in [
        ("kill -KILL $$", "ended before it answered"),
        ("exit 0", "ended before it answered"),
        ("echo perhaps; finish", "\"perhaps\", which is no answer"),
        ("echo '(error \"unknown sort\")'; echo unsat; finish", "unknown sort"),
        ("finish", "left a question unanswered"),
        ("yes unsat", "which is no answer"),
        ("printf 'sat\\n#b0\\n#b0\\n#b0\\n#b0\\n'; finish", "a counterexample that isn't one"),
    ] {
        with_solver(then).refuses(VERIFY, &["can't use the solver `./solver`", complaint]);
    }
}

#[test]
fn a_solver_that_gives_up_proves_nothing() {
    assert!(with_solver("echo unknown; finish").prints(VERIFY).contains("0 proved, 1 only tested"));
}

#[test]
fn a_solver_that_hangs_is_ended() {
    let scratch = with_solver("echo $$ > pid; exec sleep 600");
    scratch.refuses(VERIFY, &["gave no answer for 20 seconds"]);
    scratch.prints("! test -e /proc/$(cat pid)");
}

#[test]
fn only_picks_rules_by_name() {
    let scratch = Scratch::with("toy.isel", format!("{TOY}\n{RULE}"));
    let counts = scratch.prints("isel verify toy.isel --only shared_bit --only bare_address");
    assert_eq!(counts, "2 proved, 0 only tested, 0 trusted, 0 refuted\n");
    scratch.refuses("isel verify toy.isel --only nothing_like_it", &["no rule has `nothing_like_it`"]);
}
