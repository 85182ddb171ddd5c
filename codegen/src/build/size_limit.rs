//! Refuses a function that would not fit in memory. A short text can ask for any amount of code, as one operation on a
//! long vector of wide integers does.

use llvm_reader as ir;
use llvm_reader::limits::MAX_VALUE_SCALARS;

use super::Builder;

/// The most nodes in all the graphs of one function, from building to selection. So many take about 1.5 GB.
const MAX_NODES: usize = 1 << 22;
/// A part that is only copied, as those of an aggregate are, takes much less room than a node.
const PARTS_PER_NODE: usize = 8;

impl Builder<'_> {
    /// Refuses what is too large before any node is made.
    pub(super) fn check_size_in_advance(&mut self) {
        let body = self.body;
        if self.vscale() > 1 {
            let own_types = body.locals.iter().map(|local| local.ty).take(self.function.params.len());
            own_types
                .chain([self.function.return_type])
                .for_each(|ty| self.check_scaled(ty, body.blocks[0].offset));
            for inst in &body.insts {
                self.check_scaled(inst.ty, inst.offset);
                inst.op.for_each_operand(&body.pool, |operand| self.check_scaled(operand.ty, inst.offset));
            }
        }
        // Each part that is passed along an edge or to a callee becomes a move, without being a node.
        self.room = MAX_NODES;
        for inst in &body.insts {
            let passed = match inst.op {
                ir::Op::Phi(incoming) => self.part_count(inst.ty) * incoming.len(),
                ir::Op::Call(call) | ir::Op::Invoke { call, .. } => {
                    body[body[call].arguments].iter().map(|argument| self.part_count(argument.value.ty)).sum()
                }
                _ => continue,
            };
            let Some(room) = self.room.checked_sub(passed) else {
                return self.fail_as_too_large(inst.offset);
            };
            self.room = room;
        }
    }

    /// The reader could check only the least size of a scalable type.
    fn check_scaled(&mut self, ty: ir::Type, offset: u32) {
        let (types, vscale) = (&self.module.types, u64::from(self.vscale()));
        if types.is_scalable(ty) && types.scalar_count(ty) * vscale > MAX_VALUE_SCALARS {
            let limit = format_args!("the limit of {MAX_VALUE_SCALARS} scalars in one value");
            self.fail_at(offset, format_args!("with a `vscale` of {vscale}, this is over {limit}"));
        }
    }

    /// Refuses the current instruction if the function has outgrown the limit, and says whether to go on.
    #[inline]
    pub(super) fn check_size(&mut self) -> bool {
        if self.open_size() > self.room {
            self.fail_as_too_large(self.body[self.inst].offset);
        }
        self.error.is_none()
    }

    /// Once the open graph is compiled.
    pub(super) fn count_graph(&mut self) {
        self.room = self.room.saturating_sub(self.open_size());
    }

    #[inline]
    fn open_size(&self) -> usize {
        self.graph.len() + self.tables.parts.len() / PARTS_PER_NODE
    }

    #[cold]
    pub(super) fn fail_as_too_large(&mut self, offset: u32) {
        self.fail_at(
            offset,
            format_args!("the code is over the limit of {MAX_NODES} operations in one function"),
        );
    }
}
