//! Looks for bytes that decode as two instructions, and for two instructions that are written alike.

use assembly::decode::Decoded;
use assembly::layout::{Layout, Variant};
use assembly::set::{Alternative, Definition, InstructionId, Kind, MAX_LENGTH, Role, Segment};
use assembly::{InstructionSet, Isa};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use crate::diagnostic::{Code, Diagnostic};
use crate::parallel::map_in_parallel;

/// How many patterns of the open bits are tried on two layouts that overlap.
const ATTEMPTS: u128 = 48;
/// After so many patterns that both read alike, two layouts are taken to agree.
const AGREEMENTS: usize = 3;
/// An odd number without a pattern, whose multiples fill the open bits.
const SCRAMBLER: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

/// The constant bits of an alternative, whatever the forms of its operands. They are in the order of memory.
#[derive(Clone, Copy)]
struct Outline {
    instruction: InstructionId,
    alternative: usize,
    constant: u128,
    fixed: u128,
}

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let set = subject.isa.set;
    let plain = (0..set.instructions.len()).map(InstructionId::new).filter(|&id| set[id].role == Role::Plain);
    let mut outlines = Vec::new();
    for id in plain {
        let stored = set[id]
            .definition
            .alternatives
            .iter()
            .enumerate()
            .filter(|(_, it)| it.lines.is_none() && !it.is_alias);
        outlines
            .extend(stored.map(|(position, alternative)| outline(subject.isa, id, position, alternative)));
    }
    let mut pairs = Vec::new();
    overlapping(&outlines, 0, &mut pairs);
    pairs.retain(|&(one, other)| !differ_only_in_constants(set, one, other));
    // The forms of an operand must differ too. One instruction that stores it shows that.
    let mut seen = FxHashSet::default();
    for &outline in outlines.iter().rev() {
        let operands = set[outline.instruction].definition.operands();
        pairs.extend(
            (operands.filter(|&(_, operand, _)| seen.insert(operand)).count() > 0)
                .then_some((outline, outline)),
        );
    }
    let mut clashes: Vec<_> =
        map_in_parallel(&pairs, None, |&pair| clash(subject, pair)).into_iter().flatten().collect();
    clashes.dedup_by(|later, earlier| later.message == earlier.message);
    clashes.extend(written_alike(subject));
    clashes
}

fn outline(isa: &Isa, instruction: InstructionId, position: usize, alternative: &Alternative) -> Outline {
    let definition = &isa.set[instruction].definition;
    let mut outline = Outline { instruction, alternative: position, constant: 0, fixed: 0 };
    let mut start = 0;
    for unit in alternative.segments.split(|&segment| segment == Segment::UnitEnd) {
        let (mut constant, mut fixed, mut bits) = (0_u128, 0_u128, 0);
        for &segment in unit {
            let width = piece_width(isa, definition, segment).unwrap_or(segment.width());
            (constant, fixed, bits) =
                (constant.unbounded_shl(width), fixed.unbounded_shl(width), bits + width);
            if let Segment::Constant { value, .. } = segment {
                (constant, fixed) = (constant | u128::from(value), fixed | ((1 << width) - 1));
            }
        }
        // A piece that is a unit by itself may have any length, so nothing is known of what follows it.
        let mut stored = unit.iter().filter(|segment| !matches!(segment, Segment::Demand { .. }));
        if let (Some(Segment::Piece { .. }), None) = (stored.next(), stored.next()) {
            break;
        }
        outline.constant |= isa.in_memory(constant, (bits / 8) as u8).unbounded_shl(start);
        outline.fixed |= isa.in_memory(fixed, (bits / 8) as u8).unbounded_shl(start);
        start += bits;
    }
    outline
}

fn piece_width(isa: &Isa, definition: &Definition, segment: Segment) -> Option<u32> {
    let Segment::Piece { param, piece, .. } = segment else { return None };
    let Kind::Operand { operand, .. } = definition.params[usize::from(param)].kind else { return None };
    let first = &isa.set[isa.set[operand].forms[0]].alternatives[0];
    Some(first.piece(piece).iter().map(|segment| segment.width()).sum())
}

/// Finds the pairs that agree wherever both have constants. It splits the list by each bit that they all fix.
fn overlapping(outlines: &[Outline], compared: u128, pairs: &mut Vec<(Outline, Outline)>) {
    let common = outlines.iter().fold(!compared, |all, outline| all & outline.fixed);
    if common != 0 && outlines.len() > 1 {
        let mut sorted = outlines.to_vec();
        sorted.sort_by_key(|outline| outline.constant & common);
        let groups = sorted.chunk_by(|one, other| (one.constant ^ other.constant) & common == 0);
        return groups.for_each(|group| overlapping(group, compared | common, pairs));
    }
    for (at, &later) in outlines.iter().enumerate() {
        for &earlier in &outlines[..at] {
            if (earlier.constant ^ later.constant) & earlier.fixed & later.fixed == 0 {
                pairs.push((earlier, later));
            }
        }
    }
}

/// Such alternatives are distinct even where those constants follow a piece of any length.
fn differ_only_in_constants(set: &InstructionSet, one: Outline, other: Outline) -> bool {
    let [(first, first_kinds), (second, second_kinds)] = [one, other].map(|it| {
        let definition = &set[it.instruction].definition;
        (&definition.alternatives[it.alternative].segments, definition.params.iter().map(|param| param.kind))
    });
    let is_alike = |pair: (&Segment, &Segment)| match pair {
        (Segment::Constant { width, .. }, Segment::Constant { width: other, .. }) => width == other,
        (one, other) => one == other,
    };
    first != second
        && first.len() == second.len()
        && first.iter().zip(second).all(is_alike)
        && first_kinds.eq(second_kinds)
}

/// A layout, with its constant bits in the order of memory.
#[derive(Clone, Copy)]
struct Reading<'i> {
    variant: &'i Variant,
    layout: &'i Layout,
    constant: u128,
    fixed: u128,
}

impl<'i> Reading<'i> {
    fn all_of(isa: &'i Isa, outline: Outline) -> Vec<Reading<'i>> {
        let mut all = Vec::new();
        for variant in isa.variants_of(outline.instruction).map(|id| isa.variant(id)) {
            for layout in
                variant.layouts.iter().filter(|it| it.alternative == outline.alternative && !it.is_alias)
            {
                let [constant, fixed] =
                    [layout.constant, layout.fixed].map(|it| isa.in_memory(it, layout.length));
                all.push(Reading { variant, layout, constant, fixed });
            }
        }
        all
    }

    fn is_special_case_of(self, other: Reading) -> bool {
        other.fixed & !self.fixed == 0
            && self.layout.specificity(self.variant) > other.layout.specificity(other.variant)
    }

    fn decode(self, isa: &Isa, bytes: &[u8]) -> Option<Decoded<'i>> {
        self.layout.decode(isa, self.variant, isa.image(bytes, self.layout.length)?, 0)
    }
}

fn clash(subject: &Subject, (earlier, later): (Outline, Outline)) -> Option<Diagnostic> {
    let isa = subject.isa;
    let (firsts, seconds) = (Reading::all_of(isa, earlier), Reading::all_of(isa, later));
    let is_itself = (earlier.instruction, earlier.alternative) == (later.instruction, later.alternative);
    let mut pairs = firsts.iter().enumerate().flat_map(|(at, &first)| {
        seconds[if is_itself { at + 1 } else { 0 }..].iter().map(move |&second| (first, second))
    });
    let (bytes, first, second) = pairs.find_map(|(first, second)| {
        let is_apart = (first.constant ^ second.constant) & first.fixed & second.fixed != 0
            || first.layout.needs & second.layout.forbids | first.layout.forbids & second.layout.needs != 0
            || first.is_special_case_of(second)
            || second.is_special_case_of(first);
        let length = usize::from(first.layout.length.max(second.layout.length));
        let read_by_both = (0..if is_apart { 0 } else { ATTEMPTS }).filter_map(|attempt| {
            let open = attempt.wrapping_mul(SCRAMBLER).rotate_right(61) & !(first.fixed | second.fixed);
            let bytes: [u8; MAX_LENGTH] = (open | first.constant | second.constant).to_le_bytes();
            Some((bytes, [first.decode(isa, &bytes)?, second.decode(isa, &bytes)?]))
        });
        read_by_both.take(AGREEMENTS).find_map(|(bytes, both)| {
            let [one, other] = both.map(|it| it.print(isa, &|distance| format!(".{distance:+}")));
            (one != other).then(|| (bytes[..length].to_vec(), one, other))
        })
    })?;
    let bytes = Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).join(" ");
    let [earlier_name, later_name] = [earlier, later].map(|it| &isa.set[it.instruction].definition.name);
    let [earlier_span, later_span] =
        [earlier, later].map(|it| subject.sources.span(&subject.encodings.origins[it.instruction.index()]));
    let help = "correct the bits, or where one only stands for the other, give its `Encoding` `alias = true`";
    Some(
        match earlier.instruction == later.instruction {
            true => Diagnostic::error(
                Code::NoRoundTrip,
                format!("`{later_name}` has the same bits for different operands"),
            )
            .at(later_span, format!("`{bytes}` is both `{first}` and `{second}`")),
            false => Diagnostic::error(
                Code::SameBits,
                format!("`{later_name}` and `{earlier_name}` have the same bits"),
            )
            .at(later_span, format!("`{bytes}` is `{second}`"))
            .also(earlier_span, format!("and it is `{first}`")),
        }
        .help(help),
    )
}

fn written_alike(subject: &Subject) -> Vec<Diagnostic> {
    let (set, mut first_with) = (subject.isa.set, FxHashMap::default());
    let span = |index: usize| subject.sources.span(&subject.encodings.origins[index]);
    let again = set.instructions.iter().enumerate().filter_map(|(index, instruction)| {
        let Definition { name, params, spellings, .. } = &instruction.definition;
        let spelling = spellings.first()?;
        // All numbers are written alike.
        let shape = |hole: &assembly::set::Hole| match params[usize::from(hole.param)].kind {
            Kind::Register(numbering) => (1, numbering.0, hole.bits),
            Kind::Operand { operand, .. } => (2, operand.0, hole.form.map_or(u16::MAX, |form| form.0)),
            _ => (0, 0, 0),
        };
        let first = *first_with
            .entry((&spelling.text, Vec::from_iter(spelling.holes.iter().map(shape))))
            .or_insert(index);
        let message = || {
            format!(
                "`{name}` is written like `{}`, so the assembler never uses it",
                set.instructions[first].definition.name
            )
        };
        let help = "make them one record, with the encodings of both as alternatives";
        (first != index).then(|| {
            Diagnostic::error(Code::SameBits, message())
                .at(span(index), "")
                .also(span(first), "this comes first")
                .help(help)
        })
    });
    again.collect()
}
