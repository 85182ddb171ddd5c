//! Constants and constant expressions.

use super::Parser;
use super::keywords::{self, Opcode};
use super::symbols::Scope;
use crate::cursor::unescape;
use crate::error::Fallible;
use crate::ir::pool::{append, push};
use crate::{Aggregate, Flags, GlobalId, List, Op, Type, TypeKind, Value, ValueKind};
use smallvec::SmallVec;

impl<'src, S: Scope<'src>> Parser<'_, 'src, S> {
    pub(super) fn typed_constant(&mut self) -> Fallible<Value> {
        let ty = self.sized_type()?;
        self.constant(ty)
    }

    #[inline]
    pub(super) fn constant(&mut self, ty: Type) -> Fallible<Value> {
        let kind = match self.peek() {
            b'0'..=b'9' | b'-' | b'+' => self.number(ty)?,
            b'@' => ValueKind::Global(self.global(ty)?, 0),
            b'n' if ty.is_pointer() && self.eat_word("null") => ValueKind::Zero,
            _ => self.nested(|parser| parser.uncommon_constant(ty))?,
        };
        Ok(Value { ty, kind })
    }

    fn global(&mut self, ty: Type) -> Fallible<GlobalId> {
        let start = self.at;
        let name = self.name_after(b'@', "the name of a global")?;
        S::global(self, name, ty, start)
    }

    #[inline(never)]
    fn uncommon_constant(&mut self, ty: Type) -> Fallible<ValueKind> {
        let (start, word) = (self.at, self.word());
        match word {
            [] if matches!(self.peek(), b'[' | b'{' | b'<') => return self.aggregate(ty),
            [b'u' | b's', b'0', b'x', ..] => return self.number(ty),
            [] => return Err(self.expected(if self.peek() == b'%' { "a constant" } else { "a value" })),
            _ if !keywords::starts_constant(word) => return Err(self.expected("a value")),
            _ => self.take(word),
        }
        let (kind, is_fit) = match word {
            b"null" => (ValueKind::Zero, ty.is_pointer()),
            b"true" => (ValueKind::Int(-1), ty == Type::BOOL),
            b"false" => (ValueKind::Int(0), ty == Type::BOOL),
            b"none" => (ValueKind::Zero, ty == Type::TOKEN),
            b"undef" => (ValueKind::Undef, true),
            b"poison" => (ValueKind::Poison, true),
            b"zeroinitializer" => match ty.kind() {
                TypeKind::Int(_) => (ValueKind::Int(0), true),
                TypeKind::Float(kind) => (self.float_bits(kind, 0), true),
                _ => (ValueKind::Zero, true),
            },
            b"c" => {
                let bytes = self.bytes()?;
                let shape = Aggregate::Array { element: Type::int(8), len: bytes.len() as u64 };
                if self.types.aggregate(ty) != Some(&shape) {
                    return Err(self.unfit_type(
                        start,
                        ty,
                        &format!("is not the type of this string of {} bytes", bytes.len()),
                    ));
                }
                (ValueKind::Bytes(bytes), true)
            }
            b"splat" => {
                self.expect(b'(')?;
                let element = self.typed_constant()?;
                self.expect(b')')?;
                (
                    ValueKind::Splat(push(&mut self.pool.values, element)),
                    ty.is_vector() && ty.scalar() == element.ty,
                )
            }
            b"no_cfi" => (ValueKind::Global(self.global(ty)?, 0), true),
            b"dso_local_equivalent" => (ValueKind::DsoLocalEquivalent(self.global(ty)?), true),
            b"blockaddress" => (self.block_address(ty)?, true),
            _ => return self.expression(start, word, ty),
        };
        if is_fit { Ok(kind) } else { Err(self.unfit_type(start, ty, "is not the type of this constant")) }
    }

    pub(super) fn bytes(&mut self) -> Fallible<List<u8>> {
        let (raw, first) = (self.raw_string()?, self.pool.bytes.len());
        unescape(raw, &mut self.pool.bytes);
        Ok(List::new(first..self.pool.bytes.len()))
    }

    fn block_address(&mut self, ty: Type) -> Fallible<ValueKind> {
        self.expect(b'(')?;
        let function = self.global(ty)?;
        self.expect(b',')?;
        let start = self.at;
        let name = self.name_after(b'%', "the name of a block")?;
        self.expect(b')')?;
        let id = self.scope.block_address(function, name, start).ok_or_else(|| self.undefined(start))?;
        Ok(ValueKind::BlockAddress(id))
    }

    fn aggregate(&mut self, ty: Type) -> Fallible<ValueKind> {
        let start = self.at;
        let (brackets, count) = match self.types.aggregate(ty) {
            Some(&Aggregate::Array { len, .. }) => ("[]", len),
            Some(Aggregate::Struct { fields, packed }) => {
                (if *packed { "<{}>" } else { "{}" }, fields.len() as u64)
            }
            _ => match ty.lanes().filter(|_| !ty.is_scalable_vector()) {
                Some(lanes) => ("<>", lanes.into()),
                None => return Err(self.unfit_type(start, ty, "is not written as a list of members")),
            },
        };
        let (open, close) = brackets.as_bytes().split_at(brackets.len() / 2);
        open.iter().try_for_each(|&bracket| self.expect(bracket))?;
        let (base, mut first) = (self.members.len(), true);
        while self.next_item(close[0], &mut first)? {
            let (member_start, index) = (self.at, (self.members.len() - base) as u64);
            let member = self.typed_constant()?;
            if index < count {
                let wanted = self.types.member_type(ty, index).unwrap_or(ty.scalar());
                self.require_type(member_start, member.ty, wanted)?;
            }
            self.members.push(member);
        }
        close[1..].iter().try_for_each(|&bracket| self.expect(bracket))?;
        let found = (self.members.len() - base) as u64;
        if found != count {
            return Err(self.unfit_type(start, ty, &format!("has {count} members, but this has {found}")));
        }
        Ok(ValueKind::Aggregate(append(&mut self.pool.values, self.members.drain(base..))))
    }

    fn expression(&mut self, start: usize, word: &[u8], wanted: Type) -> Fallible<ValueKind> {
        self.flags(Flags::all());
        let (op, ty) = if let Some(cast) = keywords::cast_op(word) {
            self.expect(b'(')?;
            let value = self.typed_constant()?;
            let cast = self.cast_to(start, cast, value)?;
            self.expect(b')')?;
            cast
        } else if let Some(op) = keywords::binary_op(word) {
            let [a, b] = self.constant_operands()?;
            self.binary(start, op, a, b)?
        } else {
            match keywords::opcode(word) {
                Some(Opcode::GetElementPtr) => self.constant_gep(start)?,
                Some(opcode @ (Opcode::ICmp | Opcode::FCmp)) => {
                    let predicate = self.predicate(opcode)?;
                    let [a, b] = self.constant_operands()?;
                    self.compare(start, predicate, a, b)?
                }
                Some(Opcode::FNeg) => self.constant_operands().and_then(|[a]| self.negate(start, a))?,
                Some(Opcode::Select) => self.constant_operands().and_then(|all| self.select(start, all))?,
                Some(Opcode::ExtractElement) => {
                    self.constant_operands().and_then(|all| self.extract_element(start, all))?
                }
                Some(Opcode::InsertElement) => {
                    self.constant_operands().and_then(|all| self.insert_element(start, all))?
                }
                Some(Opcode::ShuffleVector) => {
                    self.constant_operands().and_then(|all| self.shuffle(start, all))?
                }
                _ => return Err(self.token_error(start, "is not supported in a constant")),
            }
        };
        self.require_type(start, ty, wanted)?;
        if let Op::Gep { base: Value { kind: ValueKind::Global(global, inner), .. }, offset, terms } = op
            && terms.is_empty()
            && ty.is_pointer()
        {
            return Ok(ValueKind::Global(global, self.wrap_offset(inner.wrapping_add(offset), ty)));
        }
        Ok(ValueKind::Expression(push(&mut self.pool.expressions, op)))
    }

    fn constant_operands<const N: usize>(&mut self) -> Fallible<[Value; N]> {
        let mut operands = [Value { ty: Type::VOID, kind: ValueKind::Undef }; N];
        for (index, operand) in operands.iter_mut().enumerate() {
            self.expect(if index == 0 { b'(' } else { b',' })?;
            *operand = self.typed_constant()?;
        }
        self.expect(b')')?;
        Ok(operands)
    }

    fn constant_gep(&mut self, start: usize) -> Fallible<(Op, Type)> {
        if self.eat_word("inrange") {
            self.skip_brackets()?;
        }
        self.expect(b'(')?;
        let element = self.sized_type()?;
        self.expect(b',')?;
        let base = self.typed_constant()?;
        let mut indices = SmallVec::<[Value; 4]>::new();
        while self.next_item(b')', &mut false)? {
            self.eat_word("inrange");
            indices.push(self.typed_constant()?);
        }
        self.gep(start, element, base, &indices)
    }
}
