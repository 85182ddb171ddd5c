//! Finds the features under which a record's guard holds.

use dag_core::Mode;
use dag_core::description::Description;
use dag_core::evaluate::evaluate;
use dag_core::expr::Expr;
use dag_core::id::FeatureId;

pub fn holds(description: &Description, guard: &Option<Expr>, mode: Mode) -> bool {
    guard
        .as_ref()
        .is_none_or(|guard| evaluate(guard, &description.functions, &[], &mode).is_some_and(|it| it != 0))
}

/// The default features and `more`, for optimised and position-independent code.
pub fn mode_with(description: &Description, more: &[FeatureId]) -> Mode {
    let mut mode = Mode::new(description, true, true);
    more.iter().for_each(|&feature| mode.enable(description, feature));
    mode
}

/// Whether the guard asks about features that are `per_module`, and can't hold on the processor under test.
pub fn is_for_another_processor(description: &Description, guard: &Option<Expr>) -> bool {
    let mut asks = false;
    if let Some(guard) = guard {
        guard.walk(&mut |expr| {
            asks |= matches!(*expr, Expr::Feature(feature) if description[feature].per_module)
        });
    }
    asks && needed(description, guard).is_none()
}

/// As few features as let the guard hold, beyond the default ones, if two are enough. None of them is `per_module`.
pub fn needed(description: &Description, guard: &Option<Expr>) -> Option<Vec<FeatureId>> {
    let all =
        || (0..description.features.len()).map(FeatureId::new).filter(|&id| !description[id].per_module);
    let pairs = all().flat_map(|first| all().map(move |second| vec![first, second]));
    let mut choices = [Vec::new()].into_iter().chain(all().map(|only| vec![only])).chain(pairs);
    choices.find(|more| holds(description, guard, mode_with(description, more)))
}
