//! The meaning of memory accesses and of transfers of control.

use smallvec::smallvec;

use super::term::Values;
use super::{Atomicity, Bits, Domain, Evaluator, Lane, Machine, Place, Value, integer};
use crate::op::Op;
use crate::rule::Node;

impl<D: Domain, M: Machine<D>> Evaluator<'_, D, M> {
    /// Performs `node`; gives nothing if it is pure.
    pub(super) fn effect(&mut self, node: &Node, operands: &[Value<D>]) -> Option<Values<D>> {
        let narrow = |index: usize| operands[index].lanes[0].map(|bits| bits.resize(node.subject.bits()));
        let widened = |lane: Lane<D>, extend: fn(Bits<D>, u32) -> Bits<D>| {
            let ty = node.results[0];
            smallvec![Value::scalar(ty, lane.map(|bits| extend(bits, ty.bits())))]
        };
        let always = self.domain.truth(true);
        match node.op {
            Op::Load => return Some(smallvec![self.load(node, &operands[0], Atomicity::Plain)]),
            Op::ZextLoad | Op::SextLoad => {
                let loaded = self.load(node, &operands[0], Atomicity::Plain).lanes[0];
                return Some(widened(
                    loaded,
                    if node.op == Op::ZextLoad { Bits::resize } else { Bits::resize_signed },
                ));
            }
            Op::AtomicLoad => {
                return Some(widened(
                    self.load(node, &operands[0], Atomicity::Atomic).lanes[0],
                    Bits::resize_any,
                ));
            }
            Op::Store => self.store(node, &operands[1], Atomicity::Plain, &operands[0]),
            Op::TruncStore | Op::AtomicStore => {
                let atomicity = if node.op == Op::TruncStore { Atomicity::Plain } else { Atomicity::Atomic };
                self.store(node, &operands[1], atomicity, &Value::scalar(node.subject, narrow(0)));
            }
            Op::Fence => self.machine.fence(node.access.ordering),
            Op::Prefetch => {}
            Op::Trap | Op::DebugTrap | Op::Return => self.machine.transfer(node.op, always, None),
            Op::Br | Op::BrInd | Op::Call | Op::TailCall => {
                let target = self.not_poison(&operands[0]);
                self.machine.transfer(node.op, always, Some(target));
            }
            Op::BrCond => {
                let taken = !self.not_poison(&operands[0]).is(0);
                self.machine.transfer(Op::Br, taken, Some(operands[1].lanes[0].bits));
            }
            op => {
                let combine = combination(op)?;
                let (old, given) = (self.load(node, &operands[0], Atomicity::Update).lanes[0], narrow(1));
                let new = match op {
                    Op::AtomicSwap => given,
                    Op::AtomicCas => Lane::select(old.bits.equals(given.bits), narrow(2), old)
                        .poison_if(old.poison | given.poison),
                    _ => {
                        let bits = integer::result(combine, &[old.bits, given.bits], old.bits.width)?;
                        Lane {
                            bits: if op == Op::AtomicNand { !bits } else { bits },
                            poison: old.poison | given.poison,
                        }
                    }
                };
                self.store(node, &operands[0], Atomicity::Update, &Value::scalar(node.subject, new));
                return Some(widened(old, Bits::resize_any));
            }
        }
        Some(Values::new())
    }

    fn not_poison(&mut self, value: &Value<D>) -> Bits<D> {
        self.machine.undefined_if(value.lanes[0].poison);
        value.lanes[0].bits
    }

    fn place(&mut self, node: &Node, address: &Value<D>, atomicity: Atomicity) -> Place<D> {
        let mut access = node.access;
        access.unaligned |=
            atomicity == Atomicity::Plain && self.description.misaligned.contains(&node.subject);
        Place { address: self.not_poison(address), ty: node.subject, access, atomicity }
    }

    fn load(&mut self, node: &Node, address: &Value<D>, atomicity: Atomicity) -> Value<D> {
        let place = self.place(node, address, atomicity);
        self.machine.read(place).in_memory_order(self.description.big_endian)
    }

    fn store(&mut self, node: &Node, address: &Value<D>, atomicity: Atomicity, value: &Value<D>) {
        let place = self.place(node, address, atomicity);
        self.machine.write(place, value.in_memory_order(self.description.big_endian));
    }
}

/// The operation by which an atomic update combines the old value with its operand.
fn combination(op: Op) -> Option<Op> {
    Some(match op {
        Op::AtomicSwap | Op::AtomicCas => Op::Select,
        Op::AtomicAdd => Op::Add,
        Op::AtomicSub => Op::Sub,
        Op::AtomicAnd | Op::AtomicNand => Op::And,
        Op::AtomicOr => Op::Or,
        Op::AtomicXor => Op::Xor,
        Op::AtomicSMin => Op::SMin,
        Op::AtomicSMax => Op::SMax,
        Op::AtomicUMin => Op::UMin,
        Op::AtomicUMax => Op::UMax,
        _ => return None,
    })
}
