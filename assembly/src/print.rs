//! Writes an instruction as text.

use std::fmt::Write;

use crate::decode::Decoded;
use crate::layout::{Values, Variant};
use crate::set::{Definition, Dialect, Kind, Spelling, marked_hole};
use crate::{Codec, Isa};

impl Definition {
    /// The spellings for these values of its parameters.
    fn spellings_for<'d>(&'d self, values: &'d [i64]) -> impl Iterator<Item = &'d Spelling> {
        let is_meant = |&(param, number): &(u8, u8)| values[usize::from(param)] == i64::from(number);
        self.spellings.iter().filter(move |it| !it.is_infix && it.conditions.iter().all(is_meant))
    }
}

impl Variant {
    /// Whether each number that stands for a condition has a name.
    pub(crate) fn is_spelled(&self, isa: &Isa, values: &Values) -> bool {
        let definition = &isa.set[self.id.instruction].definition;
        let mut forms = definition.operands().zip(&self.forms);
        definition.spellings_for(values).next().is_some()
            && forms
                .all(|((_, _, first), &form)| isa.set[form].spellings_for(&values[first..]).next().is_some())
    }
}

/// How to write one instruction.
pub struct Style<'s> {
    pub dialect: Dialect,
    /// Which of the spellings in that dialect to use, of the instruction and of each form.
    pub spelling: usize,
    /// The text for a slot, in place of its number.
    pub replace: &'s dyn Fn(usize) -> Option<String>,
}

impl Decoded<'_> {
    /// `label` gives the text for a place, by its distance from the start of the instruction.
    pub fn print(&self, isa: &Isa, label: &dyn Fn(i64) -> String) -> String {
        let replace = |slot| self.distance(isa, slot).map(label);
        self.print_as(isa, &Style { dialect: Dialect::Usual, spelling: 0, replace: &replace })
            .unwrap_or_default()
    }

    /// For a slot that holds a label, its distance from the start of the instruction.
    pub fn distance(&self, isa: &Isa, slot: usize) -> Option<i64> {
        self.variant.kinds[slot].filter(|&kind| kind == Kind::Label)?;
        let field = &self.layout.fields[self.layout.field_of(slot)?];
        let mut fixups = field.fixups.iter().map(|&fixup| &isa.set[fixup]);
        let (origin, fixup) = fixups.find_map(|fixup| Some((self.layout.origin(field, fixup)?, fixup)))?;
        Some(origin.wrapping_add(isa.argument_for(&fixup.value, self.values[slot])?))
    }

    /// It gives nothing if the dialect has no spelling for these operands.
    pub fn print_as(&self, isa: &Isa, style: &Style) -> Option<String> {
        let mut text = String::new();
        self.write(isa, style, &isa.set[self.variant.id.instruction].definition, 0, &mut text)?;
        Some(text)
    }

    fn write(
        &self,
        isa: &Isa,
        style: &Style,
        definition: &Definition,
        first: usize,
        text: &mut String,
    ) -> Option<()> {
        let values = &self.values[first..];
        let form_of = |param: u8| {
            let position = definition.operands().position(|(index, ..)| index == usize::from(param));
            position.map(|position| self.variant.forms[position])
        };
        // A spelling that leaves an operand out stands for zero.
        let is_complete = |spelling: &Spelling| {
            (0..definition.params.len() as u8).all(|param| {
                let hole = spelling.holes.iter().find(|hole| hole.param == param);
                match (hole, definition.params[usize::from(param)].kind) {
                    (Some(hole), _) => hole.form.is_none() || hole.form == form_of(param),
                    (None, Kind::Condition) => true,
                    (None, Kind::Operand { .. }) => false,
                    (None, _) => {
                        values[usize::from(param)] == 0
                            && (style.replace)(first + usize::from(param)).is_none()
                    }
                }
            })
        };
        let suitable =
            definition.spellings_for(values).filter(|it| it.dialect == style.dialect && is_complete(it));
        let suitable: Vec<_> = suitable.collect();
        let spelling = suitable.get(style.spelling % suitable.len().max(1))?;
        for character in spelling.text.chars() {
            let Some(hole) = marked_hole(character).and_then(|index| spelling.holes.get(index)) else {
                text.push(character);
                continue;
            };
            let (param, slot) = (usize::from(hole.param), first + usize::from(hole.param));
            match definition.params[param].kind {
                Kind::Operand { first_part, .. } => {
                    self.write(isa, style, &isa.set[form_of(hole.param)?], first_part.into(), text)?;
                }
                _ if let Some(replacement) = (style.replace)(slot) => text.push_str(&replacement),
                Kind::Register(numbering) => {
                    let name =
                        isa.description[isa.set[numbering].register(values[param])?].asm_at(hole.bits.into());
                    let bare = name.strip_prefix(&isa.set.object.register_prefix);
                    text.push_str(bare.filter(|_| style.dialect == Dialect::Intel).unwrap_or(name));
                }
                Kind::Immediate(imm) => {
                    write!(text, "{}", isa.call(&isa.description[imm].print, values[param])?).ok()?
                }
                Kind::Symbol | Kind::Label | Kind::Condition => write!(text, "{}", values[param]).ok()?,
            }
        }
        Some(())
    }
}

impl Spelling {
    /// The text with a word for each hole, such as `lw <d>, <offset>(<base>)`.
    pub fn outline(&self, isa: &Codec, definition: &Definition) -> String {
        let word = |character| {
            let Some(hole) = marked_hole(character).and_then(|index| self.holes.get(index)) else {
                return String::from(character);
            };
            let name = match definition.params[usize::from(hole.param)].kind {
                _ if let Some(form) = hole.form => &isa.set[form].name,
                Kind::Register(numbering) => &isa.set[numbering].name,
                Kind::Immediate(imm) => &isa.description[imm].name,
                Kind::Operand { operand, .. } => &isa.set[operand].name,
                Kind::Symbol | Kind::Condition => "symbol",
                Kind::Label => "label",
            };
            format!("<{name}>")
        };
        self.text.chars().map(word).collect()
    }
}
