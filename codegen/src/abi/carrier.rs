//! Chooses the type and number of the pieces that carry a value.

use dag_core::description::{Description, RegClass};
use dag_core::id::CursorId;
use dag_core::ty::Ty;

use super::{Kind, Value};

/// The type that fills one of the cursor's registers, unless they are reserved.
pub fn register_type(description: &Description, cursor: CursorId) -> Option<Ty> {
    widest(types_of(description, bank_of(description, cursor)?).filter(fitting(description, cursor)))
}

pub(super) fn in_registers(description: &Description, cursor: CursorId, value: &Value) -> Option<(Ty, u64)> {
    among(types_of(description, bank_of(description, cursor)?).filter(fitting(description, cursor)), value)
}

/// Whether a type fits one of the cursor's registers, which a pair's doesn't if they are single ones.
fn fitting(description: &Description, cursor: CursorId) -> impl Fn(&Ty) -> bool + Clone {
    let first = description[cursor].registers.first();
    let is_half = first.is_some_and(|&first| description[first].pair.is_some());
    move |&ty| !(is_half && description.is_paired(ty))
}

pub fn in_bank(description: &Description, bank: u8, value: &Value) -> Option<(Ty, u64)> {
    among(types_of(description, bank), value)
}

fn among(types: impl Iterator<Item = Ty> + Clone, value: &Value) -> Option<(Ty, u64)> {
    match value.native {
        Some((part, count)) if types.clone().any(|ty| ty == part) => Some((part, count.into())),
        _ => as_bits(types, value),
    }
}

pub(super) fn in_memory(description: &Description, value: &Value) -> (Ty, u64) {
    let integers = description.legal.iter().map(|&(ty, _)| ty).filter(|ty| ty.is_int() && !ty.is_vector());
    match value.native {
        Some((part, count)) => (part, count.into()),
        None => as_bits(integers, value).expect("a target has integer registers"),
    }
}

/// One piece of the narrowest type that holds the value, or else several of the widest.
fn as_bits(types: impl Iterator<Item = Ty> + Clone, value: &Value) -> Option<(Ty, u64)> {
    let size = value.size.max(u64::from(value.extended_to / 8));
    let holds = |ty: &Ty| u64::from(ty.bytes()) >= size && can_carry(ty) && value.kind != Kind::Memory;
    let carrier = types.clone().filter(holds).min_by_key(|&ty| (ty.bits(), awkwardness(ty)));
    let carrier = carrier.or_else(|| widest(types))?;
    Some((carrier, value.size.div_ceil(carrier.bytes().into())))
}

fn widest(types: impl Iterator<Item = Ty>) -> Option<Ty> {
    types.filter(can_carry).min_by_key(|&ty| (Ty::MAX_BITS - ty.bits(), awkwardness(ty)))
}

/// Only some functions have registers for wide vectors, so those carry nothing else.
fn can_carry(ty: &Ty) -> bool {
    ty.bits().is_power_of_two() && !ty.is_wide()
}

/// Of types of one size, integers take other bits most readily, and a few wide lanes more so than many.
fn awkwardness(ty: Ty) -> (bool, u32) {
    (ty.is_float(), ty.lanes())
}

fn bank_of(description: &Description, cursor: CursorId) -> Option<u8> {
    description[*description[cursor].registers.first()?].bank
}

fn types_of(description: &Description, bank: u8) -> impl Iterator<Item = Ty> + Clone {
    // Another compiler needn't extend the sign of every value that it passes, such as the bytes of a structure.
    let can_carry = move |class: &RegClass| class.bank == bank && !class.sign_extended;
    description.legal.iter().filter(move |&&(_, class)| can_carry(&description[class])).map(|&(ty, _)| ty)
}
