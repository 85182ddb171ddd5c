//! What a rule's result may use without an instruction: variables, constant registers, numbers and relocations.

use std::collections::HashSet;

use dag_core::description::Description;
use dag_core::id::ImmId;
use dag_core::ty::{Ty, low_mask, sign_extend};

use super::constants::{Constants, accepts, literal};
use super::operators::relocation;
use super::pattern::{Pattern, SPECIAL, VARIABLES};
use super::samples::{SAMPLES, Samples};

/// Stands for bits that nothing defines, and so that no result may depend on.
pub const JUNK: u64 = 0x9e37_79b9_7f4a_7c15;

pub struct Leaf {
    pub text: String,
    /// At each sample.
    pub values: Vec<u64>,
}

pub struct Leaves<'a> {
    pub description: &'a Description,
    pub pattern: &'a Pattern,
    pub samples: &'a Samples,
}

impl Leaves<'_> {
    fn input(&self, position: usize) -> impl Iterator<Item = u64> {
        self.samples.inputs.iter().map(move |inputs| inputs[position])
    }

    pub fn registers(&self) -> Vec<(Ty, Leaf)> {
        let (description, mut leaves) = (self.description, Vec::new());
        for &(ty, class) in description.legal.iter().filter(|(ty, _)| !ty.is_vector()) {
            let mask = low_mask(ty.bits()) as u64;
            for part in self.pattern.parts() {
                let &Pattern::Variable(position, own) = part else { continue };
                let (name, junk) = (VARIABLES[position], JUNK & !low_mask(own.bits()) as u64);
                if description.class_of(own).is_some_and(|it| description[it].bank == description[class].bank)
                {
                    let text = if own == ty { name.to_owned() } else { format!("(view<{ty}> {name})") };
                    leaves.push((
                        ty,
                        Leaf { text, values: self.input(position).map(|it| (it | junk) & mask).collect() },
                    ));
                }
            }
            for register in description[class].constants.iter().map(|&register| &description[register]) {
                let leaf =
                    |value| Leaf { text: register.name.clone(), values: vec![value as u64 & mask; SAMPLES] };
                leaves.extend(register.constant.map(|value| (ty, leaf(value))));
            }
        }
        leaves
    }

    pub fn symbol(&self) -> Option<Leaf> {
        (*self.pattern == Pattern::Symbol)
            .then(|| Leaf { text: "$s".to_owned(), values: self.input(SPECIAL).collect() })
    }

    /// Those that `imm` accepts at every sample, with no two alike.
    pub fn immediates(&self, imm: ImmId, constants: &[Constants]) -> Vec<Leaf> {
        let ty = self.description[imm].ty;
        let mut leaves = Vec::from_iter(self.numbers(ty, constants).into_iter().map(|number| {
            let value = sign_extend(number as u128, ty.bits());
            Leaf { text: literal(value), values: vec![value as u64; SAMPLES] }
        }));
        leaves.extend(self.computed(ty, constants));
        leaves.extend(self.relocations(ty));
        let mut seen = HashSet::new();
        leaves.retain_mut(|Leaf { values, .. }| {
            values.iter_mut().for_each(|value| *value &= low_mask(ty.bits()) as u64);
            let mut runs = values.chunk_by(PartialEq::eq);
            runs.all(|run| accepts(self.description, imm, run[0].into())) && seen.insert(values.clone())
        });
        leaves
    }

    /// The numbers that tricks with bits commonly need, and what the formulas make of the pattern's own.
    fn numbers(&self, ty: Ty, constants: &[Constants]) -> Vec<i128> {
        let width = i128::from(ty.bits());
        let mut numbers = vec![0, 1, -1, width - 1, width / 2, 0xff, 0xffff];
        for key in self.pattern.keys().into_iter().filter(|key| key.second != Ty::VOID) {
            numbers.extend([key.subject, key.second].map(|it| width - i128::from(it.bits())));
        }
        for (value, own) in self.pattern.literals() {
            let formulas = constants.iter().filter(|it| it.ty == own).flat_map(|it| &it.formulas);
            numbers.extend(formulas.filter_map(|formula| formula.at(self.description, value)));
        }
        numbers
    }

    fn computed(&self, ty: Ty, constants: &[Constants]) -> Vec<Leaf> {
        let parts = self.pattern.parts();
        let Some(own) = constants.iter().find(|it| parts.contains(&&Pattern::Constant(it.ty))) else {
            return Vec::new();
        };
        Vec::from_iter(own.formulas.iter().filter_map(|formula| {
            let at =
                |constant: u64| Some(formula.at(self.description, constant.cast_signed().into())? as u64);
            let is_call = formula.text.starts_with(char::is_alphabetic);
            let text = match &*formula.text {
                "$c" if own.ty == ty => formula.text.clone(),
                text if is_call => format!("#{text}"),
                text => format!("#({text})"),
            };
            Some(Leaf { text, values: self.input(SPECIAL).map(at).collect::<Option<_>>()? })
        }))
    }

    fn relocations(&self, ty: Ty) -> impl Iterator<Item = Leaf> {
        let suitable = self
            .description
            .relocations
            .iter()
            .filter(move |it| it.ty == ty && *self.pattern == Pattern::Symbol);
        suitable.filter_map(|it| {
            let mut function = relocation(self.description, &it.sem)?;
            let values =
                self.input(SPECIAL).map(|address| function.run(|_| address, JUNK)).collect::<Option<_>>()?;
            Some(Leaf { text: format!("({} $s)", it.name), values })
        })
    }
}
