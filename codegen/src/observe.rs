//! What the tools can see of a compilation.

use std::fmt::Display;

use dag_core::description::Description;
use dag_core::id::SymbolId;
use dag_core::{Dag, Mode, Progress};

use crate::symbols::Symbols;
use machine::mir::{BlockId, Function, LocalSymbol};
use machine::pipeline::Pass;

/// It is called on one thread, in the order of the input.
pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);

#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// The events that follow are of the function with this name.
    Function(&'a str),
    Graph(Graph<'a>, Progress<'a>),
    /// The work since the last pass or stage ended was this pass's.
    PassEnded(&'static str),
    Counted(&'static str, usize),
    /// The function's machine IR after a pass. It costs nothing unless it is formatted.
    Machine(Pass, &'a dyn Display),
}

/// The graph of one block.
#[derive(Clone, Copy)]
pub struct Graph<'a> {
    pub dag: &'a Dag,
    pub mode: Mode,
    pub description: &'a Description,
    pub(crate) symbols: &'a Symbols<'a>,
    pub(crate) function: &'a Function,
}

impl Graph<'_> {
    pub fn block(&self) -> BlockId {
        self.function.current_block()
    }

    /// Constants in the pool and jump tables have none.
    pub fn symbol_name(&self, symbol: SymbolId) -> Option<&str> {
        match self.function.local_symbol(symbol) {
            None => Some(self.symbols.source_name(symbol)),
            Some(LocalSymbol::External { name, .. }) => Some(name),
            Some(_) => None,
        }
    }
}
