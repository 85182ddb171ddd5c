//! The toy language through Cranelift, instruction for instruction as `examples/toy/translate.rs` gives it to isel.

use std::collections::HashMap;

use cranelift_codegen::Context;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    AbiParam, Block, FuncRef, GlobalValue, InstBuilder, MemFlagsData, Signature, Value,
};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{DataDescription, DataId, FuncId, Linkage, Module, default_libcall_names};

use crate::Compiler;
use crate::syntax::{Action, Expression, Item, Place, Result, Statement};

/// The verifier is for finding faults in a front end, and would only slow Cranelift down.
const FLAGS: [(&str, &str); 2] = [("opt_level", "speed"), ("enable_verifier", "false")];

pub struct Cranelift {
    module: JITModule,
    context: Context,
    builder_context: FunctionBuilderContext,
}

#[derive(Default)]
struct Names<'p> {
    functions: HashMap<&'p str, FuncId>,
    globals: HashMap<&'p str, DataId>,
}

struct Translator<'t> {
    builder: FunctionBuilder<'t>,
    module: &'t mut JITModule,
    names: &'t Names<'t>,
    locals: Vec<(&'t str, Variable)>,
    callees: HashMap<FuncId, FuncRef>,
    addresses: HashMap<DataId, GlobalValue>,
}

fn new_module() -> Result<JITModule> {
    Ok(JITModule::new(JITBuilder::with_flags(&FLAGS, default_libcall_names())?))
}

impl Compiler for Cranelift {
    fn start() -> Result<Self> {
        Ok(Cranelift {
            module: new_module()?,
            context: Context::new(),
            builder_context: FunctionBuilderContext::new(),
        })
    }

    /// It keeps the contexts, as Cranelift's documentation advises.
    fn forget(&mut self) -> Result<()> {
        new_module().map(|module| self.module = module)
    }

    fn compile(&mut self, program: &[Item]) -> Result<*const u8> {
        let mut names = Names::default();
        for item in program {
            match item {
                Item::Global { name, words } => {
                    let (id, mut data) = (
                        self.module.declare_data(name, Linkage::Local, true, false)?,
                        DataDescription::new(),
                    );
                    data.define_zeroinit(8 * *words as usize);
                    data.set_align(8);
                    self.module.define_data(id, &data)?;
                    names.globals.insert(name, id);
                }
                Item::Function { name, params, .. } => {
                    let signature = self.signature(params.len());
                    names
                        .functions
                        .insert(name, self.module.declare_function(name, Linkage::Local, &signature)?);
                }
            }
        }
        for item in program {
            let Item::Function { name, params, body } = item else { continue };
            self.context.func.signature = self.signature(params.len());
            let builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
            let (locals, callees, addresses) = Default::default();
            Translator { builder, module: &mut self.module, names: &names, locals, callees, addresses }
                .function(params, body);
            self.module.define_function(names.functions[&**name], &mut self.context)?;
            self.module.clear_context(&mut self.context);
        }
        self.module.finalize_definitions()?;
        Ok(self.module.get_finalized_function(names.functions["main"]))
    }
}

impl Cranelift {
    fn signature(&self, params: usize) -> Signature {
        let word = AbiParam::new(I64);
        Signature { params: vec![word; params], returns: vec![word], ..self.module.make_signature() }
    }
}

impl<'t> Translator<'t> {
    fn function(mut self, params: &'t [String], body: &'t [Statement]) {
        let entry = self.builder.create_block();
        self.builder.append_block_params_for_function_params(entry);
        self.enter(entry);
        for (position, name) in params.iter().enumerate() {
            self.declare(name, self.builder.block_params(entry)[position]);
        }
        self.statements(body);
        let zero = self.builder.ins().iconst(I64, 0);
        self.builder.ins().return_(&[zero]);
        self.builder.finalize(self.module.target_config());
    }

    /// Goes on in a block whose predecessors are all known.
    fn enter(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.builder.seal_block(block);
    }

    fn declare(&mut self, name: &'t str, value: Value) {
        let variable = self.builder.declare_var(I64);
        self.builder.def_var(variable, value);
        self.locals.push((name, variable));
    }

    fn statements(&mut self, statements: &'t [Statement]) {
        let outer = self.locals.len();
        statements.iter().for_each(|statement| self.action(&statement.action));
        self.locals.truncate(outer);
    }

    fn action(&mut self, action: &'t Action) {
        match action {
            Action::Let(name, value) => {
                let value = self.expression(value);
                self.declare(name, value);
            }
            Action::Assign(place, value) => {
                let value = self.expression(value);
                if let Some(variable) = self.local(place) {
                    return self.builder.def_var(variable, value);
                }
                let address = self.address(place);
                self.builder.ins().store(MemFlagsData::trusted(), value, address, 0);
            }
            Action::If(condition, then, otherwise) => {
                let [yes, no, after] = [(); 3].map(|()| self.builder.create_block());
                self.branch(condition, yes, no);
                for (block, statements) in [(yes, then), (no, otherwise)] {
                    self.enter(block);
                    self.statements(statements);
                    self.builder.ins().jump(after, &[]);
                }
                self.enter(after);
            }
            Action::While(condition, body) => {
                let [inside, after] = [(); 2].map(|()| self.builder.create_block());
                self.branch(condition, inside, after);
                self.builder.switch_to_block(inside);
                self.statements(body);
                self.branch(condition, inside, after);
                self.builder.seal_block(inside);
                self.enter(after);
            }
            Action::Return(value) => {
                let (value, unreachable) = (self.expression(value), self.builder.create_block());
                self.builder.ins().return_(&[value]);
                self.enter(unreachable);
            }
            Action::Print(_) => panic!("a program of the benchmark returns its result, and prints nothing"),
            Action::Evaluate(expression) => _ = self.expression(expression),
        }
    }

    fn branch(&mut self, condition: &Expression, yes: Block, no: Block) {
        let value = self.expression(condition);
        self.builder.ins().brif(value, yes, &[], no, &[]);
    }

    fn expression(&mut self, expression: &Expression) -> Value {
        match expression {
            Expression::Number(number) => self.builder.ins().iconst(I64, *number),
            Expression::Read(place) if let Some(variable) = self.local(place) => {
                self.builder.use_var(variable)
            }
            Expression::Read(place) => {
                let address = self.address(place);
                self.builder.ins().load(I64, MemFlagsData::trusted(), address, 0)
            }
            Expression::Call(name, arguments) => {
                let (id, arguments) = (
                    self.names.functions[&**name],
                    Vec::from_iter(arguments.iter().map(|it| self.expression(it))),
                );
                let callee = *self
                    .callees
                    .entry(id)
                    .or_insert_with(|| self.module.declare_func_in_func(id, self.builder.func));
                let call = self.builder.ins().call(callee, &arguments);
                self.builder.inst_results(call)[0]
            }
            Expression::Binary(operator, left, right) => {
                let (left, right) = (self.expression(left), self.expression(right));
                self.operation(operator, left, right)
            }
        }
    }

    fn operation(&mut self, operator: &str, left: Value, right: Value) -> Value {
        let add = self.builder.ins();
        let condition = match operator {
            "&" => return add.band(left, right),
            "|" => return add.bor(left, right),
            "^" => return add.bxor(left, right),
            "<<" => return add.ishl(left, right),
            ">>" => return add.sshr(left, right),
            "+" => return add.iadd(left, right),
            "-" => return add.isub(left, right),
            "*" => return add.imul(left, right),
            "/" => return add.sdiv(left, right),
            "%" => return add.srem(left, right),
            "==" => IntCC::Equal,
            "!=" => IntCC::NotEqual,
            "<" => IntCC::SignedLessThan,
            "<=" => IntCC::SignedLessThanOrEqual,
            ">" => IntCC::SignedGreaterThan,
            _ => IntCC::SignedGreaterThanOrEqual,
        };
        let holds = add.icmp(condition, left, right);
        self.builder.ins().uextend(I64, holds)
    }

    fn local(&self, place: &Place) -> Option<Variable> {
        self.locals.iter().rfind(|local| place.index.is_none() && local.0 == place.name).map(|local| local.1)
    }

    fn address(&mut self, Place { name, index }: &Place) -> Value {
        let id = self.names.globals[&**name];
        let symbol = *self
            .addresses
            .entry(id)
            .or_insert_with(|| self.module.declare_data_in_func(id, self.builder.func));
        let start = self.builder.ins().symbol_value(I64, symbol);
        let Some(index) = index else { return start };
        let (index, shift) = (self.expression(index), self.builder.ins().iconst(I64, 3));
        let offset = self.builder.ins().ishl(index, shift);
        self.builder.ins().iadd(start, offset)
    }
}
