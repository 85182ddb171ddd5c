//! Stores the code of a very large function in the order in which later passes walk it.
//!
//! Finding loops may order the blocks quite differently from how they were built. Once a function outgrows the
//! processor's cache, every pass would then wait for memory at each block.

use crate::flow::Flow;
use crate::mir::{Function, Inst, Run};

pub fn run(function: &mut Function, flow: &Flow) {
    let mut insts = Vec::with_capacity(function.insts.len());
    let mut operands = Vec::with_capacity(function.operands.len());
    let mut edges = Vec::with_capacity(function.edges.len());
    for &block in &flow.order {
        let moved = function.insts_of(block).iter().map(|inst| Inst {
            operands: Run::append(&mut operands, function.operands_of(inst).iter().copied()),
            ..*inst
        });
        function[block].insts = Run::append(&mut insts, moved);
        function[block].edges = Run::append(&mut edges, function.edges_of(block).iter().copied());
    }
    (function.insts, function.operands, function.edges) = (insts, operands, edges);
}
