//! Operations on constants.

use smallvec::SmallVec;

use super::{Concrete, Domain, Operation, Value, integer};
use crate::attrs::Flags;
use crate::op::Op;
use crate::ty::Ty;

/// The bits of the results of `op` on constants, each given as its type and its bits with lane 0 lowest. A wide
/// result is given as its two blocks.
///
/// Where the operation gives poison or may choose, this is one of the values allowed, whatever its flags. It gives
/// nothing where the behaviour is undefined, for what isn't a pure generic operation, and for the functions
/// whose last bit depends on the library.
pub fn fold(op: Op, subject: Ty, results: &[Ty], operands: &[(Ty, u128)]) -> Option<[u128; 2]> {
    if matches!(op, Op::FSin | Op::FCos | Op::FExp2 | Op::FLog2) {
        return None;
    }
    if let (&[result], &[(ty, a)] | &[(ty, a), _]) = (results, operands)
        && !ty.is_vector()
        && !matches!(op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem)
    {
        let bits = [a, operands[operands.len() - 1].1].map(|value| Concrete.bits(ty.bits(), value));
        if let Some(folded) = integer::result(op, &bits, result.bits()) {
            return Some([folded.raw, 0]);
        }
    }
    let values: SmallVec<[_; 4]> =
        operands.iter().map(|&(ty, bits)| Value::constant(Concrete, ty, bits)).collect();
    let outcome = Operation { op, subject, results, flags: Flags::empty() }.apply(&values)?;
    let mut blocks = outcome.results.iter().flat_map(Value::blocks).map(|block| block.whole().bits.raw);
    (outcome.undefined.raw == 0).then(|| std::array::from_fn(|_| blocks.next().unwrap_or(0)))
}
