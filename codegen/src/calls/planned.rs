//! Makes a call as an earlier one with its signature was made.

use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, ParamAttributes, ParamFlags};
use machine::mir::CallSite;
use smallvec::SmallVec;

use super::signature::{Leaf, Share};
use super::{CallLowering, Outgoing};
use crate::call_plans::{Passing, Plan, Signature};
use crate::legalise::{Part, Parts, Upper, Val};

impl Leaf<'_> {
    /// Gives nothing if the leaf needs more than cutting.
    pub(super) fn passing(&self) -> Option<Passing> {
        let location = &self.location;
        let is_plain = self.share == Share::Member
            && !(location.indirect || location.upper_half || location.carrier.is_wide())
            && location.unsupported.is_none();
        is_plain.then_some(Passing {
            carrier: location.carrier,
            pieces: location.pieces,
            extension: self.extension,
        })
    }
}

/// The flags that have a say in where a value goes. It gives nothing if more than those have.
#[inline]
pub(crate) fn heeded_flags(attributes: &ParamAttributes) -> Option<ParamFlags> {
    let heeded = ParamFlags::ZEROEXT | ParamFlags::SIGNEXT | ParamFlags::INREG | ParamFlags::SRET;
    let unusual = ParamFlags::BYVAL | ParamFlags::NEST | ParamFlags::SWIFT | ParamFlags::IN_CALLER_FRAME;
    (!attributes.flags.intersects(unusual) && attributes.stack_align.is_none())
        .then_some(attributes.flags & heeded)
}

impl CallLowering<'_, '_> {
    /// Gives nothing for a call that has more than scalars, or whose places have to be checked each time.
    pub(super) fn signature(&self, call: &Outgoing) -> Option<Signature> {
        let scalar = |ty: ir::Type, attributes: &ParamAttributes| {
            Some((ty, heeded_flags(attributes)?.bits())).filter(|_| !ty.is_aggregate() && !ty.is_vector())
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
