//! A short table that threads share and only add to, so that reading it takes no lock.

use std::sync::OnceLock;

pub struct Memo<K, V>(OnceLock<Box<Entry<K, V>>>);

/// A key, its value and the rest of the table.
type Entry<K, V> = (K, V, Memo<K, V>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(OnceLock::new())
    }
}

impl<K, V> Memo<K, V> {
    /// The value whose key `is_wanted`. If there is none, `make` must give such a key with its value.
    #[inline]
    pub fn get(&self, is_wanted: impl Fn(&K) -> bool, make: impl Fn() -> (K, V)) -> &V {
        let mut rest = self;
        loop {
            let (key, value, next) = &**rest.0.get_or_init(|| {
                let (key, value) = make();
                Box::new((key, value, Memo::default()))
            });
            if is_wanted(key) {
                return value;
            }
            rest = next;
        }
    }
}
