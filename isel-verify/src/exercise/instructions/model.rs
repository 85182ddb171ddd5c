//! What the descriptions say that a case does to its buffer.

use std::ops::Range;

use dag_core::attrs::Ordering;
use dag_core::description::{Description, Param, ParamKind};
use dag_core::expr::Query;
use dag_core::id::{HookId, ImmId, RegId, StateId};
use dag_core::meaning::{
    Ambient, Bits, Domain, Evaluator, Exact, Lane, Machine, Partial, Place, Ternary, Unmodelled, Value,
};
use dag_core::op::Op;
use dag_core::ty::{Ty, low_mask, sign_extend};

use super::case::{Argument, Case, CaseStep, DATA_BYTES, Memory, Placement, SLOT_BYTES, whole_bytes};

/// The bytes of a buffer, and which of their bits are unknown.
#[derive(Clone)]
pub struct Image {
    pub bytes: Vec<u8>,
    pub unknown: Vec<u8>,
}

impl Image {
    pub fn known(bytes: Vec<u8>) -> Image {
        Image { unknown: vec![0; bytes.len()], bytes }
    }

    pub fn get(&self, offset: usize, size: usize, big_endian: bool) -> Ternary {
        let read = |bytes: &[u8]| {
            let push = |value: u128, &byte: &u8| value << 8 | u128::from(byte);
            let bytes = bytes[offset..][..size].iter();
            if big_endian { bytes.fold(0, push) } else { bytes.rfold(0, push) }
        };
        Ternary { value: read(&self.bytes), unknown: read(&self.unknown) }
    }

    pub fn put(&mut self, offset: usize, size: usize, big_endian: bool, bits: Ternary) {
        for index in 0..size {
            let at = offset + if big_endian { size - 1 - index } else { index };
            (self.bytes[at], self.unknown[at]) =
                ((bits.value >> (8 * index)) as u8, (bits.unknown >> (8 * index)) as u8);
        }
    }
}

pub struct Model {
    pub image: Image,
    slots_address: u128,
    data_address: u128,
    /// The offset of the data in the image.
    data: usize,
    taken: Bits<Partial>,
    /// The behaviour is undefined, or an access lies outside the data, so the sample must not be run.
    pub is_unsafe: bool,
    pub first_access: Option<Place<Partial>>,
    /// The bytes that are accessed, counted from the address of the first access.
    pub extent: Range<i128>,
    /// For each access that lies too far from the first to fit in the data, how far that is.
    pub strays: Vec<i128>,
    /// The `sem` predicts at least some bits of what the instruction under test gives.
    pub is_informative: bool,
}

impl Model {
    pub fn run(
        description: &Description,
        case: &Case,
        memory: &Memory,
        placement: Placement,
        image: Image,
    ) -> Result<Model, Unmodelled> {
        let taken = Partial.truth(false);
        let model = Model {
            image,
            slots_address: memory.slots,
            data_address: memory.data(placement),
            data: case.data,
            taken,
            is_unsafe: false,
            first_access: None,
            extent: 0..0,
            strays: Vec::new(),
            is_informative: false,
        };
        let mut evaluator = Evaluator::new(description, Partial, model);
        let states =
            (0..description.states.len()).map(|state| evaluator.unknown(Ty::state(StateId::new(state))));
        let mut run = Run { states: states.collect(), evaluator };
        for (index, step) in case.steps.iter().enumerate() {
            let is_informative = run.step(step)?;
            run.evaluator.machine.is_informative |= is_informative && index == case.tested;
        }
        let mut model = run.evaluator.machine;
        case.preserved.iter().for_each(|&(register, slot)| {
            model.image.unknown[slot..][..whole_bytes(description, register)].fill(0xff)
        });
        Ok(model)
    }

    fn offset(&mut self, place: Place<Partial>) -> Option<usize> {
        let first = self.first_access.get_or_insert(place).address;
        let size = u128::from(place.ty.bytes());
        if let Some((at, first)) = place.address.known().zip(first.known()) {
            let start = sign_extend(at.wrapping_sub(first), place.address.width);
            self.extent = self.extent.start.min(start)..self.extent.end.max(start + size as i128);
            self.strays.extend(Some(start).filter(|start| start.unsigned_abs() >= DATA_BYTES as u128));
        }
        let offset = place.address.known().map(|at| at.wrapping_sub(self.data_address));
        let is_aligned =
            |offset: &u128| place.access.unaligned || offset.is_multiple_of(size.next_power_of_two());
        let offset = offset.filter(|&offset| offset <= DATA_BYTES as u128 - size).filter(is_aligned);
        self.is_unsafe |= offset.is_none();
        Some(self.data + offset? as usize)
    }
}

struct Run<'d> {
    evaluator: Evaluator<'d, Partial, Model>,
    states: Vec<Value<Partial>>,
}

impl Run<'_> {
    /// Whether anything is known of its results.
    fn step(&mut self, step: &CaseStep) -> Result<bool, Unmodelled> {
        let description = self.evaluator.description;
        let inst = &description[step.inst];
        let (params, arguments) = step.inputs(description);
        let inputs = self.values(step, params, arguments)?;
        self.evaluator.machine.taken = Partial.truth(false);
        let results = self.evaluator.instruction(step.inst, &inputs)?;

        for state in (0..self.states.len()).filter(|state| inst.writes_states >> state & 1 == 1) {
            self.states[state] = self.evaluator.unknown(self.states[state].ty);
        }
        let temps = step.arguments[inst.outs.len() + inst.ins.len()..].iter();
        let temps = temps
            .filter_map(|temp| if let Argument::Register(register) = temp { Some(register) } else { None });
        inst.clobbers.iter().chain(temps).for_each(|&register| self.set(step, register, []));
        let is_known = |lane: &Lane<Partial>| lane.bits.raw.unknown != low_mask(lane.bits.width);
        let mut is_informative =
            results.is_empty() || results.iter().flat_map(|value| &value.lanes).any(is_known);
        for (position, value) in results.into_iter().enumerate() {
            match (inst.outs[position].kind, &step.arguments[position]) {
                (ParamKind::State(state), _) => self.states[state.index()] = value,
                (_, &Argument::Register(register)) => {
                    let widen = if inst.zeroes_upper(description, position) {
                        Bits::resize
                    } else if description.is_sign_extended(value.ty) {
                        Bits::resize_signed
                    } else {
                        Bits::resize_any
                    };
                    self.set(step, register, value.blocks().map(|block| widen(block.whole().bits, 128)));
                }
                _ => {}
            }
        }
        for &(register, _) in &step.slots {
            if let Some(value) = description[register].constant {
                self.set(step, register, [Partial.bits(128, value as u128)]);
            }
        }
        let taken = self.evaluator.machine.taken;
        if let Some(marker) = step.marker {
            self.mark(marker, taken);
            is_informative = taken.known().is_some();
        }
        if let Some(marker) = step.next_marker {
            self.mark(marker, taken & Partial.truth(!inst.delay_slot));
        }
        Ok(is_informative)
    }

    /// Models the store of the slots' address that shows where control went.
    fn mark(&mut self, marker: usize, is_skipped: Bits<Partial>) {
        let (description, model) = (self.evaluator.description, &mut self.evaluator.machine);
        let size = description.pointer.bytes() as usize;
        let raw = model.image.get(marker, size, description.big_endian);
        let before = Bits { domain: Partial, width: 128, raw };
        let after = is_skipped.select(before, before.like(model.slots_address));
        model.image.put(marker, size, description.big_endian, after.raw);
    }

    /// Any further blocks of the register become unknown.
    fn set(&mut self, step: &CaseStep, register: RegId, blocks: impl IntoIterator<Item = Bits<Partial>>) {
        let (description, image) = (self.evaluator.description, &mut self.evaluator.machine.image);
        let blocks = blocks.into_iter().chain(std::iter::repeat(Partial.unknown(128)));
        for (slot, bits) in step.block_slots(description, register).zip(blocks) {
            image.put(slot, whole_bytes(description, register), description.big_endian, bits.raw);
        }
    }

    fn values(
        &mut self,
        step: &CaseStep,
        params: &[Param],
        arguments: &[Argument],
    ) -> Result<Vec<Value<Partial>>, Unmodelled> {
        let description = self.evaluator.description;
        let value = |(param, argument): (&Param, &Argument)| {
            Ok(match (argument, param.kind) {
                (&Argument::Register(register), _) if let Some(value) = description[register].constant => {
                    Value::from_bits(param.ty, Partial.bits(128, value as u128).resize(param.ty.bits()))
                }
                (&Argument::Register(register), _) => {
                    let (image, size) = (&self.evaluator.machine.image, whole_bytes(description, register));
                    value_of_blocks(param.ty, |offset| {
                        let read = |slot| image.get(slot + offset, size, description.big_endian);
                        step.slot(register).map_or(Partial.unknown(128).raw, read)
                    })
                }
                (&Argument::Immediate(value), _) => Value::from_fn(param.ty, |_| {
                    Lane::defined(Partial.bits(param.ty.lane_bits(), value as u128))
                }),
                (Argument::Form(form, parts), _) => {
                    let parts = self.values(step, &description[*form].parts, parts)?;
                    self.evaluator
                        .meaning(&description[*form].sem, &parts)?
                        .pop()
                        .ok_or(Unmodelled::Malformed)?
                }
                (&Argument::Condition(condition), _) => self.evaluator.condition(condition),
                (_, ParamKind::State(state)) => self.states[state.index()].clone(),
                _ => Value::scalar(Ty::VOID, Lane::defined(Partial.truth(false))),
            })
        };
        params.iter().zip(arguments).map(value).collect()
    }
}

/// `block` is given the offset of each block, in bytes.
fn value_of_blocks(ty: Ty, block: impl Fn(usize) -> Ternary) -> Value<Partial> {
    let lanes = (0..ty.bytes() as usize).step_by(SLOT_BYTES).flat_map(|offset| {
        let bits = Bits { domain: Partial, width: 128, raw: block(offset) };
        Value::from_bits(ty.block(), bits.resize(ty.block().bits())).lanes
    });
    Value { ty, lanes: lanes.collect() }
}

impl Machine<Partial> for Model {
    fn ambient(&mut self, _: Ambient, width: u32) -> Bits<Partial> {
        Partial.unknown(width)
    }

    fn unknown(&mut self, width: u32) -> Bits<Partial> {
        Partial.unknown(width)
    }

    fn read(&mut self, place: Place<Partial>) -> Value<Partial> {
        let (start, size) = (self.offset(place), place.ty.block().bytes() as usize);
        value_of_blocks(place.ty, |offset| {
            start.map_or(Ternary::default(), |at| self.image.get(at + offset, size, false))
        })
    }

    fn write(&mut self, place: Place<Partial>, value: Value<Partial>) {
        let Some(start) = self.offset(place) else { return };
        for (at, block) in (start..).step_by(SLOT_BYTES).zip(value.blocks()) {
            let Lane { bits, poison } = block.whole();
            let bits = poison.select(Partial.unknown(128), bits.resize_any(128));
            self.image.put(at, place.ty.block().bytes() as usize, false, bits.raw);
        }
    }

    fn fence(&mut self, _: Ordering) {}

    fn transfer(&mut self, _: Op, taken: Bits<Partial>, _: Option<Bits<Partial>>) {
        self.taken = self.taken | taken;
    }

    fn undefined_if(&mut self, condition: Bits<Partial>) {
        self.is_unsafe |= condition.known() != Some(0);
    }

    fn immediate(&mut self, _: Op, _: ImmId, _: Bits<Partial>, accepted: Bits<Partial>) {
        self.undefined_if(!accepted);
    }

    fn query(&mut self, _: Query, _: &Value<Partial>, _: Exact<Partial>) -> Exact<Partial> {
        Exact::signed(Partial.unknown(128))
    }

    fn hook(&mut self, _: HookId, _: &[Exact<Partial>]) -> Exact<Partial> {
        Exact::signed(Partial.unknown(128))
    }
}
