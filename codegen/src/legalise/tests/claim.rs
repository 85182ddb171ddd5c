//! Claims that what the legaliser made refines the operation that it was given, for the checker of rules to judge.

use std::fmt::Debug;

use dag_core::Key;
use dag_core::attrs::{Access, Flags};
use dag_core::meaning::{Domain, Lane};
use isel_verify::graph::{Circuit, GraphClaim, Symbolic, Wire};
use isel_verify::prove::{Outcome, Solver};

use super::*;

static SOLVER: LazyLock<Solver> = LazyLock::new(|| Solver::new("z3", 1).expect("z3 is installed"));

/// Wide products, quotients and floats are beyond the solver. A lower share than this means that it is no longer used.
const LEAST_PERCENT_PROVED: usize = 30;

/// The stack slots lie at multiples of this address.
const SLOT_SPACING: u128 = 0x1000;

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    /// Any value, or poison, with its upper bits like so.
    Variable(Type, Upper),
    /// The same integer in every lane.
    Constant(Type, i128),
}

/// A value of the IR, as one scalar for each lane.
pub type Lanes<'c> = Vec<Symbolic<'c>>;

/// Counts the claims of one test.
#[derive(Default)]
pub struct Tally {
    claims: usize,
    proved: usize,
}

impl Tally {
    /// Fails the test if `make` is refuted as a way to compute what `expect` gives.
    pub fn check(
        &mut self,
        target: &Target,
        name: impl Debug,
        operands: &[Operand],
        make: impl FnOnce(&mut Tested, &[Val]) -> Vec<Val>,
        expect: impl for<'c> FnOnce(&mut GraphClaim<'c>, &[Lanes<'c>]) -> Vec<Lanes<'c>>,
    ) {
        let case = format!("{name:?} of {operands:?} on {}", target.description.name);
        let outcome = legalise(target, |legaliser| {
            let circuit = Circuit::default();
            let mut claim = GraphClaim::new(&target.description, &circuit);
            // The legaliser moves neighbouring lanes as one wider lane. That is safe because no bit of a `bitcast` is
            // ever known, but the meaning of the graph would let one lane of poison spoil the others.
            claim.freezes_moved_lanes = true;
            let mut trial = Trial { legaliser, circuit: &circuit, claim, case: &case };
            let (values, lanes): (Vec<_>, Vec<_>) = operands.iter().map(|&it| trial.operand(it)).unzip();
            let results = make(trial.legaliser, &values);
            assert_eq!(trial.legaliser.error.as_ref().map(|failure| &failure.message), None, "{case}");
            let expected = expect(&mut trial.claim, &lanes);
            trial.decide(&results, &expected)
        });
        assert!(!matches!(outcome, Outcome::Refuted { .. }), "{case}\n{outcome:#?}");
        self.claims += 1;
        self.proved += usize::from(outcome == Outcome::Proved);
    }

    /// The others have only been searched for a counterexample.
    pub fn assert_many_proved(self) {
        println!("{} of {} claims are proved", self.proved, self.claims);
        assert!(self.claims > 0 && 100 * self.proved >= LEAST_PERCENT_PROVED * self.claims);
    }
}

/// An operation on scalars that has one result.
pub fn perform<'c>(
    claim: &mut GraphClaim<'c>,
    op: Op,
    flags: Flags,
    ty: Ty,
    operands: &[Symbolic<'c>],
) -> Symbolic<'c> {
    claim.perform(Key::new(op, ty), flags, &[ty], operands).expect("the operation has a meaning").remove(0)
}

/// A load or a store at any address.
pub fn unaligned(op: Op, ty: Ty) -> Key {
    Key::new(op, ty).with_access(Access { unaligned: true, ..Access::default() })
}

/// The graph's name for the type of a lane.
pub fn lane_type(ty: Type) -> Ty {
    match ty.scalar().kind() {
        ir::TypeKind::Int(bits) => Ty::int(bits),
        ir::TypeKind::Float(kind) => Ty::float(kind.bits()),
        other => panic!("{other:?} is no number"),
    }
}

struct Trial<'t, 'a, 'c> {
    legaliser: &'t mut Tested<'a>,
    circuit: &'c Circuit,
    claim: GraphClaim<'c>,
    case: &'t str,
}

impl<'c> Trial<'_, '_, 'c> {
    fn operand(&mut self, operand: Operand) -> (Val, Lanes<'c>) {
        match operand {
            Operand::Constant(ty, number) => {
                let value = match ty.is_vector() {
                    true => self.legaliser.uniform(ty, number),
                    false => self.legaliser.int(ty, number),
                };
                let lane = Symbolic::constant(self.circuit, lane_type(ty), number.cast_unsigned());
                (value, vec![lane; self.legaliser.lane_count(ty) as usize])
            }
            Operand::Variable(ty, upper) => {
                let name = format!("x{}", self.legaliser.host.inputs);
                let value = Val { upper, ..input(self.legaliser, ty) };
                let lanes = (0..self.legaliser.lane_count(ty)).map(|lane| {
                    self.claim.input(&format!("{name}[{lane}]"), lane_type(ty)).expect("it is a number")
                });
                let lanes = Vec::from_iter(lanes);
                self.fill_registers(&value, &lanes);
                (value, lanes)
            }
        }
    }

    /// How many bits of the registers each lane has to itself, and what those beyond its width are.
    fn room_of_a_lane(&self, value: &Val) -> (u32, Upper) {
        match self.legaliser.register_for(value.ty) {
            Some(register) => (register.lane_bits(), Upper::Sign),
            None => {
                let shape = self.legaliser.scalar_shape(value.ty.scalar());
                (shape.count * shape.part.bits(), value.upper)
            }
        }
    }

    /// Binds the parts of `value`, which are inputs of the graph. Lanes that only fill up a register are poison.
    fn fill_registers(&mut self, value: &Val, lanes: &[Symbolic<'c>]) {
        let ((room, upper), ty) = (self.room_of_a_lane(value), self.legaliser.graph.ty(value.part()));
        let mut pieces = Vec::new();
        for lane in lanes.iter().map(|lane| lane.lanes[0]) {
            let padded = lane.map(|bits| match upper {
                Upper::Any if room > bits.width => bits.below(self.claim.unknown(room - bits.width)),
                Upper::Sign => bits.resize_signed(room),
                _ => bits.resize(room),
            });
            let starts = (0..room).step_by(ty.lane_bits() as usize);
            pieces.extend(starts.map(|start| padded.map(|bits| bits.extract(start, ty.lane_bits()))));
        }
        let padding = pieces[0].poison_if(self.circuit.truth(true));
        let mut pieces = pieces.into_iter();
        for &part in &value.parts {
            self.claim.bind(part, Symbolic::from_fn(ty, |_| pieces.next().unwrap_or(padding)));
        }
    }

    /// The room of each lane of `value`, with all its bits.
    fn read_registers(&mut self, value: &Val) -> Vec<Lane<&'c Circuit>> {
        let graph = &*self.legaliser.graph;
        let parts = value.parts.iter().map(|&part| self.claim.value(graph, part));
        let parts = parts.collect::<Result<Vec<_>, _>>().unwrap_or_else(|why| panic!("{}: {why}", self.case));
        let pieces = Vec::from_iter(parts.into_iter().flat_map(|part| part.lanes));
        let rooms = pieces.chunks((self.room_of_a_lane(value).0 / pieces[0].bits.width) as usize);
        let rooms = rooms.map(|room| Symbolic { ty: Ty::VOID, lanes: room.into() }.whole());
        rooms.take(self.legaliser.lane_count(value.ty) as usize).collect()
    }

    /// Gives each slot an address, and lets the graph leave anything there.
    fn allow_slots(&mut self) {
        let (graph, pointer) = (&*self.legaliser.graph, self.legaliser.pointer);
        let byte = Symbolic::scalar(
            Ty::I8,
            Lane { bits: self.circuit.bits(8, 0), poison: self.circuit.truth(true) },
        );
        for id in graph.nodes().filter(|&id| graph[id].op() == Op::StackSlot) {
            let slot = graph[id].slot().index();
            let address = |offset| {
                Symbolic::constant(self.circuit, pointer, (slot as u128 + 1) * SLOT_SPACING + offset)
            };
            self.claim.bind(id.value(), address(0));
            for offset in 0..self.legaliser.host.slot_sizes[slot] {
                let operands = [byte.clone(), address(offset.into())];
                self.claim
                    .perform(Key::new(Op::Store, Ty::I8), Flags::empty(), &[], &operands)
                    .expect("it is a store");
            }
        }
    }

    fn call_routines(&mut self) {
        for RecordedCall { name, arguments, result } in std::mem::take(&mut self.legaliser.host.calls) {
            let arguments = Vec::from_iter(arguments.iter().map(|argument| {
                let ty = lane_type(argument.ty);
                Symbolic::scalar(ty, self.read_registers(argument)[0].map(|bits| bits.resize(ty.bits())))
            }));
            let returned = self.claim.call(&name, lane_type(result.ty), &arguments);
            self.fill_registers(&result, &[returned.unwrap_or_else(|why| panic!("{}: {why}", self.case))]);
        }
    }

    /// What a result says of its upper bits is a part of the claim.
    fn decide(mut self, results: &[Val], expected: &[Lanes<'c>]) -> Outcome {
        self.allow_slots();
        self.claim.end_expectation();
        self.call_routines();
        self.claim.access_memory(self.legaliser.graph).unwrap_or_else(|why| panic!("{}: {why}", self.case));
        assert_eq!(results.len(), expected.len());
        let (mut left, mut right) = (Vec::new(), Vec::new());
        for (result, expected) in results.iter().zip(expected) {
            let ((room, upper), actual) = (self.room_of_a_lane(result), self.read_registers(result));
            assert_eq!(actual.len(), expected.len());
            let width = if upper == Upper::Any { expected[0].ty.bits() } else { room };
            let extend = if upper == Upper::Sign { Wire::resize_signed } else { Wire::resize };
            let fitted = |lane: Lane<&'c Circuit>| {
                Symbolic::scalar(Ty::int(width), lane.map(|bits| extend(bits, width)))
            };
            left.extend(expected.iter().map(|lane| fitted(lane.lanes[0])));
            right.extend(actual.into_iter().map(fitted));
        }
        let outcome =
            self.claim.decide(&left, &right, &SOLVER).unwrap_or_else(|why| panic!("{}: {why}", self.case));
        outcome.expect("the solver works")
    }
}
