//! Instructions and their flattened operands.

use std::num::NonZeroU32;
use std::ops::Range;

use dag_core::description::Description;
use dag_core::id::{BlockId, ConditionId, FormId, InstId, RegId, RelocationId, SlotId, SymbolId, VReg};

/// A run of items in one of the function's pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Run {
    pub start: u32,
    pub end: u32,
}

impl Run {
    /// Adds `items` to `pool`, and says where they are.
    #[inline]
    pub fn append<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Run {
        let start = pool.len() as u32;
        pool.extend(items);
        Run { start, end: pool.len() as u32 }
    }

    /// Adds a copy of the items to their pool.
    pub fn duplicate<T: Copy>(self, pool: &mut Vec<T>) -> Run {
        let start = pool.len() as u32;
        pool.extend_from_within(self.range());
        Run { start, end: pool.len() as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub opcode: Opcode,
    pub operands: Run,
    /// Where its IR instruction starts in the source.
    pub location: u32,
    /// It has one once `Function::assign_ids` has seen it.
    pub id: Option<StableId>,
}

impl Inst {
    /// An instruction that stands for nothing in the source.
    #[inline]
    pub fn new(opcode: Opcode, operands: Run) -> Inst {
        Inst { opcode, operands, location: 0, id: None }
    }
}

/// Names an instruction of one function. It stays with the instruction as passes move it or change its opcode and
/// operands, and the copies that layout and delay slots make of an instruction share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StableId(pub(super) NonZeroU32);

impl StableId {
    /// These are dense, from 0.
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    /// One operand for each of its `outs`, `ins` and `temps`, in that order: `Def` for a result or a
    /// temporary, whatever the description says about ties and fixed registers. A call, tail call or return
    /// goes on with a `FixedUse` for each argument, a `FixedDef` for each result, and at most one `Call`.
    Target(InstId),
    /// A `FixedDef` for each register that is read on entry. It may be a reserved one.
    Entry,
    /// A result and an input, of one bank. Either may be a reserved `Reg`, and the input a `Slot`.
    Copy,
    /// A `Def` that may hold anything.
    Undefined,
    /// A `Use` that needs no instruction, but keeps what computes it.
    Keep,
    /// `Def`: the lowest address of dynamically allocated stack. Outgoing arguments lie below it.
    StackTop,
    /// `Use`: the new stack top, which keeps the frame's alignment.
    SetStackTop,
    /// `Def`: the frame pointer, which the function then keeps.
    FrameAddress,
    /// An index into `Function::inline_asm`. `$N` is the Nth operand, not counting the parts of forms.
    /// Blocks that it names with `Label` are among its block's edges.
    InlineAsm(u32),
    /// A `Def` for each of the frame's `exception_registers`. Every landing pad has one.
    LandingPad,
    Unreachable,
    /// Left where a pass has removed an instruction.
    Removed,
}

/// The order of the variants makes each of `used` and `defined` a single comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Operand {
    Use(VReg),
    FixedUse(VReg, RegId),
    Def(VReg),
    FixedDef(VReg, RegId),
    /// Of inline assembly: written before all inputs are read.
    EarlyDef(VReg),
    /// Of inline assembly: shares the register of the `Use` at this position, counting the parts of forms.
    TiedDef(VReg, u16),
    /// A reserved register; after allocation, any.
    Reg(RegId),
    /// Sign-extended from its type.
    Imm(i64),
    Symbol {
        relocation: Option<RelocationId>,
        symbol: SymbolId,
        addend: i64,
    },
    /// Its parts follow it.
    Form(FormId),
    Condition(ConditionId),
    Label(BlockId),
    /// The slot's address, in place of any `Use`. As the register of one of the frame's forms it costs nothing.
    Slot(SlotId),
    /// Holds the place of a parameter that is a state.
    State,
    /// Without one, a call has the C convention and nothing special.
    Call(CallSite),
}

const _: () = assert!(size_of::<Operand>() == 16);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallSite {
    /// An index into the description's `conventions`.
    pub convention: u8,
    pub returns_twice: bool,
    /// The bytes of arguments that the callee takes off the stack. On a return, those that this function does.
    pub popped: u16,
    /// The landing pad of an `invoke`. It is among the block's edges, and what that edge passes is defined
    /// before the call. The block may go on after the call, but has no second such call.
    pub unwind: Option<BlockId>,
}

impl Operand {
    /// The virtual register that it reads.
    #[inline]
    pub fn used(self) -> Option<VReg> {
        match self {
            Operand::Use(vreg) | Operand::FixedUse(vreg, _) => Some(vreg),
            _ => None,
        }
    }

    /// The virtual register that it writes.
    #[inline]
    pub fn defined(self) -> Option<VReg> {
        use Operand::*;
        match self {
            Def(vreg) | FixedDef(vreg, _) | EarlyDef(vreg) | TiedDef(vreg, _) => Some(vreg),
            _ => None,
        }
    }
}

/// The position after the operand at `at` and all of its parts.
#[inline]
pub fn skip_operand(description: &Description, operands: &[Operand], mut at: usize) -> usize {
    let mut left = 1;
    while left > 0 {
        if let Operand::Form(form) = operands[at] {
            left += description[form].parts.len();
        }
        left -= 1;
        at += 1;
    }
    at
}
