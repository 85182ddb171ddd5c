//! Builds expressions, giving the operators Rust's precedence.

use dag_core::expr::Builtin;

use super::Rule as G;
use super::ast::{Expr, ExprKind};
use super::token::{Builder, Built, Pair, Parts, misplaced};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::sources::Span;

const CHOICE: u8 = 1;
const COMPARISON: u8 = 4;

/// The precedence, and the operation unless it evaluates its operands on demand.
fn binary(operator: &str) -> (u8, Option<Builtin>) {
    use Builtin::*;
    let (precedence, builtin) = match operator {
        ":" => return (0, None),
        "?" => return (CHOICE, None),
        "||" => return (2, None),
        "&&" => return (3, None),
        "==" => (COMPARISON, Eq),
        "!=" => (COMPARISON, Ne),
        "<" => (COMPARISON, Lt),
        "<=" => (COMPARISON, Le),
        ">" => (COMPARISON, Gt),
        ">=" => (COMPARISON, Ge),
        "|" => (5, Or),
        "^" => (6, Xor),
        "&" => (7, And),
        "<<" => (8, Shl),
        ">>" => (8, Shr),
        "+" => (9, Add),
        "-" => (9, Sub),
        "*" => (10, Mul),
        "/" => (10, Div),
        _ => (10, Rem),
    };
    (precedence, Some(builtin))
}

/// An operator with a higher number binds more tightly. The `:` of a choice has the lowest.
pub fn precedence(operator: &str) -> u8 {
    binary(operator).0
}

fn check_depth(depth: usize, span: Span) -> Built<()> {
    if depth <= limits::EXPRESSION_DEPTH {
        return Ok(());
    }
    let message = format!("this expression is more than {} operators deep", limits::EXPRESSION_DEPTH);
    Err(Diagnostic::error(Code::Limit, message).at(span, "").help("move a part of it into a `fn`"))
}

fn make(kind: ExprKind, span: Span) -> Built<Expr> {
    let depth = kind.operands().iter().map(|operand| operand.depth + 1).max().unwrap_or(0);
    check_depth(depth, span)?;
    Ok(Expr { kind, span, depth })
}

impl Builder {
    pub fn expression(&self, pair: Pair) -> Built<Expr> {
        let mut parts = Parts::of(pair);
        let locals: Vec<Pair> = std::iter::from_fn(|| parts.optional(G::local)).collect();
        let mut expr = self.operators(&mut parts, CHOICE, 0)?;
        if let Some(colon) = parts.next() {
            return Err(misplaced("this `:` has no `?` before it", self.span(&colon)));
        }
        for local in locals.into_iter().rev() {
            let span = self.span(&local).to(expr.span);
            let mut parts = Parts::of(local);
            let name = self.name(parts.required());
            expr = make(ExprKind::Let(name, Box::new([self.expression(parts.required())?, expr])), span)?;
        }
        Ok(expr)
    }

    /// An operand, and the operators after it that bind at least as tightly as `least`.
    fn operators(&self, parts: &mut Parts, least: u8, depth: usize) -> Built<Expr> {
        let mut left = self.prefixed_factor(parts)?;
        check_depth(depth, left.span)?;
        let mut compared = false;
        while let Some(operator) = parts.next_if(|pair| binary(pair.as_str()).0 >= least) {
            let (precedence, builtin) = binary(operator.as_str());
            if precedence == COMPARISON && std::mem::replace(&mut compared, true) {
                return Err(misplaced("comparisons can't be chained", self.span(&operator))
                    .help("join two of them with `&&`"));
            }
            let tighter = if precedence == CHOICE { CHOICE } else { precedence + 1 };
            let right = self.operators(parts, tighter, depth + 1)?;
            let mut span = left.span.to(right.span);
            let kind = match (builtin, operator.as_str()) {
                (Some(builtin), _) => ExprKind::Operator(builtin, vec![left, right]),
                (_, "&&") => ExprKind::And(Box::new([left, right])),
                (_, "||") => ExprKind::Or(Box::new([left, right])),
                _ => {
                    parts
                        .next()
                        .ok_or_else(|| misplaced("this `?` has no `:` after it", self.span(&operator)))?;
                    let otherwise = self.operators(parts, CHOICE, depth + 1)?;
                    span = span.to(otherwise.span);
                    ExprKind::If(Box::new([left, right, otherwise]))
                }
            };
            left = make(kind, span)?;
        }
        Ok(left)
    }

    fn prefixed_factor(&self, parts: &mut Parts) -> Built<Expr> {
        let prefixes: Vec<Pair> = std::iter::from_fn(|| parts.optional(G::unary)).collect();
        prefixes.iter().rev().try_fold(self.factor(parts)?, |operand, prefix| {
            let builtin = match prefix.as_str() {
                "-" => Builtin::Neg,
                "!" => Builtin::Not,
                _ => Builtin::Complement,
            };
            let span = self.span(prefix).to(operand.span);
            make(ExprKind::Operator(builtin, vec![operand]), span)
        })
    }

    pub fn factor(&self, parts: &mut Parts) -> Built<Expr> {
        let pair = parts.required();
        let mut span = self.span(&pair);
        let kind = match (pair.as_rule(), parts.optional(G::call)) {
            (G::expression, _) => return self.expression(pair),
            (G::variable, _) => ExprKind::Variable(self.variable(pair)?),
            (G::integer, _) => ExprKind::Int(self.integer(&pair)?),
            (G::string, _) => ExprKind::String(self.string(pair)?),
            (_, None) => ExprKind::Name(self.name(pair)),
            (_, Some(call)) => {
                span = span.to(self.span(&call));
                self.call(pair, Parts::of(call), span)?
            }
        };
        make(kind, span)
    }

    fn call(&self, name: Pair, mut parts: Parts, span: Span) -> Built<ExprKind> {
        let name = self.name(name);
        let mut quantifier = parts.optional(G::quantifier).map(Parts::of);
        let variable = quantifier.as_mut().map(|parts| self.name(parts.required()));
        let operands = quantifier.into_iter().flatten().chain(parts).map(|pair| self.expression(pair));
        let operands = operands.collect::<Built<Vec<Expr>>>()?;
        let is_quantifier = matches!(&*name.text, "any" | "all");
        match variable {
            None if !is_quantifier => Ok(ExprKind::Call(name, operands)),
            Some(variable) if is_quantifier && let Ok(operands) = operands.try_into() => {
                Ok(ExprKind::Quantified(name, variable, operands))
            }
            _ => Err(misplaced("expected `any(i in A..B, EXPR)` or `all(i in A..B, EXPR)`", span)),
        }
    }
}
