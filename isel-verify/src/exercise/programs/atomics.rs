//! A program that does each atomic operation under each ordering, on one thread. An operation that no instruction is
//! strong enough for becomes a call, and this finds one whose routine the C compiler's library lacks.

use dag_core::description::Description;

use super::harness::{Build, Harness, TestProgram, with_list};

/// What each operation on `%p` and `%x` looks like, where `T` is the type and `ORDER` one of the orderings beside it.
/// `atomics.c` checks it by the macro of that name.
const OPERATIONS: [(&str, &str, &[&str]); 6] = [
    ("FENCE", "fence ORDER\n  %old = load T, ptr %p", &["acquire", "release", "acq_rel", "seq_cst"]),
    ("LOAD", "%old = load atomic T, ptr %p ORDER, align BYTES", &["monotonic", "acquire", "seq_cst"]),
    (
        "STORE",
        "%old = load T, ptr %p\n  store atomic T %x, ptr %p ORDER, align BYTES",
        &["monotonic", "release", "seq_cst"],
    ),
    ("SWAP", "%old = atomicrmw xchg ptr %p, T %x ORDER", &["monotonic", "seq_cst"]),
    ("NAND", "%old = atomicrmw nand ptr %p, T %x ORDER", &["monotonic", "seq_cst"]),
    (
        "COMPARE_AND_SWAP",
        "%now = load T, ptr %p
  %pair = cmpxchg ptr %p, T %now, T %x ORDER monotonic
  %old = extractvalue { T, i1 } %pair, 0",
        &["monotonic", "seq_cst"],
    ),
];

pub fn operations(description: &Description, harness: &Harness) -> TestProgram {
    let (mut ir, mut checks) = (String::new(), Vec::new());
    for bits in [8, 16, 32, 64].into_iter().filter(|&bits| bits <= description.pointer.bits()) {
        for (kind, body, orderings) in OPERATIONS {
            for ordering in orderings {
                let (name, ty) = (format!("atomic_{}", checks.len()), format!("i{bits}"));
                let body = body
                    .replace("BYTES", &(bits / 8).to_string())
                    .replace("ORDER", ordering)
                    .replace('T', &ty);
                let function = format!(
                    "define void @{name}(ptr %p, ptr %value) nounwind {{
  %x = load {ty}, ptr %value
  {body}
  store {ty} %old, ptr %value
  ret void
}}\n"
                );
                // The routines of libatomic are left out, since a program asks for that library only if it needs it.
                if harness.compile(&function, Build::Usual).is_ok_and(|text| !text.contains("__atomic_")) {
                    ir += &function;
                    checks.push(format!("{name}, {kind}, {bits}, \"{ordering}\""));
                }
            }
        }
    }
    TestProgram {
        ir,
        c: with_list("OPERATIONS", &checks, include_str!("atomics.c")),
        builds: &[Build::Usual],
    }
}
