//! The typing rules of the operations that instructions and constant expressions share.
//!
//! Each rule is given operands that were read since `start`, and gives the operation and its type.

use super::keywords::{self, Opcode};
use super::number::sign_extend;
use super::symbols::Scope;
use super::{Cursor, Parser};
use crate::error::Fallible;
use crate::ir::pool::append;
use crate::{
    Aggregate, BinaryOp, CastOp, Flags, FloatPredicate, GepTerm, IntPredicate, List, Op, Type, Value,
    ValueKind,
};

pub(super) type Typed = Fallible<(Op, Type)>;

#[derive(Clone, Copy)]
pub(super) enum Predicate {
    Int(IntPredicate),
    Float(FloatPredicate),
}

impl Cursor<'_> {
    /// Most often a type is next, and can be told from a flag without reading the whole word.
    #[inline(always)]
    pub(super) fn may_be_flag(&self) -> bool {
        self.peek().is_ascii_lowercase() && self.peek() != b'p' && !self.byte(self.at + 1).is_ascii_digit()
    }

    /// Reads as many of the `allowed` flags as there are.
    #[inline]
    pub(super) fn flags(&mut self, allowed: Flags) -> Flags {
        let mut flags = Flags::empty();
        while self.may_be_flag()
            && let Some(flag) =
                self.keyword(|word| keywords::flag(word).filter(|&flag| allowed.contains(flag)))
        {
            flags |= flag;
        }
        flags
    }

    #[inline]
    pub(super) fn predicate(&mut self, opcode: Opcode) -> Fallible<Predicate> {
        if opcode == Opcode::ICmp {
            self.keyword(keywords::int_predicate)
                .map(Predicate::Int)
                .ok_or_else(|| self.expected("a comparison such as `eq` or `ult`"))
        } else {
            self.keyword(keywords::float_predicate)
                .map(Predicate::Float)
                .ok_or_else(|| self.expected("a comparison such as `oeq` or `ult`"))
        }
    }
}

pub(super) fn allowed_flags(op: BinaryOp) -> Flags {
    use BinaryOp::*;
    match op {
        Add | Sub | Mul | Shl => Flags::NUW | Flags::NSW,
        UDiv | SDiv | LShr | AShr => Flags::EXACT,
        Or => Flags::DISJOINT,
        URem | SRem | And | Xor => Flags::empty(),
        FAdd | FSub | FMul | FDiv | FRem => Flags::FAST,
    }
}

impl<'src, S: Scope<'src>> Parser<'_, 'src, S> {
    #[inline]
    pub(super) fn binary(&self, start: usize, op: BinaryOp, a: Value, b: Value) -> Typed {
        if allowed_flags(op) == Flags::FAST {
            self.require(a.ty.has_floats(), start, a.ty, "floating-point operands")?;
        } else {
            self.require(a.ty.has_ints(), start, a.ty, "integer operands")?;
        }
        self.require_type(start, b.ty, a.ty)?;
        Ok((Op::Binary(op, a, b), a.ty))
    }

    pub(super) fn negate(&self, start: usize, value: Value) -> Typed {
        self.require(value.ty.has_floats(), start, value.ty, "a floating-point operand")?;
        Ok((Op::FNeg(value), value.ty))
    }

    #[inline]
    pub(super) fn compare(&self, start: usize, predicate: Predicate, a: Value, b: Value) -> Typed {
        let (op, is_fit, wanted) = match predicate {
            Predicate::Int(predicate) => (
                Op::ICmp(predicate, a, b),
                a.ty.has_ints() || a.ty.has_pointers(),
                "integer or pointer operands",
            ),
            Predicate::Float(predicate) => {
                (Op::FCmp(predicate, a, b), a.ty.has_floats(), "floating-point operands")
            }
        };
        self.require(is_fit, start, a.ty, wanted)?;
        self.require_type(start, b.ty, a.ty)?;
        Ok((op, a.ty.with_scalar(Type::BOOL)))
    }

    /// Reads `to TYPE` as well.
    pub(super) fn cast_to(&mut self, start: usize, op: CastOp, value: Value) -> Typed {
        self.expect_word("to")?;
        let to = self.value_type()?;
        if !self.is_valid_cast(op, value.ty, to) {
            let (from, to) = (self.types.display(value.ty), self.types.display(to));
            return Err(self
                .error_from(start, format!("`{}` can't turn `{from}` into `{to}`", self.token_text(start))));
        }
        Ok((Op::Cast(op, value), to))
    }

    fn is_valid_cast(&self, op: CastOp, from: Type, to: Type) -> bool {
        let layout = &self.types.layout;
        let (ints, floats) = (from.has_ints() && to.has_ints(), from.has_floats() && to.has_floats());
        let scalars_fit = match op {
            CastOp::Trunc => ints && from.payload() > to.payload(),
            CastOp::ZExt | CastOp::SExt => ints && from.payload() < to.payload(),
            CastOp::FpTrunc => floats && layout.bits_of(from) > layout.bits_of(to),
            CastOp::FpExt => floats && layout.bits_of(from) < layout.bits_of(to),
            CastOp::FpToUi | CastOp::FpToSi => from.has_floats() && to.has_ints(),
            CastOp::UiToFp | CastOp::SiToFp => from.has_ints() && to.has_floats(),
            CastOp::PtrToInt => from.has_pointers() && to.has_ints(),
            CastOp::PtrToAddr => {
                from.has_pointers() && to.scalar() == Type::int(layout.index_bits(from.payload()))
            }
            CastOp::IntToPtr => from.has_ints() && to.has_pointers(),
            CastOp::AddrSpaceCast => {
                from.has_pointers() && to.has_pointers() && from.payload() != to.payload()
            }
            CastOp::Bitcast => {
                return from.has_scalars()
                    && layout.bits_of(from) == layout.bits_of(to)
                    && from.is_scalable_vector() == to.is_scalable_vector()
                    && (from.scalar() == to.scalar() || !from.has_pointers() && !to.has_pointers());
            }
        };
        scalars_fit && from.with_scalar(to.scalar()) == to
    }

    pub(super) fn select(&self, start: usize, [condition, if_true, if_false]: [Value; 3]) -> Typed {
        let ty = if_true.ty;
        self.require(ty != Type::TOKEN, start, ty, "values that can be chosen between")?;
        self.require_type(start, if_false.ty, ty)?;
        if condition.ty != Type::BOOL {
            self.require_type(start, condition.ty, ty.with_scalar(Type::BOOL))?;
        }
        Ok((Op::Select { condition, if_true, if_false }, ty))
    }

    pub(super) fn extract_element(&self, start: usize, [vector, index]: [Value; 2]) -> Typed {
        self.require(vector.ty.is_vector(), start, vector.ty, "a vector")?;
        self.require(index.ty.is_int(), start, index.ty, "an integer index")?;
        Ok((Op::ExtractElement { vector, index }, vector.ty.scalar()))
    }

    pub(super) fn insert_element(&self, start: usize, [vector, element, index]: [Value; 3]) -> Typed {
        let (_, lane) = self.extract_element(start, [vector, index])?;
        self.require_type(start, element.ty, lane)?;
        Ok((Op::InsertElement { vector, element, index }, vector.ty))
    }

    pub(super) fn shuffle(&mut self, start: usize, [first, second, mask]: [Value; 3]) -> Typed {
        let (inputs, scalable) = (first.ty.lanes().unwrap_or(0), first.ty.is_scalable_vector());
        self.require(inputs != 0, start, first.ty, "a vector")?;
        self.require_type(start, second.ty, first.ty)?;
        let lanes = mask.ty.lanes().unwrap_or(1);
        self.require_type(start, mask.ty, Type::vector(Type::int(32), lanes, scalable))?;
        let limit = if scalable { 1 } else { 2 * i64::from(inputs) };
        let base = self.pool.lanes.len();
        for lane in 0..lanes as usize {
            let chosen = match self.lane_of(mask, lane) {
                ValueKind::Undef | ValueKind::Poison => None,
                ValueKind::Int(index) if (0..limit).contains(&index) => Some(index as u32),
                _ => {
                    return Err(self.error_from(
                        start,
                        format!("each lane of this mask must be a constant below {limit}, or poison"),
                    ));
                }
            };
            self.pool.lanes.push(chosen);
        }
        let ty = mask.ty.with_scalar(first.ty.scalar());
        Ok((Op::ShuffleVector { first, second, mask: List::new(base..self.pool.lanes.len()) }, ty))
    }

    /// One lane of an integer vector, as far as it is known; a scalar stands for all of its lanes.
    fn lane_of(&self, value: Value, lane: usize) -> ValueKind {
        match value.kind {
            ValueKind::Aggregate(members) => self.pool[members][lane].kind,
            ValueKind::Splat(element) => self.pool[element].kind,
            ValueKind::Zero => ValueKind::Int(0),
            other => other,
        }
    }

    /// The value of a constant index whose lanes are all alike.
    #[inline]
    fn uniform_index(&self, index: Value) -> Option<i64> {
        let ValueKind::Int(value) = self.lane_of(index, 0) else { return None };
        let differs = matches!(index.kind, ValueKind::Aggregate(members) if self.pool[members].iter().any(|member| member.kind != ValueKind::Int(value)));
        (!differs).then_some(value)
    }

    pub(super) fn gep(&mut self, start: usize, element: Type, base: Value, indices: &[Value]) -> Typed {
        self.require(base.ty.has_pointers(), start, base.ty, "a pointer to index from")?;
        // An optimiser turns every constant offset into one of bytes.
        if let (true, &[Value { kind: ValueKind::Int(bytes), .. }]) = (element == Type::int(8), indices)
            && self.types.size_of(element) == 1
        {
            return Ok((
                Op::Gep { base, offset: self.wrap_offset(bytes, base.ty), terms: List::default() },
                base.ty,
            ));
        }
        let (mut ty, mut current, mut offset, first_term) = (base.ty, element, 0i64, self.pool.terms.len());
        for (position, &index) in indices.iter().enumerate() {
            self.require(index.ty.has_ints(), start, index.ty, "an integer index")?;
            if index.ty.is_vector() {
                let widened = index.ty.with_scalar(ty.scalar());
                self.require(
                    !ty.is_vector() || ty == widened,
                    start,
                    index.ty,
                    "vectors with equally many lanes",
                )?;
                ty = widened;
            }
            let constant = self.uniform_index(index);
            if position > 0 {
                current = match self.types.aggregate(current) {
                    Some(&Aggregate::Array { element, .. }) => element,
                    Some(_) => {
                        let field =
                            constant.filter(|_| index.ty.payload() == 32 && !self.types.is_scalable(current));
                        let (member, at) = field
                            .and_then(|field| self.types.member(current, field as u64))
                            .ok_or_else(|| {
                            self.unfit_type(
                                start,
                                current,
                                "must be indexed by a constant `i32` that is the number of a field",
                            )
                        })?;
                        (current, offset) = (member, offset.wrapping_add(at as i64));
                        continue;
                    }
                    None if current.is_vector() => current.scalar(),
                    None => return Err(self.unfit_type(start, current, "has no members to index")),
                };
            }
            if constant == Some(0) {
                continue;
            }
            let (scale, scalable) = (self.types.size_of(current), self.types.is_scalable(current));
            match constant {
                Some(index) if !scalable => offset = offset.wrapping_add(index.wrapping_mul(scale as i64)),
                _ => self.pool.terms.push(GepTerm { index, scale, scalable }),
            }
        }
        let terms = List::new(first_term..self.pool.terms.len());
        Ok((Op::Gep { base, offset: self.wrap_offset(offset, ty), terms }, ty))
    }

    #[inline]
    pub(super) fn wrap_offset(&self, offset: i64, pointer: Type) -> i64 {
        sign_extend(offset, self.types.layout.index_bits(pointer.payload()))
    }

    /// The indices of `extractvalue` or `insertvalue`, and the type of the member that they reach.
    pub(super) fn member_path(&mut self, mut ty: Type) -> Fallible<(List<u32>, Type)> {
        let mut indices = smallvec::SmallVec::<[u32; 4]>::new();
        self.expect(b',')?;
        loop {
            let start = self.at;
            let index = self.number_up_to(u32::MAX, "this index")?;
            let member = self.types.member(ty, index.into());
            (ty, _) = member.ok_or_else(|| self.unfit_type(start, ty, &format!("has no member {index}")))?;
            indices.push(index);
            if !self.eat_operand_comma() {
                return Ok((append(&mut self.pool.indices, indices), ty));
            }
        }
    }
}
