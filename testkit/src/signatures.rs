//! Writes C functions with seeded random signatures, and their callers. Each side checks every scalar that it gets.

use std::fmt::Write;

use crate::Machine;

const PRELUDE: &str = r#"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __SIZEOF_INT128__
typedef __int128 widest;
#else
typedef long long widest;
#endif
typedef signed char schar;
typedef unsigned short ushort;
typedef long long llong;
typedef long double ldouble;
typedef _Complex float cfloat;
typedef _Complex double cdouble;
typedef _Complex long double cldouble;
#define CHECK(x) if (!(x)) { printf("%s: %s\n", __func__, #x); exit(1); }
"#;

/// Each with a value made from the number `@`. The first five are promoted when they are unnamed.
const SCALARS: &[(&str, &str)] = &[
    ("_Bool", "@ & 1"),
    ("schar", "@"),
    ("short", "@"),
    ("ushort", "@"),
    ("float", "@ / 7.0"),
    ("int", "@"),
    ("unsigned", "@"),
    ("long", "@"),
    ("llong", "@"),
    ("widest", "(widest)@ << (8 * sizeof(widest) - 64) ^ 12345"),
    ("double", "@ / 3.0"),
    ("double", "@ / 5.0"),
    ("ldouble", "@ + 0.25L"),
    ("cfloat", "__builtin_complex((float)@, 1.5f)"),
    ("cdouble", "__builtin_complex((double)@, 2.5)"),
    ("cldouble", "__builtin_complex((ldouble)@, 3.5L)"),
];
const PROMOTED: usize = 5;

/// A C type, and the path and kind of each scalar that a value of it holds.
#[derive(Clone)]
struct Type {
    name: String,
    scalars: Vec<(String, usize)>,
}

struct Generator {
    random: fastrand::Rng,
    /// How many of `SCALARS` are drawn from.
    scalars: usize,
    header: String,
    caller: String,
    callee: String,
    records: usize,
}

impl Generator {
    fn scalar(&mut self, from: usize) -> Type {
        // Floats are drawn more often, so that their registers run out too.
        let kind = if self.random.u8(..4) == 0 { 10 } else { self.random.usize(from..self.scalars) };
        Type { name: SCALARS[kind].0.into(), scalars: vec![(String::new(), kind)] }
    }

    fn any_type(&mut self, depth: u32, first_scalar: usize) -> Type {
        if depth == 0 || self.random.u8(..3) != 0 {
            return self.scalar(first_scalar);
        }
        let is_union = self.random.u8(..5) == 0;
        let (mut fields, mut scalars) = (String::new(), Vec::new());
        for field in 0..self.random.usize(1..4) {
            let member = self.any_type(depth - 1, 0);
            let length = [1, 1, 1, 1, 1, 2, 3, 9][self.random.usize(..if depth == 1 { 7 } else { 8 })];
            _ = write!(fields, "{} m{field}[{length}]; ", member.name);
            for element in (0..length).filter(|_| !is_union || field == 0) {
                let inner = member.scalars.iter();
                scalars.extend(inner.map(|(path, kind)| (format!(".m{field}[{element}]{path}"), *kind)));
            }
        }
        self.records += 1;
        let name = format!("{} r{}", if is_union { "union" } else { "struct" }, self.records);
        _ = writeln!(self.header, "{name} {{ {fields}}};");
        Type { name, scalars }
    }

    /// Statements that fill a variable, and statements that check it.
    fn value(&mut self, ty: &Type, variable: &str) -> (String, String) {
        let (mut fill, mut check) = (format!("{} {variable};\n", ty.name), String::new());
        for (path, kind) in &ty.scalars {
            let (name, formula) = SCALARS[*kind];
            let value =
                format!("({name})({})", formula.replace('@', &format!("{}LL", self.random.i64(..) >> 1)));
            _ = writeln!(fill, "{variable}{path} = {value};");
            _ = writeln!(check, "CHECK({variable}{path} == {value});");
        }
        (fill, check)
    }

    fn function(&mut self, index: usize) {
        let count = self.random.usize(1..16);
        let named = if self.random.u8(..3) == 0 { self.random.usize(1..=count) } else { usize::MAX };
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        let (mut fills, mut checks) = (String::new(), String::new());
        for position in 0..count {
            let ty = self.any_type(2, if position + 1 >= named { PROMOTED } else { 0 });
            let variable = format!("a{position}");
            let (fill, check) = self.value(&ty, &variable);
            if position < named {
                parameters.push(format!("{} {variable}", ty.name));
            } else {
                _ = writeln!(checks, "{0} {variable} = va_arg(list, {0});", ty.name);
            }
            if position + 1 == named {
                parameters.push("...".into());
                _ = writeln!(checks, "va_list list; va_start(list, {variable});");
            }
            arguments.push(variable);
            fills += &fill;
            checks += &check;
        }
        let result = self.any_type(2, 0);
        let (fill, check) = self.value(&result, "r");
        let signature = format!("{} f{index}({})", result.name, parameters.join(", "));
        _ = writeln!(self.header, "{signature};");
        _ = writeln!(self.callee, "{signature} {{\n{checks}{fill}return r;\n}}");
        let call = format!("{} r = f{index}({});", result.name, arguments.join(", "));
        _ = writeln!(self.caller, "void call{index}(void) {{\n{fills}{call}\n{check}}}");
    }
}

/// The caller's source and the callee's.
pub fn generate(machine: &Machine, seed: u64, functions: usize) -> [String; 2] {
    // Under n64, clang's IR itself disagrees with gcc about a complex number that misses the registers.
    let has_complex = !machine.triple.ends_with("gnuabi64");
    let scalars = SCALARS.iter().take_while(|(_, value)| has_complex || !value.contains("complex")).count();
    let (header, caller, callee) = (PRELUDE.into(), String::new(), String::new());
    let mut generator =
        Generator { scalars, random: fastrand::Rng::with_seed(seed), header, caller, callee, records: 0 };
    let mut main = String::from("int main(void) {\n");
    for index in 0..functions {
        generator.function(index);
        _ = writeln!(main, "call{index}();");
    }
    let Generator { header, caller, callee, .. } = generator;
    [format!("{header}{caller}{main}}}\n"), header + &callee]
}
