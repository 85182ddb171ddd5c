//! The registers that can be allocated, sets of them, and the units by which they overlap.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use smallvec::SmallVec;

/// The most banks that a description may have.
pub const MAX_BANKS: usize = dag_core::description::MAX_BANKS;

/// A set of the registers of one bank, with a bit for each.
pub type Mask = u64;

/// The mask of one register, which is empty for a number that no register has.
#[inline]
pub(crate) fn bit(reg: u8) -> Mask {
    1u64.checked_shl(reg.into()).unwrap_or(0)
}

#[inline]
pub(crate) fn first(mask: Mask) -> Option<u8> {
    (mask != 0).then(|| mask.trailing_zeros() as u8)
}

#[inline]
pub(crate) fn members(mut mask: Mask) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || first(mask).inspect(|_| mask &= mask - 1))
}

dag_core::id! {
    /// A bank: registers among which a value can be copied freely. It indexes `Description::banks`.
    BankId(u8);
    /// A piece of the register file that is only ever written whole.
    Unit(u16);
}

/// A physical register that can be allocated: a bank, and a place in that bank's order of allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PReg(u16);

impl PReg {
    /// Every `index` is less than this.
    pub const COUNT: usize = MAX_BANKS * Mask::BITS as usize;

    #[inline]
    pub fn new(bank: BankId, number: u8) -> PReg {
        debug_assert!(bank.index() < MAX_BANKS && u32::from(number) < Mask::BITS);
        PReg(u16::from(bank.0) * Mask::BITS as u16 + u16::from(number))
    }

    #[inline]
    pub fn from_index(index: usize) -> PReg {
        PReg(index as u16)
    }

    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0) % PReg::COUNT
    }

    #[inline]
    pub fn bank(self) -> BankId {
        BankId::new(self.index() / Mask::BITS as usize)
    }

    /// Its place in its bank.
    #[inline]
    pub fn number(self) -> u8 {
        (self.0 % Mask::BITS as u16) as u8
    }

    /// The mask that has only this register.
    #[inline]
    pub fn bit(self) -> Mask {
        1 << self.number()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet([Mask; MAX_BANKS]);

impl RegSet {
    pub const EMPTY: RegSet = RegSet([0; MAX_BANKS]);

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, mask| all | mask) == 0
    }

    #[inline]
    pub fn contains(&self, preg: PReg) -> bool {
        self.0[preg.bank().index()] & preg.bit() != 0
    }

    #[inline]
    pub fn insert(&mut self, preg: PReg) {
        self.0[preg.bank().index()] |= preg.bit();
    }

    #[inline]
    pub fn remove(&mut self, preg: PReg) {
        self.0[preg.bank().index()] &= !preg.bit();
    }

    /// Its members in one bank.
    #[inline]
    pub fn mask(&self, bank: BankId) -> Mask {
        self.0[bank.index() % MAX_BANKS]
    }

    /// The set with the members of some banks changed. `banks` has a bit for each of those.
    #[inline]
    pub fn map_banks(mut self, mut banks: u8, change: fn(Mask) -> Mask) -> RegSet {
        while banks != 0 {
            let mask = &mut self.0[banks.trailing_zeros() as usize];
            (*mask, banks) = (change(*mask), banks & (banks - 1));
        }
        self
    }

    /// Its members, bank by bank, in the order of allocation.
    pub fn iter(mut self) -> impl Iterator<Item = PReg> {
        let mut bank = 0;
        std::iter::from_fn(move || {
            while *self.0.get(bank)? == 0 {
                bank += 1;
            }
            let preg = PReg::new(BankId::new(bank), self.0[bank].trailing_zeros() as u8);
            self.0[bank] &= !preg.bit();
            Some(preg)
        })
    }
}

impl FromIterator<PReg> for RegSet {
    fn from_iter<I: IntoIterator<Item = PReg>>(pregs: I) -> RegSet {
        let mut set = RegSet::EMPTY;
        pregs.into_iter().for_each(|preg| set.insert(preg));
        set
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(std::array::from_fn(|bank| self.0[bank] | other.0[bank]))
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: RegSet) {
        *self = *self | other;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(std::array::from_fn(|bank| self.0[bank] & other.0[bank]))
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    #[inline]
    fn sub(self, other: RegSet) -> RegSet {
        RegSet(std::array::from_fn(|bank| self.0[bank] & !other.0[bank]))
    }
}

/// The units that each register is made of. Two registers overlap exactly when they share a unit.
#[derive(Default)]
pub struct Units {
    by_register: Vec<SmallVec<[Unit; 4]>>,
    /// For each unit, the registers that contain it.
    owners: Vec<SmallVec<[PReg; 4]>>,
}

impl Units {
    pub fn add(&mut self, preg: PReg, units: impl IntoIterator<Item = Unit>) {
        self.by_register.resize(self.by_register.len().max(preg.index() + 1), SmallVec::new());
        for unit in units {
            self.by_register[preg.index()].push(unit);
            self.owners.resize(self.owners.len().max(unit.index() + 1), SmallVec::new());
            self.owners[unit.index()].push(preg);
        }
    }

    /// Every unit of a register is less than this.
    pub fn count(&self) -> usize {
        self.owners.len()
    }

    pub fn of(&self, preg: PReg) -> &[Unit] {
        self.by_register.get(preg.index()).map_or(&[], |units| units)
    }

    /// The registers that change when this unit is written.
    pub fn owners(&self, unit: Unit) -> &[PReg] {
        self.owners.get(unit.index()).map_or(&[], |owners| owners)
    }

    /// One of the two registers that a pair is made of. The low half is 0.
    pub fn half(&self, pair: PReg, half: usize) -> Option<PReg> {
        let own = self.of(pair);
        let unit = *own.get(half * own.len() / 2)?;
        self.owners(unit).iter().copied().find(|&other| self.of(other).len() < own.len())
    }

    pub fn overlap(&self, a: PReg, b: PReg) -> bool {
        self.of(a).iter().any(|unit| self.of(b).contains(unit))
    }
}
