//! Metadata is read when it is asked for, one node at a time and straight from the source. Nothing is kept, so any
//! thread may do it.
//!
//! The helpers give `None` for a node that doesn't have the shape they look for.

use crate::error::Fallible;
use crate::parse::Parser;
use crate::{Error, IntRange, Item, MetadataRef, Module, Pool, Value, ValueKind};
use smallvec::SmallVec;
use std::borrow::Cow;

/// A `DILocation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: MetadataRef,
    pub inlined_at: Option<MetadataRef>,
}

/// One section of a `!pcsections` node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PcSection<'src> {
    /// With any options, as in `name!C`.
    pub name: Cow<'src, str>,
    /// The constants that follow each address.
    pub data: Vec<Value>,
}

/// An entry of `!llvm.module.flags`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleFlag<'src> {
    pub node: MetadataRef,
    pub name: Cow<'src, str>,
    /// An integer is given as [`Item::Unsigned`].
    pub value: Item<'src>,
}

impl Item<'_> {
    /// A typed integer constant, zero-extended.
    fn unsigned_value(&self) -> Option<u64> {
        let &Item::Value(Value { ty, kind: ValueKind::Int(value) }) = self else { return None };
        Some(value as u64 & u64::MAX >> 64u32.saturating_sub(ty.payload()))
    }
}

impl<'src> Module<'src> {
    /// Visits the operands of one node, with the field's name or `""`. The nodes in it aren't read.
    /// The parts of any constants go into `pool`. Gives the node's kind, such as `DILocation`, or `""` for a tuple.
    pub fn read_node(
        &self,
        node: MetadataRef,
        pool: &mut Pool,
        visit: impl FnMut(&'src str, Item<'src>),
    ) -> Result<&'src str, Error> {
        Parser::within(self, node.offset() as usize, pool).node(visit).map_err(|error| *error)
    }

    /// What a `metadata` argument holds, if it is a string or a constant rather than a node.
    fn read_leaf(&self, node: MetadataRef, pool: &mut Pool) -> Fallible<Option<Item<'src>>> {
        let text = &self.source[node.offset() as usize..];
        if text.starts_with('!') && !text.starts_with("!\"")
            || text.starts_with("distinct")
            || text.starts_with('{')
        {
            return Ok(None);
        }
        Parser::within(self, node.offset() as usize, pool).item().map(Some)
    }

    /// The operands of `!{...}`. The parts of any constants go into `pool`.
    pub fn tuple(&self, node: MetadataRef, pool: &mut Pool) -> Option<SmallVec<[Item<'src>; 4]>> {
        let mut items = SmallVec::new();
        self.read_node(node, pool, |_, item| items.push(item)).ok()?.is_empty().then_some(items)
    }

    /// `!name = !{...}`, without the `!`.
    pub fn named_metadata(&self, name: &str) -> Option<MetadataRef> {
        self.symbols.named_metadata.get(name).copied()
    }

    /// Every `DIFile`, whether it has a number or is written in place, in the order of the source. This searches the
    /// text outside strings and comments, which is much quicker than reading each node.
    pub fn file_nodes(&self) -> impl Iterator<Item = MetadataRef> {
        let mut bytes = self.source.bytes().enumerate();
        std::iter::from_fn(move || {
            loop {
                let closing = match bytes.find(|(_, byte)| matches!(byte, b'!' | b'"' | b';'))? {
                    (at, b'!') if self.source[at..].starts_with("!DIFile") => {
                        return Some(MetadataRef::at(at));
                    }
                    (_, b'"') => b'"',
                    (_, b';') => b'\n',
                    _ => continue,
                };
                bytes.find(|&(_, byte)| byte == closing)?;
            }
        })
    }

    /// The text of `!"text"`, or of a tuple that holds only that.
    pub fn metadata_string(&self, node: MetadataRef) -> Option<Cow<'src, str>> {
        let pool = &mut Pool::default();
        let item = self
            .read_leaf(node, pool)
            .ok()?
            .or_else(|| self.tuple(node, pool).filter(|items| items.len() == 1)?.pop());
        if let Item::String(text) = item? { Some(text) } else { None }
    }

    /// The ranges of a `!range` node, one of which holds the value.
    pub fn ranges(&self, node: MetadataRef) -> Option<SmallVec<[IntRange; 2]>> {
        let items = self.tuple(node, &mut Pool::default()).filter(|items| !items.is_empty())?;
        let range = |pair: &[Item<'_>]| match *pair {
            [Item::Value(start), Item::Value(end)] => IntRange::between(start, end),
            _ => None,
        };
        items.chunks(2).map(range).collect()
    }

    /// The weights of a `!prof` node, in the order in which the source names the targets.
    pub fn branch_weights(&self, node: MetadataRef) -> Option<SmallVec<[u64; 2]>> {
        match &self.tuple(node, &mut Pool::default())?[..] {
            [Item::String(kind), Item::String(_), weights @ ..] | [Item::String(kind), weights @ ..]
                if kind == "branch_weights" =>
            {
                weights.iter().map(Item::unsigned_value).collect()
            }
            _ => None,
        }
    }

    /// The sections of a `!pcsections` node. The parts of their constants go into `pool`.
    pub fn pc_sections(&self, node: MetadataRef, pool: &mut Pool) -> Option<Vec<PcSection<'src>>> {
        let mut sections: Vec<PcSection<'src>> = Vec::new();
        for item in self.tuple(node, pool)? {
            match item {
                Item::String(name) => sections.push(PcSection { name, data: Vec::new() }),
                Item::Node(data) => {
                    for constant in self.tuple(data, pool)? {
                        let Item::Value(value) = constant else { return None };
                        sections.last_mut()?.data.push(value);
                    }
                }
                _ => return None,
            }
        }
        Some(sections)
    }

    pub fn module_flags(&self) -> Vec<ModuleFlag<'src>> {
        let pool = &mut Pool::default();
        let listed = self.named_metadata("llvm.module.flags").and_then(|list| self.tuple(list, pool));
        let flag = |item| {
            let Item::Node(node) = item else { return None };
            let [_, Item::String(name), value] = &self.tuple(node, pool)?[..] else { return None };
            let value = value.unsigned_value().map_or_else(|| value.clone(), Item::Unsigned);
            Some(ModuleFlag { node, name: name.clone(), value })
        };
        listed.into_iter().flatten().filter_map(flag).collect()
    }

    pub fn module_flag(&self, name: &str) -> Option<Item<'src>> {
        self.module_flags().into_iter().find(|flag| flag.name == name).map(|flag| flag.value)
    }

    pub fn location(&self, node: MetadataRef) -> Option<Location> {
        let (mut line, mut column, mut scope, mut inlined_at) = (0, 0, None, None);
        let kind = self.read_node(node, &mut Pool::default(), |field, item| match (field, item) {
            ("line", Item::Unsigned(number)) => line = number.try_into().unwrap_or(0),
            ("column", Item::Unsigned(number)) => column = number.try_into().unwrap_or(0),
            ("scope", Item::Node(node)) => scope = Some(node),
            ("inlinedAt", Item::Node(node)) => inlined_at = Some(node),
            _ => {}
        });
        (kind.ok()? == "DILocation").then_some(Location { line, column, scope: scope?, inlined_at })
    }
}
