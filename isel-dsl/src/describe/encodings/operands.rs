//! The operands of what has an encoding, and the forms that they can take.

use assembly::set::{FormId, Kind, MAX_SLOTS, Operand, OperandId, Param};
use dag_core::description::{self, ParamKind};
use dag_core::id::ImmId;

use super::spellings::references;
use super::{SetBuilder, is_form};
use crate::describe::params::malformed;
use crate::diagnostic::{Code, Diagnostic, either_quoted};
use crate::evaluate::{Class, Record, Value, ValueKind, invalid};
use crate::failure::{Failure, Outcome, duplicate, over_limit};
use crate::sources::Span;

const MAX_CHOICES: usize = 4096;

/// How the forms of an operand are stored.
#[derive(Clone, Copy)]
pub enum Storage<'b, 'a> {
    /// Its only form has no `encoding`, so an instruction stores that form's parts itself.
    Parts(&'b Record<'a>),
    Pieces(OperandId),
    /// This form has no `encoding`, though it is one of several.
    Lacking(&'b Record<'a>),
}

/// What a record's templates can name.
#[derive(Default)]
pub struct Operands<'b, 'a> {
    pub params: Vec<Param>,
    /// The name of each parameter, and of any operand that is tied to it.
    pub names: Vec<(String, u8)>,
    /// The operands whose parts are parameters, such as `at.base`, each with its form.
    pub split: Vec<(String, &'b Record<'a>)>,
    /// The states that it reads, whose conditions it can test. With none, it can test any.
    pub states: Vec<dag_core::id::StateId>,
    pub slots: u8,
}

#[derive(Clone, Copy)]
enum Declared<'b, 'a> {
    Single(Kind),
    Forms(Storage<'b, 'a>),
}

impl Operands<'_, '_> {
    pub fn find(&self, name: &str, span: Span) -> Outcome<u8> {
        if let Some(&(_, param)) = self.names.iter().find(|known| known.0 == name) {
            return Ok(param);
        }
        let error = Diagnostic::error(Code::Bits, format!("`${name}` isn't an operand that `asm` prints"));
        let error = error.at(span, "in this template");
        match &self.params[..] {
            [] => error.note("there are no operands here"),
            params => error
                .help(format!("use {}", either_quoted(params.iter().map(|it| format!("${{{}}}", it.name))))),
        }
        .into()
    }

    pub fn add(&mut self, name: String, kind: Kind) {
        self.names.push((name.clone(), self.params.len() as u8));
        self.params.push(Param { name, kind });
    }
}

impl<'b, 'a> SetBuilder<'b, 'a> {
    /// Describes each form that has an encoding, and gives each operand its forms.
    pub(super) fn forms(&mut self) -> Outcome<()> {
        let operands = Vec::from_iter(self.of(&[Class::Operand]).chain(self.of(&[Class::AsmOperand])));
        let mut members: Vec<Vec<&Record>> = vec![Vec::new(); operands.len()];
        let mut own: Vec<Vec<FormId>> = vec![Vec::new(); operands.len()];
        self.all(&[Class::Form, Class::AsmForm], |this, record| {
            let operand = this.operand_index(record.argument.as_ref().ok_or(Failure::Reported)?)?;
            members[operand].push(record);
            if record.class == Some(Class::AsmForm) || record.field("encoding").is_some() {
                let operands = this.operands(record)?;
                let (definition, value) =
                    (this.definition(record, &operands)?, this.form_value(record, &operands)?);
                this.hardware.form_values.push(value);
                own[operand].push(FormId::new(this.set.forms.len()));
                this.set.forms.push(definition);
            }
            Ok(())
        })?;
        for (index, record) in operands.iter().enumerate() {
            let included = record.list("includes", |operand| self.operand_index(operand))?;
            if let Some(&nested) = included.iter().find(|&&other| operands[other].field("includes").is_some())
            {
                let message =
                    format!("`{}` includes other operands itself, so list those", operands[nested].name);
                return invalid(message, record.span_of("includes")).into();
            }
            let all = || [&index].into_iter().chain(&included);
            let forms: Vec<FormId> = all().flat_map(|&operand| own[operand].clone()).collect();
            let lacking =
                all().flat_map(|&operand| &members[operand]).find(|form| form.field("encoding").is_none());
            self.storage.push(match (&members[index][..], lacking) {
                ([only], Some(_)) if included.is_empty() => Storage::Parts(only),
                (_, Some(form)) => Storage::Lacking(form),
                _ if forms.is_empty() => {
                    let error = Diagnostic::error(
                        Code::MissingRecord,
                        format!("the operand `{}` has no forms", record.name),
                    );
                    return error
                        .at(record.span, "")
                        .help(format!("add an `AsmForm<{}>`", record.name))
                        .into();
                }
                _ => Storage::Pieces(OperandId::new(index)),
            });
            self.set.operands.push(Operand { name: record.owned_name(), forms });
        }
        Ok(())
    }

    /// The position of an `Operand` or an `AsmOperand` in `storage`.
    fn operand_index(&self, value: &Value<'a>) -> Outcome<usize> {
        match self.evaluator.as_record(value)? {
            Some((id, Class::AsmOperand)) => {
                Ok(self.description.operands.len() + self.records[id.index()].index)
            }
            _ => self.evaluator.record(value, Class::Operand),
        }
    }

    pub(super) fn operands(&mut self, record: &'b Record<'a>) -> Outcome<Operands<'b, 'a>> {
        let asm = record.required("asm")?;
        let [line] = asm.elements() else {
            let error = Diagnostic::error(
                Code::Bits,
                format!("`{}` has an `encoding`, so its `asm` must be one line", record.name),
            );
            return error
                .at(asm.span, "")
                .help("leave the `encoding` out, and give one to the instruction on each line")
                .into();
        };
        let text = line.string()?;
        let printed: Vec<&str> = references(&text).filter_map(|it| it.split([':', '.']).next()).collect();
        let mut operands = Operands::default();
        match record.class {
            Some(Class::Inst) => self.add_printed(&mut operands, record, &printed)?,
            Some(Class::Form) => self.add_parts(&mut operands, record, "")?,
            _ => self.add_declared(&mut operands, record, &printed)?,
        }
        let (mut slots, mut choices) = (operands.params.len(), 1_usize);
        for param in &mut operands.params {
            if let Kind::Operand { operand, first_part } = &mut param.kind {
                let forms = &self.set[*operand].forms;
                *first_part = slots as u8;
                slots += forms.iter().map(|&form| self.set[form].params.len()).max().unwrap_or(0);
                choices =
                    choices.saturating_mul(forms.iter().map(|&form| self.set[form].alternatives.len()).sum());
            }
        }
        match (slots > MAX_SLOTS, choices > MAX_CHOICES) {
            (true, _) => over_limit("operands and parts in this instruction", MAX_SLOTS, record.span).into(),
            (_, true) => over_limit("choices of forms in this instruction", MAX_CHOICES, record.span).into(),
            _ => Ok(Operands { slots: slots as u8, ..operands }),
        }
    }

    /// The operands of an `Inst` that its text shows. Those that are tied to each other are one.
    fn add_printed(
        &self,
        operands: &mut Operands<'b, 'a>,
        record: &Record<'a>,
        printed: &[&str],
    ) -> Outcome<()> {
        let inst = &self.description.insts[record.index];
        let input_of = |out: &description::Param| out.tied.map(|input| &inst.ins[usize::from(input)].name);
        for param in
            inst.params().filter(|param| inst.outs.iter().all(|out| input_of(out) != Some(&param.name)))
        {
            let names = [Some(&param.name), input_of(param)];
            if let ParamKind::State(state) = param.kind {
                operands.states.push(state);
            } else if names.iter().flatten().any(|name| printed.contains(&name.as_str())) {
                operands
                    .names
                    .extend(input_of(param).map(|name| (name.clone(), operands.params.len() as u8)));
                self.add_one(operands, record, param.name.clone(), self.declared(param.kind, record)?)?;
            }
        }
        Ok(())
    }

    fn add_parts(&self, operands: &mut Operands<'b, 'a>, form: &Record<'a>, prefix: &str) -> Outcome<()> {
        for part in &self.description.forms[form.index].parts {
            match part.kind {
                ParamKind::State(state) => operands.states.push(state),
                kind => self.add_one(
                    operands,
                    form,
                    format!("{prefix}{}", part.name),
                    self.declared(kind, form)?,
                )?,
            }
        }
        Ok(())
    }

    fn add_declared(
        &mut self,
        operands: &mut Operands<'b, 'a>,
        record: &Record<'a>,
        printed: &[&str],
    ) -> Outcome<()> {
        let (list, scope) = match record.value("operands")? {
            None => return Ok(()),
            Some(&Value { kind: ValueKind::Operands(list, scope), .. }) => (list, scope),
            Some(other) => return other.is_not("a list of operands such as `(GPR:$a, GPR:$b)`").into(),
        };
        for operand in list.iter().take(MAX_SLOTS + 1) {
            let (name, span) = (
                self.evaluator.string_text(&operand.name, scope)?,
                self.evaluator.place(operand.span, scope),
            );
            if operand.early || operand.tied.is_some() || operand.fixed.is_some() {
                return malformed("only a register of an `Inst` can be tied, fixed or early", span).into();
            }
            if operands.names.iter().any(|known| *known.0 == *name) {
                return duplicate("operand", &format!("${name}"), span, record.span_of("operands")).into();
            }
            if !printed.contains(&&*name) {
                return malformed(format!("`asm` never prints `${name}`"), span).into();
            }
            let kind = self.evaluator.evaluate_name(&operand.kind, scope)?;
            let declared = self.named_kind(&kind, record)?;
            self.add_one(operands, record, String::from(&*name), declared)?;
        }
        Ok(())
    }

    fn named_kind(&self, kind: &Value<'a>, user: &Record) -> Outcome<Declared<'b, 'a>> {
        let Some((id, class)) = self.evaluator.as_record(kind)? else {
            return match kind.name() {
                Some("Symbol") => Ok(Declared::Single(Kind::Symbol)),
                Some("Label") => Ok(Declared::Single(Kind::Label)),
                Some("Condition") => Ok(Declared::Single(Kind::Condition)),
                Some(name) => self.evaluator.unknown_kind(name, kind.span).into(),
                None => kind.is_not("the kind of an operand").into(),
            };
        };
        let record = &self.records[id.index()];
        match class {
            Class::RegClass => {
                self.declared(ParamKind::Register(dag_core::id::ClassId::new(record.index)), user)
            }
            Class::Numbering => {
                Ok(Declared::Single(Kind::Register(assembly::set::NumberingId::new(record.index))))
            }
            Class::Imm => Ok(Declared::Single(Kind::Immediate(ImmId::new(record.index)))),
            Class::Operand | Class::AsmOperand if is_form(user) => {
                malformed("a part of a form can't have forms itself", kind.span).into()
            }
            Class::Operand | Class::AsmOperand => {
                Ok(Declared::Forms(self.storage[self.operand_index(kind)?]))
            }
            _ => record.is_not("a `RegClass`, a `Numbering`, an `Imm` or an `Operand`", kind.span).into(),
        }
    }

    fn declared(&self, kind: ParamKind, user: &Record) -> Outcome<Declared<'b, 'a>> {
        Ok(Declared::Single(match kind {
            ParamKind::Register(class) => {
                Kind::Register(self.class_numberings[class.index()].ok_or_else(|| {
                    let name = &self.description[class].name;
                    Diagnostic::error(Code::MissingField, format!("`{name}` doesn't set `numbered`"))
                        .at(
                            self.evaluator.sources.span(&self.description[class].origin),
                            "an encoding needs its registers' numbers",
                        )
                        .also(user.span, "")
                        .help("list its registers by number, as in `numbered = [r0..r15];`")
                })?)
            }
            ParamKind::Operand(operand) => return Ok(Declared::Forms(self.storage[operand.index()])),
            ParamKind::Imm(imm) => Kind::Immediate(imm),
            ParamKind::Symbol => Kind::Symbol,
            ParamKind::Label => Kind::Label,
            ParamKind::Condition | ParamKind::State(_) => Kind::Condition,
        }))
    }

    fn add_one(
        &self,
        operands: &mut Operands<'b, 'a>,
        user: &Record,
        name: String,
        declared: Declared<'b, 'a>,
    ) -> Outcome<()> {
        match declared {
            Declared::Single(kind) => operands.add(name, kind),
            Declared::Forms(Storage::Pieces(operand)) => {
                operands.add(name, Kind::Operand { operand, first_part: 0 })
            }
            Declared::Forms(Storage::Parts(form)) => {
                self.add_parts(operands, form, &format!("{name}."))?;
                operands.split.push((name, form));
            }
            Declared::Forms(Storage::Lacking(form)) => {
                return Diagnostic::error(
                    Code::MissingField,
                    format!("`{}` doesn't set `encoding`", form.name),
                )
                .at(form.span, "each of an operand's several forms must supply its pieces")
                .also(user.span, "this stores the operand")
                .into();
            }
        }
        Ok(())
    }
}
