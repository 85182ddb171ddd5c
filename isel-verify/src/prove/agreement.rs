//! The concrete and the symbolic meanings agree: for each operation, the solver and the simplified circuit give
//! what direct evaluation does.

use dag_core::attrs::Flags;
use dag_core::expr::Builtin;
use dag_core::meaning::{Bits, Concrete, Domain, Exact, Lane, Operation, Value, fold};
use dag_core::op::{Behaviour, Op, Second, Signature, Slot, Subject};
use dag_core::ty::{Ty, sign_extend};
use isel_dsl::parallel::map_in_parallel;
use isel_dsl::refute::circuit::{Circuit, Shape};
use isel_dsl::refute::sampler::Sampler;
use isel_dsl::refute::search::complete;

use super::Solver;
use super::question::Question;
use super::solver::Answer;

const TYPES: [&str; 19] = [
    "i1", "i7", "i8", "i16", "i32", "i64", "i128", "f16", "f32", "f64", "f80", "f128", "v8i16", "v4i32",
    "v2i64", "v4f32", "v2f64", "v8i32", "v4i64",
];
const SAMPLES: usize = 60;
const SOLVED_SAMPLES: usize = 6;

/// The signature admits more than there is a meaning for.
fn has_meaning(op: Op, signature: &Signature, t: Ty, u: Ty) -> bool {
    let is_right_kind =
        signature.subject != Subject::Vector || t.is_float() == signature.name.starts_with("fp");
    signature.admits(t, u)
        && is_right_kind
        && (signature.second != Second::Any || u.is_vector())
        && (op != Op::Bswap || t.lane_bits().is_multiple_of(8))
}

#[derive(Debug)]
struct OperationCase {
    op: Op,
    subject: Ty,
    operands: Vec<Ty>,
    results: Vec<Ty>,
}

fn cases(op: Op) -> Vec<OperationCase> {
    let signature = op.signature().unwrap();
    let types = || TYPES.iter().map(|name| Ty::from_name(name).unwrap());
    let pairs = types().flat_map(|t| types().chain([Ty::VOID]).map(move |u| (t, u)));
    let case = |(t, u): (Ty, Ty)| {
        let ty = |slot: &Slot| match slot {
            Slot::T => t,
            Slot::U => u,
            Slot::Shape => t.as_int(),
            Slot::Mask if t.is_vector() => t.as_int(),
            _ => Ty::I32,
        };
        let (operands, results) = (signature.operands.iter().map(ty), signature.results.iter().map(ty));
        OperationCase { op, subject: t, operands: operands.collect(), results: results.collect() }
    };
    pairs.filter(|&(t, u)| has_meaning(op, signature, t, u)).map(case).collect()
}

/// Whether it is undefined, then the poison and the bits of each lane.
fn observe<D: Domain>(case: &OperationCase, flags: Flags, operands: &[Value<D>]) -> Vec<Bits<D>> {
    let operation = Operation { op: case.op, subject: case.subject, results: &case.results, flags };
    let outcome = operation.apply(operands).unwrap_or_else(|| panic!("{case:?} has no meaning"));
    let lanes = outcome.results.iter().flat_map(|value| &value.lanes);
    [outcome.undefined].into_iter().chain(lanes.flat_map(|lane| [lane.poison, lane.bits])).collect()
}

fn sample(sampler: &mut Sampler, ty: Ty) -> Value<Concrete> {
    Value::from_fn(ty, |_| {
        let bits = sampler.lane(ty, 3);
        Lane { bits: Concrete.bits(ty.lane_bits(), bits), poison: Concrete.truth(sampler.one_in(16)) }
    })
}

fn check(op: Op, solver: &Solver) {
    let (circuit, mut sampler) = (&Circuit::default(), Sampler::new(op.generic_index().unwrap() as u64));
    let (mut given, mut disagrees) = (circuit.truth(true), circuit.truth(false));
    let cases = cases(op);
    assert!(!cases.is_empty(), "no types fit {op:?}");
    for round in 0..SAMPLES.max(cases.len()) {
        let case = &cases[round % cases.len()];
        let flags = if sampler.one_in(2) {
            Flags::empty()
        } else {
            Flags::from_bits_truncate(sampler.uniform() as u16)
        };
        let operands: Vec<_> = case.operands.iter().map(|&ty| sample(&mut sampler, ty)).collect();
        let expected = observe(case, flags, &operands);

        // Some operands are constants, to exercise the simplifier.
        let mut bound = Vec::new();
        let mut lift = |bits: Bits<Concrete>| {
            if sampler.one_in(4) {
                return circuit.bits(bits.width, bits.raw);
            }
            bound.push((circuit.input(bits.width, Shape::Integer), bits.raw));
            bound[bound.len() - 1].0
        };
        let lifted = operands.iter().map(|value| {
            Value::from_fn(value.ty, |index| {
                let lane = value.lanes[index as usize];
                Lane { bits: lift(lane.bits), poison: lift(lane.poison) }
            })
        });
        let wires = observe(case, flags, &lifted.collect::<Vec<_>>());
        let gates = circuit.gates();
        let mut values = vec![0; gates.len()];
        bound.iter().for_each(|&(wire, value)| values[wire.raw as usize] = value);
        let values = complete(&gates, values);
        for (wire, bits) in wires.iter().zip(&expected) {
            assert_eq!(values[wire.raw as usize], bits.raw, "{case:?} {flags:?} of {operands:x?}");
            if round % (SAMPLES / SOLVED_SAMPLES) == 0 || round < cases.len() {
                disagrees = disagrees | !wire.is(bits.raw);
            }
        }
        given = bound.iter().fold(given, |given, &(wire, value)| given & wire.is(value));
        assert_fold_agrees(case, &operands, &expected);
    }
    let gates = circuit.gates();
    let choices = (0..gates.len()).filter(|&id| gates[id].is_choice());
    let goal = choices.fold(given & disagrees, |goal, id| goal & circuit.wire(id as u32).is(0));
    if !matches!(op, Op::FRem | Op::FSin | Op::FCos | Op::FExp2 | Op::FLog2) {
        let answer = solver.ask(Question::new(&circuit.gates(), goal.raw), solver.steps()).unwrap();
        assert!(matches!(answer, Answer::Impossible), "the solver disagrees about {op:?}");
    }
}

fn assert_fold_agrees(case: &OperationCase, operands: &[Value<Concrete>], expected: &[Bits<Concrete>]) {
    // A wide constant has equal blocks, which these samples don't.
    if case.operands.iter().chain(&case.results).any(|ty| ty.is_wide()) {
        return;
    }
    let constants: Vec<_> = operands.iter().map(|value| (value.ty, value.whole().bits.raw)).collect();
    let Some(folded) = fold(case.op, case.subject, &case.results, &constants) else { return };
    let is_zero = |bits: &Bits<Concrete>| bits.raw << (129 - bits.width.max(2)) == 0;
    let results =
        case.results.iter().zip(folded).flat_map(|(&ty, bits)| Value::constant(Concrete, ty, bits).lanes);
    for (lane, expected) in results.zip(expected[1..].chunks(2)) {
        let may_differ = expected[0].raw == 1 || case.subject.is_float() && is_zero(&expected[1]);
        assert!(
            may_differ || case.op == Op::Freeze || lane.bits.raw == expected[1].raw,
            "{case:?} of {constants:x?}"
        );
    }
}

#[test]
fn every_pure_operation_means_the_same_in_both_domains() {
    let solver = Solver::new("z3", 300).unwrap();
    let is_computed = |op: &Op| {
        let signature = op.signature().unwrap();
        matches!(signature.behaviour, Behaviour::Pure | Behaviour::Commutes) && !signature.operands.is_empty()
    };
    let ops: Vec<_> = Op::GENERIC.iter().copied().filter(is_computed).collect();
    map_in_parallel(&ops, None, |&op| check(op, &solver));
}

#[test]
fn exact_integers_agree_with_the_matchers() {
    use Builtin::*;
    let unary = [Neg, Complement, Not, Mask, IsPowerOfTwo, IsLowMask, Popcount, TrailingZeros, Log2, Abs];
    let binary = [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge, Min, Max];
    let fields = [Sext, Zext, FitsSigned, FitsUnsigned];
    let builtins = unary.map(|b| (b, 1)).into_iter().chain(binary.into_iter().chain(fields).map(|b| (b, 2)));
    let mut sampler = Sampler::new(7);
    for (builtin, arity) in builtins.chain([(Bits, 3)]) {
        for _ in 0..1500 {
            let (circuit, mut arguments, mut bound) = (&Circuit::default(), [0; 3], Vec::new());
            let operands = (0..arity).map(|index| {
                let width = [2, 5, 8, 9, 32, 64, 127, 128][sampler.below(8) as usize];
                let bits = sampler.value(Shape::Integer, width, 128);
                arguments[index] = sign_extend(bits, width);
                if sampler.one_in(3) {
                    return Exact::constant(circuit, arguments[index]);
                }
                bound.push((circuit.input(width, Shape::Integer), bits));
                Exact::signed(bound[bound.len() - 1].0)
            });
            let result = Exact::apply(builtin, &operands.collect::<Vec<_>>());
            let wide = result.wrapped(128);
            let mut values = vec![0; circuit.end() as usize];
            bound.iter().for_each(|&(wire, value)| values[wire.raw as usize] = value);
            let values = complete(&circuit.gates(), values);
            let given =
                (values[result.undefined.raw as usize] == 0).then(|| values[wide.raw as usize] as i128);
            assert_eq!(given, builtin.apply(arguments), "{builtin:?} of {arguments:?}");
        }
    }
}
