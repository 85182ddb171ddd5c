//! A function's blocks, registers and pools, and the way to fill them.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use dag_core::id::{BlockId, ClassId, EntryValueId, SlotId, SymbolId, VReg};
use rustc_hash::FxHashMap;

use super::{
    FrameRequest, InlineAsm, Inst, JumpTable, LandingPad, LocalSymbol, Opcode, Operand, Probes, Run, Slot,
    SourceMap, StableId,
};
use crate::register::RegSet;

/// Those of a load or a store: a register, and a form with a base and an offset.
pub(crate) const USUAL_OPERANDS: usize = 4;

#[derive(Clone, Copy, Debug, Default)]
pub struct Block {
    pub insts: Run,
    /// In `Function::values`.
    pub params: Run,
    pub edges: Run,
    /// It seldom runs. Blocks that lead only to cold ones or to `Unreachable` needn't be marked.
    pub cold: bool,
    /// The symbol for its address. Only one block of a function may jump to such blocks through their addresses.
    pub address: Option<SymbolId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub target: BlockId,
    /// In `Function::values`: one for each of the target's parameters.
    pub arguments: Run,
    /// Relative to the block's other edges. All equal means that nothing is known.
    pub weight: u32,
}

/// Reused from one function to the next.
#[derive(Debug, Default)]
pub struct Function {
    pub blocks: Vec<Block>,
    pub insts: Vec<Inst>,
    pub operands: Vec<Operand>,
    pub edges: Vec<Edge>,
    /// The parameters of blocks and the arguments of edges.
    pub values: Vec<VReg>,
    /// The class of each virtual register.
    pub classes: Vec<ClassId>,
    /// For each virtual register, the one that it is another name for, or itself.
    pub aliases: Vec<VReg>,
    pub slots: Vec<Slot>,
    pub tables: Vec<JumpTable>,
    pub inline_asm: Vec<InlineAsm>,
    pub landing_pads: Vec<LandingPad>,
    /// The types that landing pads name; `None` catches everything.
    pub type_infos: Vec<Option<SymbolId>>,
    pub entry_values: Vec<(EntryValueId, VReg)>,
    /// The constants that the allocator makes anew in place of spilling them, each with the block that defines it.
    pub remade: Vec<(BlockId, VReg)>,
    pub mode: dag_core::Mode,
    /// The registers that are allocated in other functions, but that this one's features set aside.
    pub reserved: RegSet,
    /// An index into the description's `conventions`.
    pub convention: u8,
    /// The bytes that calls need at the bottom of the frame.
    pub outgoing_size: u64,
    /// Some call needs those bytes more aligned than the stack usually is.
    pub aligns_outgoing: bool,
    /// The bytes of this function's own named arguments on the stack.
    pub incoming_size: u64,
    /// The stack protector's word, which goes above the other locals.
    pub guard_slot: Option<SlotId>,
    pub probes: Option<Probes>,
    pub frame_request: FrameRequest,
    /// An indirect call that is checked may lead to its start.
    pub marks_entry: bool,
    /// It saves every register that a callee has to, as an unwinder needs.
    pub saves_all: bool,
    /// Some of its instructions have to stay apart from others that are equal.
    pub forbids_merging: bool,
    /// The allocated instructions that also stand for those of other blocks.
    pub shared_ends: Vec<Run>,
    /// Given to the instructions that are pushed.
    pub location: u32,
    pub local_symbols: Vec<LocalSymbol>,
    pub source_map: SourceMap,
    local_ids: FxHashMap<LocalSymbol, SymbolId>,
    type_ids: FxHashMap<Option<SymbolId>, u32>,
    current: usize,
    ids_given: u32,
}

impl Function {
    /// Symbols from here on are the function's own.
    pub const FIRST_LOCAL_SYMBOL: u32 = 1 << 31;

    pub fn clear(&mut self) {
        macro_rules! clear {
            ($($field:ident)*) => { $(self.$field.clear();)* };
        }
        clear!(blocks insts operands edges values classes aliases slots tables inline_asm);
        clear!(landing_pads type_infos entry_values remade shared_ends local_symbols local_ids type_ids);
        (self.convention, self.outgoing_size, self.incoming_size, self.current) = (0, 0, 0, 0);
        self.ids_given = 0;
        self.source_map.blocks.clear();
        self.source_map.parts.clear();
        (self.guard_slot, self.probes, self.saves_all, self.aligns_outgoing) = (None, None, false, false);
    }

    /// Makes room for about so many instructions, so that the pools seldom have to be moved.
    pub fn reserve(&mut self, insts: usize) {
        self.insts.reserve(insts);
        self.operands.reserve(USUAL_OPERANDS * insts);
        self.classes.reserve(insts);
        self.aliases.reserve(insts);
    }

    /// Whether translation, the early passes and the allocator free their buffers once those have served it. The next stage
    /// then gets that memory, and not fresh pages, which are slow to come by. Few other functions would need so much.
    pub fn is_large(&self) -> bool {
        self.insts.len() > 1 << 11
    }

    /// Whether it is too large for the processor's cache.
    pub fn is_huge(&self) -> bool {
        self.insts.len() > 1 << 16
    }

    #[inline]
    pub fn new_vreg(&mut self, class: ClassId) -> VReg {
        let vreg = VReg::new(self.classes.len());
        self.classes.push(class);
        self.aliases.push(vreg);
        vreg
    }

    /// Makes `vreg`, which nothing defines, another name for `original`, of the same bank.
    #[inline]
    pub fn alias(&mut self, vreg: VReg, original: VReg) {
        self.aliases[vreg.index()] = original;
    }

    /// For each virtual register, the one at the end of its chain of aliases.
    pub fn originals(&self) -> Vec<VReg> {
        let mut aliases = self.aliases.clone();
        (0..aliases.len()).map(|vreg| original(&mut aliases, VReg::new(vreg))).collect()
    }

    /// Gives an id to each instruction that has none, and says how many ids there are now. Only those who need to
    /// follow instructions through the passes call this, so that others don't pay for it.
    pub fn assign_ids(&mut self) -> usize {
        for inst in self.insts.iter_mut().filter(|inst| inst.id.is_none()) {
            self.ids_given += 1;
            inst.id = NonZeroU32::new(self.ids_given).map(StableId);
        }
        self.ids_given as usize
    }

    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId::new(self.blocks.len() - 1)
    }

    pub fn set_params(&mut self, block: BlockId, params: impl IntoIterator<Item = VReg>) {
        self[block].params = Run::append(&mut self.values, params);
    }

    /// Instructions and edges go to `block` from now on. A block is started once.
    pub fn start_block(&mut self, block: BlockId) {
        self.current = block.index();
        self[block].insts = Run::append(&mut self.insts, []);
        self[block].edges = Run::append(&mut self.edges, []);
    }

    pub fn current_block(&self) -> BlockId {
        BlockId::new(self.current)
    }

    #[inline]
    pub fn push(&mut self, opcode: Opcode, operands: impl IntoIterator<Item = Operand>) {
        let start = self.operands.len();
        self.operands.extend(operands);
        self.push_from(opcode, start);
    }

    /// Adds an instruction whose operands are `self.operands[start..]`.
    #[inline]
    pub fn push_from(&mut self, opcode: Opcode, start: usize) {
        self.push_run(opcode, Run { start: start as u32, end: self.operands.len() as u32 });
    }

    /// Adds an instruction whose operands are in the pool already.
    #[inline]
    pub fn push_run(&mut self, opcode: Opcode, operands: Run) {
        self.insts.push(Inst { opcode, operands, location: self.location, id: None });
        self.blocks[self.current].insts.end = self.insts.len() as u32;
    }

    /// Adds a successor to the current block. Each is added once, however many branches lead to it.
    pub fn add_edge(&mut self, target: BlockId, arguments: impl IntoIterator<Item = VReg>, weight: u32) {
        let arguments = Run::append(&mut self.values, arguments);
        self.edges.push(Edge { target, arguments, weight });
        self.blocks[self.current].edges.end = self.edges.len() as u32;
    }

    pub fn new_slot(&mut self, slot: Slot) -> SlotId {
        self.slots.push(slot);
        SlotId::new(self.slots.len() - 1)
    }

    /// Notes that a call takes `bytes` of stack, its home area included.
    pub fn reserve_outgoing(&mut self, bytes: u64) {
        self.outgoing_size = self.outgoing_size.max(bytes);
    }

    /// The register that holds an entry value in every block. It costs nothing unless it is used.
    pub fn entry_value(&mut self, value: EntryValueId, class: ClassId) -> VReg {
        if let Some(&(_, vreg)) = self.entry_values.iter().find(|(other, _)| *other == value) {
            return vreg;
        }
        let vreg = self.new_vreg(class);
        self.entry_values.push((value, vreg));
        vreg
    }

    /// Equal symbols get the same id. Constants and tables are printed only if an instruction names them.
    pub fn intern(&mut self, symbol: LocalSymbol) -> SymbolId {
        *self.local_ids.entry(symbol).or_insert_with_key(|symbol| {
            self.local_symbols.push(symbol.clone());
            SymbolId(Self::FIRST_LOCAL_SYMBOL + self.local_symbols.len() as u32 - 1)
        })
    }

    /// The address of a constant in the pool.
    pub fn constant(&mut self, bits: u128, bytes: u32) -> SymbolId {
        self.intern(LocalSymbol::Constant { bits, bytes: bytes as u8 })
    }

    pub fn jump_table(&mut self, from: BlockId, targets: Vec<BlockId>) -> SymbolId {
        self.tables.push(JumpTable { from, targets });
        self.intern(LocalSymbol::Table(self.tables.len() as u32 - 1))
    }

    pub fn local_symbol(&self, symbol: SymbolId) -> Option<&LocalSymbol> {
        symbol.0.checked_sub(Self::FIRST_LOCAL_SYMBOL).map(|index| &self.local_symbols[index as usize])
    }

    /// The selector that a landing pad gets for a type, counted from 1.
    pub fn type_id(&mut self, info: Option<SymbolId>) -> u32 {
        *self.type_ids.entry(info).or_insert_with(|| {
            self.type_infos.push(info);
            self.type_infos.len() as u32
        })
    }

    #[inline]
    pub fn operands_of(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.operands.range()]
    }

    #[inline]
    pub fn insts_of(&self, block: BlockId) -> &[Inst] {
        &self.insts[self[block].insts.range()]
    }

    #[inline]
    pub fn edges_of(&self, block: BlockId) -> &[Edge] {
        &self.edges[self[block].edges.range()]
    }

    #[inline]
    pub fn params_of(&self, block: BlockId) -> &[VReg] {
        &self.values[self[block].params.range()]
    }
}

/// Follows a chain of aliases to its end, and shortens it on the way.
#[inline]
pub(crate) fn original(aliases: &mut [VReg], mut vreg: VReg) -> VReg {
    loop {
        let next = aliases[vreg.index()];
        if next == vreg {
            return vreg;
        }
        aliases[vreg.index()] = aliases[next.index()];
        vreg = next;
    }
}

impl Index<BlockId> for Function {
    type Output = Block;

    #[inline]
    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

impl IndexMut<BlockId> for Function {
    #[inline]
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.index()]
    }
}
