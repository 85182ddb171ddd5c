//! The graph of metadata nodes: uniquing, placeholders and cycles.
//!
//! One change can set off others without bound, so they queue in work lists and nothing recurses.
//! Ids are never reused: a node that is freed remembers what replaced it.

use crate::{Id, MetadataRef, Pool, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

pub type NodeId = Id<Node<'static>>;
pub type StringId = Id<String>;

/// Filled on demand by [`MetadataStore::load`], for one module. `store[node]` is a [`Node`].
#[derive(Debug, Default)]
pub struct MetadataStore<'src> {
    /// Holds the parts of the constants among the operands.
    pub pool: Pool,
    pub(super) nodes: Vec<Node<'src>>,
    pub(super) loaded: FxHashMap<MetadataRef, NodeId>,
    pub(super) field_lists: rustc_hash::FxHashSet<Arc<[&'src str]>>,
    uniqued: FxHashMap<u64, SmallVec<[NodeId; 2]>>,
    strings: Vec<Cow<'src, str>>,
    string_ids: FxHashMap<Cow<'src, str>, StringId>,
    value_uses: FxHashMap<Value, Vec<Slot>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand<'src> {
    Null,
    Node(NodeId),
    String(StringId),
    Value(Value),
    Unsigned(u64),
    Negative(i64),
    /// `DW_TAG_member`, `true`, `DIFlagA | DIFlagB`, or a number too large for the above.
    Word(&'src str),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum NodeKind<'src> {
    Tuple,
    /// A `GenericDINode`. Its first operand is the header.
    Generic {
        tag: Operand<'src>,
    },
    /// Such as `DISubprogram`, with the name of each operand, sorted. A `DIExpression` has none.
    Specialized {
        name: &'src str,
        fields: Arc<[&'src str]>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// The only node with its content.
    Uniqued,
    Distinct,
    /// A placeholder, to be replaced everywhere.
    Temporary,
}

#[derive(Debug)]
pub struct Node<'src> {
    kind: NodeKind<'src>,
    storage: Storage,
    operands: Box<[Operand<'src>]>,
    /// A sum over the operands, so that changing one doesn't mean hashing them all again.
    hash: u64,
    /// How many operands of a uniqued node it still waits for.
    unresolved: u32,
    /// Kept only while the node is unresolved, and so may yet be replaced. Some may be stale.
    users: Vec<Slot>,
    replacement: Option<NodeId>,
}

/// One operand of one node.
type Slot = (NodeId, u32);

impl<'src> Node<'src> {
    pub fn kind(&self) -> &NodeKind<'src> {
        &self.kind
    }

    /// Such as `DISubprogram`; empty unless the node is specialised.
    pub fn name(&self) -> &'src str {
        if let NodeKind::Specialized { name, .. } = self.kind { name } else { "" }
    }

    pub fn storage(&self) -> Storage {
        self.storage
    }

    pub fn operands(&self) -> &[Operand<'src>] {
        &self.operands
    }

    /// A field of a specialised node, or null if it isn't written.
    pub fn field(&self, name: &str) -> Operand<'src> {
        let NodeKind::Specialized { fields, .. } = &self.kind else { return Operand::Null };
        let index = fields.iter().position(|&field| field == name);
        index.and_then(|index| self.operands.get(index).copied()).unwrap_or(Operand::Null)
    }

    /// Whether the node is here to stay: it is no placeholder, and waits for none.
    pub fn is_resolved(&self) -> bool {
        self.storage != Storage::Temporary && self.unresolved == 0 && !self.is_freed()
    }

    pub fn is_freed(&self) -> bool {
        self.replacement.is_some()
    }
}

impl<'src> std::ops::Index<NodeId> for MetadataStore<'src> {
    type Output = Node<'src>;

    fn index(&self, id: NodeId) -> &Node<'src> {
        &self.nodes[id.index()]
    }
}

impl std::ops::Index<StringId> for MetadataStore<'_> {
    type Output = str;

    fn index(&self, id: StringId) -> &str {
        &self.strings[id.index()]
    }
}

fn hash_operand(index: u32, operand: Operand<'_>) -> u64 {
    // The last step keeps the sum from cancelling out when operands trade places.
    let hash = FxBuildHasher.hash_one((index, operand));
    (hash ^ hash >> 29).wrapping_mul(hash | 1)
}

impl<'src> MetadataStore<'src> {
    pub fn string(&mut self, text: impl Into<Cow<'src, str>>) -> Operand<'src> {
        Operand::String(*self.string_ids.entry(text.into()).or_insert_with_key(|text| {
            self.strings.push(text.clone());
            StringId::new(self.strings.len() - 1)
        }))
    }

    /// The node whose operands are `first` followed by `second`. Only a uniqued one may be old.
    pub fn node(
        &mut self,
        storage: Storage,
        kind: NodeKind<'src>,
        first: &[Operand<'src>],
        second: &[Operand<'src>],
    ) -> NodeId {
        let operands: Box<[_]> =
            first.iter().chain(second).map(|&operand| self.current_operand(operand)).collect();
        let hashes = (0..).zip(&operands).map(|(index, &operand)| hash_operand(index, operand));
        let hash = hashes.fold(FxBuildHasher.hash_one(&kind), u64::wrapping_add);
        let waits =
            operands.iter().filter(|&&operand| storage == Storage::Uniqued && self.is_pending(operand));
        let (id, unresolved) = (NodeId::new(self.nodes.len()), waits.count() as u32);
        self.nodes.push(Node {
            kind,
            storage,
            operands,
            hash,
            unresolved,
            users: Vec::new(),
            replacement: None,
        });
        if storage == Storage::Uniqued
            && let Some(twin) = self.unique(id)
        {
            self.nodes.pop();
            return twin;
        }
        (0..self[id].operands.len() as u32).for_each(|index| self.track((id, index)));
        id
    }

    /// A `GenericDINode`. An empty header is stored as null.
    pub fn generic(
        &mut self,
        storage: Storage,
        tag: Operand<'src>,
        header: impl Into<Cow<'src, str>>,
        operands: &[Operand<'src>],
    ) -> NodeId {
        let header = header.into();
        let header = if header.is_empty() { Operand::Null } else { self.string(header) };
        self.node(storage, NodeKind::Generic { tag }, &[header], operands)
    }

    pub fn temporary(&mut self) -> NodeId {
        self.node(Storage::Temporary, NodeKind::Tuple, &[], &[])
    }

    /// The node itself, or what has replaced it.
    pub fn current(&self, mut id: NodeId) -> NodeId {
        while let Some(next) = self[id].replacement {
            id = next;
        }
        id
    }

    /// Frees a temporary, and puts `new` wherever it was used. Any other node is left alone.
    pub fn replace_temporary(&mut self, temporary: NodeId, new: NodeId) {
        let new = self.current(new);
        if self[temporary].storage == Storage::Temporary && !self[temporary].is_freed() && new != temporary {
            let mut freed = Vec::new();
            self.free(temporary, new, &mut freed);
            self.redirect_users(freed);
        }
    }

    /// Changes one operand. The node may be freed in favour of a twin: see [`Self::current`].
    pub fn set_operand(&mut self, node: NodeId, index: u32, new: Operand<'src>) {
        let mut freed = Vec::new();
        self.change((self.current(node), index), new, &mut freed);
        self.redirect_users(freed);
    }

    /// Nulls every use of a value.
    pub fn delete_value(&mut self, value: Value) {
        for slot in self.value_uses.remove(&value).unwrap_or_default() {
            if self.holds(slot, Operand::Value(value)) {
                self.set_operand(slot.0, slot.1, Operand::Null);
            }
        }
    }

    /// Resolves the uniqued nodes under `root` that wait for one another. Call it when no
    /// temporary is left among them.
    pub fn resolve_cycles(&mut self, root: NodeId) {
        let mut work = vec![root];
        while let Some(id) = work.pop() {
            if self[id].unresolved > 0 {
                self.resolve(id);
                work.extend(self[id].operands.iter().filter_map(|operand| match *operand {
                    Operand::Node(inner) => Some(inner),
                    _ => None,
                }));
            }
        }
    }

    fn current_operand(&self, operand: Operand<'src>) -> Operand<'src> {
        if let Operand::Node(id) = operand { Operand::Node(self.current(id)) } else { operand }
    }

    fn is_pending(&self, operand: Operand<'src>) -> bool {
        matches!(operand, Operand::Node(id) if !self[id].is_resolved())
    }

    /// False for a slot that has changed since it was noted, or whose node has been freed.
    fn holds(&self, (node, index): Slot, operand: Operand<'src>) -> bool {
        self[node].operands.get(index as usize) == Some(&operand)
    }

    fn track(&mut self, slot: Slot) {
        match self[slot.0].operands[slot.1 as usize] {
            Operand::Node(id) if !self[id].is_resolved() => self.nodes[id.index()].users.push(slot),
            Operand::Value(value) => self.value_uses.entry(value).or_default().push(slot),
            _ => {}
        }
    }

    /// Enters a node in the table of uniqued nodes, unless a twin is there.
    fn unique(&mut self, id: NodeId) -> Option<NodeId> {
        let node = &self.nodes[id.index()];
        let bucket = self.uniqued.entry(node.hash).or_default();
        let twin = bucket.iter().copied().find(|other| {
            let other = &self.nodes[other.index()];
            other.kind == node.kind && other.operands == node.operands
        });
        if twin.is_none() {
            bucket.push(id);
        }
        twin
    }

    fn withdraw(&mut self, id: NodeId) {
        let hash = self[id].hash;
        if let Some(mut bucket) = self.uniqued.remove(&hash) {
            bucket.retain(|other| *other != id);
            if !bucket.is_empty() {
                self.uniqued.insert(hash, bucket);
            }
        }
    }

    fn change(&mut self, slot @ (id, index): Slot, new: Operand<'src>, freed: &mut Vec<NodeId>) {
        let (old, new) = (self[id].operands[index as usize], self.current_operand(new));
        let uniqued = self[id].storage == Storage::Uniqued;
        if uniqued {
            self.withdraw(id);
        }
        let node = &mut self.nodes[id.index()];
        node.operands[index as usize] = new;
        node.hash = node.hash.wrapping_sub(hash_operand(index, old)).wrapping_add(hash_operand(index, new));
        self.track(slot);
        if !uniqued {
            return;
        }
        let twin = if new == Operand::Node(id) { Some(id) } else { self.unique(id) };
        match twin {
            Some(twin) if twin != id && self[id].unresolved > 0 => self.free(id, twin, freed),
            // Its users are no longer known, or it is part of its own content: it can't be merged.
            Some(_) => {
                self.nodes[id.index()].storage = Storage::Distinct;
                self.resolve(id);
            }
            None if self[id].unresolved == 0 => {}
            None => match self[id].unresolved + u32::from(self.is_pending(new))
                - u32::from(self.is_pending(old))
            {
                0 => self.resolve(id),
                unresolved => self.nodes[id.index()].unresolved = unresolved,
            },
        }
    }

    /// Dropping the operands first means that no later change can come back into this node.
    fn free(&mut self, id: NodeId, replacement: NodeId, freed: &mut Vec<NodeId>) {
        let node = &mut self.nodes[id.index()];
        (node.operands, node.unresolved, node.replacement) = (Box::default(), 0, Some(replacement));
        freed.push(id);
    }

    fn redirect_users(&mut self, mut freed: Vec<NodeId>) {
        while let Some(id) = freed.pop() {
            for slot in std::mem::take(&mut self.nodes[id.index()].users) {
                if self.holds(slot, Operand::Node(id)) {
                    self.change(slot, Operand::Node(self.current(id)), &mut freed);
                }
            }
        }
    }

    /// Marks a node resolved, and then every user that was waiting only for that.
    fn resolve(&mut self, first: NodeId) {
        self.nodes[first.index()].unresolved = 0;
        let mut work: SmallVec<[NodeId; 8]> = smallvec::smallvec![first];
        while let Some(id) = work.pop() {
            let mut users = std::mem::take(&mut self.nodes[id.index()].users);
            users.sort_unstable();
            users.dedup();
            for slot @ (user, _) in users {
                if self[user].unresolved > 0 && self.holds(slot, Operand::Node(id)) {
                    self.nodes[user.index()].unresolved -= 1;
                    if self[user].unresolved == 0 {
                        work.push(user);
                    }
                }
            }
        }
    }
}
