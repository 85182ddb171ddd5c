//! Choosing an instruction by its opcode, and the instructions that only compute.

use super::body::BodyParser;
use super::keywords::{self, Opcode};
use super::operation::{Typed, allowed_flags};
use crate::error::Fallible;
use crate::{CastOp, Clause, Flags, Incoming, List, Op, Span, Type, Value, ValueKind};
use smallvec::SmallVec;

impl BodyParser<'_, '_> {
    #[inline]
    pub(super) fn operation(&mut self) -> Typed {
        match self.usual_opcode() {
            Some(Opcode::GetElementPtr) => self.gep_instruction(),
            Some(Opcode::Br) => self.br().map(|op| (op, Type::VOID)),
            Some(Opcode::Load) => self.load(),
            Some(opcode) => self.by_opcode(opcode),
            None => self.any_operation(),
        }
    }

    fn any_operation(&mut self) -> Typed {
        let (start, word) = (self.start, self.word());
        // A label may be spelt like an opcode.
        if self.byte(start + word.len()) == b':' {
            Err(self.not_an_instruction())
        } else if let Some(opcode) = keywords::opcode(word) {
            self.take(word);
            self.by_opcode(opcode)
        } else if let Some(op) = keywords::binary_op(word) {
            self.take(word);
            self.read_flags(allowed_flags(op));
            let (a, b) = self.operand_pair()?;
            self.binary(start, op, a, b)
        } else if let Some(op) = keywords::cast_op(word) {
            self.take(word);
            self.read_flags(match op {
                CastOp::Trunc => Flags::NUW | Flags::NSW,
                CastOp::ZExt | CastOp::UiToFp => Flags::NNEG,
                CastOp::FpTrunc | CastOp::FpExt => Flags::FAST,
                _ => Flags::empty(),
            });
            let value = self.typed_value()?;
            self.cast_to(start, op, value)
        } else {
            Err(self.not_an_instruction())
        }
    }

    #[inline]
    fn by_opcode(&mut self, opcode: Opcode) -> Typed {
        let start = self.start;
        let void = |op| (op, Type::VOID);
        match opcode {
            Opcode::Load => self.load(),
            Opcode::Store => self.store().map(void),
            Opcode::Alloca => self.alloca(),
            Opcode::AtomicRmw => self.atomic_rmw(),
            Opcode::CmpXchg => self.cmpxchg(),
            Opcode::Fence => self.fence().map(void),
            Opcode::GetElementPtr => self.gep_instruction(),
            Opcode::Phi => self.phi(),
            Opcode::LandingPad => self.landing_pad(),
            Opcode::Call => self.plain_call(),
            Opcode::Tail => self.marked_call(Flags::TAIL),
            Opcode::MustTail => self.marked_call(Flags::MUSTTAIL),
            Opcode::NoTail => self.marked_call(Flags::NOTAIL),
            Opcode::Invoke => self.invoke(),
            Opcode::CallBr => self.callbr(),
            Opcode::Ret => self.ret().map(void),
            Opcode::Br => self.br().map(void),
            Opcode::Switch => self.switch().map(void),
            Opcode::IndirectBr => self.indirect_br().map(void),
            Opcode::Resume => self.typed_value().map(|value| void(Op::Resume(value))),
            Opcode::Unreachable => Ok(void(Op::Unreachable)),
            Opcode::Freeze => self.typed_value().map(|value| (Op::Freeze(value), value.ty)),
            Opcode::ExtractElement => self.operands().and_then(|all| self.extract_element(start, all)),
            Opcode::InsertElement => self.operands().and_then(|all| self.insert_element(start, all)),
            Opcode::ShuffleVector => self.operands().and_then(|all| self.shuffle(start, all)),
            Opcode::ICmp | Opcode::FCmp => {
                self.read_flags(if opcode == Opcode::ICmp { Flags::SAMESIGN } else { Flags::FAST });
                let predicate = self.predicate(opcode)?;
                let (a, b) = self.operand_pair()?;
                self.compare(start, predicate, a, b)
            }
            Opcode::FNeg => {
                self.read_flags(Flags::FAST);
                self.typed_value().and_then(|value| self.negate(start, value))
            }
            Opcode::Select => {
                self.read_flags(Flags::FAST);
                self.operands().and_then(|all| self.select(start, all))
            }
            Opcode::ExtractValue => {
                let aggregate = self.typed_value()?;
                let (indices, ty) = self.member_path(aggregate.ty)?;
                Ok((Op::ExtractValue { aggregate, indices }, ty))
            }
            Opcode::InsertValue => {
                let [aggregate, element] = self.operands()?;
                let (indices, ty) = self.member_path(aggregate.ty)?;
                self.require_type(start, element.ty, ty)?;
                Ok((Op::InsertValue { aggregate, element, indices }, aggregate.ty))
            }
            Opcode::VaArg => {
                let list = self.pointer()?;
                self.expect(b',')?;
                Ok((Op::VaArg(list), self.data_type()?))
            }
            Opcode::Funclet => Err(self
                .token_error(start, "is not supported")
                .help("compile for a target that unwinds with `landingpad`")),
        }
    }

    #[inline(always)]
    pub(super) fn read_flags(&mut self, allowed: Flags) {
        if self.may_be_flag() {
            self.inst_flags |= self.parser.flags(allowed);
        }
    }

    /// The type of a value that can be held in memory, which a token can't.
    #[inline]
    pub(super) fn data_type(&mut self) -> Fallible<Type> {
        let start = self.at;
        let ty = self.value_type()?;
        self.require(ty != Type::TOKEN, start, ty, "a type that has a size")?;
        Ok(ty)
    }

    /// `TYPE A, B`
    #[inline]
    fn operand_pair(&mut self) -> Fallible<(Value, Value)> {
        let a = self.typed_value()?;
        self.comma()?;
        Ok((a, self.value(a.ty)?))
    }

    /// `TYPE A, TYPE B, ...`
    pub(super) fn operands<const N: usize>(&mut self) -> Fallible<[Value; N]> {
        let mut operands = [self.typed_value()?; N];
        for operand in &mut operands[1..] {
            self.expect(b',')?;
            *operand = self.typed_value()?;
        }
        Ok(operands)
    }

    fn gep_instruction(&mut self) -> Typed {
        if self.eat_phrase(b"inbounds ") {
            self.inst_flags |= Flags::INBOUNDS;
        }
        if self.eat_phrase(b"nuw ") {
            self.inst_flags |= Flags::NUW;
        }
        let element = match self.usual_listed_type() {
            Some(element) => element,
            None => {
                self.read_flags(Flags::INBOUNDS | Flags::NUSW | Flags::NUW);
                let element = self.sized_type()?;
                self.expect(b',')?;
                element
            }
        };
        let base = self.typed_value()?;
        let mut indices = SmallVec::<[Value; 4]>::new();
        while self.eat_operand_comma() {
            indices.push(self.typed_value()?);
        }
        self.parser.gep(self.start, element, base, &indices)
    }

    fn phi(&mut self) -> Typed {
        self.read_flags(Flags::FAST);
        let (ty, first) = (self.data_type()?, self.pool.incoming.len());
        let mut more = self.eat(b'[');
        while more {
            let start = self.at;
            let value = self.unchecked_value(ty)?;
            self.scratch.notes.incoming.push(Span::new(start, self.parser.last_end));
            self.comma()?;
            let block = self.label()?;
            self.pool.incoming.push(Incoming { value, block });
            if !self.eat_phrase(b"], [ ") {
                self.expect(b']')?;
                more = self.eat_operand_comma();
                if more {
                    self.expect(b'[')?;
                }
            }
        }
        Ok((Op::Phi(List::new(first..self.pool.incoming.len())), ty))
    }

    fn landing_pad(&mut self) -> Typed {
        let (ty, first) = (self.data_type()?, self.pool.clauses.len());
        let cleanup = self.eat_word("cleanup");
        loop {
            let (start, catches) = (self.at, self.eat_word("catch"));
            if !catches && !self.eat_word("filter") {
                break;
            }
            let value = self.typed_constant()?;
            if catches {
                self.require(value.ty.is_pointer(), start, value.ty, "a pointer to catch")?;
            } else {
                let is_list = matches!(value.kind, ValueKind::Aggregate(_) | ValueKind::Zero)
                    && value.ty.is_aggregate();
                self.require(is_list, start, value.ty, "a constant array to filter by")?;
            }
            self.pool.clauses.push(if catches { Clause::Catch(value) } else { Clause::Filter(value) });
        }
        let clauses = List::new(first..self.pool.clauses.len());
        if self.function.personality.is_none() {
            return Err(self.token_error(self.start, "needs its function to have a `personality`"));
        } else if clauses.is_empty() && !cleanup {
            return Err(self.expected("`cleanup`, `catch` or `filter`"));
        }
        Ok((Op::LandingPad { cleanup, clauses }, ty))
    }
}
