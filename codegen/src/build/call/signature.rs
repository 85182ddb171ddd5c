//! Flattens the IR's arguments and results, and asks the convention for their places.

use dag_core::description::Convention;
use llvm_reader::{self as ir, Aggregate, CallingConvention, ParamAttributes, ParamFlags};
use smallvec::{SmallVec, smallvec};

use super::Extension;
use crate::abi::{self, Assigner, Kind, Location};
use crate::build::restrictions::forbidden;
use crate::build::{Address, Builder, Upper, Val};
use machine::mir::Slot;

/// One scalar or vector, or the contents of a `byval` pointer, and where it goes.
#[derive(Clone, Copy)]
pub(super) struct Leaf<'a> {
    pub ty: ir::Type,
    pub location: Location<'a>,
    pub extension: Extension,
    pub share: Share,
}

/// How much of its argument a leaf carries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Share {
    /// The next scalar or vector.
    Member,
    /// All its bytes, as an integer. Only overlays follow.
    Image,
    /// The bytes at this offset, in place of those in the image.
    Overlay(u64),
}

impl Share {
    pub fn offset(self) -> u64 {
        if let Share::Overlay(offset) = self { offset } else { 0 }
    }
}

pub(super) type Leaves<'a> = SmallVec<[Leaf<'a>; 2]>;

impl<'a> Builder<'a> {
    pub(super) fn convention_index(&mut self, convention: CallingConvention) -> u8 {
        let name = match convention {
            CallingConvention::Named(name) => name,
            CallingConvention::Numbered(number) => {
                self.unsupported(format_args!("the calling convention `cc {number}`"));
                return 0;
            }
        };
        let conventions = &self.description.conventions;
        let named = conventions.iter().position(|known| known.names.iter().any(|other| other == name));
        if named.is_none()
            && self.description.capabilities.has_conventions
            && !matches!(name, "ccc" | "fastcc" | "coldcc")
        {
            self.unsupported(format_args!("the calling convention `{name}`"));
        }
        named.unwrap_or(0) as u8
    }

    pub(super) fn convention(&self, index: u8) -> &'a Convention {
        &self.description.conventions[usize::from(index)]
    }

    pub(super) fn assigner(&self, convention: u8, variadic: bool) -> Assigner<'a> {
        Assigner::new(self.description, self.convention(convention), self.mode, variadic)
    }

    pub(super) fn place_argument(
        &mut self,
        assigner: &mut Assigner<'a>,
        ty: ir::Type,
        attributes: &ParamAttributes,
        unnamed: bool,
    ) -> Leaves<'a> {
        if attributes.flags.intersects(ParamFlags::SWIFT | ParamFlags::IN_CALLER_FRAME) {
            self.unsupported("an argument that is `inalloca`, `preallocated` or one of Swift's");
        }
        if attributes.flags.contains(ParamFlags::BYVAL) {
            let (size, align) = self.byval_layout(attributes);
            let location =
                assigner.argument(&abi::Value { unnamed, ..abi::Value::new(Kind::Memory, size, align) });
            return smallvec![Leaf { ty, location, extension: Extension::NONE, share: Share::Member }];
        }
        let extension = self.extension(ty, attributes, assigner.convention().extend_to);
        let least_align = attributes.stack_align.map_or(1, |align| align.bytes());
        if let Some(leaves) = self.place_image(assigner, ty, least_align, unnamed) {
            return leaves;
        }
        let place = |value: abi::Value| {
            Some(assigner.argument(&abi::Value {
                align: value.align.max(least_align),
                sret: attributes.flags.contains(ParamFlags::SRET),
                nest: attributes.flags.contains(ParamFlags::NEST),
                unnamed,
                ..value
            }))
        };
        self.place_leaves(ty, extension, place).expect("every argument has a place")
    }

    /// The type and the number of the leaves of an array, or of a structure of floats, if they are all alike.
    pub(super) fn run_of(&self, ty: ir::Type) -> Option<(ir::Type, u32)> {
        let is_array = matches!(self.module.types.aggregate(ty)?, Aggregate::Array { .. });
        let leaves = self.leaves(ty);
        let first = leaves.first()?.0;
        let is_run = (is_array || first.has_floats()) && leaves.iter().all(|leaf| leaf.0 == first);
        is_run.then_some((first, leaves.len() as u32))
    }

    /// The place of the pointer to results that don't fit in registers.
    pub(super) fn place_result_pointer(&mut self, assigner: &mut Assigner<'a>) -> Leaf<'a> {
        let attributes = ParamAttributes { flags: ParamFlags::SRET, ..ParamAttributes::default() };
        self.place_argument(assigner, self.pointer_type(), &attributes, false)[0]
    }

    /// Gives nothing if the results go through memory.
    pub(super) fn place_results(
        &self,
        (convention, variadic): (u8, bool),
        ty: ir::Type,
        attributes: &ParamAttributes,
    ) -> Option<Leaves<'a>> {
        let mut assigner = self.assigner(convention, variadic);
        let extension = self.extension(ty, attributes, self.convention(convention).extend_results_to);
        if self.part_count(ty) > dag_core::Value::MAX_RESULTS {
            return None;
        }
        self.place_leaves(ty, extension, |value| assigner.result(&value))
    }

    fn place_leaves(
        &self,
        ty: ir::Type,
        extension: Extension,
        mut place: impl FnMut(abi::Value) -> Option<Location<'a>>,
    ) -> Option<Leaves<'a>> {
        let member = ty.is_aggregate();
        let mut leaf = |ty, run| {
            let location =
                place(abi::Value { extended_to: extension.bits, run, member, ..self.describe(ty) })?;
            Some(Leaf { ty, location, extension, share: Share::Member })
        };
        match self.module.types.aggregate(ty) {
            None if self.part_count(ty) == 0 => Some(Leaves::new()),
            None => Some(smallvec![leaf(ty, 1)?]),
            Some(_) => {
                let (leaves, uniform) = (self.leaves(ty), self.run_of(ty).is_some());
                let runs = (1..=leaves.len() as u32).rev().map(|left| if uniform { left } else { 1 });
                leaves.iter().zip(runs).map(|(&(ty, _), run)| leaf(ty, run)).collect()
            }
        }
    }

    fn extension(&self, ty: ir::Type, attributes: &ParamAttributes, to: Option<u32>) -> Extension {
        let is_tail =
            attributes.flags.contains(ParamFlags::INREG) && ty.is_int() && self.bits(ty) < self.word.bits();
        if is_tail && self.description.big_endian {
            return Extension { at_top: true, ..Extension::NONE };
        }
        let upper = match attributes.flags {
            flags if flags.contains(ParamFlags::SIGNEXT) => Upper::Sign,
            flags if flags.contains(ParamFlags::ZEROEXT) => Upper::Zero,
            _ => return Extension::NONE,
        };
        let bits = to.unwrap_or(self.word.bits());
        if ty.is_int() && self.bits(ty) < bits {
            Extension { upper, bits, at_top: false }
        } else {
            Extension::NONE
        }
    }

    /// The size and alignment of what a `byval` pointer points to.
    pub(super) fn byval_layout(&self, attributes: &ParamAttributes) -> (u64, u64) {
        let types = &self.module.types;
        let align = attributes.align.unwrap_or_else(|| types.align_of(attributes.pointee));
        (self.size_of(attributes.pointee), align.bytes())
    }

    /// The scalars and vectors of a value, one for each of its leaves.
    pub(super) fn flatten(&mut self, value: &Val) -> SmallVec<[Val; 1]> {
        if value.ty.is_aggregate() { self.split_leaves(value).into() } else { smallvec![value.clone()] }
    }

    /// Refuses places where other compilers wouldn't look, unless `function` is this module's alone.
    pub(super) fn check_places(&mut self, leaves: &[Leaf], function: Option<ir::GlobalId>) {
        if self.subtarget.forbids_any()
            && let Some(ty) =
                leaves.iter().map(|leaf| leaf.location.carrier).find(|&ty| self.subtarget.forbids(ty))
        {
            self.fail(forbidden(ty));
        }
        if let Some(what) = leaves.iter().find_map(|leaf| leaf.location.unsupported)
            && function.is_none_or(|function| self.unit.is_exposed(function))
        {
            self.unsupported(format_args!("passing {what} to or from another module"));
        }
    }

    pub(crate) fn unflatten(&mut self, ty: ir::Type, mut leaves: SmallVec<[Val; 1]>) -> Val {
        match leaves.pop() {
            Some(only) if !ty.is_aggregate() => only,
            last => {
                leaves.extend(last);
                self.aggregate(ty, &leaves)
            }
        }
    }

    pub(crate) fn room_for(&mut self, ty: ir::Type) -> Address {
        self.temporary(self.size_of(ty), self.stack_align_of(ty))
    }

    /// The alignment of a copy of a value that is passed through memory.
    pub(super) fn stack_align_of(&self, ty: ir::Type) -> u64 {
        self.module.types.align_of(ty).bytes().min(self.description.frame.align.into())
    }

    /// Bytes above the stack pointer of this function's caller.
    pub(super) fn incoming_area(&mut self, offset: i64) -> Address {
        self.argument_area(Slot::Incoming { offset }, offset)
    }

    pub(super) fn argument_area(&mut self, slot: Slot, offset: i64) -> Address {
        let slot = self.mir.new_slot(slot);
        let usual = u64::from(self.description.frame.align);
        let align = self.unit.requests.flags.stack_align.map_or(usual, |stated| stated.min(usual));
        Address::new(self.slot_node(slot), 1 << offset.trailing_zeros().min(align.ilog2()))
    }
}
