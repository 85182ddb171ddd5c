//! Tables that keep their memory from one function to the next.

/// Makes a table hold `length` copies of `value`.
#[inline]
pub fn refill<T: Clone>(table: &mut Vec<T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}

/// A list of items for each of some dense keys, all in one pool.
#[derive(Default)]
pub struct Groups<T> {
    /// Where each key's items start, and then where the last one's end.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Groups<T> {
    /// Replaces the lists by a counting sort, which keeps the order of each key's items.
    pub fn sort(&mut self, keys: usize, items: impl DoubleEndedIterator<Item = (usize, T)> + Clone) {
        refill(&mut self.starts, keys + 1, 0);
        items.clone().for_each(|(key, _)| self.starts[key] += 1);
        let mut total = 0;
        for end in &mut self.starts {
            total += *end;
            *end = total;
        }
        self.items.resize(total as usize, T::default());
        for (key, item) in items.rev() {
            self.starts[key] -= 1;
            self.items[self.starts[key] as usize] = item;
        }
    }

    #[inline]
    pub fn of(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
