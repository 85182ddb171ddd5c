//! What every function of a module shares.

use dag_core::Target;
use dag_core::description::Description;
use llvm_reader::Module;

use crate::symbols::Symbols;
use crate::{Observer, Options};

pub struct Unit<'a> {
    pub module: &'a Module<'a>,
    pub target: &'a Target,
    pub description: &'a Description,
    pub options: &'a Options,
    pub symbols: Symbols<'a>,
    pub observer: Option<Observer<'a>>,
}
