//! Checks each instruction by itself: what it stores can be read back, and each of its alternatives has a use.

use assembly::decode::Decoded;
use assembly::layout::Values;
use assembly::set::{Alternative, Definition, InstructionId, Kind, Segment, Source};
use assembly::syntax::Statement;
use assembly::{VariantId, samples};
use dag_core::id::ImmId;

use super::Subject;
use crate::diagnostic::{Code, Diagnostic};

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let set = subject.isa.set;
    let definitions = || set.instructions.iter().map(|it| &it.definition).chain(&set.forms);
    let mut is_stored = vec![false; set.immediates.len()];
    for param in definitions().flat_map(|definition| &definition.params) {
        if let Kind::Immediate(imm) = param.kind {
            is_stored[imm.index()] = true;
        }
    }
    let stored = (0..is_stored.len()).filter(|&index| is_stored[index]);
    let mut diagnostics: Vec<_> = stored.filter_map(|index| immediate(subject, ImmId::new(index))).collect();
    let mut visits = vec![Visit::Not; set.instructions.len()];
    for id in (0..set.instructions.len()).map(InstructionId::new) {
        diagnostics.extend(lines(subject, id, &mut visits, 0).err());
        diagnostics.extend(computed(subject, id).or_else(|| hidden(subject, id)));
    }
    diagnostics
}

fn immediate(subject: &Subject, imm: ImmId) -> Option<Diagnostic> {
    let isa = subject.isa;
    let (described, functions) = (&isa.description[imm], &isa.set[imm]);
    let error = |message: &str, label: String| {
        Diagnostic::error(Code::NoRoundTrip, format!("in `{}`, {message}", described.name))
            .at(subject.encodings.imms[imm.index()], label)
    };
    let shown = |value: Option<i64>| value.map_or("nothing".to_owned(), |value| value.to_string());
    if described.print.is_none() && functions.parse.is_none() && functions.encode.is_none() {
        return None;
    }
    samples::accepted(isa, imm).into_iter().find_map(|value| {
        let (written, stored) = (isa.call(&described.print, value), isa.call(&functions.encode, value));
        let read = written.and_then(|written| isa.read_immediate(imm, written));
        if read.is_none_or(|read| !isa.accepts(imm, read) || isa.call(&described.print, read) != written) {
            let label = format!("{value} is printed as {}, which is read as {}", shown(written), shown(read));
            return Some(
                error("`parse` doesn't undo `print`", label)
                    .help("give it `parse(n) = EXPR;`, the reverse of `print`"),
            );
        }
        let decoded = stored.and_then(|stored| isa.call(&functions.decode, stored));
        let label =
            || format!("{value} is stored as {}, which is decoded as {}", shown(stored), shown(decoded));
        (decoded != Some(value)).then(|| error("`decode` doesn't undo `encode`", label()))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Not,
    Open,
    Done,
}

/// Parses the `lines` of an instruction, and follows the instructions that always lead to further lines.
fn lines(subject: &Subject, id: InstructionId, visits: &mut [Visit], depth: usize) -> Result<(), Diagnostic> {
    const MAX_DEPTH: usize = 16;
    let (isa, definition) = (subject.isa, &subject.isa.set[id].definition);
    let error = |message: &str, label: String| {
        Diagnostic::error(Code::Lines, format!("the `lines` of `{}` {message}", definition.name))
            .at(subject.encodings.bits[id.index()], label)
    };
    match std::mem::replace(&mut visits[id.index()], Visit::Open) {
        Visit::Not if depth < MAX_DEPTH => {}
        Visit::Done => {
            visits[id.index()] = Visit::Done;
            return Ok(());
        }
        _ => return Err(error("don't end", "they lead back to this instruction, or too deep".into())),
    }
    let has_only_lines = |other: InstructionId| matches!(&isa.set[other].definition.alternatives[..], [only] if only.lines.is_some());
    let mut with_lines =
        (0..definition.alternatives.len()).filter(|&at| definition.alternatives[at].lines.is_some());
    let outcome = with_lines.try_for_each(|alternative| {
        let plan = isa.lines_plan(id, alternative).as_ref().map_err(|failure| {
            failure.help.iter().fold(error("don't assemble", failure.message.to_string()), Diagnostic::help)
        })?;
        plan.steps.iter().try_for_each(|step| match &step.statement {
            Statement::Instruction(line)
                if has_only_lines(line.variant.instruction) && has_only_lines(id) =>
            {
                lines(subject, line.variant.instruction, visits, depth + 1)
            }
            _ => Ok(()),
        })
    });
    visits[id.index()] = Visit::Done;
    outcome
}

/// Plain bits can always be read back, but computed ones may lose an operand.
fn computed(subject: &Subject, id: InstructionId) -> Option<Diagnostic> {
    let (isa, definition) = (subject.isa, &subject.isa.set[id].definition);
    definition.alternatives.iter().find(|it| !it.computed.is_empty() && !it.is_alias)?;
    let variant = isa.variant(VariantId { instruction: id, choice: 0 });
    let values_of = |kind: &Option<Kind>| match *kind {
        Some(Kind::Immediate(imm)) => samples::accepted(isa, imm),
        Some(Kind::Register(numbering)) => (0..isa.set[numbering].registers.len() as i64)
            .filter(|&it| isa.set[numbering].register(it).is_some())
            .collect(),
        _ => vec![0],
    };
    let candidates: Vec<Vec<i64>> = variant.kinds.iter().map(values_of).collect();
    for layout in variant.layouts.iter().filter(|layout| layout.is_decoded(&isa.set[id])) {
        for nth in 0..candidates.iter().map(Vec::len).max()? {
            let mut values = Values::default();
            for (slot, candidates) in candidates.iter().enumerate() {
                values[slot] = *candidates.get(nth % candidates.len().max(1))?;
            }
            let Some(image) = layout.encode(isa, variant, &values, 0, layout.needs) else { continue };
            let decoded = layout.decode(isa, variant, image, 0);
            if decoded.is_none_or(|decoded| decoded.values != values) {
                let text =
                    |decoded: Decoded| format!("`{}`", decoded.print(isa, &|distance| distance.to_string()));
                let label = format!(
                    "{} is decoded as {}",
                    text(Decoded { variant, layout, values }),
                    decoded.map_or("nothing".into(), text)
                );
                let error = Diagnostic::error(
                    Code::NoRoundTrip,
                    format!("the bits of `{}` don't give its operands back", definition.name),
                );
                return Some(
                    error
                        .at(subject.encodings.bits[id.index()], label)
                        .note("an operand that is stored only inside a computed number must lie from -128 to 255")
                        .help("give its `Imm` an `encode` and a `decode`, or mark the alternative with `alias = true`"),
                );
            }
        }
    }
    None
}

fn hidden(subject: &Subject, id: InstructionId) -> Option<Diagnostic> {
    let Definition { alternatives, name, .. } = &subject.isa.set[id].definition;
    let pairs = (0..alternatives.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
    let (earlier, later) =
        pairs.into_iter().find(|&(earlier, later)| hides(&alternatives[earlier], &alternatives[later]))?;
    let message = format!("alternative {} of `{name}` is never used", later + 1);
    let warning = Diagnostic::warning(Code::HiddenAlternative, message)
        .at(subject.encodings.bits[id.index()], format!("alternative {} fits whenever it does", earlier + 1));
    Some(
        warning
            .note("a unit with `?` makes two alternatives")
            .help("put the shorter one first, or give the earlier one a guard"),
    )
}

/// Whether `earlier` surely fits wherever `later` does.
fn hides(earlier: &Alternative, later: &Alternative) -> bool {
    let is_unguarded = earlier.needs & !later.needs == 0
        && earlier.forbids & !later.forbids == 0
        && earlier.tests.iter().all(|test| later.tests.contains(test));
    if !is_unguarded || earlier.lines.is_some() {
        return is_unguarded;
    }
    let stored = |alternative: &Alternative, wanted: Source| {
        alternative.segments.iter().fold(0_u64, |all, segment| match *segment {
            Segment::Bits { source, low, width, .. } if source == wanted => {
                all | u64::MAX >> (64 - width) << low
            }
            _ => all,
        })
    };
    let limits = |segment: &Segment| match *segment {
        Segment::Bits { source: Source::Param(_), .. } => false,
        Segment::Bits { .. } | Segment::Demand { .. } => {
            !later.segments.contains(segment) || earlier.computed != later.computed
        }
        _ => false,
    };
    let is_covered = |segment: &Segment| match *segment {
        Segment::Bits { source, .. } => stored(later, source) & !stored(earlier, source) == 0,
        Segment::Piece { .. } | Segment::Demand { .. } => earlier.segments.contains(segment),
        _ => true,
    };
    later.lines.is_none()
        && later.segments.iter().all(is_covered)
        && later.tests.iter().all(|test| earlier.tests.contains(test))
        && !earlier.segments.iter().any(limits)
        && later.fixups.iter().all(|fixup| earlier.fixups.contains(fixup))
}
