//! Chooses a register, memory or an immediate for each operand of inline assembly.

use dag_core::description::Constraint as Meaning;
use dag_core::id::{ClassId, FormId, RegId};
use dag_core::ty::Ty;
use llvm_reader::{self as ir, ValueKind};
use machine::mir::Operand;

use super::constraints::{Code, Constraint, Direction};
use super::registers::register_named;
use super::staging::staging;
use crate::translate::Translator;
use crate::{abi, calls};

/// A constraint with what the call gives for it.
pub(super) struct Demand<'t> {
    pub constraint: Constraint<'t>,
    /// The type of the operand itself, even if it is given by its address.
    pub ty: ir::Type,
    pub argument: Option<ir::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Choice {
    Register(Place),
    /// The register of this output.
    Tied(usize),
    Memory(FormId),
    Literal(Operand),
    Label,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub carrier: Ty,
    /// How many registers it takes. Several aren't adjacent, so the template can't name them.
    pub pieces: usize,
    pub fixed: Option<RegId>,
    /// The class that its constraint names, which may have only part of the bank.
    pub class: Option<ClassId>,
    /// The index of the description's constraint that moves it to or from another place.
    pub staged: Option<usize>,
}

impl Choice {
    /// Its register, or that of the output which it is tied to.
    pub fn place(self, all: &[Choice]) -> Option<Place> {
        match self {
            Choice::Register(place) => Some(place),
            Choice::Tied(output) => all[output].place(all),
            _ => None,
        }
    }
}

pub(super) const MAX_PIECES: usize = 2;

impl Translator<'_> {
    /// Takes the first alternative that suits every operand, or gives an operand that the first doesn't suit.
    pub(super) fn choose_places(&self, demands: &[Demand]) -> Result<Vec<Choice>, usize> {
        let alternatives =
            demands.iter().map(|demand| demand.constraint.alternatives.len()).max().unwrap_or(1);
        let attempt = |alternative| {
            let mut choices = Vec::new();
            for index in 0..demands.len() {
                choices.push(self.choose_place(demands, index, alternative, &choices).ok_or(index)?);
            }
            Ok(choices)
        };
        (1..alternatives).fold(attempt(0), |best, next| best.or_else(|first| attempt(next).or(Err(first))))
    }

    fn choose_place(
        &self,
        demands: &[Demand],
        index: usize,
        alternative: usize,
        earlier: &[Choice],
    ) -> Option<Choice> {
        let demand = &demands[index];
        let Constraint { direction, indirect, .. } = demand.constraint;
        if direction == Direction::Label {
            return Some(Choice::Label);
        }
        let is_tied =
            demands.iter().any(|other| other.constraint.codes(alternative).contains(&Code::Tie(index)));
        let mut candidates = Vec::new();
        for &code in demand.constraint.codes(alternative) {
            match code {
                Code::Letter(letter) => self.meanings_of(letter, demand, &mut candidates),
                Code::Register(name) if name.starts_with('@') => {
                    self.meanings_of(name, demand, &mut candidates)
                }
                Code::Register(name) => {
                    candidates.extend(
                        register_named(self.description, name).and_then(|it| self.in_named(it, demand)),
                    );
                }
                Code::Tie(output) => {
                    let Some(&Choice::Register(Place { carrier, pieces, staged, .. })) = earlier.get(output)
                    else {
                        continue;
                    };
                    let is_free = demands[output].constraint.direction == Direction::Output
                        && !earlier.contains(&Choice::Tied(output));
                    let bank = self.description[self.description.class_of(carrier)?].bank;
                    let fits = self.place_in(bank, demand.ty).is_some_and(|place| place.pieces == pieces)
                        && staged.is_none_or(|index| self.in_staged(index, demand).is_some());
                    if is_free && direction == Direction::Input && fits {
                        candidates.push(Choice::Tied(output));
                    }
                }
            }
        }
        let cost = |choice: &Choice| match choice {
            Choice::Literal(_) => 0,
            Choice::Memory(_) if indirect && !is_tied => 1,
            Choice::Memory(_) => 3,
            Choice::Register(place) if place.pieces > 1 => 4,
            _ => 2,
        };
        candidates.into_iter().min_by_key(cost)
    }

    fn meanings_of(&self, letter: &str, demand: &Demand, candidates: &mut Vec<Choice>) {
        let description = self.description;
        let given = demand.argument.filter(|_| !demand.constraint.indirect);
        let literal = given.and_then(|value| self.literal(value));
        match letter {
            "g" | "X" => {
                ["i", "r", "m"].into_iter().for_each(|any| self.meanings_of(any, demand, candidates))
            }
            "p" => self.meanings_of("r", demand, candidates),
            "i" | "s" => candidates.extend(literal.map(Choice::Literal)),
            "n" => candidates.extend(literal.filter(|it| matches!(it, Operand::Imm(_))).map(Choice::Literal)),
            _ => {}
        }
        let constraints = description.assembler.constraints.iter().enumerate();
        for (index, (_, meaning)) in constraints.filter(|(_, (other, _))| other == letter) {
            candidates.extend(match (meaning, literal) {
                (Meaning::Staged(_), _) => self.in_staged(index, demand),
                (&Meaning::Class(class), _) => {
                    let place = self.place_in(description[class].bank, demand.ty);
                    let place = place
                        .filter(|it| description.is_paired(it.carrier) == description[class].holds_pairs);
                    place.map(|place| Choice::Register(Place { class: Some(class), ..place }))
                }
                (&Meaning::Register(register), _) => self.in_fixed(register, demand),
                (&Meaning::Operand(operand), _) => {
                    description.stack_forms(operand).next().map(Choice::Memory)
                }
                (&Meaning::Imm(imm), Some(number @ Operand::Imm(value))) => self
                    .legaliser
                    .target
                    .imm_accepts(imm, value.into(), self.legaliser.mode)
                    .then_some(Choice::Literal(number)),
                (Meaning::Imm(_), _) => None,
            });
        }
    }

    fn literal(&self, value: ir::Value) -> Option<Operand> {
        let (symbol, addend) = match value.kind {
            ValueKind::Int(number) if value.ty == ir::Type::BOOL => return Some(Operand::Imm(-number)),
            ValueKind::Int(number) => return Some(Operand::Imm(number)),
            ValueKind::Zero if value.ty.is_pointer() => return Some(Operand::Imm(0)),
            ValueKind::Expression(op) => match self.body[op] {
                ir::Op::Cast(ir::CastOp::PtrToInt | ir::CastOp::IntToPtr, inner)
                    if self.legaliser.bits(inner.ty) == self.legaliser.bits(value.ty) =>
                {
                    return self.literal(inner);
                }
                _ => return None,
            },
            ValueKind::Global(global, addend) => (self.unit.symbols.global(global), addend),
            ValueKind::BlockAddress(address) => (self.unit.symbols.block_address(address), 0),
            _ => return None,
        };
        Some(Operand::Symbol { symbol, addend, relocation: None })
    }

    fn in_named(&self, register: RegId, demand: &Demand) -> Option<Choice> {
        let is_its =
            |meaning: &Meaning| matches!(meaning, Meaning::Staged(it) if it.register == Some(register));
        let constraints = self.description.assembler.constraints.iter().enumerate();
        let mut staged = constraints.filter(|(_, (_, meaning))| is_its(meaning)).peekable();
        match staged.peek() {
            Some(_) => staged.find_map(|(index, _)| self.in_staged(index, demand)),
            None => self.in_fixed(register, demand),
        }
    }

    fn in_staged(&self, index: usize, demand: &Demand) -> Option<Choice> {
        let staging = staging(self.description, index);
        let class = &self.description[staging.class];
        let lines =
            if demand.constraint.direction == Direction::Output { &staging.after } else { &staging.before };
        let place = self.place_in(class.bank, demand.ty)?;
        let fits = place.pieces == 1
            && class.types.contains(&place.carrier)
            && place.carrier.is_float() == demand.ty.has_floats();
        (fits && !lines.lines.is_empty()).then_some(Choice::Register(Place {
            class: Some(staging.class),
            staged: Some(index),
            ..place
        }))
    }

    fn in_fixed(&self, register: RegId, demand: &Demand) -> Option<Choice> {
        let description = self.description;
        let words =
            || description.class_of(self.legaliser.pointer).filter(|_| self.is_reserved_word(register));
        let bank = description[register].bank.or_else(|| Some(description[words()?].bank))?;
        let place = self.place_in(bank, demand.ty)?;
        // The low half names its pair, and the reverse.
        let register = match (description.is_paired(place.carrier), description.is_pair(register)) {
            (true, false) => {
                description[register].pair.filter(|&pair| description[pair].parts[0] == register)?
            }
            (false, true) => description[register].parts[0],
            _ => register,
        };
        (place.pieces == 1).then_some(Choice::Register(Place { fixed: Some(register), ..place }))
    }

    fn place_in(&self, bank: u8, ty: ir::Type) -> Option<Place> {
        if !self.module.types.is_sized(ty) || self.module.types.store_size_of(ty) == 0 || ty.is_aggregate() {
            return None;
        }
        let (carrier, pieces) = abi::in_bank(self.description, bank, &calls::describe(&self.legaliser, ty))?;
        Some(Place { carrier, pieces: pieces as usize, fixed: None, class: None, staged: None })
            .filter(|place| place.pieces <= MAX_PIECES)
    }
}
