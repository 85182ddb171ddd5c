//! Moves each relocation for the high half of an address to just before the one for its low half, which holds the rest
//! of its addend.

use assembly::Isa;
use rustc_hash::{FxHashMap, FxHashSet};

use super::relocations::Relocation;
use crate::Error;

/// Most partners are among so many of the next relocations, and are found without a table.
const NEARBY: usize = 8;

/// `all` are in the order of their offsets.
pub fn in_order(isa: &Isa, all: Vec<Relocation>) -> Result<Vec<Relocation>, Error> {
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
    add_distant(isa, &all, &distant, &mut moves)?;
    // Most are in their places already.
    moves.retain(|&(partner, at)| partner != at && partner != at + 1);
    if moves.is_empty() {
        return Ok(all);
    }
    // A relocation leaves its own place before another takes that.
    let steps = moves.iter().flat_map(|&(partner, at)| [(at, None), (partner, Some(at))]);
    let mut steps = Vec::from_iter(steps);
    steps.sort();
    let (mut ordered, mut done) = (Vec::with_capacity(all.len()), 0);
    for (place, arriving) in steps {
        ordered.extend_from_slice(&all[done..place.max(done)]);
        done = done.max(place + usize::from(arriving.is_none()));
        ordered.extend(arriving.map(|at| all[at]));
    }
    ordered.extend_from_slice(&all[done..]);
    Ok(ordered)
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
