//! Address arithmetic, and the addresses of loads and stores.

use dag_core::graph::Facts;
use dag_core::op::Op;
use dag_core::ty::{Ty, sign_extend};
use llvm_reader::{self as ir, TypeKind};

use super::Translator;
use crate::legalise::{Address, Upper, Val};

impl Translator<'_> {
    /// `getelementptr` on a scalar. The constant comes last, where an address mode can take it.
    pub(super) fn element_address(&mut self, base: ir::Value, offset: i64, terms: &[ir::GepTerm]) -> Val {
        let (ty, layout) = (base.ty, &self.module.types.layout);
        if matches!(ty.kind(), TypeKind::Ptr(space @ 1..) if layout.index_bits(space) != layout.pointer_bits(space))
        {
            self.legaliser.unsupported("a pointer that is wider than its offsets");
        }
        let mut sum = self.get(base);
        for term in terms {
            let index = self.get(term.index);
            sum = self.legaliser.indexed(&sum, &index, self.stride_of(term));
        }
        if offset == 0 { sum } else { self.legaliser.apply_imm(Op::Add, &sum, offset.into()) }
    }

    pub(super) fn address_of(&mut self, pointer: ir::Value, align: ir::Align, flags: ir::Flags) -> Address {
        let mut value = self.get(pointer);
        let mut space = 0;
        if let TypeKind::Ptr(number @ 1..) = pointer.ty.kind() {
            let mapped = self.description.address_spaces.iter().find(|&&(other, _)| other == number);
            match mapped.map(|&(_, space)| space).or(u8::try_from(number).ok()) {
                Some(number) => space = self.argument_space(pointer).unwrap_or(number),
                None => self.legaliser.unsupported(format_args!("address space {number}")),
            }
            value = self.legaliser.int_cast(&value, self.legaliser.pointer_type(), Upper::Zero);
        }
        Address {
            volatile: flags.contains(ir::Flags::VOLATILE),
            space,
            ..Address::new(value.part(), align.bytes())
        }
    }

    pub(super) fn load_instruction(&mut self, inst: &ir::Inst, address: Address, wanted: Upper) -> Val {
        if !matches!(inst.ty.kind(), TypeKind::Int(_)) {
            return self.legaliser.load(inst.ty, address);
        }
        let (bits, shape) = (self.legaliser.bits(inst.ty), self.legaliser.scalar_shape(inst.ty));
        if self.subtarget.mode.optimize && shape.count == 1 && bits >= 8 && bits.is_power_of_two() {
            let ranges = inst.range.and_then(|node| self.module.ranges(node));
            if let Some(&[range]) = ranges.as_deref() {
                let [low, high] =
                    [range.start, range.end.wrapping_sub(1)].map(|end| sign_extend(end.into(), bits));
                if 0 <= low && low <= high {
                    let facts = Facts::of_range(shape.part.bits(), low, high);
                    let part =
                        self.legaliser.load_known(Ty::int(bits), shape.part, Upper::Zero, address, facts);
                    return Val::single(inst.ty, part, Upper::Zero);
                }
            }
        }
        self.legaliser.load_integer(inst.ty, address, wanted)
    }

    /// The bytes that one step of an index moves.
    pub(super) fn stride_of(&self, term: &ir::GepTerm) -> u64 {
        term.scale.wrapping_mul(if term.scalable { self.legaliser.vscale.into() } else { 1 })
    }
}
