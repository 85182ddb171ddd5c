//! Classes whose registers are pairs of another class's.

use dag_core::description::{MAX_HALVES, RegClass, Register};
use dag_core::id::ClassId;

use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Evaluator, Record, invalid};
use crate::failure::{Outcome, over_limit};

/// Puts each class of pairs in the bank of its halves, and tells each half its pair.
pub fn assign_pairs<'a>(
    evaluator: &Evaluator<'a>,
    records: &[Record<'a>],
    classes: &mut [Option<RegClass>],
    registers: &mut [Register],
) -> Outcome<()> {
    let mut first_of_bank: Vec<(u8, usize)> = Vec::new();
    for (index, record) in records.iter().enumerate() {
        let Some(class) = classes[index].as_ref().filter(|class| class.holds_pairs) else { continue };
        let named: ClassId = evaluator.required_index(record, "pairs_of")?;
        let Some(halves) = classes[named.index()].as_ref().filter(|halves| !halves.holds_pairs) else {
            return invalid(
                "this must be a class of single registers that is no subset",
                record.span_of("pairs_of"),
            )
            .into();
        };
        check_widths(record, class, halves, classes)?;
        if let Some(&(_, first)) = first_of_bank.iter().find(|&&(bank, _)| bank == halves.bank) {
            return Diagnostic::error(Code::Banks, format!("`{}` has two classes of pairs", halves.name))
                .at(record.span_of("pairs_of"), "")
                .also(records[first].span_of("pairs_of"), "")
                .help("list all their types in one class, and use `subset_of` for some of its pairs")
                .into();
        }
        for &pair in &class.order {
            let Register { name, parts, bank, .. } = &registers[pair.index()];
            let is_vacant = |half| halves.order.contains(half) && registers[half.index()].pair.is_none();
            if bank.is_some() || parts.len() != 2 || !parts.iter().all(is_vacant) {
                return Diagnostic::error(Code::Banks, format!("`{name}` is no pair of `{}`", halves.name))
                    .at(record.span_of("order"), "")
                    .help("its `parts` must be two registers of that class, the low half first, which no other pair has")
                    .into();
            }
            parts.clone().into_iter().for_each(|half| registers[half.index()].pair = Some(pair));
            registers[pair.index()].bank = Some(halves.bank);
        }
        let bank = halves.bank;
        first_of_bank.push((bank, index));
        classes[index].iter_mut().for_each(|class| class.bank = bank);
    }
    Ok(())
}

fn check_widths(
    record: &Record,
    pairs: &RegClass,
    halves: &RegClass,
    all: &[Option<RegClass>],
) -> Outcome<()> {
    if halves.order.len() > MAX_HALVES {
        return over_limit("registers in a bank that has pairs", MAX_HALVES, record.span_of("pairs_of"))
            .into();
    }
    let singles = all.iter().flatten().filter(|class| !class.holds_pairs && class.bank == halves.bank);
    let bits = 2 * singles.map(|class| class.bits).max().unwrap_or(0);
    match pairs.types.iter().find(|ty| ty.bits() != bits) {
        Some(ty) => invalid(
            format!("a pair of `{}` has {bits} bits, unlike `{ty}`", halves.name),
            record.span_of("types"),
        )
        .into(),
        None if pairs.bits != bits => {
            invalid(format!("a pair has {bits} bits"), record.span_of("bits")).into()
        }
        None => Ok(()),
    }
}
