//! The environments in which guards are evaluated while tables are built, when there is no graph to ask.

use dag_core::Mode;
use dag_core::attrs::TlsModel;
use dag_core::evaluate::Environment;
use dag_core::expr::Query;
use dag_core::id::{FeatureId, VarId};
use dag_core::op::Op;
use dag_core::tables::variable_slot;
use dag_core::ty::{Ty, low_mask};

use super::result_nodes::KnownOperand;

/// One combination of what guards may tell apart without looking at operands.
pub struct GuardCase {
    mode: Mode,
    /// Local, private, weak, function, non-lazy and large, from the lowest bit; then the thread-local model.
    symbol: Option<u32>,
}

impl GuardCase {
    pub fn all(features: u128, op: Op) -> impl Iterator<Item = GuardCase> {
        let count = match op {
            Op::Symbol => 64,
            Op::TlsSymbol => 64 * (TlsModel::LocalExec as u32 + 1),
            _ => 1,
        };
        let modes = [false, true].map(|pic| Mode { features, pic, optimize: true, ..Mode::default() });
        let is_possible = move |bits: &u32| {
            let [local, private, _, function, nonlazy, large] =
                [1, 2, 4, 8, 16, 32].map(|flag| bits & flag != 0);
            (local || !private)
                && (!nonlazy || function && !local && op == Op::Symbol)
                && (!large || local && !function && op == Op::Symbol)
        };
        let symbols = (0..count).filter(is_possible);
        symbols
            .flat_map(move |bits| modes.map(|mode| GuardCase { mode, symbol: (count > 1).then_some(bits) }))
    }
}

impl Environment for GuardCase {
    fn query(&self, query: Query, _: VarId, _: i128) -> Option<i128> {
        let bits = i128::from(self.symbol?);
        let flags = [
            Query::IsLocal,
            Query::IsPrivate,
            Query::IsWeak,
            Query::IsFunction,
            Query::IsNonLazy,
            Query::IsLarge,
        ];
        let flag = flags.iter().position(|&flag| flag == query).map(|position| bits >> position & 1);
        flag.or((query == Query::TlsModel).then_some(bits >> 6))
    }

    fn feature(&self, feature: FeatureId) -> Option<bool> {
        self.mode.feature(feature)
    }

    fn pic(&self) -> Option<bool> {
        self.mode.pic()
    }
}

/// The operands of a node that a rule makes, as they would lie in the matcher's slots from `first` on.
pub struct Operands<'a> {
    pub first: u16,
    pub given: &'a [KnownOperand],
    pub mode: Mode,
}

impl Operands<'_> {
    pub fn at(&self, slot: u16) -> KnownOperand {
        self.given.get(usize::from(slot.wrapping_sub(self.first))).copied().unwrap_or(KnownOperand::Value)
    }

    pub fn bits(&self, slot: u16, whole: bool) -> Option<(u128, u32)> {
        let KnownOperand::Constant(ty, Some(bits)) = self.at(slot) else { return None };
        let (bits, part): (u128, Ty) =
            (bits & low_mask(ty.bits()), if whole { ty.block() } else { ty.lane() });
        (whole || ty.repeat(bits) == bits).then_some((bits & low_mask(part.bits()), part.bits()))
    }
}

impl Environment for Operands<'_> {
    fn constant(&self, var: VarId) -> Option<(u128, u32)> {
        let (slot, whole) = variable_slot(var);
        self.bits(slot, whole)
    }

    fn feature(&self, feature: FeatureId) -> Option<bool> {
        self.mode.feature(feature)
    }
}
