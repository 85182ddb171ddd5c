//! What the table compiler needs to know of a guard or a computed constant.

use dag_core::expr::{Builtin, Expr};
use dag_core::id::VarId;
use dag_core::rule::{Rule, VarKind};
use dag_core::tables::slot_variable;

pub const EVERYTHING: (i128, i128) = (i128::MIN, i128::MAX);

/// The values of local 0 for which the expression holds, if they plainly form one range.
pub fn interval(expr: &Expr) -> Option<(i128, i128)> {
    match expr {
        Expr::Int(1) => Some(EVERYTHING),
        Expr::If(parts) if parts[2] == Expr::Int(0) => {
            let (a, b) = (interval(&parts[0])?, interval(&parts[1])?);
            Some((a.0.max(b.0), a.1.min(b.1)))
        }
        Expr::Apply(builtin, arguments) => match (builtin, &arguments[..]) {
            (Builtin::Ne, [test, Expr::Int(0)]) => interval(test),
            (Builtin::FitsSigned, &[Expr::Local(0), Expr::Int(n @ 1..=64)]) => {
                Some((-1 << (n - 1), (1 << (n - 1)) - 1))
            }
            (Builtin::FitsUnsigned, &[Expr::Local(0), Expr::Int(n @ 0..=64)]) => Some((0, (1 << n) - 1)),
            (Builtin::Ge, &[Expr::Local(0), Expr::Int(n)]) => Some((n, i128::MAX)),
            (Builtin::Gt, &[Expr::Local(0), Expr::Int(n)]) => Some((n.checked_add(1)?, i128::MAX)),
            (Builtin::Le, &[Expr::Local(0), Expr::Int(n)]) => Some((i128::MIN, n)),
            (Builtin::Lt, &[Expr::Local(0), Expr::Int(n)]) => Some((i128::MIN, n.checked_sub(1)?)),
            _ => None,
        },
        _ => None,
    }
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
            Expr::Int(_) | Expr::Local(_) | Expr::Feature(_) | Expr::Pic | Expr::Argument(_) => return,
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
    match expr {
        Expr::Signed(_) | Expr::Unsigned(_) | Expr::Query(..) => true,
        Expr::Apply(_, parts) | Expr::Call(_, parts) | Expr::Hook(_, parts) => {
            parts.iter().any(names_variable)
        }
        Expr::If(parts) | Expr::Any(parts) => parts.iter().any(names_variable),
        Expr::Let(parts) => parts.iter().any(names_variable),
        Expr::Int(_) | Expr::Local(_) | Expr::Feature(_) | Expr::Pic | Expr::Argument(_) => false,
    }
}
