//! The graph of one block: an arena of hash-consed nodes with use lists.
//!
//! Effects form one line, and each ends an epoch. Every node belongs to an epoch: a load reads memory as it is
//! then, and the operands of any other node are ready by then.

mod alias;
mod dump;
mod edit;
mod fold;
mod known;
mod make;
mod node;
mod sharing;
mod walk;

use std::cell::Cell;
use std::ops::Index;

pub use self::edit::Listener;
pub use self::known::{Facts, KnownBits};
pub use self::make::Memory;
use self::node::NONE;
pub(crate) use self::node::Pending;
pub use self::node::{Epoch, Node, NodeId, Position, Role, Value};
use self::sharing::Sharing;
pub use self::walk::Divergence;
pub(crate) use self::walk::Walk;
use crate::attrs::{Flags, SymbolFacts};
use crate::key::Key;
use crate::op::Op;
use crate::ty::{Ty, low_mask};

/// One operand, as a link in the list of the uses of a node.
#[derive(Clone, Copy, Debug)]
struct Use {
    user: NodeId,
    previous: u32,
    next: u32,
}

#[derive(Clone, Copy, Debug)]
struct EpochEnd {
    effect: Option<NodeId>,
    next: Option<Epoch>,
}

/// A node that is about to be made.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    pub key: Key,
    pub role: Role,
    pub flags: Flags,
    pub results: &'a [Ty],
    pub operands: &'a [Value],
    pub payload: [u64; 2],
}

impl<'a> Draft<'a> {
    #[inline]
    pub fn pure(key: Key, results: &'a [Ty], operands: &'a [Value]) -> Self {
        Draft { key, role: Role::Pure, flags: Flags::empty(), results, operands, payload: [0; 2] }
    }
}

#[derive(Clone, Debug)]
pub struct Dag {
    pointer: Ty,
    boolean: Ty,
    nodes: Vec<Node>,
    operands: Vec<Value>,
    /// One for each of `operands`.
    uses: Vec<Use>,
    more_types: Vec<Ty>,
    epochs: Vec<EpochEnd>,
    sharing: Sharing,
    /// The position that new nodes get.
    cursor: Position,
    /// New nodes are a replacement: they share one order, and their effects go before the next one.
    rewriting: bool,
    /// Folding may not bring in other operations, which might undo a lowering.
    keeps_operations: bool,
    /// A load may be folded or reused past stores that don't touch it.
    moves_loads: bool,
    /// Every node comes after its operands.
    sorted: bool,
    /// Known bits that were cached under another number are out of date.
    generation: u32,
    doomed: Vec<NodeId>,
    duplicates: Vec<NodeId>,
    replacements: Vec<(Value, Value)>,
    max_len: usize,
}

impl Index<NodeId> for Dag {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Index<Value> for Dag {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self[value.node()]
    }
}

impl Dag {
    const START: Position = Position { epoch: Epoch(0), order: 0, location: 0 };

    /// Takes the description's `pointer` and `boolean`.
    pub fn new(pointer: Ty, boolean: Ty) -> Dag {
        let mut dag = Dag {
            pointer,
            boolean,
            nodes: Vec::new(),
            operands: Vec::new(),
            uses: Vec::new(),
            more_types: Vec::new(),
            epochs: Vec::new(),
            sharing: Sharing::default(),
            cursor: Dag::START,
            rewriting: false,
            keeps_operations: false,
            moves_loads: true,
            sorted: true,
            generation: 1,
            doomed: Vec::new(),
            duplicates: Vec::new(),
            replacements: Vec::new(),
            max_len: usize::MAX,
        };
        dag.clear();
        dag
    }

    /// The phases give up on a graph that grows beyond this many nodes, deleted ones included.
    pub fn set_max_len(&mut self, max_len: usize) {
        self.max_len = max_len;
    }

    /// Says whether a load may be folded or reused past stores that don't touch it. At first it may.
    pub fn set_moves_loads(&mut self, moves_loads: bool) {
        self.moves_loads = moves_loads;
    }

    /// Folds from now on as it does once lowering has begun.
    pub fn keep_operations(&mut self) {
        self.keeps_operations = true;
    }

    #[inline]
    pub fn is_overfull(&self) -> bool {
        self.len() > self.max_len
    }

    /// Empties the graph for the next block, keeping its memory.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.operands.clear();
        self.uses.clear();
        self.more_types.clear();
        self.epochs.clear();
        self.epochs.push(EpochEnd { effect: None, next: None });
        self.sharing.clear();
        self.replacements.clear();
        self.cursor = Position { location: self.cursor.location, ..Dag::START };
        (self.rewriting, self.keeps_operations, self.sorted, self.generation) = (false, false, true, 1);
    }

    pub fn pointer(&self) -> Ty {
        self.pointer
    }

    pub fn boolean(&self) -> Ty {
        self.boolean
    }

    /// The location of the nodes that are made from now on.
    #[inline]
    pub fn set_location(&mut self, location: u32) {
        self.cursor.location = location;
    }

    /// The nodes that are made from now on are to replace `node`: they get its position, and effects go before it.
    #[inline]
    pub fn move_to(&mut self, node: NodeId) {
        self.cursor = self[node].position;
        self.rewriting = true;
    }

    /// One more than the highest `NodeId`.
    #[inline]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Every node by its index, even if it has been deleted.
    #[inline]
    pub(crate) fn all(&self) -> &[Node] {
        &self.nodes
    }

    /// The nodes that haven't been deleted, oldest first.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        (0..self.len()).map(NodeId::new).filter(|&id| self[id].role != Role::Deleted)
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self[value].key.op
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Ty {
        let node = &self[value];
        match value.result() {
            0 => node.ty,
            index => self.more_types[node.more_types as usize + index - 1],
        }
    }

    pub fn result_types(&self, id: NodeId) -> impl Iterator<Item = Ty> + '_ {
        (0..self[id].result_count()).map(move |index| self.ty(id.result(index)))
    }

    #[inline]
    pub fn operands(&self, id: NodeId) -> &[Value] {
        &self.operands[self.operand_range(id)]
    }

    /// An operand of the node that makes `value`.
    #[inline]
    pub fn operand(&self, value: Value, index: usize) -> Value {
        debug_assert!(index < self[value].operand_count as usize);
        self.operands[self[value].first_operand as usize + index]
    }

    /// Each node that uses a result of this one, once for each use, with that result.
    #[inline]
    pub fn uses(&self, id: NodeId) -> impl Iterator<Item = (NodeId, Value)> + '_ {
        let link = |index: u32| (index != NONE).then_some(index as usize);
        std::iter::successors(link(self[id].first_use), move |&index| link(self.uses[index].next))
            .map(|index| (self.uses[index].user, self.operands[index]))
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.uses(value.node()).any(|(_, used)| used == value)
    }

    /// The epochs in order, each with the effect that ends it.
    pub fn epochs(&self) -> impl Iterator<Item = (Epoch, Option<NodeId>)> + '_ {
        self.epochs_from(Epoch(0))
    }

    pub(crate) fn epochs_from(&self, first: Epoch) -> impl Iterator<Item = (Epoch, Option<NodeId>)> + '_ {
        std::iter::successors(Some(first), |epoch| self.epochs[epoch.index()].next)
            .map(|epoch| (epoch, self.epochs[epoch.index()].effect))
    }

    pub fn effects(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.epochs().filter_map(|(_, effect)| effect)
    }

    pub(crate) fn epoch_count(&self) -> usize {
        self.epochs.len()
    }

    /// All the bits of a constant, lane 0 lowest.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u128> {
        let node = &self[value];
        matches!(node.key.op, Op::Const).then(|| node.bits())
    }

    /// One lane of a constant whose lanes are equal, zero-extended.
    #[inline]
    pub fn as_uniform(&self, value: Value) -> Option<u128> {
        let (bits, ty) = (self.as_constant(value)?, self[value].ty);
        if !ty.is_vector() {
            return Some(bits);
        }
        let lane = bits & low_mask(ty.lane_bits());
        (ty.repeat(lane) == bits).then_some(lane)
    }

    /// One lane of a constant whose lanes are equal, read as signed.
    #[inline]
    pub fn as_signed(&self, value: Value) -> Option<i128> {
        self.as_uniform(value).map(|lane| crate::ty::sign_extend(lane, self[value].ty.lane_bits()))
    }

    pub(crate) fn symbol_facts(&self, value: Value) -> Option<SymbolFacts> {
        matches!(self.op(value), Op::Symbol | Op::TlsSymbol)
            .then(|| SymbolFacts::from_bits((self[value].payload[0] >> 32) as u32))
    }

    /// Looks through `Merge` nodes.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while matches!(self.op(value), Op::Merge) {
            value = self.operand(value, value.result());
        }
        value
    }

    #[inline]
    fn operand_range(&self, id: NodeId) -> std::ops::Range<usize> {
        let node = &self[id];
        node.first_operand as usize..(node.first_operand + node.operand_count) as usize
    }

    #[inline]
    fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.index()]
    }

    /// Adds a node without folding it, or finds an equal one.
    pub fn add(&mut self, draft: Draft<'_>) -> NodeId {
        if self.may_share(&draft) { self.add_shared(draft) } else { self.add_unshared(draft) }
    }

    /// Half of all nodes are leaves. Where this is inlined for them, all that concerns operands falls away.
    #[inline(always)]
    fn add_shared(&mut self, draft: Draft<'_>) -> NodeId {
        let vacancy = match self.find_equal(&draft, self.cursor.epoch) {
            Ok(id) => {
                self.absorb(id, draft.flags, self.cursor);
                return id;
            }
            Err(vacancy) => vacancy,
        };
        let id = self.push(draft, true);
        self.sharing.insert(vacancy, id);
        id
    }

    /// The node that `add` would give, if that is no new one.
    pub fn find(&mut self, draft: Draft<'_>) -> Option<NodeId> {
        let id = self.may_share(&draft).then(|| self.find_equal(&draft, self.cursor.epoch))?.ok()?;
        self.absorb(id, draft.flags, self.cursor);
        Some(id)
    }

    pub(crate) fn add_unshared(&mut self, draft: Draft<'_>) -> NodeId {
        self.push(draft, false)
    }

    #[inline(always)]
    fn push(&mut self, draft: Draft<'_>, shared: bool) -> NodeId {
        assert!(self.len() < Value::MAX_NODES && draft.results.len() <= Value::MAX_RESULTS);
        let id = NodeId::new(self.len());
        let ty = draft.results.first().copied().unwrap_or(Ty::VOID);
        self.nodes.push(Node {
            key: draft.key,
            op_index: draft.key.op.index(),
            pending: Pending::of(draft.key.op, ty),
            role: draft.role,
            flags: draft.flags,
            shared,
            result_count: draft.results.len() as u8,
            ty,
            more_types: self.more_types.len() as u32,
            first_operand: self.operands.len() as u32,
            operand_count: draft.operands.len() as u32,
            first_use: NONE,
            use_count: 0,
            position: self.cursor,
            payload: draft.payload,
            known: Cell::default(),
        });
        self.append_parts(id, &draft);
        self.cursor.order += u32::from(!self.rewriting);
        if draft.role == Role::Effect {
            self.end_epoch(id);
        }
        id
    }

    #[inline(always)]
    fn append_parts(&mut self, id: NodeId, draft: &Draft<'_>) {
        if let [_, more @ ..] = draft.results {
            more.iter().for_each(|&ty| self.more_types.push(ty));
        }
        for &operand in draft.operands {
            let index = self.operands.len();
            let next = self.link_first(operand, index);
            self.operands.push(operand);
            self.uses.push(Use { user: id, previous: NONE, next });
        }
    }

    /// Makes the operand at `index` the first use of `value`, and gives the use that was first.
    #[inline]
    fn link_first(&mut self, value: Value, index: usize) -> u32 {
        let used = self.node_mut(value.node());
        debug_assert!(used.role != Role::Deleted);
        used.use_count += 1;
        let next = std::mem::replace(&mut used.first_use, index as u32);
        if next != NONE {
            self.uses[next as usize].previous = index as u32;
        }
        next
    }

    /// Ends the cursor's epoch with `effect`. Whatever ended it now ends a new one.
    fn end_epoch(&mut self, effect: NodeId) {
        let next = Epoch::new(self.epochs.len());
        let end = EpochEnd { effect: Some(effect), next: Some(next) };
        let displaced = std::mem::replace(&mut self.epochs[self.cursor.epoch.index()], end);
        self.epochs.push(displaced);
        if let Some(later) = displaced.effect {
            self.node_mut(later).position.epoch = next;
        }
        self.cursor.epoch = next;
    }
}
