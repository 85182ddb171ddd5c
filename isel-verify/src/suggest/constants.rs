//! The families of constants that one rule may take, and the formulas by which it may compute others from them.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use dag_core::description::Description;
use dag_core::evaluate::evaluate;
use dag_core::expr::{Builtin, Expr};
use dag_core::id::ImmId;
use dag_core::ty::{Ty, sign_extend};

/// An expression over the matched constant `$c`, which is its local 0.
#[derive(Clone)]
pub struct Formula {
    pub text: String,
    expr: Expr,
}

impl Formula {
    pub fn at(&self, description: &Description, constant: i128) -> Option<i128> {
        evaluate(&self.expr, &description.functions, &[constant], &())
    }

    /// Nothing here nests so that it needs brackets.
    fn infix(&self, sign: &str, builtin: Builtin, right: &Formula) -> Formula {
        let expr = Expr::Apply(builtin, vec![self.expr.clone(), right.expr.clone()]);
        Formula { text: format!("{} {sign} {}", self.text, right.text), expr }
    }

    fn prefix(&self, sign: &str, builtin: Builtin) -> Formula {
        Formula { text: format!("{sign}{}", self.text), expr: Expr::Apply(builtin, vec![self.expr.clone()]) }
    }

    fn call(&self, name: &str, builtin: Builtin, numbers: &[u32]) -> Formula {
        let rest: String = numbers.iter().map(|number| format!(", {number}")).collect();
        let arguments = [self.expr.clone()].into_iter().chain(numbers.iter().map(|&it| Expr::Int(it.into())));
        Formula {
            text: format!("{name}({}{rest})", self.text),
            expr: Expr::Apply(builtin, arguments.collect()),
        }
    }

    fn plus(&self, amount: i128) -> Formula {
        let (sign, builtin) = if amount < 0 { ("-", Builtin::Sub) } else { ("+", Builtin::Add) };
        self.infix(sign, builtin, &number(amount.abs()))
    }

    fn bits(&self, high: u32, low: u32) -> Formula {
        self.call("bits", Builtin::Bits, &[high, low])
    }
}

fn number(value: i128) -> Formula {
    Formula { text: literal(value), expr: Expr::Int(value) }
}

fn signed() -> Formula {
    Formula { text: "$c".to_owned(), expr: Expr::Local(0) }
}

fn unsigned(ty: Ty) -> Formula {
    Formula { text: "unsigned($c)".to_owned(), ..signed().call("zext", Builtin::Zext, &[ty.bits()]) }
}

pub fn literal(value: i128) -> String {
    let sign = if value < 0 { "-" } else { "" };
    if value.abs() < 255 { value.to_string() } else { format!("{sign}{:#x}", value.abs()) }
}

pub fn accepts(description: &Description, imm: ImmId, bits: u128) -> bool {
    let imm = &description[imm];
    let value = sign_extend(bits, imm.ty.bits());
    evaluate(&imm.accepts, &description.functions, &[value], &()).is_some_and(|holds| holds != 0)
}

/// The constants that an `Imm` accepts, or of which a guard holds, or else all of a type.
pub struct Family {
    /// Its part of a rule's name.
    pub name: String,
    pub imm: Option<ImmId>,
    pub guard: Option<Formula>,
    /// Some of them, with those at its edges.
    pub members: Vec<i128>,
}

impl Family {
    pub fn contains(&self, description: &Description, constant: i128) -> bool {
        self.imm.is_none_or(|imm| accepts(description, imm, constant as u128))
            && self
                .guard
                .as_ref()
                .is_none_or(|guard| guard.at(description, constant).is_some_and(|it| it != 0))
    }
}

/// What the search knows of the constants of one integer type.
pub struct Constants {
    pub ty: Ty,
    /// The largest come first.
    pub families: Vec<Family>,
    pub formulas: Vec<Formula>,
}

impl Constants {
    /// `imms` are those that the instructions take.
    pub fn new(description: &Description, ty: Ty, imms: &BTreeSet<ImmId>) -> Constants {
        let imms: Vec<ImmId> = imms.iter().copied().filter(|&imm| description[imm].ty == ty).collect();
        let fields: BTreeSet<_> = imms.iter().filter_map(|&imm| field(description, imm)).collect();
        let of_imm = |&imm: &ImmId| (description[imm].name.clone(), Some(imm), None);
        let guarded = guards(ty, &fields).into_iter().map(|(name, guard)| (name, None, Some(guard)));
        let (pool, mut families) = (pool(ty), Vec::<Family>::new());
        for (name, imm, guard) in
            [("any".to_owned(), None, None)].into_iter().chain(imms.iter().map(of_imm)).chain(guarded)
        {
            let mut family = Family { name, imm, guard, members: Vec::new() };
            family.members = pool.iter().copied().filter(|&it| family.contains(description, it)).collect();
            if family.members.len() > 1 && families.iter().all(|other| other.members != family.members) {
                families.push(family);
            }
        }
        // An `Imm` reads better than a guard that takes a few more, so it counts double.
        families.sort_by_key(|family| Reverse(family.members.len() << u32::from(family.guard.is_none())));
        Constants { ty, families, formulas: formulas(ty, &fields) }
    }
}

/// If an `Imm` takes the numbers of so many bits, that count and whether they have a sign.
fn field(description: &Description, imm: ImmId) -> Option<(u32, bool)> {
    let takes = |value: i128| accepts(description, imm, value as u128);
    let bits =
        (1..description[imm].ty.bits() - 1).find(|&bits| takes((1 << bits) - 1) && !takes(1 << bits))?;
    let is_signed = takes(-1 << bits);
    takes(0).then_some((bits + u32::from(is_signed), is_signed))
}

fn guards(ty: Ty, fields: &BTreeSet<(u32, bool)>) -> Vec<(String, Formula)> {
    let power = |formula: Formula| formula.call("is_power_of_two", Builtin::IsPowerOfTwo, &[]);
    let (c, negated) = (signed(), signed().prefix("-", Builtin::Neg));
    let mut guards = Vec::new();
    for &(bits, is_signed) in fields.iter().rev() {
        let fits = |formula: &Formula| match is_signed {
            true => formula.call("fits_signed", Builtin::FitsSigned, &[bits]),
            false => formula.call("fits_unsigned", Builtin::FitsUnsigned, &[bits]),
        };
        // As an unsigned number, -1 has no successor.
        let has_successor = c.infix("!=", Builtin::Ne, &number(-1));
        guards.extend([
            ("upper".to_owned(), c.bits(ty.bits() - bits - 1, 0).infix("==", Builtin::Eq, &number(0))),
            (format!("negated_{bits}_bits"), fits(&negated)),
            (format!("inverted_{bits}_bits"), fits(&c.prefix("~", Builtin::Complement))),
            (format!("below_{bits}_bits"), fits(&c.plus(1)).infix("&&", Builtin::And, &has_successor)),
        ]);
    }
    let shaped = [
        ("power_of_two", power(unsigned(ty))),
        ("low_mask", unsigned(ty).call("is_low_mask", Builtin::IsLowMask, &[])),
        ("high_mask", power(negated)),
        ("above_power_of_two", power(c.plus(-1))),
    ];
    guards.extend(shaped.map(|(name, guard)| (name.to_owned(), guard)));
    guards
}

/// The simplest come first, since one that gives the same numbers as an earlier one is dropped.
fn formulas(ty: Ty, fields: &BTreeSet<(u32, bool)>) -> Vec<Formula> {
    let (c, width) = (signed(), ty.bits());
    let ones = unsigned(ty).call("popcount", Builtin::Popcount, &[]);
    let zeros = c.call("trailing_zeros", Builtin::TrailingZeros, &[]);
    let mut formulas = vec![
        c.clone(),
        c.prefix("-", Builtin::Neg),
        c.prefix("~", Builtin::Complement),
        c.plus(1),
        c.plus(-1),
    ];
    formulas.extend([c.plus(-1).call("log2", Builtin::Log2, &[]), zeros.clone(), ones.clone()]);
    formulas.extend([&c, &ones, &zeros].map(|it| number(width.into()).infix("-", Builtin::Sub, it)));
    formulas.push(number((width - 1).into()).infix("-", Builtin::Sub, &zeros));
    for &(bits, is_signed) in fields.iter().filter(|&&(bits, _)| bits >= width / 4) {
        let low = if is_signed { c.call("sext", Builtin::Sext, &[bits]) } else { c.bits(bits - 1, 0) };
        // A low part that has a sign borrows from the high part.
        let rounded = c.plus(1 << (width - bits - 1));
        formulas.extend([low, c.bits(width - 1, width - bits), rounded.bits(width - 1, width - bits)]);
    }
    formulas
}

/// Numbers at and around each power of two, and some of each length at each height.
fn pool(ty: Ty) -> BTreeSet<i128> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut pool = BTreeSet::new();
    for bit in 0..ty.bits() {
        let (power, dense) = (1i128 << bit, i128::from(random.u64(..)));
        let numbers = [power - 2, power - 1, power, power + 1, dense % power, dense << bit];
        pool.extend(
            numbers.into_iter().flat_map(|it| [it, -it]).map(|it| sign_extend(it as u128, ty.bits())),
        );
    }
    pool
}
