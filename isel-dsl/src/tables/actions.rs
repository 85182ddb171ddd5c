//! Turns the result of a rule into actions.

use dag_core::Key;
use dag_core::description::{Description, Param, ParamKind};
use dag_core::expr::Expr;
use dag_core::op::Op;
use dag_core::rule::{Node, Phase, Rule, Step, Term, VarKind};
use dag_core::tables::{Action, Test};
use dag_core::ty::Ty;

use crate::coverage::expression::over_slots;
use crate::coverage::pool::Pools;
use crate::coverage::result_nodes::key_of;
use crate::coverage::variant::{Check, Variant};

/// Adds the checks that compute the result's numbers, and the one that accepts.
pub(super) fn finish(
    description: &Description,
    rule: &Rule,
    variant: &Variant,
    pools: &mut Pools,
    checks: &mut Vec<Check>,
) {
    let names = vec![Name::Unbound; rule.vars.len()];
    let mut writer = ActionWriter {
        description,
        rule,
        variant,
        pools,
        numbers: Vec::new(),
        actions: Vec::new(),
        names,
        name_count: 0,
    };
    rule.result.steps.iter().for_each(|step| writer.step(step));
    rule.result.results.iter().for_each(|term| writer.value(term));
    let ActionWriter { numbers, actions, .. } = writer;
    keep_loads_before_effects(description, &actions, checks);
    pools.most_numbers = pools.most_numbers.max(numbers.len());
    checks.extend(numbers.into_iter().enumerate().map(|(number, expr)| (number as u16, Test::Compute(expr))));
    let takes_any_value =
        matches!(rule.pattern, Term::Var(var) if rule.vars[var.index()].kind == VarKind::Value);
    checks.push((0, Test::Accept(pools.outcome(rule, actions, takes_any_value))));
}

/// A load that an `Operand` has folded happens where the result uses that operand. After one of the result's own
/// effects, that is too late.
fn keep_loads_before_effects(description: &Description, actions: &[Action], checks: &mut [Check]) {
    let is_effect = |action: &Action| matches!(action, Action::Node { key: Key { op: Op::Machine(inst), .. }, .. } if description[*inst].has_effect);
    let late = &actions[actions.iter().position(is_effect).unwrap_or(actions.len())..];
    for (slot, test) in checks {
        if let Test::Operand(operand) = *test
            && late.contains(&Action::Operand(*slot))
        {
            *test = Test::LateOperand(operand);
        }
    }
}

#[derive(Clone, Copy)]
enum Name<'a> {
    Unbound,
    Made(u16),
    /// A constant or a variable, which becomes whatever the place that uses it wants.
    Alias(&'a Term),
}

struct ActionWriter<'a> {
    description: &'a Description,
    rule: &'a Rule,
    variant: &'a Variant,
    pools: &'a mut Pools,
    numbers: Vec<u32>,
    actions: Vec<Action>,
    names: Vec<Name<'a>>,
    name_count: u16,
}

impl<'a> ActionWriter<'a> {
    fn step(&mut self, step: &'a Step) {
        let is_symbol_sum = |node: &Node| self.selects() && node.op == Op::Add;
        let is_node = matches!(&step.term, Term::Node(node) if !is_symbol_sum(node));
        match &step.term {
            Term::Node(node) if is_node => self.node(node, None),
            Term::Runtime(..) if step.names.iter().any(Option::is_some) => self.value(&step.term),
            term => {
                return step
                    .names
                    .iter()
                    .flatten()
                    .for_each(|name| self.names[name.index()] = Name::Alias(term));
            }
        }
        for (index, name) in step.names.iter().enumerate().filter_map(|(index, name)| Some((index, (*name)?)))
        {
            self.actions.push(if is_node { Action::NameResult(index as u8) } else { Action::Name });
            self.names[name.index()] = Name::Made(self.name_count);
            self.name_count += 1;
        }
    }

    fn selects(&self) -> bool {
        matches!(self.rule.phase, Phase::Select | Phase::Match(_))
    }

    fn resolve(&self, term: &'a Term) -> &'a Term {
        match term {
            Term::Var(var) if let Name::Alias(term) = self.names[var.index()] => self.resolve(term),
            _ => term,
        }
    }

    /// The slot of a variable of the pattern, and its kind.
    fn slot(&self, term: &Term) -> Option<(u16, VarKind)> {
        let Term::Var(var) = term else { return None };
        Some((self.variant.slots[var.index()]?, self.rule.vars[var.index()].kind))
    }

    fn number(&mut self, expr: &Expr) -> u16 {
        let expr = self.pools.exprs.add(over_slots(expr, self.rule, &self.variant.slots));
        let known = self.numbers.iter().position(|&other| other == expr);
        known.unwrap_or_else(|| {
            self.numbers.push(expr);
            self.numbers.len() - 1
        }) as u16
    }

    fn value(&mut self, term: &'a Term) {
        let term = self.resolve(term);
        let action = match term {
            _ if let Some((slot, kind)) = self.slot(term) => match (kind, self.rule.phase) {
                // A `match` rule gives a form, which it may take from another.
                (VarKind::Operand(operand), Phase::Match(own))
                    if operand == own
                        && self.rule.result.results.iter().any(|result| std::ptr::eq(result, term)) =>
                {
                    Action::Operand(slot)
                }
                _ => Action::Slot(slot),
            },
            Term::Var(var) if let Name::Made(name) = self.names[var.index()] => Action::Named(name),
            Term::Const(ty, expr) => Action::Const { number: self.number(expr), ty: *ty, whole: false },
            Term::ConstBits(ty, expr) => Action::Const { number: self.number(expr), ty: *ty, whole: true },
            Term::Node(node) => return self.node(node, Some(node.taken)),
            Term::Register(ty, register) => Action::Register(*ty, *register),
            Term::Condition(condition) => Action::Condition(*condition),
            Term::Runtime(ty, name, arguments) => {
                arguments.iter().for_each(|argument| self.value(argument));
                let routine = self.pools.routines.add(name.clone()) as u16;
                Action::Runtime { routine, ty: *ty, arity: arguments.len() as u8 }
            }
            Term::Var(_) | Term::Field(..) | Term::Holds(..) => {
                unreachable!("typing refuses this in a result")
            }
        };
        self.actions.push(action);
    }

    fn node(&mut self, node: &'a Node, taken: Option<u8>) {
        let mut key = key_of(self.description, node, &self.rule.vars);
        for (index, operand) in node.operands.iter().enumerate() {
            match node.op {
                Op::Machine(inst) => {
                    let inst = &self.description[inst];
                    let is_tied = inst.outs.iter().any(|out| out.tied == Some(index as u8));
                    self.argument(operand, &inst.ins[index], is_tied);
                }
                Op::Form(form) => self.argument(operand, &self.description[form].parts[index], false),
                Op::Relocation(_) => self.symbol(operand),
                _ => self.value(operand),
            }
        }
        if self.selects() && matches!(node.op, Op::View | Op::Freeze) {
            key = Key::new(Op::Merge, Ty::VOID);
        }
        let results = self.pools.result_types.add(node.results.clone()) as u16;
        self.actions.push(Action::Node {
            key,
            flags: node.flags,
            arity: node.operands.len() as u8,
            results,
            taken,
        });
    }

    fn argument(&mut self, term: &'a Term, param: &Param, is_tied: bool) {
        let (term, ty) = (self.resolve(term), param.ty);
        let action = match (param.kind, term, self.slot(term)) {
            (ParamKind::Symbol, ..) => return self.symbol(term),
            (ParamKind::Operand(_), _, Some((slot, _))) => Action::Operand(slot),
            (ParamKind::Imm(_), _, Some((slot, kind))) => {
                Action::SlotImmediate { slot, ty, whole: kind == VarKind::ConstBits }
            }
            (ParamKind::Imm(_), Term::Const(_, expr) | Term::ConstBits(_, expr), _) => {
                Action::Immediate { number: self.number(expr), ty }
            }
            (ParamKind::Register(class), Term::Var(_) | Term::Const(..) | Term::ConstBits(..), _)
                if !is_tied
                    && param.fixed.is_none()
                    && self.description.registers.iter().any(|r| r.constant.is_some()) =>
            {
                self.value(term);
                Action::ConstantRegister(class)
            }
            _ => return self.value(term),
        };
        self.actions.push(action);
    }

    fn symbol(&mut self, term: &'a Term) {
        let (symbol, addend) = match self.resolve(term).operands() {
            [symbol, addend] => (self.resolve(symbol), Some(self.resolve(addend))),
            _ => (self.resolve(term), None),
        };
        let addend = addend.map(|addend| match addend {
            Term::Var(var) => self.number(&Expr::Signed(*var)),
            Term::Const(_, expr) | Term::ConstBits(_, expr) => self.number(expr),
            _ => unreachable!("typing refuses any other addend"),
        });
        let (slot, _) = self.slot(symbol).expect("typing makes sure that a symbol comes from the pattern");
        self.actions.push(Action::Symbol { slot, addend });
    }
}
