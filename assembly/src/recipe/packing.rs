//! The short cut for an instruction that has no real choice of encodings, as most of a fixed width haven't. It tests and
//! places each operand in one step.

use super::follow::Operands;
use super::format::{Link, Lookup, MISFIT, NumberTest, PackedNumber, Packing, Reader, Run, Ways};
use super::ways::{Column, Reduced};

const FIRST_WAY: Ways = 1;

/// What a [`Packing`] is made of.
pub struct Packed {
    pub image: u64,
    pub length: u8,
    /// For each of the line's columns.
    pub tables: Vec<Vec<u64>>,
    pub numbers: Vec<PackedNumber>,
}

/// The image and its length, if every operand is a number that fits.
#[inline(always)]
pub fn packed_image<E>(pool: Reader, packing: Link, operands: &impl Operands<E>) -> Option<(u64, u8)> {
    let mut reader = pool.at(packing);
    let Packing { mut image, length, lookups, numbers } = reader.one();
    for Lookup { position, count, least, table } in reader.many(lookups) {
        let index = operands.number(position.into())?.wrapping_sub(least) as u64;
        let bits: u64 = pool.item(table, (index < count.into()).then_some(index as u32)?);
        image ^= (bits != MISFIT).then_some(bits)?;
    }
    for PackedNumber { position, shift, least, most, mask } in reader.many(numbers) {
        let number = operands.number(position.into()).filter(|it| it.wrapping_sub(least) as u64 <= most)?;
        image ^= (number as u64 & mask).wrapping_shl(shift.into());
    }
    Some((image, length))
}

/// It gives nothing unless the first way takes every register, and its other tests only bound the numbers that it stores.
pub fn pack(line: &Reduced) -> Option<Packed> {
    let way = line.ways.first()?.as_ref().filter(|way| line.symbol.is_none() && way.layout.length < 8)?;
    let mut others =
        line.mode_tests.iter().map(|it| it.others).chain(line.pair_tests.iter().map(|it| it.others));
    others.all(|others| others & FIRST_WAY != 0).then_some(())?;
    let tests = Vec::from_iter(line.number_tests.iter().filter(|test| test.others & FIRST_WAY == 0));
    tests.iter().all(|test| way.runs.iter().any(|run| run.position == test.position)).then_some(())?;
    Some(Packed {
        image: way.image as u64,
        length: way.layout.length,
        tables: line
            .columns
            .iter()
            .zip(&way.tables)
            .map(|(column, bits)| table(column, bits))
            .collect::<Option<_>>()?,
        numbers: way.runs.iter().map(|&run| number(run, &tests)).collect::<Option<_>>()?,
    })
}

fn table(column: &Column, bits: &[u64]) -> Option<Vec<u64>> {
    let entry = |(&ways, &bits): (&Ways, _)| {
        if ways == 0 { Some(MISFIT) } else { (ways & FIRST_WAY != 0).then_some(bits) }
    };
    column.ways.iter().zip(bits).map(entry).collect()
}

/// The range is one in which all tests hold, though they may hold outside it too.
fn number(run: Run, tests: &[&NumberTest]) -> Option<PackedNumber> {
    (run.from == 0).then_some(())?;
    let (mut least, mut most) = (i128::from(i64::MIN), i128::from(i64::MAX));
    for test in tests.iter().filter(|test| test.position == run.position) {
        (test.zeros.leading_ones() == test.zeros.count_ones()).then_some(())?;
        let (start, width) = (-i128::from(test.bias), test.most.min(!test.zeros));
        least = least.max(start).max((i64::MIN >> test.unused).into());
        most = most.min(start + i128::from(width)).min((i64::MAX >> test.unused).into());
    }
    let (least, most) = (least.try_into().ok()?, (most - least).try_into().ok()?);
    Some(PackedNumber { position: run.position, shift: run.to, least, most, mask: run.mask })
}
