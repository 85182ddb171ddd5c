//! Build metadata for a module of LLVM IR, with forward references and cycles, and print it.
//!
//! Equal nodes are one node, unless they are made distinct. A node that isn't known yet is stood in for by a temporary.
//!
//! ```
//! use isel::metadata::{Metadata, Operand, Storage};
//!
//! let mut metadata = Metadata::new();
//! let later = metadata.tuple(Storage::Temporary, &[]);
//! let list = metadata.tuple(Storage::Uniqued, &[Operand::Node(later), Operand::Null]);
//! assert!(!metadata.is_resolved(list));
//!
//! let range = ["i32 0", "i32 10"].map(|bound| Operand::Value(bound.into()));
//! let digits = metadata.tuple(Storage::Uniqued, &range);
//! metadata.replace(later, digits)?;
//! assert!(metadata.is_resolved(list));
//! assert_eq!(metadata.to_string(), "!1 = !{!2, null}\n!2 = !{i32 0, i32 10}\n");
//! # Ok::<(), isel::metadata::Error>(())
//! ```

mod edit;
mod text;

use std::collections::HashMap;

/// The metadata nodes of one module. It prints as their definitions in IR.
///
/// A node that has been replaced goes on standing for its replacement in every method. Nodes belong to the `Metadata`
/// that made them. Like indexing, the methods may panic when given those of another.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    entries: Vec<Entry>,
    uniqued: HashMap<Content, Node>,
}

/// A tuple or a generic debug node. It prints as a reference, such as `!7`, which is defined as long as the node is
/// [current](Metadata::current).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node(usize);

/// What a node holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operand {
    /// Nothing.
    Null,
    /// Any text.
    String(String),
    /// A constant with its type, as IR writes it: `i32 7`, `ptr @table`. It is compared and printed as it is given.
    Value(String),
    /// Another node, or the same one.
    Node(Node),
}

/// How a node is told from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// No other uniqued node has the same content.
    Uniqued,
    /// It is equal to no other node.
    Distinct,
    /// It waits to be [replaced](Metadata::replace). Until then the printed text isn't valid IR.
    Temporary,
}

/// Why metadata can't be changed as asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Content {
    /// Only a generic debug node has one.
    tag: Option<u16>,
    operands: Vec<Operand>,
}

#[derive(Clone, Debug)]
struct Entry {
    content: Content,
    storage: Storage,
    is_resolved: bool,
    replacement: Option<Node>,
    /// While it is unresolved: the operands that have been set to it. Some may have changed since.
    uses: Vec<Use>,
}

#[derive(Clone, Copy, Debug)]
struct Use {
    user: Node,
    index: usize,
}

impl Metadata {
    /// No nodes.
    pub fn new() -> Metadata {
        Metadata::default()
    }

    /// `!{...}`. If it is to be uniqued, an equal node that exists is given.
    pub fn tuple(&mut self, storage: Storage, operands: &[Operand]) -> Node {
        self.add(storage, None, operands)
    }

    /// A `!GenericDINode` with a DWARF tag. Its first operand is the header, or null if that is empty, and the others
    /// follow. If it is to be uniqued, an equal node that exists is given.
    pub fn generic(&mut self, storage: Storage, tag: u16, header: &str, operands: &[Operand]) -> Node {
        self.add(storage, Some(tag), &[&[header_operand(header)], operands].concat())
    }

    /// The node that has taken this one's place, or else this one.
    pub fn current(&self, mut node: Node) -> Node {
        while let Some(replacement) = self.entries[node.0].replacement {
            node = replacement;
        }
        node
    }

    /// A node's operands.
    pub fn operands(&self, node: Node) -> &[Operand] {
        &self.entry(node).content.operands
    }

    /// The tag of a generic debug node. A tuple has none.
    pub fn tag(&self, node: Node) -> Option<u16> {
        self.entry(node).content.tag
    }

    /// A node's storage. A change of its operands may turn a uniqued node into a distinct one.
    pub fn storage(&self, node: Node) -> Storage {
        self.entry(node).storage
    }

    /// Whether the node will never be replaced. A distinct node is resolved, and a temporary isn't. A uniqued node
    /// becomes resolved when all its operands are, and then stays so.
    pub fn is_resolved(&self, node: Node) -> bool {
        self.entry(node).is_resolved
    }

    fn entry(&self, node: Node) -> &Entry {
        &self.entries[self.current(node).0]
    }

    fn add(&mut self, storage: Storage, tag: Option<u16>, operands: &[Operand]) -> Node {
        let content = Content { tag, operands: operands.iter().map(|it| self.current_operand(it)).collect() };
        let node = Node(self.entries.len());
        if storage == Storage::Uniqued {
            let equal = *self.uniqued.entry(content.clone()).or_insert(node);
            if equal != node {
                return equal;
            }
        }
        let is_resolved = match storage {
            Storage::Uniqued => self.unresolved_among(&content.operands).next().is_none(),
            other => other == Storage::Distinct,
        };
        self.entries.push(Entry { content, storage, is_resolved, replacement: None, uses: Vec::new() });
        (0..operands.len()).for_each(|index| self.note(Use { user: node, index }));
        node
    }

    fn current_operand(&self, operand: &Operand) -> Operand {
        if let Operand::Node(node) = *operand { Operand::Node(self.current(node)) } else { operand.clone() }
    }

    /// A node that has been replaced counts as unresolved, since its users have yet to be updated.
    fn unresolved_among<'a>(&'a self, operands: &'a [Operand]) -> impl Iterator<Item = Node> + 'a {
        operands.iter().filter_map(|operand| match *operand {
            Operand::Node(node) if !self.entries[node.0].is_resolved => Some(node),
            _ => None,
        })
    }

    /// Records a use, if what is used may yet be replaced.
    fn note(&mut self, place: Use) {
        if let Operand::Node(used) = self.entries[place.user.0].content.operands[place.index]
            && !self.entries[used.0].is_resolved
        {
            self.entries[used.0].uses.push(place);
        }
    }
}

fn header_operand(header: &str) -> Operand {
    if header.is_empty() { Operand::Null } else { Operand::String(header.into()) }
}

impl std::error::Error for Error {}
