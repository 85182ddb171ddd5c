//! Grows random graphs. Each node that folds must refine the operation that was asked for, and what is said to be
//! known of each value must hold wherever it isn't poison.

use std::path::Path;
use std::sync::LazyLock;

use dag_core::attrs::Flags;
use dag_core::description::Description;
use dag_core::graph::Facts;
use dag_core::id::VReg;
use dag_core::meaning::Format;
use dag_core::op::{Op, Slot};
use dag_core::ty::{Ty, low_mask};
use dag_core::{Dag, Key, Value};
use fastrand::Rng;
use isel_dsl::parallel::map_in_parallel;
use isel_verify::graph::{Circuit, GraphClaim, Symbolic, Wire};
use isel_verify::prove::{Outcome, Solver};

const GRAPHS: u64 = 1000;
const NODES_IN_A_GRAPH: usize = 10;

/// Operations whose results have known bits, or that fold with one another. They are chosen more often.
const COMMON: &[Op] = {
    use Op::*;
    &[And, Or, Xor, Add, Sub, Mul, Shl, Srl, Sra, Zext, Sext, AnyExt, Trunc, SextInReg, Select, Eq, Ne]
};

/// The types of one graph. The first is also that of its truth values and its indices.
const FAMILIES: &[&[Ty]] = &[
    &[Ty::int(4), Ty::int(2)],
    &[Ty::int(5), Ty::int(3), Ty::I1],
    &[Ty::I8, Ty::I16, Ty::int(4)],
    &[Ty::I32, Ty::I8, Ty::I16],
    &[Ty::I32, Ty::I64],
    &[Ty::I64, Ty::I128],
    &[Ty::I16, Ty::F16, Ty::F32, Ty::I32],
    &[Ty::I8, Ty::int(4), Ty::int(4).with_lanes(4), Ty::I8.with_lanes(2), Ty::I16],
    &[Ty::I32, Ty::I8.with_lanes(4), Ty::I16.with_lanes(2), Ty::F16, Ty::F16.with_lanes(2)],
    &[Ty::I32, Ty::F32, Ty::F16.with_lanes(4), Ty::F32.with_lanes(2), Ty::I32.with_lanes(2)],
];

/// Nothing that is checked here depends on the target, but a claim is always about one.
static DESCRIPTION: LazyLock<Description> = LazyLock::new(|| {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/ui/toy.isel");
    isel_dsl::load(path).target.unwrap().description
});

struct RandomGraph {
    graph: Dag,
    random: Rng,
    types: &'static [Ty],
    inputs: Vec<(Value, Facts)>,
    results: Vec<Value>,
}

/// An operation as it was asked for, and the values that came back.
struct Request {
    key: Key,
    flags: Flags,
    operands: Vec<Value>,
    types: Vec<Ty>,
    results: [Value; 2],
}

impl RandomGraph {
    fn new(seed: u64) -> Self {
        let types = FAMILIES[seed as usize % FAMILIES.len()];
        let (graph, random) = (Dag::new(types[0], types[0]), Rng::with_seed(seed));
        RandomGraph { graph, random, types, inputs: Vec::new(), results: Vec::new() }
    }

    fn key(&mut self) -> Key {
        loop {
            let among = if self.random.bool() { COMMON } else { Op::GENERIC };
            let op = *self.random.choice(among).unwrap();
            let signature = op.signature().unwrap();
            let recent =
                self.results.last().map(|&value| self.graph.ty(value)).filter(|_| self.random.bool());
            let [subject, second] = [(); 2].map(|()| *self.random.choice(self.types).unwrap());
            let subject = recent.unwrap_or(subject);
            let second = if signature.admits(subject, Ty::VOID) { Ty::VOID } else { second };
            let has_meaning = match op {
                Op::Bswap => subject.lane_bits().is_multiple_of(8),
                Op::Join | Op::Split => subject.bits() == 2 * second.bits(),
                Op::FpExtLow | Op::FpNarrow => subject.is_float(),
                Op::LaneSigns => second.is_vector(),
                // Twice the width has to fit in the amount.
                Op::ShlParts | Op::SrlParts | Op::SraParts => subject.bits() > 2,
                _ => op.is_pure() && !signature.operands.is_empty(),
            };
            if has_meaning && signature.admits(subject, second) {
                return Key::pair(op, subject, second);
            }
        }
    }

    fn lane_constant(&mut self, ty: Ty) -> u128 {
        let (width, random) = (ty.lane_bits(), &mut self.random);
        let sign = u128::from(random.bool()) << (width - 1);
        let bits = match random.u8(..8) {
            0..3 if ty.is_float() => sign,
            3..7 if ty.is_float() => sign | Format(width).power_of_two(0),
            0..3 => random.i128(-1..=2).cast_unsigned(),
            3..5 => random.u32(..=width).into(),
            5 => low_mask(random.u32(..width)) + random.u128(..2),
            6 => !low_mask(random.u32(..width)),
            _ => random.u128(..),
        };
        bits & low_mask(width)
    }

    fn constant(&mut self, ty: Ty) -> Value {
        let bits = match self.random.bool() {
            true => ty.repeat(self.lane_constant(ty)),
            false => {
                (0..ty.lanes()).fold(0, |bits, lane| bits | self.lane_constant(ty) << (lane * ty.lane_bits()))
            }
        };
        self.graph.constant(ty, bits)
    }

    fn input(&mut self, ty: Ty) -> Value {
        let width = ty.lane_bits();
        let facts = match self.random.u8(..4) {
            _ if !ty.is_int() || width > 64 => Facts::default(),
            0 => Facts { zero: self.lane_constant(ty) as u64, sign_bits: 0 },
            1 => Facts { zero: 0, sign_bits: self.random.u32(1..=width) as u8 },
            _ => Facts::default(),
        };
        let value = self.graph.input(ty, VReg(self.inputs.len() as u32), facts);
        self.inputs.push((value, facts));
        value
    }

    fn operand(&mut self, ty: Ty, position: usize) -> Value {
        let earlier = self.results.iter().rev().copied().filter(|&value| self.graph.ty(value) == ty);
        let earlier =
            Vec::from_iter(earlier.filter(|&value| !matches!(self.graph.op(value), Op::Const | Op::Poison)));
        match self.random.u8(..40) {
            0 => self.graph.poison(ty),
            1..3 => self.constant(ty),
            3..24 if position > 0 => self.constant(ty),
            24..28 => self.input(ty),
            _ if earlier.is_empty() => self.input(ty),
            28..33 => *self.random.choice(&earlier).unwrap(),
            _ => earlier[0],
        }
    }

    fn grow(&mut self) -> Request {
        let (key, word) = (self.key(), self.types[0]);
        let signature = key.op.signature().unwrap();
        let operands = signature.operands.iter().enumerate().map(|(position, &slot)| {
            let ty = key.slot_type(slot, word, word);
            match (key.op, slot) {
                (Op::InsertLane | Op::ExtractLane, Slot::Ptr) => {
                    let lanes = key.subject.lanes().max(key.second.lanes());
                    self.graph.int(ty, self.random.u32(..=lanes).into())
                }
                (Op::Shuffle, Slot::Shape) => {
                    let (lanes, first) = (ty.lanes(), ty.lanes() * self.random.u32(..2));
                    let mut pick = |lane| {
                        if self.random.u8(..4) > 0 { first + lane } else { self.random.u32(..=2 * lanes) }
                    };
                    let picks = (0..lanes)
                        .fold(0, |bits, lane| bits | u128::from(pick(lane)) << (lane * ty.lane_bits()));
                    self.graph.constant(ty, picks)
                }
                _ => self.operand(ty, position),
            }
        });
        let operands = Vec::from_iter(operands);
        let flags =
            if self.random.bool() { Flags::from_bits_truncate(self.random.u16(..)) } else { Flags::empty() };
        let results = self.graph.make(key, &operands, flags);
        let types = Vec::from_iter(signature.results.iter().map(|&slot| key.slot_type(slot, word, word)));
        self.results.extend(&results[..types.len()]);
        Request { key, flags, operands, types, results }
    }

    /// A claim whose inputs have the facts that they declare.
    fn claim<'c>(&self, circuit: &'c Circuit) -> GraphClaim<'c> {
        let mut claim = GraphClaim::new(&DESCRIPTION, circuit);
        for (index, &(value, facts)) in self.inputs.iter().enumerate() {
            let input = claim.input(&format!("input{index}"), self.graph.ty(value)).unwrap();
            let declared = with_known_bits(&input, facts.zero, 0, facts.sign_bits.into());
            // A zero among the copies of the sign makes them all zero.
            let cleared = with_known_bits(&declared, facts.zero, 0, 1);
            for (lane, cleared) in declared.lanes.iter().zip(&cleared.lanes) {
                claim.assume(lane.bits.equals(cleared.bits));
            }
            claim.bind(value, declared);
        }
        claim
    }

    fn check_fold(&self, request: &Request, solver: &Solver) -> Option<Outcome> {
        let Request { key, flags, ref operands, ref types, results } = *request;
        let made = results[0].node();
        if self.graph[made].key() == key
            && self.graph[made].flags() == flags
            && self.graph.operands(made) == operands
        {
            return None;
        }
        let circuit = Circuit::default();
        let mut claim = self.claim(&circuit);
        let operands = Vec::from_iter(operands.iter().map(|&it| claim.value(&self.graph, it).unwrap()));
        let expected = claim.perform(key, flags, types, &operands).unwrap();
        claim.end_expectation();
        let actual = results.map(|result| claim.value(&self.graph, result).unwrap());
        Some(claim.decide(&expected, &actual, solver).unwrap().unwrap())
    }

    fn check_known_bits(&self, value: Value, solver: &Solver) -> Option<Outcome> {
        let (known, sign_bits) = (self.graph.known_bits(value), self.graph.sign_bits(value));
        if known == Default::default() && sign_bits == 1 {
            return None;
        }
        let circuit = Circuit::default();
        let mut claim = self.claim(&circuit);
        let meaning = claim.value(&self.graph, value).unwrap();
        claim.end_expectation();
        let actual = [(known.zero, 0, 1), (0, known.one, 1), (0, 0, sign_bits)]
            .map(|(zero, one, sign_bits)| with_known_bits(&meaning, zero, one, sign_bits));
        Some(claim.decide(&vec![meaning; 3], &actual, solver).unwrap().unwrap())
    }
}

/// The value with these bits cleared and set in each lane, and so many copies of its sign.
fn with_known_bits<'c>(value: &Symbolic<'c>, zero: u64, one: u64, sign_bits: u32) -> Symbolic<'c> {
    let force = |bits: Wire<'c>| {
        let forced = bits & !bits.like(zero.into()) | bits.like(one.into());
        forced.resize(bits.width + 1 - sign_bits.max(1)).resize_signed(bits.width)
    };
    Symbolic { ty: value.ty, lanes: value.lanes.iter().map(|lane| lane.map(force)).collect() }
}

#[test]
fn folds_and_known_bits_agree_with_the_meaning() {
    let solver = Solver::new("z3", 1).unwrap();
    let outcomes = map_in_parallel(&Vec::from_iter(0..GRAPHS), None, |&seed| {
        let (mut random, mut outcomes) = (RandomGraph::new(seed), Vec::new());
        for _ in 0..NODES_IN_A_GRAPH {
            let request = random.grow();
            let results = request.results[..request.types.len()].iter();
            let known =
                results.filter_map(|&value| Some(("known bits", random.check_known_bits(value, &solver)?)));
            for (what, outcome) in
                random.check_fold(&request, &solver).map(|it| ("fold", it)).into_iter().chain(known)
            {
                let Request { key, flags, operands, results, .. } = &request;
                assert!(
                    !matches!(outcome, Outcome::Refuted { .. }),
                    "{what} of {key:?} {flags:?} {operands:?} => {results:?}, seed {seed}\n{}{outcome:#?}",
                    random.graph.dump(None)
                );
                outcomes.push(outcome);
            }
        }
        outcomes
    });
    let outcomes = outcomes.concat();
    let proved = outcomes.iter().filter(|&outcome| *outcome == Outcome::Proved).count();
    println!("{proved} of {} claims are proved", outcomes.len());
    assert!(proved > GRAPHS as usize && 100 * proved >= 95 * outcomes.len());
}

/// Random graphs almost never put several lanes back, so these do nothing else. Some lanes go astray.
#[test]
fn a_vector_is_taken_as_rebuilt_only_if_every_lane_is_in_its_place() {
    let (solver, mut rebuilt) = (Solver::new("z3", 1).unwrap(), 0);
    for seed in 0..60 {
        let mut it = RandomGraph::new(seed);
        let (ty, word) = (Ty::int(2).with_lanes(4), it.types[0]);
        let sources = [(); 2].map(|()| it.input(ty));
        let extract = |it: &mut RandomGraph, lane: usize| {
            let source = sources[usize::from(it.random.u8(..10) == 0)];
            let index = it.graph.int(word, lane as i128 ^ i128::from(it.random.u8(..10) == 0));
            it.graph.convert(Op::ExtractLane, word, &[source, index], Flags::empty())
        };
        let (first, mut lanes) = (extract(&mut it, 0), [0, 1, 2, 3, seed as usize % 4]);
        let starts = [it.graph.poison(ty), sources[0], sources[1], it.graph.cast(Op::Splat, ty, first)];
        let mut vector = starts[it.random.usize(..4)];
        it.random.shuffle(&mut lanes);
        for lane in lanes {
            let operands = vec![vector, extract(&mut it, lane), it.graph.int(word, lane as i128)];
            let (key, flags) = (Key::pair(Op::InsertLane, ty, word), Flags::empty());
            let results = it.graph.make(key, &operands, flags);
            let outcome = it.check_fold(&Request { key, flags, operands, types: vec![ty], results }, &solver);
            assert!(matches!(outcome, None | Some(Outcome::Proved)), "seed {seed}: {outcome:#?}");
            rebuilt += usize::from(results[0] == sources[0] && vector != sources[0]);
            vector = results[0];
        }
    }
    assert!(rebuilt > 10, "{rebuilt}");
}

#[test]
fn what_is_known_of_one_lane_holds() {
    let solver = Solver::new("z3", 1).unwrap();
    let ops = [Op::And, Op::Or, Op::Add, Op::Shl, Op::Srl, Op::Sra, Op::Mul, Op::UMin];
    for seed in 0..60 {
        let mut it = RandomGraph::new(seed);
        let (ty, word) = (Ty::int(4).with_lanes(4), it.types[0]);
        let vector = (0..2).fold(it.input(ty), |vector, _| {
            let constant = it.graph.constant(ty, it.random.u128(..) & 0x3333);
            it.graph.binary(ops[it.random.usize(..ops.len())], vector, constant)
        });
        let index = it.graph.int(word, it.random.i128(0..4));
        let lane = it.graph.convert(Op::ExtractLane, word, &[vector, index], Flags::empty());
        let outcome = it.check_known_bits(lane, &solver);
        assert!(matches!(outcome, None | Some(Outcome::Proved)), "seed {seed}: {outcome:#?}");
    }
}

#[test]
fn a_wrong_fold_is_refuted() {
    let (solver, circuit) = (Solver::new("z3", 1).unwrap(), Circuit::default());
    let mut claim = GraphClaim::new(&DESCRIPTION, &circuit);
    let input = claim.input("x", Ty::I32).unwrap();
    let frozen = claim.perform(
        Key::new(Op::Freeze, Ty::I32),
        Flags::empty(),
        &[Ty::I32],
        std::slice::from_ref(&input),
    );
    claim.end_expectation();
    let outcome = claim.decide(&frozen.unwrap(), &[input], &solver).unwrap().unwrap();
    assert!(matches!(outcome, Outcome::Refuted { .. }), "{outcome:?}");
}
