//! Flattens the IR's arguments and results, and asks the convention for their places.

use dag_core::description::Convention;
use dag_core::id::RegId;
use llvm_reader::{self as ir, Aggregate, CallingConvention, ParamAttributes, ParamFlags};
use machine::mir::Slot;
use smallvec::{SmallVec, smallvec};

use super::CallLowering;
use crate::abi::{self, Assigner, Kind, Location};
use crate::blocks::BlockBuilder;
use crate::legalise::{Address, Extension, Legaliser, Upper, forbidden};

/// One scalar or vector, or the contents of a `byval` pointer, and where it goes.
#[derive(Clone, Copy)]
pub(crate) struct Leaf<'a> {
    pub ty: ir::Type,
    pub location: Location<'a>,
    pub extension: Extension,
    pub share: Share,
}

/// How much of its argument a leaf carries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Share {
    /// The next scalar or vector.
    Member,
    /// All its bytes, as an integer that is made in registers.
    Whole,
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

pub(crate) type Leaves<'a> = SmallVec<[Leaf<'a>; 2]>;

/// What a convention may ask about a scalar or a vector.
pub(crate) fn describe<'a>(legaliser: &Legaliser<'a, BlockBuilder<'a>>, ty: ir::Type) -> abi::Value {
    let types = legaliser.types;
    let kind = match legaliser.lane_count(ty) {
        2.. => Kind::Vector,
        _ if ty.has_floats() => Kind::Float,
        _ => Kind::Integer,
    };
    let mut value = abi::Value::new(kind, legaliser.width_of(ty).div_ceil(8), types.align_of(ty).bytes());
    if kind != Kind::Integer {
        let shape = legaliser.shape(ty);
        let as_it_is = if kind == Kind::Vector { shape.part.is_vector() } else { shape.part.is_float() };
        value.native = as_it_is.then_some((shape.part, shape.count));
    }
    value
}

impl<'a> CallLowering<'_, 'a> {
    /// `function` is the one that is defined or called, if that is known.
    pub(crate) fn convention_index(
        &mut self,
        convention: CallingConvention,
        function: Option<ir::GlobalId>,
    ) -> u8 {
        if self.description.conventions.len() > 1
            && let Some(own) =
                function.and_then(|it| self.description.convention_of_symbol(&self.unit.module[it].name))
        {
            return own;
        }
        let name = match convention {
            CallingConvention::Named(name) => name,
            CallingConvention::Numbered(number) => {
                self.legaliser.unsupported(format_args!("the calling convention `cc {number}`"));
                return 0;
            }
        };
        let conventions = &self.description.conventions;
        let named = conventions.iter().position(|known| known.names.iter().any(|other| other == name));
        if named.is_none()
            && self.description.capabilities.has_conventions
            && !matches!(name, "ccc" | "fastcc" | "coldcc")
        {
            self.legaliser.unsupported(format_args!("the calling convention `{name}`"));
        }
        named.unwrap_or(0) as u8
    }

    pub(crate) fn convention(&self, index: u8) -> &'a Convention {
        &self.description.conventions[usize::from(index)]
    }

    pub(crate) fn assigner(&self, convention: u8, variadic: bool) -> Assigner<'a> {
        Assigner::new(self.description, self.convention(convention), self.legaliser.mode, variadic)
    }

    /// For the convention of the function that is being compiled.
    pub(crate) fn own_assigner(&self, variadic: bool) -> Assigner<'a> {
        self.assigner(self.legaliser.host.mir.convention, variadic)
    }

    pub(crate) fn place_argument(
        &mut self,
        assigner: &mut Assigner<'a>,
        ty: ir::Type,
        attributes: &ParamAttributes,
        unnamed: bool,
    ) -> Leaves<'a> {
        if attributes.flags.intersects(ParamFlags::SWIFT | ParamFlags::IN_CALLER_FRAME) {
            self.legaliser.unsupported("an argument that is `inalloca`, `preallocated` or one of Swift's");
        }
        if attributes.flags.contains(ParamFlags::BYVAL) {
            let (size, align) = self.byval_layout(attributes);
            let location =
                assigner.argument(&abi::Value { unnamed, ..abi::Value::new(Kind::Memory, size, align) });
            return smallvec![Leaf { ty, location, extension: Extension::NONE, share: Share::Member }];
        }
        let extension = self.extension(ty, attributes, assigner.convention().extend_to);
        let least_align = attributes.stack_align.map_or(1, |align| align.bytes());
        if let Some(leaves) =
            self.place_whole(assigner, ty, |it, value| Some(it.argument(&abi::Value { unnamed, ..value })))
        {
            return leaves;
        }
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
        let is_array = matches!(self.legaliser.types.aggregate(ty)?, Aggregate::Array { .. });
        let leaves = self.legaliser.leaves(ty);
        let first = leaves.first()?.0;
        let is_run = (is_array || first.has_floats()) && leaves.iter().all(|leaf| leaf.0 == first);
        is_run.then_some((first, leaves.len() as u32))
    }

    /// The place of the pointer to results that don't fit in registers.
    pub(crate) fn place_result_pointer(&mut self, assigner: &mut Assigner<'a>) -> Leaf<'a> {
        let attributes = ParamAttributes { flags: ParamFlags::SRET, ..ParamAttributes::default() };
        self.place_argument(assigner, self.legaliser.pointer_type(), &attributes, false)[0]
    }

    /// Gives nothing if the results go through memory.
    pub(crate) fn place_results(
        &self,
        convention: u8,
        variadic: bool,
        ty: ir::Type,
        attributes: &ParamAttributes,
    ) -> Option<Leaves<'a>> {
        let mut assigner = self.assigner(convention, variadic);
        let extension = self.extension(ty, attributes, self.convention(convention).extend_results_to);
        if self.legaliser.part_count(ty) > dag_core::Value::MAX_RESULTS {
            return None;
        }
        self.place_whole(&mut assigner, ty, |it, value| it.result(&value))
            .or_else(|| self.place_leaves(ty, extension, |value| assigner.result(&value)))
    }

    fn place_leaves(
        &self,
        ty: ir::Type,
        extension: Extension,
        mut place: impl FnMut(abi::Value) -> Option<Location<'a>>,
    ) -> Option<Leaves<'a>> {
        let member = ty.is_aggregate();
        let mut leaf = |ty, run| {
            let location = place(abi::Value {
                extended_to: extension.bits,
                run,
                member,
                ..describe(self.legaliser, ty)
            })?;
            Some(Leaf { ty, location, extension, share: Share::Member })
        };
        match self.legaliser.types.aggregate(ty) {
            None if self.legaliser.part_count(ty) == 0 => Some(Leaves::new()),
            None => Some(smallvec![leaf(ty, 1)?]),
            Some(_) => {
                let (leaves, uniform) = (self.legaliser.leaves(ty), self.run_of(ty).is_some());
                let runs = (1..=leaves.len() as u32).rev().map(|left| if uniform { left } else { 1 });
                leaves.iter().zip(runs).map(|(&(ty, _), run)| leaf(ty, run)).collect()
            }
        }
    }

    pub(super) fn extension(&self, ty: ir::Type, attributes: &ParamAttributes, to: Option<u32>) -> Extension {
        let is_tail = attributes.flags.contains(ParamFlags::INREG)
            && ty.is_int()
            && self.legaliser.bits(ty) < self.legaliser.word.bits();
        if is_tail && self.description.big_endian {
            return Extension { at_top: true, ..Extension::NONE };
        }
        let upper = match attributes.flags {
            flags if flags.contains(ParamFlags::SIGNEXT) => Upper::Sign,
            flags if flags.contains(ParamFlags::ZEROEXT) => Upper::Zero,
            _ => return Extension::NONE,
        };
        let bits = to.unwrap_or(self.legaliser.word.bits());
        if ty.is_int() && self.legaliser.bits(ty) < bits {
            Extension { upper, bits, at_top: false }
        } else {
            Extension::NONE
        }
    }

    /// The size and alignment of what a `byval` pointer points to.
    pub(super) fn byval_layout(&self, attributes: &ParamAttributes) -> (u64, u64) {
        let types = self.legaliser.types;
        let align = attributes.align.unwrap_or_else(|| types.align_of(attributes.pointee));
        (self.legaliser.size_of(attributes.pointee), align.bytes())
    }

    /// Refuses places where other compilers wouldn't look, unless `function` is this module's alone.
    pub(crate) fn check_places(&mut self, leaves: &[Leaf<'a>], function: Option<ir::GlobalId>) {
        if self.legaliser.restrictions.forbids_any()
            && let Some(ty) = leaves
                .iter()
                .map(|leaf| leaf.location.carrier)
                .find(|&ty| self.legaliser.restrictions.forbids(ty))
        {
            self.legaliser.fail(forbidden(ty));
        }
        let architecture = &self.unit.requests.architecture;
        let unsupported = |leaf: &Leaf<'a>| match leaf.location.unsupported {
            None if leaf.ty.is_scalable_vector() && architecture.has_scalable_vectors() => {
                Some("a scalable vector")
            }
            what => what,
        };
        if let Some(what) = leaves.iter().find_map(unsupported)
            && function.is_none_or(|function| self.unit.is_exposed(function))
        {
            self.legaliser.unsupported(format_args!("passing {what} to or from another module"));
        }
    }

    /// Cursors may list the same register, since guards can keep them apart. This refuses a signature for which they don't.
    pub(crate) fn check_registers_differ(&mut self, mut registers: impl Iterator<Item = RegId> + Clone) {
        while let Some(register) = registers.next() {
            if registers.clone().any(|other| other == register) {
                let name = &self.description[register].name;
                return self.legaliser.fail(format_args!(
                    "the target's convention puts two values in `{name}`, because two of its cursors list that register"
                ));
            }
        }
    }

    /// Bytes above the stack pointer of this function's caller.
    pub(crate) fn incoming_area(&mut self, offset: i64) -> Address {
        self.argument_area(Slot::Incoming { offset }, offset)
    }

    pub(super) fn argument_area(&mut self, slot: Slot, offset: i64) -> Address {
        let slot = self.legaliser.host.mir.new_slot(slot);
        let usual = u64::from(self.description.frame.align);
        let align = self.unit.requests.flags.stack_align.map_or(usual, |stated| stated.min(usual));
        Address::new(
            self.legaliser.host.slot_node(self.legaliser.graph, slot),
            1 << offset.trailing_zeros().min(align.ilog2()),
        )
    }
}
