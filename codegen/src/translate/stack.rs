//! Stack slots, and stack that is allocated as the function runs.

use dag_core::description::ParamKind;
use dag_core::id::SymbolId;
use dag_core::op::Op;
use llvm_reader as ir;
use machine::mir::{FramePointerUse, FrameRequest, Opcode, Operand, Probes, ValueLocation};

use super::Translator;
use crate::blocks::Edge;
use crate::legalise::{Part, Upper, Val};

/// The distance between probes, unless the function states its own.
const PAGE: u64 = 4096;

impl Translator<'_> {
    /// The bytes of an alloca whose count is a constant. Distinct objects have distinct addresses, even empty ones.
    pub(super) fn fixed_size(&self, element: ir::Type, count: ir::Value) -> Option<u64> {
        let ir::ValueKind::Int(count @ 0..) = count.kind else { return None };
        Some(self.legaliser.size_of(element).saturating_mul(count as u64).max(1))
    }

    pub(super) fn alloca(&mut self, result: ir::LocalId, element: ir::Type, count: ir::Value, align: u64) {
        let (ty, size) = (self.body[result].ty, self.legaliser.size_of(element));
        if self.legaliser.bits(ty) != self.legaliser.pointer.bits() {
            return self.legaliser.unsupported("`alloca` in an address space with pointers of another width");
        }
        if let (Some(size), 0) = (self.fixed_size(element, count), self.block.index()) {
            if self.is_beyond_frame(align) {
                let start = self.legaliser.temporary(size.saturating_add(align - 1), 1).base;
                let last = self.legaliser.op_imm(Op::Add, start, i128::from(align) - 1);
                let aligned = self.legaliser.op_imm(Op::And, last, -i128::from(align));
                return self.set(result, Val::single(ty, aligned, Upper::Any));
            }
            let slot = self.legaliser.host.new_slot(size, align);
            return self.set_held(result, &[ValueLocation::Slot(slot, 0)], Upper::Any);
        }
        let count = self.get(count);
        let count = self.legaliser.int_cast(&count, self.legaliser.pointer_type(), Upper::Zero).part();
        let bytes = self.legaliser.op_imm(Op::Mul, count, size.into());
        let top = self.stack_save().part();
        let lowered = self.legaliser.op(Op::Sub, top, bytes);
        let align = align.max(self.description.frame.align.into());
        let goal = self.legaliser.op_imm(Op::And, lowered, -i128::from(align));
        let start = match self.description.frame.limit_offset.filter(|_| self.splits_stack()) {
            Some(limit) => self.grow_or_borrow(goal, limit, align),
            None => self.grow_to(goal),
        };
        self.set(result, Val::single(ty, start, Upper::Any));
    }

    /// Whether no slot can be so aligned, so that an object has to be placed within a larger one.
    pub(super) fn is_beyond_frame(&self, align: u64) -> bool {
        let frame = &self.description.frame;
        align > frame.align.into() && frame.realign.is_none() && self.description.capabilities.has_frame
    }

    fn splits_stack(&self) -> bool {
        self.function.attributes.string("split-stack").is_some()
    }

    /// Passes on what the function's attributes ask of its frame and its entry.
    pub(super) fn request_frame(&mut self) {
        let (attributes, unit) = (&self.function.attributes, self.unit);
        let realigns = attributes.string("stackrealign").map(|_| 1);
        self.legaliser.host.mir.frame_request = FrameRequest {
            naked: attributes.flags.contains(ir::FunctionFlags::NAKED),
            split_stack: self.splits_stack(),
            realign: attributes.stack_align.map(|align| align.bytes()).or(realigns),
            call_align: unit.requests.flags.stack_align,
            frame_pointer: match attributes.string("frame-pointer").or(unit.options.frame_pointer) {
                Some("all") => FramePointerUse::Always,
                Some("non-leaf") => FramePointerUse::NonLeaf { reserved: true },
                Some("non-leaf-no-reserve") => FramePointerUse::NonLeaf { reserved: false },
                Some("reserved") => FramePointerUse::Reserved,
                _ => FramePointerUse::Allocated,
            },
        };
        self.legaliser.host.mir.marks_entry = self.checks_indirect_branches()
            && !attributes.flags.contains(ir::FunctionFlags::NOCF_CHECK)
            && unit.is_exposed(self.global);
    }

    pub(super) fn checks_indirect_branches(&self) -> bool {
        let landing = self.description.branches.landing;
        landing
            .is_some_and(|id| self.legaliser.target.holds(&self.description[id].guard, self.legaliser.mode))
    }

    /// In the entry block: reads what the function's attributes ask of a growing stack.
    pub(super) fn plan_stack_growth(&mut self) {
        let (attributes, align) = (&self.function.attributes, u64::from(self.description.frame.align));
        self.legaliser.host.mir.aligns_outgoing |=
            self.unit.requests.flags.stack_align.is_some_and(|stated| stated > align);
        if let Some(name) = attributes.string("probe-stack") {
            let stated = attributes.string("stack-probe-size").and_then(|text| text.parse().ok());
            let step = (stated.unwrap_or(PAGE).min(1 << 30) / align).max(1) * align;
            let routine =
                (name != "inline-asm").then(|| self.unit.symbols.routine(self.legaliser.host.mir, name));
            self.legaliser.host.mir.probes = Some(Probes { step, routine });
        }
        if self.splits_stack() {
            let nests = self
                .function
                .params
                .iter()
                .any(|param| param.attributes.flags.contains(ir::ParamFlags::NEST));
            if self.description.frame.limit_offset.is_none() {
                self.legaliser.unsupported("a split stack on this target");
            } else if nests || self.function.variadic {
                self.legaliser
                    .unsupported("a split stack in a variadic function, or in one with a `nest` argument,");
            }
        }
    }

    /// Refuses the open graph if it needs the bytes below the stack pointer, and an interrupt may overwrite them.
    pub(super) fn check_red_zone(&mut self) {
        if !self.function.attributes.flags.contains(ir::FunctionFlags::NOREDZONE) {
            return;
        }
        let (graph, types) = (&*self.legaliser.graph, &self.description.frame.red_zone_types);
        let found = graph.nodes().find_map(|node| {
            Some((graph[node].location(), graph.result_types(node).find(|ty| types.contains(ty))?))
        });
        if let Some((location, ty)) = found {
            self.legaliser.fail_at(
                location,
                format_args!("`{ty}` needs the red zone, but the function is `noredzone`"),
            );
        }
    }

    /// Moves the top of the stack down to `goal`, and gives that in the block that is open afterwards.
    fn grow_to(&mut self, mut goal: Part) -> Part {
        match self.legaliser.host.mir.probes {
            Some(Probes { routine: Some(routine), .. }) => goal = self.probe_by(routine, goal),
            Some(Probes { step, .. }) => goal = self.probe_down_to(goal, step.into()),
            None => {}
        }
        self.stack_restore(goal);
        goal
    }

    /// What doesn't fit above the limit of the stack's segment comes from the library.
    fn grow_or_borrow(&mut self, goal: Part, limit_offset: i64, align: u64) -> Part {
        let (ty, limit) = (self.legaliser.pointer_type(), self.legaliser.thread_word(limit_offset));
        let limit = self.legaliser.load(ty, self.legaliser.volatile_word(limit)).part();
        let room = self.legaliser.op(Op::Sub, goal, limit);
        let fits = self.legaliser.op_imm(Op::Sge, room, 0);
        let goal = self.hold_part(goal);
        let (grow, borrow, join) = (
            self.legaliser.host.new_block(),
            self.legaliser.host.new_block(),
            self.legaliser.host.new_block(),
        );
        let start = self.legaliser.host.add_param(join, self.legaliser.pointer);
        self.branch(fits, Edge::to(grow), Edge::to(borrow));

        self.start_block(grow);
        let end = self.fetch_part(goal);
        let grown = self.grow_to(end);
        let edge = self.edge_with(join, &[&Val::single(ty, grown, Upper::Any)]);
        self.jump(edge);

        self.start_block(borrow);
        let (top, end) = (self.stack_save().part(), self.fetch_part(goal));
        let bytes = self.legaliser.op(Op::Sub, top, end);
        let padded = Val::single(ty, self.legaliser.op_imm(Op::Add, bytes, align.into()), Upper::Any);
        let space = self.legaliser.call_routine("__morestack_allocate_stack_space", &[padded], ty).part();
        let past = self.legaliser.op_imm(Op::Add, space, i128::from(align) - 1);
        let aligned = self.legaliser.op_imm(Op::And, past, -i128::from(align));
        let edge = self.edge_with(join, &[&Val::single(ty, aligned, Upper::Any)]);
        self.jump(edge);

        self.start_block(join);
        self.fetch_part(ValueLocation::Register(start, self.legaliser.pointer))
    }

    /// The routine is told the whole distance, so aligning can't skip a page.
    fn probe_by(&mut self, symbol: SymbolId, goal: Part) -> Part {
        let description = self.description;
        let mut calls = description.frame.probe_call.iter();
        let Some(&call) = calls.find(|&&id| matches!(description[id].ins[0].kind, ParamKind::Register(_)))
        else {
            self.legaliser.unsupported("probing the stack with a routine on this target");
            return goal;
        };
        let top = self.stack_save().part();
        let distance = self.legaliser.op(Op::Sub, top, goal);
        let (held, distance, next) =
            (self.hold_part(distance), self.register_of(distance), self.legaliser.host.new_block());
        self.jump(Edge::to(next));
        self.start_block(next);
        let routine = Operand::Symbol { symbol, addend: 0, relocation: None };
        self.legaliser.host.mir.push(Opcode::Target(call), [Operand::Use(distance), routine]);
        let (top, distance) = (self.stack_save().part(), self.fetch_part(held));
        self.legaliser.op(Op::Sub, top, distance)
    }

    /// Touches each page on the way, so that the guard page isn't jumped. Gives `goal` in the block after the loop.
    fn probe_down_to(&mut self, goal: Part, step: i128) -> Part {
        let goal = self.hold_part(goal);
        let (head, exit) = (self.legaliser.host.new_block(), self.legaliser.host.new_block());
        self.jump(Edge::to(head));

        self.start_block(head);
        let (top, end) = (self.stack_save().part(), self.fetch_part(goal));
        let left = self.legaliser.op(Op::Sub, top, end);
        let more = self.legaliser.op_imm(Op::Ugt, left, step);
        let page_down = self.legaliser.op_imm(Op::Sub, top, step);
        let next = self.legaliser.choose(more, page_down, end);
        self.stack_restore(next);
        self.legaliser.load(self.legaliser.pointer_type(), self.legaliser.volatile_word(next));
        self.branch(more, Edge::to(head), Edge::to(exit));

        self.start_block(exit);
        self.fetch_part(goal)
    }

    pub(super) fn stack_save(&mut self) -> Val {
        let node = self.pseudo(Opcode::StackTop, &[], &[self.legaliser.pointer]);
        Val::single(ir::Type::ptr(0), node.value(), Upper::Any)
    }

    pub(super) fn stack_restore(&mut self, top: Part) {
        self.pseudo(Opcode::SetStackTop, &[top], &[]);
    }
}
