//! The right side of a rule that was found.

use dag_core::description::Description;
use dag_core::id::InstId;

#[derive(PartialEq)]
pub enum Step {
    Leaf(String),
    /// One result of an instruction.
    Inst {
        inst: InstId,
        result: usize,
        operands: Vec<Step>,
    },
}

/// A step for each result.
pub struct Sequence(pub Vec<Step>);

/// An instruction that runs once, however many steps take its results.
struct Use<'s> {
    inst: InstId,
    operands: &'s [Step],
    results: Vec<usize>,
}

impl Sequence {
    /// Each comes after those that it needs.
    fn uses(&self) -> Vec<Use<'_>> {
        fn visit<'s>(step: &'s Step, uses: &mut Vec<Use<'s>>) {
            let Step::Inst { inst, result, operands } = step else { return };
            if let Some(known) = uses.iter_mut().find(|it| it.inst == *inst && it.operands == operands) {
                return known.results.push(*result);
            }
            operands.iter().for_each(|operand| visit(operand, uses));
            uses.push(Use { inst: *inst, operands, results: vec![*result] });
        }
        let mut uses = Vec::new();
        self.0.iter().for_each(|step| visit(step, &mut uses));
        uses
    }

    pub fn cost(&self, description: &Description) -> usize {
        self.uses().iter().map(|it| description[it.inst].cost as usize).sum()
    }

    /// An instruction gets a `let` if it is used twice, or for a register that isn't its first result.
    pub fn text(&self, description: &Description) -> String {
        let mut named = self.uses();
        named.retain(|it| match it.results[..] {
            [only] => only > 0 && description[it.inst].outs[only].ty.as_state().is_none(),
            _ => true,
        });
        let writer = Writer { description, named };
        let results: Vec<String> = self.0.iter().map(|step| writer.step(step)).collect();
        if let ([only], []) = (&results[..], &writer.named[..]) {
            return only.clone();
        }
        let lets = writer.named.iter().enumerate().map(|(position, it)| {
            let last = it.results.iter().copied().max().unwrap_or(0);
            let names = (0..=last)
                .map(|at| if it.results.contains(&at) { writer.name(position, at) } else { "_".to_owned() });
            format!("let {} = {}; ", names.collect::<Vec<_>>().join(", "), writer.term(it.inst, it.operands))
        });
        format!("{{ {}yield {}; }}", lets.collect::<String>(), results.join(", "))
    }
}

struct Writer<'a> {
    description: &'a Description,
    named: Vec<Use<'a>>,
}

impl Writer<'_> {
    /// The instruction's own name for its result, with a number that keeps it from any other.
    fn name(&self, position: usize, result: usize) -> String {
        format!("${}{}", self.description[self.named[position].inst].outs[result].name, position + 1)
    }

    fn step(&self, step: &Step) -> String {
        match step {
            Step::Leaf(text) => text.clone(),
            Step::Inst { inst, result, operands } => {
                let position = self.named.iter().position(|it| it.inst == *inst && it.operands == operands);
                position.map_or_else(|| self.term(*inst, operands), |position| self.name(position, *result))
            }
        }
    }

    fn term(&self, inst: InstId, operands: &[Step]) -> String {
        let operands: Vec<String> =
            operands.iter().map(|operand| format!(" {}", self.step(operand))).collect();
        format!("({}{})", self.description[inst].name, operands.join(","))
    }
}
