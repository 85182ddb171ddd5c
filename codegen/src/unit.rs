//! What every function of a module shares.

use dag_core::Target;
use dag_core::description::Description;
use llvm_reader::{Error, GlobalId, Linkage, Module};

use crate::compatibility::check_module;
use crate::requests::Requests;
use crate::symbols::Symbols;
use crate::{Event, Observer, Options};

pub struct Unit<'a> {
    pub module: &'a Module<'a>,
    pub target: &'a Target,
    pub description: &'a Description,
    pub options: &'a Options,
    pub symbols: Symbols<'a>,
    pub(crate) requests: Requests<'a>,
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
        let requests = Requests::new(module, description, options).map_err(|error| vec![error])?;
        let symbols = Symbols::new(module, description, options.pic, requests.flags)?;
        Ok(Unit { module, target, description, options, symbols, requests, observer })
    }

    /// Whether another module may call the function, or this one through a pointer.
    pub(crate) fn is_exposed(&self, function: GlobalId) -> bool {
        !matches!(self.module[function].linkage, Linkage::Private | Linkage::Internal)
            || self.module.is_address_taken(function)
    }

    /// Removes and gives the warnings that have arisen so far.
    pub fn take_warnings(&self) -> Vec<Error> {
        self.requests.warnings.take()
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
