//! Programs in which each of two threads stores to one variable and then loads the other's. Unless the load waits for
//! the store, both can miss the other's. That is the one reordering which even strongly ordered processors make.

use dag_core::attrs::Ordering;
use dag_core::description::{Description, Inst};
use dag_core::op::Op;
use dag_core::rule::Term;
use dag_core::ty::Ty;

use super::harness::{Build, Harness, TestProgram};
use crate::exercise::report::{Exercised, Settings};

pub fn test(
    description: &Description,
    harness: &Harness,
    settings: &Settings,
) -> Result<Vec<Exercised>, String> {
    let find = |op, ty, ordering| description.insts.iter().find(|inst| performs(inst, op, ty, ordering));
    if !has_atomics(description) {
        return Ok(Vec::new());
    }
    let fence = find(Op::Fence, Ty::VOID, Ordering::SeqCst);
    let store = find(Op::AtomicStore, Ty::I32, Ordering::SeqCst).or(fence);
    let tests = [
        (fence, "order across a fence", program("monotonic", "fence seq_cst")),
        (store, "order of a store and a load", program("seq_cst", "")),
    ];
    let mut results = Vec::new();
    for (inst, aspect, program) in tests {
        if let Some(inst) = inst.filter(|inst| settings.selects(&inst.name)) {
            results.push(Exercised::new(&inst.name, &inst.origin, Some(aspect), harness.run(&program)?));
        }
    }
    Ok(results)
}

/// Without an atomic load and store of its own, a target counts on a library that may not be there.
pub fn has_atomics(description: &Description) -> bool {
    let has = |op| description.insts.iter().any(|inst| performs(inst, op, Ty::I32, Ordering::Relaxed));
    has(Op::AtomicLoad) && has(Op::AtomicStore)
}

fn performs(inst: &Inst, op: Op, ty: Ty, ordering: Ordering) -> bool {
    let mut found = false;
    inst.sem.body.walk(&mut |term| {
        let Term::Node(node) = term else { return };
        found |= node.op == op && node.subject == ty && node.access.ordering.includes(ordering);
    });
    found && inst.guard.is_none()
}

fn program(ordering: &str, between: &str) -> TestProgram {
    let ir = format!(
        "define i32 @store_then_load(ptr %own, ptr %other, i32 %value) nounwind {{
  store atomic i32 %value, ptr %own {ordering}, align 4
  {between}
  %seen = load atomic i32, ptr %other {ordering}, align 4
  ret i32 %seen
}}\n"
    );
    TestProgram { ir, c: include_str!("orderings.c").into(), builds: &[Build::Usual] }
}
