//! What one ALU group can read. The finisher packs within these limits, and the simulator refuses what breaks them.
//!
//! Registers are read over three cycles, one register for each channel in each. An instruction's *bank swizzle*
//! says in which cycle it reads each of its sources.

use smallvec::SmallVec;

use crate::isa::{SWIZZLES, TRANS};
use crate::listing::{Alu, Place, Register};

/// The literals, and the half-lines of constant buffers, that the hardware can read for one group.
pub const LITERALS: usize = 4;
pub const HALF_LINES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Read {
    Register {
        number: u32,
        channel: u8,
    },
    /// A result of the group before, or the head of the local memory's queue.
    Forwarded,
    /// An inline constant, a literal or a word of a constant buffer.
    Constant,
}

pub type Reads = SmallVec<[Read; 3]>;

pub fn reads(inst: &Alu) -> Reads {
    let read = |place| match place {
        Place::Register(Register { number, channel }) => Read::Register { number, channel },
        // It may be any register, so it shares a port with none.
        Place::Indexed(Register { number, channel }) => Read::Register { number: !number, channel },
        Place::Previous(_) | Place::Queue => Read::Forwarded,
        Place::Inline(_) | Place::Literal(_) | Place::Cached { .. } => Read::Constant,
    };
    inst.sources.iter().map(|source| read(source.place)).collect()
}

/// The register that each channel reads in each cycle.
#[derive(Clone, Copy, Default)]
pub struct Ports([[Option<u32>; 4]; 3]);

impl Ports {
    /// The ports with one more instruction's reads, if they fit.
    pub fn with(mut self, slot: usize, reads: &[Read], swizzle: u8) -> Option<Ports> {
        let (_, vector, trans) = SWIZZLES[usize::from(swizzle)];
        let cycles = if slot == TRANS { trans? } else { vector };
        // The transcendental slot spends its first cycles on constants.
        let constants =
            if slot == TRANS { reads.iter().filter(|&&read| read == Read::Constant).count() } else { 0 };
        if constants > 2 {
            return None;
        }
        for (index, (&read, cycle)) in reads.iter().zip(cycles.map(usize::from)).enumerate() {
            if read != Read::Constant && cycle < constants {
                return None;
            }
            let repeats_first = slot != TRANS && index == 1 && read == reads[0];
            if let Read::Register { number, channel } = read
                && !repeats_first
                && *self.0[cycle][usize::from(channel)].get_or_insert(number) != number
            {
                return None;
            }
        }
        Some(self)
    }
}

/// A swizzle for each slot under which all of their reads fit.
pub fn find_swizzles(slots: &[Reads; 5]) -> Option<[u8; 5]> {
    fn search(slots: &[Reads; 5], left: usize, ports: Ports, chosen: &mut [u8; 5]) -> bool {
        let Some(slot) = left.checked_sub(1) else { return true };
        let is_free = slot != TRANS && !slots[slot].iter().any(|read| matches!(read, Read::Register { .. }));
        let choices = if is_free || slots[slot].is_empty() { 1 } else { SWIZZLES.len() as u8 };
        (0..choices).any(|swizzle| {
            chosen[slot] = swizzle;
            ports.with(slot, &slots[slot], swizzle).is_some_and(|ports| search(slots, slot, ports, chosen))
        })
    }
    let mut chosen = [0; 5];
    search(slots, slots.len(), Ports::default(), &mut chosen).then_some(chosen)
}

/// The entries of the hardware's stack for this many open loops and pushed masks. Four masks share an entry, and
/// the first takes the room of two.
pub fn stack_entries(loops: u32, masks: u32) -> u32 {
    loops + if masks == 0 { 0 } else { (masks + 1).div_ceil(4) }
}
