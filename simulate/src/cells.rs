//! The one array that holds registers, constants and temporary values, so that every operand is an index.

use assembly::execute::Cell;
use dag_core::ty::low_mask;
use fastrand::Rng;
use rustc_hash::FxHashMap;

pub type Index = u32;

pub struct Cells {
    /// A value has no bits beyond its width.
    pub values: Vec<u128>,
    /// It stands for what the description leaves unknown. Its seed is fixed, so a run can be repeated.
    pub noise: Rng,
    of_machine: FxHashMap<Cell, Index>,
    constants: FxHashMap<u128, Index>,
    temporaries: Vec<Index>,
}

impl Cells {
    /// The index that an unused operand has.
    pub const ZERO: Index = 0;

    pub fn new() -> Cells {
        let (of_machine, temporaries) = Default::default();
        let constants = FxHashMap::from_iter([(0, Cells::ZERO)]);
        Cells { values: vec![0], noise: Rng::with_seed(1), of_machine, constants, temporaries }
    }

    /// A register starts with any value.
    pub fn of(&mut self, cell: Cell, width: u32) -> Index {
        *self
            .of_machine
            .entry(cell)
            .or_insert_with(|| push(&mut self.values, self.noise.u128(..) & low_mask(width)))
    }

    pub fn constant(&mut self, value: u128) -> Index {
        *self.constants.entry(value).or_insert_with(|| push(&mut self.values, value))
    }

    /// All instructions share these.
    pub fn temporary(&mut self, number: usize) -> Index {
        while self.temporaries.len() <= number {
            self.temporaries.push(push(&mut self.values, 0));
        }
        self.temporaries[number]
    }

    pub fn is_temporary(&self, index: Index) -> bool {
        self.temporaries.contains(&index)
    }
}

fn push(values: &mut Vec<u128>, value: u128) -> Index {
    values.push(value);
    (values.len() - 1) as Index
}
