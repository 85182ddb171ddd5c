//! A long list that is only added to and read in order.

/// Few enough that a part of a file wastes little of its last chunk.
const MOST_IN_CHUNK: usize = 256;

/// Its items never move, so neither growing nor joining copies them to fresh memory, which is slow to come by.
pub struct Chunks<T> {
    earlier: Vec<Vec<T>>,
    last: Vec<T>,
}

impl<T> Default for Chunks<T> {
    fn default() -> Self {
        Chunks { earlier: Vec::new(), last: Vec::new() }
    }
}

impl<T> Chunks<T> {
    #[inline]
    pub fn push(&mut self, item: T) {
        if self.last.len() == MOST_IN_CHUNK {
            self.earlier.push(std::mem::replace(&mut self.last, Vec::with_capacity(MOST_IN_CHUNK)));
        }
        self.last.push(item);
    }

    pub fn append(&mut self, mut later: Chunks<T>) {
        if later.earlier.is_empty() {
            return later.last.into_iter().for_each(|item| self.push(item));
        }
        self.earlier.push(std::mem::replace(&mut self.last, later.last));
        self.earlier.append(&mut later.earlier);
    }

    pub fn len(&self) -> usize {
        self.earlier.iter().map(Vec::len).sum::<usize>() + self.last.len()
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.earlier.iter().chain([&self.last]).flatten()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.earlier.iter_mut().chain([&mut self.last]).flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_lists_keep_their_order() {
        let (mut whole, mut count) = (Chunks::default(), 0);
        for length in [0, 3, MOST_IN_CHUNK, 2 * MOST_IN_CHUNK + 1, 0, MOST_IN_CHUNK + 1, 5] {
            let mut part = Chunks::default();
            (count..count + length).for_each(|number| part.push(number));
            whole.append(part);
            count += length;
            assert_eq!((whole.len(), whole.is_empty()), (count, count == 0));
        }
        assert!(whole.iter().copied().eq(0..count));
    }
}
