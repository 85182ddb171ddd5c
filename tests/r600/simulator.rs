//! `isel run` on listings that are written by hand.

use crate::{assert_refused, compile, kernel, run};

/// A kernel with four registers and no stack, which runs one ALU clause and stores T2.X in its first buffer.
fn listing(clause: &str) -> String {
    let last = clause.lines().count();
    format!(
        ".section .AMDGPU.config\n.long 166100\n.long 4\n.text\n.type k,@function\nk:\nALU {last}, @4, KC0[CB0:0-32], KC1[]
        MEM_RAT_CACHELESS STORE_RAW T2.X, T3.X, 0\nCF_END\nALU clause starting at 4:\n{clause}\nMULHI * T3.X, KC0[2].Y, KC0[2].Z,"
    )
}

/// Multiplying by the second argument turns the buffer's address into the index of a word.
const ARGUMENTS: &str = "f32[1] u32=0x40000000 f32=3 f32=4";

#[test]
fn a_group_reads_before_it_writes() {
    let swap = "MOV T2.X, 0.5,\nMOV * T2.Y, KC0[2].W,\nMOV T2.X, T2.Y,\nMOV * T2.Y, T2.X,\nADD * T2.X, PV.X, -|PV.Y|,";
    assert_eq!(run(&listing(swap), ARGUMENTS).unwrap(), "2.5");
}

#[test]
fn hardware_limits_are_refused_with_their_line() {
    for (clause, cause) in [
        ("MULADD_IEEE * T2.X, KC0[0].X, KC0[0].Z, KC0[1].X,", "2 half-lines"),
        ("MULADD_IEEE * T2.X, |T0.X|, 1.0, 1.0,", "no abs"),
        ("MOV T2.X, T0.X,\nMOV * T2.Y, T1.X,", "no read port"),
        ("MOV T2.X, 1.0,\nMULADD_IEEE * T1.X, 1.0, 1.0, 1.0,", "no read port"),
        ("SIN T2.X, 1.0,\nCOS * T2.Y, 1.0,", "no slot left"),
        ("MOV T2.X, 1.0,\nBCNT_INT * T1.X, 1,", "needs a vector slot"),
        ("MOV T2.X, 1.0,\nMOV * T2.X, 0.5,", "writes T2.X twice"),
        ("DOT4 * T2.X, 1.0, 1.0,", "all four vector slots"),
        ("MOV * T4.X, 1.0,", "4 registers"),
        ("MOV * T2.X, PV.X,", "left nothing"),
        ("MOV * T2.X, OQAP,", "OQAP"),
        ("MOV * T2.X, T(0 + AR.x).X+,", "sets AR.x"),
        ("MOV * T2.X, literal.x,", "doesn't follow"),
        ("MOV * T2.X, KC1[0].X,", "hasn't locked"),
        ("ADD * T2.X, 1.0,", "takes 2 sources"),
        ("FROB * T2.X, 1.0,", "no ALU instruction"),
    ] {
        assert_refused(
            run(&listing(clause), ARGUMENTS),
            &[cause, &format!(":{}:", 10 + clause.lines().count())],
        );
    }
    let literals = "MOV * T2.X, 1.0,\n1(0), 2(0)\n3(0), 4(0)\n5(0), 6(0)";
    assert_refused(run(&listing(literals), ARGUMENTS), &["at most 4 literals"]);
    assert_refused(run(&listing(&["MOV * T2.X, 1.0,"; 128].join("\n")), ARGUMENTS), &["128 slots"]);
    assert_refused(
        run(&listing("MOV * T2.X, 1.0,").replace("ALU 1", "ALU_PUSH_BEFORE 1"), ARGUMENTS),
        &["stack entries"],
    );
}

#[test]
fn a_run_stops_out_of_bounds_and_at_the_step_limit() {
    let indexed = "%i = call i32 @llvm.r600.read.tidig.x()\n%p = getelementptr i32, ptr addrspace(1) %out, i32 %i\nstore i32 %i, ptr addrspace(1) %p";
    let indexed = compile(&kernel("", indexed)).unwrap();
    assert_eq!(run(&indexed, "--grid 3 --group 3 i32[3]").unwrap(), "0 1 2");
    assert_refused(
        run(&indexed, "--grid 4 --group 4 i32[3]"),
        &["offset 12 of buffer 0", "work item [3, 0, 0]", "STORE_RAW"],
    );
    let local = compile(&kernel(", ptr addrspace(3) %l", "store i32 1, ptr addrspace(3) %l")).unwrap();
    assert_refused(run(&local, "i32[1] local[2]"), &["local memory is out of bounds", "LDS_WRITE"]);
    assert_refused(run(&local, "i32[1]"), &["constant buffer 0 is out of bounds"]);
    let endless = compile(&kernel("", "br label %again\nagain:\nbr label %again\nend:")).unwrap();
    assert_refused(run(&endless, "--steps 100 i32[1]"), &["step limit", "END_LOOP"]);
}

#[test]
fn a_bad_launch_is_explained() {
    let listing = listing("MOV * T2.X, 1.0,");
    for (arguments, cause) in [
        ("--grid 5 --group 2", "whole number of groups"),
        ("--grid 300 --group 300", "from 1 to 256"),
        ("--kernel other", "the listing has k"),
        ("i8=200", "no number of this type"),
        ("f32x4=1,2", "for each lane"),
        ("i32[1]=1,2", "don't fit"),
        ("f64[1]", "none of"),
        ("i32[1] --save 1=x", "no buffer 1"),
        ("local[40000]", "bytes of local memory"),
    ] {
        assert_refused(run(&listing, arguments), &[cause]);
    }
}
