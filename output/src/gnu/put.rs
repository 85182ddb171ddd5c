//! Appends words, numbers and names to the text.

use super::Text;
use crate::symbol::quote;
use crate::{Label, Symbol};

/// Something that can be appended to a [`Text`] without the formatting machinery.
pub trait Put {
    fn put_in(self, text: &mut Text);
}

/// Appends each of its arguments.
macro_rules! put {
    ($text:expr, $($item:expr),+) => {{ $($crate::gnu::put::Put::put_in($item, $text);)+ }};
}
pub(super) use put;

impl Put for &str {
    #[inline]
    fn put_in(self, text: &mut Text) {
        text.bytes.extend_from_slice(self.as_bytes());
    }
}

impl Put for &String {
    #[inline]
    fn put_in(self, text: &mut Text) {
        self.as_str().put_in(text);
    }
}

macro_rules! put_integers {
    ($($integer:ty)*) => {$(
        impl Put for $integer {
            #[inline]
            fn put_in(self, text: &mut Text) {
                itoa::Buffer::new().format(self).put_in(text);
            }
        }
    )*};
}
put_integers!(u8 u16 u32 u64 usize i64 i128);

/// A short piece of text. Copying all of it and then cutting back is quicker than a copy of unknown length.
#[derive(Clone, Copy, Default)]
pub struct Chunk {
    bytes: [u8; Chunk::CAPACITY],
    length: u8,
}

impl Chunk {
    pub const CAPACITY: usize = 16;

    pub fn new(text: &[u8]) -> Option<Chunk> {
        let mut chunk = Chunk { length: text.len() as u8, ..Chunk::default() };
        chunk.bytes.get_mut(..text.len())?.copy_from_slice(text);
        Some(chunk)
    }
}

impl Put for &Chunk {
    #[inline]
    fn put_in(self, text: &mut Text) {
        let end = text.bytes.len() + usize::from(self.length);
        text.bytes.extend_from_slice(&self.bytes);
        text.bytes.truncate(end);
    }
}

/// Bytes as a string literal.
pub struct Quoted<'a>(pub &'a [u8]);

impl Put for Quoted<'_> {
    fn put_in(self, text: &mut Text) {
        text.bytes.push(b'"');
        for &byte in self.0 {
            match byte {
                b'"' | b'\\' => text.bytes.extend([b'\\', byte]),
                b' '..=b'~' => text.bytes.push(byte),
                _ => {
                    text.bytes.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)])
                }
            }
        }
        text.bytes.push(b'"');
    }
}

/// A number added to a symbol.
pub struct Addend(pub i64);

impl Put for Addend {
    #[inline]
    fn put_in(self, text: &mut Text) {
        match self.0 {
            0 => {}
            1.. => put!(text, "+", self.0),
            _ => put!(text, self.0),
        }
    }
}

impl Put for Symbol<'_> {
    #[inline]
    fn put_in(self, text: &mut Text) {
        match self {
            Symbol::Named { text: name, is_plain: true, .. } => put!(text, name),
            Symbol::Named { text: name, is_plain: false, .. } => put!(text, &quote(name)),
            Symbol::Label(label) => put!(text, label),
        }
    }
}

impl Put for Label {
    #[inline]
    fn put_in(self, text: &mut Text) {
        // Most labels belong to the same function as the one before, so they start alike.
        if text.label_function != self.function {
            text.set_label_prefix(self.function);
        }
        text.bytes.extend_from_slice(text.label_prefix.as_bytes());
        if !self.stem.is_empty() {
            put!(text, self.stem);
        }
        if let Some(number) = self.number {
            put!(text, number);
        }
    }
}
