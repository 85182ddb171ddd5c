//! A kernel between selection and packing: blocks of operations on one-word variables.

use dag_core::id::InstId;
use smallvec::{SmallVec, smallvec};

use crate::isa::WriteKind;
use crate::listing::{REGISTERS, Source};

pub type Var = usize;
pub type BlockId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Var(Var),
    Bits(u32),
    /// One of `Code::symbols`, plus an offset.
    Address(usize, u32),
    Cached {
        buffer: u8,
        word: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Whatever runs in an ALU clause.
    Alu(InstId),
    Fetch {
        bytes: u32,
        offset: u32,
        resource: u32,
    },
    /// Its sources are the data and then the index, to which `offset` has yet to be added.
    Write {
        opcode: InstId,
        kind: WriteKind,
        offset: u32,
    },
}

#[derive(Clone, Debug)]
pub struct Op {
    pub action: Action,
    pub results: SmallVec<[Var; 1]>,
    pub sources: SmallVec<[Source<Input>; 3]>,
    /// Where in the module's text it comes from.
    pub location: u32,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub target: BlockId,
    pub arguments: Vec<Input>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Var>,
    pub ops: Vec<Op>,
    /// With two, the last operation is a predicate, and the first edge is taken where it holds.
    pub edges: SmallVec<[Edge; 2]>,
    /// A variable that is read on the way here, outside any block.
    pub keeps: Option<Var>,
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug)]
pub struct Home {
    /// Variables that have to be channels of one register share this number. Below `REGISTERS`, it is final.
    pub register: u32,
    pub channel: Option<u8>,
}

/// The registers in which the ids of the work item and of its group arrive.
pub const ID_REGISTERS: u32 = 2;

/// Block 0 is the entry.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub blocks: Vec<Block>,
    pub homes: Vec<Home>,
    pub symbols: Vec<String>,
    /// Private memory is the X channels of this many registers after the ids.
    pub private_words: u32,
    pub local_bytes: u32,
}

/// Why a kernel can't be compiled, and where: 0 stands for the kernel as a whole.
#[derive(Debug)]
pub struct Refusal {
    pub location: u32,
    pub message: String,
}

impl Refusal {
    pub fn new(location: u32, message: impl Into<String>) -> Refusal {
        Refusal { location, message: message.into() }
    }
}

impl Input {
    pub fn var(self) -> Option<Var> {
        if let Input::Var(var) = self { Some(var) } else { None }
    }
}

impl Op {
    pub fn alu(opcode: InstId, result: Option<Var>, inputs: impl IntoIterator<Item = Input>) -> Op {
        let sources = inputs.into_iter().map(Source::from).collect();
        Op { action: Action::Alu(opcode), results: result.into_iter().collect(), sources, location: 0 }
    }

    pub fn uses(&self) -> impl Iterator<Item = Var> {
        self.sources.iter().filter_map(|source| source.place.var())
    }
}

impl Block {
    pub fn jump(&mut self, target: BlockId, arguments: Vec<Input>) {
        self.edges = smallvec![Edge { target, arguments }];
    }

    /// Adds an operation that runs whichever way the block is left.
    pub fn append(&mut self, op: Op) {
        self.ops.insert(self.ops.len() - usize::from(self.edges.len() == 2), op);
    }

    pub fn successors(&self) -> impl Iterator<Item = BlockId> {
        self.edges.iter().map(|edge| edge.target)
    }

    /// The last place in the source that it is known to come from.
    pub fn location(&self) -> u32 {
        self.ops.iter().rev().map(|op| op.location).find(|&location| location != 0).unwrap_or(0)
    }
}

impl Code {
    pub fn new_var(&mut self) -> Var {
        self.homes.push(Home { register: REGISTERS + self.homes.len() as u32, channel: None });
        self.homes.len() - 1
    }

    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    /// One more than the highest register that a home may name.
    pub fn registers(&self) -> usize {
        REGISTERS as usize + self.homes.len()
    }

    pub fn predecessors(&self) -> Vec<Vec<BlockId>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (id, block) in self.blocks.iter().enumerate() {
            block.successors().for_each(|target| predecessors[target].push(id));
        }
        predecessors
    }

    /// Drops the blocks that the entry doesn't reach, and numbers the rest in reverse postorder.
    pub fn sort_blocks(&mut self) {
        let (mut order, mut seen, mut stack) = (Vec::new(), vec![false; self.blocks.len()], vec![0]);
        seen[0] = true;
        while let Some(&top) = stack.last() {
            match self.blocks[top].edges.iter().rev().find(|edge| !seen[edge.target]) {
                Some(edge) => {
                    seen[edge.target] = true;
                    stack.push(edge.target);
                }
                None => order.extend(stack.pop()),
            }
        }
        order.reverse();
        let mut numbers = vec![0; self.blocks.len()];
        order.iter().enumerate().for_each(|(number, &old)| numbers[old] = number);
        self.blocks = order.iter().map(|&old| std::mem::take(&mut self.blocks[old])).collect();
        self.blocks
            .iter_mut()
            .flat_map(|block| &mut block.edges)
            .for_each(|edge| edge.target = numbers[edge.target]);
    }
}
