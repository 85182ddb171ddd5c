//! What the rules that a target has make of a pattern, or of whole programs.

use dag_core::attrs::SymbolFacts;
use dag_core::description::{Control, Description};
use dag_core::graph::Facts;
use dag_core::id::{SymbolId, VReg};
use dag_core::op::Op;
use dag_core::ty::Ty;
use dag_core::{Dag, Host, Mode, NodeId, Phases, Scratch, Target, Value};

use super::pattern::Pattern;

/// What a call is taken to cost, with its routine and the registers that it overwrites.
const CALL: usize = 20;
/// More than any sequence costs.
pub const IMPOSSIBLE: usize = 1000;

pub fn usual_mode(description: &Description) -> Mode {
    Mode::new(description, true, true)
}

pub fn of_nodes(description: &Description, dag: &Dag, nodes: impl Iterator<Item = NodeId>) -> usize {
    let insts = nodes
        .filter_map(|node| if let Op::Machine(id) = dag[node].op() { Some(&description[id]) } else { None });
    insts.map(|inst| inst.cost as usize + if inst.control == Control::Call { CALL } else { 0 }).sum()
}

/// The cost of the pattern alone in a block, with this number for `$c`.
pub fn of_pattern(target: &Target, pattern: &Pattern, constant: i128) -> usize {
    let description = &target.description;
    let mut dag = Dag::new(description.pointer, description.boolean);
    for (index, result) in pattern.build(description, &mut dag, constant).into_iter().enumerate() {
        dag.output(VReg::new(index), result);
    }
    let (mut extras, mode) = (Extras(0), usual_mode(description));
    match (Phases { dag: &mut dag, target, mode, host: &mut extras, scratch: &mut Scratch::default() })
        .rewrite_block()
    {
        Ok(()) => IMPOSSIBLE.min(of_nodes(description, &dag, dag.nodes()) + extras.0),
        Err(_) => IMPOSSIBLE,
    }
}

/// The cost of what lies outside the graph.
struct Extras(usize);

impl Host for Extras {
    /// Only floats and vectors may be left to the pool.
    fn constant_pool(&mut self, dag: &mut Dag, ty: Ty, _: u128) -> Value {
        self.0 += if ty.is_int() && !ty.is_vector() { IMPOSSIBLE } else { 0 };
        dag.symbol(SymbolId(0), SymbolFacts { local: true, private: true, ..SymbolFacts::default() })
    }

    fn runtime_call(&mut self, dag: &mut Dag, _: &str, _: &[Value], result: Ty) -> Option<Value> {
        self.0 += CALL;
        Some(dag.input(result, VReg::new(dag.len()), Facts::default()))
    }
}
