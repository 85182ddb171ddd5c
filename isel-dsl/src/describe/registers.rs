//! Registers, the types that they hold, states, conditions and features.

use dag_core::Mode;
use dag_core::description::{Condition, EntryValue, Feature, Param, ParamKind, Register, State};
use dag_core::id::{ClassId, ConditionId, RegId, StateId};
use dag_core::ty::Ty;

use super::classes::classes;
use super::{Describer, missing_record};
use crate::catalog::{Catalog, Table};
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Class, Evaluator, Record, Site, Value, ValueKind};
use crate::evaluate::{invalid, one_line};
use crate::failure::{Failure, Outcome, over_limit};
use crate::limits;

/// The registers and legal types. Nothing else can be typed without them, so an error here ends the stage.
pub fn catalog<'a>(
    evaluator: &mut Evaluator<'a>,
    target: &Record<'a>,
    has_finisher: bool,
) -> Outcome<Catalog> {
    let registers = evaluator
        .records_of(Class::Register)
        .iter()
        .map(|record| {
            let register = register(evaluator, record);
            evaluator.keep(register)
        })
        .collect();
    let records = evaluator.records_of(Class::RegClass);
    let mut registers = Table(registers).complete()?;
    let (classes, banks) = classes(evaluator, &records, &mut registers, has_finisher)?;
    check_parts(&evaluator.records_of(Class::Register), &registers)?;

    let mut legal: Vec<(Ty, ClassId)> = Vec::new();
    for (index, class) in classes.iter().enumerate() {
        if records[index].field("subset_of").is_some() {
            continue;
        }
        for &ty in &class.types {
            if legal.len() == limits::LEGAL_TYPES {
                return over_limit("types with registers", limits::LEGAL_TYPES, records[index].span).into();
            }
            if legal.iter().all(|&(known, _)| known != ty) {
                legal.push((ty, ClassId::new(index)));
            }
        }
    }
    let pointer = evaluator.definitions.pointer.ok_or(Failure::Reported)?;
    if legal.iter().all(|&(ty, _)| ty != pointer) {
        return Err(missing_record(
            evaluator,
            target,
            &format!("a `RegClass` that holds its pointer type `{pointer}`"),
        ));
    }
    let integers = legal.iter().map(|&(ty, _)| ty).filter(|ty| ty.is_int() && !ty.is_vector());
    let boolean = integers.min_by_key(|ty| ty.bits()).unwrap_or(pointer);
    evaluator.boolean = Some(boolean);
    Ok(Catalog {
        pointer,
        boolean,
        legal,
        registers,
        classes,
        banks,
        states: Table::default(),
        condition_states: Table::default(),
        entry_values: Table::default(),
        imms: Table::default(),
        operands: Table::default(),
        nodes: Table::default(),
        relocations: Table::default(),
        forms: Table::default(),
        insts: Table::default(),
    })
}

fn register<'a>(evaluator: &mut Evaluator<'a>, record: &Record<'a>) -> Outcome<Register> {
    let names = record.required("asm")?;
    let mut asm = match &names.kind {
        ValueKind::List(names) if !names.is_empty() => {
            names.iter().map(name_at_width).collect::<Outcome<_>>()?
        }
        _ => vec![(0, one_line(names)?)],
    };
    asm.sort();
    let dwarf = record.optional("dwarf", |numbers| numbers.elements().iter().map(Value::number).collect())?;
    let constant = record.optional("constant", Value::int)?;
    if constant.is_none() && record.field("writable").is_some() {
        return invalid("`writable` is for a register with a `constant`", record.span_of("writable")).into();
    }
    Ok(Register {
        name: record.owned_name(),
        asm,
        aliases: record.list("aliases", one_line)?,
        parts: evaluator.indices(record, "parts")?,
        dwarf: dwarf.unwrap_or_default(),
        constant,
        bank: None,
        pair: None,
        is_writable: record.flag("writable")?,
        guard: evaluator.guard(record, Site::InstGuard)?,
    })
}

/// No register lies inside itself, and no two that are allocated share a part, unless one is a half of the other.
fn check_parts(records: &[Record], registers: &[Register]) -> Outcome<()> {
    let mut owners: Vec<Option<usize>> = vec![None; registers.len()];
    for (whole, record) in records.iter().enumerate() {
        let (mut pending, mut visited) = (vec![whole], 0);
        while let Some(inner) = pending.pop() {
            visited += 1;
            if visited > 1 && inner == whole {
                let message = format!("`{}` lies inside itself", record.name);
                return invalid(message, record.span_of("parts")).into();
            }
            if visited > limits::REGISTER_PARTS {
                return over_limit("parts of this register", limits::REGISTER_PARTS, record.span).into();
            }
            pending.extend(registers[inner].parts.iter().map(|part| part.index()));
            if registers[whole].bank.is_some()
                && registers[whole].pair.is_none()
                && let Some(other) = owners[inner].replace(whole).filter(|&other| other != whole)
            {
                let message = format!("`{}` and `{}` overlap", record.name, records[other].name);
                return Diagnostic::error(Code::Banks, message)
                    .at(record.span_of("parts"), "")
                    .also(records[other].span, "")
                    .help("leave one of them out of every class's `order`, or give a class of pairs its `pairs_of`")
                    .into();
            }
        }
    }
    Ok(())
}

fn name_at_width(pair: &Value) -> Outcome<(u32, String)> {
    match pair.elements() {
        [bits, name] => Ok((bits.number()?, one_line(name)?)),
        _ => pair.is_not("a width and a name, such as `[32, \"%eax\"]`").into(),
    }
}

impl<'a> Describer<'_, 'a> {
    pub(super) fn feature(&mut self, record: &Record<'a>) -> Outcome<Feature> {
        if record.index >= Mode::MAX_FEATURES {
            return over_limit("features", Mode::MAX_FEATURES, record.span).into();
        }
        Ok(Feature {
            name: record.required("name")?.string()?,
            implies: self.evaluator.indices(record, "implies")?,
            cpus: record.list("cpus", Value::string)?,
            default: record.flag("default")?,
            per_module: record.flag("per_module")?,
        })
    }

    pub(super) fn state(&mut self, record: &Record<'a>) -> Outcome<State> {
        if record.index >= limits::STATES {
            return over_limit("states", limits::STATES, record.span).into();
        }
        record.required("fields")?;
        let [fields] = self.typed_params(record, ["fields"])?;
        Ok(State {
            name: record.owned_name(),
            fields: fields.into_iter().map(|(field, _)| (field.name, field.ty)).collect(),
        })
    }

    pub(super) fn condition(&mut self, record: &Record<'a>) -> Outcome<Condition> {
        let state: StateId = *self.catalog.condition_states.get(record.index)?;
        let span = record.span_of("state");
        let value = |name: &str, ty| (Param::plain(name, ParamKind::State(state), ty), span);
        let mut fields: Vec<_> = self
            .catalog
            .states
            .get(state.index())?
            .fields
            .iter()
            .map(|(name, ty)| value(name, *ty))
            .collect();
        let mut truth = [(Param::plain("holds", ParamKind::Condition, Ty::I1), record.span)];
        Ok(Condition {
            name: record.owned_name(),
            origin: self.evaluator.origin(record),
            state,
            asm: one_line(record.required("asm")?)?,
            sem: self.pure_meaning(record, &mut fields, &mut truth)?.into(),
            inverse: self.evaluator.required_index(record, "inverse")?,
        })
    }

    pub(super) fn check_inverse_condition(
        &mut self,
        record: &Record<'a>,
        conditions: &Table<Condition>,
    ) -> Outcome<()> {
        let condition = conditions.get(record.index)?;
        let inverse = conditions.get(condition.inverse.index())?;
        let fault = match () {
            () if inverse.state != condition.state => "it tests another state".to_owned(),
            () if inverse.inverse != ConditionId::new(record.index) => {
                format!("its own inverse is `{}`", conditions.get(inverse.inverse.index())?.name)
            }
            () => return Ok(()),
        };
        let error = Diagnostic::error(
            Code::Role,
            format!("`{}` can't be the inverse of `{}`", inverse.name, record.name),
        );
        error.at(record.span_of("inverse"), fault).into()
    }

    pub(super) fn entry_value(&mut self, record: &Record<'a>) -> Outcome<EntryValue> {
        let register: RegId = self.evaluator.required_index(record, "register")?;
        let ty = self.legal_type(record.required("type")?)?;
        if self.catalog.registers[register.index()]
            .bank
            .is_some_and(|bank| Some(bank) != self.catalog.bank_of(ty))
        {
            return invalid(format!("this register doesn't hold `{ty}`"), record.span_of("register")).into();
        }
        Ok(EntryValue {
            name: record.owned_name(),
            register,
            ty,
            asm: self.optional_template(record, "asm", &[])?,
            divergent: record.flag("divergent")?,
        })
    }

    pub(super) fn legal_type(&self, value: &Value<'a>) -> Outcome<Ty> {
        let ty = self.evaluator.ty(value)?;
        if self.catalog.is_legal(ty) {
            return Ok(ty);
        }
        Diagnostic::error(Code::NoRegisters, format!("no register class holds `{ty}`"))
            .at(value.span, "")
            .into()
    }
}
