//! Moves each relocation for the high half of an address to just before the one for its low half, which holds the rest
//! of its addend.

use assembly::Isa;
use rustc_hash::{FxHashMap, FxHashSet};

use super::relocations::Relocation;
use crate::Error;

/// Most partners are among so many of the next relocations, and are found without a table.
const NEARBY: usize = 8;

/// `all` are in the order of their offsets.
pub fn in_order(isa: &Isa, all: &mut [Relocation]) -> Result<(), Error> {
    // Each is the position of a partner, and of what goes before that.
    let (mut moves, mut distant) = (Vec::new(), Vec::new());
    for (at, high) in all.iter().enumerate() {
        let Some(partner) = isa.set[high.fixup].paired_with else { continue };
        let is_exact =
            |low: &Relocation| (low.fixup, low.target, low.addend) == (partner, high.target, high.addend);
        match all[at..].iter().take(NEARBY).position(is_exact) {
            Some(distance) => moves.push((at + distance, at)),
            None => distant.push(at),
        }
    }
    add_distant(isa, all, &distant, &mut moves)?;
    // Most are in their places already.
    moves.retain(|&(partner, at)| partner != at && partner != at + 1);
    move_before(all, moves);
    Ok(())
}

/// Each move has the position of what stays, and of what goes just before that.
fn move_before<T: Copy>(all: &mut [T], mut moves: Vec<(usize, usize)>) {
    moves.sort_unstable_by_key(|&(_, at)| at);
    let left = |partner: usize| partner - moves.partition_point(|&(_, at)| at < partner);
    let mut arrivals = Vec::from_iter(moves.iter().map(|&(partner, at)| (left(partner), all[at])));
    arrivals.sort_by_key(|&(place, _)| place);
    // Those that stay close up, and then make room from the last to the first.
    let ends = moves.iter().skip(1).map(|&(_, at)| at).chain([all.len()]);
    for (gone, (&(_, at), end)) in moves.iter().zip(ends).enumerate() {
        all.copy_within(at + 1..end, at - gone);
    }
    let mut end = all.len() - moves.len();
    for (earlier, &(place, item)) in arrivals.iter().enumerate().rev() {
        all.copy_within(place..end, place + earlier + 1);
        (all[place + earlier], end) = (item, place);
    }
}

fn add_distant(
    isa: &Isa,
    all: &[Relocation],
    distant: &[usize],
    moves: &mut Vec<(usize, usize)>,
) -> Result<(), Error> {
    if distant.is_empty() {
        return Ok(());
    }
    let partner_of = |high: &Relocation| isa.set[high.fixup].paired_with.expect("only such are looked for");
    let wanted = FxHashSet::from_iter(distant.iter().map(|&at| (partner_of(&all[at]), all[at].target)));
    let mut exact: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    let mut by_target: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    let mut is_partner = vec![false; isa.set.fixups.len()];
    wanted.iter().for_each(|(fixup, _)| is_partner[fixup.index()] = true);
    let is_wanted =
        |low: &Relocation| is_partner[low.fixup.index()] && wanted.contains(&(low.fixup, low.target));
    for (at, low) in all.iter().enumerate().filter(|(_, it)| is_wanted(it)) {
        exact.entry((low.fixup, low.target, low.addend)).or_default().push(at);
        by_target.entry((low.fixup, low.target)).or_default().push(at);
    }
    for &at in distant {
        let high = &all[at];
        let (fixup, partner) = (&isa.set[high.fixup], partner_of(high));
        let nearest =
            |places: &Vec<usize>| places[places.partition_point(|&it| it < at).min(places.len() - 1)];
        // Failing that, the halves still add up if the other addend has the same high half.
        let is_close =
            |&low: &usize| isa.call(&fixup.value, all[low].addend) == isa.call(&fixup.value, high.addend);
        let close = || by_target.get(&(partner, high.target)).map(nearest).filter(is_close);
        match exact.get(&(partner, high.target, high.addend)).map(nearest).or_else(close) {
            Some(low) => moves.push((low, at)),
            None if high.addend == 0 => {}
            None => {
                let message =
                    format!("this needs a `{}` for the same address in its section", isa.set[partner].name);
                return Err(Error::new(high.site, message));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::move_before;

    #[test]
    fn items_move_in_either_direction_and_keep_their_order() {
        let mut letters = *b"aXbYcZ";
        move_before(&mut letters, vec![(1, 4), (5, 2), (5, 0)]);
        assert_eq!(&letters, b"cXYabZ");
    }
}
