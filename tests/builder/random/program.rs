//! Random functions from `I64` to `I64`, as data.
//!
//! A function has a few variables of each type and a stack slot. Its blocks jump anywhere, and each uses up some fuel.
//! When that is gone, it returns a hash of all the variables.

use fastrand::Rng;
use isel::build::{Binary, Checked, Comparison, Type, Unary};

pub const TYPES: [Type; 7] = [Type::Bool, Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];
pub const VARIABLES: usize = 3 * TYPES.len();
pub const SLOT_BYTES: u32 = 32;
pub const FUEL: u64 = 24;
pub const HASH_FACTOR: u64 = 0x0100_0000_01b3;

/// An index among the variables.
pub type Variable = usize;

pub fn type_of(variable: Variable) -> Type {
    TYPES[variable % TYPES.len()]
}

pub fn bits(ty: Type) -> u32 {
    [1, 8, 16, 32, 64, 32, 64][TYPES.iter().position(|&it| it == ty).unwrap()]
}

pub fn is_float(ty: Type) -> bool {
    matches!(ty, Type::F32 | Type::F64)
}

pub struct Function {
    pub blocks: Vec<Block>,
    /// The order in which the blocks are filled.
    pub order: Vec<usize>,
}

pub struct Block {
    /// The variables that its parameters are assigned to.
    pub params: Vec<Variable>,
    pub statements: Vec<(Variable, Expression)>,
    pub exit: Exit,
}

pub enum Expression {
    Input,
    Number(i64),
    /// A divisor is made safe first: it is 1 to 64.
    Binary(Binary, Variable, Variable),
    Unary(Unary, Variable),
    /// The variable that is assigned gets the flag, and the first operand gets the result.
    Checked(Checked, Variable, Variable),
    Compare(Comparison, Variable, Variable),
    Select(Variable, Variable, Variable),
    /// It widens two `Bool`s, combines them, and compares that with 0 or 1.
    Truths(Binary, Variable, Variable, Comparison, i64),
    Convert {
        from: Variable,
        is_signed: bool,
    },
    /// It stores a value at a constant offset, and then loads at an offset of 0 to 7 times a stride.
    Memory {
        stored: Variable,
        offset: u32,
        index: Variable,
        stride: u32,
    },
    Call {
        callee: usize,
        argument: Variable,
        is_indirect: bool,
    },
}

/// A block, with the variables whose values are passed to it.
pub type Edge = (usize, Vec<Variable>);

pub enum Exit {
    Jump(Edge),
    Branch(Variable, Edge, Edge),
    /// On the low three bits, less 4.
    Switch(Variable, Vec<(i64, usize)>, usize),
}

/// A function calls only the first two, and those call none.
pub fn generate(seed: u64, count: usize) -> Vec<Function> {
    let mut generator = Generator(Rng::with_seed(seed));
    (0..count).map(|index| generator.function(index >= 2)).collect()
}

struct Generator(Rng);

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    fn variable(&mut self, types: &[Type]) -> Variable {
        let ty = self.pick(types);
        TYPES.iter().position(|&it| it == ty).unwrap() + TYPES.len() * self.0.usize(..VARIABLES / TYPES.len())
    }

    fn function(&mut self, may_call: bool) -> Function {
        let count = self.0.usize(1..9);
        let mut params = vec![Vec::new()];
        for _ in 1..count {
            params.push(Vec::from_iter((0..self.pick(&[0, 0, 1, 3])).map(|_| self.variable(&TYPES))));
        }
        let block = |own: &Vec<Variable>| Block {
            params: own.clone(),
            statements: (0..self.0.usize(..14)).map(|_| self.statement(may_call)).collect(),
            exit: self.exit(&params),
        };
        let (blocks, mut order) = (params.iter().map(block).collect(), Vec::from_iter(0..count));
        self.0.shuffle(&mut order);
        Function { blocks, order }
    }

    fn exit(&mut self, params: &[Vec<Variable>]) -> Exit {
        let mut edge = || {
            let target = self.0.usize(..params.len());
            (target, params[target].iter().map(|&param| self.variable(&[type_of(param)])).collect())
        };
        let (first, second) = (edge(), edge());
        let plain = Vec::from_iter((0..params.len()).filter(|&block| params[block].is_empty()));
        match self.0.u8(..5) {
            0 => Exit::Jump(first),
            1 => {
                let numbers = Vec::from_iter((-4..4).rev().filter(|_| self.0.bool()));
                let cases = numbers.into_iter().map(|number| (number, self.pick(&plain))).collect();
                Exit::Switch(self.variable(&TYPES[1..5]), cases, self.pick(&plain))
            }
            _ => Exit::Branch(self.variable(&[Type::Bool]), first, second),
        }
    }

    fn statement(&mut self, may_call: bool) -> (Variable, Expression) {
        use Binary::*;
        let to = self.variable(&TYPES);
        let (ty, ints, numbers) = (type_of(to), &TYPES[1..5], &TYPES[1..]);
        let (a, b) = (self.variable(&[ty]), self.variable(&[ty]));
        let expression = match (self.0.u8(..12), ty) {
            (0, _) => Expression::Select(self.variable(&[Type::Bool]), a, b),
            (1, Type::Bool) => Expression::Unary(Unary::Not, a),
            (2 | 3, Type::Bool) => Expression::Binary(self.pick(&[And, Or, Xor]), a, b),
            (7, Type::Bool) => {
                let comparison = self.pick(&[Comparison::Equal, Comparison::NotEqual, Comparison::Greater]);
                Expression::Truths(self.pick(&[And, Or, Xor, Add]), a, b, comparison, self.pick(&[0, 0, 1]))
            }
            (4..7, Type::Bool) => {
                use Checked::*;
                let first = self.variable(ints);
                let operation = self.pick(&[Add, Sub, Mul, UnsignedAdd, UnsignedSub, UnsignedMul]);
                Expression::Checked(operation, first, self.variable(&[type_of(first)]))
            }
            (_, Type::Bool) => {
                use Comparison::*;
                let first = self.variable(numbers);
                let signed = [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual];
                let unsigned = [UnsignedLess, UnsignedLessOrEqual, UnsignedGreater, UnsignedGreaterOrEqual];
                let choices = if is_float(type_of(first)) || self.0.bool() { &signed[..] } else { &unsigned };
                Expression::Compare(self.pick(choices), first, self.variable(&[type_of(first)]))
            }
            (1 | 2, _) => Expression::Input,
            (3, _) => Expression::Number(self.0.i64(..) >> self.0.u32(64 - bits(ty)..64)),
            (4, _) => Expression::Convert { from: self.variable(&TYPES), is_signed: self.0.bool() },
            (5, _) => Expression::Memory {
                stored: self.variable(numbers),
                offset: self.0.u32(..=SLOT_BYTES - 8),
                index: self.variable(ints),
                stride: self.0.u32(..4),
            },
            (6, _) if is_float(ty) => Expression::Unary(
                self.pick(&[Unary::Neg, Unary::Abs, Unary::Sqrt, Unary::Floor, Unary::Ceil]),
                a,
            ),
            (_, _) if is_float(ty) => Expression::Binary(self.pick(&[Add, Sub, Mul, Div]), a, b),
            (6, _) => {
                use Unary::*;
                Expression::Unary(self.pick(&[Neg, Not, CountOnes, LeadingZeros, TrailingZeros]), a)
            }
            (7 | 8, Type::I64) if may_call => {
                Expression::Call { callee: self.0.usize(..2), argument: a, is_indirect: self.0.bool() }
            }
            (9, _) => Expression::Binary(self.pick(&[ShiftLeft, ShiftRight, UnsignedShiftRight]), a, b),
            _ => Expression::Binary(
                self.pick(&[Add, Sub, Mul, Div, Rem, UnsignedDiv, UnsignedRem, And, Or, Xor]),
                a,
                b,
            ),
        };
        (to, expression)
    }
}
