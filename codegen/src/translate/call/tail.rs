//! Calls that take over the caller's frame.

use dag_core::description::Convention;
use dag_core::id::RegId;
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, FunctionFlags, ParamFlags, ValueKind};
use smallvec::smallvec;

use crate::abi;
use crate::calls::{Leaf, Leaves, Load, Outgoing, Placed};
use crate::select::{Site, Sites, halves};
use crate::translate::Translator;

impl<'a> Translator<'a> {
    /// Ends the block with a jump to the callee, if that is asked for and safe.
    pub(super) fn tail_call(&mut self, inst: &ir::Inst, call: &ir::Call, outgoing: &Outgoing) -> bool {
        let required = inst.flags.contains(ir::Flags::MUSTTAIL);
        let wanted = inst.flags.contains(ir::Flags::TAIL)
            && self.subtarget.mode.optimize
            && self.legaliser.host.mir.guard_slot.is_none();
        if !required && !wanted || !self.description.capabilities.has_conventions {
            return false;
        }
        match self.place_tail_call(inst, call, outgoing, required) {
            Ok(placed) => self.jump_to_callee(outgoing, &placed, required),
            Err(reason) => {
                if required {
                    self.legaliser.fail(format_args!("this `musttail` call can't be made, because {reason}"));
                }
                return false;
            }
        }
        true
    }

    fn place_tail_call(
        &mut self,
        inst: &ir::Inst,
        call: &ir::Call,
        outgoing: &Outgoing,
        required: bool,
    ) -> Result<Placed<'a>, &'static str> {
        let check = |holds: bool, reason| holds.then_some(()).ok_or(reason);
        let function = self.function;
        let returned = self.returned_next().ok_or("no `ret` follows it")?;
        check(self.legaliser.supports(Op::TailCall, Ty::VOID, Ty::VOID), "the target has no `tail_call`")?;
        check(outgoing.site.convention == self.legaliser.host.mir.convention, "the conventions differ")?;
        let disabled = function.attributes.string("disable-tail-calls") == Some("true");
        let twice = call.flags.contains(FunctionFlags::RETURNS_TWICE);
        check(required || !disabled && !twice, "the frame has to stay")?;

        let results = self.calls().place_results(
            outgoing.site.convention,
            call.variadic,
            inst.ty,
            &call.return_attributes,
        );
        self.calls().check_places(results.as_deref().unwrap_or_default(), outgoing.direct);
        let passes_result =
            returned.is_some_and(|value| inst.result.map(ValueKind::Local) == Some(value.kind));
        if passes_result {
            let extension = ParamFlags::SIGNEXT | ParamFlags::ZEROEXT;
            let promised = function.return_attributes.flags & extension;
            check(call.return_attributes.flags.contains(promised), "the result is extended differently")?;
            let places =
                |leaves: &Leaves<'a>| Vec::from_iter(leaves.iter().map(|leaf| leaf.location.registers));
            let agree = call.variadic == function.variadic
                || results.as_ref().map(places) == self.received.results.as_ref().map(places);
            check(agree, "the result comes back elsewhere")?;
        } else {
            let nothing =
                returned.is_none_or(|value| matches!(value.kind, ValueKind::Undef | ValueKind::Poison));
            let is_plain = |results: Option<&[Leaf]>| {
                results.is_some_and(|leaves| leaves.iter().all(|leaf| leaf.location.moves.is_none()))
            };
            let plain = is_plain(results.as_deref()) && is_plain(self.received.results.as_deref());
            check(nothing && plain, "its result is not what is returned")?;
        }
        if self.received.result_pointer.is_some() && results.is_some() {
            check(self.passes_own_sret(call), "the callee doesn't get the `sret` argument")?;
        }

        let placed = self.calls().place_arguments(outgoing, results.is_none());
        check(
            placed.assigner.stack_size() <= self.legaliser.host.mir.incoming_size,
            "it needs more stack than the caller got",
        )?;
        let popped = |variadic, size| abi::popped(placed.assigner.convention(), variadic, size);
        let own = popped(function.variadic, self.legaliser.host.mir.incoming_size);
        check(
            popped(call.variadic, placed.assigner.stack_size()) == own,
            "the callee would pop other arguments",
        )?;
        check(placed.leaves.iter().all(|leaf| !leaf.location.indirect), "an argument is passed as a copy")?;
        check(
            !self.passes_in_saved_register(&placed),
            "the epilogue would restore the register of an argument",
        )?;
        check(self.has_room_for_callee(call, &placed), "no register is left for the callee's address")?;
        let has_byval =
            outgoing.arguments.iter().any(|actual| actual.attributes.flags.contains(ParamFlags::BYVAL));
        check(required || !has_byval, "copying twice would cost more than it saves")?;
        Ok(placed)
    }

    fn passes_in_saved_register(&self, placed: &Placed) -> bool {
        let convention = placed.assigner.convention();
        let arguments =
            placed.leaves.iter().chain(&placed.result_pointer).flat_map(|leaf| leaf.location.registers);
        let forwarded = self.received.forwarded.iter().map(|(register, _)| register);
        let count = convention.count.iter().map(|(_, register)| register);
        arguments.chain(forwarded).chain(count).any(|&register| self.is_restored(convention, register))
    }

    fn is_restored(&self, convention: &Convention, register: RegId) -> bool {
        let is_saved = |it: &RegId| convention.saved.contains(it);
        is_saved(&register)
            || self.description.is_pair(register) && self.description[register].parts.iter().any(is_saved)
    }

    /// The epilogue comes before the jump, so a callee that is not named needs a register that it leaves alone.
    fn has_room_for_callee(&self, call: &ir::Call, placed: &Placed) -> bool {
        let description = self.description;
        let Some(pointers) = description.class_of(self.legaliser.pointer) else { return false };
        let leaves = || placed.leaves.iter().chain(&placed.result_pointer);
        let is_free = |register: &RegId| {
            !self.is_restored(placed.assigner.convention(), *register)
                && *register != description.frame.return_address
                && leaves().all(|leaf| !leaf.location.registers.contains(register))
        };
        matches!(call.callee.kind, ValueKind::Global(_, 0)) || description[pointers].order.iter().any(is_free)
    }

    /// What the function returns, if it does nothing else after the current instruction.
    fn returned_next(&self) -> Option<Option<ir::Value>> {
        let body = self.body;
        let rest = &body.insts[self.inst.index() + 1..body[self.block].insts.range().end];
        match rest.iter().find(|inst| !self.is_marker(inst))?.op {
            ir::Op::Ret(value) => Some(value),
            ir::Op::Br(next) => match body[body[next].insts] {
                // That block is compiled all the same, and would miss the call's result.
                [ir::Inst { op: ir::Op::Ret(Some(ir::Value { kind: ValueKind::Local(_), .. })), .. }] => None,
                [ir::Inst { op: ir::Op::Ret(value), .. }] => Some(value),
                [
                    ir::Inst { op: ir::Op::Phi(incoming), result: Some(phi), .. },
                    ir::Inst { op: ir::Op::Ret(Some(value)), .. },
                ] if value.kind == ValueKind::Local(phi) => body[incoming]
                    .iter()
                    .find(|entry| entry.block == self.block)
                    .map(|entry| Some(entry.value)),
                _ => None,
            },
            _ => None,
        }
    }

    fn is_marker(&self, inst: &ir::Inst) -> bool {
        self.intrinsic_called_by(inst).is_some_and(|name| name.starts_with("llvm.lifetime.end"))
    }

    pub(super) fn intrinsic_called_by(&self, inst: &ir::Inst) -> Option<&'a str> {
        let ir::Op::Call(call) = inst.op else { return None };
        self.intrinsic_name(&self.body[call])
    }

    fn passes_own_sret(&self, call: &ir::Call) -> bool {
        let own =
            self.function.params.iter().position(|param| param.attributes.flags.contains(ParamFlags::SRET));
        self.body[call.arguments].iter().any(|argument| {
            argument.attributes.flags.contains(ParamFlags::SRET)
                && own.is_some_and(|own| argument.value.kind == ValueKind::Local(ir::LocalId::new(own)))
        })
    }

    /// The stack arguments replace this function's own, so everything is read before anything is written.
    fn jump_to_callee(&mut self, call: &Outgoing, placed: &Placed, required: bool) {
        let result_pointer = self.received.result_pointer.map(|pointer| self.fetch_part(pointer));
        let mut load = self.calls().load_arguments(call, placed, result_pointer);
        if required && self.function.variadic {
            for index in 0..self.received.forwarded.len() {
                let (register, held) = self.received.forwarded[index];
                if !load.sites.contains(&Site::Register(register)) {
                    load.add(self.fetch_part(held), Site::Register(register));
                }
            }
        } else {
            self.calls().pass_register_count(call, placed, &mut load);
        }
        halves::pack(self.legaliser.graph, &mut load.parts, &mut load.sites);
        self.calls().check_registers_differ(load.registers());
        let Load { parts, sites, mut blocks } = load;
        for block in &mut blocks {
            let copy = self.legaliser.temporary(block.size, self.legaliser.word.bytes().into());
            self.legaliser.copy_bytes(copy, block.from, block.size);
            block.from = copy;
        }
        for block in blocks {
            let to = self.calls().incoming_area(block.stack as i64);
            self.legaliser.copy_bytes(to, block.from, block.size);
        }
        let mut in_registers =
            Load { parts: smallvec![call.callee], sites: Sites::new(), blocks: Vec::new() };
        for (part, site) in parts.into_iter().zip(sites) {
            if let Site::Stack(offset, _) = site {
                let to = self.calls().incoming_area(offset as i64);
                self.legaliser.store_pieces(&[part], to);
            } else {
                in_registers.add(part, site);
            }
        }
        let tag = self.legaliser.host.selection.transfers.add(&in_registers.sites, &[], 0, call.site);
        self.legaliser.graph.variadic(Op::TailCall, tag, &in_registers.parts, &[]);
        self.end_block(&[]);
    }
}
