//! Fetches, translates and runs instructions.

use std::io;
use std::ops::Range;

use assembly::Isa;
use assembly::decode::{Decoded, Decoder};
use assembly::execute::{Cell, Execution, RegisterFile};
use assembly::hardware::Hardware;
use assembly::set::Role;
use dag_core::id::RegId;
use dag_core::ty::low_mask;
use rustc_hash::FxHashMap;

use crate::block::{Block, Member, Profile, UNLINKED};
use crate::cells::Cells;
use crate::console::Console;
use crate::machine::{Flow, Machine};
use crate::program::Program;
use crate::stop::{Fault, Stop};
use crate::translate::translate;

const LONGEST_BLOCK: usize = 32;
const PAGE_BYTES: u64 = 256;

pub struct Simulator<'s> {
    pub(crate) isa: &'s Isa<'s>,
    pub(crate) hardware: &'s Hardware,
    pub(crate) program: &'s Program<'s>,
    pub(crate) machine: Machine<'s>,
    registers: RegisterFile,
    decoder: Decoder<'s>,
    mode: u128,
    blocks: Vec<Block>,
    /// By their addresses, and by whether they are kept to one instruction.
    positions: FxHashMap<(u64, bool), u32>,
    /// The blocks that have bytes in each page.
    by_page: FxHashMap<u64, Vec<u32>>,
    /// What has run, apart from what `blocks` have counted.
    retired: Profile,
    pub(crate) address: u64,
    /// Set while a delay slot is next: where the program goes after it, if it jumps.
    pub(crate) delayed: Option<Option<u64>>,
    /// The address of the last instruction that jumped.
    pub(crate) last_jump: Option<u64>,
}

impl<'s> Simulator<'s> {
    /// An error says why the program doesn't fit the machine.
    pub fn new(
        isa: &'s Isa<'s>,
        hardware: &'s Hardware,
        features: u128,
        program: &'s Program<'s>,
        console: Console<'s>,
    ) -> Result<Self, String> {
        let ((memory, stack), mode) = (program.load(hardware)?, isa.mode(features));
        let (ports, big_endian) = (&hardware.ports[..], isa.description.big_endian);
        let (code, overwritten, blocks, positions, by_page, retired) = Default::default();
        let mut simulator = Simulator {
            isa,
            hardware,
            program,
            machine: Machine { cells: Cells::new(), memory, ports, big_endian, console, code, overwritten },
            registers: RegisterFile::new(isa),
            decoder: Decoder::new(isa, mode),
            mode,
            blocks,
            positions,
            by_page,
            retired,
            address: program.entry(),
            delayed: None,
            last_jump: None,
        };
        stack.inspect(|&top| simulator.set_register(isa.description.frame.stack_pointer, top.into()));
        Ok(simulator)
    }

    /// Runs so many instructions, unless the program ends first.
    pub fn run(&mut self, mut steps: u64) -> Result<(), Stop> {
        let mut at = UNLINKED;
        while steps > 0 {
            let is_near_end = steps < LONGEST_BLOCK as u64;
            if !self.machine.overwritten.is_empty() && self.forget_overwritten_code()
                || at == UNLINKED
                || is_near_end
            {
                at = self.position(is_near_end || self.delayed.is_some())?;
            }
            let block = &mut self.blocks[at as usize];
            let mut ops = block.translation.ops.iter();
            let flow = match self.machine.run(&mut ops, &block.translation.reasons) {
                Ok(flow) => flow,
                Err(stop) => {
                    let done = block.translation.ops.len() - ops.len();
                    return Err(self.stopped(at, done, *stop));
                }
            };
            block.runs[usize::from(flow != Flow::Onward)] += 1;
            steps -= block.members.len() as u64;
            let elsewhere = match (flow, self.delayed) {
                (Flow::Onward, None) if !block.has_delay_slot => None,
                (Flow::Jump(target), None) if !block.has_delay_slot => {
                    self.last_jump = Some(block.last().address);
                    Some(target)
                }
                _ => self.unusual_flow(at, flow)?,
            };
            let (from, block) = (at, &self.blocks[at as usize]);
            (self.address, at) = match elsewhere {
                None => (block.onward, block.next),
                Some(target) => (target, if block.target.0 == target { block.target.1 } else { UNLINKED }),
            };
            if at == UNLINKED {
                at = self.link(from, elsewhere.is_some());
            }
        }
        Ok(())
    }

    /// Counts the part of a block that has run, and leaves the program counter where its last micro-operation is.
    #[cold]
    fn stopped(&mut self, at: u32, ops: usize, stop: Stop) -> Stop {
        let members = &self.blocks[at as usize].members;
        let culprit = members.partition_point(|member| member.ops < ops);
        let finished = &members[..culprit + usize::from(matches!(stop, Stop::Exited(_)))];
        finished.iter().for_each(|member| member.count(1, false, &mut self.retired));
        self.address = members[culprit].address;
        stop
    }

    /// Follows delay slots and skips. It gives the next address, unless that is simply the next instruction's.
    fn unusual_flow(&mut self, at: u32, flow: Flow) -> Result<Option<u64>, Stop> {
        let block = &self.blocks[at as usize];
        match (flow, self.delayed.take()) {
            (Flow::Onward, Some(target)) if !block.has_delay_slot => Ok(target),
            (_, Some(_)) => {
                Err(Stop::Fault(Fault::IllegalInstruction, "a jump stands in a delay slot".into()))
            }
            (Flow::Skip, None) => Ok(Some(block.beyond)),
            (Flow::Onward, None) => Ok(self.delayed.replace(None).flatten()),
            (Flow::Jump(target), None) => {
                (self.delayed, self.last_jump) = (Some(Some(target)), Some(block.last().address));
                Ok(None)
            }
        }
    }

    /// Remembers which block follows another, once that has been translated.
    fn link(&mut self, from: u32, is_elsewhere: bool) -> u32 {
        let at = self.positions.get(&(self.address, self.delayed.is_some())).copied().unwrap_or(UNLINKED);
        let block = &mut self.blocks[from as usize];
        if is_elsewhere {
            block.target = (self.address, at)
        } else {
            block.next = at
        }
        at
    }

    /// The position of the block at the program counter. A delay slot is `alone`, since a jump takes effect after it.
    #[inline(never)]
    fn position(&mut self, alone: bool) -> Result<u32, Stop> {
        if let Some(&at) = self.positions.get(&(self.address, alone)) {
            return Ok(at);
        }
        let mut block = self.translate(self.address)?;
        // An instruction that can't run is reported only if it is reached.
        while !alone
            && block.is_open()
            && block.members.len() < LONGEST_BLOCK
            && let Ok(next) = self.translate(block.onward)
        {
            block.append(next);
        }
        let code = &mut self.machine.code;
        let start = if code.is_empty() { self.address } else { code.start.min(self.address) };
        *code = start..code.end.max(block.onward);
        let at = self.blocks.len() as u32;
        pages(self.address..block.onward).for_each(|page| self.by_page.entry(page).or_default().push(at));
        self.positions.insert((self.address, alone), at);
        self.blocks.push(block);
        Ok(at)
    }

    pub(crate) fn decode(&mut self, address: u64) -> Option<Decoded<'s>> {
        self.decoder.decode(self.machine.memory.from(address))
    }

    /// A block of one instruction.
    fn translate(&mut self, address: u64) -> Result<Block, Stop> {
        let (isa, hardware) = (self.isa, self.hardware);
        let illegal = |message: String| Stop::Fault(Fault::IllegalInstruction, message);
        let Some(decoded) = &self.decode(address) else {
            return Err(match self.machine.memory.region_at(address) {
                Some(_) => illegal("the bytes here are no instruction of the description".into()),
                None => Stop::Fault(
                    Fault::BadAccess,
                    "the program goes to an address where there is no memory".into(),
                ),
            });
        };
        let (id, mask) = (decoded.variant.id.instruction, low_mask(isa.description.pointer.bits()) as u64);
        let name = &isa.set[id].definition.name;
        let behaviour = hardware.behaviours[id.index()].as_ref().filter(|_| isa.set[id].role != Role::Prefix);
        let behaviour =
            behaviour.ok_or_else(|| illegal(format!("`{name}` has no `does`, so it can't be simulated")))?;
        let after =
            |address: u64, decoded: &Decoded| address.wrapping_add(decoded.layout.length.into()) & mask;
        let (onward, has_delay_slot) = (after(address, decoded), isa.set[id].delay_slot);
        let beyond = after(onward, &self.decode(onward).unwrap_or(*decoded));
        let next_address = if has_delay_slot { beyond } else { onward };
        let (registers, mode) = (&self.registers, self.mode);
        let execution = Execution { isa, hardware, registers, mode, decoded, address, next_address };
        if execution.shares_result(behaviour) {
            let why = "its `sem` doesn't say what happens when these operands share a register";
            return Err(illegal(format!("`{name}` can't be simulated: {why}")));
        }
        let translation = translate(execution, behaviour, &mut self.machine.cells)
            .map_err(|why| illegal(format!("`{name}` can't be simulated: {why}")))?;
        let members = vec![Member { address, cycles: behaviour.cycles, ops: translation.ops.len() }];
        let (runs, next, target) = ([0; 2], UNLINKED, (0, UNLINKED));
        Ok(Block { translation, members, onward, beyond, has_delay_slot, runs, next, target })
    }

    /// Throws every translation away if the program has changed the bytes of any, and says whether it did.
    #[cold]
    fn forget_overwritten_code(&mut self) -> bool {
        let is_stale = std::mem::take(&mut self.machine.overwritten).into_iter().any(|written| {
            let near = pages(written.clone()).filter_map(|page| self.by_page.get(&page)).flatten();
            let mut blocks = near.map(|&at| &self.blocks[at as usize]);
            blocks.any(|block| block.members[0].address < written.end && written.start < block.onward)
        });
        if is_stale {
            self.retired = self.profile();
            (self.blocks, self.positions, self.by_page, self.machine.code) = Default::default();
        }
        is_stale
    }

    pub(crate) fn profile(&self) -> Profile {
        let mut profile = self.retired.clone();
        self.blocks.iter().for_each(|block| block.count(&mut profile));
        profile
    }

    /// The cells that an instruction which has run alone may have written, each with its width and its value.
    pub(crate) fn written_at(&mut self, address: u64) -> Vec<(Cell, u32, u128)> {
        let at = self.positions.get(&(address, true));
        let writes = at.into_iter().flat_map(|&at| &self.blocks[at as usize].translation.writes);
        let cells = &mut self.machine.cells;
        let with_value = |&(cell, width): &(Cell, u32)| {
            let index = cells.of(cell, width);
            (cell, width, cells.values[index as usize])
        };
        writes.map(with_value).collect()
    }

    pub(crate) fn register(&mut self, register: RegId) -> Option<u128> {
        let (registers, cells) = (&self.registers, &mut self.machine.cells);
        let whole = registers.pieces(register).ok()?.iter().rev().fold(0, |high: u128, &piece| {
            let index = cells.of(Cell::Register(piece), registers.width(piece));
            high.unbounded_shl(registers.width(piece)) | cells.values[index as usize]
        });
        Some(self.isa.description[register].wired().map_or(whole, i128::cast_unsigned))
    }

    pub(crate) fn set_register(&mut self, register: RegId, mut value: u128) {
        for &piece in self.registers.pieces(register).unwrap_or_default() {
            let width = self.registers.width(piece);
            let index = self.machine.cells.of(Cell::Register(piece), width);
            self.machine.cells.values[index as usize] = value & low_mask(width);
            value = value.unbounded_shr(width);
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.machine.console.output.flush()
    }
}

fn pages(bytes: Range<u64>) -> Range<u64> {
    bytes.start / PAGE_BYTES..bytes.end.div_ceil(PAGE_BYTES)
}
