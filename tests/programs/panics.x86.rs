//! A panic runs destructors on its way to `catch_unwind`. Rust's inline assembly is in Intel's dialect.

use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static DROPPED: AtomicU64 = AtomicU64::new(0);

struct Noted(u64);

impl Drop for Noted {
    fn drop(&mut self) {
        DROPPED.store(DROPPED.load(Relaxed) * 10 + self.0, Relaxed);
    }
}

#[inline(never)]
fn descend(depth: u64) {
    let _noted = Noted(depth);
    assert!(depth < 4, "too deep");
    descend(black_box(depth + 1));
}

fn main() {
    std::panic::set_hook(Box::new(|_| ()));
    let payload = std::panic::catch_unwind(|| descend(1)).unwrap_err();
    assert_eq!(payload.downcast_ref::<&str>(), Some(&"too deep"));
    let mut order = DROPPED.load(Relaxed);
    // SAFETY: it only changes its operand and the flags.
    unsafe { std::arch::asm!("sub {0}, {1}", inout(reg) order, const 21) };
    assert_eq!(order, 4300);
}
