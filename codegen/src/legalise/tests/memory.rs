//! Loads and stores touch exactly the bytes of their type, in the target's byte order.

use dag_core::attrs::Flags;
use isel_verify::graph::{GraphClaim, Symbolic};

use super::claim::Operand::Variable;
use super::claim::{Tally, lane_type, unaligned};
use super::*;

static BIG_ENDIAN_MIPS: LazyLock<Target> = LazyLock::new(|| load("examples/mipseb.isel"));

fn cases() -> impl Iterator<Item = (&'static Target, Type)> {
    let vectors =
        [(8, 3), (16, 8), (32, 3), (64, 2)].map(|(bits, lanes)| Type::vector(Type::int(bits), lanes, false));
    let types = [8, 24, 32, 56, 64, 72, 128].map(Type::int).into_iter().chain(vectors);
    types.flat_map(|ty| [&*MIPS, &*BIG_ENDIAN_MIPS, &*X86].map(|target| (target, ty)))
}

fn pointer(target: &Target) -> Type {
    Type::int(target.description.pointer.bits())
}

/// Loads or stores one lane of the type `ty`.
fn access_lane<'c>(
    claim: &mut GraphClaim<'c>,
    ty: Ty,
    base: &Symbolic<'c>,
    lane: u32,
    stored: Option<&Symbolic<'c>>,
) -> Vec<Symbolic<'c>> {
    let address = Symbolic::scalar(base.ty, base.lanes[0].map(|it| it + it.like((lane * ty.bytes()).into())));
    let results = match stored {
        Some(value) => {
            claim.perform(unaligned(Op::Store, ty), Flags::empty(), &[], &[value.clone(), address])
        }
        None => claim.perform(unaligned(Op::Load, ty), Flags::empty(), &[ty], &[address]),
    };
    results.expect("an access has a meaning")
}

#[test]
fn a_load_reads_the_bytes_of_its_type() {
    let mut tally = Tally::default();
    for (target, ty) in cases() {
        tally.check(
            target,
            ty,
            &[Variable(pointer(target), Upper::Any)],
            |legaliser, it| vec![legaliser.load(ty, Address::new(it[0].part(), 1))],
            |claim, it| {
                let lanes = 0..ty.lanes().unwrap_or(1);
                let lanes = Vec::from_iter(
                    lanes.flat_map(|lane| access_lane(claim, lane_type(ty), &it[0][0], lane, None)),
                );
                // Several lanes may come in one load. Real memory holds no poison that could spoil them.
                lanes.iter().for_each(|lane| claim.undefined_if(lane.lanes[0].poison));
                vec![lanes]
            },
        );
    }
    tally.assert_many_proved();
}

#[test]
fn a_store_writes_the_bytes_of_its_type() {
    let mut tally = Tally::default();
    for (target, ty) in cases() {
        tally.check(
            target,
            "store",
            &[Variable(pointer(target), Upper::Any), Variable(ty, Upper::Any)],
            |legaliser, it| {
                legaliser.store(&it[1], Address::new(it[0].part(), 1));
                Vec::new()
            },
            |claim, it| {
                for (value, lane) in it[1].iter().zip(0..) {
                    access_lane(claim, value.ty, &it[0][0], lane, Some(value));
                }
                Vec::new()
            },
        );
    }
    tally.assert_many_proved();
}
