//! What the tools can see of a compilation.

use std::fmt::Display;

use dag_core::id::SymbolId;
use dag_core::{Dag, Mode, Progress};

use crate::Unit;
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
    pub unit: &'a Unit<'a>,
    pub(crate) function: &'a Function,
}

impl Graph<'_> {
    pub fn block(&self) -> BlockId {
        self.function.current_block()
    }

    /// Constants in the pool and jump tables have none.
    pub fn symbol_name(&self, symbol: SymbolId) -> Option<&str> {
        match self.function.local_symbol(symbol) {
            None => Some(self.unit.source_name(symbol)),
            Some(LocalSymbol::External { name, .. }) => Some(name),
            Some(_) => None,
        }
    }
}

impl Unit<'_> {
    /// What the IR calls a symbol of the module, or else what the assembler does.
    pub(crate) fn source_name(&self, symbol: SymbolId) -> &str {
        self.module.globals.get(symbol.index()).map_or(self.symbols.name(symbol), |global| &global.name)
    }

    #[inline]
    pub(crate) fn tell(&self, event: Event) {
        if let Some(observer) = self.observer {
            observer(event);
        }
    }

    #[inline]
    pub(crate) fn pass_ended(&self, name: &'static str) {
        self.tell(Event::PassEnded(name));
    }
}
