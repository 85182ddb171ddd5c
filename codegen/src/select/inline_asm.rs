//! Where the operands of inline assembly come from.

use dag_core::id::{RegId, VReg};
use machine::mir::Operand;

/// How one machine operand comes from the node of inline assembly, whose results and inputs are taken in order.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    Result,
    EarlyResult,
    FixedResult(RegId),
    /// Shares the register of the operand at this position.
    TiedResult(u16),
    Input,
    FixedInput(RegId),
    Literal(Operand),
}

/// The machine operands of inline assembly, given the registers of its node.
pub(super) fn asm_operands(
    sources: &[Source],
    results: &[VReg],
    inputs: &[VReg],
) -> impl Iterator<Item = Operand> {
    let (mut results, mut inputs) = (results.iter().copied(), inputs.iter().copied());
    sources.iter().map_while(move |&source| {
        Some(match source {
            Source::Result => Operand::Def(results.next()?),
            Source::EarlyResult => Operand::EarlyDef(results.next()?),
            Source::FixedResult(register) => Operand::FixedDef(results.next()?, register),
            Source::TiedResult(input) => Operand::TiedDef(results.next()?, input),
            Source::Input => Operand::Use(inputs.next()?),
            Source::FixedInput(register) => Operand::FixedUse(inputs.next()?, register),
            Source::Literal(literal) => literal,
        })
    })
}
