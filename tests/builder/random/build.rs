//! Gives random functions to the builder.

use isel::build::{
    self, Access, Binary, Comparison, FunctionBuilder, FunctionId, Linkage, Module, Signature, Type, Value,
};

use super::program::*;

fn signature() -> Signature {
    Signature::new(&[Type::I64], Some(Type::I64))
}

/// They are named `f0`, `f1` and so on.
pub fn functions(module: &mut Module, functions: &[Function]) -> Vec<FunctionId> {
    let declare =
        |index| module.declare_function(&format!("f{index}"), &signature(), Linkage::Export).unwrap();
    let ids = Vec::from_iter((0..functions.len()).map(declare));
    for (function, &id) in functions.iter().zip(&ids) {
        let mut builder = module.define_function(id).unwrap();
        let variables = (0..VARIABLES).map(|variable| builder.variable(type_of(variable))).collect();
        let (input, slot) = (builder.param(builder.entry(), 0), builder.stack_slot(SLOT_BYTES, 8));
        Emitter { builder, callees: &ids, variables, input, slot }.function(function);
    }
    ids
}

struct Emitter<'e> {
    builder: FunctionBuilder<'e>,
    callees: &'e [FunctionId],
    variables: Vec<build::Variable>,
    input: Value,
    slot: Value,
}

impl Emitter<'_> {
    fn function(mut self, function: &Function) {
        let types = |block: &Block| Vec::from_iter(block.params.iter().map(|&param| type_of(param)));
        let blocks = Vec::from_iter(function.blocks.iter().map(|block| self.builder.block(&types(block))));
        let (used_fuel, end, zero) =
            (self.builder.variable(Type::I8), self.builder.block(&[]), self.builder.int(Type::I64, 0));
        (0..SLOT_BYTES as i32)
            .step_by(8)
            .for_each(|offset| self.builder.store(Access::Aligned, zero, self.slot, offset));
        self.builder.jump(blocks[0], &[]);

        self.builder.switch_to(end);
        let mut hash = zero;
        for variable in 0..VARIABLES {
            let (scaled, bits) = (self.with(Binary::Mul, hash, HASH_FACTOR as i64), self.visible(variable));
            let bits = self.builder.convert_unsigned(bits, Type::I64);
            hash = self.builder.binary(Binary::Xor, scaled, bits);
        }
        self.builder.ret(Some(hash));

        for &index in &function.order {
            let (block, rest) = (&function.blocks[index], self.builder.block(&[]));
            self.builder.switch_to(blocks[index]);
            for (position, &variable) in block.params.iter().enumerate() {
                let value = self.builder.param(blocks[index], position);
                self.builder.set(self.variables[variable], value);
            }
            let (used, limit) = (self.builder.get(used_fuel), self.builder.int(Type::I8, FUEL as i64));
            let is_empty = self.builder.compare(Comparison::Equal, used, limit);
            self.builder.branch(is_empty, (end, &[]), (rest, &[]));
            self.builder.switch_to(rest);
            let used = self.with(Binary::Add, used, 1);
            self.builder.set(used_fuel, used);
            for (to, expression) in &block.statements {
                let value = self.expression(type_of(*to), expression);
                self.builder.set(self.variables[*to], value);
            }
            self.exit(&block.exit, &blocks);
        }
        self.builder.finish().unwrap();
    }

    fn get(&mut self, variable: Variable) -> Value {
        self.builder.get(self.variables[variable])
    }

    /// Applies an operation to a value and a constant.
    fn with(&mut self, operation: Binary, value: Value, number: i64) -> Value {
        let number = self.builder.int(self.builder.type_of(value).unwrap(), number);
        self.builder.binary(operation, value, number)
    }

    fn low_bits(&mut self, variable: Variable, mask: i64) -> Value {
        let value = self.get(variable);
        self.with(Binary::And, value, mask)
    }

    /// The bits of a variable, which are zero for a NaN.
    fn visible(&mut self, variable: Variable) -> Value {
        let (value, ty) = (self.get(variable), type_of(variable));
        if !is_float(ty) {
            return value;
        }
        let (is_number, zero) =
            (self.builder.compare(Comparison::Equal, value, value), self.builder.float(ty, 0.0));
        let value = self.builder.select(is_number, value, zero);
        self.builder.reinterpret(value, if ty == Type::F32 { Type::I32 } else { Type::I64 })
    }

    fn exit(&mut self, exit: &Exit, blocks: &[build::Block]) {
        let mut arguments = |edge: &Edge| Vec::from_iter(edge.1.iter().map(|&variable| self.get(variable)));
        match exit {
            Exit::Jump(edge) => {
                let arguments = arguments(edge);
                self.builder.jump(blocks[edge.0], &arguments);
            }
            Exit::Branch(condition, yes, no) => {
                let (if_true, if_false, condition) = (arguments(yes), arguments(no), self.get(*condition));
                self.builder.branch(condition, (blocks[yes.0], &if_true), (blocks[no.0], &if_false));
            }
            Exit::Switch(tested, cases, default) => {
                let tested = self.low_bits(*tested, 7);
                let tested = self.with(Binary::Sub, tested, 4);
                let cases = Vec::from_iter(cases.iter().map(|&(number, target)| (number, blocks[target])));
                self.builder.switch(tested, &cases, blocks[*default]);
            }
        }
    }

    fn expression(&mut self, ty: Type, expression: &Expression) -> Value {
        match *expression {
            Expression::Input => self.builder.convert(self.input, ty),
            Expression::Number(number) if ty == Type::F32 => self.builder.float(ty, (number as f32).into()),
            Expression::Number(number) if ty == Type::F64 => self.builder.float(ty, number as f64),
            Expression::Number(number) => self.builder.int(ty, number),
            Expression::Binary(operation, a, b) => {
                let divides = matches!(
                    operation,
                    Binary::Div | Binary::Rem | Binary::UnsignedDiv | Binary::UnsignedRem
                );
                let (left, mut right) = (self.get(a), self.get(b));
                if divides && !is_float(ty) {
                    right = self.low_bits(b, 63);
                    right = self.with(Binary::Add, right, 1);
                }
                self.builder.binary(operation, left, right)
            }
            Expression::Unary(operation, a) => {
                let value = self.get(a);
                self.builder.unary(operation, value)
            }
            Expression::Checked(operation, a, b) => {
                let [left, right] = [a, b].map(|it| self.get(it));
                let (result, overflowed) = self.builder.checked(operation, left, right);
                self.builder.set(self.variables[a], result);
                overflowed
            }
            Expression::Compare(comparison, a, b) => {
                let [left, right] = [a, b].map(|it| self.get(it));
                self.builder.compare(comparison, left, right)
            }
            Expression::Truths(operation, a, b, comparison, number) => {
                let [left, right] =
                    [a, b].map(|it| self.get(it)).map(|it| self.builder.convert(it, Type::I32));
                let (both, number) =
                    (self.builder.binary(operation, left, right), self.builder.int(Type::I32, number));
                self.builder.compare(comparison, both, number)
            }
            Expression::Select(condition, a, b) => {
                let [condition, if_true, if_false] = [condition, a, b].map(|it| self.get(it));
                self.builder.select(condition, if_true, if_false)
            }
            Expression::Convert { from, is_signed } => {
                let value = self.get(from);
                if is_signed {
                    self.builder.convert(value, ty)
                } else {
                    self.builder.convert_unsigned(value, ty)
                }
            }
            Expression::Memory { stored, offset, index, stride } => {
                let (value, index) = (self.visible(stored), self.low_bits(index, 7));
                let access = if offset % 8 == 0 { Access::Volatile } else { Access::Unaligned };
                self.builder.store(access, value, self.slot, offset as i32);
                let address = self.builder.element(self.slot, index, stride);
                self.builder.load(Access::Unaligned, ty, address, 0)
            }
            Expression::Call { callee, argument, is_indirect: false } => {
                let argument = self.get(argument);
                self.builder.call(self.callees[callee], &[argument]).unwrap()
            }
            Expression::Call { callee, argument, .. } => {
                let (address, argument) =
                    (self.builder.function_address(self.callees[callee]), self.get(argument));
                self.builder.call_indirect(address, &signature(), &[argument]).unwrap()
            }
        }
    }
}
