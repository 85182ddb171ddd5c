//! What a target's addresses can do with an index, as the forms in its description tell.

use serde::{Deserialize, Serialize};

use crate::description::{Description, ParamKind};
use crate::op::Op;
use crate::rule::Term;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Addressing {
    /// A form adds two registers.
    pub indexed: bool,
    /// A form shifts one of them first.
    scaled: bool,
    /// A form does that and adds a constant too.
    displaced: bool,
    /// Its branches test flags, which the step of a counter can set.
    pub has_flags: bool,
    /// How many registers can hold a pointer.
    pub registers: usize,
}

impl Addressing {
    pub(super) fn of(description: &Description) -> Addressing {
        let registers = description.class_of(description.pointer).map_or(0, |it| description[it].order.len());
        let mut found =
            Addressing { registers, has_flags: !description.conditions.is_empty(), ..Addressing::default() };
        let Some(&frame_form) = description.frame.forms.first() else { return found };
        for form in description[description[frame_form].operand].forms.iter().map(|&form| &description[form])
        {
            if form.parts.iter().filter(|part| matches!(part.kind, ParamKind::Register(_))).count() < 2 {
                continue;
            }
            let (mut sums, mut shifts) = (0, false);
            form.sem.body.walk(&mut |term| {
                sums += usize::from(matches!(term, Term::Node(node) if node.op == Op::Add));
                shifts |= matches!(term, Term::Node(node) if node.op == Op::Shl);
            });
            found.indexed = true;
            found.scaled |= shifts;
            found.displaced |= shifts && sums > 1;
        }
        found
    }

    /// Whether an access of so many bytes is likely to work out `base + index * scale + offset` by itself. A form that has
    /// no room for an offset is taken to scale only by the size of the access. A wrong guess costs only time.
    pub fn absorbs(self, scale: i64, offset: i64, bytes: u64) -> bool {
        match scale {
            1 | 2 | 4 | 8 if self.displaced => true,
            1 => self.indexed && offset == 0,
            _ => self.scaled && offset == 0 && scale as u64 == bytes && bytes <= 8,
        }
    }
}
