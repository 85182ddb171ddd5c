//! Stack frames and branches.

use serde::{Deserialize, Serialize};

use super::Template;
use crate::id::{EntryValueId, FormId, InstId, RegId};
use crate::ty::Ty;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub stack_pointer: RegId,
    pub frame_pointer: RegId,
    pub base_pointer: RegId,
    pub align: u32,
    pub return_address: RegId,
    pub return_address_pushed: bool,
    /// Where it is saved, above the caller's stack pointer.
    pub return_address_offset: Option<u32>,
    /// The instructions that move a register to it, and it to a register.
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
    pub realign: InstId,
    pub push: Option<InstId>,
    pub pop: Option<InstId>,
    pub exception_registers: Vec<RegId>,
    /// Its inputs are a fixed register and an immediate.
    pub probe: Option<InstId>,
    /// Each has a register or an immediate, then a symbol.
    pub probe_call: Vec<InstId>,
    /// Its inputs are two immediates.
    pub split_entry: Option<InstId>,
    pub limit_offset: Option<i64>,
    pub guard_offset: Option<i64>,
    /// Their instructions use the bytes below the stack pointer.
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
    /// Where its guard holds, it marks each place that an indirect jump or call may lead to.
    pub landing: Option<InstId>,
    /// Where its guard holds, it makes the jump through a table, whose targets have no such mark.
    pub table_jump: Option<InstId>,
    /// Its parameters are the target and the table.
    pub table_entry: Template,
    pub table_type: Ty,
    pub table_base: TableBase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TableBase {
    None,
    Table,
    EntryValue(EntryValueId),
}
