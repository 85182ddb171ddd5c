//! Fills the buffer of a case with boundary and random operands, and compares what comes back.

use std::ops::Range;

use dag_core::description::Description;
use dag_core::id::{InstId, RegId};
use dag_core::meaning::Ternary;
use dag_core::ty::{Ty, low_mask, sign_extend};
use isel_dsl::refute::sampler::Sampler;

use super::case::{
    Argument, Case, CaseStep, DATA_BYTES, Memory, Placement, SLOT_BYTES, whole_bytes, whole_class,
};
use super::model::{Image, Model};
use super::text::one_line;

pub struct Sample {
    pub before: Image,
    pub expected: Image,
    pub is_informative: bool,
    /// The bytes of the data that the `sem` accesses.
    pub accessed: Option<Range<usize>>,
}

/// For a wide vector, this is one block.
pub fn value(sampler: &mut Sampler, ty: Ty, other: u128) -> u128 {
    let starts = (0..ty.block().lanes()).map(|lane| lane * ty.lane_bits());
    starts.fold(0, |bits, start| bits | sampler.lane(ty, other >> start) << start)
}

/// What lies above a value in its register. An FPU without vectors may insist on ones above a narrow float.
fn upper_bits(description: &Description, ty: Ty, bits: u128, register: RegId, sampler: &mut Sampler) -> u128 {
    if description.is_sign_extended(ty) {
        return sign_extend(bits, ty.bits()) as u128;
    }
    let widest = &description[whole_class(description, register)].types;
    if ty.is_float() && !widest.iter().any(|ty| ty.is_vector()) { u128::MAX } else { sampler.uniform() }
}

pub fn known(value: u128) -> Ternary {
    Ternary { value, unknown: 0 }
}

impl Sample {
    /// Returns `None` if the operands that were drawn make the behaviour undefined.
    pub fn draw(
        description: &Description,
        case: &Case,
        memory: &Memory,
        placement: Placement,
        sampler: &mut Sampler,
    ) -> Option<Sample> {
        // A comparison with an immediate shows most for operands next to it.
        let immediates = case.tested().leaves(description).into_iter().filter_map(|(_, argument)| {
            if let Argument::Immediate(value) = *argument { Some(value as u128) } else { None }
        });
        sampler.constants = immediates.collect();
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
                let bits = if case.landing_in == Some(register) { memory.landing } else { bits };
                operands.push(bits);
                let whole = upper_bits(description, param.ty, bits, register, sampler)
                    & !low_mask(param.ty.bits())
                    | bits & low_mask(param.ty.bits());
                image.put(
                    step.slot(register)?,
                    whole_bytes(description, register),
                    description.big_endian,
                    known(whole),
                );
                for high in step.block_slots(description, register).skip(1) {
                    image.put(
                        high,
                        SLOT_BYTES,
                        description.big_endian,
                        known(value(sampler, param.ty, bits)),
                    );
                }
            }
        }
        for step in &case.steps[case.tested + 1..] {
            let inputs = step.input_registers(description).into_iter();
            for (param, register) in inputs.filter(|(param, _)| description.is_sign_extended(param.ty)) {
                let whole = known(sign_extend(sampler.uniform(), param.ty.bits()) as u128);
                image.put(
                    step.slot(register)?,
                    whole_bytes(description, register),
                    description.big_endian,
                    whole,
                );
            }
        }
        let run = |image: &Image| Model::run(description, case, memory, placement, image.clone()).ok();
        let (mut model, mut accessed) = (run(&image)?, None);
        if let Some(place) = model.first_access {
            // An instruction may have a second address, as a move from memory to memory does.
            let mut companion = None;
            if let Some(&distance) = model.strays.first() {
                let wanted = (i128::from(sampler.below(3)) - 1) * i128::from(place.ty.bytes());
                let (register, gathered, near) =
                    gather(description, case.tested(), &image, wanted - distance, run)?;
                (companion, image, model) = (Some(register), gathered, near);
            }
            let other = operands[sampler.below(operands.len() as u32) as usize];
            let contents = if sampler.one_in(3) && !place.ty.is_float() {
                other
            } else {
                value(sampler, place.ty, other)
            };
            let step = if place.access.unaligned { 1 } else { place.ty.bytes().next_power_of_two() };
            let below = usize::try_from(-model.extent.start).ok()?;
            let above = usize::try_from(model.extent.end).ok()?;
            let offset = match placement {
                Placement::Middle => {
                    (DATA_BYTES / 4).next_multiple_of(step as usize)
                        + (sampler.below(16) / step * step) as usize
                }
                Placement::Start => below,
                Placement::End => DATA_BYTES.checked_sub(above)?,
            };
            accessed =
                Some(offset.checked_sub(below)?..offset.checked_add(above).filter(|&end| end <= DATA_BYTES)?);
            image.put(
                case.data + offset,
                place.ty.block().bytes() as usize,
                description.big_endian,
                known(contents),
            );
            let shortfall = (memory.data(placement) + offset as u128).wrapping_sub(place.address.known()?);
            if let Some(register) = companion {
                image = moved(description, case.tested(), &image, register, shortfall)?;
            }
            (image, model) = aim(description, case.tested(), &image, shortfall, run)?;
        }
        (!model.is_unsafe).then_some(Sample {
            before: image,
            expected: model.image,
            is_informative: model.is_informative,
            accessed,
        })
    }

    /// How `after`, which the machine left, departs from the description, if it does, and which
    /// instruction is to blame.
    pub fn mismatch(
        &self,
        description: &Description,
        case: &Case,
        after: Vec<u8>,
    ) -> Option<(InstId, String)> {
        let differs = |at: usize| (after[at] ^ self.expected.bytes[at]) & !self.expected.unknown[at] != 0;
        let at = (0..case.bytes()).find(|&at| differs(at))?;
        let after = Image::known(after);
        let slot = at / case.slot_bytes * case.slot_bytes;
        let owner = |step: &CaseStep| {
            step.slots
                .iter()
                .copied()
                .find(|owned| step.block_slots(description, owned.0).any(|it| it == slot))
        };
        let owns =
            |step: &CaseStep| [step.marker, step.next_marker].contains(&Some(slot)) || owner(step).is_some();
        let position = case.steps.iter().position(owns).unwrap_or(case.tested);
        let step = &case.steps[position];
        let show = |image: &Image, at, size| {
            image.get(at, size, description.big_endian).hexadecimal(8 * size as u32)
        };

        let show_register = |image: &Image, step: &CaseStep, register| {
            let blocks = step
                .block_slots(description, register)
                .map(|at| show(image, at, whole_bytes(description, register)));
            blocks.reduce(|low, high| format!("{high}:{low}")).unwrap_or_default()
        };

        let departure = match owner(step) {
            Some((register, _)) => {
                let [given, expected] =
                    [&after, &self.expected].map(|image| show_register(image, step, register));
                format!("`{}` becomes {given}, not {expected}", description[register].name)
            }
            None if step.marker == Some(slot) => {
                let taken =
                    after.bytes[slot..][..case.slot_bytes] == self.before.bytes[slot..][..case.slot_bytes];
                format!(
                    "the branch is {}",
                    if taken { "taken, but shouldn't be" } else { "not taken, but should be" }
                )
            }
            None if step.next_marker == Some(slot) && description[step.inst].delay_slot => {
                "it has a `delay_slot`, but the next instruction doesn't run".into()
            }
            None if step.next_marker == Some(slot) => {
                "it lacks `delay_slot = true`: though it jumps, the next instruction runs".into()
            }
            None => format!(
                "a byte of memory becomes {}, not {}",
                show(&after, at, 1),
                show(&self.expected, at, 1)
            ),
        };
        let describe = |step: &CaseStep| {
            let inputs = step.input_registers(description).into_iter().map(|(_, register)| {
                format!(", {} = {}", description[register].name, show_register(&self.before, step, register))
            });
            format!(
                "`{}`{}",
                one_line(description, step),
                inputs.collect::<String>().replacen(',', " with", 1)
            )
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

/// Adds `shortfall` to one register of the step, so that its accesses land in the data.
fn aim(
    description: &Description,
    step: &CaseStep,
    image: &Image,
    shortfall: u128,
    run: impl Fn(&Image) -> Option<Model>,
) -> Option<(Image, Model)> {
    step.input_registers(description).into_iter().rev().find_map(|(_, register)| {
        let image = moved(description, step, image, register, shortfall)?;
        let model = run(&image)?;
        (!model.is_unsafe).then_some((image, model))
    })
}

/// Finds the register that brings all accesses near the first, if `amount` is added to it, and leaves that one alone.
fn gather(
    description: &Description,
    step: &CaseStep,
    image: &Image,
    amount: i128,
    run: impl Fn(&Image) -> Option<Model>,
) -> Option<(RegId, Image, Model)> {
    let first = |model: &Model| model.first_access?.address.known();
    let before = first(&run(image)?);
    step.input_registers(description).into_iter().find_map(|(_, register)| {
        let image = moved(description, step, image, register, amount as u128)?;
        let model = run(&image)?;
        (model.strays.is_empty() && first(&model) == before).then_some((register, image, model))
    })
}

fn moved(
    description: &Description,
    step: &CaseStep,
    image: &Image,
    register: RegId,
    amount: u128,
) -> Option<Image> {
    let (slot, size, mut image) = (step.slot(register)?, whole_bytes(description, register), image.clone());
    let sum = image.get(slot, size, description.big_endian).value.wrapping_add(amount);
    image.put(slot, size, description.big_endian, known(sum));
    Some(image)
}
