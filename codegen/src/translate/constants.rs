//! Constants and constant expressions, which are made again in each graph that needs them.

use llvm_reader::{self as ir, ValueKind};

use super::Translator;
use crate::legalise::{Part, Upper, Val};

/// Whether this is `undef` or `poison`, for which any value will do.
#[inline]
pub(super) fn is_undefined(value: ir::Value) -> bool {
    matches!(value.kind, ValueKind::Undef | ValueKind::Poison)
}

impl Translator<'_> {
    /// Recurses no deeper than the reader's limit on nesting. `undef` and `poison` become zero.
    pub(super) fn constant_value(&mut self, value: ir::Value) -> Val {
        let (body, ty) = (self.body, value.ty);
        let address = match value.kind {
            ValueKind::Int(number) => return self.legaliser.int(ty, number.into()),
            ValueKind::Float(bits) => return self.legaliser.int_from_words(ty, &[bits]),
            ValueKind::Wide(words) => return self.legaliser.int_from_words(ty, &body[words]),
            ValueKind::Zero | ValueKind::Undef | ValueKind::Poison | ValueKind::Metadata(_) => {
                return self.legaliser.zero(ty);
            }
            ValueKind::Expression(op) => return self.compute(&body[op], ty, ir::Flags::empty()),
            ValueKind::Aggregate(_) | ValueKind::Bytes(_) | ValueKind::Splat(_) if ty.is_vector() => {
                return self.vector_constant(value);
            }
            ValueKind::Aggregate(members) => {
                let parts = body[members].iter().flat_map(|&member| self.get(member).parts);
                return Val::new(ty, parts.collect(), Upper::Any);
            }
            ValueKind::Bytes(bytes) => {
                let part = self.legaliser.int_shape(8).part;
                let parts = body[bytes].iter().map(|&byte| self.legaliser.constant(part, byte.into()));
                return Val::new(ty, parts.collect(), Upper::Any);
            }
            ValueKind::Global(global, offset) => self.global_address(global, offset),
            ValueKind::DsoLocalEquivalent(global) => self.global_address(global, 0),
            ValueKind::BlockAddress(block) => self.symbol_node(self.unit.symbols.block_address(block)),
            ValueKind::Local(_) | ValueKind::Splat(_) | ValueKind::InlineAsm(_) => {
                self.legaliser.unsupported("this kind of operand");
                return self.legaliser.zero(ty);
            }
        };
        self.legaliser.int_cast(
            &Val::single(self.legaliser.pointer_type(), address, Upper::Any),
            ty,
            Upper::Zero,
        )
    }

    /// Of a thread-local variable, this is its address in the running thread.
    fn global_address(&mut self, global: ir::GlobalId, offset: i64) -> Part {
        let symbol = self.symbol_node(self.unit.symbols.global(global));
        self.legaliser.offset_by(symbol, offset)
    }

    fn vector_constant(&mut self, value: ir::Value) -> Val {
        let (body, element) = (self.body, value.ty.scalar());
        let lanes: Vec<Val> = match value.kind {
            ValueKind::Splat(scalar) => {
                let scalar = self.get(body[scalar]);
                return self.legaliser.splat(value.ty, &scalar);
            }
            ValueKind::Aggregate(members) => {
                // An undefined lane copies a defined one, in case that makes them all equal.
                let defined = |member: &ir::Value| !is_undefined(*member);
                let Some(filler) = body[members].iter().copied().find(defined) else {
                    return self.legaliser.zero(value.ty);
                };
                body[members]
                    .iter()
                    .map(|member| self.get(if defined(member) { *member } else { filler }))
                    .collect()
            }
            ValueKind::Bytes(bytes) => {
                body[bytes].iter().map(|&byte| self.legaliser.int(element, byte.into())).collect()
            }
            _ => return self.legaliser.zero(value.ty),
        };
        self.legaliser.vector_from(value.ty, &lanes)
    }
}
