//! A list whose items are each made when they are first needed. Threads can share it.

use once_cell::race::OnceBox;

/// An item that isn't made yet is one null pointer. Two threads may both make one, and then the first is kept.
#[derive(Clone, Debug)]
pub struct LazyList<T>(pub(crate) Vec<OnceBox<T>>);

impl<T> LazyList<T> {
    pub fn new(len: usize) -> Self {
        LazyList(std::iter::repeat_with(OnceBox::new).take(len).collect())
    }

    #[inline]
    pub fn get_or_init(&self, index: usize, make: impl FnOnce() -> T) -> &T {
        self.0[index].get_or_init(|| Box::new(make()))
    }
}
