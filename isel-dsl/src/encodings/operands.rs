//! The operands that selection and the allocator can give an instruction.

use assembly::plan::Shape;
use assembly::{Bound, Isa, Value, samples};
use dag_core::description::{Inst, Param, ParamKind};
use dag_core::id::{ConditionId, ImmId, InstId, RelocationId};
use dag_core::op::Op;
use dag_core::rule::{Origin, Rule, Term};

use super::trial::{BLOCK, EXTERNAL};

/// No more combinations of forms and conditions than this are tried for one instruction.
const MOST_SHAPES: usize = 256;
/// Bits without a pattern, which take the most instructions to build.
const IRREGULAR: i64 = 0x5a3c_96e1_7b2d_e9c7;

/// One of an instruction's operands, or a part of one.
#[derive(Clone, Copy)]
pub struct Position<'d> {
    pub param: &'d Param,
    pub shape: Shape,
    /// The instruction or the form that it belongs to, and its place among the inputs of that.
    owner: Option<(Op, usize)>,
}

/// A relocation that some rule puts in an operand.
pub struct Placement<'r> {
    owner: (Op, usize),
    relocation: RelocationId,
    pub rule: &'r Origin,
}

pub fn placements(rules: &[Rule]) -> Vec<Placement<'_>> {
    let mut all: Vec<Placement> = Vec::new();
    for rule in rules.iter().filter(|rule| !rule.from_prelude) {
        rule.result.walk(&mut |term| {
            let Term::Node(user) = term else { return };
            for (index, operand) in user.operands.iter().enumerate() {
                if let Term::Node(node) = operand
                    && let Op::Relocation(relocation) = node.op
                    && all.iter().all(|it| (it.owner, it.relocation) != ((user.op, index), relocation))
                {
                    all.push(Placement { owner: (user.op, index), relocation, rule: &rule.origin });
                }
            }
        });
    }
    all
}

impl Placement<'_> {
    /// The operands with the relocation in its place, if they have that place.
    pub fn apply<'d>(&self, positions: &[Position<'d>]) -> Option<Vec<Position<'d>>> {
        let at = positions.iter().position(|position| position.owner == Some(self.owner))?;
        let mut positions = positions.to_vec();
        positions[at].shape = Shape::Relocated(self.relocation);
        Some(positions)
    }
}

/// The operands of an instruction, for each choice of its forms and conditions.
pub fn shapes<'d>(isa: &Isa<'d>, id: InstId) -> Vec<Vec<Position<'d>>> {
    let inst = &isa.description[id];
    let owner = |index: usize| index.checked_sub(inst.outs.len()).map(|input| (Op::Machine(id), input));
    extended(isa, vec![Vec::new()], &Vec::from_iter(inst.params()), &owner)
}

fn extended<'d>(
    isa: &Isa<'d>,
    mut all: Vec<Vec<Position<'d>>>,
    params: &[&'d Param],
    owner: &dyn Fn(usize) -> Option<(Op, usize)>,
) -> Vec<Vec<Position<'d>>> {
    let description = isa.description;
    for (index, &param) in params.iter().enumerate() {
        let with = |all: &[Vec<Position<'d>>], shape| {
            let position = Position { param, shape, owner: owner(index) };
            Vec::from_iter(all.iter().map(|before| [&before[..], &[position]].concat()))
        };
        all = match param.kind {
            ParamKind::Operand(operand) => {
                let forms = description[operand].forms.iter().flat_map(|&form| {
                    let parts = Vec::from_iter(&description[form].parts);
                    extended(isa, with(&all, Shape::Form(form)), &parts, &|part| Some((Op::Form(form), part)))
                });
                forms.take(MOST_SHAPES).collect()
            }
            ParamKind::Condition => {
                let is_read = |state| params.iter().any(|param| param.kind == ParamKind::State(state));
                let conditions = (0..description.conditions.len()).map(ConditionId::new);
                let tested = conditions.filter(|&condition| is_read(description[condition].state));
                tested
                    .flat_map(|condition| with(&all, Shape::Condition(condition)))
                    .take(MOST_SHAPES)
                    .collect()
            }
            _ => with(&all, Shape::Plain),
        };
    }
    all
}

/// The values to try for each `Imm`. The ends of its range come first.
pub fn constants(isa: &Isa) -> Vec<Vec<i64>> {
    let of = |imm: ImmId| {
        let all = samples::accepted(isa, imm);
        let irregular = (0..64).map(|shift| IRREGULAR >> shift | 1).find(|&value| isa.accepts(imm, value));
        let nearest = all.iter().copied().min_by_key(|value| value.unsigned_abs());
        let ends = [all.first().copied(), all.last().copied(), nearest, irregular];
        ends.into_iter().flatten().chain(all).collect()
    };
    (0..isa.description.imms.len()).map(ImmId::new).map(of).collect()
}

/// The values to try at each position, with at most `most` constants.
pub fn candidates(isa: &Isa, positions: &[Position], constants: &[Vec<i64>], most: usize) -> Vec<Vec<Bound>> {
    let description = isa.description;
    let of = |position: &Position| match (position.param.kind, position.shape) {
        (ParamKind::Symbol, _) | (_, Shape::Relocated(_)) => vec![Bound::Value(Value::address(EXTERNAL, 0))],
        (ParamKind::Label, _) => vec![Bound::Value(Value::address(BLOCK, 0))],
        (ParamKind::Imm(imm), _) => constants[imm.index()]
            .iter()
            .take(most)
            .map(|&value| Bound::Value(Value::number(value)))
            .collect(),
        (ParamKind::Register(class), _) => {
            let is_frame = matches!(position.owner, Some((Op::Form(form), 0)) if description.frame.forms.contains(&form));
            let is_addressed = is_frame && description.frame.stack_pointer_moves.is_none();
            let stack = is_addressed.then_some(&description.frame.stack_pointer);
            let all = description[class].order.iter().chain(&description[class].constants).chain(stack);
            all.map(|&register| Bound::Register(register)).collect()
        }
        _ => vec![Bound::Value(Value::default())],
    };
    positions.iter().map(of).collect()
}

/// The `nth` set of operands. Registers differ from each other unless `are_equal`, but tied ones never do.
pub fn choose(
    inst: &Inst,
    positions: &[Position],
    candidates: &[Vec<Bound>],
    nth: usize,
    are_equal: bool,
) -> Vec<Bound> {
    let pick = |(at, values): (usize, &Vec<Bound>)| match values[0] {
        Bound::Register(_) if !are_equal => values[(nth + at) % values.len()],
        _ => values[nth % values.len()],
    };
    let mut operands: Vec<Bound> = candidates.iter().enumerate().map(pick).collect();
    for (out, result) in inst.outs.iter().enumerate() {
        let Some(input) = result.tied.map(|input| &inst.ins[usize::from(input)]) else { continue };
        if let Some(at) = positions.iter().position(|position| std::ptr::eq(position.param, input)) {
            operands[at] = operands[out];
        }
    }
    operands
}
