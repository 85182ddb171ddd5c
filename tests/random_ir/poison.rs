//! Vectors in which some lanes are poison. Whatever happens to those, the others must keep their values.

use dag_core::attrs::Flags;
use dag_core::op::Op::{self, *};
use dag_core::ty::Ty;

use crate::program::Program;
use crate::steps::MASK;
use crate::value::{Type, Value, evaluate, evaluate_with};

/// The operation, the flags that make it give poison, and how IR spells both.
#[rustfmt::skip]
const BINARY: &[(Op, Flags, &str)] = &[
    (Add, Flags::NUW, "add nuw"), (Add, Flags::NSW, "add nsw"), (Sub, Flags::NUW, "sub nuw"), (Sub, Flags::NSW, "sub nsw"),
    (Mul, Flags::NUW, "mul nuw"), (Mul, Flags::NSW, "mul nsw"), (Shl, Flags::NUW, "shl nuw"), (Or, Flags::DISJOINT, "or disjoint"),
    (Shl, Flags::empty(), "shl"), (Srl, Flags::empty(), "lshr"), (Sra, Flags::empty(), "ashr"), (And, Flags::empty(), "and"),
];

struct Partial {
    value: Value,
    is_poison: Vec<bool>,
}

impl Partial {
    fn lane(&self, at: usize) -> Option<u128> {
        (!self.is_poison[at]).then_some(self.value.lanes[at])
    }
}

impl Program {
    /// Makes such a vector, works on it, and then drops the poison with a `select`.
    pub fn poison_lanes(&mut self) -> Option<()> {
        let lane = if self.random.bool() { Ty::I8 } else { self.int_lane() };
        let ty = Type { lane, lanes: Some(self.length()) };
        let mut vector = match self.random.u8(..4) {
            0 => self.out_of_range(ty),
            1 => self.count_zeros(ty),
            _ => {
                let whole = Partial { value: self.operand(ty), is_poison: vec![false; ty.count()] };
                self.overflowing(&whole)
            }
        };
        for _ in 0..self.random.u8(..3) {
            let next = [Self::overflowing, Self::regrouped, Self::compared, Self::shuffled, Self::moved];
            vector = self.pick(&next)(self, &vector);
        }
        let Partial { value, is_poison } = vector;
        let condition =
            self.loaded(value.ty.with_lane(MASK), is_poison.iter().map(|&it| it.into()).collect());
        let other = self.operand(value.ty);
        let lanes = (0..is_poison.len()).map(|at| if is_poison[at] { &other } else { &value }.lanes[at]);
        self.define(value.ty, lanes.collect(), &format!("select {condition}, {other}, {value}"));
        Some(())
    }

    /// Adds an instruction whose lanes are poison where `lane` gives `None`.
    fn partial(&mut self, ty: Type, instruction: &str, lane: impl Fn(usize) -> Option<u128>) -> Partial {
        let lanes: Vec<Option<u128>> = (0..ty.count()).map(lane).collect();
        let value = self.bind(ty, lanes.iter().map(|lane| lane.unwrap_or(0)).collect(), instruction);
        Partial { value, is_poison: lanes.iter().map(Option::is_none).collect() }
    }

    fn out_of_range(&mut self, ty: Type) -> Partial {
        let (from, op) = (self.pick(&[Ty::F32, Ty::F64]), self.pick(&[FpToSi, FpToUi]));
        let (source, name) =
            (self.operand(ty.with_lane(from)), if op == FpToSi { "fptosi" } else { "fptoui" });
        self.partial(ty, &format!("{name} {source} to {ty}"), |at| {
            evaluate(op, ty.lane, from, &[source.lanes[at]])
        })
    }

    fn count_zeros(&mut self, ty: Type) -> Partial {
        let (op, name) = self.pick(&[(Ctlz, "ctlz"), (Cttz, "cttz")]);
        let source = self.fresh(ty, |program| if program.random.bool() { 0 } else { program.bits(ty.lane) });
        self.partial(ty, &format!("call {ty} @llvm.{name}.{}({source}, i1 true)", ty.suffix()), |at| {
            evaluate(op, ty.lane, ty.lane, &[source.lanes[at]]).filter(|_| source.lanes[at] != 0)
        })
    }

    fn overflowing(&mut self, a: &Partial) -> Partial {
        let (ty, (op, flags, name)) = (a.value.ty, self.pick(BINARY));
        let b = self.operand(ty);
        self.partial(ty, &format!("{name} {}, {}", a.value, b.name), |at| {
            evaluate_with(op, flags, ty.lane, ty.lane, &[a.lane(at)?, b.lanes[at]])
        })
    }

    fn compared(&mut self, a: &Partial) -> Partial {
        let (ty, (op, name)) = (a.value.ty, self.pick(&[(Eq, "eq"), (Slt, "slt"), (Ugt, "ugt")]));
        let b = self.operand(ty);
        self.partial(ty.with_lane(MASK), &format!("icmp {name} {}, {}", a.value, b.name), |at| {
            evaluate(op, MASK, ty.lane, &[a.lane(at)?, b.lanes[at]])
        })
    }

    /// A `bitcast` to lanes of another width, each of which is poison if it takes a bit of one that is.
    fn regrouped(&mut self, a: &Partial) -> Partial {
        let (from, big_endian) = (a.value.ty, self.big_endian);
        let bits = self.regrouped_width(from);
        let to = Type { lane: Ty::int(bits), lanes: Some(from.bits() / bits as usize) };
        let regroup = |lanes: &[u128]| to.lanes_of(&from.to_bits(lanes, big_endian), big_endian);
        let spoiled: Vec<u128> = a.is_poison.iter().map(|&it| if it { u128::MAX } else { 0 }).collect();
        let (lanes, spoiled) = (regroup(&a.value.lanes), regroup(&spoiled));
        self.partial(to, &format!("bitcast {} to {to}", a.value), |at| {
            (spoiled[at] == 0).then_some(lanes[at])
        })
    }

    fn shuffled(&mut self, a: &Partial) -> Partial {
        let (from, count) = (a.value.ty, self.length());
        let picks: Vec<u128> =
            (0..count).map(|_| self.random.usize(..from.count() * 3 / 2) as u128).collect();
        let mask = Type { lane: Ty::I32, lanes: Some(count) };
        let instruction =
            format!("shufflevector {}, {from} poison, {mask} {}", a.value, mask.literal(&picks));
        self.partial(mask.with_lane(from.lane), &instruction, |at| {
            Some(picks[at] as usize).filter(|&pick| pick < from.count()).and_then(|pick| a.lane(pick))
        })
    }

    fn moved(&mut self, a: &Partial) -> Partial {
        let (_, instruction) = self.journey(&a.value, Some(true));
        self.partial(a.value.ty, &instruction, |at| a.lane(at))
    }
}
