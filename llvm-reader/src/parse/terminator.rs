//! The instructions that end a block.

use super::body::BodyParser;
use super::operation::Typed;
use crate::error::Fallible;
use crate::{BlockId, Case, List, Op, Pool, Type, Value, ValueKind};
use std::cmp::Ordering;

impl BodyParser<'_, '_> {
    pub(super) fn ret(&mut self) -> Fallible<Op> {
        let ty = self.value_type_or(Type::VOID)?;
        let value = if ty == Type::VOID { None } else { Some(self.value(ty)?) };
        if ty != self.function.return_type {
            return Err(self.unfit_type(
                self.start,
                self.function.return_type,
                "is what this function must return",
            ));
        }
        Ok(Op::Ret(value))
    }

    #[inline]
    pub(super) fn br(&mut self) -> Fallible<Op> {
        if self.peek() == b'l' && self.eat_word("label") {
            return self.label().map(Op::Br);
        }
        let (start, condition) = (self.at, self.typed_value()?);
        self.require_type(start, condition.ty, Type::BOOL)?;
        Ok(Op::CondBr { condition, if_true: self.next_label()?, if_false: self.next_label()? })
    }

    fn next_label(&mut self) -> Fallible<BlockId> {
        if self.eat_phrase(b", label ") {
            return self.label();
        }
        self.expect(b',')?;
        self.typed_label()
    }

    pub(super) fn switch(&mut self) -> Fallible<Op> {
        let (start, value) = (self.at, self.typed_value()?);
        self.require(value.ty.is_int(), start, value.ty, "an integer to switch on")?;
        let (default, first) = (self.next_label()?, self.pool.cases.len());
        self.expect(b'[')?;
        while !self.eat(b']') {
            let (start, case) = (self.at, self.typed_constant()?);
            self.require_type(start, case.ty, value.ty)?;
            if !matches!(case.kind, ValueKind::Int(_) | ValueKind::Wide(_)) {
                return Err(self.error_from(start, "a case must be a plain number"));
            }
            let target = self.next_label()?;
            let weight_index = (self.pool.cases.len() - first + 1) as u32;
            self.pool.cases.push(Case { value: case, target, weight_index });
        }
        let mut cases = std::mem::take(&mut self.pool.cases);
        cases[first..].sort_unstable_by(|a, b| compare(self.pool, a.value, b.value));
        let twice =
            cases[first..].windows(2).find(|pair| compare(self.pool, pair[0].value, pair[1].value).is_eq());
        if let Some(pair) = twice {
            let which = if let ValueKind::Int(value) = pair[0].value.kind {
                value.to_string()
            } else {
                "one value".into()
            };
            return Err(self.token_error(self.start, &format!("has two cases for {which}")));
        }
        self.pool.cases = cases;
        Ok(Op::Switch { value, default, cases: List::new(first..self.pool.cases.len()) })
    }

    pub(super) fn indirect_br(&mut self) -> Fallible<Op> {
        let address = self.pointer()?;
        self.expect(b',')?;
        Ok(Op::IndirectBr { address, targets: self.label_list()? })
    }

    fn label_list(&mut self) -> Fallible<List<BlockId>> {
        self.expect(b'[')?;
        let (base, mut first) = (self.pool.blocks.len(), true);
        while self.next_item(b']', &mut first)? {
            let target = self.typed_label()?;
            self.pool.blocks.push(target);
        }
        Ok(List::new(base..self.pool.blocks.len()))
    }

    pub(super) fn invoke(&mut self) -> Typed {
        let (call, ty) = self.call()?;
        self.expect_word("to")?;
        let normal = self.typed_label()?;
        self.expect_word("unwind")?;
        Ok((Op::Invoke { call, normal, unwind: self.typed_label()? }, ty))
    }

    pub(super) fn callbr(&mut self) -> Typed {
        let (call, ty) = self.call()?;
        self.expect_word("to")?;
        Ok((Op::CallBr { call, fallthrough: self.typed_label()?, indirect: self.label_list()? }, ty))
    }
}

/// Orders two integer constants of one type by signed value.
fn compare(pool: &Pool, a: Value, b: Value) -> Ordering {
    let top = a.ty.payload() as usize - 1;
    // A wide value lies beyond all the others, on the side of its sign.
    let key = |value: Value| match value.kind {
        ValueKind::Wide(words) => {
            (if pool[words][top / 64] >> (top % 64) == 0 { 1 } else { -1 }, 0, &pool[words])
        }
        ValueKind::Int(number) => (0, number, &[][..]),
        _ => (0, 0, &[][..]),
    };
    let (a, b) = (key(a), key(b));
    (a.0, a.1).cmp(&(b.0, b.1)).then_with(|| a.2.iter().rev().cmp(b.2.iter().rev()))
}
