//! Immediates, relocations, and operands with their forms.

use dag_core::description::{Effect, Finisher, Form, Imm, Operand, Param, ParamKind, Relocation};
use dag_core::id::{FormId, OperandId};
use dag_core::op::Op;
use dag_core::rule::{Meaning, Node, Term};
use smallvec::SmallVec;

use super::Describer;
use super::params::without_spans;
use super::template::check_all_printed;
use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Record, Site, Value};
use crate::failure::{Failure, Outcome};
use crate::sources::Span;
use crate::typing;

/// Each operation in a meaning.
pub fn operations(meaning: &Meaning) -> SmallVec<[Op; 8]> {
    let mut ops = SmallVec::new();
    meaning.body.walk(&mut |term| {
        if let Term::Node(node) = term {
            ops.push(node.op);
        }
    });
    ops
}

/// Whether it loads from an address space that nothing writes.
pub fn loads_a_constant(finisher: Option<&Finisher>, node: &Node) -> bool {
    node.op == Op::Load && finisher.is_some_and(|finisher| finisher.read_only.contains(&node.access.space))
}

fn argument<'r, 'a>(record: &'r Record<'a>) -> Outcome<&'r Value<'a>> {
    record.argument.as_ref().ok_or(Failure::Reported)
}

impl<'a> Describer<'_, 'a> {
    pub(super) fn imm(&mut self, record: &Record<'a>) -> Outcome<Imm> {
        let ty = self.evaluator.ty(argument(record)?)?;
        let accepts = self.evaluator.function_field(record, "accepts", &["c"], Site::Imm(ty))?;
        Ok(Imm {
            name: record.owned_name(),
            ty,
            accepts: accepts.ok_or_else(|| record.lacks("accepts(c)"))?,
            print: self.evaluator.function_field(record, "print", &["c"], Site::Imm(ty))?,
        })
    }

    pub(super) fn relocation(&mut self, record: &Record<'a>) -> Outcome<Relocation> {
        let ty = self.evaluator.integer_type(record.required("type")?)?;
        let mut symbol = [(Param::plain("s", ParamKind::Symbol, self.catalog.pointer), record.span)];
        let mut value = [(Param::plain("value", ParamKind::Symbol, ty), record.span_of("type"))];
        let asm = self.inline_template(record.required("asm")?, &[&symbol[0].0])?;
        Ok(Relocation {
            name: record.owned_name(),
            ty,
            asm,
            sem: self.pure_meaning(record, &mut symbol, &mut value)?,
        })
    }

    pub(super) fn operand(&mut self, record: &Record<'a>) -> Outcome<Operand> {
        let ty = self.legal_type(argument(record)?)?;
        Ok(Operand {
            name: record.owned_name(),
            origin: self.evaluator.origin(record),
            ty,
            forms: Vec::new(),
        })
    }

    pub(super) fn check_has_forms(&mut self, record: &Record<'a>) -> Outcome<()> {
        let operand = self.catalog.operands.get(record.index)?;
        if operand.forms.is_empty() && !self.expanded.has_errors && self.evaluator.errors.is_empty() {
            return Diagnostic::error(
                Code::MissingRecord,
                format!("the operand `{}` has no forms", record.name),
            )
            .at(record.span, "")
            .help(format!("add a record of class `Form<{}>`", record.name))
            .into();
        }
        Ok(())
    }

    pub(super) fn form(&mut self, record: &Record<'a>) -> Outcome<Form> {
        let operand: OperandId = self.evaluator.index(argument(record)?)?;
        let ty = self.catalog.operands.get(operand.index())?.ty;
        let mut parts = self.parts(record)?;
        let mut value = [(Param::plain("value", ParamKind::Operand(operand), ty), argument(record)?.span)];
        let sem = self.pure_meaning(record, &mut parts, &mut value)?;
        let asm = self.inline_template(
            record.required("asm")?,
            &parts.iter().map(|(part, _)| part).collect::<Vec<_>>(),
        )?;
        check_all_printed(&asm, &parts.iter().collect::<Vec<_>>(), 0, record.span_of("asm"))?;
        let form = Form {
            name: record.owned_name(),
            origin: self.evaluator.origin(record),
            operand,
            parts: without_spans(parts),
            asm,
            sem: sem.into(),
            cost: record.count("cost")?.unwrap_or(0),
        };
        if let Some(operand) = &mut self.catalog.operands.0[operand.index()] {
            operand.forms.push(FormId::new(record.index));
        }
        Ok(form)
    }

    pub(super) fn meaning(
        &mut self,
        record: &Record<'a>,
        ins: &mut [(Param, Span)],
        outs: &mut [(Param, Span)],
        allowed: impl Fn(&Catalog, &Node) -> bool,
    ) -> Outcome<Meaning> {
        let sem = record.required("sem")?;
        let meaning = typing::meaning(self.evaluator, &self.catalog, sem, ins, outs)?;
        let mut refused = None;
        meaning.body.walk(&mut |term| match term {
            Term::Node(node) if !allowed(&self.catalog, node) => refused = refused.or(Some(node.op)),
            _ => {}
        });
        let Some(op) = refused else { return Ok(meaning) };
        let name =
            op.signature().map_or("a node that has an effect or reads memory".to_owned(), |signature| {
                format!("`{}`", signature.name)
            });
        let error =
            Diagnostic::error(Code::NotAllowed, format!("the `sem` of `{}` can't use {name}", record.name));
        error.at(sem.span, "").note("this is left to instructions").into()
    }

    pub(super) fn pure_meaning(
        &mut self,
        record: &Record<'a>,
        ins: &mut [(Param, Span)],
        outs: &mut [(Param, Span)],
    ) -> Outcome<Meaning> {
        let finisher = self.finisher.clone();
        self.meaning(record, ins, outs, |catalog, node| {
            loads_a_constant(finisher.as_ref(), node)
                || catalog.effect_of(node.op) != Effect::Yes && !catalog.reads_memory(node.op)
        })
    }
}
