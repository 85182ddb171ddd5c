//! Reads the directives that every target has.

use smallvec::{SmallVec, smallvec};

use super::directive::*;
use super::expression::Cursor;
use super::token::{TokenKind, unescape};
use super::{Expression, Name, Statement};
use crate::set::{Dialect, FixupId};
use crate::{Error, excerpt, wrap};

const SECTION_FLAGS: [(char, u64); 10] = [
    ('a', elf::ALLOC),
    ('w', elf::WRITE),
    ('x', elf::EXECUTE),
    ('M', elf::MERGE),
    ('S', elf::STRINGS),
    ('o', elf::LINK_ORDER),
    ('G', elf::GROUP),
    ('T', elf::THREAD_LOCAL),
    ('R', elf::RETAIN),
    ('e', elf::EXCLUDE),
];

const SECTION_TYPES: [(&str, u32); 6] = [
    ("progbits", elf::PROGBITS),
    ("nobits", elf::NOBITS),
    ("note", elf::NOTE),
    ("init_array", elf::INIT_ARRAY),
    ("fini_array", elf::FINI_ARRAY),
    ("preinit_array", elf::PREINIT_ARRAY),
];

const SYMBOL_TYPES: [(&str, SymbolType); 10] = [
    ("function", SymbolType::Function),
    ("STT_FUNC", SymbolType::Function),
    ("object", SymbolType::Object),
    ("STT_OBJECT", SymbolType::Object),
    ("gnu_indirect_function", SymbolType::IndirectFunction),
    ("STT_GNU_IFUNC", SymbolType::IndirectFunction),
    ("tls_object", SymbolType::ThreadLocal),
    ("STT_TLS", SymbolType::ThreadLocal),
    ("notype", SymbolType::None),
    ("STT_NOTYPE", SymbolType::None),
];

const MAX_ALIGN_LOG2: u8 = 32;

type Parsed = (Directive, SmallVec<[Expression; 2]>);

fn alone(directive: Directive) -> Result<Parsed, Error> {
    Ok((directive, SmallVec::new()))
}

impl Cursor<'_> {
    /// Reads what follows the name of a directive. It gives nothing if there is no such directive.
    pub fn directive(&mut self, name: &str, into: &mut Vec<Statement>) -> Option<Result<(), Error>> {
        let object = &self.context.codec.set.object;
        if object.ignored.iter().any(|ignored| ignored == name) || name == ".ident" {
            return Some(Ok(()));
        }
        let own_size = object.words.iter().find(|(word, _)| word == name).map(|&(_, size)| size);
        let natural_size = own_size.or(match name {
            ".short" | ".hword" => Some(2),
            ".long" | ".int" | ".float" | ".single" => Some(4),
            ".quad" | ".double" => Some(8),
            _ => None,
        });
        if let Some(size) = natural_size.filter(|_| object.aligns_data) {
            into.push(Statement::Directive(
                Directive::AlignData(size.trailing_zeros() as u8),
                SmallVec::new(),
            ));
            self.is_past_start = true;
        }
        let mut list = |this: &mut Self, element: &dyn Fn(&mut Self) -> Result<Parsed, Error>| {
            while this.kind().is_some() {
                let (directive, expressions) = element(this)?;
                into.push(Statement::Directive(directive, expressions));
                this.is_past_start = true;
                if !this.eat(b',') {
                    break;
                }
                this.kind().ok_or_else(|| Error::at(this.span(), "expected more after the comma"))?;
            }
            this.end()
        };
        let of = |directive: Directive| {
            move |this: &mut Self| Ok((directive.clone(), smallvec![this.expression()?]))
        };
        let attribute =
            |it| move |this: &mut Self| Ok((Directive::Attribute(it), smallvec![this.name()?.into()]));
        Some(match name {
            _ if let Some(size) = own_size => list(self, &of(Directive::Data(size))),
            ".byte" => list(self, &of(Directive::Data(1))),
            ".2byte" | ".short" | ".hword" => list(self, &of(Directive::Data(2))),
            ".4byte" | ".long" | ".int" => list(self, &of(Directive::Data(4))),
            ".8byte" | ".quad" => list(self, &of(Directive::Data(8))),
            ".uleb128" | ".sleb128" => list(self, &of(Directive::Leb128 { is_signed: name == ".sleb128" })),
            ".ascii" => list(self, &|this| alone(Directive::Bytes(this.string()?))),
            ".asciz" | ".string" => {
                list(self, &|this| alone(Directive::Bytes([this.string()?, vec![0]].concat())))
            }
            ".float" | ".single" | ".double" => list(self, &|this| this.float(name == ".double")),
            ".globl" | ".global" => list(self, &attribute(Attribute::Binding(Binding::Global))),
            ".weak" => list(self, &attribute(Attribute::Binding(Binding::Weak))),
            ".local" => list(self, &attribute(Attribute::Binding(Binding::Local))),
            ".hidden" => list(self, &attribute(Attribute::Visibility(Visibility::Hidden))),
            ".protected" => list(self, &attribute(Attribute::Visibility(Visibility::Protected))),
            ".internal" => list(self, &attribute(Attribute::Visibility(Visibility::Internal))),
            ".set" | ".equ" => self.equate(b',', into),
            // Every symbol that isn't defined is external.
            ".extern" => Ok(()),
            _ => self.single(name).transpose()?.and_then(|(directive, expressions)| {
                self.end()?;
                into.push(Statement::Directive(directive, expressions));
                Ok(())
            }),
        })
    }

    /// Reads a name, the separator and a value.
    pub fn equate(&mut self, separator: u8, into: &mut Vec<Statement>) -> Result<(), Error> {
        let (span, name) = (self.span(), self.name()?);
        self.expect(separator)?;
        let value = self.expression()?;
        into.push(match name {
            Name::Here => Statement::Directive(Directive::Origin { fill: 0 }, smallvec![value]),
            Name::Word(_) | Name::Quoted(_) => Statement::Equate(name, value),
            _ => return Err(Error::at(span, "a template can't give a value to one of its operands")),
        });
        self.end()
    }

    /// A directive that takes no list.
    fn single(&mut self, name: &str) -> Result<Option<Parsed>, Error> {
        let object = &self.context.codec.set.object;
        let parsed = match name {
            ".text" | ".data" | ".bss" => {
                let section = Box::new(Section::named(name.as_bytes()));
                alone(Directive::Section { section, saves_current: false })
            }
            ".section" | ".pushsection" => self.section(name == ".pushsection"),
            ".popsection" => alone(Directive::PopSection),
            ".previous" => alone(Directive::PreviousSection),
            ".align" => self.align(object.aligns_in_bytes, object.aligns_data),
            ".balign" | ".p2align" => self.align(name == ".balign", false),
            ".org" => {
                let offset = self.expression()?;
                Ok((Directive::Origin { fill: self.optional(Self::byte)?.unwrap_or(0) }, smallvec![offset]))
            }
            ".zero" | ".space" | ".skip" => {
                let count = self.expression()?;
                Ok((Directive::Fill(vec![self.optional(Self::byte)?.unwrap_or(0)]), smallvec![count]))
            }
            ".fill" => self.fill(),
            ".type" => {
                let symbol = self.name()?;
                self.eat(b',');
                let ty = self.keyword(&SYMBOL_TYPES, "the type of a symbol, such as `@function`")?;
                Ok((Directive::Attribute(Attribute::Type(ty)), smallvec![symbol.into()]))
            }
            ".size" => Ok((Directive::Size, smallvec![self.name()?.into(), self.next(Self::expression)?])),
            ".weakref" => {
                Ok((Directive::WeakReference, smallvec![self.name()?.into(), self.next(Self::name)?.into()]))
            }
            ".comm" | ".lcomm" => {
                let (symbol, size) = (self.name()?, self.next(Self::number)?);
                let align = self.optional(|this| this.alignment(true))?.map(|log2| 1 << log2);
                Ok((Directive::Common { size, align, is_local: name == ".lcomm" }, smallvec![symbol.into()]))
            }
            ".reloc" => self.relocation(),
            ".file" => self.file(),
            ".loc" => self.source_line(),
            ".intel_syntax" => {
                self.eat_word("noprefix");
                alone(Directive::Dialect(Dialect::Intel))
            }
            ".att_syntax" => {
                self.eat_word("prefix");
                alone(Directive::Dialect(Dialect::Usual))
            }
            ".cfi_personality" | ".cfi_lsda" => {
                let encoding = self.byte()?;
                let frame = if name == ".cfi_lsda" {
                    Frame::ExceptionTable(encoding)
                } else {
                    Frame::Personality(encoding)
                };
                Ok((Directive::Frame(frame), self.optional(Self::expression)?.into_iter().collect()))
            }
            _ => match self.frame(name)? {
                Some(frame) => alone(Directive::Frame(frame)),
                None => return Ok(None),
            },
        };
        parsed.map(Some)
    }

    fn frame(&mut self, name: &str) -> Result<Option<Frame>, Error> {
        Ok(Some(match name.strip_prefix(".cfi_").unwrap_or_default() {
            "startproc" => Frame::Start { is_simple: self.eat_word("simple") },
            "endproc" => Frame::End,
            "signal_frame" => Frame::Signal,
            "return_column" => Frame::ReturnColumn(self.dwarf_register()?),
            "def_cfa" => Frame::Cfa(self.dwarf_register()?, self.next(Self::number)?),
            "def_cfa_register" => Frame::CfaRegister(self.dwarf_register()?),
            "def_cfa_offset" => Frame::CfaOffset(self.number()?),
            "adjust_cfa_offset" => Frame::AdjustCfa(self.number()?),
            "offset" => Frame::Saved(self.dwarf_register()?, self.next(Self::number)?),
            "rel_offset" => Frame::SavedRelative(self.dwarf_register()?, self.next(Self::number)?),
            "register" => Frame::Moved(self.dwarf_register()?, self.next(Self::dwarf_register)?),
            "restore" => Frame::RestoreRegister(self.dwarf_register()?),
            "undefined" => Frame::Undefined(self.dwarf_register()?),
            "same_value" => Frame::SameValue(self.dwarf_register()?),
            "remember_state" => Frame::Remember,
            "restore_state" => Frame::Restore,
            _ => return Ok(None),
        }))
    }

    fn dwarf_register(&mut self) -> Result<u16, Error> {
        let Some((register, length)) = self.register() else { return self.number() };
        let number = self.context.codec.description[register.id].dwarf.iter().min().copied();
        let number = number.ok_or_else(|| Error::at(self.span(), "this register has no DWARF number"))?;
        self.at += length;
        Ok(number)
    }

    /// Reads what follows a comma.
    fn next<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        self.expect(b',')?;
        read(self)
    }

    /// The same, where the comma or what follows it may be left out.
    fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<Option<T>, Error> {
        let is_given = self.eat(b',') && !matches!(self.kind(), None | Some(TokenKind::Punctuation(b',')));
        is_given.then(|| read(self)).transpose()
    }

    fn checked<T>(&mut self, what: &str, convert: impl FnOnce(i64) -> Option<T>) -> Result<T, Error> {
        let (start, value) = (self.at, self.constant()?);
        convert(value).ok_or_else(|| Error::at(self.span_from(start), format!("{value} is {what}")))
    }

    fn number<T: TryFrom<i64>>(&mut self) -> Result<T, Error> {
        self.checked("out of range here", |value| value.try_into().ok())
    }

    fn byte(&mut self) -> Result<u8, Error> {
        self.checked("too large for a byte", |value| wrap(value, 8).map(|value| value as u8))
    }

    fn alignment(&mut self, in_bytes: bool) -> Result<u8, Error> {
        let log2 = |value: i64| match in_bytes {
            true => {
                u64::try_from(value).ok().filter(|it| it.count_ones() <= 1).map(|it| it.max(1).ilog2() as u8)
            }
            false => value.try_into().ok(),
        };
        let what = if in_bytes { "no power of two up to 2^32" } else { "no exponent from 0 to 32" };
        self.checked(what, |value| log2(value).filter(|&log2| log2 <= MAX_ALIGN_LOG2))
    }

    fn align(&mut self, in_bytes: bool, moves_labels: bool) -> Result<Parsed, Error> {
        let (log2, fill) = (self.alignment(in_bytes)?, self.optional(Self::byte)?);
        let most = self.optional(Self::number)?.filter(|&most| most > 0);
        alone(Directive::Align { log2, fill, most, moves_labels })
    }

    fn in_order(&self, value: u64, size: usize) -> Vec<u8> {
        match self.context.codec.description.big_endian {
            true => value.to_be_bytes()[8 - size..].into(),
            false => value.to_le_bytes()[..size].into(),
        }
    }

    fn fill(&mut self) -> Result<Parsed, Error> {
        let count = self.expression()?;
        let size = self
            .optional(|this| this.checked("no size from 1 to 8", |it| (1..=8).contains(&it).then_some(it)))?;
        let size = size.unwrap_or(1) as usize;
        // GNU as stores at most four bytes of the value, and zeros after them.
        let stored = size.min(4);
        let value = self.optional(|this| this.checked("too large here", |it| wrap(it, 8 * stored as u32)))?;
        let mut bytes = self.in_order(value.unwrap_or(0) as u64, stored);
        bytes.resize(size, 0);
        Ok((Directive::Fill(bytes), smallvec![count]))
    }

    fn string(&mut self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        if self.kind() != Some(TokenKind::Quoted) {
            return Err(Error::at(self.span(), "expected a string in quotes, on one line"));
        }
        unescape(self.span().of(self.text), &mut bytes);
        self.at += 1;
        Ok(bytes)
    }

    /// The text of the tokens that follow one another without a blank, up to the next comma.
    fn run_of_text(&mut self) -> &str {
        let (start, mut end) = (self.span().start, self.span().start);
        while self.kind().is_some_and(|kind| kind != TokenKind::Punctuation(b',')) && self.span().start == end
        {
            end = self.span().end;
            self.at += 1;
        }
        &self.text[start as usize..end as usize]
    }

    fn float(&mut self, is_double: bool) -> Result<Parsed, Error> {
        let (span, text) = (self.span(), self.run_of_text());
        let bits = match is_double {
            true => text.parse::<f64>().map(|value| (value.to_bits(), 8)),
            false => text.parse::<f32>().map(|value| (value.to_bits().into(), 4)),
        };
        let (bits, size) = bits.map_err(|_| Error::at(span, "expected a decimal number"))?;
        alone(Directive::Bytes(self.in_order(bits, size)))
    }

    /// The name of a section or of a group, with or without quotes.
    fn section_name(&mut self) -> Result<Vec<u8>, Error> {
        let span = self.span();
        let name =
            if self.kind() == Some(TokenKind::Quoted) { self.string()? } else { self.run_of_text().into() };
        if name.is_empty() || name.contains(&0) { Err(Error::at(span, "expected a name")) } else { Ok(name) }
    }

    /// One of several words, after any of the signs that mark it as no symbol.
    fn keyword<T: Copy>(&mut self, choices: &[(&str, T)], what: &str) -> Result<T, Error> {
        let _ = self.eat(b'@') || self.eat(b'%');
        let word = self.span().of(self.text).trim_matches('"');
        let found = choices.iter().find(|choice| choice.0 == word);
        let &(_, meaning) = found.ok_or_else(|| Error::at(self.span(), format!("expected {what}")))?;
        self.at += 1;
        Ok(meaning)
    }

    fn section_flags(&mut self) -> Result<u64, Error> {
        let (span, letters, codec) = (self.span(), self.string()?, self.context.codec);
        let large =
            codec.description.assembler.large_sections.as_ref().and_then(|large| large.flag.chars().next());
        let known =
            || SECTION_FLAGS.into_iter().chain(large.map(|it| (it, codec.set.object.large_section_flag)));
        letters.into_iter().map(char::from).try_fold(0, |flags, letter| {
            match known().find(|it| it.0 == letter) {
                Some((_, flag)) => Ok(flags | flag),
                None => Err(Error::at(span, format!("`{}` is no flag of a section", letter.escape_debug()))),
            }
        })
    }

    fn section_type(&mut self) -> Result<u32, Error> {
        let _ = self.eat(b'@') || self.eat(b'%');
        match self.kind() {
            Some(TokenKind::Number(_)) => self.number(),
            _ => self.keyword(&SECTION_TYPES, "the type of a section, such as `@progbits`"),
        }
    }

    fn section(&mut self, saves_current: bool) -> Result<Parsed, Error> {
        let mut section = Section::named(&self.section_name()?);
        let mut link = SmallVec::new();
        section.flags = self.optional(Self::section_flags)?;
        section.kind = self.optional(Self::section_type)?;
        let has = |flag| section.flags.is_some_and(|flags| flags & flag != 0);
        let (is_merged, is_linked, is_grouped) = (has(elf::MERGE), has(elf::LINK_ORDER), has(elf::GROUP));
        if is_merged || !is_linked && matches!(self.at(self.at + 1).kind(), Some(TokenKind::Number(_))) {
            section.entry_size = self.next(Self::number)?;
        }
        if is_linked {
            link.push(self.next(Self::expression)?);
        }
        if is_grouped {
            let name = String::from_utf8(self.next(Self::section_name)?)
                .map_err(|_| "a group's name must be UTF-8")?;
            let mut after = *self;
            let is_comdat = after.eat(b',') && after.eat_word("comdat");
            self.at = if is_comdat { after.at } else { self.at };
            section.group = Some((name, is_comdat));
        }
        if self.optional(|this| this.keyword(&[("unique", ())], "`unique`"))?.is_some() {
            section.unique = Some(self.next(Self::number)?);
        }
        Ok((Directive::Section { section: Box::new(section), saves_current }, link))
    }

    fn relocation(&mut self) -> Result<Parsed, Error> {
        let place = self.expression()?;
        self.expect(b',')?;
        let (span, fixups) = (self.span(), &self.context.codec.set.fixups);
        let name = self.run_of_text();
        let fixup = fixups.iter().position(|fixup| fixup.name == name && fixup.elf.is_some());
        let fixup = fixup
            .ok_or_else(|| Error::at(span, format!("the target has no relocation `{}`", excerpt(name))))?;
        let symbol = self.optional(Self::expression)?.unwrap_or_default();
        Ok((Directive::Relocation(FixupId::new(fixup)), smallvec![place, symbol]))
    }

    fn file(&mut self) -> Result<Parsed, Error> {
        let number = (self.kind() != Some(TokenKind::Quoted)).then(|| self.number()).transpose()?;
        let (span, mut path) = (self.span(), self.string()?);
        if number.is_some() && self.kind().is_some() {
            let name = self.string()?;
            path = if name.starts_with(b"/") || path.is_empty() { name } else { [path, name].join(&b'/') };
        }
        match number {
            _ if path.contains(&0) => Err(Error::at(span, "the name of a file can't hold a zero byte")),
            None => alone(Directive::SourceName(String::from_utf8_lossy(&path).into())),
            Some(0) => Err("a file with the number 0 needs DWARF 5, which isn't supported".into()),
            Some(_) if path.is_empty() => Err(Error::at(span, "the name of a file can't be empty")),
            Some(number) => alone(Directive::SourceFile(number, path)),
        }
    }

    fn source_line(&mut self) -> Result<Parsed, Error> {
        let mut row = SourceLine { file: self.number()?, line: self.number()?, ..SourceLine::default() };
        if let Some(TokenKind::Number(_)) = self.kind() {
            row.column = self.number()?;
        }
        loop {
            match () {
                () if self.eat_word("prologue_end") => row.ends_prologue = true,
                () if self.eat_word("epilogue_begin") => row.starts_epilogue = true,
                () if self.eat_word("is_stmt") => row.is_statement = Some(self.constant()? != 0),
                () if self.eat_word("discriminator") => row.discriminator = self.number()?,
                () => return alone(Directive::SourceLine(row)),
            }
        }
    }
}
