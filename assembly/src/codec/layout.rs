//! An alternative of an instruction, joined with one of each operand's form, and reduced to masks and shifts.
//!
//! The *image* of an instruction is one number. It holds the units in the order that gives the right bytes when it is
//! stored in the target's byte order.

use dag_core::description::Description;
use dag_core::expr::Expr;
use dag_core::id::ImmId;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Codec, VariantId, wrap};
use crate::set::*;

/// A number for each slot.
pub type Values = [i64; MAX_SLOTS];
/// A bit for each slot.
pub type Slots = u16;

pub struct Variant {
    pub id: VariantId,
    pub forms: SmallVec<[FormId; 2]>,
    /// What each slot holds, if anything.
    pub kinds: SmallVec<[Option<Kind>; 8]>,
    /// The first that fits is used.
    pub layouts: Vec<Layout>,
}

pub struct Layout {
    /// The position of the instruction's alternative.
    pub alternative: usize,
    /// It stands for other lines of assembly, and has no bits of its own.
    pub has_lines: bool,
    pub is_alias: bool,
    pub needs: u128,
    pub forbids: u128,
    pub length: u8,
    pub constant: u128,
    /// The bits of the image that no operand decides.
    pub fixed: u128,
    pub(crate) checks: Vec<Check>,
    pub fields: Vec<Field>,
    /// The slots whose values must be known before it can be chosen.
    pub(crate) needs_known: Slots,
}

/// A [`Test`] over slots.
pub(crate) enum Check {
    OneOf(u8, u128),
    Is(u8, i64),
    Same(u8, u8),
    Holds(Formula),
}

/// An expression whose variables are the slots from `first` on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Formula {
    pub expr: Box<Expr>,
    pub first: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Slot(u8),
    /// An immediate that has an `encode`.
    Encoded(u8, ImmId),
    Renumbered {
        slot: u8,
        own: NumberingId,
        stored: NumberingId,
    },
    Computed(Formula),
}

/// One number, and where its bits go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub content: Content,
    /// The bits of the number that are stored.
    pub stored: u64,
    /// The highest of those if it is a sign, and otherwise 0.
    pub sign: u64,
    pub(crate) runs: SmallVec<[Run; 2]>,
    /// The offset of the first unit that holds any of it.
    pub unit: u8,
    pub fixups: SmallVec<[FixupId; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub mask: u64,
    /// All ones if the bits are inverted, and otherwise 0.
    flip: i8,
    pub from: u8,
    pub to: u8,
}

/// An alternative, and the slot of its definition's first parameter.
#[derive(Clone, Copy)]
struct Placed<'a> {
    alternative: &'a Alternative,
    first: u8,
}

impl Variant {
    pub(crate) fn new(
        set: &InstructionSet,
        description: &Description,
        id: VariantId,
        forms: SmallVec<[FormId; 2]>,
    ) -> Self {
        let instruction = &set[id.instruction];
        let definition = &instruction.definition;
        let mut kinds: SmallVec<[Option<Kind>; 8]> = SmallVec::from_elem(None, instruction.slots.into());
        let parts = definition.operands().zip(&forms).map(|((_, _, first), &form)| (first, &set[form]));
        for (first, owner) in [(0, definition)].into_iter().chain(parts.clone()) {
            for (kind, param) in kinds[first..].iter_mut().zip(&owner.params) {
                *kind = Some(param.kind).filter(|kind| !matches!(kind, Kind::Operand { .. }));
            }
        }
        let combinations: usize = parts.clone().map(|(_, form)| form.alternatives.len()).product();
        let mut layouts = Vec::new();
        for (position, alternative) in definition.alternatives.iter().enumerate() {
            for mut rest in 0..combinations {
                let mut chosen: SmallVec<[Option<Placed>; 4]> =
                    SmallVec::from_elem(None, definition.params.len());
                for ((param, ..), (first, form)) in definition.operands().zip(parts.clone()) {
                    let alternative = &form.alternatives[rest % form.alternatives.len()];
                    rest /= form.alternatives.len();
                    chosen[param] = Some(Placed { alternative, first: first as u8 });
                }
                let joiner =
                    Joiner { set, big_endian: description.big_endian, kinds: &kinds, forms: &chosen };
                layouts.extend(joiner.join(position, alternative));
            }
        }
        Variant { id, forms, kinds, layouts }
    }

    pub fn evaluate(&self, codec: &Codec, formula: &Formula, values: &Values, mode: u128) -> Option<i64> {
        codec.evaluate(&formula.expr, mode, &|var| {
            let slot = usize::from(formula.first) + var;
            Some((values[slot], self.width_of(codec, slot)))
        })
    }

    /// The width of the type of a slot's value.
    pub(crate) fn width_of(&self, codec: &Codec, slot: usize) -> u32 {
        match self.kinds[slot] {
            Some(Kind::Immediate(imm)) => codec.description[imm].ty.bits(),
            _ => 64,
        }
    }
}

/// Each with its owner, and whether it is inverted once more.
type Segments<'a> = SmallVec<[(Segment, Placed<'a>, bool); 32]>;

/// Makes one layout.
struct Joiner<'j, 'a> {
    set: &'a InstructionSet,
    big_endian: bool,
    kinds: &'j [Option<Kind>],
    /// For each parameter that has forms, the alternative that is chosen.
    forms: &'j [Option<Placed<'a>>],
}

impl<'a> Joiner<'_, 'a> {
    /// It gives nothing where the alternative can't take these forms.
    fn join(&self, position: usize, alternative: &'a Alternative) -> Option<Layout> {
        let own = Placed { alternative, first: 0 };
        let mut segments = Segments::new();
        if alternative.lines.is_none() {
            self.add_with_pieces(own, &mut segments)?;
        }
        let mut layout = Layout {
            alternative: position,
            has_lines: alternative.lines.is_some(),
            is_alias: false,
            needs: 0,
            forbids: 0,
            length: 0,
            constant: 0,
            fixed: 0,
            checks: Vec::new(),
            fields: Vec::new(),
            needs_known: 0,
        };
        for &Placed { alternative, first } in [&own].into_iter().chain(self.forms.iter().flatten()) {
            layout.is_alias |= alternative.is_alias;
            layout.needs |= alternative.needs;
            layout.forbids |= alternative.forbids;
            layout.checks.extend(alternative.tests.iter().map(|test| match *test {
                Test::OneOf(param, numbers) => Check::OneOf(first + param, numbers),
                Test::Is(param, value) => Check::Is(first + param, value),
                Test::Same(one, other) => Check::Same(first + one, first + other),
                Test::Holds(ref expr) => Check::Holds(Formula { expr: Box::new(expr.clone()), first }),
            }));
        }
        if !layout.has_lines {
            self.place(&segments, &mut layout);
            self.add_fixups(own, &mut layout);
            self.demand_zeros(&mut layout);
        }
        let computed = layout.fields.iter().filter(|it| matches!(it.content, Content::Computed(_)));
        let slots = layout.checks.iter().map(Check::slots).chain(computed.map(Field::slots));
        layout.needs_known = slots.fold(0, |all, slots| all | slots);
        Some(layout)
    }

    /// Adds the segments, with each piece replaced by its own.
    fn add_with_pieces(&self, own: Placed<'a>, all: &mut Segments<'a>) -> Option<()> {
        let mut mentioned: SmallVec<[(u8, PieceId); 8]> = SmallVec::new();
        for &segment in &own.alternative.segments {
            match segment {
                Segment::Piece { param, piece, inverted } => {
                    let form = self.forms[usize::from(param)]?;
                    all.extend(form.alternative.piece(piece).iter().map(|&part| (part, form, inverted)));
                    mentioned.push((param, piece));
                }
                Segment::Demand { param, piece, value } => {
                    let segments = self.forms[usize::from(param)]?.alternative.piece(piece);
                    if value.is_some() && constant_value(segments) != value {
                        return None;
                    }
                    mentioned.push((param, piece));
                }
                _ => all.push((segment, own, false)),
            }
        }
        // What isn't stored must be zero. For the bits of a part, that is tested with each value.
        let is_set = |segment: &Segment| matches!(segment, Segment::Constant { value: 1.., .. });
        let loses_bits = |(param, form): (usize, &Option<Placed>)| {
            let mut pieces = form.iter().flat_map(|form| form.alternative.pieces());
            pieces.any(|(piece, bits)| bits.iter().any(is_set) && !mentioned.contains(&(param as u8, piece)))
        };
        (!self.forms.iter().enumerate().any(loses_bits)).then_some(())
    }

    fn place(&self, segments: &[(Segment, Placed<'a>, bool)], layout: &mut Layout) {
        let bits_of = |run: &[(Segment, Placed, bool)]| run.iter().map(|it| it.0.width()).sum::<u32>();
        let (total, mut start) = (bits_of(segments), 0);
        layout.length = (total / 8) as u8;
        for unit in segments.split(|it| it.0 == Segment::UnitEnd) {
            let mut to = if self.big_endian { total - start } else { start + bits_of(unit) };
            for &(segment, owner, flipped) in unit {
                to -= segment.width();
                let mask = u64::MAX.checked_shr(64 - segment.width()).unwrap_or(0);
                match segment {
                    Segment::Constant { value, .. } => {
                        layout.constant |= u128::from(if flipped { value ^ mask } else { value }) << to;
                        layout.fixed |= u128::from(mask) << to;
                    }
                    Segment::Bits { source, low, inverted, .. } => {
                        let flip = -i8::from(inverted != flipped);
                        let field = layout.field_for(self.content(source, owner), (start / 8) as u8);
                        field.stored |= mask << low;
                        field.runs.push(Run { mask, flip, from: low, to: to as u8 });
                    }
                    _ => {}
                }
            }
            start += bits_of(unit);
        }
        let unsigned = segments
            .iter()
            .fold(0, |all: Slots, (_, owner, _)| all | owner.alternative.unsigned << owner.first);
        for field in &mut layout.fields {
            let is_signed = match field
                .value_slot()
                .filter(|slot| unsigned >> slot & 1 == 0)
                .and_then(|slot| self.kinds[slot])
            {
                Some(Kind::Immediate(imm)) => self.set[imm].is_signed,
                kind => matches!(kind, Some(Kind::Symbol | Kind::Label)),
            };
            field.sign = u64::from(is_signed) << field.stored.ilog2();
        }
    }

    fn content(&self, source: Source, owner: Placed<'a>) -> Content {
        let first = owner.first;
        match source {
            Source::Computed(index) => {
                let expr = Box::new(owner.alternative.computed[usize::from(index)].clone());
                Content::Computed(Formula { expr, first })
            }
            Source::Param(param) | Source::Renumbered(param, _) => {
                let slot = first + param;
                match (source, self.kinds[usize::from(slot)]) {
                    (Source::Renumbered(_, stored), Some(Kind::Register(own))) => {
                        Content::Renumbered { slot, own, stored }
                    }
                    (_, Some(Kind::Immediate(imm))) if self.set[imm].encode.is_some() => {
                        Content::Encoded(slot, imm)
                    }
                    _ => Content::Slot(slot),
                }
            }
        }
    }

    /// The fixups of an alternative go to the widest of its own numbers. If an instruction has none, each takes the
    /// place of a form's fixup that is written the same way.
    fn add_fixups(&self, own: Placed, layout: &mut Layout) {
        let widest = |layout: &Layout, slots: std::ops::Range<usize>| {
            let is_number = |slot: &usize| {
                slots.contains(slot)
                    && matches!(self.kinds[*slot], Some(Kind::Immediate(_) | Kind::Symbol | Kind::Label))
            };
            let numbers = layout
                .fields
                .iter()
                .enumerate()
                .filter(|(_, it)| it.value_slot().is_some_and(|it| is_number(&it)));
            numbers.max_by_key(|(_, field)| field.stored.count_ones()).map(|(index, _)| index)
        };
        let mut spare = &own.alternative.fixups[..];
        if let Some(field) = widest(layout, 0..self.forms.len()) {
            layout.fields[field].fixups.extend_from_slice(std::mem::take(&mut spare));
        }
        let mut end = self.kinds.len();
        for form in self.forms.iter().flatten().rev() {
            if let Some(field) = widest(layout, form.first.into()..end) {
                let replaced = |&usual: &FixupId| {
                    let alike = spare.iter().find(|&&it| self.set[it].modifiers == self.set[usual].modifiers);
                    *alike.unwrap_or(&usual)
                };
                layout.fields[field].fixups.extend(form.alternative.fixups.iter().map(replaced));
            }
            end = form.first.into();
        }
    }

    /// An operand that is neither stored nor settled by the guard must be zero.
    fn demand_zeros(&self, layout: &mut Layout) {
        let mut settled = layout.fields.iter().fold(0, |all, field| all | field.slots());
        for check in &layout.checks {
            match *check {
                Check::OneOf(slot, numbers) if numbers.count_ones() == 1 => settled |= 1 << slot,
                Check::Is(slot, _) => settled |= 1 << slot,
                _ => {}
            }
        }
        for _ in 0..layout.checks.len() {
            for check in layout.checks.iter().filter(|check| matches!(check, Check::Same(..))) {
                settled |= if settled & check.slots() != 0 { check.slots() } else { 0 };
            }
        }
        let loose =
            (0..self.kinds.len()).filter(|&slot| self.kinds[slot].is_some() && settled >> slot & 1 == 0);
        layout.checks.extend(loose.map(|slot| Check::Is(slot as u8, 0)));
    }
}

fn constant_value(segments: &[Segment]) -> Option<u64> {
    segments.iter().try_fold(0, |high: u64, segment| match *segment {
        Segment::Constant { value, width } => Some(high.checked_shl(width.into()).unwrap_or(0) | value),
        _ => None,
    })
}

impl Formula {
    pub fn slots(&self) -> Slots {
        let mut slots = 0;
        self.expr.walk(&mut |expr| {
            if let Expr::Signed(var) | Expr::Unsigned(var) = expr {
                slots |= 1 << (u16::from(self.first) + var.0);
            }
        });
        slots
    }
}

impl Check {
    pub(crate) fn slots(&self) -> Slots {
        match *self {
            Check::OneOf(slot, _) | Check::Is(slot, _) => 1 << slot,
            Check::Same(one, other) => 1 << one | 1 << other,
            Check::Holds(ref formula) => formula.slots(),
        }
    }

    #[inline]
    pub(crate) fn holds(&self, codec: &Codec, variant: &Variant, values: &Values, mode: u128) -> bool {
        let value = |slot: u8| values[usize::from(slot) % MAX_SLOTS];
        match *self {
            Check::OneOf(slot, numbers) => numbers >> (value(slot) as u32 % 128) & 1 != 0,
            Check::Is(slot, wanted) => value(slot) == wanted,
            Check::Same(one, other) => value(one) == value(other),
            Check::Holds(ref formula) => {
                variant.evaluate(codec, formula, values, mode).is_some_and(|holds| holds != 0)
            }
        }
    }
}

impl Layout {
    fn field_for(&mut self, content: Content, unit: u8) -> &mut Field {
        let known = self.fields.iter().position(|field| field.content == content);
        let index = known.unwrap_or_else(|| {
            let (runs, fixups) = Default::default();
            self.fields.push(Field { content, stored: 0, sign: 0, runs, unit, fixups });
            self.fields.len() - 1
        });
        &mut self.fields[index]
    }

    #[inline]
    pub fn suits(&self, mode: u128) -> bool {
        mode & (self.needs | self.forbids) == self.needs
    }

    /// The mode nearest to `mode` that it suits.
    pub fn mode_near(&self, mode: u128) -> u128 {
        (mode | self.needs) & !self.forbids
    }

    /// The image, if the operands fit. The fields of the slots in `unknown` are left zero.
    #[inline]
    pub fn encode(
        &self,
        codec: &Codec,
        variant: &Variant,
        values: &Values,
        unknown: Slots,
        mode: u128,
    ) -> Option<u128> {
        if self.needs_known & unknown != 0
            || !self.checks.iter().all(|it| it.holds(codec, variant, values, mode))
        {
            return None;
        }
        let mut image = self.constant;
        for field in &self.fields {
            image |= match field.content {
                Content::Slot(slot) | Content::Encoded(slot, _) if unknown >> slot & 1 != 0 => continue,
                Content::Slot(slot) => field.store(values[usize::from(slot) % MAX_SLOTS])?,
                _ => field.store(field.indirect_number(codec, variant, values, mode)?)?,
            };
        }
        Some(image)
    }

    /// The field that holds a slot's own value.
    #[inline]
    pub fn field_of(&self, slot: usize) -> Option<usize> {
        self.fields.iter().position(|field| field.value_slot() == Some(slot))
    }

    /// How many bits of the image an operand can choose freely.
    pub fn freedom(&self) -> u32 {
        self.fields.iter().map(|field| field.stored.count_ones()).sum()
    }

    /// The offset in the instruction from which a field's fixup counts a distance.
    #[inline]
    pub fn origin(&self, field: &Field, fixup: &Fixup) -> Option<i64> {
        field.origin(fixup, self.length)
    }
}

impl Field {
    /// The offset from which a fixup counts a distance, in an instruction of this length.
    #[inline]
    pub fn origin(&self, fixup: &Fixup, length: u8) -> Option<i64> {
        let offset = match fixup.origin? {
            Origin::Start => 0,
            Origin::Unit => self.unit,
            Origin::End => length,
        };
        Some(i64::from(offset) + fixup.ahead)
    }

    /// The slot whose own value it holds.
    #[inline]
    pub fn value_slot(&self) -> Option<usize> {
        match self.content {
            Content::Slot(slot) | Content::Encoded(slot, _) => Some(slot.into()),
            _ => None,
        }
    }

    pub fn slots(&self) -> Slots {
        match self.content {
            Content::Slot(slot) | Content::Encoded(slot, _) | Content::Renumbered { slot, .. } => 1 << slot,
            Content::Computed(ref formula) => formula.slots(),
        }
    }

    pub(crate) fn indirect_number(
        &self,
        codec: &Codec,
        variant: &Variant,
        values: &Values,
        mode: u128,
    ) -> Option<i64> {
        match self.content {
            Content::Slot(slot) | Content::Encoded(slot, _) => self.number(codec, values[usize::from(slot)]),
            Content::Renumbered { slot, own, stored } => {
                codec.set[stored].number(codec.set[own].register(values[usize::from(slot)])?).map(i64::from)
            }
            Content::Computed(ref formula) => variant.evaluate(codec, formula, values, mode),
        }
    }

    /// What is stored for the value of its own slot.
    #[inline]
    fn number(&self, codec: &Codec, value: i64) -> Option<i64> {
        let Content::Encoded(_, imm) = self.content else { return Some(value) };
        let number = codec.call(&codec.set[imm].encode, value)?;
        (codec.call(&codec.set[imm].decode, number) == Some(value)).then_some(number)
    }

    /// Whether the number can be read back from its bits.
    #[inline]
    pub fn holds(&self, number: i64) -> bool {
        (number as u64).wrapping_add(self.sign) & !self.stored == 0
    }

    /// The bits of the image for a number, if it can be read back from them.
    #[inline]
    pub fn store(&self, number: i64) -> Option<u128> {
        let bits = number as u64;
        let place =
            |image, run: &Run| image | u128::from((bits >> run.from ^ run.flip as u64) & run.mask) << run.to;
        self.holds(number).then(|| self.runs.iter().fold(0, place))
    }

    /// Whether a value of zero sets no bit of the image.
    #[inline]
    pub fn stores_zero_as_blank(&self) -> bool {
        !matches!(self.content, Content::Encoded(..)) && self.runs.iter().all(|run| run.flip == 0)
    }

    /// The bits of the image for a value that a fixup has worked out. A distance has a sign, but a part of an address
    /// fits either way.
    #[inline]
    pub fn store_resolved(&self, codec: &Codec, value: i64, is_distance: bool) -> Option<u128> {
        let exact = self.number(codec, value).and_then(|number| self.store(number));
        if exact.is_some() || is_distance {
            return exact;
        }
        let bits = self.stored.ilog2() + 1;
        let signed = wrap(value, bits)?;
        let readings = [signed, signed & (u64::MAX >> (64 - bits)) as i64];
        readings.into_iter().find_map(|value| self.store(self.number(codec, value)?))
    }

    /// Why `store_resolved` refuses a value.
    #[cold]
    pub fn misfit(&self, value: i64, is_distance: bool) -> String {
        let what = if is_distance { "the distance to the target" } else { "the value" };
        let ((least, most), step) = (self.bounds(), 1_u64 << self.stored.trailing_zeros());
        let kind = if step == 1 { "a number".to_owned() } else { format!("a multiple of {step}") };
        format!("{what} is {value}, but the instruction takes {kind} from {least} to {most}")
    }

    /// The bits of the image that it decides.
    pub fn mask(&self) -> u128 {
        self.runs.iter().fold(0, |all, run| all | u128::from(run.mask) << run.to)
    }

    pub fn load(&self, image: u128) -> i64 {
        let gather =
            |bits, run: &Run| bits | (((image >> run.to) as u64 ^ run.flip as u64) & run.mask) << run.from;
        (self.runs.iter().fold(0, gather) ^ self.sign).wrapping_sub(self.sign) as i64
    }

    /// The least and the greatest number that it holds.
    pub fn bounds(&self) -> (i64, i64) {
        (self.sign.wrapping_neg() as i64, (self.stored & !self.sign).min(i64::MAX as u64) as i64)
    }
}
