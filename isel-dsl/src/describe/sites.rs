//! Notes where records are defined, so that a test that fails can point at one.

use super::convention::C_CONVENTION;
use crate::evaluate::{Class, Evaluator, Record, Value};
use crate::program::{Site, Sites};

pub(super) fn sites(evaluator: &mut Evaluator) -> Sites {
    let mut find = |class| -> Vec<Site> {
        let mut records = evaluator.records_of(class);
        // The description lists the C convention first.
        records.sort_by_key(|record| class == Class::Convention && !is_for_c(record));
        records
            .iter()
            .map(|record| Site { name: record.owned_name(), origin: evaluator.origin(record) })
            .collect()
    };
    Sites {
        registers: find(Class::Register),
        runtime_names: find(Class::Runtime),
        conventions: find(Class::Convention),
        frame: find(Class::Frame).pop().unwrap_or_default(),
        branches: find(Class::Branches).pop().unwrap_or_default(),
    }
}

fn is_for_c(convention: &Record) -> bool {
    convention.list("names", Value::string).is_ok_and(|names| names.iter().any(|name| name == C_CONVENTION))
}
