//! Checks the graphs that Rust code makes, in the same way as the rules of a description.
//!
//! The folds, the known bits and the type legaliser aren't rules. Their tests run them at sample widths, and claim here
//! that the graph which came out refines the operation that went in.

use std::collections::HashMap;

use dag_core::attrs::Flags;
use dag_core::description::Description;
use dag_core::graph::NodeId;
use dag_core::id::VarId;
use dag_core::meaning::{Domain, Machine, Scope, Unmodelled};
use dag_core::op::Op;
use dag_core::rule::{Node, Term, Var, VarKind};
use dag_core::ty::Ty;
use dag_core::{Dag, Key, Value};
pub use isel_dsl::refute::Symbolic;
pub use isel_dsl::refute::circuit::{Circuit, Wire};
use isel_dsl::refute::claim::Model;
use isel_dsl::refute::refinement::Refinement;

use crate::prove::{Outcome, Solver, SolverError, decide_briefly};

/// Builds the claim that values of a graph refine what is expected of them. Make the inputs and bind the graph's to
/// them, work out what is expected, call `end_expectation`, evaluate the graph, and call `decide`.
pub struct GraphClaim<'c> {
    description: &'c Description,
    refinement: Refinement<'c>,
    values: HashMap<Value, Symbolic<'c>>,
    /// Whether a `bitcast` or a `store` takes a lane of poison as any bits, as a processor does. Otherwise the lane
    /// spoils all that share a wider lane, or an access, with it.
    pub freezes_moved_lanes: bool,
}

impl<'c> GraphClaim<'c> {
    pub fn new(description: &'c Description, circuit: &'c Circuit) -> Self {
        let refinement = Refinement::new(description, circuit, Model::Strict, false);
        GraphClaim { description, refinement, values: HashMap::new(), freezes_moved_lanes: false }
    }

    /// Any value of a type, poison included. A counterexample shows it by its name.
    pub fn input(&mut self, name: &str, ty: Ty) -> Result<Symbolic<'c>, Unmodelled> {
        self.refinement.input(&variable(name, ty))
    }

    /// Any bits.
    pub fn unknown(&mut self, width: u32) -> Wire<'c> {
        self.refinement.evaluator.machine.fresh_bits(Ty::int(width))
    }

    pub fn assume(&mut self, condition: Wire<'c>) {
        self.refinement.assume(condition);
    }

    /// Says where the behaviour of the side that is being built is undefined.
    pub fn undefined_if(&mut self, condition: Wire<'c>) {
        self.refinement.evaluator.machine.undefined_if(condition);
    }

    /// Gives a meaning to a value of the graph that has none of its own, such as an input.
    pub fn bind(&mut self, value: Value, meaning: Symbolic<'c>) {
        self.values.insert(value, meaning);
    }

    /// The results of one operation, which have the types `results`.
    pub fn perform(
        &mut self,
        key: Key,
        flags: Flags,
        results: &[Ty],
        operands: &[Symbolic<'c>],
    ) -> Result<Vec<Symbolic<'c>>, Unmodelled> {
        self.evaluate_term(operands, |operands| {
            Term::Node(Box::new(Node {
                op: key.op,
                subject: key.subject,
                results: results.into(),
                taken: 0,
                operands,
                flags,
                access: key.access,
                one_use: false,
                name: None,
            }))
        })
    }

    /// The result of a library routine.
    pub fn call(
        &mut self,
        name: &str,
        ty: Ty,
        arguments: &[Symbolic<'c>],
    ) -> Result<Symbolic<'c>, Unmodelled> {
        Ok(self.evaluate_term(arguments, |arguments| Term::Runtime(ty, name.into(), arguments))?.remove(0))
    }

    /// The meaning of a value of the graph.
    pub fn value(&mut self, graph: &Dag, value: Value) -> Result<Symbolic<'c>, Unmodelled> {
        for id in graph.dependencies(value.node()).map_err(|_| Unmodelled::Malformed)? {
            if !self.values.contains_key(&id.value()) {
                self.run(graph, id)?;
            }
        }
        Ok(self.values[&value].clone())
    }

    /// Performs the loads and stores of a graph that is as it was built, and so has them in order.
    pub fn access_memory(&mut self, graph: &Dag) -> Result<(), Unmodelled> {
        for access in graph.nodes().filter(|&id| graph[id].op().sees_effects()) {
            graph.operands(access).iter().try_for_each(|&operand| self.value(graph, operand).map(drop))?;
            self.run(graph, access)?;
        }
        Ok(())
    }

    pub fn end_expectation(&mut self) {
        self.refinement.end_left_side();
    }

    /// Searches for a counterexample, and gives the solver a short time to prove that there is none.
    pub fn decide(
        self,
        expected: &[Symbolic<'c>],
        actual: &[Symbolic<'c>],
        solver: &Solver,
    ) -> Result<Result<Outcome, SolverError>, Unmodelled> {
        Ok(decide_briefly(self.description, &self.refinement.finish(expected, actual)?, solver))
    }

    /// Performs a node whose operands have their meanings.
    fn run(&mut self, graph: &Dag, id: NodeId) -> Result<(), Unmodelled> {
        let (node, circuit) = (&graph[id], self.refinement.evaluator.domain);
        let types = Vec::from_iter(graph.result_types(id));
        let results = match node.op() {
            Op::Const => vec![Symbolic::constant(circuit, types[0], node.bits())],
            Op::Poison => {
                let zero = Symbolic::constant(circuit, types[0], 0);
                vec![Symbolic::from_fn(types[0], |_| zero.lanes[0].poison_if(circuit.truth(true)))]
            }
            op => {
                let freezes = self.freezes_moved_lanes && matches!(op, Op::Bitcast | Op::Store);
                let meaning = |it: &Value| match &self.values[it] {
                    value if freezes && value.ty.is_vector() => value.frozen(),
                    value => value.clone(),
                };
                let operands = Vec::from_iter(graph.operands(id).iter().map(meaning));
                self.perform(node.key(), node.flags(), &types, &operands)?
            }
        };
        self.values.extend(results.into_iter().enumerate().map(|(index, result)| (id.result(index), result)));
        Ok(())
    }

    /// Evaluates the term that `make` builds from one variable for each operand.
    fn evaluate_term(
        &mut self,
        operands: &[Symbolic<'c>],
        make: impl FnOnce(Vec<Term>) -> Term,
    ) -> Result<Vec<Symbolic<'c>>, Unmodelled> {
        let variables = Vec::from_iter(operands.iter().map(|operand| variable("operand", operand.ty)));
        let term = make((0..operands.len()).map(|index| Term::Var(VarId::new(index))).collect());
        Ok(self.refinement.evaluator.results(&term, &mut Scope::new(&variables, operands))?.into_vec())
    }
}

fn variable(name: &str, ty: Ty) -> Var {
    Var { name: name.into(), ty, kind: VarKind::Value }
}
