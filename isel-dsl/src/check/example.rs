//! Builds a graph that a rule's pattern matches, as the code generator would build it.

use std::hash::BuildHasher;

use dag_core::attrs::{SymbolFacts, TlsModel};
use dag_core::description::Description;
use dag_core::evaluate::{Environment, evaluate};
use dag_core::graph::{Facts, Memory};
use dag_core::id::{BlockId, SymbolId, VReg, VarId};
use dag_core::op::{Behaviour, Op};
use dag_core::rule::{Node, Rule, Term, VarKind};
use dag_core::ty::low_mask;
use dag_core::{Dag, Key, Value};
use rustc_hash::FxBuildHasher;

use crate::coverage::result_nodes::key_of;

/// Why the graph doesn't hold the pattern.
pub(super) enum Miss<'a> {
    /// This node was simplified as it was made, to this value.
    Folded(&'a Node, Value),
    /// A computed constant has no value, or an operation can't be made here.
    Undefined,
}

pub(super) struct Example<'a, 'g> {
    description: &'a Description,
    rule: &'a Rule,
    dag: &'g mut Dag,
    /// For each variable, the number that it stands for if it is a constant.
    constants: &'g [i128],
    values: Vec<Option<Value>>,
}

impl<'a, 'g> Example<'a, 'g> {
    /// Gives the root. Every variable that is no constant is a value of which nothing is known.
    pub fn build(
        description: &'a Description,
        rule: &'a Rule,
        dag: &'g mut Dag,
        constants: &'g [i128],
    ) -> Result<Value, Miss<'a>> {
        Example { description, rule, dag, constants, values: vec![None; rule.vars.len()] }.term(&rule.pattern)
    }

    fn term(&mut self, term: &'a Term) -> Result<Value, Miss<'a>> {
        let number = |expr| evaluate(expr, &self.description.functions, &[], self).ok_or(Miss::Undefined);
        let (name, value) = match term {
            Term::Var(var) => (Some(*var), self.variable(*var)),
            Term::Const(ty, expr) => (None, number(expr).map(|lane| self.dag.int(*ty, lane))?),
            Term::ConstBits(ty, expr) => {
                (None, number(expr).map(|bits| self.dag.constant(*ty, bits as u128))?)
            }
            Term::Node(node) => (node.name, self.node(node)?),
            _ => return Err(Miss::Undefined),
        };
        name.inspect(|name| self.values[name.index()] = Some(value));
        Ok(value)
    }

    fn variable(&mut self, var: VarId) -> Value {
        let (index, dag) = (var.index(), &mut *self.dag);
        let (ty, symbol) = (self.rule.vars[index].ty, SymbolId::new(index));
        self.values[index].unwrap_or_else(|| match self.rule.vars[index].kind {
            VarKind::Const(_) => dag.int(ty, self.constants[index]),
            VarKind::ConstBits => dag.constant(ty, self.constants[index] as u128),
            VarKind::Symbol => dag.symbol(symbol, SymbolFacts::default()),
            VarKind::TlsSymbol => {
                dag.symbol(symbol, SymbolFacts { tls: Some(TlsModel::LocalExec), ..SymbolFacts::default() })
            }
            VarKind::Label => dag.label(BlockId::new(index)),
            VarKind::Value | VarKind::Operand(_) | VarKind::Condition => {
                dag.input(ty, VReg::new(index), Facts::default())
            }
        })
    }

    fn node(&mut self, node: &'a Node) -> Result<Value, Miss<'a>> {
        let operands =
            node.operands.iter().map(|operand| self.term(operand)).collect::<Result<Vec<_>, _>>()?;
        if node.op == Op::Merge {
            return Ok(operands[0]);
        }
        let key = key_of(self.description, node, &self.rule.vars);
        let dag = &mut *self.dag;
        let made = match (node.op, node.op.behaviour()) {
            (Op::Custom(id), _) => dag.custom(self.description, id, &operands),
            (Op::EntryValue(id), _) => return Ok(dag.entry_value(id, node.results[0])),
            (Op::Call | Op::TailCall | Op::Return, _) => dag.variadic(node.op, 0, &operands, &[]),
            (_, Some(Behaviour::Effect)) => dag.effect(key, &operands),
            (_, Some(Behaviour::Reads)) => {
                let memory = Memory { access: key.access, ..Memory::default() };
                return Ok(dag.extending_load(node.op, key.subject, node.results[0], operands[0], memory));
            }
            (_, Some(Behaviour::Pure | Behaviour::Commutes)) => {
                let value = dag.make(key, &operands, node.flags)[usize::from(node.taken)];
                return if is_as_given(dag, value, key, &operands) {
                    Ok(value)
                } else {
                    Err(Miss::Folded(node, value))
                };
            }
            _ => return Err(Miss::Undefined),
        };
        Ok(made.result(node.taken.into()))
    }
}

/// Whether the value is this operation on these operands, or its mirror image.
fn is_as_given(dag: &Dag, value: Value, key: Key, operands: &[Value]) -> bool {
    let (found, theirs) = (dag[value].key(), dag.operands(value.node()));
    let is_mirrored = || theirs[..2] == [operands[1], operands[0]] && theirs[2..] == operands[2..];
    found == key && theirs == operands
        || key.op.mirrored().is_some_and(|op| found == Key { op, ..key }) && is_mirrored()
}

impl Environment for Example<'_, '_> {
    fn constant(&self, var: VarId) -> Option<(u128, u32)> {
        let (ty, kind) = (self.rule.vars[var.index()].ty, self.rule.vars[var.index()].kind);
        let width = if kind == VarKind::ConstBits { ty.block().bits() } else { ty.lane_bits() };
        Some((self.constants[var.index()] as u128 & low_mask(width), width))
    }
}

/// Numbers for the variables of a rule, as `Example` takes them. Each number of `pool` is first given to every variable
/// at once, and then `mixed` more choices combine them. A rule without constants gets one choice.
pub(super) fn choices<'a>(
    rule: &'a Rule,
    pool: &'a [i128],
    mixed: usize,
) -> impl Iterator<Item = Vec<i128>> + 'a {
    let constants = rule.vars.iter().filter(|var| matches!(var.kind, VarKind::Const(_) | VarKind::ConstBits));
    let count = match constants.count() {
        0 => 1,
        1 => pool.len(),
        _ => pool.len() + mixed,
    };
    (0..count).map(move |round| {
        let scattered =
            |var: usize| (FxBuildHasher.hash_one((round as u64, var as u64)) % pool.len() as u64) as usize;
        (0..rule.vars.len())
            .map(|var| pool[if round < pool.len() { round } else { scattered(var) }])
            .collect()
    })
}
