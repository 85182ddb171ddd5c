//! The compiled form of a joint pattern: one that replaces several nodes at once, such as a load and the addition
//! that advances its address.
//!
//! Those nodes are the pattern's *parts*. The ones that give values come first, and then the effects, in order.

use serde::{Deserialize, Serialize};

use crate::id::RuleId;
use crate::key::Key;
use crate::op::Op;

/// One way for a joint pattern to match. Each `u16` is a slot of the matcher.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joint {
    pub rule: RuleId,
    /// The part from which the search for the others starts, and its key.
    pub anchor: u8,
    pub key: Key,
    /// One for each other part, starting from a part that has been found by then.
    pub routes: Vec<Route>,
    /// How many of the parts give values.
    pub values: u8,
    /// Where the steps expect the parts.
    pub first_part: u16,
    /// The steps that test the parts.
    pub start: u32,
    /// The parts of which the latest gives its place in the block to the result.
    pub places: Vec<u8>,
    pub loads: Vec<u16>,
    /// The values that the result overwrites.
    pub tied: Vec<u16>,
    /// It makes one access, as it was matched, so that may be volatile.
    pub takes_volatile: bool,
    /// No part may be computed any earlier.
    pub may_trap: bool,
    /// It applies even to a sum that needs no register of its own.
    pub is_preferred: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Route {
    pub from: u8,
    pub to: u8,
    pub way: Way,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Way {
    NextEffect,
    /// Through a value that both parts depend on: down these operands, and then up through users with these operations.
    Shared {
        down: Vec<u8>,
        up: Vec<Op>,
    },
}

/// Why a joint pattern wasn't applied. A later one means that it came closer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    NoMatch,
    Reorders,
    ResultNeeded,
    InputLate,
    InputLivesOn,
    OnlyAnAddress,
}
