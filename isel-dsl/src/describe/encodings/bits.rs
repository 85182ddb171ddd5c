//! Templates of bits, such as `0100 0 $r[3] ${m.x} ${m.b}? | 0x01`.

use assembly::set::{Alternative, Kind, MAX_LENGTH, NumberingId, OperandId, PieceId, Segment, Source};

use super::operands::Operands;
use super::spellings::split_reference;
use super::{SetBuilder, malformed};
use crate::diagnostic::either_quoted;
use crate::evaluate::Value;
use crate::failure::Outcome;

const MAX_OPTIONAL_UNITS: usize = 3;
const MAX_SEGMENTS: usize = 255;

/// The width of a piece over all the forms of an operand.
#[derive(Clone, Copy)]
pub enum PieceWidth {
    Fixed(u32),
    /// It is always whole bytes, and at most so many bits.
    Units(u32),
    Ragged,
}

/// A template that is being read.
struct Reader<'r, 'b, 'a> {
    template: &'r Value<'a>,
    operands: &'r Operands<'b, 'a>,
    rest: &'r str,
    alternative: Alternative,
}

impl<'r> Reader<'r, '_, '_> {
    fn eat(&mut self, sign: char) -> bool {
        self.rest.trim_start().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'r str {
        let rest = self.rest.trim_start();
        let word;
        (word, self.rest) =
            rest.split_at(rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len()));
        word
    }

    fn fail<T>(&self, message: impl Into<String>) -> Outcome<T> {
        malformed(message, self.template).into()
    }

    /// The value and the width of binary or hexadecimal digits.
    fn constant(&self, word: &str) -> Outcome<(u64, u8)> {
        let (digits, bits) = word.strip_prefix("0x").map_or((word, 1), |digits| (digits, 4));
        match u64::from_str_radix(digits, 1 << bits) {
            Ok(value) if digits.len() * bits <= 64 => Ok((value, (digits.len() * bits) as u8)),
            _ if word.is_empty() => {
                self.fail(format!("`{:.1}` has no meaning in a template of bits", self.rest))
            }
            _ => malformed(format!("`{word}` is no run of up to 64 bits"), self.template)
                .help("write binary digits, `0x` and hexadecimal ones, or `$` and an operand")
                .into(),
        }
    }

    /// Reads `[high:low]` or `[bit]` as the lowest bit and the width.
    fn range(&mut self) -> Outcome<Option<(u8, u8)>> {
        if !self.rest.starts_with('[') || !self.eat('[') {
            return Ok(None);
        }
        let high = self.word().parse::<u8>().ok();
        let low = if self.eat(':') { self.word().parse().ok() } else { high };
        match high.zip(low) {
            Some((high, low)) if low <= high && high < 64 && self.eat(']') => Ok(Some((low, high - low + 1))),
            _ => self.fail("a range of bits is `[HIGH:LOW]` or `[BIT]`, from 63 down to 0"),
        }
    }
}

impl<'a> SetBuilder<'_, 'a> {
    /// One alternative for each choice of the optional units, shortest first.
    pub(super) fn bits(
        &mut self,
        template: &Value<'a>,
        operands: &Operands<'_, 'a>,
        in_form: bool,
    ) -> Outcome<Vec<Alternative>> {
        let text = template.string()?;
        self.evaluator.spend(1 + text.len() / crate::limits::BYTES_PER_STEP, template.span)?;
        let mut reader =
            Reader { template, operands, rest: text.trim(), alternative: Alternative::default() };
        let (mut optional, mut unit, mut starts_piece) = (Vec::new(), 0, in_form);
        while let Some(next) = reader.rest.trim_start().chars().next() {
            let segment = match next {
                ';' if in_form && reader.eat(';') => {
                    starts_piece = true;
                    continue;
                }
                _ if std::mem::take(&mut starts_piece) => self.piece_heading(&mut reader)?,
                '|' if reader.eat('|') => Segment::UnitEnd,
                '?' if !in_form && reader.eat('?') => {
                    if !reader.rest.is_empty() && !reader.rest.trim_start().starts_with('|')
                        || optional.len() == MAX_OPTIONAL_UNITS
                    {
                        return reader.fail(format!(
                            "a `?` stands at the end of a unit, and of {MAX_OPTIONAL_UNITS} units at most"
                        ));
                    }
                    optional.push(unit..reader.alternative.segments.len());
                    continue;
                }
                '$' | '~' => self.operand_bits(&mut reader)?,
                _ => {
                    reader.rest = reader.rest.trim_start();
                    let word = reader.word();
                    let (value, width) = reader.constant(word)?;
                    Segment::Constant { value, width }
                }
            };
            reader.alternative.segments.push(segment);
            unit = if segment == Segment::UnitEnd { reader.alternative.segments.len() } else { unit };
            if reader.alternative.segments.len() > MAX_SEGMENTS {
                return reader.fail(format!("a template has {MAX_SEGMENTS} parts at most"));
            }
        }
        if !in_form {
            self.check_units(&reader)?;
        }
        let whole = reader.alternative;
        let mut choices = Vec::from_iter(0..1_u32 << optional.len());
        choices.sort_by_key(|kept| kept.count_ones());
        let without = |kept: u32| {
            let is_dropped = |at: usize| {
                (0..optional.len()).any(|nth| kept >> nth & 1 == 0 && optional[nth].contains(&at))
            };
            let segments = whole.segments.iter().enumerate();
            let segments = segments
                .filter(|&(at, segment)| !is_dropped(at) || matches!(segment, Segment::Demand { .. }));
            Alternative { segments: segments.map(|(_, &segment)| segment).collect(), ..whole.clone() }
        };
        Ok(if optional.is_empty() { vec![whole] } else { choices.into_iter().map(without).collect() })
    }

    fn piece_heading(&mut self, reader: &mut Reader) -> Outcome<Segment> {
        let name = reader.word();
        if name.is_empty() || !reader.eat('=') {
            return reader.fail("a form supplies pieces, as in `mode = 01; register = $base`");
        }
        let piece = self.piece_named(name).unwrap_or_else(|| {
            self.piece_names.push(name.to_owned());
            PieceId::new(self.piece_names.len() - 1)
        });
        match reader.alternative.segments.contains(&Segment::Supplies(piece)) {
            true => reader.fail(format!("the piece `{name}` is supplied twice")),
            false => Ok(Segment::Supplies(piece)),
        }
    }

    fn piece_named(&self, name: &str) -> Option<PieceId> {
        self.piece_names.iter().position(|known| known == name).map(PieceId::new)
    }

    fn operand_bits(&mut self, reader: &mut Reader<'_, '_, 'a>) -> Outcome<Segment> {
        let (inverted, operands) = (reader.eat('~'), reader.operands);
        let Some((reference, rest)) = reader.eat('$').then(|| split_reference(reader.rest)).flatten() else {
            return reader.fail("expected an operand, as in `$r`, `~$r` or `${m.piece}`");
        };
        reader.rest = rest;
        let find = |name| operands.find(name, reader.template.span);
        let kind_of = |param: u8| operands.params[usize::from(param)].kind;
        let has_pieces = |name: &str| operands.split.iter().all(|it| it.0 != name);
        let (source, whole_width) = if let Some(expression) = reference.strip_prefix('#') {
            reader.alternative.computed.push(self.computed(expression, reader.template, operands)?);
            (Source::Computed(reader.alternative.computed.len() as u8 - 1), None)
        } else if let Some((name, piece)) = reference.split_once('.').filter(|&(name, _)| has_pieces(name)) {
            let param = find(name)?;
            let Kind::Operand { .. } = kind_of(param) else {
                return reader.fail(format!("`${name}` has no pieces"));
            };
            return self.piece(reader, param, piece, inverted);
        } else if let Some((name, other)) = reference.split_once(':') {
            let (param, found) = (find(name)?, self.set.numberings.iter().position(|it| it.name == other));
            let (Some(numbering), Kind::Register(_)) = (found.map(NumberingId::new), kind_of(param)) else {
                return reader
                    .fail(format!("`${{{reference}}}` must name a register, and then a `Numbering`"));
            };
            (Source::Renumbered(param, numbering), Some(self.set[numbering].width()))
        } else {
            let param = find(reference)?;
            let width = match kind_of(param) {
                Kind::Register(numbering) => Some(self.set[numbering].width()),
                Kind::Condition => {
                    self.conditions(operands)?.iter().map(|it| (u8::BITS - it.1.leading_zeros()) as u8).max()
                }
                Kind::Operand { .. } => {
                    return reader
                        .fail(format!("`${reference}` has forms, so only its pieces can be stored"));
                }
                _ => None,
            };
            (Source::Param(param), width)
        };
        match reader.range()?.or(whole_width.map(|width| (0, width.max(1)))) {
            Some((low, width)) => Ok(Segment::Bits { source, low, width, inverted }),
            None => malformed(
                format!("`${reference}` is a number, so it has no width of its own"),
                reader.template,
            )
            .help(format!("say which bits are stored, as in `${reference}[11:0]`"))
            .into(),
        }
    }

    fn piece(&self, reader: &mut Reader, param: u8, name: &str, inverted: bool) -> Outcome<Segment> {
        let Some(piece) = self.piece_named(name) else {
            return malformed(format!("no form supplies a piece `{name}`"), reader.template)
                .help(format!("use {}", either_quoted(&self.piece_names)))
                .into();
        };
        if !reader.rest.starts_with('=') || !reader.eat('=') {
            return Ok(Segment::Piece { param, piece, inverted });
        }
        let word = reader.word();
        let value = (word != "_").then(|| reader.constant(word)).transpose()?;
        Ok(Segment::Demand { param, piece, value: value.map(|(value, _)| value) })
    }

    fn piece_width(&mut self, operand: OperandId, piece: PieceId) -> PieceWidth {
        if let Some(&known) = self.piece_widths.get(&(operand, piece)) {
            return known;
        }
        let alternatives = self.set[operand].forms.iter().flat_map(|&form| &self.set[form].alternatives);
        let bits = |segments: &[Segment]| segments.iter().map(|segment| segment.width()).sum::<u32>();
        let all: Vec<&[Segment]> = alternatives.map(|alternative| alternative.piece(piece)).collect();
        let most = all.iter().map(|it| bits(it)).max().unwrap_or(0);
        let mut units = all.iter().flat_map(|it| it.split(|&segment| segment == Segment::UnitEnd));
        let width = match all.iter().all(|it| bits(it) == most && !it.contains(&Segment::UnitEnd)) {
            true => PieceWidth::Fixed(most),
            false if units.all(|unit| bits(unit) % 8 == 0) => PieceWidth::Units(most),
            false => PieceWidth::Ragged,
        };
        self.piece_widths.insert((operand, piece), width);
        width
    }

    fn check_units(&mut self, reader: &Reader) -> Outcome<()> {
        let mut total = 0;
        for (nth, unit) in
            reader.alternative.segments.split(|&segment| segment == Segment::UnitEnd).enumerate()
        {
            let stored = || unit.iter().filter(|segment| !matches!(segment, Segment::Demand { .. }));
            let mut bits = 0;
            for &segment in stored() {
                let Segment::Piece { param, piece, .. } = segment else {
                    bits += segment.width();
                    continue;
                };
                let Kind::Operand { operand, .. } = reader.operands.params[usize::from(param)].kind else {
                    continue;
                };
                bits += match self.piece_width(operand, piece) {
                    PieceWidth::Fixed(width) => width,
                    PieceWidth::Units(most) if stored().count() == 1 => most,
                    _ => {
                        let message = format!(
                            "the width of the piece `{}` differs between forms",
                            self.piece_names[piece.index()]
                        );
                        let help = "have every form supply as many bits, or make it whole bytes and a unit by itself";
                        return malformed(message, reader.template).help(help).into();
                    }
                };
            }
            if bits % 8 != 0 {
                return malformed(
                    format!("unit {} has {bits} bits, which isn't a number of whole bytes", nth + 1),
                    reader.template,
                )
                .note("a register takes as many bits as its greatest number, and a hexadecimal digit four")
                .into();
            }
            total += bits as usize / 8;
        }
        if total > MAX_LENGTH {
            reader.fail(format!("this can be {total} bytes, and the limit is {MAX_LENGTH}"))
        } else {
            Ok(())
        }
    }
}
