//! What can be learnt only by looking at all of a description's instructions or nodes. It is worked out when the tables
//! are built, so that compiling unpacks only those that it uses.

mod addressing;
mod half_copies;
mod inst_facts;
mod memory_forms;

use serde::{Deserialize, Serialize};

pub use self::addressing::Addressing;
pub use self::half_copies::HalfCopy;
pub use self::inst_facts::{InstFacts, StateBit, Swap};
pub use self::memory_forms::MemoryForm;
use crate::description::{Description, Inst};
use crate::evaluate::evaluate;
use crate::expr::Expr;
use crate::id::{CustomId, FormId, InstId};
use crate::op::Op;
use crate::packed::{PackedList, Rows};
use crate::rule::{Step, Term};
use crate::ty::{Ty, sign_extend};

/// Most frames are smaller than this.
const NEAR: i64 = 4096;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Digest {
    /// An instruction that traps, whatever the features.
    pub trap: Option<InstId>,
    /// Some instruction has a delay slot or a forbidden one.
    pub has_delay_slots: bool,
    /// Some instruction may only set a bit of a state to whether a register isn't 0.
    pub may_restore_bits: bool,
    /// The least that any branch reaches.
    pub shortest_range: Option<u64>,
    /// The most bytes that any instruction takes.
    pub longest_inst: u64,
    /// The distinct guards of the instructions that supersede others.
    pub superseding_guards: Vec<Option<Expr>>,
    /// The nodes that serve the generic masked loads and stores.
    pub masked_accesses: Vec<CustomId>,
    /// The nodes that move a float's bits to or from a wider integer, each with the types of its operand and its result.
    float_bit_moves: Vec<(Ty, Ty, CustomId)>,
    pub addressing: Addressing,
    /// For each of the frame's forms, its [`near_offsets`], unless only the compiler can tell.
    pub near_offsets: Vec<Option<i64>>,
    /// Under some convention, a callee takes its arguments off the stack.
    pub has_popping_callees: bool,
    #[serde(skip)]
    pub insts: Rows<InstFacts>,
    /// For an instruction that is another's memory form, the one that has a register in place of its address.
    #[serde(skip)]
    pub register_forms: Rows<Option<MemoryForm>>,
    /// Sorted by name.
    #[serde(skip)]
    pub(crate) callees: PackedList<Callee>,
}

/// An intrinsic or a routine that the description names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Callee {
    name: String,
    /// The node that its calls become.
    pub node: Option<CustomId>,
    /// The node that has it in its `also`.
    pub node_of_pieces: Option<CustomId>,
    /// The instructions that `implement` it.
    pub insts: Vec<InstId>,
}

impl Digest {
    pub fn new(description: &Description) -> Digest {
        let insts = &description.insts;
        let mut memory_forms = vec![Vec::new(); insts.len()];
        let mut register_forms = vec![None; insts.len()];
        for (id, form) in memory_forms::find(description) {
            memory_forms[id.index()].push(form);
            register_forms[form.inst.index()].get_or_insert(MemoryForm { inst: id, ..form });
        }
        let facts =
            insts.iter().zip(memory_forms).map(|(inst, forms)| InstFacts::new(description, inst, forms));
        let facts = Vec::from_iter(facts);
        Digest {
            trap: insts.iter().position(is_trap).map(InstId::new),
            may_restore_bits: facts.iter().any(|it| it.restores_bit.is_some()),
            has_delay_slots: insts.iter().any(|inst| inst.delay_slot || inst.forbidden_slot),
            shortest_range: insts.iter().filter_map(|inst| inst.range).min(),
            longest_inst: insts.iter().map(|inst| inst.size.into()).max().unwrap_or(0),
            superseding_guards: superseding_guards(description),
            masked_accesses: (0..description.customs.len())
                .map(CustomId::new)
                .filter(|&id| description[id].is_masked_access)
                .collect(),
            float_bit_moves: float_bit_moves(description),
            addressing: Addressing::of(description),
            near_offsets: Vec::from_iter(description.frame.forms.iter().map(|&form| {
                let accepts =
                    |accepts: &Expr, offset| evaluate(accepts, &description.functions, &[offset], &());
                near_offsets(description, form, accepts)
            })),
            has_popping_callees: description.conventions.iter().any(|it| it.callee_pops),
            insts: Rows::new(&facts),
            register_forms: Rows::new(&register_forms),
            callees: callees(description),
        }
    }

    /// The node that moves the bits of a `from` into a `to`, where one is a float and the other a wider integer.
    pub fn float_bits_move(&self, from: Ty, to: Ty) -> Option<CustomId> {
        self.float_bit_moves.iter().find(|it| (it.0, it.1) == (from, to)).map(|it| it.2)
    }

    pub fn callee(&self, name: &str) -> Option<&Callee> {
        self.callees.find_sorted(name, |callee| callee.name.as_str())
    }
}

/// How many offsets from 0 up are known to fit one of the frame's forms. It gives nothing if `evaluate` does.
pub fn near_offsets(
    description: &Description,
    form: FormId,
    evaluate: impl Fn(&Expr, i128) -> Option<i128>,
) -> Option<i64> {
    let imm = &description[description.stack_offsets(form)];
    for offset in 0..NEAR {
        if sign_extend(offset as u128, imm.ty.bits()) != offset.into()
            || evaluate(&imm.accepts, offset.into())? == 0
        {
            return Some(offset);
        }
    }
    Some(NEAR)
}

fn float_bit_moves(description: &Description) -> Vec<(Ty, Ty, CustomId)> {
    let moves = description.customs.iter().enumerate().filter(|(_, node)| node.moves_float_bits());
    let typed = moves.filter_map(|(index, node)| match (&node.ins[..], &node.results[..]) {
        (&[(from, None)], &[to]) => Some((from, to, CustomId::new(index))),
        _ => None,
    });
    typed.collect()
}

fn callees(description: &Description) -> PackedList<Callee> {
    let mut by_name = std::collections::BTreeMap::<&str, Callee>::new();
    for (index, node) in description.customs.iter().enumerate() {
        if let Some(name) = &node.intrinsic {
            by_name.entry(name).or_default().node.get_or_insert(CustomId::new(index));
        }
        for name in &node.also {
            by_name.entry(name).or_default().node_of_pieces.get_or_insert(CustomId::new(index));
        }
    }
    for (index, inst) in description.insts.iter().enumerate() {
        if let Some(name) = &inst.implements {
            by_name.entry(name).or_default().insts.push(InstId::new(index));
        }
    }
    by_name.into_iter().map(|(name, callee)| Callee { name: name.to_owned(), ..callee }).collect()
}

fn superseding_guards(description: &Description) -> Vec<Option<Expr>> {
    let mut guards = Vec::new();
    for successor in description.insts.iter().filter_map(|inst| inst.superseded_by) {
        if !guards.contains(&description[successor].guard) {
            guards.push(description[successor].guard.clone());
        }
    }
    guards
}

fn is_trap(inst: &Inst) -> bool {
    let traps = |step: &Step| matches!(&step.term, Term::Node(node) if node.op == Op::Trap);
    inst.params().next().is_none() && inst.guard.is_none() && inst.sem.body.steps.iter().any(traps)
}
