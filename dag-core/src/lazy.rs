//! A list whose items are each made when they are first needed. Threads can share it.

use std::sync::OnceLock;

#[derive(Clone, Debug)]
pub struct LazyList<T>(pub(crate) Vec<OnceLock<Box<T>>>);

impl<T> LazyList<T> {
    pub fn new(len: usize) -> Self {
        LazyList(std::iter::repeat_with(OnceLock::new).take(len).collect())
    }

    #[inline]
    pub fn get_or_init(&self, index: usize, make: impl FnOnce() -> T) -> &T {
        self.0[index].get_or_init(|| Box::new(make()))
    }
}
