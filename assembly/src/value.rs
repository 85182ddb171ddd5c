//! Operands as the encoder gets them.

use dag_core::id::RegId;

use crate::set::ModifierId;

dag_core::id! {
    /// The emitter numbers its symbols.
    SymbolId(NonZero<u32>);
}

/// `modifier(plus - minus + addend)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub modifier: Option<ModifierId>,
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub addend: i64,
}

impl Value {
    #[inline]
    pub fn number(addend: i64) -> Value {
        Value { addend, ..Value::default() }
    }

    #[inline]
    pub fn address(symbol: SymbolId, addend: i64) -> Value {
        Value { plus: Some(symbol), addend, ..Value::default() }
    }

    #[inline]
    pub fn constant(self) -> Option<i64> {
        (self.modifier.is_none() && self.plus.is_none() && self.minus.is_none()).then_some(self.addend)
    }

    pub(crate) fn negated(self) -> Option<Value> {
        let Value { modifier: None, plus, minus, addend } = self else { return None };
        Some(Value { modifier: None, plus: minus, minus: plus, addend: addend.wrapping_neg() })
    }

    /// The sum, if it has no more than one of each part.
    pub(crate) fn sum(self, other: Value) -> Option<Value> {
        Some(Value {
            modifier: only(self.modifier, other.modifier)?,
            plus: only(self.plus, other.plus)?,
            minus: only(self.minus, other.minus)?,
            addend: self.addend.wrapping_add(other.addend),
        })
    }
}

/// Whichever of the two is present. It gives nothing if both are.
pub(crate) fn only<T>(first: Option<T>, second: Option<T>) -> Option<Option<T>> {
    match (first, second) {
        (Some(_), Some(_)) => None,
        (first, second) => Some(first.or(second)),
    }
}

/// What fills a hole of a template.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    Register(RegId),
    Value(Value),
}
