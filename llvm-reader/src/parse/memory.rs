//! The instructions that touch memory.

use super::body::BodyParser;
use super::keywords;
use super::operation::Typed;
use crate::error::Fallible;
use crate::{Access, Align, Flags, Op, Ordering, RmwOp, SyncScope, Type, Value, ValueKind};

impl BodyParser<'_, '_> {
    #[inline]
    pub(super) fn pointer(&mut self) -> Fallible<Value> {
        let start = self.at;
        let value = self.typed_value()?;
        self.require(value.ty.is_pointer(), start, value.ty, "a pointer")?;
        Ok(value)
    }

    fn data(&mut self) -> Fallible<Value> {
        let ty = self.data_type()?;
        self.value(ty)
    }

    pub(super) fn alloca(&mut self) -> Typed {
        self.eat_word("inalloca");
        self.eat_word("swifterror");
        let element = self.sized_type()?;
        let (mut count, mut align) = (None, None);
        let mut space = self.types.layout.alloca_address_space;
        while self.eat_operand_comma() {
            if self.eat_word("align") {
                align = Some(self.alignment()?);
            } else if let Some(stated) = self.address_space()? {
                space = stated;
            } else if count.is_none() {
                let (start, value) = (self.at, self.typed_value()?);
                self.require(value.ty.is_int(), start, value.ty, "an integer count")?;
                count = Some(value);
            } else {
                return Err(self.expected("`align` or `addrspace`"));
            }
        }
        let count = count.unwrap_or(Value { ty: Type::int(32), kind: ValueKind::Int(1) });
        let align = align.unwrap_or_else(|| self.types.preferred_align_of(element));
        Ok((Op::Alloca { element, count, align }, Type::ptr(space)))
    }

    #[inline]
    pub(super) fn load(&mut self) -> Typed {
        let (ty, atomic) = match self.usual_listed_type() {
            Some(ty) => (ty, false),
            None => {
                let atomic = self.eat_word("atomic");
                self.read_flags(Flags::VOLATILE);
                let ty = self.data_type()?;
                self.expect(b',')?;
                (ty, atomic)
            }
        };
        let address = self.pointer()?;
        let access = self.access(ty, atomic.then_some(&[Ordering::Release, Ordering::AcqRel]))?;
        Ok((Op::Load { address, access }, ty))
    }

    #[inline]
    pub(super) fn store(&mut self) -> Fallible<Op> {
        let atomic = self.eat_word("atomic");
        self.read_flags(Flags::VOLATILE);
        let value = self.usual_typed_value().map_or_else(|| self.data(), Ok)?;
        self.comma()?;
        let address = self.pointer()?;
        let access = self.access(value.ty, atomic.then_some(&[Ordering::Acquire, Ordering::AcqRel]))?;
        Ok(Op::Store { value, address, access })
    }

    pub(super) fn atomic_rmw(&mut self) -> Typed {
        use RmwOp::*;
        self.read_flags(Flags::VOLATILE);
        let op = self
            .keyword(keywords::rmw_op)
            .ok_or_else(|| self.expected("an operation such as `add` or `xchg`"))?;
        let address = self.pointer()?;
        self.expect(b',')?;
        let (start, value) = (self.at, self.data()?);
        match op {
            Xchg => self.require(!value.ty.is_vector(), start, value.ty, "a scalar")?,
            FAdd | FSub | FMax | FMin | FMaximum | FMinimum => {
                self.require(value.ty.has_floats(), start, value.ty, "a floating-point operand")?
            }
            _ => self.require(value.ty.is_int(), start, value.ty, "an integer")?,
        }
        let access = self.access(value.ty, Some(&[Ordering::Unordered]))?;
        Ok((Op::AtomicRmw { op, address, value, access }, value.ty))
    }

    pub(super) fn cmpxchg(&mut self) -> Typed {
        self.read_flags(Flags::WEAK | Flags::VOLATILE);
        let (start, address) = (self.start, self.pointer()?);
        self.expect(b',')?;
        let [expected, new] = self.operands()?;
        self.require(new.ty.is_int() || new.ty.is_pointer(), start, new.ty, "integers or pointers")?;
        self.require_type(start, new.ty, expected.ty)?;
        let (scope, ordering) = (self.sync_scope()?, self.ordering(&[Ordering::Unordered])?);
        let failure = self.ordering(&[Ordering::Unordered, Ordering::Release, Ordering::AcqRel])?;
        let access = Access { align: self.atomic_align(new.ty)?, ordering, scope };
        Ok((
            Op::CmpXchg { address, expected, new, access, failure },
            self.struct_type(start, &[new.ty, Type::BOOL], false)?,
        ))
    }

    pub(super) fn fence(&mut self) -> Fallible<Op> {
        let scope = self.sync_scope()?;
        Ok(Op::Fence(self.ordering(&[Ordering::Unordered, Ordering::Monotonic])?, scope))
    }

    /// What follows the operands. `atomic` has the orderings that an atomic access must not have.
    #[inline]
    fn access(&mut self, ty: Type, atomic: Option<&[Ordering]>) -> Fallible<Access> {
        if let Some(forbidden) = atomic {
            let (scope, ordering) = (self.sync_scope()?, self.ordering(forbidden)?);
            return Ok(Access { align: self.atomic_align(ty)?, ordering, scope });
        }
        let align = self.stated_align()?.unwrap_or_else(|| self.types.align_of(ty));
        Ok(Access { align, ordering: Ordering::NotAtomic, scope: SyncScope::System })
    }

    #[inline]
    fn stated_align(&mut self) -> Fallible<Option<Align>> {
        if let Some([usual @ .., digit, after]) = self.bytes_at::<10>(self.at)
            && usual == *b", align "
            && digit.is_ascii_digit()
            && matches!(after, b',' | b'\n')
            && let Some(align) = Align::from_bytes((digit - b'0').into())
        {
            let end = self.at + usual.len() + 1;
            self.advance_over_line(end);
            return Ok(Some(align));
        }
        if !self.eat_operand_comma() {
            return Ok(None);
        }
        self.expect_word("align")?;
        self.alignment().map(Some)
    }

    fn atomic_align(&mut self, ty: Type) -> Fallible<Align> {
        let bits = self.types.layout.bits_of(ty);
        let is_fit = bits >= 8 && bits.is_power_of_two() && !ty.is_scalable_vector();
        self.require(is_fit, self.start, ty, "an atomic value whose size in bytes is a power of two")?;
        Ok(self.stated_align()?.unwrap_or(Align::natural(bits)))
    }

    fn sync_scope(&mut self) -> Fallible<SyncScope> {
        if !self.eat_word("syncscope") {
            return Ok(SyncScope::System);
        }
        self.expect(b'(')?;
        let name = self.raw_string()?;
        self.expect(b')')?;
        Ok(if name == "singlethread" { SyncScope::SingleThread } else { SyncScope::System })
    }

    fn ordering(&mut self, forbidden: &[Ordering]) -> Fallible<Ordering> {
        let start = self.at;
        match self.keyword(keywords::ordering) {
            Some(ordering) if forbidden.contains(&ordering) => {
                Err(self.token_error(start, "is not an ordering that is allowed here"))
            }
            Some(ordering) => Ok(ordering),
            None => Err(self.expected("an ordering such as `seq_cst`")),
        }
    }
}
