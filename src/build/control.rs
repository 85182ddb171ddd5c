//! Blocks, and the instructions that end them.

use std::panic::Location;

use llvm_reader::{self as ir, BlockId, LocalId, Op, ValueKind};

use super::draft::Edge;
use super::function::entry;
use super::misuse::{Checks, require};
use super::{Block, FunctionBuilder, Type, Value};

impl FunctionBuilder<'_> {
    /// The block where the function starts, which is the current one at first. Its parameters are the function's, and
    /// nothing may jump to it.
    pub fn entry(&self) -> Block {
        Block(entry(), self.owner)
    }

    /// A new block, whose parameters have these types. Each jump to it passes their values.
    #[track_caller]
    pub fn block(&mut self, params: &[Type]) -> Block {
        Block(self.draft.add_block(params, Location::caller()), self.owner)
    }

    /// A parameter of a block.
    #[track_caller]
    pub fn param(&mut self, block: Block, position: usize) -> Value {
        self.value(|this| {
            let mut params = this.draft.blocks[this.block_id(block)?.index()].params.clone();
            let count = params.len();
            let missing = || format!("there is no parameter {position}, since the block has {count}");
            params.nth(position).map(LocalId::new).ok_or_else(missing)
        })
    }

    /// Makes a block the current one. Blocks may be filled in any order, and left before they have ended.
    #[track_caller]
    pub fn switch_to(&mut self, block: Block) {
        self.attempt(|this| this.block_id(block).map(|id| this.current = id));
    }

    /// Whether the current block has ended, so that nothing more can be added to it.
    pub fn is_ended(&self) -> bool {
        self.draft.blocks[self.current.index()].edges.is_some()
    }

    /// Ends the block with a jump, which gives the target's parameters their values.
    #[track_caller]
    pub fn jump(&mut self, target: Block, arguments: &[Value]) {
        self.end(|this| this.edge(target, arguments).map(Op::Br));
    }

    /// Ends the block with a jump to one target if a `Bool` is true, and else to the other.
    #[track_caller]
    pub fn branch(&mut self, condition: Value, if_true: (Block, &[Value]), if_false: (Block, &[Value])) {
        // A phi can't tell two edges from one block apart, so the second goes through a block of its own.
        if if_true.0 == if_false.0 && if_true.1 != if_false.1 {
            let (here, detour) = (self.current, self.block(&[]));
            self.branch(condition, if_true, (detour, &[]));
            self.current = detour.0;
            self.jump(if_false.0, if_false.1);
            self.current = here;
            return;
        }
        self.end(|this| {
            let condition = this.typed(condition, Type::Bool, format_args!("the condition of a branch"))?;
            let (if_true, if_false) = (this.edge(if_true.0, if_true.1)?, this.edge(if_false.0, if_false.1)?);
            Ok(Op::CondBr { condition, if_true, if_false })
        });
    }

    /// Ends the block with a jump to the case that equals an integer, or else to `default`. The cases must differ, and
    /// the blocks can't have parameters.
    #[track_caller]
    pub fn switch(&mut self, value: Value, cases: &[(i64, Block)], default: Block) {
        self.end(|this| {
            let value = this.operand(value)?;
            require!(value.ty.is_int(), "a switch takes an integer, but this is `{}`", value.ty);
            let (default, mut sorted) = (this.edge(default, &[])?, Vec::with_capacity(cases.len()));
            for (&(number, target), weight_index) in cases.iter().zip(1..) {
                sorted.push(ir::Case {
                    value: value.ty.int(number)?,
                    target: this.edge(target, &[])?,
                    weight_index,
                });
            }
            let number =
                |case: &ir::Case| if let ValueKind::Int(number) = case.value.kind { number } else { 0 };
            sorted.sort_unstable_by_key(number);
            if let Some(pair) = sorted.windows(2).find(|pair| pair[0].value == pair[1].value) {
                return Err(format!("the switch has two cases for {}", number(&pair[0])));
            }
            Ok(Op::Switch { value: value.ir, default, cases: this.draft.pool.add_list(sorted) })
        });
    }

    /// Ends the block with a return, which gives a value if the function has a result.
    #[track_caller]
    pub fn ret(&mut self, value: Option<Value>) {
        self.end(|this| match (value, this.result) {
            (Some(value), Some(ty)) => {
                Ok(Op::Ret(Some(this.typed(value, ty, format_args!("the result"))?)))
            }
            (None, None) => Ok(Op::Ret(None)),
            (Some(_), None) => Err("the function has no result, but this returns one".into()),
            (None, Some(ty)) => Err(format!("the function must return a value of type `{ty}`")),
        });
    }

    /// Ends the block with an instruction that stops the program. It also suits a place that is never reached.
    #[track_caller]
    pub fn trap(&mut self) {
        self.end(|this| {
            this.call_intrinsic("llvm.trap", &[], ir::Type::VOID, None).map(|()| Op::Unreachable)
        });
    }

    fn block_id(&self, Block(id, owner): Block) -> Checks<BlockId> {
        require!(
            owner == self.owner && id.index() < self.draft.blocks.len(),
            "the block belongs to another function"
        );
        Ok(id)
    }

    /// `make` adds the edges, and gives the terminator.
    #[track_caller]
    fn end(&mut self, make: impl FnOnce(&mut Self) -> Checks<Op>) {
        self.attempt(|this| {
            let first = this.draft.edges.len();
            make(this).and_then(|op| this.perform(op))?;
            this.draft.blocks[this.current.index()].edges = Some(first..this.draft.edges.len());
            Ok(())
        });
    }

    fn edge(&mut self, target: Block, arguments: &[Value]) -> Checks<BlockId> {
        let target = self.block_id(target)?;
        require!(target != entry(), "nothing may jump to the entry block, so start the loop in a new one");
        let (params, first) =
            (self.draft.blocks[target.index()].params.clone(), self.draft.edge_arguments.len());
        require!(
            params.len() == arguments.len(),
            "the number of the target's parameters is {}, but this passes {}",
            params.len(),
            arguments.len()
        );
        for (position, (param, &argument)) in params.zip(arguments).enumerate() {
            let wanted = self.draft.values[param].ty;
            let argument = self.typed(argument, wanted, format_args!("argument {position} of the block"))?;
            self.draft.edge_arguments.push(argument);
        }
        self.draft.edges.push(Edge { target, arguments: first..self.draft.edge_arguments.len() });
        Ok(target)
    }
}
