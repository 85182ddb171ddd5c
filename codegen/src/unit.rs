//! What every function of a module shares.
//!
//! For each function the driver reads the body, clears a [`Function`](crate::mir::Function) and calls
//! `build::Context::build(&mut self, &Unit, GlobalId, &Body, features, &mut Function) -> Result<(), Error>`
//! on a context that is made by `Default` and kept for the thread.

use dag_core::description::Description;
use llvm_reader::Module;

use crate::Options;
use crate::symbols::Symbols;

pub struct Unit<'a> {
    pub module: &'a Module<'a>,
    pub description: &'a Description,
    pub options: &'a Options,
    pub symbols: Symbols<'a>,
}
