//! Registers, their classes and banks, states, conditions and features.

use dag_core::Mode;
use dag_core::description::{Condition, EntryValue, Feature, Param, ParamKind, RegClass, Register, State};
use dag_core::id::{ClassId, ConditionId, RegId, StateId};
use dag_core::ty::Ty;

use super::fields::{invalid, one_line};
use super::finisher::NO_INST;
use super::{Describer, missing_record};
use crate::catalog::{Catalog, Table};
use crate::diagnostic::{Code, Diagnostic};
use crate::expand::{Class, Expander, Record, Value, ValueKind};
use crate::failure::{Failure, Outcome, over_limit};
use crate::limits;

/// The registers and legal types. Nothing else can be typed without them, so an error here ends the stage.
pub fn catalog<'a>(expander: &mut Expander<'a>, target: &Record<'a>, has_finisher: bool) -> Outcome<Catalog> {
    let registers = expander
        .records_of(Class::Register)
        .iter()
        .map(|record| expander.errors.keep(register(record)))
        .collect();
    let records = expander.records_of(Class::RegClass);
    let classes = records.iter().map(|record| {
        let class = class(expander, record, has_finisher);
        expander.keep(class)
    });
    let (mut classes, mut registers) = (Table(classes.collect()).complete()?, Table(registers).complete()?);
    // To a finisher, any value fits in any register.
    let banks =
        if has_finisher { vec![ClassId(0)] } else { assign_banks(&records, &mut classes, &mut registers)? };

    let mut legal: Vec<(Ty, ClassId)> = Vec::new();
    for (index, class) in classes.iter().enumerate() {
        for &ty in &class.types {
            if legal.len() == limits::LEGAL_TYPES {
                return over_limit("types with registers", limits::LEGAL_TYPES, records[index].span).into();
            }
            if legal.iter().all(|&(known, _)| known != ty) {
                legal.push((ty, ClassId::new(index)));
            }
        }
    }
    let pointer = expander.pointer.ok_or(Failure::Reported)?;
    if legal.iter().all(|&(ty, _)| ty != pointer) {
        return Err(missing_record(
            expander,
            target,
            &format!("a `RegClass` that holds its pointer type `{pointer}`"),
        ));
    }
    let integers = legal.iter().map(|&(ty, _)| ty).filter(|ty| ty.is_int() && !ty.is_vector());
    let boolean = integers.min_by_key(|ty| ty.bits()).unwrap_or(pointer);
    expander.boolean = Some(boolean);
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

fn register(record: &Record) -> Outcome<Register> {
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
    Ok(Register { name: record.owned_name(), asm, dwarf: dwarf.unwrap_or_default(), constant, bank: None })
}

fn name_at_width(pair: &Value) -> Outcome<(u32, String)> {
    match pair.elements() {
        [bits, name] => Ok((bits.number()?, one_line(name)?)),
        _ => pair.is_not("a width and a name, such as `[32, \"%eax\"]`").into(),
    }
}

fn class<'a>(expander: &mut Expander<'a>, record: &Record<'a>, has_finisher: bool) -> Outcome<RegClass> {
    let types = record.list("types", |ty| expander.ty(ty))?;
    let order: Vec<RegId> = expander.indices(record, "order")?;
    for (field, is_empty) in [("types", types.is_empty()), ("order", order.is_empty() && !has_finisher)] {
        if is_empty {
            return invalid(format!("`{field}` can't be empty"), record.required(field)?.span).into();
        }
    }
    if order.len() > limits::BANK_REGISTERS {
        return over_limit("registers in this class", limits::BANK_REGISTERS, record.span_of("order")).into();
    }
    let widest = types.iter().map(|ty| ty.bits()).max().unwrap_or(0);
    let bits = record.count("bits")?.unwrap_or(widest);
    if bits < widest {
        return invalid(format!("{bits} bits can't hold a type of {widest}"), record.span_of("bits")).into();
    }
    let inst = |field| if has_finisher { Ok(NO_INST) } else { expander.required_index(record, field) };
    let (copy, spill, reload) = (inst("copy")?, inst("spill")?, inst("reload")?);
    Ok(RegClass {
        name: record.owned_name(),
        origin: expander.origin(record),
        types,
        bits,
        order,
        bank: 0,
        copy,
        spill,
        reload,
        zeroes_upper: record.flag("zeroes_upper")?,
    })
}

/// Gives the widest class of each bank.
fn assign_banks(
    records: &[Record],
    classes: &mut [RegClass],
    registers: &mut [Register],
) -> Outcome<Vec<ClassId>> {
    let mut banks: Vec<ClassId> = Vec::new();
    for index in 0..classes.len() {
        let (class, span) = (&classes[index], records[index].span_of("order"));
        let error = |message: String| Diagnostic::error(Code::Banks, message).at(span, "");
        if let Some(constant) =
            class.order.iter().map(|id| &registers[id.index()]).find(|register| register.constant.is_some())
        {
            return error(format!("`{}` holds a constant, so it can't be allocated", constant.name)).into();
        }
        let bank = match class.order.iter().find_map(|id| registers[id.index()].bank) {
            Some(bank) => {
                let other = banks[usize::from(bank)].index();
                let mut all = class.order.iter().chain(&classes[other].order);
                if let Some(lone) =
                    all.find(|id| !class.order.contains(id) || !classes[other].order.contains(id))
                {
                    return error(format!(
                        "`{}` and `{}` share some registers but not all",
                        class.name, classes[other].name
                    ))
                    .also(records[other].span_of("order"), "")
                    .note(format!("only one of them has `{}`", registers[lone.index()].name))
                    .help("to put one operand in a particular register, write `CLASS:$x in REGISTER`")
                    .into();
                }
                if class.bits > classes[other].bits {
                    banks[usize::from(bank)] = ClassId::new(index);
                }
                bank
            }
            None if banks.len() == limits::BANKS => {
                return error(format!("there are more than {} banks of registers", limits::BANKS)).into();
            }
            None => {
                banks.push(ClassId::new(index));
                banks.len() as u8 - 1
            }
        };
        class.order.iter().for_each(|id| registers[id.index()].bank = Some(bank));
        classes[index].bank = bank;
    }
    Ok(banks)
}

impl<'a> Describer<'_, 'a> {
    pub(super) fn feature(&mut self, record: &Record<'a>) -> Outcome<Feature> {
        if record.index >= Mode::MAX_FEATURES {
            return over_limit("features", Mode::MAX_FEATURES, record.span).into();
        }
        Ok(Feature {
            name: record.required("name")?.string()?,
            implies: self.expander.indices(record, "implies")?,
            cpus: record.list("cpus", Value::string)?,
            default: record.flag("default")?,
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
            origin: self.expander.origin(record),
            state,
            asm: one_line(record.required("asm")?)?,
            sem: self.pure_meaning(record, &mut fields, &mut truth)?,
            inverse: self.expander.required_index(record, "inverse")?,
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
        let register: RegId = self.expander.required_index(record, "register")?;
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
        let ty = self.expander.ty(value)?;
        if self.catalog.is_legal(ty) {
            return Ok(ty);
        }
        Diagnostic::error(Code::NoRegisters, format!("no register class holds `{ty}`"))
            .at(value.span, "")
            .into()
    }
}
