//! Type syntax.

use super::symbols::Scope;
use super::{Parser, keywords};
use crate::cursor::starts_token;
use crate::error::Fallible;
use crate::limits::{MAX_INTEGER_BITS, MAX_VALUE_SCALARS, MAX_VECTOR_LANES};
use crate::{Aggregate, Error, Type};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::hash::BuildHasher;

/// The parameter list of a function type.
pub(super) struct Signature {
    pub params: SmallVec<[Type; 8]>,
    pub variadic: bool,
}

impl<'src, S: Scope<'src>> Parser<'_, 'src, S> {
    /// Any type but a function's, whose parameter list is left for [`Self::signature`].
    #[inline(always)]
    pub(super) fn ty(&mut self) -> Fallible<Type> {
        // Most types are one of these, and are followed by a value.
        if let Some([word @ .., next]) = self.bytes_at::<5>(self.at)
            && starts_token(next)
        {
            let ty = match &word {
                b"i32 " => Type::int(32),
                b"i64 " => Type::int(64),
                b"ptr " if next != b'a' => Type::ptr(0),
                _ => return self.spelt_out_type(),
            };
            (self.cursor.last_end, self.cursor.at) = (self.at + 3, self.at + 4);
            return Ok(ty);
        }
        self.spelt_out_type()
    }

    fn spelt_out_type(&mut self) -> Fallible<Type> {
        if self.peek() == b'i'
            && let Some((bits, end)) = self.digits_at(self.at + 1)
            && (1..=MAX_INTEGER_BITS.into()).contains(&bits)
        {
            self.advance_to(end);
            Ok(Type::int(bits as u32))
        } else if self.eat_word("ptr") {
            Ok(Type::ptr(self.address_space()?.unwrap_or(0)))
        } else {
            self.uncommon_type()
        }
    }

    #[inline(never)]
    fn uncommon_type(&mut self) -> Fallible<Type> {
        if matches!(self.peek(), b'%' | b'[' | b'{' | b'<') {
            return self.nested(Self::compound_type);
        }
        let word = self.word();
        let ty = match word {
            b"void" => Type::VOID,
            b"label" => Type::LABEL,
            b"token" => Type::TOKEN,
            b"metadata" => Type::METADATA,
            _ => Type::float(keywords::float_kind(word).ok_or_else(|| self.not_a_type(word))?),
        };
        self.take(word);
        Ok(ty)
    }

    fn not_a_type(&self, word: &[u8]) -> Box<Error> {
        match word {
            [b'i', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {
                self.token_error(self.at, &format!("is outside the limits of 1 to {MAX_INTEGER_BITS} bits"))
            }
            _ if keywords::is_unsupported_type(word) => self.token_error(self.at, "types are not supported"),
            _ => self.expected("a type"),
        }
    }

    /// A type that starts with `%` or a bracket.
    pub(super) fn compound_type(&mut self) -> Fallible<Type> {
        let start = self.at;
        if self.peek() == b'%' {
            let name = self.name()?;
            // Typed pointers would otherwise be reported as recursive types.
            if self.peek() == b'*' {
                return Err(self.expected("a type"));
            }
            return S::named_type(self, name, start);
        }
        if self.eat(b'[') {
            let len = self.unsigned()?;
            self.expect_word("x")?;
            let element = self.member_type()?;
            self.expect(b']')?;
            let shape = Aggregate::Array { element, len };
            return self.intern(start, (element, len), |known| *known == shape, || shape.clone());
        }
        let packed = self.eat(b'<');
        if packed && self.peek() != b'{' {
            return self.vector_type(start);
        }
        self.expect(b'{')?;
        let (mut fields, mut first) = (SmallVec::<[Type; 8]>::new(), true);
        while self.next_item(b'}', &mut first)? {
            fields.push(self.member_type()?);
        }
        if packed {
            self.expect(b'>')?;
        }
        self.struct_type(start, &fields, packed)
    }

    pub(super) fn struct_type(&mut self, start: usize, fields: &[Type], packed: bool) -> Fallible<Type> {
        let is_same = |known: &Aggregate| match known {
            Aggregate::Struct { fields: others, packed: is_packed } => {
                **others == *fields && *is_packed == packed
            }
            _ => false,
        };
        self.intern(start, fields, is_same, || Aggregate::Struct { fields: fields.into(), packed })
    }

    fn intern(
        &mut self,
        start: usize,
        key: impl std::hash::Hash,
        is_same: impl FnOnce(&Aggregate) -> bool,
        shape: impl FnOnce() -> Aggregate,
    ) -> Fallible<Type> {
        let slot = FxBuildHasher.hash_one(key) as usize % self.recent_types.len();
        if !self.types.aggregate(self.recent_types[slot]).is_some_and(is_same) {
            self.recent_types[slot] =
                self.types.intern(shape()).map_err(|message| self.error_from(start, message))?;
        }
        Ok(self.recent_types[slot])
    }

    fn vector_type(&mut self, start: usize) -> Fallible<Type> {
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let lanes = self.number_up_to(MAX_VECTOR_LANES, "this number of lanes")?;
        self.expect_word("x")?;
        let element = self.ty()?;
        self.expect(b'>')?;
        if lanes == 0 || element.is_vector() || !element.has_scalars() {
            return Err(self.error_from(start, "a vector holds one or more integers, floats or pointers"));
        }
        self.within_scalar_limit(start, Type::vector(element, lanes, scalable))
    }

    fn within_scalar_limit(&self, start: usize, ty: Type) -> Fallible<Type> {
        if self.types.scalar_count(ty) <= MAX_VALUE_SCALARS {
            return Ok(ty);
        }
        let complaint = format!("is over the limit of {MAX_VALUE_SCALARS} scalars in one value");
        Err(self.unfit_type(start, ty, &complaint))
    }

    pub(super) fn member_type(&mut self) -> Fallible<Type> {
        self.type_that(|_, ty| ty.has_scalars() || ty.is_aggregate(), "can't be held in memory")
    }

    #[inline]
    pub(super) fn sized_type(&mut self) -> Fallible<Type> {
        self.type_that(|parser, ty| ty.has_scalars() || parser.types.is_sized(ty), "has no size")
    }

    #[inline]
    fn type_that(&mut self, is_fit: impl FnOnce(&Self, Type) -> bool, complaint: &str) -> Fallible<Type> {
        let start = self.at;
        let ty = self.ty()?;
        if is_fit(self, ty) { Ok(ty) } else { Err(self.unfit_type(start, ty, complaint)) }
    }

    /// A type that an operand or result can have.
    #[inline]
    pub(super) fn value_type(&mut self) -> Fallible<Type> {
        self.value_type_or(Type::TOKEN)
    }

    /// The same, or `other`: void for a return type, metadata for a parameter.
    #[inline]
    pub(super) fn value_type_or(&mut self, other: Type) -> Fallible<Type> {
        let start = self.at;
        let ty = self.ty()?;
        if ty.has_scalars() || ty == other || ty == Type::TOKEN {
            Ok(ty)
        } else {
            self.aggregate_value_type(start, ty)
        }
    }

    #[inline(never)]
    fn aggregate_value_type(&self, start: usize, ty: Type) -> Fallible<Type> {
        if !self.types.is_sized(ty) {
            Err(self.unfit_type(start, ty, "is not a type that a value can have"))
        } else {
            self.within_scalar_limit(start, ty)
        }
    }

    /// The parameter list of a function type, if one is here.
    pub(super) fn signature(&mut self) -> Fallible<Option<Signature>> {
        if !self.eat(b'(') {
            return Ok(None);
        }
        let (mut signature, mut first) = (Signature { params: SmallVec::new(), variadic: false }, true);
        while self.next_parameter(&mut first, &mut signature.variadic)? {
            signature.params.push(self.value_type_or(Type::METADATA)?);
        }
        Ok(Some(signature))
    }

    /// Steps through a list in round brackets that may end with `...`.
    #[inline]
    pub(super) fn next_parameter(&mut self, first: &mut bool, variadic: &mut bool) -> Fallible<bool> {
        let more = self.next_item(b')', first)?;
        if more && self.eat_word("...") {
            *variadic = true;
            return self.expect(b')').map(|()| false);
        }
        Ok(more)
    }

    #[cold]
    pub(super) fn unfit_type(&self, start: usize, ty: Type, complaint: &str) -> Box<Error> {
        let message = format!("`{}` {complaint}", self.types.display(ty));
        self.typed_pointer_error().unwrap_or_else(|| self.error_from(start, message))
    }

    #[inline]
    pub(super) fn require_type(&self, start: usize, actual: Type, wanted: Type) -> Fallible<()> {
        if actual == wanted { Ok(()) } else { Err(self.mismatch(start, actual, wanted)) }
    }

    #[cold]
    fn mismatch(&self, start: usize, actual: Type, wanted: Type) -> Box<Error> {
        let (actual, wanted) = (self.types.display(actual), self.types.display(wanted));
        self.error_from(start, format!("expected a value of type `{wanted}`, found `{actual}`"))
    }

    /// Refuses the type unless it `is_fit`; `wanted` describes those that are.
    #[inline]
    pub(super) fn require(&self, is_fit: bool, start: usize, actual: Type, wanted: &str) -> Fallible<()> {
        if is_fit { Ok(()) } else { Err(self.wrong_kind(start, actual, wanted)) }
    }

    #[cold]
    pub(super) fn wrong_kind(&self, start: usize, actual: Type, wanted: &str) -> Box<Error> {
        self.error_from(start, format!("expected {wanted}, found type `{}`", self.types.display(actual)))
    }
}
