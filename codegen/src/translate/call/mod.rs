//! Calls, arguments and returns.

mod incoming;
mod inlined;
mod kernel;
mod returns;
mod square_root;
mod tail;
mod va_arg;
mod variadic;

use dag_core::id::RegId;
use llvm_reader::{self as ir, FunctionFlags, ValueKind};
use machine::mir::{BlockId, CallSite, ValueLocation};
use smallvec::SmallVec;

use super::Translator;
use crate::calls::{Actual, Leaves, Outgoing};

/// What the entry of a function leaves for its returns, tail calls and `va_start`s.
#[derive(Default)]
pub(crate) struct Received<'a> {
    /// The places of its results, unless they go through memory.
    results: Option<Leaves<'a>>,
    /// Its `sret` argument, or the hidden one for results that don't fit in registers.
    result_pointer: Option<ValueLocation>,
    /// The first values of the fields of a `va_list`.
    va_list: Vec<variadic::Start>,
    /// The registers that may hold unnamed arguments, for a `musttail` call to pass on.
    forwarded: Vec<(RegId, ValueLocation)>,
}

fn direct_callee(call: &ir::Call) -> Option<ir::GlobalId> {
    if let ValueKind::Global(callee, 0) = call.callee.kind { Some(callee) } else { None }
}

impl Translator<'_> {
    pub(crate) fn call(&mut self, inst: &ir::Inst, call: &ir::Call) {
        match call.callee.kind {
            ValueKind::InlineAsm(asm) => self.inline_asm(inst, call, asm, &[]),
            _ if self.is_square_root(inst, call) => self.square_root(inst, call),
            _ => self.call_function(inst, call, None),
        }
    }

    pub(super) fn call_function(&mut self, inst: &ir::Inst, call: &ir::Call, unwind: Option<BlockId>) {
        if let Some(bundle) = self.body[call.bundles].first() {
            let tag = String::from_utf8_lossy(&self.body[bundle.tag]);
            self.legaliser.unsupported(format_args!("the operand bundle {tag:?}"));
        }
        let (body, direct) = (self.body, direct_callee(call));
        if direct.is_none()
            && call.flags.contains(FunctionFlags::NOCF_CHECK)
            && self.checks_indirect_branches()
        {
            self.legaliser.unsupported("an indirect call that control-flow protection is to overlook");
        }
        let actual = |argument: &ir::Argument| Actual {
            value: self.get(argument.value),
            attributes: argument.attributes,
        };
        let arguments: SmallVec<[Actual; 6]> = body[call.arguments].iter().map(actual).collect();
        let outgoing = Outgoing {
            callee: self.get_part(call.callee),
            direct,
            arguments: &arguments,
            named: call.variadic.then_some(call.fixed_arguments as usize),
            result: inst.ty,
            result_attributes: call.return_attributes,
            site: CallSite {
                popped: 0,
                convention: self.calls().convention_index(call.convention, direct),
                returns_twice: call.flags.contains(FunctionFlags::RETURNS_TWICE),
                unwind,
            },
            pure: false,
        };
        if unwind.is_none() && self.tail_call(inst, call, &outgoing) {
            return;
        }
        let result = self.calls().make_call(&outgoing);
        if inst.result.is_some() {
            self.set_result(result);
        }
    }
}
