//! Puts the operands of an instruction on the stack of registers.

use dag_core::attrs::SymbolFacts;
use dag_core::id::{SlotId, SymbolId, VReg};
use dag_core::ty::sign_extend;
use llvm_reader::{self as ir, BinaryOp, Op, TypeKind, ValueKind};
use machine::mir::{Opcode, Operand, ValueLocation};

use crate::legalise::Upper;
use crate::stencils::{Filling, Input, Key, Operation, StencilId};
use crate::translate::Translator;

const POINTER: ir::Type = ir::Type::ptr(0);
/// It keeps the place of a base that is a slot.
const NO_REGISTER: VReg = VReg(u32::MAX);

/// Whether it is a number or an ordinary pointer, and so narrow that its stencils are short.
#[inline]
pub(super) fn is_scalar(ty: ir::Type) -> bool {
    ty == POINTER
        || if ty.is_int() { ty.int_bits() <= Some(128) } else { matches!(ty.kind(), TypeKind::Float(_)) }
}

/// The bits of a constant that a key can hold. Zero stands for `undef` and `poison`.
#[inline]
fn bits_of(value: ir::Value) -> Option<i64> {
    match value.kind {
        ValueKind::Int(number) => Some(number),
        ValueKind::Float(bits) => Some(bits as i64),
        ValueKind::Zero | ValueKind::Undef | ValueKind::Poison => Some(0),
        _ => None,
    }
}

impl Translator<'_> {
    /// Copies a stencil whose inputs start at `first` on the stack, and gives the upper bits of its result.
    pub(super) fn apply(&mut self, key: &Key, first: usize, filling: Filling) -> Option<Upper> {
        let stencil = self.stencils.of(self.unit, key)?;
        self.copy_stencil(stencil, first, filling)
    }

    #[inline]
    pub(super) fn copy_stencil(
        &mut self,
        stencil: StencilId,
        first: usize,
        filling: Filling,
    ) -> Option<Upper> {
        let stencil = &self.stencils[stencil];
        stencil.copy(self.machine?, self.legaliser.host.mir, &mut self.tables.registers, first, filling);
        Some(stencil.upper)
    }

    /// Completes a key with these operands. The last may be a constant in it.
    #[inline]
    pub(super) fn with_inputs(&mut self, mut key: Key, operands: &[ir::Value]) -> Option<Key> {
        let (&last, others) = operands.split_last()?;
        for (input, &operand) in key.inputs.iter_mut().zip(others) {
            *input = Input::Registers(self.push(operand)?);
        }
        key.inputs[others.len()] = self.input(last, &mut key.constant)?;
        Some(key)
    }

    /// Pushes an operand, unless it can be the `constant` of a key.
    #[inline]
    pub(super) fn input(&mut self, value: ir::Value, constant: &mut i64) -> Option<Input> {
        let Some(bits) = bits_of(value) else { return self.push(value).map(Input::Registers) };
        *constant = bits;
        Some(Input::Constant)
    }

    /// Pushes the registers of a value, and says what its upper bits are.
    #[inline]
    pub(super) fn push(&mut self, value: ir::Value) -> Option<Upper> {
        if let ValueKind::Local(local) = value.kind
            && let Some((held, upper)) = self.held_with_upper(local)
            && let [ValueLocation::Register(vreg, part)] = self.tables.held[held]
        {
            self.tables.registers.push(vreg);
            // Where there are no upper bits, saying nothing of them saves stencils.
            return Some(if value.ty.int_bits().is_some_and(|bits| bits < part.lane_bits()) {
                upper
            } else {
                Upper::Any
            });
        }
        self.push_other(value)
    }

    fn push_other(&mut self, value: ir::Value) -> Option<Upper> {
        if let Some(bits) = bits_of(value) {
            return self.push_constant(value.ty, bits, Upper::Any);
        }
        let held = if let ValueKind::Local(local) = value.kind { self.held_with_upper(local) } else { None };
        let Some((held, upper)) = held else {
            let (slot, offset) = self.push_base(value)?;
            self.finish_base(slot);
            return self.add_offset(offset).map(|()| Upper::Any);
        };
        for at in held {
            match self.tables.held[at] {
                ValueLocation::Register(vreg, _) => self.tables.registers.push(vreg),
                ValueLocation::Constant(ty, [bits, 0])
                    if ty.is_int() && !ty.is_vector() && ty.bits() <= 64 =>
                {
                    self.push_constant(
                        ir::Type::int(ty.bits()),
                        sign_extend(bits.into(), ty.bits()) as i64,
                        Upper::Any,
                    )?;
                }
                ValueLocation::Constant(..) => return None,
                ValueLocation::Slot(slot, offset) => {
                    self.tables.registers.push(NO_REGISTER);
                    self.finish_base(Some(slot));
                    self.add_offset(offset)?;
                }
                ValueLocation::Symbol(symbol, offset) => {
                    self.push_symbol(symbol)?;
                    self.add_offset(offset)?;
                }
            }
        }
        Some(self.upper_if_partial(value.ty, upper))
    }

    /// Pushes a value whose upper bits must be as `wanted`.
    #[inline]
    pub(super) fn push_extended(&mut self, value: ir::Value, wanted: Upper) -> Option<()> {
        let (first, wanted) = (self.tables.registers.len(), self.upper_if_partial(value.ty, wanted));
        if let Some(bits) = bits_of(value) {
            return self.push_constant(value.ty, bits, wanted).map(drop);
        }
        let upper = self.push(value)?;
        if wanted != Upper::Any && wanted != upper {
            let inputs = [Input::Registers(upper), Input::Absent, Input::Absent];
            self.apply(
                &Key { inputs, ..Key::new(Operation::Extend(wanted), [value.ty; 2]) },
                first,
                Filling::Nothing,
            )?;
        }
        Some(())
    }

    #[inline]
    fn upper_if_partial(&self, ty: ir::Type, upper: Upper) -> Upper {
        let is_partial = |bits: u32| !bits.is_multiple_of(self.legaliser.int_shape(bits).part.lane_bits());
        if upper != Upper::Any && ty.int_bits().is_some_and(is_partial) { upper } else { Upper::Any }
    }

    fn push_constant(&mut self, ty: ir::Type, constant: i64, wanted: Upper) -> Option<Upper> {
        let inputs = [Input::Constant, Input::Absent, Input::Absent];
        let key = Key { operation: Operation::Extend(wanted), inputs, types: [ty; 2], constant };
        let upper = self.apply(&key, self.tables.registers.len(), Filling::Nothing)?;
        Some(self.upper_if_partial(ty, upper))
    }

    /// The facts that the rules may ask about. How large a symbol is matters only to the order of accesses.
    pub(super) fn facts_for_stencil(&self, symbol: SymbolId) -> SymbolFacts {
        SymbolFacts { own_bytes: 0, ..self.unit.symbols.facts(self.legaliser.host.mir, symbol) }
    }

    fn push_symbol(&mut self, symbol: SymbolId) -> Option<()> {
        let constant = self.facts_for_stencil(symbol).to_bits().into();
        let key = Key { constant, ..Key::new(Operation::Symbol, [POINTER; 2]) };
        self.apply(&key, self.tables.registers.len(), Filling::Symbol(symbol)).map(drop)
    }

    /// Pushes an address without its constant part, which it gives. If the rest is a slot, it gives that too, and only
    /// keeps a place for it.
    #[inline]
    pub(super) fn push_base(&mut self, mut address: ir::Value) -> Option<(Option<SlotId>, i64)> {
        let mut offset = 0_i64;
        while let Some(&Op::Gep { base, offset: own, .. }) = self.rebuilt_by(address) {
            (address, offset) = (base, offset.wrapping_add(own));
        }
        let (slot, own) = match address.kind {
            _ if address.ty != POINTER => return None,
            ValueKind::Global(global, own) => {
                self.push_symbol(self.unit.symbols.global(global)).map(|()| (None, own))?
            }
            ValueKind::Local(local) => match self.tables.held[self.held_of(local)?] {
                [ValueLocation::Register(vreg, _)] => {
                    self.tables.registers.push(vreg);
                    (None, 0)
                }
                [ValueLocation::Slot(slot, own)] => {
                    self.tables.registers.push(NO_REGISTER);
                    (Some(slot), own)
                }
                _ => self.push_other(address).map(|_| (None, 0))?,
            },
            _ => self.push_constant(POINTER, bits_of(address)?, Upper::Any).map(|_| (None, 0))?,
        };
        Some((slot, self.wrapped(offset.wrapping_add(own))))
    }

    /// Fills the place that is kept for a slot, on top of the stack.
    pub(super) fn finish_base(&mut self, slot: Option<SlotId>) {
        if let (Some(slot), Some(top)) = (slot, self.tables.registers.last_mut()) {
            *top = self.legaliser.host.new_register(self.legaliser.pointer);
            self.legaliser.host.mir.push(Opcode::Copy, [Operand::Def(*top), Operand::Slot(slot)]);
        }
    }

    /// Adds a constant to the address on top of the stack.
    pub(super) fn add_offset(&mut self, constant: i64) -> Option<()> {
        if constant != 0 {
            let (inputs, types) = (
                [Input::Registers(Upper::Any), Input::Constant, Input::Absent],
                [self.legaliser.pointer_type(); 2],
            );
            let key = Key { operation: Operation::Binary(BinaryOp::Add), inputs, types, constant };
            self.apply(&key, self.tables.registers.len() - 1, Filling::Nothing)?;
        }
        Some(())
    }

    /// An offset as the arithmetic of addresses has it.
    #[inline]
    pub(super) fn wrapped(&self, offset: i64) -> i64 {
        let unused = 64_u32.saturating_sub(self.legaliser.pointer.lane_bits());
        offset << unused >> unused
    }
}
