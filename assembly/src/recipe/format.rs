//! The records that recipes are stored as. They have no alignment, and their numbers are little-endian.

use crate::plan::Shape;

/// The offset of a record in the pool.
pub type Link = u32;
/// A bit for each way of a recipe.
pub type Ways = u32;

/// The plan has to take over here.
pub const UNDECIDED: Link = Link::MAX;
/// The template has no more lines.
pub const DONE: Link = Link::MAX - 1;
/// The most operands of one line that are looked up in tables.
pub const MAX_LOOKUPS: usize = size_of::<u64>();
/// No image of a [`Packing`] has this bit.
pub const MISFIT: u64 = 1 << 63;

pub trait Record: Copy {
    const BYTES: usize;

    /// `bytes` starts with the record.
    fn read(bytes: &[u8]) -> Self;

    fn write(self, to: &mut Vec<u8>);
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Record for $number {
            const BYTES: usize = size_of::<$number>();

            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                <$number>::from_le_bytes(*bytes.first_chunk().expect("this same version wrote it"))
            }

            fn write(self, to: &mut Vec<u8>) {
                to.extend_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, i64, u128);

macro_rules! records {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $ty,)*
        }

        impl Record for $name {
            const BYTES: usize = 0 $(+ <$ty>::BYTES)*;

            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                let mut reader = Reader(&bytes[..Self::BYTES]);
                $name { $($field: reader.one(),)* }
            }

            fn write(self, to: &mut Vec<u8>) {
                $(self.$field.write(to);)*
            }
        }
    )*};
}

records! {
    /// Instructions that differ only in their opcodes share all that `node` leads to.
    struct Root {
        node: Link,
        /// A list of `u64`.
        opcodes: Link,
        /// A [`Packing`], if it has one.
        packing: Link,
    }

    /// A short cut to the first way of an instruction that nearly always takes that. Its lookups follow it, and then its
    /// numbers. Their tables hold what each value adds to the image, or [`MISFIT`].
    struct Packing {
        image: u64,
        length: u8,
        lookups: u8,
        numbers: u8,
    }

    /// An immediate that may be at most `most` above `least`, and whose low bits are stored in one piece.
    struct PackedNumber {
        position: u8,
        shift: u8,
        least: i64,
        most: u64,
        mask: u64,
    }

    /// A fork by the shape of an operand, followed by its [`Arm`]s. One without arms is followed by a [`Recipe`].
    struct Node {
        position: u8,
        arms: u8,
    }

    struct Arm {
        /// See [`code`].
        shape: u16,
        node: Link,
    }

    /// The lists that it counts follow it in that order, and then a link to each [`Way`]. One that has no ways is a
    /// `.reloc`.
    struct Recipe {
        /// The node for the next line.
        next: Link,
        /// A [`SymbolUse`], if the line has one.
        symbol: Link,
        ways: Ways,
        mode_tests: u8,
        pair_tests: u8,
        number_tests: u8,
        lookups: u8,
    }

    /// Unless this bit of the mode is as wanted, only the `others` are left.
    struct ModeTest {
        bit: u8,
        wanted: u8,
        others: Ways,
    }

    /// Unless these two operands are the same register, only the `others` are left.
    struct PairTest {
        one: u8,
        other: u8,
        others: Ways,
    }

    /// Unless the operand plus `bias` is at most `most`, and has none of the `zeros`, only the `others` are left.
    struct NumberTest {
        position: u8,
        /// So many of the operand's high bits are first replaced by the sign of the rest.
        unused: u8,
        bias: i64,
        most: u64,
        zeros: u64,
        others: Ways,
    }

    /// A register, or an immediate that has few values. Tables are indexed by its distance from `least`.
    struct Lookup {
        position: u8,
        count: u8,
        least: i64,
        /// In a recipe, the [`Ways`] that each value leaves.
        table: Link,
    }

    /// For each lookup, from the last to the first, a link follows to a table of the `u64` that each value adds to the image. Then come the [`Run`]s.
    /// All of these are joined by exclusive or.
    struct Way {
        image: u128,
        /// A position among the root's opcodes.
        opcode: u8,
        length: u8,
        runs: u8,
        /// The stored slot that takes the symbol.
        slot: u16,
    }

    struct Run {
        position: u8,
        from: u8,
        to: u8,
        mask: u64,
    }

    /// What the line makes of the operand that is a symbol or a label.
    struct SymbolUse {
        position: u8,
        /// 1 if the distance to it chooses among the ways.
        is_branch: u8,
        /// One more than the id, or 0 for none.
        modifier: u16,
        /// That of a `.reloc`.
        fixup: u16,
        addend: i64,
    }
}

/// The position of an operand says which kind of shape it can have, so the kinds may share numbers.
#[inline]
pub fn code(shape: Shape) -> u16 {
    match shape {
        Shape::Plain | Shape::Register(..) => 0,
        Shape::Form(form) => form.0 + 1,
        Shape::Condition(condition) => condition.0 + 1,
        Shape::Relocated(relocation) => relocation.index() as u16 + 1,
    }
}

/// It holds the bytes that are left.
#[derive(Clone, Copy)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn one<R: Record>(&mut self) -> R {
        let (record, rest) = self.0.split_at(R::BYTES);
        self.0 = rest;
        R::read(record)
    }

    #[inline(always)]
    pub fn many<R: Record>(&mut self, count: u8) -> impl Iterator<Item = R> + use<'a, R> {
        let (mut records, rest) = self.0.split_at(usize::from(count) * R::BYTES);
        self.0 = rest;
        std::iter::from_fn(move || records.split_off(..R::BYTES).map(R::read))
    }

    /// An item of the list that starts so many bytes on.
    #[inline(always)]
    pub fn item<R: Record>(self, list: Link, index: u32) -> R {
        let start = list as usize + index as usize * R::BYTES;
        R::read(&self.0[start..start + R::BYTES])
    }

    #[inline(always)]
    pub fn at(self, link: Link) -> Reader<'a> {
        Reader(&self.0[link as usize..])
    }
}
