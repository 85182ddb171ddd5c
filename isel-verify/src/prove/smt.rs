//! Writes a circuit in SMT-LIB. Every name is made from a number, so no text of the input reaches the solver.

use std::collections::BTreeSet;
use std::fmt::{Debug, Write};

use dag_core::meaning::{FloatPrimitive, Format, Primitive, Rounding};
use isel_dsl::refute::circuit::{Gate, GateId, GateKind, cone};

/// The statement that one bit is set, as an SMT-LIB term over the unknowns `x0`, `x1` and so on.
#[derive(Default)]
pub struct Formula {
    pub term: String,
    /// The declarations of the uninterpreted functions.
    pub functions: BTreeSet<String>,
    pub unknowns: Vec<GateId>,
    pub has_floats: bool,
    is_abstract: bool,
}

impl Formula {
    /// Gates are numbered afresh, so that the same circuit always has the same text.
    pub fn new(gates: &[Gate], goal: GateId, is_abstract: bool) -> Formula {
        let needed = cone(gates, &[goal]);
        let mut formula = Formula { is_abstract, ..Formula::default() };
        let (mut names, mut depth) = (vec![String::new(); gates.len()], 0);
        for (id, gate) in gates.iter().enumerate().filter(|&(id, _)| needed[id]) {
            names[id] = match gate.kind {
                GateKind::Constant(value) => number(value, gate.width),
                GateKind::Apply(primitive) if !gate.is_choice() => {
                    let operands: Vec<_> =
                        gate.sources().iter().map(|&id| names[id as usize].as_str()).collect();
                    let term = formula.apply(
                        primitive,
                        gate.width,
                        gates[gate.operands[0] as usize].width,
                        &operands,
                    );
                    depth += 1;
                    let _ = writeln!(formula.term, "(let ((g{depth} {term}))");
                    format!("g{depth}")
                }
                _ => {
                    formula.unknowns.push(id as GateId);
                    format!("x{}", formula.unknowns.len() - 1)
                }
            };
        }
        let _ = write!(formula.term, "(= {} #b1){}", names[goal as usize], ")".repeat(depth));
        formula
    }

    fn unknown_function(&mut self, name: impl Debug, width: u32, operands: &[&str]) -> String {
        let (name, sort) = (format!("|{name:?} {width}|"), format!("(_ BitVec {width})"));
        self.functions.insert(format!("(declare-fun {name} ({}) {sort})\n", sort.repeat(operands.len())));
        format!("({name} {})", operands.join(" "))
    }

    /// SMT-LIB's definition of a signed quotient or remainder, written out so that the unsigned one shows.
    fn by_magnitudes(&mut self, unsigned: Primitive, width: u32, [a, b]: [&str; 2]) -> String {
        let is_negative = |term| format!("(= {} #b1)", extract(term, width - 1, 1));
        let negated_if = |test: String, term: &str| format!("(ite {test} (bvneg {term}) {term})");
        let [x, y] = [a, b].map(|term| negated_if(is_negative(term), term));
        let sign = match unsigned {
            Primitive::UDiv => format!("(xor {} {})", is_negative(a), is_negative(b)),
            _ => is_negative(a),
        };
        format!("(let ((m {})) {})", self.apply(unsigned, width, width, &[&x, &y]), negated_if(sign, "m"))
    }

    fn apply(&mut self, primitive: Primitive, width: u32, from: u32, operands: &[&str]) -> String {
        use Primitive::*;
        let (a, all) = (operands[0], operands.join(" "));
        let call = |function: &str| format!("({function} {all})");
        let test = |function: &str| format!("(ite ({function} {all}) #b1 #b0)");
        let bit = |position| extract(a, position, 1);
        let high_product = |extend: &str| {
            let wide = |operand| format!("((_ {extend} {width}) {operand})");
            extract(&format!("(bvmul {} {})", wide(a), wide(operands[1])), width, width)
        };
        let first_set = |position: &dyn Fn(u32) -> u32| {
            (0..width).rev().fold(number(width.into(), width), |rest, zeros| {
                format!("(ite (= {} #b1) {} {rest})", bit(position(zeros)), number(zeros.into(), width))
            })
        };
        match primitive {
            Mul | MulHighUnsigned | MulHighSigned | UDiv | URem if self.is_abstract => {
                self.unknown_function(primitive, width, operands)
            }
            Add => call("bvadd"),
            Sub => call("bvsub"),
            Mul => call("bvmul"),
            MulHighUnsigned => high_product("zero_extend"),
            MulHighSigned => high_product("sign_extend"),
            UDiv => call("bvudiv"),
            URem => call("bvurem"),
            SDiv => self.by_magnitudes(UDiv, width, [a, operands[1]]),
            SRem => self.by_magnitudes(URem, width, [a, operands[1]]),
            And => call("bvand"),
            Or => call("bvor"),
            Xor => call("bvxor"),
            Shl => call("bvshl"),
            Srl => call("bvlshr"),
            Sra => call("bvashr"),
            Not => call("bvnot"),
            Eq => test("="),
            Ult => test("bvult"),
            Slt => test("bvslt"),
            Popcount => {
                let (sum, bits) = count_ones(a, 0, width);
                format!("((_ zero_extend {}) {sum})", width - bits)
            }
            LeadingZeros => first_set(&|zeros| width - 1 - zeros),
            TrailingZeros => first_set(&|zeros| zeros),
            Reverse => (1..width).fold(bit(0), |high, position| format!("(concat {high} {})", bit(position))),
            Extract(low) => extract(a, low.into(), width),
            ZeroExtend => format!("((_ zero_extend {}) {a})", width - from),
            SignExtend => format!("((_ sign_extend {}) {a})", width - from),
            Concat => format!("(concat {} {a})", operands[1]),
            If => format!("(ite (= {a} #b1) {} {})", operands[1], operands[2]),
            Float(float) if self.is_abstract && is_arithmetic(float) => {
                self.abstract_float(float, width, operands)
            }
            Float(float) => self.apply_float(float, width, from, operands),
            Choice(_) => unreachable!("a choice is an unknown"),
        }
    }

    /// All that is kept of the operation is that a NaN gives a NaN, and the sign of a product or a quotient.
    fn abstract_float(&mut self, primitive: FloatPrimitive, width: u32, operands: &[&str]) -> String {
        let constant = |value| number(value, width);
        let (sign, nan) = (1 << (width - 1), constant(Format(width).quiet_nan()));
        let magnitude = |term: &str| format!("(bvand {term} {})", constant(sign - 1));
        let is_nan =
            |term: &str| format!("(bvugt {} {})", magnitude(term), constant(Format(width).infinity()));
        let result = match (primitive, operands) {
            (FloatPrimitive::Mul | FloatPrimitive::Div, &[a, b]) => {
                let [x, y] = [a, b].map(magnitude);
                // A product commutes, so its function takes the lesser magnitude first.
                let [first, second] = match primitive {
                    FloatPrimitive::Mul => {
                        [[&x, &y], [&y, &x]].map(|[p, q]| format!("(ite (bvult {x} {y}) {p} {q})"))
                    }
                    _ => [x, y],
                };
                let function = self.unknown_function(Primitive::Float(primitive), width, &[&first, &second]);
                format!("(bvor {} (bvand (bvxor {a} {b}) {}))", magnitude(&function), constant(sign))
            }
            _ => self.unknown_function(Primitive::Float(primitive), width, operands),
        };
        let any_is_nan: String = operands.iter().map(|operand| is_nan(operand)).collect();
        format!("(let ((r {result})) (ite (or {} {any_is_nan}) {nan} r))", is_nan("r"))
    }

    fn apply_float(&mut self, primitive: FloatPrimitive, width: u32, from: u32, operands: &[&str]) -> String {
        use FloatPrimitive::*;
        self.has_floats = true;
        let floats = || operands.iter().map(|bits| float_of_bits(bits, from)).collect::<Vec<_>>().join(" ");
        let rounded = |function: &str| format!("({function} RNE {})", floats());
        let float = match primitive {
            Add => rounded("fp.add"),
            Sub => rounded("fp.sub"),
            Mul => rounded("fp.mul"),
            Div => rounded("fp.div"),
            MulAdd => rounded("fp.fma"),
            Sqrt => rounded("fp.sqrt"),
            Convert => rounded(&to_float(width)),
            ToIntegral(rounding) => {
                let mode = match rounding {
                    Rounding::Down => "RTN",
                    Rounding::Up => "RTP",
                    Rounding::TowardZero => "RTZ",
                    Rounding::NearestEven => "RNE",
                    Rounding::NearestAway => "RNA",
                };
                format!("(fp.roundToIntegral {mode} {})", floats())
            }
            FromSigned => format!("({} RNE {})", to_float(width), operands[0]),
            FromUnsigned => format!("({} RNE (concat #b0 {}))", to_float(width), operands[0]),
            ToSigned => return format!("((_ fp.to_sbv {width}) RTZ {})", floats()),
            ToUnsigned => return format!("((_ fp.to_ubv {width}) RTZ {})", floats()),
            Rem | Sin | Cos | Exp2 | Log2 => return self.unknown_function(primitive, width, operands),
        };
        bits_of_float(&float, width)
    }
}

/// Whether it takes floats to a float of the same type, and is costly to turn into bits.
pub fn is_arithmetic(primitive: FloatPrimitive) -> bool {
    use FloatPrimitive::*;
    matches!(primitive, Add | Sub | Mul | Div | MulAdd | Sqrt)
}

pub fn number(value: u128, width: u32) -> String {
    format!("(_ bv{value} {width})")
}

fn extract(term: &str, low: u32, width: u32) -> String {
    format!("((_ extract {} {low}) {term})", low + width - 1)
}

/// A balanced sum of `count` bits, which solvers find far easier than a chain, and its width.
fn count_ones(term: &str, low: u32, count: u32) -> (String, u32) {
    if count == 1 {
        return (extract(term, low, 1), 1);
    }
    let width = count.ilog2() + 1;
    let halves = [(low, count / 2), (low + count / 2, count - count / 2)].map(|(low, count)| {
        let (sum, bits) = count_ones(term, low, count);
        format!("((_ zero_extend {}) {sum})", width - bits)
    });
    (format!("(bvadd {})", halves.join(" ")), width)
}

fn to_float(width: u32) -> String {
    let format = Format(width);
    format!("(_ to_fp {} {})", format.exponent_bits(), format.fraction_bits() + u32::from(width != 80))
}

fn float_of_bits(bits: &str, width: u32) -> String {
    match width {
        80 => format!("({} (concat {} {}))", to_float(80), extract(bits, 64, 16), extract(bits, 0, 63)),
        _ => format!("({} {bits})", to_float(width)),
    }
}

fn bits_of_float(float: &str, width: u32) -> String {
    let mut bits = "(fp.to_ieee_bv f)".to_string();
    if width == 80 {
        let integer_bit = format!("(ite (= {} (_ bv0 15)) #b0 #b1)", extract(&bits, 63, 15));
        bits =
            format!("(concat {} (concat {integer_bit} {}))", extract(&bits, 63, 16), extract(&bits, 0, 63));
    }
    format!("(let ((f {float})) (ite (fp.isNaN f) {} {bits}))", number(Format(width).quiet_nan(), width))
}
