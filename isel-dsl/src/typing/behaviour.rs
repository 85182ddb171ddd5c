//! Types the `does` of an instruction: steps that assign, jump and call the host, over the terms of a `sem`.

use assembly::hardware::{Action, Behaviour, Holder, HostCall, Input};
use dag_core::description::{Param, ParamKind};
use dag_core::id::VarId;
use dag_core::op::Subject;
use dag_core::rule::{Step, VarKind};
use dag_core::ty::Ty;

use super::heads::HeadUse;
use super::relation::Relation;
use super::{Draft, DraftKind, DraftStep, Side, TermOrBlock, Typer, var_kind, wrong_operand};
use crate::catalog::Catalog;
use crate::evaluate::{Env, Evaluator, Owner, Value};
use crate::failure::Outcome;
use crate::sources::Span;
use crate::syntax::ast::{self, TermKind};

/// The heads that only a `does` can use.
#[derive(Clone, Copy)]
pub(super) enum Verb {
    Set,
    Jump,
    Skip,
    When,
    Stop,
    /// With the number of its arguments.
    Host(HostCall, usize),
}

pub(super) fn verbs() -> impl Iterator<Item = (&'static str, Verb)> {
    let own = [
        ("set", Verb::Set),
        ("jump", Verb::Jump),
        ("skip", Verb::Skip),
        ("when", Verb::When),
        ("stop", Verb::Stop),
    ];
    own.into_iter().chain(HostCall::ALL.map(|(name, call, count)| (name, Verb::Host(call, count))))
}

/// An [`Action`] whose types haven't all been inferred.
pub(super) enum DraftAction<'a> {
    Evaluate(DraftStep<'a>),
    Set(Holder, Draft<'a>, bool),
    Jump(Draft<'a>),
    When(Draft<'a>, Vec<DraftAction<'a>>),
    Host(HostCall, Vec<Draft<'a>>, VarId),
    Plain(Action),
}

/// What a typer keeps while it reads a `does`.
#[derive(Default)]
pub(super) struct Doing<'a> {
    inputs: Vec<(VarId, Input)>,
    /// The variables of classes that clear the rest of a register.
    zeroing: Vec<VarId>,
    actions: Vec<DraftAction<'a>>,
}

pub fn behaviour<'a>(
    evaluator: &mut Evaluator<'a>,
    catalog: &Catalog,
    does: &Value<'a>,
    operands: Vec<(Param, Input)>,
) -> Outcome<Behaviour> {
    let mut typer = Typer::new(evaluator, catalog, Side::Meaning);
    let mut doing = Doing::default();
    let address = |name: &str| Param::plain(name, ParamKind::Symbol, catalog.pointer);
    for (param, input) in
        operands.into_iter().chain([(address("pc"), Input::Address), (address("next"), Input::NextAddress)])
    {
        // Here a label is an address like any other.
        let param = if param.kind == ParamKind::Label { address(&param.name) } else { param };
        let kind = if param.kind == ParamKind::Symbol { VarKind::Value } else { var_kind(param.kind) };
        let ty = typer.param_type(&param, does.span);
        if let ParamKind::Register(class) = param.kind {
            let class = &catalog.classes[class.index()];
            class
                .types
                .iter()
                .max_by_key(|ty| ty.bits())
                .inspect(|&&widest| typer.solver.default_to(ty, widest));
            doing.zeroing.extend(class.zeroes_upper.then(|| VarId::new(typer.var_types.len())));
        }
        let var = typer.add_var(&param.name, kind, ty, does.span);
        typer.variables.share(param.name.as_str().into(), var);
        doing.inputs.push((var, input));
    }
    typer.doing = Some(doing);
    let made = typer.value(does, does.span, Env::new(Owner::Target.root()))?;
    let actions = typer.actions_of(made)?;
    typer.solve(false)?;
    let actions = typer.finish_actions(actions)?;
    let mut inputs = typer.doing().inputs.split_off(0);
    inputs.retain(|(var, _)| typer.uses.iter().any(|(used, _)| used == var));
    Ok(Behaviour { vars: typer.variables.vars, inputs, actions, ..Behaviour::default() })
}

impl<'a> Typer<'_, 'a> {
    fn doing(&mut self) -> &mut Doing<'a> {
        self.doing.as_mut().expect("a `does` is being read")
    }

    /// A state as a term, which stands for what it holds.
    pub(super) fn held(&mut self, holder: Holder, ty: Ty, span: Span) -> Draft<'a> {
        let ty = self.solver.known(ty, span);
        let var = self.add_var("", VarKind::Value, ty, span);
        self.doing().inputs.push((var, Input::Held(holder)));
        self.uses.push((var, span));
        self.var(var, span)
    }

    /// The steps of blocks so far come before it.
    fn act(&mut self, action: Option<DraftAction<'a>>) {
        let steps = std::mem::take(&mut self.steps);
        self.doing().actions.extend(steps.into_iter().map(DraftAction::Evaluate).chain(action));
    }

    /// Takes the actions so far, of which `made` is the last.
    fn actions_of(&mut self, made: TermOrBlock<'a>) -> Outcome<Vec<DraftAction<'a>>> {
        match made {
            TermOrBlock::Term(term) if term.results().is_empty() => {
                self.steps.push(DraftStep { names: Default::default(), term });
            }
            TermOrBlock::Block(results, _) if results.is_empty() => {}
            TermOrBlock::Term(Draft { span, .. }) | TermOrBlock::Block(_, span) => {
                let error = wrong_operand("this value goes nowhere", span, "");
                return error.help("put it in a register, as in `(set $d, VALUE)`").into();
            }
        }
        self.act(None);
        Ok(std::mem::take(&mut self.doing().actions))
    }

    pub(super) fn verb(&mut self, verb: Verb, used: HeadUse<'_, 'a>) -> Outcome<TermOrBlock<'a>> {
        let action = match verb {
            Verb::Set => self.assignment(used)?,
            Verb::Jump => {
                let mut target = self.operand(&used.takes(1)?[0], used.env)?;
                self.expect_type(&mut target, self.catalog.pointer, used.head)?;
                DraftAction::Jump(target)
            }
            Verb::Skip => used.takes(0).map(|_| DraftAction::Plain(Action::Skip))?,
            Verb::When => {
                let operands = used.takes(2)?;
                let test = self.integer(&operands[0], used)?;
                self.act(None);
                let before = std::mem::take(&mut self.doing().actions);
                let made = self.read(&operands[1], used.env)?;
                let actions = self.actions_of(made)?;
                self.doing().actions = before;
                DraftAction::When(test, actions)
            }
            Verb::Stop => {
                let TermKind::String(reason) = &used.takes(1)?[0].kind else {
                    return wrong_operand("`stop` takes a reason", used.span, "as in `(stop \"why\")`")
                        .into();
                };
                DraftAction::Plain(Action::Stop(String::from(
                    &*self.evaluator.string_text(reason, used.env.scope)?,
                )))
            }
            Verb::Host(call, count) => {
                let arguments = used.takes(count)?.iter().map(|argument| self.integer(argument, used));
                let arguments = arguments.collect::<Outcome<_>>()?;
                let ty = self.solver.known(self.catalog.pointer, used.head);
                let result = self.add_var("", VarKind::Value, ty, used.span);
                self.act(Some(DraftAction::Host(call, arguments, result)));
                let has_result = !matches!(call, HostCall::Put | HostCall::Exit);
                let results = has_result.then(|| self.var(result, used.span));
                return Ok(TermOrBlock::Block(results.into_iter().collect(), used.span));
            }
        };
        self.act(Some(action));
        Ok(TermOrBlock::Block(Vec::new(), used.span))
    }

    /// An operand that may be an integer of any width.
    fn integer(&mut self, term: &'a ast::Term, used: HeadUse<'_, 'a>) -> Outcome<Draft<'a>> {
        let draft = self.operand(term, used.env)?;
        self.solver.need(Relation::Is(Subject::ScalarInt), draft.ty, draft.ty, "this step", draft.span);
        self.solver.default_to(draft.ty, self.catalog.pointer);
        Ok(draft)
    }

    fn assignment(&mut self, used: HeadUse<'_, 'a>) -> Outcome<DraftAction<'a>> {
        let (operands, reads) = (used.takes(2)?, self.uses.len());
        let place = self.operand(&operands[0], used.env)?;
        self.uses.truncate(reads);
        let (holder, zeroes_upper) = match place.kind {
            DraftKind::Register(register) => (Some(Holder::Register(register)), false),
            DraftKind::Var(var) => {
                let doing = self.doing();
                let holder = doing.inputs.iter().find_map(|input| match *input {
                    (own, Input::Held(holder)) if own == var => Some(holder),
                    _ => None,
                });
                (holder, doing.zeroing.contains(&var))
            }
            _ => (None, false),
        };
        let Some(holder) = holder else {
            return wrong_operand("only a register or a state can be set", place.span, "")
                .help("to write memory, use `(store VALUE, ADDRESS)`")
                .into();
        };
        let mut value = self.operand(&operands[1], used.env)?;
        self.expect(&mut value, place.ty)?;
        Ok(DraftAction::Set(holder, value, zeroes_upper))
    }

    fn finish_actions(&mut self, drafts: Vec<DraftAction<'a>>) -> Outcome<Vec<Action>> {
        let finish = |draft| {
            Ok(match draft {
                DraftAction::Evaluate(DraftStep { names, term }) => {
                    Action::Evaluate(Step { names, term: self.finish(term)? })
                }
                DraftAction::Set(holder, value, zeroes_upper) => {
                    Action::Set { holder, value: self.finish(value)?, zeroes_upper }
                }
                DraftAction::Jump(target) => Action::Jump(self.finish(target)?),
                DraftAction::When(test, actions) => {
                    Action::When(self.finish(test)?, self.finish_actions(actions)?)
                }
                DraftAction::Host(call, arguments, result) => {
                    Action::Host { call, arguments: self.finish_all(arguments)?, result }
                }
                DraftAction::Plain(action) => action,
            })
        };
        drafts.into_iter().map(finish).collect()
    }
}
