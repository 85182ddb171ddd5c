//! Turns the tree into a module. Every value of the language is an `I64`.

use std::collections::HashMap;

use isel::Target;
use isel::build::{
    Access, Binary, Block, Comparison, DataId, Datum, FunctionBuilder, FunctionId, Linkage, Module,
    Mutability, Signature, Type, Value, Variable,
};

use super::syntax::{Action, Expression, Item, Place, Printed, Result, Statement};

const WORD: Type = Type::I64;
const WORD_BYTES: u32 = 8;

#[derive(Default)]
struct Names<'p> {
    functions: HashMap<&'p str, FunctionId>,
    globals: HashMap<&'p str, DataId>,
}

struct Translator<'t> {
    builder: FunctionBuilder<'t>,
    file: &'t str,
    names: &'t Names<'t>,
    /// The variables that are in scope. A later one hides an earlier one.
    locals: Vec<(&'t str, Variable)>,
}

pub fn translate(program: &[Item], file: &str, target: &Target) -> Result<Module> {
    let (mut module, mut names) = (Module::new(target), Names::default());
    // Everything is declared first, so that a function can use what comes after it. The prefix keeps the program's
    // names apart from the C library's.
    for item in program {
        match item {
            Item::Global { name, words } => {
                let data =
                    module.declare_data(&format!("toy.{name}"), Mutability::Mutable, Linkage::Local)?;
                module.define_data(
                    data,
                    WORD_BYTES,
                    &[Datum::Zeros(u64::from(*words) * u64::from(WORD_BYTES))],
                )?;
                names.globals.insert(name, data);
            }
            Item::Function { name, params, .. } => {
                let signature = Signature::new(&vec![WORD; params.len()], Some(WORD));
                let linkage = if name == "main" { Linkage::Export } else { Linkage::Local };
                names
                    .functions
                    .insert(name, module.declare_function(&format!("toy.{name}"), &signature, linkage)?);
            }
        }
    }
    for item in program {
        if let Item::Function { name, params, body } = item {
            let builder = module.define_function(names.functions[&**name])?;
            Translator { builder, file, names: &names, locals: Vec::new() }.function(params, body)?;
        }
    }
    Ok(module)
}

/// Adds C's `main`, which calls the program's and gives its result as the exit status.
pub fn add_main(module: &mut Module) -> Result<()> {
    let (int, own) = (c_int(module), Signature::new(&[], Some(WORD)));
    let own = module.declare_function("toy.main", &own, Linkage::Export)?;
    let main = module.declare_function("main", &Signature::new(&[], Some(int)), Linkage::Export)?;
    let mut builder = module.define_function(main)?;
    let status = builder.call(own, &[]).map(|result| builder.convert(result, int));
    builder.ret(status);
    Ok(builder.finish()?)
}

fn c_int(module: &Module) -> Type {
    if module.pointer_bytes() == 2 { Type::I16 } else { Type::I32 }
}

impl<'t> Translator<'t> {
    fn function(mut self, params: &'t [String], body: &'t [Statement]) -> Result<()> {
        for (position, name) in params.iter().enumerate() {
            let value = self.builder.param(self.builder.entry(), position);
            self.declare(name, value);
        }
        self.statements(body)?;
        let zero = self.builder.int(WORD, 0);
        self.builder.ret(Some(zero));
        Ok(self.builder.finish()?)
    }

    fn declare(&mut self, name: &'t str, value: Value) {
        let variable = self.builder.variable(WORD);
        self.builder.set(variable, value);
        self.locals.push((name, variable));
    }

    fn statements(&mut self, statements: &'t [Statement]) -> Result<()> {
        let outer = self.locals.len();
        for Statement { line, action } in statements {
            self.builder.source_line(self.file, *line, 0);
            self.action(action)?;
        }
        self.locals.truncate(outer);
        Ok(())
    }

    fn action(&mut self, action: &'t Action) -> Result<()> {
        match action {
            Action::Let(name, value) => self.expression(value).map(|value| self.declare(name, value))?,
            Action::Assign(place, value) => {
                let value = self.expression(value)?;
                match self.local(place) {
                    Some(variable) => self.builder.set(variable, value),
                    None => {
                        self.address(place).map(|to| self.builder.store(Access::Aligned, value, to, 0))?
                    }
                }
            }
            Action::If(condition, then, otherwise) => {
                let [yes, no, after] = [(); 3].map(|()| self.builder.block(&[]));
                self.branch(condition, yes, no)?;
                for (block, statements) in [(yes, then), (no, otherwise)] {
                    self.builder.switch_to(block);
                    self.statements(statements)?;
                    self.builder.jump(after, &[]);
                }
                self.builder.switch_to(after);
            }
            // With the test both before the loop and at its end, each turn takes only one branch.
            Action::While(condition, body) => {
                let [inside, after] = [(); 2].map(|()| self.builder.block(&[]));
                self.branch(condition, inside, after)?;
                self.builder.switch_to(inside);
                self.statements(body)?;
                self.branch(condition, inside, after)?;
                self.builder.switch_to(after);
            }
            Action::Return(value) => {
                self.expression(value).map(|value| self.builder.ret(Some(value)))?;
                // Whatever follows goes to a block that nothing leads to, which the builder drops.
                let unreachable = self.builder.block(&[]);
                self.builder.switch_to(unreachable);
            }
            Action::Print(parts) => self.print(parts)?,
            Action::Evaluate(expression) => _ = self.expression(expression)?,
        }
        Ok(())
    }

    fn branch(&mut self, condition: &Expression, yes: Block, no: Block) -> Result<()> {
        let (value, zero) = (self.expression(condition)?, self.builder.int(WORD, 0));
        let holds = self.builder.compare(Comparison::NotEqual, value, zero);
        self.builder.branch(holds, (yes, &[]), (no, &[]));
        Ok(())
    }

    /// The strings go into the format of one call of `printf`.
    fn print(&mut self, parts: &[Printed]) -> Result<()> {
        let (mut format, mut arguments) = (String::new(), Vec::new());
        for part in parts {
            match part {
                Printed::Text(text) => format += &text.replace('%', "%%"),
                Printed::Number(number) => {
                    format += "%lld";
                    arguments.push(self.expression(number)?);
                }
            }
        }
        let module = self.builder.module();
        let format = module.constant(1, &[Datum::Bytes(format.as_bytes()), Datum::Bytes(b"\n\0")])?;
        let signature = Signature::new(&[Type::Ptr], Some(c_int(module))).variadic();
        let printf = module.declare_function("printf", &signature, Linkage::Import)?;
        arguments.insert(0, self.builder.data_address(format));
        self.builder.call(printf, &arguments);
        Ok(())
    }

    fn expression(&mut self, expression: &Expression) -> Result<Value> {
        Ok(match expression {
            Expression::Number(number) => self.builder.int(WORD, *number),
            Expression::Read(place) => match self.local(place) {
                Some(variable) => self.builder.get(variable),
                None => self.address(place).map(|from| self.builder.load(Access::Aligned, WORD, from, 0))?,
            },
            Expression::Call(name, arguments) => {
                let function = self
                    .names
                    .functions
                    .get(&**name)
                    .ok_or_else(|| format!("there is no function `{name}`"))?;
                let arguments = arguments.iter().map(|it| self.expression(it)).collect::<Result<Vec<_>>>()?;
                self.builder.call(*function, &arguments).expect("every function has a result")
            }
            Expression::Binary(operator, left, right) => {
                let (left, right) = (self.expression(left)?, self.expression(right)?);
                self.operation(operator, left, right)
            }
        })
    }

    fn operation(&mut self, operator: &str, left: Value, right: Value) -> Value {
        let mut compare = |comparison| {
            let holds = self.builder.compare(comparison, left, right);
            self.builder.convert(holds, WORD)
        };
        let operation = match operator {
            "==" => return compare(Comparison::Equal),
            "!=" => return compare(Comparison::NotEqual),
            "<" => return compare(Comparison::Less),
            "<=" => return compare(Comparison::LessOrEqual),
            ">" => return compare(Comparison::Greater),
            ">=" => return compare(Comparison::GreaterOrEqual),
            "&" => Binary::And,
            "|" => Binary::Or,
            "^" => Binary::Xor,
            "<<" => Binary::ShiftLeft,
            ">>" => Binary::ShiftRight,
            "+" => Binary::Add,
            "-" => Binary::Sub,
            "*" => Binary::Mul,
            "/" => Binary::Div,
            _ => Binary::Rem,
        };
        self.builder.binary(operation, left, right)
    }

    fn local(&self, place: &Place) -> Option<Variable> {
        let found = self.locals.iter().rfind(|(name, _)| *name == place.name && place.index.is_none());
        found.map(|&(_, variable)| variable)
    }

    fn address(&mut self, Place { name, index }: &Place) -> Result<Value> {
        let data = self.names.globals.get(&**name).ok_or_else(|| format!("there is no variable `{name}`"))?;
        let start = self.builder.data_address(*data);
        let Some(index) = index else { return Ok(start) };
        self.expression(index).map(|index| self.builder.element(start, index, WORD_BYTES))
    }
}
