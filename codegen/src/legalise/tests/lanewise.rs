//! The operations that work lane by lane, on scalars and on vectors.

use dag_core::attrs::Flags;
use dag_core::meaning::Lane;
use isel_verify::graph::{GraphClaim, Symbolic, Wire};
use llvm_reader::{CastOp, FloatPredicate, IntPredicate};

use super::claim::Operand::{Constant, Variable};
use super::claim::{Lanes, Operand, Tally, lane_type, perform};
use super::*;
use crate::legalise::opcodes::{comparison, float_comparison, node_flags};

/// Widths that are promoted, that fit a register, that are split, and that are both split and promoted.
const WIDTHS: [u32; 8] = [1, 5, 8, 32, 33, 64, 100, 128];
const UPPERS: [Upper; 3] = [Upper::Any, Upper::Zero, Upper::Sign];

const HALF: Type = Type::float(FloatKind::Half);
const FLOAT: Type = Type::float(FloatKind::Float);
const DOUBLE: Type = Type::float(FloatKind::Double);
const QUAD: Type = Type::float(FloatKind::Fp128);

/// What an operation gives for one lane. `ty` is the type of its last result.
fn meaning<'c>(
    claim: &mut GraphClaim<'c>,
    operation: Lanewise,
    flags: Flags,
    operands: &[Symbolic<'c>],
    ty: Ty,
) -> Lanes<'c> {
    let (a, b) = (&operands[0], &operands[1.min(operands.len() - 1)]);
    let mut apply = |op, ty, operands: &[Symbolic<'c>]| perform(claim, op, flags, ty, operands);
    let combined = |bits: Wire<'c>| Lane { bits, poison: a.lanes[0].poison | b.lanes[0].poison };
    let (x, y) = (a.lanes[0].bits, b.lanes[0].bits);
    vec![match operation {
        Lanewise::Binary(op) => apply(super::operation(op), ty, operands),
        Lanewise::ICmp(predicate) => apply(comparison(predicate), ty, operands),
        Lanewise::FCmp(predicate) => apply(float_comparison(predicate).unwrap(), ty, operands),
        Lanewise::Select => apply(Op::Select, ty, operands),
        Lanewise::Integer(op @ (Op::Ctlz | Op::Cttz)) => {
            let flags = if y.known() == Some(1) { Flags::NONZERO } else { Flags::empty() };
            perform(claim, op, flags, ty, &operands[..1])
        }
        Lanewise::Integer(op) | Lanewise::Float(op) => apply(op, ty, operands),
        Lanewise::Cast(op) => apply(conversion(op), ty, operands),
        Lanewise::WithOverflow { op, signed } => {
            let wrapped = apply(op, a.ty, operands);
            let exact = perform(claim, op, if signed { Flags::NSW } else { Flags::NUW }, a.ty, operands);
            return vec![wrapped, Symbolic::scalar(ty, combined(exact.lanes[0].poison))];
        }
        Lanewise::ShlSat { signed } => {
            let shifted = apply(Op::Shl, ty, operands).lanes[0];
            let exact = perform(claim, Op::Shl, if signed { Flags::NSW } else { Flags::NUW }, ty, operands);
            let limit =
                if signed { x.is_negative().select(x.sign_mask(), !x.sign_mask()) } else { !x.like(0) };
            Symbolic::scalar(ty, shifted.map(|bits| exact.lanes[0].poison.select(limit, bits)))
        }
        Lanewise::Order { signed } => {
            let less = if signed { Wire::slt } else { Wire::ult };
            Symbolic::scalar(ty, combined(less(y, x).resize(ty.bits()) - less(x, y).resize(ty.bits())))
        }
        Lanewise::CarrylessMul => {
            let terms = (0..x.width).map(|bit| y.extract(bit, 1).select(x << x.like(bit.into()), x.like(0)));
            Symbolic::scalar(ty, combined(terms.fold(x.like(0), |sum, term| sum ^ term)))
        }
        other => panic!("{other:?} has no meaning here"),
    }]
}

/// The same for every lane.
fn meanings<'c>(
    claim: &mut GraphClaim<'c>,
    operation: Lanewise,
    flags: ir::Flags,
    values: &[Lanes<'c>],
    ty: Type,
) -> Vec<Lanes<'c>> {
    let lanes = Vec::from_iter((0..values[0].len()).map(|lane| {
        let scalars = Vec::from_iter(values.iter().map(|value| value[lane % value.len()].clone()));
        meaning(claim, operation, node_flags(flags), &scalars, lane_type(ty))
    }));
    (0..lanes[0].len()).map(|result| lanes.iter().map(|it| it[result].clone()).collect()).collect()
}

fn conversion(op: CastOp) -> Op {
    match op {
        CastOp::Trunc => Op::Trunc,
        CastOp::ZExt => Op::Zext,
        CastOp::SExt => Op::Sext,
        CastOp::FpTrunc => Op::FpTrunc,
        CastOp::FpExt => Op::FpExt,
        CastOp::FpToUi => Op::FpToUi,
        CastOp::FpToSi => Op::FpToSi,
        CastOp::UiToFp => Op::UiToFp,
        CastOp::SiToFp => Op::SiToFp,
        _ => Op::Bitcast,
    }
}

impl Tally {
    fn lanewise(
        &mut self,
        target: &Target,
        operation: Lanewise,
        flags: ir::Flags,
        operands: &[Operand],
        ty: Type,
    ) {
        self.check(
            target,
            (operation, flags, ty),
            operands,
            |legaliser, values| match ty.is_vector() {
                true => vec![legaliser.lanewise(operation, flags, values, ty)],
                false => legaliser.scalar_results(operation, flags, values, ty).into_vec(),
            },
            |claim, values| meanings(claim, operation, flags, values, ty),
        );
    }
}

/// Each width on a target of 32 bits and on one of 64.
fn integers() -> impl Iterator<Item = (&'static Target, Type)> {
    [&*MIPS, &*X86].into_iter().flat_map(|target| WIDTHS.map(|bits| (target, Type::int(bits))))
}

/// What can be known of the upper bits of an integer. No target has any if its width is a multiple of 64.
fn uppers(ty: Type) -> &'static [Upper] {
    if lane_type(ty).bits().is_multiple_of(64) { &UPPERS[..1] } else { &UPPERS }
}

/// Two variables, alike and unlike in their upper bits, and a variable with each kind of constant.
fn pairs(ty: Type) -> Vec<[Operand; 2]> {
    let (uppers, bits) = (uppers(ty), i128::from(lane_type(ty).bits()));
    let variable = |index: usize| Variable(ty, uppers[index % uppers.len()]);
    let alike = (0..uppers.len()).map(|index| [variable(index); 2]);
    let unlike = (1..uppers.len()).map(|index| [variable(index), variable(index + 1)]);
    let constants =
        [bits - 1, -3, 8].into_iter().enumerate().map(|(index, it)| [variable(index), Constant(ty, it)]);
    alike.chain(unlike).chain(constants).chain([[Constant(ty, -2), variable(1)]]).collect()
}

fn check_on_pairs(operations: &[(Lanewise, ir::Flags)], result: impl Fn(Type) -> Type) -> Tally {
    let mut tally = Tally::default();
    for (target, ty) in integers() {
        for (&(operation, flags), operands) in
            operations.iter().flat_map(|it| pairs(ty).into_iter().map(move |pair| (it, pair)))
        {
            tally.lanewise(target, operation, flags, &operands, result(ty));
        }
    }
    tally
}

fn binary(ops: &[BinaryOp], flags: &[ir::Flags]) -> Vec<(Lanewise, ir::Flags)> {
    ops.iter().flat_map(|&op| flags.iter().map(move |&flags| (Lanewise::Binary(op), flags))).collect()
}

const WRAPPING: [ir::Flags; 3] = [NO_FLAGS, ir::Flags::NSW, ir::Flags::NUW];

#[test]
fn sums_and_differences_carry_from_word_to_word() {
    check_on_pairs(&binary(&[BinaryOp::Add, BinaryOp::Sub], &WRAPPING), |ty| ty).assert_many_proved();
}

#[test]
fn products_carry_from_word_to_word() {
    check_on_pairs(&binary(&[BinaryOp::Mul], &WRAPPING), |ty| ty).assert_many_proved();
}

#[test]
fn bitwise_operations_know_their_upper_bits() {
    let mut operations = binary(&[BinaryOp::And, BinaryOp::Or, BinaryOp::Xor], &[NO_FLAGS]);
    operations.push((Lanewise::Binary(BinaryOp::Or), ir::Flags::DISJOINT));
    check_on_pairs(&operations, |ty| ty).assert_many_proved();
}

#[test]
fn shifts_bring_in_no_bits_from_above_the_width() {
    let mut operations = binary(&[BinaryOp::Shl], &WRAPPING);
    operations.extend(binary(&[BinaryOp::LShr, BinaryOp::AShr], &[NO_FLAGS, ir::Flags::EXACT]));
    check_on_pairs(&operations, |ty| ty).assert_many_proved();
}

#[test]
fn divisions_look_only_at_the_bits_of_the_value() {
    let mut operations =
        binary(&[BinaryOp::UDiv, BinaryOp::SDiv, BinaryOp::URem, BinaryOp::SRem], &[NO_FLAGS]);
    operations.push((Lanewise::Binary(BinaryOp::SDiv), ir::Flags::EXACT));
    let mut tally = Tally::default();
    for (target, ty) in integers() {
        // The translator makes a loop for any other division of more than two words.
        let is_handled = |[_, divisor]: &[Operand; 2]| {
            lane_type(ty).bits() <= 2 * target.description.pointer.bits()
                || matches!(divisor, Constant(_, 1..))
        };
        for operands in pairs(ty).into_iter().filter(is_handled) {
            operations
                .iter()
                .for_each(|&(operation, flags)| tally.lanewise(target, operation, flags, &operands, ty));
        }
    }
    tally.assert_many_proved();
}

const PREDICATES: [IntPredicate; 10] = {
    use IntPredicate::*;
    [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]
};

#[test]
fn comparisons_look_only_at_the_bits_of_the_value() {
    check_on_pairs(&PREDICATES.map(|it| (Lanewise::ICmp(it), NO_FLAGS)), |_| Type::BOOL).assert_many_proved();
    let orders = [false, true].map(|signed| (Lanewise::Order { signed }, NO_FLAGS));
    check_on_pairs(&orders, |_| Type::int(8)).assert_many_proved();
}

#[test]
fn overflow_is_judged_at_the_width_of_the_value() {
    let operations = [Op::Add, Op::Sub, Op::Mul]
        .map(|op| [false, true].map(|signed| (Lanewise::WithOverflow { op, signed }, NO_FLAGS)));
    check_on_pairs(operations.as_flattened(), |_| Type::BOOL).assert_many_proved();
}

const LIMITING: [Op; 8] =
    [Op::SMin, Op::SMax, Op::UMin, Op::UMax, Op::SAddSat, Op::UAddSat, Op::SSubSat, Op::USubSat];

#[test]
fn limits_are_those_of_the_width() {
    let shifts = [false, true].map(|signed| Lanewise::ShlSat { signed });
    let operations = LIMITING.map(Lanewise::Integer).into_iter().chain(shifts).map(|it| (it, NO_FLAGS));
    check_on_pairs(&Vec::from_iter(operations), |ty| ty).assert_many_proved();
}

#[test]
fn bits_are_counted_and_moved_within_the_width() {
    let mut tally = Tally::default();
    for (target, ty) in integers() {
        let bits = lane_type(ty).bits();
        for value in uppers(ty).iter().map(|&upper| Variable(ty, upper)) {
            let mut check = |op, operands: &[Operand]| {
                tally.lanewise(target, Lanewise::Integer(op), NO_FLAGS, operands, ty)
            };
            let swap = bits.is_multiple_of(16).then_some(Op::Bswap);
            [Op::Abs, Op::Ctpop, Op::BitReverse].into_iter().chain(swap).for_each(|op| check(op, &[value]));
            for (op, flag) in [(Op::Ctlz, 0), (Op::Ctlz, 1), (Op::Cttz, 0), (Op::Cttz, 1)] {
                check(op, &[value, Constant(Type::BOOL, flag)]);
            }
            for amount in [value, Constant(ty, 0), Constant(ty, 37)] {
                [Op::Fshl, Op::Fshr].into_iter().for_each(|op| check(op, &[value, value, amount]));
            }
        }
        if bits <= 33 {
            tally.lanewise(target, Lanewise::CarrylessMul, NO_FLAGS, &[Variable(ty, Upper::Any); 2], ty);
        }
    }
    tally.assert_many_proved();
}

#[test]
fn a_choice_keeps_only_the_upper_bits_that_both_sides_have() {
    let mut tally = Tally::default();
    for (target, ty) in integers() {
        for (index, [a, b]) in pairs(ty).into_iter().enumerate() {
            tally.lanewise(
                target,
                Lanewise::Select,
                NO_FLAGS,
                &[Variable(Type::BOOL, UPPERS[index % 3]), a, b],
                ty,
            );
        }
    }
    tally.assert_many_proved();
}

#[test]
fn casts_fill_every_upper_word() {
    let mut tally = Tally::default();
    for ((target, from), bits) in integers().flat_map(|it| WIDTHS.map(|bits| (it, bits))) {
        let casts = match bits.cmp(&lane_type(from).bits()) {
            std::cmp::Ordering::Less => WRAPPING.map(|flags| (CastOp::Trunc, flags)),
            std::cmp::Ordering::Equal => continue,
            std::cmp::Ordering::Greater => {
                [(CastOp::ZExt, NO_FLAGS), (CastOp::ZExt, ir::Flags::NNEG), (CastOp::SExt, NO_FLAGS)]
            }
        };
        for ((op, flags), &upper) in
            casts.into_iter().flat_map(|cast| uppers(from).iter().map(move |it| (cast, it)))
        {
            tally.lanewise(target, Lanewise::Cast(op), flags, &[Variable(from, upper)], Type::int(bits));
        }
    }
    tally.assert_many_proved();
}

const FLOAT_PREDICATES: [FloatPredicate; 14] = {
    use FloatPredicate::*;
    [Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une]
};

#[test]
fn floats_without_registers_are_computed_by_other_means() {
    let mut tally = Tally::default();
    for (target, ty) in [(&*MIPS, HALF), (&*MIPS, QUAD), (&*X86, QUAD)] {
        let operands = [Variable(ty, Upper::Any); 2];
        for (op, count) in
            [(Op::FNeg, 1), (Op::FAbs, 1), (Op::FCopySign, 2), (Op::FAdd, 2), (Op::FMul, 2), (Op::FDiv, 2)]
        {
            tally.lanewise(target, Lanewise::Float(op), NO_FLAGS, &operands[..count], ty);
        }
        for predicate in FLOAT_PREDICATES {
            tally.lanewise(target, Lanewise::FCmp(predicate), NO_FLAGS, &operands, Type::BOOL);
        }
    }
    tally.assert_many_proved();
}

#[test]
fn conversions_of_floats_round_once() {
    let (mut tally, floats) = (Tally::default(), [HALF, FLOAT, DOUBLE, QUAD]);
    let mut check = |target, op, from, to| {
        tally.lanewise(target, Lanewise::Cast(op), NO_FLAGS, &[Variable(from, Upper::Any)], to)
    };
    for ((target, integer), float) in integers().flat_map(|it| floats.map(|float| (it, float))) {
        [CastOp::SiToFp, CastOp::UiToFp].into_iter().for_each(|op| check(target, op, integer, float));
        [CastOp::FpToSi, CastOp::FpToUi].into_iter().for_each(|op| check(target, op, float, integer));
        if lane_type(integer).bits() == lane_type(float).bits() {
            check(target, CastOp::Bitcast, integer, float);
            check(target, CastOp::Bitcast, float, integer);
        }
    }
    for (target, index) in
        [&*MIPS, &*X86].into_iter().flat_map(|target| [0, 1, 2].map(|index| (target, index)))
    {
        for &wider in &floats[index + 1..] {
            check(target, CastOp::FpExt, floats[index], wider);
            check(target, CastOp::FpTrunc, wider, floats[index]);
        }
    }
    tally.assert_many_proved();
}

#[test]
fn a_mask_counts_and_overflows_like_its_lanes() {
    let mut tally = Tally::default();
    for (target, ty) in
        [(&*X86, 4), (&*X86, 20), (&*MIPS, 2)].map(|it| (it.0, Type::vector(Type::BOOL, it.1, false)))
    {
        let mask = Variable(ty, Upper::Any);
        for op in [Op::Ctlz, Op::Cttz] {
            tally.lanewise(target, Lanewise::Integer(op), NO_FLAGS, &[mask, Constant(Type::BOOL, 0)], ty);
        }
        for (op, signed) in [Op::Add, Op::Sub, Op::Mul].into_iter().flat_map(|op| [(op, false), (op, true)]) {
            let operation = Lanewise::WithOverflow { op, signed };
            tally.check(
                target,
                operation,
                &[mask; 2],
                |legaliser, values| legaliser.on_one_bit(operation, values).unwrap().into_vec(),
                |claim, values| meanings(claim, operation, NO_FLAGS, values, ty),
            );
        }
    }
    tally.assert_many_proved();
}

/// The constant must be a result for some value of the undefined operand. This names that value, given the other.
#[test]
fn some_value_of_an_undefined_operand_gives_the_constant() {
    use BinaryOp::*;
    type Witness = for<'c> fn(Wire<'c>) -> Wire<'c>;
    let integer = |ops: &[Op]| Vec::from_iter(ops.iter().copied().map(Lanewise::Integer));
    let binary = |ops: &[BinaryOp]| Vec::from_iter(ops.iter().copied().map(Lanewise::Binary));
    let cases: [(Vec<Lanewise>, [Witness; 2]); 6] = [
        (binary(&[Add]), [|x| x.like(0) - x; 2]),
        ([binary(&[Sub, Xor]), integer(&[Op::SSubSat, Op::USubSat])].concat(), [|x| x; 2]),
        ([binary(&[Mul, And, UDiv, SDiv, URem, SRem]), integer(&[Op::UMin])].concat(), [|x| x.like(0); 2]),
        (binary(&[Shl, LShr, AShr]), [|x| x.like(0), |x| !x.like(0)]),
        ([binary(&[Or]), integer(&[Op::SAddSat, Op::UAddSat])].concat(), [|x| !x; 2]),
        (integer(&[Op::UMax]), [|x| !x.like(0); 2]),
    ];
    let mut tally = Tally::default();
    let types = [Type::BOOL, Type::int(5), Type::int(40), Type::vector(Type::int(8), 3, false)];
    for ((operations, witnesses), ty) in cases.iter().flat_map(|case| types.map(|ty| (case, ty))) {
        for (&operation, position) in operations.iter().flat_map(|it| [(it, 0), (it, 1)]) {
            tally.check(
                if ty.is_vector() { &X86 } else { &MIPS },
                (operation, position),
                &[Variable(ty, Upper::Any)],
                |legaliser, _| vec![legaliser.with_undefined(operation, ty).unwrap()],
                |claim, values| {
                    let others = values[0].iter();
                    let chosen =
                        others.map(|it| Symbolic::scalar(it.ty, it.lanes[0].map(witnesses[position])));
                    let mut operands = values.to_vec();
                    operands.insert(position, chosen.collect());
                    meanings(claim, operation, NO_FLAGS, &operands, ty)
                },
            );
        }
    }
    tally.assert_many_proved();
}

#[test]
fn arithmetic_on_an_undefined_float_gives_a_nan() {
    let mut tally = Tally::default();
    for (target, ty) in
        [&*MIPS, &*X86].into_iter().flat_map(|it| [HALF, FLOAT, DOUBLE, QUAD].map(|ty| (it, ty)))
    {
        tally.check(
            target,
            ty,
            &[Constant(Type::BOOL, 1)],
            |legaliser, _| {
                let result = legaliser.with_undefined(Lanewise::Binary(BinaryOp::FAdd), ty).unwrap();
                vec![legaliser.fcmp(FloatPredicate::Uno, NO_FLAGS, &result, &result)]
            },
            |_, truth| truth.to_vec(),
        );
    }
    tally.assert_many_proved();
}

#[test]
fn each_lane_of_a_vector_is_computed_alone() {
    use BinaryOp::*;
    let mut tally = Tally::default();
    let shapes =
        [(1, 3), (1, 20), (5, 2), (8, 5), (16, 8), (32, 3), (32, 6), (64, 2)].map(|shape| (&*X86, shape));
    for (target, (bits, lanes)) in shapes.into_iter().chain([(&*MIPS, (8, 3)), (&*MIPS, (40, 2))]) {
        let vector = |bits| Type::vector(Type::int(bits), lanes, false);
        let (ty, variable) = (vector(bits), Variable(vector(bits), Upper::Any));
        let mut check =
            |operation, operands: &[Operand], ty| tally.lanewise(target, operation, NO_FLAGS, operands, ty);
        let arithmetic = [Add, Sub, Mul, UDiv, SRem, Shl, LShr, AShr, And, Or, Xor].map(Lanewise::Binary);
        for second in [variable, Constant(ty, 3)] {
            arithmetic
                .into_iter()
                .chain(LIMITING.map(Lanewise::Integer))
                .for_each(|it| check(it, &[variable, second], ty));
            check(Lanewise::Integer(Op::Fshl), &[variable, variable, second], ty);
        }
        PREDICATES.into_iter().for_each(|it| check(Lanewise::ICmp(it), &[variable; 2], vector(1)));
        check(Lanewise::Select, &[Variable(vector(1), Upper::Any), variable, variable], ty);
        for to in [1, 8, 16, 24, 32, 64].into_iter().filter(|&to| to != bits) {
            let casts: &[CastOp] = if to < bits { &[CastOp::Trunc] } else { &[CastOp::ZExt, CastOp::SExt] };
            casts.iter().for_each(|&op| check(Lanewise::Cast(op), &[variable], vector(to)));
        }
    }
    tally.assert_many_proved();
}
