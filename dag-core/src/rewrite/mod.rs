//! The phases that take a block's graph to a list of machine nodes.

mod answers;
mod combine;
mod joint;
mod lower;
mod matcher;
mod memo;
mod result;
mod select;

use std::fmt;

use self::combine::Worklist;
use self::joint::Timeline;
use self::matcher::{Frames, Match};
use crate::graph::{Dag, NodeId, Pending, Value, Walk};
use crate::host::{Host, Progress, Stage};
use crate::key::Key;
use crate::schedule::Scheduler;
use crate::tables::{Entries, FAIL};
use crate::target::{Mode, Target};

/// A node that the target can't compile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub key: Key,
    pub location: u32,
    /// The rules for it went round in circles.
    pub endless: bool,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The working memory of the phases. Keep one for each thread, and use it with only one target.
#[derive(Debug, Default)]
pub struct Scratch {
    frames: Frames,
    stack: Vec<Value>,
    names: Vec<Value>,
    worklist: Worklist,
    walk: Walk,
    leaves: Vec<NodeId>,
    timeline: Timeline,
    scheduler: Scheduler,
}

/// Runs the phases on one graph.
pub struct Phases<'a, H> {
    pub dag: &'a mut Dag,
    pub target: &'a Target,
    pub mode: Mode,
    pub host: &'a mut H,
    pub scratch: &'a mut Scratch,
}

impl<H: Host> Phases<'_, H> {
    /// Every phase in turn. [`Scratch::order`] then has the result.
    pub fn compile_block(&mut self) -> Result<(), Error> {
        self.rewrite_block()?;
        self.scratch.scheduler.run(self.dag, self.target);
        self.host.observe(self.dag, Progress::Ended(Stage::Schedule, self.scratch.order()));
        Ok(())
    }

    /// Every phase that applies rules.
    #[inline]
    pub fn rewrite_block(&mut self) -> Result<(), Error> {
        self.dag.delete_dead();
        self.end(Stage::Build);
        if self.mode.optimize {
            self.combine();
        }
        self.end(Stage::Combine);
        self.lower()?;
        self.end(Stage::Lower);
        if self.mode.optimize {
            self.combine_late();
        }
        self.end(Stage::CombineLate);
        self.select()?;
        self.end(Stage::Select);
        Ok(())
    }

    #[inline]
    fn end(&mut self, stage: Stage) {
        self.host.observe(self.dag, Progress::Ended(stage, &[]));
    }

    /// Whether a pattern of one node, or a lowering, takes the node that makes this value.
    pub fn accepts(&mut self, value: Value) -> bool {
        let (node, tables) = (value.node(), &self.target.tables);
        !needs_rule(self.dag, node)
            || self.target.supports(self.dag[node].key(), self.mode)
            || self.find(&tables.accept, node).is_some()
            || self.find(&tables.lower, node).is_some()
    }

    #[inline]
    fn find(&mut self, entries: &Entries, node: NodeId) -> Option<Match> {
        match entries.start_at(self.dag[node].op_index) {
            FAIL => None,
            start => {
                self.host.observe(self.dag, Progress::Searching { start, node });
                self.scratch.frames.find(self.dag, self.target, self.mode, start, node, None)
            }
        }
    }

    /// How many rewrites a phase may make.
    fn fuel(&self, per_node: usize) -> usize {
        (self.dag.len() + 16) * per_node
    }

    /// Spends fuel on a node that must be rewritten.
    #[inline]
    fn spend(&self, fuel: &mut usize, node: NodeId) -> Result<(), Error> {
        if *fuel == 0 || self.dag.is_overfull() {
            return Err(self.error(node, *fuel == 0));
        }
        *fuel -= 1;
        Ok(())
    }

    #[cold]
    fn error(&self, node: NodeId, endless: bool) -> Error {
        let (key, description) = (self.dag[node].key(), &self.target.description);
        let (target, operation) = (&description.name, key.display(description));
        let message = match self.target.description.unsupported_reason(key) {
            _ if self.dag.is_overfull() => "the graph has grown too large".into(),
            _ if endless => format!("the rules of {target} rewrite `{operation}` without end"),
            Some(reason) => format!("`{operation}` is not supported on {target}: {reason}"),
            None => format!("no rule of {target} applies to this `{operation}`"),
        };
        Error { key, location: self.dag[node].location(), endless, message }
    }
}

impl Scratch {
    /// Runs the tree `start` on a node, and makes nothing. Gives the number in the step that
    /// accepts, and the values in the slots.
    pub fn dry_run(
        &mut self,
        dag: &Dag,
        target: &Target,
        mode: Mode,
        start: u32,
        node: NodeId,
    ) -> Option<(u32, impl Fn(u16) -> Value)> {
        let found = self.frames.find(dag, target, mode, start, node, None)?;
        let slots = &self.frames.slots[found.frame as usize..];
        Some((found.outcome, |slot| slots[usize::from(slot)].value))
    }

    /// The `Machine`, `Merge`, `Pin`, `Pseudo` and `Output` nodes of the last graph scheduled, in the order to run them.
    ///
    /// Their operands are earlier nodes, or those that need no code: `Input`, `EntryValue`, `Register`, `Immediate`,
    /// `Label`, `Condition`, `Symbol`, `StackSlot`, `Relocation` and `Form`. A `Merge` or a `Pin` only gives its
    /// operands other names. A node that makes a constant or an address may be listed again, so as not to hold
    /// a register for long: later users take the latest.
    pub fn order(&self) -> &[NodeId] {
        self.scheduler.list()
    }
}

/// Whether the node is yet to be selected.
#[inline(always)]
fn is_generic(dag: &Dag, id: NodeId) -> bool {
    dag[id].pending != Pending::Nothing
}

#[inline(always)]
fn needs_rule(dag: &Dag, id: NodeId) -> bool {
    dag[id].pending == Pending::Rule
}
