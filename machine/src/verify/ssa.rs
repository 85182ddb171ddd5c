//! Checks SSA form: each register has one definition, which dominates its uses, and each edge passes what its target takes.

use super::{in_block, live_insts};
use crate::flow::{BlockNumber, Cfg, Dominators, Flow};
use crate::mir::{BlockId, Function, VReg};
use crate::target::TargetMachine;

pub fn check(machine: &TargetMachine, function: &Function, flow: &Flow) -> Result<(), String> {
    let cfg = fresh_cfg(function, flow)?;
    let (dominators, originals) = (Dominators::of(&cfg), function.originals());
    // The order has each block after its dominators, so a definition is met before its uses.
    let mut definitions = Definitions(vec![None; function.classes.len()]);
    for (number, &block) in cfg.blocks().zip(&flow.order) {
        let check_use = |definitions: &Definitions, vreg: VReg| {
            let vreg = originals[vreg.index()];
            match definitions.0[vreg.index()] {
                Some(defined_in) if dominators.dominates(defined_in, number) => Ok(()),
                _ => Err(format!("%{} is used where it may not have been defined", vreg.0)),
            }
        };
        in_block(block, || {
            if cfg.predecessors(number).len() != flow[block].predecessors as usize {
                return Err("its count of predecessors is wrong".into());
            }
            function.params_of(block).iter().try_for_each(|&param| definitions.add(param, number))?;
            for operands in live_insts(function, block).map(|inst| function.operands_of(inst)) {
                operands
                    .iter()
                    .filter_map(|it| it.used())
                    .try_for_each(|vreg| check_use(&definitions, vreg))?;
                operands
                    .iter()
                    .filter_map(|it| it.defined())
                    .try_for_each(|vreg| definitions.add(vreg, number))?;
            }
            for edge in function.edges_of(block) {
                let arguments = &function.values[edge.arguments.range()];
                let bank = |vreg: &VReg| machine.bank(function.classes[vreg.index()]);
                if !arguments.iter().map(bank).eq(function.params_of(edge.target).iter().map(bank)) {
                    return Err(format!("its arguments don't match the parameters of bb{}", edge.target.0));
                }
                arguments.iter().try_for_each(|&vreg| check_use(&definitions, vreg))?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// For each register, the block that defines it.
struct Definitions(Vec<Option<BlockNumber>>);

impl Definitions {
    fn add(&mut self, vreg: VReg, block: BlockNumber) -> Result<(), String> {
        match self.0[vreg.index()].replace(block) {
            Some(_) => Err(format!("%{} is defined twice", vreg.0)),
            None => Ok(()),
        }
    }
}

/// The graph as the blocks' edges have it now. `Flow::cfg` is only made once the order is final.
fn fresh_cfg(function: &Function, flow: &Flow) -> Result<Cfg, String> {
    let mut numbers = vec![None; function.blocks.len()];
    flow.order.iter().enumerate().for_each(|(at, block)| numbers[block.index()] = Some(BlockNumber::new(at)));
    let targets = |&block: &BlockId| function.edges_of(block).iter().map(|edge| edge.target);
    if let Some(lost) = flow.order.iter().flat_map(targets).find(|target| numbers[target.index()].is_none()) {
        return Err(format!("bb{} is reached, but isn't in the order of blocks", lost.0));
    }
    let mut cfg = Cfg::default();
    cfg.build(flow.order.iter().map(|block| targets(block).filter_map(|target| numbers[target.index()])));
    Ok(cfg)
}
