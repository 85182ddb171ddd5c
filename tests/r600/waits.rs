//! A wavefront waits for its writes to global memory wherever something later depends on them.

use crate::{compile, kernel};

const STORE: &str = "store volatile i32 %n, ptr addrspace(1) %out";
const LOAD: &str = "%x = load volatile i32, ptr addrspace(1) %in";

/// The control flow without its ALU clauses and its conditions. A write that is marked has a `!`.
#[track_caller]
fn check(body: &str, expected: &str) {
    let params = ", ptr addrspace(1) %in, i32 %n, i1 %c";
    let listing = compile(&(kernel(params, body) + "@table = addrspace(4) constant i32 1")).unwrap();
    let summary = |line: &str| {
        let word = match line.split_whitespace().next()? {
            "MEM_RAT_CACHELESS" => "store",
            "MEM_RAT" => "update",
            "TEX" => "fetch",
            "WAIT_ACK" => "wait",
            "LOOP_START_DX10" => "[",
            "END_LOOP" => "]",
            _ => return None,
        };
        Some(format!("{word}{}", if line.ends_with("MARK") { "!" } else { "" }))
    };
    assert_eq!(Vec::from_iter(listing.lines().filter_map(summary)).join(" "), expected, "{listing}");
}

#[test]
fn a_fetch_from_global_memory_waits_for_the_stores_before_it() {
    check(&format!("{STORE}\n{STORE}\n{LOAD}"), "store! store! wait fetch");
    check(&format!("{LOAD}\n{STORE}\n{STORE}"), "fetch store store");
    check(&format!("{STORE}\n%x = load volatile i32, ptr addrspace(4) @table"), "store fetch");
}

#[test]
fn a_barrier_waits() {
    check(&format!("{STORE}\ncall void @llvm.r600.group.barrier()"), "store! wait");
}

#[test]
fn a_store_and_an_update_wait_for_each_other() {
    let (atomic, byte) = (
        "atomicrmw add ptr addrspace(1) %out, i32 1 monotonic",
        "store volatile i8 1, ptr addrspace(1) %out",
    );
    check(&format!("{STORE}\n{atomic}\n{byte}\n{STORE}"), "store! wait update! update! wait store!");
}

#[test]
fn a_store_is_waited_for_along_every_path() {
    let only_if = |label: &str, what: &str| {
        format!(
            "br i1 %c, label %{label}, label %after.{label}\n{label}:\n{what}\nbr label %after.{label}\nafter.{label}:\n"
        )
    };
    check(&(only_if("a", STORE) + LOAD), "store! wait fetch");
    let second = LOAD.replace("%x", "%y");
    check(&format!("{STORE}\n{}{second}", only_if("a", LOAD)), "store! wait fetch wait fetch");
    let again = "%more = icmp ne i32 %x, 0\nbr i1 %more, label %loop, label %end\nend:";
    check(
        &format!("br label %loop\nloop:\n{LOAD}\n{STORE}\n{again}\n{second}"),
        "[ wait fetch store! ] wait fetch",
    );
}
