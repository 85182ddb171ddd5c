//! Which registers are taken at each position, with quick answers for long ranges.

use super::Mask;
use crate::refill;

const CHUNK: usize = 32;

#[derive(Default)]
pub struct Occupancy {
    positions: Vec<Mask>,
    /// For each chunk of positions, the registers taken somewhere in it, and those taken throughout.
    chunks: Vec<(Mask, Mask)>,
}

impl Occupancy {
    pub fn reset(&mut self, positions: usize) {
        refill(&mut self.positions, positions.next_multiple_of(CHUNK), 0);
        refill(&mut self.chunks, positions.div_ceil(CHUNK), (0, 0));
    }

    pub fn take(&mut self, (start, end): (u32, u32), mask: Mask) {
        for (chunk, part) in pieces(start, end) {
            self.chunks[chunk].0 |= mask;
            if part.len() == CHUNK {
                self.chunks[chunk].1 |= mask;
            } else {
                self.positions[part].iter_mut().for_each(|taken| *taken |= mask);
            }
        }
    }

    /// Those of `free` that are free throughout the range.
    #[inline]
    pub fn free_in(&self, (start, end): (u32, u32), mut free: Mask) -> Mask {
        for (chunk, part) in pieces(start, end.min(self.positions.len() as u32)) {
            let (somewhere, throughout) = self.chunks[chunk];
            if part.len() == CHUNK {
                free &= !somewhere;
            } else if somewhere & free != 0 {
                free &= !self.positions[part].iter().fold(throughout, |all, taken| all | taken);
            }
            if free == 0 {
                break;
            }
        }
        free
    }
}

/// The part of the range in each chunk that it touches.
#[inline]
fn pieces(start: u32, end: u32) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
    let (start, end) = (start as usize, end as usize);
    let chunks = if start < end { start / CHUNK..end.div_ceil(CHUNK) } else { 0..0 };
    chunks.map(move |chunk| (chunk, start.max(chunk * CHUNK)..end.min((chunk + 1) * CHUNK)))
}
