//! Refuses a function that would not fit in memory. A short text can ask for any amount of code, as one operation on a
//! long vector of wide integers does.

use llvm_reader as ir;
use llvm_reader::limits::MAX_VALUE_SCALARS;

use super::Translator;

const MAX_VSCALE: u32 = 64;
/// A part that is only copied, as those of an aggregate are, takes much less room than a node.
const PARTS_PER_NODE: usize = 8;

impl Translator<'_> {
    /// Refuses what is too large before any node is made.
    pub(super) fn check_size_in_advance(&mut self) {
        let body = self.body;
        // Scalable vectors would be out of all proportion to the text.
        if self.legaliser.vscale > MAX_VSCALE {
            return self
                .legaliser
                .unsupported(format_args!("a `vscale_range` that starts above {MAX_VSCALE}"));
        }
        if self.legaliser.vscale > 1 {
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
        for inst in &body.insts {
            let passed = match inst.op {
                ir::Op::Phi(incoming) => self.legaliser.part_count(inst.ty) * incoming.len(),
                ir::Op::Call(call) | ir::Op::Invoke { call, .. } => body[body[call].arguments]
                    .iter()
                    .map(|argument| self.legaliser.part_count(argument.value.ty))
                    .sum(),
                _ => continue,
            };
            let Some(room) = self.legaliser.room.checked_sub(passed) else {
                return self.legaliser.fail_as_too_large(inst.offset);
            };
            self.legaliser.room = room;
        }
    }

    /// Refuses the current instruction if the function has outgrown the limit, and says whether to go on.
    #[inline]
    pub(super) fn fits_so_far(&mut self) -> bool {
        self.legaliser.has_room_for(self.copied_size())
    }

    /// What the parts of the locals in the open graph count for, in nodes.
    #[inline]
    pub(super) fn copied_size(&self) -> usize {
        self.tables.parts.len() / PARTS_PER_NODE
    }

    /// The reader could check only the least size of a scalable type.
    fn check_scaled(&mut self, ty: ir::Type, offset: u32) {
        let (types, vscale) = (&self.module.types, u64::from(self.legaliser.vscale));
        if types.is_scalable(ty) && types.scalar_count(ty) * vscale > MAX_VALUE_SCALARS {
            let limit = format_args!("the limit of {MAX_VALUE_SCALARS} scalars in one value");
            self.legaliser.fail_at(offset, format_args!("with a `vscale` of {vscale}, this is over {limit}"));
        }
    }
}
