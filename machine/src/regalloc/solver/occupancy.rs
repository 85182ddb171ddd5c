//! Which registers are taken at each position, with quick answers for long ranges.

use std::ops::Range;

use super::Mask;
use crate::refill;

const CHUNK: usize = 32;

#[derive(Default)]
pub struct Occupancy {
    positions: Vec<Mask>,
    /// For each chunk of positions, the registers taken throughout it, which `positions` leaves out.
    throughout: Vec<Mask>,
    /// A binary tree with a leaf for each chunk, last: the registers taken somewhere below each node.
    somewhere: Vec<Mask>,
}

impl Occupancy {
    pub fn reset(&mut self, positions: usize) {
        let chunks = positions.div_ceil(CHUNK);
        refill(&mut self.positions, chunks * CHUNK, 0);
        refill(&mut self.throughout, chunks, 0);
        refill(&mut self.somewhere, 2 * chunks, 0);
    }

    pub fn take(&mut self, (start, end): (u32, u32), mask: Mask) {
        let (start, end) = (start as usize, end as usize);
        for chunk in start / CHUNK..end.div_ceil(CHUNK) {
            let part = start.max(chunk * CHUNK)..end.min((chunk + 1) * CHUNK);
            if part.len() == CHUNK {
                self.throughout[chunk] |= mask;
            } else {
                self.positions[part].iter_mut().for_each(|taken| *taken |= mask);
            }
            let mut node = self.throughout.len() + chunk;
            while node > 0 && self.somewhere[node] & mask != mask {
                self.somewhere[node] |= mask;
                node /= 2;
            }
        }
    }

    /// Those of `free` that are free throughout the range.
    #[inline]
    pub fn free_in(&self, (start, end): (u32, u32), free: Mask) -> Mask {
        let (start, end) = (start as usize, self.positions.len().min(end as usize));
        let whole = start.div_ceil(CHUNK)..end / CHUNK;
        if whole.start > whole.end {
            return self.free_in_chunk(start..end, free);
        }
        let free = self.free_in_chunk(start..whole.start * CHUNK, free);
        let mut free = self.free_in_chunk(whole.end * CHUNK..end, free);
        let (mut low, mut high) = (self.throughout.len() + whole.start, self.throughout.len() + whole.end);
        while low < high && free != 0 {
            free &= !if low % 2 == 1 { self.somewhere[low] } else { 0 };
            free &= !if high % 2 == 1 { self.somewhere[high - 1] } else { 0 };
            (low, high) = (low.div_ceil(2), high / 2);
        }
        free
    }

    #[inline]
    fn free_in_chunk(&self, part: Range<usize>, free: Mask) -> Mask {
        let chunk = part.start / CHUNK;
        if part.is_empty() || self.somewhere[self.throughout.len() + chunk] & free == 0 {
            return free;
        }
        free & !self.positions[part].iter().fold(self.throughout[chunk], |all, taken| all | taken)
    }
}

#[cfg(test)]
mod tests {
    use super::Occupancy;

    #[test]
    fn a_register_is_free_exactly_outside_its_range() {
        let taken = [(0, 1), (31, 33), (40, 200), (96, 128), (329, 330)];
        let mut occupancy = Occupancy::default();
        occupancy.reset(330);
        taken.iter().enumerate().for_each(|(reg, &range)| occupancy.take(range, 1 << reg));
        for (start, end) in (0..330).flat_map(|start| (start + 1..340).map(move |end| (start, end))) {
            let apart = taken.iter().enumerate().filter(|(_, range)| range.1 <= start || end <= range.0);
            assert_eq!(
                occupancy.free_in((start, end), 31),
                apart.map(|(reg, _)| 1 << reg).sum(),
                "{start}..{end}"
            );
        }
    }
}
