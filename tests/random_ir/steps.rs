//! The kinds of instruction that programs are made of. A step that would have no single meaning gives `None`.

use dag_core::attrs::Flags;
use dag_core::op::Op::{self, *};
use dag_core::ty::{Ty, low_mask};

use crate::program::Program;
use crate::value::{Type, Value, evaluate, evaluate_with, holds, is_nan};

/// The operation, its name in IR, and the number of its operands. A name with a dot is that of an intrinsic.
type Spelling = (Op, &'static str, usize);

#[rustfmt::skip]
const INTEGER: &[Spelling] = &[
    (Add, "add", 2), (Sub, "sub", 2), (Mul, "mul", 2), (And, "and", 2), (Or, "or", 2), (Xor, "xor", 2),
    (SDiv, "sdiv", 2), (UDiv, "udiv", 2), (SRem, "srem", 2), (URem, "urem", 2),
    (Shl, "shl", 2), (Srl, "lshr", 2), (Sra, "ashr", 2), (Fshl, ".fshl", 3), (Fshr, ".fshr", 3),
    (SMin, ".smin", 2), (SMax, ".smax", 2), (UMin, ".umin", 2), (UMax, ".umax", 2), (Abs, ".abs", 1),
    (SAddSat, ".sadd.sat", 2), (UAddSat, ".uadd.sat", 2), (SSubSat, ".ssub.sat", 2), (USubSat, ".usub.sat", 2),
    (Ctpop, ".ctpop", 1), (Ctlz, ".ctlz", 1), (Cttz, ".cttz", 1), (Bswap, ".bswap", 1), (BitReverse, ".bitreverse", 1),
];

#[rustfmt::skip]
const FLOAT: &[Spelling] = &[
    (FAdd, "fadd", 2), (FSub, "fsub", 2), (FMul, "fmul", 2), (FDiv, "fdiv", 2), (FRem, "frem", 2), (FNeg, "fneg", 1),
    (FAbs, ".fabs", 1), (FCopySign, ".copysign", 2), (FSqrt, ".sqrt", 1), (Fma, ".fma", 3),
    (FFloor, ".floor", 1), (FCeil, ".ceil", 1), (FTrunc, ".trunc", 1), (FRint, ".rint", 1), (FRound, ".round", 1),
    (FMinNum, ".minnum", 2), (FMaxNum, ".maxnum", 2), (FMinimum, ".minimum", 2), (FMaximum, ".maximum", 2),
];

pub const MASK: Ty = Ty::I1;

fn is_int(ty: Type) -> bool {
    ty.lane.is_int()
}

fn is_vector(ty: Type) -> bool {
    ty.lanes.is_some()
}

fn lanes_by(ty: Type, lane: impl FnMut(usize) -> Option<u128>) -> Option<Vec<u128>> {
    (0..ty.count()).map(lane).collect()
}

impl Program {
    pub fn step(&mut self) {
        let often = [
            Self::arithmetic,
            Self::arithmetic,
            Self::comparison,
            Self::conversion,
            Self::select,
            Self::shuffle,
        ];
        let seldom = [
            Self::overflow,
            Self::order,
            Self::saturating_conversion,
            Self::bitcast,
            Self::extract,
            Self::insert,
            Self::reduction,
            Self::masked_access,
            Self::predicated_division,
            Self::travel,
            Self::poison_lanes,
            Self::poison_lanes,
        ];
        while if self.random.u8(..5) < 3 { self.pick(&often)(self) } else { self.pick(&seldom)(self) }
            .is_none()
        {}
    }

    fn arithmetic(&mut self) -> Option<()> {
        let ty = self.any_type(|_| true);
        let ((op, name, count), bits) = (self.pick(if is_int(ty) { INTEGER } else { FLOAT }), ty.lane.bits());
        (op != Bswap || bits % 16 == 0).then_some(())?;
        let operands = (0..count).map(|index| match (op, index) {
            (Shl | Srl | Sra, 1) => self.fresh(ty, |program| program.random.u32(..bits).into()),
            (SDiv | UDiv | SRem | URem, 1) => self.fresh(ty, |program| program.bits(ty.lane).max(1)),
            _ => self.operand(ty),
        });
        let operands: Vec<Value> = operands.collect();
        let list = |show: fn(&Value) -> String| operands.iter().map(show).collect::<Vec<_>>().join(", ");
        let flag = if matches!(op, Abs | Ctlz | Cttz) { ", i1 false" } else { "" };
        let operands: Vec<&Value> = operands.iter().collect();
        if name.starts_with('.') {
            let call = format!("call {ty} @llvm{name}.{}({}{flag})", ty.suffix(), list(Value::to_string));
            return self.define_by(op, ty, &operands, &call);
        }
        self.define_flagged(op, ty, &operands, name, &format!("{ty} {}", list(|value| value.name.clone())))
    }

    /// Gives an instruction some of the flags that are true of it. The compiler may conclude from them what lies
    /// in the rest of a register, so an extension of the result follows.
    fn define_flagged(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[&Value],
        name: &str,
        rest: &str,
    ) -> Option<()> {
        let possible = match op {
            Add | Sub | Mul | Shl | Trunc => Flags::NUW | Flags::NSW,
            SDiv | UDiv | Srl | Sra => Flags::EXACT,
            Or => Flags::DISJOINT,
            Zext | UiToFp => Flags::NNEG,
            _ => Flags::empty(),
        };
        let is_true = |&flag: &Flags| {
            (0..ty.count()).all(|at| {
                let lanes: Vec<u128> = operands.iter().map(|operand| operand.lanes[at]).collect();
                evaluate_with(op, flag, ty.lane, operands[0].ty.lane, &lanes).is_some()
            })
        };
        let flags: Flags = possible.iter().filter(is_true).filter(|_| self.random.u8(..4) != 0).collect();
        let words: String = flags.names().map(|word| word + " ").collect();
        self.define_by(op, ty, operands, &format!("{name} {words}{rest}"))?;
        if !flags.is_empty() && is_int(ty) && ty.lane != Ty::I128 {
            let (result, wide) = (self.latest(), ty.with_lane(Ty::I128));
            let (op, name) = self.pick(&[(Zext, "zext"), (Sext, "sext")]);
            self.define_by(op, wide, &[&result], &format!("{name} {result} to {wide}"))?;
        }
        Some(())
    }

    fn comparison(&mut self) -> Option<()> {
        let ty = self.any_type(|_| true);
        let (a, b) = (self.operand(ty), self.operand(ty));
        let (kind, op) = match is_int(ty) {
            true => ("icmp", self.pick(&[Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge])),
            false => (
                "fcmp",
                self.pick(&[
                    FOeq, FOne, FOrd, FUno, FUeq, FUne, FOlt, FOle, FOgt, FOge, FUlt, FUle, FUgt, FUge,
                ]),
            ),
        };
        let predicate = op.signature()?.name.trim_start_matches('f');
        self.define_by(op, ty.with_lane(MASK), &[&a, &b], &format!("{kind} {predicate} {a}, {}", b.name))
    }

    fn conversion(&mut self) -> Option<()> {
        let from = self.any_type(|_| true);
        let to = from.with_lane(if self.random.u8(..3) == 0 { self.float_lane() } else { self.int_lane() });
        let widens = to.lane.bits() > from.lane.bits();
        let op = match (is_int(from), is_int(to)) {
            _ if from == to => return None,
            (true, true) if widens => self.pick(&[Zext, Sext]),
            (true, true) => Trunc,
            (true, false) => self.pick(&[SiToFp, UiToFp]),
            (false, true) => self.pick(&[FpToSi, FpToUi]),
            (false, false) if widens => FpExt,
            (false, false) => FpTrunc,
        };
        let value = self.operand(from);
        self.define_flagged(op, to, &[&value], op.signature()?.name, &format!("{value} to {to}"))
    }

    fn select(&mut self) -> Option<()> {
        let ty = self.any_type(|_| true);
        let shape = if self.random.u8(..4) == 0 { Type::scalar(MASK) } else { ty.with_lane(MASK) };
        let (condition, a, b) = (self.operand(shape), self.operand(ty), self.operand(ty));
        let lanes = lanes_by(ty, |at| {
            Some(if condition.lanes[at % shape.count()] != 0 { &a } else { &b }.lanes[at])
        })?;
        self.define(ty, lanes, &format!("select {condition}, {a}, {b}"));
        Some(())
    }

    fn overflow(&mut self) -> Option<()> {
        let ty = self.any_type(is_int);
        let (name, op, test) = self.pick(&[
            ("sadd", Add, SAddOverflows),
            ("uadd", Add, UAddOverflows),
            ("ssub", Sub, SSubOverflows),
            ("usub", Sub, Ult),
            ("smul", Mul, SMulOverflows),
            ("umul", Mul, UMulOverflows),
        ]);
        let (a, b, pair, both) =
            (self.operand(ty), self.operand(ty), self.name(), format!("{{ {ty}, {} }}", ty.with_lane(MASK)));
        self.line(&format!("%{pair} = call {both} @llvm.{name}.with.overflow.{}({a}, {b})", ty.suffix()));
        self.define_by(op, ty, &[&a, &b], &format!("extractvalue {both} %{pair}, 0"))?;
        self.define_by(test, ty.with_lane(MASK), &[&a, &b], &format!("extractvalue {both} %{pair}, 1"))
    }

    fn order(&mut self) -> Option<()> {
        let from = self.any_type(is_int);
        let (to, (name, less)) =
            (from.with_lane(self.int_lane()), self.pick(&[("scmp", Slt), ("ucmp", Ult)]));
        let (a, b) = (self.operand(from), self.operand(from));
        let lanes = lanes_by(to, |at| {
            let is_less = |x: &Value, y: &Value| u128::from(holds(less, from.lane, x.lanes[at], y.lanes[at]));
            (to.lane != MASK)
                .then(|| is_less(&b, &a).wrapping_sub(is_less(&a, &b)) & low_mask(to.lane.bits()))
        })?;
        self.define(
            to,
            lanes,
            &format!("call {to} @llvm.{name}.{}.{}({a}, {b})", to.suffix(), from.suffix()),
        );
        Some(())
    }

    fn saturating_conversion(&mut self) -> Option<()> {
        let from = self.any_type(|ty| !is_int(ty));
        let (to, op, value) =
            (from.with_lane(self.int_lane()), self.pick(&[FpToSi, FpToUi]), self.operand(from));
        let greatest = low_mask(to.lane.bits() - u32::from(op == FpToSi));
        let lanes = lanes_by(to, |at| {
            let limit = match value.lanes[at] {
                bits if is_nan(from.lane, bits) => 0,
                bits if holds(FOlt, from.lane, bits, 0) => !greatest & low_mask(to.lane.bits()),
                _ => greatest,
            };
            evaluate(op, to.lane, from.lane, &[value.lanes[at]]).or(Some(limit))
        })?;
        let name = op.signature()?.name;
        self.define(
            to,
            lanes,
            &format!("call {to} @llvm.{name}.sat.{}.{}({value})", to.suffix(), from.suffix()),
        );
        Some(())
    }

    fn bitcast(&mut self) -> Option<()> {
        let from = self.any_type(|_| true);
        let bits = self.regrouped_width(from);
        let lane =
            if matches!(bits, 32 | 64) && self.random.bool() { Ty::float(bits) } else { Ty::int(bits) };
        let count = from.bits() / bits as usize;
        let (to, value) = (
            Type { lane, lanes: (count > 1 || self.random.u8(..4) == 0).then_some(count) },
            self.operand(from),
        );
        self.define(
            to,
            to.lanes_of(&from.to_bits(&value.lanes, self.big_endian), self.big_endian),
            &format!("bitcast {value} to {to}"),
        );
        Some(())
    }

    fn shuffle(&mut self) -> Option<()> {
        let from = self.any_type(is_vector);
        let (a, b, count) = (self.operand(from), self.operand(from), from.count());
        let to = if self.random.bool() { from } else { Type { lanes: Some(self.length()), ..from } };
        let (style, start, group) = (self.random.u8(..7), self.random.usize(..count), self.pick(&[2, 4]));
        let picks = (0..to.count()).map(|lane| match style {
            0 => start + lane,
            1 => start / 4 * 4 + lane / 2 + lane % 2 * count,
            2 => (count - 1) * (lane + 1) % count,
            3 => lane / group * group + self.random.usize(..group),
            4 => lane + count * self.random.usize(..2),
            5 => self.random.usize(..count),
            _ => self.random.usize(..2 * count),
        });
        let picks: Vec<u128> = picks.map(|pick| (pick % (2 * count)) as u128).collect();
        let (all, mask) = ([&a.lanes[..], &b.lanes[..]].concat(), to.with_lane(Ty::I32));
        let lanes = lanes_by(to, |at| Some(all[picks[at] as usize]))?;
        self.define(to, lanes, &format!("shufflevector {a}, {b}, {mask} {}", mask.literal(&picks)));
        Some(())
    }

    fn index_below(&mut self, count: usize) -> Value {
        let ty = Type::scalar(self.pick(&[Ty::I8, Ty::I32, Ty::I64]));
        self.fresh(ty, |program| program.random.usize(..count) as u128)
    }

    fn extract(&mut self) -> Option<()> {
        let ty = self.any_type(is_vector);
        let (vector, index) = (self.operand(ty), self.index_below(ty.count()));
        let lane = vector.lanes[index.lanes[0] as usize];
        self.define(Type::scalar(ty.lane), vec![lane], &format!("extractelement {vector}, {index}"));
        Some(())
    }

    /// One lane at any index, or all of them in turn.
    fn insert(&mut self) -> Option<()> {
        let ty = self.any_type(is_vector);
        let mut vector = self.operand(ty);
        for at in 0..if self.random.bool() { ty.count() } else { 0 } {
            let scalar = self.operand(Type::scalar(ty.lane));
            vector.lanes[at] = scalar.lanes[0];
            vector =
                self.bind(ty, vector.lanes.clone(), &format!("insertelement {vector}, {scalar}, i32 {at}"));
        }
        let (scalar, index) = (self.operand(Type::scalar(ty.lane)), self.index_below(ty.count()));
        vector.lanes[index.lanes[0] as usize] = scalar.lanes[0];
        self.define(ty, vector.lanes.clone(), &format!("insertelement {vector}, {scalar}, {index}"));
        Some(())
    }

    fn reduction(&mut self) -> Option<()> {
        let ty = self.any_type(is_vector);
        let (vector, scalar) = (self.operand(ty), Type::scalar(ty.lane));
        let op = if is_int(ty) {
            self.pick(&[Add, Mul, And, Or, Xor, SMin, SMax, UMin, UMax])
        } else {
            self.pick(&[FAdd, FMul, FMaximum])
        };
        let start = matches!(op, FAdd | FMul).then(|| self.operand(scalar));
        let mut lanes = start.iter().chain([&vector]).flat_map(|value| value.lanes.clone());
        let first = lanes.next().filter(|&bits| !is_nan(ty.lane, bits))?;
        let result = lanes.try_fold(first, |so_far, lane| evaluate(op, ty.lane, ty.lane, &[so_far, lane]))?;
        let (name, start) =
            (op.signature()?.name, start.as_ref().map_or(String::new(), |start| format!("{start}, ")));
        self.define(
            scalar,
            vec![result],
            &format!("call {scalar} @llvm.vector.reduce.{name}.{}({start}{vector})", ty.suffix()),
        );
        Some(())
    }

    fn masked_access(&mut self) -> Option<()> {
        let ty = self.any_type(|ty| is_vector(ty) && ty.lane.bits() >= 8 && ty.lane.bits().is_power_of_two());
        let (vector, mask, suffix) = (self.operand(ty), self.operand(ty.with_lane(MASK)), ty.suffix());
        let is_active = |at: usize| mask.lanes[at] != 0;
        let compressed = self.random.bool();
        if self.random.bool() {
            let mut lanes: Vec<_> =
                (0..ty.count()).map(|at| is_active(at).then_some(vector.lanes[at])).collect();
            lanes.sort_by_key(|lane| compressed && lane.is_none());
            let name =
                if compressed { format!("compressstore.{suffix}") } else { format!("store.{suffix}.p0") };
            let (address, align) = self.expect(ty, lanes, format!("{name} of {vector} under {mask}"));
            self.line(&format!(
                "call void @llvm.masked.{name}({vector}, ptr align {align} {address}, {mask})"
            ));
            return Some(());
        }
        let stored: Vec<u128> = (0..ty.count()).map(|_| self.bits(ty.lane)).collect();
        let (address, align) = self.global(ty, &stored);
        let place =
            |at: usize| if compressed { (0..at).filter(|&earlier| is_active(earlier)).count() } else { at };
        let lanes =
            lanes_by(ty, |at| Some(if is_active(at) { stored[place(at)] } else { vector.lanes[at] }))?;
        let name = if compressed { format!("expandload.{suffix}") } else { format!("load.{suffix}.p0") };
        self.define(
            ty,
            lanes,
            &format!("call {ty} @llvm.masked.{name}(ptr align {align} {address}, {mask}, {vector})"),
        );
        Some(())
    }

    /// Inactive lanes are divided by zero.
    fn predicated_division(&mut self) -> Option<()> {
        let ty = self.any_type(|ty| is_vector(ty) && is_int(ty));
        let (a, mask, suffix) = (self.operand(ty), self.operand(ty.with_lane(MASK)), ty.suffix());
        let length = self.fresh(Type::scalar(Ty::I32), |program| program.random.usize(..=ty.count()) as u128);
        let is_active = |at: usize| mask.lanes[at] != 0 && (at as u128) < length.lanes[0];
        let divisors = lanes_by(ty, |at| Some(if is_active(at) { self.bits(ty.lane).max(1) } else { 0 }))?;
        let lanes = lanes_by(ty, |at| a.lanes[at].checked_div(divisors[at]).or(Some(a.lanes[at])))?;
        let b = self.loaded(ty, divisors);
        let quotient = self.bind(
            ty,
            Vec::new(),
            &format!("call {ty} @llvm.vp.udiv.{suffix}({a}, {b}, {mask}, {length})"),
        );
        self.define(
            ty,
            lanes,
            &format!("call {ty} @llvm.vp.merge.{suffix}({mask}, {quotient}, {a}, {length})"),
        );
        Some(())
    }

    /// Sends a value through a call, a `freeze` or a phi.
    fn travel(&mut self) -> Option<()> {
        let ty = self.any_type(|_| true);
        let value = self.operand(ty);
        let (lanes, instruction) = self.journey(&value, None);
        self.define(ty, lanes, &instruction);
        Some(())
    }

    /// The lanes that arrive, and the instruction that gives them. A phi chooses `a` if `is_taken` says so.
    pub fn journey(&mut self, a: &Value, is_taken: Option<bool>) -> (Vec<u128>, String) {
        let (ty, truth) = (a.ty, Type::scalar(MASK));
        let b = self.operand(ty);
        let condition = match is_taken {
            Some(is_taken) => self.loaded(truth, vec![is_taken.into()]),
            None => self.operand(truth),
        };
        let (lanes, instruction) = match self.random.u8(..4) {
            0 => (&a.lanes, format!("call {ty} @{}(i8 1, {a})", self.identity(ty))),
            1 => (&a.lanes, format!("freeze {a}")),
            _ => {
                let [left, right, join] = [self.name(), self.name(), self.name()];
                self.line(&format!("br {condition}, label %{left}, label %{right}"));
                self.line(&format!("{left}: br label %{join}\n  {right}: br label %{join}\n  {join}:"));
                let chosen = if condition.lanes[0] != 0 { a } else { &b };
                (&chosen.lanes, format!("phi {ty} [{}, %{left}], [{}, %{right}]", a.name, b.name))
            }
        };
        (lanes.clone(), instruction)
    }
}
