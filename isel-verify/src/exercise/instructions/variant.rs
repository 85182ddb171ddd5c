//! The ways in which an instruction is tried, and why some instructions can't be run at all.

use dag_core::description::{Control, Description, Inst, Param, ParamKind};
use dag_core::op::Op;
use dag_core::rule::Term;

use super::immediates::Edge;

/// Plain variants of each instruction, beyond one for each condition.
const PLAIN_VARIANTS: usize = 6;
/// The most variants that share a register, and the most that name a constant one.
const TWISTED_VARIANTS: usize = 3;
/// Forms may hold operands of their own.
pub const FORM_DEPTH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// Turn 0 watches every register, and turns 0 and 1 every state. Odd turns put results in the registers of inputs.
    /// Successive turns take successive conditions.
    pub turn: usize,
    pub twist: Twist,
}

/// A choice that is legal but that chance would seldom make. A number picks among the operands that allow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Twist {
    None,
    /// Every immediate is at this end of its range.
    Edge(Edge),
    /// An input is in the register of another input, or of a fixed result.
    SharedRegister(usize),
    ConstantRegister(usize),
}

impl Variant {
    /// Each operand has a register to itself, and nothing else is watched.
    pub const SIMPLEST: Variant = Variant::plain(2);

    pub const fn plain(turn: usize) -> Variant {
        Variant { turn, twist: Twist::None }
    }
}

pub fn variants(description: &Description, inst: &Inst) -> Vec<Variant> {
    let is_register = |param: &&Param| matches!(param.kind, ParamKind::Register(_));
    let leaves = possible_leaves(description, &inst.ins);
    let mut twists = Vec::new();
    if leaves.iter().any(|param| matches!(param.kind, ParamKind::Imm(_))) {
        twists.extend([Edge::Least, Edge::Greatest, Edge::NearestZero].map(Twist::Edge));
    }

    let direct = inst.ins.iter().filter(is_register).count();
    let fixed_results = inst.outs.iter().filter(|out| out.fixed.is_some()).count();
    let in_forms = usize::from(leaves.iter().copied().filter(is_register).count() > direct);
    let sharers = direct + fixed_results + in_forms;
    let pairs = if description.is_undelayed_twin(inst) { 0 } else { sharers * sharers.saturating_sub(1) / 2 };
    twists.extend((0..pairs.min(TWISTED_VARIANTS)).map(Twist::SharedRegister));

    let has_constants = |param: &&&Param| matches!(param.kind, ParamKind::Register(class) if !description[class].constants.is_empty());
    let constants = leaves.iter().filter(has_constants).count();
    twists.extend((0..constants.min(TWISTED_VARIANTS)).map(Twist::ConstantRegister));

    let plain = (0..PLAIN_VARIANTS + conditions(description, inst)).map(Variant::plain);
    plain.chain(twists.into_iter().map(|twist| Variant { twist, ..Variant::SIMPLEST })).collect()
}

/// The parameters, with the parts of every form of an operand in its place.
pub fn possible_leaves<'d>(description: &'d Description, params: &'d [Param]) -> Vec<&'d Param> {
    let (mut leaves, mut pending) = (Vec::new(), vec![(params, 0)]);
    while let Some((params, depth)) = pending.pop() {
        for param in params {
            match param.kind {
                ParamKind::Operand(operand) if depth < FORM_DEPTH => {
                    let forms = description[operand].forms.iter();
                    pending.extend(forms.map(|&form| (&description[form].parts[..], depth + 1)));
                }
                _ => leaves.push(param),
            }
        }
    }
    leaves
}

/// How many conditions `inst` can be given.
pub fn conditions(description: &Description, inst: &Inst) -> usize {
    let leaves = possible_leaves(description, &inst.ins);
    let reads = |state| leaves.iter().any(|param| param.kind == ParamKind::State(state));
    description.conditions.iter().filter(|condition| reads(condition.state)).count()
}

/// The input that holds the destination of an indirect jump or a tail call, if one holds it as it is.
pub fn destination(inst: &Inst) -> Option<usize> {
    let mut found = None;
    inst.sem.body.walk(&mut |term| {
        if let Term::Node(node) = term
            && let (Op::BrInd | Op::TailCall, [Term::Var(input)]) = (node.op, &node.operands[..])
        {
            found = Some(input.index());
        }
    });
    let is_direct = |param: &Param| matches!(param.kind, ParamKind::Register(_) | ParamKind::Symbol);
    found.filter(|&input| inst.ins.get(input).is_some_and(is_direct))
}

/// Why `inst` can't be run by itself, if it can't.
pub fn skip_reason(inst: &Inst) -> Option<String> {
    let reason = match inst.control {
        _ if inst.trusted.is_some() => return inst.trusted.clone(),
        _ if inst.calls || inst.control == Control::Call => "it calls a routine",
        _ if inst.sem.uses(Op::Trap) || inst.sem.uses(Op::DebugTrap) => "it traps",
        // Such an instruction may go through a thunk that only some programs have.
        Control::Return | Control::TailCall if inst.guard.is_some() => {
            "it leaves the routine, under a feature"
        }
        Control::Return if inst.params().count() == 0 => return None,
        Control::TailCall | Control::IndirectJump if destination(inst).is_some() => return None,
        Control::Return | Control::TailCall | Control::IndirectJump => "it leaves the routine",
        _ if inst.ins.iter().any(|param| param.kind == ParamKind::Symbol) => "it needs a symbol",
        _ => return None,
    };
    Some(reason.into())
}
