//! The target's own operations, and what each does besides giving results.

use dag_core::description::{Custom, Effect, Param, ParamKind};
use dag_core::op::Op;
use dag_core::rule::Term;

use super::Describer;
use super::instructions::control_of;
use super::operands::{loads_a_constant, operations};
use super::params::without_spans;
use crate::catalog::{NodeSignature, Table};
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Record, Value, invalid};
use crate::failure::{Outcome, over_limit};
use crate::limits;

impl<'a> Describer<'_, 'a> {
    pub(super) fn node_signature(&mut self, record: &Record<'a>) -> Outcome<NodeSignature> {
        let [outs, ins] = self.typed_params(record, ["outs", "ins"])?;
        Ok(NodeSignature {
            results: outs.iter().map(|(out, _)| out.ty).collect(),
            ins: without_spans(ins),
            effect: Effect::No,
            reads_memory: false,
        })
    }

    pub(super) fn custom(&mut self, record: &Record<'a>) -> Outcome<Custom> {
        let [mut outs, mut ins] = self.typed_params(record, ["outs", "ins"])?;
        let sem = self.meaning(record, &mut ins, &mut outs, |_, node| control_of(node.op).is_none())?;
        let input =
            |param: &Param| (param.ty, if let ParamKind::Imm(imm) = param.kind { Some(imm) } else { None });
        let is_effect = record.flag("effect")? || outs.is_empty();
        Ok(Custom {
            name: record.owned_name(),
            origin: self.evaluator.origin(record),
            results: outs.iter().map(|(out, _)| out.ty).collect(),
            ins: ins.iter().map(|(param, _)| input(param)).collect(),
            sem,
            intrinsic: record.optional("intrinsic", Value::string)?,
            also: record.list("also", Value::string)?,
            is_masked_access: record.flag("masked_access")?,
            divergent: record.optional("divergent", Value::bool)?,
            effect: if is_effect { Effect::Yes } else { Effect::No },
            reads_memory: false,
        })
    }

    /// Works out from the meanings which nodes are effects and which read memory. `stated` has each node's `effect`
    /// field. A node takes after those in its `sem`, so this goes round until nothing changes.
    pub(super) fn settle_effects(&mut self, customs: &mut Table<Custom>, stated: &Table<Option<bool>>) {
        let mut is_undescribed = vec![false; customs.0.len()];
        for _ in 0..=limits::NESTING {
            let mut has_changed = false;
            for (index, custom) in customs.0.iter_mut().enumerate() {
                let Some(custom) = custom else { continue };
                let (mut effect, mut reads, mut undescribed) =
                    (custom.effect, false, custom.sem.uses(Op::Unknown));
                custom.sem.body.walk(&mut |term| {
                    let Term::Node(node) = term else { return };
                    effect = effect.max(self.catalog.effect_of(node.op));
                    reads |=
                        self.catalog.reads_memory(node.op) && !loads_a_constant(self.finisher.as_ref(), node);
                    undescribed |= matches!(node.op, Op::Custom(inner) if is_undescribed[inner.index()]);
                });
                if stated.0[index] == Some(Some(false)) && effect != Effect::Yes {
                    (effect, undescribed) = (Effect::No, false);
                } else if undescribed && custom.intrinsic.is_some() {
                    effect = effect.max(Effect::Presumed);
                }
                (custom.effect, custom.reads_memory) = (effect, reads);
                let Some(node) = &mut self.catalog.nodes.0[index] else { continue };
                has_changed |=
                    (node.effect, node.reads_memory, is_undescribed[index]) != (effect, reads, undescribed);
                (node.effect, node.reads_memory, is_undescribed[index]) = (effect, reads, undescribed);
            }
            if !has_changed {
                return;
            }
        }
    }

    pub(super) fn check_stated_effect(&self, record: &Record<'a>) -> Outcome<()> {
        let node = self.catalog.nodes.get(record.index)?;
        if node.effect == Effect::Yes && record.optional("effect", Value::bool)? == Some(false) {
            let reason = if node.results.is_empty() { "it has no results" } else { "its `sem` has one" };
            return invalid(
                format!("`{}` is an effect, since {reason}", record.name),
                record.span_of("effect"),
            )
            .into();
        }
        Ok(())
    }

    /// Refuses an `intrinsic` that no call can become.
    pub(super) fn check_intrinsic(&self, record: &Record<'a>, customs: &Table<Custom>) -> Outcome<()> {
        let custom = customs.get(record.index)?;
        if custom.is_masked_access && custom.masked_type(self.catalog.pointer).is_none() {
            let message = "a `masked_access` takes an address and a mask, and then takes or gives integer lanes like the mask's";
            return invalid(message, record.span_of("masked_access")).into();
        }
        if !custom.also.is_empty()
            && (custom.intrinsic.is_none() || custom.also.iter().any(|it| !it.starts_with("llvm.")))
        {
            let message =
                "`also` lists further names that start with `llvm.`, for a node that has an `intrinsic`";
            return invalid(message, record.span_of("also")).into();
        }
        let Some(name) = &custom.intrinsic else { return Ok(()) };
        let message = format!("no call of `{}` can become `{}`", name.escape_debug(), custom.name);
        let error = invalid(message, record.span_of("intrinsic"));
        let taken_by =
            |origin| error.clone().also(self.evaluator.sources.span(origin), "this takes them all").into();
        if !name.starts_with("llvm.") {
            return error
                .note(
                    "the name of an intrinsic starts with `llvm.`, and a call of anything else stays a call",
                )
                .help("give the function such a name in C, as in `int f(int) __asm__(\"llvm.mycpu.f\");`")
                .into();
        }
        if let Some(&(ty, _)) = custom.ins.iter().find(|&&(ty, _)| !self.catalog.is_legal(ty)) {
            return error
                .note(format!("every argument has a type with registers, and `{ty}` has none"))
                .into();
        }
        let mut earlier = customs.iter().take_while(|&(index, _)| index < record.index);
        if let Some((_, other)) = earlier.find(|(_, other)| other.intrinsic == custom.intrinsic) {
            return taken_by(&other.origin);
        }
        let mut insts = self.catalog.insts.iter();
        match insts.find(|(_, inst)| inst.implements == custom.intrinsic && inst.guard.is_none()) {
            Some((_, inst)) => taken_by(&inst.origin),
            None => Ok(()),
        }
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
