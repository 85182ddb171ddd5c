//! Stack slots whose accesses are all at known addresses become variables, as those of unoptimised code must.

use crate::{assert_refused, compile, kernel, run};

fn slot(name: &str, ty: &str) -> String {
    format!("%{name} = alloca {ty}, addrspace(5)\n")
}

#[test]
fn the_result_of_an_atomic_update_may_be_stored_if_nothing_uses_it() {
    let body = slot("temporary", "i32")
        + &slot("array", "[8 x i32]")
        + "%at = getelementptr i32, ptr addrspace(5) %array, i32 %n
        store i32 5, ptr addrspace(5) %at
        %five = load volatile i32, ptr addrspace(5) %at
        %old = atomicrmw add ptr addrspace(1) %out, i32 %five monotonic
        store i32 %old, ptr addrspace(5) %temporary
        br label %next\nnext:
        %again = load volatile i32, ptr addrspace(5) %temporary\n";
    assert_eq!(run(&compile(&kernel(", i32 %n", &body)).unwrap(), "i32[]=2 i32=3").unwrap(), "7");
    let used = compile(&kernel(", i32 %n", &(body + "store i32 %again, ptr addrspace(1) %out")));
    assert_refused(used, &["result of an atomic update", "%old = atomicrmw"]);
}

#[test]
fn variables_take_no_private_memory() {
    let step = |n: u32| {
        slot(&format!("s{n}"), "i32")
            + &format!(
                "store volatile i32 %v{n}, ptr addrspace(5) %s{n}
                %l{n} = load volatile i32, ptr addrspace(5) %s{n}\n%v{} = add i32 %l{n}, 1\n",
                n + 1
            )
    };
    let body = String::from_iter((0..300).map(step)) + "store i32 %v300, ptr addrspace(1) %out";
    assert_eq!(run(&compile(&kernel(", i32 %v0", &body)).unwrap(), "i32[1] i32=5").unwrap(), "305");
}

#[test]
fn a_slot_stays_in_memory_if_its_address_goes_anywhere() {
    for choice in [
        "%p = select i1 %c, ptr addrspace(5) %a, ptr addrspace(5) %b",
        "br i1 %c, label %one, label %two\none:\nbr label %join\ntwo:\nbr label %join
        join:\n%p = phi ptr addrspace(5) [%a, %one], [%b, %two]",
        "store volatile ptr addrspace(5) %a, ptr addrspace(5) %holder
        %p = load volatile ptr addrspace(5), ptr addrspace(5) %holder",
    ] {
        let body = format!(
            "{}store i32 1, ptr addrspace(5) %a\nstore i32 20, ptr addrspace(5) %b\n{choice}
            call void @set(ptr addrspace(5) %p)
            %x = load i32, ptr addrspace(5) %a\n%y = load i32, ptr addrspace(5) %b
            %sum = add i32 %x, %y\nstore i32 %sum, ptr addrspace(1) %out",
            ["a", "b", "holder"].map(|name| slot(name, "i32")).concat()
        );
        let set = "define void @set(ptr addrspace(5) %p) {\nstore i32 3, ptr addrspace(5) %p\nret void\n}";
        let listing = compile(&(kernel(", i1 %c", &body) + set)).unwrap();
        assert_eq!(run(&listing, "i32[1] u8=1").unwrap(), "23", "{listing}");
    }
}

#[test]
fn more_live_variables_than_registers_are_refused() {
    let each = |line: &dyn Fn(u32) -> String| String::from_iter((0..500).map(line));
    let body = each(&|n| slot(&format!("s{n}"), "i32") + &format!("store i32 {n}, ptr addrspace(5) %s{n}\n"))
        + "br i1 %c, label %read, label %end\nread:\n"
        + &each(&|n| {
            format!(
                "%v{n} = load i32, ptr addrspace(5) %s{n}\nstore volatile i32 %v{n}, ptr addrspace(1) %out\n"
            )
        })
        + "br label %end\nend:";
    assert_refused(compile(&kernel(", i1 %c", &body)), &["more than the 124 registers", "@k"]);
}
