//! A domain whose values are expressions. It folds constants and shares equal expressions as they are made.

use std::cell::RefCell;

use dag_core::meaning::{Bits, Domain, Primitive};
use dag_core::ty::low_mask;
use rustc_hash::FxHashMap;

use crate::cells::Index;

pub type NodeId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expression {
    Constant(u128),
    /// What a cell holds.
    Held(Index),
    /// Any value. The number tells it from others.
    Noise(usize),
    /// An operand that isn't needed repeats the first.
    Apply(Primitive, [NodeId; 3]),
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub expression: Expression,
    pub width: u32,
    /// No value of it is greater.
    most: u128,
}

#[derive(Debug, Default)]
pub struct Graph {
    nodes: RefCell<Vec<Node>>,
    shared: RefCell<FxHashMap<(Expression, u32), NodeId>>,
}

impl Graph {
    pub fn node(&self, id: NodeId) -> Node {
        self.nodes.borrow()[id]
    }

    pub fn leaf(&self, expression: Expression, width: u32) -> Bits<&Graph> {
        Bits { domain: self, width, raw: self.add(expression, width, low_mask(width)) }
    }

    pub fn noise(&self, width: u32) -> Bits<&Graph> {
        let number = self.nodes.borrow().len();
        self.leaf(Expression::Noise(number), width)
    }

    fn add(&self, expression: Expression, width: u32, most: u128) -> NodeId {
        *self.shared.borrow_mut().entry((expression, width)).or_insert_with(|| {
            let mut nodes = self.nodes.borrow_mut();
            nodes.push(Node { expression, width, most });
            nodes.len() - 1
        })
    }

    /// The identities that the meanings of common instructions need, to become a few micro-operations.
    fn simplified(&self, primitive: Primitive, width: u32, [a, b, c]: [NodeId; 3]) -> Option<NodeId> {
        use Primitive::*;
        let (first, ones) = (self.node(a), low_mask(width));
        let apply = |primitive, width, id| self.apply(primitive, width, &[self.bits_of(id)]);
        Some(match (primitive, first.expression, self.known(b)) {
            (If, Expression::Constant(test), _) => {
                if test != 0 {
                    b
                } else {
                    c
                }
            }
            (If, ..) if b == c => b,
            (If, Expression::Apply(Not, [test, ..]), _) => {
                self.apply(If, width, &[test, c, b].map(|it| self.bits_of(it)))
            }
            (Add | Or | Xor, Expression::Constant(0), _) => b,
            (Add | Sub | Or | Xor | Shl | Srl | Sra, _, Some(0)) => a,
            (And | Mul, Expression::Constant(0), _) => a,
            (And | Mul, _, Some(0)) => b,
            (And, Expression::Constant(mask), _) if mask == ones => b,
            (And, _, Some(mask)) if mask == ones => a,
            (Not, Expression::Apply(Not, [inner, ..]), _) => inner,
            (Ult, _, Some(limit)) if first.most < limit => self.constant(1, 1),
            (Eq, _, Some(0)) if first.width == 1 => apply(Not, 1, a),
            (Eq, Expression::Apply(ZeroExtend, [inner, ..]), Some(0)) if self.node(inner).width == 1 => {
                apply(Not, 1, inner)
            }
            (Extract(0), Expression::Apply(ZeroExtend | SignExtend | Concat, [low, ..]), _)
                if self.node(low).width == width =>
            {
                low
            }
            _ => return None,
        })
    }

    fn bits_of(&self, id: NodeId) -> Bits<&Graph> {
        Bits { domain: self, width: self.node(id).width, raw: id }
    }
}

impl Domain for &Graph {
    type Raw = NodeId;

    fn constant(self, width: u32, value: u128) -> NodeId {
        self.add(Expression::Constant(value), width, value)
    }

    fn apply(self, primitive: Primitive, width: u32, operands: &[Bits<Self>]) -> NodeId {
        let ids = [0, 1, 2].map(|at| operands.get(at).unwrap_or(&operands[0]).raw);
        if let [Some(a), Some(b), Some(c)] = ids.map(|id| self.known(id))
            && !matches!(primitive, Primitive::Choice(_))
        {
            return self.constant(width, primitive.evaluate(width, operands[0].width, a, b, c));
        }
        self.simplified(primitive, width, ids).unwrap_or_else(|| {
            let most = match primitive {
                Primitive::And => self.node(ids[0]).most.min(self.node(ids[1]).most),
                Primitive::ZeroExtend => self.node(ids[0]).most,
                _ => low_mask(width),
            };
            self.add(Expression::Apply(primitive, ids), width, most)
        })
    }

    fn known(self, id: NodeId) -> Option<u128> {
        if let Expression::Constant(value) = self.node(id).expression { Some(value) } else { None }
    }
}
