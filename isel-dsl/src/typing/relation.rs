//! What an operation requires of one type, or of two.

use dag_core::id::ClassId;
use dag_core::op::{Second, Subject};
use dag_core::ty::Ty;

use crate::catalog::Catalog;
use crate::diagnostic::either_quoted;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Is(Subject),
    /// A truth value in a meaning, where it may have any width.
    Truth,
    InClass(ClassId),
    /// The bits of a lane are a multiple of this.
    Multiple(u32),
    /// The rest relate a first type to a second.
    Second(Second),
    /// The result of comparing the first; `in_graph`, a scalar one is `bool`.
    Mask {
        in_graph: bool,
    },
    Shape,
    SameBank,
}

impl Relation {
    /// A relation of one type is given it twice.
    pub fn holds(self, t: Ty, u: Ty, catalog: &Catalog) -> bool {
        match self {
            Relation::Is(Subject::None) | Relation::Second(Second::None) => Subject::Any.admits(u),
            Relation::Is(subject) => subject.admits(t),
            Relation::Second(second) => second.admits(t, u),
            Relation::Truth => Subject::ScalarInt.admits(t),
            Relation::InClass(class) => catalog.classes[class.index()].types.contains(&t),
            Relation::Multiple(bits) => t.lane_bits().is_multiple_of(bits),
            Relation::Mask { in_graph: false } if !t.is_vector() => Subject::ScalarInt.admits(u),
            Relation::SameBank => {
                catalog.bank_of(t).is_some()
                    && catalog.bank_of(t) == catalog.bank_of(u)
                    && catalog.is_paired(t) == catalog.is_paired(u)
            }
            Relation::Mask { .. } | Relation::Shape => self.implied(t, catalog) == Some(u),
        }
    }

    /// The second type, where the first leaves only one.
    pub fn implied(self, t: Ty, catalog: &Catalog) -> Option<Ty> {
        let reshaped = |lanes: u32| {
            let bits = t.bits().checked_div(lanes).filter(|bits| lanes > 1 && bits * lanes == t.bits())?;
            Ty::from_name(&format!("v{lanes}{}{bits}", if t.is_float() { 'f' } else { 'i' }))
        };
        match self {
            _ if !t.is_int() && !t.is_float() => None,
            Relation::Second(Second::Half) if t.bits() > 1 && !t.is_wide() => {
                Some(Ty::int(t.bits().next_power_of_two() / 2))
            }
            Relation::Second(Second::TwiceTheLanes) => reshaped(t.lanes() * 2),
            Relation::Second(Second::HalfTheLanes) => reshaped(t.lanes() / 2),
            Relation::Second(Second::Block) if t.is_wide() => Some(t.block()),
            Relation::Mask { .. } if t.is_vector() => Some(t.as_int()),
            Relation::Mask { in_graph: true } => Some(catalog.boolean),
            Relation::Shape => Some(t.as_int()),
            _ => None,
        }
    }

    /// What the second type must be, given the first.
    pub fn wanted(self, t: Ty, catalog: &Catalog) -> String {
        if let Some(implied) = self.implied(t, catalog) {
            return format!("`{implied}`");
        }
        match self {
            Relation::Is(Subject::None | Subject::Any) | Relation::Second(Second::None | Second::Any) => {
                "an integer, a float or a vector".to_owned()
            }
            Relation::Is(Subject::Int) => "an integer type".to_owned(),
            Relation::Is(Subject::ScalarInt) | Relation::Truth | Relation::Mask { .. } => {
                "a scalar integer".to_owned()
            }
            Relation::Is(Subject::Float) => "a float type".to_owned(),
            Relation::Is(Subject::Vector) | Relation::Shape => "a vector".to_owned(),
            Relation::InClass(class) => either_quoted(&catalog.classes[class.index()].types),
            Relation::Multiple(bits) => format!("a width that is a multiple of {bits}"),
            Relation::Second(Second::Narrower) => format!("a narrower type of the same kind as `{t}`"),
            Relation::Second(Second::Wider) => format!("a wider type of the same kind as `{t}`"),
            Relation::Second(Second::Holds) => format!("an integer at least as wide as `{t}`"),
            Relation::Second(Second::Int) => format!("an integer type with as many lanes as `{t}`"),
            Relation::Second(Second::Float) => format!("a float type with as many lanes as `{t}`"),
            Relation::Second(Second::SameSize) => format!("another type of the same size as `{t}`"),
            Relation::Second(Second::Half) => format!("half of `{t}`"),
            Relation::Second(Second::Lane) => format!("a lane of `{t}`"),
            Relation::Second(Second::VectorOf) => format!("a vector whose lanes `{t}` holds"),
            Relation::Second(Second::TwiceTheLanes) => format!("a vector with twice the lanes of `{t}`"),
            Relation::Second(Second::HalfTheLanes) => format!("a vector with half the lanes of `{t}`"),
            Relation::Second(Second::Block) => {
                format!("a block of `{t}`, which would have to be 256 bits wide")
            }
            Relation::SameBank => format!("a type that shares its registers with `{t}`"),
        }
    }
}
