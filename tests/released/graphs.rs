//! Machine nodes and metadata: every public item, with its type and its traits.

use std::fmt::{Debug, Display};
use std::hash::Hash;

use isel::dag::{self, Graph, Value};
use isel::metadata::{Error, Metadata, Node, Operand, Storage};

type Made<T> = Result<T, dag::Error>;
type Traced = (bool, Vec<dag::Node>);

const _: fn(&mut Graph, &str, &[Value]) -> Made<Option<dag::Node>> = Graph::find;
const _: fn(&mut Graph, dag::Node, &str, &[Value]) -> Made<dag::Node> = Graph::morph;
const _: fn(&Graph, Value, dag::Node) -> Made<()> = Graph::check_use;
const _: fn(&Graph, dag::Node, dag::Node) -> bool = Graph::is_operand_of;
const _: fn(&mut Graph) -> Traced = |graph| graph.trace(|graph| graph.input("i32").is_ok());

const _: fn() -> Metadata = Metadata::new;
const _: fn() -> Metadata = Metadata::default;
const _: fn(&mut Metadata, Storage, &[Operand]) -> Node = Metadata::tuple;
const _: fn(&mut Metadata, Storage, u16, &str, &[Operand]) -> Node = Metadata::generic;
const _: fn(&Metadata, Node) -> Node = Metadata::current;
const _: fn(&Metadata, Node) -> &[Operand] = Metadata::operands;
const _: fn(&Metadata, Node) -> Option<u16> = Metadata::tag;
const _: fn(&Metadata, Node) -> Storage = Metadata::storage;
const _: fn(&Metadata, Node) -> bool = Metadata::is_resolved;
const _: fn(&mut Metadata, Node, usize, Operand) -> Result<Node, Error> = Metadata::set_operand;
const _: fn(&mut Metadata, Node, Node) -> Result<(), Error> = Metadata::replace;
const _: fn(&mut Metadata, &str) = Metadata::delete_value;
const _: fn(&mut Metadata, Node) -> Result<(), Error> = Metadata::resolve_cycles;

const _: [Storage; 3] = [Storage::Uniqued, Storage::Distinct, Storage::Temporary];
const _: (Operand, fn(Node) -> Operand) = (Operand::Null, Operand::Node);
const _: [fn(String) -> Operand; 2] = [Operand::String, Operand::Value];

fn printable<T: Clone + Debug + Display + Send + Sync + Unpin + 'static>() {}
fn error<T: std::error::Error + Eq>() {}
fn key<T: Clone + Debug + Eq + Hash + Send + Sync>() {}
fn choice<T: Copy + Debug + Eq>() {}

const _: &[fn()] = &[
    printable::<Metadata>,
    printable::<Node>,
    printable::<Error>,
    error::<Error>,
    key::<Node>,
    key::<Operand>,
    choice::<Node>,
    choice::<Storage>,
];

#[test]
fn an_instruction_is_made_by_its_name() -> Made<()> {
    let mut graph = Graph::new(&isel::Target::load(crate::language_1().join("new.isel")).unwrap());
    let (x, seven) = (graph.input("i32")?, graph.constant("i32", 7)?);
    let sum = graph.value("ADDI", &[x, seven])?;
    let output = graph.output(sum)?;
    assert_eq!(graph.select()?, [sum.node(), output]);
    Ok(())
}
