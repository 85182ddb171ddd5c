//! Makes a rule of the `sem` of an instruction or a form, where a graph could hold it.

use dag_core::description::{Effect, Param, ParamKind};
use dag_core::expr::Expr;
use dag_core::id::{FormId, InstId, VarId};
use dag_core::op::{Op, Slot};
use dag_core::rule::{Body, Meaning, Node, Origin, Phase, Rule, Step, Term, Var, VarKind};
use dag_core::ty::Ty;

use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Class, Record, Value};
use crate::failure::Outcome;
use crate::typing::{Reason, block_pattern};

/// The instruction or form that a rule is to select.
struct Selected<'m> {
    name: &'m str,
    origin: &'m Origin,
    phase: Phase,
    op: Op,
    ins: &'m [Param],
    results: Vec<Ty>,
    sem: &'m Meaning,
    guard: Option<&'m Expr>,
}

pub enum FromSem {
    Rule(Box<Rule>),
    /// The record says `pattern = false`.
    Declined,
    /// The record doesn't set `pattern`, and the `sem` of this instruction or form can't be one.
    Impossible(Op, Reason),
}

/// The rule that selects a `Form` or an `Inst`.
pub fn rule(record: &Record, catalog: &Catalog) -> Outcome<FromSem> {
    let selected = if record.class == Some(Class::Form) {
        let form = catalog.forms.get(record.index)?;
        Selected {
            name: &form.name,
            origin: &form.origin,
            phase: Phase::Match(form.operand),
            op: Op::Form(FormId::new(record.index)),
            ins: &form.parts,
            results: vec![catalog.operands.get(form.operand.index())?.ty],
            sem: &form.sem,
            guard: None,
        }
    } else {
        let inst = catalog.insts.get(record.index)?;
        Selected {
            name: &inst.name,
            origin: &inst.origin,
            phase: Phase::Select,
            op: Op::Machine(InstId::new(record.index)),
            ins: &inst.ins,
            results: inst.outs.iter().map(|out| out.ty).collect(),
            sem: &inst.sem,
            guard: inst.guard.as_ref(),
        }
    };
    let rule = || rule_for(&selected, catalog).map(|rule| FromSem::Rule(Box::new(rule)));
    match record.optional("pattern", Value::bool)? {
        Some(false) => Ok(FromSem::Declined),
        None => Ok(rule().unwrap_or_else(|reason| FromSem::Impossible(selected.op, reason))),
        Some(true) => rule().map_err(|reason| {
            let message = format!("the `sem` of `{}` can't be a pattern", record.name);
            let error = Diagnostic::error(Code::InvalidField, message).at(record.span_of("sem"), reason);
            error.help("write a rule that selects it").into()
        }),
    }
}

const UNUSED_INPUT: Reason = "it doesn't use every input as an operand";

/// The pattern of a meaning that is one operation with `values` results.
fn tree_pattern(selected: &Selected, catalog: &Catalog, values: usize) -> Result<Term, Reason> {
    let sem = selected.sem;
    let mut tree = Tree::new(sem, catalog, selected.ins.len());
    let pattern = tree.root(values)?;
    let matches_anything = match &pattern {
        Term::Var(var) => match sem.vars[var.index()].kind {
            VarKind::Value => selected.phase == Phase::Select,
            kind => matches!(kind, VarKind::Operand(_)),
        },
        _ => false,
    };
    if matches_anything {
        return Err("it only passes its operand on");
    }
    if tree.used_inputs.contains(&false) {
        return Err(UNUSED_INPUT);
    }
    if sem.body.steps.iter().zip(&tree.used_steps).any(|(step, used)| !used && !is_pure(&step.term, catalog))
    {
        return Err("it has an effect beside its result");
    }
    Ok(pattern)
}

/// The pattern of an instruction's meaning that has several parts, or nothing if it has only one.
fn joint_pattern(selected: &Selected, catalog: &Catalog, values: usize) -> Option<Result<Term, Reason>> {
    let (sem, steps) = (selected.sem, &selected.sem.body.steps);
    let effects = steps.iter().filter(|step| step.term.ty(&sem.vars) == Ty::VOID).count();
    if selected.phase != Phase::Select || values + effects < 2 {
        return None;
    }
    Some(block_pattern(catalog, &sem.vars, steps, &sem.body.results[..values]).and_then(|pattern| {
        // The names of the `let`s stay in the pattern, so they count as inputs here.
        let mut tree = Tree::new(sem, catalog, sem.vars.len());
        for part in pattern.operands() {
            if let Term::Node(node) = part {
                tree.node(node, 0)?;
            }
        }
        if tree.used_inputs[..selected.ins.len()].contains(&false) { Err(UNUSED_INPUT) } else { Ok(pattern) }
    }))
}

fn rule_for(selected: &Selected, catalog: &Catalog) -> Result<Rule, Reason> {
    let (sem, inputs) = (selected.sem, selected.ins.len());
    let values = selected.results.iter().take_while(|ty| ty.as_state().is_none()).count();
    if selected.ins.iter().any(|param| matches!(param.kind, ParamKind::State(_) | ParamKind::Condition)) {
        return Err("it reads a state");
    }
    let (pattern, mut vars) = match tree_pattern(selected, catalog, values) {
        Ok(tree) => (tree, sem.vars[..inputs].to_vec()),
        Err(reason) => (joint_pattern(selected, catalog, values).ok_or(reason)??, sem.vars.clone()),
    };
    let made = Term::Node(Box::new(Node {
        op: selected.op,
        subject: Ty::VOID,
        results: selected.results.iter().copied().collect(),
        taken: 0,
        operands: (0..inputs).map(|input| Term::Var(VarId::new(input))).collect(),
        flags: Default::default(),
        access: Default::default(),
        one_use: false,
        name: None,
    }));
    let result = if values == 1 {
        Body { steps: Vec::new(), results: vec![made] }
    } else {
        let names = (vars.len()..vars.len() + values).map(VarId::new);
        let results = selected.results[..values].iter().enumerate();
        vars.extend(results.map(|(at, &ty)| Var { name: format!("result{at}"), ty, kind: VarKind::Value }));
        Body {
            steps: vec![Step { names: names.clone().map(Some).collect(), term: made }],
            results: names.map(Term::Var).collect(),
        }
    };
    Ok(Rule {
        name: selected.name.to_owned(),
        instance: Vec::new(),
        origin: selected.origin.clone(),
        phase: selected.phase,
        from_prelude: false,
        from_sem: true,
        priority: 0,
        trusted: None,
        vars,
        pattern,
        guard: selected.guard.cloned(),
        result,
    })
}

fn is_pure(term: &Term, catalog: &Catalog) -> bool {
    let mut pure = true;
    term.walk(&mut |term| {
        if let Term::Node(node) = term {
            pure &= !node.results.is_empty()
                && catalog.effect_of(node.op) == Effect::No
                && !catalog.reads_memory(node.op);
        }
    });
    pure
}

/// Turns a meaning into one tree, by substituting each `let` where it is used.
struct Tree<'m> {
    sem: &'m Meaning,
    catalog: &'m Catalog,
    used_inputs: Vec<bool>,
    used_steps: Vec<bool>,
}

impl<'m> Tree<'m> {
    fn new(sem: &'m Meaning, catalog: &'m Catalog, inputs: usize) -> Self {
        Tree { sem, catalog, used_inputs: vec![false; inputs], used_steps: vec![false; sem.body.steps.len()] }
    }

    fn root(&mut self, values: usize) -> Result<Term, Reason> {
        let (steps, results) = (&self.sem.body.steps, &self.sem.body.results[..values]);
        let gives_results = |step: &Step| {
            let names = step.names.iter().map(|name| name.map(Term::Var));
            matches!(&step.term, Term::Node(node) if node.results.len() == values)
                && names.eq(results.iter().cloned().map(Some))
        };
        let root = match (results, steps.iter().position(gives_results)) {
            (_, Some(step)) => self.take_step(step)?,
            ([only], None) => self.resolve(only)?,
            ([], None) => return Err("it has no result and no effect that a node could match"),
            _ => return Err("its results don't come from one operation"),
        };
        match root {
            Term::Node(node) if node.results.len() != values => {
                Err("it gives only some of an operation's results")
            }
            Term::Node(node) => self.node(node, 0),
            leaf => self.operand(leaf, false, 0),
        }
    }

    fn take_step(&mut self, step: usize) -> Result<&'m Term, Reason> {
        if std::mem::replace(&mut self.used_steps[step], true) {
            return Err("it uses a `let` twice");
        }
        Ok(&self.sem.body.steps[step].term)
    }

    fn resolve(&mut self, term: &'m Term) -> Result<&'m Term, Reason> {
        match term {
            &Term::Var(var) if var.index() >= self.used_inputs.len() => {
                let step = self.sem.body.steps.iter().position(|step| step.names.first() == Some(&Some(var)));
                self.take_step(step.ok_or("it uses the second result of an operation")?)
            }
            _ => Ok(term),
        }
    }

    fn operand(&mut self, term: &'m Term, is_immediate: bool, depth: usize) -> Result<Term, Reason> {
        let term = self.resolve(term)?;
        let ty = term.ty(&self.sem.vars);
        if !is_immediate && ty != Ty::VOID && !self.catalog.is_legal(ty) {
            return Err("it uses a type that has no registers");
        }
        match term {
            Term::Var(var) => self.used_inputs[var.index()] = true,
            Term::Const(..) | Term::ConstBits(..) => {}
            Term::Node(node) if self.catalog.effect_of(node.op) == Effect::Yes => {
                return Err("it has an effect inside");
            }
            Term::Node(node) => return self.node(node, depth + 1),
            _ => return Err("it reads a state or a register"),
        }
        Ok(term.clone())
    }

    fn node(&mut self, node: &'m Node, depth: usize) -> Result<Term, Reason> {
        if matches!(node.op, Op::Unknown | Op::View | Op::State(_) | Op::EntryValue(_)) {
            return Err("it has a term that no graph holds");
        }
        if depth > crate::limits::EXPRESSION_DEPTH {
            return Err("it is too deep");
        }
        if let Some(signature) = node.op.signature() {
            let operands =
                signature.operands.iter().zip(node.operands.iter().map(|operand| operand.ty(&self.sem.vars)));
            let mut slots = operands.chain(signature.results.iter().zip(node.results.iter().copied()));
            if slots.any(|(slot, ty)| {
                matches!(slot, Slot::Bool | Slot::Mask) && !ty.is_vector() && ty != self.catalog.boolean
            }) {
                return Err("it has a truth value that isn't a `bool`");
            }
        }
        let params = match node.op {
            Op::Custom(id) => self.catalog.nodes.get(id.index()).map_or(&[][..], |signature| &signature.ins),
            _ => &[],
        };
        let mut operands = Vec::with_capacity(node.operands.len());
        for (position, operand) in node.operands.iter().enumerate() {
            let is_immediate =
                params.get(position).is_some_and(|param| matches!(param.kind, ParamKind::Imm(_)));
            operands.push(self.operand(operand, is_immediate, depth)?);
        }
        Ok(Term::Node(Box::new(Node { operands, results: node.results.clone(), ..*node })))
    }
}
