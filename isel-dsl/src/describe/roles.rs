//! Checks that an instruction which the code generator makes by itself has the shape that it assumes.

use dag_core::description::{Control, Frame, Inst, Param, ParamKind};
use dag_core::id::{FormId, InstId};

use super::Describer;
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Record, Value};
use crate::failure::{Failure, Outcome};
use crate::sources::Span;

#[derive(Clone, Copy)]
pub enum Wanted<'r> {
    /// A register of this bank, with at least this many bits.
    Register(u8, u32),
    /// Like `Register`, but its class must have every register of the bank.
    AnyRegister(u8, u32),
    Imm,
    /// The `Operand` of one of these forms.
    Stack(&'r [FormId]),
    Label,
}

/// An input of an instruction that stands for a whole sequence, such as a stack probe.
#[derive(Clone, Copy)]
pub enum SequenceInput {
    Fixed,
    Imm,
    Symbol,
}

/// What a field asks of the instruction that it names.
#[derive(Clone, Copy)]
pub struct Role<'r> {
    pub outs: &'r [Wanted<'r>],
    pub ins: &'r [Wanted<'r>],
    pub control: Control,
    pub may_write_states: bool,
    pub may_tie: bool,
    pub may_have_guard: bool,
}

impl<'r> Role<'r> {
    pub fn new(outs: &'r [Wanted<'r>], ins: &'r [Wanted<'r>]) -> Role<'r> {
        Role {
            outs,
            ins,
            control: Control::Continues,
            may_write_states: false,
            may_tie: false,
            may_have_guard: false,
        }
    }
}

fn values(params: &[Param]) -> impl Iterator<Item = &Param> {
    params.iter().filter(|param| !matches!(param.kind, ParamKind::State(_)))
}

impl<'a> Describer<'_, 'a> {
    pub(super) fn pointer_register(&self) -> Wanted<'static> {
        Wanted::Register(self.catalog.bank_of(self.catalog.pointer).unwrap_or(0), self.catalog.pointer.bits())
    }

    pub(super) fn fits<'p>(&self, params: impl IntoIterator<Item = &'p Param>, wanted: &[Wanted]) -> bool {
        let params: Vec<&Param> = params.into_iter().collect();
        params.len() == wanted.len()
            && params.iter().zip(wanted).all(|(param, &wanted)| match (param.kind, wanted) {
                (
                    ParamKind::Register(class),
                    Wanted::Register(bank, bits) | Wanted::AnyRegister(bank, bits),
                ) => {
                    let class = &self.catalog.classes[class.index()];
                    class.bank == bank
                        && param.ty.bits() >= bits
                        && (!class.holds_pairs || class.bits == bits)
                        && param.fixed.is_none()
                        && !(class.is_partial && matches!(wanted, Wanted::AnyRegister(..)))
                }
                (ParamKind::Operand(operand), Wanted::Stack(forms)) => forms
                    .iter()
                    .any(|form| self.catalog.forms.get(form.index()).is_ok_and(|it| it.operand == operand)),
                (ParamKind::Imm(_), Wanted::Imm) | (ParamKind::Label, Wanted::Label) => true,
                _ => false,
            })
    }

    fn shape(&self, wanted: &[Wanted]) -> String {
        let each = wanted.iter().map(|&wanted| match wanted {
            Wanted::Register(bank, bits) | Wanted::AnyRegister(bank, bits) => {
                let mut classes = self.catalog.classes.iter();
                classes
                    .find(|class| class.bank == bank && class.bits >= bits && !class.is_partial)
                    .map_or("register", |class| &class.name)
            }
            Wanted::Imm => "an Imm",
            Wanted::Stack([form]) => {
                let form = self.catalog.forms.get(form.index());
                form.and_then(|form| self.catalog.operands.get(form.operand.index()))
                    .map_or("operand", |it| &it.name)
            }
            Wanted::Stack(_) => "an Operand that has one of the frame's forms",
            Wanted::Label => "Label",
        });
        format!("({})", each.collect::<Vec<_>>().join(", "))
    }

    /// The instruction that `value`, in `field`, names.
    pub(super) fn in_role(&self, field: &str, value: &Value<'a>, role: Role) -> Outcome<InstId> {
        let id: InstId = self.evaluator.index(value)?;
        let inst = self.catalog.insts.get(id.index())?;
        let fault = match () {
            () if !self.fits(values(&inst.outs), role.outs) || !self.fits(&inst.ins, role.ins) => {
                format!("expected outs {} and ins {}", self.shape(role.outs), self.shape(role.ins))
            }
            () if inst.control != role.control => {
                "its `sem` does something else to the flow of control".to_owned()
            }
            () if inst.writes_states != 0 && !role.may_write_states => {
                "it must leave every state alone".to_owned()
            }
            () if !role.may_tie && inst.outs.iter().any(|out| out.tied.is_some()) => {
                "its result must not be tied".to_owned()
            }
            () if inst.guard.is_some() && !role.may_have_guard => "it must not have a guard".to_owned(),
            () if !inst.temps.is_empty()
                || inst.calls
                || inst.clobbers.iter().any(|id| self.catalog.registers[id.index()].bank.is_some()) =>
            {
                "it must not need or clobber other allocated registers".to_owned()
            }
            () => return Ok(id),
        };
        self.unfit(inst, field, value.span, fault).into()
    }

    /// The instruction that `value` names, if it has no results and one of these lists of inputs.
    pub(super) fn in_sequence_role(
        &self,
        field: &str,
        value: &Value<'a>,
        control: Control,
        shapes: &[[SequenceInput; 2]],
    ) -> Outcome<InstId> {
        let id: InstId = self.evaluator.index(value)?;
        let inst = self.catalog.insts.get(id.index())?;
        let fits = |(param, input): (&Param, &SequenceInput)| match input {
            SequenceInput::Fixed => param.fixed.is_some() && param.ty == self.catalog.pointer,
            SequenceInput::Imm => matches!(param.kind, ParamKind::Imm(_)),
            SequenceInput::Symbol => param.kind == ParamKind::Symbol,
        };
        let shaped = inst.params().count() == 2
            && inst.ins.len() == 2
            && shapes.iter().any(|shape| inst.ins.iter().zip(shape).all(fits));
        if shaped && inst.control == control && inst.guard.is_none() {
            return Ok(id);
        }
        let name = |input| match input {
            SequenceInput::Fixed => "a pointer in a fixed register",
            SequenceInput::Imm => "an Imm",
            SequenceInput::Symbol => "Symbol",
        };
        let shapes: Vec<_> = shapes.iter().map(|shape| format!("({})", shape.map(name).join(", "))).collect();
        let sem = if control == Control::Return { "returns" } else { "doesn't branch" };
        let fault =
            format!("expected no guard, a `sem` that {sem}, and only the ins {}", shapes.join(" or "));
        self.unfit(inst, field, value.span, fault).into()
    }

    fn unfit(&self, inst: &Inst, field: &str, span: Span, fault: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::Role, format!("`{}` can't serve as `{field}`", inst.name))
            .at(span, fault)
            .also(self.evaluator.sources.span(&inst.origin), "defined here")
    }

    pub(super) fn check_class_moves(&mut self, record: &Record<'a>, frame: Option<&Frame>) -> Outcome<()> {
        if record.field("subset_of").is_some() {
            return Ok(());
        }
        let class = &self.catalog.classes[record.index];
        let register =
            Wanted::AnyRegister(class.bank, class.types.iter().map(|ty| ty.bits()).max().unwrap_or(0));
        self.in_role("copy", record.required("copy")?, Role::new(&[register], &[register]))?;
        if let Some(id) = class.release
            && let release = self.catalog.insts.get(id.index())?
            && (release.params().count() > 0
                || release.control != Control::Continues
                || !release.clobbers.is_empty())
        {
            return self
                .unfit(
                    release,
                    "release",
                    record.span_of("release"),
                    "expected no operands, clobbers or jump",
                )
                .into();
        }
        let slot = Wanted::Stack(&frame.ok_or(Failure::Reported)?.forms);
        let spill = |ins: &[Wanted]| self.in_role("spill", record.required("spill")?, Role::new(&[], ins));
        spill(&[slot, register]).or_else(|_| spill(&[register, slot]))?;
        self.in_role("reload", record.required("reload")?, Role::new(&[register], &[slot])).map(drop)
    }

    /// Checks the instructions that `inverse`, `untied`, `undelayed` and `superseded_by` name. Each replaces this one, so it must take
    /// the same operands. An `undelayed` twin may take fewer registers and need more features.
    pub(super) fn check_partners(&mut self, record: &Record<'a>) -> Outcome<()> {
        let inst = self.catalog.insts.get(record.index)?;
        let operands = |inst: &Inst, field| -> Vec<_> {
            let kind = |param: &Param| match param.kind {
                ParamKind::Register(_) if field == "undelayed" => None,
                kind => Some(kind),
            };
            values(&inst.outs)
                .chain(&inst.ins)
                .chain(&inst.temps)
                .map(|param| (kind(param), param.ty, param.fixed.filter(|_| field != "superseded_by")))
                .collect()
        };
        for (field, partner) in [
            ("inverse", inst.inverse),
            ("untied", inst.untied),
            ("undelayed", inst.undelayed),
            ("superseded_by", inst.superseded_by),
        ] {
            let Some(partner) = partner else { continue };
            let partner = self.catalog.insts.get(partner.index())?;
            let fault = match field {
                "inverse" if inst.control != Control::Branch || partner.control != Control::Branch => {
                    "both must be conditional branches"
                }
                "untied" if partner.outs.iter().any(|out| out.tied.is_some()) => "its result is tied too",
                "undelayed" if !inst.delay_slot || partner.delay_slot => {
                    "it must lack a `delay_slot`, and the instruction that it replaces must have one"
                }
                "undelayed" if partner.control != inst.control => "it jumps in another way",
                _ if operands(inst, field) != operands(partner, field) => {
                    "the two must have the same operands, in the same order"
                }
                _ if partner.writes_states & !inst.writes_states != 0
                    || partner.clobbers.iter().any(|id| !inst.clobbers.contains(id)) =>
                {
                    "it overwrites more than the instruction that it replaces"
                }
                "superseded_by" if partner.guard.is_none() || partner.superseded_by.is_some() => {
                    "it needs a guard, and may not be superseded in its turn"
                }
                "superseded_by"
                    if partner.control != inst.control || partner.delay_slot != inst.delay_slot =>
                {
                    "it jumps in another way"
                }
                "superseded_by"
                    if partner.params().zip(inst.params()).any(|(new, old)| is_stricter(new, old)) =>
                {
                    "it constrains a register that the other leaves free"
                }
                "undelayed" | "superseded_by" => continue,
                _ if partner.guard.is_some() && partner.guard != inst.guard => "it has a guard of its own",
                _ => continue,
            };
            return self.unfit(partner, field, record.span_of(field), fault).into();
        }
        Ok(())
    }
}

fn is_stricter(new: &Param, old: &Param) -> bool {
    new.fixed.is_some() && new.fixed != old.fixed
        || new.tied.is_some() && new.tied != old.tied
        || new.early && !old.early
}
