//! Computes expressions.

use smallvec::SmallVec;

use crate::expr::{ArgumentFact, Builtin, Expr, Function, MAX_CALL_DEPTH, MAX_QUANTIFIED, Query, SizeGoal};
use crate::id::{FeatureId, HookId, VarId};
use crate::packed::PackedList;
use crate::ty::{low_mask, sign_extend};

/// Depth alone doesn't bound the work of a function that calls itself twice, or of nested quantifiers.
const MAX_STEPS: u32 = 1 << 17;

/// What an expression may ask of its surroundings. An expression that gets no answer has no value.
pub trait Environment {
    /// The bits of a constant, and how many there are.
    fn constant(&self, _var: VarId) -> Option<(u128, u32)> {
        None
    }

    fn query(&self, _query: Query, _var: VarId, _argument: i128) -> Option<i128> {
        None
    }

    fn feature(&self, _feature: FeatureId) -> Option<bool> {
        None
    }

    fn pic(&self) -> Option<bool> {
        None
    }

    fn size_goal(&self) -> Option<SizeGoal> {
        None
    }

    fn argument(&self, _fact: ArgumentFact) -> Option<i128> {
        None
    }

    fn hook(&self, _hook: HookId, _arguments: &[i128]) -> Option<i128> {
        None
    }
}

/// The environment of an expression that asks no questions.
impl Environment for () {}

/// The value of `expr`, whose first locals are `locals`.
#[inline]
pub fn evaluate(
    expr: &Expr,
    functions: &PackedList<Function>,
    locals: &[i128],
    environment: &impl Environment,
) -> Option<i128> {
    evaluate_counting(expr, functions, locals, environment).0
}

/// The same, and how many calls and quantified values it took.
#[inline]
pub fn evaluate_counting(
    expr: &Expr,
    functions: &PackedList<Function>,
    locals: &[i128],
    environment: &impl Environment,
) -> (Option<i128>, u32) {
    let mut evaluator =
        ExprEvaluator { functions, environment, locals: SmallVec::new(), frame: 0, depth: 0, steps: 0 };
    locals.iter().for_each(|&local| evaluator.locals.push(local));
    (evaluator.value(expr), evaluator.steps)
}

struct ExprEvaluator<'a, E> {
    functions: &'a PackedList<Function>,
    environment: &'a E,
    locals: SmallVec<[i128; 8]>,
    /// Where the locals of the current function start.
    frame: usize,
    depth: usize,
    steps: u32,
}

impl<E: Environment> ExprEvaluator<'_, E> {
    /// Most expressions are leaves, for which a call would cost more than the work.
    #[inline(always)]
    fn value(&mut self, expr: &Expr) -> Option<i128> {
        match expr {
            Expr::Int(value) => Some(*value),
            Expr::Local(index) => self.locals.get(self.frame + usize::from(*index)).copied(),
            Expr::Argument(fact) => self.environment.argument(*fact),
            Expr::Feature(feature) => self.environment.feature(*feature).map(i128::from),
            _ => self.compound(expr),
        }
    }

    #[inline(never)]
    fn compound(&mut self, expr: &Expr) -> Option<i128> {
        match expr {
            Expr::Int(_) | Expr::Local(_) | Expr::Argument(_) | Expr::Feature(_) => self.value(expr),
            Expr::Signed(var) => {
                self.environment.constant(*var).map(|(bits, width)| sign_extend(bits, width))
            }
            Expr::Unsigned(var) => {
                let (bits, width) = self.environment.constant(*var)?;
                i128::try_from(bits & low_mask(width)).ok()
            }
            Expr::Apply(builtin, arguments) => {
                let mut values = [0; 3];
                for (value, argument) in values.iter_mut().zip(arguments) {
                    *value = self.value(argument)?;
                }
                builtin.apply(values)
            }
            Expr::If(parts) => {
                let arm = if self.value(&parts[0])? != 0 { 1 } else { 2 };
                self.value(&parts[arm])
            }
            Expr::Let(parts) => {
                let local = self.value(&parts[0])?;
                self.with_local(local, &parts[1])
            }
            Expr::Any(parts) => self.any(parts),
            Expr::Call(function, arguments) => {
                let arguments = self.values(arguments)?;
                self.call(self.functions.get(function.index())?, &arguments)
            }
            Expr::Hook(hook, arguments) => self.environment.hook(*hook, &self.values(arguments)?),
            Expr::Query(query, var, argument) => self.environment.query(*query, *var, self.value(argument)?),
            Expr::SizeGoal(least) => self.environment.size_goal().map(|goal| (goal >= *least).into()),
            Expr::Pic => self.environment.pic().map(i128::from),
        }
    }

    #[inline(always)]
    fn values(&mut self, exprs: &[Expr]) -> Option<SmallVec<[i128; 4]>> {
        let mut values = SmallVec::new();
        for expr in exprs {
            values.push(self.value(expr)?);
        }
        Some(values)
    }

    fn with_local(&mut self, local: i128, body: &Expr) -> Option<i128> {
        self.locals.push(local);
        let value = self.value(body);
        self.locals.pop();
        value
    }

    fn step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps <= MAX_STEPS).then_some(())
    }

    #[inline(never)]
    fn any(&mut self, [from, to, body]: &[Expr; 3]) -> Option<i128> {
        let (from, to) = (self.value(from)?, self.value(to)?);
        if to.checked_sub(from)? >= MAX_QUANTIFIED {
            return None;
        }
        for local in from..=to {
            self.step()?;
            if self.with_local(local, body)? != 0 {
                return Some(1);
            }
        }
        Some(0)
    }

    fn call(&mut self, function: &Function, arguments: &[i128]) -> Option<i128> {
        if self.depth == MAX_CALL_DEPTH {
            return None;
        }
        self.step()?;
        let caller = std::mem::replace(&mut self.frame, self.locals.len());
        arguments.iter().for_each(|&argument| self.locals.push(argument));
        self.depth += 1;
        let value = self.value(&function.body);
        self.depth -= 1;
        self.locals.truncate(self.frame);
        self.frame = caller;
        value
    }
}

impl Builtin {
    /// Arguments past those that it takes are ignored.
    pub fn apply(self, [x, y, z]: [i128; 3]) -> Option<i128> {
        use Builtin::*;
        let count = |n: i128| (n >= 0).then(|| n.min(256) as u32);
        let low = |x: i128, n: u32| i128::try_from(x as u128 & low_mask(n)).ok();
        let shift_right = |x: i128, n: u32| x >> n.min(127);
        let rounds_up = || x.checked_rem(y).map(|rest| rest != 0 && (rest < 0) != (y < 0));
        Some(match self {
            Add => x.checked_add(y)?,
            Sub => x.checked_sub(y)?,
            Mul => x.checked_mul(y)?,
            Div => x.checked_div(y)? - i128::from(rounds_up()?),
            Rem if y == -1 => 0,
            Rem => x.checked_rem(y)? + if rounds_up()? { y } else { 0 },
            And => x & y,
            Or => x | y,
            Xor => x ^ y,
            Shl if x == 0 => count(y).map(|_| 0)?,
            Shl => x.checked_shl(count(y)?).filter(|shifted| shifted >> y == x)?,
            Shr => shift_right(x, count(y)?),
            Eq => (x == y).into(),
            Ne => (x != y).into(),
            Lt => (x < y).into(),
            Le => (x <= y).into(),
            Gt => (x > y).into(),
            Ge => (x >= y).into(),
            Neg => x.checked_neg()?,
            Complement => !x,
            Not => (x == 0).into(),
            Bits => low(shift_right(x, count(z)?), count(y.checked_sub(z)?)? + 1)?,
            Sext => sign_extend(x as u128, count(y).filter(|&n| n > 0)?.min(128)),
            Zext => low(x, count(y)?)?,
            Mask => low(-1, count(x)?)?,
            FitsSigned => match count(y)? {
                0 => (x == 0).into(),
                n => matches!(shift_right(x, n - 1), 0 | -1).into(),
            },
            FitsUnsigned => (shift_right(x, count(y)?) == 0).into(),
            IsPowerOfTwo => (x > 0 && x.count_ones() == 1).into(),
            IsLowMask => (x > 0 && x & x.wrapping_add(1) == 0).into(),
            Popcount => (x >= 0).then(|| x.count_ones())?.into(),
            TrailingZeros => (x != 0).then(|| x.trailing_zeros())?.into(),
            Log2 => x.checked_ilog2()?.into(),
            Abs => x.checked_abs()?,
            Min => x.min(y),
            Max => x.max(y),
        })
    }
}
