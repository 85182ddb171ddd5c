//! Runs an ALU group: every slot reads its sources, and then every slot writes its result.

use smallvec::SmallVec;

use super::Device;
use super::meaning::evaluate;
use super::memory::Space;
use super::wavefront::{Item, Stop, Wavefront};
use crate::isa::Unit;
use crate::listing::{
    Alu, Clause, Destination, Group, LINE_BYTES, Literal, Place, Problem, Register, Source,
};
use crate::validate::slots;

const SIGN: u32 = 1 << 31;

impl Wavefront {
    pub(super) fn run_group(
        &mut self,
        device: &mut Device,
        clause: &Clause,
        group: &Group,
    ) -> Result<Option<Stop>, Problem> {
        let isa = device.isa;
        device.step(group.insts[0].line)?;
        let insts: SmallVec<[_; 5]> = slots(isa, group).collect();
        let mut failed = 0;
        self.each(|lane, item| {
            let mut results = SmallVec::<[(usize, &Alu, u32); 5]>::new();
            let predicate = item.predicate;
            for &(slot, inst) in
                insts.iter().filter(|(_, inst)| inst.only_if.is_none_or(|wanted| wanted == predicate))
            {
                let result = match (isa[inst.opcode].unit, results.first()) {
                    (Unit::Reduction, Some(&(_, _, sum))) => Ok(sum),
                    _ => compute(device, clause, group, inst, item),
                };
                results.push((slot, inst, result.map_err(|fault| Problem::new(inst.line, fault))?));
            }
            if results
                .iter()
                .flat_map(|(_, inst, _)| &inst.sources)
                .any(|source| source.place == Place::Queue)
            {
                item.queue.pop_front();
            }
            let address = item.address;
            for (slot, inst, result) in results {
                item.previous[slot] = result;
                match inst.result {
                    Destination::Register(register) => *item.at(register) = result,
                    Destination::Indexed(base) => {
                        *indexed(item, base, address).map_err(|fault| Problem::new(inst.line, fault))? =
                            result;
                    }
                    Destination::Address => item.address = result,
                    Destination::Queue => item.queue.push_back(result),
                    Destination::Predicate => item.predicate = result != 0,
                    Destination::ExecMask => failed |= u64::from(result == 0) << lane,
                    Destination::Masked(_) | Destination::None => {}
                }
            }
            Ok(())
        })?;
        self.failed |= failed;
        let barrier = group.insts.iter().find(|inst| isa[inst.opcode].unit == Unit::Barrier);
        Ok(barrier.map(|inst| Stop::Barrier { line: inst.line }))
    }
}

fn compute(
    device: &mut Device,
    clause: &Clause,
    group: &Group,
    inst: &Alu,
    item: &mut Item,
) -> Result<u32, String> {
    let sources: SmallVec<[Source; 8]> = match device.isa[inst.opcode].unit {
        Unit::Reduction => (0..inst.sources.len())
            .flat_map(|index| group.insts[..4].iter().map(move |lane| lane.sources[index]))
            .collect(),
        _ => SmallVec::from_slice(&inst.sources),
    };
    let mut values = SmallVec::<[u32; 8]>::new();
    for Source { place, neg, abs } in sources {
        let bits = read(device, clause, group, place, item)?;
        values.push(bits & if abs { !SIGN } else { !0 } ^ if neg { SIGN } else { 0 });
    }
    evaluate(device.isa.description, inst.opcode, &values, &mut device.memory, Space::Local)
}

fn read(
    device: &mut Device,
    clause: &Clause,
    group: &Group,
    place: Place,
    item: &mut Item,
) -> Result<u32, String> {
    Ok(match place {
        Place::Register(register) => *item.at(register),
        Place::Indexed(base) => *indexed(item, base, item.address)?,
        Place::Previous(slot) => item.previous[usize::from(slot)],
        Place::Inline(bits) => bits,
        Place::Queue => *item.queue.front().ok_or("OQAP is empty")?,
        Place::Literal(index) => match &group.literals[usize::from(index)] {
            Literal::Bits(bits) => *bits,
            Literal::Address(symbol, offset) => device.memory.address_of(symbol)?.wrapping_add(*offset),
        },
        Place::Cached { window, word } => {
            let window = clause.windows[usize::from(window)].expect("the listing has been validated");
            device.memory.read(
                Space::Constant(window.buffer.into()),
                window.first_line * LINE_BYTES + word * 4,
                4,
            )?
        }
    })
}

fn indexed(item: &mut Item, base: Register, address: u32) -> Result<&mut u32, String> {
    let (number, count) = (base.number.wrapping_add(address), item.registers.len());
    let register = item.registers.get_mut(number as usize);
    let register = register.ok_or_else(|| {
        format!("AR.x reaches T{}, out of the kernel's {count} registers", number.cast_signed())
    })?;
    Ok(&mut register[usize::from(base.channel)])
}
