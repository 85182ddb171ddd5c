//! The features with which a function is compiled. Each demand among them is met, or the function is refused.

use dag_core::Mode;
use dag_core::description::Description;
use dag_core::id::FeatureId;
use rustc_hash::FxHashSet;

use super::architecture::{Architecture, Need, signed};
use crate::abi;
use crate::legalise::Restrictions;

/// A target, as the features of one function narrow and widen it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subtarget {
    pub mode: Mode,
    pub restrictions: Restrictions,
    /// The stack protector's secret is a variable, even if the thread has a word for it.
    pub global_stack_guard: bool,
}

/// Turns a feature on or off.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub name: String,
    pub is_on: bool,
    /// What asks for it, such as "the attribute `safestack`", if that is a demand by itself.
    pub demand: Option<String>,
}

impl Change {
    /// From `+name` or `-name`.
    pub fn parse(text: &str) -> Change {
        let (is_on, name) = signed(text);
        Change { name: name.into(), is_on, demand: None }
    }

    /// From a list such as `+popcnt,-bmi`.
    pub fn list(text: &str) -> impl Iterator<Item = Change> {
        text.split(',').map(str::trim).filter(|change| !change.is_empty()).map(Change::parse)
    }
}

impl Subtarget {
    /// Later changes override earlier ones.
    pub(super) fn resolve(
        description: &Description,
        architecture: &Architecture,
        base: Mode,
        changes: &[Change],
    ) -> Result<Subtarget, String> {
        let mut all: Vec<(bool, &str, Option<&str>)> = Vec::new();
        for Change { name, is_on, demand } in changes {
            let implied = is_on.then(|| architecture.implied_by(name)).into_iter().flatten();
            all.extend(implied.map(signed).map(|(is_on, name)| (is_on, name, None)));
            all.push((*is_on, name, demand.as_deref()));
        }
        let mut subtarget = Subtarget { mode: base, ..Subtarget::default() };
        for &(is_on, name, _) in &all {
            if let Some(feature) = declared(description, name) {
                subtarget.switch(description, feature, is_on);
            }
        }
        let mode = subtarget.mode;
        let has = |name| declared(description, name).is_some_and(|feature| mode.has(feature));
        let mut seen = FxHashSet::default();
        for &(is_on, name, demand) in all.iter().rev().filter(|change| seen.insert(change.1)) {
            let is_met = match assumed(description, name) {
                Some(state) => state == is_on,
                None if declared(description, name).is_some() => true,
                None if architecture.including(name).any(has) => true,
                None => match architecture.need(name, is_on) {
                    Some(need) => subtarget.meet(description, need),
                    None => !is_on || demand.is_none() && architecture.is_demand(name) != Some(true),
                },
            };
            if !is_met {
                let state = if is_on { "on" } else { "off" };
                let (target, spelled) = (&description.name, name.escape_debug());
                return Err(match demand {
                    Some(demand) => format!("{demand} is not supported by the target `{target}`"),
                    None if name.contains('=') => {
                        format!("the target `{target}` can't compile with `{spelled}`")
                    }
                    None => {
                        format!("the target `{target}` can't compile with the feature `{spelled}` {state}")
                    }
                });
            }
        }
        Ok(subtarget)
    }

    fn switch(&mut self, description: &Description, feature: FeatureId, is_on: bool) {
        if is_on {
            return self.mode.enable(description, feature);
        }
        // Whatever implies a feature goes with it.
        for other in (0..description.features.len()).map(FeatureId::new) {
            let mut implied = Mode::default();
            implied.enable(description, other);
            self.mode.features &= !(u128::from(implied.has(feature)) << other.0);
        }
    }

    /// Says whether the need can be met.
    fn meet(&mut self, description: &Description, need: Need) -> bool {
        match need {
            Need::NoFloats => self.restrictions.no_floats = true,
            Need::NoF80 => self.restrictions.no_f80 = true,
            Need::NoVectors => self.restrictions.no_vectors = true,
            Need::AlignedAccesses => self.restrictions.strict_align = true,
            Need::GlobalStackGuard => self.global_stack_guard = true,
            Need::FloatArguments(bits) => return abi::widest_float_argument(description, self.mode) == bits,
            Need::HardFloatArguments => return abi::widest_float_argument(description, self.mode) > 0,
        }
        true
    }
}

pub(super) fn declared(description: &Description, name: &str) -> Option<FeatureId> {
    description.features.iter().position(|feature| feature.name == name).map(FeatureId::new)
}

/// Whether the description takes the feature to be on, if it takes anything for granted about it.
pub(super) fn assumed(description: &Description, name: &str) -> Option<bool> {
    description
        .assumes
        .iter()
        .map(|text| signed(text))
        .find(|(_, other)| *other == name)
        .map(|(state, _)| state)
}
