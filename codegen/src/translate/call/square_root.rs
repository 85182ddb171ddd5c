//! Calls of the C library's `sqrt`. Only a negative argument needs the library, which sets `errno`.

use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, FloatKind, FloatPredicate, FunctionFlags, Type};

use crate::blocks::Edge;
use crate::legalise::Upper;
use crate::translate::Translator;

impl Translator<'_> {
    pub(super) fn is_square_root(&self, inst: &ir::Inst, call: &ir::Call) -> bool {
        let (name, ty) = match inst.ty {
            ty if ty == Type::float(FloatKind::Double) => ("sqrt", Ty::F64),
            ty if ty == Type::float(FloatKind::Float) => ("sqrtf", Ty::F32),
            _ => return false,
        };
        let is_library = |id: ir::GlobalId| {
            &*self.module[id].name == name && self.module[id].function().is_some_and(|it| it.body.is_none())
        };
        let forbids =
            |(key, _): (&str, &str)| key == "no-builtins" || key.strip_prefix("no-builtin-") == Some(name);
        self.subtarget.mode.optimize
            && !self.subtarget.mode.is_small()
            && super::direct_callee(call).is_some_and(is_library)
            && matches!(self.body[call.arguments], [argument] if argument.value.ty == inst.ty)
            && !call.flags.intersects(FunctionFlags::NOBUILTIN | FunctionFlags::STRICTFP)
            && !inst.flags.contains(ir::Flags::MUSTTAIL)
            && !self.function.attributes.strings().any(forbids)
            && self.legaliser.float_type(inst.ty) == Some(ty)
            && self.legaliser.supports(Op::FSqrt, ty, Ty::VOID)
    }

    pub(super) fn square_root(&mut self, inst: &ir::Inst, call: &ir::Call) {
        let argument = self.get(self.body[call.arguments][0].value);
        let held = self.hold(&argument);
        let [quick, slow, done] = std::array::from_fn(|_| self.legaliser.host.new_block());
        self.legaliser.host.mir[slow].cold = true;
        let result = self.add_params(done, inst.ty, Upper::Any);
        let zero = self.legaliser.zero(inst.ty);
        let is_ordinary = self.legaliser.fcmp(FloatPredicate::Oge, ir::Flags::empty(), &argument, &zero);
        self.branch(is_ordinary.part(), Edge::to(quick), Edge::to(slow));

        self.start_block(quick);
        let argument = self.fetch(&held);
        let root = self.legaliser.float_op(Op::FSqrt, inst.flags, &[argument]);
        let edge = self.edge_with(done, &[&root]);
        self.jump(edge);

        self.start_block(slow);
        let argument = self.fetch(&held);
        let name = if inst.ty == Type::float(FloatKind::Double) { "sqrt" } else { "sqrtf" };
        let root = self.legaliser.call_routine(name, &[argument], inst.ty);
        let edge = self.edge_with(done, &[&root]);
        self.jump(edge);

        self.start_block(done);
        let result = self.fetch(&result);
        self.set_result(result);
    }
}
