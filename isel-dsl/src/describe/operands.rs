//! Immediates, relocations, operands with their forms, and the target's own nodes.

use dag_core::description::{Custom, Form, Imm, Operand, Param, ParamKind, Relocation};
use dag_core::id::{FormId, OperandId};
use dag_core::op::Op;
use dag_core::rule::{Meaning, Node, Term};
use dag_core::ty::Ty;
use smallvec::SmallVec;

use super::Describer;
use super::instructions::control_of;
use super::params::without_spans;
use super::template::check_all_printed;
use crate::catalog::{Catalog, NodeSignature, Table};
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Record, Site, Value};
use crate::failure::{Failure, Outcome, over_limit};
use crate::limits;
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
            sem,
            cost: record.count("cost")?.unwrap_or(0),
        };
        if let Some(operand) = &mut self.catalog.operands.0[operand.index()] {
            operand.forms.push(FormId::new(record.index));
        }
        Ok(form)
    }

    pub(super) fn node_signature(&mut self, record: &Record<'a>) -> Outcome<NodeSignature> {
        let [outs, ins] = self.typed_params(record, ["outs", "ins"])?;
        Ok(NodeSignature { results: outs.iter().map(|(out, _)| out.ty).collect(), ins: without_spans(ins) })
    }

    pub(super) fn custom(&mut self, record: &Record<'a>) -> Outcome<Custom> {
        let [mut outs, mut ins] = self.typed_params(record, ["outs", "ins"])?;
        let sem = match outs[..] {
            [] => self.meaning(record, &mut ins, &mut outs, |_, node| control_of(node.op).is_none())?,
            _ => self.pure_meaning(record, &mut ins, &mut outs)?,
        };
        let input =
            |param: &Param| (param.ty, if let ParamKind::Imm(imm) = param.kind { Some(imm) } else { None });
        Ok(Custom {
            name: record.owned_name(),
            origin: self.evaluator.origin(record),
            results: outs.iter().map(|(out, _)| out.ty).collect::<Vec<Ty>>(),
            ins: ins.iter().map(|(param, _)| input(param)).collect(),
            sem,
            intrinsic: record.optional("intrinsic", Value::string)?,
            divergent: record.optional("divergent", Value::bool)?,
        })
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
        let name = op
            .signature()
            .map_or("a node without results".to_owned(), |signature| format!("`{}`", signature.name));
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
        let read_only = self.finisher.as_ref().map_or(Vec::new(), |finisher| finisher.read_only.clone());
        self.meaning(record, ins, outs, |catalog, node| match node.op {
            Op::Load if read_only.contains(&node.access.space) => true,
            Op::Custom(id) => !catalog.is_effect(id),
            op => !op.sees_effects(),
        })
    }

    /// Checks that no `Node` is defined in terms of itself, and that none is too large once the nodes in its `sem`
    /// are expanded. Evaluating a meaning expands them.
    pub(super) fn check_nodes_are_well_founded(&mut self, customs: &Table<Custom>) -> Outcome<()> {
        let uses = |custom: &Custom| -> Vec<usize> {
            operations(&custom.sem)
                .iter()
                .filter_map(|op| if let Op::Custom(id) = op { Some(id.index()) } else { None })
                .collect()
        };
        let uses: Vec<Vec<usize>> =
            customs.0.iter().map(|custom| custom.as_ref().map_or(Vec::new(), uses)).collect();
        let own_size = |index| customs.get(index).map_or(0, |custom| operations(&custom.sem).len());
        let mut sizes: Vec<Option<usize>> = vec![None; uses.len()];
        for _ in 0..limits::NESTING {
            let size = |index: usize| {
                uses[index]
                    .iter()
                    .try_fold(own_size(index), |sum, &used| Some(sum.saturating_add(sizes[used]?)))
            };
            sizes = (0..uses.len()).map(|index| sizes[index].or_else(|| size(index))).collect();
        }
        let Some(start) = sizes.iter().position(|size| size.is_none_or(|size| size > limits::TERMS)) else {
            return Ok(());
        };
        let mut path = vec![start];
        while let Some(&next) = uses[path[path.len() - 1]]
            .iter()
            .find(|&&used| sizes[used].is_none())
            .filter(|_| path.len() <= limits::NESTING)
        {
            let seen = path.iter().position(|&earlier| earlier == next);
            path.push(next);
            let Some(first) = seen else { continue };
            let names = path[first..]
                .iter()
                .map(|&index| Ok(&*customs.get(index)?.name))
                .collect::<Outcome<Vec<_>>>()?;
            return Diagnostic::error(Code::Cycle, format!("`{}` is defined in terms of itself", names[0]))
                .at(self.evaluator.sources.spans(&customs.get(next)?.origin).pattern, "")
                .note(format!("the cycle is {}", names.join(" -> ")))
                .into();
        }
        let span = self.evaluator.sources.span(&customs.get(start)?.origin);
        match sizes[start] {
            Some(_) => over_limit("terms in this node, with the nodes that it uses", limits::TERMS, span),
            None => over_limit("nodes that use one another in a row", limits::NESTING, span),
        }
        .into()
    }
}
