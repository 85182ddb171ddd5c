//! Reads `(head operand, ...)`.

use std::rc::Rc;

use dag_core::id::{CustomId, StateId};
use dag_core::op::Op;
use dag_core::ty::Ty;
use smallvec::smallvec;

use super::behaviour::verbs;
use super::built_in::BUILT_IN;
use super::solver::TypeVar;
use super::{Draft, DraftKind, DraftNode, Side, TermOrBlock, Typer, wrong_operand};
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Class, Entity, Env, Owner, Referent, ScopeId, Space, ValueKind, unknown};
use crate::failure::{Failure, Outcome, duplicate, wrong_arity};
use crate::sources::Span;
use crate::syntax::ast::{self, TermKind};

fn is_head(class: Class) -> bool {
    matches!(class, Class::Inst | Class::Form | Class::Relocation | Class::Node | Class::State)
}

/// One term that is being read.
#[derive(Clone, Copy)]
pub struct HeadUse<'u, 'a> {
    pub name: &'u str,
    pub syntax: &'a ast::Node,
    pub span: Span,
    pub head: Span,
    pub env: Env,
}

impl<'a> HeadUse<'_, 'a> {
    pub fn takes(&self, count: usize) -> Result<&'a [ast::Term], Diagnostic> {
        match &self.syntax.operands {
            operands if operands.len() == count => Ok(operands),
            operands => Err(wrong_arity(self.name, count, operands.len(), "operand", self.span)),
        }
    }
}

impl<'a> Typer<'_, 'a> {
    pub(super) fn headed(&mut self, syntax: &'a ast::Node, span: Span, env: Env) -> Outcome<TermOrBlock<'a>> {
        let value = self.evaluator.evaluate_name(&syntax.head, env.scope)?;
        let (name, owner): (Rc<str>, Owner) = match value.kind {
            ValueKind::Name(name, owner) => (name, owner),
            // A `let` that can't head a term doesn't hide what can.
            _ => (self.evaluator.string_text(&syntax.head, env.scope)?, self.evaluator.owner(env.scope)),
        };
        let used = HeadUse {
            name: &name,
            syntax,
            span,
            head: self.evaluator.place(syntax.head.span, env.scope),
            env,
        };
        let stated = match &syntax.subject {
            Some(subject) => {
                let ty = self.evaluator.named_type(subject, env.scope)?;
                Some(self.solver.known(ty, self.evaluator.place(subject.span, env.scope)))
            }
            None => None,
        };
        let entity = self.evaluator.global(Space::Heads, &name, owner);
        let record = match entity {
            Some(Entity::Record(id)) => {
                let record = &self.evaluator.records()[id.index()];
                Some((record.class.ok_or(Failure::Reported)?, record.index, id))
            }
            _ => None,
        };
        let mut made = match (entity, record) {
            (Some(Entity::Fragment(fragment, home)), _) => self.fragment(fragment, home, used)?,
            (_, Some((class, index, _))) if is_head(class) => TermOrBlock::Term(match class {
                Class::Node => self.custom(CustomId::new(index), used)?,
                Class::State => self.state(StateId::new(index), used)?,
                _ => self.machine(class, index, used)?,
            }),
            _ if let Some(&built_in) = BUILT_IN.get(&*name) => {
                TermOrBlock::Term(self.built_in(built_in, stated, used)?)
            }
            _ if let Some((_, verb)) = verbs().find(|it| it.0 == &*name && self.doing.is_some()) => {
                self.verb(verb, used)?
            }
            (_, Some((.., id))) => {
                return self.evaluator.records()[id.index()]
                    .is_not("an operation or an instruction", used.head)
                    .into();
            }
            _ => return self.unknown_head(&name, value.span, owner, env).into(),
        };
        if let Some(stated) = stated {
            self.unify_subject(&mut made, stated, used)?;
        }
        self.apply_attributes(&mut made, used)?;
        Ok(made)
    }

    fn unknown_head(&self, name: &str, span: Span, owner: Owner, env: Env) -> Diagnostic {
        let fragments = self
            .evaluator
            .globals(Space::Heads, owner)
            .filter(|(_, entity)| matches!(entity, Entity::Fragment(..)));
        let selects = self.makes_instructions();
        let records = self
            .evaluator
            .record_names(|class| is_head(class) && selects != matches!(class, Class::Node | Class::State));
        let operations = BUILT_IN.keys().copied().filter(|&name| !selects || name == "view");
        let known = fragments
            .map(|(name, _)| name)
            .chain(records)
            .chain(operations)
            .chain(verbs().filter(|_| self.doing.is_some()).map(|(name, _)| name))
            .chain(self.evaluator.bound_names(env.scope));
        unknown(if selects { "instruction" } else { "operation" }, name, span).did_you_mean(name, known)
    }

    /// `T` is an operation's subject, and the type of the first result of anything else.
    fn unify_subject(
        &mut self,
        made: &mut TermOrBlock<'a>,
        stated: TypeVar,
        used: HeadUse<'_, 'a>,
    ) -> Outcome<()> {
        let found = match made {
            TermOrBlock::Term(Draft { kind: DraftKind::Node(node), .. }) => {
                node.subject.or(node.results.first().copied())
            }
            TermOrBlock::Term(draft) => Some(draft.ty),
            TermOrBlock::Block(drafts, _) => drafts.first().map(|draft| draft.ty),
        };
        let untyped =
            || Diagnostic::error(Code::Arity, format!("`{}` takes no type", used.name)).at(used.head, "");
        self.solver.unify(stated, found.ok_or_else(untyped)?, used.span)
    }

    fn fragment(
        &mut self,
        fragment: &'a ast::Fragment,
        home: ScopeId,
        used: HeadUse<'_, 'a>,
    ) -> Outcome<TermOrBlock<'a>> {
        let operands = used
            .takes(fragment.holes.len())
            .map_err(|error| error.also(fragment.name.span, "defined here"))?;
        let mut env = Env::new(self.evaluator.expansion_scope(
            home,
            used.head,
            "in this use of the fragment".to_owned(),
        ));
        for (position, (hole, operand)) in fragment.holes.iter().zip(operands).enumerate() {
            self.evaluator.spend(position, used.span)?;
            if let Some(first) = fragment.holes[..position].iter().find(|first| first.text == hole.text) {
                return duplicate("hole", &format!("${}", hole.text), hole.span, first.span).into();
            }
            self.variables.bind(hole.text.as_str().into(), Referent::Term(operand, used.env), &mut env);
        }
        self.evaluator.enter(&fragment.name, used.head)?;
        let made = self.read(&fragment.term, env);
        self.evaluator.leave();
        made
    }

    fn custom(&mut self, id: CustomId, used: HeadUse<'_, 'a>) -> Outcome<Draft<'a>> {
        self.allow(!self.makes_instructions(), || format!("the node `{}`", used.name), used.head)?;
        let signature = self.catalog.nodes.get(id.index())?;
        let operands = self.arguments(&signature.ins, used)?;
        let results = signature.results.iter().map(|&ty| self.solver.known(ty, used.head)).collect();
        Ok(self.node(DraftNode::new(Op::Custom(id), results, operands), used.span))
    }

    fn state(&mut self, id: StateId, used: HeadUse<'_, 'a>) -> Outcome<Draft<'a>> {
        self.allow(self.side == Side::Meaning, || format!("the state `{}`", used.name), used.head)?;
        let mut state = self.unknown_state(id, used.span)?;
        let mut given: Vec<(usize, Span)> = Vec::new();
        for operand in &used.syntax.operands {
            let TermKind::Assigned(field, term) = &operand.kind else {
                let span = self.evaluator.place(operand.span, used.env.scope);
                return wrong_operand(
                    "the fields of a state are given by name",
                    span,
                    "expected `field = TERM`",
                )
                .into();
            };
            let span = self.evaluator.place(field.span, used.env.scope);
            let (position, ty) = self.state_field(id, field, span, used.env)?;
            if let Some(&(_, first)) = given.iter().find(|(other, _)| *other == position) {
                return duplicate("field", &field.text, span, first).into();
            }
            given.push((position, span));
            let mut draft = self.operand(term, used.env)?;
            self.expect_type(&mut draft, ty, span)?;
            state.operands[position] = draft;
        }
        Ok(self.node(state, used.span))
    }

    pub(super) fn unknown_state(&mut self, id: StateId, span: Span) -> Outcome<DraftNode<'a>> {
        let fields = self.catalog.states.get(id.index())?.fields.iter().map(|&(_, ty)| {
            let ty = self.solver.known(ty, span);
            self.node(
                DraftNode { subject: Some(ty), ..DraftNode::new(Op::Unknown, smallvec![ty], Vec::new()) },
                span,
            )
        });
        let fields = fields.collect();
        Ok(DraftNode::new(Op::State(id), smallvec![self.solver.known(Ty::state(id), span)], fields))
    }
}
