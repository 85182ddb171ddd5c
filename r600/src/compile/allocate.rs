//! Numbers the registers, once every variable has its channel.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::code::{Code, ID_REGISTERS, Refusal};
use super::liveness::{Step, conflicts, too_many_registers};
use super::pack::register;
use crate::listing::{Control, Destination, Place, REGISTERS, Register};

/// Rewrites the clauses of each block, and says how many registers they use.
pub fn allocate(code: &Code, blocks: &mut [Vec<Control>]) -> Result<u32, Refusal> {
    let steps = code.blocks.iter().zip(&*blocks).map(|(block, controls)| {
        let entry = Step {
            uses: block.keeps.iter().map(|&var| index(register(&code.homes, var))).collect(),
            ..Step::default()
        };
        [entry].into_iter().chain(controls.iter().flat_map(steps)).collect()
    });
    let steps: Vec<Vec<Step>> = steps.collect();
    let mut neighbours = vec![FxHashSet::default(); code.registers()];
    conflicts(code, &steps, |a, b| {
        if a % 4 == b % 4 {
            neighbours[a / 4].insert(b / 4);
            neighbours[b / 4].insert(a / 4);
        }
    })?;

    // The channels of each register that are written, and where the first write is.
    let (mut channels, mut order) = (vec![0u8; code.registers()], Vec::new());
    for step in steps.iter().flatten() {
        for &def in step.defs.iter().filter(|&&def| def / 4 >= REGISTERS as usize) {
            order.extend((channels[def / 4] == 0).then_some((def / 4, step.location)));
            channels[def / 4] |= 1 << (def % 4);
        }
    }
    order.sort_by_key(|&(register, _)| Reverse(channels[register].count_ones()));
    let private = ID_REGISTERS..ID_REGISTERS + code.private_words;
    let mut numbers: Vec<Option<u32>> =
        (0..code.registers() as u32).map(|number| (number < REGISTERS).then_some(number)).collect();
    for (register, location) in order {
        let taken = neighbours[register]
            .iter()
            .filter_map(|&other| numbers[other])
            .fold(0u128, |all, number| all | 1 << number);
        let is_free = |number: &u32| {
            taken >> number & 1 == 0 && !(channels[register] & 1 != 0 && private.contains(number))
        };
        numbers[register] = Some((0..REGISTERS).find(is_free).ok_or_else(|| too_many_registers(location))?);
    }
    for control in blocks.iter_mut().flatten() {
        renumber(control, |number| {
            *number = numbers[*number as usize].expect("what is read has been written")
        });
    }
    Ok(numbers[REGISTERS as usize..]
        .iter()
        .flatten()
        .fold(private.end, |count, number| count.max(number + 1)))
}

fn index(register: Register) -> usize {
    register.number as usize * 4 + usize::from(register.channel)
}

fn steps(control: &Control) -> Vec<Step> {
    match control {
        Control::Alu(clause) => Vec::from_iter(clause.groups.iter().map(|group| {
            let mut step = Step::default();
            for inst in &group.insts {
                step.location = step.location.max(inst.line);
                if let Destination::Register(register) = inst.result {
                    step.defs.push(index(register));
                }
                for source in &inst.sources {
                    if let Place::Register(register) = source.place {
                        step.uses.push(index(register));
                    }
                }
            }
            step
        })),
        Control::Fetch(fetches) => Vec::from_iter(fetches.iter().map(|fetch| Step {
            defs: (0..fetch.bytes.div_ceil(4) as usize).map(|word| index(fetch.result) + word).collect(),
            uses: [index(fetch.address)].into_iter().collect(),
            is_copy: false,
            location: fetch.line,
        })),
        Control::Write(write) => {
            let data = write.kind.channels().iter().map(|&channel| Register { number: write.data, channel });
            let uses = data.chain([Register { number: write.index, channel: 0 }]).map(index).collect();
            vec![Step { uses, ..Step::default() }]
        }
        _ => Vec::new(),
    }
}

fn renumber(control: &mut Control, change: impl Fn(&mut u32)) {
    match control {
        Control::Alu(clause) => {
            for inst in clause.groups.iter_mut().flat_map(|group| &mut group.insts) {
                if let Destination::Register(register) | Destination::Masked(register) = &mut inst.result {
                    change(&mut register.number);
                }
                for source in &mut inst.sources {
                    if let Place::Register(register) = &mut source.place {
                        change(&mut register.number);
                    }
                }
            }
        }
        Control::Fetch(fetches) => {
            fetches
                .iter_mut()
                .flat_map(|fetch| [&mut fetch.result.number, &mut fetch.address.number])
                .for_each(change);
        }
        Control::Write(write) => [&mut write.data, &mut write.index].into_iter().for_each(change),
        _ => {}
    }
}
