//! Sums that the target makes of neighbouring lanes, or without widening them.

use dag_core::graph::Role;
use dag_core::key::Key;
use dag_core::op::Op;
use dag_core::ty::{Ty, low_mask};
use llvm_reader::BinaryOp;

use crate::legalise::value::{Part, Parts, Upper, Val};
use crate::legalise::{Host, Legaliser};

/// What is added up.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Terms {
    /// Between unsigned bytes.
    Distances,
    /// Of signed lanes of 16 bits, modulo 2^32.
    Products,
}

impl Terms {
    pub(crate) fn lane_bits(self) -> u32 {
        if self == Terms::Distances { 8 } else { 16 }
    }

    /// The name that a node has in its `also` if its lanes add up to the terms of its operands.
    fn name(self) -> &'static str {
        if self == Terms::Distances { "llvm.isel.sum.of.distances" } else { "llvm.isel.sum.of.products" }
    }
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// `sum`, with the terms that the lanes of the operands give added to any of its own.
    pub(crate) fn add_terms(&mut self, sum: &Val, terms: Terms, operands: &[Val; 2]) -> Option<Val> {
        let id = self.target.digest.callee(terms.name())?.node_of_pieces?;
        let (a, b) = (self.packed(&operands[0])?, self.packed(&operands[1])?);
        let (node, block) = (&self.description[id], self.register_for(sum.ty)?);
        let fits = node.ins.iter().map(|it| it.0).eq([a.ty, b.ty])
            && matches!(node.results[..], [ty] if ty.bits() == block.bits())
            && a.lanes.is_multiple_of(block.lanes())
            && (terms == Terms::Distances || block.lane_bits() == 32);
        (fits && self.target.supports(Key::new(Op::Custom(id), Ty::VOID), self.mode)).then_some(())?;
        let mut parts: Parts = sum.parts.clone();
        for (index, (&x, &y)) in a.parts.iter().zip(&b.parts).enumerate() {
            let lanes = a.lanes - index as u32 * a.ty.lanes();
            let pair = [self.without_padding(x, lanes)?, self.without_padding(y, lanes)?];
            let made = self.graph.custom_as(Role::Pure, self.description, id, &pair);
            let (mut addend, at) = (self.reinterpret(made.result(0), block)?, index % parts.len());
            if self.ty(parts[at]).is_wide() {
                let zero = self.constant(block, 0);
                addend = self.graph.concat(addend, zero);
            }
            parts[at] = self.vector_math(Op::Add, &[parts[at], addend])?;
        }
        Some(Val::new(sum.ty, parts, Upper::Any))
    }

    /// A block with zeros after so many lanes. A short load leaves them there.
    fn without_padding(&mut self, part: Part, lanes: u32) -> Option<Part> {
        let ty = self.ty(part);
        let origin = if self.graph.op(part) == Op::Bitcast { self.graph.operand(part, 0) } else { part };
        let is_clear = match (self.graph.op(origin), self.graph.operands(origin.node())) {
            (Op::InsertLane, &[rest, _, index]) => {
                [rest, index].into_iter().all(|it| self.constant_of(it) == Some(0))
                    && self.ty(origin).lane_bits() <= lanes * ty.lane_bits()
            }
            _ => self.constant_of(part) == Some(0),
        };
        if is_clear || lanes >= ty.lanes() {
            return Some(part);
        }
        let kept = self.constant_lanes(ty, |lane| if lane < lanes { low_mask(ty.lane_bits()) } else { 0 });
        let frozen = self.node(Op::Freeze, ty, &[part]);
        self.vector_math(Op::And, &[frozen, kept])
    }

    /// `(a + b + 1) / 2` of unsigned lanes, in a way that can't overflow.
    pub(crate) fn rounded_average(&mut self, a: &Val, b: &Val) -> Val {
        let [either, one_only] = [BinaryOp::Or, BinaryOp::Xor].map(|op| self.lanewise_binary(op, a, b));
        let one = self.uniform(a.ty, 1);
        let half = self.lanewise_binary(BinaryOp::LShr, &one_only, &one);
        self.lanewise_binary(BinaryOp::Sub, &either, &half)
    }
}
