//! Lists of operands, such as `(GPR:$d = $s, EFLAGS:$flags)`.

use dag_core::description::{Param, ParamKind};
use dag_core::id::{ClassId, ImmId, OperandId, RegId, StateId};
use dag_core::ty::Ty;

use super::Describer;
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Class, Record, ScopeId, Value, ValueKind};
use crate::failure::{Outcome, duplicate, over_limit};
use crate::limits;
use crate::sources::Span;
use crate::syntax::ast;

pub type Params = Vec<(Param, Span)>;

pub fn malformed(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error(Code::OperandList, message).at(span, "")
}

pub fn without_spans(params: Params) -> Vec<Param> {
    params.into_iter().map(|(param, _)| param).collect()
}

impl<'a> Describer<'_, 'a> {
    /// Reads lists in which no name may come twice.
    fn lists<const N: usize>(
        &mut self,
        record: &Record<'a>,
        fields: [&str; N],
        mut read: impl FnMut(&mut Self, &str, &'a ast::Operand, ScopeId, Param) -> Outcome<Param>,
    ) -> Outcome<[Params; N]> {
        let mut lists = [const { Params::new() }; N];
        for (position, field) in fields.into_iter().enumerate() {
            let (operands, scope) = match record.value(field)? {
                None => continue,
                Some(&Value { kind: ValueKind::Operands(operands, scope), .. }) => (operands, scope),
                Some(other) => return other.is_not("a list of operands such as `(GPR:$a, GPR:$b)`").into(),
            };
            for operand in operands {
                let (name, span) = (
                    self.evaluator.string_text(&operand.name, scope)?,
                    self.evaluator.place(operand.span, scope),
                );
                if let Some(&(_, first)) = lists.iter().flatten().find(|(param, _)| *param.name == *name) {
                    let error = duplicate("operand", &format!("${name}"), span, first);
                    return error
                        .note("a result that overwrites an input is tied to it: `GPR:$d = $s`")
                        .into();
                }
                if lists[position].len() == limits::PARAMETERS {
                    return over_limit("operands in this list", limits::PARAMETERS, span).into();
                }
                let param =
                    read(self, field, operand, scope, Param::plain(&name, ParamKind::Label, Ty::VOID))?;
                lists[position].push((param, span));
            }
        }
        Ok(lists)
    }

    /// The fields of a state, or the operands of a node: each has a type, or as an input is an `Imm`.
    pub(super) fn typed_params<const N: usize>(
        &mut self,
        record: &Record<'a>,
        fields: [&str; N],
    ) -> Outcome<[Params; N]> {
        self.lists(record, fields, |this, field, operand, scope, param| {
            let kind = this.evaluator.evaluate_name(&operand.kind, scope)?;
            this.check_is_plain(operand, scope)?;
            if field == "ins" && matches!(this.evaluator.as_record(&kind)?, Some((_, Class::Imm))) {
                let imm: ImmId = this.evaluator.index(&kind)?;
                return Ok(Param {
                    kind: ParamKind::Imm(imm),
                    ty: this.catalog.imms.get(imm.index())?.ty,
                    ..param
                });
            }
            if let (Some((id, _)), None) = (this.evaluator.as_record(&kind)?, this.evaluator.as_type(&kind)) {
                return this.evaluator.records()[id.index()].is_not("a type", kind.span).into();
            }
            let ty = if field == "fields" { this.evaluator.ty(&kind)? } else { this.legal_type(&kind)? };
            let class = this
                .catalog
                .legal
                .iter()
                .find(|&&(legal, _)| legal == ty)
                .map_or(ClassId(0), |&(_, class)| class);
            Ok(Param { kind: ParamKind::Register(class), ty, ..param })
        })
    }

    fn check_is_plain(&self, operand: &ast::Operand, scope: ScopeId) -> Outcome<()> {
        if operand.early || operand.tied.is_some() || operand.fixed.is_some() {
            let span = self.evaluator.place(operand.span, scope);
            return malformed("only a register of an instruction can be tied, fixed or early", span).into();
        }
        Ok(())
    }

    pub(super) fn parts(&mut self, record: &Record<'a>) -> Outcome<Params> {
        let [parts] = self.lists(record, ["parts"], |this, _, operand, scope, param| {
            this.check_is_plain(operand, scope)?;
            let (kind, ty) = this.param_kind(operand, scope)?;
            if matches!(kind, ParamKind::Operand(_)) && this.finisher.is_none() {
                return malformed(
                    "a part of a form can't be an `Operand`",
                    this.evaluator.place(operand.span, scope),
                )
                .into();
            }
            Ok(Param { kind, ty, ..param })
        })?;
        Ok(parts)
    }

    /// `ins`, `outs` and `temps`.
    pub(super) fn inst_params(&mut self, record: &Record<'a>) -> Outcome<[Params; 3]> {
        let mut ins: Vec<Param> = Vec::new();
        let lists = self.lists(record, ["ins", "outs", "temps"], |this, field, operand, scope, param| {
            let (kind, ty) = this.param_kind(operand, scope)?;
            let span = this.evaluator.place(operand.span, scope);
            let param = Param { kind, ty, ..param };
            let param = match (kind, field) {
                (ParamKind::Register(class), _) => {
                    this.constrained(param, class, field, operand, scope, &ins)?
                }
                (_, "temps") => return malformed("a temporary must be a register", span).into(),
                (ParamKind::State(_), _) | (_, "ins") => {
                    this.check_is_plain(operand, scope).map(|()| param)?
                }
                _ => return malformed("a result must be a register or a state", span).into(),
            };
            ins.extend((field == "ins").then(|| param.clone()));
            Ok(param)
        })?;
        self.check_no_clash(&lists)?;
        Ok(lists)
    }

    /// The type of a register is void while its class leaves a choice.
    fn param_kind(&mut self, operand: &ast::Operand, scope: ScopeId) -> Outcome<(ParamKind, Ty)> {
        let value = self.evaluator.evaluate_name(&operand.kind, scope)?;
        let expected = "a `RegClass`, an `Imm`, an `Operand` or a `State`";
        let Some((id, class)) = self.evaluator.as_record(&value)? else {
            return match value.name() {
                Some("Symbol") => Ok((ParamKind::Symbol, self.catalog.pointer)),
                Some("Label") => Ok((ParamKind::Label, Ty::VOID)),
                Some("Condition") => Ok((ParamKind::Condition, Ty::VOID)),
                Some(name) if self.evaluator.as_type(&value).is_none() => {
                    self.evaluator.unknown_kind(name, value.span).into()
                }
                _ => value.is_not(expected).into(),
            };
        };
        let record = &self.evaluator.records()[id.index()];
        let index = record.index;
        Ok(match class {
            Class::RegClass => {
                let types = &self.catalog.classes[index].types;
                (
                    ParamKind::Register(ClassId::new(index)),
                    if let [only] = types[..] { only } else { Ty::VOID },
                )
            }
            Class::Imm => (ParamKind::Imm(ImmId::new(index)), self.catalog.imms.get(index)?.ty),
            Class::Operand => {
                (ParamKind::Operand(OperandId::new(index)), self.catalog.operands.get(index)?.ty)
            }
            Class::State => {
                self.catalog.states.get(index)?;
                (ParamKind::State(StateId::new(index)), Ty::state(StateId::new(index)))
            }
            _ => return record.is_not(expected, value.span).into(),
        })
    }

    fn constrained(
        &mut self,
        mut param: Param,
        class: ClassId,
        field: &str,
        operand: &ast::Operand,
        scope: ScopeId,
        ins: &[Param],
    ) -> Outcome<Param> {
        let span = self.evaluator.place(operand.span, scope);
        let class = &self.catalog.classes[class.index()];
        if field == "temps" {
            param.ty = class.types[0];
        }
        param.early = operand.early || field == "temps";
        if operand.early && field == "ins" {
            return malformed("only a result can be `early`", span).into();
        }
        if let Some(name) = &operand.fixed {
            let value = self.evaluator.evaluate_name(name, scope)?;
            let register: RegId = self.evaluator.index(&value)?;
            if !class.order.contains(&register) {
                let error =
                    malformed(format!("{} isn't in the `order` of `{}`", value.describe(), class.name), span);
                return error.help("name a reserved register in `asm` itself").into();
            }
            param.fixed = Some(register);
        }
        let Some(name) = &operand.tied else { return Ok(param) };
        if field != "outs" || param.fixed.is_some() {
            return malformed("only a result that isn't fixed can be tied", span).into();
        }
        let name = self.evaluator.string_text(name, scope)?;
        let Some(position) = ins.iter().position(|input| *input.name == *name) else {
            return malformed(format!("`${}` is tied to `${name}`, which isn't in `ins`", param.name), span)
                .into();
        };
        match ins[position] {
            Param { fixed: Some(_), .. } => malformed(format!("`${name}` is in a fixed register"), span)
                .help("fix the result in the same register")
                .into(),
            Param { kind: ParamKind::Register(other), .. }
                if self.catalog.classes[other.index()].bank == class.bank
                    && self.catalog.classes[other.index()]
                        .order
                        .iter()
                        .any(|id| class.order.contains(id))
                    || self.finisher.is_some() =>
            {
                Ok(Param { tied: Some(position as u8), ..param })
            }
            _ => malformed(format!("`${}` and `${name}` can't share a register", param.name), span).into(),
        }
    }

    fn check_no_clash(&self, [ins, outs, temps]: &[Params; 3]) -> Outcome<()> {
        if let Some(pair) = outs
            .windows(2)
            .find(|pair| pair[0].0.ty.as_state().is_some() && pair[1].0.ty.as_state().is_none())
        {
            return malformed("the states come last in `outs`", pair[1].1)
                .also(pair[0].1, "move this after it")
                .into();
        }
        let all: Vec<_> = ins
            .iter()
            .map(|param| (param, false))
            .chain(outs.iter().chain(temps).map(|param| (param, true)))
            .collect();
        for (position, &((param, span), is_written)) in all.iter().enumerate() {
            for &((other, first), other_is_written) in &all[..position] {
                let alike = is_written == other_is_written;
                let clashes = param.fixed.is_some() && param.fixed == other.fixed && (alike || param.early)
                    || param.tied.is_some() && param.tied == other.tied
                    || matches!(param.kind, ParamKind::State(_)) && param.kind == other.kind && alike;
                if clashes {
                    let message =
                        format!("`${}` and `${}` need the same register at once", other.name, param.name);
                    return malformed(message, *span).also(*first, "").into();
                }
            }
        }
        Ok(())
    }
}
