//! Reads the terms whose head the language itself defines: the operations, and a few special forms.

use std::sync::LazyLock;

use dag_core::op::{Behaviour, Op, Second, Signature, Slot, Subject};
use dag_core::rule::VarKind;
use dag_core::ty::Ty;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::attributes::accesses_memory;
use super::heads::HeadUse;
use super::relation::Relation;
use super::solver::TypeVar;
use super::{Constant, Draft, DraftKind, DraftNode, Side, Typer, wrong_operand};
use crate::failure::{Outcome, over_limit};
use crate::limits;
use crate::sources::Span;
use crate::syntax::ast::{Phase, TermKind};

#[derive(Clone, Copy)]
pub(super) enum BuiltIn {
    Op(Op, &'static Signature),
    ConstBits,
    Holds,
    Runtime,
}

pub(super) static BUILT_IN: LazyLock<FxHashMap<&str, BuiltIn>> = LazyLock::new(|| {
    let ops = Op::GENERIC.iter().filter_map(|&op| Some((op, op.signature()?)));
    let ops = ops.filter(|(_, signature)| signature.behaviour != Behaviour::Internal);
    let others =
        [("const_bits", BuiltIn::ConstBits), ("holds", BuiltIn::Holds), ("runtime", BuiltIn::Runtime)];
    ops.map(|(op, signature)| (signature.name, BuiltIn::Op(op, signature))).chain(others).collect()
});

pub fn built_in_heads() -> impl Iterator<Item = &'static str> {
    BUILT_IN.keys().copied()
}

impl<'a> Typer<'_, 'a> {
    pub(super) fn built_in(
        &mut self,
        built_in: BuiltIn,
        stated: Option<TypeVar>,
        used: HeadUse<'_, 'a>,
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
    fn leaf(&mut self, kind: VarKind, used: HeadUse<'_, 'a>) -> Outcome<Draft<'a>> {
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
        used: HeadUse<'_, 'a>,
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
        if let Some((relation, first, second)) = further_need(op, t, u) {
            self.solver.need(relation, first, second, name, span);
        }
        Ok(self.node(node, span))
    }

    fn slot(
        &mut self,
        slot: Slot,
        t: TypeVar,
        u: TypeVar,
        name: &'static str,
        used: HeadUse<'_, 'a>,
    ) -> TypeVar {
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

    fn holds(&mut self, used: HeadUse<'_, 'a>) -> Outcome<Draft<'a>> {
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

    fn runtime(&mut self, used: HeadUse<'_, 'a>) -> Outcome<Draft<'a>> {
        self.allow(
            self.side == Side::Result(Phase::Lower),
            || "outside `lower`, `runtime`".to_owned(),
            used.head,
        )?;
        let name = match used.syntax.operands.first().map(|first| &first.kind) {
            Some(TermKind::String(name)) => String::from(&*self.evaluator.string_text(name, used.env.scope)?),
            Some(TermKind::Name(name)) => self.evaluator.evaluate_name(name, used.env.scope)?.string()?,
            _ => {
                return wrong_operand(
                    "`runtime` takes the name of a routine first",
                    used.span,
                    "as in `(runtime \"sin\", $x)`",
                )
                .into();
            }
        };
        if used.syntax.operands.len() - 1 > limits::PARAMETERS {
            return over_limit("arguments of a routine", limits::PARAMETERS, used.span).into();
        }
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
fn further_need(op: Op, t: TypeVar, u: TypeVar) -> Option<(Relation, TypeVar, TypeVar)> {
    use Op::*;
    Some(match op {
        View => (Relation::SameBank, t, u),
        Bswap => (Relation::Multiple(16), t, t),
        LaneSigns => (Relation::Is(Subject::Vector), u, u),
        ShlAll | SrlAll | SraAll | ZextLow | ZextHigh | SextLow | SextHigh | Narrow | NarrowSat => {
            (Relation::Is(Subject::Int), t, t)
        }
        FpExtLow | FpNarrow => (Relation::Is(Subject::Float), t, t),
        _ if accesses_memory(op) => (Relation::Multiple(8), t, t),
        _ => return None,
    })
}
