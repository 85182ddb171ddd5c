//! Short cuts for the commonest phrases, where they are spelt just as LLVM prints them. Each reads a whole phrase at
//! once, or else changes nothing and leaves it to the general rules, which also report every error.

use super::body::BodyParser;
use super::keywords::Opcode;
use super::number::sign_extend;
use crate::cursor::{Cursor, is_word_byte, starts_token};
use crate::eight_bytes::{decimal, leading_between};
use crate::error::Fallible;
use crate::ir::names::Name;
use crate::ir::scratch::Slot;
use crate::{Argument, FunctionFlags, Inst, ParamAttributes, ParamFlags, Type, Value, ValueKind};

/// The number of up to seven digits that starts `text`, and its length.
#[inline(always)]
fn short_number(text: &[u8; 8]) -> Option<(u32, usize)> {
    let count = leading_between(*text, b'0', b'9');
    (count > 0 && !is_word_byte(*text.get(count)?)).then(|| (decimal(*text, count) as u32, count))
}

/// The type that starts `text`, and its length with the space after it. More of a pointer's type may follow.
#[inline(always)]
fn simple_type(text: &[u8; 4]) -> Option<(Type, usize)> {
    match text {
        b"ptr " => Some((Type::ptr(0), 4)),
        b"i32 " => Some((Type::int(32), 4)),
        b"i64 " => Some((Type::int(64), 4)),
        b"i16 " => Some((Type::int(16), 4)),
        [b'i', b'8', b' ', _] => Some((Type::int(8), 3)),
        [b'i', b'1', b' ', _] => Some((Type::BOOL, 3)),
        _ => None,
    }
}

impl<'src> Cursor<'src> {
    #[inline(always)]
    fn window<const N: usize>(&self, at: usize) -> Option<&'src [u8; N]> {
        self.source.as_bytes().get(at..)?.first_chunk()
    }

    /// Eats these tokens, which end with a space, if another follows at once.
    #[inline(always)]
    pub(super) fn eat_phrase<const N: usize>(&mut self, phrase: &[u8; N]) -> bool {
        let found = self.window(self.at) == Some(phrase) && starts_token(self.byte(self.at + N));
        if found {
            (self.last_end, self.at) = (self.at + N - 1, self.at + N);
        }
        found
    }

    /// As `expect`, for a comma.
    #[inline(always)]
    pub(super) fn comma(&mut self) -> Fallible<()> {
        if self.eat_phrase(b", ") { Ok(()) } else { self.expect(b',') }
    }

    /// As `advance_to`, for a token that often ends its line.
    #[inline(always)]
    pub(super) fn advance_over_line(&mut self, end: usize) {
        match self.window::<4>(end) {
            Some(&[b',', ..]) => (self.last_end, self.at) = (end, end),
            Some(&[b'\n', b' ', b' ', next]) if starts_token(next) => {
                (self.last_end, self.at) = (end, end + 3)
            }
            _ => self.advance_to(end),
        }
    }

    /// `%1 = `
    #[inline(always)]
    pub(super) fn usual_result(&mut self) -> Option<u32> {
        let (number, length) = short_number(self.window(self.at + 1)?)?;
        let end = self.at + 1 + length;
        let &[b' ', b'=', b' ', next] = self.window(end)? else { return None };
        starts_token(next).then(|| (self.last_end, self.at) = (end + 2, end + 3))?;
        Some(number)
    }

    #[inline(always)]
    pub(super) fn usual_opcode(&mut self) -> Option<Opcode> {
        match self.window::<2>(self.at)? {
            b"ge" => self.eat_phrase(b"getelementptr ").then_some(Opcode::GetElementPtr),
            b"br" => self.eat_phrase(b"br ").then_some(Opcode::Br),
            b"lo" => self.eat_phrase(b"load ").then_some(Opcode::Load),
            b"ic" => self.eat_phrase(b"icmp ").then_some(Opcode::ICmp),
            b"st" => self.eat_phrase(b"store ").then_some(Opcode::Store),
            b"ph" => self.eat_phrase(b"phi ").then_some(Opcode::Phi),
            _ => None,
        }
    }

    /// A type and the comma after it.
    #[inline(always)]
    pub(super) fn usual_listed_type(&mut self) -> Option<Type> {
        match self.window::<2>(self.at)? {
            b"i8" => self.eat_phrase(b"i8, ").then_some(Type::int(8)),
            b"pt" => self.eat_phrase(b"ptr, ").then_some(Type::ptr(0)),
            b"i3" => self.eat_phrase(b"i32, ").then_some(Type::int(32)),
            b"i6" => self.eat_phrase(b"i64, ").then_some(Type::int(64)),
            _ => None,
        }
    }

    /// A comma that is followed by a simple type.
    #[inline(always)]
    pub(super) fn eat_usual_comma(&mut self) -> bool {
        matches!(self.window::<3>(self.at), Some([b',', b' ', b'p' | b'i'])) && self.eat_phrase(b", ")
    }

    /// `%1`
    #[inline(always)]
    pub(super) fn usual_name(&mut self) -> Option<u32> {
        let [b'%', digits @ ..] = self.window::<9>(self.at)? else { return None };
        let (number, length) = short_number(digits)?;
        self.advance_over_line(self.at + 1 + length);
        Some(number)
    }
}

impl BodyParser<'_, '_> {
    /// A simple type, and a value as `usual_value` takes it.
    #[inline(always)]
    pub(super) fn usual_typed_value(&mut self) -> Option<Value> {
        let (ty, length) = simple_type(self.window(self.at)?)?;
        self.usual_value(ty, self.at + length)
    }

    /// A short integer, or a numbered local that has been mentioned with this type.
    #[inline(always)]
    pub(super) fn usual_value(&mut self, ty: Type, start: usize) -> Option<Value> {
        let text = self.window::<9>(start)?;
        let skipped = usize::from(matches!(text[0], b'%' | b'-'));
        let (number, length) = short_number(text[skipped..].first_chunk()?)?;
        let kind = if text[0] == b'%' {
            let Slot::Local(id) = self.scratch.names.numbered(number)? else { return None };
            (self.locals[id.index()].ty == ty).then(|| self.note_use(id, start))?;
            ValueKind::Local(id)
        } else {
            let signed = if skipped == 0 { i64::from(number) } else { -i64::from(number) };
            ValueKind::Int(sign_extend(signed, ty.int_bits().filter(|_| ty.is_int())?))
        };
        self.advance_over_line(start + skipped + length);
        Some(Value { ty, kind })
    }

    /// An argument whose attributes say nothing about how it is passed, or only how it is extended.
    #[inline]
    pub(super) fn usual_argument(&mut self, wanted: Option<Type>) -> Option<Argument> {
        let (ty, length) = simple_type(self.window(self.at)?)?;
        let (mut at, mut flags) = (self.at + length, ParamFlags::empty());
        while let Some(word) = self.window::<8>(at).filter(|word| word[0].is_ascii_lowercase()) {
            flags |= match word {
                b"noundef " => ParamFlags::NOUNDEF,
                b"nonnull " => ParamFlags::NONNULL,
                b"signext " if ty.is_int() => ParamFlags::SIGNEXT,
                b"zeroext " if ty.is_int() => ParamFlags::ZEROEXT,
                _ => return None,
            };
            at += word.len();
        }
        wanted.is_none_or(|wanted| wanted == ty).then_some(())?;
        let value = self.usual_value(ty, at)?;
        Some(Argument { value, attributes: ParamAttributes { flags, ..ParamAttributes::default() } })
    }

    /// Nothing, or one group without strings, at the end of a call.
    pub(super) fn usual_call_attributes(&mut self) -> Option<FunctionFlags> {
        let (mut after, mut flags) = (self.parser.cursor, FunctionFlags::empty());
        if let [b'#', digits @ ..] = self.window::<9>(self.at)? {
            let (number, length) = short_number(digits)?;
            let group = self.module.symbols.attribute_groups.get(&number.into())?;
            flags = group.strings.is_empty().then_some(group.flags)?;
            after.advance_over_line(self.at + 1 + length);
        }
        let is_end = matches!(
            after.window::<6>(after.at)?,
            [b'%' | b',', ..]
                | [b'b', b'r', b' ', ..]
                | [b'r', b'e', b't', b' ', ..]
                | b"store "
                | b"tail c"
                | [b'c', b'a', b'l', b'l', b' ', _]
        );
        is_end.then(|| self.parser.cursor = after).map(|()| flags)
    }

    /// `, !tbaa !1` or `, !dbg !1`
    #[inline(always)]
    pub(super) fn usual_attachment(&mut self, inst: &mut Inst) -> Option<()> {
        let (start, is_location) = match self.window::<9>(self.at)? {
            b", !tbaa !" => (self.at + 9, false),
            other if other.starts_with(b", !dbg !") => (self.at + 8, true),
            _ => return None,
        };
        let (number, length) = short_number(self.window(start)?)?;
        let node = self.module.symbols.metadata.get(&Name::Number(number))?;
        if is_location {
            inst.dbg = Some(node);
        }
        self.advance_over_line(start + length);
        Some(())
    }
}
