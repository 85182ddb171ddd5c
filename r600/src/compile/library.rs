//! The functions that a kernel may call, each selected once, and the constants that it may read.

use std::collections::BTreeMap;
use std::rc::Rc;

use codegen::{Selector, mir};
use llvm_reader::{Error, Global, GlobalId, GlobalKind, Module};
use rustc_hash::FxHashMap;

pub const LAYOUT: &str = "e-p:32:32-i64:64";
pub const LOCAL_SPACE: u32 = 3;
const CONSTANT_SPACE: u32 = 4;
const WRITABLE_SPACES: [&str; 3] = ["1", "3", "5"];

/// The source of the library routines.
pub fn text() -> String {
    let mut text = String::from(include_str!("runtime.ll"));
    for to in WRITABLE_SPACES {
        for from in WRITABLE_SPACES.into_iter().chain(["4", "8"]) {
            text += &include_str!("transfer.ll").replace("TO", to).replace("FROM", from);
        }
    }
    text
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Callee {
    pub is_routine: bool,
    pub id: GlobalId,
}

pub struct Library<'a> {
    /// The module's, and then that of the routines.
    selectors: [Selector<'a>; 2],
    selected: FxHashMap<Callee, Rc<mir::Function>>,
    data: BTreeMap<GlobalId, String>,
}

impl<'a> Library<'a> {
    pub fn new(module: Selector<'a>, routines: Selector<'a>) -> Self {
        Library { selectors: [module, routines], selected: FxHashMap::default(), data: BTreeMap::new() }
    }

    pub fn module(&self) -> &'a Module<'a> {
        self.selectors[0].unit.module
    }

    pub fn take_warnings(&self) -> Vec<Error> {
        self.selectors[0].unit.take_warnings()
    }

    pub fn name(&self, id: GlobalId) -> &str {
        let symbols = &self.selectors[0].unit.symbols;
        symbols.name(symbols.global(id))
    }

    pub fn function(&mut self, callee: Callee) -> Result<Rc<mir::Function>, Error> {
        if !self.selected.contains_key(&callee) {
            let function = self.selectors[usize::from(callee.is_routine)].function(callee.id)?;
            self.selected.insert(callee, function.into());
        }
        Ok(self.selected[&callee].clone())
    }

    /// The global that a symbol of `user` names, if it names one.
    pub fn global(&self, user: Callee, symbol: mir::SymbolId) -> Option<(GlobalId, &'a Global<'a>)> {
        let global = self.selectors[usize::from(user.is_routine)].unit.module.globals.get(symbol.index())?;
        Some((GlobalId::new(symbol.index()), global))
    }

    pub fn callee(
        &self,
        user: Callee,
        function: &mir::Function,
        symbol: mir::SymbolId,
    ) -> Result<Callee, String> {
        let (name, is_declared) = match (self.global(user, symbol), function.local_symbol(symbol)) {
            (Some((id, global)), _) if global.function().is_some() && !global.is_declaration() => {
                return Ok(Callee { id, ..user });
            }
            (Some((_, global)), _) => (&*global.name, true),
            (_, Some(mir::LocalSymbol::External { name, .. })) => (&**name, false),
            _ => return Err("only a function can be called".into()),
        };
        let routines = &self.selectors[1].unit.module.globals;
        let is_wanted = |routine: &Global| routine.name == name && !routine.is_declaration();
        let name = name.escape_debug();
        match routines.iter().position(is_wanted) {
            Some(index) => Ok(Callee { is_routine: true, id: GlobalId::new(index) }),
            None if is_declared => {
                Err(format!("`{name}` is not defined in this module, and every call has to be inlined"))
            }
            None if name.to_string().contains("df") => Err("f64 arithmetic is not supported".into()),
            None => {
                Err(format!("this operation is not supported: it would need the library routine `{name}`"))
            }
        }
    }

    /// Notes that the listing has to hold a variable.
    pub fn keep(&mut self, id: GlobalId) -> Result<(), String> {
        let (global, name) = (&self.module()[id], self.name(id));
        let refuse =
            |why: &str| format!("the address of `{}` is not supported: {why}", global.name.escape_debug());
        let GlobalKind::Variable { ty, .. } = global.kind else { return Err(refuse("it is no variable")) };
        if global.address_space != CONSTANT_SPACE {
            return Err(refuse("a variable has to be in local or constant memory"));
        }
        if !self.data.contains_key(&id) {
            let contents = self.selectors[0].initializer(id).map_err(|why| refuse(&why))?;
            let align = global.align.unwrap_or(self.module().types.align_of(ty)).log2();
            self.data.insert(
                id,
                format!("\t.text\n\t.p2align\t{align}\n\t.type\t{name},@object\n{name}:\n{contents}"),
            );
        }
        Ok(())
    }

    pub fn data(self) -> impl Iterator<Item = String> {
        self.data.into_values()
    }
}
