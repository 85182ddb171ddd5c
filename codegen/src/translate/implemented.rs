//! Calls that become one of the target's instructions, which `implements` the callee.

use dag_core::id::InstId;
use dag_core::ty::Ty;
use llvm_reader as ir;
use machine::mir::Opcode;
use smallvec::SmallVec;

use super::Translator;
use crate::legalise::{Parts, Upper, Val};

impl Translator<'_> {
    /// The first such instruction whose guard holds.
    pub(super) fn implementation(&self, name: &str) -> Option<InstId> {
        self.unit
            .target
            .digest
            .callee(name)?
            .insts
            .iter()
            .copied()
            .find(|&id| self.legaliser.target.holds(&self.description[id].guard, self.legaliser.mode))
    }

    /// The parts of the arguments and of the result, lowest first, must be the instruction's `ins` and `outs`.
    pub(super) fn call_instruction(&mut self, id: InstId, arguments: &[Val], result: ir::Type) -> Val {
        let inst = &self.description[id];
        let parts: Parts = arguments.iter().flat_map(|argument| argument.parts.clone()).collect();
        let results: SmallVec<[Ty; 2]> = inst.outs.iter().map(|out| out.ty).collect();
        let inputs_fit =
            parts.iter().map(|&part| self.legaliser.ty(part)).eq(inst.ins.iter().map(|input| input.ty));
        if !inputs_fit || self.legaliser.part_types(result)[..] != results[..] {
            let name = inst.implements.as_deref().unwrap_or_default();
            self.legaliser.fail(format_args!(
                "the types of this call of `{name}` don't fit the instruction `{}`",
                inst.name
            ));
            return self.legaliser.zero(result);
        }
        let node = self.pseudo(Opcode::Target(id), &parts, &results);
        Val::new(result, (0..results.len()).map(|index| node.result(index)).collect(), Upper::Any)
    }
}
