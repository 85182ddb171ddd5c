//! The operations that move values between lanes.

use dag_core::attrs::Flags;
use dag_core::meaning::Lane;
use isel_verify::graph::Symbolic;

use super::claim::Operand::Variable;
use super::claim::{Tally, lane_type, perform};
use super::*;

/// The width of a lane and the number of lanes: masks, vectors that fill a part of a register, one or several, and
/// vectors that have none.
const SHAPES: [(u32, u32); 8] = [(1, 4), (1, 16), (4, 4), (8, 4), (16, 8), (32, 3), (32, 8), (64, 2)];

fn vector((bits, lanes): (u32, u32)) -> Type {
    Type::vector(Type::int(bits), lanes, false)
}

fn vectors() -> impl Iterator<Item = (&'static Target, Type, u32)> {
    [&*MIPS, &*X86].into_iter().flat_map(|target| SHAPES.map(|shape| (target, vector(shape), shape.1)))
}

#[test]
fn a_shuffle_picks_the_lanes_that_it_names() {
    let (mut tally, mut random) = (Tally::default(), fastrand::Rng::with_seed(1));
    for ((target, ty, lanes), count) in vectors().flat_map(|it| [2, 3, 4, 8, 8, 16].map(|count| (it, count)))
    {
        // Runs of neighbours can be moved as wider lanes.
        let run = 1 << random.u32(..2);
        let starts = Vec::from_iter((0..count).map(|_| random.u32(..=2 * lanes / run) * run));
        let picks = Vec::from_iter((0..count).map(|lane| starts[(lane / run) as usize] + lane % run));
        let pick = |lane: u32| Some(picks[lane as usize]).filter(|&pick| pick < 2 * lanes);
        tally.check(
            target,
            &picks,
            &[Variable(ty, Upper::Any); 2],
            |legaliser, sources| {
                vec![legaliser.shuffle(sources, Type::vector(ty.scalar(), count, false), pick)]
            },
            |_, sources| {
                let (all, first) = (sources.concat(), sources[0][0].lanes[0]);
                let poison = Symbolic::scalar(lane_type(ty), first.poison_if(first.poison.like(1)));
                vec![
                    (0..count)
                        .map(|lane| pick(lane).map_or(&poison, |it| &all[it as usize]).clone())
                        .collect(),
                ]
            },
        );
    }
    tally.assert_many_proved();
}

#[test]
fn a_lane_is_followed_through_shuffles_and_packing() {
    let (mut tally, mut random) = (Tally::default(), fastrand::Rng::with_seed(2));
    for (shape @ (_, lanes), run) in
        [(16, 8), (32, 3), (32, 4), (64, 2)].into_iter().flat_map(|it| [1, 1, 2, 2].map(|run| (it, run)))
    {
        let starts = Vec::from_iter((0..lanes).map(|_| random.u32(..2 * lanes / run) * run));
        let first = Vec::from_iter((0..lanes).map(|lane| starts[(lane / run) as usize] + lane % run));
        // Where it can, the second shuffle puts the lanes of the first operand back.
        let second = Vec::from_iter(
            (0..lanes).map(|lane| first.iter().position(|&it| it == lane).map(|at| at as u32)),
        );
        let ty = vector(shape);
        tally.check(
            &X86,
            &first,
            &[Variable(ty, Upper::Any); 2],
            |legaliser, sources| {
                let moved = [legaliser.shuffle(sources, ty, |lane| Some(first[lane as usize]))];
                let scalars = legaliser.lanes(&moved[0]);
                let packed = [legaliser.vector_from(ty, &scalars)];
                let back = legaliser.shuffle(&moved, ty, |lane| second[lane as usize]);
                vec![packed[0].clone(), legaliser.shuffle(&packed, ty, |_| Some(1)), back]
            },
            |_, sources| {
                let all = sources.concat();
                let moved = Vec::from_iter(first.iter().map(|&pick| all[pick as usize].clone()));
                let any = all[0].lanes[0];
                let poison = Symbolic::scalar(lane_type(ty), any.poison_if(any.poison.like(1)));
                let back = second.iter().map(|pick| pick.map_or(&poison, |at| &moved[at as usize]).clone());
                vec![moved.clone(), vec![moved[1].clone(); lanes as usize], back.collect()]
            },
        );
    }
    tally.assert_many_proved();
}

#[test]
fn an_index_that_is_known_only_at_run_time_stays_inside_the_vector() {
    let mut tally = Tally::default();
    for (target, ty, lanes) in vectors() {
        let operands = [ty, ty.scalar(), Type::int(8)].map(|ty| Variable(ty, Upper::Any));
        tally.check(
            target,
            "extractelement and insertelement",
            &operands,
            |legaliser, it| {
                vec![
                    legaliser.extract_element(&it[0], &it[2]),
                    legaliser.insert_element(&it[0], &it[1], &it[2]),
                ]
            },
            |_, it| {
                let (element, index) = (it[1][0].lanes[0], it[2][0].lanes[0]);
                let scalar = |lane: Lane<_>| {
                    Symbolic::scalar(
                        lane_type(ty),
                        lane.poison_if(index.poison | !index.bits.is_below(lanes)),
                    )
                };
                let numbered = it[0].iter().zip(0..).map(|(lane, at)| (index.bits.is(at), lane.lanes[0]));
                let extracted =
                    numbered.clone().fold(element, |other, (here, lane)| Lane::select(here, lane, other));
                vec![
                    vec![scalar(extracted)],
                    numbered.map(|(here, lane)| scalar(Lane::select(here, element, lane))).collect(),
                ]
            },
        );
    }
    tally.assert_many_proved();
}

#[test]
fn a_reduction_takes_each_lane_once() {
    let mut tally = Tally::default();
    let binary = [BinaryOp::Add, BinaryOp::And, BinaryOp::Or, BinaryOp::Xor]
        .map(|op| (Lanewise::Binary(op), operation(op)));
    let reductions = [&binary[..], &[Op::SMin, Op::UMax].map(|op| (Lanewise::Integer(op), op))].concat();
    for ((target, ty, _), &(reduction, op)) in
        vectors().flat_map(|it| reductions.iter().map(move |op| (it, op)))
    {
        tally.check(
            target,
            reduction,
            &[Variable(ty, Upper::Any)],
            |legaliser, it| vec![legaliser.reduce(reduction, NO_FLAGS, None, &it[0])],
            |claim, it| {
                let total =
                    it[0].iter().cloned().reduce(|a, b| perform(claim, op, Flags::empty(), a.ty, &[a, b]));
                vec![Vec::from_iter(total)]
            },
        );
    }
    tally.assert_many_proved();
}

#[test]
fn a_bitcast_spreads_poison_only_to_the_lanes_that_share_its_bits() {
    let mut tally = Tally::default();
    let types =
        [16, 32, 64, 128].map(Type::int).into_iter().chain([(8, 2), (16, 2), (32, 2), (8, 16)].map(vector));
    let types = Vec::from_iter(types.chain(SHAPES.map(vector)));
    let lanes = |ty: Type| ty.lanes().unwrap_or(1);
    let bits = |ty: Type| lanes(ty) * lane_type(ty).bits();
    for (&from, &to) in types.iter().flat_map(|from| types.iter().map(move |to| (from, to))) {
        for target in [&*MIPS, &*X86].into_iter().filter(|_| from != to && bits(from) == bits(to)) {
            tally.check(
                target,
                to,
                &[Variable(from, Upper::Any)],
                |legaliser, it| vec![legaliser.vector_bitcast(&it[0], to)],
                |_, it| {
                    let whole =
                        Symbolic { ty: Ty::VOID, lanes: it[0].iter().map(|lane| lane.lanes[0]).collect() };
                    let recut = whole.reinterpret(lane_type(to).with_lanes(lanes(to)));
                    vec![recut.lanes.iter().map(|&lane| Symbolic::scalar(lane_type(to), lane)).collect()]
                },
            );
        }
    }
    tally.assert_many_proved();
}
