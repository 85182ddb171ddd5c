//! The operations that every target must be able to compile.

use dag_core::Key;
use dag_core::attrs::Access;
use dag_core::description::Description;
use dag_core::op::{Behaviour, Op, Second, Signature, Subject};
use dag_core::ty::Ty;

use super::result_nodes::may_be_unaligned;

/// Every key that the code generator makes without asking first. Constants have a check of their own.
pub fn required_keys(description: &Description) -> Vec<Key> {
    let scalars: Vec<Ty> = description.legal.iter().map(|&(ty, _)| ty).filter(|ty| !ty.is_vector()).collect();
    let mut keys = Vec::new();
    for (op, signature) in
        Op::GENERIC.iter().filter_map(|&op| Some((op, op.signature()?))).filter(is_required)
    {
        let subjects = match op {
            Op::SextInReg | Op::ZextLoad | Op::SextLoad | Op::TruncStore => {
                &[Ty::I8, Ty::I16, Ty::I32, Ty::I64][..]
            }
            _ if signature.subject == Subject::None => &[Ty::VOID],
            _ => &scalars,
        };
        let seconds = if signature.second == Second::None { &[Ty::VOID][..] } else { &scalars };
        let pairs = subjects
            .iter()
            .flat_map(|&subject| seconds.iter().map(move |&second| Key::pair(op, subject, second)));
        for key in pairs.filter(|&key| is_well_typed(signature, key)) {
            let space = if op.is_pure() || key.subject == Ty::VOID {
                0
            } else {
                description.capabilities.stack_space
            };
            let key = key.with_access(Access { space, ..key.access });
            keys.push(key);
            if !op.is_pure() && may_be_unaligned(description, key.subject) {
                keys.push(key.with_access(Access { unaligned: true, ..key.access }));
            }
        }
    }
    keys
}

fn is_required(&(op, signature): &(Op, &Signature)) -> bool {
    use Op::*;
    signature.behaviour != Behaviour::Internal
        && !matches!(op, Const | Unknown | Freeze | ThreadPointer | Fence | Prefetch | TailCall)
}

/// Whether the key's types suit the operation. Operations on vectors, on pairs of halves and atomic ones never do.
fn is_well_typed(signature: &Signature, Key { op, subject, second, .. }: Key) -> bool {
    use Second::{Float, Int, Narrower, None, Wider};
    matches!(signature.second, None | Narrower | Wider | Int | Float)
        && signature.admits(subject, second)
        && (op != Op::Bswap || subject.bits() > 8)
}
