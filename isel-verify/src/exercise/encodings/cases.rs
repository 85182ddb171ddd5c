//! Lines of assembly that between them use every alternative, form, spelling and fixup.

use assembly::decode::Decoded;
use assembly::layout::{Layout, Values, Variant};
use assembly::set::{Dialect, FixupId, InstructionId, Kind};
use assembly::{Isa, Style, samples};

/// How often bits are drawn for one case before its layout counts as having no operands.
const DRAWS: usize = 64;
/// A fixup of a form is tried with so many instructions.
const USES_OF_A_FORMS_FIXUP: usize = 8;
/// A distance that any branch reaches.
const NEAR: i64 = 16;
const SYMBOL: &str = "elsewhere";

pub struct Case {
    pub instruction: InstructionId,
    pub alternative: usize,
    pub text: String,
    pub dialect: Dialect,
    pub mode: u128,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Bits,
    /// The fixup is for a label or not. An assembler may leave anything in the field of a label that it can't reach.
    Fixup {
        is_label: bool,
    },
    /// Another assembler may choose other instructions for the same work.
    Lines,
}

pub struct Generator<'g> {
    isa: &'g Isa<'g>,
    mode: u128,
    /// The features that some instruction needs, which `lines` may lead to.
    extensions: u128,
    random: fastrand::Rng,
    form_fixup_uses: Vec<usize>,
    pub cases: Vec<Case>,
}

impl<'g> Generator<'g> {
    /// `mode` is the one that cases keep to, as far as their alternatives allow.
    pub fn new(isa: &'g Isa<'g>, mode: u128) -> Self {
        let form_fixup_uses = vec![0; isa.set.fixups.len()];
        let alternatives = isa.set.instructions.iter().flat_map(|it| &it.definition.alternatives);
        let extensions = alternatives.fold(0, |all, it| all | it.needs) & !isa.option_bits();
        Generator {
            isa,
            mode,
            extensions,
            random: fastrand::Rng::with_seed(1),
            form_fixup_uses,
            cases: Vec::new(),
        }
    }

    /// Adds about `samples` cases for each alternative, and at least one for each layout.
    pub fn add(&mut self, id: InstructionId, samples: usize) {
        let isa = self.isa;
        let variants = isa.variants_of(id).map(|id| isa.variant(id));
        let fixed = isa.description.module_features();
        let mut layouts =
            Vec::from_iter(variants.flat_map(|it| it.layouts.iter().map(move |layout| (it, layout))));
        layouts.retain(|(_, layout)| (layout.mode_near(self.mode) ^ self.mode) & fixed == 0);
        let rounds = (samples * isa.set[id].definition.alternatives.len()).div_ceil(layouts.len().max(1));
        let mut tried: Vec<FixupId> = Vec::new();
        for (position, &(variant, layout)) in layouts.iter().enumerate() {
            // Earlier alternatives are turned off where they can be, so that this one is chosen.
            let earlier = layouts[..position].iter().fold(0, |needs, (_, it)| needs | it.needs);
            let usual = if layout.has_lines { self.mode | self.extensions } else { self.mode };
            let mode = layout.mode_near(usual & !earlier & !fixed | self.mode & fixed);
            let rounds = if layout.fields.is_empty() && !layout.has_lines { rounds.min(3) } else { rounds };
            for round in 0..rounds {
                // Under some ABIs an assembler refuses odd registers, so the first case avoids them where it can.
                let mut drawn = (0..DRAWS).filter_map(|_| self.operands(variant, layout, mode));
                let Some(first) = drawn.next() else { break };
                let operands = match round == 0 && has_odd_register(&first) {
                    true => drawn.find(|it| !has_odd_register(it)).unwrap_or(first),
                    false => first,
                };
                let purpose = if layout.has_lines { Purpose::Lines } else { Purpose::Bits };
                let replace = |slot| match variant.kinds[slot] {
                    Some(Kind::Label) if layout.has_lines => Some(format!(".{NEAR:+}")),
                    Some(Kind::Symbol) if layout.has_lines => Some(SYMBOL.to_owned()),
                    _ => operands.distance(isa, slot).map(|distance| format!(".{distance:+}")),
                };
                if !has_odd_distance(isa, &operands) {
                    self.push(operands, mode, purpose, position + round, &replace);
                }
                if round == 0 {
                    self.add_fixups(operands, mode, &mut tried);
                }
            }
        }
    }

    fn operands(&mut self, variant: &'g Variant, layout: &'g Layout, mode: u128) -> Option<Decoded<'g>> {
        let (isa, random) = (self.isa, &mut self.random);
        if !layout.has_lines {
            return samples::draw(isa, variant, layout, mode, &mut || random.u64(..));
        }
        let mut values = Values::default();
        for (value, kind) in values.iter_mut().zip(&variant.kinds) {
            *value = match *kind {
                Some(Kind::Immediate(imm)) => random.choice(samples::accepted(isa, imm))?,
                Some(Kind::Register(numbering)) => {
                    let number = random.usize(..isa.set[numbering].registers.len().max(1)) as i64;
                    isa.set[numbering].register(number).map(|_| number)?
                }
                _ => 0,
            };
        }
        let mut fitting = variant
            .layouts
            .iter()
            .filter(|it| it.suits(mode) && it.encode(isa, variant, &values, 0, mode).is_some());
        std::ptr::eq(fitting.next()?, layout).then_some(Decoded { variant, layout, values })
    }

    /// `turn` chooses among the dialects and the spellings.
    fn push(
        &mut self,
        operands: Decoded,
        mode: u128,
        purpose: Purpose,
        turn: usize,
        replace: &dyn Fn(usize) -> Option<String>,
    ) {
        let spelling = self.random.usize(..);
        let styles = [(Dialect::Usual, 0), (Dialect::Usual, spelling), (Dialect::Intel, spelling)];
        let print = |(dialect, spelling)| {
            Some((dialect, operands.print_as(self.isa, &Style { dialect, spelling, replace })?))
        };
        if let Some((dialect, text)) = print(styles[turn % styles.len()]).or_else(|| print(styles[0])) {
            let (instruction, alternative) = (operands.variant.id.instruction, operands.layout.alternative);
            self.cases.push(Case { instruction, alternative, text, dialect, mode, purpose });
        }
    }

    fn add_fixups(&mut self, operands: Decoded, mode: u128, tried: &mut Vec<FixupId>) {
        let set = self.isa.set;
        for field in &operands.layout.fields {
            let Some(slot) = field.value_slot() else { continue };
            let is_in_form = slot >= set[operands.variant.id.instruction].definition.params.len();
            for &fixup in field.fixups.iter().filter(|&&fixup| set[fixup].elf.is_some()) {
                let uses = &mut self.form_fixup_uses[fixup.index()];
                if tried.contains(&fixup) || is_in_form && *uses >= USES_OF_A_FORMS_FIXUP {
                    continue;
                }
                *uses += usize::from(is_in_form);
                tried.push(fixup);
                let symbol =
                    if set[fixup].thread_local { format!("{SYMBOL}_in_thread") } else { SYMBOL.to_owned() };
                let written = match set[fixup].modifiers.first().copied().flatten().map(|id| &set[id]) {
                    Some(modifier) => format!("{}{symbol}{}", modifier.before, modifier.after),
                    None => symbol,
                };
                let purpose = Purpose::Fixup { is_label: operands.variant.kinds[slot] == Some(Kind::Label) };
                self.push(operands, mode, purpose, 0, &|other| (other == slot).then(|| written.clone()));
            }
        }
    }
}

fn has_odd_register(operands: &Decoded) -> bool {
    let mut slots = operands.variant.kinds.iter().zip(operands.values);
    slots.any(|(kind, number)| matches!(kind, Some(Kind::Register(_))) && number % 2 == 1)
}

/// Whether a label's field holds something other than its distance, or a distance too long for a file of any size.
fn has_odd_distance(isa: &Isa, operands: &Decoded) -> bool {
    const FURTHEST: u64 = 1 << 30;
    operands.layout.fields.iter().any(|field| {
        let distance = field.value_slot().and_then(|slot| operands.distance(isa, slot));
        distance.is_some_and(|it| {
            it.unsigned_abs() > FURTHEST || field.fixups.iter().any(|&it| isa.set[it].value.is_some())
        })
    })
}
