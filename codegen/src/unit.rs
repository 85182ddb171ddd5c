//! What every function of a module shares.

use std::fmt::Display;

use dag_core::description::Description;
use dag_core::{Mode, Target};
use llvm_reader::{Error, GlobalId, Module};

use crate::compatibility::check_module;
use crate::symbols::Symbols;
use crate::{Level, Observer, Options};

pub struct Unit<'a> {
    pub module: &'a Module<'a>,
    pub target: &'a Target,
    pub description: &'a Description,
    pub options: &'a Options,
    pub symbols: Symbols<'a>,
    pub observer: Option<Observer<'a>>,
}

impl<'a> Unit<'a> {
    /// Refuses a module that isn't meant for the target.
    pub(crate) fn new(
        module: &'a Module<'a>,
        target: &'a Target,
        options: &'a Options,
        observer: Option<Observer<'a>>,
    ) -> Result<Self, Vec<Error>> {
        let description = &target.description;
        check_module(module, description).map_err(|error| vec![error])?;
        let symbols = Symbols::new(module, description, options.pic)?;
        Ok(Unit { module, target, description, options, symbols, observer })
    }

    /// Before a function's own attributes change it.
    pub(crate) fn mode(&self) -> Mode {
        Mode::new(self.description, self.options.pic, self.options.level == Level::O2)
    }

    /// `location` is a place in the source, or 0 for the global as a whole.
    #[cold]
    pub(crate) fn error_in(&self, id: GlobalId, location: u32, message: impl Display) -> Error {
        let global = &self.module[id];
        let span = if location == 0 { global.span } else { self.module.span_at(location) };
        let kind = if global.function().is_some() { "function" } else { "global" };
        Error { span, message: format!("in {kind} `{}`: {message}", global.name.escape_debug()), help: None }
    }
}
