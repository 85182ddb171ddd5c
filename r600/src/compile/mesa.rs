//! Refuses what the simulator can run, but a kernel that Mesa loads can't do.

use llvm_reader::{Global, TypeKind};

use super::code::{Action, Code, Refusal};
use super::library::LOCAL_SPACE;
use crate::isa::FIRST_CONSTANT_RESOURCE;

pub fn check(kernel: &Global, code: &Code) -> Result<(), Refusal> {
    let mut ops = code.blocks.iter().flat_map(|block| &block.ops);
    let is_unbound =
        |action| matches!(action, Action::Fetch { resource, .. } if resource > FIRST_CONSTANT_RESOURCE);
    if let Some(fetch) = ops.find(|op| is_unbound(op.action)) {
        let message =
            "an object can't fetch from a constant buffer other than 0, because Mesa binds no other";
        return Err(Refusal::new(fetch.location, message));
    }
    let mut params = kernel.function().into_iter().flat_map(|function| &function.params);
    if code.local_bytes > 0 && params.any(|param| param.ty.kind() == TypeKind::Ptr(LOCAL_SPACE)) {
        let message = "an object can't have both variables and arguments in local memory, because Mesa puts both at address 0";
        return Err(Refusal::new(0, message));
    }
    Ok(())
}
