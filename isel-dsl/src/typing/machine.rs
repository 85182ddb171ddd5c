//! Reads instructions, forms and relocations, and checks each operand against its parameter.

use dag_core::description::{Param, ParamKind};
use dag_core::id::{FormId, InstId, RelocationId};
use dag_core::op::Op;
use dag_core::rule::VarKind;
use smallvec::smallvec;

use super::heads::HeadUse;
use super::{Draft, DraftKind, DraftNode, Typer, wrong_operand};
use crate::diagnostic::Diagnostic;
use crate::evaluate::Class;
use crate::failure::Outcome;
use crate::syntax::ast;

impl<'a> Typer<'_, 'a> {
    pub(super) fn machine(
        &mut self,
        class: Class,
        index: usize,
        used: HeadUse<'_, 'a>,
    ) -> Outcome<Draft<'a>> {
        let noun = match class {
            Class::Inst => "instruction",
            Class::Form => "form",
            _ => "relocation",
        };
        self.allow(self.makes_instructions(), || format!("the {noun} `{}`", used.name), used.head)?;
        let catalog = self.catalog;
        let node = match class {
            Class::Inst => {
                let inst = catalog.insts.get(index)?;
                let operands = self.arguments(&inst.ins, used)?;
                let results = inst.outs.iter().map(|out| self.solver.known(out.ty, used.head)).collect();
                DraftNode::new(Op::Machine(InstId::new(index)), results, operands)
            }
            Class::Form => {
                let form = catalog.forms.get(index)?;
                let operands = self.arguments(&form.parts, used)?;
                let ty = self.solver.known(catalog.operands.get(form.operand.index())?.ty, used.head);
                DraftNode::new(Op::Form(FormId::new(index)), smallvec![ty], operands)
            }
            _ => {
                let ty = self.solver.known(catalog.relocations.get(index)?.ty, used.head);
                let symbol = Param::plain("s", ParamKind::Symbol, catalog.pointer);
                DraftNode::new(
                    Op::Relocation(RelocationId::new(index)),
                    smallvec![ty],
                    self.arguments(&[symbol], used)?,
                )
            }
        };
        Ok(self.node(node, used.span))
    }

    pub(super) fn arguments(&mut self, params: &[Param], used: HeadUse<'_, 'a>) -> Outcome<Vec<Draft<'a>>> {
        let terms = used.takes(params.len()).map_err(|error| match params {
            [] => error,
            _ => {
                let names: Vec<String> = params.iter().map(|param| format!("${}", param.name)).collect();
                error.note(format!("it is written `({} {})`", used.name, names.join(", ")))
            }
        })?;
        let mut drafts = Vec::with_capacity(params.len());
        for (param, term) in params.iter().zip(terms) {
            drafts.push(self.argument(param, term, used)?);
        }
        self.check_conditions(params, &drafts, used)?;
        Ok(drafts)
    }

    fn argument(&mut self, param: &Param, term: &'a ast::Term, used: HeadUse<'_, 'a>) -> Outcome<Draft<'a>> {
        let values = self.values.len();
        let outer = std::mem::replace(&mut self.in_symbol, param.kind == ParamKind::Symbol);
        let draft = self.operand(term, used.env);
        self.in_symbol = outer;
        let mut draft = draft?;
        let suits = match (param.kind, &draft.kind, self.kind_of(&draft)) {
            (ParamKind::Register(_) | ParamKind::State(_), ..) => {
                self.check_is_value(&draft).map(|()| true)?
            }
            (ParamKind::Imm(imm), DraftKind::Var(_), _) if self.in_pattern() => {
                let is_plain = matches!(self.kind_of(&draft), Some(VarKind::Value | VarKind::Const(None)));
                self.restrict(&draft, VarKind::Const(is_plain.then_some(imm))).map(|()| true)?
            }
            (ParamKind::Imm(_), ..) => {
                self.is_constant(&draft) || matches!(draft.op(), Some(Op::Relocation(_)))
            }
            (ParamKind::Operand(wanted), _, kind) => match draft.op() {
                Some(Op::Form(form)) => self.catalog.forms.get(form.index())?.operand == wanted,
                _ => kind == Some(VarKind::Operand(wanted)),
            },
            (ParamKind::Symbol, DraftKind::Node(node), _) => {
                node.op == Op::Add && self.is_symbol(&node.operands[0]) && self.is_constant(&node.operands[1])
            }
            (ParamKind::Symbol, ..) => self.is_symbol(&draft),
            (ParamKind::Label, _, kind) => kind == Some(VarKind::Label),
            (ParamKind::Condition, kind, _) => matches!(kind, DraftKind::Condition(_)),
        };
        if let (ParamKind::Register(class), &DraftKind::Register(id)) = (param.kind, &draft.kind) {
            let (class, register) =
                (&self.catalog.classes[class.index()], &self.catalog.registers[id.index()]);
            if register.constant.is_some() && !class.constants.contains(&id) {
                let message = format!("`{}` can't name `{}` as `${}`", used.name, register.name, param.name);
                return wrong_operand(
                    message,
                    draft.span,
                    &format!("it isn't among the `constants` of `{}`", class.name),
                )
                .help("give the number itself, which is then put in a register")
                .into();
            }
        }
        if !suits {
            return self.unsuitable(param, &draft, used)?.into();
        }
        if let ParamKind::Imm(_) = param.kind {
            // An immediate needs no register.
            self.values.truncate(values);
        }
        self.expect_type(&mut draft, param.ty, used.head)?;
        Ok(draft)
    }

    fn is_constant(&self, draft: &Draft) -> bool {
        matches!(draft.kind, DraftKind::Const(_) | DraftKind::ConstBits(_))
            || matches!(self.kind_of(draft), Some(VarKind::Const(_) | VarKind::ConstBits))
    }

    fn is_symbol(&self, draft: &Draft) -> bool {
        matches!(self.kind_of(draft), Some(VarKind::Symbol | VarKind::TlsSymbol))
    }

    fn unsuitable(&self, param: &Param, draft: &Draft, used: HeadUse) -> Outcome<Diagnostic> {
        let var = if let DraftKind::Var(var) = draft.kind { Some(var) } else { None };
        let x = var.map_or("x", |var| &self.variables.vars[var.index()].name);
        let (wanted, help) = match param.kind {
            ParamKind::Imm(imm) => (
                "a constant".to_owned(),
                format!("match one with `{}:${x}`", self.catalog.imms.get(imm.index())?.name),
            ),
            ParamKind::Operand(operand) => {
                let name = &self.catalog.operands.get(operand.index())?.name;
                (
                    format!("the operand `{name}`"),
                    format!("match it with `{name}:${x}`, or give one of its forms"),
                )
            }
            ParamKind::Symbol => ("a symbol".to_owned(), format!("match one with `(symbol ${x})`")),
            ParamKind::Label => {
                ("a label".to_owned(), "give the variable that `br` or `brcond` binds".to_owned())
            }
            _ => ("a condition".to_owned(), "give the name of a `Condition`".to_owned()),
        };
        let message = format!("`{}` takes {wanted} as `${}`", used.name, param.name);
        let error = wrong_operand(message, draft.span, &format!("expected {wanted}")).help(help);
        Ok(match var {
            Some(var) => {
                let kind = super::terms::describe(self.variables.vars[var.index()].kind);
                error.also(self.variables.spans[var.index()], format!("this matches {kind}"))
            }
            None => error,
        })
    }

    /// Refuses a label, a condition or another special operand where an ordinary value is needed.
    pub(super) fn check_is_value(&self, draft: &Draft) -> Outcome<()> {
        let (what, taker) = match (&draft.kind, draft.op()) {
            (_, Some(Op::Form(_))) => ("a form", "its `Operand`"),
            (_, Some(Op::Relocation(_))) => ("a relocation", "an immediate"),
            (DraftKind::Condition(_), _) => ("a condition", "a `Condition`"),
            _ => return Ok(()),
        };
        wrong_operand(format!("expected a value, found {what}"), draft.span, "")
            .note(format!("{what} can only be given where an instruction takes {taker}"))
            .into()
    }

    fn check_conditions(&self, params: &[Param], drafts: &[Draft], used: HeadUse) -> Outcome<()> {
        for draft in drafts {
            let DraftKind::Condition(id) = draft.kind else { continue };
            let state = *self.catalog.condition_states.get(id.index())?;
            if !params.iter().any(|param| param.kind == ParamKind::State(state)) {
                let state = &self.catalog.states.get(state.index())?.name;
                let message = format!("this condition tests `{state}`, which `{}` doesn't read", used.name);
                return wrong_operand(message, draft.span, "").into();
            }
        }
        Ok(())
    }
}
