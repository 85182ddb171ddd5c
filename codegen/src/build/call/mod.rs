//! Calls, arguments and returns.

mod halves;
mod image;
mod incoming;
mod inlined;
mod kernel;
mod outgoing;
mod pieces;
mod returns;
mod signature;
mod tail;
mod transfer;
mod va_arg;
mod variadic;

use dag_core::id::RegId;
use llvm_reader::{self as ir, FunctionFlags, ParamAttributes, ParamFlags, ValueKind};
use smallvec::SmallVec;

use self::outgoing::{Actual, Outgoing};
pub(crate) use self::pieces::Extension;
pub(crate) use self::transfer::Transfers;
use super::{Address, Builder, Upper, Val, ValueLocation};
use machine::mir::{BlockId, CallSite};

/// What the entry of a function leaves for its returns, tail calls and `va_start`s.
#[derive(Default)]
pub(crate) struct Received {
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

impl Builder<'_> {
    pub(crate) fn call(&mut self, inst: &ir::Inst, call: &ir::Call) {
        match call.callee.kind {
            ValueKind::InlineAsm(asm) => self.inline_asm(inst, call, asm, &[]),
            _ => self.call_function(inst, call, None),
        }
    }

    pub(crate) fn call_function(&mut self, inst: &ir::Inst, call: &ir::Call, unwind: Option<BlockId>) {
        if let Some(bundle) = self.body[call.bundles].first() {
            let tag = String::from_utf8_lossy(&self.body[bundle.tag]);
            self.unsupported(format_args!("the operand bundle {tag:?}"));
        }
        let (body, direct) = (self.body, direct_callee(call));
        if direct.is_none()
            && call.flags.contains(FunctionFlags::NOCF_CHECK)
            && self.checks_indirect_branches()
        {
            self.unsupported("an indirect call that control-flow protection is to overlook");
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
                convention: self.convention_index(call.convention),
                returns_twice: call.flags.contains(FunctionFlags::RETURNS_TWICE),
                unwind,
            },
            pure: false,
        };
        if unwind.is_none() && self.tail_call(inst, call, &outgoing) {
            return;
        }
        let result = self.make_call(&outgoing);
        if inst.result.is_some() {
            self.set_result(result);
        }
    }

    /// Calls a C routine that has no side effects.
    pub(crate) fn call_runtime(&mut self, name: &str, arguments: &[Val], result: ir::Type) -> Val {
        self.call_by_name(name, arguments, result, true)
    }

    /// Calls any C routine. A narrow integer is passed extended as its `upper` says.
    pub(crate) fn call_routine(&mut self, name: &str, arguments: &[Val], result: ir::Type) -> Val {
        self.call_by_name(name, arguments, result, false)
    }

    fn call_by_name(&mut self, name: &str, arguments: &[Val], result: ir::Type, pure: bool) -> Val {
        let actual = |value: &Val| {
            let flags = match value.upper {
                _ if !value.ty.is_int() => ParamFlags::empty(),
                // Where C extends 32-bit integers at all, it copies the sign even of an unsigned one.
                _ if value.ty == ir::Type::int(32) => ParamFlags::SIGNEXT,
                Upper::Sign => ParamFlags::SIGNEXT,
                Upper::Zero => ParamFlags::ZEROEXT,
                Upper::Any => ParamFlags::empty(),
            };
            Actual {
                value: value.clone(),
                attributes: ParamAttributes { flags, ..ParamAttributes::default() },
            }
        };
        let arguments: SmallVec<[Actual; 6]> = arguments.iter().map(actual).collect();
        let routine = self.unit.symbols.routine(self.mir, name);
        let callee = self.symbol_node(routine);
        let result_attributes = ParamAttributes::default();
        self.make_call(&Outgoing {
            callee,
            direct: None,
            arguments: &arguments,
            named: None,
            result,
            result_attributes,
            site: CallSite {
                convention: crate::abi::convention_of_routine(self.description, name),
                ..CallSite::default()
            },
            pure,
        })
    }

    /// Copies between places that don't overlap.
    fn copy_bytes(&mut self, to: Address, from: Address, size: u64) {
        if self.copy_inline(to, from, None, size, self.description.copy_limit, false).is_none() {
            let size = self.int(self.pointer_type(), size.into());
            let arguments = [self.pointer_value(to), self.pointer_value(from), size];
            let name = self.transfer_routine("memcpy", &[to.space, from.space]);
            self.call_routine(&name, &arguments, ir::Type::VOID);
        }
    }

    pub(crate) fn pointer_value(&mut self, address: Address) -> Val {
        self.require_flat(address.space);
        Val::single(self.pointer_type(), self.pointer_to(address), Upper::Any)
    }
}
