//! What the table compiler needs to know of a guard or a computed constant.

use dag_core::description::Description;
use dag_core::expr::{Builtin, Expr};
use dag_core::id::VarId;
use dag_core::rule::{Rule, VarKind};
use dag_core::tables::slot_variable;
use rustc_hash::FxHashSet;

pub const EVERYTHING: (i128, i128) = (i128::MIN, i128::MAX);

/// The values of local 0 for which the expression holds, if they plainly form one range.
pub fn interval(expr: &Expr) -> Option<(i128, i128)> {
    match expr {
        Expr::Int(1) => Some(EVERYTHING),
        Expr::If(parts) if parts[2] == Expr::Int(0) => {
            let (a, b) = (interval(&parts[0])?, interval(&parts[1])?);
            Some((a.0.max(b.0), a.1.min(b.1)))
        }
        Expr::Apply(Builtin::Ne, arguments) if arguments[1] == Expr::Int(0) => interval(&arguments[0]),
        _ => bounds(expr).filter(|(subject, _)| **subject == Expr::Local(0)).map(|(_, range)| range),
    }
}

/// For a comparison with a number: what is compared, and the range of its values for which the comparison holds.
pub fn bounds(expr: &Expr) -> Option<(&Expr, (i128, i128))> {
    let Expr::Apply(builtin, arguments) = expr else { return None };
    let [subject, Expr::Int(n)] = &arguments[..] else { return None };
    let range = match (builtin, *n) {
        (Builtin::FitsSigned, 1..=64) => (-1 << (n - 1), (1 << (n - 1)) - 1),
        (Builtin::FitsUnsigned, 0..=64) => (0, (1 << n) - 1),
        (Builtin::Ge, n) => (n, i128::MAX),
        (Builtin::Gt, n) => (n.checked_add(1)?, i128::MAX),
        (Builtin::Le, n) => (i128::MIN, n),
        (Builtin::Lt, n) => (i128::MIN, n.checked_sub(1)?),
        _ => return None,
    };
    Some((subject, range))
}

/// The expression with slots in place of the rule's variables.
pub fn over_slots(expr: &Expr, rule: &Rule, slots: &[Option<u16>]) -> Expr {
    fn rename(expr: &mut Expr, new: &impl Fn(VarId) -> VarId) {
        let parts = match expr {
            Expr::Signed(var) | Expr::Unsigned(var) => return *var = new(*var),
            Expr::Query(_, var, argument) => {
                *var = new(*var);
                std::slice::from_mut(&mut **argument)
            }
            Expr::Apply(_, parts) | Expr::Call(_, parts) | Expr::Hook(_, parts) => &mut parts[..],
            Expr::If(parts) | Expr::Any(parts) => &mut parts[..],
            Expr::Let(parts) => &mut parts[..],
            Expr::Int(_)
            | Expr::Local(_)
            | Expr::Feature(_)
            | Expr::Pic
            | Expr::SizeGoal(_)
            | Expr::Argument(_) => return,
        };
        parts.iter_mut().for_each(|part| rename(part, new));
    }
    let mut expr = expr.clone();
    rename(&mut expr, &|var| {
        let slot = slots[var.index()].expect("expressions name only variables of the pattern");
        slot_variable(slot, rule.vars[var.index()].kind == VarKind::ConstBits)
    });
    expr
}

pub fn names_variable(expr: &Expr) -> bool {
    matches!(expr, Expr::Signed(_) | Expr::Unsigned(_) | Expr::Query(..))
        || expr.parts().iter().any(names_variable)
}

/// Visits each part of the expression, and of every function that it may call.
pub fn walk_with_functions(description: &Description, expr: &Expr, visit: &mut impl FnMut(&Expr)) {
    let (mut pending, mut seen) = (vec![expr], FxHashSet::default());
    while let Some(expr) = pending.pop() {
        visit(expr);
        pending.extend(expr.parts());
        if let Expr::Call(function, _) = *expr
            && seen.insert(function)
        {
            pending.push(&description[function].body);
        }
    }
}

/// A bit for each feature that the expression may ask about.
pub fn features_of(description: &Description, expr: &Expr) -> u128 {
    let mut features = 0;
    walk_with_functions(description, expr, &mut |part| {
        if let Expr::Feature(feature) = part {
            features |= 1 << feature.0;
        }
    });
    features
}
