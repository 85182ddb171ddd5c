//! Each wrong use of the builder gives an error that says what is wrong, and where.

use isel::build::*;
use isel::{Diagnostics, Options, Target};

use crate::{define, x86};

#[track_caller]
fn assert_refused<T>(outcome: Result<T, Diagnostics>, wanted: &str) {
    let message = outcome.err().expect("it should be refused").to_string();
    assert!(message.contains(wanted) && message.contains(file!()), "{message}");
}

/// `misuse` gets a builder of `(I32, F64, Ptr, Bool) -> I32` and those parameters.
#[track_caller]
fn check(wanted: &str, misuse: impl FnOnce(&mut FunctionBuilder, [Value; 4])) {
    let mut module = Module::new(&x86());
    let signature = Signature::new(&[Type::I32, Type::F64, Type::Ptr, Type::Bool], Some(Type::I32));
    let function = module.declare_function("f", &signature, Linkage::Export).unwrap();
    let mut builder = module.define_function(function).unwrap();
    let params = [0, 1, 2, 3].map(|position| builder.param(builder.entry(), position));
    misuse(&mut builder, params);
    if !builder.is_ended() {
        builder.ret(Some(params[0]));
    }
    assert_refused(builder.finish(), wanted);

    // The module is none the worse.
    let mut builder = module.define_function(function).unwrap();
    builder.trap();
    builder.finish().unwrap();
    module.to_assembly(&Options::default()).unwrap();
}

#[test]
fn operands_must_have_the_right_types() {
    check("`Add` takes two values of one type, but these are `I32` and `F64`", |b, [int, float, ..]| {
        b.binary(Binary::Add, int, float);
    });
    check("`Rem` can't be applied to `F64`", |b, [_, float, ..]| _ = b.binary(Binary::Rem, float, float));
    check("`Add` can't be applied to `Ptr`", |b, [_, _, ptr, _]| _ = b.binary(Binary::Add, ptr, ptr));
    check("`Sqrt` can't be applied to `I32`", |b, [int, ..]| _ = b.unary(Unary::Sqrt, int));
    check("`Mul` can't be applied to `Bool`", |b, [.., flag]| _ = b.checked(Checked::Mul, flag, flag));
    check("`Less` can't be applied to `Ptr`", |b, [_, _, ptr, _]| _ = b.compare(Comparison::Less, ptr, ptr));
    check("to `F64`", |b, [_, float, ..]| _ = b.compare(Comparison::UnsignedLess, float, float));
    check("must be `Bool`, but is `I32`", |b, [int, ..]| _ = b.select(int, int, int));
    check("nothing converts to `Bool`", |b, [int, ..]| _ = b.convert(int, Type::Bool));
    check("`F64` doesn't convert to `Ptr`", |b, [_, float, ..]| _ = b.convert(float, Type::Ptr));
    check("not from `I32` to `F64`", |b, [int, ..]| _ = b.reinterpret(int, Type::F64));
    check("an address must be `Ptr`", |b, [int, ..]| _ = b.load(Access::Aligned, Type::I8, int, 0));
    check("no form in memory", |b, [_, _, ptr, flag]| b.store(Access::Aligned, flag, ptr, 0));
    check("an index must be an integer", |b, [_, float, ptr, _]| _ = b.element(ptr, float, 4));
    check("the result must be `I32`, but is `F64`", |b, [_, float, ..]| b.ret(Some(float)));
    check("must return a value of type `I32`", |b, _| b.ret(None));
    check("new value must be `I64`", |b, [int, ..]| {
        let variable = b.variable(Type::I64);
        b.set(variable, int);
    });
}

#[test]
fn constants_must_fit() {
    check("256 doesn't fit in `I8`", |b, _| _ = b.int(Type::I8, 256));
    check("-129 doesn't fit in `I8`", |b, _| _ = b.int(Type::I8, -129));
    check("2 doesn't fit in `Bool`", |b, _| _ = b.int(Type::Bool, 2));
    check("the only constant `Ptr` is 0", |b, _| _ = b.int(Type::Ptr, 8));
    check("`F32` is no integer type", |b, _| _ = b.int(Type::F32, 1));
    check("`I32` is no float type", |b, _| _ = b.float(Type::I32, 1.0));
    check("the alignment 3 is no power of two", |b, _| _ = b.stack_slot(8, 3));
}

#[test]
fn calls_must_suit_their_signatures() {
    let variadic = Signature::new(&[Type::Ptr], None).variadic();
    check("`(Ptr, ...)`, but the number of arguments is 0", |b, [_, _, ptr, _]| {
        _ = b.call_indirect(ptr, &variadic, &[])
    });
    check("argument 1 is `Bool`", |b, [_, _, ptr, flag]| _ = b.call_indirect(ptr, &variadic, &[ptr, flag]));
    check("in a call of `g`, argument 0 must be `Ptr`, but is `I32`", |b, [int, ..]| {
        let callee = b.module().declare_function("g", &variadic, Linkage::Import).unwrap();
        b.call(callee, &[int]);
    });
    check("parameter 0 of", |b, [_, _, ptr, _]| {
        _ = b.call_indirect(ptr, &variadic.clone().unsigned_param(0), &[ptr])
    });
}

#[test]
fn blocks_must_be_well_formed() {
    check("there is no parameter 4", |b, _| _ = b.param(b.entry(), 4));
    check("nothing may jump to the entry block", |b, params| b.jump(b.entry(), &params));
    check("the current block has ended", |b, [int, ..]| {
        b.trap();
        b.unary(Unary::Neg, int);
    });
    check("the block that this call made never ends", |b, _| {
        let next = b.block(&[]);
        b.jump(next, &[]);
    });
    check("parameters is 1, but this passes 0", |b, _| {
        let next = b.block(&[Type::I32]);
        b.jump(next, &[]);
    });
    check("two cases for -1", |b, [int, ..]| {
        let next = b.block(&[]);
        b.switch(int, &[(-1, next), (0xffff_ffff, next)], next);
    });
    check("not every path here passes through that block", |b, [int, .., flag]| {
        let [side, join] = [b.block(&[]), b.block(&[])];
        b.branch(flag, (side, &[]), (join, &[]));
        b.switch_to(side);
        let negated = b.unary(Unary::Neg, int);
        b.jump(join, &[]);
        b.switch_to(join);
        b.ret(Some(negated));
    });
}

#[test]
fn a_handle_serves_only_its_own_function_or_module() {
    let (mut other, mut handles) = (Module::new(&x86()), None);
    let function = define(&mut other, "f", (&[Type::I32], None), |b| {
        handles = Some((b.param(b.entry(), 0), b.block(&[]), b.variable(Type::I32)));
        b.ret(None);
    });
    let ((value, block, variable), data) = (handles.unwrap(), other.constant(1, &[]).unwrap());
    check("the value belongs to another function", |b, _| b.ret(Some(value)));
    check("the block belongs to another function", |b, _| b.switch_to(block));
    check("the variable belongs to another function", |b, _| _ = b.get(variable));
    check("the function belongs to another module", |b, [int, ..]| _ = b.call(function, &[int]));
    check("the data belongs to another module", |b, _| _ = b.data_address(data));
    assert_refused(Module::new(&x86()).define_function(function), "another module");
    assert_refused(Module::new(&x86()).constant(8, &[Datum::Data(data, 0)]), "another module");
}

#[test]
fn the_first_misuse_is_reported_with_both_its_places() {
    let mut module = Module::new(&x86());
    let function = module.declare_function("f", &Signature::new(&[], None), Linkage::Local).unwrap();
    let mut builder = module.define_function(function).unwrap();
    builder.source_line("game.toy", 12, 3);
    let (wrong, line) = (builder.int(Type::I8, 1000), line!());
    builder.ret(Some(wrong));
    let wanted = format!("in function `f`, for game.toy:12: 1000 doesn't fit in `I8`|{}:{line}:", file!());
    let message = builder.finish().unwrap_err().to_string();
    assert!(wanted.split('|').all(|part| message.contains(part)), "{message}");
}

#[test]
fn declarations_must_agree_and_be_complete() {
    let (mut module, plain) = (Module::new(&Target::named("mips").unwrap()), Signature::new(&[], None));
    let imported = module.declare_function("f", &plain, Linkage::Import).unwrap();
    assert_eq!(module.declare_function("f", &plain, Linkage::Import).unwrap(), imported);
    assert_refused(module.define_function(imported), "can't define `f`: it is imported");
    assert_refused(module.declare_data("f", Mutability::Mutable, Linkage::Import), "it is a function `()`");
    assert_refused(module.declare_function("f", &plain, Linkage::Local), "with `Linkage::Local`");
    assert_refused(
        module.declare_function("g", &plain.clone().variadic(), Linkage::Local),
        "only be imported",
    );
    for (name, wanted) in [("", "empty"), ("a\0", "control character"), ("llvm.trap", "reserves")] {
        assert_refused(module.declare_function(name, &plain, Linkage::Import), wanted);
    }
    let data = module.declare_data("d", Mutability::Mutable, Linkage::Export).unwrap();
    assert_refused(module.to_assembly(&Options::default()), "`d` is neither defined nor imported");
    assert_refused(module.define_data(data, 0, &[]), "no power of two");
    assert_refused(module.define_data(data, 1, &[Datum::Zeros(1 << 32)]), "an address space of 32 bits");
    module.define_data(data, 1, &[]).unwrap();
    assert_refused(module.define_data(data, 1, &[]), "it is defined already");
    module.to_assembly(&Options::default()).unwrap();
}
