//! The graph by itself: making, folding and editing nodes, and evaluating expressions.

mod alias;
mod edit;
mod expressions;
mod fold;
mod make;

use dag_core::graph::Facts;
use dag_core::id::VReg;
use dag_core::ty::Ty;
use dag_core::{Dag, Value};

const V4I32: Ty = Ty::I32.with_lanes(4);

/// A graph with three inputs of one type.
fn graph(ty: Ty) -> (Dag, [Value; 3]) {
    let mut dag = Dag::new(Ty::I64, Ty::I32);
    let inputs = [0, 1, 2].map(|index| input(&mut dag, ty, index));
    (dag, inputs)
}

fn input(dag: &mut Dag, ty: Ty, index: u32) -> Value {
    dag.input(ty, VReg(index), Facts::default())
}

/// A value as a term, with inputs as letters.
fn term(dag: &Dag, value: Value) -> String {
    let operands = dag.operands(value.node()).iter().map(|&operand| format!(" {}", term(dag, operand)));
    let head = dag.head(value.node(), None).to_string();
    match head.split_once(' ') {
        Some(("input", _)) => char::from(b'a' + dag[value].vreg().0 as u8).to_string(),
        Some(("const", number)) => number.to_string(),
        _ if head == "poison" => head,
        _ => format!("({head}{})", operands.collect::<String>()),
    }
}
