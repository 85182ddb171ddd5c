//! Variables and constants.

use std::panic::Location;

use llvm_reader::{self as ir, Aggregate, Align, GlobalId, GlobalKind, ValueKind};

use super::misuse::{Checks, report, require};
use super::module::{Symbol, SymbolKind, cannot};
use super::{DataId, FunctionId, Linkage, Module, Type};
use crate::Diagnostics;

/// Whether the program may write to some data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mutability {
    /// It goes to memory that can only be read, where the target has any.
    Constant,
    /// It may be written.
    Mutable,
}

/// A part of the first value of some data. The parts lie one after another, with no padding.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Datum<'a> {
    /// These bytes.
    Bytes(&'a [u8]),
    /// So many bytes of zero.
    Zeros(u64),
    /// An integer in the target's byte order. It must fit in the type, with a sign or without one.
    Int(Type, i64),
    /// A float in the target's byte order.
    Float(Type, f64),
    /// The address of a function.
    Function(FunctionId),
    /// The address of some data, plus so many bytes.
    Data(DataId, i32),
}

impl Module {
    /// Declares a variable or a constant, which may be used before it is defined. Declaring it again alike gives the
    /// same id.
    #[track_caller]
    pub fn declare_data(
        &mut self,
        name: &str,
        mutability: Mutability,
        linkage: Linkage,
    ) -> Result<DataId, Diagnostics> {
        let caller = Location::caller();
        let declared = self.declare(name, SymbolKind::Data(mutability), linkage, caller);
        declared.map(|id| DataId(id, self.owner)).map_err(|why| cannot("declare", name, why, caller))
    }

    /// Gives data its first value. Its address is a multiple of `align`, which is a power of two.
    #[track_caller]
    pub fn define_data(&mut self, data: DataId, align: u32, contents: &[Datum]) -> Result<(), Diagnostics> {
        let caller = Location::caller();
        let id = self.data(data).map_err(|why| report(why, caller))?;
        self.check_undefined(id, caller)?;
        let (align, value) = self
            .initializer(align, contents)
            .map_err(|why| cannot("define", &self.ir[id].name, why, caller))?;
        self.initialize(id, align, value);
        Ok(())
    }

    /// Declares and defines a constant that needs no name, such as a string.
    #[track_caller]
    pub fn constant(&mut self, align: u32, contents: &[Datum]) -> Result<DataId, Diagnostics> {
        let declared_at = Location::caller();
        let (align, value) = self.initializer(align, contents).map_err(|why| report(why, declared_at))?;
        let mut name = format!(".constant.{}", self.symbols.len());
        while self.by_name.contains_key(&*name) {
            name.push('_');
        }
        let (kind, linkage) = (SymbolKind::Data(Mutability::Constant), Linkage::Local);
        let variable = GlobalKind::Variable { ty: value.ty, initializer: None, constant: true };
        let id = self.add(&name, variable, Symbol { kind, linkage, declared_at, lines: Vec::new() });
        self.ir.globals[id.index()].linkage = ir::Linkage::Private;
        self.initialize(id, align, value);
        Ok(DataId(id, self.owner))
    }

    fn initialize(&mut self, id: GlobalId, align: Align, value: ir::Value) {
        let global = &mut self.ir.globals[id.index()];
        global.align = Some(align);
        if let GlobalKind::Variable { ty, initializer, .. } = &mut global.kind {
            (*ty, *initializer) = (value.ty, Some(value));
        }
    }

    /// A packed structure of the parts.
    fn initializer(&mut self, align: u32, contents: &[Datum]) -> Checks<(Align, ir::Value)> {
        let align = self.alignment(align)?;
        let members = contents.iter().map(|&datum| self.member(datum)).collect::<Checks<Vec<_>>>()?;
        let fields = members.iter().map(|member| member.ty).collect();
        let ty = self.ir.types.intern(Aggregate::Struct { fields, packed: true })?;
        self.check_size(self.ir.types.size_of(ty))?;
        Ok((align, ir::Value { ty, kind: ValueKind::Aggregate(self.ir.pool.add_list(members)) }))
    }

    fn member(&mut self, datum: Datum) -> Checks<ir::Value> {
        let (ty, kind) = match datum {
            Datum::Bytes(bytes) => {
                require!(
                    bytes.len() <= MAX_STORED_BYTES,
                    "one part may have {MAX_STORED_BYTES} bytes at most"
                );
                let ty = self.byte_array(bytes.len() as u64)?;
                (ty, ValueKind::Bytes(self.ir.pool.add_list(bytes.iter().copied())))
            }
            Datum::Zeros(count) => (self.byte_array(count)?, ValueKind::Zero),
            Datum::Int(Type::Bool, _) => return Err(NO_BOOL_IN_MEMORY.into()),
            Datum::Int(ty, number) => return ty.int(number),
            Datum::Float(ty, number) => return ty.float(number),
            Datum::Function(function) => return self.function_address(function),
            Datum::Data(data, offset) => {
                (Type::Ptr.ir(), ValueKind::Global(self.data(data)?, self.wrap(offset.into())))
            }
        };
        Ok(ir::Value { ty, kind })
    }

    pub(super) fn function_address(&mut self, function: FunctionId) -> Checks<ir::Value> {
        self.signature(function)?;
        self.ir.take_address(function.0);
        Ok(ir::Value { ty: Type::Ptr.ir(), kind: ValueKind::Global(function.0, 0) })
    }

    pub(super) fn byte_array(&self, len: u64) -> Checks<ir::Type> {
        self.check_size(len)?;
        self.ir.types.intern(Aggregate::Array { element: ir::Type::int(8), len })
    }

    pub(super) fn alignment(&self, bytes: u32) -> Checks<Align> {
        self.check_size(bytes.into())?;
        Align::from_bytes(bytes.into()).ok_or_else(|| format!("the alignment {bytes} is no power of two"))
    }

    pub(super) fn check_size(&self, bytes: u64) -> Checks {
        let bits = 8 * self.pointer_bytes();
        require!(
            u128::from(bytes) >> bits == 0,
            "{bytes} bytes don't fit in an address space of {bits} bits"
        );
        Ok(())
    }

    /// An offset as the target's addresses take it.
    pub(super) fn wrap(&self, offset: i64) -> i64 {
        let spare = 64_u32.saturating_sub(8 * self.pointer_bytes());
        offset << spare >> spare
    }
}

/// As much as an object may hold.
const MAX_STORED_BYTES: usize = 1 << 30;

pub(super) const NO_BOOL_IN_MEMORY: &str = "a `Bool` has no form in memory, so keep an `I8` there";
