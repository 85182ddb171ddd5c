//! Calls, inline assembly and operand bundles.

use super::body::BodyParser;
use super::operation::Typed;
use super::types::Signature;
use crate::error::Fallible;
use crate::ir::pool::{append, push};
use crate::{
    Argument, Bundle, Call, CallAttribute, Flags, FunctionFlags, Id, InlineAsm, List, Op, Type, Value,
    ValueKind,
};
use smallvec::SmallVec;

impl BodyParser<'_, '_> {
    /// What follows `tail`, `musttail` or `notail`.
    pub(super) fn marked_call(&mut self, mark: Flags) -> Typed {
        self.inst_flags |= mark;
        self.expect_word("call")?;
        self.plain_call()
    }

    pub(super) fn plain_call(&mut self) -> Typed {
        self.call().map(|(call, ty)| (Op::Call(call), ty))
    }

    pub(super) fn call(&mut self) -> Fallible<(Id<Call>, Type)> {
        self.read_flags(Flags::FAST);
        let (convention, mut return_attributes) = self.convention_and_return_attributes()?;
        let space = self.address_space()?.unwrap_or(self.types.layout.program_address_space);
        let ty = self.value_type_or(Type::VOID)?;
        self.check_attributes(self.start, ty, &mut return_attributes)?;
        let signature = self.signature()?;
        let callee = if self.eat_word("asm") { self.inline_asm()? } else { self.value(Type::ptr(space))? };
        let arguments = self.arguments(callee, signature.as_ref())?;
        let (fixed, variadic) = signature
            .map_or((arguments.len(), false), |signature| (signature.params.len(), signature.variadic));
        let ((flags, attributes), bundles) = (self.call_attributes()?, self.bundles()?);
        let mut call = Call {
            callee,
            convention,
            arguments,
            fixed_arguments: fixed as u32,
            variadic,
            return_attributes,
            flags,
            attributes,
            bundles,
        };
        self.merge_callee_attributes(&mut call, ty);
        Ok((push(&mut self.pool.calls, call), ty))
    }

    /// The callee's name, if it is an intrinsic.
    pub(super) fn intrinsic_name(&self, callee: Value) -> Option<&str> {
        let ValueKind::Global(id, 0) = callee.kind else { return None };
        self.module[id].name.strip_prefix("llvm.")
    }

    fn arguments(&mut self, callee: Value, signature: Option<&Signature>) -> Fallible<List<Argument>> {
        let (open, base) = (self.at, self.pool.arguments.len());
        self.expect(b'(')?;
        let (mut first, mut forwards) = (true, false);
        while !first && !forwards && self.eat_usual_comma()
            || self.next_parameter(&mut first, &mut forwards)?
        {
            let wanted = signature.and_then(|it| it.params.get(self.pool.arguments.len() - base)).copied();
            if let Some(argument) = self.usual_argument(wanted) {
                self.pool.arguments.push(argument);
                continue;
            }
            let start = self.at;
            let ty = self.value_type_or(Type::METADATA)?;
            let mut attributes = self.param_attributes()?;
            let value = if ty != Type::METADATA {
                self.value(ty)?
            } else if self.intrinsic_name(callee).is_some() {
                Value { ty, kind: ValueKind::Metadata(self.metadata_argument()?) }
            } else {
                return Err(self.error_from(start, "only an intrinsic can be given metadata"));
            };
            self.check_attributes(start, ty, &mut attributes)?;
            if let Some(wanted) = wanted {
                self.require_type(start, ty, wanted)?;
            }
            self.pool.arguments.push(Argument { value, attributes });
        }
        let arguments = List::new(base..self.pool.arguments.len());
        if forwards && !(self.function.variadic && self.inst_flags.contains(Flags::MUSTTAIL)) {
            return Err(
                self.error_from(open, "only a `musttail` call in a variadic function can pass on `...`")
            );
        }
        if let Some(Signature { params, variadic }) = signature
            && (arguments.len() < params.len() || arguments.len() > params.len() && !variadic)
        {
            return Err(self.error_from(
                open,
                format!(
                    "the function type has {} parameters, but the call passes {}",
                    params.len(),
                    arguments.len()
                ),
            ));
        }
        Ok(arguments)
    }

    fn call_attributes(&mut self) -> Fallible<(FunctionFlags, List<CallAttribute>)> {
        // Most calls have none of their own.
        if matches!(self.peek(), b'%' | b',') {
            return Ok(Default::default());
        }
        if let Some(flags) = self.usual_call_attributes() {
            return Ok((flags, List::default()));
        }
        let (inline, groups) = self.function_attributes()?;
        let groups = groups.iter().filter_map(|number| self.module.symbols.attribute_groups.get(number));
        let pool = &mut *self.parser.pool;
        let (mut flags, base) = (FunctionFlags::empty(), pool.call_attributes.len());
        for attributes in groups.chain([&inline]) {
            flags |= attributes.flags;
            for (key, value) in attributes.strings() {
                let [key, value] = [key, value].map(|text| append(&mut pool.bytes, text.bytes()));
                pool.call_attributes.push(CallAttribute { key, value });
            }
        }
        Ok((flags, List::new(base..pool.call_attributes.len())))
    }

    fn merge_callee_attributes(&mut self, call: &mut Call, ty: Type) {
        let ValueKind::Global(id, 0) = call.callee.kind else { return };
        let Some(function) = self.module[id].function() else { return };
        let arguments =
            &mut self.parser.pool.arguments[call.arguments.range()][..call.fixed_arguments as usize];
        let same_parameters = function
            .params
            .iter()
            .map(|param| param.ty)
            .eq(arguments.iter().map(|argument| argument.value.ty));
        if same_parameters && function.return_type == ty && function.variadic == call.variadic {
            call.flags |= function.attributes.flags;
            call.return_attributes.merge(&function.return_attributes);
            for (argument, param) in arguments.iter_mut().zip(&function.params) {
                argument.attributes.merge(&param.attributes);
            }
        }
    }

    fn inline_asm(&mut self) -> Fallible<Value> {
        let [_, align_stack, intel_dialect, _] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.eat_word(word));
        let template = self.pooled_string()?;
        self.expect(b',')?;
        let constraints = self.pooled_string()?;
        let asm = InlineAsm { template, constraints, align_stack, intel_dialect };
        Ok(Value { ty: Type::ptr(0), kind: ValueKind::InlineAsm(push(&mut self.pool.asm, asm)) })
    }

    fn pooled_string(&mut self) -> Fallible<List<u8>> {
        let text = self.string()?;
        Ok(append(&mut self.pool.bytes, text.bytes()))
    }

    fn bundles(&mut self) -> Fallible<List<Bundle>> {
        let (base, mut first) = (self.pool.bundles.len(), true);
        let present = self.eat(b'[');
        while present && self.next_item(b']', &mut first)? {
            let tag = self.pooled_string()?;
            self.expect(b'(')?;
            let (mut operands, mut first) = (SmallVec::<[Value; 4]>::new(), true);
            while self.next_item(b')', &mut first)? {
                operands.push(if self.eat_word("metadata") {
                    Value { ty: Type::METADATA, kind: ValueKind::Metadata(self.metadata_argument()?) }
                } else {
                    self.typed_value()?
                });
            }
            let operands = append(&mut self.pool.values, operands);
            self.pool.bundles.push(Bundle { tag, operands });
        }
        Ok(List::new(base..self.pool.bundles.len()))
    }
}
