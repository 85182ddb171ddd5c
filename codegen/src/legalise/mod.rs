//! Makes the nodes for operations on values of any type, out of types that have registers.
//!
//! It promotes odd widths, splits wide integers, flattens aggregates, and splits, widens or unrolls vectors. A value is
//! a [`Val`], a list of parts. Of the IR it knows the types and the names of operations, but no instruction, block or
//! function. For a stack slot or a library routine it turns to its [`Host`].
//!
//! Errors are sticky: the first is kept, and the operation carries on with any value.

mod aggregate;
mod cast;
mod constants;
mod copy;
mod float;
mod integer;
mod lanewise;
mod memory;
mod nodes;
mod one_bit;
mod opcodes;
mod pieces;
mod restrictions;
mod runtime;
mod shape;
#[cfg(test)]
mod tests;
mod undefined;
mod value;
mod vector;

use std::cell::RefCell;
use std::fmt::Display;

use dag_core::description::Description;
use dag_core::id::SlotId;
use dag_core::ty::Ty;
use dag_core::{Dag, Mode, Target};
use llvm_reader as ir;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use self::copy::MOST_STORES;
pub(crate) use self::integer::{is_remainder, is_signed_division};
pub(crate) use self::lanewise::Lanewise;
pub(crate) use self::memory::Address;
pub(crate) use self::opcodes::{is_signed, operation};
pub(crate) use self::pieces::{Extension, side_by_side};
pub(crate) use self::restrictions::{Restrictions, forbidden};
pub(crate) use self::value::{Part, Parts, Upper, Val};
use self::vector::Masks;
pub(crate) use self::vector::{Places, Terms};
use crate::failure::Failure;

/// The most nodes in all the graphs of one function, from building to selection. So many take about 1.5 GB.
const MAX_NODES: usize = 1 << 22;

pub(crate) const NO_FLAGS: ir::Flags = ir::Flags::empty();

/// What lies outside the graph.
pub(crate) trait Host<'a>: Sized {
    /// Room on the stack, which nothing else uses.
    fn new_slot(&mut self, size: u64, align: u64) -> SlotId;

    /// Adds a call to the legaliser's graph, and gives its result.
    fn call(legaliser: &mut Legaliser<'a, Self>, call: RoutineCall) -> Val;
}

/// A call of a C routine. A narrow integer is passed extended as its `upper` says.
#[derive(Clone, Copy)]
pub(crate) struct RoutineCall<'c> {
    pub name: &'c str,
    pub arguments: &'c [Val],
    pub result: ir::Type,
    /// It has no side effects, so it may be shared or dropped.
    pub pure: bool,
}

pub(crate) struct Legaliser<'a, H> {
    pub graph: &'a mut Dag,
    pub host: H,
    pub target: &'a Target,
    description: &'a Description,
    pub types: &'a ir::Types,
    pub mode: Mode,
    pub restrictions: Restrictions,
    /// How many times its least length a scalable vector has.
    pub vscale: u32,
    pub pointer: Ty,
    pub boolean: Ty,
    /// The widest scalar integer type that has registers.
    pub word: Ty,
    /// All of them, narrowest first.
    integers: SmallVec<[Ty; 4]>,

    part_counts: RefCell<FxHashMap<ir::Type, usize>>,
    /// For a struct, where the parts of each field start.
    field_starts: RefCell<FxHashMap<ir::Type, Vec<usize>>>,
    masks: Masks,
    /// Where the current operation is in the source.
    location: u32,
    /// How many pairs of words the current operation has multiplied.
    word_products: usize,
    /// How many more nodes the function may have, beside those of the graphs that have been compiled.
    pub room: usize,
    pub error: Option<Failure>,
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub fn new(target: &'a Target, mode: Mode, types: &'a ir::Types, graph: &'a mut Dag, host: H) -> Self {
        let description = &target.description;
        let legal = description.legal.iter().map(|&(ty, _)| ty);
        let mut integers: SmallVec<[Ty; 4]> = legal.filter(|ty| ty.is_int() && !ty.is_vector()).collect();
        integers.sort_by_key(|ty| ty.bits());
        graph.set_moves_loads(mode.optimize);
        Legaliser {
            graph,
            host,
            target,
            description,
            types,
            mode,
            restrictions: Restrictions::default(),
            vscale: 1,
            pointer: description.pointer,
            boolean: description.boolean,
            word: *integers.last().unwrap_or(&description.pointer),
            integers,
            part_counts: RefCell::default(),
            field_starts: RefCell::default(),
            masks: Masks::default(),
            location: 0,
            word_products: 0,
            room: MAX_NODES,
            error: None,
        }
    }

    /// Empties the graph. No part that was made before may be used again. The current operation goes on in it.
    pub fn start_graph(&mut self) {
        self.graph.clear();
        self.graph.set_max_len(self.room);
        self.graph.set_location(self.location);
        self.masks.forget();
    }

    /// The nodes and the errors that follow come from this place in the source.
    #[inline]
    pub fn start_operation(&mut self, location: u32) {
        (self.location, self.word_products) = (location, 0);
        self.graph.set_location(location);
    }

    pub fn temporary(&mut self, size: u64, align: u64) -> Address {
        let slot = self.graph.stack_slot(self.host.new_slot(size, align), align.ilog2() as u8, size);
        Address { space: self.description.capabilities.stack_space, ..Address::new(slot, align) }
    }

    /// Calls a C routine that has no side effects.
    pub fn call_runtime(&mut self, name: &str, arguments: &[Val], result: ir::Type) -> Val {
        H::call(self, RoutineCall { name, arguments, result, pure: true })
    }

    /// Calls any C routine.
    pub fn call_routine(&mut self, name: &str, arguments: &[Val], result: ir::Type) -> Val {
        H::call(self, RoutineCall { name, arguments, result, pure: false })
    }

    /// Refuses the current operation unless the graph and so many more nodes fit, and says whether to go on.
    #[inline]
    pub fn has_room_for(&mut self, more: usize) -> bool {
        if self.graph.len() + more > self.room {
            self.fail_as_too_large(self.location);
        }
        self.error.is_none()
    }

    #[cold]
    pub fn fail_as_too_large(&mut self, location: u32) {
        self.fail_at(
            location,
            format_args!("the code is over the limit of {MAX_NODES} operations in one function"),
        );
    }

    #[cold]
    pub fn fail_at(&mut self, location: u32, message: impl Display) {
        self.error.get_or_insert_with(|| Failure { message: message.to_string(), location });
    }

    /// Refuses the current operation.
    pub fn fail(&mut self, message: impl Display) {
        self.fail_at(self.location, message);
    }

    pub fn unsupported(&mut self, what: impl Display) {
        self.fail(format_args!("{what} is not supported"));
    }
}
