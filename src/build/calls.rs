//! Calls of functions, and of the intrinsics that stand for some operations.

use llvm_reader::{self as ir, Argument, GlobalKind, LocalId, Op, ValueKind};
use smallvec::SmallVec;

use super::misuse::{Checks, require};
use super::module::{Symbol, SymbolKind};
use super::{FunctionBuilder, FunctionId, Linkage, Signature, Type, Value};

impl FunctionBuilder<'_> {
    /// Calls a function, and gives its result if it has one.
    ///
    /// The further arguments of a variadic function must be promoted as C does it: to `I32` or more, or to `F64`. Where
    /// pointers have 16 bits, so does C's `int`.
    #[track_caller]
    pub fn call(&mut self, function: FunctionId, arguments: &[Value]) -> Option<Value> {
        let signature = self.module.signature(function).cloned();
        let has_result = signature.as_ref().map_or(true, |signature| signature.result.is_some());
        let result = self.attempt(|this| {
            let (callee, signature) =
                (ir::Value { ty: Type::Ptr.ir(), kind: ValueKind::Global(function.0, 0) }, signature?);
            let called = this.add_call(callee, &signature, arguments);
            called.map_err(|why| format!("in a call of `{}`, {why}", this.module.ir[function.0].name))
        });
        has_result.then(|| self.handle(result.flatten()))
    }

    /// Calls the function at an address, which must have this signature.
    #[track_caller]
    pub fn call_indirect(
        &mut self,
        address: Value,
        signature: &Signature,
        arguments: &[Value],
    ) -> Option<Value> {
        let result = self.attempt(|this| {
            signature.check()?;
            let callee = this.typed(address, Type::Ptr, format_args!("the address of a function"))?;
            this.add_call(callee, signature, arguments)
        });
        signature.result.map(|_| self.handle(result.flatten()))
    }

    fn add_call(
        &mut self,
        callee: ir::Value,
        signature: &Signature,
        values: &[Value],
    ) -> Checks<Option<LocalId>> {
        let (fixed, count) = (signature.params.len(), values.len());
        require!(
            count == fixed || count > fixed && signature.is_variadic,
            "the signature is `{signature}`, but the number of arguments is {count}"
        );
        let mut arguments = SmallVec::<[Argument; 6]>::new();
        for (position, &value) in values.iter().enumerate() {
            let operand = self.operand(value)?;
            let (ty, int_bits) = (operand.ty, 32.min(8 * self.module.pointer_bytes()));
            match signature.params.get(position) {
                Some(&wanted) => {
                    require!(ty == wanted, "argument {position} must be `{wanted}`, but is `{ty}`")
                }
                None => require!(
                    ty != Type::F32 && ty.bits().is_none_or(|bits| bits >= int_bits),
                    "argument {position} is `{ty}`, which a variadic function can't take, so convert it to a wider type"
                ),
            }
            arguments.push(Argument { value: operand.ir, attributes: signature.attributes(position, ty) });
        }
        let call = ir::Call {
            fixed_arguments: fixed as u32,
            variadic: signature.is_variadic,
            return_attributes: signature.return_attributes(),
            ..plain_call(callee, self.draft.pool.add_list(arguments))
        };
        let (op, result) = (
            Op::Call(self.draft.pool.add(call)),
            signature.result.map(|ty| self.draft.add_value(ty, self.current, None)),
        );
        self.add(op, signature.return_type(), result, ir::Flags::empty()).map(|()| result)
    }

    /// Adds a call of an intrinsic that gives a value.
    pub(super) fn intrinsic(&mut self, name: &str, operands: &[ir::Value], ty: Type) -> Checks<LocalId> {
        let result = self.draft.add_value(ty, self.current, None);
        self.call_intrinsic(name, operands, ty.ir(), Some(result)).map(|()| result)
    }

    pub(super) fn call_intrinsic(
        &mut self,
        name: &str,
        operands: &[ir::Value],
        return_type: ir::Type,
        result: Option<LocalId>,
    ) -> Checks {
        let id = self.module.by_name.get(name).copied().unwrap_or_else(|| {
            let param =
                |it: &ir::Value| ir::Param { ty: it.ty, attributes: Default::default(), name_offset: None };
            let function = ir::Function {
                return_type,
                params: operands.iter().map(param).collect(),
                ..Default::default()
            };
            let (kind, linkage) = (SymbolKind::Intrinsic, Linkage::Import);
            let symbol = Symbol { kind, linkage, declared_at: self.caller, lines: Vec::new() };
            self.module.add(name, GlobalKind::Function(Box::new(function)), symbol)
        });
        let callee = ir::Value { ty: Type::Ptr.ir(), kind: ValueKind::Global(id, 0) };
        let arguments = operands.iter().map(|&value| Argument { value, attributes: Default::default() });
        let call = plain_call(callee, self.draft.pool.add_list(arguments));
        let op = Op::Call(self.draft.pool.add(call));
        self.add(op, return_type, result, ir::Flags::empty())
    }
}

fn plain_call(callee: ir::Value, arguments: ir::List<Argument>) -> ir::Call {
    let (convention, return_attributes, flags, attributes, bundles) = Default::default();
    let fixed_arguments = arguments.len() as u32;
    ir::Call {
        callee,
        convention,
        arguments,
        fixed_arguments,
        variadic: false,
        return_attributes,
        flags,
        attributes,
        bundles,
    }
}
