//! Replaces each virtual register by the one that it is another name for.

use crate::flow::Flow;
use crate::mir::{Function, Operand, Run, original};

/// The parameters of a block with one predecessor are only other names for the arguments.
pub fn drop_lone_params(function: &mut Function, flow: &Flow) {
    for &block in &flow.order {
        for edge in function[block].edges.range() {
            let (target, arguments) = (function.edges[edge].target, function.edges[edge].arguments);
            if !arguments.is_empty() && flow[target].predecessors == 1 {
                for (param, argument) in function[target].params.range().zip(arguments.range()) {
                    function.alias(function.values[param], function.values[argument]);
                }
                function[target].params = Run::default();
                function.edges[edge].arguments = Run::default();
            }
        }
    }
}

pub fn resolve(function: &mut Function) {
    let Function { aliases, operands, values, .. } = function;
    for operand in operands {
        if let Operand::Use(vreg) | Operand::FixedUse(vreg, _) = operand {
            *vreg = original(aliases, *vreg);
        }
    }
    for value in values {
        *value = original(aliases, *value);
    }
}
