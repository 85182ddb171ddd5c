//! Register classes, and the banks that they form.

use dag_core::description::{RegClass, Register};
use dag_core::id::{ClassId, RegId};

use super::finisher::NO_INST;
use super::pairs::assign_pairs;
use crate::catalog::Table;
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::invalid;
use crate::evaluate::{Evaluator, Record};
use crate::failure::{Outcome, over_limit};
use crate::limits;

/// Each class, and the widest of each bank. It also puts the registers in their banks.
pub fn classes<'a>(
    evaluator: &mut Evaluator<'a>,
    records: &[Record<'a>],
    registers: &mut [Register],
    has_finisher: bool,
) -> Outcome<(Vec<RegClass>, Vec<ClassId>)> {
    let whole = records.iter().map(|record| {
        let class = (!is_subset(record)).then(|| class(evaluator, record, has_finisher)).transpose();
        evaluator.keep(class)
    });
    let mut whole = Table(whole.collect()).complete()?;
    // To a finisher, any value fits in any register.
    let banks = if has_finisher { vec![ClassId(0)] } else { assign_banks(records, &mut whole, registers)? };

    if !has_finisher {
        assign_pairs(evaluator, records, &mut whole, registers)?;
    }
    let holds_pointers =
        |class: &&RegClass| evaluator.definitions.pointer.is_some_and(|ty| class.types.contains(&ty));
    let pointer_bank = whole.iter().flatten().find(holds_pointers).map(|class| class.bank);
    for (class, record) in whole.iter_mut().zip(records) {
        let Some(class) = class else { continue };
        let all = (0..registers.len()).map(RegId::new).filter(|id| registers[id.index()].constant.is_some());
        let usual = all.filter(|_| Some(class.bank) == pointer_bank && !class.holds_pairs);
        class.constants = constants(evaluator, record, registers)?.unwrap_or_else(|| usual.collect());
    }
    let classes = records.iter().zip(&whole).map(|(record, class)| {
        let class = class.clone().map_or_else(|| subset(evaluator, record, &whole, registers), Ok);
        evaluator.keep(class)
    });
    Ok((Table(classes.collect()).complete()?, banks))
}

fn is_subset(record: &Record) -> bool {
    record.field("subset_of").is_some()
}

fn class<'a>(evaluator: &mut Evaluator<'a>, record: &Record<'a>, has_finisher: bool) -> Outcome<RegClass> {
    let mut missing =
        if has_finisher { vec!["types"] } else { vec!["types", "order", "copy", "spill", "reload"] };
    missing.retain(|field| record.field(field).is_none());
    if !missing.is_empty() {
        return record.lacks_all(&missing).into();
    }
    let types = record.list("types", |ty| evaluator.ty(ty))?;
    let order: Vec<RegId> = evaluator.indices(record, "order")?;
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
    let sign_extended = record.flag("sign_extended")?;
    let is_one_integer = matches!(types[..], [only] if only.is_int() && !only.is_vector());
    if sign_extended && (!is_one_integer || record.flag("zeroes_upper")?) {
        let message = "a class that is `sign_extended` holds one type of integer, and has no `zeroes_upper`";
        return invalid(message, record.span_of("sign_extended")).into();
    }
    let inst = |field| if has_finisher { Ok(NO_INST) } else { evaluator.required_index(record, field) };
    let (copy, spill, reload) = (inst("copy")?, inst("spill")?, inst("reload")?);
    Ok(RegClass {
        name: record.owned_name(),
        origin: evaluator.origin(record),
        types,
        bits,
        order,
        bank: 0,
        is_partial: false,
        holds_pairs: record.field("pairs_of").is_some(),
        constants: Vec::new(),
        copy,
        spill,
        reload,
        release: evaluator.optional_index(record, "release")?,
        zeroes_upper: record.flag("zeroes_upper")?,
        sign_extended,
    })
}

fn subset<'a>(
    evaluator: &mut Evaluator<'a>,
    record: &Record<'a>,
    whole: &[Option<RegClass>],
    registers: &[Register],
) -> Outcome<RegClass> {
    let parent: ClassId = evaluator.required_index(record, "subset_of")?;
    let Some(parent) = &whole[parent.index()] else {
        let error = invalid("this class is a subset itself", record.span_of("subset_of"));
        return error.help("name the class that has all of the registers").into();
    };
    let inherited =
        ["types", "bits", "copy", "spill", "reload", "release", "zeroes_upper", "sign_extended", "pairs_of"];
    if let Some(field) = inherited.into_iter().find(|field| record.field(field).is_some()) {
        let error =
            invalid(format!("a subset takes its `{field}` from `{}`", parent.name), record.span_of(field));
        return error.help("it sets only `order` and `constants`").into();
    }
    let order: Vec<RegId> = match record.field("order") {
        Some(_) => evaluator.indices(record, "order")?,
        None => parent.order.clone(),
    };
    if order.is_empty() && !parent.order.is_empty() {
        return invalid("`order` can't be empty", record.span_of("order")).into();
    }
    if let Some(stranger) = order.iter().find(|id| !parent.order.contains(id)) {
        let message =
            format!("`{}` isn't in the `order` of `{}`", registers[stranger.index()].name, parent.name);
        return Diagnostic::error(Code::Banks, message).at(record.span_of("order"), "").into();
    }
    Ok(RegClass {
        name: record.owned_name(),
        origin: evaluator.origin(record),
        is_partial: order.len() < parent.order.len(),
        order,
        constants: constants(evaluator, record, registers)?.unwrap_or_else(|| parent.constants.clone()),
        ..parent.clone()
    })
}

fn constants<'a>(
    evaluator: &Evaluator<'a>,
    record: &Record<'a>,
    registers: &[Register],
) -> Outcome<Option<Vec<RegId>>> {
    let listed: Vec<RegId> = evaluator.indices(record, "constants")?;
    match listed.iter().map(|id| &registers[id.index()]).find(|register| register.constant.is_none()) {
        Some(register) => {
            invalid(format!("`{}` has no `constant`", register.name), record.span_of("constants")).into()
        }
        None => Ok(record.field("constants").map(|_| listed)),
    }
}

/// Gives the widest class of each bank. That is not one of wide vectors, which only some functions may use.
fn assign_banks(
    records: &[Record],
    classes: &mut [Option<RegClass>],
    registers: &mut [Register],
) -> Outcome<Vec<ClassId>> {
    let mut widest: Vec<(usize, &RegClass)> = Vec::new();
    for (index, class) in classes.iter_mut().enumerate() {
        let Some(class) = class.as_mut().filter(|class| !class.holds_pairs) else { continue };
        let error = |message| Diagnostic::error(Code::Banks, message).at(records[index].span_of("order"), "");
        if let Some(constant) =
            class.order.iter().map(|id| &registers[id.index()]).find(|register| register.constant.is_some())
        {
            return error(format!("`{}` holds a constant, so it can't be allocated", constant.name)).into();
        }
        class.bank =
            class.order.iter().find_map(|id| registers[id.index()].bank).unwrap_or(widest.len() as u8);
        let class = &*class;
        class.order.iter().for_each(|id| registers[id.index()].bank = Some(class.bank));
        match widest.get(usize::from(class.bank)) {
            Some(&(position, other)) => {
                let mut all = class.order.iter().chain(&other.order);
                if let Some(lone) = all.find(|id| !class.order.contains(id) || !other.order.contains(id)) {
                    return error(format!(
                        "`{}` and `{}` share some registers but not all",
                        class.name, other.name
                    ))
                    .also(records[position].span_of("order"), "")
                    .note(format!("only one of them has `{}`", registers[lone.index()].name))
                    .help("for operands that take only some registers, use a class with `subset_of`")
                    .into();
                }
                let rank = |class: &RegClass| (!class.types.iter().any(|ty| ty.is_wide()), class.bits);
                if rank(class) > rank(other) {
                    widest[usize::from(class.bank)] = (index, class);
                }
            }
            None if widest.len() == limits::BANKS => {
                return error(format!("there are more than {} banks of registers", limits::BANKS)).into();
            }
            None => widest.push((index, class)),
        }
    }
    Ok(widest.into_iter().map(|(index, _)| ClassId::new(index)).collect())
}
