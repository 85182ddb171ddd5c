//! Stack frames and branches.

use serde::{Deserialize, Serialize};

use super::Template;
use crate::id::{EntryValueId, FormId, InstId, RegId};
use crate::ty::Ty;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub stack_pointer: RegId,
    pub frame_pointer: RegId,
    pub base_pointer: Option<RegId>,
    /// The instructions that move a register to the stack pointer, and back. With them, no form takes the stack
    /// pointer, and the frame pointer addresses the whole frame.
    pub stack_pointer_moves: Option<(InstId, InstId)>,
    /// How far the stack pointer lies below the last byte that is in use.
    pub stack_bias: u32,
    pub align: u32,
    pub return_address: RegId,
    pub return_address_pushed: bool,
    /// The offset above the caller's stack pointer at which the return address is saved.
    pub return_address_offset: Option<u32>,
    /// The instructions that move a general register to the return-address register, and back.
    pub return_address_moves: Option<(InstId, InstId)>,
    pub frame_record: bool,
    /// How far the frame pointer points above its own saved value.
    pub frame_record_offset: u32,
    pub back_chain: bool,
    /// The parts of each are a register, then an immediate that may be 0.
    pub forms: Vec<FormId>,
    pub address: InstId,
    /// Each has a register result, and a register and an immediate as inputs; so have `adjust` and `realign`.
    pub add: Vec<InstId>,
    pub scratch: Option<RegId>,
    pub adjust: Vec<InstId>,
    pub realign: Option<InstId>,
    pub push: Option<InstId>,
    pub pop: Option<InstId>,
    pub exception_registers: Vec<RegId>,
    /// Its inputs are a fixed register and an immediate.
    pub probe: Option<InstId>,
    /// Each has a register or an immediate, then a symbol.
    pub probe_call: Vec<InstId>,
    /// Its inputs are two immediates.
    /// A return that then adds its immediate to the stack pointer.
    pub popping_return: Option<InstId>,
    pub split_entry: Option<InstId>,
    pub limit_offset: Option<i64>,
    pub guard_offset: Option<i64>,
    /// The types whose instructions use the bytes below the stack pointer as scratch space.
    pub red_zone_types: Vec<Ty>,
    /// It returns, and its inputs are two fixed registers.
    pub eh_return: Option<InstId>,
    pub eh_saved: Vec<RegId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branches {
    pub jump: InstId,
    pub far_jump: Option<InstId>,
    pub nop: Option<InstId>,
    /// The instruction that marks each target of an indirect jump or call, in functions where its guard holds.
    pub landing: Option<InstId>,
    /// The instruction that jumps through a table, in functions where its guard holds. Its targets need no `landing`.
    pub table_jump: Option<InstId>,
    /// Its parameters are the target and the table.
    pub table_entry: Template,
    pub table_type: Ty,
    pub table_base: TableBase,
    /// The address space that jump tables lie in.
    pub table_space: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TableBase {
    None,
    Table,
    EntryValue(EntryValueId),
}
