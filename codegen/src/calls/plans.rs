//! Remembers how calls of scalars are made. A module has few signatures, and asking the convention is slow.

use std::sync::Arc;

use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, ParamAttributes, ParamFlags};
use machine::mir::CallSite;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::signature::{Leaf, Share};
use super::{CallLowering, Outgoing};
use crate::legalise::{Extension, Part, Parts, Upper, Val};
use crate::select::Sites;

/// The plans hold for one module, since its data layout has a say in them.
#[derive(Default)]
pub(crate) struct Plans(FxHashMap<Signature, Arc<Plan>>);

/// All that decides where the values of such a call go.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Signature {
    features: u128,
    pic: bool,
    convention: u8,
    named: Option<usize>,
    /// The result and then the arguments, each with the bits of its flags that a convention heeds.
    values: SmallVec<[(ir::Type, u16); 8]>,
}

pub(super) struct Plan {
    pub arguments: SmallVec<[Passing; 6]>,
    pub result: Option<Passing>,
    /// How many registers a variadic callee is told of.
    pub count: Option<usize>,
    pub argument_sites: Sites,
    pub result_sites: Sites,
    pub stack_size: u64,
    pub popped: u16,
}

/// How one scalar is cut into pieces.
#[derive(Clone, Copy)]
pub(super) struct Passing {
    carrier: Ty,
    pieces: u64,
    extension: Extension,
}

impl Passing {
    /// Gives nothing if the leaf needs more than cutting.
    pub fn of(leaf: &Leaf) -> Option<Passing> {
        let location = &leaf.location;
        let is_plain = leaf.share == Share::Member
            && !(location.indirect || location.upper_half || location.carrier.is_wide())
            && location.unsupported.is_none();
        is_plain.then_some(Passing {
            carrier: location.carrier,
            pieces: location.pieces,
            extension: leaf.extension,
        })
    }
}

impl Plans {
    pub(super) fn get(&self, signature: &Signature) -> Option<Arc<Plan>> {
        self.0.get(signature).cloned()
    }

    pub(super) fn add(&mut self, signature: Signature, plan: Plan) {
        self.0.insert(signature, Arc::new(plan));
    }
}

impl CallLowering<'_, '_> {
    /// Gives nothing for a call that has more than scalars, or whose places have to be checked each time.
    pub(super) fn signature(&self, call: &Outgoing) -> Option<Signature> {
        const HEEDED: ParamFlags =
            ParamFlags::ZEROEXT.union(ParamFlags::SIGNEXT).union(ParamFlags::INREG).union(ParamFlags::SRET);
        const UNUSUAL: ParamFlags = ParamFlags::BYVAL
            .union(ParamFlags::NEST)
            .union(ParamFlags::SWIFT)
            .union(ParamFlags::IN_CALLER_FRAME);
        let scalar = |ty: ir::Type, attributes: &ParamAttributes| {
            let is_usual = !attributes.flags.intersects(UNUSUAL) && attributes.stack_align.is_none();
            (is_usual && !ty.is_aggregate() && !ty.is_vector())
                .then_some((ty, (attributes.flags & HEEDED).bits()))
        };
        let mut values = SmallVec::new();
        values.push(scalar(call.result, &call.result_attributes)?);
        for argument in call.arguments {
            values.push(scalar(argument.value.ty, &argument.attributes)?);
        }
        let (mode, convention) = (self.legaliser.mode, call.site.convention);
        let signature =
            Signature { features: mode.features, pic: mode.pic, convention, named: call.named, values };
        (!self.legaliser.restrictions.forbids_any()).then_some(signature)
    }

    pub(super) fn follow(&mut self, plan: &Plan, call: &Outgoing) -> Val {
        let legaliser = &mut *self.legaliser;
        let mut operands = SmallVec::<[Part; 8]>::new();
        operands.push(call.callee);
        for (argument, &Passing { carrier, pieces, extension }) in call.arguments.iter().zip(&plan.arguments)
        {
            legaliser
                .cut(&argument.value, carrier, pieces, extension)
                .iter()
                .for_each(|&part| operands.push(part));
        }
        if let Some(count) = plan.count {
            operands.push(legaliser.constant(legaliser.boolean, count as u128));
        }
        let site = CallSite { popped: plan.popped, ..call.site };
        let transfers = &mut legaliser.host.selection.transfers;
        let tag = transfers.add(&plan.argument_sites, &plan.result_sites, plan.stack_size, site);
        let types: SmallVec<[Ty; 4]> = plan
            .result
            .map_or_else(SmallVec::new, |result| SmallVec::from_elem(result.carrier, result.pieces as usize));
        let node = match call.pure {
            true => legaliser.graph.pure_call(tag, &operands, &types),
            false => legaliser.graph.variadic(Op::Call, tag, &operands, &types),
        };
        let pieces: Parts = (0..types.len()).map(|index| node.result(index)).collect();
        match plan.result {
            Some(result) => legaliser.assemble(call.result, result.carrier, pieces, result.extension),
            None => Val::new(call.result, pieces, Upper::Any),
        }
    }
}
