//! The symbols of a graph: those that its user names, and those that selection asks for.

use std::collections::HashMap;

use dag_core::attrs::SymbolFacts;
use dag_core::id::SymbolId;
use dag_core::ty::Ty;
use dag_core::{Dag, Host, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Symbol {
    Named(String),
    Pooled(Ty, u128),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Symbols {
    list: Vec<Symbol>,
    ids: HashMap<Symbol, SymbolId>,
    /// Library routines, and what the target calls them.
    pub renamed: Vec<(String, String)>,
}

impl Symbols {
    pub fn named(&mut self, name: &str) -> SymbolId {
        self.intern(Symbol::Named(name.to_owned()))
    }

    pub fn name(&self, id: SymbolId) -> Option<&str> {
        if let Symbol::Named(name) = &self.list[id.index()] { Some(name) } else { None }
    }

    pub fn pooled(&self, id: SymbolId) -> Option<u128> {
        if let Symbol::Pooled(_, bits) = self.list[id.index()] { Some(bits) } else { None }
    }

    fn intern(&mut self, symbol: Symbol) -> SymbolId {
        *self.ids.entry(symbol).or_insert_with_key(|symbol| {
            self.list.push(symbol.clone());
            SymbolId::new(self.list.len() - 1)
        })
    }
}

impl Host for Symbols {
    fn constant_pool(&mut self, dag: &mut Dag, ty: Ty, bits: u128) -> Value {
        let facts = SymbolFacts { local: true, private: true, ..SymbolFacts::default() };
        dag.symbol(self.intern(Symbol::Pooled(ty, bits)), facts)
    }

    fn runtime_call(&mut self, dag: &mut Dag, name: &str, arguments: &[Value], result: Ty) -> Option<Value> {
        let name =
            self.renamed.iter().find(|(usual, _)| usual == name).map_or(name, |(_, own)| own).to_owned();
        let callee = dag.symbol(self.named(&name), SymbolFacts { function: true, ..SymbolFacts::default() });
        Some(dag.pure_call(0, &[&[callee], arguments].concat(), &[result]).value())
    }
}
