//! Lowers calls: cuts arguments and results into the pieces that a convention places, and makes the node that moves them.

mod image;
mod incoming;
mod outgoing;
mod planned;
mod returning;
mod signature;
mod whole;

use dag_core::description::Description;
use dag_core::id::SlotId;

pub(crate) use self::incoming::Entry;
pub(crate) use self::outgoing::{Actual, Load, Outgoing, Placed};
pub(crate) use self::planned::heeded_flags;
pub(crate) use self::returning::Returning;
pub(crate) use self::signature::{Leaf, Leaves, Share, describe};
use crate::Unit;
use crate::blocks::BlockBuilder;
use crate::legalise::{Host, Legaliser, RoutineCall, Val};

/// It has no state of its own, so one is made wherever it is needed.
pub(crate) struct CallLowering<'l, 'a> {
    legaliser: &'l mut Legaliser<'a, BlockBuilder<'a>>,
    unit: &'a Unit<'a>,
    description: &'a Description,
}

impl<'l, 'a> CallLowering<'l, 'a> {
    #[inline]
    pub fn new(legaliser: &'l mut Legaliser<'a, BlockBuilder<'a>>) -> Self {
        let unit = legaliser.host.unit;
        CallLowering { legaliser, unit, description: unit.description }
    }
}

impl<'a> Host<'a> for BlockBuilder<'a> {
    fn new_slot(&mut self, size: u64, align: u64) -> SlotId {
        BlockBuilder::new_slot(self, size, align)
    }

    fn call(legaliser: &mut Legaliser<'a, Self>, call: RoutineCall) -> Val {
        CallLowering::new(legaliser).call_by_name(call)
    }
}
