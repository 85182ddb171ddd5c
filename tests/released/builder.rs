//! The builder and the JIT: every public item, with its type and its traits, and `isel jit`.

use std::fmt::{Debug, Display};
use std::hash::Hash;

use isel::build::{
    Access, Binary, Block, Checked, Comparison, DataId, Datum, FunctionBuilder, FunctionId, Linkage, Module,
    Mutability, Signature, Type, Unary, Value, Variable,
};
use isel::jit::{Jit, ModuleId};
use isel::{Diagnostics, Options, Target};

use crate::{printed, shell};

type Made<T> = Result<T, Diagnostics>;
type Builder = FunctionBuilder<'static>;
type Edge<'a> = (Block, &'a [Value]);

const _: fn(&[Type], Option<Type>) -> Signature = Signature::new;
const _: [fn(Signature) -> Signature; 2] = [Signature::variadic, Signature::unsigned_result];
const _: fn(Signature, usize) -> Signature = Signature::unsigned_param;

const _: fn(&Target) -> Module = Module::new;
const _: fn(&Module) -> u32 = Module::pointer_bytes;
const _: fn(&mut Module, &str, &Signature, Linkage) -> Made<FunctionId> = Module::declare_function;
const _: fn(&mut Module, FunctionId) -> Made<FunctionBuilder<'_>> = Module::define_function;
const _: fn(&mut Module, &str, Mutability, Linkage) -> Made<DataId> = Module::declare_data;
const _: fn(&mut Module, DataId, u32, &[Datum]) -> Made<()> = Module::define_data;
const _: fn(&mut Module, u32, &[Datum]) -> Made<DataId> = Module::constant;
const _: fn(&Module, &Options) -> Made<String> = Module::to_assembly;
const _: fn(&Module, &Options) -> Made<Vec<u8>> = Module::to_object;
const _: fn(&Module, &Options) -> Made<Vec<u8>> = Module::to_image;

const _: fn(Builder) -> Made<()> = Builder::finish;
const _: fn(&mut Builder) -> &mut Module = Builder::module;
const _: fn(&mut Builder, &str, u32, u32) = Builder::source_line;
const _: fn(&Builder, Value) -> Option<Type> = Builder::type_of;
const _: fn(&mut Builder, Type, i64) -> Value = Builder::int;
const _: fn(&mut Builder, Type, f64) -> Value = Builder::float;
const _: fn(&mut Builder, FunctionId) -> Value = Builder::function_address;
const _: fn(&mut Builder, DataId) -> Value = Builder::data_address;
const _: fn(&mut Builder, Type) -> Variable = Builder::variable;
const _: fn(&mut Builder, Variable) -> Value = Builder::get;
const _: fn(&mut Builder, Variable, Value) = Builder::set;
const _: fn(&Builder) -> Block = Builder::entry;
const _: fn(&mut Builder, &[Type]) -> Block = Builder::block;
const _: fn(&mut Builder, Block, usize) -> Value = Builder::param;
const _: fn(&mut Builder, Block) = Builder::switch_to;
const _: fn(&Builder) -> bool = Builder::is_ended;
const _: fn(&mut Builder, Block, &[Value]) = Builder::jump;
const _: fn(&mut Builder, Value, Edge, Edge) = Builder::branch;
const _: fn(&mut Builder, Value, &[(i64, Block)], Block) = Builder::switch;
const _: fn(&mut Builder, Option<Value>) = Builder::ret;
const _: fn(&mut Builder) = Builder::trap;
const _: fn(&mut Builder, FunctionId, &[Value]) -> Option<Value> = Builder::call;
const _: fn(&mut Builder, Value, &Signature, &[Value]) -> Option<Value> = Builder::call_indirect;
const _: fn(&mut Builder, Binary, Value, Value) -> Value = Builder::binary;
const _: fn(&mut Builder, Unary, Value) -> Value = Builder::unary;
const _: fn(&mut Builder, Checked, Value, Value) -> (Value, Value) = Builder::checked;
const _: fn(&mut Builder, Comparison, Value, Value) -> Value = Builder::compare;
const _: fn(&mut Builder, Value, Value, Value) -> Value = Builder::select;
const _: [fn(&mut Builder, Value, Type) -> Value; 3] =
    [Builder::convert, Builder::convert_unsigned, Builder::reinterpret];
const _: fn(&mut Builder, u32, u32) -> Value = Builder::stack_slot;
const _: fn(&mut Builder, Value, Value, u32) -> Value = Builder::element;
const _: fn(&mut Builder, Access, Type, Value, i32) -> Value = Builder::load;
const _: fn(&mut Builder, Access, Value, Value, i32) = Builder::store;

const _: fn(&Options) -> Made<Jit> = Jit::new;
const _: fn(&Jit) -> &Target = Jit::target;
const _: fn(&mut Jit, &str, *const u8) -> Made<()> = Jit::define;
const _: fn(&mut Jit, &Module) -> Made<ModuleId> = Jit::add;
const _: fn(&Jit, &str) -> Option<*const u8> = Jit::address;
const _: fn(&mut Jit, ModuleId) -> Made<()> = Jit::remove;
const _: fn(&mut Jit) -> std::io::Result<()> = Jit::write_perf_map;

const _: () = {
    const fn plain<T: Copy + Debug + Eq + Hash + Send + Sync>(_: &[T]) {}
    const fn shown<T: Debug + Display + Send + Sync>() {}
    const fn shared<T: Debug + Send + Sync>() {}
    const fn key<T: Clone + Eq + Hash>() {}
    const fn ordered<T: Ord>() {}
    const fn compared<T: Copy + Debug + PartialEq>() {}
    plain::<(Value, Block, Variable, FunctionId, DataId, ModuleId)>(&[]);
    shown::<Module>();
    shown::<Signature>();
    shown::<Type>();
    shared::<(Jit, Builder)>();
    key::<Signature>();
    ordered::<ModuleId>();
    compared::<Datum>();
    plain(&[Type::Bool, Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64, Type::Ptr]);
    plain(&[Linkage::Import, Linkage::Local, Linkage::Export]);
    plain(&[Mutability::Constant, Mutability::Mutable]);
    plain(&[Access::Aligned, Access::Unaligned, Access::Volatile]);
    {
        use Binary::*;
        plain(&[Add, Sub, Mul, Div, Rem, UnsignedDiv, UnsignedRem, And, Or, Xor]);
        plain(&[ShiftLeft, ShiftRight, UnsignedShiftRight]);
    }
    use Checked::*;
    use Comparison::*;
    use Unary::*;
    plain(&[Add, Sub, Mul, UnsignedAdd, UnsignedSub, UnsignedMul]);
    plain(&[Neg, Not, CountOnes, LeadingZeros, TrailingZeros, Abs, Sqrt, Floor, Ceil]);
    plain(&[Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual]);
    plain(&[UnsignedLess, UnsignedLessOrEqual, UnsignedGreater, UnsignedGreaterOrEqual]);
};

const _: fn(FunctionId, DataId) -> [Datum<'static>; 6] = |function, data| {
    let (int, float) = (Datum::Int(Type::I8, 1_i64), Datum::Float(Type::F32, 1_f64));
    [Datum::Bytes(b"a"), Datum::Zeros(1_u64), int, float, Datum::Function(function), Datum::Data(data, 1_i32)]
};

#[test]
#[allow(unsafe_code)]
fn a_loop_runs_in_the_jit_and_from_its_printed_ir() -> Made<()> {
    let mut jit = Jit::new(&Options::default())?;
    let mut module = Module::new(jit.target());
    let main = module.declare_function("main", &Signature::new(&[], Some(Type::I32)), Linkage::Export)?;
    let mut builder = module.define_function(main)?;
    let (sum, head, end) = (builder.variable(Type::I32), builder.block(&[Type::I32]), builder.block(&[]));
    let [one, nine] = [1, 9].map(|number| builder.int(Type::I32, number));
    builder.jump(head, &[one]);
    builder.switch_to(head);
    let (count, before) = (builder.param(head, 0), builder.get(sum));
    let (after, next) = (builder.binary(Binary::Add, before, count), builder.binary(Binary::Add, count, one));
    builder.set(sum, after);
    let goes_on = builder.compare(Comparison::Less, count, nine);
    builder.branch(goes_on, (head, &[next]), (end, &[]));
    builder.switch_to(end);
    builder.ret(Some(after));
    builder.finish()?;

    jit.add(&module)?;
    // SAFETY: it has this signature, and `jit` outlives the call.
    let main: extern "C" fn() -> i32 = unsafe { std::mem::transmute(jit.address("main").unwrap()) };
    assert_eq!(main(), 45);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("sum.ll"), module.to_string()).unwrap();
    assert_eq!(shell("$isel jit sum.ll", folder.path()).status.code(), Some(45));
    Ok(())
}

#[test]
fn the_command_takes_flags_and_then_the_programs_arguments() {
    let folder = tempfile::tempdir().unwrap();
    let script = "echo 'define i32 @main(i32 %count, ptr %words) { ret i32 %count }' > count.ll
                  $isel jit -O0 --mcpu x86-64 --mattr +sse2 --load libm.so.6 --perf-map count.ll -O2 b &
                  wait $! || echo $?
                  cat /tmp/perf-$!.map; rm /tmp/perf-$!.map";
    let output = printed(script, folder.path());
    assert!(output.starts_with("3\n") && output.ends_with(" main\n"), "{output}");
}
