//! Gives each parameter of the function its value.

use dag_core::description::Convention;
use llvm_reader::{self as ir, ParamFlags};
use machine::mir::{Opcode, Operand};

use crate::calls::{Entry, Share};
use crate::legalise::Val;
use crate::translate::Translator;

impl Translator<'_> {
    pub(crate) fn receive_arguments(&mut self) {
        let (function, global) = (self.function, self.global);
        self.legaliser.host.selection.transfers.clear();
        if !self.description.capabilities.has_conventions {
            return self.receive_parts();
        }
        let stated = self.calls().convention_index(function.convention, Some(global));
        let is_asked_for =
            |it: &Convention| it.names.iter().any(|name| function.attributes.string(name).is_some());
        let by_attribute = self.description.conventions[1..].iter().position(is_asked_for);
        let convention = by_attribute.map_or(stated, |index| index as u8 + 1);
        self.legaliser.host.mir.convention = convention;
        let mut assigner = self.calls().assigner(convention, function.variadic);
        let mut entry = Entry::new();
        // The assembly of a naked function finds every register and the stack as the caller left them.
        let is_naked = function.attributes.flags.contains(ir::FunctionFlags::NAKED);
        let ir::Function { variadic, return_type, return_attributes, .. } = function;
        if let Some(results) =
            self.calls().place_results(convention, *variadic, *return_type, return_attributes)
        {
            self.calls().check_places(&results, Some(global));
            self.received.results = Some(results);
        } else {
            let leaf = self.calls().place_result_pointer(&mut assigner);
            let pointer = (!is_naked).then(|| self.calls().receive(&mut entry, &leaf).part());
            self.received.result_pointer = pointer.map(|pointer| self.hold_part(pointer));
        }
        for (index, param) in function.params.iter().enumerate() {
            let (local, flags) = (ir::LocalId::new(index), param.attributes.flags);
            let leaves = self.calls().place_argument(&mut assigner, param.ty, &param.attributes, false);
            self.calls().check_places(&leaves, Some(global));
            let is_returned = flags.contains(ParamFlags::SRET)
                && !is_naked
                && function.return_type == ir::Type::VOID
                && assigner.convention().returns_hidden_pointer;
            if !self.is_used(local) && !is_returned {
                continue;
            }
            let value = if flags.contains(ParamFlags::BYVAL) && !leaves[0].location.indirect {
                let address = self.calls().receive_byval(&mut entry, &leaves[0], &param.attributes);
                Val { ty: param.ty, ..self.legaliser.pointer_value(address) }
            } else if flags.contains(ParamFlags::BYVAL) {
                self.calls().receive_pieces(&mut entry, &leaves[0], param.ty)
            } else if leaves.first().is_some_and(|leaf| leaf.share == Share::Image) {
                self.calls().receive_image(&mut entry, param.ty, &leaves)
            } else {
                let values = leaves.iter().map(|leaf| self.calls().receive(&mut entry, leaf)).collect();
                self.calls().of_leaves(param.ty, values, &leaves)
            };
            if is_returned {
                self.received.result_pointer = Some(self.hold_part(value.part()));
            }
            self.set(local, value);
        }
        self.legaliser.host.mir.incoming_size = assigner.stack_size();
        if function.variadic {
            self.receive_unnamed(&mut entry, &assigner);
        }
        let register = |operand: &Operand| {
            if let Operand::FixedDef(_, register) = *operand { Some(register) } else { None }
        };
        self.calls().check_registers_differ(entry.iter().filter_map(register));
        self.legaliser.host.mir.push(Opcode::Entry, entry);
    }
}
