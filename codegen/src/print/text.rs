//! A buffer of assembly text.

#[derive(Default)]
pub struct Text {
    pub bytes: Vec<u8>,
    /// The directive of the current section, or nothing where that isn't known.
    section: String,
    pub debug: crate::debug::Findings,
}

/// Something that can be appended to a [`Text`] without the formatting machinery.
pub trait Put {
    fn put_in(self, text: &mut Text);
}

/// Appends each of its arguments.
macro_rules! put {
    ($text:expr, $($item:expr),+) => {{ $($crate::print::text::Put::put_in($item, $text);)+ }};
}
pub(crate) use put;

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

impl Text {
    pub fn switch_to(&mut self, section: &str) {
        if self.section != section {
            section.clone_into(&mut self.section);
            put!(self, "\t", section, "\n");
        }
    }

    pub fn align(&mut self, log2: u8) {
        if log2 > 0 {
            put!(self, "\t.p2align ", log2, "\n");
        }
    }

    /// The directive for an integer of 1, 2, 4 or 8 bytes, which needn't be aligned.
    pub fn start_integer(&mut self, bytes: u64) {
        match bytes {
            1 => put!(self, "\t.byte "),
            _ => put!(self, "\t.", bytes, "byte "),
        }
    }
}
