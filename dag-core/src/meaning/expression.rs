//! Guards and computed constants in any domain.

use super::{Ambient, Domain, Evaluator, Exact, Machine, Scope, Unmodelled};
use crate::expr::{Builtin, Expr, MAX_CALL_DEPTH, MAX_QUANTIFIED};
use crate::id::VarId;
use crate::rule::VarKind;

impl<D: Domain, M: Machine<D>> Evaluator<'_, D, M> {
    /// Where a test isn't a constant, both of its arms are evaluated.
    pub fn expression(
        &mut self,
        expr: &Expr,
        scope: &Scope<D>,
        locals: &mut Vec<Exact<D>>,
    ) -> Result<Exact<D>, Unmodelled> {
        self.spend()?;
        let domain = self.domain;
        let read = |var: VarId| {
            let value = scope.get(var)?;
            let block = (scope.vars[var.index()].kind == VarKind::ConstBits).then(|| value.blocks().next());
            Ok(block.flatten().map_or(value.lanes[0].bits, |block| block.whole().bits))
        };
        Ok(match expr {
            Expr::Int(value) => Exact::constant(domain, *value),
            Expr::Signed(var) => Exact::signed(read(*var)?),
            Expr::Unsigned(var) => Exact::unsigned(read(*var)?),
            Expr::Local(index) => *locals.get(usize::from(*index)).ok_or(Unmodelled::Malformed)?,
            Expr::Apply(builtin, operands) => {
                Exact::apply(*builtin, &self.expressions(operands, scope, locals)?)
            }
            Expr::If(parts) => {
                let test = self.expression(&parts[0], scope, locals)?;
                let chosen = match (!test.undefined & test.is_nonzero()).known() {
                    Some(_) if test.undefined.known() == Some(1) => test,
                    Some(holds) => self.expression(&parts[if holds == 1 { 1 } else { 2 }], scope, locals)?,
                    None => {
                        let arms = self.expressions(&parts[1..], scope, locals)?;
                        Exact::select(test.is_nonzero(), arms[0], arms[1])
                    }
                };
                chosen.undefined_if(test.undefined)
            }
            Expr::Let(parts) => {
                let bound = self.expression(&parts[0], scope, locals)?;
                self.with_local(bound, &parts[1], scope, locals)?.undefined_if(bound.undefined)
            }
            Expr::Any(parts) => self.any(parts, scope, locals)?,
            Expr::Call(..) if self.depth >= MAX_CALL_DEPTH => {
                Exact::constant(domain, 0).undefined_if(domain.truth(true))
            }
            Expr::Call(function, operands) => {
                let mut arguments = self.expressions(operands, scope, locals)?;
                self.depth += 1;
                let result = self.expression(&self.description[*function].body, scope, &mut arguments);
                self.depth -= 1;
                arguments.iter().fold(result?, |result, argument| result.undefined_if(argument.undefined))
            }
            Expr::Hook(hook, operands) => {
                let arguments = self.expressions(operands, scope, locals)?;
                self.machine.hook(*hook, &arguments)
            }
            Expr::Query(query, var, argument) => {
                let argument = self.expression(argument, scope, locals)?;
                self.machine.query(*query, scope.get(*var)?, argument).undefined_if(argument.undefined)
            }
            Expr::Feature(feature) => Exact::unsigned(self.machine.ambient(Ambient::Feature(*feature), 1)),
            Expr::SizeGoal(least) => Exact::unsigned(self.machine.ambient(Ambient::SizeGoal(*least), 1)),
            Expr::Pic => Exact::unsigned(self.machine.ambient(Ambient::Pic, 1)),
            Expr::Argument(_) => return Err(Unmodelled::Malformed),
        })
    }

    fn expressions(
        &mut self,
        exprs: &[Expr],
        scope: &Scope<D>,
        locals: &mut Vec<Exact<D>>,
    ) -> Result<Vec<Exact<D>>, Unmodelled> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.expression(expr, scope, locals)?);
        }
        Ok(values)
    }

    fn with_local(
        &mut self,
        local: Exact<D>,
        body: &Expr,
        scope: &Scope<D>,
        locals: &mut Vec<Exact<D>>,
    ) -> Result<Exact<D>, Unmodelled> {
        locals.push(local);
        let result = self.expression(body, scope, locals);
        locals.pop();
        result
    }

    /// Stops at the first value for which the body holds or has no value.
    fn any(
        &mut self,
        parts: &[Expr; 3],
        scope: &Scope<D>,
        locals: &mut Vec<Exact<D>>,
    ) -> Result<Exact<D>, Unmodelled> {
        let domain = self.domain;
        let [from, to] = self.expressions(&parts[..2], scope, locals)?[..] else {
            return Err(Unmodelled::Malformed);
        };
        let nth = |offset| Exact::apply(Builtin::Add, &[from, Exact::constant(domain, offset)]);
        let mut found = domain.truth(false);
        let mut undefined = from.undefined | to.undefined | !to.less(nth(MAX_QUANTIFIED));
        for offset in 0..MAX_QUANTIFIED {
            let reached = !found & !to.less(nth(offset));
            if reached.known() == Some(0) {
                break;
            }
            let body = self.with_local(nth(offset), &parts[2], scope, locals)?;
            undefined = undefined | reached & body.undefined;
            found = found | !to.less(nth(offset)) & body.is_nonzero();
        }
        Ok(Exact::unsigned(found).undefined_if(undefined))
    }
}
