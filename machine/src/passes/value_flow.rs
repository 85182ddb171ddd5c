//! Pairs of virtual registers grouped by the first, for following values through block parameters.

use crate::flow::Flow;
use crate::mir::{Function, VReg};

/// A linked list for each register, all in one pool.
#[derive(Default)]
pub struct Links {
    first: Vec<u32>,
    links: Vec<(VReg, u32)>,
}

const END: u32 = u32::MAX;

impl Links {
    /// Notes `orient(parameter, argument)` for every argument of every edge.
    pub fn collect(&mut self, function: &Function, flow: &Flow, orient: impl Fn(VReg, VReg) -> (VReg, VReg)) {
        crate::refill(&mut self.first, function.classes.len(), END);
        self.links.clear();
        for edge in flow.order.iter().flat_map(|&block| function.edges_of(block)) {
            let arguments = &function.values[edge.arguments.range()];
            for (&param, &argument) in function.params_of(edge.target).iter().zip(arguments) {
                let (from, to) = orient(param, argument);
                self.links.push((to, self.first[from.index()]));
                self.first[from.index()] = self.links.len() as u32 - 1;
            }
        }
    }

    #[inline]
    pub fn of(&self, vreg: VReg) -> impl Iterator<Item = VReg> {
        let link = |at: u32| self.links.get(at as usize);
        std::iter::successors(link(self.first[vreg.index()]), move |&&(_, next)| link(next))
            .map(|&(to, _)| to)
    }
}
