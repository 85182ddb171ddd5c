//! Relates the webs that are copied to or from the halves of a pair, so that they can be given registers which make
//! those copies needless.

use super::webs::{Web, Webs};
use super::{Bank, Mask, bit};
use crate::pairs;

#[derive(Default)]
pub struct Partners(Vec<Link>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    web: usize,
    partner: usize,
    half: u8,
}

impl Partners {
    pub(super) fn find(&mut self, bank: Bank, webs: &Webs) {
        self.0.clear();
        for &(single, pair, half) in bank.problem.half_copies.iter().filter(|it| it.0.bank() == bank.id) {
            let [single, pair] = [single, pair].map(|value| webs.leader(value.index()));
            self.0.extend([
                Link { web: single, partner: pair, half },
                Link { web: pair, partner: single, half },
            ]);
        }
        self.0.sort_unstable();
    }

    /// For each partner of a web, the registers that line up with those which `registers` gives for the partner.
    pub fn lined_up<'a>(
        &'a self,
        webs: &'a Webs,
        web: usize,
        registers: impl Fn(&Web) -> Mask + 'a,
    ) -> impl Iterator<Item = Mask> + 'a {
        let links = self.0[self.0.partition_point(|link| link.web < web)..].iter();
        links.take_while(move |link| link.web == web).map(move |link| {
            let partner = &webs.list[link.partner];
            let line_up = if partner.width.is_pair { pairs::halves } else { pairs::having };
            line_up(registers(partner), link.half)
        })
    }

    /// The registers that line up with where a web's partners are assigned, or else with their hints.
    pub fn wanted(&self, webs: &Webs, web: usize) -> [Mask; 2] {
        let all =
            |registers: fn(&Web) -> Mask| self.lined_up(webs, web, registers).fold(0, |all, it| all | it);
        [all(|partner| bit(partner.assigned)), all(|partner| bit(partner.hint.reg))]
    }
}
