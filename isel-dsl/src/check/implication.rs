//! Decides whether one variant's guard and ranges of constants imply a check of another. It may fail to see that they
//! do, but never claims it falsely.

use dag_core::Mode;
use dag_core::evaluate::{Environment, evaluate};
use dag_core::expr::{Builtin, Expr, Query};
use dag_core::id::VarId;
use dag_core::op::Op;
use dag_core::tables::{Test, slot_variable};
use dag_core::ty::{low_mask, sign_extend};

use crate::coverage::RuleSet;
use crate::coverage::expression::{EVERYTHING, bounds};
use crate::coverage::variant::{Check, Variant};

/// A constant with at most so many values is tried at each of them.
const MAX_ENUMERATED: i128 = 256;
/// An `||` is split into cases only while there are fewer than this.
const MAX_CASES: usize = 8;
/// How many connectives and calls are looked through, which bounds the work on a function that calls itself.
const MAX_DEPTH: u32 = 8;

type Range = (i128, i128);

/// What holds in one of the cases in which a variant matches.
#[derive(Clone)]
pub(super) struct Premises<'a> {
    set: &'a RuleSet<'a>,
    conjuncts: Vec<Expr>,
    ranges: Vec<(Expr, Range)>,
    /// The variable for one lane of each constant, with the lane's width.
    constants: Vec<(VarId, u32)>,
    /// Has the features that must be on.
    mode: Mode,
}

/// One value of one constant.
struct Assignment {
    var: VarId,
    width: u32,
    value: i128,
}

impl Environment for Assignment {
    fn constant(&self, var: VarId) -> Option<(u128, u32)> {
        (var == self.var).then_some((self.value as u128 & low_mask(self.width), self.width))
    }
}

impl<'a> Premises<'a> {
    /// Wherever the variant matches, one of these cases holds.
    pub fn cases(set: &'a RuleSet<'a>, variant: &Variant) -> Vec<Premises<'a>> {
        let (conjuncts, ranges, constants) = Default::default();
        let mut common = Premises { set, conjuncts, ranges, constants, mode: Mode::default() };
        let mut guards = Vec::new();
        for &(slot, test) in &variant.checks {
            let var = slot_variable(slot, false);
            match test {
                Test::Node { op: Op::Const, subject, .. } => {
                    let most = i128::MAX >> (128 - subject.lane_bits());
                    common.constants.push((var, subject.lane_bits()));
                    common.ranges.push((Expr::Signed(var), (!most, most)));
                }
                Test::Between(low, high) => {
                    common.ranges.push((Expr::Signed(var), (low.into(), high.into())))
                }
                Test::Imm(imm) => guards.extend(applied(&set.description[imm].accepts, &[Expr::Signed(var)])),
                Test::Guard(guard) => guards.push(set.exprs()[guard as usize].clone()),
                _ => {}
            }
        }
        guards.iter().fold(vec![common], |cases, guard| Premises::assume(cases, guard, 0))
    }

    fn assume(mut cases: Vec<Premises<'a>>, expr: &Expr, depth: u32) -> Vec<Premises<'a>> {
        let description = cases[0].set.description;
        for case in &mut cases {
            case.conjuncts.push(expr.clone());
            case.ranges.extend(comparison(expr).map(|(subject, range)| (subject.clone(), range)));
            if let Expr::Feature(feature) = expr {
                case.mode.enable(description, *feature);
            }
        }
        let assume = |cases, part: &Expr| Premises::assume(cases, part, depth + 1);
        match expr {
            _ if depth == MAX_DEPTH => cases,
            Expr::If(parts) if parts[2] == Expr::Int(0) => parts[..2].iter().fold(cases, assume),
            Expr::If(parts) if parts[1] == Expr::Int(1) && cases.len() < MAX_CASES => {
                [assume(cases.clone(), &parts[0]), assume(cases, &parts[2])].concat()
            }
            Expr::Apply(Builtin::Ne, parts) if parts[1] == Expr::Int(0) => assume(cases, &parts[0]),
            Expr::Call(function, arguments)
                if let Some(body) = applied(&description[*function].body, arguments) =>
            {
                assume(cases, &body)
            }
            _ => cases,
        }
    }

    pub fn imply(&self, (slot, test): Check) -> bool {
        let (description, var) = (self.set.description, slot_variable(slot, false));
        let is_true = |value: Option<i128>| value.is_some_and(|value| value != 0);
        match test {
            Test::Between(low, high) => {
                self.constants.iter().any(|&(other, _)| other == var)
                    && self.is_within(&Expr::Signed(var), (low.into(), high.into()))
            }
            Test::Imm(imm) => {
                let accepts = &description[imm].accepts;
                applied(accepts, &[Expr::Signed(var)]).is_some_and(|wanted| self.entail(&wanted, 0))
                    || self.holds_at_each_value(|it| {
                        it.var == var && is_true(evaluate(accepts, &description.functions, &[it.value], &()))
                    })
            }
            Test::Guard(guard) => self.entail(&self.set.exprs()[guard as usize], 0),
            _ => false,
        }
    }

    fn entail(&self, wanted: &Expr, depth: u32) -> bool {
        let entail = |part: &Expr| self.entail(part, depth + 1);
        let by_shape = match wanted {
            _ if self.conjuncts.contains(wanted) => true,
            _ if depth == MAX_DEPTH => false,
            Expr::If(parts) if parts[2] == Expr::Int(0) => return entail(&parts[0]) && entail(&parts[1]),
            Expr::If(parts) if parts[1] == Expr::Int(1) => {
                entail(&parts[0]) || always_has_value(&parts[0]) && entail(&parts[2])
            }
            Expr::Apply(Builtin::Ne, parts) if let Expr::Int(excluded) = parts[1] => {
                let (low, high) = self.range_of(&parts[0]);
                !(low..=high).contains(&excluded) || excluded == 0 && entail(&parts[0])
            }
            Expr::Call(function, arguments) => {
                applied(&self.set.description[*function].body, arguments).is_some_and(|body| entail(&body))
            }
            Expr::Feature(feature) => return self.mode.has(*feature),
            Expr::Query(..) => return self.conjuncts.iter().any(|known| asks_no_less(known, wanted)),
            _ => {
                comparison(wanted).is_some_and(|(subject, range)| self.is_within(subject, range))
                    || self.conjuncts.iter().any(|known| fixes_no_fewer_bits(known, wanted))
            }
        };
        by_shape || self.holds_at_each_value(|it| self.value(wanted, it).is_some_and(|value| value != 0))
    }

    fn value(&self, expr: &Expr, assignment: &Assignment) -> Option<i128> {
        evaluate(expr, &self.set.description.functions, &[], assignment)
    }

    fn range_of(&self, subject: &Expr) -> Range {
        let mut known = EVERYTHING;
        // Where a constant isn't negative, it reads the same as signed and as unsigned.
        if let Expr::Unsigned(var) = *subject {
            known = Some(self.range_of(&Expr::Signed(var)))
                .filter(|range| range.0 >= 0)
                .unwrap_or((0, i128::MAX));
        }
        let stated = self.ranges.iter().filter(|(other, _)| other == subject);
        stated.fold(known, |(low, high), (_, range)| (low.max(range.0), high.min(range.1)))
    }

    fn is_within(&self, subject: &Expr, (least, most): Range) -> bool {
        let (low, high) = self.range_of(subject);
        least <= low && high <= most
    }

    /// Whether some constant has few values, and `holds` at each of them that the premises allow.
    fn holds_at_each_value(&self, holds: impl Fn(&Assignment) -> bool) -> bool {
        self.constants.iter().any(|&(var, width)| {
            let is_excluded =
                |it: &Assignment| self.conjuncts.iter().any(|known| self.value(known, it) == Some(0));
            self.few_values(var, width).is_some_and(|values| {
                let mut assignments = values.into_iter().map(|value| Assignment { var, width, value });
                assignments.all(|it| holds(&it) || is_excluded(&it))
            })
        })
    }

    /// A short list that has every value which the constant may have.
    fn few_values(&self, var: VarId, width: u32) -> Option<Vec<i128>> {
        let is = |builtin| {
            let readings = [Expr::Signed(var), Expr::Unsigned(var)];
            readings.into_iter().any(|it| self.conjuncts.contains(&Expr::Apply(builtin, vec![it])))
        };
        let signed = |bits| sign_extend(bits, width);
        match self.range_of(&Expr::Signed(var)) {
            (low, high) if high.saturating_sub(low) < MAX_ENUMERATED => Some((low..=high).collect()),
            _ if is(Builtin::IsPowerOfTwo) => Some((0..width).map(|bit| signed(1 << bit)).collect()),
            _ if is(Builtin::IsLowMask) => Some((1..=width).map(|bits| signed(low_mask(bits))).collect()),
            _ => None,
        }
    }
}

/// The body of a function with these arguments in place of its parameters, if they are plain and it has no other locals.
fn applied(body: &Expr, arguments: &[Expr]) -> Option<Expr> {
    let each = |parts: &[Expr]| parts.iter().map(|part| applied(part, arguments)).collect::<Option<Vec<_>>>();
    if !arguments.iter().all(|it| matches!(it, Expr::Int(_) | Expr::Signed(_) | Expr::Unsigned(_))) {
        return None;
    }
    Some(match body {
        Expr::Local(index) => arguments.get(usize::from(*index))?.clone(),
        Expr::Apply(builtin, parts) => Expr::Apply(*builtin, each(parts)?),
        Expr::Call(function, parts) => Expr::Call(*function, each(parts)?),
        Expr::If(parts) => Expr::If(each(&parts[..])?.try_into().ok()?),
        _ if body.parts().is_empty() => body.clone(),
        _ => return None,
    })
}

/// A guard that has no value fails as a whole, whatever the other side of its `||` would say.
fn always_has_value(expr: &Expr) -> bool {
    use Builtin::*;
    let is_total = match expr {
        Expr::Apply(FitsSigned | FitsUnsigned, parts) => matches!(parts[1], Expr::Int(0..)),
        Expr::Apply(builtin, _) => {
            matches!(builtin, And | Or | Xor | Eq | Ne | Lt | Le | Gt | Ge | Not | IsPowerOfTwo | IsLowMask)
        }
        _ => matches!(
            expr,
            Expr::Int(_)
                | Expr::Signed(_)
                | Expr::Unsigned(_)
                | Expr::If(_)
                | Expr::Feature(_)
                | Expr::Pic
                | Expr::SizeGoal(_)
        ),
    };
    is_total && expr.parts().iter().all(always_has_value)
}

/// For `x & mask == bits`, or a remainder by a power of two: `x`, the mask and the bits.
fn fixed_bits(expr: &Expr) -> Option<(&Expr, i128, i128)> {
    let (Expr::Apply(builtin, parts), (bits, same)) = comparison(expr)? else { return None };
    match (builtin, &parts[..]) {
        _ if bits != same => None,
        (Builtin::And, [subject, Expr::Int(mask)]) => Some((subject, *mask, bits)),
        (Builtin::Rem, [subject, Expr::Int(n @ 1..)]) if n.count_ones() == 1 => Some((subject, n - 1, bits)),
        _ => None,
    }
}

/// Whether both fix some bits of one number, and the first fixes all that the second does in the same way.
fn fixes_no_fewer_bits(known: &Expr, wanted: &Expr) -> bool {
    fixed_bits(known).zip(fixed_bits(wanted)).is_some_and(
        |((subject, has, bits), (other, needs, other_bits))| {
            subject == other && needs & !has == 0 && bits & needs == other_bits
        },
    )
}

/// Like `bounds`, with equality, negation and a number on the left too.
fn comparison(expr: &Expr) -> Option<(&Expr, Range)> {
    let Expr::Apply(builtin, parts) = expr else { return None };
    match (builtin, &parts[..]) {
        (Builtin::Eq, [subject, Expr::Int(n)] | [Expr::Int(n), subject]) => Some((subject, (*n, *n))),
        (Builtin::Le, [Expr::Int(n), subject]) => Some((subject, (*n, i128::MAX))),
        (Builtin::Lt, [Expr::Int(n), subject]) => Some((subject, (n.checked_add(1)?, i128::MAX))),
        (Builtin::Ge, [Expr::Int(n), subject]) => Some((subject, (i128::MIN, *n))),
        (Builtin::Gt, [Expr::Int(n), subject]) => Some((subject, (i128::MIN, n.checked_sub(1)?))),
        (Builtin::Not, [inner]) => match comparison(inner)? {
            (subject, (i128::MIN, high)) => Some((subject, (high.checked_add(1)?, i128::MAX))),
            (subject, (low, i128::MAX)) => Some((subject, (i128::MIN, low - 1))),
            _ => None,
        },
        _ => bounds(expr),
    }
}

/// Whether both ask for the known bits of one value, and the first for all that the second does.
fn asks_no_less(known: &Expr, wanted: &Expr) -> bool {
    let (Expr::Query(query, var, has), Expr::Query(other, other_var, needs)) = (known, wanted) else {
        return false;
    };
    let (&Expr::Int(has), &Expr::Int(needs)) = (&**has, &**needs) else { return false };
    (query, var) == (other, other_var)
        && match query {
            Query::KnownZero | Query::KnownOne => needs & !has == 0,
            Query::SignBits => needs <= has,
            _ => false,
        }
}
