//! Says why an instruction can't be encoded with some operands, and what would fit.

use crate::error::either;
use crate::layout::{Layout, Slots, Values, Variant};
use crate::set::{Kind, ModifierId};
use crate::syntax::Line;
use crate::{Error, Isa, Value, samples};

/// A range of no more values than this is listed.
const MOST_LISTED: usize = 6;

pub struct Misfit<'m> {
    pub isa: &'m Isa<'m>,
    pub variant: &'m Variant,
    pub line: &'m Line,
    pub mode: u128,
}

impl Misfit<'_> {
    /// `symbolic` has the operands whose values aren't known yet.
    #[cold]
    pub fn explain(&self, values: &Values, symbolic: &[(usize, Value)]) -> Error {
        let (isa, variant) = (self.isa, self.variant);
        let unknown: Slots = symbolic.iter().fold(0, |all, &(slot, _)| all | 1 << slot);
        let fits = |it: &&Layout| it.encode(isa, variant, values, unknown, it.mode_near(self.mode)).is_some();
        let fitting = || variant.layouts.iter().filter(fits);
        if let (None, Some(layout)) = (fitting().find(|it| it.suits(self.mode)), fitting().next_back()) {
            let bit = (layout.mode_near(self.mode) ^ self.mode).trailing_zeros();
            let state = if self.mode >> bit & 1 == 0 { "on" } else { "off" };
            return format!("this instruction needs `{}` to be {state}", isa.mode_name(bit)).into();
        }
        let mut numbers = (0..variant.kinds.len()).filter(|&slot| unknown >> slot & 1 == 0);
        if let Some(slot) = numbers.find(|&slot| !self.admits(slot, values[slot])) {
            return self.out_of_range(slot);
        }
        match symbolic.iter().find(|&&(slot, value)| !self.modifiers(slot).contains(&value.modifier)) {
            Some(&(slot, _)) => self.no_fixup(slot),
            None => "this instruction has no encoding for these operands together".into(),
        }
    }

    fn at(&self, slot: usize, message: String) -> Error {
        Error { span: self.line.arguments[slot].span, ..message.into() }
    }

    /// Whether some layout takes the value, whatever the other operands are.
    fn admits(&self, slot: usize, value: i64) -> bool {
        let mut values = Values::default();
        values[slot] = value;
        let (isa, variant, only) = (self.isa, self.variant, 1 << slot);
        variant.layouts.iter().any(|layout| {
            let mut checks = layout.checks.iter().filter(|check| check.slots() == only);
            let mut fields = layout.fields.iter().filter(|field| field.slots() == only);
            checks.all(|check| check.holds(isa, variant, &values, self.mode))
                && fields.all(|it| {
                    it.indirect_number(isa, variant, &values, self.mode).and_then(|n| it.store(n)).is_some()
                })
        })
    }

    #[cold]
    pub fn out_of_range(&self, slot: usize) -> Error {
        let isa = self.isa;
        let (candidates, print) = match self.variant.kinds[slot] {
            Some(Kind::Register(numbering)) => {
                let all = isa.set[numbering].registers.iter().enumerate();
                let fitting =
                    all.filter(|&(number, _)| self.admits(slot, number as i64)).filter_map(|(_, it)| *it);
                let bits = isa.set[numbering].bits.into();
                let names: Vec<_> =
                    fitting.map(|it| format!("`{}`", isa.description[it].asm_at(bits))).collect();
                return self
                    .at(slot, "this register can't be encoded here".into())
                    .help(format!("use {}", either(&names)));
            }
            Some(Kind::Immediate(imm)) => (samples::accepted(isa, imm), &isa.description[imm].print),
            _ => (samples::boundaries(64), &None),
        };
        let fitting = candidates.into_iter().filter(|&value| self.admits(slot, value));
        let mut written: Vec<i64> = fitting.filter_map(|value| isa.call(print, value)).collect();
        written.sort_unstable();
        written.dedup();
        let error = self.at(slot, "this number doesn't fit".into());
        let step = 1_u64 << written.iter().map(|value| value.trailing_zeros()).min().unwrap_or(0).min(63);
        match written[..] {
            [] => error,
            [least, .., most] if written.len() > MOST_LISTED => {
                let kind = if step == 1 { "a number".to_owned() } else { format!("a multiple of {step}") };
                error.help(format!("use {kind} from {least} to {most}"))
            }
            _ => error.help(format!("use {}", either(&Vec::from_iter(written.iter().map(i64::to_string))))),
        }
    }

    /// The ways in which a symbol can be written in a slot.
    fn modifiers(&self, slot: usize) -> Vec<Option<ModifierId>> {
        let fields = self.variant.layouts.iter().filter_map(|it| Some(&it.fields[it.field_of(slot)?]));
        let fixups = fields.flat_map(|field| &field.fixups);
        let mut modifiers: Vec<_> =
            fixups.flat_map(|&fixup| self.isa.set[fixup].modifiers.iter().copied()).collect();
        modifiers.sort_unstable();
        modifiers.dedup();
        modifiers
    }

    fn no_fixup(&self, slot: usize) -> Error {
        let written = |modifier: Option<ModifierId>| match modifier.map(|id| &self.isa.set[id]) {
            Some(modifier) => format!("`{}symbol{}`", modifier.before, modifier.after),
            None => "a bare symbol".to_owned(),
        };
        let choices: Vec<_> = ["a number".to_owned()]
            .into_iter()
            .chain(self.modifiers(slot).into_iter().map(written))
            .collect();
        self.at(slot, "no fixup can put this value here".into()).help(format!("use {}", either(&choices)))
    }
}
