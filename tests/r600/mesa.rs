//! Listings keep to what Mesa sets up: its resources, the indices of its atomics, and its registers.

use crate::{assert_refused, compile, kernel, run};

const TABLES: &str = "@table = addrspace(4) constant [4 x i32] [i32 10, i32 11, i32 12, i32 13]
    @other = addrspace(4) constant [4 x i32] [i32 30, i32 31, i32 32, i32 33]";

/// Each work item stores what it loads from `%p`, which `body` works out from its id, `%i`.
fn reading(body: &str) -> String {
    let body = format!(
        "%i = call i32 @llvm.r600.read.tidig.x()\n%odd = trunc i32 %i to i1\n{body}
        %x = load i32, ptr addrspace(4) %p
        %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
        store i32 %x, ptr addrspace(1) %to"
    );
    compile(&(kernel(", ptr addrspace(4) %given", &body) + TABLES)).unwrap()
}

const READING: &str = "--grid 4 --group 4 i32[4] i32[]=20,21,22,23";

fn indexing(base: &str) -> String {
    format!("%p = getelementptr i32, ptr addrspace(4) {base}, i32 %i")
}

fn resources(listing: &str) -> Vec<&str> {
    let fetches = listing.lines().filter(|line| line.contains("VTX_READ"));
    let mut resources: Vec<&str> = fetches.map(|line| line.rsplit('#').next().unwrap()).collect();
    resources.sort();
    resources
}

#[track_caller]
fn check(body: &str, expected_resources: &[&str], expected: &str) {
    let listing = reading(body);
    assert_eq!(resources(&listing), expected_resources, "{listing}");
    assert_eq!(run(&listing, READING).unwrap().lines().next(), Some(expected));
}

fn choice(odd: &str, even: &str) -> String {
    format!("%base = select i1 %odd, ptr addrspace(4) {odd}, ptr addrspace(4) {even}\n")
}

#[test]
fn a_table_is_in_resource_2_and_a_constant_argument_in_resource_1() {
    check(&indexing("@table"), &["2"], "10 11 12 13");
    check(&indexing("%given"), &["1"], "20 21 22 23");
    check(&(choice("@other", "@table") + &indexing("%base")), &["2"], "10 31 12 33");
    let one_indexes_the_other = "%at = getelementptr i32, ptr addrspace(4) @table, i32 %i
        %ten.more = load i32, ptr addrspace(4) %at
        %index = sub i32 13, %ten.more
        %p = getelementptr i32, ptr addrspace(4) %given, i32 %index";
    check(one_indexes_the_other, &["1", "2"], "23 22 21 20");
}

#[test]
fn a_pointer_that_walks_a_table_stays_in_resource_2() {
    let walk = "%end = getelementptr i32, ptr addrspace(4) @table, i32 %i
        br label %entry\nentry:\nbr label %loop\nloop:
        %p = phi ptr addrspace(4) [@table, %entry], [%next, %loop]
        %next = getelementptr i32, ptr addrspace(4) %p, i32 1
        %done = icmp eq ptr addrspace(4) %p, %end
        br i1 %done, label %after, label %loop\nafter:";
    check(walk, &["2"], "10 11 12 13");
}

#[test]
fn a_pointer_to_either_resource_is_tested_when_it_is_used() {
    check(&(choice("%given", "@table") + &indexing("%base")), &["1", "2"], "10 21 12 23");
    let through_memory = "%slots = alloca [2 x ptr addrspace(4)], addrspace(5)
        %second = getelementptr ptr addrspace(4), ptr addrspace(5) %slots, i32 1
        store ptr addrspace(4) %given, ptr addrspace(5) %slots
        store ptr addrspace(4) @table, ptr addrspace(5) %second
        %which = and i32 %i, 1
        %slot = getelementptr ptr addrspace(4), ptr addrspace(5) %slots, i32 %which
        %base = load ptr addrspace(4), ptr addrspace(5) %slot
        %p = getelementptr i32, ptr addrspace(4) %base, i32 3";
    check(through_memory, &["1", "2"], "23 13 23 13");
}

#[test]
fn the_simulator_refuses_a_fetch_from_the_wrong_resource() {
    let (table, given) = (reading(&indexing("@table")), reading(&indexing("%given")));
    assert_refused(run(&table.replace("#2", "#1"), READING), &["`table` is in `.text`", "VTX_READ"]);
    assert_refused(run(&given.replace("#1", "#2"), READING), &["buffer 1 is in global memory"]);
    assert_refused(run(&given.replace("#1", "#0"), READING), &["nothing is bound to resource 0"]);
}

#[test]
fn a_global_atomic_takes_the_index_of_a_word() {
    for (update, expected) in [("add", "17"), ("sub", "7"), ("and", "4"), ("umin", "5"), ("xchg", "5")] {
        let body = format!("%old = atomicrmw {update} ptr addrspace(1) %out, i32 5 monotonic");
        let listing = compile(&kernel("", &body)).unwrap();
        assert_eq!(run(&listing, "i32[]=12").unwrap(), expected);
        assert!(listing.contains("LSHR"), "{listing}");
        assert_refused(run(&listing.replace("LSHR", "OR_INT"), "i32[]=12"), &["out of bounds", "ATOMIC"]);
    }
}

#[test]
fn a_kernel_has_124_registers() {
    let private = |words: u32| {
        compile(&kernel(
            "",
            &format!("%p = alloca [{words} x i32], addrspace(5)\nstore volatile i32 1, ptr addrspace(5) %p"),
        ))
    };
    let listing = private(122).unwrap();
    assert!(listing.contains("NUM_GPRS = 124\n"), "{listing}");
    assert_eq!(run(&listing, "i32[1]").unwrap(), "0");
    assert_refused(private(123), &["at most 488 bytes"]);
    assert_refused(
        run(&listing.replace(".long\t124\n", ".long\t125\n"), "i32[1]"),
        &["125 registers of 124"],
    );
}
