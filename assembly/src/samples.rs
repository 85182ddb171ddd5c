//! Operands to try.

use dag_core::id::ImmId;

use crate::Isa;
use crate::decode::Decoded;
use crate::layout::{Layout, Variant};

/// The largest alignment, as a logarithm, for which the greatest value of a range is among the boundaries.
const MOST_LOW_ZEROS: u32 = 4;

/// The numbers of so many bits at which a range is likely to start or end, in order.
pub fn boundaries(bits: u32) -> Vec<i64> {
    let bits = bits.min(64);
    let near = |power: i128| {
        let below = (0..=MOST_LOW_ZEROS).map(move |zeros| power - (1 << zeros));
        below.chain([power, power + 1, -power, -power - 1, 1 - power])
    };
    let held = -(1 << (bits - 1))..1 << (bits - 1);
    let all = (0..bits).flat_map(|log2| near(1 << log2)).filter(|value| held.contains(value));
    let mut all: Vec<i64> = all.map(|value| value as i64).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// The boundaries that an `Imm` accepts.
pub fn accepted(isa: &Isa, imm: ImmId) -> Vec<i64> {
    let mut values = boundaries(isa.description[imm].ty.bits());
    values.retain(|&value| isa.accepts(imm, value));
    values
}

/// Operands for a layout, if the bits that are drawn give any. Each field is often at one of its boundaries.
pub fn draw<'i>(
    isa: &Isa,
    variant: &'i Variant,
    layout: &'i Layout,
    mode: u128,
    random: &mut dyn FnMut() -> u64,
) -> Option<Decoded<'i>> {
    let mut image = layout.constant;
    for field in &layout.fields {
        let top = 1 << field.stored.ilog2();
        let bits = match random() % 12 {
            0 => 0,
            1 => u64::MAX,
            2 => top,
            3 => !top,
            4 | 5 => 1 << (random() % u64::from(top.ilog2() + 1)),
            _ => random(),
        };
        image |= field.store(((bits & field.stored) ^ field.sign).wrapping_sub(field.sign) as i64)?;
    }
    layout.decode(isa, variant, image, mode)
}
