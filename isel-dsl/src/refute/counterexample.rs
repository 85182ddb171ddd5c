//! Puts into words the inputs on which a claim fails, and what each side does with them.

use dag_core::attrs::Ordering;
use dag_core::description::Description;
use dag_core::meaning::{FloatPrimitive, Primitive};
use dag_core::op::Op;
use dag_core::ty::{Kind, Ty, sign_extend};

use super::circuit::{GateId, GateKind};
use super::claim::{Claim, Fault, ShownValue};
use crate::Code;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Counterexample {
    #[serde(skip)]
    pub code: Code,
    /// What the right side does wrong, such as "gives a different value".
    pub fault: String,
    /// Such as "$x = 1".
    pub inputs: Vec<String>,
    /// What the left side does, where that differs, and what the right side does.
    pub left: Option<String>,
    pub right: String,
    /// The right side's value depends on one that nothing defines.
    pub reads_unknown: bool,
    /// The rule calls hooks, and no answers were found that make it right.
    #[serde(skip)]
    pub despite_hooks: bool,
}

struct Explainer<'a> {
    description: &'a Description,
    claim: &'a Claim,
    values: &'a [u128],
}

impl Counterexample {
    /// Returns `None` if the claim holds for `values`, which has a value for each gate.
    pub fn new(description: &Description, claim: &Claim, values: &[u128]) -> Option<Counterexample> {
        let (fault, _) = claim.faults.iter().find(|&&(_, when)| values[when as usize] == 1)?;
        let reader = Explainer { description, claim, values };
        let (code, summary, left, right) = reader.describe(fault);
        let named = claim.inputs.iter().filter(|(_, value)| value.ty != Ty::VOID);
        let named = named.map(|(name, value)| match value.ty.as_state() {
            Some(_) => format!("{name} = {}", reader.value(value)),
            None => format!("${name} = {}", reader.value(value)),
        });
        let is_about_contents = matches!(
            fault,
            Fault::Undefined | Fault::Control { .. } | Fault::Stored { .. } | Fault::Result { .. }
        );
        let loaded = claim.memory.iter().filter(|_| is_about_contents);
        let loaded =
            loaded.map(|(at, value)| format!("{} holds {}", reader.address(*at), reader.value(value)));
        (values[claim.wrong as usize] == 1).then(|| Counterexample {
            code,
            fault: summary.into(),
            inputs: named.chain(loaded).collect(),
            left,
            right,
            reads_unknown: reader.reads_unknown(fault),
            despite_hooks: !claim.hooks.is_empty(),
        })
    }

    /// For a fault that no input is needed to show.
    pub fn without_inputs(code: Code, fault: &str, right: String) -> Counterexample {
        Counterexample {
            code,
            fault: fault.into(),
            inputs: Vec::new(),
            left: None,
            right,
            reads_unknown: false,
            despite_hooks: false,
        }
    }

    /// On one line.
    pub fn summary(&self) -> String {
        let left = self.left.as_ref().map_or(String::new(), |left| format!("the pattern {left} but "));
        let inputs =
            if self.inputs.is_empty() { String::new() } else { format!("with {}, ", self.inputs.join(", ")) };
        format!("{inputs}{left}the result {}", self.right)
    }
}

impl Explainer<'_> {
    fn describe(&self, fault: &Fault) -> (Code, &'static str, Option<String>, String) {
        match fault {
            &Fault::Misfit { user, imm, value } => {
                let (user, imm) = (self.description.op_name(user), &self.description[imm]);
                let value = lane_text(imm.ty.lane(), self.values[value as usize]);
                let right = format!("gives `{user}` {value}, which `{}` doesn't accept", imm.name);
                (Code::Misfit, "makes an immediate that doesn't fit", None, right)
            }
            Fault::Undefined => {
                let right = "divides by zero, overflows a division, or uses poison as an address or a test";
                (Code::NewUndefined, "can trap", Some("is defined".into()), right.into())
            }
            &Fault::NewBytes { address, bytes, writes } => {
                let right = format!("{} {bytes} bytes at {}", verb(writes), self.address(address));
                let verb = if writes { "write" } else { "touch" };
                (
                    Code::NewBytes,
                    "touches memory that it may not",
                    Some(format!("doesn't {verb} all of those bytes")),
                    right,
                )
            }
            &Fault::Misaligned { address, alignment } => {
                let right = format!("needs {} to be a multiple of {alignment}", self.address(address));
                (
                    Code::Misaligned,
                    "needs more alignment than it has",
                    Some("allows that address".into()),
                    right,
                )
            }
            &Fault::NotAtomic(ordering) => {
                let left = format!("is one indivisible {} access", ordering_name(ordering));
                (
                    Code::WeakerOrdering,
                    "weakens an atomic access",
                    Some(left),
                    "has no access that is as strong".into(),
                )
            }
            &Fault::NoFence(ordering) => {
                let left = format!("is a fence with {} ordering", ordering_name(ordering));
                (Code::WeakerOrdering, "weakens a fence", Some(left), "has no fence that is as strong".into())
            }
            &Fault::MissingEffect(op) => {
                let left = format!("does `{}`", self.description.op_name(op));
                (
                    Code::EffectOrder,
                    "leaves out an effect",
                    Some(left),
                    "doesn't do the same at that point".into(),
                )
            }
            &Fault::ExtraEffect(op) => {
                let right = format!("does one `{}` too many", self.description.op_name(op));
                (Code::EffectOrder, "adds an effect", None, right)
            }
            Fault::SkippedEffect => {
                let left = Some("has all its effects before it branches".into());
                (Code::EffectOrder, "can skip an effect", left, "branches before one of them".into())
            }
            &Fault::ExtraAccess { address, writes } => {
                let right = format!(
                    "also {} {}, and another thread can come in between",
                    verb(writes),
                    self.address(address)
                );
                (
                    Code::EffectOrder,
                    "repeats an atomic access",
                    Some("is one indivisible access".into()),
                    right,
                )
            }
            &Fault::MovedAccess { address, writes } => {
                let right =
                    format!("{} {} on the other side of an effect", verb(writes), self.address(address));
                (Code::EffectOrder, "moves an access past an effect", None, right)
            }
            Fault::ReorderedSpaces => (
                Code::EffectOrder,
                "reorders accesses",
                None,
                "takes the address spaces in another order".into(),
            ),
            &Fault::Control { left, right } => (
                Code::WrongEffect,
                "goes somewhere else",
                Some(self.exit(left, None)),
                self.exit(right, Some(left)),
            ),
            Fault::Stored { address, left, right } => {
                let leaves = |value| format!("leaves {} at {}", self.value(value), self.address(*address));
                (Code::WrongEffect, "stores a different value", Some(leaves(left)), leaves(right))
            }
            Fault::Result { position, left, right } => {
                let which = position.map_or(String::new(), |index| format!(" as result {}", index + 1));
                let gives = |value| format!("gives {}{which}", self.value(value));
                let is_poison = |lane: &[GateId; 2]| self.values[lane[1] as usize] == 1;
                match left
                    .lanes
                    .iter()
                    .zip(&right.lanes)
                    .any(|(left, right)| is_poison(right) && !is_poison(left))
                {
                    true => (Code::NewPoison, "turns a value into poison", Some(gives(left)), gives(right)),
                    false => (Code::WrongResult, "gives a different value", Some(gives(left)), gives(right)),
                }
            }
        }
    }

    fn exit(&self, exit: [GateId; 3], other: Option<[GateId; 3]>) -> String {
        let [taken, kind, target] = exit.map(|id| self.values[id as usize]);
        let elsewhere = other.is_some_and(|[taken, ..]| self.values[taken as usize] == 1);
        match Op::GENERIC[kind as usize] {
            _ if taken == 0 => "goes on to the next instruction".into(),
            Op::Br if elsewhere => "branches to another label".into(),
            Op::Br => "branches".into(),
            op @ (Op::BrInd | Op::Call | Op::TailCall) => {
                format!("does `{}` to {target:#x}", self.description.op_name(op))
            }
            op => format!("does `{}`", self.description.op_name(op)),
        }
    }

    fn reads_unknown(&self, fault: &Fault) -> bool {
        let mut pending: Vec<GateId> = match fault {
            Fault::Result { right, .. } | Fault::Stored { right, .. } if !right.ty.is_float() => {
                right.lanes.iter().map(|lane| lane[0]).collect()
            }
            Fault::Control { right, .. } => vec![right[0]],
            _ => return false,
        };
        let mut seen = vec![false; self.values.len()];
        while let Some(id) = pending.pop() {
            let gate = &self.claim.gates[id as usize];
            let [test, yes, no] = gate.operands;
            match gate.kind {
                _ if std::mem::replace(&mut seen[id as usize], true) => {}
                GateKind::Apply(Primitive::Choice(_)) => return true,
                GateKind::Apply(Primitive::If) => {
                    pending.extend([test, if self.values[test as usize] == 1 { yes } else { no }])
                }
                _ => pending.extend(gate.sources()),
            }
        }
        false
    }

    fn address(&self, id: GateId) -> String {
        format!("address {:#x}", self.values[id as usize])
    }

    fn value(&self, value: &ShownValue) -> String {
        let lane = |ty, &[bits, poison]: &[GateId; 2]| match self.values[poison as usize] {
            0 => lane_text(ty, self.values[bits as usize]),
            _ => "poison".into(),
        };
        if let Some(state) = value.ty.as_state() {
            let fields = self.description[state].fields.iter().zip(&value.lanes);
            let fields: Vec<_> =
                fields.map(|((name, ty), bits)| format!("{name}: {}", lane(ty.lane(), bits))).collect();
            return format!("({})", fields.join(", "));
        }
        let lanes: Vec<_> = value.lanes.iter().map(|bits| lane(value.ty.lane(), bits)).collect();
        if value.ty.is_vector() { format!("[{}]", lanes.join(", ")) } else { lanes.concat() }
    }
}

fn verb(writes: bool) -> &'static str {
    if writes { "writes" } else { "reads" }
}

fn ordering_name(ordering: Ordering) -> &'static str {
    ["relaxed", "`acquire`", "`release`", "`acq_rel`", "`seq_cst`"][ordering as usize]
}

/// A small integer in decimal, a large one in hexadecimal, and a float both as a number and as bits.
pub fn lane_text(ty: Ty, bits: u128) -> String {
    let signed = sign_extend(bits, ty.bits());
    match ty.kind() {
        Kind::Float => {
            let double = Primitive::Float(FloatPrimitive::Convert).evaluate(64, ty.bits(), bits, 0, 0);
            let number = f64::from_bits(double as u64);
            if ty == Ty::F32 {
                format!("{:?} ({bits:#x})", number as f32)
            } else {
                format!("{number:?} ({bits:#x})")
            }
        }
        _ if ty == Ty::I1 => bits.to_string(),
        _ if (-32768..=32768).contains(&signed) => signed.to_string(),
        _ => format!("{bits:#x}"),
    }
}
