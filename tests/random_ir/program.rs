//! A module under construction. Each value is evaluated as it is made, and stored where the test can see it.

use std::fmt::Write;

use dag_core::op::Op;
use dag_core::ty::{Ty, low_mask};
use fastrand::Rng;
use testkit::Machine;

use crate::value::{Type, Value, evaluate};

const FUNCTIONS: usize = 40;
const STEPS: usize = 12;
/// Fills the output, so that a store of too many bytes shows.
const UNTOUCHED: u8 = 0xa5;
const GUARD_BYTES: usize = 16;

/// What the output should hold at `offset`. A lane that is `None` should be untouched.
struct Expected {
    offset: usize,
    ty: Type,
    lanes: Vec<Option<u128>>,
    source: String,
}

pub struct Program {
    pub random: Rng,
    /// The target has `x86_fp80` and `fp128` arithmetic.
    long_floats: bool,
    pub big_endian: bool,
    /// It is to go through `opt`.
    is_optimised: bool,
    top_level: String,
    code: String,
    /// Those of the current function.
    values: Vec<Value>,
    expected: Vec<Expected>,
    output_size: usize,
    names: usize,
}

impl Program {
    pub fn generate(seed: u64, machine: &Machine, is_optimised: bool) -> Program {
        let mut program = Program {
            random: Rng::with_seed(seed),
            long_floats: machine == &testkit::X86,
            big_endian: machine.triple.starts_with("mips-"),
            is_optimised,
            top_level: String::new(),
            code: String::new(),
            values: Vec::new(),
            expected: Vec::new(),
            output_size: 0,
            names: 0,
        };
        for index in 0..FUNCTIONS {
            program.values.clear();
            _ = writeln!(program.code, "define internal void @f{index}() noinline {{");
            for _ in 0..STEPS {
                program.step();
            }
            program.code.push_str("  ret void\n}\n");
        }
        program
    }

    pub fn text(&self) -> String {
        let Program { top_level, code, output_size: size, .. } = self;
        let calls: String = (0..FUNCTIONS).map(|index| format!("  call void @f{index}()\n")).collect();
        format!(
            "@out = internal global [{size} x i8] zeroinitializer, align 16
@stdout = external global ptr
declare i64 @fwrite(ptr, ptr, ptr, ptr)
{top_level}{code}define i32 @main() {{
  call void @llvm.memset.p0.i32(ptr @out, i8 {UNTOUCHED}, i32 {size}, i1 false)
{calls}  %file = load ptr, ptr @stdout
  call i64 @fwrite(ptr @out, ptr inttoptr (i32 1 to ptr), ptr inttoptr (i32 {size} to ptr), ptr %file)
  ret i32 0
}}
"
        )
    }

    pub fn output_size(&self) -> usize {
        self.output_size
    }

    pub fn first_difference(&self, output: &[u8]) -> Option<String> {
        self.expected.iter().find_map(|Expected { offset, ty, lanes, source }| {
            let (bytes, guard) =
                output[*offset..][..ty.bits().div_ceil(8) + GUARD_BYTES].split_at(ty.bits().div_ceil(8));
            let untouched = u128::from_le_bytes([UNTOUCHED; 16]) & low_mask(ty.lane.bits());
            let (found, wanted) = (
                ty.lanes_in_memory(bytes, self.big_endian),
                lanes.iter().map(|lane| lane.unwrap_or(untouched)).collect::<Vec<_>>(),
            );
            let overran = guard.iter().any(|&byte| byte != UNTOUCHED);
            (found != wanted || overran)
                .then(|| format!("{source}\nwanted {wanted:x?}\n found {found:x?}\nthen {guard:x?}"))
        })
    }

    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn line(&mut self, text: &str) {
        _ = writeln!(self.code, "  {text}");
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    pub fn int_lane(&mut self) -> Ty {
        let odd = self.random.u32(1..=128);
        Ty::int(self.pick(&[1, 8, 8, 16, 16, 32, 32, 64, 64, 128, odd, odd, odd.div_ceil(4)]))
    }

    pub fn float_lane(&mut self) -> Ty {
        let all = [Ty::F32, Ty::F32, Ty::F32, Ty::F64, Ty::F64, Ty::F64, Ty::F16, Ty::F80, Ty::F128];
        self.pick(&all[..if self.long_floats { 9 } else { 7 }])
    }

    /// Often the type of an earlier value, so that operations feed each other.
    pub fn any_type(&mut self, suits: impl Fn(Type) -> bool) -> Type {
        let known: Vec<Type> = self.values.iter().map(|value| value.ty).filter(|&ty| suits(ty)).collect();
        if !known.is_empty() && self.random.u8(..4) != 0 {
            return self.pick(&known);
        }
        loop {
            let lane = if self.random.u8(..4) == 0 { self.float_lane() } else { self.int_lane() };
            let ty = Type { lane, lanes: (self.random.u8(..3) != 0).then(|| self.length()) };
            if suits(ty) {
                return ty;
            }
        }
    }

    /// A width of lanes that `from` can be bitcast to.
    pub fn regrouped_width(&mut self, from: Type) -> u32 {
        let lane = from.lane.bits();
        let fits =
            |&bits: &u32| from.bits().is_multiple_of(bits as usize) && from.bits() <= 64 * bits as usize;
        // LLVM 22 folds such a cast of a constant wrongly, unless one width divides the other.
        let is_safe =
            |&bits: &u32| !self.is_optimised || bits.is_multiple_of(lane) || lane.is_multiple_of(bits);
        let widths: Vec<u32> = (1..=128).filter(fits).filter(is_safe).collect();
        self.pick(&widths)
    }

    pub fn length(&mut self) -> usize {
        let odd = self.random.usize(1..20);
        self.pick(&[2, 2, 3, 4, 4, 8, 8, 16, odd, odd])
    }

    pub fn bits(&mut self, ty: Ty) -> u128 {
        let (any, shift) = (self.random.u128(..), self.random.u32(..ty.bits()));
        if ty.is_int() {
            let top = 1 << (ty.bits() - 1);
            return self.pick(&[
                0,
                1,
                !0,
                top,
                top - 1,
                1 << shift,
                !0 << shift,
                any % 9,
                any,
                any,
                any & low_mask(shift),
            ]) & low_mask(ty.bits());
        }
        let (whole, exponent) = (f64::from(any as i32 >> (shift % 32)), self.random.i32(-30..100));
        let values = [
            0.0,
            -0.0,
            1.0,
            f64::INFINITY,
            f64::NAN,
            whole,
            whole,
            whole / 4.0,
            whole / 7.0,
            whole * 2f64.powi(exponent),
            whole * 1e-45,
        ];
        let double = u128::from(self.pick(&values).to_bits());
        let op = if ty.bits() < 64 { Op::FpTrunc } else { Op::FpExt };
        if ty == Ty::F64 {
            double
        } else {
            dag_core::meaning::fold(op, ty, &[ty], &[(Ty::F64, double)]).unwrap()[0]
        }
    }

    pub fn operand(&mut self, ty: Type) -> Value {
        let known: Vec<usize> = (0..self.values.len()).filter(|&index| self.values[index].ty == ty).collect();
        if !known.is_empty() && self.random.u8(..3) != 0 {
            let index = self.pick(&known);
            return self.values[index].clone();
        }
        self.fresh(ty, |program| program.bits(ty.lane))
    }

    pub fn latest(&self) -> Value {
        self.values[self.values.len() - 1].clone()
    }

    /// A constant, a splat, or a load that the compiler can't see through.
    pub fn fresh(&mut self, ty: Type, mut lane: impl FnMut(&mut Program) -> u128) -> Value {
        let uniform = self.random.u8(..4) == 0;
        let lanes = if uniform {
            vec![lane(self); ty.count()]
        } else {
            (0..ty.count()).map(|_| lane(self)).collect()
        };
        if self.random.u8(..3) == 0 {
            return Value { ty, name: ty.literal(&lanes), lanes };
        }
        if let (Some(count), true) = (ty.lanes, uniform) {
            let scalar = self.loaded(Type::scalar(ty.lane), lanes[..1].to_vec());
            let first = self.name();
            self.line(&format!("%{first} = insertelement {ty} poison, {scalar}, i32 0"));
            return self.bind(
                ty,
                lanes,
                &format!("shufflevector {ty} %{first}, {ty} poison, <{count} x i32> zeroinitializer"),
            );
        }
        self.loaded(ty, lanes)
    }

    pub fn loaded(&mut self, ty: Type, lanes: Vec<u128>) -> Value {
        // For a big-endian target, LLVM 22 wrongly shortens a plain load of lanes that aren't whole bytes.
        let is_at_risk = self.is_optimised && self.big_endian && !ty.lane.bits().is_multiple_of(8);
        let load = if is_at_risk { "load volatile" } else { "load" };
        if self.random.u8(..8) == 0 {
            // With no alignment on either, the global has to get what the load takes for granted.
            let name = self.global_without_alignment(&format!("{ty} {}", ty.literal(&lanes)));
            return self.bind(ty, lanes, &format!("{load} {ty}, ptr {name}"));
        }
        let (address, align) = self.global(ty, &lanes);
        self.bind(ty, lanes, &format!("{load} {ty}, ptr {address}, align {align}"))
    }

    /// It follows a single byte, so that it isn't aligned by luck.
    fn global_without_alignment(&mut self, initializer: &str) -> String {
        let name = self.name();
        _ = writeln!(
            self.top_level,
            "@{name}.before = hidden global i8 1\n@{name} = hidden global {initializer}"
        );
        format!("@{name}")
    }

    /// The address and the alignment of memory that holds `lanes`. It is not internal, or the optimiser would fold it.
    pub fn global(&mut self, ty: Type, lanes: &[u128]) -> (String, usize) {
        let (name, align) = (self.name(), self.pick(&[1, 4, 16, 16]));
        let bytes: String =
            ty.to_memory(lanes, self.big_endian).iter().map(|byte| format!("\\{byte:02X}")).collect();
        let (padding, size) = ("\\FF".repeat(align), align + ty.bits().div_ceil(8));
        let initializer = format!("[{size} x i8] c\"{padding}{bytes}\"");
        if self.random.u8(..4) == 0 {
            // The optimiser raises the alignment of the access to what LLVM would give the global.
            return (
                format!(
                    "getelementptr (i8, ptr {}, i32 {align})",
                    self.global_without_alignment(&initializer)
                ),
                1,
            );
        }
        _ = writeln!(self.top_level, "@{name} = hidden global {initializer}, align 16");
        (format!("getelementptr (i8, ptr @{name}, i32 {align})"), align)
    }

    /// Adds an instruction, whose value nothing checks.
    pub fn bind(&mut self, ty: Type, lanes: Vec<u128>, instruction: &str) -> Value {
        let name = format!("%{}", self.name());
        self.line(&format!("{name} = {instruction}"));
        Value { ty, name, lanes }
    }

    /// Adds an instruction that later ones may use. Most are checked; one that isn't can fold into its user.
    pub fn define(&mut self, ty: Type, lanes: Vec<u128>, instruction: &str) {
        let value = self.bind(ty, lanes, instruction);
        if self.random.u8(..5) != 0 {
            let source = format!("{} = {instruction}", value.name);
            let (address, align) = self.expect(ty, value.lanes.iter().copied().map(Some).collect(), source);
            self.line(&format!("store {value}, ptr {address}, align {align}"));
        }
        self.values.push(value);
    }

    /// The address and the alignment of a place in the output.
    pub fn expect(&mut self, ty: Type, lanes: Vec<Option<u128>>, source: String) -> (String, usize) {
        let align = self.pick(&[1, 4, 16, 16]);
        let offset = self.output_size.next_multiple_of(16) + align % 16;
        self.output_size = offset + ty.bits().div_ceil(8) + GUARD_BYTES;
        self.expected.push(Expected { offset, ty, lanes, source });
        (format!("getelementptr (i8, ptr @out, i32 {offset})"), align)
    }

    /// A function that gives back its second argument. It is weak, so that the optimiser keeps the call.
    pub fn identity(&mut self, ty: Type) -> String {
        let name = self.name();
        _ = writeln!(
            self.top_level,
            "define weak hidden {ty} @{name}(i8 %other, {ty} %x) {{\n  ret {ty} %x\n}}"
        );
        name
    }

    /// Adds `instruction` if `op` has one meaning in every lane.
    pub fn define_by(&mut self, op: Op, ty: Type, operands: &[&Value], instruction: &str) -> Option<()> {
        let lane = |index: usize| {
            let lanes: Vec<u128> = operands.iter().map(|operand| operand.lanes[index]).collect();
            evaluate(op, ty.lane, operands[0].ty.lane, &lanes)
        };
        self.define(ty, (0..ty.count()).map(lane).collect::<Option<_>>()?, instruction);
        Some(())
    }
}
