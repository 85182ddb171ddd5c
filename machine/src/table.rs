//! Tables that keep their memory from one function to the next.

/// Makes a table hold `length` copies of `value`.
#[inline]
pub fn refill<T: Clone>(table: &mut Vec<T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}
