//! Seeded random functions, with any flow of control. An interpreter, the JIT and llc must all agree on their results.

mod build;
mod interpret;
mod program;

use isel::build::{Datum, Linkage, Module, Signature, Type};
use isel::jit::Jit;
use isel::{Level, Options, Target};

use self::program::Function;
use crate::{define, function, run_through_llc, x86};

const SEEDS: std::ops::Range<u64> = 0..3;
const FUNCTIONS: usize = 20;
const INPUTS: [u64; 4] = [0, u64::MAX, 0x8000_0000_8000_8080, 0x0123_4567_89ab_cdef];

fn module_for(target: &Target, functions: &[Function]) -> Module {
    let mut module = Module::new(target);
    let ids = build::functions(&mut module, functions);
    let signature = Signature::new(&[Type::Ptr], Some(Type::I32)).variadic();
    let printf = module.declare_function("printf", &signature, Linkage::Import).unwrap();
    let format = module.constant(1, &[Datum::Bytes(b"%llu\n\0")]).unwrap();
    define(&mut module, "main", (&[], Some(Type::I32)), |builder| {
        for (&id, input) in ids.iter().flat_map(|id| INPUTS.map(|input| (id, input))) {
            let (format, input) = (builder.data_address(format), builder.int(Type::I64, input as i64));
            let result = builder.call(id, &[input]).unwrap();
            builder.call(printf, &[format, result]);
        }
        let zero = builder.int(Type::I32, 0);
        builder.ret(Some(zero));
    });
    module
}

/// A line for each function and input.
fn results(mut call: impl FnMut(usize, u64) -> u64) -> String {
    let cases = (0..FUNCTIONS).flat_map(|index| INPUTS.map(|input| (index, input)));
    cases.map(|(index, input)| format!("{}\n", call(index, input))).collect()
}

#[test]
fn the_jit_agrees_with_an_interpreter_and_with_llc() {
    for seed in testkit::chosen_seeds().unwrap().unwrap_or(SEEDS) {
        let functions = program::generate(seed, FUNCTIONS);
        let expected = results(|index, input| interpret::call(&functions, index, input));
        let module = module_for(&x86(), &functions);
        for level in [Level::O0, Level::O2] {
            let mut options = Options::default();
            options.level = level;
            let mut jit = Jit::new(&options).unwrap();
            jit.add(&module).unwrap();
            let call = |index, input| unsafe {
                function::<extern "C" fn(u64) -> u64>(&jit, &format!("f{index}"))(input)
            };
            assert_eq!(results(call), expected, "the JIT, with seed {seed} at {level:?}");
        }
        assert_eq!(run_through_llc(&module), expected, "llc, with seed {seed}");
    }
}

#[test]
fn a_module_and_its_printed_ir_give_the_same_assembly() {
    for seed in testkit::chosen_seeds().unwrap().unwrap_or(0..1) {
        for target in [x86(), Target::named("mips").unwrap()] {
            let (module, options) =
                (module_for(&target, &program::generate(seed, FUNCTIONS / 2)), Options::default());
            let [built, read] =
                [module.to_assembly(&options), isel::compile(&module.to_string(), &target, &options)];
            // The reader numbers globals as they are first mentioned, and private labels hold those numbers.
            let unnumbered = |text: String| {
                let strip = |piece: &str| {
                    piece.trim_start_matches(|it: char| it == 'g' || it.is_ascii_digit()).to_owned()
                };
                Vec::from_iter(text.lines().map(|line| String::from_iter(line.split(['L', '$']).map(strip))))
            };
            let (built, read) = (unnumbered(built.unwrap()), unnumbered(read.unwrap()));
            let [mut built, mut read] =
                [built, read].map(|lines| lines.into_iter().filter(|it| !it.contains('.')));
            let differing = built.by_ref().zip(read.by_ref()).find(|(one, other)| one != other);
            assert_eq!(
                (differing, built.next(), read.next()),
                (None, None, None),
                "seed {seed} for {target:?}"
            );
        }
    }
}
