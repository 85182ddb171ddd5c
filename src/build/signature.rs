//! What a function takes and gives.

use std::fmt;

use llvm_reader::{self as ir, ParamAttributes, ParamFlags};

use super::Type;
use super::misuse::{Checks, require};

/// What a function takes and gives. Every call follows the target's convention for C.
///
/// A `Bool` passes as C's `bool`, and an integer as C's signed type of its width unless it is marked as unsigned. That
/// matters only between your code and another compiler's, since a convention may widen a narrow integer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub(super) params: Vec<Type>,
    pub(super) result: Option<Type>,
    pub(super) is_variadic: bool,
    /// Sorted positions.
    unsigned_params: Vec<usize>,
    has_unsigned_result: bool,
}

impl Signature {
    /// To give several results, take a pointer to room for them.
    pub fn new(params: &[Type], result: Option<Type>) -> Signature {
        let (params, unsigned_params) = (params.to_vec(), Vec::new());
        Signature { params, result, is_variadic: false, unsigned_params, has_unsigned_result: false }
    }

    /// Lets a call pass further arguments, as to `printf`. Such a function can be imported, but not defined.
    #[must_use]
    pub fn variadic(self) -> Signature {
        Signature { is_variadic: true, ..self }
    }

    /// Marks the parameter at this position, which must be an `I8` or an `I16`, as unsigned.
    #[must_use]
    pub fn unsigned_param(mut self, position: usize) -> Signature {
        if let Err(place) = self.unsigned_params.binary_search(&position) {
            self.unsigned_params.insert(place, position);
        }
        self
    }

    /// Marks the result, which must be an `I8` or an `I16`, as unsigned.
    #[must_use]
    pub fn unsigned_result(self) -> Signature {
        Signature { has_unsigned_result: true, ..self }
    }

    pub(super) fn check(&self) -> Checks {
        let is_narrow = |ty: Option<&Type>| matches!(ty, Some(Type::I8 | Type::I16));
        for &position in &self.unsigned_params {
            require!(
                is_narrow(self.params.get(position)),
                "parameter {position} of `{self}` is marked as unsigned, but is no `I8` or `I16`"
            );
        }
        require!(
            !self.has_unsigned_result || is_narrow(self.result.as_ref()),
            "the result of `{self}` is marked as unsigned, but is no `I8` or `I16`"
        );
        Ok(())
    }

    pub(super) fn return_type(&self) -> ir::Type {
        self.result.map_or(ir::Type::VOID, Type::ir)
    }

    pub(super) fn return_attributes(&self) -> ParamAttributes {
        self.result.map(|ty| extension(ty, self.has_unsigned_result)).unwrap_or_default()
    }

    /// `position` may be past the named parameters.
    pub(super) fn attributes(&self, position: usize, ty: Type) -> ParamAttributes {
        extension(ty, self.unsigned_params.binary_search(&position).is_ok())
    }

    pub(super) fn to_function(&self) -> ir::Function<'static> {
        let param = |(position, &ty): (usize, &Type)| ir::Param {
            ty: ty.ir(),
            attributes: self.attributes(position, ty),
            name_offset: None,
        };
        ir::Function {
            return_type: self.return_type(),
            return_attributes: self.return_attributes(),
            params: self.params.iter().enumerate().map(param).collect(),
            variadic: self.is_variadic,
            ..ir::Function::default()
        }
    }
}

/// The convention decides how far an integer is widened, if at all.
fn extension(ty: Type, is_unsigned: bool) -> ParamAttributes {
    let flags = match ty {
        _ if is_unsigned || ty == Type::Bool => ParamFlags::ZEROEXT,
        Type::I8 | Type::I16 | Type::I32 => ParamFlags::SIGNEXT,
        _ => ParamFlags::empty(),
    };
    ParamAttributes { flags, ..ParamAttributes::default() }
}

/// As in `(Ptr, ...) -> I32`.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |ty: Type, is_unsigned| format!("{}{ty}", if is_unsigned { "unsigned " } else { "" });
        let params =
            self.params.iter().enumerate().map(|(at, &ty)| spell(ty, self.unsigned_params.contains(&at)));
        write!(f, "({})", Vec::from_iter(params.chain(self.is_variadic.then(|| "...".into()))).join(", "))?;
        self.result.map_or(Ok(()), |ty| write!(f, " -> {}", spell(ty, self.has_unsigned_result)))
    }
}
