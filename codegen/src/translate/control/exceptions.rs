//! `invoke`, `landingpad` and `resume`.

use dag_core::graph::Facts;
use dag_core::id::SymbolId;
use llvm_reader::{self as ir, Aggregate, ValueKind};
use machine::mir::{Clause, LandingPad, Opcode, Operand};

use crate::legalise::{Upper, Val};
use crate::translate::Translator;

const RETURNS_PER_UNWIND: u32 = 1 << 20;

impl Translator<'_> {
    pub(crate) fn invoke(
        &mut self,
        inst: &ir::Inst,
        call: &ir::Call,
        normal: ir::BlockId,
        unwind: ir::BlockId,
    ) {
        let pad = self.edge(unwind);
        self.export_early();
        match call.callee.kind {
            ValueKind::InlineAsm(_) => self.legaliser.unsupported("`invoke` of inline assembly"),
            _ if let Some(name) = self.intrinsic_name(call) => {
                self.intrinsic(inst, call, name);
                let next = self.edge(normal);
                return self.jump(next);
            }
            _ => self.call_function(inst, call, Some(pad.block)),
        }
        let next = self.edge(normal);
        let target = next.block;
        self.end_with_jump(&[(next, RETURNS_PER_UNWIND), (pad, 1)], target);
    }

    /// Holds what later blocks need now, because what comes next may leave for one of them.
    pub(crate) fn export_early(&mut self) {
        self.export();
        self.tables.defined.clear();
    }

    pub(crate) fn landing_pad(&mut self, inst: &ir::Inst) {
        let ir::Op::LandingPad { cleanup, clauses } = inst.op else { unreachable!("not a landing pad") };
        let body = self.body;
        let clauses = body[clauses].iter().map(|&clause| self.clause(clause)).collect();
        let block = self.legaliser.host.mir.current_block();
        self.legaliser.host.mir.landing_pads.push(LandingPad { block, cleanup, clauses });
        self.legaliser.host.mir[block].cold = true;

        let registers = self.description.frame.exception_registers.iter();
        let vregs: Vec<_> =
            registers.map(|_| self.legaliser.host.new_register(self.legaliser.pointer)).collect();
        self.legaliser.host.mir.push(Opcode::LandingPad, vregs.iter().map(|&vreg| Operand::Def(vreg)));
        let leaves = self.legaliser.leaves(inst.ty);
        if leaves.len() > vregs.len() || leaves.iter().any(|(ty, _)| !ty.is_int() && !ty.is_pointer()) {
            let ty = self.module.types.display(inst.ty);
            self.legaliser.unsupported(format_args!("a `landingpad` of type `{ty}` on this target"));
            let zero = self.legaliser.zero(inst.ty);
            return self.set_result(zero);
        }
        let mut values = Vec::new();
        for ((ty, _), vreg) in leaves.into_iter().zip(vregs) {
            let word = self.legaliser.graph.input(self.legaliser.pointer, vreg, Facts::default());
            let bits = self.legaliser.int_cast(
                &Val::single(self.legaliser.pointer_type(), word, Upper::Any),
                self.legaliser.integer_like(ty),
                Upper::Any,
            );
            values.push(self.legaliser.integer_as(&bits, ty));
        }
        let value = self.legaliser.aggregate(inst.ty, &values);
        self.set_result(value);
    }

    fn clause(&mut self, clause: ir::Clause) -> Clause {
        let (body, types) = (self.body, &self.module.types);
        match clause {
            ir::Clause::Catch(info) => Clause::Catch(self.type_id(info)),
            ir::Clause::Filter(ir::Value { kind: ValueKind::Aggregate(infos), .. }) => {
                Clause::Filter(body[infos].iter().map(|&info| self.type_id(info)).collect())
            }
            ir::Clause::Filter(nulls) => {
                let any = matches!(types.aggregate(nulls.ty), Some(Aggregate::Array { len: 1.., .. }));
                Clause::Filter(any.then(|| self.legaliser.host.mir.type_id(None)).into_iter().collect())
            }
        }
    }

    /// The selector that a landing pad gets when it catches this type.
    pub(crate) fn exception_type_id(&mut self, info: ir::Value, ty: ir::Type) -> Val {
        let id = self.type_id(info);
        self.legaliser.int(ty, id.into())
    }

    fn type_id(&mut self, info: ir::Value) -> u32 {
        let symbol: Option<SymbolId> = match info.kind {
            ValueKind::Global(global, 0) => Some(self.unit.symbols.global(global)),
            ValueKind::Zero => None,
            _ => {
                self.legaliser.fail("the type of an exception has to be a global or `null`");
                None
            }
        };
        self.legaliser.host.mir.type_id(symbol)
    }

    pub(crate) fn resume(&mut self, value: ir::Value) {
        let value = self.get(value);
        let mut exception = self.legaliser.split_leaves(&value);
        exception.truncate(1);
        self.legaliser.call_routine("_Unwind_Resume", &exception, ir::Type::VOID);
        self.unreachable();
    }
}
