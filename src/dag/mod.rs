//! Build, inspect and rewrite the graph of one block, and select its instructions.
//!
//! This serves to study and test a description's rules. It makes no function and no output: a front end uses
//! [`build`](crate::build) for that.
//!
//! Operations and types are named as rules name them, and every value has a type that the target has registers for.
//! Equal nodes are shared, and what can be folded is, as it is made.
//! A node may also be an instruction, which is made by its name.
//! A later release may fold more, and select other instructions; a built-in target's records may change with it.
//!
//! ```
//! use isel::dag::Graph;
//!
//! let mips = isel::Target::named("mips").expect("it is built in");
//! let mut graph = Graph::new(&mips);
//!
//! let x = graph.input("i32")?;
//! let (position, mask) = (graph.constant("i32", 6)?, graph.constant("i32", 0x7ff)?);
//! let shifted = graph.value("srl", &[x, position])?;
//! let field = graph.value("and", &[shifted, mask])?;
//! graph.output(field)?;
//!
//! let selected = graph.select()?;
//! let names: Vec<&str> = selected.iter().map(|&node| graph.operation(node)).collect();
//! assert_eq!(names, ["EXT", "output"]);
//! # Ok::<(), isel::dag::Error>(())
//! ```

mod build;
mod host;
mod inspect;
mod machine;
mod operation;
mod plan;
mod rewrite;

use std::fmt;

use dag_core::graph::Role;
use dag_core::{Dag, NodeId};

use self::host::Symbols;
use crate::Target;
use crate::target::tables;

/// The graph of one block. Its effects happen in the order in which they were added.
///
/// Nodes and values belong to the graph that made them. Like indexing, the methods that only inspect may panic
/// when given those of another graph.
#[derive(Clone, Debug)]
pub struct Graph {
    target: Target,
    dag: Dag,
    symbols: Symbols,
    registers: u32,
    is_selected: bool,
}

/// An operation with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node(NodeId);

/// One result of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(dag_core::Value);

/// Why a graph can't be built, changed or selected as asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Graph {
    /// An empty graph.
    pub fn new(target: &Target) -> Graph {
        let description = &tables(target).description;
        let dag = Dag::new(description.pointer, description.boolean);
        Graph { target: target.clone(), dag, symbols: Symbols::default(), registers: 0, is_selected: false }
    }

    fn description(&self) -> &dag_core::description::Description {
        &tables(&self.target).description
    }

    fn check_open(&self) -> Result<(), Error> {
        if self.is_selected {
            Err(Error("the graph is selected, and can no longer change".into()))
        } else {
            Ok(())
        }
    }

    fn check_node(&self, node: Node) -> Result<NodeId, Error> {
        self.check_open()?;
        let exists = node.0.index() < self.dag.len() && self.dag[node.0].role() != Role::Deleted;
        exists.then_some(node.0).ok_or_else(|| Error(format!("{node} is not in the graph")))
    }

    fn check_values(&self, values: &[Value]) -> Result<Vec<dag_core::Value>, Error> {
        self.check_open()?;
        values.iter().map(|value| self.check_node(value.node()).map(|_| value.0)).collect()
    }
}

impl Value {
    /// The node that makes it.
    pub fn node(self) -> Node {
        Node(self.0.node())
    }
}

/// A line for each node, after those of its operands. The text is for people, and may change.
impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.dag.dump(Some(self.description())))
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Value(self.0.value()).fmt(f)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
