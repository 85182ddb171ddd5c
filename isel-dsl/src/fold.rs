//! Builds expressions, folding the parts that are constant.

use dag_core::expr::{Builtin, Expr, Query};

pub fn apply(builtin: Builtin, operands: Vec<Expr>) -> Expr {
    let mut values = [0; 3];
    for (value, operand) in values.iter_mut().zip(&operands) {
        match operand {
            Expr::Int(known) => *value = *known,
            _ => return Expr::Apply(builtin, operands),
        }
    }
    builtin.apply(values).map_or(Expr::Apply(builtin, operands), Expr::Int)
}

pub fn choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    match condition {
        Expr::Int(0) => otherwise,
        Expr::Int(_) => then,
        _ => Expr::If(Box::new([condition, then, otherwise])),
    }
}

pub fn both(first: Expr, second: Expr) -> Expr {
    choose(first, second, Expr::Int(0))
}

/// 1 for any value but 0.
pub fn truth(expr: Expr) -> Expr {
    if is_truth_value(&expr) { expr } else { apply(Builtin::Ne, vec![expr, Expr::Int(0)]) }
}

fn is_truth_value(expr: &Expr) -> bool {
    use Builtin::*;
    match expr {
        Expr::Apply(builtin, _) => {
            matches!(
                builtin,
                Eq | Ne | Lt | Le | Gt | Ge | Not | FitsSigned | FitsUnsigned | IsPowerOfTwo | IsLowMask
            )
        }
        Expr::If(parts) => parts[1..].iter().all(is_truth_value),
        Expr::Query(query, ..) => *query != Query::TlsModel,
        Expr::Int(0 | 1) | Expr::Any(_) | Expr::Feature(_) | Expr::Pic | Expr::SizeGoal(_) => true,
        _ => false,
    }
}
