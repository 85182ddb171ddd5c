//! Every public item of the library, with its type and its traits.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::path::PathBuf;

use isel::dag::{Error, Graph, Node, Value};
use isel::{Diagnostics, Level, Options, RelocationModel, Target};

type Made<T> = Result<T, Error>;
type Symbol<'a> = (&'a str, i64);

const _: fn(&str, &Target, &Options) -> Result<String, Diagnostics> = isel::compile;

const _: fn() -> Option<Target> = || Target::built_in().next();
const _: fn(&str) -> Option<Target> = Target::named;
const _: fn(PathBuf) -> Result<Target, Diagnostics> = Target::load;
const _: fn(&'static str) -> Result<Target, Diagnostics> = Target::load;
const _: fn(&Target) -> &str = Target::name;
const _: fn(&Target, &str) -> bool = Target::accepts_triple;

const _: fn(&Diagnostics) -> String = Diagnostics::to_ansi;
const _: fn(&Diagnostics) -> String = Diagnostics::to_json;

const _: fn(&Target) -> Graph = Graph::new;
const _: fn(&mut Graph, &str) -> Made<Value> = Graph::input;
const _: fn(&mut Graph, Value) -> Made<Node> = Graph::output;
const _: fn(&mut Graph, &str, u128) -> Made<Value> = Graph::constant;
const _: fn(&mut Graph, &str) -> Made<Value> = Graph::symbol;
const _: fn(&mut Graph, u32) -> Made<Value> = Graph::label;
const _: fn(&mut Graph, &str, &[Value]) -> Made<Value> = Graph::value;
const _: fn(&mut Graph, &str, &[Value]) -> Made<Vec<Value>> = Graph::apply;
const _: fn(&Graph) -> Vec<Node> = Graph::nodes;
const _: fn(&Graph, Node) -> &str = Graph::operation;
const _: fn(&Graph, Node) -> Vec<Value> = Graph::operands;
const _: fn(&Graph, Node) -> Vec<Value> = Graph::results;
const _: fn(&Graph, Value) -> Vec<Node> = Graph::users;
const _: fn(&Graph, Value) -> String = Graph::type_of;
const _: fn(&Graph, Value) -> Option<u128> = Graph::as_constant;
const _: fn(&Graph, Value) -> Option<Symbol> = Graph::as_symbol;
const _: fn(&Graph, Value) -> Option<u32> = Graph::as_label;
const _: fn(&Graph, Value) -> Option<&str> = Graph::as_register;
const _: fn(&Graph, Value) -> Option<&str> = Graph::as_condition;
const _: fn(&Graph, Value) -> bool = Graph::is_divergent;
const _: fn(&Graph, Value) -> u128 = Graph::known_zeros;
const _: fn(&Graph, Value) -> u128 = Graph::known_ones;
const _: fn(&mut Graph, Node, &[Value]) -> Made<Node> = Graph::set_operands;
const _: fn(&mut Graph, Value, Value) -> Made<()> = Graph::replace_uses;
const _: fn(&mut Graph) = Graph::delete_unused;
const _: fn(&mut Graph) -> Made<Vec<Node>> = Graph::select;
const _: fn(Value) -> Node = Value::node;

fn plain<T: Clone + Debug + Send + Sync + Unpin + 'static>() {}
fn one_thread_at_a_time<T: Clone + Debug + Display + Send + Unpin + 'static>() {}
fn error<T: std::error::Error>() {}
fn handle<T: Copy + Eq + Hash + Display>() {}
fn choice<T: Copy + Eq + Default>() {}
fn comparable<T: Eq>() {}

const _: &[fn()] = &[
    plain::<Target>,
    plain::<Options>,
    plain::<Level>,
    plain::<RelocationModel>,
    plain::<Diagnostics>,
    one_thread_at_a_time::<Graph>,
    plain::<Node>,
    plain::<Value>,
    plain::<Error>,
    error::<Diagnostics>,
    error::<Error>,
    comparable::<Error>,
    handle::<Node>,
    handle::<Value>,
    choice::<Level>,
    choice::<RelocationModel>,
];

const TRIPLE: &str = "define i32 @triple(i32 %x) {\n  %y = mul i32 %x, 3\n  ret i32 %y\n}";

#[test]
fn options_keep_their_fields_and_defaults() {
    let mut options = Options::default();
    let Options { level, relocation_model, threads, cpu, features, file_name, .. } = &mut options;
    assert_eq!((*level, *relocation_model, *threads), (Level::O2, RelocationModel::Pic, 0usize));
    assert_eq!((&*cpu, &*features, &*file_name), (&None, &String::new(), &None));
    (*level, *relocation_model, *threads) = (Level::O0, RelocationModel::Static, 1);
    (*cpu, *features, *file_name) =
        (Some("x86-64".to_owned()), "+popcnt".to_owned(), Some("a.ll".to_owned()));

    let x86 = Target::named("x86").unwrap();
    assert!(isel::compile(TRIPLE, &x86, &options).unwrap().contains("triple:"));
    assert!(isel::compile("define", &x86, &options).unwrap_err().to_string().contains("a.ll:1:"));
}

#[test]
fn the_targets_keep_their_names_and_triples() {
    for (name, triple) in
        [("x86", "x86_64-unknown-linux-gnu"), ("mips", "mipsel-linux-gnu"), ("r600", "r600")]
    {
        let target = Target::built_in().find(|target| target.name() == name).unwrap();
        assert!(target.accepts_triple(triple) && !target.accepts_triple("vax-dec-ultrix"));
    }
}

#[test]
fn mips64_keeps_its_name_and_triple() {
    assert_eq!(Target::for_triple("mips64el-linux-gnuabi64").unwrap().name(), "mips64");
}

fn is_three(factor: i64, _is_odd: bool) -> bool {
    factor == 3
}

#[test]
fn both_macros_bind_hooks() {
    let included: Target =
        isel::include_target!("tests/released/language-1/hooked.isel", hooks { is_cheap = is_three });
    let written: Target = isel::target! {
        hooks { is_cheap = self::is_three, }

        language 1;
        include "language-1/hooked.isel";
    };
    for target in [included, written] {
        assert!(isel::compile(TRIPLE, &target, &Options::default()).unwrap().contains("muli"));
    }
}

#[test]
fn a_graph_is_built_and_selected() -> Made<()> {
    let mut graph = Graph::new(&Target::load(crate::language_1().join("new.isel")).unwrap());
    let (address, x) = (graph.input("i32")?, graph.input("i32")?);
    let byte = graph.value("zextload<i8, i32>[volatile]", &[address])?;
    let sum = graph.value("add[nsw]", &[byte, x])?;
    graph.apply("store", &[sum, address])?;
    assert!(graph.to_string().contains("add"));
    let selected = graph.select()?;
    let names: Vec<&str> = selected.iter().map(|&node| graph.operation(node)).collect();
    assert_eq!(names, ["LBU", "ADD", "SW"]);
    Ok(())
}

const _: fn(&str, &Target, &Options) -> Result<isel::Compiled, Diagnostics> = isel::compile_with_warnings;
const _: fn(isel::Compiled) -> (String, Option<Diagnostics>) = |it| (it.assembly, it.warnings);

#[test]
fn the_options_for_sections_and_abis_keep_their_fields_and_defaults() {
    use isel::{CodeModel, FloatAbi, FramePointer};
    let _ = [CodeModel::Tiny, CodeModel::Small, CodeModel::Kernel, CodeModel::Large];
    let _ = ([FramePointer::Reserved, FramePointer::NonLeaf], FloatAbi::Soft);

    let mut options = Options::default();
    assert_eq!(
        (options.function_sections, options.data_sections, options.frame_pointer),
        (false, false, FramePointer::None)
    );
    assert_eq!(
        (options.code_model, options.float_abi, &options.abi, &options.triple),
        (None, None, &None, &None)
    );
    (options.function_sections, options.frame_pointer) = (true, FramePointer::All);
    (options.code_model, options.float_abi) = (Some(CodeModel::Medium), Some(FloatAbi::Hard));
    options.triple = Some("x86_64-linux-gnu".to_owned());
    assert!(
        isel::compile(TRIPLE, &Target::named("x86").unwrap(), &options).unwrap().contains(".text.triple")
    );
}
