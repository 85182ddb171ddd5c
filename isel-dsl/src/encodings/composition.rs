//! Follows the values through the lines of a template, where each line is the whole text of some other instruction.
//! That gives a rule from the one to the others, which the search for wrong rules then judges.

use assembly::plan::{Plan, Shape, Source};
use assembly::set::Kind;
use assembly::syntax::{Line, Operand, Statement};
use assembly::{Isa, VariantId};
use dag_core::description::{Inst, Param, ParamKind};
use dag_core::expr::Expr;
use dag_core::id::{InstId, RegId, StateId, VarId};
use dag_core::op::Op;
use dag_core::rule::{Body, Node, Phase, Rule, Step, Term, Var, VarKind};
use dag_core::ty::Ty;
use rustc_hash::FxHashMap;

use super::Subject;
use crate::diagnostic::{Code, Diagnostic};

/// Where a value lies while the lines run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    /// The register of the template's parameter at this position.
    Param(usize),
    Register(RegId),
    State(StateId),
}

/// What a line gives a parameter of the instruction that it is.
#[derive(Clone, PartialEq)]
enum Given {
    Place(Place),
    Constant(Expr),
}

/// An instruction that only computes, from registers and constants.
struct Parsed<'d> {
    id: InstId,
    inst: &'d Inst,
    params: Vec<&'d Param>,
    plan: Plan,
}

pub fn claims(subject: &Subject, diagnostics: &mut Vec<Diagnostic>) -> Vec<Rule> {
    let isa = subject.isa;
    let all: Vec<Parsed> =
        (0..isa.description.insts.len()).filter_map(|index| Parsed::new(isa, InstId::new(index))).collect();
    let mut by_variant: FxHashMap<VariantId, Vec<&Parsed>> = FxHashMap::default();
    for parsed in &all {
        if let [line] = Vec::from_iter(parsed.lines())[..] {
            by_variant.entry(line.variant).or_default().push(parsed);
        }
    }
    let templates = all.iter().filter(|parsed| subject.encodings.insts[parsed.id.index()].own.is_none());
    let claim = |template: &Parsed| {
        let mut run = Run::new(isa, template);
        for line in template.lines() {
            let mut others = by_variant.get(&line.variant)?.iter().filter(|other| other.id != template.id);
            others.find_map(|other| run.step(line, other))?;
        }
        diagnostics.extend(run.undeclared().map(|name| {
            Diagnostic::error(
                Code::WrongLines,
                format!("the lines of `{}` overwrite `{name}`", template.inst.name),
            )
            .at(subject.encodings.insts[template.id.index()].asm, "")
            .help(format!("add `{name}` to its `clobbers`"))
        }));
        run.rule()
    };
    templates.filter_map(claim).collect()
}

impl<'d> Parsed<'d> {
    fn new(isa: &Isa<'d>, id: InstId) -> Option<Self> {
        let inst = &isa.description[id];
        let params = Vec::from_iter(inst.params());
        let is_plain = |param: &&Param| {
            matches!(param.kind, ParamKind::Register(_) | ParamKind::State(_) | ParamKind::Imm(_))
        };
        if inst.has_effect || inst.reads_memory || inst.trusted.is_some() || !params.iter().all(is_plain) {
            return None;
        }
        let plan = Plan::of_inst(isa, id, &vec![Shape::Plain; params.len()]).ok()?;
        let parsed = Parsed { id, inst, params, plan };
        (parsed.lines().count() == parsed.plan.steps.len()).then_some(parsed)
    }

    fn lines(&self) -> impl Iterator<Item = &Line> {
        self.plan.steps.iter().filter_map(|step| {
            if let Statement::Instruction(line) = &step.statement { Some(line) } else { None }
        })
    }

    /// A result that is tied to an input has that input's position.
    fn untied(&self, position: usize) -> usize {
        self.params[position].tied.map_or(position, |input| self.inst.outs.len() + usize::from(input))
    }

    fn place(&self, position: usize) -> Place {
        match (self.params[position].kind, self.params[position].fixed) {
            (ParamKind::State(state), _) => Place::State(state),
            (_, Some(register)) => Place::Register(register),
            _ => Place::Param(self.untied(position)),
        }
    }

    /// What one of its lines has in a slot. The variables of a constant are its inputs.
    fn given(&self, isa: &Isa, line: &Line, slot: usize) -> Option<Given> {
        let input = |position: usize| position.checked_sub(self.inst.outs.len()).map(VarId::new);
        Some(match (line.arguments[slot].operand, isa.variant(line.variant).kinds[slot]) {
            (Operand::Number(number), Some(Kind::Register(numbering))) => {
                Given::Place(Place::Register(isa.set[numbering].register(number)?))
            }
            (Operand::Number(number), _) => Given::Constant(Expr::Int(number.into())),
            (Operand::Expression(expression), _) => Given::Constant(Expr::Int(expression.constant()?.into())),
            (Operand::Hole(hole), kind) => match self.plan.sources[usize::from(hole)] {
                Source::Operand(position) if matches!(kind, Some(Kind::Register(_))) => {
                    Given::Place(self.place(position))
                }
                Source::Operand(position) => Given::Constant(Expr::Signed(input(position)?)),
                Source::Computed(ref expr, _) => {
                    Given::Constant(renumbered(expr, self.inst.outs.len() as u16))
                }
                Source::Printed(..) | Source::Half(..) => return None,
            },
        })
    }
}

/// The expression, with each variable's number less by `shift`.
fn renumbered(expr: &Expr, shift: u16) -> Expr {
    let all = |parts: &[Expr]| Vec::from_iter(parts.iter().map(|part| renumbered(part, shift)));
    match expr {
        Expr::Signed(var) => Expr::Signed(VarId(var.0 - shift)),
        Expr::Unsigned(var) => Expr::Unsigned(VarId(var.0 - shift)),
        Expr::Apply(builtin, parts) => Expr::Apply(*builtin, all(parts)),
        Expr::Call(function, parts) => Expr::Call(*function, all(parts)),
        Expr::Hook(hook, parts) => Expr::Hook(*hook, all(parts)),
        Expr::If(parts) => Expr::If(Box::new(parts.each_ref().map(|part| renumbered(part, shift)))),
        Expr::Any(parts) => Expr::Any(Box::new(parts.each_ref().map(|part| renumbered(part, shift)))),
        Expr::Let(parts) => Expr::Let(Box::new(parts.each_ref().map(|part| renumbered(part, shift)))),
        other => other.clone(),
    }
}

fn machine_node(parsed: &Parsed, operands: Vec<Term>) -> Term {
    Term::Node(Box::new(Node {
        op: Op::Machine(parsed.id),
        subject: Ty::VOID,
        results: parsed.inst.outs.iter().map(|out| out.ty).collect(),
        taken: 0,
        operands,
        flags: Default::default(),
        access: Default::default(),
        one_use: false,
        name: None,
    }))
}

/// The lines of one template, as far as they have run.
struct Run<'r> {
    isa: &'r Isa<'r>,
    template: &'r Parsed<'r>,
    vars: Vec<Var>,
    steps: Vec<Step>,
    held: FxHashMap<Place, VarId>,
    written: Vec<Place>,
}

impl<'r> Run<'r> {
    fn new(isa: &'r Isa<'r>, template: &'r Parsed<'r>) -> Self {
        let (first, count) = (template.inst.outs.len(), template.inst.ins.len());
        let held = (0..count).map(|input| (template.place(first + input), VarId::new(input))).collect();
        Run {
            isa,
            template,
            vars: template.inst.sem.vars[..count].to_vec(),
            steps: Vec::new(),
            held,
            written: Vec::new(),
        }
    }

    /// Runs a line as `other`. It gives nothing, and changes nothing, unless the line is that with operands of its types.
    fn step(&mut self, line: &Line, other: &Parsed) -> Option<()> {
        let (pattern, first_input) = (other.lines().next()?, other.inst.outs.len());
        let mut given: Vec<Option<Given>> = vec![None; other.params.len()];
        for slot in 0..line.arguments.len() {
            let actual = self.template.given(self.isa, line, slot)?;
            let position = match other.given(self.isa, pattern, slot)? {
                Given::Place(Place::Param(position)) => position,
                Given::Constant(Expr::Signed(input)) => first_input + input.index(),
                literal @ (Given::Place(_) | Given::Constant(Expr::Int(_))) if literal == actual => continue,
                _ => return None,
            };
            (*given[position].get_or_insert_with(|| actual.clone()) == actual).then_some(())?;
        }
        let place = |position: usize| match (other.place(position), &given[other.untied(position)]) {
            (Place::Param(_), Some(Given::Place(place))) => Some(*place),
            (Place::Param(_), _) => None,
            (place, _) => Some(place),
        };
        let operand = |(position, param): (usize, &Param)| match (param.kind, &given[position]) {
            (ParamKind::Imm(imm), Some(Given::Constant(expr))) => {
                let is_outside = matches!(*expr, Expr::Int(value) if !self.isa.accepts(imm, value as i64));
                let is_other_kind = matches!(*expr, Expr::Signed(var) if self.vars[var.index()].kind != VarKind::Const(Some(imm)));
                (!is_outside && !is_other_kind).then(|| Term::Const(param.ty, expr.clone()))
            }
            _ => match place(position)? {
                Place::Register(register) if self.isa.description[register].constant.is_some() => {
                    Some(Term::Register(param.ty, register))
                }
                place => self
                    .held
                    .get(&place)
                    .filter(|var| self.vars[var.index()].ty == param.ty)
                    .map(|&var| Term::Var(var)),
            },
        };
        let operands = (first_input..).zip(&other.inst.ins).map(operand).collect::<Option<_>>()?;
        let results: Vec<Place> = (0..first_input).map(place).collect::<Option<_>>()?;
        let states =
            (0..self.isa.description.states.len()).filter(|state| other.inst.writes_states >> state & 1 != 0);
        let states = states.map(|state| Place::State(StateId::new(state)));
        for clobbered in other.inst.clobbers.iter().map(|&register| Place::Register(register)).chain(states) {
            self.held.remove(&clobbered);
            self.written.push(clobbered);
        }
        let mut step = Step { names: Default::default(), term: machine_node(other, operands) };
        for (&place, out) in results.iter().zip(&other.inst.outs) {
            step.names.push(Some(VarId::new(self.vars.len())));
            self.held.insert(place, VarId::new(self.vars.len()));
            self.written.push(place);
            self.vars.push(Var { name: out.name.clone(), ty: out.ty, kind: VarKind::Value });
        }
        self.steps.push(step);
        Some(())
    }

    /// A register or a state that the lines write, though the template doesn't say so.
    fn undeclared(&self) -> Option<&'r str> {
        let (description, inst) = (self.isa.description, self.template.inst);
        let is_declared = |register| {
            let fixed = inst.outs.iter().chain(&inst.temps).any(|param| param.fixed == Some(register));
            fixed || inst.clobbers.contains(&register) || description[register].constant.is_some()
        };
        self.written.iter().find_map(|&place| match place {
            Place::Register(register) if !is_declared(register) => Some(&*description[register].name),
            Place::State(state) if inst.writes_states >> state.0 & 1 == 0 => Some(&*description[state].name),
            _ => None,
        })
    }

    fn rule(self) -> Option<Rule> {
        let inst = self.template.inst;
        let result = |(position, out): (usize, &Param)| {
            self.held
                .get(&self.template.place(position))
                .filter(|var| self.vars[var.index()].ty == out.ty)
                .map(|&var| Term::Var(var))
        };
        let results = inst.outs.iter().enumerate().map(result).collect::<Option<_>>()?;
        Some(Rule {
            name: inst.name.clone(),
            instance: Vec::new(),
            origin: inst.origin.clone(),
            phase: Phase::Select,
            from_prelude: false,
            from_sem: false,
            priority: 0,
            trusted: None,
            pattern: machine_node(
                self.template,
                (0..inst.ins.len()).map(|input| Term::Var(VarId::new(input))).collect(),
            ),
            vars: self.vars,
            guard: None,
            result: Body { steps: self.steps, results },
        })
    }
}
