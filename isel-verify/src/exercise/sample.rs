//! Fills the buffer of a case with boundary and random operands, and compares what comes back.

use dag_core::description::Description;
use dag_core::id::{InstId, RegId};
use dag_core::meaning::Place;
use dag_core::ty::{Ty, low_mask};
use isel_dsl::refute::sampler::Sampler;

use super::assembly::AssemblyWriter;
use super::case::{Case, CaseStep, DATA_BYTES, SLOT_BYTES, whole_bytes, whole_class};
use super::model::{Image, Model};
use super::partial::{Partial, Ternary};

pub struct Sample {
    pub before: Image,
    pub expected: Image,
    pub is_informative: bool,
}

fn value(sampler: &mut Sampler, ty: Ty, other: u128) -> u128 {
    let starts = (0..ty.lanes()).map(|lane| lane * ty.lane_bits());
    starts.fold(0, |bits, start| bits | sampler.lane(ty, other >> start) << start)
}

/// What lies above a value in its register. An FPU without vectors may insist on ones above a narrow float.
fn upper_bits(description: &Description, ty: Ty, register: RegId, sampler: &mut Sampler) -> u128 {
    let widest = &description[whole_class(description, register)].types;
    if ty.is_float() && !widest.iter().any(|ty| ty.is_vector()) { u128::MAX } else { sampler.uniform() }
}

fn known(value: u128) -> Ternary {
    Ternary { value, unknown: 0 }
}

impl Sample {
    /// Returns `None` if the operands that were drawn make the behaviour undefined.
    pub fn draw(
        description: &Description,
        case: &Case,
        address: u128,
        sampler: &mut Sampler,
    ) -> Option<Sample> {
        let noise = (0..case.bytes() / size_of::<u128>()).flat_map(|_| sampler.uniform().to_le_bytes());
        let mut image = Image::known(noise.collect());
        let mut operands = vec![0];
        for step in &case.steps[..=case.tested] {
            operands.truncate(1);
            for (param, register) in step.input_registers(description) {
                let other = operands[operands.len() - 1];
                let bits = if sampler.one_in(8) && operands.len() > 1 && !param.ty.is_float() {
                    other
                } else {
                    value(sampler, param.ty, other)
                };
                operands.push(bits);
                let whole = upper_bits(description, param.ty, register, sampler) & !low_mask(param.ty.bits())
                    | bits & low_mask(param.ty.bits());
                image.put(
                    step.slot(register)?,
                    whole_bytes(description, register),
                    description.big_endian,
                    known(whole),
                );
            }
        }
        let mut model = Model::run(description, case, address, image.clone()).ok()?;
        if let Some(place) = model.first_access {
            let other = operands[sampler.below(operands.len() as u32) as usize];
            let contents = if sampler.one_in(3) && !place.ty.is_float() {
                other
            } else {
                value(sampler, place.ty, other)
            };
            let step = if place.access.unaligned { 1 } else { place.ty.bytes().next_power_of_two() };
            let offset = case.data + DATA_BYTES / 4 + (sampler.below(16) / step * step) as usize;
            image.put(offset, place.ty.bytes() as usize, description.big_endian, known(contents));
            (image, model) = aim(description, case, address, &image, place, address + offset as u128)?;
        }
        (!model.is_unsafe).then_some(Sample {
            before: image,
            expected: model.image,
            is_informative: model.is_informative,
        })
    }

    /// How `after`, which the machine left, departs from the description, if it does, and which
    /// instruction is to blame.
    pub fn mismatch(
        &self,
        description: &Description,
        writer: &AssemblyWriter,
        case: &Case,
        after: Vec<u8>,
    ) -> Option<(InstId, String)> {
        let differs = |at: usize| (after[at] ^ self.expected.bytes[at]) & !self.expected.unknown[at] != 0;
        let at = (0..case.bytes()).find(|&at| differs(at))?;
        let after = Image::known(after);
        let slot = at / SLOT_BYTES * SLOT_BYTES;
        let owns =
            |step: &CaseStep| step.marker == Some(slot) || step.slots.iter().any(|owned| owned.1 == slot);
        let position = case.steps.iter().position(owns).unwrap_or(case.tested);
        let step = &case.steps[position];
        let show = |image: &Image, at, size| hexadecimal(image.get(at, size, description.big_endian), size);

        let departure = match step.slots.iter().find(|owned| owned.1 == slot) {
            Some(&(register, _)) => {
                let (name, size) = (&description[register].name, whole_bytes(description, register));
                format!(
                    "`{name}` becomes {}, not {}",
                    show(&after, slot, size),
                    show(&self.expected, slot, size)
                )
            }
            None if step.marker == Some(slot) => {
                let taken = after.bytes[slot..][..SLOT_BYTES] == self.before.bytes[slot..][..SLOT_BYTES];
                format!(
                    "the branch is {}",
                    if taken { "taken, but shouldn't be" } else { "not taken, but should be" }
                )
            }
            None => format!(
                "a byte of memory becomes {}, not {}",
                show(&after, at, 1),
                show(&self.expected, at, 1)
            ),
        };
        let describe = |step: &CaseStep| {
            let inputs = step.input_registers(description).into_iter().filter_map(|(_, register)| {
                let value = show(&self.before, step.slot(register)?, whole_bytes(description, register));
                Some(format!(", {} = {value}", description[register].name))
            });
            format!("`{}`{}", writer.text(step), inputs.collect::<String>().replacen(',', " with", 1))
        };
        let reads_state = |step: &&CaseStep| {
            position > case.tested
                || step.input_registers(description).len() < description[step.inst].ins.len()
        };
        let setters =
            case.steps[..case.tested].iter().filter(|_| position >= case.tested && reads_state(&step));
        let run = setters.chain((position > case.tested).then(|| &case.steps[case.tested])).chain([step]);
        Some((
            case.steps[position.min(case.tested)].inst,
            format!("{departure} after {}", run.map(describe).collect::<Vec<_>>().join(", then ")),
        ))
    }
}

/// Moves one register of the instruction under test so that `place` lands on `target`.
fn aim(
    description: &Description,
    case: &Case,
    address: u128,
    image: &Image,
    place: Place<Partial>,
    target: u128,
) -> Option<(Image, Model)> {
    let (step, shortfall) = (&case.steps[case.tested], target.wrapping_sub(place.address.known()?));
    step.input_registers(description).into_iter().rev().find_map(|(_, register)| {
        let (slot, size, mut image) =
            (step.slot(register)?, whole_bytes(description, register), image.clone());
        let moved = image.get(slot, size, description.big_endian).value.wrapping_add(shortfall);
        image.put(slot, size, description.big_endian, known(moved));
        let model = Model::run(description, case, address, image.clone()).ok()?;
        (!model.is_unsafe).then_some((image, model))
    })
}

/// With `?` for a digit that is not wholly known.
fn hexadecimal(bits: Ternary, bytes: usize) -> String {
    let digit = |index: usize| match bits.unknown >> (4 * index) & 15 {
        0 => format!("{:x}", bits.value >> (4 * index) & 15),
        _ => "?".into(),
    };
    format!("0x{}", (0..2 * bytes).rev().map(digit).collect::<String>())
}
