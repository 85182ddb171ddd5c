//! Stack slots, addresses, loads and stores.

use llvm_reader::{self as ir, Align, Flags, LocalId, Op, ValueKind};

use super::data::NO_BOOL_IN_MEMORY;
use super::draft::Step;
use super::function::entry;
use super::misuse::{Checks, require};
use super::{FunctionBuilder, Type, Value};

/// What a load or a store may assume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// The address is a multiple of the size of the type.
    Aligned,
    /// The address may be any.
    Unaligned,
    /// It is aligned, and is never dropped, merged or moved past another such access, as a device's register needs.
    Volatile,
}

impl FunctionBuilder<'_> {
    /// The address of so many bytes in the function's frame, which is a multiple of `align`, a power of two.
    ///
    /// There is one slot for each call of the function, even if it is made in a loop. Its bytes must be written before
    /// they are read.
    #[track_caller]
    pub fn stack_slot(&mut self, bytes: u32, align: u32) -> Value {
        self.value(|this| {
            let (element, align) = (this.module.byte_array(bytes.into())?, this.module.alignment(align)?);
            let op = Op::Alloca { element, count: Type::I32.int(1)?, align };
            let address = this.draft.add_value(Type::Ptr, entry(), None);
            let (ty, flags, result) = (Type::Ptr.ir(), Flags::empty(), Some(address));
            this.draft.stack_slots.push(Step { op, ty, flags, result, block: entry(), line: None });
            Ok(address)
        })
    }

    /// The address that lies `index` times `stride` bytes after `base`. The index is any signed integer.
    #[track_caller]
    pub fn element(&mut self, base: Value, index: Value, stride: u32) -> Value {
        self.value(|this| {
            let (base, index) =
                (this.typed(base, Type::Ptr, format_args!("the base"))?, this.operand(index)?);
            require!(index.ty.is_int(), "an index must be an integer, but is `{}`", index.ty);
            this.module.check_size(stride.into())?;
            match index.ir.kind {
                ValueKind::Int(index) => this.displace(base, index.wrapping_mul(stride.into())),
                _ if stride == 0 => this.displace(base, 0),
                _ => {
                    let term = ir::GepTerm { index: index.ir, scale: stride.into(), scalable: false };
                    let terms = this.draft.pool.add_list([term]);
                    this.compute(Type::Ptr, Op::Gep { base, offset: 0, terms })
                }
            }
        })
    }

    /// Reads the value that lies `offset` bytes after an address. It can't be a `Bool`.
    #[track_caller]
    pub fn load(&mut self, access: Access, ty: Type, address: Value, offset: i32) -> Value {
        self.value(|this| {
            let (address, (access, flags)) = (this.address(address, offset)?, this.access(access, ty)?);
            let result = this.draft.add_value(ty, this.current, None);
            this.add(Op::Load { address, access }, ty.ir(), Some(result), flags).map(|()| result)
        })
    }

    /// Writes a value `offset` bytes after an address. It can't be a `Bool`.
    #[track_caller]
    pub fn store(&mut self, access: Access, value: Value, address: Value, offset: i32) {
        self.attempt(|this| {
            let (value, address) = (this.operand(value)?, this.address(address, offset)?);
            let (access, flags) = this.access(access, value.ty)?;
            this.add(Op::Store { value: value.ir, address, access }, ir::Type::VOID, None, flags)
        });
    }

    fn address(&mut self, base: Value, offset: i32) -> Checks<ir::Value> {
        let base = self.typed(base, Type::Ptr, format_args!("an address"))?;
        if offset == 0 { Ok(base) } else { self.displace(base, offset.into()).map(|id| self.own(id).ir) }
    }

    fn displace(&mut self, base: ir::Value, offset: i64) -> Checks<LocalId> {
        self.compute(Type::Ptr, Op::Gep { base, offset: self.module.wrap(offset), terms: Default::default() })
    }

    fn access(&self, access: Access, ty: Type) -> Checks<(ir::Access, Flags)> {
        require!(ty != Type::Bool, "{NO_BOOL_IN_MEMORY}");
        let bytes = ty.bits().map_or(self.module.pointer_bytes(), |bits| bits / 8);
        let align =
            if access == Access::Unaligned { Align::ONE } else { Align::from_log2(bytes.ilog2() as u8) };
        let flags = if access == Access::Volatile { Flags::VOLATILE } else { Flags::empty() };
        Ok((ir::Access { align, ordering: ir::Ordering::NotAtomic, scope: ir::SyncScope::System }, flags))
    }
}
