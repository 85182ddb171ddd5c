//! Estimates how often each block runs, and which hardly ever do.

use super::Flow;
use crate::mir::{BlockId, Edge, Function, Opcode};

/// How often a loop is taken to go round.
const TRIPS: f32 = 8.0;
/// The same for each case of a switch in it, if that makes more.
const TRIPS_PER_CASE: f32 = 2.0;
/// The odds of the side of a branch that makes a call, which is often the slow path.
const CALL_ODDS: f32 = 0.5;
/// An edge that is taken less often than this, by its stated weight, is cold.
const RARELY: f32 = 1.0 / 256.0;
/// Keeps the estimates of very deep or very long functions finite and apart from 0.
const BOUND: f32 = 1e30;

pub fn estimate(function: &Function, flow: &mut Flow) {
    mark_cold(function, flow);
    count_trips(function, flow);
    flow[BlockId(0)].frequency = 1.0;
    // Until a block's turn, its frequency is the sum of its warm edges so far.
    for position in 0..flow.order.len() {
        let block = flow.order[position];
        let info = &mut flow[block];
        info.cold = position > 0 && (info.cold || info.frequency == 0.0);
        if info.cold {
            continue;
        }
        let trips = if info.loop_size > 0 { info.trips } else { 1.0 };
        info.frequency = (info.frequency * trips).clamp(1.0 / BOUND, BOUND);
        let frequency = info.frequency;
        let odds = Odds::of(function, flow, block);
        let edges = function.edges_of(block);
        for edge in edges {
            let share = odds.share(flow, edge);
            let rare = edges.len() == 2 && share < RARELY && !odds.leaves_loop(flow, edge);
            if flow[edge.target].position as usize > position && !rare {
                flow[edge.target].frequency += (frequency * share).max(1.0 / BOUND);
            }
        }
    }
}

/// A loop that picks one of many cases in each trip is an interpreter of some kind, and runs long enough to use them.
fn count_trips(function: &Function, flow: &mut Flow) {
    for position in 0..flow.order.len() {
        let block = flow.order[position];
        let Some(header) = flow[block].header else { continue };
        let edges = function.edges_of(block);
        let cases = if edges.len() > 2 {
            edges.iter().filter(|it| flow.in_loop(it.target, header)).count()
        } else {
            0
        };
        flow[header].trips = flow[header].trips.max(TRIPS).max(TRIPS_PER_CASE * cases as f32);
    }
}

/// Marks the blocks from which every path is cold or never ends.
fn mark_cold(function: &Function, flow: &mut Flow) {
    for position in (0..flow.order.len()).rev() {
        let block = flow.order[position];
        let edges = function.edges_of(block);
        flow[block].cold = function[block].cold
            || function.insts_of(block).last().is_some_and(|last| last.opcode == Opcode::Unreachable)
            || !edges.is_empty() && edges.iter().all(|edge| flow[edge.target].cold);
    }
    // Where that makes even the entry cold, as in a program that ends by calling `exit`, that says nothing.
    if flow[BlockId(0)].cold {
        for position in 0..flow.order.len() {
            let block = flow.order[position];
            flow[block].cold = function[block].cold;
        }
    }
}

/// The chances of the edges of one block.
pub struct Odds {
    header: Option<BlockId>,
    trips: f32,
    /// There are two edges.
    is_fork: bool,
    stated: bool,
    total: f32,
}

impl Odds {
    pub fn of(function: &Function, flow: &Flow, block: BlockId) -> Odds {
        let edges = function.edges_of(block);
        let stated = edges.iter().any(|edge| edge.weight != edges[0].weight);
        let header = flow[block].header;
        let trips = header.map_or(TRIPS, |header| flow[header].trips);
        let odds = Odds { header, trips, is_fork: edges.len() == 2, stated, total: 1.0 };
        Odds { total: edges.iter().map(|edge| odds.share(flow, edge)).sum(), ..odds }
    }

    pub fn share(&self, flow: &Flow, edge: &Edge) -> f32 {
        let weight = if self.stated { edge.weight.max(1) as f32 } else { 1.0 };
        let bias = match () {
            () if flow[edge.target].cold => RARELY * RARELY,
            () if self.leaves_loop(flow, edge) => 1.0 / (self.trips - 1.0),
            () if self.is_fork && flow[edge.target].calls => CALL_ODDS,
            () => 1.0,
        };
        weight * bias / self.total
    }

    fn leaves_loop(&self, flow: &Flow, edge: &Edge) -> bool {
        self.header.is_some_and(|header| !flow.in_loop(edge.target, header))
    }
}
