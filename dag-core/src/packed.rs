//! The stored form of a target. A module uses few of a processor's instructions and rules, so the long lists stay as
//! bytes where they lie in the program, and each item is unpacked when it is first needed.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::sync::OnceLock;

pub use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::lazy::LazyList;

const OFFSET_BYTES: usize = size_of::<u32>();

/// A list that keeps nothing unpacked, for items that are small or are read only once.
#[derive(Clone, Debug)]
pub struct Rows<T> {
    /// Where each item starts in `bytes`.
    offsets: Bytes,
    bytes: Bytes,
    item: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Rows<T> {
    pub fn read(&self, index: usize) -> T {
        let start = u32::from_le_bytes(self.offsets.as_chunks::<OFFSET_BYTES>().0[index]);
        postcard::from_bytes(&self.bytes[start as usize..]).expect("this same version packed it")
    }
}

impl<T: Serialize> Rows<T> {
    pub fn new<'a>(items: impl IntoIterator<Item = &'a T>) -> Self
    where
        T: 'a,
    {
        let (mut offsets, mut packer) = (Vec::new(), Packer::default());
        for item in items {
            offsets.extend((packer.0.len() as u32).to_le_bytes());
            packer.value(item);
        }
        Rows { offsets: offsets.into(), bytes: packer.0.into(), item: PhantomData }
    }
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Rows { offsets: Bytes::new(), bytes: Bytes::new(), item: PhantomData }
    }
}

/// A field of this type is skipped by serde, and is written after its owner with [`Packer::list`].
#[derive(Clone)]
pub struct PackedList<T> {
    rows: Rows<T>,
    unpacked: LazyList<T>,
    /// All the items, in place of those two, if the list was made or changed in this process.
    made: Vec<T>,
}

impl<T: DeserializeOwned> PackedList<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.unpacked.0.len() + self.made.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        (index < self.len()).then(|| &self[index])
    }

    /// This unpacks each item that it passes, so compiling a module must do without it.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter { list: self, indices: 0..self.len() }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.unpack_all().iter_mut()
    }

    pub fn push(&mut self, item: T) {
        self.unpack_all().push(item);
    }

    fn unpack_all(&mut self) -> &mut Vec<T> {
        if !self.unpacked.0.is_empty() {
            *self = (0..self.len()).map(|index| self.unpack(index)).collect();
        }
        &mut self.made
    }

    #[cold]
    fn unpack(&self, index: usize) -> T {
        self.rows.read(index)
    }

    /// The item with this key, in a list that is sorted by it.
    pub fn find_sorted<K: Ord + ?Sized>(&self, wanted: &K, key: impl Fn(&T) -> &K) -> Option<&T> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            match key(&self[middle]).cmp(wanted) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(&self[middle]),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }
}

impl<T: DeserializeOwned> Index<usize> for PackedList<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        match index < self.unpacked.0.len() {
            true => self.unpacked.get_or_init(index, || self.unpack(index)),
            false => &self.made[index],
        }
    }
}

impl<T: DeserializeOwned> IndexMut<usize> for PackedList<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.unpack_all()[index]
    }
}

impl<T> FromIterator<T> for PackedList<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        PackedList { rows: Rows::default(), unpacked: LazyList::new(0), made: Vec::from_iter(items) }
    }
}

impl<T> From<Vec<T>> for PackedList<T> {
    fn from(items: Vec<T>) -> Self {
        PackedList::from_iter(items)
    }
}

impl<T> Default for PackedList<T> {
    fn default() -> Self {
        PackedList::from_iter([])
    }
}

impl<T: DeserializeOwned + PartialEq> PartialEq for PackedList<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other)
    }
}

impl<T: DeserializeOwned + fmt::Debug> fmt::Debug for PackedList<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

impl<'a, T: DeserializeOwned> IntoIterator for &'a PackedList<T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

pub struct Iter<'a, T> {
    list: &'a PackedList<T>,
    indices: std::ops::Range<usize>,
}

impl<T> Clone for Iter<'_, T> {
    fn clone(&self) -> Self {
        Iter { list: self.list, indices: self.indices.clone() }
    }
}

impl<'a, T: DeserializeOwned> Iterator for Iter<'a, T> {
    type Item = &'a T;

    fn next(&mut self) -> Option<&'a T> {
        self.indices.next().map(|index| &self.list[index])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

/// A part of an item that compiling seldom needs. It stays as bytes when the item is unpacked, until it is used.
#[derive(Clone)]
pub struct Packed<T> {
    bytes: Box<[u8]>,
    value: OnceLock<T>,
}

impl<T> From<T> for Packed<T> {
    fn from(value: T) -> Self {
        Packed { bytes: Box::default(), value: value.into() }
    }
}

impl<T: DeserializeOwned> Deref for Packed<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value.get_or_init(|| postcard::from_bytes(&self.bytes).expect("this same version packed it"))
    }
}

impl<T: DeserializeOwned> DerefMut for Packed<T> {
    fn deref_mut(&mut self) -> &mut T {
        _ = &**self;
        self.value.get_mut().expect("it has just been unpacked")
    }
}

impl<T: DeserializeOwned + PartialEq> PartialEq for Packed<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: DeserializeOwned + fmt::Debug> fmt::Debug for Packed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: Serialize + DeserializeOwned> Serialize for Packed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut packer = Packer::default();
        packer.value(&**self);
        serializer.serialize_bytes(&packer.0)
    }
}

impl<'de, T> Deserialize<'de> for Packed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Packed { bytes: <&[u8]>::deserialize(deserializer)?.into(), value: OnceLock::new() })
    }
}

/// Writes values one after another.
#[derive(Default)]
pub struct Packer(pub Vec<u8>);

impl Packer {
    pub fn value(&mut self, value: &impl Serialize) {
        self.0 =
            postcard::to_extend(value, std::mem::take(&mut self.0)).expect("every part has a known length");
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.value(&bytes.len());
        self.0.extend_from_slice(bytes);
    }

    pub fn list<T: Serialize + DeserializeOwned>(&mut self, list: &PackedList<T>) {
        self.rows(&Rows::new(list));
    }

    pub fn rows<T>(&mut self, rows: &Rows<T>) {
        self.bytes(&rows.offsets);
        self.bytes(&rows.bytes);
    }
}

/// Reads what a [`Packer`] of this same version wrote, in the same order. It holds the bytes that are left.
pub struct Unpacker(pub Bytes);

impl Unpacker {
    pub fn value<T: DeserializeOwned>(&mut self) -> Option<T> {
        let (value, rest) = postcard::take_from_bytes(&self.0).ok()?;
        self.take(self.0.len() - rest.len())?;
        Some(value)
    }

    /// They stay where they lie.
    pub fn bytes(&mut self) -> Option<Bytes> {
        let length = self.value()?;
        self.take(length)
    }

    pub fn list<T>(&mut self) -> Option<PackedList<T>> {
        let rows = self.rows()?;
        Some(PackedList {
            unpacked: LazyList::new(rows.offsets.len() / OFFSET_BYTES),
            rows,
            made: Vec::new(),
        })
    }

    pub fn rows<T>(&mut self) -> Option<Rows<T>> {
        Some(Rows { offsets: self.bytes()?, bytes: self.bytes()?, item: PhantomData })
    }

    fn take(&mut self, length: usize) -> Option<Bytes> {
        (length <= self.0.len()).then(|| self.0.split_to(length))
    }
}

#[cfg(test)]
mod tests {
    use super::{Packed, PackedList, Packer, Unpacker};

    #[test]
    fn a_part_stays_packed_until_it_is_used_and_keeps_a_change() {
        let repack = |pair: &(Packed<String>, u32)| -> (Packed<String>, u32) {
            let mut packer = Packer::default();
            packer.value(pair);
            Unpacker(packer.0.into()).value().unwrap()
        };
        let mut read = repack(&(String::from("add").into(), 7));
        assert_eq!((read.0.value.get(), read.1), (None, 7));
        read.0.push('u');
        assert_eq!(*repack(&read).0, "addu");
    }

    #[test]
    fn a_list_is_read_back_one_item_at_a_time() {
        let words = PackedList::from_iter(["", "add", "and", "or", "xor"].map(String::from));
        let mut packer = Packer::default();
        packer.list(&words);
        packer.value(&7_u32);
        let mut unpacker = Unpacker(packer.0.into());
        let mut read: PackedList<String> = unpacker.list().unwrap();
        assert_eq!(unpacker.value(), Some(7_u32));
        assert_eq!(read[3], "or");
        assert_eq!(read.unpacked.0.iter().filter(|item| item.get().is_some()).count(), 1);
        for word in &words {
            assert_eq!(read.find_sorted(&**word, String::as_str), Some(word));
        }
        assert_eq!(read.find_sorted("nor", String::as_str), None);
        assert_eq!(read, words);
        read.push("zext".into());
        read[1].push('u');
        assert_eq!(Vec::from_iter(&read), ["", "addu", "and", "or", "xor", "zext"]);
    }
}
