//! Attribute lists and calling conventions. Of an unknown attribute, only the name is kept.

use super::symbols::Scope;
use super::{Parser, keywords};
use crate::error::Fallible;
use crate::{
    CallingConvention, FunctionAttributes, FunctionFlags, IntRange, MentionKind, ParamAttributes, ParamFlags,
    Type, Value, ValueKind,
};
use smallvec::SmallVec;

/// The numbers of the attribute groups that a function or call names.
pub(super) type Groups = SmallVec<[u64; 2]>;

impl<'src, S: Scope<'src>> Parser<'_, 'src, S> {
    /// The attributes between a parameter's type and its name or value.
    #[inline]
    pub(super) fn param_attributes(&mut self) -> Fallible<ParamAttributes> {
        let mut attributes = ParamAttributes::default();
        let ends = |word: &[u8]| keywords::starts_constant(word) || keywords::starts_type(word);
        while self.param_attribute(&mut attributes, ends)? {}
        Ok(attributes)
    }

    /// What comes before a return type.
    pub(super) fn convention_and_return_attributes(
        &mut self,
    ) -> Fallible<(CallingConvention, ParamAttributes)> {
        let (mut convention, mut attributes) = (CallingConvention::C, ParamAttributes::default());
        let is_numbered = |word: &[u8]| matches!(word, [b'c', b'c'] | [b'c', b'c', b'0'..=b'9', ..]);
        let word = self.word();
        if keywords::starts_type(word) {
            return Ok((convention, attributes));
        } else if is_numbered(word) {
            self.take(b"cc");
            convention = keywords::numbered_convention(self.number_up_to(1023, "this calling convention")?);
        } else if keywords::resembles_convention(word) {
            convention = self
                .keyword(keywords::named_convention)
                .ok_or_else(|| self.token_error(self.at, "is not a known calling convention"))?;
        }
        let ends = |word: &[u8]| {
            keywords::starts_type(word)
                || word == b"addrspace"
                || is_numbered(word)
                || keywords::resembles_convention(word)
                || keywords::linkage(word).is_some()
        };
        while self.param_attribute(&mut attributes, ends)? {}
        Ok((convention, attributes))
    }

    /// Reads one attribute, unless the list `ends` here.
    #[inline]
    fn param_attribute(
        &mut self,
        attributes: &mut ParamAttributes,
        ends: impl Fn(&[u8]) -> bool,
    ) -> Fallible<bool> {
        if !self.peek().is_ascii_lowercase() {
            return if self.peek() == b'"' { self.string_attribute().map(|_| true) } else { Ok(false) };
        }
        let (start, word) = (self.at, self.word());
        let flag = keywords::param_flag(word);
        if flag.is_none() && ends(word) {
            return Ok(false);
        }
        self.take(word);
        attributes.flags |= flag.unwrap_or_default();
        let typed = ParamFlags::BYVAL | ParamFlags::BYREF | ParamFlags::SRET | ParamFlags::IN_CALLER_FRAME;
        match flag {
            Some(flag) if !flag.intersects(typed) => {}
            _ => self.param_attribute_arguments(start, word, flag.is_some(), attributes)?,
        }
        Ok(true)
    }

    fn param_attribute_arguments(
        &mut self,
        start: usize,
        word: &[u8],
        typed: bool,
        attributes: &mut ParamAttributes,
    ) -> Fallible<()> {
        match word {
            b"align" => attributes.align = Some(self.alignment()?),
            b"alignstack" => attributes.stack_align = Some(self.alignment()?),
            b"range" => {
                self.expect(b'(')?;
                let ty = self.ty()?;
                self.require(ty.is_int(), start, ty, "a range of integers")?;
                let low = self.constant(ty)?;
                self.expect(b',')?;
                attributes.range = IntRange::between(low, self.constant(ty)?);
                self.expect(b')')?;
            }
            _ if typed || word == b"elementtype" => {
                self.expect(b'(')?;
                attributes.pointee = if typed { self.sized_type()? } else { self.ty()? };
                self.signature()?;
                self.expect(b')')?;
            }
            _ => {
                self.mention(MentionKind::Attribute, start, word);
                if self.peek() == b'(' {
                    self.skip_brackets()?;
                }
            }
        }
        Ok(())
    }

    /// Refuses attributes that make no sense on the type, and drops a range of another width.
    #[inline]
    pub(super) fn check_attributes(
        &self,
        start: usize,
        ty: Type,
        attributes: &mut ParamAttributes,
    ) -> Fallible<()> {
        if attributes.pointee != Type::VOID {
            self.require(ty.has_pointers(), start, ty, "a pointer for this attribute")?;
        }
        if attributes.flags.intersects(ParamFlags::ZEROEXT | ParamFlags::SIGNEXT)
            || attributes.range.is_some()
        {
            self.require(ty.has_ints(), start, ty, "an integer for this attribute")?;
        }
        attributes.range = attributes.range.filter(|range| {
            (range.start | range.end).checked_shr(ty.payload()).unwrap_or(0) == 0 && ty.payload() <= 64
        });
        Ok(())
    }
}

impl IntRange {
    pub(crate) fn between(start: Value, end: Value) -> Option<Self> {
        let (ValueKind::Int(low), ValueKind::Int(high)) = (start.kind, end.kind) else { return None };
        let mask = u64::MAX >> 64u32.checked_sub(start.ty.payload())?;
        (start.ty == end.ty && low != high)
            .then_some(Self { start: low as u64 & mask, end: high as u64 & mask })
    }
}

impl ParamAttributes {
    pub(super) fn merge(&mut self, other: &Self) {
        self.flags |= other.flags;
        self.align = self.align.or(other.align);
        self.stack_align = self.stack_align.or(other.stack_align);
        self.range = self.range.or(other.range);
        if self.pointee == Type::VOID {
            self.pointee = other.pointee;
        }
    }
}

impl FunctionAttributes<'_> {
    pub(super) fn merge(&mut self, other: &Self) {
        self.keywords.extend_from_slice(&other.keywords);
        self.flags |= other.flags;
        self.align = self.align.or(other.align);
        self.stack_align = self.stack_align.or(other.stack_align);
        self.vscale_range = self.vscale_range.or(other.vscale_range);
        self.strings.extend_from_slice(&other.strings);
    }
}

impl<'src, S> Parser<'_, 'src, S> {
    fn string_attribute(&mut self) -> Fallible<crate::ir::attributes::StringAttribute<'src>> {
        let mut ahead = self.cursor;
        self.mention(MentionKind::Attribute, self.at + 1, ahead.raw_string()?.as_bytes());
        Ok((self.lossy_string()?, if self.eat(b'=') { self.lossy_string()? } else { "".into() }))
    }

    /// The attributes after a parameter list, or inside a group.
    pub(super) fn function_attributes(&mut self) -> Fallible<(FunctionAttributes<'src>, Groups)> {
        let (mut attributes, mut groups, mut strings) =
            (FunctionAttributes::default(), Groups::new(), Vec::new());
        loop {
            match self.peek() {
                b'#' if self.byte(self.at + 1).is_ascii_digit() => {
                    self.bump();
                    groups.push(self.unsigned()?);
                }
                b'"' => strings.push(self.string_attribute()?),
                b'a'..=b'z' if !self.function_attributes_end() => self.function_attribute(&mut attributes)?,
                _ => break,
            }
        }
        if !strings.is_empty() {
            strings.sort();
            attributes.strings.push(strings.into());
        }
        Ok((attributes, groups))
    }

    fn function_attributes_end(&self) -> bool {
        let (word, mut after) = (self.word(), self.cursor);
        if keywords::ends_function_attributes(word) {
            return true;
        }
        after.take(word);
        // A label or a misspelt instruction is better reported as what it is.
        after.peek() == b':'
            || self.starts_line() && keywords::starts_type(after.word()) && after.word() != b"target"
    }

    fn function_attribute(&mut self, attributes: &mut FunctionAttributes<'src>) -> Fallible<()> {
        let (start, word) = (self.at, self.word());
        self.take(word);
        self.mention(MentionKind::Attribute, start, word);
        attributes.keywords.push(&self.source[start..start + word.len()]);
        attributes.flags |= keywords::function_flag(word).unwrap_or_default();
        match word {
            b"align" => attributes.align = Some(self.alignment()?),
            b"alignstack" => attributes.stack_align = Some(self.alignment()?),
            b"vscale_range" => {
                self.expect(b'(')?;
                let least = self.number_up_to(u32::MAX, "this `vscale`")?;
                let most = if self.eat(b',') { self.number_up_to(u32::MAX, "this `vscale`")? } else { least };
                attributes.vscale_range = Some((least, most));
                self.expect(b')')?;
            }
            b"memory" if self.peek() == b'(' => attributes.flags |= self.memory_effects()?,
            _ if self.peek() == b'(' => self.skip_brackets()?,
            _ if self.eat(b'=') => self.skip_token()?,
            _ => {}
        }
        Ok(())
    }

    /// The arguments of `memory`, as the most that the function does to any kind of memory.
    fn memory_effects(&mut self) -> Fallible<FunctionFlags> {
        let (mut ahead, mut flags) = (self.cursor, FunctionFlags::READNONE);
        self.skip_brackets()?;
        while ahead.at < self.at {
            match ahead.word() {
                b"write" | b"readwrite" => return Ok(FunctionFlags::empty()),
                b"read" => flags = FunctionFlags::READONLY,
                _ => {}
            }
            ahead.skip_token()?;
        }
        Ok(flags)
    }
}
