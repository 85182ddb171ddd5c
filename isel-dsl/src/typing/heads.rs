//! Reads `(head operand, ...)`.

use std::rc::Rc;
use std::sync::LazyLock;

use dag_core::id::{CustomId, StateId};
use dag_core::op::{Behaviour, Op, Second, Signature, Slot, Subject};
use dag_core::rule::VarKind;
use dag_core::ty::Ty;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::relation::Relation;
use super::solver::TypeVar;
use super::{Constant, Draft, DraftKind, DraftNode, Made, Side, Typer, wrong_operand};
use crate::diagnostic::{Code, Diagnostic};
use crate::expand::{Class, Entity, Env, Owner, Referent, ScopeId, Space, ValueKind, unknown};
use crate::failure::{Failure, Outcome, duplicate, wrong_arity};
use crate::sources::Span;
use crate::syntax::ast::{self, Phase, TermKind};

#[derive(Clone, Copy)]
enum BuiltIn {
    Op(Op, &'static Signature),
    ConstBits,
    Holds,
    Runtime,
}

static BUILT_IN: LazyLock<FxHashMap<&str, BuiltIn>> = LazyLock::new(|| {
    let ops = Op::GENERIC.iter().filter_map(|&op| Some((op, op.signature()?)));
    let ops = ops.filter(|(_, signature)| signature.behaviour != Behaviour::Internal);
    let others =
        [("const_bits", BuiltIn::ConstBits), ("holds", BuiltIn::Holds), ("runtime", BuiltIn::Runtime)];
    ops.map(|(op, signature)| (signature.name, BuiltIn::Op(op, signature))).chain(others).collect()
});

fn is_head(class: Class) -> bool {
    matches!(class, Class::Inst | Class::Form | Class::Relocation | Class::Node | Class::State)
}

/// One term that is being read.
#[derive(Clone, Copy)]
pub struct Use<'u, 'a> {
    pub name: &'u str,
    pub syntax: &'a ast::Node,
    pub span: Span,
    pub head: Span,
    pub env: Env,
}

impl<'a> Use<'_, 'a> {
    pub fn takes(&self, count: usize) -> Result<&'a [ast::Term], Diagnostic> {
        match &self.syntax.operands {
            operands if operands.len() == count => Ok(operands),
            operands => Err(wrong_arity(self.name, count, operands.len(), "operand", self.span)),
        }
    }
}

impl<'a> Typer<'_, 'a> {
    pub(super) fn headed(&mut self, syntax: &'a ast::Node, span: Span, env: Env) -> Outcome<Made<'a>> {
        let value = self.expander.evaluate_name(&syntax.head, env.scope)?;
        let (name, owner): (Rc<str>, Owner) = match value.kind {
            ValueKind::Name(name, owner) => (name, owner),
            // A `let` that can't head a term doesn't hide what can.
            _ => (self.expander.string_text(&syntax.head, env.scope)?, self.expander.owner(env.scope)),
        };
        let used =
            Use { name: &name, syntax, span, head: self.expander.place(syntax.head.span, env.scope), env };
        let stated = match &syntax.subject {
            Some(subject) => {
                let ty = self.expander.named_type(subject, env.scope)?;
                Some(self.solver.known(ty, self.expander.place(subject.span, env.scope)))
            }
            None => None,
        };
        let entity = self.expander.global(Space::Heads, &name, owner);
        let record = match entity {
            Some(Entity::Record(id)) => {
                let record = &self.expander.records[id.index()];
                Some((record.class.ok_or(Failure::Reported)?, record.index, id))
            }
            _ => None,
        };
        let mut made = match (entity, record) {
            (Some(Entity::Fragment(fragment, home)), _) => self.fragment(fragment, home, used)?,
            (_, Some((class, index, _))) if is_head(class) => Made::Term(match class {
                Class::Node => self.custom(CustomId::new(index), used)?,
                Class::State => self.state(StateId::new(index), used)?,
                _ => self.machine(class, index, used)?,
            }),
            _ if let Some(&built_in) = BUILT_IN.get(&*name) => {
                Made::Term(self.built_in(built_in, stated, used)?)
            }
            (_, Some((.., id))) => {
                return self.expander.records[id.index()]
                    .is_not("an operation or an instruction", used.head)
                    .into();
            }
            _ => return self.unknown_head(&name, value.span, owner, env).into(),
        };
        if let Some(stated) = stated {
            self.state_subject(&mut made, stated, used)?;
        }
        self.apply_attributes(&mut made, used)?;
        Ok(made)
    }

    fn unknown_head(&self, name: &str, span: Span, owner: Owner, env: Env) -> Diagnostic {
        let fragments = self
            .expander
            .globals(Space::Heads, owner)
            .filter(|(_, entity)| matches!(entity, Entity::Fragment(..)));
        let selects = self.makes_instructions();
        let records = self
            .expander
            .record_names(|class| is_head(class) && selects != matches!(class, Class::Node | Class::State));
        let operations = BUILT_IN.keys().copied().filter(|&name| !selects || name == "view");
        let known = fragments
            .map(|(name, _)| name)
            .chain(records)
            .chain(operations)
            .chain(self.expander.bound_names(env.scope));
        unknown(if selects { "instruction" } else { "operation" }, name, span).did_you_mean(name, known)
    }

    /// `T` is an operation's subject, and the type of the first result of anything else.
    fn state_subject(&mut self, made: &mut Made<'a>, stated: TypeVar, used: Use<'_, 'a>) -> Outcome<()> {
        let found = match made {
            Made::Term(Draft { kind: DraftKind::Node(node), .. }) => {
                node.subject.or(node.results.first().copied())
            }
            Made::Term(draft) => Some(draft.ty),
            Made::Block(drafts, _) => drafts.first().map(|draft| draft.ty),
        };
        let untyped =
            || Diagnostic::error(Code::Arity, format!("`{}` takes no type", used.name)).at(used.head, "");
        self.solver.unify(stated, found.ok_or_else(untyped)?, used.span)
    }

    fn fragment(
        &mut self,
        fragment: &'a ast::Fragment,
        home: ScopeId,
        used: Use<'_, 'a>,
    ) -> Outcome<Made<'a>> {
        let operands = used
            .takes(fragment.holes.len())
            .map_err(|error| error.also(fragment.name.span, "defined here"))?;
        let mut env = Env::new(self.expander.expansion_scope(
            home,
            used.head,
            "in this use of the fragment".to_owned(),
        ));
        for (position, (hole, operand)) in fragment.holes.iter().zip(operands).enumerate() {
            self.expander.spend(position, used.span)?;
            if let Some(first) = fragment.holes[..position].iter().find(|first| first.text == hole.text) {
                return duplicate("hole", &format!("${}", hole.text), hole.span, first.span).into();
            }
            self.variables.bind(hole.text.as_str().into(), Referent::Term(operand, used.env), &mut env);
        }
        self.expander.enter(&fragment.name, used.head)?;
        let made = self.read(&fragment.term, env);
        self.expander.leave();
        made
    }

    fn built_in(
        &mut self,
        built_in: BuiltIn,
        stated: Option<TypeVar>,
        used: Use<'_, 'a>,
    ) -> Outcome<Draft<'a>> {
        match built_in {
            BuiltIn::Op(Op::Const, _) => self.leaf(VarKind::Const(None), used),
            BuiltIn::ConstBits => self.leaf(VarKind::ConstBits, used),
            BuiltIn::Op(Op::Symbol, _) => self.leaf(VarKind::Symbol, used),
            BuiltIn::Op(Op::TlsSymbol, _) => self.leaf(VarKind::TlsSymbol, used),
            BuiltIn::Op(op, signature) => self.operation(op, signature, stated, used),
            BuiltIn::Holds => self.holds(used),
            BuiltIn::Runtime => self.runtime(used),
        }
    }

    /// `(const $c)` and its kin.
    fn leaf(&mut self, kind: VarKind, used: Use<'_, 'a>) -> Outcome<Draft<'a>> {
        let mut draft = self.operand(&used.takes(1)?[0], used.env)?;
        match (&draft.kind, kind) {
            (DraftKind::Const(_), VarKind::Const(_)) => {}
            (
                &DraftKind::Const(constant @ (Constant::Int(_) | Constant::Computed(..))),
                VarKind::ConstBits,
            ) => {
                // The bits may be those of a float.
                self.solver.forget(draft.ty);
                self.solver.need(Relation::Is(Subject::Any), draft.ty, draft.ty, "const_bits", used.span);
                draft.kind = DraftKind::ConstBits(constant);
            }
            (_, VarKind::Symbol | VarKind::TlsSymbol) => {
                self.restrict(&draft, kind)?;
                self.expect_type(&mut draft, self.catalog.pointer, used.head)?;
            }
            _ => self.restrict(&draft, kind)?,
        }
        Ok(draft)
    }

    fn truth(&mut self, needed_by: &'static str, span: Span) -> TypeVar {
        if self.side != Side::Meaning {
            return self.solver.known(self.catalog.boolean, span);
        }
        let ty = self.solver.open(span);
        self.solver.need(Relation::Truth, ty, ty, needed_by, span);
        ty
    }

    fn operation(
        &mut self,
        op: Op,
        signature: &'static Signature,
        stated: Option<TypeVar>,
        used: Use<'_, 'a>,
    ) -> Outcome<Draft<'a>> {
        let allowed = match op {
            Op::Unknown => self.side == Side::Meaning,
            Op::View => !self.in_pattern(),
            _ => !self.makes_instructions() || op == Op::Add && self.in_symbol,
        };
        self.allow(allowed, || format!("the operation `{}`", used.name), used.head)?;
        let operands = used.takes(signature.operands.len())?;
        let (name, span) = (signature.name, used.span);
        let t = match stated {
            _ if signature.subject == Subject::None => self.solver.known(Ty::VOID, span),
            Some(stated) => stated,
            None => self.solver.open(span),
        };
        let u = if signature.second == Second::None { t } else { self.solver.open(span) };
        let mut node = DraftNode::new(op, SmallVec::new(), Vec::with_capacity(operands.len()));
        node.subject = (signature.subject != Subject::None).then_some(t);
        for (&slot, operand) in signature.operands.iter().zip(operands) {
            let mut draft = self.operand(operand, used.env)?;
            self.check_is_value(&draft)?;
            if slot == Slot::Label {
                self.restrict(&draft, VarKind::Label)?;
            }
            let expected = self.slot(slot, t, u, name, used);
            self.expect(&mut draft, expected)?;
            node.operands.push(draft);
        }
        for &slot in signature.results {
            let ty = self.slot(slot, t, u, name, used);
            self.values.push((ty, span));
            node.results.push(ty);
        }
        if signature.subject != Subject::None && op != Op::Unknown {
            self.solver.need(Relation::Is(signature.subject), t, t, name, span);
        }
        if signature.second != Second::None {
            self.solver.need(Relation::Second(signature.second), t, u, name, span);
        }
        if let Some((relation, first, second)) = further_need(op, signature, t, u) {
            self.solver.need(relation, first, second, name, span);
        }
        Ok(self.node(node, span))
    }

    fn slot(&mut self, slot: Slot, t: TypeVar, u: TypeVar, name: &'static str, used: Use<'_, 'a>) -> TypeVar {
        let relation = match slot {
            Slot::T => return t,
            Slot::U => return u,
            Slot::Bool => return self.truth(name, used.head),
            Slot::Ptr => return self.solver.known(self.catalog.pointer, used.head),
            Slot::Label => return self.solver.known(Ty::VOID, used.head),
            Slot::Mask => Relation::Mask { in_graph: self.side != Side::Meaning },
            Slot::Shape => Relation::Shape,
        };
        let ty = self.solver.open(used.span);
        self.solver.need(relation, t, ty, name, used.span);
        ty
    }

    fn custom(&mut self, id: CustomId, used: Use<'_, 'a>) -> Outcome<Draft<'a>> {
        self.allow(!self.makes_instructions(), || format!("the node `{}`", used.name), used.head)?;
        let signature = self.catalog.nodes.get(id.index())?;
        let operands = self.arguments(&signature.ins, used)?;
        let results = signature.results.iter().map(|&ty| self.solver.known(ty, used.head)).collect();
        Ok(self.node(DraftNode::new(Op::Custom(id), results, operands), used.span))
    }

    fn state(&mut self, id: StateId, used: Use<'_, 'a>) -> Outcome<Draft<'a>> {
        self.allow(self.side == Side::Meaning, || format!("the state `{}`", used.name), used.head)?;
        let mut state = self.unknown_state(id, used.span)?;
        let mut given: Vec<(usize, Span)> = Vec::new();
        for operand in &used.syntax.operands {
            let TermKind::Assigned(field, term) = &operand.kind else {
                let span = self.expander.place(operand.span, used.env.scope);
                return wrong_operand(
                    "the fields of a state are given by name",
                    span,
                    "expected `field = TERM`",
                )
                .into();
            };
            let span = self.expander.place(field.span, used.env.scope);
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

    fn holds(&mut self, used: Use<'_, 'a>) -> Outcome<Draft<'a>> {
        self.allow(self.side == Side::Meaning, || "`holds`".to_owned(), used.head)?;
        let operands = used.takes(2)?;
        let (condition, mut state) =
            (self.operand(&operands[0], used.env)?, self.operand(&operands[1], used.env)?);
        match condition.kind {
            DraftKind::Condition(id) => {
                let tested = *self.catalog.condition_states.get(id.index())?;
                self.expect_type(&mut state, Ty::state(tested), condition.span)?;
            }
            _ => self.restrict(&condition, VarKind::Condition)?,
        }
        if self.solver.get(state.ty).and_then(Ty::as_state).is_none() {
            return wrong_operand("`holds` tests a state", state.span, "this isn't one").into();
        }
        let ty = self.truth("holds", used.span);
        Ok(Draft { kind: DraftKind::Holds(Box::new([condition, state])), ty, span: used.span })
    }

    fn runtime(&mut self, used: Use<'_, 'a>) -> Outcome<Draft<'a>> {
        self.allow(
            self.side == Side::Result(Phase::Lower),
            || "outside `lower`, `runtime`".to_owned(),
            used.head,
        )?;
        let name = match used.syntax.operands.first().map(|first| &first.kind) {
            Some(TermKind::String(name)) => String::from(&*self.expander.string_text(name, used.env.scope)?),
            Some(TermKind::Name(name)) => self.expander.evaluate_name(name, used.env.scope)?.string()?,
            _ => {
                return wrong_operand(
                    "`runtime` takes the name of a routine first",
                    used.span,
                    "as in `(runtime \"sin\", $x)`",
                )
                .into();
            }
        };
        let operands = used.syntax.operands[1..].iter().map(|operand| self.operand(operand, used.env));
        let operands = operands.collect::<Outcome<Vec<_>>>()?;
        let ty = self.solver.open(used.span);
        for (ty, span) in operands.iter().map(|operand| (operand.ty, operand.span)).chain([(ty, used.span)]) {
            self.solver.need(Relation::Is(Subject::Any), ty, ty, "runtime", span);
        }
        self.values.push((ty, used.span));
        Ok(Draft { kind: DraftKind::Runtime(name, operands), ty, span: used.span })
    }
}

/// What an operation requires that its signature can't say.
fn further_need(
    op: Op,
    signature: &Signature,
    t: TypeVar,
    u: TypeVar,
) -> Option<(Relation, TypeVar, TypeVar)> {
    use Op::*;
    Some(match op {
        View => (Relation::SameBank, t, u),
        Bswap => (Relation::Multiple(16), t, t),
        LaneSigns => (Relation::Is(Subject::Vector), u, u),
        ShlAll | SrlAll | SraAll | ZextLow | ZextHigh | SextLow | SextHigh | Narrow | NarrowSat => {
            (Relation::Is(Subject::Int), t, t)
        }
        FpExtLow | FpNarrow => (Relation::Is(Subject::Float), t, t),
        _ if super::attributes::accesses_memory(signature) => (Relation::Multiple(8), t, t),
        _ => return None,
    })
}
